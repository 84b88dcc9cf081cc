/* The team function that takes a tile through all its layers, by sums of products in shared memory.
 * It finds out for itself which layers a tile has, so the host need not wait for the map. */
#pragma once

#include "lib/device/functions/defocus-tiles.h"
#include "lib/device/functions/defocus.h"

#define GCF_TILE_AREA (GCF_TILE_SIDE * GCF_TILE_SIDE)
#define GCF_TILE_MEMBERS (GCF_TEAM_COLUMNS * GCF_TEAM_ROWS)
#define GCF_TILE_OWN_SAMPLES (GCF_TILE_AREA / GCF_TILE_MEMBERS)

/* A run is two quads of results in a row. Each of a few members sums some rows of taps for it. */
#define GCF_TILE_RUN (2 * GCF_QUAD)
#define GCF_HELD_QUADS 3 /* the samples that a quad of taps weighs for a run */
#define GCF_TILE_RUNS (GCF_TILE_AREA / GCF_TILE_RUN)
#define GCF_TILE_PARTS (GCF_TEAM_SIZE / GCF_TILE_RUNS)
#define GCF_TILE_OWN_RUNS (GCF_TEAM_SIZE / GCF_TILE_MEMBERS)
#define GCF_TILE_SUMS_PITCH (GCF_TILE_SIDE + GCF_QUAD)
#define GCF_TILE_SUMS (GCF_TILE_SIDE * GCF_TILE_SUMS_PITCH)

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

/* A sample of the result so far, as in defocus.h, and of the layer that is to be laid over it. */
typedef struct {
  gfloat colours[3], coverage;
  gfloat planes[GCF_TILE_PLANES];
} GcfTileSample;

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
  const gint n_across = last_x + 1 - first_x;

  *within = *nearby = 0;
  for (gint i = GCF_TEAM_MEMBER % GCF_TEAM_WARP; i < n_across * (last_y + 1 - first_y);
       i += GCF_TEAM_WARP) {
    const gint x = first_x + i % n_across, y = first_y + i / n_across;
    const GcfLayerSet set = ((const GcfLayerSet *) gcf_raster_row (sets, y))[x];

    *nearby |= set;
    if (x >> across == tile->x / GCF_TILE_SIDE && y >> down == tile->y / GCF_TILE_SIDE)
      *within |= set;
  }
  *within = gcf_warp_unite (*within);
  *nearby = gcf_warp_unite (*nearby);

  /* Other borders show only what is as near inside the frame. */
  if (tile->arguments->frame.border == GCF_BORDER_WRAP &&
      (left < 0 || top < 0 || right > tile->frame->width || bottom > tile->frame->height))
    *nearby = ~(GcfLayerSet) 0;
}

GCF_INLINE GcfPlaceRows
gcf_tile_place_rows (const GcfLayerTile *tile, gint y)
{
  return gcf_find_place_rows (tile->arguments->places.rasters, tile->arguments->n_fields,
      tile->bank->field, tile->bank->halvings_y, y);
}

/* The shares of the quad that starts at @x, which lies inside the frame. */
GCF_INLINE void
gcf_tile_read_shares (const GcfLayerTile *tile, gint x, gint y, gfloat layer, GcfLayerShare *shares)
{
  const GcfPlaceRows rows = gcf_tile_place_rows (tile, y);

  if (tile->bank->halvings_x == 0) {
    const GcfQuad places = *(const GcfQuad *) (rows.upper + x);

    for (gint i = 0; i < GCF_QUAD; i++)
      gcf_layer_share_add (&shares[i], places.at[i], layer, 1);
    return;
  }
  GCF_UNROLLED
  for (gint part = 0; part < 4; part++) {
    const GcfQuad places =
        ((const GcfQuad *) (part % 2 ? rows.lower : rows.upper))[x / 2 + part / 2];

    for (gint i = 0; i < GCF_QUAD; i++)
      gcf_layer_share_add (&shares[part / 2 * 2 + i / 2], places.at[i], layer, 0.25f);
  }
}

