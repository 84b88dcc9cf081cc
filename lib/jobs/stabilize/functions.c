/* Compiled for each back end. */

#include "lib/graph/define.h"
#include "lib/jobs/stabilize/correlate.h"
#include "lib/jobs/stabilize/reproject.h"

GCF_DEFINE_WORKGROUP (correlate, GcfCorrelateArguments, 0)
GCF_DEFINE_WORKGROUP (reproject, GcfReprojectArguments, 10)
