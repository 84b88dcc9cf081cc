/* A layer's share so far is 1 all over one side of an outline, but differs from the row above only
 * along it. So those differences are stamped, and then summed down the piece. */
#include "lib/graph/define.h"
#include "lib/jobs/defocus/stamp.h"

/* As in a layer's image: the colours, the share, and the share so far. */
#define MOST_PLANES 5

#define WINDOW_ROOM (GCF_STAMP_PIECE_WIDTH + GCF_STAMP_MOST_SIDE - 1)

G_STATIC_ASSERT (LANES <= GCF_STAMP_MARGIN);
G_STATIC_ASSERT (GCF_STAMP_PIECE_WIDTH % (2 * LANES) == 0 && WINDOW_ROOM % LANES == 0);

typedef struct {
  Vec planes[MOST_PLANES][GCF_STAMP_PIECE_WIDTH / LANES];
} Row;

/* One bank's part of a piece. */
typedef struct {
  const GcfLayerArguments *layer;
  const GcfBank *bank;
  const GcfStamp *stamp;
  const GcfRaster *coverage;
  GcfRect rect; /* in the bank's samples */
  Row *rows;
} Piece;

/* A row of the samples that reach a piece. */
typedef struct {
  gint left, width;
  gfloat own[WINDOW_ROOM], so_far[WINDOW_ROOM];
  gfloat rise[WINDOW_ROOM]; /* of the share so far, from the row above */
} Window;

/* Adds @weights times the stamp to @n_planes from @first on, for a sample at (@x, @y) from the
 * piece's corner. @n_planes is a constant. */
