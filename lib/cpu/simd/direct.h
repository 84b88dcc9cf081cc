/* GCF_PATH_DIRECT and GCF_PATH_SEPARABLE. A route's size is that of the taps. */
#pragma once

#include "lib/cpu/host.h"
#include "lib/cpu/simd/vector.h"

/* Past these the FFT is far ahead, and float sums begin to lose accuracy. */
#define DIRECT_MAX_SIDE 128
#define DIRECT_MAX_TAPS 1024 /* unless they separate */

/* The taps of a column that each loaded vector serves. */
#define DIRECT_TAPS_AT_ONCE 3

/* Whether a row of taps that is longer than a vector is summed as a column of vectors. */
#define DIRECT_FOLDS_ROWS (LANES < 16)

/* A shorter row of taps is summed with a load for each. */
#define DIRECT_LEAST_ROW_TAPS (DIRECT_FOLDS_ROWS ? LANES + 1 : 6)

/* Both fail only when memory runs out. */
GcfBlock *gcf_direct_prepare (GcfHost *host, const GcfRoute *route, const GcfTaps *taps,
    GError **error) GCF_PER_ISA (gcf_direct_prepare);
gboolean gcf_direct_convolve (GcfHost *host, const GcfConvolution *convolution,
    const GcfGroup *group, GError **error) GCF_PER_ISA (gcf_direct_convolve);
