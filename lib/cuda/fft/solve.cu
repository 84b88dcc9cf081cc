/* The middle of a solution on a periodic grid: transforms the columns of the target and the pull,
 * solves, and transforms back, in one go. cuFFT is as fast as memory along rows, but takes more
 * than twice that for columns, and would need a pass between its two. */

#include "lib/cuda/fft/spectrum.cuh"

#include <array>
#include <tuple>

using namespace gcf;

namespace
{

/* A block takes a whole sector of memory from each row. Half of that takes nearly twice as long. */
constexpr int COLUMNS = 4;

/* A block's columns are transformed in shared memory, in steps of these three lengths. Short steps
 * leave registers for many threads, which a frame's few columns would not otherwise give. */
template <int FIRST_, int SECOND_, int THIRD_>
struct Height {
  static constexpr int FIRST = FIRST_, SECOND = SECOND_, THIRD = THIRD_;
  static constexpr int SIZE = FIRST * SECOND * THIRD;
  static constexpr int THREADS = COLUMNS * SIZE / MAX (FIRST, SECOND);

  /* A gap after each run of the third step keeps its threads in different banks. */
  static constexpr int SLOTS = COLUMNS * SIZE / THIRD * (THIRD + 1);
  static constexpr size_t SHARED_BYTES = SLOTS * sizeof (float4) + SIZE * sizeof (float2);
};

using Heights = std::tuple<Height<8, 8, 4>, Height<6, 6, 8>, Height<10, 8, 4>, Height<8, 6, 8>,
    Height<8, 8, 8>, Height<6, 12, 8>, Height<10, 8, 8>, Height<12, 8, 8>, Height<16, 8, 8>,
    Height<12, 12, 8>, Height<16, 10, 8>, Height<16, 12, 8>, Height<16, 16, 8>, Height<16, 12, 12>,
    Height<16, 20, 8>>;

/* N samples of one column, in both planes. */
template <int N>
struct Samples {
  float2 pull[N], target[N];

  __device__ __forceinline__ void read (const float4 *slots, int stride)
  {
#pragma unroll
    for (int i = 0; i < N; i++) {
      const float4 slot = slots[i * stride];

      pull[i] = make_float2 (slot.x, slot.y);
      target[i] = make_float2 (slot.z, slot.w);
    }
  }

  __device__ __forceinline__ void write (float4 *slots, int stride) const
  {
#pragma unroll
    for (int i = 0; i < N; i++)
      slots[i * stride] = make_float4 (pull[i].x, pull[i].y, target[i].x, target[i].y);
  }

  template <Direction D>
  __device__ __forceinline__ void transform ()
  {
    fft<N, D> (pull);
    fft<N, D> (target);
  }

  /* By the twiddle factors that lie @stride apart. */
  template <Direction D>
  __device__ __forceinline__ void turn (const float2 *roots, int stride)
  {
#pragma unroll
    for (int i = 1; i < N; i++) {
      const float2 root = D == FORWARD ? conjugate (roots[i * stride]) : roots[i * stride];

      pull[i] = pull[i] * root;
      target[i] = target[i] * root;
    }
  }
};

/* One thread's part in one column. It takes every TASKS-th task of each step. */
template <typename H>
struct Column {
  static constexpr int TASKS = H::THREADS / COLUMNS, ROWS_APART = H::SECOND * H::THIRD;
  static constexpr int SECOND_STRIDE = (H::THIRD + 1) * COLUMNS;
  static constexpr int FIRST_STRIDE = H::SECOND * SECOND_STRIDE;

  const GcfSolveArguments &solve;
  float2 *pull, *target; /* which become the blur and x */
  int pitch, first_task;
  float4 *slots;
  const float2 *roots;

  __device__ __forceinline__ float4 *slot (int row) const
  {
    return slots + (row + row / H::THIRD) * COLUMNS;
  }

  __device__ __forceinline__ void load () const
  {
    for (int task = first_task; task < ROWS_APART; task += TASKS) {
      Samples<H::FIRST> samples;

#pragma unroll
      for (int i = 0; i < H::FIRST; i++) {
        const int at = (task + i * ROWS_APART) * pitch;

        samples.pull[i] = solve.has_pull ? __ldcg (pull + at) : float2{};
        samples.target[i] = __ldcg (target + at);
      }
      samples.template transform<FORWARD> ();
      samples.template turn<FORWARD> (roots, task);
      samples.write (slot (task), FIRST_STRIDE);
    }
  }

  template <Direction D>
  __device__ __forceinline__ void second_step () const
  {
    for (int task = first_task; task < H::FIRST * H::THIRD; task += TASKS) {
      float4 *first = slot (task / H::THIRD * ROWS_APART + task % H::THIRD);
      Samples<H::SECOND> samples;

      samples.read (first, SECOND_STRIDE);
      if (D == INVERSE)
        samples.template turn<D> (roots, task % H::THIRD * H::FIRST);
      samples.template transform<D> ();
      if (D == FORWARD)
        samples.template turn<D> (roots, task % H::THIRD * H::FIRST);
      samples.write (first, SECOND_STRIDE);
    }
  }

