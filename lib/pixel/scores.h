/* The work that template matching hands to a back end, and its rules one sample at a time, which
 * the device runs as they stand. Plain values that own nothing. */
#pragma once

#include "lib/pixel/sample.h"

/* A frame's luma as whole codes, so that sums of it are exact. */
typedef struct {
  guint16 *codes;
  gint width, height;
  gint pitch; /* in codes; a multiple of 64 */
} GcfLuma;

/* A code of luma is the rounded sum of the source's first levels, each times its weight. */
typedef struct {
  GcfPixels pixels;
  gint n_weights;
  gfloat weights[3];
} GcfLumaSource;

/* One value for each pixel: that of the window whose top left corner is there. */
typedef struct {
  gfloat *values;
  gint pitch;
  gint window_width, window_height;
  gint columns, rows; /* of the windows that lie inside the frame */
} GcfScores;

/* Turns correlations with a template of zero mean and unit energy into scores, in place.
 * Windows that leave the frame get 0. */
typedef struct {
  GcfLuma luma;
  GcfScores scores;
  gfloat scale;        /* by which the correlations are still to be multiplied */
  gfloat least_energy; /* windows with less are flat, and get 0; above 0 */
} GcfScoring;

typedef struct {
  gint x, y;
  gfloat shift_x, shift_y; /* from there to the peak between pixels; -0.5 to 0.5 */
  gfloat score;
} GcfPeak;

/* In no order. If the count is past the list's capacity, only some were kept. */
typedef struct {
  gint count;
  GcfPeak peaks[];
} GcfPeakList;

typedef struct {
  GcfScores scores;
  gfloat threshold;
  GcfPeakList *list;
  gint capacity;
} GcfPeakSearch;

typedef struct {
  gint x, y, width, height;
} GcfBox;

#define GCF_OUTLINE_THICKNESS 2

GCF_INLINE guint16
gcf_luma_code (const GcfLumaSource *source, gint x, gint y)
{
  gfloat code = 0;

  for (gint i = 0; i < source->n_weights; i++)
    code += source->weights[i] * gcf_level_at_pixel (&source->pixels, i, 0, x, y);
  return (guint16) rintf (code);
}

/* The sum of a window's squared deviations from its mean, from the sums of its codes and their
 * squares. The two terms nearly cancel where it is flat, which float32 would not survive. */
GCF_INLINE gfloat
gcf_window_energy (gdouble sum, gdouble squares, gdouble per_pixel)
{
  return (gfloat) (squares - sum * sum * per_pixel);
}

GCF_INLINE gfloat
gcf_score (const GcfScoring *scoring, gfloat correlation, gfloat energy)
{
  if (energy < scoring->least_energy)
    return 0;
  return fminf (fmaxf (scoring->scale * correlation / sqrtf (energy), -1), 1);
}

/* Where the parabola through three scores peaks, from the middle one. */
GCF_INLINE gfloat
gcf_peak_shift (const gfloat *middle, gint step)
{
  const gfloat rise = *middle - middle[-step], fall = *middle - middle[step];

  return rise + fall > 0 ? 0.5f * (rise - fall) / (rise + fall) : 0;
}

/* Whether the window at (@x, @y) passes the threshold and its eight neighbours, and if so fills in
 * @peak. Of equal neighbours the first in reading order wins. */
GCF_INLINE gboolean
gcf_peak_at (const GcfPeakSearch *search, gint x, gint y, GcfPeak *peak)
{
  const GcfScores *scores = &search->scores;
  const gfloat *score = scores->values + (gsize) y * scores->pitch + x;
  const gint left = x > 0, right = x + 1 < scores->columns;
  const gint above = y > 0, below = y + 1 < scores->rows;

  if (*score <= search->threshold)
    return FALSE;
  for (gint j = -above; j <= below; j++) {
    for (gint i = -left; i <= right; i++) {
      const gint offset = j * scores->pitch + i;

      if (offset < 0 ? score[offset] >= *score : score[offset] > *score)
        return FALSE;
    }
  }
  peak->x = x;
  peak->y = y;
  peak->shift_x = left && right ? gcf_peak_shift (score, 1) : 0;
  peak->shift_y = above && below ? gcf_peak_shift (score, scores->pitch) : 0;
  peak->score = *score;
  return TRUE;
}

/* Paints one pixel of pixels->target opaque green, or white if the frame is grey. */
GCF_INLINE void
gcf_outline_paint (const GcfPixels *pixels, gint x, gint y)
{
  const GcfFormat *format = &pixels->layout.format;
  const gfloat luma = 1 - format->kr - format->kb;
  const gfloat yuv[3] = { luma, -luma / (2 - 2 * format->kb), -luma / (2 - 2 * format->kr) };

  for (gint i = 0; i < gcf_format_n_colours (format); i++) {
    const GcfComponent *where = &format->components[i];
    const gfloat level = i == 1 || format->model == GCF_MODEL_GRAY ? 1 : 0;

    gcf_level_write (pixels, i, 0, x >> where->halvings_x, y >> where->halvings_y,
        format->model == GCF_MODEL_YUV ? yuv[i] : level);
  }
  if (format->extra == GCF_EXTRA_ALPHA)
    gcf_level_write (pixels, GCF_COMPONENT_EXTRA, 0, x, y, 1);
}

/* Draws the pixels that are @along each side of @box, just inside it. Doing so for 0 up to the
 * longer side draws the outline. */
GCF_INLINE void
gcf_outline_draw (const GcfPixels *pixels, GcfBox box, gint along)
{
  for (gint depth = 0; depth < GCF_OUTLINE_THICKNESS; depth++) {
    if (along < box.width && depth < box.height) {
      gcf_outline_paint (pixels, box.x + along, box.y + depth);
      gcf_outline_paint (pixels, box.x + along, box.y + box.height - 1 - depth);
    }
    if (along < box.height && depth < box.width) {
      gcf_outline_paint (pixels, box.x + depth, box.y + along);
      gcf_outline_paint (pixels, box.x + box.width - 1 - depth, box.y + along);
    }
  }
}