/* Any quad, with the colours of @n planes from @first. A constant border has the edge's share. */
GCF_INLINE void
gcf_tile_read_quad (const GcfLayerTile *tile, gint x, gint y, gfloat layer, gint first, gint n,
    GcfLayerShare *shares, GcfQuad *colours)
{
  const GcfRaster *frame = tile->frame;
  const GcfBorder border = tile->arguments->frame.border;
  const gboolean constant = border == GCF_BORDER_CONSTANT;
  const GcfBorder place_border = constant ? GCF_BORDER_REPLICATE : border;
  const gint row = gcf_border_index (place_border, y, frame->height);

  if (x >= 0 && x + GCF_QUAD <= frame->width && (row == y || !constant)) {
    GCF_UNROLLED
    for (gint p = 0; p < GCF_PLANES_AT_ONCE; p++) {
      if (p < n && first + p >= GCF_PLANE_COLOURS)
        colours[p] =
            *(const GcfQuad *) (gcf_raster_row (frame + first + p - GCF_PLANE_COLOURS, row) + x);
    }
    gcf_tile_read_shares (tile, x, row, layer, shares);
    return;
  }
  GCF_UNROLLED
  for (gint i = 0; i < GCF_QUAD; i++) {
    const gint column = gcf_border_index (place_border, x + i, frame->width);

    shares[i] = gcf_layer_share_at (
        gcf_tile_place_rows (tile, row), tile->bank->halvings_x + 1, column, layer);
    GCF_UNROLLED
    for (gint p = 0; p < GCF_PLANES_AT_ONCE; p++) {
      const GcfRaster *raster = frame + MAX (first + p - GCF_PLANE_COLOURS, 0);

      if (p < n && first + p >= GCF_PLANE_COLOURS) {
        colours[p].at[i] = constant && (row != y || column != x + i)
            ? raster->outside
            : gcf_raster_row (raster, row)[column];
      }
    }
  }
}

/* Fills a window for each of @n planes from @first. Returns whether the layer has a share there. */
GCF_INLINE gboolean
gcf_tile_fill_windows (
    const GcfLayerTile *tile, const GcfTileKernel *kernel, gint layer, gint first, gint n)
{
  GcfQuad *windows = tile->room + gcf_tile_kernel_floats (kernel) / GCF_QUAD;
  const gint pitch = gcf_tile_window_pitch (kernel) / GCF_QUAD;
  const gint size = gcf_tile_window_floats (kernel) / GCF_QUAD;
  const gfloat per_row = gcf_divide (1, (gfloat) pitch);
  gfloat total = 0;

  for (gint q = GCF_TEAM_MEMBER; q < size; q += GCF_TILE_MEMBERS) {
    const gint row = (gint) (((gfloat) q + 0.5f) * per_row);
    GcfLayerShare shares[GCF_QUAD] = { { 0, 0 } };
    GcfQuad values[GCF_PLANES_AT_ONCE] = { { { 1, 1, 1, 1 } }, { { 1, 1, 1, 1 } } };

    gcf_tile_read_quad (tile, tile->x - kernel->left + GCF_QUAD * (q - row * pitch),
        tile->y - kernel->top + row, (gfloat) layer, first, n, shares, values);
    for (gint i = 0; i < GCF_QUAD; i++)
      total += shares[i].own;
    GCF_UNROLLED
    for (gint p = 0; p < GCF_PLANES_AT_ONCE; p++) {
      for (gint i = 0; i < GCF_QUAD; i++)
        values[p].at[i] *= p == 0 && first == GCF_PLANE_SO_FAR ? shares[i].so_far : shares[i].own;
      if (p < n)
        windows[p * size + q] = values[p];
    }
  }
  return gcf_team_any (total > 0);
}

typedef gfloat GcfRunSums[GCF_PLANES_AT_ONCE][GCF_TILE_RUN];

/* A quad of samples, to which that at @twin from it is added if the kernel is @paired. */
GCF_INLINE GcfQuad
gcf_tile_take_quad (const GcfQuad *samples, gboolean paired, gint twin)
{
  GcfQuad quad = *samples;

  if (paired) {
    const GcfQuad other = samples[twin];

    for (gint i = 0; i < GCF_QUAD; i++)
      quad.at[i] += other.at[i];
  }
  return quad;
}

