/* Compiled for each back end. */

#include "lib/device/solve.h"
#include "lib/graph/define.h"
#include "lib/graph/push-pull.h"

GCF_DEFINE_POINTWISE (pull_pixels, GcfFillArguments, GCF_LOADS_MUCH)
GCF_DEFINE_POINTWISE (pull, GcfFillArguments, GCF_LOADS_MUCH)
GCF_DEFINE_POINTWISE (push, GcfFillArguments, GCF_LOADS_MUCH)
GCF_DEFINE_POINTWISE (push_pixels, GcfFillArguments, GCF_LOADS_MUCH)
GCF_DEFINE_POINTWISE (solve, GcfSolveArguments, 0)
