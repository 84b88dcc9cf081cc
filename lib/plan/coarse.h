/* Which coarse grids are exact enough for a convolution. */
#pragma once

#include "lib/device/coarse.h"

/* Fills in a route for each of @groups, but for its cost, on cells of @step pixels. FALSE unless no
 * picture could then be off by more than GCF_MAX_CODE_ERROR between these @ends. */
gboolean gcf_coarse_find_routes (
    const GcfEnds *ends, const GcfGroup *groups, gint n_groups, gint step, GcfRoute *routes);
