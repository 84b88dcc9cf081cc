/* What signal.c builds, stages.c computes and render.c draws. */
#pragma once

#include "lib/graph/engine-private.h"
#include "lib/graph/signal.h"

G_BEGIN_DECLS

typedef enum {
  GCF_STEP_FORWARD, /* the transform of its frame */
  GCF_STEP_PRODUCT, /* the sum of its inputs, each times its kernel */
  GCF_STEP_INVERSE, /* of its one input */
  GCF_STEP_GIVEN,   /* values that an application wrote */
} GcfStep;

typedef struct {
  GcfSignal *input;
  GcfKernel *kernel; /* NULL in an inverse */
} GcfTerm;

struct GcfSignal {
  gint refs;
  GcfStep step;
  guint n_terms;
  GcfTerm *terms;

  GcfFrame *frame; /* also supplies what is not filtered: copied alpha, and the mix */
  GcfForwardParams params;
  GcfLayout layout;
  GcfGeometry geometry;
  GcfReach reach; /* of the kernels applied so far */
  gboolean padded;
  gboolean edited; /* it stems from given values */

  /* The values, once computed; under the engine's lock. A sole successor may take them over. */
  GcfBlock *data;
};

/* Gives @signal its data, stage by stage. Only between gcf_engine_begin() and gcf_engine_end(). */
gboolean gcf_stages_compute (GcfSignal *signal, GError **error);

/* The factor by which a computed channel's data is too small. Scaling an inverse is left to its
 * reader, which saves a pass. */
gfloat gcf_stages_scale (const GcfSignal *signal, gint channel);

G_END_DECLS
