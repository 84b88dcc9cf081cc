/* A layer's share so far is 1 all over one side of an outline, but differs from the row above only
 * along it. So those differences are stamped, and then summed down the cell. */
#include "lib/cpu/simd/stamps.h"

/* As in a layer's image: the colours, the share, and the share so far. */
#define MOST_PLANES 5

#define WINDOW_ROOM (GCF_STAMP_CELL_WIDTH + GCF_STAMP_MOST_SIDE - 1)

G_STATIC_ASSERT (LANES <= GCF_STAMP_MARGIN);
G_STATIC_ASSERT (GCF_STAMP_CELL_WIDTH % (2 * LANES) == 0 && WINDOW_ROOM % LANES == 0);

typedef struct {
  Vec planes[MOST_PLANES][GCF_STAMP_CELL_WIDTH / LANES];
} Row;

/* One bank's part of a cell. */
typedef struct {
  const GcfLayerArguments *layer;
  const GcfBank *bank;
  const GcfStamp *stamp;
  const GcfRaster *coverage;
  GcfRect rect; /* in the bank's samples */
  Row *rows;
} Cell;

/* A row of the samples that reach a cell. */
typedef struct {
  gint left, width;
  gfloat own[WINDOW_ROOM], so_far[WINDOW_ROOM];
  gfloat rise[WINDOW_ROOM]; /* of the share so far, from the row above */
} Window;

/* Adds @weights times the stamp to @n_planes from @first on, for a sample at (@x, @y) from the
 * cell's corner. @n_planes is a constant. */
VEC_INLINE void
press (const Cell *cell, gint x, gint y, const gfloat *weights, gint first, gint n_planes)
{
  const GcfStamp *stamp = cell->stamp;
  const gint left = x - stamp->anchor_x, top = y - stamp->anchor_y, pitch = stamp->pitch;
  const gint end_x = MIN (left + stamp->width, cell->rect.width);
  const gint start_y = MAX (top, 0), end_y = MIN (top + stamp->height, cell->rect.height);
  const gint last = first + n_planes - 1;
  Row *rows = cell->rows;
  Vec factors[MOST_PLANES];

  for (gint i = 0; i < n_planes; i++)
    factors[i] = vec_splat (weights[first + i]);
  for (gint column = MAX (left, 0) / LANES; column * LANES < end_x; column++) {
    const gint offset = (start_y - top) * pitch + column * LANES - left;
    const gfloat *taps = stamp->taps + offset;

    /* The first row takes the rises of all the rows above it too. */
    if (top < 0) {
      rows->planes[last][column] +=
          factors[n_planes - 1] * vec_load (stamp->totals + offset - pitch);
    }
    for (Row *row = rows + start_y; row < rows + end_y; row++, taps += pitch) {
      const Vec values = vec_load (taps);

      for (gint i = 0; i < n_planes; i++)
        row->planes[first + i][column] += factors[i] * values;
    }
  }
}

VEC_INLINE void
note_share (Window *window, gint i, GcfLayerShare share)
{
  window->own[i] = share.own;
  window->rise[i] = share.so_far - window->so_far[i];
  window->so_far[i] = share.so_far;
}

/* Moves @window down to row @y of the bank. */
VEC_INLINE void
read_shares (const Cell *cell, Window *window, gint y, gint n_colours)
{
  const GcfLayerArguments *layer = cell->layer;
  const GcfRaster *frame = layer->frame.rasters + cell->bank->first;
  const GcfBorder border = gcf_place_border (layer->frame.border);
  const GcfPlaceRows places =
      gcf_place_rows (layer, cell->bank, gcf_border_index (border, y, frame->height));
  const gint across = cell->bank->halvings_x;
  const gfloat place = layer->place;

  for (gint first = 0; first < window->width; first += LANES) {
    const gint x = window->left + first;

    if (x < 0 || x + LANES > frame->width) {
      for (gint i = 0; i < MIN (LANES, window->width - first); i++) {
        note_share (window, first + i,
            gcf_layer_share_at (
                places, n_colours, gcf_border_index (border, x + i, frame->width), place));
      }
      continue;
    }

    /* A loop of one vector's length, which the compiler makes that. */
    const GcfPlaceRows from = { places.upper + (x << across), places.lower + (x << across) };
    _Pragma ("GCC unroll 1") GCF_ALONG_ROW (i, 0, LANES)
        note_share (window, first + i, gcf_layer_share_at (from, n_colours, i, place));
  }
}

VEC_INLINE void
stamp_sample (const Cell *cell, const Window *window, gint i, gint y, gint n_colours)
{
  const GcfRaster *frame = cell->layer->frame.rasters + cell->bank->first;
  const gint x = window->left + i;
  gfloat weights[MOST_PLANES];

  weights[n_colours] = window->own[i];
  weights[n_colours + 1] = window->rise[i];
  if (window->own[i] == 0) {
    press (cell, x - cell->rect.x, y - cell->rect.y, weights, n_colours + 1, 1);
    return;
  }

  const gint column = gcf_border_index (cell->layer->frame.border, x, frame->width);
  const gint row = gcf_border_index (cell->layer->frame.border, y, frame->height);
  for (gint c = 0; c < n_colours; c++) {
    weights[c] = window->own[i] *
        (column < 0 || row < 0 ? frame[c].outside : gcf_raster_row (frame + c, row)[column]);
  }
  press (cell, x - cell->rect.x, y - cell->rect.y, weights, 0, n_colours + 2);
}

