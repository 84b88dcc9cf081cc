#include "lib/jobs/defocus-plan.h"

#include "lib/jobs/defocus-stamps.h"
#include "lib/kernel/reach.h"

/* The frame is taken in bands. A block is the part of a band in one column of tiles. */
#define BAND_HEIGHT GCF_LAYER_CELL_HEIGHT

/* Patches stand on shelves of this width, or of about this many halos. Rows whose length is a power
 * of 2 would evict each other from the cache. */
#define SHELF_WIDTH 544
#define SHELF_HALOS 16

/* The parts of a frame from which a ground pays, and up to which patches do. */
#define LEAST_GROUND 0.35
#define MOST_PATCHED 0.9

/* A whole frame has long rows, so the CPU convolves it in the time of patches of this part of it.
 */
#define WHOLE_FRAME_AS_PATCHED 0.6

typedef struct {
  gint x, y;
} Halo;

typedef struct {
  GcfDefocusPlan *plan;
  const GcfLayerTiles *tiles;
  const GcfLayout *layout;
  GcfKernel *kernel;
  GcfLayerTerms terms;
  gint n_bands, n_blocks;

  /* For each block. */
  GcfLayerSet *alone;  /* the one layer that is within any reach of it, or none */
  GcfLayerSet *column; /* those in its column of tiles, up to column_rows above and below it */
  GcfLayerSet *marks;  /* for any use */
  gint column_rows;

  /* For each layer's bit, an estimate of the stamps that it would take. */
  gdouble n_stamps[GCF_LAST_LAYER_BIT + 1];

  GArray *runs, *split, *lay;
  GcfList whole; /* the cells of the whole frame, once they are needed */
} Planner;

static gint
divide_up (gint total, gint part)
{
  return (total + part - 1) / part;
}

static gint
round_up (gint value, gint multiple)
{
  return divide_up (value, multiple) * multiple;
}

static GcfLayerSet
set_of (const Planner *planner, gint layer)
{
  return (GcfLayerSet) 1 << MIN (layer - planner->tiles->first_layer, GCF_LAST_LAYER_BIT);
}

/* Out to whole chroma samples of both fields, which covers the kernel's halved forms too. */
static Halo
halo_of (const Planner *planner, gint layer)
{
  if (layer == 0)
    return (Halo){ 0, 0 };

  const GcfTaps *taps = gcf_kernel_get_taps (gcf_defocus_kernel_for_layer (planner->kernel, layer));
  const GcfSpan x = gcf_taps_reach_x (taps), y = gcf_taps_reach_y (taps);

  return (Halo){ round_up (MAX (x.before, x.after), 2),
    round_up (MAX (y.before, y.after), 2 * planner->layout->n_fields) };
}

static GcfLayerSet *
tile_row (const GcfLayerTiles *tiles, gint y)
{
  return tiles->sets + (gsize) y * tiles->pitch;
}

/* Gives each end of a line of tiles what lies within @reach tiles of the other end. */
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
wrap_tiles (const GcfLayerTiles *tiles, Halo halo)
{
  for (gint y = 0; y < tiles->n_down; y++)
    wrap_line (tile_row (tiles, y), tiles->n_across, 1, divide_up (halo.x, GCF_MAP_TILE));
  for (gint x = 0; x < tiles->n_across; x++)
    wrap_line (tiles->sets + x, tiles->n_down, tiles->pitch, divide_up (halo.y, GCF_MAP_TILE));
}

static void
find_columns (Planner *planner, gint halo_y)
{
  const GcfLayerTiles *tiles = planner->tiles;
  const gint n_rows = divide_up (halo_y, GCF_MAP_TILE), band_rows = BAND_HEIGHT / GCF_MAP_TILE;
  const gint n_across = tiles->n_across;

  if (n_rows == planner->column_rows)
    return;
  planner->column_rows = n_rows;
  memset (planner->column, 0, planner->n_blocks * sizeof (GcfLayerSet));
  for (gint band = 0; band < planner->n_bands; band++) {
    GcfLayerSet *column = planner->column + (gsize) band * n_across;
    const gint end = MIN ((band + 1) * band_rows + n_rows, tiles->n_down);

    for (gint y = MAX (band * band_rows - n_rows, 0); y < end; y++) {
      const GcfLayerSet *row = tile_row (tiles, y);

      for (gint x = 0; x < n_across; x++)
        column[x] |= row[x];
    }
  }
}

