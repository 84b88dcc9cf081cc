/* Copying a layer's share of the samples around a tile into a team's shared memory. */
#pragma once

#include "lib/device/functions/defocus-tiles.h"
#include "lib/device/functions/defocus.h"

#define GCF_TILE_MEMBERS (GCF_TEAM_COLUMNS * GCF_TEAM_ROWS)

/* A layer's planes are its share so far, its share, and its share of each colour. */
#define GCF_PLANE_SO_FAR 0
#define GCF_PLANE_SHARE 1
#define GCF_PLANE_COLOURS 2
#define GCF_TILE_PLANES (GCF_PLANE_COLOURS + 3)
#define GCF_PLANES_AT_ONCE 3

typedef struct __attribute__ ((aligned (16), may_alias)) {
  gfloat at[GCF_QUAD];
} GcfQuad;

typedef struct {
  const GcfTileArguments *arguments;
  const GcfTileBank *bank;
  const GcfRaster *frame; /* the bank's first */
  gint x, y;
  GcfQuad *room; /* shared: the taps, then windows or sums */
} GcfLayerTile;

GCF_INLINE GcfPlaceRows
gcf_tile_place_rows (const GcfLayerTile *tile, gint y)
{
  return gcf_find_place_rows (tile->arguments->places.rasters, tile->arguments->n_fields,
      tile->bank->field, tile->bank->halvings_y, y);
}

/* Where the windows of @n planes from @first come from. */
typedef struct {
  gint left, top, first, n;
  gfloat layer;
} GcfWindows;

/* A quad of each window. */
typedef struct {
  GcfLayerShare shares[GCF_QUAD];
  GcfQuad colours[GCF_PLANES_AT_ONCE]; /* ones for the planes that are no colour */
} GcfWindowQuads;

GCF_INLINE gboolean
gcf_window_is_colour (const GcfWindows *windows, gint index)
{
  return index < windows->n && windows->first + index >= GCF_PLANE_COLOURS;
}

/* For a quad that lies inside the frame. @halved is a constant once inlined. */
GCF_INLINE void
gcf_tile_read_inner (const GcfLayerTile *tile, const GcfWindows *windows, gboolean halved, gint x,
    gint y, GcfWindowQuads *quads)
{
  const GcfPlaceRows rows = gcf_tile_place_rows (tile, y);
  const gsize offset = (gsize) y * tile->frame->pitch + x; /* a bank's rasters have one pitch */

  GCF_UNROLLED
  for (gint p = 0; p < GCF_PLANES_AT_ONCE; p++) {
    if (gcf_window_is_colour (windows, p)) {
      quads->colours[p] =
          *(const GcfQuad *) (tile->frame[windows->first + p - GCF_PLANE_COLOURS].data + offset);
    }
  }
  GCF_UNROLLED
  for (gint part = 0; part < (halved ? 4 : 1); part++) {
    const GcfQuad places =
        ((const GcfQuad *) ((part % 2 ? rows.lower : rows.upper) + (x << halved)))[part / 2];

    for (gint i = 0; i < GCF_QUAD; i++) {
      gcf_layer_share_add (&quads->shares[halved ? part / 2 * 2 + i / 2 : i], places.at[i],
          windows->layer, halved ? 0.25f : 1);
    }
  }
}

/* For any quad. A constant border has the edge's share. */
GCF_INLINE void
gcf_tile_read_outer (
    const GcfLayerTile *tile, const GcfWindows *windows, gint x, gint y, GcfWindowQuads *quads)
{
  const GcfBorder border = tile->arguments->frame.border;
  const gboolean constant = border == GCF_BORDER_CONSTANT;
  const GcfBorder place_border = constant ? GCF_BORDER_REPLICATE : border;
  const gint row = gcf_border_index (place_border, y, tile->frame->height);

  GCF_UNROLLED
  for (gint i = 0; i < GCF_QUAD; i++) {
    const gint column = gcf_border_index (place_border, x + i, tile->frame->width);

    quads->shares[i] = gcf_layer_share_at (
        gcf_tile_place_rows (tile, row), tile->bank->halvings_x + 1, column, windows->layer);
    GCF_UNROLLED
    for (gint p = 0; p < GCF_PLANES_AT_ONCE; p++) {
      if (!gcf_window_is_colour (windows, p))
        continue;

      const GcfRaster *raster = tile->frame + windows->first + p - GCF_PLANE_COLOURS;
      quads->colours[p].at[i] = constant && (row != y || column != x + i)
          ? raster->outside
          : gcf_raster_row (raster, row)[column];
    }
  }
}

/* Fills this member's quads of those that lie inside the frame if @inner, or else of the rest.
 * Returns the sum of their shares. @inner and @halved are constants once inlined. */
GCF_INLINE gfloat
gcf_tile_fill_quads (const GcfLayerTile *tile, const GcfTileKernel *kernel,
    const GcfWindows *windows, gboolean inner, gboolean halved)
{
  GcfQuad *room = tile->room + gcf_tile_kernel_floats (kernel) / GCF_QUAD;
  const gint pitch = gcf_tile_window_pitch (kernel) / GCF_QUAD;
  const gint size = gcf_tile_window_floats (kernel) / GCF_QUAD;
  const gint width = tile->frame->width, height = tile->frame->height;
  const gfloat per_row = gcf_divide (1, (gfloat) pitch);
  gfloat total = 0;

  for (gint q = GCF_TEAM_MEMBER; q < size; q += GCF_TILE_MEMBERS) {
    const gint row = (gint) (((gfloat) q + 0.5f) * per_row);
    const gint x = windows->left + GCF_QUAD * (q - row * pitch), y = windows->top + row;
    GcfWindowQuads quads = { { { 0, 0 } }, { { { 1, 1, 1, 1 } }, { { 1, 1, 1, 1 } } } };

    if (inner != (x >= 0 && x + GCF_QUAD <= width && y >= 0 && y < height))
      continue;
    if (inner)
      gcf_tile_read_inner (tile, windows, halved, x, y, &quads);
    else
      gcf_tile_read_outer (tile, windows, x, y, &quads);

    for (gint i = 0; i < GCF_QUAD; i++)
      total += quads.shares[i].own;
    GCF_UNROLLED
    for (gint p = 0; p < GCF_PLANES_AT_ONCE; p++) {
      const gboolean is_so_far = p == 0 && windows->first == GCF_PLANE_SO_FAR;

      for (gint i = 0; i < GCF_QUAD; i++)
        quads.colours[p].at[i] *= is_so_far ? quads.shares[i].so_far : quads.shares[i].own;
      if (p < windows->n)
        room[p * size + q] = quads.colours[p];
    }
  }
  return total;
}

/* Fills a window for each of @n planes from @first. Returns whether the layer has a share there. */
GCF_INLINE gboolean
gcf_tile_fill_windows (
    const GcfLayerTile *tile, const GcfTileKernel *kernel, gint layer, gint first, gint n)
{
  const GcfWindows windows = { tile->x - kernel->left, tile->y - kernel->top, first, n,
    (gfloat) layer };
  gfloat total = tile->bank->halvings_x ? gcf_tile_fill_quads (tile, kernel, &windows, TRUE, TRUE)
                                        : gcf_tile_fill_quads (tile, kernel, &windows, TRUE, FALSE);

  if (windows.left < 0 || windows.left + gcf_tile_window_pitch (kernel) > tile->frame->width ||
      windows.top < 0 || windows.top + GCF_TILE_SIDE + kernel->height - 1 > tile->frame->height)
    total += gcf_tile_fill_quads (tile, kernel, &windows, FALSE, FALSE);
  return gcf_team_any (total > 0);
}
