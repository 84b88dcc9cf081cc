/* The passes that make images of pixels, and pixels of images. */

#include "lib/cuda/pixels/interleaved.h"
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
gcf_cuda_blend (GcfBackend *backend, const GcfPixels *pixels, const GcfBlendTerm *terms,
    gint n_terms, const GcfImage *image, GError **error)
{
  GcfCuda *cuda = gcf_cuda (backend);
  g_autoptr (GcfBlock) uploaded = gcf_cuda_upload (cuda, terms, n_terms * sizeof *terms, error);

  if (!uploaded)
    return FALSE;

  GcfCudaBlend blend = { uploaded->data, n_terms };
  for (gint i = 0; i < n_terms; i++) {
    blend.sum += terms[i].weight;
    blend.addresses |= gcf_cuda_unite_addresses (&terms[i].planes);
  }
  return gcf_cuda_check (
      gcf_cuda_launch_blend (pixels, &blend, image, cuda->compute), "blending frames", error);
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