/* Fills @marks with the layers that are within @halo of each block. */
static void
mark_nearby (Planner *planner, Halo halo)
{
  const gint n_across = planner->tiles->n_across, reach = divide_up (halo.x, GCF_MAP_TILE);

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
  const gint n_across = planner->tiles->n_across;
  GcfLayerSet present = 0;

  mark_nearby (planner, halo);
  for (gint i = 0; i < planner->n_blocks; i++) {
    const GcfLayerSet set = planner->marks[i];

    planner->alone[i] = set & (set - 1) ? 0 : set & ~shared;
    present |= set;
  }

  /* In pairs, so that what is not ground starts where gcf_job_confine() needs it to. */
  G_STATIC_ASSERT (GCF_PART_ALIGNMENT == 2 * GCF_MAP_TILE);
  for (GcfLayerSet *band = planner->alone; band < planner->alone + planner->n_blocks;
       band += n_across) {
    for (gint x = 0; x + 1 < n_across; x += 2)
      band[x] = band[x + 1] = band[x] & band[x + 1];
  }
  return present;
}

/* The sharp layer is the ground only of a frame that has no other. */
static void
choose_ground (const Planner *planner)
{
  GcfDefocusPlan *plan = planner->plan;
  gint counts[GCF_LAST_LAYER_BIT] = { 0 }, most = (gint) (LEAST_GROUND * planner->n_blocks);

  for (gint i = 0; i < planner->n_blocks; i++) {
    if (planner->alone[i])
      counts[__builtin_ctzll (planner->alone[i])]++;
  }
  plan->has_ground = FALSE;
  for (gint bit = 0; bit < GCF_LAST_LAYER_BIT; bit++) {
    const gint layer = planner->tiles->first_layer + bit;

    if (counts[bit] > most && (layer != 0 || counts[bit] == planner->n_blocks)) {
      most = counts[bit];
      plan->has_ground = TRUE;
      plan->ground = layer;
    }
  }
}

/* Fills @runs with the blocks whose @sets meet @wanted, joined along their bands and widened by
 * @margin. No run spans a whole block that lies beyond the margins, since it may be ground. */
static void
find_runs (const Planner *planner, const GcfLayerSet *sets, GcfLayerSet wanted, gint margin)
{
  const gint n_across = planner->tiles->n_across;
  const gint width = round_up (planner->layout->format.width, 2);
  GArray *runs = g_array_set_size (planner->runs, 0);

  for (gint band = 0; band < planner->n_bands; band++, sets += n_across) {
    GcfRect *last = NULL;

    for (gint x = 0; x < n_across; x++) {
      if (!(sets[x] & wanted))
        continue;

      const gint left = MAX (x * GCF_MAP_TILE - margin, 0);
      if (!last || left >= last->x + last->width + GCF_MAP_TILE) {
        const GcfRect run = { left, band * BAND_HEIGHT, 0, BAND_HEIGHT };

        g_array_append_val (runs, run);
        last = &g_array_index (runs, GcfRect, runs->len - 1);
      }
      last->width = MIN ((x + 1) * GCF_MAP_TILE + margin, width) - last->x;
    }
  }
}

static void
cut_cells (GArray *cells, GcfLayerCell whole, gint width)
{
  const GcfRect rect = whole.rect;

  for (gint y = 0; y < rect.height; y += GCF_LAYER_CELL_HEIGHT) {
    for (gint x = 0; x < rect.width; x += width) {
      whole.rect = (GcfRect){ rect.x + x, rect.y + y, MIN (width, rect.width - x),
        MIN (GCF_LAYER_CELL_HEIGHT, rect.height - y) };
      g_array_append_val (cells, whole);
    }
  }
}

static void
add_cells (const Planner *planner, GArray *cells, GcfLayerCell whole)
{
  cut_cells (cells, whole, planner->terms.cell_width);
}

/* Adds the runs to the cells to lay, each otherwise @like this one. */
static void
add_runs (const Planner *planner, GcfLayerCell like)
{
  for (guint i = 0; i < planner->runs->len; i++) {
    like.rect = g_array_index (planner->runs, GcfRect, i);
    add_cells (planner, planner->lay, like);
  }
}

static GcfList
take_cells (const Planner *planner, GArray *cells)
{
  const GcfList list = gcf_table_add (&planner->plan->table, cells);

  g_array_set_size (cells, 0);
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
  add_runs (planner, (GcfLayerCell){ .idle = FALSE });
  find_runs (planner, planner->alone, sharp, 0);
  add_runs (planner, (GcfLayerCell){ .idle = TRUE });
  planner->plan->begin = take_cells (planner, planner->lay);
}

