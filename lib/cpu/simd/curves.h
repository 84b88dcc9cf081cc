/* The curves of lib/pixel/transfer.h over a patch, in place, as exactly as the layout needs. */
#pragma once

#include "lib/cpu/simd/patch.h"

void gcf_curve_to_light (const GcfLayout *layout, Patch patch, gint width, gint height)
    GCF_PER_ISA (gcf_curve_to_light);
void gcf_curve_to_signal (const GcfLayout *layout, Patch patch, gint width, gint height)
    GCF_PER_ISA (gcf_curve_to_signal);
