/* Copying a layer's share of the samples around a cell into a workgroup's shared memory. */
#pragma once

#include "lib/jobs/defocus/cell-taps.h"

/* A layer's planes are its share so far, its share, and its share of each colour. */
#define GCF_PLANE_SO_FAR 0
#define GCF_PLANE_SHARE 1
#define GCF_PLANE_COLOURS 2
#define GCF_CELL_PLANES (GCF_PLANE_COLOURS + 3)

typedef struct __attribute__ ((aligned (16), may_alias)) {
  gfloat at[GCF_QUAD];
} GcfQuad;

typedef struct {
  const GcfCellArguments *arguments;
  const GcfBank *bank;
  const GcfRaster *frame; /* the bank's first */
  gint x, y;
  GcfQuad *room; /* shared: the taps, then windows or sums */
} GcfLayerCell;

GCF_INLINE GcfPlaceRows
gcf_cell_place_rows (const GcfLayerCell *cell, gint y)
{
  return gcf_find_place_rows (cell->arguments->places.rasters, cell->arguments->n_fields,
      cell->bank->field, cell->bank->halvings_y, y);
}

/* The windows of a layer's planes from @first to before @end. */
typedef struct {
  const GcfCellKernel *kernel;
  gint layer, first, end;
} GcfWindows;

GCF_INLINE gboolean
gcf_windows_have (const GcfWindows *windows, gint plane)
{
  return plane >= windows->first && plane < windows->end;
}

GCF_INLINE GcfQuad *
gcf_cell_window (const GcfLayerCell *cell, const GcfWindows *windows, gint plane)
{
  return &cell->room[windows->kernel->n_quads +
      (plane - windows->first) * windows->kernel->spacing];
}

/* A quad of the frame. */
typedef struct {
  GcfLayerShare shares[GCF_QUAD];
  GcfQuad colours[3]; /* those that have a window */
} GcfFrameQuad;

/* For a quad that lies inside the frame. @halved is a constant once inlined. */
GCF_INLINE void
gcf_cell_read_inner (const GcfLayerCell *cell, const GcfWindows *windows, gboolean halved, gint x,
    gint y, GcfFrameQuad *quad)
{
  const GcfPlaceRows rows = gcf_cell_place_rows (cell, y);
  const gsize offset = (gsize) y * cell->frame->pitch + x; /* a bank's rasters have one pitch */

  GCF_UNROLLED
  for (gint c = 0; c < (halved ? 2 : 3); c++) {
    if (gcf_windows_have (windows, GCF_PLANE_COLOURS + c))
      quad->colours[c] = *(const GcfQuad *) (cell->frame[c].data + offset);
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
gcf_cell_read_outer (
    const GcfLayerCell *cell, const GcfWindows *windows, gint x, gint y, GcfFrameQuad *quad)
{
  const GcfBorder border = cell->arguments->frame.border;
  const gboolean constant = border == GCF_BORDER_CONSTANT;
  const GcfBorder place_border = gcf_place_border (border);
  const gint row = gcf_border_index (place_border, y, cell->frame->height);

  GCF_UNROLLED
  for (gint i = 0; i < GCF_QUAD; i++) {
    const gint column = gcf_border_index (place_border, x + i, cell->frame->width);
    const gboolean is_constant = constant && (row != y || column != x + i);

    quad->shares[i] = gcf_layer_share_at (gcf_cell_place_rows (cell, row),
        cell->bank->halvings_x + 1, column, (gfloat) windows->layer);
    GCF_UNROLLED
    for (gint c = 0; c < 3; c++) {
      if (gcf_windows_have (windows, GCF_PLANE_COLOURS + c)) {
        quad->colours[c].at[i] =
            is_constant ? cell->frame[c].outside : gcf_raster_row (cell->frame + c, row)[column];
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

/* Fills this thread's quads of those that lie inside the frame if @inner, or else of the rest.
 * Returns the sum of their shares. @inner and @halved are constants once inlined. */
GCF_INLINE gfloat
gcf_cell_fill_quads (
    const GcfLayerCell *cell, const GcfWindows *windows, gboolean inner, gboolean halved)
{
  const GcfCellKernel *kernel = windows->kernel;
  const gint width = cell->frame->width, height = cell->frame->height;
  const gfloat per_row = gcf_divide (1, (gfloat) kernel->pitch);
  gfloat total = 0;

  GCF_ROLLED
  for (gint q = GCF_LOCAL_ID; q < kernel->pitch * kernel->height; q += GCF_N_THREADS) {
    const gint row = (gint) (((gfloat) q + 0.5f) * per_row);
    const gint x = cell->x - kernel->left + GCF_QUAD * (q - row * kernel->pitch);
    const gint y = cell->y - kernel->top + row;
    const GcfLayerShare none = { -0.0f, -0.0f }; /* adding to these takes no instruction */
    GcfFrameQuad quad = { { none, none, none, none }, { { { 0 } } } };
    GcfQuad *next = gcf_cell_window (cell, windows, windows->first) + q;

    if (inner != (x >= 0 && x + GCF_QUAD <= width && y >= 0 && y < height))
      continue;
    if (inner)
      gcf_cell_read_inner (cell, windows, halved, x, y, &quad);
    else
      gcf_cell_read_outer (cell, windows, x, y, &quad);

    for (gint i = 0; i < GCF_QUAD; i++)
      total += quad.shares[i].own;
    GCF_UNROLLED
    for (gint plane = 0; plane < GCF_CELL_PLANES - halved; plane++) {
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
gcf_cell_fill_windows (const GcfLayerCell *cell, const GcfWindows *windows)
{
  const GcfCellKernel *kernel = windows->kernel;
  const gint left = cell->x - kernel->left, top = cell->y - kernel->top;
  gfloat total = cell->bank->halvings_x ? gcf_cell_fill_quads (cell, windows, TRUE, TRUE)
                                        : gcf_cell_fill_quads (cell, windows, TRUE, FALSE);

  if (left < 0 || left + GCF_QUAD * kernel->pitch > cell->frame->width || top < 0 ||
      top + kernel->height > cell->frame->height)
    total += gcf_cell_fill_quads (cell, windows, FALSE, FALSE);
  return gcf_workgroup_any (total > 0);
}
