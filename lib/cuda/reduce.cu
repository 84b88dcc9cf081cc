/* The reductions of lib/device/reduction.h. A window's sums are running sums: down the columns in
 * one kernel, and along the rows in the next. */

#include "lib/cuda/fft.cuh"
#include "lib/cuda/kernels.h"
#include "lib/cuda/launch.cuh"

using namespace gcf;

namespace
{

constexpr int THREADS = 128;
constexpr int WARP = 32;
constexpr unsigned WHOLE_WARP = 0xffffffff;

/* A thread sums this many windows of a column, and a warp at least this many of a row. More would
 * save starts, but leave fewer threads. */
constexpr int BAND_HEIGHT = 32, STRETCH = 256;

dim3
pixel_grid (int width, int height)
{
  return dim3 (divide_up (width, THREADS), height);
}

/* The sum of codes and the sum of their squares. */
struct __align__ (16) Sums
{
  gint64 codes, squares;
};

__device__ __forceinline__ void
add_code (Sums &sums, int code, int sign)
{
  sums.codes += sign * code;
  sums.squares += sign * (code * code);
}

/* @columns gets, for each row of windows, the sums down each of the input's columns. */
__global__ void
sum_columns (const GcfReduction windows, Sums *__restrict__ columns)
{
  const GcfRaster &input = windows.input;
  const int x = thread_index (), first = blockIdx.y * BAND_HEIGHT, height = windows.window_height;
  const int end = min (first + BAND_HEIGHT, input.height - height + 1);
  const auto code = [&] (int y) { return __float2int_rn (__ldg (gcf_raster_row (&input, y) + x)); };
  Sums sums = {};

  if (x >= input.width)
    return;
#pragma unroll 8
  for (int y = first; y < first + height - 1; y++)
    add_code (sums, code (y), 1);
#pragma unroll 4
  for (int y = first; y < end; y++) {
    add_code (sums, code (y + height - 1), 1);
    columns[size_t (y) * input.width + x] = sums;
    add_code (sums, code (y), -1);
  }
}

/* Each lane gets @total plus the values of the lanes up to itself; @total then grows by them all.
 */
__device__ __forceinline__ gint64
running_sum (gint64 value, gint64 &total)
{
  const int lane = threadIdx.x % WARP;

#pragma unroll
  for (int distance = 1; distance < WARP; distance *= 2) {
    const gint64 before = __shfl_up_sync (WHOLE_WARP, value, distance);

    if (lane >= distance)
      value += before;
  }
  value += total;
  total = __shfl_sync (WHOLE_WARP, value, WARP - 1);
  return value;
}

/* The two terms nearly cancel where a window is flat, which float32 would not survive. */
__device__ __forceinline__ float
energy_of (double codes, double squares, double per_pixel)
{
  return float (squares - codes * codes * per_pixel);
}

/* A warp slides the window along a stretch of one row. It takes in column x as it lets go of column
 * x - width. */
__global__ void
sum_rows (const GcfReduction windows, const Sums *__restrict__ columns, int stretch)
{
  const GcfRaster &input = windows.input;
  const int width = windows.window_width, y = thread_index () / WARP, lane = threadIdx.x % WARP;
  const int start = blockIdx.y * stretch, end = min (start + stretch, input.width);
  const int n_windows = y + windows.window_height <= input.height ? input.width - width + 1 : 0;

  if (y >= input.height)
    return;

  float *scores = gcf_raster_row (&windows.output, y);
  for (int x = max (start, n_windows) + lane; x < end; x += WARP)
    scores[x] = 0;
  if (start >= n_windows)
    return;

  const Sums *row = columns + size_t (y) * input.width;
  const double per_pixel = 1.0 / (double (width) * windows.window_height);
  const int last = min (end, n_windows) + width - 1;
  Sums totals = {};

  for (int first = start; first < last; first += WARP) {
    const int x = first + lane, left = x - width + 1;
    const bool counts = x < last && left >= start;
    const float correlation = counts ? gcf_raster_at (&windows.other, left, y) : 0;
    const Sums in = x < last ? row[x] : Sums{};
    const Sums out = x < last && left > start ? row[left - 1] : Sums{};
    const gint64 codes = running_sum (in.codes - out.codes, totals.codes);
    const gint64 squares = running_sum (in.squares - out.squares, totals.squares);

    if (counts) {
      scores[left] = gcf_window_score (correlation,
          energy_of (double (codes), double (squares), per_pixel), windows.least_energy);
    }
  }
}

__global__ void
find_peaks (const __grid_constant__ GcfReduction search)
{
  const int x = thread_index ();
  GcfPeak peak;

  if (x >= search.input.width || !gcf_peak_at (&search, x, blockIdx.y, &peak))
    return;

  const int index = atomicAdd (&search.list->count, 1);
  if (index < search.capacity)
    search.list->peaks[index] = peak;
}

/* A thread takes a band of one column, and a warp reports once. */
__global__ void
find_range (const __grid_constant__ GcfReduction measure)
{
  const GcfRaster &input = measure.input;
  const int x = thread_index (), first = blockIdx.y * BAND_HEIGHT;
  const int end = x < input.width ? min (first + BAND_HEIGHT, input.height) : first;
  GcfRange range = {};

#pragma unroll 8
  for (int y = first; y < end; y++)
    gcf_range_include (&range, __ldg (gcf_raster_row (&input, y) + x));
#pragma unroll
  for (int distance = 1; distance < WARP; distance *= 2) {
    range.below = max (range.below, __shfl_xor_sync (WHOLE_WARP, range.below, distance));
    range.above = max (range.above, __shfl_xor_sync (WHOLE_WARP, range.above, distance));
  }
  if (threadIdx.x % WARP == 0) {
    atomicMax (&measure.range->below, range.below);
    atomicMax (&measure.range->above, range.above);
  }
}

/* Thread 0 gets the sum over its block. */
__device__ __forceinline__ float2
sum_block (float2 sum)
{
  __shared__ float2 warps[THREADS / WARP];

#pragma unroll
  for (int distance = 1; distance < WARP; distance *= 2) {
    sum.x += __shfl_xor_sync (WHOLE_WARP, sum.x, distance);
    sum.y += __shfl_xor_sync (WHOLE_WARP, sum.y, distance);
  }
  if (threadIdx.x % WARP == 0)
    warps[threadIdx.x / WARP] = sum;
  __syncthreads ();
#pragma unroll
  for (int warp = 1; warp < THREADS / WARP; warp++)
    sum = sum + warps[warp];
  return sum;
}

__global__ void
multiply_bands (const __grid_constant__ GcfReduction products, float2 *bands)
{
  const int x = thread_index (), first = blockIdx.y * BAND_HEIGHT;
  const int end = x < products.input.width ? min (first + BAND_HEIGHT, products.input.height) : 0;
  float2 sum = {};

#pragma unroll 8
  for (int y = first; y < end; y++) {
    const float other = __ldg (gcf_raster_row (&products.other, y) + x);

    sum = add_scaled (sum, other, { __ldg (gcf_raster_row (&products.input, y) + x), other });
  }
  sum = sum_block (sum);
  if (threadIdx.x == 0)
    bands[blockIdx.y * gridDim.x + blockIdx.x] = sum;
}

__global__ void
sum_bands (const float2 *bands, int n_bands, float2 *total)
{
  float2 sum = {};

  for (int i = threadIdx.x; i < n_bands; i += THREADS)
    sum = sum + bands[i];
  sum = sum_block (sum);
  if (threadIdx.x == 0)
    *total = sum;
}

dim3
band_grid (const GcfRaster &input)
{
  return pixel_grid (input.width, divide_up (input.height, BAND_HEIGHT));
}

int
count_window_rows (const GcfReduction *windows)
{
  return windows->input.height - windows->window_height + 1;
}

} // namespace

