/* The GPU's GcfWindowScores. A window's sums are running sums: down the columns in one kernel, and
 * along the rows in the next. */

#include "lib/graph/define.h"
#include "lib/jobs/match/reductions.h"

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
sum_columns (const GcfWindowScores windows, Sums *__restrict__ columns)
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
sum_rows (const GcfWindowScores windows, const Sums *__restrict__ columns, int stretch)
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

} // namespace

GCF_DEFINE_CODE (window_scores, GcfWindowScores)
{
  const GcfWindowScores windows = gcf_window_scores_of (call);
  const GcfCuda *cuda = gcf_cuda (backend);
  const int width = windows.input.width, n_rows = gcf_count_window_rows (&windows);
  const int stretch = MAX (STRETCH, 2 * windows.window_width);
  g_autoptr (GcfBlock) sums = gcf_pool_take (cuda->scratch, sizeof (Sums) * width * n_rows, error);

  return sums &&
      gcf_cuda_check (launch (sum_columns, pixel_grid (width, divide_up (n_rows, BAND_HEIGHT)),
                          THREADS, 0, cuda->compute, windows, static_cast<Sums *> (sums->data)),
          "summing windows", error) &&
      gcf_cuda_check (
          launch (sum_rows, pixel_grid (windows.input.height * WARP, divide_up (width, stretch)),
              THREADS, 0, cuda->compute, windows, static_cast<Sums *> (sums->data), stretch),
          "summing windows", error);
}
