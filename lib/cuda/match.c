/* The operations of template matching. */

#include "lib/cuda/private.h"

gboolean
gcf_cuda_extract_luma (
    GcfBackend *backend, const GcfLumaSource *source, const GcfLuma *luma, GError **error)
{
  return gcf_cuda_check (
      gcf_cuda_launch_luma (source, luma, gcf_cuda (backend)->compute), "unpacking luma", error);
}

gboolean
gcf_cuda_score (GcfBackend *backend, const GcfScoring *scoring, GError **error)
{
  GcfCuda *cuda = gcf_cuda (backend);
  g_autoptr (GcfBlock) scratch =
      gcf_pool_take (cuda->scratch, gcf_cuda_score_scratch_bytes (scoring), error);

  return scratch &&
      gcf_cuda_check (gcf_cuda_launch_score (scoring, scratch->data, cuda->compute),
          "scoring a template", error);
}

gboolean
gcf_cuda_find_peaks (GcfBackend *backend, const GcfPeakSearch *search, GError **error)
{
  return gcf_cuda_check (
      gcf_cuda_launch_peaks (search, gcf_cuda (backend)->compute), "looking for matches", error);
}

gboolean
gcf_cuda_outline (GcfBackend *backend, const GcfPixels *pixels, GcfBox box, GError **error)
{
  return gcf_cuda_check (gcf_cuda_launch_outline (pixels, box, gcf_cuda (backend)->compute),
      "outlining a match", error);
}