gsize
gcf_cuda_energy_scratch_bytes (const GcfReduction *windows)
{
  return sizeof (Sums) * windows->input.width * count_window_rows (windows);
}

cudaError_t
gcf_cuda_launch_energy (const GcfReduction *windows, gpointer scratch, cudaStream_t stream)
{
  const GcfRaster &input = windows->input;
  const int n_bands = divide_up (count_window_rows (windows), BAND_HEIGHT);
  const int stretch = MAX (STRETCH, 2 * windows->window_width);
  Sums *columns = static_cast<Sums *> (scratch);
  const cudaError_t result = launch (
      sum_columns, pixel_grid (input.width, n_bands), THREADS, 0, stream, *windows, columns);

  if (result != cudaSuccess)
    return result;
  return launch (sum_rows, pixel_grid (input.height * WARP, divide_up (input.width, stretch)),
      THREADS, 0, stream, *windows, columns, stretch);
}

cudaError_t
gcf_cuda_launch_peaks (const GcfReduction *search, cudaStream_t stream)
{
  /* All of the list is read back, so all of it is cleared. */
  const cudaError_t result =
      cudaMemsetAsync (search->list, 0, gcf_peak_list_bytes (search->capacity), stream);

  if (result != cudaSuccess)
    return result;
  return launch (find_peaks, pixel_grid (search->input.width, search->input.height), THREADS, 0,
      stream, *search);
}

cudaError_t
gcf_cuda_launch_range (const GcfReduction *measure, cudaStream_t stream)
{
  const GcfRaster &input = measure->input;
  const cudaError_t result = cudaMemsetAsync (measure->range, 0, sizeof (GcfRange), stream);

  if (result != cudaSuccess)
    return result;
  return launch (find_range, band_grid (input), THREADS, 0, stream, *measure);
}

gsize
gcf_cuda_products_scratch_bytes (const GcfReduction *products)
{
  const dim3 grid = band_grid (products->input);

  return sizeof (float2) * grid.x * grid.y;
}

cudaError_t
gcf_cuda_launch_products (const GcfReduction *products, gpointer scratch, cudaStream_t stream)
{
  const dim3 grid = band_grid (products->input);
  float2 *bands = static_cast<float2 *> (scratch);
  const cudaError_t result = launch (multiply_bands, grid, THREADS, 0, stream, *products, bands);

  if (result != cudaSuccess)
    return result;
  return launch (sum_bands, 1, THREADS, 0, stream, bands, int (grid.x * grid.y),
      reinterpret_cast<float2 *> (products->output.data));
}
