/* An atlas: some patches of a frame, side by side in one small picture, each with the halo that a
 * kernel reads around it. Filtering the atlas filters them all, by any route and in as many
 * launches as one frame takes.
 *
 * This is the arrangement, on the host. A job's own functions gather the pieces that it lists, and
 * put the results back. */
#pragma once

#include "lib/jobs/patches/piece.h"
#include "lib/kernel/reach.h"

typedef struct {
  GcfRect wanted; /* in the frame */
  gint x, y;      /* where the corner of its halo is in the atlas */
} GcfPatch;

typedef struct {
  GArray *patches; /* of GcfPatch, for the job to fill; they may overlap in the frame */
  GcfSpan halo_x, halo_y;
  gboolean may_cut; /* a patch goes on on the next shelf, with another halo */
  gint width, height;
} GcfAtlas;

/* @wanted with its halo, which may leave the frame on any side. */
GcfRect gcf_atlas_add_halo (const GcfAtlas *atlas, GcfRect wanted);

/* From a place of @patch in the frame to that in the atlas, as a piece that puts it back. */
GcfPiece gcf_atlas_locate (const GcfAtlas *atlas, const GcfPatch *patch);

/* Puts the patches, which are tallest first, on shelves of @width. Returns the height that they
 * take. Unless they may be cut, none is wider than that with its halo. */
gint gcf_atlas_shelve (GcfAtlas *atlas, gint width);

/* @least or a little more, in whole cells. With few sizes, plans and memory go on serving. */
gint gcf_atlas_round_side (gint least);

/* Once it is shelved and has a size: appends all that fills it, as gcf_piece_cut() does. */
void gcf_atlas_list_pieces (const GcfAtlas *atlas, gint width, gint height, GArray *pieces);

/* Appends @whole to @pieces, in parts of at most @width by @height. */
void gcf_piece_cut (GcfPiece whole, gint width, gint height, GArray *pieces);
