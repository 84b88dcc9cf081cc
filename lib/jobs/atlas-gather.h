/* Fills an atlas with a frame's pixels as they are stored, so that the routes from pixels to pixels
 * filter it. */
#pragma once

#include "lib/graph/job.h"
#include "lib/jobs/atlas.h"

G_BEGIN_DECLS

/* The widest piece, in pixels, that one team of @engine should copy. */
gint gcf_widest_move (GcfEngine *engine);

/* Appends to @moves, an array of GcfMove, all that fills @atlas from a frame of @format. */
void gcf_atlas_list_moves (
    const GcfAtlas *atlas, const GcfFormat *format, gint widest, GArray *moves);

/* Whether codes can stand for all that @atlas reads past the edges of a frame of @layout. They
 * cannot for a constant between two codes, or where the border rule would part the pixels of one
 * chroma sample. */
gboolean gcf_atlas_can_gather (const GcfAtlas *atlas, const GcfLayout *layout, gfloat border_value);

/* The arguments of GCF_FUNCTION_MOVE for a source of @layout, but for the planes and the list. */
GcfArguments gcf_move_arguments (const GcfLayout *layout, gfloat border_value);

/* The pixels along each axis that share chroma in a frame of @layout, fields included. */
static inline gint
gcf_layout_grain_x (const GcfLayout *layout)
{
  return 1 << layout->format.components[1].halvings_x;
}

static inline gint
gcf_layout_grain_y (const GcfLayout *layout)
{
  return layout->format.components[1].halvings_y ? 2 * layout->n_fields : 1;
}

G_END_DECLS
