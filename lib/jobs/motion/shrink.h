/* Shrinks a picture by a power of 2, with the quadratic B-spline: [1 3 3 1] / 8 each way for one
 * halving. An item is a piece of a row of the smaller picture. */
#pragma once

#include "lib/device/workgroup.h"

#define GCF_MOST_SHRINKING 8

/* The columns of the larger picture that an item reads, and those that it moves on by. */
#define GCF_SHRINK_COLUMNS 512
#define GCF_SHRINK_STRIDE (GCF_SHRINK_COLUMNS - 2 * GCF_MOST_SHRINKING)

typedef struct {
  GcfImage large, small;
  gint channel; /* of the first */
  gint step;
  gfloat taps[3 * GCF_MOST_SHRINKING]; /* 3 step - 2 that are centred on a cell, and then zeros */
} GcfShrinkArguments;

extern const GcfFunction gcf_shrink_function;

GCF_INLINE void
gcf_shrink_item (const GcfShrinkArguments *arguments, gint item)
{
  enum {
    N_OWN = GCF_SHRINK_COLUMNS / GCF_N_THREADS,
    ROWS_AT_ONCE = GCF_IS_DEVICE ? 8 : 1
  };
  const GcfRaster large = arguments->large.rasters[arguments->channel];
  const gint step = arguments->step, n_taps = 3 * step - 2;
  const gint n_pieces = divide_up (large.width, GCF_SHRINK_STRIDE), y = item / n_pieces;
  const gint start = item % n_pieces * GCF_SHRINK_STRIDE,
             left = MAX (start - GCF_MOST_SHRINKING, 0);
  const gint count = MIN (large.width - left, GCF_SHRINK_COLUMNS), own = N_OWN * GCF_LOCAL_ID;
  const gint n_own = GCF_IS_DEVICE ? N_OWN : count;
  GCF_SHARED gfloat columns[GCF_SHRINK_COLUMNS] __attribute__ ((aligned (16)));
  gfloat sums[N_OWN] = { 0 };

  /* A device's thread loads its columns as one vector, for which rows have room. It has several
   * rows under way at once. */
  for (gint first = 0; first < (own < count ? n_taps : 0); first += ROWS_AT_ONCE) {
    GCF_UNROLLED
    for (gint i = 0; i < ROWS_AT_ONCE; i++) {
      const gint tap = first + i, row = MAX (MIN (step * (y - 1) + 1 + tap, large.height - 1), 0);
      const gfloat *from = large.data + (row * large.pitch + left + own);

#ifdef __CUDA_ARCH__
      const float4 four = tap < n_taps ? __ldg (reinterpret_cast<const float4 *> (from)) : float4{};
      from = &four.x;
#endif
      GCF_FOR_UP_TO (x, n_own, N_OWN)
        sums[x] += arguments->taps[tap] * from[x];
    }
  }
  GCF_FOR_UP_TO (i, N_OWN, N_OWN)
    columns[own + i] = sums[i];
  gcf_barrier ();

  const gint end = MIN ((start + GCF_SHRINK_STRIDE) / step, arguments->small.rasters->width);
  GCF_FOR_OWN_INDICES (x, start / step, end) {
    const gint first = step * (x - 1) + 1 - left;
    gfloat sum = 0;

    if (first >= 0 && first + n_taps <= count) {
      for (gint tap = 0; tap < n_taps / 2; tap++)
        sum += arguments->taps[tap] * (columns[first + tap] + columns[first + n_taps - 1 - tap]);
    } else {
      for (gint tap = 0; tap < n_taps; tap++)
        sum += arguments->taps[tap] * columns[CLAMP (first + tap, 0, count - 1)];
    }
    gcf_raster_row (arguments->small.rasters, y)[x] = sum;
  }
}