/* The places that come a little after row @y, and what is to be laid over in that row. */
VEC_INLINE void
prefetch_rows (const Cell *cell, const Window *window, gint y, gint n_colours)
{
  const GcfLayerArguments *layer = cell->layer;
  const GcfRect rect = cell->rect;

  /* Chroma reads the places that the luma has just read. */
  if (n_colours != 2) {
    gcf_prefetch_rasters (layer->places.rasters, 1, window->left,
        (y + ROWS_AHEAD) * layer->n_fields + layer->field, window->width + LANES);
  }
  if (y >= rect.y && y < rect.y + rect.height) {
    gcf_prefetch_rasters (cell->coverage, 1, rect.x, y, rect.width + LANES);
    gcf_prefetch_rasters (
        layer->result.rasters + cell->bank->first, n_colours, rect.x, y, rect.width + LANES);
  }
}

VEC_INLINE void
stamp_window (const Cell *cell, gint n_colours)
{
  const GcfStamp *stamp = cell->stamp;
  const GcfRect rect = cell->rect;
  const gint top = rect.y - (stamp->height - 1 - stamp->anchor_y);
  Window window = { rect.x - (stamp->width - 1 - stamp->anchor_x), rect.width + stamp->width - 1 };

  for (gint y = top; y < rect.y + rect.height + stamp->anchor_y; y++) {
    prefetch_rows (cell, &window, y, n_colours);
    read_shares (cell, &window, y, n_colours);
    for (gint first = 0; first < window.width; first += LANES) {
      const guint marks = ints_to_bits (
          (vec_load (window.own + first) > 0) | (vec_load (window.rise + first) != 0));

      for (guint to_do = marks & ((1U << MIN (window.width - first, LANES)) - 1); to_do;
           to_do &= to_do - 1)
        stamp_sample (cell, &window, first + __builtin_ctz (to_do), y, n_colours);
    }
  }
}

VEC_INLINE void
lay (const Cell *cell, gint n_colours)
{
  const GcfRect rect = cell->rect;
  GcfLayerArguments layer = *cell->layer;
  GcfBank bank = *cell->bank;

  layer.is_farthest = layer.is_nearest = FALSE;
  bank.first_in_layer = 0;
  for (gint i = 0; i < n_colours + 2; i++) {
    layer.layer.rasters[i] = (GcfRaster){ (gfloat *) cell->rows->planes[i],
      .pitch = sizeof (Row) / sizeof (gfloat), .scale = 1 };
  }
  for (gint y = 0; y < rect.height; y++) {
    for (gint x = 0; y > 0 && x * LANES < rect.width; x++)
      cell->rows[y].planes[n_colours + 1][x] += cell->rows[y - 1].planes[n_colours + 1][x];
    gcf_lay_row (&layer,
        (GcfLayerRow){
            &bank, cell->coverage, rect.y + y, rect.x, rect.x + rect.width, -rect.x, -rect.y },
        n_colours);
  }
}

/* @n_colours is a constant. */
VEC_INLINE void
stamp_cell (const Cell *cell, gint n_colours)
{
  for (gint y = 0; y < cell->rect.height; y++)
    memset (cell->rows[y].planes, 0, (n_colours + 2) * sizeof cell->rows->planes[0]);
  stamp_window (cell, n_colours);
  lay (cell, n_colours);
}

static __attribute__ ((flatten)) void
stamp_banks (gconstpointer data, gint item, gpointer rows)
{
  const GcfStampArguments *arguments = data;
  const GcfLayerArguments *layer = &arguments->layer;
  const GcfRect whole = layer->cells[item].rect;

  for (gint b = 0; b < layer->n_banks; b++) {
    const GcfBank *bank = layer->banks + b;
    const GcfRaster *frame = layer->frame.rasters + bank->first;
    const gint across = bank->halvings_x, down = bank->halvings_y;
    const gint x = whole.x >> across, y = whole.y >> down;
    const Cell cell = { layer, bank, arguments->stamps[b], layer->coverage.rasters + b,
      { x, y, MIN (whole.width >> across, frame->width - x),
          MIN (whole.height >> down, frame->height - y) },
      rows };

    if (cell.rect.width <= 0 || cell.rect.height <= 0)
      continue;
    if (bank->n_colours == 1)
      stamp_cell (&cell, 1);
    else if (bank->n_colours == 2)
      stamp_cell (&cell, 2);
    else
      stamp_cell (&cell, 3);
  }
}

gboolean
gcf_stamp_items (GcfHost *host, const GcfStampArguments *arguments, gint n_cells, GError **error)
{
  return gcf_workers_run (
      host->workers, stamp_banks, arguments, n_cells, GCF_LAYER_CELL_HEIGHT * sizeof (Row), error);
}
