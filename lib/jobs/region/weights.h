/* How much of the filtered picture each sample of a cell gets. */
#pragma once

#include "lib/jobs/region/cull.h"

/* The most samples of one component that a thread has in a cell: a row on the device, and all of
 * them on the host. */
#define GCF_SHARE (GCF_CELL * GCF_CELL / GCF_WORKGROUP_ROWS)

G_STATIC_ASSERT (GCF_WORKGROUP_ROWS == 1 || GCF_WORKGROUP_ROWS == GCF_CELL);

/* Squared, and further than any feather. */
#define GCF_FAR 1e12f

GCF_INLINE gfloat
gcf_larger (gfloat a, gfloat b)
{
  return a > b ? a : b;
}

GCF_INLINE gfloat
gcf_smaller (gfloat a, gfloat b)
{
  return a < b ? a : b;
}

/* From the middle of a span to the nearest centre of a pixel in the grain at @pixel. */
GCF_INLINE gfloat
gcf_grain_offset (gint pixel, gint grain, gint start, gint length)
{
  const gint twice = 2 * ((pixel & -grain) - start) + grain - length;

  return 0.5f * gcf_larger (fabsf ((gfloat) twice) - (gfloat) (grain - 1), (gfloat) (~length & 1));
}

/* Refines @nearest, a guess at the point of an ellipse with the radii @a and @b that is nearest to
 * (@x, @y), by way of the circle of curvature there. It is in units of the radii. */
GCF_INLINE void
gcf_approach_ellipse (gfloat a, gfloat b, gfloat x, gfloat y, gfloat nearest[2])
{
  const gfloat u = nearest[0], v = nearest[1], focus = a * a - b * b;
  const gfloat centre_x = gcf_divide (focus, a) * u * u * u,
               centre_y = -gcf_divide (focus, b) * v * v * v;
  const gfloat radius_x = a * u - centre_x, radius_y = b * v - centre_y;
  const gfloat ray_x = x - centre_x, ray_y = y - centre_y;
  const gfloat along = gcf_root (
      gcf_divide (radius_x * radius_x + radius_y * radius_y, ray_x * ray_x + ray_y * ray_y));
  const gfloat new_u = gcf_clamp ((centre_x + along * ray_x) * gcf_divide (1, a), 0, 1);
  const gfloat new_v = gcf_clamp ((centre_y + along * ray_y) * gcf_divide (1, b), 0, 1);
  const gfloat shrink = gcf_reciprocal_root (new_u * new_u + new_v * new_v);

  nearest[0] = new_u * shrink;
  nearest[1] = new_v * shrink;
}

/* Of a point outside it, measured from its centre. */
GCF_INLINE gfloat
gcf_squared_distance_to_ellipse (gfloat a, gfloat b, gfloat x, gfloat y)
{
  gfloat nearest[2] = { (gfloat) (G_SQRT2 / 2), (gfloat) (G_SQRT2 / 2) };

  gcf_approach_ellipse (a, b, x, y, nearest);
  gcf_approach_ellipse (a, b, x, y, nearest);
  gcf_approach_ellipse (a, b, x, y, nearest);
  return (x - a * nearest[0]) * (x - a * nearest[0]) + (y - b * nearest[1]) * (y - b * nearest[1]);
}

/* What the regions are to one cell. */
typedef struct {
  GcfRect rect;
  GcfCandidates candidates;
  gint region;     /* one that reaches it, or -1 */
  gboolean inside; /* wholly, of some region */
  gfloat furthest; /* squared: no sample is further from its nearest region, or else the feather */
} GcfCell;

/* Of several regions the device names the last, since its lists' order is left to chance. */
GCF_INLINE GcfCell
gcf_cell_survey (const GcfRegions *regions, GcfCandidates candidates, GcfRect rect)
{
  const GcfRect catchment = gcf_regions_catchment (regions, rect);
  gfloat furthest = GCF_FAR;
  gint region = -1;

  for (gint i = 0; i < candidates.count && (furthest > 0 || GCF_IS_DEVICE); i++) {
    const gint index = gcf_candidates_get (candidates, i);
    const GcfRect other = gcf_regions_get (regions, index);

    if (gcf_rects_meet (other, catchment)) {
      region = MAX (region, index);
      furthest = gcf_smaller (furthest, gcf_regions_furthest (regions, other, rect));
    }
  }

  const GcfCell cell = { rect, candidates, region, furthest == 0,
    gcf_smaller (furthest, regions->feather * regions->feather) };
  return cell;
}

/* A thread's samples of a cell, row by row, in components of one subsampling. Working on them all
 * in one loop lets the host use its widest vectors, and the device keep them in registers. */
typedef struct {
  gint across, down; /* halvings */
  gint per_row, n_rows, count;
  gint left, top;            /* of the first one's first pixel */
  gfloat weights[GCF_SHARE]; /* at first, squared distances to the nearest region */
} GcfShare;

#define GCF_FOR_SHARE(i, share) GCF_FOR_UP_TO (i, (share)->count, GCF_SHARE)

GCF_INLINE gint
gcf_share_column (const GcfShare *share, gint i)
{
  return share->left + ((i << share->across) & (GCF_CELL - 1));
}

