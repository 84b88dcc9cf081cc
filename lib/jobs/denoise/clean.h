/* Cleans a block of one colour. Each bin of each tile has a Kalman filter over time, whose result
 * then goes through a Wiener filter. Variances are kept as shares of the bin's noise. */
#pragma once

#include "lib/jobs/denoise/places.h"

/* A bin's change, and a tile's, up to these multiples of what noise would give is taken for noise.
 * Past that, the scene is taken to have changed by a part of the excess. A bin that stands out of
 * the noise is likelier to, and gets up to 1 less. */
#define CALM_BIN 2.0f
#define BIN_SURPRISE 0.7f
#define CALM_TILE 1.1f
#define TILE_SURPRISE 0.5f

/* And it always changes by this, so that the average forgets in the end. */
#define DRIFT 0.02f

/* A tile that changes less than this has some of the same noise as before. */
#define FROZEN_TILE 0.55f

/* The Wiener filter takes out more than the noise, or chance peaks would be left as ripples. A tile
 * of pure noise has this busyness; busier ones, and lower frequencies, are likelier to be scene. */
#define QUIET_BUSYNESS 0.4f
#define QUIET_FACTOR 1.55f
#define FACTOR_BY_BUSYNESS (-3.5f)
#define FACTOR_BY_FREQUENCY 0.05f
#define LEAST_FACTOR 0.5f

/* Keeps a divisor above 0, and well clear of the slow denormal numbers. */
#define TINY 1e-30f

/* A team's tiles, and what they have in common. */
typedef struct {
  TileRow *seen, *past, *spare; /* the last has N_LINES rows */
  const GcfNoise *noise;
  Bits levels;
} Tiles;

VEC_INLINE Vec
noise_at (const Tiles *tiles, gint line, gint i)
{
  return vec_look_up (tiles->noise->total[noise_bin (line, i)], tiles->levels);
}

/* One Lucas-Kanade step on the bins that stand out of the noise, which finds what the pyramid's
 * motion missed. @share is the past's. */
TILE_STAGE void
align_past (const Tiles *tiles, Vec share)
{
  Vec xx = vec_splat (0), xy = xx, yy = xx, x = xx, y = xx;

  FOR_OWN_LINES (line) {
    const gfloat down = bin_frequency (line);
    Vec strength = vec_splat (0), strength_x = strength, lag = strength;

    UNROLLED
    for (gint i = 0; i < GCF_TILE; i++) {
      const Complex seen = bin_load (tiles->seen, line, i), past = bin_load (tiles->past, line, i);
      const Vec noise = noise_at (tiles, line, i), power = complex_power (past);
      const Vec weight = vec_divide (vec_max (power - share * noise, 0), power * noise + TINY);
      const Vec own_strength = weight * (power - share * noise);
      const Vec own_lag = weight * (seen.im * past.re - seen.re * past.im);
      const gfloat across = bin_frequency (i);

      strength += own_strength;
      strength_x += own_strength * across;
      xx += own_strength * (across * across);
      lag += own_lag;
      x += own_lag * across;
    }
    xy += strength_x * down;
    yy += strength * (down * down);
    y += lag * down;
  }
  xx = team_sum (xx) + 2 * (1 + share);
  yy = team_sum (yy) + 2 * (1 + share);
  xy = team_sum (xy);
  x = team_sum (x);
  y = team_sum (y);

  const Vec scale = vec_divide (vec_splat (1), xx * yy - xy * xy);
  tiles_shift (tiles->past, vec_clamp ((yy * x - xy * y) * scale, -1, 1),
      vec_clamp ((xx * y - xy * x) * scale, -1, 1));
}

/* Replaces the past by the change since, and leaves that change's power over what noise would give
 * it, half blurred, in the spare rows. Returns the mean of that. */
TILE_STAGE Vec
find_change (const Tiles *tiles, Vec share)
{
  Vec sum = vec_splat (0);

  FOR_OWN_LINES (line) {
    Vec ratios[GCF_TILE];

    UNROLLED
    for (gint i = 0; i < GCF_TILE; i++) {
      const Complex change =
          complex_subtract (bin_load (tiles->seen, line, i), bin_load (tiles->past, line, i));

      bin_store (tiles->past, line, i, change);
      ratios[i] = vec_divide (complex_power (change), noise_at (tiles, line, i) * (1 + share));
      sum += ratios[i];
    }
    blur_along (tiles->spare, line, ratios);
  }
  team_barrier ();
  return team_sum (sum) / (N_LINES * GCF_TILE);
}

