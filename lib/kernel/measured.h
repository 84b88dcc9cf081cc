/* What a measured kernel needs before it can be used: its background taken off, and its centre
 * found. The functions read finite taps in place, and allocate nothing large. */
#pragma once

#include "lib/kernel/direction.h"
#include "lib/kernel/recipe.h"

/* For each plane: taps up to the threshold become 0, and the others lose the level. */
typedef struct {
  gdouble level[3], threshold[3];
} GcfBackground;

/* What a kernel-background of @setting means for @taps. For -1 the level is the rim's median, and
 * the threshold is three deviations above it. The deviation is the larger of the rim's median
 * deviation / 0.6745 and (level - its 5% quantile) / 1.645. */
GcfBackground gcf_background_find (const GcfTaps *taps, gdouble setting);

static inline gdouble
gcf_background_remove (const GcfBackground *background, gint plane, gdouble value)
{
  return value <= background->threshold[plane] ? 0 : value - background->level[plane];
}

/* The geometric centre, in taps from the first: a whole number, or a half. */
static inline GcfVector
gcf_middle (const GcfTaps *taps)
{
  return (GcfVector){ (taps->width - 1) / 2.0 + taps->middle_shift_x,
    (taps->height - 1) / 2.0 + taps->middle_shift_y };
}

/* Gives the point that @mode names in @taps without their @background. A centroid is not rounded,
 * and taps that are all 0 have only a middle. Fails only when cancelled. */
gboolean gcf_centre_find (const GcfTaps *taps, const GcfBackground *background, GcfAnchorMode mode,
    GcfVector *centre, GError **error);

/* Whether @slices, which are of one size, are a blur whose only negative taps are its noise: with
 * s the deviation of the kernel's rim, all taps are above -8 s, the peak passes 8 s, and the sum
 * passes 8 s times the root of their number. */
gboolean gcf_is_noisy_blur (const GcfTaps *const *slices, guint n_slices);
