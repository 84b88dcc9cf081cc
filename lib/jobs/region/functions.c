/* Compiled for each back end. */

#include "lib/graph/define.h"
#include "lib/jobs/region/blend.h"
#include "lib/jobs/region/means.h"

GCF_DEFINE_WORKGROUP (move, GcfMoveArguments, 0)
GCF_DEFINE_WORKGROUP (blend, GcfBlendArguments, 0)
GCF_DEFINE_WORKGROUP (stencil, GcfBlendArguments, 0)
GCF_DEFINE_WORKGROUP (sum, GcfConcealArguments, 0)
GCF_DEFINE_WORKGROUP (mean, GcfConcealArguments, 0)
GCF_DEFINE_WORKGROUP (paint, GcfConcealArguments, 0)
