/* Reductions: passes in which many values make one. Plain values that own nothing. */
#pragma once

#include "lib/pixel/image.h"

#include <string.h>

typedef enum {
  /* At the top left corner of each window, its correlation over the root of its energy, which is
   * the sum of its squared deviations from its mean; 0 where it would leave the input. The input is
   * whole numbers within ±2^15, so the sums are exact. */
  GCF_REDUCE_WINDOW_SCORES,

  /* A list of the values that pass a threshold and their eight neighbours. */
  GCF_REDUCE_PEAKS,

  /* The lowest and the highest finite value. */
  GCF_REDUCE_RANGE,

  /* The sum of the input times another raster, and that of the other's squares, as the first two
   * values of the output. They are added up in one order, however many threads there are. */
  GCF_REDUCE_PRODUCTS,
} GcfReductionKind;

typedef struct {
  gint x, y;
  gfloat shift_x, shift_y; /* from there to the peak between pixels; -0.5 to 0.5 */
  gfloat value;
} GcfPeak;

/* In no order. If the count is past the list's capacity, only some were kept. */
typedef struct {
  gint count;
  GcfPeak peaks[];
} GcfPeakList;

/* The highest rank of the values negated, and of the values. Zeros stand for no value yet. */
typedef struct {
  guint32 below, above;
} GcfRange;

typedef struct {
  GcfReductionKind kind;
  gint channel;    /* of the image that the input is taken from */
  GcfRaster input; /* with a scale of 1 */

  /* Of the kinds that make a raster. The other input of the scores is the correlations. */
  GcfRaster other, output;

  /* GCF_REDUCE_WINDOW_SCORES */
  gint window_width, window_height;
  gfloat least_energy; /* windows with less are flat, and score 0; above 0 */

  /* GCF_REDUCE_PEAKS */
  gfloat threshold;
  gint capacity;

  /* The kinds that make no raster. */
  union {
    GcfPeakList *list;
    GcfRange *range;
    gpointer result;
  };
} GcfReduction;

GCF_INLINE gsize
gcf_peak_list_bytes (gint capacity)
{
  return sizeof (GcfPeakList) + capacity * sizeof (GcfPeak);
}

/* Finite floats in order, as integers, whose maximum is atomic and vectorises. Others rank 0. */
GCF_INLINE guint32
gcf_rank_of (gfloat value)
{
  const guint32 sign = 1U << 31, exponent = 0xffU << 23;
  guint32 bits;

  memcpy (&bits, &value, sizeof bits);
  return (bits & exponent) == exponent ? 0 : (bits & sign ? ~bits : bits | sign);
}

/* A rank of 0 gives 0. */
GCF_INLINE gfloat
gcf_value_of_rank (guint32 rank)
{
  const guint32 sign = 1U << 31, bits = rank & sign ? rank & ~sign : ~rank;
  gfloat value;

  memcpy (&value, &bits, sizeof value);
  return rank ? value : 0;
}

GCF_INLINE void
gcf_range_include (GcfRange *range, gfloat value)
{
  const guint32 below = gcf_rank_of (-value), above = gcf_rank_of (value);

  range->below = MAX (range->below, below);
  range->above = MAX (range->above, above);
}

/* @correlation is with a template of zero mean and unit energy. */
GCF_INLINE gfloat
gcf_window_score (gfloat correlation, gfloat energy, gfloat least_energy)
{
  const gfloat ratio = gcf_clamp (correlation / sqrtf (energy), -1, 1);

  return energy < least_energy ? 0 : ratio;
}

/* Where the parabola through three values peaks, from the middle one. */
GCF_INLINE gfloat
gcf_peak_shift (const gfloat *middle, gint step)
{
  const gfloat rise = *middle - middle[-step], fall = *middle - middle[step];

  return rise + fall > 0 ? 0.5f * (rise - fall) / (rise + fall) : 0;
}

/* Whether the value at (@x, @y) passes the threshold and its eight neighbours, and if so fills in
 * @peak. Of equal neighbours the first in reading order wins. */
GCF_INLINE gboolean
gcf_peak_at (const GcfReduction *search, gint x, gint y, GcfPeak *peak)
{
  const GcfRaster *input = &search->input;
  const gfloat *value = gcf_raster_row (input, y) + x;
  const gint left = x > 0, right = x + 1 < input->width;
  const gint above = y > 0, below = y + 1 < input->height;

  if (*value <= search->threshold)
    return FALSE;
  for (gint j = -above; j <= below; j++) {
    for (gint i = -left; i <= right; i++) {
      const gint offset = j * input->pitch + i;

      if (offset < 0 ? value[offset] >= *value : value[offset] > *value)
        return FALSE;
    }
  }
  peak->x = x;
  peak->y = y;
  peak->shift_x = left && right ? gcf_peak_shift (value, 1) : 0;
  peak->shift_y = above && below ? gcf_peak_shift (value, input->pitch) : 0;
  peak->value = *value;
  return TRUE;
}
