/* An atlas: some parts of a frame, side by side in one small picture, each with the halo that a
 * kernel reads around it. Filtering the atlas filters those parts, by any route and in as many
 * launches as one frame takes.
 *
 * This is only the arrangement, on the host. It is laid out afresh whenever the parts change, but
 * keeps its size for as long as they fit, so that plans and memory go on serving:
 *
 *   gcf_atlas_start (atlas, format, taps, most_patches);
 *   for (each part) gcf_atlas_add (atlas, part);
 *   if (gcf_atlas_finish (atlas)) ... else filter the whole frame */
#pragma once

#include "lib/device/functions/move.h"
#include "lib/kernel/reach.h"

G_BEGIN_DECLS

/* Every position and size here is a multiple of GCF_CELL. */
typedef struct {
  GcfRect wanted; /* in the frame, which its last cells may overhang */
  GcfRect read;   /* the same with its halo, which may leave the frame on any side */
  gint x, y;      /* where the corner of that is in the atlas */
} GcfPatch;

typedef struct {
  gint width, height;
  GArray *patches; /* of GcfPatch; they may overlap in the frame */
  GArray *gaps;    /* of GcfRect: the rest of the atlas, which a route reads too */

  /* It is far larger than it need be, and will shrink if it is laid out like this for a while. */
  gboolean roomy;

  /*< private >*/
  GcfSpan halo_x, halo_y;
  gint64 area, most_area;
  guint most_patches, n_roomy;
} GcfAtlas;

GcfAtlas *gcf_atlas_new (void);
void gcf_atlas_free (GcfAtlas *atlas);

/* Empties it, for parts of a frame of @format that kernels like @taps will filter. Each new part is
 * compared with all the patches, so there may be only @most_patches. */
void gcf_atlas_start (
    GcfAtlas *atlas, const GcfFormat *format, const GcfTaps *taps, guint most_patches);

/* @part is inside the frame and not empty. Returns FALSE once adding more is of no use. */
gboolean gcf_atlas_add (GcfAtlas *atlas, GcfRect part);

/* Places the patches. Returns FALSE if there are none, or the whole frame would be cheaper. */
gboolean gcf_atlas_finish (GcfAtlas *atlas);

/* Once it is finished: from the place in the frame of a @part that was added, to its place here. */
GcfCorner gcf_atlas_find_shift (const GcfAtlas *atlas, GcfRect part);

G_END_DECLS
