/* Overlap-save on tiles that never leave the multiprocessor: one launch from pixels to pixels.
 * Two tiles side by side are filtered as one complex tile. */

#include "lib/cuda/fft/runs.cuh"
#include "lib/cuda/fft/spectrum.cuh"
#include "lib/cuda/kernels.h"

using namespace gcf;

namespace
{

/* The pairs of tiles that cover the work. Lanes vary fastest, so that those which share a plane
 * read and write it while it is in the cache. */
struct Tiling {
  int good_x, good_y; /* results from a tile */
  int across, count;

  Tiling (const Work &work, int size)
      : good_x (round_down (
            size - work.reach_x.before - work.reach_x.after, divide_up (work.width, 2))),
        good_y (round_down (size - work.reach_y.before - work.reach_y.after, work.height)),
        across (divide_up (work.width, 2 * good_x)),
        count (across * divide_up (work.height, good_y) * work.n_lanes)
  {
  }

  /* As far as that takes no more tiles along @length. Round sizes store whole lines of memory, and
   * spare whole warps their stores. */
  static int round_down (int good, int length)
  {
    for (int unit = 32; unit >= 8; unit /= 2) {
      if (good >= unit && divide_up (length, good / unit * unit) == divide_up (length, good))
        return good / unit * unit;
    }
    return good;
  }
};

struct Tile {
  const Lane &lane;
  int x, y; /* of its first result */

  __device__ __forceinline__ Tile (const Work &work, const Tiling &tiling, int index)
      : lane (work.lanes[index % work.n_lanes]),
        x (index / work.n_lanes % tiling.across * 2 * tiling.good_x),
        y (index / work.n_lanes / tiling.across * tiling.good_y)
  {
  }

  /* The N values of a thread that has @column, from @row on, @dy rows apart. */
  template <int N, typename Value>
  __device__ __forceinline__ void load (float2 *values, const Work &work, const Tiling &tiling,
      int column, int row, int dy, SlotsOf<Value> slots) const
  {
    load_runs<N> (values, work, lane,
        { x + column - work.reach_x.before, y + row - work.reach_y.before, 0, dy, tiling.good_x },
        slots);
  }

