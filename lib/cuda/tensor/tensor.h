/* Convolution on tensor cores, as products of the samples with banded matrices of taps.
 *
 * GCF_PATH_TENSOR sums a product for each row of the taps. GCF_PATH_SWEEP takes them as a column
 * times a row. On both, a warp goes down a strip of the frame and keeps everything in registers.
 * GCF_PATH_LOW_RANK takes the taps as a few columns times rows, of almost any size, and filters
 * along the rows in one launch and down the columns in the next.
 *
 * The operands are half precision, which holds codes of 10 bits exactly. Where rounding the taps
 * would show, or the samples are finer, GCF_PATH_LOW_RANK splits each into a high and a low half,
 * and three products give float32's accuracy.
 *
 * A plane with interleaved components is filtered as it lies, with its taps spread apart. So one
 * launch serves all the planes of a frame, and reads and writes them in whole vectors. Where that
 * would leave the matrices mostly zeros, the first two paths sort the bytes in their registers. */
#pragma once

#include "lib/cuda/kernels.h"

G_BEGIN_DECLS

/* A route's variant. */
typedef union {
  gint number;
  struct {
    guint8 step;  /* words from a sample to the next of its component */
    guint8 rank;  /* 0 on GCF_PATH_TENSOR */
    guint8 split; /* whether there are low halves */
    guint8 wide;  /* whether GCF_PATH_TENSOR needs four blocks */
  } parts;
} GcfCudaTensorVariant;

/* Taps are scaled so that the largest is this, which keeps their low halves in range too. */
#define GCF_CUDA_TENSOR_PEAK 1024

/* Neighbouring results in a row, 32 on GCF_PATH_SWEEP and else 8, depend on a window that starts
 * @left words before them. It is cut into segments of some blocks of eight words. */
typedef struct {
  gint left, n_segments, segment_blocks;
} GcfCudaBand;

/* Blocks in a segment on GCF_PATH_LOW_RANK. */
#define GCF_CUDA_MIN_SEGMENT 2
#define GCF_CUDA_MAX_SEGMENT 6

/* The shape of prepared taps. */
typedef struct {
  GcfPath path;
  gint step, rank;
  gint width, height; /* of the taps */
  GcfSpan reach_x, reach_y;
  GcfCudaBand band;
} GcfCudaTensorShape;

/* The start of prepared taps. The matrices follow: those of the rows, and then of the columns. */
typedef struct {
  gfloat row_scales[GCF_MAX_RANK]; /* from a row's sums to the samples' range */
  gfloat scale;                    /* from the last sums to the convolution */
  gfloat unused[3];
} GcfCudaTensorScales;

/* One plane, or one field of it. Arrays are by a word's column, modulo 4. */
typedef struct {
  GcfCudaWords in, out, original;
  gint width, height; /* in words and rows */
  gint field;
  gboolean mixes;
  gfloat outside[4];                  /* as staged */
  gfloat scale[4], mix[4], offset[4]; /* as in GcfCudaLane, but from what is staged */
  gfloat dither[4];                   /* a code as a part of the top one, or 0 */

  GcfCudaTensorShape shape;
  const GcfCudaTensorScales *prepared;

  gint first_block; /* of its share of a launch */
  gint strip_height;
  gpointer between; /* the rows' sums on their way to the columns */
} GcfCudaPlane;

typedef struct {
  GcfBorder border;
  GcfCudaWord loads, stores;
  guint mask; /* these four are as in GcfCudaWork */
  gfloat middle, max_code;
  gint shift;
  gint n_fields;
  gboolean dithers, split;
  gfloat staging_scale; /* of shorts and floats; bytes are staged less GCF_CUDA_MIDDLE_BYTE */

  gint n_planes;
  GcfCudaPlane planes[GCF_MAX_CHANNELS];
} GcfCudaPlanes;

/* Words from a tap to the next in the matrices. GCF_PATH_TENSOR takes four bytes apart. */
GCF_INLINE gint
gcf_cuda_tensor_spread (GcfPath path, gint step)
{
  return path == GCF_PATH_TENSOR && step == 4 ? 1 : step;
}

/* Blocks of 16 rows in the window of 16 results. */
GCF_INLINE gint
gcf_cuda_column_blocks (const GcfCudaTensorShape *shape)
{
  return (shape->height + 30) / 16;
}

/* Launching fills in how the work is shared out. A strip's width is in words. */

/* Bytes, of the rows that the paths with strips read. */
#define GCF_CUDA_STRIP_ALIGNMENT 16

/* dense.cu */

#define GCF_CUDA_DENSE_STRIP 128
gboolean gcf_cuda_tensor_dense_takes (const GcfCudaTensorShape *shape);
cudaError_t gcf_cuda_launch_tensor_dense (
    GcfCudaPlanes *planes, const GcfCudaLimits *limits, cudaStream_t stream);

/* sweep.cu */

#define GCF_CUDA_SWEEP_STRIP 32
gboolean gcf_cuda_tensor_sweep_takes (const GcfCudaTensorShape *shape);
cudaError_t gcf_cuda_launch_tensor_sweep (
    GcfCudaPlanes *planes, const GcfCudaLimits *limits, cudaStream_t stream);

/* sweep-packed.cu: the @planes are one field's bytes that are @period apart, in their order in a
 * pixel. They have the same reach down, and a width that is a multiple of 4. */

#define GCF_CUDA_PACKED_REACH 32 /* the most words or rows */
cudaError_t gcf_cuda_launch_packed_sweep (
    GcfCudaPlanes *planes, gint period, const GcfCudaLimits *limits, cudaStream_t stream);

/* rows.cu */

gsize gcf_cuda_tensor_shared_bytes (const GcfCudaTensorShape *shape, gboolean split);
cudaError_t gcf_cuda_launch_tensor_rows (
    GcfCudaPlanes *planes, const GcfCudaLimits *limits, cudaStream_t stream);

/* columns.cu */

gsize gcf_cuda_tensor_between_bytes (const GcfCudaPlane *plane, gboolean split);
cudaError_t gcf_cuda_launch_tensor_columns (
    GcfCudaPlanes *planes, const GcfCudaLimits *limits, cudaStream_t stream);

/* matrices.cu: @weights are scaled and in reading order. They are the taps or, with a rank,
 * the terms' rows and then their columns. */

gsize gcf_cuda_tensor_prepared_bytes (const GcfCudaTensorShape *shape);
cudaError_t gcf_cuda_prepare_matrices (const GcfCudaTensorShape *shape,
    const GcfCudaTensorScales *scales, const gfloat *weights, gpointer prepared,
    cudaStream_t stream);

G_END_DECLS
