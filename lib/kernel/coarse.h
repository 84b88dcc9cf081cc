/* A wide, smooth blur on a coarse grid: the picture is shrunk by a cubic B-spline, filtered with a
 * few taps along its rows and columns, and enlarged by the same spline.
 *
 * With a step of s, cell k is the s samples from k * s on. It adds to, and is made from, the four
 * points of the grid from k on. */
#pragma once

#include "lib/kernel/factors.h"
#include "lib/pixel/inline.h"

G_BEGIN_DECLS

#define GCF_SPLINE_POINTS 4

/* The weight of a cell's point number @point for its sample number @phase. */
GCF_INLINE gdouble
gcf_spline_weight (gint point, gint phase, gint step)
{
  const gdouble distance = fabs ((phase + 0.5) / step + 1 - point);

  return distance < 1 ? 2.0 / 3 + distance * distance * (distance / 2 - 1)
                      : (2 - distance) * (2 - distance) * (2 - distance) / 6;
}

typedef struct {
  gint step;  /* samples in a cell */
  gint reach; /* points on either side that a point is filtered with */
} GcfCoarseAxis;

/* Its taps, in the order of the points that they weigh, and then zeros up to a multiple of 4. */
GCF_INLINE gint
gcf_coarse_count_taps (gint reach)
{
  return round_up (2 * reach + 1, 4);
}

/* Fits coarse taps to the first of the @factors of @taps. Unless @fitted is NULL, it gets those of
 * the row and then those of the column. Returns a bound on the sum of |made - k|, where "made" is
 * the kernel that any one sample of the result really gets. Their sum is that of k. */
gdouble gcf_coarse_fit (const GcfTaps *taps, const GcfFactors *factors, GcfCoarseAxis across,
    GcfCoarseAxis down, gfloat *fitted);

G_END_DECLS
