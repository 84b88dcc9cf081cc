/* Fills in a batch of probes. */
#pragma once

#include "lib/jobs/denoise/places.h"

/* Far enough for blotchy noise to differ. */
#define APART 3
#define N_STEPS (GCF_TILE * (GCF_TILE - APART))

/* The squared mean size of noise is 2 / pi of its mean square. Edges, text, and tiles that are part
 * black bar or clipped, have much less. */
#define LEAST_EVENNESS 0.45f

/* Below a code of 8 bits, rounding makes noise uneven too. */
#define FAINT CODE_POWER

/* A run down a column is flat if its steps' squares add up to less than this part of a usual one.
 * Even dense text has more such runs than noise that is half clipped. Faint steps are not tested,
 * since rounding makes runs too. */
#define FLAT_RUN (1 / 32.0f)
#define MOST_FLAT_RUNS 0.08f
#define LEAST_CONTRAST (40 * CODE_POWER)

/* Sparse photons leave flat runs too, but form no strokes. Along those, the squares of the steps
 * between neighbours are less than this part of those that are APART. */
#define STROKE_STEP 0.85f

/* A tile whose mean has changed by more than the root of these shows something else now. The second
 * is a part of its noise. */
#define ANY_OFFSET (8 * CODE_POWER)
#define NOISY_OFFSET 0.12f

/* White noise changes by a quarter of its steps' mean square. More than this multiple of that comes
 * from sharp edges that were shifted by a wrong part of a sample. */
#define MOST_CHANGE 4

/* Whether the samples of @tiles, less @other_share of @others, are spread as noise is. Returns the
 * mean square of their steps. */
TILE_STAGE Vec
test_evenness (TileRow *tiles, TileRow *others, gfloat other_share, gboolean *even)
{
  Vec sizes = vec_splat (0), squares = sizes;
  gfloat size[LANES], square[LANES];

  FOR_OWN_LINES (line) {
    for (gint row = APART; row < GCF_TILE; row++) {
      for (gint column = line; column < GCF_TILE; column += N_LINES) {
        const Vec step = tiles[row][column] - tiles[row - APART][column] -
            other_share * (others[row][column] - others[row - APART][column]);

        sizes += vec_abs (step);
        squares += step * step;
      }
    }
  }
  vec_store (size, team_sum (sizes) / N_STEPS);
  squares = team_sum (squares) / N_STEPS;
  vec_store (square, squares);
  for (gint lane = 0; lane < LANES; lane++) {
    even[lane] = square[lane] > LEAST_POWER &&
        (square[lane] < FAINT || size[lane] * size[lane] > LEAST_EVENNESS * square[lane]);
  }
  return squares;
}

/* Whether @tiles have flat places, which noise whose steps have these mean @squares would not
 * leave. */
TILE_STAGE void
test_gaps (TileRow *tiles, Vec squares, gboolean *has_gaps)
{
  const Vec scale = vec_divide (vec_splat (1 / FLAT_RUN), squares + LEAST_POWER);
  Vec flats = vec_splat (0), strokes = flats;
  gfloat flat[LANES], stroke[LANES], square[LANES];

  FOR_OWN_LINES (line) {
    for (gint row = APART; row < GCF_TILE; row++) {
      for (gint column = line; column < GCF_TILE; column += N_LINES) {
        const Vec near = tiles[row][column] - tiles[row - 1][column];
        const Vec middle = tiles[row][column] - tiles[row - 2][column];
        const Vec far = tiles[row][column] - tiles[row - APART][column];

        flats += vec_max (1 - scale * (near * near + middle * middle + far * far), 0);
        strokes += STROKE_STEP * far * far - near * near;
      }
    }
  }
  vec_store (flat, team_sum (flats) / N_STEPS);
  vec_store (stroke, team_sum (strokes));
  vec_store (square, squares);
  for (gint lane = 0; lane < LANES; lane++)
    has_gaps[lane] =
        square[lane] > LEAST_CONTRAST && stroke[lane] > 0 && flat[lane] > MOST_FLAT_RUNS;
}

/* Writes the powers of transformed tiles to the first @count lanes' @probes, and their means to
 * @energies. */
TILE_STAGE void
write_powers (TileRow *tiles, GcfProbe *probes, gint count, gint kind, gfloat *energies)
{
  Vec sum = vec_splat (0);

  FOR_OWN_LINES (line) {
    for (gint i = 0; i < N_LINES; i++) {
      const Vec power = (complex_power (bin_load (tiles, line, i)) +
                            complex_power (bin_load (tiles, line, GCF_TILE - 1 - i))) /
          2;
      gfloat powers[LANES];

      sum += power;
      vec_store (powers, power);
      for (gint lane = 0; lane < count; lane++)
        probes[lane].octaves[kind * GCF_NOISE_BINS + noise_bin (line, i)] =
            gcf_rough_log2 (powers[lane]);
    }
  }
  vec_store (energies, team_sum (sum) / GCF_NOISE_BINS);
}

