/* The routes that can filter a group on the GPU, and what each would cost.
 *
 * Only the costs' ratios matter. The constants are fitted to an H100 with `bench-gpu routes`, and
 * the arithmetic ones scale with the number of multiprocessors. */

#include "lib/cuda/private.h"

#define HOST_WAIT_US 50.0

/* Microseconds for a million of each. */
#define MULTIPLY_ADD_US 0.033
#define SEPARABLE_TAP_US 0.17
#define DIRECT_SAMPLE_US 0.8
#define SINGLE_LOAD_US 0.4
#define WIDER_END_US 0.15
#define SMALL_TILE_VALUE_US 4.6
#define LARGE_TILE_VALUE_US 5.3
#define STORED_VALUE_US 14.2 /* twice through memory, with its row's transforms */
#define COLUMN_VALUE_US 1.8
#define SPECTRUM_VALUE_US 6.0
#define STAGED_VALUE_US 28.0

/* The direct path's strips are as tall as this for each million samples. */
#define STRIP_ROWS_A_MILLION 2.5

/* Tiles leave the GPU part idle for about this long as they start and end. */
#define SMALL_TILE_RAMP_US 14.0
#define LARGE_TILE_RAMP_US 2.0

typedef struct {
  const GcfCudaLimits *limits;
  const GcfGroup *group;
  const GcfTaps *taps;
  gboolean packed; /* both ends are bytes or shorts */
  gint end_bytes;  /* of a sample that is read, plus of one that is written */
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

static gdouble
slowness (const Survey *survey)
{
  return (gdouble) GCF_CUDA_FITTED_MULTIPROCESSORS / survey->limits->n_multiprocessors;
}

static void
offer_window (const Survey *survey, gboolean separable)
{
  const GcfTaps *taps = survey->taps;
  const GcfGroup *group = survey->group;
  const gint centred_width =
      2 * MAX (gcf_taps_reach_x (taps).before, gcf_taps_reach_x (taps).after) + 1;
  const gint centred = gcf_cuda_window_size (MAX (centred_width, taps->height), separable);
  const gint size =
      centred ? centred : gcf_cuda_window_size (MAX (taps->width, taps->height), separable);
  const gdouble millions = 1e-6 * group->width * group->height * group->n_channels;

  if (size == 0)
    return;

  /* Off centre, or with floats, every pixel loads its whole row of the window. */
  const gdouble load_us = !survey->packed || !centred ? size * SINGLE_LOAD_US : 0;
  const gdouble strip_rows = MAX (size + 1, millions * STRIP_ROWS_A_MILLION * slowness (survey));
  const gdouble rows_read = 1 + (size - 1) / strip_rows;
  const gdouble each_us =
      DIRECT_SAMPLE_US + load_us + size * (separable ? SEPARABLE_TAP_US : MULTIPLY_ADD_US * size);
  offer (survey, separable ? GCF_PATH_SEPARABLE : GCF_PATH_DIRECT, size, size,
      GCF_CUDA_LAUNCH_US + millions * rows_read * each_us * slowness (survey));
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
  const gint rounds = (n_tiles + n_multiprocessors - 1) / n_multiprocessors;
  offer (survey, GCF_PATH_TILES, size, size,
      GCF_CUDA_LAUNCH_US + ramp_us +
          1e-6 * rounds * GCF_CUDA_FITTED_MULTIPROCESSORS * size * size *
              (value_us + (survey->end_bytes - 2) * WIDER_END_US));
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
  const gdouble column_us =
      group->height * (STORED_VALUE_US + 2 * (survey->end_bytes - 2) * GCF_CUDA_BYTE_US) +
      size_y * (n_segments * COLUMN_VALUE_US + SPECTRUM_VALUE_US);
  offer (survey, GCF_PATH_PASSES, size_x, size_y,
      2 * GCF_CUDA_LAUNCH_US + columns * column_us * slowness (survey));
}

static void
offer_staged (const Survey *survey)
{
  const GcfGroup *group = survey->group;
  const gint width = gcf_cuda_fast_length (group->width + survey->taps->width - 1);
  const gint height = gcf_cuda_fast_length (group->height + survey->taps->height - 1);

  offer (survey, GCF_PATH_STAGED, width, height,
      group->n_channels *
          (6 * GCF_CUDA_LAUNCH_US + 1e-6 * width * height * STAGED_VALUE_US * slowness (survey)));
}

GcfRates
gcf_cuda_find_rates (const GcfCudaLimits *limits)
{
  return (GcfRates){ GCF_CUDA_LAUNCH_US, HOST_WAIT_US, gcf_cuda_price_bytes (limits, 1),
    1e-6 * MULTIPLY_ADD_US * GCF_CUDA_FITTED_MULTIPROCESSORS / limits->n_multiprocessors, INFINITY,
    128 };
}

/* Between pixels and values of @value_bytes. */
static gdouble
price_conversion (const GcfCudaLimits *limits, const GcfLayout *layout, gint value_bytes)
{
  const gint bytes = value_bytes + gcf_format_sample_bytes (&layout->format);
  gdouble n_samples = 0;

  for (gint i = 0; i < layout->n_channels; i++)
    n_samples += (gdouble) layout->channels[i].width * layout->channels[i].height;
  return GCF_CUDA_LAUNCH_US + gcf_cuda_price_bytes (limits, n_samples * bytes);
}

gdouble
gcf_cuda_price_conversion (GcfBackend *backend, const GcfLayout *layout)
{
  return price_conversion (&gcf_cuda (backend)->limits, layout, sizeof (gfloat));
}

static void
list_routes (const GcfCudaLimits *limits, const GcfEnds *ends, const GcfGroup *group,
    gboolean may_stage, GArray *routes)
{
  const GcfLayout *layout = ends->layout;
  const gint word = gcf_format_sample_bytes (&layout->format), image = sizeof (gfloat);
  const gboolean weighted = ends->unpacks && gcf_cuda_loads_weighted (layout);
  const Survey survey = { limits, group, group->taps[0],
    .packed = ends->unpacks && ends->packs && word < image,
    .end_bytes = (ends->unpacks ? word : image) + (ends->packs ? word : image), routes };

  if (!weighted)
    gcf_cuda_list_tensor_routes (survey.limits, ends, group, routes);
  if (ends->packs && ends->dithers)
    return;
  if (!weighted) {
    offer_window (&survey, FALSE);
    if (group->separable)
      offer_window (&survey, TRUE);
    if (!ends->packs && may_stage)
      offer_staged (&survey);
  }
  offer_tiles (&survey, 64, SMALL_TILE_VALUE_US, SMALL_TILE_RAMP_US);
  offer_tiles (&survey, 128, LARGE_TILE_VALUE_US, LARGE_TILE_RAMP_US);
  for (gint x = 0; gcf_cuda_passes_length (x) > 0; x++) {
    for (gint y = 0; gcf_cuda_passes_length (y) > 0; y++)
      offer_passes (&survey, gcf_cuda_passes_length (x), gcf_cuda_passes_length (y));
  }
}

void
gcf_cuda_list_routes (
    GcfBackend *backend, const GcfEnds *ends, const GcfGroup *group, GArray *routes)
{
  const GcfCudaLimits *limits = &gcf_cuda (backend)->limits;
  const GcfLayout *layout = ends->layout;

  if (ends->packs && !gcf_cuda_stores_words (layout))
    return;
  if (!ends->unpacks || gcf_cuda_loads_words (layout) || gcf_cuda_loads_weighted (layout)) {
    list_routes (limits, ends, group, TRUE, routes);
  } else if (gcf_cuda_may_narrow (ends, group)) {
    const guint first = routes->len;
    GcfEnds from_narrow = *ends;
    GcfLayout narrow;

    gcf_cuda_narrow_layout (&narrow, layout);
    from_narrow.layout = &narrow;
    list_routes (limits, &from_narrow, group, FALSE, routes);
    for (guint i = first; i < routes->len; i++)
      g_array_index (routes, GcfRoute, i).cost +=
          price_conversion (limits, layout, sizeof (guint16));
  }
}
