/* The device code's entry points. Each queues its kernels on @stream in the current context and
 * returns the launch's result. Pointers to samples, taps and spectra are to device memory. */
#pragma once

#include "lib/cuda/pixels/work.h"
#include "lib/device/backend.h"

#include <cuda_runtime_api.h>

G_BEGIN_DECLS

typedef struct {
  gint n_multiprocessors;
  gsize shared_bytes; /* the most that a block may have */
  gsize cache_bytes;
  gboolean launches_early;
  gdouble bytes_a_us, cycles_a_us; /* to or from memory; and of a multiprocessor */
  gdouble slowness;                /* of its arithmetic, against an H100's */
  gdouble product_cycles; /* of a multiprocessor for 16 x 8 x 16; 0 without the tensor paths */
} GcfCudaLimits;

/* A plane of taps on the device, as in GcfTaps. */
typedef struct {
  const gfloat *values;
  gint width, height, anchor_x, anchor_y;
} GcfCudaTaps;

/* convert.cu */

cudaError_t gcf_cuda_launch_conversion (const GcfPixels *pixels, const GcfImage *image,
    gboolean packs, const GcfCudaLimits *limits, cudaStream_t stream);

/* Unpacks the source of @pixels into that of @narrow, which narrow.c describes; or @packs the
 * target of that. */
cudaError_t gcf_cuda_launch_narrowing (const GcfPixels *pixels, const GcfPixels *narrow,
    gboolean packs, const GcfCudaLimits *limits, cudaStream_t stream);

/* split.cu: deals each @period bytes of the rows of @packed out to so many @planes, whose rows are
 * aligned and have room for whole words; or @merges them. */
cudaError_t gcf_cuda_launch_split (const GcfPlanes *packed, const GcfPlanes *planes,
    const GcfFormat *format, gint period, gboolean merges, const GcfCudaLimits *limits,
    cudaStream_t stream);

/* blend.cu */

typedef struct {
  const GcfBlendTerm *terms; /* on the device */
  gint n_terms;
  gdouble sum;        /* of their weights */
  guintptr addresses; /* of their planes, united */
} GcfCudaBlend;

/* As GcfBackendFuncs' blend. */
cudaError_t gcf_cuda_launch_blend (
    const GcfPixels *pixels, const GcfCudaBlend *blend, const GcfImage *image, cudaStream_t stream);

/* spectra-kernels.cu */

/* Fails if the build has no code for the current device. Otherwise gives the compute capability
 * that the code was written for, such as 90, which may be older than the device's. */
cudaError_t gcf_cuda_check_code (gint *capability);

/* Writes @work's one lane, in channel units, as @transform lays it out. */
cudaError_t gcf_cuda_launch_pad (
    const GcfCudaWork *work, const GcfTransform *transform, gfloat *padded, cudaStream_t stream);
cudaError_t gcf_cuda_launch_place_taps (
    const GcfCudaTaps *taps, const GcfTransform *transform, gfloat *padded, cudaStream_t stream);

/* The two arrays are on the host. */
cudaError_t gcf_cuda_launch_multiply (gfloat *sum, const gfloat *const *spectra,
    const gfloat *const *kernels, gint n_terms, gsize n_bins, cudaStream_t stream);

/* Stores what each lane of @work loads, which is floats. */
cudaError_t gcf_cuda_launch_crop (const GcfCudaWork *work, cudaStream_t stream);

/* solve.cu */

gboolean gcf_cuda_can_launch_solve (gint height, const GcfCudaLimits *limits);

/* @rows are the transformed rows of the pull and then of the target, and become
 * those of the blur and then of x. */
cudaError_t gcf_cuda_launch_solve (
    const GcfSolution *solution, gfloat *rows, const GcfCudaLimits *limits, cudaStream_t stream);

/* direct.cu */

#define GCF_CUDA_MAX_DIRECT 9
#define GCF_CUDA_MAX_SEPARABLE 15

/* Taps as a square window on the input, in reading order. On the host, and passed by value. */
typedef struct {
  gint size;      /* one that gcf_cuda_window_size() gives */
  gint left, top; /* of the output pixel in the window */
  gboolean separable;
  gfloat weights[GCF_CUDA_MAX_DIRECT *
      GCF_CUDA_MAX_DIRECT]; /* if separable, a row and then a column */
} GcfCudaWindow;

/* The smallest window that has code and is at least @least wide, or 0. */
gint gcf_cuda_window_size (gint least, gboolean separable);

/* Each lane's prepared is its GcfCudaWindow. */
cudaError_t gcf_cuda_launch_direct (
    const GcfCudaWork *work, const GcfCudaLimits *limits, cudaStream_t stream);

/* coupled.cu: the same from pixels to pixels that are not plain words, with a centred window that
 * is not separable for each channel of @group. */
gsize gcf_cuda_coupled_shared_bytes (const GcfLayout *layout, gint size);
cudaError_t gcf_cuda_launch_coupled (
    const GcfPixels *pixels, const GcfGroup *group, cudaStream_t stream);

/* The two paths below multiply by a spectrum, which their prepare functions write, with the twiddle
 * factors, to gcf_cuda_spectrum_bytes() of memory. Their @scratch holds
 * @size_x * (taps->height + 1) + @size_y complex floats. */
static inline gsize
gcf_cuda_spectrum_bytes (gint size_x, gint size_y)
{
  return ((gsize) size_x * size_y + size_x + size_y) * 2 * sizeof (gfloat);
}

/* tiles.cu: @size is 64 or 128. */

/* The least that a block needs. */
gsize gcf_cuda_tile_shared_bytes (gint size);
cudaError_t gcf_cuda_prepare_tiles (
    gint size, const GcfCudaTaps *taps, gpointer scratch, gpointer prepared, cudaStream_t stream);
cudaError_t gcf_cuda_launch_tiles (
    gint size, const GcfCudaWork *work, const GcfCudaLimits *limits, cudaStream_t stream);

/* passes-rows.cu and passes-columns.cu */

/* A lane is cut into upright strips. Two strips at a time are one complex array, an item, whose
 * rows are transformed whole and whose columns are filtered in overlapping segments. */
typedef struct {
  gint size_x, size_y; /* of the transforms */
  gint first_item,
      n_items; /* item i is of lane i % n_lanes, and strips 2 * (i / n_lanes) and the next */
  gint n_segments;

  /* Each item has height + 1 rows of size_x complex values, the last for a constant border. With
   * one segment the two may be the same. */
  gfloat *transformed, *filtered;
  gboolean upwards; /* the order of the column pass */
} GcfCudaPasses;

/* The lengths that have code, ascending; 0 past the last @index. */
gint gcf_cuda_passes_length (gint index);
gsize gcf_cuda_columns_shared_bytes (gint size_y);

cudaError_t gcf_cuda_prepare_passes (gint size_x, gint size_y, const GcfCudaTaps *taps,
    gpointer scratch, gpointer prepared, cudaStream_t stream);
cudaError_t gcf_cuda_launch_rows (
    const GcfCudaPasses *passes, const GcfCudaWork *work, gboolean inverse, cudaStream_t stream);
cudaError_t gcf_cuda_launch_columns (
    const GcfCudaPasses *passes, const GcfCudaWork *work, cudaStream_t stream);

/* In page-locked memory. A launch only sets them. */
typedef struct {
  gboolean translucent, holed;
} GcfCudaOpacity;

cudaError_t gcf_cuda_launch_opacity (
    const GcfOpacityScan *scan, GcfCudaOpacity *found, cudaStream_t stream);

G_END_DECLS
