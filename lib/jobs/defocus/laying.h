/* The workgroup functions that cut a frame into layers and lay them over each other, from far to
 * near.
 *
 * The result so far is a colour and a coverage. The colour is kept divided by the coverage, so it
 * is a finished picture after any layer. */
#pragma once

#include "lib/device/prefetch.h"
#include "lib/jobs/patches/piece.h"

/* Added to the part of a kernel that nearer layers do not hide, before dividing by it. */
#define GCF_LEAST_VISIBLE 1e-4f

/* A blurred share below this may be nothing but a float32 transform's noise. */
#define GCF_LEAST_SHARE 1e-6f

/* An item is a strip of a piece. Both heights are in the frame's pixels. */
#define GCF_LAYER_PIECE_HEIGHT 64
#define GCF_LAYER_STRIP_HEIGHT 8
#define GCF_LAYER_ROWS_AHEAD 4
#define GCF_LAYER_PIECE_STRIPS (GCF_LAYER_PIECE_HEIGHT / GCF_LAYER_STRIP_HEIGHT)

/* Neighbouring channels that have the same size, field and taps, and so share their weights. */
typedef struct {
  gint first, n_colours;              /* 1 or 3 at the luma's size; 2 at half its width */
  gint halvings_x, halvings_y, field; /* as in GcfChannel */
  gint plane;                         /* of the kernel */
  gint first_in_layer; /* in a layer's image: the colours, the share, and the share so far */

  /* For working cell by cell. */
  gint reach_x, reach_y; /* of its widest kernel, in its own samples */
  gint first_kernel;     /* that of layer 1; the others follow */
  gint first_item, n_across;
} GcfBank;

typedef struct {
  GcfImage frame, places, result, coverage, layer;
  const GcfPiece *pieces;
  gint n_fields, n_banks;
  GcfBank banks[2]; /* of one field */

  /* The share so far is the farthest layer's own, and all at the nearest. Their images have none.
   */
  gfloat place;
  gboolean is_farthest, is_nearest;
} GcfLayerArguments;

/* On the device a warp takes a row. */
#define GCF_ALONG_ROW(x, first, end) GCF_IN_ANY_ORDER GCF_FOR_OWN_IN_WARP (x, first, end)

/* One row of a strip, in a bank's samples. */
typedef struct {
  const GcfBank *bank;
  const GcfRaster *coverage;
  gint y, left, right;
  gint shift_x, shift_y;
  gboolean idle;
} GcfLayerRow;

/* The rows of places that a row of a bank stands for. */
typedef struct {
  const gfloat *upper, *lower;
} GcfPlaceRows;

GCF_INLINE GcfPlaceRows
gcf_find_place_rows (const GcfRaster *places, gint n_fields, gint field, gint halvings_y, gint y)
{
  const gint upper = (y << halvings_y) + field, lower = upper + (1 << halvings_y) - n_fields;
  const GcfPlaceRows rows = { gcf_raster_row (places, upper),
    gcf_raster_row (places, lower < places->height ? lower : upper) };

  return rows;
}

GCF_INLINE GcfPlaceRows
gcf_place_rows (const GcfLayerArguments *arguments, const GcfBank *bank, gint y)
{
  return gcf_find_place_rows (
      arguments->places.rasters, arguments->n_fields, bank->field, bank->halvings_y, y);
}

typedef struct {
  gfloat own, so_far; /* the parts of a sample in a layer, and in it and those behind */
} GcfLayerShare;

GCF_INLINE void
gcf_layer_share_add (GcfLayerShare *share, gfloat place, gfloat layer, gfloat weight)
{
  share->own += weight * gcf_clamp (1 - fabsf (place - layer), 0, 1);
  share->so_far += weight * gcf_clamp (layer + 1 - place, 0, 1);
}

GCF_INLINE GcfLayerShare
gcf_layer_share_at (GcfPlaceRows places, gint n_colours, gint x, gfloat layer)
{
  GcfLayerShare share = { 0, 0 };

  if (n_colours != 2) {
    gcf_layer_share_add (&share, places.upper[x], layer, 1);
    return share;
  }
  for (gint i = 0; i < 2; i++) {
    gcf_layer_share_add (&share, places.upper[2 * x + i], layer, 0.25f);
    gcf_layer_share_add (&share, places.lower[2 * x + i], layer, 0.25f);
  }
  return share;
}

/* What a layer does to a sample of the result. */
typedef struct {
  gfloat of_layer, of_result; /* the weights of their colours */
  gfloat coverage;
} GcfLaying;

