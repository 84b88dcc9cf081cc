/* Template matching as lib/pixel/scores.h defines it. Members of GcfBackendFuncs. */
#pragma once

#include "lib/cpu/simd/vector.h"
#include "lib/device/backend.h"

gboolean gcf_match_extract_luma (GcfBackend *backend, const GcfLumaSource *source,
    const GcfLuma *luma, GError **error) GCF_PER_ISA (gcf_match_extract_luma);

gboolean gcf_match_score (GcfBackend *backend, const GcfScoring *scoring, GError **error)
    GCF_PER_ISA (gcf_match_score);

gboolean gcf_match_find_peaks (GcfBackend *backend, const GcfPeakSearch *search, GError **error)
    GCF_PER_ISA (gcf_match_find_peaks);
