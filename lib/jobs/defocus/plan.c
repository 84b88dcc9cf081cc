#include "lib/jobs/defocus/private.h"

#include "lib/jobs/defocus/stamp.h"
#include "lib/jobs/patches/atlas.h"

/* The frame is taken in bands. A block is the part of a band in one column of cells. */
#define BAND_HEIGHT GCF_LAYER_PIECE_HEIGHT

/* Patches stand on shelves of this width, or of about this many halos. Rows whose length is a power
 * of 2 would evict each other from the cache. */
#define SHELF_WIDTH 544
#define SHELF_HALOS 16

#define WIDEST_PIECE 1024

/* Short rows and gaps make a pixel of an atlas dearer than one of the frame. */
#define ATLAS_FACTOR 1.15

/* Starting a stamp takes as long as so many of its taps. */
#define STAMP_START 260

typedef struct {
  gint x, y;
} Halo;

typedef struct {
  GcfDefocusPlan *plan;
  const GcfCellSets *cells;
  const GcfDefocusTerms *terms;
  const GcfLayout *layout;
  const GcfRates *rates;
  gint n_bands, n_blocks;

  /* For each block. */
  GcfLayerSet *alone;  /* the one layer that is within any reach of it, or none */
  GcfLayerSet *column; /* those in its column of cells, up to column_rows above and below it */
  GcfLayerSet *marks;  /* for any use */
  gint column_rows;

  /* For each layer's bit, an estimate of the stamps that it would take. */
  gdouble n_stamps[GCF_LAST_LAYER_BIT + 1];

  GcfAtlas atlas; /* its patches are the runs of blocks that were last found */
  GArray *split, *lay;
  GcfList whole; /* the pieces of the whole frame, once they are needed */
} Planner;

static GcfLayerSet
set_of (const Planner *planner, gint layer)
{
  return (GcfLayerSet) 1 << MIN (layer - planner->cells->first_layer, GCF_LAST_LAYER_BIT);
}

/* Out to whole chroma samples of both fields, which covers the kernel's halved forms too. */
static Halo
halo_of (const Planner *planner, gint layer)
{
  if (layer == 0)
    return (Halo){ 0, 0 };

  const GcfTaps *taps =
      gcf_kernel_get_taps (gcf_defocus_kernel_for_layer (planner->terms->kernel, layer));
  const GcfSpan x = gcf_taps_reach_x (taps), y = gcf_taps_reach_y (taps);

  return (Halo){ round_up (MAX (x.before, x.after), 2),
    round_up (MAX (y.before, y.after), 2 * planner->layout->n_fields) };
}

static GcfLayerSet *
cell_row (const GcfCellSets *cells, gint y)
{
  return cells->sets + (gsize) y * cells->pitch;
}

/* Gives each end of a line of cells what lies within @reach cells of the other end. */
static void
wrap_line (GcfLayerSet *line, gint length, gsize step, gint reach)
{
  GcfLayerSet at_start = 0, at_end = 0;

  for (gint i = 0; i < MIN (reach + 1, length); i++) {
    at_start |= line[i * step];
    at_end |= line[(length - 1 - i) * step];
  }
  line[0] |= at_end;
  line[(length - 1) * step] |= at_start;
}

/* Other borders show only what is as near inside the frame. */
static void
wrap_cells (const GcfCellSets *cells, Halo halo)
{
  for (gint y = 0; y < cells->n_down; y++)
    wrap_line (cell_row (cells, y), cells->n_across, 1, divide_up (halo.x, GCF_CELL));
  for (gint x = 0; x < cells->n_across; x++)
    wrap_line (cells->sets + x, cells->n_down, cells->pitch, divide_up (halo.y, GCF_CELL));
}

static void
find_columns (Planner *planner, gint halo_y)
{
  const GcfCellSets *cells = planner->cells;
  const gint n_rows = divide_up (halo_y, GCF_CELL), band_rows = BAND_HEIGHT / GCF_CELL;
  const gint n_across = cells->n_across;

  if (n_rows == planner->column_rows)
    return;
  planner->column_rows = n_rows;
  memset (planner->column, 0, planner->n_blocks * sizeof (GcfLayerSet));
  for (gint band = 0; band < planner->n_bands; band++) {
    GcfLayerSet *column = planner->column + (gsize) band * n_across;
    const gint end = MIN ((band + 1) * band_rows + n_rows, cells->n_down);

    for (gint y = MAX (band * band_rows - n_rows, 0); y < end; y++) {
      const GcfLayerSet *row = cell_row (cells, y);

      for (gint x = 0; x < n_across; x++)
        column[x] |= row[x];
    }
  }
}

