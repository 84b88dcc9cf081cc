/* Compiled for each back end. */

#include "lib/graph/define.h"
#include "lib/jobs/match/pointwise.h"
#include "lib/jobs/match/reductions.h"

GCF_DEFINE_POINTWISE (luma_1, GcfLumaArguments, 0)
GCF_DEFINE_POINTWISE (luma_2, GcfLumaArguments, 0)
GCF_DEFINE_POINTWISE (luma_3, GcfLumaArguments, 0)
GCF_DEFINE_POINTWISE (luma_4, GcfLumaArguments, 0)
GCF_DEFINE_POINTWISE (luma_8, GcfLumaArguments, 0)
GCF_DEFINE_POINTWISE (float_luma, GcfFloatLumaArguments, 0)
GCF_DEFINE_POINTWISE (powers, GcfPowersArguments, 0)
GCF_DEFINE_POINTWISE (weighted_score, GcfWeightedScoreArguments, 0)
GCF_DEFINE_POINTWISE (outline, GcfPixels, 0)
GCF_DEFINE_WORKGROUP (range, GcfRangeArguments, 0)
GCF_DEFINE_WORKGROUP (clear_peaks, GcfPeakArguments, 0)
GCF_DEFINE_WORKGROUP (peaks, GcfPeakArguments, 0)