/* @share and @so_far are blurred, and so is the layer's share of each colour. */
GCF_INLINE GcfLaying
gcf_blurred_laying (gfloat share, gfloat so_far, gfloat coverage)
{
  const gboolean counts = share > GCF_LEAST_SHARE;
  const gfloat per_visible = gcf_divide (1, so_far + GCF_LEAST_VISIBLE);
  const gfloat cover = counts ? share * per_visible : 0, behind = (1 - cover) * coverage;
  const gfloat per_coverage = gcf_divide (1, cover + behind);
  const GcfLaying laying = { counts ? per_visible * per_coverage : 0,
    counts ? behind * per_coverage : 1, cover + behind };

  return laying;
}

/* For the frame's own colours. Where they have the whole share, they come out exactly. */
GCF_INLINE GcfLaying
gcf_sharp_laying (GcfLayerShare share, gfloat coverage)
{
  const gfloat cover =
      gcf_divide (share.own * (1 + GCF_LEAST_VISIBLE), share.so_far + GCF_LEAST_VISIBLE);
  const gfloat covered = cover + (1 - cover) * coverage, ratio = gcf_divide (cover, covered);
  const gfloat some = share.own > 0 ? ratio : 0, part = share.own < 1 ? some : 1;
  const GcfLaying laying = { part, 1 - part, covered };

  return laying;
}

/* A row of each of a bank's colours. */
typedef struct {
  gfloat *rows[3];
  gfloat scales[3];
} GcfColourRows;

GCF_INLINE GcfColourRows
gcf_colour_rows (const GcfRaster *first, gint n_colours, gint y)
{
  GcfColourRows colours = { { NULL }, { 0 } };

  for (gint i = 0; i < n_colours; i++) {
    colours.rows[i] = gcf_raster_row (first + i, y);
    colours.scales[i] = first[i].scale;
  }
  return colours;
}

/* The raster of the share; that of the share so far is the next, or if there is none the same. */
GCF_INLINE const GcfRaster *
gcf_layer_share_raster (const GcfLayerArguments *arguments, const GcfBank *bank, gboolean so_far)
{
  return arguments->layer.rasters + bank->first_in_layer + bank->n_colours +
      (so_far && !arguments->is_farthest && !arguments->is_nearest);
}

/* Starts the result as the frame, with no coverage. */
GCF_INLINE void
gcf_begin_row (const GcfLayerArguments *arguments, GcfLayerRow row, gint n_colours)
{
  gfloat *coverage = gcf_raster_row (row.coverage, row.y);

  for (gint i = row.bank->first; i < row.bank->first + n_colours; i++) {
    const gfloat *frame = gcf_raster_row (arguments->frame.rasters + i, row.y);
    gfloat *result = gcf_raster_row (arguments->result.rasters + i, row.y);
    const gfloat unscale = 1 / arguments->result.rasters[i].scale;

    GCF_ALONG_ROW (x, row.left, row.right)
      result[x] = unscale * frame[x];
  }
  if (row.idle)
    return;
  GCF_ALONG_ROW (x, row.left, row.right)
    coverage[x] = 0;
}

/* How places go on past the frame. A constant border has the nearest edge's. */
GCF_INLINE GcfBorder
gcf_place_border (GcfBorder border)
{
  return border == GCF_BORDER_CONSTANT ? GCF_BORDER_REPLICATE : border;
}