/* Fills @marks with the layers that are within @halo of each block. */
static void
mark_nearby (Planner *planner, Halo halo)
{
  const gint n_across = planner->cells->n_across, reach = divide_up (halo.x, GCF_CELL);

  find_columns (planner, halo.y);
  for (gint first = 0; first < planner->n_blocks; first += n_across) {
    for (gint x = 0; x < n_across; x++) {
      GcfLayerSet set = 0;

      for (gint i = MAX (x - reach, 0); i <= MIN (x + reach, n_across - 1); i++)
        set |= planner->column[first + i];
      planner->marks[first + x] = set;
    }
  }
}

/* Returns all the layers of the frame. */
static GcfLayerSet
find_lone_layers (Planner *planner, Halo halo)
{
  const GcfLayerSet shared = (GcfLayerSet) 1 << GCF_LAST_LAYER_BIT;
  GcfLayerSet present = 0;

  mark_nearby (planner, halo);
  for (gint i = 0; i < planner->n_blocks; i++) {
    const GcfLayerSet set = planner->marks[i];

    planner->alone[i] = set & (set - 1) ? 0 : set & ~shared;
    present |= set;
  }
  return present;
}

static gint
pick (const Planner *planner, const GcfStrategy *offers, gint n_offers)
{
  const gint picked = gcf_engine_pick (planner->terms->engine, offers, n_offers);
  gchar *names = planner->plan->strategies;

  if (!strstr (names, offers[picked].name)) {
    g_strlcat (names, *names ? " + " : "", sizeof planner->plan->strategies);
    g_strlcat (names, offers[picked].name, sizeof planner->plan->strategies);
  }
  return picked;
}

/* The sharp layer is the ground only of a frame that has no other. */
static void
choose_ground (const Planner *planner)
{
  GcfDefocusPlan *plan = planner->plan;
  gint counts[GCF_LAST_LAYER_BIT] = { 0 }, most = 0;

  for (gint i = 0; i < planner->n_blocks; i++) {
    if (planner->alone[i])
      counts[__builtin_ctzll (planner->alone[i])]++;
  }
  for (gint bit = 0; bit < GCF_LAST_LAYER_BIT; bit++) {
    const gint layer = planner->cells->first_layer + bit;

    if (counts[bit] > most && (layer != 0 || counts[bit] == planner->n_blocks)) {
      most = counts[bit];
      plan->ground = layer;
    }
  }

  const GcfStrategy offers[] = {
    { "ground", most > 0 ? planner->terms->plain_cost * planner->n_blocks : INFINITY },
    { "none", planner->terms->layer_cost * most },
  };
  plan->has_ground = gcf_engine_pick (planner->terms->engine, offers, G_N_ELEMENTS (offers)) == 0;
  g_strlcpy (plan->strategies, plan->has_ground ? offers->name : "", sizeof plan->strategies);
}

/* Fills the atlas with runs of the blocks whose @sets meet @wanted, joined along their bands and
 * widened by @margin. No run spans a whole block that lies beyond the margins, since it may be
 * ground. */
static void
find_runs (const Planner *planner, const GcfLayerSet *sets, GcfLayerSet wanted, gint margin)
{
  const gint n_across = planner->cells->n_across;
  const gint width = round_up (planner->layout->format.width, 2);
  GArray *runs = g_array_set_size (planner->atlas.patches, 0);

  for (gint band = 0; band < planner->n_bands; band++, sets += n_across) {
    GcfRect *last = NULL;

    for (gint x = 0; x < n_across; x++) {
      if (!(sets[x] & wanted))
        continue;

      const gint left = MAX (x * GCF_CELL - margin, 0);
      if (!last || left >= last->x + last->width + GCF_CELL) {
        const GcfPatch run = { { left, band * BAND_HEIGHT, 0, BAND_HEIGHT } };

        g_array_append_val (runs, run);
        last = &g_array_index (runs, GcfPatch, runs->len - 1).wanted;
      }
      last->width = MIN ((x + 1) * GCF_CELL + margin, width) - last->x;
    }
  }
}

static gint
piece_width (const Planner *planner)
{
  return MIN (planner->rates->piece_width, WIDEST_PIECE);
}

/* Adds the runs to the pieces to lay, each otherwise @like this one. */
static void
add_runs (const Planner *planner, GcfPiece like, gint width)
{
  for (guint i = 0; i < planner->atlas.patches->len; i++) {
    like.rect = g_array_index (planner->atlas.patches, GcfPatch, i).wanted;
    gcf_piece_cut (like, width, BAND_HEIGHT, planner->lay);
  }
}

