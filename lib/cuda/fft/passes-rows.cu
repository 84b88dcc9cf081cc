/* The first and the last of the three passes: from pixels to transformed rows, and back.
 * Only the frame's own rows are transformed. Those of the border repeat them, so the column pass
 * just reads some twice. */

#include "lib/cuda/fft/passes.cuh"

using namespace gcf;

namespace
{

template <typename L>
struct Shape {
  /* Enough rows to fill whole warps in the second step, which has FIRST tasks a row. */
  static constexpr int ROWS = L::FIRST % 32 == 0
      ? (L::SIZE > 1536 ? 64 : 128) / L::FIRST
      : (L::FIRST % 16 == 0 && L::SIZE > 1536 ? 2 : (L::FIRST == 40 ? 3 : 8));
  static constexpr int THREADS = divide_up (ROWS * L::FIRST, 32) * 32;
  static constexpr int BLOCKS = blocks_that_fit (THREADS, L::REGISTERS);
  static constexpr size_t SHARED_BYTES = ROWS * L::PADDED * sizeof (float2);
};

/* Under a constant border, the row after the last stands for all those outside. */
__host__ __device__ __forceinline__ int
rows_to_transform (const Work &work, int height)
{
  return height +
      (work.border == GCF_BORDER_CONSTANT && work.reach_y.before + work.reach_y.after > 0);
}

template <typename L, bool PLAIN>
__global__ void
__launch_bounds__ (Shape<L>::THREADS, Shape<L>::BLOCKS)
    forward_rows (const __grid_constant__ GcfCudaPasses passes, const __grid_constant__ Work work)
{
  extern __shared__ float2 shared[];
  const Item item (passes, work, blockIdx.x);
  const int first_row = blockIdx.y * Shape<L>::ROWS;
  const int n_rows = min (Shape<L>::ROWS, rows_to_transform (work, item.lane.height) - first_row);

  wait_for_previous ();
  let_next_start ();
  for (int task = threadIdx.x; task < n_rows * L::SECOND; task += Shape<L>::THREADS) {
    const int row = task / L::SECOND, t = task % L::SECOND;
    const Slots column = { shared + row * L::PADDED + t, L::PITCH };
    const int y = first_row + row < item.lane.height ? first_row + row : -1;
    float2 values[L::FIRST];

    load_runs<L::FIRST, PLAIN> (values, work, item.lane,
        { item.x + t - work.reach_x.before, y, L::SECOND, 0, item.good_x }, column);
    L::first_step (values, item.twiddles_x, t, column);
  }
  __syncthreads ();

  const int row = threadIdx.x / L::FIRST, k = threadIdx.x % L::FIRST;
  if (row < n_rows) {
    float2 *out = reinterpret_cast<float2 *> (passes.transformed) + item.offset +
        size_t (first_row + row) * L::SIZE + k;
    float2 values[L::SECOND];

    read_slots<L::SECOND> (values, { shared + row * L::PADDED + k * L::PITCH, 1 });
    fft<L::SECOND, FORWARD> (values);
    write_slots<L::SECOND> (values, { out, L::FIRST });
  }
}

template <typename L, bool PLAIN>
__global__ void
__launch_bounds__ (Shape<L>::THREADS, Shape<L>::BLOCKS)
    inverse_rows (const __grid_constant__ GcfCudaPasses passes, const __grid_constant__ Work work)
{
  extern __shared__ float2 shared[];
  const Item item (passes, work, blockIdx.x);
  const int first_row = blockIdx.y * Shape<L>::ROWS;
  const int n_rows = min (Shape<L>::ROWS, item.lane.height - first_row);

  wait_for_previous ();
  let_next_start ();
  if (const int row = threadIdx.x / L::FIRST, k = threadIdx.x % L::FIRST; row < n_rows) {
    const float2 *in = reinterpret_cast<const float2 *> (passes.filtered) + item.offset +
        size_t (first_row + row) * L::SIZE + k;
    float2 values[L::SECOND];

#pragma unroll
    for (int i = 0; i < L::SECOND; i++)
      values[i] = __ldcs (in + i * L::FIRST);
    fft<L::SECOND, INVERSE> (values);
    write_slots<L::SECOND> (values, { shared + row * L::PADDED + k * L::PITCH, 1 });
  }
  __syncthreads ();

  for (int task = threadIdx.x; task < n_rows * L::SECOND; task += Shape<L>::THREADS) {
    const int row = task / L::SECOND, t = task % L::SECOND;
    const Slots column = { shared + row * L::PADDED + t, L::PITCH };
    float2 values[L::FIRST];

    L::undo_first_step (values, item.twiddles_x, t, column);
    store_runs<L::FIRST, PLAIN> (values, work, item.lane,
        { item.x + t, first_row + row, L::SECOND, 0, item.good_x }, item.x + item.good_x,
        item.lane.height);
  }
}

} // namespace

gint
gcf_cuda_passes_length (gint index)
{
  const auto sizes = std::apply (
      [] (auto... lengths) { return std::array<int, sizeof...(lengths)>{ lengths.SIZE... }; },
      Lengths ());

  return size_t (index) < sizes.size () ? sizes[index] : 0;
}

cudaError_t
gcf_cuda_launch_rows (
    const GcfCudaPasses *passes, const GcfCudaWork *work, gboolean inverse, cudaStream_t stream)
{
  return with_length (passes->size_x, [=] (auto length) {
    using L = decltype (length);
    const dim3 grid (
        passes->n_items, divide_up (rows_to_transform (*work, work->height), Shape<L>::ROWS));
    const auto plain = inverse ? inverse_rows<L, true> : forward_rows<L, true>;
    const auto general = inverse ? inverse_rows<L, false> : forward_rows<L, false>;

    return launch (is_plain (*work) ? plain : general, grid, Shape<L>::THREADS,
        Shape<L>::SHARED_BYTES, Queue (stream, work->later_early), *passes, *work);
  });
}
