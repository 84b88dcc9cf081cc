/* A wide, smooth blur passes only the lowest frequencies, so a tile need not filter the others. */
#pragma once

#include "lib/cpu/fft-plan.h"
#include "lib/device/route.h"

/* How many of the @length frequencies of a folded transform down the columns must be kept, lowest
 * first, for no picture to lose more than GCF_MAX_CODE_ERROR. It is even, or @length. */
gint gcf_band_count_needed (const GcfEnds *ends, const GcfGroup *group, gint length);

/* Lists where the @count lowest frequencies of @plan end up, in ascending order. @positions has
 * room for the plan's length. */
void gcf_band_find_positions (const GcfFftPlan *plan, gint count, gint *positions);
