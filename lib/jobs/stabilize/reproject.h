/* Reads a channel through a homography, with a cubic each way. An item is a piece of a row.
 *
 * A row stays a straight line in the source. So each source column is interpolated once, where the
 * line crosses it, and then those values are interpolated along the line: 8 taps in place of 16. */
#pragma once

#include "lib/device/workgroup.h"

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

typedef struct {
  GcfImage source, target;
  gint source_channel, target_channel;
  gfloat map[3][3]; /* from the target's samples to the source's */
  GcfCubic cubic;
} GcfReprojectArguments;

extern const GcfFunction gcf_reproject_function;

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
gcf_reproject_find (const GcfReprojectArguments *arguments, gint axis, gint x, gint y)
{
  const gfloat *row = arguments->map[axis], *depth = arguments->map[2];

  return (row[0] * (gfloat) x + (row[1] * (gfloat) y + row[2])) /
      (depth[0] * (gfloat) x + (depth[1] * (gfloat) y + depth[2]));
}

/* Anywhere, inside the source or not. */
GCF_INLINE gfloat
gcf_reproject_column (const GcfReprojectArguments *arguments, gint x, gfloat y)
{
  const GcfRaster *source = &arguments->source.rasters[arguments->source_channel];
  const gint column = gcf_border_index (arguments->source.border, x, source->width);
  const gint top = gcf_round_down (y);
  gfloat taps[4];

  GCF_UNROLLED
  for (gint i = 0; i < 4; i++) {
    const gint row = gcf_border_index (arguments->source.border, top - 1 + i, source->height);

    taps[i] = row < 0 || column < 0 ? source->outside : gcf_raster_row (source, row)[column];
  }
  return gcf_cubic (arguments->cubic, taps[0], taps[1], taps[2], taps[3], y - (gfloat) top);
}

GCF_INLINE gfloat
gcf_reproject_sample (const GcfReprojectArguments *arguments, gfloat x, gfloat y)
{
  const gint left = gcf_round_down (x);
  gfloat taps[4];

  GCF_UNROLLED
  for (gint i = 0; i < 4; i++)
    taps[i] = gcf_reproject_column (arguments, left - 1 + i, y);
  return gcf_cubic (arguments->cubic, taps[0], taps[1], taps[2], taps[3], x - (gfloat) left);
}

/* Fills @count of @columns, along the line from (@left, @start). The host takes them in runs that
 * lie between the same two rows, which it can vectorise. */
GCF_INLINE void
gcf_reproject_line (const GcfReprojectArguments *arguments, gint left, gfloat start, gfloat slope,
    gint count, gfloat *columns)
{
  const GcfRaster *source = &arguments->source.rasters[arguments->source_channel];

  GCF_FOR_OWN_INDICES (i, 0, GCF_IS_DEVICE ? count : 0)
    columns[i] = gcf_reproject_column (arguments, left + i, start + slope * (gfloat) i);
  for (gint first = 0, end; !GCF_IS_DEVICE && first < count; first = end) {
    const gfloat y = start + slope * (gfloat) first;
    const gint top = gcf_round_down (y), pitch = source->pitch;

    end = first + 1;
    if (top < 1 || top + 2 >= source->height || left + first < 0 || left + first >= source->width) {
      columns[first] = gcf_reproject_column (arguments, left + first, y);
      continue;
    }

    const gfloat *from = gcf_raster_row (source, top) + left + first, t = y - (gfloat) top;
    const gfloat room = (slope < 0 ? t : 1 - t) / (fabsf (slope) + 1e-9f);

    end = MIN (end + gcf_round_down (room), MIN (count, source->width - left));
    GCF_IN_ANY_ORDER
    for (gint i = 0; i < end - first; i++) {
      columns[first + i] = gcf_cubic (arguments->cubic, from[i - pitch], from[i], from[i + pitch],
          from[i + 2 * pitch], t + slope * (gfloat) i);
    }
  }
}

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

/* Fills a @piece of the target from @count of @columns, the first of which is the source's @left.
 */
GCF_INLINE void
gcf_reproject_along (const GcfReprojectArguments *arguments, GcfRect piece, gint left, gint count,
    const gfloat *columns)
{
  GCF_SHARED gfloat places[GCF_PIECE_LENGTH];
  gint done = 0;
  gfloat *row =
      gcf_raster_row (&arguments->target.rasters[arguments->target_channel], piece.y) + piece.x;

  GCF_FOR_OWN_INDICES (i, 0, piece.width) {
    places[i] = gcf_clamp (gcf_reproject_find (arguments, 0, piece.x + i, piece.y) - (gfloat) left,
        1, (gfloat) count - 4);
  }
  for (; !GCF_IS_DEVICE && done + GCF_RUN_LENGTH <= piece.width; done += GCF_RUN_LENGTH)
    gcf_reproject_run (arguments->cubic, columns, places + done, row + done);
  GCF_FOR_OWN_INDICES (i, done, piece.width)
    row[i] = gcf_reproject_between (arguments->cubic, columns, places[i]);
}

GCF_INLINE void
gcf_reproject_item (const GcfReprojectArguments *arguments, gint item)
{
  GCF_SHARED gfloat columns[GCF_PIECE_COLUMNS];
  const GcfRaster *target = &arguments->target.rasters[arguments->target_channel];
  const gint n_pieces = divide_up (target->width, GCF_PIECE_LENGTH), y = item / n_pieces;
  const gint first = item % n_pieces * GCF_PIECE_LENGTH;
  const gint end = MIN (first + GCF_PIECE_LENGTH, target->width);
  const gfloat from_x = gcf_reproject_find (arguments, 0, first, y);
  const gfloat from_y = gcf_reproject_find (arguments, 1, first, y);
  const gfloat run = gcf_reproject_find (arguments, 0, end, y) - from_x;
  const gfloat rise = gcf_reproject_find (arguments, 1, end, y) - from_y;

  /* The taps, with some to spare for runs and for rounding. */
  const gint left = gcf_round_down (from_x) - 2, count = gcf_round_down (run) + 8;
  gfloat *row = gcf_raster_row (target, y);

  if (!(fabsf (rise) < GCF_STEEPEST_LINE * run && count <= GCF_PIECE_COLUMNS)) {
    GCF_FOR_OWN_INDICES (x, first, end) {
      row[x] = gcf_reproject_sample (arguments, gcf_reproject_find (arguments, 0, x, y),
          gcf_reproject_find (arguments, 1, x, y));
    }
    return;
  }

  const gfloat slope = rise / run;
  gcf_reproject_line (
      arguments, left, from_y + slope * ((gfloat) left - from_x), slope, count, columns);
  gcf_barrier ();
  gcf_reproject_along (arguments, (GcfRect){ first, y, end - first, 1 }, left, count, columns);
}