/* Replaces what was seen by the new average, and the first rows of the past by each bin's share in
 * that. Returns the mean of those.
 *
 * More change than noise explains means that the scene has changed. Less means that this frame has
 * some of the past's own noise, as after an encoder, so it helps less. A @repeat does not help at
 * all, so the past keeps its weight and its share. */
TILE_STAGE Vec
average_with_past (const Tiles *tiles, Vec share, Vec repeat)
{
  const Vec change = find_change (tiles, share), expected = 1 + share;
  const Vec kept = share * repeat;
  const Vec common = (share - kept) * vec_clamp (2 * (FROZEN_TILE - change), 0, 1);
  const Vec calm = expected * (1 + TILE_SURPRISE * vec_max (change - CALM_TILE, 0)) + DRIFT - kept;
  Vec sum = vec_splat (0);

  FOR_OWN_LINES (line) {
    UNROLLED
    for (gint i = 0; i < GCF_TILE; i++) {
      const Complex seen = bin_load (tiles->seen, line, i), step = bin_load (tiles->past, line, i);
      const Vec signal =
          complex_power (complex_subtract (seen, complex_scale (step, vec_splat (0.5f))));
      const Vec clarity = vec_divide (signal, signal + noise_at (tiles, line, i));
      const Vec excess = vec_max (blur_across (tiles->spare, line, i) - CALM_BIN + clarity, 0);
      const Vec trust = vec_divide (vec_splat (1), calm + BIN_SURPRISE * expected * excess);

      bin_store (tiles->seen, line, i, complex_subtract (seen, complex_scale (step, trust)));
      tiles->past[line][i] = (1 - trust) * (1 + 2 * common * trust) + kept * trust;
      sum += tiles->past[line][i];
    }
  }
  team_barrier ();
  return team_sum (sum) / (N_LINES * GCF_TILE);
}

/* Replaces each bin's share by the power of the noise that is left in it, and leaves the average's
 * power, half blurred, in the spare rows. Returns the tiles' busyness, from 0 to 1. */
VEC_INLINE Vec
find_powers (const Tiles *tiles)
{
  Vec sum = vec_splat (0);

  FOR_OWN_LINES (line) {
    Vec powers[GCF_TILE];

    UNROLLED
    for (gint i = 0; i < GCF_TILE; i++) {
      powers[i] = complex_power (bin_load (tiles->seen, line, i)) + TINY;
      tiles->past[line][i] *= noise_at (tiles, line, i);
      sum += vec_divide (powers[i], powers[i] + tiles->past[line][i]);
    }
    blur_along (tiles->spare, line, powers);
  }
  team_barrier ();
  return team_sum (sum) / (N_LINES * GCF_TILE);
}

/* From the average and its shares to the clean tiles, which take the shares' place. */
TILE_STAGE void
shrink (const Tiles *tiles)
{
  const Vec mean = tiles_take_mean (tiles->seen), busyness = find_powers (tiles);
  const Vec factor =
      vec_max (QUIET_FACTOR + FACTOR_BY_BUSYNESS * (busyness - QUIET_BUSYNESS), LEAST_FACTOR);

  FOR_OWN_LINES (line) {
    UNROLLED
    for (gint i = 0; i < GCF_TILE; i++) {
      const gfloat above_middle = bin_frequency (line) + fabsf (bin_frequency (i)) - 2;
      const Vec noise = factor * (1 + FACTOR_BY_FREQUENCY * above_middle) * tiles->past[line][i];
      const Vec lost = vec_min (vec_divide (noise, blur_across (tiles->spare, line, i)), 1);
      const Complex bin = bin_load (tiles->seen, line, i);

      bin_store (tiles->past, line, i, complex_scale (bin, 1 - lost));
    }
    if (line == 0) {
      tiles_raise (tiles->seen, mean);
      tiles_raise (tiles->past, mean);
    }
  }
}

