/* Runs the routes that do not go through whole spectra. */

#include "lib/cuda/private.h"

/* The three passes take as many items at a time as fit in this, and always at least one. Long
 * launches gain more than batches small enough for the cache would. */
#define PASSES_BATCH_BYTES ((gsize) 160 << 20)

/* A kernel's spectrum stays in the cache beside the frame's values if that is this much larger. */
#define CACHE_OVER_SPECTRUM 12

/* Lanes that share a plane stay together where they can, so that it crosses memory once. */
static gint
count_batch (const GcfCudaWork *work, gsize item_bytes)
{
  const gint fitting = (gint) (PASSES_BATCH_BYTES / item_bytes);

  if (fitting > 0 && work->n_lanes > 1 &&
      ABS (work->lanes[1].in.data - work->lanes[0].in.data) < work->lanes[0].in.step)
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
    .upwards = CACHE_OVER_SPECTRUM * gcf_cuda_spectrum_bytes (route->size_x, route->size_y) <=
        cuda->limits.cache_bytes,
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
run_group (GcfCuda *cuda, const GcfConvolution *convolution, const GcfGroup *group, GError **error)
{
  GcfCudaWork work;

  gcf_cuda_work_init (&work, convolution);

  /* Groups do not depend on each other, so chroma fills the gaps that luma leaves as it ends. */
  work.later_early = cuda->limits.launches_early;
  work.first_early = work.later_early && group != convolution->groups;
  work.reach_x = gcf_taps_reach_x (group->taps[0]);
  work.reach_y = gcf_taps_reach_y (group->taps[0]);
  for (gint i = 0; i < group->n_channels; i++) {
    gcf_cuda_work_add (&work, convolution, group->channels[i], group->sums[i])->prepared =
        group->prepared[i]->data;
  }

  if (group->route.path == GCF_PATH_PASSES)
    return run_passes (cuda, group, &work, error);
  return gcf_cuda_check (group->route.path == GCF_PATH_TILES
          ? gcf_cuda_launch_tiles (group->route.size_x, &work, &cuda->limits, cuda->compute)
          : gcf_cuda_launch_direct (&work, &cuda->limits, cuda->compute),
      "filtering", error);
}

static gboolean
run_groups (GcfCuda *cuda, const GcfConvolution *convolution, GError **error)
{
  for (gint i = 0, n_run; i < convolution->n_groups; i += n_run) {
    const GcfGroup *group = &convolution->groups[i];

    n_run = gcf_cuda_is_tensor (&group->route)
        ? gcf_cuda_tensor_convolve (cuda, convolution, i, error)
        : run_group (cuda, convolution, group, error);
    if (n_run == 0)
      return FALSE;
  }
  return TRUE;
}

/* Weighted pixels are loaded whole, so the rare frame that does not align them is copied first. */
static gboolean
run_on_aligned_copy (GcfCuda *cuda, GcfConvolution convolution, GError **error)
{
  const GcfFormat *format = &convolution.pixels.layout.format;
  GcfPlanes *source = &convolution.pixels.source;
  const gsize row_bytes = format->row_bytes[0];
  g_autoptr (GcfBlock) copy = gcf_pool_take (cuda->scratch, row_bytes * format->rows[0], error);

  if (!copy ||
      !gcf_cuda_check (cudaMemcpy2DAsync (copy->data, row_bytes, source->data[0], source->stride[0],
                           row_bytes, format->rows[0], cudaMemcpyDefault, cuda->compute),
          "copying a frame", error))
    return FALSE;
  *source = (GcfPlanes){ { copy->data }, { row_bytes } };
  return run_groups (cuda, &convolution, error);
}

gboolean
gcf_cuda_convolve (GcfBackend *backend, const GcfConvolution *convolution, GError **error)
{
  GcfCuda *cuda = gcf_cuda (backend);
  const GcfPixels *pixels = &convolution->pixels;
  const GcfRoute *route = &convolution->groups->route;

  if (route->path == GCF_PATH_COARSE)
    return gcf_cuda_coarse_convolve (cuda, convolution, error);
  if (route->splits)
    return gcf_cuda_run_split (cuda, convolution, run_groups, error);
  if (convolution->input)
    return run_groups (cuda, convolution, error);
  if (!convolution->output && route->path == GCF_PATH_DIRECT &&
      !gcf_layout_is_plain (&pixels->layout))
    return gcf_cuda_check (
        gcf_cuda_launch_coupled (pixels, convolution->groups, cuda->compute), "filtering", error);
  if (pixels->layout.linear)
    return gcf_cuda_run_narrow (cuda, convolution, run_groups, error);
  if (pixels->layout.premultiply &&
      ((guintptr) pixels->source.data[0] | pixels->source.stride[0]) % 4 != 0)
    return run_on_aligned_copy (cuda, *convolution, error);
  return run_groups (cuda, convolution, error);
}
