/* Launching a kernel and getting that launch's own result. */
#pragma once

#include <cuda_runtime.h>

namespace gcf
{

constexpr __host__ __device__ int
divide_up (int total, int part)
{
  return (total + part - 1) / part;
}

template <typename... Parameters, typename... Arguments>
cudaError_t
launch (void (*kernel) (Parameters...), dim3 grid, dim3 block, size_t shared_bytes,
    cudaStream_t stream, const Arguments &...arguments)
{
  constexpr size_t shared_without_asking = 48 * 1024;
  cudaLaunchConfig_t config = {};

  config.gridDim = grid;
  config.blockDim = block;
  config.dynamicSmemBytes = shared_bytes;
  config.stream = stream;
  if (shared_bytes > shared_without_asking) {
    const cudaError_t result = cudaFuncSetAttribute (
        kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, (int) shared_bytes);
    if (result != cudaSuccess)
      return result;
  }
  return cudaLaunchKernelEx (&config, kernel, arguments...);
}

} // namespace gcf