static GcfList
take_pieces (const Planner *planner, GArray *pieces)
{
  const GcfList list = gcf_table_add (&planner->plan->table, pieces);

  g_array_set_size (pieces, 0);
  return list;
}

static void
plan_beginning (const Planner *planner)
{
  const GcfDefocusPlan *plan = planner->plan;
  const GcfLayerSet ground = plan->has_ground ? set_of (planner, plan->ground) : 0;
  const GcfLayerSet sharp = set_of (planner, 0) & ~ground;

  for (gint i = 0; i < planner->n_blocks; i++)
    planner->marks[i] = !(planner->alone[i] & (ground | sharp));
  find_runs (planner, planner->marks, 1, 0);
  add_runs (planner, (GcfPiece){ .idle = FALSE }, piece_width (planner));
  find_runs (planner, planner->alone, sharp, 0);
  add_runs (planner, (GcfPiece){ .idle = TRUE }, piece_width (planner));
  planner->plan->begin = take_pieces (planner, planner->lay);
}

/* The ground and the sharp layer are finished where they are alone. */
static void
find_layer_runs (Planner *planner, gint layer, Halo halo)
{
  const GcfDefocusPlan *plan = planner->plan;

  if (layer != 0 && !(plan->has_ground && layer == plan->ground)) {
    find_columns (planner, halo.y);
    find_runs (planner, planner->column, set_of (planner, layer), halo.x);
    return;
  }
  mark_nearby (planner, halo);
  for (gint i = 0; i < planner->n_blocks; i++)
    planner->marks[i] &= ~planner->alone[i];
  find_runs (planner, planner->marks, set_of (planner, layer), 0);
}

static void
plan_patches (Planner *planner, GcfLayerPlan *layer, Halo halo)
{
  GcfAtlas *atlas = &planner->atlas;

  atlas->halo_x = (GcfSpan){ halo.x, halo.x };
  atlas->halo_y = (GcfSpan){ halo.y, halo.y };
  layer->width = atlas->width = MAX (SHELF_WIDTH, SHELF_HALOS * halo.x | GCF_PITCH_MULTIPLE);
  layer->height = atlas->height = gcf_atlas_round_side (gcf_atlas_shelve (atlas, atlas->width));
  gcf_atlas_list_pieces (atlas, piece_width (planner), BAND_HEIGHT, planner->split);
  layer->split = take_pieces (planner, planner->split);
  for (guint i = 0; i < atlas->patches->len; i++) {
    gcf_piece_cut (gcf_atlas_locate (atlas, &g_array_index (atlas->patches, GcfPatch, i)),
        piece_width (planner), BAND_HEIGHT, planner->lay);
  }
}

/* The convolution extends the image as it would the frame. Only a constant border has to be drawn,
 * because its share differs from place to place. */
static void
plan_whole_frame (Planner *planner, GcfLayerPlan *layer, Halo halo)
{
  const GcfLayout *layout = planner->layout;
  const gboolean has_halo = layout->border == GCF_BORDER_CONSTANT;

  if (!has_halo)
    halo = (Halo){ 0, 0 };
  layer->width = layout->format.width + 2 * halo.x;
  layer->height = layout->format.height + 2 * halo.y;
  if (has_halo || planner->whole.length == 0) {
    const GcfRect all = { 0, 0, round_up (layer->width, 2), round_up (layer->height, 4) };

    gcf_piece_cut (
        (GcfPiece){ all, -halo.x, -halo.y }, piece_width (planner), BAND_HEIGHT, planner->split);
    planner->whole = take_pieces (planner, planner->split);
  }
  layer->split = planner->whole;
  add_runs (planner, (GcfPiece){ .shift_x = halo.x, .shift_y = halo.y }, piece_width (planner));
}

/* A pixel is in at most two layers, so the more of them a cell has, the thinner each is. But a step
 * down a column is stamped for every layer that it passes. So each layer from the farthest to the
 * nearest is charged, and never less than for two outlines. */
static void
count_stamps (Planner *planner)
{
  const GcfCellSets *cells = planner->cells;

  for (gint y = 0; y < cells->n_down; y++) {
    for (gint x = 0; x < cells->n_across; x++) {
      const GcfLayerSet set = cell_row (cells, y)[x];
      const gdouble each =
          2.0 * GCF_CELL * GCF_CELL / CLAMP (__builtin_popcountll (set), 2, GCF_CELL);

      if (!set)
        continue;
      for (gint bit = __builtin_ctzll (set); bit < 64 - __builtin_clzll (set); bit++)
        planner->n_stamps[bit] += each;
    }
  }
}

