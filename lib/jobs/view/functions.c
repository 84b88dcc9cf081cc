/* Compiled for each back end. */

#include "lib/graph/define.h"
#include "lib/jobs/view/magnitude.h"

GCF_DEFINE_POINTWISE (view, GcfViewArguments, 0)
