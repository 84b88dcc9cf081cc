/* The pointwise functions of template matching. */
#pragma once

#include "lib/pixel/image.h"
#include "lib/pixel/sample.h"

typedef struct {
  gfloat weights[3];
} GcfLumaArguments;

/* The rasters are the luma, which is rounded so that sums of it are exact, and R, G and B. */
GCF_INLINE void
gcf_luma_at (const GcfRaster *rasters, const GcfLumaArguments *luma, gint x, gint y)
{
  const gfloat rounder = 0x1.8p23f; /* leaves no bits for a fraction */
  const gfloat exact = luma->weights[0] * gcf_raster_at (rasters + 1, x, y) +
      luma->weights[1] * gcf_raster_at (rasters + 2, x, y) +
      luma->weights[2] * gcf_raster_at (rasters + 3, x, y);

  gcf_raster_row (rasters, y)[x] = (exact + rounder) - rounder;
}

typedef struct {
  gfloat least_energy; /* windows with less are flat, and score 0; above 0 */
} GcfScoreArguments;

/* The rasters are the windows' energies, which the scores replace, and their correlations with a
 * template of zero mean and unit energy. */
GCF_INLINE void
gcf_score_at (const GcfRaster *rasters, const GcfScoreArguments *score, gint x, gint y)
{
  const gfloat energy = gcf_raster_at (rasters, x, y);
  const gfloat ratio = gcf_clamp (gcf_raster_at (rasters + 1, x, y) / sqrtf (energy), -1, 1);

  gcf_raster_row (rasters, y)[x] = energy < score->least_energy ? 0 : ratio;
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
