#include "lib/jobs/region-cover.h"

/* Valid unless the cell is outside. */
struct GcfCoverCell {
  gfloat furthest; /* squared: no sample is further from its nearest region, or else the feather */
  gint link;       /* the first of its list, or -1 */
};

typedef struct {
  gint region, next;
} Link;

void
gcf_cover_clear (GcfCover *cover)
{
  g_free (cover->coverages);
  g_free (cover->cells);
  g_clear_pointer (&cover->links, g_array_unref);
  *cover = (GcfCover){ 0 };
}

static gint
count_cells (gint pixels)
{
  return (pixels + GCF_CELL - 1) / GCF_CELL;
}

static void
start (GcfCover *cover, GcfRect frame)
{
  const gsize n_cells = (gsize) count_cells (frame.width) * count_cells (frame.height);

  if (frame.width != cover->frame.width || frame.height != cover->frame.height) {
    gcf_cover_clear (cover);
    cover->frame = frame;
    cover->n_columns = count_cells (frame.width);
    cover->n_rows = count_cells (frame.height);
    cover->coverages = g_malloc0 (n_cells + sizeof (guint64));
    cover->cells = g_new (struct GcfCoverCell, n_cells);
    cover->links = g_array_new (FALSE, FALSE, sizeof (Link));
  }
  memset (cover->coverages, GCF_COVER_OUTSIDE, n_cells);
  g_array_set_size (cover->links, 0);
}

/* How many from @coverages on, up to @most, are @wanted. It looks at eight at a time. */
static gint
count_equal (const guint8 *coverages, gint most, GcfCoverage wanted)
{
  for (gint count = 0; count < most; count += sizeof (guint64)) {
    guint64 eight;

    memcpy (&eight, coverages + count, sizeof eight);
    eight = GUINT64_FROM_LE (eight) ^ (G_MAXUINT64 / G_MAXUINT8 * wanted);
    if (eight != 0)
      return MIN (count + __builtin_ctzll (eight) / 8, most);
  }
  return most;
}

GcfRect
gcf_region_reach (const GcfRegion *region, gfloat feather, GcfRect frame)
{
  const GcfRect box = region->box;
  const gint more = (gint) ceilf (feather);

  return gcf_rect_intersect (
      frame, (GcfRect){ box.x - more, box.y - more, box.width + 2 * more, box.height + 2 * more });
}

static gfloat
square_beyond (gint before, gint after)
{
  const gfloat distance = (gfloat) MAX (MAX (before, after), 0);

  return distance * distance;
}

/* The squared distances from @box to the nearest and to the furthest point of @cell. */

static gfloat
find_nearest (GcfRect box, GcfRect cell)
{
  return square_beyond (box.x - cell.x - cell.width, cell.x - box.x - box.width) +
      square_beyond (box.y - cell.y - cell.height, cell.y - box.y - box.height);
}

static gfloat
find_furthest (GcfRect box, GcfRect cell)
{
  return square_beyond (box.x - cell.x, cell.x + cell.width - box.x - box.width) +
      square_beyond (box.y - cell.y, cell.y + cell.height - box.y - box.height);
}

/* Bounds on those for an ellipse, from where the ray to its centre meets it. One measures to the
 * tangent there, and the other along the ray. */

static gfloat
bound_nearest (GcfRect ellipse, GcfRect cell)
{
  const gfloat a = 0.5f * (gfloat) ellipse.width, b = 0.5f * (gfloat) ellipse.height;
  const gfloat left = (gfloat) (cell.x - ellipse.x) - a, top = (gfloat) (cell.y - ellipse.y) - b;
  const gfloat u = MAX (MAX (left, -left - (gfloat) cell.width), 0) / a;
  const gfloat v = MAX (MAX (top, -top - (gfloat) cell.height), 0) / b;
  const gfloat radii = sqrtf (u * u + v * v), beyond = (radii - 1) * radii;

  return radii <= 1 ? 0 : beyond * beyond / (u * u / (a * a) + v * v / (b * b));
}

