/* The passes that make images of pixels, and pixels of images. */

#include "lib/cuda/private.h"

gboolean
gcf_cuda_unpack (
    GcfBackend *backend, const GcfPixels *pixels, const GcfImage *image, GError **error)
{
  return gcf_cuda_check (gcf_cuda_launch_conversion (pixels, image, FALSE,
                             &gcf_cuda (backend)->limits, gcf_cuda (backend)->compute),
      "unpacking", error);
}

gboolean
gcf_cuda_pack (GcfBackend *backend, const GcfPixels *pixels, const GcfImage *image, GError **error)
{
  cudaStream_t stream = gcf_cuda (backend)->compute;

  if (!gcf_cuda_stores_words (&pixels->layout) || pixels->levels.dither)
    return gcf_cuda_check (
        gcf_cuda_launch_conversion (pixels, image, TRUE, &gcf_cuda (backend)->limits, stream),
        "packing", error);

  const GcfConvolution ends = { *pixels, image };
  GcfCudaWork work;

  gcf_cuda_work_init (&work, &ends);
  for (gint i = 0; i < pixels->layout.n_channels; i++)
    gcf_cuda_work_add (&work, &ends, i, 1);
  return gcf_cuda_check (gcf_cuda_launch_crop (&work, stream), "packing", error);
}
