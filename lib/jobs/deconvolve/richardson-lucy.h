/* What an iteration of Richardson-Lucy does between its convolutions (docs/arithmetic.md). */
#pragma once

#include "lib/device/workgroup.h"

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

/* Of the step and the one before, the sums of step * before and of before * before. They are added
 * up in one order, however many threads there are. */
typedef struct {
  GcfImage step, before;
  GcfImage sums; /* a pair for each band of rows; the first becomes the total */
} GcfProductArguments;

#define GCF_PRODUCT_BAND 2

/* The host vectorises sums that it may keep apart. */
#define GCF_PRODUCT_LANES (GCF_IS_DEVICE ? 1 : 16)

GCF_INLINE void
gcf_rl_store_sums (gfloat *pair, gdouble mixed, gdouble squares)
{
  mixed = gcf_workgroup_sum (mixed);
  squares = gcf_workgroup_sum (squares);
  if (GCF_LOCAL_ID == 0) {
    pair[0] = (gfloat) mixed;
    pair[1] = (gfloat) squares;
  }
}

GCF_INLINE void
gcf_rl_multiply_item (const GcfProductArguments *products, gint band)
{
  const GcfRaster step = products->step.rasters[0], before = products->before.rasters[0];
  gfloat mixed[GCF_PRODUCT_LANES] = { 0 }, squares[GCF_PRODUCT_LANES] = { 0 };

  for (gint y = band * GCF_PRODUCT_BAND; y < MIN ((band + 1) * GCF_PRODUCT_BAND, step.height);
       y++) {
    GCF_FOR_OWN_INDICES (run, 0, divide_up (step.width, GCF_PRODUCT_LANES)) {
      const gfloat *first = gcf_raster_row (&step, y) + (gsize) run * GCF_PRODUCT_LANES;
      const gfloat *second = gcf_raster_row (&before, y) + (gsize) run * GCF_PRODUCT_LANES;

      GCF_FOR_UP_TO (i, MIN (GCF_PRODUCT_LANES, step.width - run * GCF_PRODUCT_LANES), 1) {
        mixed[i] += first[i] * second[i];
        squares[i] += second[i] * second[i];
      }
    }
  }
  for (gint i = 1; i < GCF_PRODUCT_LANES; i++) {
    mixed[0] += mixed[i];
    squares[0] += squares[i];
  }
  gcf_rl_store_sums (products->sums.rasters->data + (gsize) 2 * band, mixed[0], squares[0]);
}

GCF_INLINE void
gcf_rl_sum_item (const GcfProductArguments *products, gint only)
{
  gfloat *pairs = products->sums.rasters->data;
  gfloat mixed = 0, squares = 0;

  GCF_FOR_OWN_INDICES (band, 0, products->sums.rasters->width / 2) {
    mixed += pairs[(gsize) 2 * band];
    squares += pairs[2 * band + 1];
  }
  gcf_rl_store_sums (pairs, mixed, squares);
}

/* Takes the step, and guesses further along as far as the last two steps agree. The rasters are the
 * estimate, the guess, the step, and those sums. */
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

extern const GcfFunction gcf_rl_start_function, gcf_rl_ratio_function, gcf_rl_step_function,
    gcf_rl_multiply_function, gcf_rl_sum_function, gcf_rl_guess_function;
