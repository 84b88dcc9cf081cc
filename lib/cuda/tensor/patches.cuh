/* What the two launches of GCF_PATH_LOW_RANK agree on. */
#pragma once

#include "lib/cuda/tensor/words.cuh"

namespace gcf
{

/* A warp sums 16 rows of 64 words, in 8 blocks of 8. Of each block, lane 4 g + t holds words 2 t
 * and 2 t + 1 of row g, and then of row g + 8. */
constexpr int PATCH_WIDTH = 64, PATCH_HEIGHT = 16, PATCH_BLOCKS = 8;

struct Patch {
  float sums[PATCH_BLOCKS][4] = {};
};

/* The rows' sums are kept as the columns' operands: by term, by patch down and across, then as four
 * vectors for each lane, with their low halves after them if they are split. They start above the
 * plane, at the first row that its first result depends on. */
struct Between {
  int down, across, patch_vectors;

  __host__ __device__ __forceinline__ Between (const Plane &plane, bool split)
      : down (2 *
            (divide_up (plane.height, 2 * PATCH_HEIGHT) +
                gcf_cuda_column_blocks (&plane.shape) / 2)),
        across (divide_up (plane.width, PATCH_WIDTH)), patch_vectors ((split ? 8 : 4) * WARP)
  {
  }

  __host__ __device__ __forceinline__ size_t index (int term, int y, int x) const
  {
    return (size_t (term * down + y / PATCH_HEIGHT) * across + x / PATCH_WIDTH) * patch_vectors;
  }
};

} // namespace gcf
