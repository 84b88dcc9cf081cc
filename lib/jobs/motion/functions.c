/* Compiled for each back end. */

#include "lib/graph/define.h"
#include "lib/jobs/motion/flow.h"
#include "lib/jobs/motion/shrink.h"

GCF_DEFINE_WORKGROUP (shrink, GcfShrinkArguments, 0)
GCF_DEFINE_WORKGROUP (flow, GcfFlowArguments, 0)
