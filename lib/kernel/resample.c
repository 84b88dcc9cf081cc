/* No square is clipped against anything. As in a font rasteriser, each edge between two taps adds
 * their difference to all that lies to its right, by noting it in the cells that it crosses; a
 * running sum along each row then gives the exact areas. Flat parts of a kernel cost nothing. */
#include "lib/kernel/resample.h"

#include "lib/bounds.h"
#include "lib/error.h"
#include "lib/kernel/doubles.h"

#include <string.h>

/* A corner that reaches less far into a tap does so by rounding. */
#define LEAST_OVERLAP 1e-9

/* What the running sums leave where they should be 0, relative to their largest term. */
#define RESIDUE 1e-13

/* One edge may cross thousands of cells. */
#define EDGES_BETWEEN_LOOKS 256

typedef struct {
  gdouble *cells;
  gint width, height;
} Canvas;

typedef struct {
  gdouble least, most;
} Range;

/* Where the top left corner of given tap (@x, @y) lands, in taps from the anchor's own. */
static inline GcfVector
place_corner (const GcfResampling *resampling, gint x, gint y)
{
  const GcfVector pivot = resampling->pivot;
  const GcfVector moved = gcf_warp_apply (&resampling->warp, x - 0.5 - pivot.x, y - 0.5 - pivot.y);

  return (GcfVector){ moved.x + 0.5 + pivot.x - ceil (pivot.x),
    moved.y + 0.5 + pivot.y - ceil (pivot.y) };
}

gboolean
gcf_resample_measure (const GcfResampling *resampling, GcfTaps *size, GError **error)
{
  GcfVector low = { INFINITY, INFINITY }, high = { -INFINITY, -INFINITY };

  *size = gcf_taps_of_size (1, 1, resampling->n_planes);
  if (resampling->collapse)
    return TRUE;

  for (gint i = 0; i < 4; i++) {
    const GcfVector corner = place_corner (
        resampling, i % 2 * resampling->given->width, i / 2 * resampling->given->height);

    low = (GcfVector){ fmin (low.x, floor (corner.x + LEAST_OVERLAP)),
      fmin (low.y, floor (corner.y + LEAST_OVERLAP)) };
    high = (GcfVector){ fmax (high.x, ceil (corner.x - LEAST_OVERLAP)),
      fmax (high.y, ceil (corner.y - LEAST_OVERLAP)) };
  }

  const gdouble columns = fmax (high.x, 1) - fmin (low.x, 0),
                rows = fmax (high.y, 1) - fmin (low.y, 0);
  if (!(columns <= GCF_MAX_KERNEL_SIDE && rows <= GCF_MAX_KERNEL_SIDE && low.x < high.x &&
          low.y < high.y)) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_LIMIT,
        "The kernel comes to %.15gx%.15g, past the limit of %d a side. %s", columns, rows,
        GCF_MAX_KERNEL_SIDE,
        gcf_warp_is_identity (&resampling->warp)
            ? "Its middle is far outside its taps: set anchor-x and anchor-y."
            : "Use a smaller kernel-scale or kernel-aspect.");
    return FALSE;
  }
  *size = (GcfTaps){ (gint) (high.x - low.x), (gint) (high.y - low.y), resampling->n_planes,
    (gint) -low.x, (gint) -low.y };
  return TRUE;
}

static void
read_row (const GcfResampling *resampling, gint plane, gint y, gdouble *values)
{
  const GcfTaps *given = resampling->given;
  const GcfBackground background = resampling->background;
  const gint given_plane = plane % given->n_planes;
  const gdouble *row = gcf_taps_row (given, given_plane, y);

  if (background.threshold[given_plane] == -INFINITY) {
    memcpy (values, row, given->width * sizeof *row);
    return;
  }
  for (gint x = 0; x < given->width; x++)
    values[x] = gcf_background_remove (&background, given_plane, row[x]);
}

static gboolean
copy_plane (const GcfResampling *resampling, GcfTaps *taps, gint plane, GError **error)
{
  for (gint y = 0; y < taps->height; y++) {
    if (!gcf_may_continue (error))
      return FALSE;
    read_row (resampling, plane, y, gcf_taps_row (taps, plane, y));
  }
  return TRUE;
}

