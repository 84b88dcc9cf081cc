/* The team function that takes a tile through all its layers. It finds out for itself which layers
 * those are, so the host need not wait for the map. */
#pragma once

#include "lib/device/functions/defocus-tile-sums.h"

GCF_INLINE GcfLayerSet
gcf_tile_layer_bit (const GcfLayerTile *tile, gint layer)
{
  return (GcfLayerSet) 1 << MIN (layer - tile->arguments->first_layer, GCF_LAST_LAYER_BIT);
}

/* The layers that may be in the tile, and those that may be within any kernel's reach of it. */
GCF_INLINE void
gcf_tile_find_layers (const GcfLayerTile *tile, GcfLayerSet *within, GcfLayerSet *nearby)
{
  const GcfTileBank *bank = tile->bank;
  const GcfRaster *sets = tile->arguments->tiles.rasters;
  const gint across = bank->halvings_x, down = bank->halvings_y;
  const gint left = tile->x - bank->reach_x, right = tile->x + GCF_TILE_SIDE + bank->reach_x;
  const gint top = tile->y - bank->reach_y, bottom = tile->y + GCF_TILE_SIDE + bank->reach_y;
  const gint first_x = (MAX (left, 0) << across) / GCF_MAP_TILE;
  const gint first_y = (MAX (top, 0) << down) / GCF_MAP_TILE;
  const gint last_x = ((MIN (right, tile->frame->width) << across) - 1) / GCF_MAP_TILE;
  const gint last_y =
      MIN (((MIN (bottom, tile->frame->height) << down) - 1) / GCF_MAP_TILE, sets->height - 1);
  const gint columns = MIN (GCF_TEAM_WARP, 8), lane = GCF_TEAM_MEMBER % GCF_TEAM_WARP;

  *within = *nearby = 0;
  GCF_ROLLED
  for (gint y = first_y + lane / columns; y <= last_y; y += GCF_TEAM_WARP / columns) {
    GCF_ROLLED
    for (gint x = first_x + lane % columns; x <= last_x; x += columns) {
      const GcfLayerSet set = ((const GcfLayerSet *) gcf_raster_row (sets, y))[x];

      *nearby |= set;
      if (x >> across == tile->x / GCF_TILE_SIDE && y >> down == tile->y / GCF_TILE_SIDE)
        *within |= set;
    }
  }
  *within = gcf_warp_unite (*within);
  *nearby = gcf_warp_unite (*nearby);

  /* Other borders show only what is as near inside the frame. */
  if (tile->arguments->frame.border == GCF_BORDER_WRAP &&
      (left < 0 || top < 0 || right > tile->frame->width || bottom > tile->frame->height))
    *nearby = ~(GcfLayerSet) 0;
}

/* Where this member's sample @own is. Returns FALSE if that is outside the frame. */
GCF_INLINE gboolean
gcf_tile_locate (const GcfLayerTile *tile, gint own, gint *x, gint *y)
{
  const gint index = GCF_TEAM_MEMBER + own * GCF_TILE_MEMBERS;

  *x = tile->x + index % GCF_TILE_SIDE;
  *y = tile->y + index / GCF_TILE_SIDE;
  return *x < tile->frame->width && *y < tile->frame->height;
}

GCF_INLINE void
gcf_tile_read_colours (const GcfLayerTile *tile, gint x, gint y, gfloat *colours)
{
  for (gint c = 0; c < 3; c++)
    colours[c] = c < tile->bank->n_colours ? gcf_raster_row (tile->frame + c, y)[x] : 0;
}

GCF_INLINE void
gcf_tile_lay (GcfTileSample *sample, GcfLaying laying)
{
  for (gint c = 0; c < 3; c++) {
    sample->colours[c] = laying.of_layer * sample->planes[GCF_PLANE_COLOURS + c] +
        laying.of_result * sample->colours[c];
  }
  sample->coverage = laying.coverage;
}

GCF_INLINE void
gcf_tile_lay_sharp (const GcfLayerTile *tile, GcfTileSample *samples)
{
  GCF_UNROLLED
  for (gint own = 0, x, y; own < GCF_TILE_OWN_SAMPLES; own++) {
    if (!gcf_tile_locate (tile, own, &x, &y))
      continue;

    const GcfLayerShare share =
        gcf_layer_share_at (gcf_tile_place_rows (tile, y), tile->bank->halvings_x + 1, x, 0);
    gcf_tile_read_colours (tile, x, y, samples[own].planes + GCF_PLANE_COLOURS);
    gcf_tile_lay (&samples[own], gcf_sharp_laying (share, samples[own].coverage));
  }
}

