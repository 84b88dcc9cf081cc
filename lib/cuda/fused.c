/* Prepares kernels for the fused paths, and runs them. */

#include "lib/cuda/private.h"

/* The three passes take as many items at a time as fit in this, and always at least one. Long
 * launches gain more than batches small enough for the cache would. */
#define PASSES_BATCH_BYTES ((gsize) 160 << 20)

static GcfBlock *
prepare_window (GcfCuda *cuda, const GcfRoute *route, const GcfTaps *taps, GError **error)
{
  GcfBlock *block = gcf_pool_take (cuda->arguments, sizeof (GcfCudaWindow), error);

  if (!block)
    return NULL;

  /* The widest loads need the output pixel in the middle of the window's row. */
  const gint size = route->size_x, before = taps->width - 1 - taps->anchor_x;
  const gint left = MAX (before, taps->anchor_x) <= size / 2 ? size / 2 : before;
  const gint last_column = left + taps->anchor_x, last_row = taps->height - 1;
  GcfCudaWindow *window = block->data;

  *window =
      (GcfCudaWindow){ size, left, last_row - taps->anchor_y, route->path == GCF_PATH_SEPARABLE };
  if (window->separable) {
    gdouble column[GCF_CUDA_MAX_SEPARABLE], row[GCF_CUDA_MAX_SEPARABLE];

    gcf_taps_separate (taps, column, row);
    for (gint i = 0; i < taps->width; i++)
      window->weights[last_column - i] = (gfloat) row[i];
    for (gint j = 0; j < taps->height; j++)
      window->weights[size + last_row - j] = (gfloat) column[j];
    return block;
  }
  for (gint j = 0; j < taps->height; j++) {
    for (gint i = 0; i < taps->width; i++)
      window->weights[(last_row - j) * size + last_column - i] =
          (gfloat) gcf_taps_row (taps, 0, j)[i];
  }
  return block;
}

static GcfBlock *
prepare_spectrum (GcfCuda *cuda, const GcfRoute *route, const GcfTaps *taps, GError **error)
{
  GcfTaps device;
  g_autoptr (GcfBlock) uploaded = gcf_cuda_upload_taps (cuda, taps, &device, error);
  g_autoptr (GcfBlock) rows = uploaded
      ? gcf_cuda_take_about (cuda, 2 * sizeof (gdouble) * route->size_x * taps->height, error)
      : NULL;
  g_autoptr (GcfBlock) block = rows
      ? gcf_pool_take (cuda->scratch, gcf_cuda_spectrum_bytes (route->size_x, route->size_y), error)
      : NULL;

  if (!block)
    return NULL;

  const cudaError_t result = route->path == GCF_PATH_TILES
      ? gcf_cuda_prepare_tiles (route->size_x, &device, rows->data, block->data, cuda->compute)
      : gcf_cuda_prepare_passes (
            route->size_x, route->size_y, &device, rows->data, block->data, cuda->compute);
  return gcf_cuda_check (result, "transforming a kernel", error) ? g_steal_pointer (&block) : NULL;
}

GcfBlock *
gcf_cuda_prepare (GcfBackend *backend, const GcfRoute *route, const GcfTaps *taps, GError **error)
{
  const gboolean is_window = route->path == GCF_PATH_DIRECT || route->path == GCF_PATH_SEPARABLE;

  return (is_window ? prepare_window : prepare_spectrum) (gcf_cuda (backend), route, taps, error);
}

/* Lanes that share a plane stay together where they can, so that it crosses memory once. */
static gint
count_batch (const GcfCudaWork *work, gsize item_bytes)
{
  const gint fitting = (gint) (PASSES_BATCH_BYTES / item_bytes);

  if (fitting > 0 && work->lanes[0].words.step > work->load_bytes)
    return MAX (fitting / work->n_lanes, 1) * work->n_lanes;
  return MAX (fitting, 1);
}

