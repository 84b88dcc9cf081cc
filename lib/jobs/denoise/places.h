/* Where tiles are, where they were, and how bright they are. */
#pragma once

#include "lib/graph/tile-spectra.h"
#include "lib/jobs/denoise/private.h"

/* Where there is only noise, the motion that is found wanders by up to this many samples, which
 * would smear faint points. So a tile is taken to be still unless the squares of the changes in its
 * four samples of brightness add up to this part of the coarsest noise. Noise alone gives 0.04. */
#define WANDER 5
#define STILL_CHANGE 0.15f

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

  const gfloat found_x = nearest_sample (&arguments->motion.rasters[0], i, j);
  const gfloat found_y = nearest_sample (&arguments->motion.rasters[1], i, j);
  const gfloat noise = gcf_denoise_noise (&arguments->before, 0)->fresh[0][places->levels[lane]];
  const gboolean still =
      change < STILL_CHANGE * noise && found_x * found_x + found_y * found_y < WANDER * WANDER;
  const gfloat x = still ? 0 : found_x * (across > 1 ? 0.5f : 1);
  const gfloat y = still ? 0 : found_y * (down > 1 ? 0.5f : 1);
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
