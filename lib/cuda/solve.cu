/* The middle of a solution on a periodic grid: transforms the columns of the target and the pull,
 * solves, and transforms back, in one go. cuFFT is as fast as memory along rows, but takes more
 * than twice that for columns, and would need a pass between its two. */

#include "lib/cuda/passes.cuh"
#include "lib/cuda/spectrum.cuh"

using namespace gcf;

namespace
{

using Heights = std::tuple<Length<16, 16>, Length<12, 24>, Length<16, 20>, Length<16, 24>,
    Length<16, 32>, Length<24, 24>, Length<20, 32>, Length<24, 32>, Length<32, 32>, Length<24, 48>,
    Length<32, 40>, Length<32, 48>, Length<32, 64>, Length<48, 48>, Length<40, 64>>;

/* A block takes the same columns of both planes, and neighbouring threads take one plane each. */
template <typename L>
struct Shape {
  static constexpr int COLUMNS = L::SIZE > 1280 ? 2 : GCF_CUDA_SOLVE_COLUMNS;
  static constexpr int LINES = 2 * COLUMNS, THREADS = LINES * L::FIRST;
  static constexpr int BLOCKS = blocks_that_fit (THREADS, L::SECOND > 32 ? 168 : 128);
  static constexpr size_t SHARED_BYTES = (LINES * L::PADDED + L::SIZE) * sizeof (float2);

  static_assert (THREADS % 32 == 0, "the two planes meet in shuffles of whole warps");
};

__device__ __forceinline__ float2
to_float2 (GcfBinValue value)
{
  return { value.re, value.im };
}

/* @value is one bin of the pull or of the target, and the next or previous thread has the other.
 * Returns that bin of the blur or of x. */
__device__ __forceinline__ float2
solve_bin (float2 value, bool of_pull, const GcfSolveFactors &factors)
{
  const float2 part =
      value * (of_pull ? float2{ factors.of_pull, 0 } : to_float2 (factors.of_target));
  const float2 x =
      part + float2{ __shfl_xor_sync (~0U, part.x, 1), __shfl_xor_sync (~0U, part.y, 1) };

  return of_pull ? x * to_float2 (factors.kernel) : x;
}

template <typename L>
__global__ void
__launch_bounds__ (Shape<L>::THREADS, Shape<L>::BLOCKS) solve_columns (
    const GcfSolveArguments solve, const float2 *__restrict__ kernel, float2 *rows, int pitch)
{
  constexpr int LINES = Shape<L>::LINES;
  extern __shared__ float2 shared[];
  float2 *const twiddles = shared + LINES * L::PADDED;

  const int line = threadIdx.x % LINES, task = threadIdx.x / LINES;
  const int x = blockIdx.x * Shape<L>::COLUMNS + line / 2, n_columns = solve.width / 2 + 1;
  const bool of_pull = line % 2 == 0;
  const bool reads = x < n_columns && (!of_pull || solve.has_pull);
  const bool writes = x < n_columns && (!of_pull || solve.wants_blur);
  float2 *const column = rows + size_t (of_pull ? 0 : L::SIZE) * pitch + x;

  for (int i = threadIdx.x; i < L::SIZE; i += Shape<L>::THREADS)
    twiddles[i] = conjugate (root_of_unity (i / L::SECOND * (i % L::SECOND), L::SIZE));
  __syncthreads ();

  for (int t = task; t < L::SECOND; t += L::FIRST) {
    const Slots slots = { shared + t * LINES + line, L::PITCH * LINES };
    float2 values[L::FIRST];

#pragma unroll
    for (int i = 0; i < L::FIRST; i++)
      values[i] = reads ? __ldcg (column + (t + i * L::SECOND) * pitch) : float2{};
    fft<L::FIRST, FORWARD> (values);
#pragma unroll
    for (int k = 0; k < L::FIRST; k++)
      slots[k] = k == 0 ? values[k] : values[k] * twiddles[k * L::SECOND + t];
  }
  __syncthreads ();

  {
    const Slots slots = { shared + task * L::PITCH * LINES + line, LINES };
    const float2 *response = kernel + task * n_columns + min (x, n_columns - 1);
    const float across = gcf_solve_roughness (min (x, n_columns - 1), solve.width);
    float2 values[L::SECOND];

    read_slots<L::SECOND> (values, slots);
    fft<L::SECOND, FORWARD> (values);
#pragma unroll
    for (int i = 0; i < L::SECOND; i++) {
      const float2 bin = __ldg (response + i * L::FIRST * n_columns);
      const float down = gcf_solve_roughness (task + i * L::FIRST, L::SIZE);

      values[i] = solve_bin (
          values[i], of_pull, gcf_solve_factors (&solve, { bin.x, bin.y }, across + down));
    }
    fft<L::SECOND, INVERSE> (values);
    write_slots<L::SECOND> (values, slots);
  }
  __syncthreads ();

  for (int t = task; t < L::SECOND && writes; t += L::FIRST) {
    const Slots slots = { shared + t * LINES + line, L::PITCH * LINES };
    float2 values[L::FIRST];

#pragma unroll
    for (int k = 0; k < L::FIRST; k++)
      values[k] = k == 0 ? slots[k] : slots[k] * conjugate (twiddles[k * L::SECOND + t]);
    fft<L::FIRST, INVERSE> (values);
#pragma unroll
    for (int i = 0; i < L::FIRST; i++)
      column[(t + i * L::SECOND) * pitch] = values[i];
  }
}

struct Variant {
  int height, columns, threads;
  size_t shared_bytes;
  void (*kernel) (GcfSolveArguments, const float2 *, float2 *, int);
};

template <typename... L>
std::array<Variant, sizeof...(L)>
list_variants (std::tuple<L...>)
{
  return { Variant{ L::SIZE, Shape<L>::COLUMNS, Shape<L>::THREADS, Shape<L>::SHARED_BYTES,
      solve_columns<L> }... };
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
gcf_cuda_launch_solve (const GcfSolution *solution, gfloat *rows, gint pitch, cudaStream_t stream)
{
  const GcfSolveArguments &solve = solution->arguments;
  const Variant variant = find_variant (solve.height);

  return launch (variant.kernel, divide_up (solve.width / 2 + 1, variant.columns), variant.threads,
      variant.shared_bytes, stream, solve, reinterpret_cast<const float2 *> (solution->kernel),
      reinterpret_cast<float2 *> (rows), pitch);
}
