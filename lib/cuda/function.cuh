/* The kernels that run a job's functions, for lib/graph/define.h. */
#pragma once

#include "lib/cuda/launch.cuh"
#include "lib/cuda/private.h"
#include "lib/device/workgroup.h"

namespace gcf
{

/* A thread takes ROWS in turn. A block's depth picks its rectangle from @rects, or @only stands for
 * them all. */
template <typename Arguments, void (*FUNCTION) (const GcfRaster *, const Arguments *, gint, gint),
    int ROWS>
__global__ void
__launch_bounds__ (GCF_WORKGROUP_SIZE) run_at (const __grid_constant__ GcfCall call,
    const __grid_constant__ Arguments arguments, const GcfRect only, const GcfRect *rects)
{
  wait_for_previous ();
  let_next_start ();

  const GcfRect rect = rects ? rects[blockIdx.z] : only;
  const int x = thread_index (), top = blockIdx.y * ROWS;
  for (int y = top; x < rect.width && y < min (top + ROWS, rect.height); y++)
    FUNCTION (call.rasters, &arguments, rect.x + x, rect.y + y);
}

template <typename Arguments, void (*FUNCTION) (const GcfRaster *, const Arguments *, gint, gint),
    int ROWS>
gboolean
launch_pointwise (GcfCuda *cuda, const GcfCall *call, GError **error)
{
  constexpr int MAX_RECTS_A_LAUNCH = 65535;
  const int n_rects = call->n_rects;
  g_autoptr (GcfBlock) rects =
      n_rects > 1 ? gcf_cuda_upload (cuda, call->rects, n_rects * sizeof (GcfRect), error) : NULL;
  gboolean ok = rects || n_rects <= 1;
  int width = 1, height = 1;

  for (int i = 0; i < n_rects; i++) {
    width = MAX (width, call->rects[i].width);
    height = MAX (height, call->rects[i].height);
  }
  for (int done = 0; ok && done < n_rects; done += MAX_RECTS_A_LAUNCH) {
    const dim3 grid (divide_up (width, GCF_WORKGROUP_SIZE), divide_up (height, ROWS),
        MIN (n_rects - done, MAX_RECTS_A_LAUNCH));

    ok = gcf_cuda_check (launch (run_at<Arguments, FUNCTION, ROWS>, grid, GCF_WORKGROUP_SIZE, 0,
                             Queue (cuda->compute, cuda->limits.launches_early), *call,
                             *static_cast<const Arguments *> (call->arguments), *call->rects,
                             rects ? static_cast<const GcfRect *> (rects->data) + done : nullptr),
        "working on an image", error);
  }
  return ok;
}

/* Turing's multiprocessors hold only 1,024 threads. */
#if __CUDA_ARCH__ == 750
constexpr int MOST_RESIDENT = 1024 / GCF_WORKGROUP_SIZE;
#else
constexpr int MOST_RESIDENT = 1536 / GCF_WORKGROUP_SIZE;
#endif

template <typename Arguments, void (*FUNCTION) (const Arguments *, gint), int RESIDENT>
__global__ void
__launch_bounds__ (GCF_WORKGROUP_SIZE, MIN (RESIDENT, MOST_RESIDENT))
    run_item (const __grid_constant__ Arguments arguments)
{
  wait_for_previous ();
  let_next_start ();
  FUNCTION (&arguments, blockIdx.x);
}

template <typename Arguments, void (*FUNCTION) (const Arguments *, gint), int RESIDENT>
gboolean
launch_items (GcfCuda *cuda, const GcfCall *call, GError **error)
{
  return gcf_cuda_check (
      launch (run_item<Arguments, FUNCTION, RESIDENT>, call->n_items, GCF_WORKGROUP_SIZE, 0,
          Queue (cuda->compute, cuda->limits.launches_early),
          *static_cast<const Arguments *> (call->arguments)),
      "working on an image", error);
}

} // namespace gcf

#define GCF_DEFINE_POINTWISE(name, Arguments, traits) \
  GCF_DEFINE_CODE (name, Arguments) \
  { \
    constexpr int ROWS = GCF_LOADS_MUCH & (traits) ? 1 : 4; \
    return gcf::launch_pointwise<Arguments, gcf_##name##_at, ROWS> ( \
        gcf_cuda (backend), call, error); \
  }

#define GCF_DEFINE_WORKGROUP(name, Arguments, n_resident) \
  GCF_DEFINE_CODE (name, Arguments) \
  { \
    return gcf::launch_items<Arguments, gcf_##name##_item, n_resident> ( \
        gcf_cuda (backend), call, error); \
  }
