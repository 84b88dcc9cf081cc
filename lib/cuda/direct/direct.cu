/* Small kernels, as sums of products. A thread walks down a strip, reads each row once, and keeps
 * the unfinished sums of the rows that the window covers in its registers. */

#include "lib/cuda/direct/rows.cuh"
#include "lib/cuda/launch.cuh"

#include <algorithm>
#include <atomic>
#include <iterator>

using namespace gcf;

namespace
{

constexpr int THREADS = 128;

/* The part of the lanes that a launch covers, as strips of one thread each. */
struct Strips {
  int first_lane;
  int first_x, across;
  int rows;
};

/* Adds a row to every sum that it is part of. The sums move up one place as they do, for free, and
 * sums[0] is then finished. */
template <int SIZE, bool SEPARABLE, int OUTPUTS, int LANES>
__device__ __forceinline__ void
add_row (float (&sums)[SIZE][OUTPUTS], const float *values, const float *weights)
{
  const auto weigh = [=] (const float *row, int output, float sum, bool first) {
#pragma unroll
    for (int i = 0; i < SIZE; i++)
      sum = first && i == 0 ? row[0] * values[output]
                            : fmaf (row[i], values[output + i * LANES], sum);
    return sum;
  };

#pragma unroll
  for (int output = 0; output < OUTPUTS; output++) {
    const float across = SEPARABLE ? weigh (weights, output, 0, true) : 0;
#pragma unroll
    for (int j = 0; j < SIZE; j++) {
      const int row = SIZE - 1 - j;
      const float so_far = row > 0 ? sums[j + 1][output] : 0;
      sums[j][output] = SEPARABLE ? fmaf (weights[SIZE + row], across, so_far)
                                  : weigh (weights + row * SIZE, output, so_far, row == 0);
    }
  }
}

template <typename Rows, int SIZE, bool SEPARABLE>
__global__ void
__launch_bounds__ (THREADS) filter (const __grid_constant__ Work work,
    const __grid_constant__ GcfCudaWindow window, const Strips strips)
{
  constexpr int OUTPUTS = Rows::PIXELS * Rows::LANES;
  const Lane *lanes = &work.lanes[strips.first_lane + blockIdx.y * Rows::LANES];
  const int strip = blockIdx.x * THREADS + threadIdx.x,
            first_y = strip / strips.across * strips.rows;
  const int n_rows = min (strips.rows, lanes->height - first_y), n_inputs = n_rows + SIZE - 1,
            top = first_y - window.top;

  let_next_start ();
  if (n_rows <= 0)
    return;

  const Rows rows (work, lanes, strips.first_x + strip % strips.across * Rows::PIXELS, window.left);
  typename Rows::Fetched ahead[Rows::AHEAD];
  float sums[SIZE][OUTPUTS] = {};

#pragma unroll
  for (int i = 0; i < Rows::AHEAD; i++)
    ahead[i] = rows.fetch (top + i);

#pragma unroll 1
  for (int done = 0; done < n_inputs; done += Rows::AHEAD) {
#pragma unroll
    for (int i = 0; i < Rows::AHEAD; i++) {
      const int input = done + i;
      float values[(Rows::PIXELS + SIZE - 1) * Rows::LANES];

      rows.unpack (ahead[i], values);
      ahead[i] = rows.fetch (top + min (input + Rows::AHEAD, n_inputs - 1));
      add_row<SIZE, SEPARABLE, OUTPUTS, Rows::LANES> (sums, values, window.weights);
      if (input >= SIZE - 1 && input < n_inputs)
        rows.store (first_y + input - (SIZE - 1), sums[0]);
    }
  }
  if (strip == 0)
    wait_for_previous ();
}

/* Lanes that share a window, and what they are launched with. */
struct Batch {
  const Work &work;
  const GcfCudaWindow &window;
  int first_lane, n_lanes;
  const GcfCudaLimits &limits;
  cudaStream_t stream;
};

/* Filters whole strips from column *@x on, and moves it past them. Each strip reads SIZE - 1 rows
 * more than it writes, so strips are as tall as still gives every multiprocessor its fill. */
template <typename Rows, int SIZE, bool SEPARABLE>
cudaError_t
launch_strips (const Batch &batch, int *x)
{
  constexpr auto kernel = filter<Rows, SIZE, SEPARABLE>;
  const int across = (batch.work.width - *x) / Rows::PIXELS, n_planes = batch.n_lanes / Rows::LANES;
  static std::atomic<int> known_blocks; /* asking takes as long as a launch */
  int blocks_each = known_blocks;

  if (across == 0)
    return cudaSuccess;
  if (blocks_each == 0) {
    if (const cudaError_t result =
            cudaOccupancyMaxActiveBlocksPerMultiprocessor (&blocks_each, kernel, THREADS, 0))
      return result;
    known_blocks = blocks_each;
  }

  /* A large window keeps a multiprocessor busy with few threads, which allows taller strips. */
  if (SIZE >= 7 && Rows::PIXELS > 1)
    blocks_each = std::min (blocks_each, 3);

  const int threads_a_plane = blocks_each * batch.limits.n_multiprocessors / n_planes * THREADS;
  const int rows =
      std::max (divide_up (batch.work.height, std::max (threads_a_plane / across, 1)), SIZE + 1);
  const Strips strips = { batch.first_lane, *x, across, rows };
  const dim3 grid (divide_up (across * divide_up (batch.work.height, rows), THREADS), n_planes);

  *x += across * Rows::PIXELS;
  return launch (kernel, grid, THREADS, 0, Queue (batch.stream, batch.work.first_early), batch.work,
      batch.window, strips);
}

bool
is_aligned (const Lane &lane, int skipped)
{
  const uintptr_t starts = uintptr_t (lane.in.data - skipped) | uintptr_t (lane.out.data - skipped);

  return (starts | lane.in.stride | lane.out.stride) % 16 == 0;
}

/* The words in a pixel if the batch suits PackedRows, else 0. */
int
count_packed_words (const Batch &batch)
{
  const Work &work = batch.work;
  const Lane *lanes = &work.lanes[batch.first_lane];
  const int bytes = work.stores == GCF_CUDA_BYTES ? 1 : 2, step = lanes->in.step;

  if (work.loads != work.stores || work.loads == GCF_CUDA_FLOATS ||
      batch.window.left != batch.window.size / 2 || (step != 1 && step != 2 && step != 4))
    return 0;

  const int words = step / bytes, n_together = std::min (words, 3);
  if (batch.n_lanes % n_together != 0 || (words == 4) != (lanes->extra_in.data != nullptr))
    return 0;
  for (int i = 0; i < batch.n_lanes; i++) {
    const Lane &first = lanes[i - i % n_together];

    if (lanes[i].in.step != step || lanes[i].in.data != first.in.data + i % n_together * bytes ||
        !is_aligned (first, words == 4 && uintptr_t (first.in.data) % 4 == 1))
      return 0;
  }
  return words;
}

/* Only shorts under the smallest window, which wait for memory, gain from a plain form. */
template <int SIZE, bool SEPARABLE, int WORDS>
cudaError_t
launch_packed (const Batch &batch, int *x)
{
  if (batch.work.stores == GCF_CUDA_BYTES)
    return launch_strips<PackedRows<SIZE, uint8_t, WORDS>, SIZE, SEPARABLE> (batch, x);
  if (is_plain (batch.work))
    return launch_strips<PackedRows<SIZE, uint16_t, WORDS, SIZE == 3>, SIZE, SEPARABLE> (batch, x);
  return launch_strips<PackedRows<SIZE, uint16_t, WORDS>, SIZE, SEPARABLE> (batch, x);
}

template <int SIZE, bool SEPARABLE>
cudaError_t
launch_window (const Batch &batch)
{
  const int words = count_packed_words (batch);
  cudaError_t result = cudaSuccess;
  int x = 0;

  if (words == 1)
    result = launch_packed<SIZE, SEPARABLE, 1> (batch, &x);
  else if (words == 2)
    result = launch_packed<SIZE, SEPARABLE, 2> (batch, &x);
  else if (words == 4)
    result = launch_strips<PackedRows<SIZE, uint8_t, 4>, SIZE, SEPARABLE> (batch, &x);
  return result != cudaSuccess ? result : launch_strips<AnyRows<SIZE>, SIZE, SEPARABLE> (batch, &x);
}

constexpr struct {
  int size;
  bool separable;
  cudaError_t (*launch) (const Batch &);
} windows[] = {
  { 3, false, launch_window<3, false> },
  { 5, false, launch_window<5, false> },
  { 7, false, launch_window<7, false> },
  { GCF_CUDA_MAX_DIRECT, false, launch_window<GCF_CUDA_MAX_DIRECT, false> },
  { 7, true, launch_window<7, true> },
  { 11, true, launch_window<11, true> },
  { GCF_CUDA_MAX_SEPARABLE, true, launch_window<GCF_CUDA_MAX_SEPARABLE, true> },
};

const auto *
find_window (int least, bool separable)
{
  const auto *found = std::find_if (std::begin (windows), std::end (windows),
      [=] (const auto &window) { return window.separable == separable && window.size >= least; });

  return found == std::end (windows) ? nullptr : found;
}

} // namespace

gint
gcf_cuda_window_size (gint least, gboolean separable)
{
  const auto *window = find_window (least, separable);

  return window ? window->size : 0;
}

cudaError_t
gcf_cuda_launch_direct (const GcfCudaWork *work, const GcfCudaLimits *limits, cudaStream_t stream)
{
  Work sorted = *work;
  Lane *const begin = sorted.lanes, *const end = begin + sorted.n_lanes;
  cudaError_t result = cudaSuccess;

  /* So that lanes with one window are together, and those of one plane in memory's order. */
  std::sort (begin, end, [] (const Lane &a, const Lane &b) {
    return std::pair (uintptr_t (a.prepared), uintptr_t (a.in.data)) <
        std::pair (uintptr_t (b.prepared), uintptr_t (b.in.data));
  });
  for (Lane *first = begin, *next; first < end && result == cudaSuccess; first = next) {
    const auto &window = *static_cast<const GcfCudaWindow *> (first->prepared);

    next = std::find_if (
        first, end, [=] (const Lane &lane) { return lane.prepared != first->prepared; });
    result =
        find_window (window.size, window.separable)
            ->launch ({ sorted, window, int (first - begin), int (next - first), *limits, stream });
  }
  return result;
}
