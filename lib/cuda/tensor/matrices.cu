/* Lays taps out as the banded matrices that the tensor kernels multiply by. A block makes one unit
 * of the rows, or one matrix of the columns. */

#include "lib/cuda/tensor/tensor.cuh"

using namespace gcf;

namespace
{

/* The weights of two neighbouring words, the first of which is @at words into the taps' span. */
__device__ Halves
weigh_pair (const float *weights, int n_weights, int step, int at)
{
  const auto weight = [=] (int word) {
    return word >= 0 && word % step == 0 && word / step < n_weights ? weights[word / step] : 0;
  };

  return Halves (weight (at), weight (at + 1));
}

/* Value @index of a unit, as tensor.cuh lists them. */
__device__ uint32_t
weigh_row (const GcfCudaTensorShape &shape, const float *weights, int index)
{
  const int unit = index / WARP, group = index % WARP / 4, place = index % 4;
  const int spread = gcf_cuda_tensor_spread (shape.path, shape.step);
  const int unused = shape.band.left * spread / shape.step - shape.reach_x.before * spread;
  const auto weigh = [&] (int row, int sample, int result) {
    return weigh_pair (weights + row * shape.width, shape.width, spread, sample - result - unused);
  };

  if (shape.path == GCF_PATH_TENSOR) {
    const int part = unit % DENSE_UNITS;
    const int sample = part == 4 ? 16 + 2 * place : part / 2 * 16 + 4 * place + part % 2 * 2;

    return weigh (shape.height - 1 - unit / DENSE_UNITS, sample, group).high;
  }
  if (shape.path == GCF_PATH_SWEEP) {
    const int matrix = unit / UNITS_A_MATRIX, lane = index / 4 % WARP, part = index % 4;
    const int start = matrix / SWEEP_TURNS * GCF_CUDA_SWEEP_STRIP + 4 * (matrix % SWEEP_TURNS - 1);
    const int sample = start + lane % 4 * 8 + part / 2 * 2;

    return weigh (0, sample, lane / 8 * 8 + lane / 4 % 2 + part % 2 * 2).high;
  }

  const int n_blocks = shape.band.n_segments * shape.band.segment_blocks;
  const Halves pair = weigh (unit / 2 / n_blocks, unit / 2 % n_blocks * 8 + 2 * place, group);
  return unit % 2 ? pair.low : pair.high;
}

__global__ void
fill_matrices (const GcfCudaTensorShape shape, const GcfCudaTensorScales scales,
    const float *weights, GcfCudaTensorScales *prepared)
{
  const int lane = threadIdx.x, result = lane / 4, sample = lane % 4 * 2;
  const int index = int (blockIdx.x) - count_row_units (shape);

  if (thread_index () == 0)
    *prepared = scales;
  if (index < 0) {
    const_cast<uint32_t *> (row_matrices (prepared))[thread_index ()] =
        weigh_row (shape, weights, thread_index ());
    return;
  }

  const int n_blocks = gcf_cuda_column_blocks (&shape),
            at = 16 * (index % n_blocks) + sample - result;
  const float *column = weights + shape.rank * shape.width + index / n_blocks * shape.height;
  const Halves middle = weigh_pair (column, shape.height, 1, at);
  const Halves before = weigh_pair (column, shape.height, 1, at - 8);
  const Halves after = weigh_pair (column, shape.height, 1, at + 8);
  uint4 *to = const_cast<uint4 *> (column_matrices (prepared, shape)) + 2 * WARP * index + lane;

  to[0] = { middle.high, before.high, after.high, middle.high };
  to[WARP] = { middle.low, before.low, after.low, middle.low };
}

} // namespace

gsize
gcf_cuda_tensor_prepared_bytes (const GcfCudaTensorShape *shape)
{
  return sizeof (GcfCudaTensorScales) + WARP * sizeof (uint32_t) * count_row_units (*shape) +
      2 * WARP * sizeof (uint4) * shape->rank * gcf_cuda_column_blocks (shape);
}

cudaError_t
gcf_cuda_prepare_matrices (const GcfCudaTensorShape *shape, const GcfCudaTensorScales *scales,
    const gfloat *weights, gpointer prepared, cudaStream_t stream)
{
  return launch (fill_matrices,
      count_row_units (*shape) + shape->rank * gcf_cuda_column_blocks (shape), WARP, 0, stream,
      *shape, *scales, weights, static_cast<GcfCudaTensorScales *> (prepared));
}
