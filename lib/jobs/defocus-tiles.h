/* The passes that take each tile through all its layers in one launch, for small kernels. */
#pragma once

#include "lib/graph/job.h"
#include "lib/graph/table.h"

G_BEGIN_DECLS

/* Every layer's taps, as the team function reads them. All zeros at first. */
typedef struct {
  gboolean fits; /* if not, the rest is not to be used */
  GcfTileArguments arguments;
  gint n_items;
  GcfTable table;
} GcfTilePlan;

/* @kernel is of gcf_defocus_kernel_new(). One that is too large is no failure. */
gboolean gcf_tile_plan_make (GcfTilePlan *plan, GcfEngine *engine, const GcfLayout *layout,
    GcfKernel *kernel, GError **error);
void gcf_tile_plan_clear (GcfTilePlan *plan);

/* The layer whose plain blur is worth having everywhere, since a mask would be mostly in it; or 0.
 */
gint gcf_tile_choose_ground (const GcfLens *lens);

/* Fills @result with the layers of @frame. Unless @ground is 0, it holds that layer's plain blur.
 * @places and @tiles are as gcf_place_item() makes them. */
void gcf_job_lay_tiles (GcfJob *job, const GcfTilePlan *plan, const GcfLens *lens, gint ground,
    GcfOperand *frame, GcfOperand *places, GcfOperand *tiles, GcfOperand *result);

G_END_DECLS
