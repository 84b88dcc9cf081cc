/* GCF_PATH_BOX: running sums, whose cost is the same for any size. A route's size is that of the
 * taps. */
#pragma once

#include "lib/cpu/box-shape.h"
#include "lib/cpu/host.h"
#include "lib/cpu/simd/vector.h"

/* The rows that a thread takes at a time. It first adds up as many more as the taps have. */
gint gcf_box_band_height (const GcfGroup *group) GCF_PER_ISA (gcf_box_band_height);

/* Both fail only when memory runs out. */
GcfBlock *gcf_box_prepare (GcfHost *host, const GcfRoute *route, const GcfTaps *taps,
    GError **error) GCF_PER_ISA (gcf_box_prepare);
gboolean gcf_box_convolve (GcfHost *host, const GcfConvolution *convolution, const GcfGroup *group,
    GError **error) GCF_PER_ISA (gcf_box_convolve);
