/* Reads channels through homographies, with a cubic each way. An item is a piece of a few rows,
 * with a warp for each.
 *
 * A row stays a straight line in the source. So each source column is interpolated once, where the
 * line crosses it, and then those values are interpolated along the line: 8 taps in place of 16. */
#pragma once

#include "lib/device/workgroup.h"

#define GCF_PIECE_ROWS 4
#define GCF_PIECE_LENGTH 512
#define GCF_PIECE_COLUMNS (GCF_PIECE_LENGTH + GCF_PIECE_LENGTH / 4)
#define GCF_RUN_LENGTH 8

/* A steeper line would shear the taps too much, and takes all 16. */
#define GCF_STEEPEST_LINE 0.25f

/* Positions are held to this, so that they fit an integer. */
#define GCF_FURTHEST 1e6f

/* The constants of gcf_cubic(). A B-spline blurs, but displaces detail far less. */
typedef struct {
  gfloat blur, turn, lag;
} GcfCubic;

#define GCF_CATMULL_ROM ((GcfCubic){ 0, 1, 1 })
#define GCF_B_SPLINE ((GcfCubic){ 1.0f / 6, 1.0f / 3, 0 })

/* From the target's samples to the source's. */
typedef struct {
  gfloat rows[3][3];
} GcfMap;

typedef struct {
  GcfImage source, target;
  gint channels[GCF_MAX_CHANNELS]; /* of the source, for each of the target */
  GcfMap maps[GCF_MAX_CHANNELS];
  GcfBorder border;
  GcfCubic cubic;
} GcfReprojectArguments;

/* Those for one channel. */
typedef struct {
  GcfRaster source;
  GcfBorder border;
  GcfMap map;
  GcfCubic cubic;
} GcfReprojection;

extern const GcfFunction gcf_reproject_function;

GCF_INLINE gint
gcf_count_pieces (gint width, gint height)
{
  return divide_up (height, GCF_PIECE_ROWS) * divide_up (width, GCF_PIECE_LENGTH);
}

/* At @t of the way from @b to @c. */
GCF_INLINE gfloat
gcf_cubic (GcfCubic cubic, gfloat a, gfloat b, gfloat c, gfloat d, gfloat t)
{
  const gfloat slope = c - a, bend = a + c - 2 * b, twist = d - a + 3 * (b - c);

  return b + cubic.blur * bend +
      0.5f * t * (slope + t * (bend + (cubic.turn * t - cubic.lag) * twist));
}

GCF_INLINE gint
gcf_round_down (gfloat position)
{
  return (gint) floorf (gcf_clamp (position, -GCF_FURTHEST, GCF_FURTHEST));
}

/* The source's x for @axis 0, and its y for 1. */
GCF_INLINE gfloat
gcf_reproject_find (const GcfReprojection *warp, gint axis, gint x, gint y)
{
  const gfloat *row = warp->map.rows[axis], *depth = warp->map.rows[2];

  return gcf_divide (row[0] * (gfloat) x + (row[1] * (gfloat) y + row[2]),
      depth[0] * (gfloat) x + (depth[1] * (gfloat) y + depth[2]));
}

/* Anywhere, inside the source or not. */
GCF_INLINE gfloat
gcf_reproject_column (const GcfReprojection *warp, GcfBorder border, gint x, gfloat y)
{
  const GcfRaster *source = &warp->source;
  const gboolean repeats = border == GCF_BORDER_REPLICATE;
  const gint column =
      repeats ? MAX (MIN (x, source->width - 1), 0) : gcf_border_index (border, x, source->width);
  const gint top = gcf_round_down (y);
  gfloat taps[4];

  GCF_UNROLLED
  for (gint i = 0; i < 4; i++) {
    const gint row = repeats ? MAX (MIN (top - 1 + i, source->height - 1), 0)
                             : gcf_border_index (border, top - 1 + i, source->height);

    taps[i] = row < 0 || column < 0 ? source->outside : source->data[row * source->pitch + column];
  }
  return gcf_cubic (warp->cubic, taps[0], taps[1], taps[2], taps[3], y - (gfloat) top);
}