/* Adds @n_quads of a row of @taps. The @n windows start at @samples, and are @size quads apart. */
GCF_INLINE void
gcf_tile_add_row (GcfRunSums sums, const GcfQuad *taps, gint n_quads, const GcfQuad *samples,
    gint size, gint n, gboolean paired, gint twin)
{
  GcfQuad held[GCF_PLANES_AT_ONCE][GCF_HELD_QUADS];

  GCF_UNROLLED
  for (gint i = 0; i < 2 * n; i++)
    held[i / 2][i % 2] = gcf_tile_take_quad (samples + i / 2 * size + i % 2, paired, twin);

  /* Unrolled, the quads that are held take turns without being moved. */
  for (;; n_quads -= GCF_HELD_QUADS, taps += GCF_HELD_QUADS, samples += GCF_HELD_QUADS) {
    GCF_UNROLLED
    for (gint q = 0; q < GCF_HELD_QUADS; q++) {
      const GcfQuad weights = taps[q];

      GCF_UNROLLED
      for (gint p = 0; p < n; p++) {
        held[p][(q + 2) % GCF_HELD_QUADS] =
            gcf_tile_take_quad (samples + p * size + q + 2, paired, twin);
      }
      GCF_UNROLLED
      for (gint tap = 0; tap < GCF_QUAD; tap++) {
        GCF_UNROLLED
        for (gint i = 0; i < n * GCF_TILE_RUN; i++) {
          const gint p = i / GCF_TILE_RUN, x = i % GCF_TILE_RUN + tap;

          sums[p][x - tap] +=
              weights.at[tap] * held[p][(q + x / GCF_QUAD) % GCF_HELD_QUADS].at[x % GCF_QUAD];
        }
      }
      if (q + 1 == n_quads)
        return;
    }
  }
}

/* Blurs the @n windows, and leaves the parts' sums in their place. @n and @paired are constants
 * once inlined. */
GCF_INLINE void
gcf_tile_sum_parts (const GcfLayerTile *tile, const GcfTileKernel *kernel, gint n, gboolean paired)
{
  const GcfQuad *taps = tile->room;
  const GcfTapRow *rows = (const GcfTapRow *) (taps + kernel->n_quads * kernel->n_rows);
  GcfQuad *windows = tile->room + gcf_tile_kernel_floats (kernel) / GCF_QUAD;
  const gint pitch = gcf_tile_window_pitch (kernel) / GCF_QUAD;
  const gint size = gcf_tile_window_floats (kernel) / GCF_QUAD;
  GcfRunSums sums[GCF_TILE_OWN_RUNS] = { { { 0 } } };

  for (gint own = 0; own < GCF_TILE_OWN_RUNS; own++) {
    const gint member = GCF_TEAM_MEMBER + own, run = member % GCF_TILE_RUNS;
    const GcfQuad *corner = windows + run % GCF_TILE_SIDE * pitch + run / GCF_TILE_SIDE * 2;

    for (gint i = member / GCF_TILE_RUNS; i < kernel->n_rows; i += GCF_TILE_PARTS) {
      const GcfTapRow row = rows[i];

      gcf_tile_add_row (sums[own], taps + i * kernel->n_quads + row.start, row.length,
          corner + row.row * pitch + row.start, size, n, paired, (row.twin - row.row) * pitch);
    }
  }
  gcf_team_wait ();

  for (gint own = 0; own < GCF_TILE_OWN_RUNS; own++) {
    const gint member = GCF_TEAM_MEMBER + own, run = member % GCF_TILE_RUNS;
    gfloat *corner = (gfloat *) windows + member / GCF_TILE_RUNS * GCF_TILE_SUMS +
        run % GCF_TILE_SIDE * GCF_TILE_SUMS_PITCH + run / GCF_TILE_SIDE * GCF_TILE_RUN;

    GCF_UNROLLED
    for (gint i = 0; i < 2 * n; i++) {
      const gfloat *from = &sums[own][i / 2][i % 2 ? GCF_QUAD : 0];
      const GcfQuad quad = { { from[0], from[1], from[2], from[3] } };

      ((GcfQuad *) (corner + i / 2 * GCF_TILE_PARTS * GCF_TILE_SUMS))[i % 2] = quad;
    }
  }
  gcf_team_wait ();
}