GCF_INLINE void
gcf_tile_lay_layers (
    const GcfLayerTile *tile, GcfLayerSet within, GcfLayerSet nearby, GcfTileSample *samples)
{
  const GcfLayerSet shared = (GcfLayerSet) 1 << GCF_LAST_LAYER_BIT;
  const gboolean all_sharp = within == gcf_tile_layer_bit (tile, 0) && within != shared;

  for (gint layer = all_sharp ? 0 : tile->arguments->first_layer;
       layer <= tile->arguments->last_layer; layer++) {
    const GcfLayerSet bit = gcf_tile_layer_bit (tile, layer);

    if (layer == 0 && (bit & within))
      gcf_tile_lay_sharp (tile, samples);
    if (layer == 0 || !(bit & nearby))
      continue;

    /* The share so far is the farthest layer's own, and all at the nearest. */
    const gboolean is_farthest = !(nearby & (bit - 1)) && bit != shared;
    const gboolean is_nearest = nearby <= (bit | (bit - 1)) && bit != shared;

    if (!gcf_tile_blur_layer (
            tile, layer, is_farthest || is_nearest ? GCF_PLANE_SHARE : GCF_PLANE_SO_FAR, samples))
      continue;
    GCF_UNROLLED
    for (gint own = 0; own < GCF_TILE_OWN_SAMPLES; own++) {
      const gfloat share = samples[own].planes[GCF_PLANE_SHARE];
      const gfloat so_far = is_farthest ? share : samples[own].planes[GCF_PLANE_SO_FAR];

      gcf_tile_lay (&samples[own],
          gcf_blurred_laying (share, is_nearest ? 1 : so_far, samples[own].coverage));
    }
  }
}

GCF_INLINE void
gcf_tile_write (const GcfLayerTile *tile, const GcfTileSample *samples)
{
  const GcfRaster *result = tile->arguments->result.rasters + tile->bank->first;
  const gfloat unscale = result->scale == 1 ? 1 : gcf_divide (1, result->scale);

  GCF_UNROLLED
  for (gint own = 0, x, y; own < GCF_TILE_OWN_SAMPLES; own++) {
    if (!gcf_tile_locate (tile, own, &x, &y))
      continue;
    for (gint c = 0; c < 3; c++) {
      if (c < tile->bank->n_colours)
        gcf_raster_row (result + c, y)[x] = unscale * samples[own].colours[c];
    }
  }
}

GCF_INLINE void
gcf_layer_tile_item (const GcfTileArguments *arguments, gint item)
{
  GCF_TEAM_SHARED GcfQuad room[GCF_TILE_ROOM / GCF_QUAD];
  const GcfTileBank *bank = arguments->banks;
  GcfLayerSet within, nearby;

  while (bank + 1 < arguments->banks + arguments->n_banks && item >= bank[1].first_item)
    bank++;
  item -= bank->first_item;

  const GcfLayerTile tile = { arguments, bank, arguments->frame.rasters + bank->first,
    item % bank->n_across * GCF_TILE_SIDE, item / bank->n_across * GCF_TILE_SIDE,
    (GcfQuad *) gcf_team_hold (room) };
  gcf_tile_find_layers (&tile, &within, &nearby);
  if (nearby == arguments->ground)
    return;

  GcfTileSample samples[GCF_TILE_OWN_SAMPLES] = { { { 0 }, 0, { 0 } } };
  GCF_UNROLLED
  for (gint own = 0, x, y; own < GCF_TILE_OWN_SAMPLES; own++) {
    if (gcf_tile_locate (&tile, own, &x, &y))
      gcf_tile_read_colours (&tile, x, y, samples[own].colours);
  }
  if (nearby != gcf_tile_layer_bit (&tile, 0) || nearby >> GCF_LAST_LAYER_BIT)
    gcf_tile_lay_layers (&tile, within, nearby, samples);
  gcf_tile_write (&tile, samples);
}
