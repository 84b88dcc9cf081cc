/* The routes that can filter a group on the GPU, and what each would cost.
 *
 * Only the costs' ratios matter. The constants are fitted to an H100 with `bench-gpu routes`. Those
 * for arithmetic scale with the card's, and memory is priced by its bandwidth. */

#include "lib/cuda/private.h"

#define HOST_WAIT_US 50.0

/* Microseconds for a million of each. */
#define MULTIPLY_ADD_US 0.033
#define SEPARABLE_TAP_US 0.135
#define DIRECT_SAMPLE_US 0.8
#define SINGLE_LOAD_US 0.4
#define WIDE_VALUE_US 0.7 /* more for a tile whose ends are not both bytes */
#define SMALL_TILE_VALUE_US 4.6
#define LARGE_TILE_VALUE_US 5.3
#define ROW_VALUE_US 13.2
#define EXPOSED_ROW_VALUE_US 2.4 /* the part of that which waiting for memory does not hide */
#define COLUMN_VALUE_US 1.8
#define COUPLED_SAMPLE_US 2.5
#define COUPLED_TAP_US 0.085
#define STRIDED_SAMPLE_US 0.55 /* for each byte of other components that a tile stores around */

/* To or from memory, for a value of the passes, a bin of their kernel, and a staged sample. */
#define STORED_VALUE_BYTES 32
#define SPECTRUM_VALUE_BYTES 16
#define STAGED_VALUE_BYTES 75

/* Of a frame, to split and merge it. The cache saves some of the four. */
#define SPLIT_TRIPS 3.6

/* The direct path's strips are as tall as this for each million samples. */
#define STRIP_ROWS_A_MILLION 2.5

/* Tiles leave the GPU part idle for about this long as they start and end. */
#define SMALL_TILE_RAMP_US 14.0
#define LARGE_TILE_RAMP_US 2.0

typedef struct {
  const GcfCudaLimits *limits;
  const GcfGroup *group;
  const GcfTaps *taps;
  gboolean packed; /* both ends are bytes or shorts, in pixels that the direct path takes whole */
  gint end_bytes;  /* of a sample that is read, plus of one that is written */
  gint strided_bytes;  /* between the samples that are written */
  gboolean has_chroma; /* other groups follow, which on tensor cores would share its launch */
  GArray *routes;
} Survey;

gint
gcf_cuda_count_pieces (gint length, gint n_taps, gint size, gint together)
{
  const gint good = together * (size - n_taps + 1);

  return (length + good - 1) / good;
}

static void
offer (const Survey *survey, GcfPath path, gint size_x, gint size_y, gdouble cost)
{
  const GcfRoute route = { path, size_x, size_y, .cost = cost };

  g_array_append_val (survey->routes, route);
}

/* For a kernel that reads and writes the group's samples once, as it does @fitted microseconds of
 * arithmetic. */
static gdouble
overlap (const Survey *survey, gdouble fitted)
{
  const GcfGroup *group = survey->group;

  return MAX (fitted * survey->limits->slowness,
      gcf_cuda_price_bytes (survey->limits,
          (gdouble) survey->end_bytes * group->width * group->height * group->n_channels));
}

/* The smallest window that has @taps around its middle column, or 0. */
static gint
find_centred_window (const GcfTaps *taps, gboolean separable)
{
  const GcfSpan reach = gcf_taps_reach_x (taps);

  return gcf_cuda_window_size (
      MAX (2 * MAX (reach.before, reach.after) + 1, taps->height), separable);
}

static void
offer_window (const Survey *survey, gboolean separable)
{
  const GcfTaps *taps = survey->taps;
  const GcfGroup *group = survey->group;
  const gint centred = find_centred_window (taps, separable);
  const gint size =
      centred ? centred : gcf_cuda_window_size (MAX (taps->width, taps->height), separable);
  const gdouble millions = 1e-6 * group->width * group->height * group->n_channels;

  if (size == 0)
    return;

  /* Off centre, or with floats, every pixel loads its whole row of the window. */
  const gdouble load_us = !survey->packed || !centred ? size * SINGLE_LOAD_US : 0;
  const gdouble strip_rows =
      MAX (size + 1, millions * STRIP_ROWS_A_MILLION * survey->limits->slowness);
  const gdouble rows_read = 1 + (size - 1) / strip_rows;
  const gdouble each_us =
      DIRECT_SAMPLE_US + load_us + size * (separable ? SEPARABLE_TAP_US : MULTIPLY_ADD_US * size);
  offer (survey, separable ? GCF_PATH_SEPARABLE : GCF_PATH_DIRECT, size, size,
      (1 + survey->has_chroma) * GCF_CUDA_LAUNCH_US +
          overlap (survey, millions * rows_read * each_us));
}