/* Replaces the @past, in samples, by the spectrum of the change. That is scaled to have the noise
 * of one frame. Returns the past's mean as tiles_take_mean() does. */
VEC_INLINE Vec
transform_change (TileRow *past, TileRow *picture, const Places *places)
{
  const gfloat scale = (gfloat) (1 / G_SQRT2);

  tiles_transform (past);

  const Vec mean = tiles_take_mean (past);
  tiles_shift (past, vec_load (places->rest_x), vec_load (places->rest_y));
  FOR_OWN_LINES (line) {
    for (gint row = line; row < GCF_TILE; row += N_LINES) {
      for (gint i = 0; i < GCF_TILE; i++)
        past[row][i] = scale * (picture[row][i] - past[row][i]);
    }
  }
  return mean;
}

/* Fills in the first @count lanes' @probes. */
VEC_INLINE void
probe_tiles (const GcfDenoiseArguments *arguments, gint colour, const Places *places,
    GcfProbe *probes, gint count, TileRow *memory)
{
  TileRow *picture = memory, *past = memory + GCF_TILE;
  gboolean even[GCF_PROBE_KINDS][LANES] = { { FALSE } };
  gboolean has_gaps[GCF_PROBE_KINDS][LANES] = { { FALSE } };
  gfloat energies[GCF_PROBE_KINDS][LANES] = { { 0 } };
  gfloat offsets[LANES] = { 0 }, change_squares[LANES] = { 0 };

  tiles_read (
      picture, gcf_denoise_raster (arguments, &arguments->now.seen, colour), places->x, places->y);
  test_gaps (picture, test_evenness (picture, picture, 0, even[GCF_PROBE_PICTURE]),
      has_gaps[GCF_PROBE_PICTURE]);
  if (arguments->has_past) {
    tiles_read (past, gcf_denoise_raster (arguments, &arguments->before.seen, colour),
        places->past_x, places->past_y);

    const Vec squares = test_evenness (picture, past, 1, even[GCF_PROBE_CHANGE]);
    test_gaps (picture, squares, has_gaps[GCF_PROBE_CHANGE]);
    vec_store (change_squares, squares);
  }
  tiles_transform (picture);

  const Vec mean = tiles_take_mean (picture);
  write_powers (picture, probes, count, GCF_PROBE_PICTURE, energies[GCF_PROBE_PICTURE]);
  if (arguments->has_past) {
    vec_store (offsets, mean - transform_change (past, picture, places));
    write_powers (past, probes, count, GCF_PROBE_CHANGE, energies[GCF_PROBE_CHANGE]);
  }

  FOR_OWN_LINES (line) {
    for (gint lane = 0; line == 0 && lane < count; lane++) {
      const gfloat likely = ANY_OFFSET + NOISY_OFFSET * energies[GCF_PROBE_CHANGE][lane];

      even[GCF_PROBE_CHANGE][lane] &= offsets[lane] * offsets[lane] < likely;
      even[GCF_PROBE_CHANGE][lane] &=
          energies[GCF_PROBE_CHANGE][lane] < MOST_CHANGE * change_squares[lane];
      probes[lane].summary.level = places->levels[lane];
      for (gint kind = 0; kind < GCF_PROBE_KINDS; kind++) {
        probes[lane].summary.energies[kind] = energies[kind][lane];
        probes[lane].summary.noisy[kind] = (guint8) even[kind][lane];
        probes[lane].summary.has_gaps[kind] = (guint8) has_gaps[kind][lane];
      }
    }
  }
}

VEC_INLINE void
gcf_probe_item (const GcfDenoiseArguments *arguments, gint item)
{
  const gint n_batches = GCF_MAX_PROBES / GCF_TILES_A_BATCH, colour = item / n_batches;
  const GcfRaster *seen = gcf_denoise_raster (arguments, &arguments->now.seen, colour);
  const gint n_across = gcf_count_probes_along (seen->width);
  const gint n_down = gcf_count_probes_along (seen->height);
  const gint start = item % n_batches * GCF_TILES_A_BATCH, n_left = n_across * n_down - start;

  /* The last rows only keep a warp's teams in different banks. */
  GCF_SHARED TileRow memory[N_TEAMS][2 * GCF_TILE + N_LINES];

  FOR_OWN_TILES (first, MIN (n_left, GCF_TILES_A_BATCH)) {
    Places places;

    for (gint lane = 0; lane < LANES; lane++) {
      const gint index = start + MIN (first + lane, n_left - 1);

      place_tile (arguments, colour,
          1 + index % n_across * (seen->width / GCF_TILE_STEP - 1) / n_across,
          1 + index / n_across * (seen->height / GCF_TILE_STEP - 1) / n_down, &places, lane);
    }
    probe_tiles (arguments, colour, &places, gcf_denoise_probes (arguments, colour) + start + first,
        MIN (n_left - first, LANES), memory[OWN_TEAM]);
  }
}
