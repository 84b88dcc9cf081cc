/* Costs are in cycles for one vector or one point of a line, fitted to timings with AVX2. */
#include "lib/cpu/simd/costs.h"

#include "lib/cpu/simd/box-codes.h"
#include "lib/cpu/simd/box.h"
#include "lib/cpu/simd/direct.h"
#include "lib/cpu/simd/fft.h"
#include "lib/cpu/simd/patch.h"
#include "lib/cpu/simd/tiles.h"

#define CYCLES_A_MICROSECOND 3200.0

#define UNPACK_CYCLES 1.0
#define PACK_CYCLES 4.2
#define DOUBLE_SUM_CYCLES 10.0
#define ROW_SUM_CYCLES 7.8
#define RIM_CYCLES 1.5
#define TRANSPOSE_CYCLES 3.5
#define MEMORY_CYCLES (0.75 * LANES) /* to or from an image that no cache holds */
#define SPLINE_CYCLES 3.0
#define COARSE_TAP_CYCLES 0.7
#define STAGED_SWEEPS 8
#define TILE_START_CYCLES 1000.0
#define PASS_START_CYCLES 100000.0 /* waking the threads */

/* Up to here each thread has a tile of its own, whatever the frame's size. */
#define MAX_OWN_TILE_SAMPLES (512 * 512)

/* How much may be used of each cache before it shows. */
#define FIRST_CACHE_BYTES (24 << 10)
#define SECOND_CACHE_BYTES (256 << 10)
#define THIRD_CACHE_BYTES (4 << 20)

/* One way to cut an axis. Lengths are in samples. */
typedef struct {
  gint length, n_tiles;
  gint n_inputs;  /* that are unpacked, over all the tiles */
  gdouble cycles; /* of a transform, for each point */
} Cut;

static gdouble
transform_cycles (gint length)
{
  static const gdouble pass_cycles[] = {
    [2] = 3.2, [3] = 4.0, [4] = 3.7, [5] = 6.2, [6] = 6.1, [8] = 7.2
  };
  gint radices[GCF_FFT_MAX_PASSES];
  const gint n_passes = gcf_fft_factorise (length, radices);
  gdouble cycles = 0;

  for (gint i = 0; i < n_passes; length /= radices[i++])
    cycles += pass_cycles[radices[i]] + (length * sizeof (Point) > FIRST_CACHE_BYTES ? 1.2 : 0);
  return cycles;
}

/* Tile lengths from the least that holds the taps to the first that holds the whole axis. */
static GArray *
list_cuts (const GcfGroup *group, gboolean across)
{
  const GcfTaps *taps = group->taps[0];
  const gint size = across ? group->width : group->height;
  const gint overlap = (across ? taps->width : taps->height) - 1;
  const gint unit = across ? LANES : 2 * LANES;
  GArray *cuts = g_array_new (FALSE, FALSE, sizeof (Cut));
  gint radices[GCF_FFT_MAX_PASSES];

  for (Cut cut = { .length = unit }; cut.n_tiles != 1; cut.length += unit) {
    const gint step =
        across ? tile_output_width (cut.length, taps) : tile_output_height (cut.length, taps);

    if (step <= 0 || gcf_fft_factorise (cut.length, radices) < 0)
      continue;
    cut.n_tiles = divide_up (size, step);
    cut.n_inputs = size + cut.n_tiles * overlap;
    cut.cycles = transform_cycles (across ? cut.length : cut.length / 2);
    g_array_append_val (cuts, cut);
  }
  return cuts;
}

/* Three octaves on, a cache has stopped helping. */
static gdouble
octaves_past (gdouble bytes, gdouble cache_bytes)
{
  return fmin (fmax (log2 (bytes / cache_bytes), 0), 3);
}

static GcfRoute
tile_route (const GcfLayout *layout, const GcfGroup *group, GcfPath path, Cut across, Cut down)
{
  const gdouble n_tiles = (gdouble) across.n_tiles * down.n_tiles;
  const gdouble n_rows = 0.5 * down.n_tiles * down.length; /* of points, down the frame */
  const gdouble strip_points = n_rows * (across.n_inputs + group->width) / LANES;
  const gdouble n_frequencies = 0.5 * down.length;
  const gdouble band_points = n_frequencies * down.n_tiles * across.n_tiles * across.length / LANES;

  /* The tile and the kernel's spectrum have to come from further away as they grow. */
  const gdouble bytes =
      4.0 * bundle_size (layout) * across.length * n_frequencies * sizeof (gfloat);
  const gdouble cache_cycles =
      octaves_past (bytes, SECOND_CACHE_BYTES) + 4 * octaves_past (bytes, THIRD_CACHE_BYTES);

  const gdouble cycles = UNPACK_CYCLES * across.n_inputs * down.n_inputs / LANES +
      PACK_CYCLES * group->width * group->height / LANES +
      strip_points * (down.cycles + TRANSPOSE_CYCLES) +
      band_points * (2 * across.cycles + cache_cycles) +
      n_tiles * (path == GCF_PATH_TILES ? TILE_START_CYCLES : 3 * PASS_START_CYCLES);

  return (GcfRoute){ path, across.length, down.length,
    .cost = group->n_channels * cycles / CYCLES_A_MICROSECOND };
}

