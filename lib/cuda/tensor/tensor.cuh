/* What the tensor kernels share: the instructions, and the layout of their matrices. Code for GPUs
 * before Ampere lacks the instructions, and is never launched. */
#pragma once

#include "lib/cuda/launch.cuh"
#include "lib/cuda/pixels/words.cuh"
#include "lib/cuda/tensor/tensor.h"

#include <cuda_fp16.h>

#if __CUDA_ARCH__ >= 800
#define GCF_FROM_AMPERE(...) asm(__VA_ARGS__)
#else
#define GCF_FROM_AMPERE(...) __trap ()
#endif

namespace gcf
{

using Planes = GcfCudaPlanes;
using Plane = GcfCudaPlane;

constexpr int WARP = 32;

/* @sums = @earlier + a 16 x 16 matrix times a 16 x 8 one. Lane 4 g + t has of @a, in this order,
 * columns 2 t and 2 t + 1 of rows g and g + 8, and then the same 8 columns on. It has those rows of
 * column g in @b0 and @b1, and its sums lie as the first half of @a. */
__device__ __forceinline__ void
multiply_add (float (&sums)[4], const uint4 &a, uint32_t b0, uint32_t b1, const float (&earlier)[4])
{
  GCF_FROM_AMPERE (
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, "
      "{%8,%9}, {%10,%11,%12,%13};"
      : "=f"(sums[0]), "=f"(sums[1]), "=f"(sums[2]), "=f"(sums[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1), "f"(earlier[0]), "f"(earlier[1]),
      "f"(earlier[2]), "f"(earlier[3]));
}

__device__ __forceinline__ void
multiply_add (float (&sums)[4], const uint4 &a, uint32_t b0, uint32_t b1)
{
  multiply_add (sums, a, b0, b1, sums);
}

/* The same with 16 x 8 times 8 x 8. */
__device__ __forceinline__ void
multiply_add (float (&sums)[4], uint32_t a0, uint32_t a1, uint32_t b)
{
  GCF_FROM_AMPERE ("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
                   "{%0,%1,%2,%3};"
                   : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                   : "r"(a0), "r"(a1), "r"(b));
}

/* Two values in half precision, and what that leaves of them. */
struct Halves {
  uint32_t high, low;

  Halves () = default;

  __device__ __forceinline__ Halves (float first, float second)
  {
    const __half2 rounded = __floats2half2_rn (first, second);
    const __half2 rest =
        __floats2half2_rn (first - __low2float (rounded), second - __high2float (rounded));

    memcpy (&high, &rounded, sizeof high);
    memcpy (&low, &rest, sizeof low);
  }
};

/* The matrices of prepared taps hold a value for each lane. Those of the rows come first, in units
 * of 32 pairs of halves:
 * - GCF_PATH_LOW_RANK has the high and the low halves for each term and block of the band.
 * - GCF_PATH_TENSOR has DENSE_UNITS for each row, from the last: two pairs of blocks, and then the
 *   third block by itself.
 * - GCF_PATH_SWEEP has SWEEP_TURNS whole matrices for each segment.
 * Those of the columns are whole too, by term and block of 16 rows, high and then low. */

constexpr int DENSE_UNITS = 5, SWEEP_TURNS = 3, UNITS_A_MATRIX = 4;

__host__ __device__ __forceinline__ int
count_row_units (const GcfCudaTensorShape &shape)
{
  if (shape.path == GCF_PATH_TENSOR)
    return DENSE_UNITS * shape.height;
  return shape.band.n_segments *
      (shape.path == GCF_PATH_SWEEP ? UNITS_A_MATRIX * SWEEP_TURNS
                                    : 2 * shape.rank * shape.band.segment_blocks);
}

__device__ __forceinline__ const uint32_t *
row_matrices (const GcfCudaTensorScales *prepared)
{
  return reinterpret_cast<const uint32_t *> (prepared + 1);
}

__device__ __forceinline__ const uint4 *
column_matrices (const GcfCudaTensorScales *prepared, const GcfCudaTensorShape &shape)
{
  return reinterpret_cast<const uint4 *> (row_matrices (prepared) + WARP * count_row_units (shape));
}

__device__ __forceinline__ const Plane &
find_plane (const Planes &planes, int block)
{
  int index = 0;

  while (index + 1 < planes.n_planes && planes.planes[index + 1].first_block <= block)
    index++;
  return planes.planes[index];
}

} // namespace gcf