static void
offer_coupled_window (const Survey *survey, const GcfLayout *layout)
{
  const gint size = find_centred_window (survey->taps, FALSE);
  const gdouble millions = 1e-6 * gcf_layout_count_samples (layout);

  /* Its launch has room for one field's taps. */
  for (gint n = layout->n_channels / layout->n_fields, i = n; i < layout->n_channels; i++) {
    if (survey->group->taps[i] != survey->group->taps[i - n])
      return;
  }
  if (size > 0 && layout->format.type != GCF_SAMPLE_F32 &&
      gcf_cuda_coupled_shared_bytes (layout, size) <= survey->limits->shared_bytes)
    offer (survey, GCF_PATH_DIRECT, size, size,
        GCF_CUDA_LAUNCH_US +
            overlap (survey, millions * (COUPLED_SAMPLE_US + COUPLED_TAP_US * size * size)));
}

static void
offer_tiles (const Survey *survey, gint size, gdouble value_us, gdouble ramp_us)
{
  const GcfTaps *taps = survey->taps;
  const GcfGroup *group = survey->group;
  const gint n_multiprocessors = survey->limits->n_multiprocessors;

  if (MAX (taps->width, taps->height) > size * 3 / 4 ||
      gcf_cuda_tile_shared_bytes (size) > survey->limits->shared_bytes)
    return;

  const gint n_tiles = group->n_channels *
      gcf_cuda_count_pieces (group->width, taps->width, size, 2) *
      gcf_cuda_count_pieces (group->height, taps->height, size, 1);

  /* Chroma's tiles fill what luma's leave of their last round. */
  const gdouble share = (gdouble) n_tiles / n_multiprocessors;
  const gdouble rounds = survey->has_chroma ? MAX (share, 1) : ceil (share);
  offer (survey, GCF_PATH_TILES, size, size,
      GCF_CUDA_LAUNCH_US + ramp_us +
          overlap (survey,
              1e-6 * rounds * n_multiprocessors * size * size *
                      (value_us + (survey->end_bytes > 2) * WIDE_VALUE_US) +
                  1e-6 * group->width * group->height * group->n_channels * survey->strided_bytes *
                      STRIDED_SAMPLE_US));
}

static void
offer_passes (const Survey *survey, gint size_x, gint size_y)
{
  const GcfTaps *taps = survey->taps;
  const GcfGroup *group = survey->group;

  if (taps->width > size_x * 3 / 4 || taps->height > size_y * 3 / 4 ||
      gcf_cuda_columns_shared_bytes (size_y) > survey->limits->shared_bytes)
    return;

  const gdouble columns = 1e-6 * size_x * group->n_channels *
      gcf_cuda_count_pieces (group->width, taps->width, size_x, 2);
  const gint n_segments = gcf_cuda_count_pieces (group->height, taps->height, size_y, 1);
  const gdouble slowness = survey->limits->slowness,
                million_bytes_us = gcf_cuda_price_bytes (survey->limits, 1e6);
  const gdouble row_us = MAX (ROW_VALUE_US * slowness,
      STORED_VALUE_BYTES * million_bytes_us + EXPOSED_ROW_VALUE_US * slowness);
  const gdouble column_us =
      group->height * (row_us + 2 * (survey->end_bytes - 2) * million_bytes_us) +
      size_y * (n_segments * COLUMN_VALUE_US * slowness + SPECTRUM_VALUE_BYTES * million_bytes_us);
  offer (survey, GCF_PATH_PASSES, size_x, size_y, 3 * GCF_CUDA_LAUNCH_US + columns * column_us);
}

static void
offer_staged (const Survey *survey)
{
  const GcfGroup *group = survey->group;
  const gint width = gcf_cuda_fast_length (group->width + survey->taps->width - 1);
  const gint height = gcf_cuda_fast_length (group->height + survey->taps->height - 1);

  offer (survey, GCF_PATH_STAGED, width, height,
      group->n_channels *
          (6 * GCF_CUDA_LAUNCH_US +
              gcf_cuda_price_bytes (
                  survey->limits, (gdouble) STAGED_VALUE_BYTES * width * height)));
}

GcfRates
gcf_cuda_find_rates (const GcfCudaLimits *limits)
{
  return (GcfRates){ GCF_CUDA_LAUNCH_US, HOST_WAIT_US, gcf_cuda_price_bytes (limits, 1),
    1e-6 * MULTIPLY_ADD_US * limits->slowness, INFINITY, 128, 3 * limits->n_multiprocessors };
}

/* Between pixels and values of @value_bytes. */
static gdouble
price_conversion (const GcfCudaLimits *limits, const GcfLayout *layout, gint value_bytes)
{
  const gint bytes = value_bytes + gcf_format_sample_bytes (&layout->format);

  return GCF_CUDA_LAUNCH_US +
      gcf_cuda_price_bytes (limits, gcf_layout_count_samples (layout) * bytes);
}

gdouble
gcf_cuda_price_conversion (GcfBackend *backend, const GcfLayout *layout)
{
  return price_conversion (&gcf_cuda (backend)->limits, layout, sizeof (gfloat));
}