  /* The third step, there and back. @kernel is at this column, which is @x. */
  __device__ __forceinline__ void solve_bins (const float2 *kernel, int x) const
  {
    constexpr int BINS_APART = H::FIRST * H::SECOND;
    const float across = gcf_solve_roughness (x, solve.width);

    for (int task = first_task; task < BINS_APART; task += TASKS) {
      const int first_bin = task / H::SECOND + task % H::SECOND * H::FIRST;
      float2 responses[H::THIRD];
      Samples<H::THIRD> samples;

#pragma unroll
      for (int i = 0; i < H::THIRD; i++)
        responses[i] = __ldcs (kernel + (first_bin + i * BINS_APART) * pitch);
      samples.read (slot (task * H::THIRD), COLUMNS);
      samples.template transform<FORWARD> ();
#pragma unroll
      for (int i = 0; i < H::THIRD; i++) {
        const float2 pull = samples.pull[i], target = samples.target[i];
        const GcfSolvedBin bin = gcf_solve_bin (&solve, { responses[i].x, responses[i].y },
            across + gcf_solve_roughness (first_bin + i * BINS_APART, H::SIZE),
            { target.x, target.y }, { pull.x, pull.y });

        samples.pull[i] = make_float2 (bin.blur.re, bin.blur.im);
        samples.target[i] = make_float2 (bin.x.re, bin.x.im);
      }
      samples.template transform<INVERSE> ();
      samples.write (slot (task * H::THIRD), COLUMNS);
    }
  }

  __device__ __forceinline__ void store () const
  {
    for (int task = first_task; task < ROWS_APART; task += TASKS) {
      Samples<H::FIRST> samples;

      samples.read (slot (task), FIRST_STRIDE);
      samples.template turn<INVERSE> (roots, task);
      samples.template transform<INVERSE> ();
#pragma unroll
      for (int i = 0; i < H::FIRST; i++) {
        const int at = (task + i * ROWS_APART) * pitch;

        if (solve.wants_blur)
          pull[at] = samples.pull[i];
        target[at] = samples.target[i];
      }
    }
  }
};

template <typename H>
__global__ void
__launch_bounds__ (H::THREADS, H::FIRST > 12 ? 1 : 768 / H::THREADS) solve_columns (
    const __grid_constant__ GcfSolveArguments solve, const float2 *kernel, float2 *rows)
{
  extern __shared__ float4 slots[];
  float2 *roots = reinterpret_cast<float2 *> (slots + H::SLOTS);

  /* Threads past the last column repeat it, but for storing it. */
  const int place = threadIdx.x % COLUMNS, own = blockIdx.x * COLUMNS + place;
  const int pitch = solve.width / 2 + 1, x = min (own, pitch - 1);
  const Column<H> column = { solve, rows + x, rows + H::SIZE * pitch + x, pitch,
    int (threadIdx.x / COLUMNS), slots + place, roots };

  for (int i = threadIdx.x; i < H::SIZE; i += H::THREADS)
    roots[i] = root_of_unity (i, H::SIZE);
  __syncthreads ();
  wait_for_previous ();
  column.load ();
  __syncthreads ();
  column.template second_step<FORWARD> ();
  __syncthreads ();
  column.solve_bins (kernel + x, x);
  __syncthreads ();
  column.template second_step<INVERSE> ();
  __syncthreads ();
  if (own == x)
    column.store ();
}

struct Variant {
  int height, threads;
  size_t shared_bytes;
  void (*kernel) (GcfSolveArguments, const float2 *, float2 *);
};

template <typename... H>
std::array<Variant, sizeof...(H)>
list_variants (std::tuple<H...>)
{
  return { Variant{ H::SIZE, H::THREADS, H::SHARED_BYTES, solve_columns<H> }... };
}

/* Its kernel is NULL if there is none. */
Variant
find_variant (int height)
{
  for (const Variant &variant : list_variants (Heights ())) {
    if (variant.height == height)
      return variant;
  }
  return {};
}

} // namespace

gboolean
gcf_cuda_can_launch_solve (gint height, const GcfCudaLimits *limits)
{
  const Variant variant = find_variant (height);

  return variant.kernel && variant.shared_bytes <= limits->shared_bytes;
}

cudaError_t
gcf_cuda_launch_solve (
    const GcfSolution *solution, gfloat *rows, const GcfCudaLimits *limits, cudaStream_t stream)
{
  const GcfSolveArguments &solve = solution->arguments;
  const Variant variant = find_variant (solve.height);

  return launch (variant.kernel, divide_up (solve.width / 2 + 1, COLUMNS), variant.threads,
      variant.shared_bytes, Queue (stream, limits->launches_early), solve,
      reinterpret_cast<const float2 *> (solution->kernel), reinterpret_cast<float2 *> (rows));
}
