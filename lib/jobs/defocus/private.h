/* The two strategies of a defocus: cell by cell, and layer by layer. */
#pragma once

#include "lib/graph/job.h"
#include "lib/graph/table.h"
#include "lib/jobs/defocus/cell-taps.h"
#include "lib/jobs/defocus/kernel.h"

/* What is to be done, whatever the map. */
typedef struct {
  GcfEngine *engine;
  GcfKernel *kernel; /* of gcf_defocus_kernel_new() */
  GcfLayout layout;
  gboolean coloured; /* each colour has taps of its own */
  gint n_banks;
  GcfBank banks[GCF_MAX_CHANNELS];
  gdouble plain_cost, layer_cost; /* for each pixel: of a plain blur, and of one layer's */
} GcfDefocusTerms;

/* cells.c: takes each cell through all its layers in one launch, for small kernels. */

/* Every layer's taps, as the workgroup function reads them. All zeros at first. */
typedef struct {
  GcfCellArguments arguments;
  gint n_items;
  GcfTable table;
} GcfCellPlan;

/* For each pixel of a usual map; INFINITY if the kernel is too large. */
gdouble gcf_price_cells (const GcfDefocusTerms *terms);

gboolean gcf_cell_plan_make (GcfCellPlan *plan, const GcfDefocusTerms *terms, GError **error);

/* The layer whose plain blur is worth having everywhere, since a mask would be mostly in it; or 0.
 */
gint gcf_cell_choose_ground (const GcfLens *lens);

/* Fills @result with the layers of @frame. Unless @ground is 0, it holds that layer's plain blur.
 * @places and @cells are as gcf_place_item() makes them. */
void gcf_job_lay_cells (GcfJob *job, const GcfCellPlan *plan, const GcfLens *lens, gint ground,
    GcfOperand *frame, GcfOperand *places, GcfOperand *cells, GcfOperand *result);

/* plan.c: where each layer has work to do, found on the host from the layers in each cell.
 *
 * A layer that fills little of the frame is cut into patches, which are blurred in an atlas. One
 * that is only a thin line along an outline may be stamped, and needs no image. Where one layer is
 * alone it needs no weights at all; if that is much of the frame it becomes the ground, a plain
 * blur of the whole. */

/* The layers that are in each cell of a frame, as gcf_place_item() lists them. */
typedef struct {
  GcfLayerSet *sets;
  gint n_across, n_down, pitch;
  gint first_layer, last_layer; /* that can occur */
} GcfCellSets;

typedef struct {
  gint layer;
  gboolean stamped;
  gint width, height; /* of its image, in the frame's pixels, unless it is sharp or stamped */
  GcfList split, lay; /* of GcfPiece */
} GcfLayerPlan;

/* All zeros at first. */
typedef struct {
  gboolean has_ground;
  gint ground;
  GcfList begin; /* the pieces that are not ground; if there are none, there are no layers */

  gint n_layers;
  GcfLayerPlan layers[GCF_MAX_LAYERS + 2]; /* from far to near */

  GcfTable table;       /* of the lists; not yet sent */
  gchar strategies[64]; /* the names of those that it takes */
} GcfDefocusPlan;

/* May spoil @cells. */
void gcf_defocus_plan_make (
    GcfDefocusPlan *plan, const GcfDefocusTerms *terms, const GcfCellSets *cells);

/* layers.c: completes @result, which has the ground if @plan has one, from the layers of @frame.
 * The plan's table has been sent. One layer's images are alive at a time. @stamps keeps what is
 * made for these @terms, with direct keys and values for g_free(). Fails when memory runs out. */
gboolean gcf_job_lay_layers (GcfJob *job, const GcfDefocusPlan *plan, const GcfDefocusTerms *terms,
    GHashTable *stamps, GcfOperand *frame, GcfOperand *places, GcfOperand *result, GError **error);
