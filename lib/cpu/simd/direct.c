#include "lib/cpu/simd/direct.h"

#include "lib/cpu/simd/tiling.h"

/* The rows that are summed at once: enough to keep the multipliers busy. */
#define ROWS 8

/* An odd number of cache lines, so that a column does not crowd into a few of the cache's sets.
 * Being constant, it costs the inner loops no registers. */
#define PITCH ((gsize) 272)
#define LEAST_TILE_HEIGHT 16

/* Flipped taps, in rows that are @stride apart. */
typedef struct {
  const gfloat *values;
  gint width, height;
  gsize stride;
} Weights;

/* Adds what @n_taps rows of @weights, from @first_row on, contribute. */
VEC_INLINE void
accumulate (Vec sums[ROWS], const gfloat *samples, gsize pitch, Weights weights, gsize first_row,
    gint n_taps)
{
  const gfloat *column = weights.values + first_row * weights.stride;

  samples += first_row * pitch;
  for (const gfloat *end = samples + weights.width; samples < end; samples++, column++) {
    UNROLLED
    for (gint row = 0; row < ROWS + DIRECT_TAPS_AT_ONCE - 1; row++) {
      if (row >= ROWS + n_taps - 1)
        continue;

      Vec value = vec_load (samples + row * pitch);

      if (n_taps > 1)
        KEEP_IN_REGISTER (value);
      UNROLLED
      for (gint tap = 0; tap < DIRECT_TAPS_AT_ONCE; tap++) {
        if (tap < n_taps && row - tap >= 0 && row - tap < ROWS)
          sums[row - tap] += column[tap * weights.stride] * value;
      }
    }
  }
}

/* @pitch is a constant. */
VEC_INLINE void
accumulate_all (Vec sums[ROWS], const gfloat *samples, gsize pitch, Weights weights)
{
  gint done = 0;

  for (; done + DIRECT_TAPS_AT_ONCE <= weights.height; done += DIRECT_TAPS_AT_ONCE)
    accumulate (sums, samples, pitch, weights, done, DIRECT_TAPS_AT_ONCE);
  if (weights.height - done == 2)
    accumulate (sums, samples, pitch, weights, done, 2);
  else if (weights.height - done == 1)
    accumulate (sums, samples, pitch, weights, done, 1);
}

/* In place: each result replaces the first sample it depends on, which nothing later needs. */
static void
correlate (gfloat *samples, gint width, gint height, const gfloat *taps, gint across, gint down)
{
  for (gint y = 0; y < height; y += ROWS) {
    for (gfloat *at = samples + y * PITCH, *end = at + width; at < end; at += LANES) {
      Vec sums[ROWS] = { 0 };

      accumulate_all (sums, at, PITCH, (Weights){ taps, across, down, across });
      UNROLLED
      for (gint row = 0; row < ROWS; row++)
        vec_store (at + row * PITCH, sums[row]);
    }
  }
}

/* Along a row, each load is unaligned, and slower than a product. So each correlate_rows(), which
 * is correlate() for one row of taps, has a load serve several. It goes up to OVERRUN floats past
 * the samples that it uses. */
#if DIRECT_FOLDS_ROWS

#define OVERRUN ((gsize) ROWS * LANES)

/* Samples and taps are both folded into rows of one vector. */
static void
correlate_rows (gfloat *samples, gint width, gint height, const gfloat *taps, gint n_taps)
{
  const gint n_rows = n_taps / LANES, rest = n_taps % LANES;

  for (gint y = 0; y < height; y++) {
    for (gfloat *at = samples + y * PITCH, *end = at + width; at < end; at += OVERRUN) {
      Vec sums[ROWS] = { 0 };

      accumulate_all (sums, at, LANES, (Weights){ taps, rest, n_rows + 1, LANES });
      accumulate_all (
          sums, at + rest, LANES, (Weights){ taps + rest, LANES - rest, n_rows, LANES });
      UNROLLED
      for (gsize row = 0; row < ROWS; row++)
        vec_store (at + row * LANES, sums[row]);
    }
  }
}

#else

/* Few kernels are longer than such a vector. So a load serves three neighbouring taps, each in a
 * sum of its own, and those sums are moved into place only at the end. That takes 32 registers,
 * and makes a separable filter up to a fifth faster than folding would. */
#define OVERRUN LANES
#define ROWS_ALONG 4
#define PHASES 3
#define ONE_ON(lane) ((lane) + 1)
#define TWO_ON(lane) ((lane) + 2)

typedef struct {
  Vec sums[ROWS_ALONG][PHASES];
} Phases;

VEC_INLINE void
accumulate_phases (Phases *phases, const gfloat *samples, const gfloat *taps, gint n_taps)
{
  UNROLLED
  for (gint row = 0; row < ROWS_ALONG; row++) {
    Vec value = vec_load (samples + row * PITCH);

    KEEP_IN_REGISTER (value);
    UNROLLED
    for (gint tap = 0; tap < PHASES; tap++) {
      if (tap < n_taps)
        phases->sums[row][tap] += taps[tap] * value;
    }
  }
}

