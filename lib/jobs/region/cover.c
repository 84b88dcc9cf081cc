/* Which of a pile of rectangles show in each square of a frame. */

#include "lib/jobs/region/private.h"

/* Large, since the host goes through the squares whenever a rectangle moves. */
#define SIDE 64

/* All zeros while no rectangle reaches it. */
typedef struct {
  gint count, lowest; /* of its links */
  gboolean covered;
} Square;

typedef struct {
  gint rect, above;
} Link;

static void
slide_under (Square *square, GcfRect whole, const GcfRect *rects, gint index, GArray *links)
{
  /* A region that is held for many frames may well stand still. */
  if (square->covered ||
      (square->count > 0 &&
          memcmp (&rects[index], &rects[g_array_index (links, Link, square->lowest).rect],
              sizeof *rects) == 0))
    return;

  const GcfRect part = gcf_rect_intersect (whole, rects[index]);
  const Link link = { index, square->lowest };

  *square = (Square){ square->count + 1, (gint) links->len,
    part.width == whole.width && part.height == whole.height };
  g_array_append_val (links, link);
}

static GcfRect
locate (GcfRect frame, gint column, gint row)
{
  return gcf_rect_intersect (frame, (GcfRect){ column * SIDE, row * SIDE, SIDE, SIDE });
}

void
gcf_list_coats (GcfRect frame, const GArray *rects, GArray *coats, GArray *layers)
{
  const gint n_columns = divide_up (frame.width, SIDE);
  const gint n_squares = n_columns * divide_up (frame.height, SIDE);
  const GcfRect *all = (const GcfRect *) rects->data;
  g_autofree Square *squares = g_new0 (Square, n_squares);
  g_autoptr (GArray) links = g_array_new (FALSE, FALSE, sizeof (Link));

  for (gint i = (gint) rects->len - 1; i >= 0; i--) {
    for (gint row = all[i].y / SIDE; row * SIDE < all[i].y + all[i].height; row++) {
      for (gint column = all[i].x / SIDE; column * SIDE < all[i].x + all[i].width; column++)
        slide_under (
            &squares[row * n_columns + column], locate (frame, column, row), all, i, links);
    }
  }

  for (gint place = 0; place < n_squares; place++) {
    const Square square = squares[place];
    if (square.count == 0)
      continue;

    const GcfCoat coat = { locate (frame, place % n_columns, place / n_columns), (gint) layers->len,
      square.count };
    Link link = { .above = square.lowest };

    g_array_append_val (coats, coat);
    for (gint i = 0; i < square.count; i++) {
      link = g_array_index (links, Link, link.above);
      g_array_append_val (layers, link.rect);
    }
  }
}
