/* The functions of template matching in which many values make one. */
#pragma once

#include "lib/device/workgroup.h"

#include <string.h>

/* At the top left corner of each window, its correlation over the root of its energy, which is the
 * sum of its squared deviations from its mean; 0 where it would leave the input. The input is whole
 * numbers within ±2^15, so the sums are exact. Each back end has code of its own for this. */
typedef struct {
  gint window_width, window_height;
  gfloat least_energy;            /* windows with less are flat, and score 0; above 0 */
  GcfRaster input, other, output; /* from the call; the second has the correlations */
} GcfWindowScores;

GCF_INLINE GcfWindowScores
gcf_window_scores_of (const GcfCall *call)
{
  GcfWindowScores windows = *(const GcfWindowScores *) call->arguments;

  windows.input = call->rasters[0];
  windows.other = call->rasters[1];
  windows.output = call->rasters[2];
  return windows;
}

GCF_INLINE gint
gcf_count_window_rows (const GcfWindowScores *windows)
{
  return windows->input.height - windows->window_height + 1;
}

/* @correlation is with a template of zero mean and unit energy. */
GCF_INLINE gfloat
gcf_window_score (gfloat correlation, gfloat energy, gfloat least_energy)
{
  const gfloat ratio = gcf_clamp (correlation / sqrtf (energy), -1, 1);

  return energy < least_energy ? 0 : ratio;
}

/* The highest rank of the finite values negated, and of those values; G_MININT if there is none. */
typedef struct {
  gint below, above;
} GcfRange;

#define GCF_RANGE_BAND 4

typedef struct {
  GcfImage image;
  GcfImage ranges; /* a buffer, with a GcfRange for each band of rows of each raster */
  gint n_bands;    /* of a raster */
} GcfRangeArguments;

/* Between the bits of floats and integers in the same order, whose maximum vectorises. */
GCF_INLINE gint
gcf_rank_of_bits (gint bits)
{
  return bits < 0 ? bits ^ G_MAXINT : bits;
}

/* 0 for that of no value. */
GCF_INLINE gfloat
gcf_value_of_rank (gint rank)
{
  const gint bits = rank == G_MININT ? 0 : gcf_rank_of_bits (rank);
  gfloat value;

  memcpy (&value, &bits, sizeof value);
  return value;
}

GCF_INLINE void
gcf_range_item (const GcfRangeArguments *arguments, gint item)
{
  const GcfRaster input = arguments->image.rasters[item / arguments->n_bands];
  const gint top = item % arguments->n_bands * GCF_RANGE_BAND, exponent = 0xff << 23;
  GcfRange *range = (GcfRange *) arguments->ranges.rasters->data + item;
  GcfRange own = { G_MININT, G_MININT };

  if (GCF_LOCAL_ID == 0)
    *range = own;
  for (gint y = top; y < MIN (top + GCF_RANGE_BAND, input.height); y++) {
    GCF_FOR_OWN_INDICES (x, 0, input.width) {
      gint bits;

      memcpy (&bits, gcf_raster_row (&input, y) + x, sizeof bits);
      const gboolean finite = (bits & exponent) != exponent;
      const gint below = finite ? ~gcf_rank_of_bits (bits) : G_MININT;
      const gint above = finite ? gcf_rank_of_bits (bits) : G_MININT;
      own.below = MAX (own.below, below);
      own.above = MAX (own.above, above);
    }
  }
  gcf_barrier ();
  gcf_workgroup_raise (&range->below, own.below);
  gcf_workgroup_raise (&range->above, own.above);
}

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

GCF_INLINE gsize
gcf_peak_list_bytes (gint capacity)
{
  return sizeof (GcfPeakList) + capacity * sizeof (GcfPeak);
}

/* An item is a row. */
typedef struct {
  GcfImage scores, list; /* the second is a buffer that holds a GcfPeakList */
  gint width, height;    /* of the part that is searched */
  gfloat threshold;
  gint capacity;
} GcfPeakArguments;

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
gcf_peak_at (const GcfPeakArguments *search, gint x, gint y, GcfPeak *peak)
{
  const GcfRaster *input = search->scores.rasters;
  const gfloat *value = gcf_raster_row (input, y) + x;
  const gint left = x > 0, right = x + 1 < search->width;
  const gint above = y > 0, below = y + 1 < search->height;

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

GCF_INLINE void
gcf_clear_peaks_item (const GcfPeakArguments *search, gint only)
{
  if (GCF_LOCAL_ID == 0)
    ((GcfPeakList *) search->list.rasters->data)->count = 0;
}

GCF_INLINE void
gcf_peaks_item (const GcfPeakArguments *search, gint y)
{
  GcfPeakList *list = (GcfPeakList *) search->list.rasters->data;
  const gfloat *row = gcf_raster_row (search->scores.rasters, y);
  gint any = 0;

  GCF_FOR_OWN_INDICES (x, 0, search->width)
    any |= row[x] > search->threshold;
  GCF_FOR_OWN_INDICES (x, 0, any ? search->width : 0) {
    GcfPeak peak;
    const gint index = gcf_peak_at (search, x, y, &peak) ? gcf_count_up (&list->count) : G_MAXINT;

    if (index < search->capacity)
      list->peaks[index] = peak;
  }
}

extern const GcfFunction gcf_window_scores_function, gcf_range_function, gcf_clear_peaks_function,
    gcf_peaks_function;