GCF_INLINE gfloat
gcf_reproject_sample (const GcfReprojection *warp, gfloat x, gfloat y)
{
  const gint left = gcf_round_down (x);
  gfloat taps[4];

  GCF_UNROLLED
  for (gint i = 0; i < 4; i++)
    taps[i] = gcf_reproject_column (warp, warp->border, left - 1 + i, y);
  return gcf_cubic (warp->cubic, taps[0], taps[1], taps[2], taps[3], x - (gfloat) left);
}

/* Fills @count of @columns, along the line from (@left, @start). */
#ifdef __CUDA_ARCH__
GCF_INLINE void
gcf_reproject_line (
    const GcfReprojection *warp, gint left, gfloat start, gfloat slope, gint count, gfloat *columns)
{
  /* A border that repeats takes no branch, so many loads are under way at once. */
  GCF_FOUR_AT_ONCE
  GCF_FOR_OWN_IN_WARP (i, 0, count)
    columns[i] =
        gcf_reproject_column (warp, GCF_BORDER_REPLICATE, left + i, start + slope * (gfloat) i);
  if (warp->border == GCF_BORDER_REPLICATE)
    return;
  GCF_ROLLED
  GCF_FOR_OWN_IN_WARP (i, 0, count) {
    const gfloat y = start + slope * (gfloat) i;

    if ((guint) (left + i) >= (guint) warp->source.width || y < 1 ||
        y >= (gfloat) warp->source.height - 2)
      columns[i] = gcf_reproject_column (warp, warp->border, left + i, y);
  }
}
#else
/* In runs that lie between the same two rows, which the host can vectorise. */
GCF_INLINE void
gcf_reproject_line (
    const GcfReprojection *warp, gint left, gfloat start, gfloat slope, gint count, gfloat *columns)
{
  const GcfRaster *source = &warp->source;

  for (gint first = 0, end; first < count; first = end) {
    const gfloat y = start + slope * (gfloat) first;
    const gint top = gcf_round_down (y), pitch = source->pitch;

    end = first + 1;
    if (top < 1 || top + 2 >= source->height || left + first < 0 || left + first >= source->width) {
      columns[first] = gcf_reproject_column (warp, warp->border, left + first, y);
      continue;
    }

    const gfloat *from = gcf_raster_row (source, top) + left + first, t = y - (gfloat) top;
    const gfloat room = (slope < 0 ? t : 1 - t) / (fabsf (slope) + 1e-9f);

    end = MIN (end + gcf_round_down (room), MIN (count, source->width - left));
    GCF_IN_ANY_ORDER
    for (gint i = 0; i < end - first; i++) {
      columns[first + i] = gcf_cubic (warp->cubic, from[i - pitch], from[i], from[i + pitch],
          from[i + 2 * pitch], t + slope * (gfloat) i);
    }
  }
}
#endif

GCF_INLINE gfloat
gcf_reproject_between (GcfCubic cubic, const gfloat *columns, gfloat place)
{
  const gfloat *at = columns + (gint) place;

  return gcf_cubic (cubic, at[-1], at[0], at[1], at[2], place - (gfloat) (gint) place);
}

/* Gathering taps is slow on the host. But near a scale of 1 a run's taps are consecutive, give or
 * take one column, so it loads whole vectors and chooses between them. */
GCF_INLINE void
gcf_reproject_run (GcfCubic cubic, const gfloat *columns, const gfloat *places, gfloat *results)
{
  const gfloat first = places[0], last = places[GCF_RUN_LENGTH - 1] - (GCF_RUN_LENGTH - 1);
  const gint low = (gint) MIN (first, last);

  if (low < 1 || (gint) MAX (first, last) > low + 1) {
    for (gint i = 0; i < GCF_RUN_LENGTH; i++)
      results[i] = gcf_reproject_between (cubic, columns, places[i]);
    return;
  }
  GCF_IN_ANY_ORDER
  GCF_FOR_UP_TO (i, GCF_RUN_LENGTH, GCF_RUN_LENGTH) {
    const gfloat *at = columns + low + i, a = at[-1], b = at[0], c = at[1], d = at[2], e = at[3];
    const gfloat t = places[i] - (gfloat) (low + i);
    const gboolean next = t >= 1;

    results[i] =
        gcf_cubic (cubic, next ? b : a, next ? c : b, next ? d : c, next ? e : d, next ? t - 1 : t);
  }
}

