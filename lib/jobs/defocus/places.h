/* The workgroup function that turns a map of nearness into each pixel's place among the layers. */
#pragma once

#include "lib/device/prefetch.h"
#include "lib/device/workgroup.h"
#include "lib/pixel/sample.h"

#include <float.h>

/* An item is a row of cells this wide, so on the device each thread has one column. */
#define GCF_MAP_ITEM_WIDTH GCF_WORKGROUP_SIZE
#define GCF_MAP_OWN_COLUMNS (GCF_MAP_ITEM_WIDTH / GCF_N_THREADS)

/* A bit for each layer from the farthest that can occur. The last also stands for any after it. */
typedef guint64 GcfLayerSet;
#define GCF_LAST_LAYER_BIT 63

typedef struct {
  gfloat focus, range;
  gfloat steepness;         /* layers for a unit of nearness */
  gfloat farthest, nearest; /* the places of 0 and 1 */
  gfloat rounding;          /* how far float32 may miss those */
} GcfLens;

/* Negative behind the focus. Black and white are exact, or a mask would leave a trace in one more
 * layer. Nothing else is rounded: a share of 10^-4 can decide what a nearer layer lies over. */
GCF_INLINE gfloat
gcf_lens_place (const GcfLens *lens, gfloat nearness)
{
  const gfloat offset = nearness - lens->focus;
  const gfloat place = (offset - gcf_clamp (offset, -lens->range, lens->range)) * lens->steepness;
  const gfloat lifted = place > lens->nearest - lens->rounding ? lens->nearest : place;

  return place < lens->farthest + lens->rounding ? lens->farthest : lifted;
}

typedef enum {
  GCF_MAP_BYTES,  /* a plane of them, as most masks are, needs no unpacking */
  GCF_MAP_FLOATS, /* nor does one of these */
  GCF_MAP_GREY,
  GCF_MAP_RGB,
} GcfMapKind;

typedef struct {
  GcfImage places; /* a whole number of items wide; the frame's last column fills the rest */
  GcfImage cells;  /* a GcfLayerSet for each, in the room of two floats */
  GcfImage map;    /* as codes, unless it is read where it lies */
  GcfMapKind kind;
  gint map_width, map_height;
  const guint8 *bytes;
  gsize stride;
  gfloat kr, kb;
  gint width;           /* of the frame */
  gfloat far, per_code; /* from the map's codes to nearness */
  GcfLens lens;
  gint first_layer;
} GcfPlaceArguments;

/* Between two samples of a map. */
typedef struct {
  gint before, after;
  gfloat part;
} GcfBetween;

GCF_INLINE GcfBetween
gcf_stretch (gint position, gint length, gint map_length)
{
  const gfloat exact = ((gfloat) position + 0.5f) * ((gfloat) map_length / (gfloat) length) - 0.5f;
  const gfloat inside = gcf_clamp (exact, 0, (gfloat) (map_length - 1));
  GcfBetween between;

  between.before = (gint) inside;
  between.after = MIN (between.before + 1, map_length - 1);
  between.part = inside - (gfloat) between.before;
  return between;
}

GCF_INLINE gfloat
gcf_map_level (const GcfPlaceArguments *arguments, GcfMapKind kind, gint x, gint y)
{
  const GcfRaster *map = arguments->map.rasters;
  gfloat code;

  if (kind == GCF_MAP_BYTES)
    code = arguments->bytes[y * arguments->stride + x];
  else if (kind == GCF_MAP_FLOATS)
    memcpy (&code, GCF_SAMPLE_AT (arguments->bytes + y * arguments->stride + x * sizeof code, 4),
        sizeof code);
  else
    code = gcf_raster_row (map + (kind == GCF_MAP_RGB), y)[x];

  if (kind == GCF_MAP_RGB) {
    code += arguments->kr * (gcf_raster_row (map, y)[x] - code) +
        arguments->kb * (gcf_raster_row (map + 2, y)[x] - code);
  }

  /* Unknown depths are written as NaN or infinity, and count as far. */
  const gfloat nearness = gcf_clamp ((code - arguments->far) * arguments->per_code, 0, 1);
  return kind == GCF_MAP_BYTES || fabsf (code) <= FLT_MAX ? nearness : 0;
}

/* Row @y of the map, stretched to this thread's columns, which start at @left. */
GCF_INLINE void
gcf_stretch_row (
    const GcfPlaceArguments *arguments, GcfMapKind kind, gint left, gint y, gfloat *levels)
{
  const gint width = arguments->width, map_width = arguments->map_width;

  if (map_width == width && left + GCF_MAP_OWN_COLUMNS <= width) {
    if (kind == GCF_MAP_BYTES) {
      gcf_prefetch (
          arguments->bytes + y * arguments->stride + left, GCF_MAP_ITEM_WIDTH, GCF_MAP_ITEM_WIDTH);
    }
    for (gint i = 0; i < GCF_MAP_OWN_COLUMNS; i++)
      levels[i] = gcf_map_level (arguments, kind, left + i, y);
    return;
  }
  for (gint i = 0; i < GCF_MAP_OWN_COLUMNS; i++) {
    const GcfBetween x = gcf_stretch (MIN (left + i, width - 1), width, map_width);
    const gfloat before = gcf_map_level (arguments, kind, x.before, y);

    levels[i] = before + x.part * (gcf_map_level (arguments, kind, x.after, y) - before);
  }
}