static gboolean
collapse_plane (const GcfResampling *resampling, GcfTaps *taps, gint plane, GError **error)
{
  g_autofree gdouble *row = g_new (gdouble, resampling->given->width);
  GcfSums sums = { 0 };

  for (gint y = 0; y < resampling->given->height; y++) {
    if (!gcf_may_continue (error))
      return FALSE;
    read_row (resampling, plane, y, row);
    gcf_doubles_add_up (&sums, row, resampling->given->width, 1);
  }
  taps->values[plane] = sums.sum;
  return TRUE;
}

/* Notes a piece of an edge that lies within @column, at a mean position of @x. */
static inline void
add_piece (const Canvas *canvas, gdouble *row, gint column, gdouble x, gdouble weight)
{
  const gdouble beyond = weight * (x - column);

  row[column] += weight - beyond;
  if (column + 1 < canvas->width)
    row[column + 1] += beyond;
}

/* Notes the part of an edge that crosses @row between @left and @right. */
static inline void
add_crossing (const Canvas *canvas, gdouble *row, gdouble left, gdouble right, gdouble weight)
{
  gint column = (gint) left;

  if (right > column + 1) {
    const gdouble density = weight / (right - left);

    while (right > column + 1) {
      add_piece (canvas, row, column, (left + column + 1) / 2, density * (column + 1 - left));
      left = ++column;
    }
    weight = density * (right - left);
  }
  if (column < canvas->width)
    add_piece (canvas, row, column, (left + right) / 2, weight);
}

/* Adds @weight to the right of an edge that runs down, and takes it off if the edge runs up. */
static inline void
add_edge (const Canvas *canvas, GcfVector from, GcfVector to, gdouble weight)
{
  if (weight == 0 || from.y == to.y)
    return;

  const GcfVector top = from.y < to.y ? from : to, bottom = from.y < to.y ? to : from;
  const gdouble slope = (bottom.x - top.x) / (bottom.y - top.y);
  const gdouble signed_weight = from.y < to.y ? weight : -weight;
  GcfVector at = top;

  for (gint y = (gint) top.y; at.y < bottom.y; y++) {
    GcfVector next = bottom;

    if (y + 1 < bottom.y)
      next = (GcfVector){ CLAMP (top.x + slope * (y + 1 - top.y), 0, canvas->width), y + 1 };
    add_crossing (canvas, canvas->cells + (gsize) y * canvas->width, MIN (at.x, next.x),
        MAX (at.x, next.x), signed_weight * (next.y - at.y));
    at = next;
  }
}

/* The corners along the top of given row @y, on the canvas of @taps. */
static void
place_corners (const GcfResampling *resampling, const GcfTaps *taps, gint y, GcfVector *corners)
{
  const GcfVector first = place_corner (resampling, 0, y), step = resampling->warp.right;

  for (gint x = 0; x <= resampling->given->width; x++) {
    corners[x].x = CLAMP (first.x + taps->anchor_x + x * step.x, 0, taps->width);
    corners[x].y = CLAMP (first.y + taps->anchor_y + x * step.y, 0, taps->height);
  }
}

/* Notes every edge in a plane of @taps, and gives the @range of the given taps and 0. */
static gboolean
add_edges (const GcfResampling *resampling, GcfTaps *taps, gint plane, Range *range, GError **error)
{
  const Canvas canvas = { gcf_taps_row (taps, plane, 0), taps->width, taps->height };
  const gint width = resampling->given->width, height = resampling->given->height;
  const gsize stride = width + 2; /* a zero on either side */
  g_autofree gdouble *rows = g_new0 (gdouble, 2 * stride);
  g_autofree GcfVector *corners = g_new0 (GcfVector, 2 * stride);
  Range seen = { 0 };

  place_corners (resampling, taps, 0, corners);
  for (gint y = 0; y <= height; y++) {
    const gsize now = y % 2 * stride, other = stride - now;
    gdouble *row = rows + now + 1, *above = rows + other + 1;
    GcfVector *tops = corners + now, *bottoms = corners + other;

    if (y < height)
      read_row (resampling, plane, y, row);
    else
      gcf_doubles_fill (row, width, 0);
    place_corners (resampling, taps, y + 1, bottoms);

    for (gint x = 0; x <= width; x++) {
      if (x % EDGES_BETWEEN_LOOKS == 0 && !gcf_may_continue (error))
        return FALSE;
      seen = (Range){ MIN (seen.least, row[x]), MAX (seen.most, row[x]) };
      add_edge (&canvas, tops[x], bottoms[x], row[x] - row[x - 1]);
      add_edge (&canvas, tops[x], tops[x + 1], above[x] - row[x]);
    }
  }
  *range = seen;
  return TRUE;
}