/* Where the result at (@x, @y) lies among @count columns from the source's @left on. */
GCF_INLINE gfloat
gcf_reproject_place (const GcfReprojection *warp, gint x, gint y, gint left, gint count)
{
  return gcf_clamp (gcf_reproject_find (warp, 0, x, y) - (gfloat) left, 1, (gfloat) count - 4);
}

/* Fills in @row @y from @first to before @end. */
GCF_INLINE void
gcf_reproject_row (
    const GcfReprojection *warp, gint first, gint end, gint y, gfloat *columns, gfloat *row)
{
  const gfloat from_x = gcf_reproject_find (warp, 0, first, y);
  const gfloat from_y = gcf_reproject_find (warp, 1, first, y);
  const gfloat run = gcf_reproject_find (warp, 0, end, y) - from_x;
  const gfloat rise = gcf_reproject_find (warp, 1, end, y) - from_y;

  /* The taps, with some to spare for runs and for rounding. */
  const gint left = gcf_round_down (from_x) - 2, count = gcf_round_down (run) + 8;

  if (!(fabsf (rise) < GCF_STEEPEST_LINE * run && count <= GCF_PIECE_COLUMNS)) {
    GCF_FOR_OWN_IN_WARP (x, first, end) {
      row[x] = gcf_reproject_sample (
          warp, gcf_reproject_find (warp, 0, x, y), gcf_reproject_find (warp, 1, x, y));
    }
    return;
  }

  const gfloat slope = gcf_divide (rise, run);
  gcf_reproject_line (warp, left, from_y + slope * ((gfloat) left - from_x), slope, count, columns);
  gcf_warp_barrier ();
  if (!GCF_IS_DEVICE) {
    const gint length = (end - first) / GCF_RUN_LENGTH * GCF_RUN_LENGTH;
    gfloat places[GCF_PIECE_LENGTH];

    for (gint i = 0; i < length; i++)
      places[i] = gcf_reproject_place (warp, first + i, y, left, count);
    for (gint i = 0; i + GCF_RUN_LENGTH <= length; i += GCF_RUN_LENGTH)
      gcf_reproject_run (warp->cubic, columns, places + i, row + first + i);
    first += length;
  }
  GCF_FOUR_AT_ONCE
  GCF_FOR_OWN_IN_WARP (x, first, end)
    row[x] =
        gcf_reproject_between (warp->cubic, columns, gcf_reproject_place (warp, x, y, left, count));
}

GCF_INLINE void
gcf_reproject_item (const GcfReprojectArguments *arguments, gint item)
{
  GCF_SHARED gfloat columns[GCF_N_WARPS][GCF_PIECE_COLUMNS];
  const GcfRaster *target = arguments->target.rasters;
  gint channel = 0;

  for (gint n; item >= (n = gcf_count_pieces (target->width, target->height)); item -= n) {
    channel++;
    target++;
  }

  const GcfReprojection warp = { arguments->source.rasters[arguments->channels[channel]],
    arguments->border, arguments->maps[channel], arguments->cubic };
  const gint n_pieces = divide_up (target->width, GCF_PIECE_LENGTH);
  const gint left = item % n_pieces * GCF_PIECE_LENGTH, top = item / n_pieces * GCF_PIECE_ROWS;

  GCF_FOR_OWN_IN_GROUP (i, MIN (target->height - top, GCF_PIECE_ROWS)) {
    gcf_reproject_row (&warp, left, MIN (left + GCF_PIECE_LENGTH, target->width), top + i,
        columns[i % GCF_N_WARPS], gcf_raster_row (target, top + i));
  }
}
