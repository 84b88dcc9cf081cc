/* Filters the grid: along its rows, once their parts are added up, and then down its columns. */

#include "lib/cuda/coarse/coarse.h"
#include "lib/cuda/launch.cuh"
#include "lib/cuda/pixels/words.cuh"

using namespace gcf;

namespace
{

constexpr int ROW_THREADS = 128, COLUMNS = 32, COLUMN_THREADS = 4, OVERLAP = GCF_CUDA_OVERLAP;
constexpr int LEAD = GCF_CUDA_LEAD, RUN = GCF_CUDA_RUN_POINTS;

__device__ __forceinline__ void
add_product (float &sum, float weight, float point)
{
  sum = fmaf (weight, point, sum);
}

__device__ __forceinline__ void
add_product (float2 &sums, float weight, float2 points)
{
  add_product (sums.x, weight, points.x);
  add_product (sums.y, weight, points.y);
}

/* Neighbouring @sums. @load gives the next four points each time. */
template <typename Value, typename Load>
__device__ __forceinline__ void
correlate (Value (&sums)[RUN], const float *taps, int reach, Load load)
{
  Value near[RUN + 4];

#pragma unroll
  for (int i = 0; i < RUN; i += 4)
    load (near + 4 + i);
#pragma unroll RUN / 4 + 1
  for (int first = 0; first < gcf_coarse_count_taps (reach); first += 4) {
    const float4 four = __ldg (reinterpret_cast<const float4 *> (taps + first));
    const float weights[] = { four.x, four.y, four.z, four.w };

#pragma unroll
    for (int i = 0; i < RUN; i++)
      near[i] = near[i + 4];
    load (near + RUN);
#pragma unroll
    for (int i = 0; i < 4 * RUN; i++)
      add_product (sums[i % RUN], weights[i / RUN], near[i % RUN + i / RUN]);
  }
}

__host__ __device__ __forceinline__ int
count_line_points (const GcfCoarseGrid &grid)
{
  return round_up (grid.width, RUN) + round_up (gcf_coarse_count_taps (grid.reach_x), RUN);
}

/* Adds up the parts of one row of points. Positions count from the first cell that was shrunk. */
class Parts
{
public:
  __device__ __forceinline__ Parts (const GcfCudaCoarse &coarse, int channel, int y)
      : block_cells (coarse.block_cells[channel]), apart (OVERLAP * coarse.parts.pitch)
  {
    const auto band_of = [&] (unsigned cell) {
      return ((cell + 1) * coarse.n_bands - 1) / coarse.n_cells_y;
    };
    const int band = band_of (y);

    last = gcf_cuda_points_row (&coarse.parts, channel, y + OVERLAP * band);
    n_bands = band - band_of (y - OVERLAP) + 1;
  }

  /* The four from @x on. */
  __device__ __forceinline__ float4 add_up (int x) const
  {
    const int block = x >> (__ffs (block_cells) - 1);
    const bool is_shared = (x & (block_cells - 1)) == 0;
    const float *part = last + (x + LEAD * block);
    float4 sums = {};
    const auto add = [&] (const float *first, bool wanted) {
      const float4 four = wanted ? *reinterpret_cast<const float4 *> (first) : float4{};

      sums = { sums.x + four.x, sums.y + four.y, sums.z + four.z, sums.w + four.w };
    };

#pragma unroll
    for (int i = 0; i <= OVERLAP; i++, part -= apart) {
      if (i == 2 && n_bands <= 2)
        break;
      add (part, i < n_bands);
      add (part - LEAD, i < n_bands && is_shared);
    }
    return sums;
  }

private:
  const float *last; /* that of the last band with a part; the earlier ones are @apart before it */
  int block_cells, apart, n_bands;
};

__global__ void
__launch_bounds__ (ROW_THREADS) filter_rows (const __grid_constant__ GcfCudaCoarse coarse)
{
  extern __shared__ float4 line[];
  const GcfCoarseGrid &grid = coarse.grid;
  const int row = blockIdx.x, channel = blockIdx.y;
  const Parts parts (coarse, channel, row + OVERLAP);

  /* Odd vectors come after all the even ones, so that neighbouring threads use different banks. */
  const int n_even = count_line_points (grid) / RUN;

  wait_for_previous ();
  let_next_start ();

  /* Only zeros meet the points past the last, on either axis. */
  const int n_points = row < grid.height + 2 * grid.reach_y ? grid.width + 2 * grid.reach_x : 0;
#pragma unroll 2
  for (int i = threadIdx.x; 4 * i < count_line_points (grid); i += ROW_THREADS)
    line[i / 2 + i % 2 * n_even] = 4 * i < n_points ? parts.add_up (LEAD + 4 * i) : float4{};
  __syncthreads ();

  float4 *results = reinterpret_cast<float4 *> (gcf_cuda_points_row (&coarse.shrunk, channel, row));
  for (int run = threadIdx.x; RUN * run < grid.width; run += ROW_THREADS) {
    const float4 *next = line + run, *after_next = next + n_even;
    float sums[RUN] = {};

    correlate (sums, coarse.taps[channel], grid.reach_x, [&] (float *points) {
      const float4 four = *next, *later = next + 1;

      next = after_next, after_next = later;
      points[0] = four.x, points[1] = four.y, points[2] = four.z, points[3] = four.w;
    });
    results[2 * run] = { sums[0], sums[1], sums[2], sums[3] };
    results[2 * run + 1] = { sums[4], sums[5], sums[6], sums[7] };
  }
}

/* A thread makes two columns. */
__global__ void
__launch_bounds__ (COLUMNS *COLUMN_THREADS)
    filter_columns (const __grid_constant__ GcfCudaCoarse coarse)
{
  const GcfCoarseGrid &grid = coarse.grid;
  const int x = 2 * thread_index (), top = RUN * (blockIdx.y * COLUMN_THREADS + threadIdx.y),
            channel = blockIdx.z;
  const int stride = coarse.shrunk.pitch * sizeof (float);
  const uint8_t *next =
      reinterpret_cast<uint8_t *> (gcf_cuda_points_row (&coarse.shrunk, channel, top) + x);
  float2 sums[RUN] = {};

  wait_for_previous ();
  let_next_start ();
  if (x >= grid.width || top >= grid.height)
    return;
  correlate (sums, coarse.taps[channel] + gcf_coarse_count_taps (grid.reach_x), grid.reach_y,
      [&] (float2 *points) {
#pragma unroll
        for (int i = 0; i < 4; i++, next = step_by (next, 1, stride))
          points[i] = *reinterpret_cast<const float2 *> (next);
      });
#pragma unroll
  for (int i = 0; i < RUN; i++) {
    if (top + i < grid.height)
      *reinterpret_cast<float2 *> (gcf_cuda_points_row (&coarse.blurred, channel, top + i) + x) =
          sums[i];
  }
}

} // namespace

cudaError_t
gcf_cuda_launch_coarse_blur (const GcfCudaCoarse *coarse, gint n_channels, cudaStream_t stream)
{
  const GcfCoarseGrid &grid = coarse->grid;
  const Queue queue (stream, coarse->limits.launches_early);
  const cudaError_t result = launch (filter_rows, dim3 (coarse->shrunk.height, n_channels),
      ROW_THREADS, count_line_points (grid) * sizeof (float), queue, *coarse);

  if (result != cudaSuccess)
    return result;
  return launch (filter_columns,
      dim3 (divide_up (grid.width, 2 * COLUMNS), divide_up (grid.height, RUN * COLUMN_THREADS),
          n_channels),
      dim3 (COLUMNS, COLUMN_THREADS), 0, queue, *coarse);
}