/* Each width is offered with its best height. */
static void
list_tile_routes (const GcfEnds *ends, const GcfGroup *group, GcfPath path, GArray *routes)
{
  g_autoptr (GArray) widths = list_cuts (group, TRUE);
  g_autoptr (GArray) heights = list_cuts (group, FALSE);

  for (guint i = 0; i < widths->len; i++) {
    const Cut across = g_array_index (widths, Cut, i);
    GcfRoute best = { .cost = INFINITY };

    for (guint j = 0; j < heights->len; j++) {
      const Cut down = g_array_index (heights, Cut, j);

      if (path == GCF_PATH_TILES && across.length * down.length > MAX_OWN_TILE_SAMPLES)
        break;

      const GcfRoute route = tile_route (ends->layout, group, path, across, down);
      if (route.cost < best.cost)
        best = route;
    }
    if (isfinite (best.cost))
      g_array_append_val (routes, best);
  }
}

/* Half a cycle a tap, and a load for every few taps of a column. */
static gdouble
sum_cycles (gint width, gint height)
{
  return 2 + width * (0.5 * height + 0.4 * divide_up (height, DIRECT_TAPS_AT_ONCE));
}

static gdouble
separable_cycles (gint width, gint height)
{
  const gboolean folded = DIRECT_FOLDS_ROWS && width >= DIRECT_LEAST_ROW_TAPS;

  return sum_cycles (1, height) + (folded ? sum_cycles (1, width) : sum_cycles (width, 1));
}

static void
add_direct_route (const GcfGroup *group, GcfPath path, gdouble cycles, GArray *routes)
{
  const gdouble n_vectors = (gdouble) group->n_channels * group->width * group->height / LANES;
  const GcfRoute route = { path, group->taps[0]->width, group->taps[0]->height,
    .cost = n_vectors * (UNPACK_CYCLES + cycles + PACK_CYCLES) / CYCLES_A_MICROSECOND };

  g_array_append_val (routes, route);
}

/* The channels of a group are fetched together, so their boxes must cover the same rows. */
static void
add_box_route (const GcfEnds *ends, const GcfGroup *group, GArray *routes)
{
  GcfBox boxes[GCF_MAX_CHANNELS] = { 0 };

  for (gint i = 0; i < group->n_channels; i++) {
    const GcfBoxSide *down = &boxes[i].down;

    if (!group->factors[i] || !gcf_box_find (group->taps[i], group->factors[i], &boxes[i]) ||
        down->start != boxes->down.start || down->length != boxes->down.length ||
        down->rim != boxes->down.rim)
      return;
  }

  const gdouble started_rows = (gdouble) boxes->down.length / gcf_box_band_height (group);
  const gdouble down_cycles = ends->unpacks && gcf_box_reads_codes (ends->layout, group)
      ? 0.5 * started_rows
      : DOUBLE_SUM_CYCLES + UNPACK_CYCLES + started_rows * (DOUBLE_SUM_CYCLES / 3 + UNPACK_CYCLES);

  add_direct_route (group, GCF_PATH_BOX,
      down_cycles + ROW_SUM_CYCLES + RIM_CYCLES * (boxes->across.rim + boxes->down.rim), routes);
}

static void
add_staged_route (const GcfGroup *group, GArray *routes)
{
  const gint width = gcf_fft_fast_length (group->width + group->taps[0]->width - 1);
  const gint height = gcf_fft_fast_length (group->height + group->taps[0]->height - 1);
  const gdouble cycles =
      transform_cycles (width) + transform_cycles (height) + STAGED_SWEEPS * MEMORY_CYCLES;
  const GcfRoute route = { GCF_PATH_STAGED,
    .cost = (group->n_channels * cycles * width * height / LANES + 5 * PASS_START_CYCLES) /
        CYCLES_A_MICROSECOND };

  g_array_append_val (routes, route);
}

void
gcf_list_routes (GcfBackend *backend, const GcfEnds *ends, const GcfGroup *group, GArray *routes)
{
  const gint width = group->taps[0]->width, height = group->taps[0]->height;

  if (MAX (width, height) <= DIRECT_MAX_SIDE && width * height <= DIRECT_MAX_TAPS)
    add_direct_route (group, GCF_PATH_DIRECT, sum_cycles (width, height), routes);
  if (MAX (width, height) <= DIRECT_MAX_SIDE && group->separable)
    add_direct_route (group, GCF_PATH_SEPARABLE, separable_cycles (width, height), routes);
  if (MAX (width, height) <= GCF_LONGEST_SUM && group->separable)
    add_box_route (ends, group, routes);
  list_tile_routes (ends, group, GCF_PATH_TILES, routes);
  list_tile_routes (ends, group, GCF_PATH_PASSES, routes);
  if (!ends->packs)
    add_staged_route (group, routes);
}

gdouble
gcf_price_conversion (GcfBackend *backend, const GcfLayout *layout)
{
  return gcf_layout_count_samples (layout) / LANES * MEMORY_CYCLES / CYCLES_A_MICROSECOND;
}

gdouble
gcf_price_grid (GcfBackend *backend, const GcfLayout *layout, const GcfCoarseGrid *grid)
{
  const gdouble rows_read = 1 + 2.0 * (grid->reach_y + GCF_SPLINE_POINTS) / grid->height;
  gdouble cycles = 2 * COARSE_TAP_CYCLES * layout->n_channels * grid->width * grid->height *
      (rows_read * grid->reach_x + grid->reach_y);

  for (const GcfChannel *channel = layout->channels;
       channel < layout->channels + layout->n_channels; channel++) {
    cycles +=
        (gdouble) channel->width * channel->height * (rows_read * UNPACK_CYCLES + PACK_CYCLES) +
        (1 + rows_read) * SPLINE_CYCLES * channel->width * (channel->height + 2 * grid->height);
  }
  return cycles / LANES / CYCLES_A_MICROSECOND;
}