static gfloat
bound_furthest (GcfRect ellipse, GcfRect cell)
{
  const gfloat a = 0.5f * (gfloat) ellipse.width, b = 0.5f * (gfloat) ellipse.height;
  const gfloat left = (gfloat) (cell.x - ellipse.x) - a, top = (gfloat) (cell.y - ellipse.y) - b;
  const gfloat x = MAX (-left, left + (gfloat) cell.width);
  const gfloat y = MAX (-top, top + (gfloat) cell.height);
  const gfloat radii = sqrtf (x * x / (a * a) + y * y / (b * b));

  return radii <= 1 ? 0 : (x * x + y * y) * (1 - 1 / radii) * (1 - 1 / radii);
}

static void
visit (GcfCover *cover, const GcfRegion *regions, gint index, gint column, gint row)
{
  const GcfRegion *region = &regions[index];
  const GcfRect rect = gcf_rect_intersect (
      cover->frame, (GcfRect){ column * GCF_CELL, row * GCF_CELL, GCF_CELL, GCF_CELL });
  const gint place = row * cover->n_columns + column;
  struct GcfCoverCell *cell = &cover->cells[place];

  if (cover->coverages[place] == GCF_COVER_OUTSIDE)
    *cell = (struct GcfCoverCell){ cover->feather * cover->feather, -1 };
  if (find_nearest (region->box, rect) > cell->furthest)
    return;

  /* The corners of an ellipse's box count as its edge, since conceal paints them. */
  cover->coverages[place] = GCF_COVER_EDGE;
  if (region->ellipse.width > 0 && bound_nearest (region->ellipse, rect) > cell->furthest)
    return;

  /* A region that is held for many frames may well stand still. */
  if (cell->link >= 0 &&
      memcmp (region, &regions[g_array_index (cover->links, Link, cell->link).region],
          sizeof *region) == 0)
    return;

  const gfloat furthest = region->ellipse.width > 0 ? bound_furthest (region->ellipse, rect)
                                                    : find_furthest (region->box, rect);
  const Link link = { index, cell->link };

  *cell = (struct GcfCoverCell){ MIN (cell->furthest, furthest), (gint) cover->links->len };
  if (furthest == 0)
    cover->coverages[place] = GCF_COVER_INSIDE;
  g_array_append_val (cover->links, link);
}

void
gcf_cover_fill (GcfCover *cover, GcfRect frame, const GArray *regions, gfloat feather)
{
  const GcfRegion *all = (const GcfRegion *) regions->data;

  start (cover, frame);
  cover->feather = feather;
  for (gint i = (gint) regions->len - 1; i >= 0; i--) {
    const GcfRect reach = gcf_region_reach (&all[i], feather, frame);
    const gint end = count_cells (reach.x + reach.width);

    for (gint row = reach.y / GCF_CELL; row < count_cells (reach.y + reach.height); row++) {
      const guint8 *coverages = cover->coverages + (gsize) row * cover->n_columns;

      for (gint column = reach.x / GCF_CELL; column < end;) {
        if (coverages[column] == GCF_COVER_INSIDE)
          column += count_equal (coverages + column, end - column, GCF_COVER_INSIDE);
        else
          visit (cover, all, i, column++, row);
      }
    }
  }
}

void
gcf_cover_take (GcfCover *cover, GcfRect part, gint widest, GcfCoverFunc func, gpointer data)
{
  const gint end = count_cells (part.x + part.width);

  for (gint y = part.y; y < part.y + part.height; y += GCF_CELL) {
    guint8 *coverages = cover->coverages + (gsize) (y / GCF_CELL) * cover->n_columns;

    for (gint column = part.x / GCF_CELL, count; column < end; column += count) {
      const GcfCoverage coverage = coverages[column];

      count = coverage == GCF_COVER_EDGE
          ? 1
          : count_equal (coverages + column, MIN (end - column, widest / GCF_CELL), coverage);
      if (coverage == GCF_COVER_TAKEN)
        continue;
      func (data,
          gcf_rect_intersect (
              cover->frame, (GcfRect){ column * GCF_CELL, y, count * GCF_CELL, GCF_CELL }),
          coverage);
      memset (coverages + column, GCF_COVER_TAKEN, count);
    }
  }
}

void
gcf_cover_list (const GcfCover *cover, gint x, gint y, GArray *indices)
{
  const Link *links = (const Link *) cover->links->data;

  for (gint i = cover->cells[y / GCF_CELL * cover->n_columns + x / GCF_CELL].link; i >= 0;
       i = links[i].next)
    g_array_append_val (indices, links[i].region);
}
