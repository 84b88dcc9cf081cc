/* An atlas: some parts of a frame, side by side in one small picture, each with the halo that a
 * kernel reads around it. Filtering the atlas filters those parts, by any route and in as many
 * launches as one frame takes.
 *
 * This is only the arrangement, on the host. It is laid out afresh whenever the parts change, but
 * keeps its size for as long as they fit, so that plans and memory go on serving:
 *
 *   gcf_atlas_start (atlas, width, height, taps);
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
  guint n_roomy;
} GcfAtlas;

GcfAtlas *gcf_atlas_new (void);
void gcf_atlas_free (GcfAtlas *atlas);

/* Empties it, for parts of a frame of @width by @height that kernels like @taps will filter. */
void gcf_atlas_start (GcfAtlas *atlas, gint width, gint height, const GcfTaps *taps);

/* @part is inside the frame and not empty. Returns FALSE once adding more is of no use. */
gboolean gcf_atlas_add (GcfAtlas *atlas, GcfRect part);

/* Places the patches. Returns FALSE if there are none, or the whole frame would be cheaper. */
gboolean gcf_atlas_finish (GcfAtlas *atlas);

G_END_DECLS
