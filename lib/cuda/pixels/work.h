/* The argument of every kernel that filters: the channels to read and write, with what can be
 * worked out once for a frame. Plain values that point to device memory.
 *
 * These kernels filter words as they are stored, and all offsets and scales fold into one
 * multiply-add at the end. Whatever takes more than that is converted in a pass of its own. */
#pragma once

#include "lib/device/route.h"
#include "lib/kernel/reach.h"

G_BEGIN_DECLS

typedef enum {
  GCF_CUDA_BYTES,
  GCF_CUDA_SHORTS,
  GCF_CUDA_FLOATS,
  GCF_CUDA_WEIGHTED, /* only loaded: one of a pixel's four bytes times its alpha */
} GcfCudaWord;

/* Taken off bytes that become halves. */
#define GCF_CUDA_MIDDLE_BYTE 128

/* One component's samples in one field, or a raster. */
typedef struct {
  guint8 *data;
  gint stride, step; /* bytes */
} GcfCudaWords;

/* One channel. */
typedef struct {
  gint colour;
  gint width, height;
  GcfCudaWords in, out;
  GcfCudaWords original;            /* for the mix; words like those of out */
  GcfCudaWords extra_in, extra_out; /* to be copied, unless they are NULL */

  guint weights; /* for each byte of a weighted pixel, four bits that say which to multiply it by */
  gfloat outside;             /* the constant border, as it would be loaded */
  gfloat in_scale, in_offset; /* from what is loaded to channel units */

  /* What is stored is scale * result + mix * original + offset: a float, or a part of the top code.
   */
  gfloat scale, mix, offset;

  gconstpointer prepared;
} GcfCudaLane;

typedef struct {
  GcfBorder border;
  GcfCudaWord loads, stores;
  gboolean mixes;
  guint mask;    /* the bits of a short that hold the code */
  gfloat middle; /* taken off shorts and weighted bytes, which halves the rounding errors */
  gfloat max_code;
  gint shift;

  /* Whether the first kernel may start early (launch.cuh), and later ones that wait at once. */
  gboolean first_early, later_early;

  GcfSpan reach_x, reach_y; /* of the taps */
  gint width, height;       /* of the largest lane */
  gint n_lanes;
  GcfCudaLane lanes[GCF_MAX_CHANNELS];
} GcfCudaWork;

GcfCudaWord gcf_cuda_word_of (const GcfFormat *format);

/* Whether lanes can be loaded from the pixels of @layout as plain words; or as weighted bytes; and
 * whether they can be stored there, if there is no dithering. */
gboolean gcf_cuda_loads_words (const GcfLayout *layout);
gboolean gcf_cuda_loads_weighted (const GcfLayout *layout);
gboolean gcf_cuda_stores_words (const GcfLayout *layout);

/* The rows of @field of a component, in a frame of @layout at @planes. */
GcfCudaWords gcf_cuda_find_words (
    const GcfLayout *layout, const GcfPlanes *planes, gint component, gint field);

/* Work with no lanes yet, between the ends of @convolution. */
void gcf_cuda_work_init (GcfCudaWork *work, const GcfConvolution *convolution);

/* Adds the lane of @channel, whose results are what it loads, filtered by taps that add up to @sum.
 */
GcfCudaLane *gcf_cuda_work_add (
    GcfCudaWork *work, const GcfConvolution *convolution, gint channel, gdouble sum);

G_END_DECLS
