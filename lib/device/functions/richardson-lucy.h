/* What an iteration of Richardson-Lucy does between its convolutions (docs/arithmetic.md). */
#pragma once

#include "lib/pixel/image.h"

/* An estimate only grows by factors, so none of it may be 0. Nor may a divisor. */
#define GCF_RL_LEAST_LIGHT 1e-6f
#define GCF_RL_LEAST_GUESS 1e-9f

/* Keeps a pixel of which next to nothing was seen near its guess. */
#define GCF_RL_DAMPING 0.01f

typedef struct {
  gint seen_width, seen_height;
  gint kernel_height;
  gfloat kernel_scale; /* brings the kernel's sum to 1 */
  gboolean extrapolates;
} GcfRlArguments;

GCF_INLINE gboolean
gcf_rl_is_seen (const GcfRlArguments *rl, gint x, gint y)
{
  return (x < rl->seen_width) & (y < rl->seen_height);
}

/* The rasters are 1 where the scene was seen, the guess, the estimate, and what was observed. */
GCF_INLINE void
gcf_rl_start_at (const GcfRaster *rasters, const GcfRlArguments *rl, gint x, gint y)
{
  const gfloat observed = gcf_raster_row (rasters + 3, y)[x];

  gcf_raster_row (rasters, y)[x] = gcf_rl_is_seen (rl, x, y) ? 1 : 0;
  gcf_raster_row (rasters + 1, y)[x] = observed;
  gcf_raster_row (rasters + 2, y)[x] = observed;
}

/* The rasters are the guess blurred, and what was observed. The first becomes their ratio, which
 * its scale still applies to. */
GCF_INLINE void
gcf_rl_ratio_at (const GcfRaster *rasters, const GcfRlArguments *rl, gint x, gint y)
{
  const gfloat blurred = gcf_raster_at (rasters, x, y) * rl->kernel_scale;
  const gfloat ratio = gcf_divide (
      gcf_raster_row (rasters + 1, y)[x], MAX (blurred, GCF_RL_LEAST_LIGHT) * rasters->scale);

  gcf_raster_row (rasters, y)[x] = gcf_rl_is_seen (rl, x, y) ? ratio : 0;
}

/* The rasters are the guess; and the ratio and what was seen, each spread back through the kernel.
 * The ratio's becomes the step from the guess to the next estimate, and its scale no longer counts.
 */
GCF_INLINE void
gcf_rl_step_at (const GcfRaster *rasters, const GcfRlArguments *rl, gint x, gint y)
{
  /* Away from the top and bottom all the rows of weights are alike, and one stays in the cache. */
  const gint weights_row = y < rl->seen_height - rl->kernel_height ? MIN (y, rl->kernel_height) : y;
  const gfloat ratio = gcf_raster_at (rasters + 1, x, y) * rl->kernel_scale;
  const gfloat weight = gcf_raster_at (rasters + 2, x, weights_row) * rl->kernel_scale;

  gcf_raster_row (rasters + 1, y)[x] =
      gcf_raster_row (rasters, y)[x] * gcf_divide (ratio - weight, weight + GCF_RL_DAMPING);
}

/* Takes the step, and guesses further along as far as the last two steps agree. The rasters are the
 * estimate, the guess, the step, and GCF_REDUCE_PRODUCTS of it and the step before. */
GCF_INLINE void
gcf_rl_guess_at (const GcfRaster *rasters, const GcfRlArguments *rl, gint x, gint y)
{
  const gfloat *products = rasters[3].data;
  const gfloat push =
      rl->extrapolates ? gcf_clamp (gcf_divide (products[0], products[1] + 1e-30f), 0, 1) : 0;
  gfloat *estimate = gcf_raster_row (rasters, y) + x, *guess = gcf_raster_row (rasters + 1, y) + x;
  const gfloat next = *guess + gcf_raster_row (rasters + 2, y)[x];
  const gfloat further = next + push * (next - *estimate);

  *guess = MAX (further, GCF_RL_LEAST_GUESS);
  *estimate = next;
}
