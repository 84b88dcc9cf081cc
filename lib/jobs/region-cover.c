#include "lib/jobs/region-cover.h"

/* All zeros while no rectangle reaches it. */
typedef struct GcfCoverSquare {
  gint count, lowest; /* of its links */
  gboolean covered;
} Square;

typedef struct {
  gint rect, above;
} Link;

void
gcf_cover_clear (GcfCover *cover)
{
  g_free (cover->squares);
  g_clear_pointer (&cover->links, g_array_unref);
  *cover = (GcfCover){ 0 };
}

static gint
count_squares (gint pixels)
{
  return (pixels + GCF_COVER_SIDE - 1) / GCF_COVER_SIDE;
}

static GcfRect
locate (const GcfCover *cover, gint column, gint row)
{
  return gcf_rect_intersect (cover->frame,
      (GcfRect){ column * GCF_COVER_SIDE, row * GCF_COVER_SIDE, GCF_COVER_SIDE, GCF_COVER_SIDE });
}

static void
start (GcfCover *cover, GcfRect frame)
{
  if (frame.width != cover->frame.width || frame.height != cover->frame.height) {
    gcf_cover_clear (cover);
    cover->frame = frame;
    cover->n_columns = count_squares (frame.width);
    cover->n_squares = cover->n_columns * count_squares (frame.height);
    cover->squares = g_new (Square, cover->n_squares);
    cover->links = g_array_new (FALSE, FALSE, sizeof (Link));
  }
  memset (cover->squares, 0, cover->n_squares * sizeof (Square));
  g_array_set_size (cover->links, 0);
}

static void
slide_under (GcfCover *cover, const GcfRect *rects, gint index, gint column, gint row)
{
  Square *square = &cover->squares[row * cover->n_columns + column];

  /* A region that is held for many frames may well stand still. */
  if (square->covered ||
      (square->count > 0 &&
          memcmp (&rects[index], &rects[g_array_index (cover->links, Link, square->lowest).rect],
              sizeof *rects) == 0))
    return;

  const GcfRect whole = locate (cover, column, row);
  const GcfRect part = gcf_rect_intersect (whole, rects[index]);
  const Link link = { index, square->lowest };

  *square = (Square){ square->count + 1, (gint) cover->links->len,
    part.width == whole.width && part.height == whole.height };
  g_array_append_val (cover->links, link);
}

void
gcf_cover_fill (GcfCover *cover, GcfRect frame, const GArray *rects)
{
  const GcfRect *all = (const GcfRect *) rects->data;

  start (cover, frame);
  for (gint i = (gint) rects->len - 1; i >= 0; i--) {
    const gint right = count_squares (all[i].x + all[i].width);
    const gint bottom = count_squares (all[i].y + all[i].height);

    for (gint row = all[i].y / GCF_COVER_SIDE; row < bottom; row++) {
      for (gint column = all[i].x / GCF_COVER_SIDE; column < right; column++)
        slide_under (cover, all, i, column, row);
    }
  }
}

void
gcf_cover_list (const GcfCover *cover, GArray *coats, GArray *layers)
{
  const Link *links = (const Link *) cover->links->data;
  gint n_layers = (gint) layers->len;

  g_array_set_size (layers, layers->len + cover->links->len);
  for (gint place = 0; place < cover->n_squares; place++) {
    const Square square = cover->squares[place];

    if (square.count == 0)
      continue;

    const GcfCoat coat = { locate (cover, place % cover->n_columns, place / cover->n_columns),
      n_layers, square.count };
    g_array_append_val (coats, coat);
    for (gint i = 0, link = square.lowest; i < square.count; i++, link = links[link].above)
      g_array_index (layers, gint, n_layers++) = links[link].rect;
  }
}
