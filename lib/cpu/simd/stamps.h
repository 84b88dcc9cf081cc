/* GCF_FUNCTION_STAMP, which lib/device/functions/defocus-stamps.h describes. */
#pragma once

#include "lib/cpu/host.h"
#include "lib/cpu/simd/vector.h"
#include "lib/device/functions/defocus-stamps.h"

/* Fails as gcf_workers_run() does. */
gboolean gcf_stamp_items (GcfHost *host, const GcfStampArguments *arguments, gint n_cells,
    GError **error) GCF_PER_ISA (gcf_stamp_items);
