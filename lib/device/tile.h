/* How the tiles of lib/graph/tile-spectra.h lie on a raster, and how workgroups share them out.
 *
 * Tile (column, row) has its centre at GCF_TILE_STEP times that, so four cover each sample. A
 * workgroup makes the samples of one block. It works out all the tiles that reach into that, so no
 * two write the same sample, and the result does not depend on the blocks' height. */
#pragma once

#include "lib/pixel/image.h"

#define GCF_TILE 16
#define GCF_TILE_STEP 8

/* A batch is tiles side by side. Two, a step apart, span a block. */
#define GCF_TILES_A_BATCH 16
#define GCF_BLOCK_WIDTH (GCF_TILES_A_BATCH * GCF_TILE - GCF_TILE_STEP)

/* @block_height is a multiple of GCF_TILE_STEP. */
GCF_INLINE gint
gcf_count_blocks (gint width, gint height, gint block_height)
{
  return divide_up (width, GCF_BLOCK_WIDTH) * divide_up (height, block_height);
}

GCF_INLINE GcfRect
gcf_find_block (const GcfRaster *raster, gint block_height, gint index)
{
  const gint n_across = divide_up (raster->width, GCF_BLOCK_WIDTH);
  const GcfRect whole = { 0, 0, raster->width, raster->height };
  const GcfRect block = { index % n_across * GCF_BLOCK_WIDTH, index / n_across * block_height,
    GCF_BLOCK_WIDTH, block_height };

  return gcf_rect_intersect (whole, block);
}
