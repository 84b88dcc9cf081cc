/* Small kernels on pixels that have to be converted whole, as for linear light, in one launch. A
 * block unpacks its pixels and their surround into shared memory, and packs their sums of products.
 */

#include "lib/cuda/pixels/convert.cuh"

using namespace gcf;

namespace
{

/* A warp unpacks a row of footprints, of which the first and the last are only the surround. */
constexpr int WARP = 32, WARPS = FOOTPRINT_THREADS / WARP;
constexpr int WIDTH = (WARP - 2) * FOOTPRINT_WIDTH, HEIGHT = 16;
static_assert (GCF_CUDA_MAX_DIRECT / 2 <= FOOTPRINT_WIDTH);

/* By channel and row, each centred in the widest row, between two rows of zeros. */
struct Windows {
  int size, top, n_channels;
  float weights[GCF_MAX_COMPONENTS][GCF_CUDA_MAX_DIRECT + 2][GCF_CUDA_MAX_DIRECT];
};

/* Adds the taps that are from FIRST to LAST columns off the centre, on either side. */
template <int FIRST, int LAST>
__device__ __forceinline__ void
add_taps (GcfPixel *sums, int c, const float *centre, const float (*weights)[GCF_CUDA_MAX_DIRECT])
{
  for_each_pixel ([&] (int i) {
    const float *row = weights[1 - i / FOOTPRINT_WIDTH] + GCF_CUDA_MAX_DIRECT / 2;

#pragma unroll
    for (int offset = -LAST; offset <= LAST; offset++) {
      if (offset <= -FIRST || offset >= FIRST)
        channel_of (sums[i], c) += row[offset] * centre[i % FOOTPRINT_WIDTH + offset];
    }
  });
}

/* @rows are the channel's, from the footprint's own column in the first row that it needs. */
__device__ __forceinline__ void
filter_channel (GcfPixel *sums, int c, const float4 *rows, const Windows &windows)
{
#pragma unroll 2
  for (int row = 0; row <= windows.size; row++, rows += WARP) {
    const float4 near[] = { rows[-1], rows[0], rows[1] };
    const float *centre = reinterpret_cast<const float *> (near) + FOOTPRINT_WIDTH;

    add_taps<0, 1> (sums, c, centre, windows.weights[c] + row);
    if (windows.size > 3)
      add_taps<2, 2> (sums, c, centre, windows.weights[c] + row);
    if (windows.size > 5)
      add_taps<3, 4> (sums, c, centre, windows.weights[c] + row);
  }
}

template <typename F>
__global__ void
__launch_bounds__ (FOOTPRINT_THREADS, 5)
    filter (const __grid_constant__ Conversion conversion, const __grid_constant__ Windows windows)
{
  extern __shared__ float4 shared[];
  const int lane = threadIdx.x % WARP, first_row = threadIdx.x / WARP * FOOTPRINT_HEIGHT;
  const int left = blockIdx.x * WIDTH + (lane - 1) * FOOTPRINT_WIDTH, top = blockIdx.y * HEIGHT;
  const int n_rows = HEIGHT + windows.size - 1;
  const auto row_at = [&] (int c, int row) { return shared + (c * n_rows + row) * WARP + lane; };
  typename F::Folded surround (conversion, left, 0);

  for (int row = first_row; row < n_rows; row += WARPS * FOOTPRINT_HEIGHT) {
    GcfPixel pixels[FOOTPRINT] = {};

    surround.move_to (top - windows.top + row);
    read_anywhere (surround, pixels);
#pragma unroll
    for (int i = 0; i < F::MOST_CHANNELS * FOOTPRINT_HEIGHT; i++) {
      const int c = i / FOOTPRINT_HEIGHT;
      const GcfPixel *run = pixels + i % FOOTPRINT_HEIGHT * FOOTPRINT_WIDTH;

      if (c < F::N || c < windows.n_channels)
        *row_at (c, row + i % FOOTPRINT_HEIGHT) = { channel_of (run[0], c), channel_of (run[1], c),
          channel_of (run[2], c), channel_of (run[3], c) };
    }
  }
  __syncthreads ();

  for (int row = first_row; row < HEIGHT && lane > 0 && lane < WARP - 1;
       row += WARPS * FOOTPRINT_HEIGHT) {
    const F footprint (conversion, left, top + row);
    GcfPixel sums[FOOTPRINT] = {};

    if (!footprint.exists ())
      return;
#pragma unroll
    for (int c = 0; c < F::MOST_CHANNELS; c++) {
      if (c < F::N || c < windows.n_channels)
        filter_channel (sums, c, row_at (c, row), windows);
    }
    footprint.repeat_last (sums);
    write_filtered (footprint, sums);
  }
}

} // namespace

gsize
gcf_cuda_coupled_shared_bytes (const GcfLayout *layout, gint size)
{
  return sizeof (float4) * WARP * (HEIGHT + size - 1) * layout->n_channels / layout->n_fields;
}

cudaError_t
gcf_cuda_launch_coupled (const GcfPixels *pixels, const GcfGroup *group, cudaStream_t stream)
{
  const GcfLayout &layout = pixels->layout;
  Windows windows = { group->route.size_x, 0, layout.n_channels / layout.n_fields };

  for (int c = 0; c < windows.n_channels; c++) {
    const auto &window = *static_cast<const GcfCudaWindow *> (group->prepared[c]->data);

    windows.top = window.top;
    for (int i = 0; i < window.size * window.size; i++)
      windows.weights[c][1 + i / window.size]
                     [GCF_CUDA_MAX_DIRECT / 2 - window.left + i % window.size] = window.weights[i];
  }
  return with_footprint<false> (*pixels, [&] (auto type) {
    return launch (filter<typename decltype (type)::Is>,
        dim3 (divide_up (group->width, WIDTH), divide_up (group->height, HEIGHT), layout.n_fields),
        FOOTPRINT_THREADS, gcf_cuda_coupled_shared_bytes (&layout, windows.size), stream,
        conversion_of (*pixels), windows);
  });
}
