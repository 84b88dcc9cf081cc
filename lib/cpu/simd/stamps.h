/* GCF_FUNCTION_STAMP, which lib/device/functions/defocus-stamps.h describes. */
#pragma once

#include "lib/cpu/simd/vector.h"
#include "lib/device/functions/defocus-stamps.h"

void gcf_stamp_item (const GcfStampArguments *arguments, gint item) GCF_PER_ISA (gcf_stamp_item);
