/* The reductions of lib/device/reduction.h. */
#pragma once

#include "lib/cpu/simd/vector.h"
#include "lib/device/backend.h"

/* GcfBackendFuncs' reduce. */
gboolean gcf_reduce (GcfBackend *backend, const GcfReduction *reduction, GError **error)
    GCF_PER_ISA (gcf_reduce);
