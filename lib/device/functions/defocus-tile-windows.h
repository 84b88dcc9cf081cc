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

/* The windows of a layer's planes from @first to before @end. */
typedef struct {
  const GcfTileKernel *kernel;
  gint layer, first, end;
} GcfWindows;

GCF_INLINE gboolean
gcf_windows_have (const GcfWindows *windows, gint plane)
{
  return plane >= windows->first && plane < windows->end;
}

GCF_INLINE GcfQuad *
gcf_tile_window (const GcfLayerTile *tile, const GcfWindows *windows, gint plane)
{
  return &tile->room[windows->kernel->n_quads +
      (plane - windows->first) * windows->kernel->spacing];
}

/* A quad of the frame. */
typedef struct {
  GcfLayerShare shares[GCF_QUAD];
  GcfQuad colours[3]; /* those that have a window */
} GcfFrameQuad;

/* For a quad that lies inside the frame. @halved is a constant once inlined. */
GCF_INLINE void
gcf_tile_read_inner (const GcfLayerTile *tile, const GcfWindows *windows, gboolean halved, gint x,
    gint y, GcfFrameQuad *quad)
{
  const GcfPlaceRows rows = gcf_tile_place_rows (tile, y);
  const gsize offset = (gsize) y * tile->frame->pitch + x; /* a bank's rasters have one pitch */

  GCF_UNROLLED
  for (gint c = 0; c < (halved ? 2 : 3); c++) {
    if (gcf_windows_have (windows, GCF_PLANE_COLOURS + c))
      quad->colours[c] = *(const GcfQuad *) (tile->frame[c].data + offset);
  }
  GCF_UNROLLED
  for (gint part = 0; part < (halved ? 4 : 1); part++) {
    const GcfQuad places =
        ((const GcfQuad *) ((part % 2 ? rows.lower : rows.upper) + (x << halved)))[part / 2];

    for (gint i = 0; i < GCF_QUAD; i++) {
      gcf_layer_share_add (&quad->shares[halved ? part / 2 * 2 + i / 2 : i], places.at[i],
          (gfloat) windows->layer, halved ? 0.25f : 1);
    }
  }
}

/* For any quad. */
GCF_INLINE void
gcf_tile_read_outer (
    const GcfLayerTile *tile, const GcfWindows *windows, gint x, gint y, GcfFrameQuad *quad)
{
  const GcfBorder border = tile->arguments->frame.border;
  const gboolean constant = border == GCF_BORDER_CONSTANT;
  const GcfBorder place_border = gcf_place_border (border);
  const gint row = gcf_border_index (place_border, y, tile->frame->height);

  GCF_UNROLLED
  for (gint i = 0; i < GCF_QUAD; i++) {
    const gint column = gcf_border_index (place_border, x + i, tile->frame->width);
    const gboolean is_constant = constant && (row != y || column != x + i);

    quad->shares[i] = gcf_layer_share_at (gcf_tile_place_rows (tile, row),
        tile->bank->halvings_x + 1, column, (gfloat) windows->layer);
    GCF_UNROLLED
    for (gint c = 0; c < 3; c++) {
      if (gcf_windows_have (windows, GCF_PLANE_COLOURS + c)) {
        quad->colours[c].at[i] =
            is_constant ? tile->frame[c].outside : gcf_raster_row (tile->frame + c, row)[column];
      }
    }
  }
}

GCF_INLINE GcfQuad
gcf_quad_of_plane (const GcfFrameQuad *quad, gint plane)
{
  GcfQuad values;

  for (gint i = 0; i < GCF_QUAD; i++) {
    values.at[i] = plane == GCF_PLANE_SO_FAR ? quad->shares[i].so_far : quad->shares[i].own;
    if (plane >= GCF_PLANE_COLOURS)
      values.at[i] *= quad->colours[plane - GCF_PLANE_COLOURS].at[i];
  }
  return values;
}

/* Fills this member's quads of those that lie inside the frame if @inner, or else of the rest.
 * Returns the sum of their shares. @inner and @halved are constants once inlined. */
GCF_INLINE gfloat
gcf_tile_fill_quads (
    const GcfLayerTile *tile, const GcfWindows *windows, gboolean inner, gboolean halved)
{
  const GcfTileKernel *kernel = windows->kernel;
  const gint width = tile->frame->width, height = tile->frame->height;
  const gfloat per_row = gcf_divide (1, (gfloat) kernel->pitch);
  gfloat total = 0;

  GCF_ROLLED
  for (gint q = GCF_TEAM_MEMBER; q < kernel->pitch * kernel->height; q += GCF_TILE_MEMBERS) {
    const gint row = (gint) (((gfloat) q + 0.5f) * per_row);
    const gint x = tile->x - kernel->left + GCF_QUAD * (q - row * kernel->pitch);
    const gint y = tile->y - kernel->top + row;
    const GcfLayerShare none = { -0.0f, -0.0f }; /* adding to these takes no instruction */
    GcfFrameQuad quad = { { none, none, none, none }, { { { 0 } } } };
    GcfQuad *next = gcf_tile_window (tile, windows, windows->first) + q;

    if (inner != (x >= 0 && x + GCF_QUAD <= width && y >= 0 && y < height))
      continue;
    if (inner)
      gcf_tile_read_inner (tile, windows, halved, x, y, &quad);
    else
      gcf_tile_read_outer (tile, windows, x, y, &quad);

    for (gint i = 0; i < GCF_QUAD; i++)
      total += quad.shares[i].own;
    GCF_UNROLLED
    for (gint plane = 0; plane < GCF_TILE_PLANES - halved; plane++) {
      if (gcf_windows_have (windows, plane)) {
        *next = gcf_quad_of_plane (&quad, plane);
        next += kernel->spacing;
      }
    }
  }
  return total;
}

/* Returns whether the layer has a share in them. */
GCF_INLINE gboolean
gcf_tile_fill_windows (const GcfLayerTile *tile, const GcfWindows *windows)
{
  const GcfTileKernel *kernel = windows->kernel;
  const gint left = tile->x - kernel->left, top = tile->y - kernel->top;
  gfloat total = tile->bank->halvings_x ? gcf_tile_fill_quads (tile, windows, TRUE, TRUE)
                                        : gcf_tile_fill_quads (tile, windows, TRUE, FALSE);

  if (left < 0 || left + GCF_QUAD * kernel->pitch > tile->frame->width || top < 0 ||
      top + kernel->height > tile->frame->height)
    total += gcf_tile_fill_quads (tile, windows, FALSE, FALSE);
  return gcf_team_any (total > 0);
}
