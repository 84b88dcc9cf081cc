/* The ways to convolve a frame in one go, and the work handed to a back end. Plain values. */
#pragma once

#include "lib/device/block.h"
#include "lib/kernel/taps.h"
#include "lib/pixel/sample.h"

G_BEGIN_DECLS

typedef enum {
  GCF_PATH_DIRECT,    /* sums of products */
  GCF_PATH_SEPARABLE, /* the same with a row and then a column */
  GCF_PATH_TILES,     /* overlap-save, each tile in fast memory from pixels to pixels */
  GCF_PATH_PASSES,    /* the same on larger pieces, in three passes through memory */
  GCF_PATH_STAGED,    /* not fused: whole spectra, stage by stage */
} GcfPath;

typedef struct {
  GcfPath path;
  gint size_x, size_y; /* of the tile, the transforms or the taps; the back end's to define */
  gdouble cost;        /* estimated microseconds */
} GcfRoute;

/* Channels of one subsampling, which therefore have taps of one size and anchor and share a route.
 * Their widths are equal; fields may differ by a row. A coupled layout is always one group. */
typedef struct {
  gint n_channels;
  gint channels[GCF_MAX_CHANNELS]; /* indices into the layout, ascending */
  gint width, height;              /* of the largest */
  GcfTaps *taps[GCF_MAX_CHANNELS]; /* single planes; the same pointer where channels share them */
  gdouble sums[GCF_MAX_CHANNELS];  /* of each channel's taps */
  gboolean separable;              /* gcf_taps_separate() holds for all of them */

  /* Set once the planner has chosen. */
  GcfRoute route;
  GcfBlock *prepared[GCF_MAX_CHANNELS]; /* what the back end made of each channel's taps */
} GcfGroup;

/* A whole frame's convolution. Borrows everything for the length of the call. */
typedef struct {
  GcfPixels pixels;
  gint n_groups;
  const GcfGroup *groups;

  /* If not NULL, the filtered channels are written here as they are, with a scale of 1, and
   * neither the levels nor the target are looked at. */
  const GcfFloats *floats;
} GcfJob;

G_END_DECLS