/* Makes a layer's image: its share of the frame. */
GCF_INLINE void
gcf_split_row (const GcfLayerArguments *arguments, GcfLayerRow row, gint n_colours)
{
  const GcfRaster *first = arguments->frame.rasters + row.bank->first;
  const GcfBorder border = arguments->frame.border;
  const GcfBorder place_border = gcf_place_border (border);
  const gint y = gcf_border_index (place_border, row.y + row.shift_y, first->height);
  const gboolean row_is_outside = gcf_border_index (border, row.y + row.shift_y, first->height) < 0;
  const GcfPlaceRows places = gcf_place_rows (arguments, row.bank, y);
  const GcfColourRows frame = gcf_colour_rows (first, n_colours, y);
  const GcfColourRows layer =
      gcf_colour_rows (arguments->layer.rasters + row.bank->first_in_layer, n_colours, row.y);
  gfloat *own = gcf_raster_row (gcf_layer_share_raster (arguments, row.bank, FALSE), row.y);
  gfloat *so_far = gcf_raster_row (gcf_layer_share_raster (arguments, row.bank, TRUE), row.y);
  const gfloat place = arguments->place;

  if (row.idle) {
    GCF_ALONG_ROW (x, row.left, row.right) {
      so_far[x] = own[x] = 0;
      for (gint i = 0; i < n_colours; i++)
        layer.rows[i][x] = 0;
    }
    return;
  }

  const gint start = CLAMP (-row.shift_x, row.left, row.right);
  const gint end = row_is_outside ? start : CLAMP (first->width - row.shift_x, start, row.right);

  GCF_ALONG_ROW (x, start, end) {
    const GcfLayerShare share = gcf_layer_share_at (places, n_colours, x + row.shift_x, place);

    for (gint i = 0; i < n_colours; i++)
      layer.rows[i][x] = share.own * frame.rows[i][x + row.shift_x];
    so_far[x] = share.so_far;
    own[x] = share.own;
  }
  GCF_ALONG_ROW (step, row.left, row.right - (end - start)) {
    const gint x = step < start ? step : step + end - start;
    const gint column = gcf_border_index (place_border, x + row.shift_x, first->width);
    const GcfLayerShare share = gcf_layer_share_at (places, n_colours, column, place);

    for (gint i = 0; i < n_colours; i++) {
      layer.rows[i][x] =
          share.own * (border == GCF_BORDER_CONSTANT ? first[i].outside : frame.rows[i][column]);
    }
    so_far[x] = share.so_far;
    own[x] = share.own;
  }
}

/* Lays a blurred layer over the result. */
GCF_INLINE void
gcf_lay_row (const GcfLayerArguments *arguments, GcfLayerRow row, gint n_colours)
{
  const GcfRaster *shares = gcf_layer_share_raster (arguments, row.bank, FALSE);
  const gint y = row.y + row.shift_y;
  const GcfColourRows layer =
      gcf_colour_rows (arguments->layer.rasters + row.bank->first_in_layer, n_colours, y);
  const GcfColourRows result =
      gcf_colour_rows (arguments->result.rasters + row.bank->first, n_colours, row.y);
  const gfloat *own = gcf_raster_row (shares, y);
  const gfloat *so_far = gcf_raster_row (gcf_layer_share_raster (arguments, row.bank, TRUE), y);
  gfloat *coverage = gcf_raster_row (row.coverage, row.y);

  /* A bank's rasters have one scale. */
  const gfloat scale = shares->scale, to_result = scale / result.scales[0];
  const gfloat so_far_scale = arguments->is_nearest ? 0 : scale;
  const gfloat least_so_far = arguments->is_nearest ? 1 : 0;

  GCF_ALONG_ROW (x, row.left, row.right) {
    const GcfLaying laying = gcf_blurred_laying (scale * own[x + row.shift_x],
        so_far_scale * so_far[x + row.shift_x] + least_so_far, coverage[x]);

    for (gint i = 0; i < n_colours; i++) {
      result.rows[i][x] = laying.of_layer * to_result * layer.rows[i][x + row.shift_x] +
          laying.of_result * result.rows[i][x];
    }
    coverage[x] = laying.coverage;
  }
}

/* Lays the layer that is in focus over it. */
GCF_INLINE void
gcf_lay_sharp_row (const GcfLayerArguments *arguments, GcfLayerRow row, gint n_colours)
{
  const GcfPlaceRows places = gcf_place_rows (arguments, row.bank, row.y);
  const GcfColourRows frame =
      gcf_colour_rows (arguments->frame.rasters + row.bank->first, n_colours, row.y);
  const GcfColourRows result =
      gcf_colour_rows (arguments->result.rasters + row.bank->first, n_colours, row.y);
  const gfloat unscale = 1 / result.scales[0];
  gfloat *coverage = gcf_raster_row (row.coverage, row.y);

  GCF_ALONG_ROW (x, row.left, row.right) {
    const GcfLaying laying =
        gcf_sharp_laying (gcf_layer_share_at (places, n_colours, x, 0), coverage[x]);

    for (gint i = 0; i < n_colours; i++) {
      result.rows[i][x] =
          laying.of_layer * unscale * frame.rows[i][x] + laying.of_result * result.rows[i][x];
    }
    coverage[x] = laying.coverage;
  }
}

typedef enum {
  GCF_LAYER_BEGIN,
  GCF_LAYER_SPLIT,
  GCF_LAYER_LAY,
  GCF_LAYER_LAY_SHARP,
} GcfLayerStep;