  template <int N>
  __device__ __forceinline__ void store (
      float2 *values, const Work &work, const Tiling &tiling, int column, int row, int dy) const
  {
    store_runs<N> (values, work, lane, { x + column, y + row, 0, dy, tiling.good_x },
        x + tiling.good_x, y + tiling.good_y);
  }
};

/* 64 x 64. A thread holds a whole column, then a whole row, so there is one exchange each way and
 * no twiddle factor to load. */
namespace small
{

constexpr int SIZE = 64, PITCH = SIZE + 1;
constexpr size_t SHARED_BYTES = SIZE * PITCH * sizeof (float2);

struct Order {
  __device__ int2 operator() (int index) const
  {
    return { index / (2 * SIZE) * 2 + index % 2, index / 2 % SIZE };
  }
};

/* More blocks would leave too few registers for the loads. */
__global__ void
__launch_bounds__ (SIZE, 4) filter (const __grid_constant__ Work work, const Tiling tiling)
{
  extern __shared__ float2 shared[];
  const int thread = threadIdx.x;
  const Slots column = { shared + thread, PITCH }, row = { shared + thread * PITCH, 1 };
  const Tile tile (work, tiling, blockIdx.x);
  const float4 *spectrum = static_cast<const float4 *> (tile.lane.prepared) + thread;
  float2 values[SIZE];

  let_next_start ();
  tile.load<SIZE> (values, work, tiling, thread, 0, 1, column);

  /* Columns, rows, rows and columns share one copy of the transform, because four would not fit in
   * the instruction cache. Swapping the parts before and after turns it into the inverse. */
#pragma unroll 1
  for (int step = 0;; step++) {
    fft<SIZE, FORWARD> (values);
    if (step == 3)
      break;
    if (step == 1) {
#pragma unroll
      for (int i = 0; i < SIZE; i += 2) {
        const float4 two = __ldg (spectrum + i / 2 * SIZE);
        values[i] = swap_parts (values[i] * float2{ two.x, two.y });
        values[i + 1] = swap_parts (values[i + 1] * float2{ two.z, two.w });
      }
    } else {
      write_slots<SIZE> (values, column);
      __syncthreads ();
      read_slots<SIZE> (values, row);
      __syncthreads ();
    }
  }
#pragma unroll
  for (int i = 0; i < SIZE; i++)
    values[i] = swap_parts (values[i]);
  tile.store<SIZE> (values, work, tiling, thread, 0, 1);
  if (blockIdx.x == gridDim.x - 1)
    wait_for_previous ();
}

} // namespace small

/* 128 x 128, in three steps of 32 values a thread: 32 of y; the other 4 of y with 8 of x; the other
 * 16 of x. After the first, each band of four rows stays within half a warp, so warps need not wait
 * for each other, and one's arithmetic hides another's traffic.
 *
 * Shared memory holds a Value for each: the whole of it or, where there is less room, one part at a
 * time. */
namespace large
{

constexpr int SIZE = 128, VALUES = 32, THREADS = SIZE * SIZE / VALUES;
constexpr int BAND_ROWS = 4, RUNS = 8, RUN = 16; /* a row is 8 runs of 16 */
constexpr int RUN_PITCH = RUN + 1;

/* A warp has two bands, whose floats would otherwise meet in the same banks. */
template <typename Value>
constexpr int BAND_PITCH = (BAND_ROWS * RUNS * RUN_PITCH) +
    (sizeof (Value) == sizeof (float) ? RUN : 0);

template <typename Value>
constexpr size_t SHARED_BYTES = SIZE / BAND_ROWS *BAND_PITCH<Value> * sizeof (Value) +
    2 * SIZE * sizeof (float2);

struct Order {
  __device__ int2 operator() (int index) const
  {
    const int thread = index % THREADS, value = index / THREADS;
    const int run = thread % RUN + value / RUN * RUN;

    return { run % RUNS + RUNS * (value % RUN), thread / RUN + VALUES * (run / RUNS) };
  }
};

/* The middle step, on values[row of the band][run]. */
template <Direction D>
__device__ __forceinline__ void
transform_band (float2 *values, const float2 *twiddles, int band, int place)
{
  const auto turn_rows = [=] {
#pragma unroll
    for (int row = 1; row < BAND_ROWS; row++) {
      const float2 twiddle = twiddles[SIZE + band * BAND_ROWS + row];
#pragma unroll
      for (int run = 0; run < RUNS; run++)
        values[row * RUNS + run] =
            values[row * RUNS + run] * (D == FORWARD ? twiddle : conjugate (twiddle));
    }
  };
  const auto turn_runs = [=] {
#pragma unroll
    for (int run = 1; run < RUNS; run++) {
      const float2 twiddle = twiddles[run * RUN + place];
#pragma unroll
      for (int row = 0; row < BAND_ROWS; row++)
        values[row * RUNS + run] =
            values[row * RUNS + run] * (D == FORWARD ? twiddle : conjugate (twiddle));
    }
  };

  D == FORWARD ? turn_rows () : turn_runs ();
#pragma unroll
  for (int run = 0; run < RUNS; run++)
    fft<BAND_ROWS, D, RUNS> (values + run);
#pragma unroll
  for (int row = 0; row < BAND_ROWS; row++)
    fft<RUNS, D> (values + row * RUNS);
  D == FORWARD ? turn_runs () : turn_rows ();
}

/* With one block on a multiprocessor, nothing else would hide the wait for the next tile. */
__device__ __forceinline__ void
prefetch (const Work &work, const Tiling &tiling, int index)
{
  constexpr int THREADS_A_ROW = THREADS / SIZE;

  if (index >= tiling.count)
    return;

  const Tile tile (work, tiling, index);
  const GcfCudaWords &words = tile.lane.in;
  const int y = min (max (tile.y - work.reach_y.before + int (threadIdx.x) / THREADS_A_ROW, 0),
      tile.lane.height - 1);
  const int first = max (tile.x - work.reach_x.before, 0) * words.step;
  const int last =
      (min (tile.x + 2 * tiling.good_x + work.reach_x.after, tile.lane.width) - 1) * words.step;

  for (int offset = first + threadIdx.x % THREADS_A_ROW * LINE_BYTES; offset < last + LINE_BYTES;
       offset += THREADS_A_ROW * LINE_BYTES)
    prefetch_line (word_at (words, 0, y) + min (offset, last));
}

/* What a thread takes in each step. Loading has no registers to keep this in, so it is worked out
 * again afterwards. */
template <typename Value>
struct Place {
  int thread, x, y, band, place;
  SlotsOf<Value> column, across_runs;
  Value *runs;

  __device__ __forceinline__ explicit Place (Value *shared)
      : thread (fresh_thread_index ()), x (thread % SIZE), y (thread / SIZE), band (thread / RUN),
        place (thread % RUN), column{ shared + (y * RUNS + x / RUN) * RUN_PITCH + x % RUN,
          BAND_PITCH<Value> },
        across_runs{ shared + band * BAND_PITCH<Value> + place, RUN_PITCH },
        runs (shared + band * BAND_PITCH<Value> + place * RUN_PITCH)
  {
  }

