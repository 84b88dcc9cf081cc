/* The grid of GCF_PATH_COARSE, which lib/kernel/coarse.h describes. All the channels of a frame
 * take that path together, from pixels to pixels. Their cells cover the same pixels, so they have
 * the same points. Plain values. */
#pragma once

#include "lib/device/route.h"
#include "lib/kernel/coarse.h"

G_BEGIN_DECLS

/* In pixels. Steps are powers of 2, and no channel has fewer than 2 samples along a cell. */
#define GCF_MOST_STEP 16

typedef struct {
  gint step;             /* pixels along a cell */
  gint reach_x, reach_y; /* in points; the first is even */
  gint width, height;    /* in the points that the frame is enlarged from */
} GcfCoarseGrid;

/* A route's sizes are its group's steps, and its variant has the two reaches. */
GcfRoute gcf_coarse_get_route (const GcfCoarseGrid *grid, const GcfChannel *channel);

/* From the route of the first @group. */
GcfCoarseGrid gcf_coarse_get_grid (const GcfRoute *route, const GcfGroup *group);

/* Gives what gcf_coarse_fit() does, on @route. */
gdouble gcf_coarse_fit_route (
    const GcfRoute *route, const GcfTaps *taps, const GcfFactors *factors, gfloat *fitted);

/* The size of that function's @fitted. */
gsize gcf_coarse_count_tap_bytes (const GcfRoute *route);

/* Those of @channel, among the prepared taps of @convolution. */
const gfloat *gcf_coarse_find_taps (const GcfConvolution *convolution, gint channel);

G_END_DECLS
