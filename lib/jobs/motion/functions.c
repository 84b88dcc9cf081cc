/* Compiled for each back end. */

#include "lib/graph/define.h"
#include "lib/jobs/motion/flow.h"
#include "lib/jobs/motion/halve.h"

GCF_DEFINE_WORKGROUP (halve, GcfHalveArguments, 0)
GCF_DEFINE_POINTWISE (flow, GcfFlowArguments, GCF_LOADS_MUCH)
