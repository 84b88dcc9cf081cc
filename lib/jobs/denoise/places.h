/* Where tiles are, where they were, and how bright they are. */
#pragma once

#include "lib/graph/tile-spectra.h"
#include "lib/jobs/denoise/private.h"

/* For each lane. */
typedef struct {
  gint x[LANES], y[LANES];             /* the tile's corner */
  gint past_x[LANES], past_y[LANES];   /* that in the frame before, rounded */
  gfloat rest_x[LANES], rest_y[LANES]; /* what the rounding left */
  gfloat repeats[LANES];               /* 1 if the tile is the same as in that frame, and else 0 */
  gint32 levels[LANES];
} Places;

VEC_INLINE gfloat
nearest_sample (const GcfRaster *raster, gint x, gint y)
{
  const gint right = raster->width - 1, bottom = raster->height - 1;

  return gcf_raster_row (raster, CLAMP (y, 0, bottom))[CLAMP (x, 0, right)];
}

/* Fills in a lane for tile (@column, @row) of a colour. */
VEC_INLINE void
place_tile (const GcfDenoiseArguments *arguments, gint colour, gint column, gint row,
    Places *places, gint lane)
{
  const gint across = colour > 0 && arguments->halvings_x ? 2 : 1;
  const gint down = colour > 0 && arguments->halvings_y ? 2 : 1;
  const gint i = column * across, j = row * down;
  gfloat brightness = 0, change = 0;

  for (gint corner = 0; corner < 4; corner++) {
    const gint x = i - corner % 2, y = j - corner / 2;
    const gfloat now = nearest_sample (arguments->now.brightness.rasters, x, y);
    const gfloat step = now - nearest_sample (arguments->before.brightness.rasters, x, y);

    brightness += now;
    change += step * step;
  }
  places->levels[lane] = (gint32) gcf_clamp (
      brightness * gcf_divide (GCF_NOISE_LEVELS / 4.0f, arguments->white), 0, GCF_NOISE_LEVELS - 1);
  places->x[lane] = (column - 1) * GCF_TILE_STEP;
  places->y[lane] = (row - 1) * GCF_TILE_STEP;
  if (!arguments->has_past)
    return;

  const gfloat x = nearest_sample (&arguments->motion.rasters[0], i, j) * (across > 1 ? 0.5f : 1);
  const gfloat y = nearest_sample (&arguments->motion.rasters[1], i, j) * (down > 1 ? 0.5f : 1);
  places->past_x[lane] = places->x[lane] + (gint) rintf (x);
  places->past_y[lane] = places->y[lane] + (gint) rintf (y);
  places->rest_x[lane] = x - rintf (x);
  places->rest_y[lane] = y - rintf (y);
  places->repeats[lane] = change == 0 ? 1 : 0;
}

/* The index into a GcfNoise. */
VEC_INLINE gint
noise_bin (gint line, gint i)
{
  return line * N_LINES + MIN (i, GCF_TILE - 1 - i);
}
