/* What the host files of the CUDA back end share. The functions are those of GcfBackendFuncs. */
#pragma once

#include "lib/cuda/kernels.h"
#include "lib/cuda/runtime/check.h"
#include "lib/cuda/runtime/release-queue.h"
#include "lib/cuda/runtime/timer.h"
#include "lib/device/workers.h"

G_BEGIN_DECLS

typedef struct {
  GcfBackend parent;
  GcfCudaContext *context;
  gpointer owner;

  gchar name[256];
  guint64 capacity;
  GcfCudaLimits limits;

  /* All computing is on one stream, so scratch memory and cuFFT's plans need no further ordering.
   * Copies run beside it, each way on its own. */
  cudaStream_t compute, upload, download;
  gboolean owns_compute;
  cudaEvent_t handover; /* recorded on one stream and at once awaited on another */

  GcfPool *scratch, *incoming, *outgoing, *pinned, *relays, *prepared, *arguments;
  GcfCudaOpacity *opacity; /* NULL until a frame is scanned */
  GcfWorkers *copiers;     /* NULL until a pageable frame comes */
  GcfCudaReleaseQueue *releases;
  GcfCudaTimer timer;
  GQueue plans; /* cuFFT's, the last used first */
} GcfCuda;

static inline GcfCuda *
gcf_cuda (GcfBackend *backend)
{
  return (GcfCuda *) backend;
}

/* @size or somewhat more, so that an animated kernel keeps finding blocks to reuse. */
static inline gsize
gcf_cuda_round_size (gsize size)
{
  return (gsize) 1 << g_bit_storage (MAX (size, 65536) - 1);
}

/* Scratch in sixteenths of an octave, so that a growing kernel seldom needs another block. */
static inline GcfBlock *
gcf_cuda_take_growing (GcfCuda *cuda, gsize size, GError **error)
{
  const gsize unit = gcf_cuda_round_size (size) / 16;

  return gcf_pool_take (cuda->scratch, (size + unit - 1) / unit * unit, error);
}

/* Marks @block, of the prepared pool, as finished once the work so far is. */
static inline gboolean
gcf_cuda_seal (GcfCuda *cuda, GcfBlock *block, GError **error)
{
  return gcf_cuda_check (
      cudaEventRecord ((cudaEvent_t) block->fence, cuda->compute), "preparing a kernel", error);
}

/* bus.c */
extern const GcfBusFuncs gcf_cuda_bus;
gboolean gcf_cuda_find_opacity (GcfBackend *backend, const GcfOpacityScan *scan, GcfWriter writer,
    GcfOpacity *opacity, GError **error);

/* Scratch that @size bytes at @host, which have been read when it returns, are on their way to. */
GcfBlock *gcf_cuda_upload (GcfCuda *cuda, gconstpointer host, gsize size, GError **error);

/* pageable.c */

/* Reads the frame at @host, and starts copying it to @device, which is in @slot, on the upload
 * stream. FALSE if an ordinary copy has to do that: the frame is pinned or small, or this failed.
 */
gboolean gcf_cuda_send_pageable (GcfCuda *cuda, const GcfFormat *format, const GcfPlanes *host,
    const GcfBlock *slot, const GcfPlanes *device);

/* images.c */
gboolean gcf_cuda_unpack (
    GcfBackend *backend, const GcfPixels *pixels, const GcfImage *image, GError **error);
gboolean gcf_cuda_blend (GcfBackend *backend, const GcfPixels *pixels, const GcfBlendTerm *terms,
    gint n_terms, const GcfImage *image, GError **error);
gboolean gcf_cuda_pack (
    GcfBackend *backend, const GcfPixels *pixels, const GcfImage *image, GError **error);

/* device.c: fills in the name, the capacity, the limits and the rates. */
gboolean gcf_cuda_describe_device (GcfCuda *cuda, gint device_id, GError **error);

/* spectra.c */
gint gcf_cuda_fast_length (gint least);
gboolean gcf_cuda_forward (GcfBackend *backend, const GcfPixels *pixels, const GcfImage *image,
    gint channel, const GcfTransform *transform, gfloat *spectrum, GError **error);
GcfBlock *gcf_cuda_transform_taps (
    GcfBackend *backend, const GcfTaps *taps, const GcfTransform *transform, GError **error);
gboolean gcf_cuda_multiply (GcfBackend *backend, gfloat *sum, const gfloat *const *spectra,
    const gfloat *const *kernels, gint n_terms, gsize n_bins, GError **error);
gboolean gcf_cuda_inverse (GcfBackend *backend, const GcfTransform *transform, gfloat *spectrum,
    gfloat *padded, GError **error);
