/* The scan of lib/pixel/opacity.h. */

#include "lib/cuda/kernels.h"
#include "lib/cuda/launch.cuh"

#include <cstdint>

using namespace gcf;

namespace
{

constexpr int THREADS = 256;

/* That a thread loads at once, to keep the memory busy. */
constexpr int ROWS = 16;

template <typename Word>
__global__ void
__launch_bounds__ (THREADS) scan_words (const GcfOpacityScan scan, GcfCudaOpacity *found)
{
  const uint8_t *column = scan.data + size_t (min (thread_index (), scan.width - 1)) * scan.step;
  Word words[ROWS];
  uint32_t opacity = GCF_OPAQUE;

#pragma unroll
  for (int i = 0; i < ROWS; i++) {
    const int y = min (int (blockIdx.y) * ROWS + i, scan.height - 1);

    words[i] = *reinterpret_cast<const Word *> (column + y * scan.stride);
  }
#pragma unroll
  for (int i = 0; i < ROWS; i++)
    opacity |= gcf_opacity_of (words[i] & scan.mask, scan.mask, sizeof (Word) == sizeof (float));

  /* These writes cross the bus, so a block makes only one. */
  if (__syncthreads_or (opacity != GCF_OPAQUE)) {
    const bool holed = __syncthreads_or (opacity == GCF_HOLED);

    if (threadIdx.x == 0)
      *(holed ? &found->holed : &found->translucent) = TRUE;
  }
}

} // namespace

cudaError_t
gcf_cuda_launch_opacity (const GcfOpacityScan *scan, GcfCudaOpacity *found, cudaStream_t stream)
{
  const auto kernel = scan->size == 1
      ? scan_words<uint8_t>
      : (scan->size == 2 ? scan_words<uint16_t> : scan_words<uint32_t>);
  const dim3 grid (divide_up (scan->width, THREADS), divide_up (scan->height, ROWS));

  return launch (kernel, grid, THREADS, 0, stream, *scan, found);
}
