/* The CPU's side of lib/graph/tile-spectra.h: a team is one thread, with a tile in each lane. */
#pragma once

#include "lib/cpu/simd/vector.h"
#include "lib/device/tile.h"

#define FOR_OWN_TILES(first, count) for (gint first = 0; (first) < (count); (first) += LANES)
#define FOR_OWN_LINES(line) for (gint line = 0; (line) < GCF_TILE_STEP; (line)++)
#define N_TEAMS 1
#define OWN_TEAM 0

typedef Vec TileRow[GCF_TILE + 1];

/* Tiles one after another. The gap keeps them out of each other's cache sets. */
typedef gfloat LooseTile[GCF_TILE * GCF_TILE + LANES] __attribute__ ((aligned (sizeof (Vec))));

VEC_INLINE void
team_barrier (void)
{
}

VEC_INLINE Vec
team_sum (Vec value)
{
  return value;
}

static inline void
copy_tile (gfloat *tile, const GcfRaster *raster, gint x, gint y)
{
  if (x >= 0 && x + GCF_TILE <= raster->width && y >= 0 && y + GCF_TILE <= raster->height) {
    const gsize pitch = raster->pitch;
    const gfloat *from = gcf_raster_row (raster, y) + x;

    UNROLLED
    for (gsize row = 0; row < GCF_TILE; row++) {
      /* The next row of tiles will want these. */
      if (row >= GCF_TILE_STEP)
        gcf_prefetch (from + row * pitch, GCF_TILE_STEP * pitch * sizeof (gfloat), 1);
      UNROLLED
      for (gint i = 0; i < GCF_TILE; i += LANES)
        vec_store (tile + row * GCF_TILE + i, vec_load (from + row * pitch + i));
    }
    return;
  }

  gint columns[GCF_TILE];
  for (gint i = 0; i < GCF_TILE; i++)
    columns[i] = gcf_border_index (GCF_BORDER_REFLECT, x + i, raster->width);
  for (gint row = 0; row < GCF_TILE; row++) {
    const gfloat *from =
        gcf_raster_row (raster, gcf_border_index (GCF_BORDER_REFLECT, y + row, raster->height));

    for (gint i = 0; i < GCF_TILE; i++)
      tile[row * GCF_TILE + i] = from[columns[i]];
  }
}

static __attribute__ ((noinline)) void
tiles_read (TileRow *tiles, const GcfRaster *raster, const gint *x, const gint *y)
{
  LooseTile loose[LANES];

  for (gint lane = 0; lane < LANES; lane++)
    copy_tile (loose[lane], raster, x[lane], y[lane]);
  for (gint i = 0; i < GCF_TILE * GCF_TILE; i += LANES) {
    vec_transpose ((gfloat *) &tiles[i / GCF_TILE][i % GCF_TILE], LANES, &loose[0][i],
        G_N_ELEMENTS (loose[0]));
  }
}

static __attribute__ ((noinline)) void
tiles_add (TileRow *tiles, const GcfRaster *raster, gint x, gint y, GcfRect clip, gint first_new)
{
  const GcfRect part = gcf_rect_intersect (clip, (GcfRect){ x, y, LANES * GCF_TILE, GCF_TILE });
  gfloat line[LANES * GCF_TILE] __attribute__ ((aligned (sizeof (Vec))));

  for (gint row = part.y - y; row < part.y - y + part.height; row++) {
    gfloat *to = gcf_raster_row (raster, y + row) + part.x;
    const gfloat *from = line + (part.x - x);

    for (gint i = 0; i < GCF_TILE; i += LANES)
      vec_transpose (line + i, GCF_TILE, (const gfloat *) &tiles[row][i], LANES);
    if (row >= first_new) {
      gcf_prefetch (
          to, sizeof (gfloat) * GCF_TILE_STEP * raster->pitch, sizeof (gfloat) * part.width);
      for (gint i = 0; i < part.width; i++)
        to[i] = from[i];
    } else {
      for (gint i = 0; i < part.width; i++)
        to[i] += from[i];
    }
  }
}