/* Once the layers are planned. */
static void
list_parts (const Planner *planner, Halo halo)
{
  const GcfFormat *format = &planner->layout->format;
  GcfDefocusPlan *plan = planner->plan;
  const GcfLayerSet ground = set_of (planner, plan->ground);

  for (gint i = 0; i < planner->n_blocks; i++)
    planner->marks[i] = planner->alone[i] != ground;
  find_runs (planner, planner->marks, 1, 0);
  g_array_append_vals (
      g_array_set_size (plan->written, 0), planner->runs->data, planner->runs->len);

  g_array_set_size (plan->read, 0);
  if (planner->whole.length > 0 || planner->layout->border == GCF_BORDER_WRAP) {
    g_array_append_vals (plan->read, &(GcfRect){ 0, 0, format->width, format->height }, 1);
    return;
  }
  find_runs (planner, planner->marks, 1, round_up (halo.x, GCF_PART_ALIGNMENT));
  for (guint i = 0; i < planner->runs->len; i++) {
    GcfRect part = g_array_index (planner->runs, GcfRect, i);
    const gint above = MIN (halo.y, part.y);

    part.y -= above;
    part.height += above + halo.y;
    g_array_append_val (plan->read, part);
  }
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

/* Four sizes to an octave, so that a moving map comes back to the plans that it has had. */
static gint
round_shelves (gint n_shelves)
{
  return round_up (n_shelves, 1 << (MAX (g_bit_storage (n_shelves), 3) - 3));
}

static void
add_idle (const Planner *planner, GcfRect rect)
{
  add_cells (planner, planner->split, (GcfLayerCell){ rect, .idle = TRUE });
}

/* Their width, end to end and each with its halo. */
static gint64
measure_runs (const Planner *planner, Halo halo)
{
  gint64 width = 0;

  for (guint i = 0; i < planner->runs->len; i++)
    width += g_array_index (planner->runs, GcfRect, i).width + 2 * halo.x;
  return width;
}

/* Returns FALSE if the whole frame is cheaper. */
static gboolean
shelve_runs (const Planner *planner, GcfLayerPlan *layer, Halo halo)
{
  const GcfFormat *format = &planner->layout->format;
  const gint width = MAX (SHELF_WIDTH, SHELF_HALOS * halo.x | GCF_PITCH_MULTIPLE),
             height = BAND_HEIGHT + 2 * halo.y;
  const gint most_rows = (gint) (MOST_PATCHED * format->width * format->height / width);
  gint x = 0, y = 0;

  if ((measure_runs (planner, halo) / width + 1) * height > most_rows)
    return FALSE;

  for (guint i = 0; i < planner->runs->len; i++) {
    for (GcfRect run = g_array_index (planner->runs, GcfRect, i); run.width > 0;) {
      if (width - x < 2 * halo.x + GCF_MAP_TILE) {
        add_idle (planner, (GcfRect){ x, y, width - x, height });
        x = 0;
        y += height;
      }

      const GcfRect part = { run.x, run.y, MIN (run.width, width - x - 2 * halo.x), run.height };
      const GcfRect patch = { x, y, part.width + 2 * halo.x, height };
      const gint shift_x = x + halo.x - part.x, shift_y = y + halo.y - part.y;

      add_cells (planner, planner->split, (GcfLayerCell){ patch, -shift_x, -shift_y });
      add_cells (planner, planner->lay, (GcfLayerCell){ part, shift_x, shift_y });
      x += patch.width;
      run.x += part.width;
      run.width -= part.width;
    }
  }

  layer->width = width;
  layer->height = round_shelves (y / height + 1) * height;
  add_idle (planner, (GcfRect){ x, y, width - x, height });
  add_idle (planner, (GcfRect){ 0, y + height, width, layer->height - y - height });
  layer->split = take_cells (planner, planner->split);
  return TRUE;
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

    add_cells (planner, planner->split, (GcfLayerCell){ all, -halo.x, -halo.y });
    planner->whole = take_cells (planner, planner->split);
  }
  layer->split = planner->whole;
  add_runs (planner, (GcfLayerCell){ .shift_x = halo.x, .shift_y = halo.y });
}

/* A pixel is in at most two layers, so the more of them a tile has, the thinner each is. But a step
 * down a column is stamped for every layer that it passes. So each layer from the farthest to the
 * nearest is charged, and never less than for two outlines. */
