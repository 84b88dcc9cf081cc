/* Where each layer of a defocus has work to do, found on the host from the layers in each tile.
 *
 * A layer that fills little of the frame is cut into patches, which are blurred side by side in a
 * small image, each with the halo that its kernel reads. Where one layer is alone it needs no
 * weights at all; if that is much of the frame it becomes the ground, a plain blur of the whole.
 * On the CPU, a layer that is only a thin line along an outline is stamped, and needs no image. */
#pragma once

#include "lib/device/functions/defocus-map.h"
#include "lib/device/functions/defocus.h"
#include "lib/graph/table.h"
#include "lib/jobs/defocus-kernel.h"
#include "lib/pixel/sample.h"

G_BEGIN_DECLS

/* The layers that are in each tile of a frame, as gcf_place_item() lists them. */
typedef struct {
  GcfLayerSet *sets;
  gint n_across, n_down, pitch;
  gint first_layer, last_layer; /* that can occur */
} GcfLayerTiles;

typedef struct {
  gint layer;
  gboolean stamped;
  gint width, height; /* of its image, in the frame's pixels, unless it is sharp or stamped */
  GcfList split, lay; /* of GcfLayerCell */
} GcfLayerPlan;

/* All zeros at first. */
typedef struct {
  gboolean has_ground;
  gint ground;
  GcfList begin; /* the cells that are not ground; if there are none, there are no layers */

  gint n_layers;
  GcfLayerPlan layers[GCF_MAX_LAYERS + 2]; /* from far to near */

  GArray *written, *read; /* of GcfRect: what is not ground, and all that that depends on */
  GcfTable table;         /* of the lists; not yet sent */
} GcfDefocusPlan;

/* What suits a back end. */
typedef struct {
  gint cell_width; /* the most; it is even */
  gboolean may_stamp;
} GcfLayerTerms;

/* May spoil @tiles. */
void gcf_defocus_plan_make (GcfDefocusPlan *plan, const GcfLayerTiles *tiles,
    const GcfLayout *layout, GcfKernel *kernel, GcfLayerTerms terms);
void gcf_defocus_plan_clear (GcfDefocusPlan *plan);

G_END_DECLS
