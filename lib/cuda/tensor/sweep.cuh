/* What the two kernels of GCF_PATH_SWEEP share. A lane has some PAIRS of neighbouring words, in two
 * rows that are 8 apart. */
#pragma once

#include "lib/cuda/tensor/strips.cuh"

namespace gcf
{

/* The sums along 16 rows, as halves: by pair, and by 8 rows. */
template <int PAIRS>
struct RowSums {
  uint32_t pairs[PAIRS][2];
};

/* Keeps the last BLOCKS of the rows' sums, the newest first. */
template <int BLOCKS, int PAIRS>
class ColumnFilter
{
public:
  __device__ __forceinline__ explicit ColumnFilter (const Plane &plane)
      : n_blocks (gcf_cuda_column_blocks (&plane.shape))
  {
    const uint4 *matrices = column_matrices (plane.prepared, plane.shape) + threadIdx.x % WARP;

#pragma unroll
    for (int i = 0; i < BLOCKS; i++)
      taps[i] = i < n_blocks ? __ldg (matrices + 2 * WARP * (n_blocks - 1 - i)) : uint4{};
  }

  __device__ __forceinline__ void push (const RowSums<PAIRS> &newest)
  {
#pragma unroll
    for (int i = BLOCKS - 1; i > 0; i--)
      kept[i] = kept[i - 1];
    kept[0] = newest;
  }

  /* The lane's words in its two rows. */
  __device__ __forceinline__ void run (float (&results)[2][2 * PAIRS]) const
  {
    float sums[PAIRS][4] = {};

#pragma unroll
    for (int i = 0; i < BLOCKS; i++) {
#pragma unroll
      for (int pair = 0; pair < PAIRS; pair++)
        multiply_add (sums[pair], taps[i], kept[i].pairs[pair][0], kept[i].pairs[pair][1]);
    }
#pragma unroll
    for (int i = 0; i < 4 * PAIRS; i++)
      results[i % 4 / 2][i / 4 * 2 + i % 2] = sums[i / 4][i % 4];
  }

  const int n_blocks;

private:
  uint4 taps[BLOCKS];
  RowSums<PAIRS> kept[BLOCKS] = {};
};

} // namespace gcf
