/* GCF_PATH_TILES and GCF_PATH_PASSES: overlap-save. A route's size is that of the tile. On the
 * first path each thread has tiles of its own; on the second all work on one large tile, pass by
 * pass. */
#pragma once

#include "lib/cpu/host.h"
#include "lib/cpu/simd/vector.h"

/* A tile's width is a multiple of LANES and its height of twice that. These are its output's. */
VEC_INLINE gint
tile_output_width (gint tile_width, const GcfTaps *taps)
{
  return (tile_width - taps->width + 1) / LANES * LANES;
}

VEC_INLINE gint
tile_output_height (gint tile_height, const GcfTaps *taps)
{
  return (tile_height - taps->height + 1) / 2 * 2;
}

/* Both fail only when memory runs out. */
GcfBlock *gcf_tiles_prepare (GcfHost *host, const GcfRoute *route, const GcfTaps *taps,
    GError **error) GCF_PER_ISA (gcf_tiles_prepare);
gboolean gcf_tiles_convolve (GcfHost *host, const GcfConvolution *convolution,
    const GcfGroup *group, GError **error) GCF_PER_ISA (gcf_tiles_convolve);