/* What @step will want a few rows further down. */
GCF_PREFETCHER void
gcf_prefetch_step (
    const GcfLayerArguments *arguments, GcfLayerStep step, GcfLayerRow row, gint n_colours)
{
  const GcfBank *bank = row.bank;
  const gint x = row.left, y = row.y + GCF_LAYER_ROWS_AHEAD, width = row.right - row.left;
  const gint read_x = x + row.shift_x, read_y = y + row.shift_y;
  const GcfRaster *layer = arguments->layer.rasters + bank->first_in_layer;

  if (step == GCF_LAYER_LAY)
    gcf_prefetch_rasters (layer, n_colours + 1, read_x, read_y, width);
  else
    gcf_prefetch_rasters (arguments->frame.rasters + bank->first, n_colours, read_x, read_y, width);
  if (step == GCF_LAYER_SPLIT) {
    gcf_prefetch_rasters (layer, n_colours + 1, x, y, width);
  } else {
    gcf_prefetch_rasters (arguments->result.rasters + bank->first, n_colours, x, y, width);
    gcf_prefetch_rasters (row.coverage, step != GCF_LAYER_BEGIN || !row.idle, x, y, width);
  }
  if ((step == GCF_LAYER_SPLIT || step == GCF_LAYER_LAY_SHARP) && n_colours != 2)
    gcf_prefetch_rasters (
        arguments->places.rasters, 1, read_x, read_y * arguments->n_fields + bank->field, width);
}

GCF_INLINE void
gcf_step_row (
    const GcfLayerArguments *arguments, GcfLayerStep step, GcfLayerRow row, gint n_colours)
{
  gcf_prefetch_step (arguments, step, row, n_colours);
  if (step == GCF_LAYER_BEGIN)
    gcf_begin_row (arguments, row, n_colours);
  else if (step == GCF_LAYER_SPLIT)
    gcf_split_row (arguments, row, n_colours);
  else if (step == GCF_LAYER_LAY)
    gcf_lay_row (arguments, row, n_colours);
  else
    gcf_lay_sharp_row (arguments, row, n_colours);
}

/* This thread's rows of @item. The step and the number of colours are constants once inlined. */
GCF_INLINE void
gcf_step_item (const GcfLayerArguments *arguments, GcfLayerStep step, gint item)
{
  const GcfPiece piece = arguments->pieces[item / GCF_LAYER_PIECE_STRIPS];
  const gint top = piece.rect.y + item % GCF_LAYER_PIECE_STRIPS * GCF_LAYER_STRIP_HEIGHT;
  const gint bottom = MIN (top + GCF_LAYER_STRIP_HEIGHT, piece.rect.y + piece.rect.height);

  for (gint b = 0; b < arguments->n_banks; b++) {
    const GcfBank *bank = arguments->banks + b;
    const GcfRaster *limits = step == GCF_LAYER_SPLIT
        ? arguments->layer.rasters + bank->first_in_layer
        : arguments->frame.rasters + bank->first;
    const gint across = bank->halvings_x, down = bank->halvings_y;
    GcfLayerRow row = { bank, arguments->coverage.rasters + b,
      (top >> down) + GCF_LOCAL_ID / GCF_WARP, piece.rect.x >> across,
      MIN ((piece.rect.x + piece.rect.width) >> across, limits->width), piece.shift_x >> across,
      piece.shift_y >> down, piece.idle };

    for (; row.y < MIN (bottom >> down, limits->height); row.y += GCF_N_WARPS) {
      if (bank->n_colours == 1)
        gcf_step_row (arguments, step, row, 1);
      else if (bank->n_colours == 2)
        gcf_step_row (arguments, step, row, 2);
      else
        gcf_step_row (arguments, step, row, 3);
    }
  }
}

GCF_INLINE void
gcf_begin_item (const GcfLayerArguments *arguments, gint item)
{
  gcf_step_item (arguments, GCF_LAYER_BEGIN, item);
}

GCF_INLINE void
gcf_split_item (const GcfLayerArguments *arguments, gint item)
{
  gcf_step_item (arguments, GCF_LAYER_SPLIT, item);
}

GCF_INLINE void
gcf_lay_item (const GcfLayerArguments *arguments, gint item)
{
  gcf_step_item (arguments, GCF_LAYER_LAY, item);
}

GCF_INLINE void
gcf_lay_sharp_item (const GcfLayerArguments *arguments, gint item)
{
  gcf_step_item (arguments, GCF_LAYER_LAY_SHARP, item);
}

extern const GcfFunction gcf_begin_function, gcf_split_function, gcf_lay_function,
    gcf_lay_sharp_function;