VEC_INLINE void
press (const Piece *piece, gint x, gint y, const gfloat *weights, gint first, gint n_planes)
{
  const GcfStamp *stamp = piece->stamp;
  const gint left = x - stamp->anchor_x, top = y - stamp->anchor_y, pitch = stamp->pitch;
  const gint end_x = MIN (left + stamp->width, piece->rect.width);
  const gint start_y = MAX (top, 0), end_y = MIN (top + stamp->height, piece->rect.height);
  const gint last = first + n_planes - 1;
  Row *rows = piece->rows;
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
read_shares (const Piece *piece, Window *window, gint y, gint n_colours)
{
  const GcfLayerArguments *layer = piece->layer;
  const GcfRaster *frame = layer->frame.rasters + piece->bank->first;
  const GcfBorder border = gcf_place_border (layer->frame.border);
  const GcfPlaceRows places =
      gcf_place_rows (layer, piece->bank, gcf_border_index (border, y, frame->height));
  const gint across = piece->bank->halvings_x;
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
stamp_sample (const Piece *piece, const Window *window, gint i, gint y, gint n_colours)
{
  const GcfRaster *frame = piece->layer->frame.rasters + piece->bank->first;
  const gint x = window->left + i;
  gfloat weights[MOST_PLANES];

  weights[n_colours] = window->own[i];
  weights[n_colours + 1] = window->rise[i];
  if (window->own[i] == 0) {
    press (piece, x - piece->rect.x, y - piece->rect.y, weights, n_colours + 1, 1);
    return;
  }

  const gint column = gcf_border_index (piece->layer->frame.border, x, frame->width);
  const gint row = gcf_border_index (piece->layer->frame.border, y, frame->height);
  for (gint c = 0; c < n_colours; c++) {
    weights[c] = window->own[i] *
        (column < 0 || row < 0 ? frame[c].outside : gcf_raster_row (frame + c, row)[column]);
  }
  press (piece, x - piece->rect.x, y - piece->rect.y, weights, 0, n_colours + 2);
}

/* The places that come a little after row @y, and what is to be laid over in that row. */
VEC_INLINE void
prefetch_rows (const Piece *piece, const Window *window, gint y, gint n_colours)
{
  const GcfLayerArguments *layer = piece->layer;
  const GcfRect rect = piece->rect;

  /* Chroma reads the places that the luma has just read. */
  if (n_colours != 2) {
    gcf_prefetch_rasters (layer->places.rasters, 1, window->left,
        (y + ROWS_AHEAD) * layer->n_fields + piece->bank->field, window->width + LANES);
  }
  if (y >= rect.y && y < rect.y + rect.height) {
    gcf_prefetch_rasters (piece->coverage, 1, rect.x, y, rect.width + LANES);
    gcf_prefetch_rasters (
        layer->result.rasters + piece->bank->first, n_colours, rect.x, y, rect.width + LANES);
  }
}

VEC_INLINE void
stamp_window (const Piece *piece, gint n_colours)
{
  const GcfStamp *stamp = piece->stamp;
  const GcfRect rect = piece->rect;
  const gint top = rect.y - (stamp->height - 1 - stamp->anchor_y);
  Window window = { rect.x - (stamp->width - 1 - stamp->anchor_x), rect.width + stamp->width - 1 };

  for (gint y = top; y < rect.y + rect.height + stamp->anchor_y; y++) {
    prefetch_rows (piece, &window, y, n_colours);
    read_shares (piece, &window, y, n_colours);
    for (gint first = 0; first < window.width; first += LANES) {
      const guint marks = ints_to_bits (
          (vec_load (window.own + first) > 0) | (vec_load (window.rise + first) != 0));

      for (guint to_do = marks & ((1U << MIN (window.width - first, LANES)) - 1); to_do;
           to_do &= to_do - 1)
        stamp_sample (piece, &window, first + __builtin_ctz (to_do), y, n_colours);
    }
  }
}

VEC_INLINE void
lay (const Piece *piece, gint n_colours)
{
  const GcfRect rect = piece->rect;
  GcfLayerArguments layer = *piece->layer;
  GcfBank bank = *piece->bank;

  layer.is_farthest = layer.is_nearest = FALSE;
  bank.first_in_layer = 0;
  for (gint i = 0; i < n_colours + 2; i++) {
    layer.layer.rasters[i] = (GcfRaster){ (gfloat *) piece->rows->planes[i],
      .pitch = sizeof (Row) / sizeof (gfloat), .scale = 1 };
  }
  for (gint y = 0; y < rect.height; y++) {
    for (gint x = 0; y > 0 && x * LANES < rect.width; x++)
      piece->rows[y].planes[n_colours + 1][x] += piece->rows[y - 1].planes[n_colours + 1][x];
    gcf_lay_row (&layer,
        (GcfLayerRow){
            &bank, piece->coverage, rect.y + y, rect.x, rect.x + rect.width, -rect.x, -rect.y },
        n_colours);
  }
}

/* @n_colours is a constant. */
VEC_INLINE void
stamp_piece (const Piece *piece, gint n_colours)
{
  for (gint y = 0; y < piece->rect.height; y++)
    memset (piece->rows[y].planes, 0, (n_colours + 2) * sizeof piece->rows->planes[0]);
  stamp_window (piece, n_colours);
  lay (piece, n_colours);
}

static __attribute__ ((flatten)) void
stamp_banks (gconstpointer data, gint item, gpointer rows)
{
  const GcfStampArguments *arguments = data;
  const GcfLayerArguments *layer = &arguments->layer;
  const GcfRect whole = layer->pieces[item].rect;

  for (gint b = 0; b < layer->n_banks; b++) {
    const GcfBank *bank = layer->banks + b;
    const GcfRaster *frame = layer->frame.rasters + bank->first;
    const gint across = bank->halvings_x, down = bank->halvings_y;
    const gint x = whole.x >> across, y = whole.y >> down;
    const Piece piece = { layer, bank, arguments->stamps[b], layer->coverage.rasters + b,
      { x, y, MIN (whole.width >> across, frame->width - x),
          MIN (whole.height >> down, frame->height - y) },
      rows };

    if (piece.rect.width <= 0 || piece.rect.height <= 0)
      continue;
    if (bank->n_colours == 1)
      stamp_piece (&piece, 1);
    else if (bank->n_colours == 2)
      stamp_piece (&piece, 2);
    else
      stamp_piece (&piece, 3);
  }
}

GCF_DEFINE_CPU_CODE (stamp, GcfStampArguments)
{
  return gcf_workers_run (gcf_host (backend)->workers, stamp_banks, call->arguments, call->n_items,
      GCF_LAYER_PIECE_HEIGHT * sizeof (Row), error);
}
