/* The curves of lib/pixel/transfer.h over a patch, in place. */
#pragma once

#include "lib/cpu/simd/patch.h"

void gcf_curve_to_light (const GcfTransfer *transfer, Patch patch, gint width, gint height)
    GCF_PER_ISA (gcf_curve_to_light);
void gcf_curve_to_signal (const GcfTransfer *transfer, Patch patch, gint width, gint height)
    GCF_PER_ISA (gcf_curve_to_signal);