/* Leaves the average and its shares as average_with_past() does. */
VEC_INLINE Vec
bring_in_past (
    const GcfDenoiseArguments *arguments, gint colour, const Tiles *tiles, const Places *places)
{
  const GcfRaster *average = gcf_denoise_raster (arguments, &arguments->before.average, colour);
  gfloat shares[LANES];

  if (!arguments->has_past || gcf_denoise_noise (&arguments->now, 0)->cut) {
    FOR_OWN_LINES (line) {
      for (gint i = 0; i < GCF_TILE; i++)
        tiles->past[line][i] = vec_splat (1);
    }
    return vec_splat (1);
  }

  /* Chroma fills only a corner of its raster of shares. */
  GcfRaster before = arguments->before.shares.rasters[colour];
  before.width = divide_up (average->width, GCF_TILE_STEP);
  before.height = divide_up (average->height, GCF_TILE_STEP);
  for (gint lane = 0; lane < LANES; lane++) {
    shares[lane] =
        nearest_sample (&before, (places->past_x[lane] + 3 * GCF_TILE_STEP / 2) / GCF_TILE_STEP,
            (places->past_y[lane] + 3 * GCF_TILE_STEP / 2) / GCF_TILE_STEP);
  }
  tiles_read (tiles->past, average, places->past_x, places->past_y);
  tiles_transform (tiles->past);

  const Vec seen_mean = tiles_take_mean (tiles->seen), past_mean = tiles_take_mean (tiles->past);
  tiles_shift (tiles->past, vec_load (places->rest_x), vec_load (places->rest_y));
  align_past (tiles, vec_load (shares));
  FOR_OWN_LINES (line) {
    if (line == 0) {
      tiles_raise (tiles->seen, seen_mean);
      tiles_raise (tiles->past, past_mean);
    }
  }
  return average_with_past (tiles, vec_load (shares), vec_load (places->repeats));
}

/* Adds LANES tiles, side by side from (@column, @row), to what lies in @block. */
VEC_INLINE void
clean_tiles (const GcfDenoiseArguments *arguments, gint colour, GcfRect block, gint column,
    gint row, gint first_new, TileRow *memory)
{
  const GcfRaster *seen = gcf_denoise_raster (arguments, &arguments->now.seen, colour);
  const gint x = (column - 1) * GCF_TILE_STEP, y = (row - 1) * GCF_TILE_STEP;
  const gint n_columns = divide_up (block.x + block.width, GCF_TILE_STEP);
  gfloat shares[LANES];
  Places places;

  for (gint lane = 0; lane < LANES; lane++)
    place_tile (arguments, colour, MIN (column + 2 * lane, n_columns), row, &places, lane);

  const Tiles tiles = { memory, memory + GCF_TILE, memory + (gsize) 2 * GCF_TILE,
    gcf_denoise_noise (&arguments->now, colour), (Bits) ints_load (places.levels) };
  tiles_read (tiles.seen, seen, places.x, places.y);
  tiles_transform (tiles.seen);
  vec_store (shares, bring_in_past (arguments, colour, &tiles, &places));
  shrink (&tiles);
  tiles_invert (tiles.past);
  tiles_add (tiles.past, gcf_denoise_raster (arguments, &arguments->clean, colour), x, y, block,
      first_new);
  if (!arguments->has_future)
    return;

  tiles_invert (tiles.seen);
  tiles_add (tiles.seen, gcf_denoise_raster (arguments, &arguments->now.average, colour), x, y,
      block, first_new);
  FOR_OWN_LINES (line) {
    if (line == 0 && row * GCF_TILE_STEP < block.y + block.height) {
      for (gint lane = 0; lane < LANES && column + 2 * lane < n_columns; lane++)
        gcf_raster_row (&arguments->now.shares.rasters[colour], row)[column + 2 * lane] =
            shares[lane];
    }
  }
}

VEC_INLINE void
gcf_clean_item (const GcfDenoiseArguments *arguments, gint item)
{
  const GcfRaster *raster = gcf_denoise_raster (arguments, &arguments->now.seen, 0);
  GCF_SHARED TileRow memory[N_TEAMS][2 * GCF_TILE + N_LINES];
  gint colour = 0;

  for (gint n;
       item >= (n = gcf_count_blocks (raster->width, raster->height, arguments->block_height));
       item -= n) {
    colour++;
    raster++;
  }

  const GcfRect block = gcf_find_block (raster, arguments->block_height, item);
  const gint left = block.x / GCF_TILE_STEP, n_columns = divide_up (block.width, GCF_TILE_STEP) + 1;
  const gint last_row = divide_up (block.y + block.height, GCF_TILE_STEP);
  for (gint row = block.y / GCF_TILE_STEP; row <= last_row; row++) {
    for (gint odd = 0; odd < 2; odd++) {
      FOR_OWN_TILES (first, (n_columns + 1 - odd) / 2) {
        clean_tiles (arguments, colour, block, left + odd + 2 * first, row,
            odd ? GCF_TILE : GCF_TILE_STEP, memory[OWN_TEAM]);
      }
      gcf_barrier ();
    }
  }
}
