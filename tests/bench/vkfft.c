#include "tests/bench/vkfft.h"

#define VKFFT_BACKEND 1 /* CUDA */
#include <vkFFT.h>

struct VkfftFilter {
  /* VkFFT keeps pointers to these. */
  CUdevice device;
  void *frame, *kernel;
  uint64_t bytes;

  VkFFTApplication transform, convolution;
};

VkfftFilter *
vkfft_filter_new (gint width, gint height, gfloat *frame, gfloat *kernel)
{
  g_autofree VkfftFilter *filter = g_new0 (VkfftFilter, 1);

  filter->frame = frame;
  filter->kernel = kernel;
  filter->bytes = sizeof (gfloat) * (width + 2) * height;

  const VkFFTConfiguration common = {
    .FFTdim = 2,
    .size = { width, height, 1 },
    .performR2C = 1,
    .normalize = 1,
    .coordinateFeatures = 1,
    .device = &filter->device,
    .bufferSize = &filter->bytes,
  };
  VkFFTConfiguration transform = common, convolution = common;

  transform.kernelConvolution = 1;
  transform.makeForwardPlanOnly = 1;
  transform.buffer = &filter->kernel;
  convolution.performConvolution = 1;
  convolution.buffer = &filter->frame;
  convolution.kernel = &filter->kernel;
  convolution.kernelSize = &filter->bytes;

  if (cuDeviceGet (&filter->device, 0) != CUDA_SUCCESS ||
      initializeVkFFT (&filter->transform, transform) != VKFFT_SUCCESS)
    return NULL;
  if (initializeVkFFT (&filter->convolution, convolution) != VKFFT_SUCCESS) {
    deleteVkFFT (&filter->transform);
    return NULL;
  }
  return g_steal_pointer (&filter);
}

void
vkfft_filter_free (VkfftFilter *filter)
{
  deleteVkFFT (&filter->transform);
  deleteVkFFT (&filter->convolution);
  g_free (filter);
}

gint
vkfft_filter_prepare (VkfftFilter *filter)
{
  return VkFFTAppend (&filter->transform, -1, &(VkFFTLaunchParams){ 0 });
}

gint
vkfft_filter_run (VkfftFilter *filter)
{
  return VkFFTAppend (&filter->convolution, -1, &(VkFFTLaunchParams){ 0 });
}
