/* The pointwise functions of template matching. */
#pragma once

#include "lib/device/function.h"
#include "lib/pixel/sample.h"

/* For magnitudes below 2^22. */
GCF_INLINE gfloat
gcf_round_to_whole (gfloat value)
{
  const gfloat rounder = 0x1.8p23f; /* leaves no bits for a fraction */

  return (value + rounder) - rounder;
}

/* R, G and B in a frame. A word is what one load takes: a sample, or a pixel of four bytes. */
typedef struct {
  const guint8 *words[3]; /* the first of each colour */
  gsize strides[3];
  guint shifts[3]; /* the bits below its code in a word */
  guint swap;      /* 8 if the two bytes of a word change places, else 0 */
  guint max_code;
  gfloat weights[3], middle;
} GcfLumaArguments;

GCF_INLINE guint32
gcf_word_read (const guint8 *address, gint size, guint swap)
{
  guint32 pixel;
  guint16 word;

  if (size == 1)
    return *address;
  if (size == 4) {
    memcpy (&pixel, address, sizeof pixel);
    return pixel;
  }
  memcpy (&word, GCF_SAMPLE_AT (address, 2), sizeof word);
  return (guint32) word << swap | (guint32) word >> swap;
}

/* The raster is the luma, which is rounded so that sums of it are exact. */
GCF_INLINE void
gcf_luma_of_words (
    const GcfRaster *rasters, const GcfLumaArguments *luma, gint x, gint y, gint size, gint step)
{
  gfloat exact = 0;

  for (gint i = 0; i < 3; i++) {
    const gint own = size == 4 ? 0 : i;
    const guint8 *word = luma->words[own] + y * luma->strides[own] + (gsize) x * step;
    const gint code =
        (gint) (gcf_word_read (word, size, luma->swap) >> luma->shifts[i] & luma->max_code);

    exact += luma->weights[i] * ((gfloat) code - luma->middle);
  }
  gcf_raster_row (rasters, y)[x] = gcf_round_to_whole (exact);
}

/* Only a constant step vectorises, so each has a function. */
#define GCF_DEFINE_LUMA(step, size) \
  GCF_INLINE void gcf_luma_##step##_at ( \
      const GcfRaster *rasters, const GcfLumaArguments *luma, gint x, gint y) \
  { \
    gcf_luma_of_words (rasters, luma, x, y, size, step); \
  }

GCF_DEFINE_LUMA (1, 1)
GCF_DEFINE_LUMA (2, 2)
GCF_DEFINE_LUMA (3, 1)
GCF_DEFINE_LUMA (4, 4)
GCF_DEFINE_LUMA (8, 2)

/* Values that lie within a radius of a middle. */
typedef struct {
  gfloat middle, radius;
} GcfSpread;

typedef struct {
  GcfSpread spreads[3]; /* of the finite values; no radius is 0 */
  gfloat weights[3];
} GcfFloatLumaArguments;

/* From -1 to 1, and 0 for a value that is not finite. The radius may have no reciprocal. */
GCF_INLINE gfloat
gcf_place_in_spread (gfloat value, GcfSpread spread)
{
  const gfloat place = (value - spread.middle) / spread.radius;

  return fabsf (place) < 2 ? place : 0;
}

/* The rasters are the luma, rounded likewise, and R, G and B of any range and offset. */
GCF_INLINE void
gcf_float_luma_at (const GcfRaster *rasters, const GcfFloatLumaArguments *luma, gint x, gint y)
{
  gfloat exact = 0;

  for (gint i = 0; i < 3; i++)
    exact += luma->weights[i] *
        gcf_place_in_spread (gcf_raster_at (rasters + 1 + i, x, y), luma->spreads[i]);
  gcf_raster_row (rasters, y)[x] = gcf_round_to_whole (exact);
}

typedef struct {
  gfloat middle;
} GcfPowersArguments;

/* The rasters are the luma less its middle, the squares of that, and the luma. */
GCF_INLINE void
gcf_powers_at (const GcfRaster *rasters, const GcfPowersArguments *powers, gint x, gint y)
{
  const gfloat centred = gcf_raster_at (rasters + 2, x, y) - powers->middle;

  gcf_raster_row (rasters, y)[x] = centred;
  gcf_raster_row (rasters + 1, y)[x] = centred * centred;
}

typedef struct {
  gfloat least_variance;  /* windows with less are flat, and score 0; above 0 */
  gint n_columns, n_rows; /* of the windows that lie inside the frame */
} GcfWeightedScoreArguments;

/* The rasters are the scores, and the windows' weighted means, mean squares, and covariances with a
 * template of unit variance. */
GCF_INLINE void
gcf_weighted_score_at (
    const GcfRaster *rasters, const GcfWeightedScoreArguments *score, gint x, gint y)
{
  const gfloat mean = gcf_raster_at (rasters + 1, x, y);
  const gfloat variance = gcf_raster_at (rasters + 2, x, y) - mean * mean;
  const gfloat ratio = gcf_clamp (gcf_raster_at (rasters + 3, x, y) / sqrtf (variance), -1, 1);
  const gboolean counts =
      (variance >= score->least_variance) & (x < score->n_columns) & (y < score->n_rows);

  gcf_raster_row (rasters, y)[x] = counts ? ratio : 0;
}

/* Paints one pixel of pixels->target opaque green, or white if the frame is grey. It has no
 * rasters. */
GCF_INLINE void
gcf_outline_at (const GcfRaster *rasters, const GcfPixels *pixels, gint x, gint y)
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

extern const GcfFunction gcf_luma_1_function, gcf_luma_2_function, gcf_luma_3_function,
    gcf_luma_4_function, gcf_luma_8_function, gcf_float_luma_function, gcf_powers_function,
    gcf_weighted_score_function, gcf_outline_function;