gboolean gcf_cuda_solves (const GcfBackend *backend, gint height);
gboolean gcf_cuda_solve (GcfBackend *backend, const GcfSolution *solution, GError **error);
void gcf_cuda_free_plans (GcfCuda *cuda);

/* routes.c */
void gcf_cuda_list_routes (
    GcfBackend *backend, const GcfEnds *ends, const GcfGroup *group, GArray *routes);
gdouble gcf_cuda_price_conversion (GcfBackend *backend, const GcfLayout *layout);

GcfRates gcf_cuda_find_rates (const GcfCudaLimits *limits);

#define GCF_CUDA_LAUNCH_US 3.0

/* Microseconds for reading or writing @n_bytes of memory. */
static inline gdouble
gcf_cuda_price_bytes (const GcfCudaLimits *limits, gdouble n_bytes)
{
  return n_bytes / limits->bytes_a_us;
}

/* The transforms of @size that overlap-save needs along @length, doing @together pieces in each. */
gint gcf_cuda_count_pieces (gint length, gint n_taps, gint size, gint together);

/* Runs a convolution's routes, on the frames that stand in for its own. */
typedef gboolean (*GcfCudaRunFunc) (
    GcfCuda *cuda, const GcfConvolution *convolution, GError **error);

/* narrow.c */

/* Whether @group, whose pixels are not plain words, may be filtered from a frame of this layout
 * and, if it packs, into another. */
gboolean gcf_cuda_may_narrow (const GcfEnds *ends, const GcfGroup *group);
void gcf_cuda_narrow_layout (GcfLayout *narrow, const GcfLayout *layout);
gfloat gcf_cuda_narrow_step (const GcfLayout *layout); /* the light of one of its codes */
gboolean gcf_cuda_run_narrow (
    GcfCuda *cuda, const GcfConvolution *convolution, GcfCudaRunFunc run, GError **error);

/* planar.c */

/* The planes that @layout's bytes can be dealt out to, or 0; and the layout of those. */
gint gcf_cuda_split_period (const GcfLayout *layout);
void gcf_cuda_planar_layout (GcfLayout *planar, const GcfLayout *layout);
gboolean gcf_cuda_run_split (
    GcfCuda *cuda, const GcfConvolution *convolution, GcfCudaRunFunc run, GError **error);

/* tensor/routes.c */
void gcf_cuda_list_tensor_routes (
    const GcfCudaLimits *limits, const GcfEnds *ends, const GcfGroup *group, GArray *routes);

/* tensor.c */
GcfBlock *gcf_cuda_tensor_prepare (
    GcfCuda *cuda, const GcfRoute *route, const GcfTaps *taps, GError **error);

/* Runs group number @first, and those after it that can share its launches. Returns how many that
 * is, or 0 on failure. */
gint gcf_cuda_tensor_convolve (
    GcfCuda *cuda, const GcfConvolution *convolution, gint first, GError **error);

/* Whether the @route of a @group of split planes can take them from the packed frame itself; and
 * running all the groups of @convolution so, with planes whose words are @period bytes apart. */
gboolean gcf_cuda_may_sweep_packed (
    const GcfLayout *planar, const GcfGroup *group, const GcfRoute *route);
gboolean gcf_cuda_sweep_packed (
    GcfCuda *cuda, const GcfConvolution *convolution, gint period, GError **error);

static inline gboolean
gcf_cuda_is_tensor (const GcfRoute *route)
{
  return route->path == GCF_PATH_TENSOR || route->path == GCF_PATH_SWEEP ||
      route->path == GCF_PATH_LOW_RANK;
}

/* coarse.c */
gdouble gcf_cuda_price_grid (
    GcfBackend *backend, const GcfLayout *layout, const GcfCoarseGrid *grid);
GcfBlock *gcf_cuda_coarse_prepare (
    GcfCuda *cuda, const GcfRoute *route, const GcfTaps *taps, GError **error);
gboolean gcf_cuda_coarse_convolve (
    GcfCuda *cuda, const GcfConvolution *convolution, GError **error);

/* prepare.c */
GcfBlock *gcf_cuda_prepare (
    GcfBackend *backend, const GcfRoute *route, const GcfTaps *taps, GError **error);

/* Starts copying @taps to the device, which @device then describes. Returns the block they are in.
 */
GcfBlock *gcf_cuda_upload_taps (
    GcfCuda *cuda, const GcfTaps *taps, GcfCudaTaps *device, GError **error);

/* convolve.c */
gboolean gcf_cuda_convolve (GcfBackend *backend, const GcfConvolution *convolution, GError **error);

G_END_DECLS
