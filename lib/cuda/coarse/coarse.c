/* Prices, prepares and runs GCF_PATH_COARSE. */

#include "lib/cuda/coarse/coarse.h"

#include "lib/cuda/private.h"

/* Microseconds for a million of each, fitted as the constants of routes.c are. */
#define SAMPLE_US 1.5
#define LIGHT_SAMPLE_US 2.8
#define POINT_US 3.0
#define TAP_US 0.06

/* Each launch leaves the GPU part idle for about this long. */
#define RAMP_US 1.0

gdouble
gcf_cuda_price_grid (GcfBackend *backend, const GcfLayout *layout, const GcfCoarseGrid *grid)
{
  const GcfCudaLimits *limits = &gcf_cuda (backend)->limits;
  const gdouble read =
      (1 + 2.0 * grid->reach_x / grid->width) * (1 + 2.0 * grid->reach_y / grid->height);
  const gdouble n_samples = gcf_layout_count_samples (layout);
  const gdouble n_points = read * layout->n_channels * grid->width * grid->height;
  const gdouble arithmetic =
      n_samples * (1 + read) / 2 * (layout->linear ? LIGHT_SAMPLE_US : SAMPLE_US) +
      n_points * (POINT_US + 2 * (grid->reach_x + grid->reach_y) * TAP_US);

  return 4 * (GCF_CUDA_LAUNCH_US + RAMP_US) +
      MAX (1e-6 * arithmetic * limits->slowness,
          gcf_cuda_price_bytes (limits, 2 * n_samples * gcf_format_sample_bytes (&layout->format)));
}

GcfBlock *
gcf_cuda_coarse_prepare (GcfCuda *cuda, const GcfRoute *route, const GcfTaps *taps, GError **error)
{
  const gsize size = gcf_coarse_count_tap_bytes (route);
  g_autoptr (GcfBlock) block = gcf_pool_take (cuda->prepared, gcf_cuda_round_size (size), error);
  g_autofree GcfFactors *factors = gcf_factors_find (taps);
  g_autofree gfloat *fitted = g_malloc (size);

  gcf_coarse_fit_route (route, taps, factors, fitted);

  /* A copy from pageable memory has read it by the time it returns. */
  const gboolean ok = block &&
      gcf_cuda_check (
          cudaMemcpyAsync (block->data, fitted, size, cudaMemcpyHostToDevice, cuda->compute),
          "preparing a kernel", error) &&
      gcf_cuda_seal (cuda, block, error);
  return ok ? g_steal_pointer (&block) : NULL;
}

/* All but where the points are. */
static void
coarse_init (GcfCudaCoarse *coarse, const GcfConvolution *convolution)
{
  const GcfCoarseGrid grid = gcf_coarse_get_grid (&convolution->groups->route, convolution->groups);

  coarse->grid = grid;
  coarse->n_cells_x = GCF_CUDA_LEAD + grid.width + 2 * grid.reach_x;
  coarse->n_cells_y = GCF_CUDA_OVERLAP + grid.height + 2 * grid.reach_y;
  gcf_cuda_divide_cells (&convolution->pixels, coarse);

  /* Halved chroma has blocks of twice the cells. */
  const gint most_blocks = divide_up (coarse->n_cells_x * grid.step, GCF_CUDA_WARP_SAMPLES);
  coarse->parts = (GcfCudaPoints){ NULL,
    most_blocks * (GCF_CUDA_WARP_SAMPLES / grid.step + GCF_CUDA_LEAD) +
        GCF_CUDA_WARP_SAMPLES / grid.step,
    coarse->n_cells_y + coarse->n_bands * GCF_CUDA_OVERLAP };
  coarse->shrunk = (GcfCudaPoints){ NULL, round_up (grid.width + 1, GCF_CUDA_RUN_POINTS),
    round_up (grid.height, GCF_CUDA_RUN_POINTS) + gcf_coarse_count_taps (grid.reach_y) };
  coarse->blurred = (GcfCudaPoints){ NULL, coarse->shrunk.pitch, grid.height };

  for (const GcfGroup *group = convolution->groups;
       group < convolution->groups + convolution->n_groups; group++) {
    for (gint i = 0; i < group->n_channels; i++) {
      coarse->taps[group->channels[i]] = group->prepared[i]->data;
      coarse->sums[group->channels[i]] = group->sums[i];
    }
  }
  for (gint step = 2; step <= grid.step; step *= 2) {
    for (gint phase = 0; phase < step; phase++) {
      for (gint point = 0; point < GCF_SPLINE_POINTS; point++)
        coarse->spline[step + phase][point] = (gfloat) gcf_spline_weight (point, phase, step);
    }
  }
}

gboolean
gcf_cuda_coarse_convolve (GcfCuda *cuda, const GcfConvolution *convolution, GError **error)
{
  const GcfPixels *pixels = &convolution->pixels;
  const gint n_channels = pixels->layout.n_channels;
  GcfCudaCoarse coarse = { .limits = cuda->limits };

  coarse_init (&coarse, convolution);

  /* The parts have been read by the time that their memory takes the result. */
  const gsize n_parts = (gsize) n_channels * coarse.parts.pitch * coarse.parts.height;
  const gsize n_shrunk = (gsize) n_channels * coarse.shrunk.pitch * coarse.shrunk.height;
  g_autoptr (GcfBlock) block =
      gcf_cuda_take_growing (cuda, (n_parts + n_shrunk) * sizeof (gfloat), error);
  if (!block)
    return FALSE;
  coarse.parts.data = coarse.blurred.data = block->data;
  coarse.shrunk.data = coarse.parts.data + n_parts;

  return gcf_cuda_check (
             gcf_cuda_launch_shrink (pixels, &coarse, cuda->compute), "filtering", error) &&
      gcf_cuda_check (
          gcf_cuda_launch_coarse_blur (&coarse, n_channels, cuda->compute), "filtering", error) &&
      gcf_cuda_check (gcf_cuda_launch_enlarge (pixels, &coarse, cuda->compute), "filtering", error);
}
