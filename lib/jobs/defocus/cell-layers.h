/* The workgroup function that takes a cell through all its layers. It finds out for itself which
 * layers those are, so the host need not wait for the map. */
#pragma once

#include "lib/jobs/defocus/cell-sums.h"

GCF_INLINE GcfLayerSet
gcf_cell_layer_bit (const GcfLayerCell *cell, gint layer)
{
  return (GcfLayerSet) 1 << MIN (layer - cell->arguments->first_layer, GCF_LAST_LAYER_BIT);
}

/* The layers that may be in the cell, and those that may be within any kernel's reach of it. */
GCF_INLINE void
gcf_cell_find_layers (const GcfLayerCell *cell, GcfLayerSet *within, GcfLayerSet *nearby)
{
  const GcfBank *bank = cell->bank;
  const GcfRaster *sets = cell->arguments->cells.rasters;
  const gint across = bank->halvings_x, down = bank->halvings_y;
  const gint left = cell->x - bank->reach_x, right = cell->x + GCF_CELL + bank->reach_x;
  const gint top = cell->y - bank->reach_y, bottom = cell->y + GCF_CELL + bank->reach_y;
  const gint first_x = (MAX (left, 0) << across) / GCF_CELL;
  const gint first_y = (MAX (top, 0) << down) / GCF_CELL;
  const gint last_x = ((MIN (right, cell->frame->width) << across) - 1) / GCF_CELL;
  const gint last_y =
      MIN (((MIN (bottom, cell->frame->height) << down) - 1) / GCF_CELL, sets->height - 1);
  const gint columns = MIN (GCF_WARP, 8), lane = GCF_LOCAL_ID % GCF_WARP;

  *within = *nearby = 0;
  GCF_ROLLED
  for (gint y = first_y + lane / columns; y <= last_y; y += GCF_WARP / columns) {
    GCF_ROLLED
    for (gint x = first_x + lane % columns; x <= last_x; x += columns) {
      const GcfLayerSet set = ((const GcfLayerSet *) gcf_raster_row (sets, y))[x];

      *nearby |= set;
      if (x >> across == cell->x / GCF_CELL && y >> down == cell->y / GCF_CELL)
        *within |= set;
    }
  }
  *within = gcf_warp_unite (*within);
  *nearby = gcf_warp_unite (*nearby);

  /* Other borders show only what is as near inside the frame. */
  if (cell->arguments->frame.border == GCF_BORDER_WRAP &&
      (left < 0 || top < 0 || right > cell->frame->width || bottom > cell->frame->height))
    *nearby = ~(GcfLayerSet) 0;
}

/* Where this thread's sample @own is. Returns FALSE if that is outside the frame. */
GCF_INLINE gboolean
gcf_cell_locate (const GcfLayerCell *cell, gint own, gint *x, gint *y)
{
  const gint index = GCF_LOCAL_ID + own * GCF_N_THREADS;

  *x = cell->x + index % GCF_CELL;
  *y = cell->y + index / GCF_CELL;
  return *x < cell->frame->width && *y < cell->frame->height;
}

GCF_INLINE void
gcf_cell_read_colours (const GcfLayerCell *cell, gint x, gint y, gfloat *colours)
{
  for (gint c = 0; c < 3; c++)
    colours[c] = c < cell->bank->n_colours ? gcf_raster_row (cell->frame + c, y)[x] : 0;
}

GCF_INLINE void
gcf_sample_lay (GcfCellSample *sample, GcfLaying laying)
{
  for (gint c = 0; c < 3; c++) {
    sample->colours[c] = laying.of_layer * sample->planes[GCF_PLANE_COLOURS + c] +
        laying.of_result * sample->colours[c];
  }
  sample->coverage = laying.coverage;
}

GCF_INLINE void
gcf_cell_lay_sharp (const GcfLayerCell *cell, GcfCellSample *samples)
{
  GCF_UNROLLED
  for (gint own = 0, x, y; own < GCF_CELL_OWN_SAMPLES; own++) {
    if (!gcf_cell_locate (cell, own, &x, &y))
      continue;

    const GcfLayerShare share =
        gcf_layer_share_at (gcf_cell_place_rows (cell, y), cell->bank->halvings_x + 1, x, 0);
    gcf_cell_read_colours (cell, x, y, samples[own].planes + GCF_PLANE_COLOURS);
    gcf_sample_lay (&samples[own], gcf_sharp_laying (share, samples[own].coverage));
  }
}