/* Keeps @levels, which are those of the map's row *@held, up to date for its row @y. */
GCF_INLINE void
gcf_hold_row (const GcfPlaceArguments *arguments, gint left, gint y, gint *held, gfloat *levels)
{
  if (*held == y)
    return;
  if (arguments->kind == GCF_MAP_BYTES)
    gcf_stretch_row (arguments, GCF_MAP_BYTES, left, y, levels);
  else if (arguments->kind == GCF_MAP_FLOATS)
    gcf_stretch_row (arguments, GCF_MAP_FLOATS, left, y, levels);
  else if (arguments->kind == GCF_MAP_GREY)
    gcf_stretch_row (arguments, GCF_MAP_GREY, left, y, levels);
  else
    gcf_stretch_row (arguments, GCF_MAP_RGB, left, y, levels);
  *held = y;
}

/* The sets of this thread's columns, in halves because those vectorise. */
typedef struct {
  guint32 low[GCF_MAP_OWN_COLUMNS], high[GCF_MAP_OWN_COLUMNS];
} GcfColumnSets;

/* @layer counts from the first. */
GCF_INLINE void
gcf_note_layer (GcfColumnSets *sets, gint column, guint32 layer)
{
  const guint32 bit = MIN (layer, (guint32) GCF_LAST_LAYER_BIT), in_high = bit / 32;

  sets->low[column] |= (1 - in_high) << bit % 32;
  sets->high[column] |= in_high << bit % 32;
}

/* Unites the sets of each cell's columns. On the device they are those of neighbouring threads. */
GCF_INLINE void
gcf_list_cells (GcfLayerSet *cells, gint left, const GcfColumnSets *sets)
{
  for (gint first = 0; first < GCF_MAP_OWN_COLUMNS; first += GCF_CELL) {
    guint32 low = 0, high = 0;

    for (gint i = first; i < first + MIN (GCF_CELL, GCF_MAP_OWN_COLUMNS); i++) {
      low |= sets->low[i];
      high |= sets->high[i];
    }
#ifdef __CUDA_ARCH__
    for (gint distance = 1; distance < GCF_CELL; distance *= 2) {
      low |= __shfl_xor_sync (G_MAXUINT32, low, distance);
      high |= __shfl_xor_sync (G_MAXUINT32, high, distance);
    }
#endif
    if (left % GCF_CELL == 0)
      cells[(left + first) / GCF_CELL] = (GcfLayerSet) high << 32 | low;
  }
}

/* Most of a mask's rows are as the one above, which the host finds out faster than their layers. */
GCF_INLINE gboolean
gcf_repeats (const gfloat *row, const gfloat *above)
{
  gint n_changed = 0;

  for (gint i = 0; i < GCF_MAP_OWN_COLUMNS; i++)
    n_changed += row[i] != above[i];
  return n_changed == 0;
}

GCF_INLINE void
gcf_place_item (const GcfPlaceArguments *arguments, gint item)
{
  const GcfRaster *places = arguments->places.rasters;
  const GcfLens lens = arguments->lens;
  const gint n_across = places->width / GCF_MAP_ITEM_WIDTH, first_layer = arguments->first_layer;
  const gint left = item % n_across * GCF_MAP_ITEM_WIDTH + GCF_LOCAL_ID;
  const gint top = item / n_across * GCF_CELL;
  gfloat even[GCF_MAP_OWN_COLUMNS] = { 0 }, odd[GCF_MAP_OWN_COLUMNS] = { 0 };
  GcfColumnSets sets = { { 0 }, { 0 } };
  gint even_row = -1, odd_row = -1;

  /* Of two neighbouring rows of the map one is even, so each row is stretched only once. */
  for (gint y = top; y < MIN (top + GCF_CELL, places->height); y++) {
    const GcfBetween rows = gcf_stretch (y, places->height, arguments->map_height);
    const gboolean odd_first = rows.before % 2;
    const gfloat odd_part = odd_first ? 1 - rows.part : rows.part;
    gfloat *row = gcf_raster_row (places, y) + left;

    gcf_prefetch_rasters (places, 1, left + GCF_MAP_ITEM_WIDTH, y, GCF_MAP_ITEM_WIDTH);
    if (odd_part < 1)
      gcf_hold_row (arguments, left, odd_first ? rows.after : rows.before, &even_row, even);
    if (odd_part > 0)
      gcf_hold_row (arguments, left, odd_first ? rows.before : rows.after, &odd_row, odd);
    for (gint i = 0; i < GCF_MAP_OWN_COLUMNS; i++) {
      const gfloat level = even[i] + odd_part * (odd[i] - even[i]);

      row[i] = gcf_lens_place (&lens, level);
    }
    if (!GCF_IS_DEVICE && y > top && gcf_repeats (row, row - places->pitch))
      continue;
    for (gint i = 0; i < GCF_MAP_OWN_COLUMNS; i++) {
      const gint towards_focus = (gint) row[i];
      const gfloat rest = row[i] - (gfloat) towards_focus;

      gcf_note_layer (&sets, i, towards_focus - first_layer);
      gcf_note_layer (&sets, i, towards_focus + (rest > 0) - (rest < 0) - first_layer);
    }
  }
  gcf_list_cells (
      (GcfLayerSet *) gcf_raster_row (arguments->cells.rasters, item / n_across), left, &sets);
}

extern const GcfFunction gcf_place_function;
