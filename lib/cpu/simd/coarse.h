/* GCF_PATH_COARSE. */
#pragma once

#include "lib/cpu/host.h"
#include "lib/cpu/simd/vector.h"

/* Both fail only when memory runs out. The first group's turn does the work of them all. */
GcfBlock *gcf_coarse_prepare (GcfHost *host, const GcfRoute *route, const GcfTaps *taps,
    GError **error) GCF_PER_ISA (gcf_coarse_prepare);
gboolean gcf_coarse_convolve (GcfHost *host, const GcfConvolution *convolution,
    const GcfGroup *group, GError **error) GCF_PER_ISA (gcf_coarse_convolve);
