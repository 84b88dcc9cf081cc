/* What the host files of the CUDA back end share. The functions are those of GcfBackendFuncs. */
#pragma once

#include "lib/cuda/check.h"
#include "lib/cuda/kernels.h"
#include "lib/cuda/reaper.h"
#include "lib/cuda/timer.h"

G_BEGIN_DECLS

typedef struct {
  GcfBackend parent;
  GcfCudaContext *context;
  gpointer owner;

  gchar name[256];
  gsize capacity;
  GcfCudaLimits limits;

  /* All computing is on one stream, so scratch memory and cuFFT's plans need no further ordering.
   * Copies run beside it, each way on its own. */
  cudaStream_t compute, upload, download;
  gboolean owns_compute;
  cudaEvent_t handover; /* recorded on one stream and at once awaited on another */

  GcfPool *scratch, *incoming, *outgoing, *pinned, *arguments;
  GcfCudaReaper *reaper;
  GcfCudaTimer timer;
  GQueue plans; /* cuFFT's, the last used first */
} GcfCuda;

static inline GcfCuda *
gcf_cuda (GcfBackend *backend)
{
  return (GcfCuda *) backend;
}

/* Scratch of @size bytes or somewhat more, so that an animated kernel keeps finding blocks to
 * reuse. */
static inline GcfBlock *
gcf_cuda_take_about (GcfCuda *cuda, gsize size, GError **error)
{
  return gcf_pool_take (cuda->scratch, (gsize) 1 << g_bit_storage (MAX (size, 65536) - 1), error);
}

/* bus.c */
extern const GcfBusFuncs gcf_cuda_bus;

/* stages.c */
gint gcf_cuda_fast_length (gint least);
gboolean gcf_cuda_forward (GcfBackend *backend, const GcfPixels *pixels, gint channel,
    const GcfTransform *transform, gfloat *spectrum, GError **error);
gboolean gcf_cuda_transform_taps (GcfBackend *backend, const GcfTaps *taps,
    const GcfTransform *transform, gfloat *spectrum, GError **error);
gboolean gcf_cuda_multiply (GcfBackend *backend, gfloat *sum, const gfloat *const *spectra,
    const gfloat *const *kernels, gint n_terms, gsize n_bins, GError **error);
gboolean gcf_cuda_inverse (GcfBackend *backend, const GcfTransform *transform, gfloat *spectrum,
    gfloat *padded, GError **error);
gboolean gcf_cuda_pack (
    GcfBackend *backend, const GcfPixels *pixels, const GcfFloats *filtered, GError **error);
gboolean gcf_cuda_view (GcfBackend *backend, const GcfView *view, GError **error);
void gcf_cuda_free_plans (GcfCuda *cuda);

/* Starts copying @taps to the device, which @device then describes. Returns the block they are in.
 */
GcfBlock *gcf_cuda_upload_taps (
    GcfCuda *cuda, const GcfTaps *taps, GcfTaps *device, GError **error);

/* routes.c */
void gcf_cuda_list_routes (
    GcfBackend *backend, const GcfLayout *layout, const GcfGroup *group, GArray *routes);

/* The transforms of @size that overlap-save needs along @length, doing @together pieces in each. */
gint gcf_cuda_count_pieces (gint length, gint n_taps, gint size, gint together);

/* fused.c */
GcfBlock *gcf_cuda_prepare (
    GcfBackend *backend, const GcfRoute *route, const GcfTaps *taps, GError **error);
gboolean gcf_cuda_convolve (GcfBackend *backend, const GcfJob *job, GError **error);

/* match.c */
gboolean gcf_cuda_extract_luma (
    GcfBackend *backend, const GcfLumaSource *source, const GcfLuma *luma, GError **error);
gboolean gcf_cuda_score (GcfBackend *backend, const GcfScoring *scoring, GError **error);
gboolean gcf_cuda_find_peaks (GcfBackend *backend, const GcfPeakSearch *search, GError **error);
gboolean gcf_cuda_outline (
    GcfBackend *backend, const GcfPixels *pixels, GcfBox box, GError **error);

G_END_DECLS
