/* The middle of the three passes: transforms columns, multiplies and transforms back, in one go. */

#include "lib/cuda/fft/passes.cuh"
#include "lib/cuda/fft/spectrum.cuh"

using namespace gcf;

namespace
{

template <typename L>
struct Shape {
  /* Four columns are a whole sector of memory; more are better while they fit. */
  static constexpr int COLUMNS = L::SIZE > 1024 ? 4 : (L::SIZE > 512 ? 8 : 16);
  static constexpr int THREADS = COLUMNS * L::FIRST;
  static constexpr int BLOCKS = blocks_that_fit (THREADS, L::REGISTERS);
  static constexpr size_t SHARED_BYTES = COLUMNS * L::PADDED * sizeof (float2);
};

/* Each block's columns lie together. */
struct Order {
  int columns, size_y;

  __device__ int2 operator() (int index) const
  {
    return { index / (columns * size_y) * columns + index % columns, index / columns % size_y };
  }
};

template <typename L>
__global__ void
__launch_bounds__ (Shape<L>::THREADS, Shape<L>::BLOCKS)
    filter_columns (const __grid_constant__ GcfCudaPasses passes, const __grid_constant__ Work work)
{
  constexpr int COLUMNS = Shape<L>::COLUMNS;
  extern __shared__ float2 shared[];

  /* Blocks that multiply by the same part of a large spectrum run together, and find it in the
   * cache. A small one stays there anyway. Then they go up from the bottom, and so start on the
   * rows that were written last, and end on those that are read first. */
  const int n_uses = passes.n_segments * passes.n_items, n_strips = passes.size_x / COLUMNS;
  const int use = passes.upwards ? n_uses - 1 - blockIdx.x / n_strips : blockIdx.x % n_uses;
  const int strip = passes.upwards ? blockIdx.x % n_strips : blockIdx.x / n_uses;
  const Item item (passes, work, use % passes.n_items);
  const int height = item.lane.height, pitch = passes.size_x;
  const int good_y = L::SIZE - work.reach_y.before - work.reach_y.after,
            first_y = use / passes.n_items * good_y;
  const int place = threadIdx.x % COLUMNS, x = strip * COLUMNS + place;
  const GcfBorder border = work.border;
  const Fold down (border, height, work.reach_y);

  wait_for_previous ();
  let_next_start ();

  for (int t = threadIdx.x / COLUMNS; t < L::SECOND; t += L::FIRST) {
    const float2 *in = reinterpret_cast<const float2 *> (passes.transformed) + item.offset + x;
    const Slots column = { shared + t * COLUMNS + place, L::PITCH * COLUMNS };
    const int y = first_y + t - work.reach_y.before;
    float2 values[L::FIRST];

    /* As an unsigned number the constant's -1 is large, so the minimum is the row that stands for
     * it. */
    const auto fetch = [=] (int row) {
      return __ldcg (in + min (unsigned (row), unsigned (height)) * pitch);
    };

    if (down.works) {
#pragma unroll
      for (int i = 0; i < L::FIRST; i++)
        values[i] = fetch (down (y + i * L::SECOND));
    } else {
#pragma unroll 1
      for (int i = 0; i < L::FIRST; i++)
        column[i] = fetch (gcf_border_index (border, y + i * L::SECOND, height));
      read_slots<L::FIRST> (values, column);
    }
    L::first_step (values, item.twiddles_y, t, column);
  }
  __syncthreads ();

  {
    const Slots row = { shared + threadIdx.x / COLUMNS * L::PITCH * COLUMNS + place, COLUMNS };
    const float2 *spectrum = item.spectrum + strip * COLUMNS * L::SIZE + threadIdx.x;
    float2 values[L::SECOND];

    read_slots<L::SECOND> (values, row);
    fft<L::SECOND, FORWARD> (values);
#pragma unroll
    for (int i = 0; i < L::SECOND; i++)
      values[i] = values[i] * __ldg (spectrum + i * Shape<L>::THREADS);
    fft<L::SECOND, INVERSE> (values);
    write_slots<L::SECOND> (values, row);
  }
  __syncthreads ();

  for (int t = threadIdx.x / COLUMNS; t < L::SECOND; t += L::FIRST) {
    float2 *out = reinterpret_cast<float2 *> (passes.filtered) + item.offset +
        size_t (first_y + t) * pitch + x;
    const int n_rows = min (good_y, height - first_y) - t;
    float2 values[L::FIRST];

    L::undo_first_step (
        values, item.twiddles_y, t, { shared + t * COLUMNS + place, L::PITCH * COLUMNS });
#pragma unroll
    for (int i = 0; i < L::FIRST; i++) {
      if (i * L::SECOND < n_rows)
        out[i * L::SECOND * pitch] = values[i];
    }
  }
}

Axis
axis_of (int size)
{
  return { size, with_length (size, [] (auto length) { return length.SECOND; }) };
}

} // namespace

gsize
gcf_cuda_columns_shared_bytes (gint size_y)
{
  return with_length (size_y, [] (auto length) { return Shape<decltype (length)>::SHARED_BYTES; });
}

cudaError_t
gcf_cuda_prepare_passes (gint size_x, gint size_y, const GcfCudaTaps *taps, gpointer scratch,
    gpointer prepared, cudaStream_t stream)
{
  const Order order = {
    with_length (size_y, [] (auto length) { return Shape<decltype (length)>::COLUMNS; }), size_y
  };

  return prepare_spectrum (
      *taps, axis_of (size_x), axis_of (size_y), order, scratch, prepared, stream);
}

cudaError_t
gcf_cuda_launch_columns (const GcfCudaPasses *passes, const GcfCudaWork *work, cudaStream_t stream)
{
  return with_length (passes->size_y, [=] (auto length) {
    using L = decltype (length);
    const int n_blocks = passes->size_x / Shape<L>::COLUMNS * passes->n_segments * passes->n_items;

    return launch (filter_columns<L>, n_blocks, Shape<L>::THREADS, Shape<L>::SHARED_BYTES,
        Queue (stream, work->later_early), *passes, *work);
  });
}