static gboolean
warp_plane (const GcfResampling *resampling, GcfTaps *taps, gint plane, GError **error)
{
  const gdouble density = 1 / gcf_warp_area (&resampling->warp);
  Range range;

  if (!add_edges (resampling, taps, plane, &range, error))
    return FALSE;

  /* Empty parts stay exactly 0, and a kernel without negative taps gains none. */
  const gdouble residue =
      RESIDUE * MAX (-range.least, range.most) * MIN (1, gcf_warp_reach (&resampling->warp).y);
  const gdouble lowest_residue = range.least < 0 ? -residue : -INFINITY;
  for (gint y = 0; y < taps->height; y++) {
    gdouble *row = gcf_taps_row (taps, plane, y), sum = 0;

    if (!gcf_may_continue (error))
      return FALSE;
    for (gint x = 0; x < taps->width; x++) {
      sum += row[x];
      row[x] = sum <= residue && sum >= lowest_residue ? 0 : sum * density;
    }
  }
  return TRUE;
}

/* Drops, in place, the rows and columns of zeros that the empty corners of a turned picture add. */
static gboolean
trim (GcfTaps *taps, GError **error)
{
  const GcfTaps whole = *taps;
  gint left = CLAMP (whole.anchor_x, 0, whole.width - 1), right = left;
  gint top = CLAMP (whole.anchor_y, 0, whole.height - 1), bottom = top;

  for (gint i = 0; i < whole.n_planes * whole.height; i++) {
    const gdouble *row = gcf_taps_row (&whole, 0, i);
    gint first = 0, last = whole.width - 1;

    if (!gcf_may_continue (error))
      return FALSE;
    while (first <= last && row[first] == 0)
      first++;
    while (last > MAX (first, right) && row[last] == 0)
      last--;
    if (first <= last) {
      left = MIN (left, first);
      right = MAX (right, last);
      top = MIN (top, i % whole.height);
      bottom = MAX (bottom, i % whole.height);
    }
  }

  *taps = (GcfTaps){ right - left + 1, bottom - top + 1, whole.n_planes, whole.anchor_x - left,
    whole.anchor_y - top, whole.values };
  for (gint i = 0; i < taps->n_planes * taps->height; i++) {
    if (!gcf_may_continue (error))
      return FALSE;
    memmove (gcf_taps_row (taps, 0, i),
        gcf_taps_row (&whole, i / taps->height, top + i % taps->height) + left,
        taps->width * sizeof (gdouble));
  }
  return TRUE;
}

GcfTaps *
gcf_resample (const GcfResampling *resampling, GError **error)
{
  const GcfWarp *warp = &resampling->warp;
  GcfTaps size;

  if (!gcf_resample_measure (resampling, &size, error))
    return NULL;

  g_autoptr (GcfTaps) taps = gcf_taps_new (size.width, size.height, size.n_planes, error);
  if (!taps)
    return NULL;
  taps->anchor_x = size.anchor_x;
  taps->anchor_y = size.anchor_y;

  for (gint plane = 0; plane < taps->n_planes; plane++) {
    if (resampling->collapse              ? !collapse_plane (resampling, taps, plane, error)
            : gcf_warp_is_identity (warp) ? !copy_plane (resampling, taps, plane, error)
                                          : !warp_plane (resampling, taps, plane, error))
      return NULL;
  }

  const gboolean askew = warp->right.x != 0 && warp->right.y != 0;
  return !askew || trim (taps, error) ? g_steal_pointer (&taps) : NULL;
}
