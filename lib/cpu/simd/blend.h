/* Weighted sums of frames. */
#pragma once

#include "lib/cpu/simd/vector.h"
#include "lib/device/backend.h"

/* GcfBackendFuncs' blend. */
gboolean gcf_blend_frames (GcfBackend *backend, const GcfPixels *pixels, const GcfBlendTerm *terms,
    gint n_terms, const GcfImage *image, GError **error) GCF_PER_ISA (gcf_blend_frames);