static gdouble
price_stamps (const Planner *planner, gint layer)
{
  const GcfTaps *taps =
      gcf_kernel_get_taps (gcf_defocus_kernel_for_layer (planner->terms->kernel, layer));

  if (MAX (taps->width, taps->height) > GCF_STAMP_MOST_SIDE || isinf (planner->rates->scatter))
    return INFINITY;
  return planner->n_stamps[__builtin_ctzll (set_of (planner, layer))] * planner->rates->scatter *
      (STAMP_START + taps->height * (taps->width + GCF_STAMP_MARGIN));
}

static void
plan_blurred_layer (Planner *planner, GcfLayerPlan *layer, Halo halo)
{
  const GcfFormat *format = &planner->layout->format;
  const gdouble each = planner->terms->layer_cost;
  gdouble length = SHELF_WIDTH; /* of the runs, end to end; and what the last shelf may waste */

  for (guint i = 0; i < planner->atlas.patches->len; i++)
    length += g_array_index (planner->atlas.patches, GcfPatch, i).wanted.width + 2 * halo.x;

  enum {
    STAMPS,
    PATCHES,
    FRAME
  };
  const GcfStrategy offers[] = {
    [STAMPS] = { "stamps", price_stamps (planner, layer->layer) },
    [PATCHES] = { "patches", ATLAS_FACTOR * each * length * (BAND_HEIGHT + 2 * halo.y) },
    [FRAME] = { "frame", each * format->width * format->height },
  };
  const gint picked = pick (planner, offers, G_N_ELEMENTS (offers));

  layer->stamped = picked == STAMPS;
  if (layer->stamped)
    add_runs (planner, (GcfPiece){ .idle = FALSE }, GCF_STAMP_PIECE_WIDTH);
  else if (picked == PATCHES)
    plan_patches (planner, layer, halo);
  else
    plan_whole_frame (planner, layer, halo);
}

static void
plan_layer (Planner *planner, gint index)
{
  GcfLayerPlan *layer = &planner->plan->layers[planner->plan->n_layers++];
  const Halo halo = halo_of (planner, index);

  *layer = (GcfLayerPlan){ .layer = index };
  find_layer_runs (planner, index, halo);
  if (index == 0)
    add_runs (planner, (GcfPiece){ .idle = FALSE }, piece_width (planner));
  else
    plan_blurred_layer (planner, layer, halo);
  layer->lay = take_pieces (planner, planner->lay);
}

void
gcf_defocus_plan_make (GcfDefocusPlan *plan, const GcfDefocusTerms *terms, const GcfCellSets *cells)
{
  const GcfLayout *layout = &terms->layout;
  const gint n_bands = divide_up (layout->format.height, BAND_HEIGHT);
  const gsize n_blocks = (gsize) n_bands * cells->n_across;
  g_autofree GcfLayerSet *sets = g_new0 (GcfLayerSet, 3 * n_blocks);
  g_autoptr (GArray) runs = g_array_new (FALSE, FALSE, sizeof (GcfPatch));
  g_autoptr (GArray) split = g_array_new (FALSE, FALSE, sizeof (GcfPiece));
  g_autoptr (GArray) lay = g_array_new (FALSE, FALSE, sizeof (GcfPiece));
  Planner planner = { plan, cells, terms, layout, &gcf_engine_get_backend (terms->engine)->rates,
    n_bands, (gint) n_blocks, sets, sets + n_blocks, sets + 2 * n_blocks, -1,
    .atlas = { runs, .may_cut = TRUE }, .split = split, .lay = lay };
  Halo widest = { 0, 0 };

  for (gint layer = cells->first_layer; layer <= cells->last_layer; layer++) {
    const Halo halo = halo_of (&planner, layer);

    widest = (Halo){ MAX (widest.x, halo.x), MAX (widest.y, halo.y) };
  }
  if (isfinite (planner.rates->scatter))
    count_stamps (&planner);
  if (layout->border == GCF_BORDER_WRAP)
    wrap_cells (cells, widest);

  const GcfLayerSet present = find_lone_layers (&planner, widest);
  choose_ground (&planner);
  gcf_table_start (&plan->table);
  plan_beginning (&planner);

  plan->n_layers = 0;
  for (gint layer = cells->first_layer; layer <= cells->last_layer; layer++) {
    if (plan->begin.length > 0 && (present & set_of (&planner, layer)))
      plan_layer (&planner, layer);
  }
}
