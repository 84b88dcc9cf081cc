/* A kernel for each function of lib/device/pointwise.h. */

#include "lib/cuda/kernels.h"
#include "lib/cuda/launch.cuh"
#include "lib/device/functions/defocus-tile-layers.h"
#include "lib/device/pointwise.h"

using namespace gcf;

namespace
{

constexpr int THREADS = 128;
constexpr int MAX_RECTS_A_LAUNCH = 65535;

/* That a thread takes in turn. A function that loads much does better with more threads. */
template <typename Arguments>
constexpr int ROWS = 4;
template <>
constexpr int ROWS<GcfTvArguments> = 1;
template <>
constexpr int ROWS<GcfFillArguments> = 1;

/* A block's depth picks its rectangle from @rects, or @only stands for them all. */
template <typename Arguments, void (*FUNCTION) (const GcfRaster *, const Arguments *, gint, gint)>
__global__ void
__launch_bounds__ (THREADS)
    run (const __grid_constant__ GcfPointwise pointwise, const GcfRect only, const GcfRect *rects)
{
  wait_for_previous ();

  const GcfRect rect = rects ? rects[blockIdx.z] : only;
  const int x = thread_index (), top = blockIdx.y * ROWS<Arguments>;

  for (int y = top; x < rect.width && y < min (top + ROWS<Arguments>, rect.height); y++) {
    FUNCTION (pointwise.rasters, reinterpret_cast<const Arguments *> (&pointwise.arguments),
        rect.x + x, rect.y + y);
  }
}

#define LIST_KERNEL(name, constant, Arguments) { run<Arguments, gcf_##name##_at>, ROWS<Arguments> },

const struct {
  void (*run) (GcfPointwise, GcfRect, const GcfRect *);
  int rows;
} kernels[] = { GCF_FUNCTIONS (LIST_KERNEL) };

/* The teams for which a multiprocessor must have registers; 0 leaves that to the compiler. */
template <typename Arguments>
constexpr int RESIDENT_TEAMS = 0;
template <>
constexpr int RESIDENT_TEAMS<GcfTileArguments> = 6;

template <typename Arguments, void (*FUNCTION) (const Arguments *, gint)>
__global__ void
__launch_bounds__ (GCF_TEAM_SIZE, RESIDENT_TEAMS<Arguments>)
    run_item (const __grid_constant__ Arguments arguments)
{
  wait_for_previous ();
  FUNCTION (&arguments, blockIdx.x);
}

#define LAUNCH_ITEMS(name, constant, Arguments) \
  if (pointwise->function == (constant)) { \
    return launch (run_item<Arguments, gcf_##name##_item>, pointwise->n_items, GCF_TEAM_SIZE, 0, \
        queue, pointwise->arguments.name); \
  }

} // namespace

cudaError_t
gcf_cuda_launch_pointwise (const GcfPointwise *pointwise, const GcfRect *rects,
    const GcfCudaLimits *limits, cudaStream_t stream)
{
  const Queue queue (stream, limits->launches_early);
  cudaError_t result = cudaSuccess;
  int width = 1, height = 1;

  GCF_TEAM_FUNCTIONS (LAUNCH_ITEMS)
  for (int i = 0; i < pointwise->n_rects; i++) {
    width = MAX (width, pointwise->rects[i].width);
    height = MAX (height, pointwise->rects[i].height);
  }
  for (int done = 0; done < pointwise->n_rects && result == cudaSuccess;
       done += MAX_RECTS_A_LAUNCH) {
    const auto kernel = kernels[pointwise->function];
    const dim3 grid (divide_up (width, THREADS), divide_up (height, kernel.rows),
        MIN (pointwise->n_rects - done, MAX_RECTS_A_LAUNCH));

    result = launch (kernel.run, grid, THREADS, 0, queue, *pointwise, *pointwise->rects,
        rects ? rects + done : nullptr);
  }
  return result;
}
