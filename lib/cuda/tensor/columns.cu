/* Products down the columns: the second half of GCF_PATH_LOW_RANK. The rows' sums lie as the
 * operands that the instructions want, so they go from memory straight into registers. */

#include "lib/cuda/tensor/patches.cuh"

using namespace gcf;

namespace
{

/* A warp makes two patches, one above the other, from each load. A block's warps are above each
 * other too, and find each other's loads in the cache. */
constexpr int WARPS = 4, WARP_HEIGHT = 2 * PATCH_HEIGHT;

/* The high halves of something, and if it is split the low ones. */
template <bool SPLIT>
struct Operand {
  uint4 high, low;

  __device__ __forceinline__ void load (const uint4 *from, int to_low)
  {
    high = from[0];
    if (SPLIT)
      low = from[to_low];
  }
};

/* Split products are summed as in rows.cu. */
template <bool SPLIT>
__device__ __forceinline__ void
add_product (float (&sums)[4], const Operand<SPLIT> &taps, uint2 high, uint2 low)
{
  if constexpr (SPLIT) {
    float part[4] = {};

    multiply_add (part, taps.high, low.x, low.y);
    multiply_add (part, taps.low, high.x, high.y);
    multiply_add (part, taps.high, high.x, high.y);
#pragma unroll
    for (int i = 0; i < 4; i++)
      sums[i] += part[i];
  } else {
    multiply_add (sums, taps.high, high.x, high.y);
  }
}

template <bool SPLIT>
struct Samples {
  Operand<SPLIT> vectors[4];

  __device__ __forceinline__ explicit Samples (const uint4 *from)
  {
#pragma unroll
    for (int i = 0; i < 4; i++)
      vectors[i].load (from + i * WARP, 4 * WARP);
  }

  __device__ __forceinline__ void add_to (Patch &patch, const Operand<SPLIT> &taps) const
  {
#pragma unroll
    for (int i = 0; i < 4; i++) {
      const uint4 &high = vectors[i].high, &low = SPLIT ? vectors[i].low : high;

      add_product (patch.sums[2 * i], taps, { high.x, high.y }, { low.x, low.y });
      add_product (patch.sums[2 * i + 1], taps, { high.z, high.w }, { low.z, low.w });
    }
  }
};

/* Results pass through shared memory, 8 rows at a time, to get each lane 8 words. The halves of
 * those lie apart, so that neither writing nor reading has bank conflicts. */
constexpr int TURNING_HALF = PATCH_WIDTH / 2 + 4, TURNING_PITCH = 2 * TURNING_HALF;
constexpr int TURNING_FLOATS = 8 * TURNING_PITCH;

/* @y is the first row of @patch. */
template <typename Word>
__device__ __forceinline__ void
write_patch (
    const Writer<Word, 8> &writer, const Plane &plane, const Patch &patch, int y, float *turning)
{
  const int lane = threadIdx.x % WARP;
  float *mine = turning + lane / 4 * TURNING_PITCH + lane % 4 / 2 * TURNING_HALF + lane % 2 * 2;

#pragma unroll
  for (int half = 0; half < 2; half++, y += 8) {
    __syncwarp ();
#pragma unroll
    for (int block = 0; block < PATCH_BLOCKS; block++)
      *reinterpret_cast<float2 *> (
          mine + 4 * block) = { patch.sums[block][2 * half], patch.sums[block][2 * half + 1] };
    __syncwarp ();
#pragma unroll 1
    for (int row = lane / 8; row < 8 && y + row < plane.height; row += 4) {
      const float *from = turning + row * TURNING_PITCH + lane % 8 * 4;
      const float4 left = *reinterpret_cast<const float4 *> (from);
      const float4 right = *reinterpret_cast<const float4 *> (from + TURNING_HALF);
      const float sums[] = { left.x, left.y, left.z, left.w, right.x, right.y, right.z, right.w };

      if (writer.is_whole ())
        writer.template write_whole<1, 0> (sums, y + row);
      else
        writer.write (sums, y + row);
    }
  }
}

template <bool SPLIT>
__global__ void
__launch_bounds__ (WARPS *WARP, SPLIT ? 3 : 4)
    filter_columns (const __grid_constant__ Planes planes)
{
  __shared__ __align__ (16) float turning[WARPS][TURNING_FLOATS];

  /* Backwards, to start on what the rows have left in the cache. */
  const int position = gridDim.x - 1 - blockIdx.x;
  const Plane &plane = find_plane (planes, position);
  const Between between (plane, SPLIT);
  const int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP,
            index = position - plane.first_block;
  const int x = index % between.across * PATCH_WIDTH;
  const int y = (index / between.across * WARPS + warp) * WARP_HEIGHT;
  const int n_blocks = gcf_cuda_column_blocks (&plane.shape);
  const size_t down = between.index (0, PATCH_HEIGHT, 0);
  const uint4 *matrices = column_matrices (plane.prepared, plane.shape) + lane;
  Patch upper, lower;

  wait_for_previous ();
  let_next_start ();
  if (y >= plane.height)
    return;
  for (int term = 0; term < plane.shape.rank; term++) {
    const uint4 *from =
        static_cast<const uint4 *> (plane.between) + between.index (term, y, x) + lane;
    Samples<SPLIT> samples (from);

    /* The lower patch meets each block of taps one block of samples later. */
#pragma unroll 2
    for (int block = 0; block < n_blocks; block++, matrices += 2 * WARP) {
      const Samples<SPLIT> next (from += down);
      Operand<SPLIT> taps;

      taps.load (matrices, WARP);
      samples.add_to (upper, taps);
      next.add_to (lower, taps);
      samples = next;
    }
  }
  with_word (planes.stores, [&] (auto word) {
    if constexpr (SPLIT || sizeof word < 4) {
      const Writer<decltype (word), 8> writer (planes, plane, x + lane % 8 * 8);

      write_patch (writer, plane, upper, y, turning[warp]);
      write_patch (writer, plane, lower, y + PATCH_HEIGHT, turning[warp]);
    }
  });
}

} // namespace

gsize
gcf_cuda_tensor_between_bytes (const GcfCudaPlane *plane, gboolean split)
{
  return sizeof (uint4) * Between (*plane, split).index (plane->shape.rank, 0, 0);
}

cudaError_t
gcf_cuda_launch_tensor_columns (
    GcfCudaPlanes *planes, const GcfCudaLimits *limits, cudaStream_t stream)
{
  int n_blocks = 0;

  for (Plane *plane = planes->planes; plane < planes->planes + planes->n_planes; plane++) {
    plane->first_block = n_blocks;
    n_blocks +=
        divide_up (plane->width, PATCH_WIDTH) * divide_up (plane->height, WARPS * WARP_HEIGHT);
  }
  return launch (planes->split ? filter_columns<true> : filter_columns<false>, n_blocks,
      WARPS * WARP, 0, Queue (stream, limits->launches_early), *planes);
}