GCF_INLINE void
gcf_tile_blur_windows (const GcfLayerTile *tile, const GcfTileKernel *kernel, gint n)
{
  GCF_UNROLLED
  for (gint count = 1; count <= GCF_PLANES_AT_ONCE; count++) {
    if (n == count && kernel->paired)
      gcf_tile_sum_parts (tile, kernel, count, TRUE);
    else if (n == count)
      gcf_tile_sum_parts (tile, kernel, count, FALSE);
  }
}

/* Gives @samples their @n planes from @first, out of the sums at @parts. */
GCF_INLINE void
gcf_tile_gather_parts (const gfloat *parts, gint first, gint n, GcfTileSample *samples)
{
  GCF_UNROLLED
  for (gint plane = 0; plane < GCF_TILE_PLANES; plane++) {
    if (plane < first || plane >= first + n)
      continue;
    GCF_UNROLLED
    for (gint own = 0; own < GCF_TILE_OWN_SAMPLES; own++) {
      const gint i = GCF_TEAM_MEMBER + own * GCF_TILE_MEMBERS;
      const gint at = i / GCF_TILE_SIDE * GCF_TILE_SUMS_PITCH + i % GCF_TILE_SIDE;
      gfloat sum = 0;

      for (gint part = 0; part < GCF_TILE_PARTS; part++)
        sum += parts[((plane - first) * GCF_TILE_PARTS + part) * GCF_TILE_SUMS + at];
      samples[own].planes[plane] = sum;
    }
  }
  gcf_team_wait ();
}

/* Blurs the planes of @layer from @first on. Returns FALSE if it has no share within reach. */
GCF_INLINE gboolean
gcf_tile_blur_layer (const GcfLayerTile *tile, gint layer, gint first, GcfTileSample *samples)
{
  const GcfTileKernel kernel = tile->arguments->kernels[tile->bank->first_kernel + ABS (layer) - 1];
  const GcfQuad *taps = (const GcfQuad *) (tile->arguments->taps + kernel.first);
  const gint n_floats = gcf_tile_kernel_floats (&kernel), window = gcf_tile_window_floats (&kernel);
  const gint n_fitting = 1 + (n_floats + 2 * window <= GCF_TILE_ROOM) +
      (n_floats + GCF_PLANES_AT_ONCE * window <= GCF_TILE_ROOM);
  const gint end = GCF_PLANE_COLOURS + tile->bank->n_colours;

  for (gint i = GCF_TEAM_MEMBER; i < n_floats / GCF_QUAD; i += GCF_TILE_MEMBERS)
    tile->room[i] = taps[i];
  for (; first < end; first += n_fitting) {
    const gint n = MIN (end - first, n_fitting);

    if (!gcf_tile_fill_windows (tile, &kernel, layer, first, n))
      return FALSE;
    gcf_tile_blur_windows (tile, &kernel, n);
    gcf_tile_gather_parts ((const gfloat *) tile->room + n_floats, first, n, samples);
  }
  return TRUE;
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
gcf_layer_tile_item (const GcfTileArguments *arguments, gint item)
{
  GCF_TEAM_SHARED GcfQuad room[GCF_TILE_ROOM / GCF_QUAD];
  const GcfTileBank *bank = arguments->banks;
  GcfLayerSet within, nearby;

  while (bank + 1 < arguments->banks + arguments->n_banks && item >= bank[1].first_item)
    bank++;
  item -= bank->first_item;

  const GcfLayerTile tile = { arguments, bank, arguments->frame.rasters + bank->first,
    item % bank->n_across * GCF_TILE_SIDE, item / bank->n_across * GCF_TILE_SIDE, room };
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

  const GcfRaster *result = arguments->result.rasters + bank->first;
  const gfloat unscale = 1 / result->scale; /* a bank's rasters have one */
  GCF_UNROLLED
  for (gint own = 0, x, y; own < GCF_TILE_OWN_SAMPLES; own++) {
    for (gint c = 0; c < 3; c++) {
      if (gcf_tile_locate (&tile, own, &x, &y) && c < bank->n_colours)
        gcf_raster_row (result + c, y)[x] = unscale * samples[own].colours[c];
    }
  }
}
