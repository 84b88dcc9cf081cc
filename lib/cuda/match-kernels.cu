/* Template matching as lib/pixel/scores.h defines it. A window's sums are running sums: down the
 * columns in one kernel, and along the rows in the next. */

#include "lib/cuda/kernels.h"
#include "lib/cuda/launch.cuh"

using namespace gcf;

namespace
{

constexpr int THREADS = 128;
constexpr int WARP = 32;
constexpr unsigned WHOLE_WARP = 0xffffffff;

/* A thread sums this many windows of one column. More would save starts, but leave fewer threads.
 */
constexpr int BAND_HEIGHT = 32;

dim3
pixel_grid (int width, int height)
{
  return dim3 (divide_up (width, THREADS), height);
}

__global__ void
extract_luma (const __grid_constant__ GcfLumaSource source, const GcfLuma luma)
{
  const int x = thread_index (), y = blockIdx.y;

  if (x < luma.width)
    luma.codes[size_t (y) * luma.pitch + x] = gcf_luma_code (&source, x, y);
}

/* The sum of codes and the sum of their squares. */
struct __align__ (16) Sums
{
  gint64 codes, squares;
};

__device__ __forceinline__ void
add_code (Sums &sums, gint64 code, int sign)
{
  sums.codes += sign * code;
  sums.squares += sign * code * code;
}

/* @columns gets, for each row of windows, the sums down each of the frame's columns. */
__global__ void
sum_columns (const GcfLuma luma, const GcfScores scores, Sums *__restrict__ columns)
{
  const int x = thread_index (), first = blockIdx.y * BAND_HEIGHT;
  const int end = min (first + BAND_HEIGHT, scores.rows);
  const size_t pitch = luma.pitch;
  Sums sums = {};

  if (x >= luma.width)
    return;

  const guint16 *codes = luma.codes + x;
#pragma unroll 8
  for (int y = first; y < first + scores.window_height - 1; y++)
    add_code (sums, __ldg (codes + y * pitch), 1);
#pragma unroll 4
  for (int y = first; y < end; y++) {
    add_code (sums, __ldg (codes + (y + scores.window_height - 1) * pitch), 1);
    columns[y * pitch + x] = sums;
    add_code (sums, __ldg (codes + y * pitch), -1);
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

/* A warp slides the window along one row. It takes in column x as it lets go of column x - width.
 */
__global__ void
score_rows (const __grid_constant__ GcfScoring scoring, const Sums *__restrict__ columns)
{
  const GcfScores &scores = scoring.scores;
  const int width = scoring.luma.width, y = thread_index () / WARP, lane = threadIdx.x % WARP;

  if (y >= scoring.luma.height)
    return;

  float *values = scores.values + size_t (y) * scores.pitch;
  for (int x = (y < scores.rows ? scores.columns : 0) + lane; x < width; x += WARP)
    values[x] = 0;
  if (y >= scores.rows)
    return;

  const Sums *row = columns + size_t (y) * scoring.luma.pitch;
  const double per_pixel = 1.0 / (double (scores.window_width) * scores.window_height);
  Sums totals = {};

  for (int first = 0; first < width; first += WARP) {
    const int x = first + lane, left = x - scores.window_width + 1;
    const Sums in = x < width ? row[x] : Sums{};
    const Sums out = x < width && left > 0 ? row[left - 1] : Sums{};
    const bool is_window = x < width && left >= 0;
    const float correlation = is_window ? values[left] : 0;
    const gint64 codes = running_sum (in.codes - out.codes, totals.codes);
    const gint64 squares = running_sum (in.squares - out.squares, totals.squares);

    if (is_window)
      values[left] = gcf_score (
          &scoring, correlation, gcf_window_energy (double (codes), double (squares), per_pixel));
  }
}

__global__ void
find_peaks (const __grid_constant__ GcfPeakSearch search)
{
  const int x = thread_index ();
  GcfPeak peak;

  if (x >= search.scores.columns || !gcf_peak_at (&search, x, blockIdx.y, &peak))
    return;

  const int index = atomicAdd (&search.list->count, 1);
  if (index < search.capacity)
    search.list->peaks[index] = peak;
}

/* Threads that meet at a corner or share chroma write the same codes. */
__global__ void
draw_outline (const __grid_constant__ GcfPixels pixels, const GcfBox box)
{
  gcf_outline_draw (&pixels, box, thread_index ());
}

} // namespace

cudaError_t
gcf_cuda_launch_luma (const GcfLumaSource *source, const GcfLuma *luma, cudaStream_t stream)
{
  return launch (
      extract_luma, pixel_grid (luma->width, luma->height), THREADS, 0, stream, *source, *luma);
}

gsize
gcf_cuda_score_scratch_bytes (const GcfScoring *scoring)
{
  return sizeof (Sums) * scoring->luma.pitch * scoring->scores.rows;
}

cudaError_t
gcf_cuda_launch_score (const GcfScoring *scoring, gpointer scratch, cudaStream_t stream)
{
  const GcfLuma &luma = scoring->luma;
  const int n_bands = divide_up (scoring->scores.rows, BAND_HEIGHT);
  Sums *columns = static_cast<Sums *> (scratch);
  const cudaError_t result = launch (sum_columns, pixel_grid (luma.width, n_bands), THREADS, 0,
      stream, luma, scoring->scores, columns);

  if (result != cudaSuccess)
    return result;
  return launch (
      score_rows, divide_up (luma.height * WARP, THREADS), THREADS, 0, stream, *scoring, columns);
}

cudaError_t
gcf_cuda_launch_peaks (const GcfPeakSearch *search, cudaStream_t stream)
{
  /* All of the list is read back, so all of it is cleared. */
  const cudaError_t result = cudaMemsetAsync (
      search->list, 0, sizeof (GcfPeakList) + search->capacity * sizeof (GcfPeak), stream);

  if (result != cudaSuccess)
    return result;
  return launch (find_peaks, pixel_grid (search->scores.columns, search->scores.rows), THREADS, 0,
      stream, *search);
}

cudaError_t
gcf_cuda_launch_outline (const GcfPixels *pixels, GcfBox box, cudaStream_t stream)
{
  return launch (
      draw_outline, pixel_grid (MAX (box.width, box.height), 1), THREADS, 0, stream, *pixels, box);
}
