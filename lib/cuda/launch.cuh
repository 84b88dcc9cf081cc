/* Launching a kernel and getting that launch's own result. */
#pragma once

#include "lib/pixel/inline.h"

#include <cuda_runtime.h>

namespace gcf
{

__device__ __forceinline__ int
thread_index ()
{
  return blockIdx.x * blockDim.x + threadIdx.x;
}

/* From compute capability 9.0 a kernel that is launched early may start while the one before it in
 * the stream drains. It must call wait_for_previous() before it uses anything of that one's, and
 * somewhere in any case, so that its own end implies the other's. */
struct Queue {
  cudaStream_t stream;
  bool early;

  Queue (cudaStream_t stream, bool early = false) : stream (stream), early (early)
  {
  }
};

__device__ __forceinline__ void
wait_for_previous ()
{
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/* Only once this kernel's own input is complete, since the next may read the same frame. */
__device__ __forceinline__ void
let_next_start ()
{
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

template <typename... Parameters, typename... Arguments>
cudaError_t
launch (void (*kernel) (Parameters...), dim3 grid, dim3 block, size_t shared_bytes, Queue queue,
    const Arguments &...arguments)
{
  constexpr size_t shared_without_asking = 47 * 1024; /* and room for a little static */
  cudaLaunchConfig_t config = {};
  cudaLaunchAttribute early = {};

  config.gridDim = grid;
  config.blockDim = block;
  config.dynamicSmemBytes = shared_bytes;
  config.stream = queue.stream;
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  config.attrs = &early;
  config.numAttrs = queue.early;
  if (shared_bytes > shared_without_asking) {
    const cudaError_t result = cudaFuncSetAttribute (
        kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, (int) shared_bytes);
    if (result != cudaSuccess)
      return result;
  }
  return cudaLaunchKernelEx (&config, kernel, arguments...);
}

} // namespace gcf
