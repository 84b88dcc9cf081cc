/* The passes that make, change, reduce and pack images. */

#include "lib/cuda/private.h"
#include "lib/device/pointwise.h"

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

gboolean
gcf_cuda_pointwise (GcfBackend *backend, const GcfPointwise *pointwise, GError **error)
{
  GcfCuda *cuda = gcf_cuda (backend);
  g_autoptr (GcfBlock) rects = NULL;

  if (pointwise->n_rects > 1) {
    rects = gcf_cuda_upload (cuda, pointwise->rects, pointwise->n_rects * sizeof (GcfRect), error);
    if (!rects)
      return FALSE;
  }
  return gcf_cuda_check (gcf_cuda_launch_pointwise (
                             pointwise, rects ? rects->data : NULL, &cuda->limits, cuda->compute),
      "working on an image", error);
}

gboolean
gcf_cuda_reduce (GcfBackend *backend, const GcfReduction *reduction, GError **error)
{
  GcfCuda *cuda = gcf_cuda (backend);

  if (reduction->kind == GCF_REDUCE_PEAKS)
    return gcf_cuda_check (
        gcf_cuda_launch_peaks (reduction, cuda->compute), "finding peaks", error);
  if (reduction->kind == GCF_REDUCE_RANGE)
    return gcf_cuda_check (
        gcf_cuda_launch_range (reduction, cuda->compute), "finding a range", error);
  if (reduction->kind == GCF_REDUCE_PRODUCTS) {
    g_autoptr (GcfBlock) bands =
        gcf_pool_take (cuda->scratch, gcf_cuda_products_scratch_bytes (reduction), error);

    return bands &&
        gcf_cuda_check (gcf_cuda_launch_products (reduction, bands->data, cuda->compute),
            "summing products", error);
  }

  g_autoptr (GcfBlock) scratch =
      gcf_pool_take (cuda->scratch, gcf_cuda_energy_scratch_bytes (reduction), error);
  return scratch &&
      gcf_cuda_check (gcf_cuda_launch_energy (reduction, scratch->data, cuda->compute),
          "summing windows", error);
}
