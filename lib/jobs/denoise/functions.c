/* Compiled for each back end. */

#include "lib/graph/define.h"
#include "lib/jobs/denoise/clean.h"
#include "lib/jobs/denoise/colours.h"
#include "lib/jobs/denoise/estimate.h"
#include "lib/jobs/denoise/flat.h"
#include "lib/jobs/denoise/probe.h"

GCF_DEFINE_POINTWISE (limit_light, GcfColourArguments, 0)
GCF_DEFINE_POINTWISE (mirror_colours, GcfColourArguments, 0)
GCF_DEFINE_WORKGROUP (probe, GcfDenoiseArguments, 4)
GCF_DEFINE_WORKGROUP (estimate, GcfDenoiseArguments, 1)
GCF_DEFINE_WORKGROUP (clean, GcfDenoiseArguments, 4)
GCF_DEFINE_WORKGROUP (keep_flat, GcfDenoiseArguments, 0)