GCF_INLINE void
gcf_cell_lay_layers (
    const GcfLayerCell *cell, GcfLayerSet within, GcfLayerSet nearby, GcfCellSample *samples)
{
  const GcfLayerSet shared = (GcfLayerSet) 1 << GCF_LAST_LAYER_BIT;
  const gboolean all_sharp = within == gcf_cell_layer_bit (cell, 0) && within != shared;

  for (gint layer = all_sharp ? 0 : cell->arguments->first_layer;
       layer <= cell->arguments->last_layer; layer++) {
    const GcfLayerSet bit = gcf_cell_layer_bit (cell, layer);

    if (layer == 0 && (bit & within))
      gcf_cell_lay_sharp (cell, samples);
    if (layer == 0 || !(bit & nearby))
      continue;

    /* The share so far is the farthest layer's own, and all at the nearest. */
    const gboolean is_farthest = !(nearby & (bit - 1)) && bit != shared;
    const gboolean is_nearest = nearby <= (bit | (bit - 1)) && bit != shared;

    if (!gcf_cell_blur_layer (
            cell, layer, is_farthest || is_nearest ? GCF_PLANE_SHARE : GCF_PLANE_SO_FAR, samples))
      continue;
    GCF_UNROLLED
    for (gint own = 0; own < GCF_CELL_OWN_SAMPLES; own++) {
      const gfloat share = samples[own].planes[GCF_PLANE_SHARE];
      const gfloat so_far = is_farthest ? share : samples[own].planes[GCF_PLANE_SO_FAR];

      gcf_sample_lay (&samples[own],
          gcf_blurred_laying (share, is_nearest ? 1 : so_far, samples[own].coverage));
    }
  }
}

GCF_INLINE void
gcf_cell_write (const GcfLayerCell *cell, const GcfCellSample *samples)
{
  const GcfRaster *result = cell->arguments->result.rasters + cell->bank->first;
  const gfloat unscale = result->scale == 1 ? 1 : gcf_divide (1, result->scale);

  GCF_UNROLLED
  for (gint own = 0, x, y; own < GCF_CELL_OWN_SAMPLES; own++) {
    if (!gcf_cell_locate (cell, own, &x, &y))
      continue;
    for (gint c = 0; c < 3; c++) {
      if (c < cell->bank->n_colours)
        gcf_raster_row (result + c, y)[x] = unscale * samples[own].colours[c];
    }
  }
}

GCF_INLINE void
gcf_layer_cell_item (const GcfCellArguments *arguments, gint item)
{
  GCF_SHARED GcfQuad room[GCF_CELL_ROOM / GCF_QUAD];
  const GcfBank *bank = arguments->banks;
  GcfLayerSet within, nearby;

  while (bank + 1 < arguments->banks + arguments->n_banks && item >= bank[1].first_item)
    bank++;
  item -= bank->first_item;

  const GcfLayerCell cell = { arguments, bank, arguments->frame.rasters + bank->first,
    item % bank->n_across * GCF_CELL, item / bank->n_across * GCF_CELL,
    (GcfQuad *) gcf_workgroup_hold (room) };
  gcf_cell_find_layers (&cell, &within, &nearby);
  if (nearby == arguments->ground)
    return;

  GcfCellSample samples[GCF_CELL_OWN_SAMPLES] = { { { 0 }, 0, { 0 } } };
  GCF_UNROLLED
  for (gint own = 0, x, y; own < GCF_CELL_OWN_SAMPLES; own++) {
    if (gcf_cell_locate (&cell, own, &x, &y))
      gcf_cell_read_colours (&cell, x, y, samples[own].colours);
  }
  if (nearby != gcf_cell_layer_bit (&cell, 0) || nearby >> GCF_LAST_LAYER_BIT)
    gcf_cell_lay_layers (&cell, within, nearby, samples);
  gcf_cell_write (&cell, samples);
}