static Survey
survey_of (const GcfCudaLimits *limits, const GcfEnds *ends, const GcfGroup *group, GArray *routes)
{
  const GcfLayout *layout = ends->layout;
  const gint word = gcf_format_sample_bytes (&layout->format), image = sizeof (gfloat);
  const gint step = layout->format.components[layout->channels[group->channels[0]].component].step;
  const gboolean has_extra_apart = gcf_layout_copies_extra (layout) && step != 4 * word;

  return (Survey){ limits, group, group->taps[0],
    .packed =
        ends->unpacks && ends->packs && word < image && step <= 4 && step != 3 && !has_extra_apart,
    .end_bytes = (ends->unpacks ? word : image) + (ends->packs ? word : image),
    .strided_bytes = ends->packs ? step - word : 0,
    .has_chroma = group->channels[0] == 0 && group->n_channels < layout->n_channels, routes };
}

/* Those between ends that are words. @is_own unless the words stand in for the frame's. */
static void
list_routes (const GcfCudaLimits *limits, const GcfEnds *ends, const GcfGroup *group,
    gboolean is_own, GArray *routes)
{
  const gboolean weighted = ends->unpacks && gcf_cuda_loads_weighted (ends->layout);
  const Survey survey = survey_of (limits, ends, group, routes);

  if (!weighted)
    gcf_cuda_list_tensor_routes (survey.limits, ends, group, routes);
  if (ends->packs && ends->dithers)
    return;
  if (!weighted) {
    offer_window (&survey, FALSE);
    if (group->separable)
      offer_window (&survey, TRUE);
    if (!ends->packs && is_own)
      offer_staged (&survey);
  }
  offer_tiles (&survey, 64, SMALL_TILE_VALUE_US, SMALL_TILE_RAMP_US);
  offer_tiles (&survey, 128, LARGE_TILE_VALUE_US, LARGE_TILE_RAMP_US);
  for (gint x = 0; gcf_cuda_passes_length (x) > 0; x++) {
    for (gint y = 0; gcf_cuda_passes_length (y) > 0; y++)
      offer_passes (&survey, gcf_cuda_passes_length (x), gcf_cuda_passes_length (y));
  }
}

static void
list_narrow_routes (
    const GcfCudaLimits *limits, const GcfEnds *ends, const GcfGroup *group, GArray *routes)
{
  g_autoptr (GArray) inner = g_array_new (FALSE, FALSE, sizeof (GcfRoute));
  GcfLayout narrow;

  gcf_cuda_narrow_layout (&narrow, ends->layout);
  list_routes (limits,
      &(GcfEnds){ &narrow, TRUE, ends->packs, FALSE, ends->packs ? 1 : ends->gain }, group, FALSE,
      inner);
  for (guint i = 0; i < inner->len; i++) {
    GcfRoute route = g_array_index (inner, GcfRoute, i);

    /* From pixels to pixels, the direct path is the coupled window. */
    route.cost += (1 + ends->packs) * price_conversion (limits, ends->layout, sizeof (guint16));
    if (!ends->packs || route.path != GCF_PATH_DIRECT)
      g_array_append_val (routes, route);
  }
}

static void
list_split_routes (
    const GcfCudaLimits *limits, const GcfEnds *ends, const GcfGroup *group, GArray *routes)
{
  const GcfFormat *format = &ends->layout->format;
  const gdouble splitting = GCF_CUDA_LAUNCH_US +
      gcf_cuda_price_bytes (limits, SPLIT_TRIPS * format->row_bytes[0] * format->rows[0]);
  const guint first = routes->len;
  GcfEnds inner = *ends;
  GcfLayout planar;

  gcf_cuda_planar_layout (&planar, ends->layout);
  inner.layout = &planar;
  list_routes (limits, &inner, group, FALSE, routes);
  for (guint i = first; i < routes->len; i++) {
    GcfRoute *route = &g_array_index (routes, GcfRoute, i);

    /* Any group that needs the planes makes the whole frame pay for them. */
    route->splits = TRUE;
    if (!gcf_cuda_may_sweep_packed (&planar, group, route))
      route->cost += splitting / (group->n_channels < planar.n_channels ? 2 : 1);
  }
}

void
gcf_cuda_list_routes (
    GcfBackend *backend, const GcfEnds *ends, const GcfGroup *group, GArray *routes)
{
  const GcfCudaLimits *limits = &gcf_cuda (backend)->limits;
  const GcfLayout *layout = ends->layout;
  const gboolean has_pixels = ends->unpacks && ends->packs;

  if (has_pixels && !gcf_layout_is_plain (layout)) {
    const Survey survey = survey_of (limits, ends, group, routes);

    offer_coupled_window (&survey, layout);
  }
  if (has_pixels && gcf_cuda_split_period (layout) > 0) {
    list_split_routes (limits, ends, group, routes);

    /* Groups that share a plane would have to agree. */
    if (group->n_channels < layout->n_channels)
      return;
  }
  if (ends->unpacks && gcf_cuda_may_narrow (ends, group))
    list_narrow_routes (limits, ends, group, routes);
  else if ((!ends->packs || gcf_cuda_stores_words (layout)) &&
      (!ends->unpacks || gcf_cuda_loads_words (layout) || gcf_cuda_loads_weighted (layout)))
    list_routes (limits, ends, group, TRUE, routes);
}
