/* The scan of lib/pixel/opacity.h. */
#pragma once

#include "lib/cpu/simd/vector.h"
#include "lib/device/backend.h"

/* GcfBackendFuncs' find_opacity. */
gboolean gcf_find_opacity (GcfBackend *backend, const GcfOpacityScan *scan, GcfWriter writer,
    GcfOpacity *opacity, GError **error) GCF_PER_ISA (gcf_find_opacity);
