/* The cost model: which routes can filter a group, and how long each would take. */
#pragma once

#include "lib/cpu/simd/vector.h"
#include "lib/device/backend.h"

/* Members of GcfBackendFuncs. Neither the thread count nor the processor's model plays a part,
 * so that they cannot change a result. */
void gcf_list_routes (GcfBackend *backend, const GcfEnds *ends, const GcfGroup *group,
    GArray *routes) GCF_PER_ISA (gcf_list_routes);
gdouble gcf_price_conversion (GcfBackend *backend, const GcfLayout *layout)
    GCF_PER_ISA (gcf_price_conversion);
gdouble gcf_price_grid (GcfBackend *backend, const GcfLayout *layout, const GcfCoarseGrid *grid)
    GCF_PER_ISA (gcf_price_grid);