VEC_INLINE Phases
sum_phases (const gfloat *samples, const gfloat *taps, gint n_taps)
{
  Phases phases = { 0 };
  gint done = 0;

  for (; done + PHASES <= n_taps; done += PHASES)
    accumulate_phases (&phases, samples + done, taps + done, PHASES);
  if (n_taps - done == 2)
    accumulate_phases (&phases, samples + done, taps + done, 2);
  else if (n_taps - done == 1)
    accumulate_phases (&phases, samples + done, taps + done, 1);
  return phases;
}

static void
correlate_rows (gfloat *samples, gint width, gint height, const gfloat *taps, gint n_taps)
{
  G_STATIC_ASSERT (PHASES == 3);
  for (gint y = 0; y < height; y += ROWS_ALONG) {
    gfloat *at = samples + y * PITCH;
    Phases last = sum_phases (at, taps, n_taps);

    for (const gfloat *end = at + width; at < end; at += LANES) {
      const Phases next = sum_phases (at + LANES, taps, n_taps);

      UNROLLED
      for (gint row = 0; row < ROWS_ALONG; row++) {
        const Vec *here = last.sums[row], *after = next.sums[row];

        vec_store (at + row * PITCH,
            here[0] + SHUFFLE (here[1], after[1], ONE_ON) + SHUFFLE (here[2], after[2], TWO_ON));
      }
      last = next;
    }
  }
}

#endif

static gint
tile_step_x (const GcfRoute *route)
{
  return ((gint) PITCH - route->size_x + 1) / 32 * 32;
}

static gint
tile_step_y (const GcfRoute *route)
{
  return round_up (MAX (LEAST_TILE_HEIGHT, 3 * route->size_y), ROWS);
}

static gsize
tile_floats (const GcfRoute *route)
{
  return PITCH * (tile_step_y (route) + route->size_y - 1) + OVERRUN;
}

static void
filter_patch (
    const GcfRoute *route, const gfloat *weights, gfloat *samples, gint width, gint height)
{
  if (route->path == GCF_PATH_DIRECT) {
    correlate (samples, width, height, weights, route->size_x, route->size_y);
    return;
  }
  correlate (samples, width + route->size_x - 1, height, weights, 1, route->size_y);
  if (route->size_x >= DIRECT_LEAST_ROW_TAPS)
    correlate_rows (samples, width, height, weights + route->size_y, route->size_x);
  else
    correlate (samples, width, height, weights + route->size_y, route->size_x, 1);
}

static void
filter_tile (gconstpointer data, gint tile, gpointer scratch)
{
  const Tiling *tiling = data;
  const GcfGroup *group = tiling->group;
  const GcfPixels *pixels = &tiling->convolution->pixels;
  const Patch first = { scratch, PITCH, LANES };

  for (gint member = 0; member < group->n_channels; member += bundle_size (&pixels->layout)) {
    const Bundle bundle =
        bundle_of (&pixels->layout, group->channels[member], first, tile_floats (&group->route));
    const Rect output = tiling_output (tiling, tile, member);
    const Rect whole = { output.x, output.y, round_up (output.width, LANES),
      round_up (output.height, ROWS) };

    if (output.height <= 0)
      continue;
    gcf_tiling_fetch (tiling, &bundle, tiling_input (tiling, whole));
    for (gint i = 0; i < bundle.n_channels; i++) {
      filter_patch (&group->route, group->prepared[member + i]->data, bundle.patches[i].data,
          whole.width, whole.height);
    }
    gcf_tiling_deliver (tiling, &bundle, output);
  }
}

gboolean
gcf_direct_convolve (
    GcfHost *host, const GcfConvolution *convolution, const GcfGroup *group, GError **error)
{
  const Tiling tiling = { convolution, group, tile_step_x (&group->route),
    tile_step_y (&group->route) };

  return gcf_workers_run (host->workers, filter_tile, &tiling, tiling_count (&tiling),
      bundle_size (&convolution->pixels.layout) * tile_floats (&group->route) * sizeof (gfloat),
      error);
}

GcfBlock *
gcf_direct_prepare (GcfHost *host, const GcfRoute *route, const GcfTaps *taps, GError **error)
{
  const gint width = taps->width, height = taps->height;
  const gboolean separable = route->path == GCF_PATH_SEPARABLE;
  const gint n_weights = separable ? width + height : width * height;
  GcfBlock *block = gcf_pool_take (host->pool, n_weights * sizeof (gfloat), error);

  if (!block)
    return NULL;

  g_autofree GcfFactors *factors = separable ? gcf_factors_find (taps) : NULL;
  gfloat *weights = block->data;

  /* The flipped column and then the flipped row, or else all the taps. */
  for (gint i = 0; i < n_weights; i++) {
    if (factors)
      weights[i] = (gfloat) (i < height ? factors->columns[0][height - 1 - i]
                                        : factors->rows[0][n_weights - 1 - i]);
    else
      weights[i] = (gfloat) flipped_tap (taps, i % width, i / width);
  }
  return block;
}
