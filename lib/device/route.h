/* The ways to convolve, and the work handed to a back end. Plain values. */
#pragma once

#include "lib/device/block.h"
#include "lib/kernel/factors.h"
#include "lib/pixel/image.h"
#include "lib/pixel/sample.h"

G_BEGIN_DECLS

typedef enum {
  GCF_PATH_DIRECT,    /* sums of products */
  GCF_PATH_SEPARABLE, /* the same with a row and then a column */
  GCF_PATH_BOX,       /* running sums, where that row and column are level */
  GCF_PATH_TENSOR,    /* sums of products on tensor cores */
  GCF_PATH_SWEEP,     /* the same with a row and a column, in one sweep down the frame */
  GCF_PATH_LOW_RANK,  /* the same with a few rows, and then their columns */
  GCF_PATH_COARSE,    /* a row and a column on a coarse grid, as coarse.h describes */
  GCF_PATH_TILES,     /* overlap-save, each tile in fast memory from pixels to pixels */
  GCF_PATH_PASSES,    /* the same on larger pieces, in three passes through memory */
  GCF_PATH_STAGED,    /* whole spectra, as the chain's stages would make them one by one */
} GcfPath;

/* What a route's shortcuts may cost a result. With rounding's half, it is within one code. */
#define GCF_MAX_CODE_ERROR 0.375

/* The most taps in a line that the box and the low-rank path add up exactly enough. */
#define GCF_LONGEST_SUM 1024

typedef struct {
  GcfPath path;
  gint size_x, size_y; /* of the tile, the transforms or the taps; the back end's to define */
  gint variant;        /* whatever else the back end has chosen */
  gdouble cost;        /* estimated microseconds */
  gboolean splits;     /* packed pixels are filtered as planes, between two passes of its own */
} GcfRoute;

/* Channels of one subsampling, which therefore have taps of one size and anchor and share a route.
 * Their widths are equal; fields may differ by a row. A coupled layout is always one group. */
typedef struct {
  gint n_channels;
  gint channels[GCF_MAX_CHANNELS]; /* indices into the layout, ascending */
  gint width, height;              /* of the largest */
  GcfTaps *taps[GCF_MAX_CHANNELS]; /* single planes; the same pointer where channels share them */
  gdouble sums[GCF_MAX_CHANNELS];  /* of each channel's taps */
  gboolean separable;              /* the first of their factors is as good as all */
  const GcfFactors *factors[GCF_MAX_CHANNELS]; /* of each channel's taps, or NULL */

  /* Set once the planner has chosen. */
  GcfRoute route;
  GcfBlock *prepared[GCF_MAX_CHANNELS]; /* what the back end made of each channel's taps */
} GcfGroup;

/* What comes before and after a convolution, which decides the routes that it can take. */
typedef struct {
  const GcfLayout *layout;
  gboolean unpacks; /* it reads the frame's pixels itself, and not an image */
  gboolean packs;   /* likewise on the way out */
  gboolean dithers;
  gfloat gain; /* the most that its result is multiplied by; INFINITY unless it becomes codes */
} GcfEnds;

/* Borrows everything for the length of the call. */
typedef struct {
  GcfPixels pixels;
  const GcfImage *input;  /* NULL to unpack pixels.source */
  const GcfImage *output; /* NULL to pack into pixels.target; its scales are 1 */
  gint n_groups;
  const GcfGroup *groups;
} GcfConvolution;

G_END_DECLS
