#include "lib/jobs/region-cover.h"

typedef enum {
  OUTSIDE,
  EDGE,
  INSIDE, /* wholly in one rectangle */
} Coverage;

typedef struct {
  gint rect, next;
} Link;

void
gcf_cover_clear (GcfCover *cover)
{
  g_free (cover->coverages);
  g_free (cover->firsts);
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
    cover->coverages = g_malloc0 (n_cells + sizeof (guint64));
    cover->firsts = g_new (gint, n_cells);
    cover->links = g_array_new (FALSE, FALSE, sizeof (Link));
  }
  memset (cover->coverages, OUTSIDE, n_cells);
  g_array_set_size (cover->links, 0);
}

/* How many from @coverages on, up to @most, are @wanted. It looks at eight at a time. */
static gint
count_equal (const guint8 *coverages, gint most, Coverage wanted)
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

static void
visit (GcfCover *cover, const GcfRect *rects, gint index, gint column, gint row)
{
  const GcfRect cell = gcf_rect_intersect (
      cover->frame, (GcfRect){ column * GCF_CELL, row * GCF_CELL, GCF_CELL, GCF_CELL });
  const GcfRect covered = gcf_rect_intersect (cell, rects[index]);
  const gint place = row * cover->n_columns + column;
  const Link link = { index, cover->coverages[place] == OUTSIDE ? -1 : cover->firsts[place] };

  /* A region that is held for many frames may well stand still. */
  if (link.next >= 0 &&
      memcmp (&rects[index], &rects[g_array_index (cover->links, Link, link.next).rect],
          sizeof *rects) == 0)
    return;
  cover->coverages[place] =
      covered.width == cell.width && covered.height == cell.height ? INSIDE : EDGE;
  cover->firsts[place] = (gint) cover->links->len;
  g_array_append_val (cover->links, link);
}

void
gcf_cover_fill (GcfCover *cover, GcfRect frame, const GArray *rects)
{
  const GcfRect *all = (const GcfRect *) rects->data;

  start (cover, frame);
  for (gint i = (gint) rects->len - 1; i >= 0; i--) {
    const GcfRect rect = all[i];
    const gint end = count_cells (rect.x + rect.width);

    for (gint row = rect.y / GCF_CELL; row < count_cells (rect.y + rect.height); row++) {
      const guint8 *coverages = cover->coverages + (gsize) row * cover->n_columns;

      for (gint column = rect.x / GCF_CELL; column < end;) {
        if (coverages[column] == INSIDE)
          column += count_equal (coverages + column, end - column, INSIDE);
        else
          visit (cover, all, i, column++, row);
      }
    }
  }
}

void
gcf_cover_foreach (const GcfCover *cover, gint widest, GcfCoverFunc func, gpointer data)
{
  const gint end = cover->n_columns;

  for (gint y = 0; y < cover->frame.height; y += GCF_CELL) {
    const guint8 *coverages = cover->coverages + (gsize) (y / GCF_CELL) * end;

    for (gint column = 0, count; column < end; column += count) {
      const Coverage coverage = coverages[column];
      const gint most = coverage == OUTSIDE ? end : widest / GCF_CELL;

      count = count_equal (coverages + column, MIN (end - column, most), coverage);
      if (coverage != OUTSIDE)
        func (data, (GcfRect){ column * GCF_CELL, y, count * GCF_CELL, GCF_CELL });
    }
  }
}

void
gcf_cover_list (const GcfCover *cover, gint x, gint y, GArray *indices)
{
  const Link *links = (const Link *) cover->links->data;

  for (gint i = cover->firsts[y / GCF_CELL * cover->n_columns + x / GCF_CELL]; i >= 0;
       i = links[i].next)
    g_array_append_val (indices, links[i].rect);
}
