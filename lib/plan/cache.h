/* Kernels made ready for one layout, and the engine's cache of them.
 *
 * Call these only between gcf_engine_begin() and gcf_engine_end(). A filter belongs to the engine
 * and is valid until that end. They return NULL if the back end fails or memory runs out. */
#pragma once

#include "lib/graph/engine-private.h"

G_BEGIN_DECLS

typedef struct {
  /* From gcf_filter_get_fused(). No groups means that the frame is to be staged. */
  gint n_groups;
  GcfGroup groups[GCF_MAX_CHANNELS];
  gchar path[sizeof ((GcfStats *) NULL)->path];

  /* From gcf_filter_get_spectra(): the kernel's spectrum for each channel. */
  GcfBlock *spectra[GCF_MAX_CHANNELS];
} GcfFilter;

/* The plan for applying @kernels, one after another, in one go. */
const GcfFilter *gcf_filter_get_fused (GcfEngine *engine, const GcfLayout *layout,
    GcfKernel *const *kernels, guint n_kernels, GError **error);

const GcfFilter *gcf_filter_get_spectra (GcfEngine *engine, const GcfLayout *layout,
    const GcfGeometry *geometry, GcfKernel *kernel, GError **error);

/* For the engine's own end. */
void gcf_filter_free (GcfFilter *filter);

G_END_DECLS
