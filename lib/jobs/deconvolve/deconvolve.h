/* The job that undoes a blur. docs/arithmetic.md defines its methods. */
#pragma once

#include "lib/graph/job.h"

#define GCF_MAX_ITERATIONS 10000

typedef enum {
  GCF_METHOD_TOTAL_VARIATION,
  GCF_METHOD_RICHARDSON_LUCY,
  GCF_METHOD_WIENER,
} GcfMethod;

/* Plain values, named after the properties that set them. */
typedef struct {
  GcfMethod method;
  guint iterations;       /* 0 for the method's own */
  gdouble regularization; /* likewise */
  gdouble dark_level;
} GcfRestoreParams;

/* A blur, made ready for one method. Serves one thread at a time. */
typedef struct GcfRestorer GcfRestorer;

/* Takes a reference of its own to @blur. Returns NULL if the method cannot undo it, when memory
 * runs out, or once gcf_may_continue() fails. */
GcfRestorer *gcf_restorer_new (GcfKernel *blur, const GcfRestoreParams *params, GError **error);
void gcf_restorer_free (GcfRestorer *restorer);

/* Whether a restorer that was made for one of them serves the other. */
gboolean gcf_restore_params_are_alike (const GcfRestoreParams *a, const GcfRestoreParams *b);

/* Restores @frame into @target, which has its format, by the method that @restorer was made for. */
gboolean gcf_restorer_render (GcfRestorer *restorer, GcfFrame *frame, gboolean linear_light,
    const GcfRestoreParams *params, const GcfLevels *levels, const GcfTarget *target,
    GError **error);