GCF_INLINE gint
gcf_share_row (const GcfShare *share, gint i)
{
  return share->top + ((gint) ((guint) (i << share->across) / GCF_CELL) << share->down);
}

/* From @start to the centre of a sample whose first pixel is @pixel. */
GCF_INLINE gfloat
gcf_centre_from (gint start, gint pixel, gint halvings)
{
  return (gfloat) (pixel - start) + (halvings ? 1.0f : 0.5f);
}

GCF_INLINE gfloat
gcf_square_past_span (gfloat position, gint length)
{
  const gfloat distance = gcf_larger (gcf_larger (-position, position - (gfloat) length), 0);

  return distance * distance;
}

/* Each of these two lowers the squared distances to those from one more region. */

GCF_INLINE void
gcf_measure_box (GcfShare *share, GcfRect box)
{
  gfloat across[GCF_CELL];

  GCF_FOR_UP_TO (x, share->per_row, GCF_CELL) {
    across[x] = gcf_square_past_span (
        gcf_centre_from (box.x, gcf_share_column (share, x), share->across), box.width);
  }
  GCF_FOR_UP_TO (y, share->n_rows, 1) {
    gfloat *weights = share->weights + (gsize) y * share->per_row;
    const gfloat above = gcf_square_past_span (
        gcf_centre_from (box.y, share->top + (y << share->down), share->down), box.height);

    GCF_FOR_UP_TO (x, share->per_row, GCF_CELL)
      weights[x] = gcf_smaller (across[x] + above, weights[x]);
  }
}

GCF_INLINE void
gcf_measure_ellipse (GcfShare *share, GcfRect rect, const GcfRegions *regions)
{
  const gfloat a = 0.5f * (gfloat) rect.width, b = 0.5f * (gfloat) rect.height;
  const gint grain_x = regions->grain_x, grain_y = regions->grain_y;

  GCF_FOR_SHARE (i, share) {
    const gfloat u = gcf_grain_offset (gcf_share_column (share, i), grain_x, rect.x, rect.width) *
        gcf_divide (1, a);
    const gfloat v = gcf_grain_offset (gcf_share_row (share, i), grain_y, rect.y, rect.height) *
        gcf_divide (1, b);

    share->weights[i] = u * u + v * v <= 1 ? 0 : share->weights[i];
  }
  if (regions->feather == 0)
    return;
  GCF_FOR_SHARE (i, share) {
    const gfloat x =
        fabsf (gcf_centre_from (rect.x, gcf_share_column (share, i), share->across) - a);
    const gfloat y = fabsf (gcf_centre_from (rect.y, gcf_share_row (share, i), share->down) - b);

    share->weights[i] =
        gcf_smaller (gcf_squared_distance_to_ellipse (a, b, x, y), share->weights[i]);
  }
}

GCF_INLINE void
gcf_measure_nearest (GcfShare *share, const GcfRegions *regions, const GcfCell *cell)
{
  const GcfRect catchment = gcf_regions_catchment (regions, cell->rect);
  GcfRect last = { 0, 0, 0, 0 };

  for (gint i = 0; i < cell->candidates.count; i++) {
    const GcfRect rect = gcf_regions_get (regions, gcf_candidates_get (cell->candidates, i));

    /* A region that is held for many frames may well stand still. */
    if (!gcf_rects_meet (rect, catchment) ||
        (rect.x == last.x && rect.y == last.y && rect.width == last.width &&
            rect.height == last.height) ||
        gcf_regions_nearest (regions, rect, cell->rect) > cell->furthest)
      continue;
    if (regions->ellipses)
      gcf_measure_ellipse (share, rect, regions);
    else
      gcf_measure_box (share, gcf_regions_box (regions, rect));
    last = rect;
  }
}

/* Finds the filtered picture's weight in this thread's samples of @cell. @across is a constant. */
GCF_INLINE void
gcf_share_weigh (GcfShare *share, const GcfRegions *regions, const GcfCell *cell, gboolean invert,
    gint across, gint down)
{
  const gfloat slope = regions->feather > 1 / GCF_FAR ? gcf_divide (1, regions->feather) : GCF_FAR;
  const gfloat outside = invert ? 1 : 0, rise = invert ? -1 : 1;

  share->across = across;
  share->down = down;
  share->per_row = GCF_CELL >> across;
  share->n_rows = GCF_IS_DEVICE ? 1 : GCF_CELL >> down;
  share->count = share->per_row * share->n_rows;
  share->left = cell->rect.x;
  share->top = cell->rect.y + (GCF_LOCAL_ID / GCF_WORKGROUP_COLUMNS << down);
  GCF_FOR_SHARE (i, share)
    share->weights[i] = cell->inside ? 0 : GCF_FAR;
  if (cell->region >= 0 && !cell->inside)
    gcf_measure_nearest (share, regions, cell);
  if (regions->feather == 0) {
    GCF_FOR_SHARE (i, share)
      share->weights[i] = share->weights[i] == 0 ? outside + rise : outside;
    return;
  }
  GCF_FOR_SHARE (i, share) {
    const gfloat t = gcf_larger (1 - gcf_root (share->weights[i]) * slope, 0);

    share->weights[i] = outside + rise * t * t * (3 - 2 * t);
  }
}
