/* All that an iteration of total variation does between two solutions (docs/arithmetic.md).
 *
 * ADMM keeps a split variable and a dual for the blur, and the same for the slopes. Each pair
 * follows from its sum, so only the sums are stored. */
#pragma once

#include "lib/device/solve.h"

#define GCF_TV_BLUR_PENALTY 0.3f

/* As a multiple of the regularization, which makes its reciprocal the slope that shrinks to 0. */
#define GCF_TV_SLOPE_PENALTY 30.0f

#define GCF_TV_RELAXATION 1.7f

/* The rasters, after the planes of the solution, whose blur becomes the next target. */
enum {
  GCF_TV_OBSERVED = GCF_SOLVE_N_PLANES,
  GCF_TV_BLUR_SUM,
  GCF_TV_ACROSS, /* the slopes' sums, which the first step does not read */
  GCF_TV_DOWN,
  GCF_TV_NEXT_ACROSS,
  GCF_TV_NEXT_DOWN,
};

typedef struct {
  gint seen_width, seen_height;
  gboolean last; /* no step will read its sums */
} GcfTvArguments;

typedef struct {
  gfloat across, down;
} GcfSlope;

/* A column or row, and the next one round the grid. */
typedef struct {
  gint here, next;
} GcfTvLine;

/* The part of a slope's sum that is its split variable. The rest is its dual. */
GCF_INLINE gfloat
gcf_tv_kept (GcfSlope sum)
{
  const gfloat square = sum.across * sum.across + sum.down * sum.down;
  const gfloat threshold = 1 / GCF_TV_SLOPE_PENALTY;

  return 1 - threshold * gcf_reciprocal_root (MAX (square, threshold * threshold));
}

GCF_INLINE GcfSlope
gcf_tv_slope (const GcfRaster *raster, GcfTvLine x, GcfTvLine y)
{
  const gfloat *row = gcf_raster_row (raster, y.here);
  const GcfSlope slope = { row[x.next] - row[x.here],
    gcf_raster_row (raster, y.next)[x.here] - row[x.here] };

  return slope;
}

GCF_INLINE GcfSlope
gcf_tv_next_sum (const GcfRaster *rasters, GcfTvLine x, GcfTvLine y, gboolean first)
{
  const GcfSlope slope = gcf_tv_slope (rasters + GCF_SOLVE_X, x, y);
  GcfSlope sum;

  if (first) {
    sum = gcf_tv_slope (rasters + GCF_TV_OBSERVED, x, y);
  } else {
    sum.across = gcf_raster_row (rasters + GCF_TV_ACROSS, y.here)[x.here];
    sum.down = gcf_raster_row (rasters + GCF_TV_DOWN, y.here)[x.here];
  }

  const gfloat carried = 1 - GCF_TV_RELAXATION * (first ? 1 : gcf_tv_kept (sum));
  sum.across = GCF_TV_RELAXATION * slope.across + carried * sum.across;
  sum.down = GCF_TV_RELAXATION * slope.down + carried * sum.down;
  return sum;
}

/* The split variable less the dual: the slope that the next solution is drawn to. */
GCF_INLINE GcfSlope
gcf_tv_wanted (GcfSlope sum)
{
  const gfloat factor = 2 * gcf_tv_kept (sum) - 1;
  const GcfSlope wanted = { factor * sum.across, factor * sum.down };

  return wanted;
}

/* The pull takes the wanted slopes to the left and above as well. Working those out again costs
 * less than another pass would. */
GCF_INLINE void
gcf_tv_step (const GcfRaster *rasters, const GcfTvArguments *tv, gint x, gint y, gboolean first)
{
  const gint last = rasters->width - 1, height = rasters->height;
  const GcfTvLine column = { x, x < last ? x + 1 : 0 }, column_before = { x > 0 ? x - 1 : last, x };
  const GcfTvLine row = { y, y + 1 < height ? y + 1 : 0 };
  const GcfTvLine row_before = { y > 0 ? y - 1 : height - 1, y };

  const GcfSlope sum = gcf_tv_next_sum (rasters, column, row, first);
  const GcfSlope wanted = gcf_tv_wanted (sum);
  const gfloat pull = gcf_tv_wanted (gcf_tv_next_sum (rasters, column_before, row, first)).across +
      gcf_tv_wanted (gcf_tv_next_sum (rasters, column, row_before, first)).down - wanted.across -
      wanted.down;

  /* Where the scene was seen, the dual is this part of the sum's distance from what was seen. */
  const gfloat trust =
      ((x < tv->seen_width) & (y < tv->seen_height)) ? 1 / (1 + GCF_TV_BLUR_PENALTY) : 0;
  const gfloat observed = gcf_raster_row (rasters + GCF_TV_OBSERVED, y)[x];
  gfloat *blur = gcf_raster_row (rasters + GCF_SOLVE_BLUR, y) + x;
  gfloat *blur_sum = gcf_raster_row (rasters + GCF_TV_BLUR_SUM, y) + x;
  const gfloat before = first ? observed : *blur_sum;
  const gfloat after = before + GCF_TV_RELAXATION * (*blur - before + trust * (before - observed));

  *blur = after - 2 * trust * (after - observed);
  gcf_raster_row (rasters + GCF_SOLVE_PULL, y)[x] = pull;
  if (tv->last)
    return;
  *blur_sum = after;
  gcf_raster_row (rasters + GCF_TV_NEXT_ACROSS, y)[x] = sum.across;
  gcf_raster_row (rasters + GCF_TV_NEXT_DOWN, y)[x] = sum.down;
}

GCF_INLINE void
gcf_tv_first_at (const GcfRaster *rasters, const GcfTvArguments *tv, gint x, gint y)
{
  gcf_tv_step (rasters, tv, x, y, TRUE);
}

GCF_INLINE void
gcf_tv_later_at (const GcfRaster *rasters, const GcfTvArguments *tv, gint x, gint y)
{
  gcf_tv_step (rasters, tv, x, y, FALSE);
}

extern const GcfFunction gcf_tv_first_function, gcf_tv_later_function;