  /* The slots of its two runs. */
  __device__ __forceinline__ Value &operator[] (int i) const
  {
    return runs[i / RUN * RUN * RUN_PITCH + i % RUN];
  }

  static __device__ __forceinline__ int fresh_thread_index ()
  {
    unsigned index;

    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
    return index % THREADS;
  }
};

/* Puts @values in the slots @to, and takes others from the slots @from. */
template <typename Value, typename To, typename From, typename Wait>
__device__ __forceinline__ void
exchange (float2 *values, const To &to, const From &from, Wait wait)
{
  constexpr int PARTS = sizeof (float2) / sizeof (Value);

#pragma unroll
  for (int part = 0; part < PARTS; part++) {
    if (part > 0)
      wait ();
#pragma unroll
    for (int i = 0; i < VALUES; i++)
      to[i] = reinterpret_cast<Value *> (values + i)[part];
    wait ();
#pragma unroll
    for (int i = 0; i < VALUES; i++)
      reinterpret_cast<Value *> (values + i)[part] = from[i];
  }
}

template <typename Value>
__global__ void
__launch_bounds__ (THREADS, 1) filter (const __grid_constant__ Work work, const Tiling tiling)
{
  extern __shared__ float2 twiddles[];
  Value *shared = reinterpret_cast<Value *> (twiddles + 2 * SIZE);
  const auto for_block = [] { __syncthreads (); };
  const auto for_warp = [] { __syncwarp (); };
  float2 values[VALUES];

  let_next_start ();
  if (threadIdx.x < 2 * SIZE)
    twiddles[threadIdx.x] =
        static_cast<const float2 *> (work.lanes[0].prepared)[SIZE * SIZE + threadIdx.x];

  for (int index = blockIdx.x; index < tiling.count; index += gridDim.x) {
    const Tile tile (work, tiling, index);
    const Place<Value> loading (shared);

    tile.load<VALUES> (values, work, tiling, loading.x, loading.y, BAND_ROWS, loading.column);

    const Place<Value> own (shared);
    const float2 *spectrum = static_cast<const float2 *> (tile.lane.prepared) + own.thread;

    fft<VALUES, FORWARD> (values);
    prefetch (work, tiling, index + gridDim.x);
    exchange<Value> (values, own.column, own.across_runs, for_block);
    transform_band<FORWARD> (values, twiddles, own.band, own.place);
    exchange<Value> (values, own.across_runs, own, for_warp);

#pragma unroll
    for (int first = 0; first < VALUES; first += RUN) {
      fft<RUN, FORWARD> (values + first);
#pragma unroll
      for (int i = first; i < first + RUN; i++)
        values[i] = values[i] * __ldg (spectrum + i * THREADS);
      fft<RUN, INVERSE> (values + first);
    }

    exchange<Value> (values, own, own.across_runs, for_warp);
    transform_band<INVERSE> (values, twiddles, own.band, own.place);
    exchange<Value> (values, own.across_runs, own.column, for_block);
    fft<VALUES, INVERSE> (values);
    tile.store<VALUES> (values, work, tiling, own.x, own.y, BAND_ROWS);
  }
  if (blockIdx.x == gridDim.x - 1)
    wait_for_previous ();
}

} // namespace large
} // namespace

gsize
gcf_cuda_tile_shared_bytes (gint size)
{
  return size == small::SIZE ? small::SHARED_BYTES : large::SHARED_BYTES<float>;
}

cudaError_t
gcf_cuda_prepare_tiles (
    gint size, const GcfCudaTaps *taps, gpointer scratch, gpointer prepared, cudaStream_t stream)
{
  if (size == small::SIZE)
    return prepare_spectrum (
        *taps, { size, 1 }, { size, 1 }, small::Order (), scratch, prepared, stream);
  return prepare_spectrum (*taps, { size, large::RUN }, { size, large::BAND_ROWS }, large::Order (),
      scratch, prepared, stream);
}

cudaError_t
gcf_cuda_launch_tiles (
    gint size, const GcfCudaWork *work, const GcfCudaLimits *limits, cudaStream_t stream)
{
  const Tiling tiling (*work, size);
  const Queue queue (stream, work->first_early);

  if (size == small::SIZE)
    return launch (
        small::filter, tiling.count, small::SIZE, small::SHARED_BYTES, queue, *work, tiling);

  const bool is_roomy = large::SHARED_BYTES<float2> <= limits->shared_bytes;
  return launch (is_roomy ? large::filter<float2> : large::filter<float>,
      MIN (tiling.count, limits->n_multiprocessors), large::THREADS,
      is_roomy ? large::SHARED_BYTES<float2> : large::SHARED_BYTES<float>, queue, *work, tiling);
}
