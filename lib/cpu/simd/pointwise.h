/* A loop for each function of lib/device/pointwise.h. */
#pragma once

#include "lib/cpu/simd/vector.h"
#include "lib/device/backend.h"

/* GcfBackendFuncs' pointwise. */
gboolean gcf_pointwise (GcfBackend *backend, const GcfPointwise *pointwise, GError **error)
    GCF_PER_ISA (gcf_pointwise);