static void
count_stamps (Planner *planner)
{
  const GcfLayerTiles *tiles = planner->tiles;

  for (gint y = 0; y < tiles->n_down; y++) {
    for (gint x = 0; x < tiles->n_across; x++) {
      const GcfLayerSet set = tile_row (tiles, y)[x];
      const gdouble each =
          2.0 * GCF_MAP_TILE * GCF_MAP_TILE / CLAMP (__builtin_popcountll (set), 2, GCF_MAP_TILE);

      if (!set)
        continue;
      for (gint bit = __builtin_ctzll (set); bit < 64 - __builtin_clzll (set); bit++)
        planner->n_stamps[bit] += each;
    }
  }
}

/* Returns FALSE if a convolution is cheaper. */
static gboolean
stamp_runs (const Planner *planner, GcfLayerPlan *layer, Halo halo)
{
  const GcfFormat *format = &planner->layout->format;
  const GcfRect *runs = (const GcfRect *) planner->runs->data;
  const gdouble area = fmin ((gdouble) measure_runs (planner, halo) * (BAND_HEIGHT + 2 * halo.y),
      WHOLE_FRAME_AS_PATCHED * format->width * format->height);

  layer->stamped = planner->terms.may_stamp &&
      gcf_stamps_pay (
          gcf_kernel_get_taps (gcf_defocus_kernel_for_layer (planner->kernel, layer->layer)),
          planner->n_stamps[__builtin_ctzll (set_of (planner, layer->layer))], area);
  for (guint i = 0; layer->stamped && i < planner->runs->len; i++)
    cut_cells (planner->lay, (GcfLayerCell){ runs[i] }, GCF_STAMP_CELL_WIDTH);
  return layer->stamped;
}

static void
plan_layer (Planner *planner, gint index)
{
  GcfLayerPlan *layer = &planner->plan->layers[planner->plan->n_layers++];
  const Halo halo = halo_of (planner, index);

  *layer = (GcfLayerPlan){ .layer = index };
  find_layer_runs (planner, index, halo);
  if (index == 0)
    add_runs (planner, (GcfLayerCell){ .idle = FALSE });
  else if (!stamp_runs (planner, layer, halo) && !shelve_runs (planner, layer, halo))
    plan_whole_frame (planner, layer, halo);
  layer->lay = take_cells (planner, planner->lay);
}

void
gcf_defocus_plan_make (GcfDefocusPlan *plan, const GcfLayerTiles *tiles, const GcfLayout *layout,
    GcfKernel *kernel, GcfLayerTerms terms)
{
  const gint n_bands = divide_up (layout->format.height, BAND_HEIGHT);
  const gsize n_blocks = (gsize) n_bands * tiles->n_across;
  g_autofree GcfLayerSet *sets = g_new0 (GcfLayerSet, 3 * n_blocks);
  g_autoptr (GArray) runs = g_array_new (FALSE, FALSE, sizeof (GcfRect));
  g_autoptr (GArray) split = g_array_new (FALSE, FALSE, sizeof (GcfLayerCell));
  g_autoptr (GArray) lay = g_array_new (FALSE, FALSE, sizeof (GcfLayerCell));
  Planner planner = { plan, tiles, layout, kernel, terms, n_bands, (gint) n_blocks, sets,
    sets + n_blocks, sets + 2 * n_blocks, -1, .runs = runs, .split = split, .lay = lay };
  Halo widest = { 0, 0 };

  for (gint layer = tiles->first_layer; layer <= tiles->last_layer; layer++) {
    const Halo halo = halo_of (&planner, layer);

    widest = (Halo){ MAX (widest.x, halo.x), MAX (widest.y, halo.y) };
  }
  if (terms.may_stamp)
    count_stamps (&planner);
  if (layout->border == GCF_BORDER_WRAP)
    wrap_tiles (tiles, widest);

  const GcfLayerSet present = find_lone_layers (&planner, widest);
  choose_ground (&planner);
  gcf_table_start (&plan->table);
  plan_beginning (&planner);

  plan->n_layers = 0;
  for (gint layer = tiles->first_layer; layer <= tiles->last_layer; layer++) {
    if (plan->begin.length > 0 && (present & set_of (&planner, layer)))
      plan_layer (&planner, layer);
  }

  if (!plan->written) {
    plan->written = g_array_new (FALSE, FALSE, sizeof (GcfRect));
    plan->read = g_array_new (FALSE, FALSE, sizeof (GcfRect));
  }
  if (plan->has_ground)
    list_parts (&planner, widest);
}

void
gcf_defocus_plan_clear (GcfDefocusPlan *plan)
{
  g_clear_pointer (&plan->written, g_array_unref);
  g_clear_pointer (&plan->read, g_array_unref);
  gcf_table_clear (&plan->table);
}
