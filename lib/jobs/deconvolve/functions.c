/* Compiled for each back end. */

#include "lib/graph/define.h"
#include "lib/jobs/deconvolve/extend.h"
#include "lib/jobs/deconvolve/richardson-lucy.h"
#include "lib/jobs/deconvolve/total-variation.h"

GCF_DEFINE_POINTWISE (to_grid, GcfGridArguments, 0)
GCF_DEFINE_POINTWISE (from_grid, GcfGridArguments, 0)
GCF_DEFINE_POINTWISE (darken, GcfDarkenArguments, 0)
GCF_DEFINE_POINTWISE (tv_first, GcfTvArguments, GCF_WRAPS | GCF_LOADS_MUCH)
GCF_DEFINE_POINTWISE (tv_later, GcfTvArguments, GCF_WRAPS | GCF_LOADS_MUCH)
GCF_DEFINE_POINTWISE (rl_start, GcfRlArguments, 0)
GCF_DEFINE_POINTWISE (rl_ratio, GcfRlArguments, 0)
GCF_DEFINE_POINTWISE (rl_step, GcfRlArguments, 0)
GCF_DEFINE_POINTWISE (rl_guess, GcfRlArguments, 0)
GCF_DEFINE_WORKGROUP (rl_multiply, GcfProductArguments, 0)
GCF_DEFINE_WORKGROUP (rl_sum, GcfProductArguments, 0)