static gboolean
run_passes (GcfCuda *cuda, const GcfGroup *group, const GcfCudaWork *work, GError **error)
{
  const GcfRoute *route = &group->route;
  const gint n_items = group->n_channels *
      gcf_cuda_count_pieces (group->width, group->taps[0]->width, route->size_x, 2);
  const gsize item_bytes = 2 * sizeof (gfloat) * route->size_x * (group->height + 1);
  const gint batch = MIN (count_batch (work, item_bytes), n_items);
  GcfCudaPasses passes = {
    .size_x = route->size_x,
    .size_y = route->size_y,
    .n_segments = gcf_cuda_count_pieces (group->height, group->taps[0]->height, route->size_y, 1),
  };
  const gsize n_copies = passes.n_segments > 1 ? 2 : 1;
  g_autoptr (GcfBlock) memory = gcf_pool_take (cuda->scratch, n_copies * batch * item_bytes, error);

  if (!memory)
    return FALSE;
  passes.transformed = memory->data;
  passes.filtered = (gfloat *) ((guint8 *) memory->data + (n_copies - 1) * batch * item_bytes);
  for (; passes.first_item < n_items; passes.first_item += batch) {
    passes.n_items = MIN (batch, n_items - passes.first_item);
    if (!gcf_cuda_check (
            gcf_cuda_launch_rows (&passes, work, FALSE, cuda->compute), "filtering", error) ||
        !gcf_cuda_check (
            gcf_cuda_launch_columns (&passes, work, cuda->compute), "filtering", error) ||
        !gcf_cuda_check (
            gcf_cuda_launch_rows (&passes, work, TRUE, cuda->compute), "filtering", error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
run_group (GcfCuda *cuda, const GcfJob *job, const GcfGroup *group, const GcfFloats *floats,
    GError **error)
{
  const GcfTaps *taps = group->taps[0];
  GcfCudaWork work;

  gcf_cuda_work_init (&work, &job->pixels, floats);

  /* Groups do not depend on each other, so chroma fills the gaps that luma leaves as it ends. */
  work.later_early = cuda->limits.launches_early;
  work.first_early = work.later_early && group != job->groups;
  work.reach_x = (GcfSpan){ taps->width - 1 - taps->anchor_x, taps->anchor_x };
  work.reach_y = (GcfSpan){ taps->height - 1 - taps->anchor_y, taps->anchor_y };
  for (gint i = 0; i < group->n_channels; i++)
    gcf_cuda_work_add_filtered (
        &work, group->channels[i], group->sums[i], group->prepared[i]->data);

  if (group->route.path == GCF_PATH_PASSES)
    return run_passes (cuda, group, &work, error);
  return gcf_cuda_check (group->route.path == GCF_PATH_TILES
          ? gcf_cuda_launch_tiles (group->route.size_x, &work, &cuda->limits, cuda->compute)
          : gcf_cuda_launch_direct (&work, &cuda->limits, cuda->compute),
      "filtering", error);
}

/* A pixel that is packed from several channels needs them all finished, so they meet in memory. */
static gboolean
run_coupled (GcfCuda *cuda, const GcfJob *job, GError **error)
{
  const GcfGroup *group = job->groups;
  const gsize n_samples = (gsize) group->width * group->height;
  g_autoptr (GcfBlock) memory =
      gcf_pool_take (cuda->scratch, n_samples * group->n_channels * sizeof (gfloat), error);
  GcfFloats floats = { 0 };

  if (!memory)
    return FALSE;
  for (gint i = 0; i < group->n_channels; i++) {
    floats.data[i] = (gfloat *) memory->data + i * n_samples;
    floats.pitch[i] = group->width;
    floats.scale[i] = 1;
  }
  return run_group (cuda, job, group, &floats, error) &&
      gcf_cuda_pack (&cuda->parent, &job->pixels, &floats, error);
}

gboolean
gcf_cuda_convolve (GcfBackend *backend, const GcfJob *job, GError **error)
{
  if (!job->floats && gcf_layout_is_coupled (&job->pixels.layout))
    return run_coupled (gcf_cuda (backend), job, error);

  for (gint i = 0; i < job->n_groups; i++) {
    if (!run_group (gcf_cuda (backend), job, &job->groups[i], job->floats, error))
      return FALSE;
  }
  return TRUE;
}
