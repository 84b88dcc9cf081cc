/* Whole rows are weighed first on the way in and last on the way out, which needs no shuffling.
 * Only one row for each cell is then shrunk or enlarged along its length. For that its samples are
 * sorted by their phase in a cell. */
#include "lib/cpu/simd/coarse.h"

#include "lib/cpu/simd/lines.h"
#include "lib/cpu/simd/pack.h"
#include "lib/cpu/simd/unpack.h"

#define OVERLAP (GCF_SPLINE_POINTS - 1)

/* Of each channel, what is unpacked or packed at once. */
#define PIECE_FLOATS 1024
#define PIECE_HEIGHT 16

/* A thread shrinks a band of so many rows of points, and enlarges one of so many rows of pixels. */
#define LEAST_BAND_POINTS 8
#define MOST_BAND_POINTS 128
#define BAND_ROWS 64

typedef struct {
  const GcfConvolution *convolution;
  const GcfLayout *layout;
  GcfCoarseGrid grid;

  gint n_cells;      /* along a row and its margins, for whole lines */
  gsize line_floats; /* for the samples of those */
  gint band_points;

  /* For each channel, n_rows of n_cells: shrunk and filtered along the rows, with the margins above
   * and below; and then filtered down the columns too. */
  gint n_rows;
  gfloat *shrunk, *blurred;
} Work;

static gfloat *
row_of (const Work *work, gfloat *points, gint channel, gint row)
{
  return points + ((gsize) channel * work->n_rows + row) * work->n_cells;
}

typedef struct {
  gint step;
  gfloat weights[GCF_MOST_STEP][GCF_SPLINE_POINTS]; /* by phase */
} Spline;

static Spline
spline_of (gint step)
{
  Spline spline = { step };

  for (gint phase = 0; phase < step; phase++) {
    for (gint point = 0; point < GCF_SPLINE_POINTS; point++)
      spline.weights[phase][point] = (gfloat) gcf_spline_weight (point, phase, step);
  }
  return spline;
}

/* By a channel's halvings. */
typedef struct {
  Spline halved[3];
} Splines;

static Splines
splines_of (gint step)
{
  return (Splines){ { spline_of (step), spline_of (step / 2), spline_of (step / 4) } };
}

static void
swap_lines (gfloat **one, gfloat **other)
{
  gfloat *first = *one;

  *one = *other;
  *other = first;
}

/* Leaves the samples of each phase together, in @line or in @spare. Returns that. */
static gfloat *
sort_by_phase (gfloat *line, gfloat *spare, gint n_cells, gint step)
{
  const gsize half = (gsize) n_cells * step / 2;

  for (; step > 1; step /= 2, swap_lines (&line, &spare)) {
    for (gsize i = 0; i < half; i += LANES) {
      const Vec left = vec_load (line + 2 * i), right = vec_load (line + 2 * i + LANES);

      vec_store (spare + i, vec_evens (left, right));
      vec_store (spare + half + i, vec_odds (left, right));
    }
  }
  return line;
}

/* Undoes that, from @sorted, which it spoils, into @line. */
static void
unsort (gfloat *line, gfloat *sorted, gfloat *spare, gint n_cells, gint step)
{
  const gsize half = (gsize) n_cells * step / 2;

  for (; step > 1; step /= 2, swap_lines (&sorted, &spare)) {
    gfloat *to = step > 2 ? spare : line;

    for (gsize i = 0; i < half; i += LANES) {
      const Vec evens = vec_load (sorted + i), odds = vec_load (sorted + half + i);

      vec_store (to + 2 * i, vec_zip_low (evens, odds));
      vec_store (to + 2 * i + LANES, vec_zip_high (evens, odds));
    }
  }
}

/* Fills in the samples of @row from @first up to @end, which are outside @channel. */
static void
extend (const Work *work, const GcfChannel *channel, gfloat *row, gint first, gint end)
{
  const GcfBorder border = work->layout->border;

  if (border != GCF_BORDER_REPLICATE && border != GCF_BORDER_CONSTANT) {
    for (gint x = first; x < end; x++)
      row[x] = row[gcf_border_index (border, x, channel->width)];
    return;
  }

  const gfloat value = border == GCF_BORDER_CONSTANT
      ? channel->border * (gfloat) (work->grid.step >> channel->halvings_y)
      : row[first < 0 ? 0 : channel->width - 1];
  for (gint x = first; x < end; x++)
    row[x] = value;
}

/* The samples in a line before the channel's first. */
static gint
count_margin (const Work *work, const GcfChannel *channel)
{
  return (work->grid.reach_x + OVERLAP) * (work->grid.step >> channel->halvings_x);
}

/* Shrinks and filters @line along its length, into @result. It spoils both lines. */
static void
shrink_line (
    const Work *work, const Spline *spline, gint index, gfloat *line, gfloat *spare, gfloat *result)
{
  const GcfChannel *channel = &work->layout->channels[index];
  const gint margin = count_margin (work, channel), n_taps = 2 * work->grid.reach_x + 1;

  extend (work, channel, line + margin, -margin, 0);
  extend (work, channel, line + margin, channel->width, work->n_cells * spline->step - margin);

  const gfloat *sorted = sort_by_phase (line, spare, work->n_cells, spline->step);
  gfloat *points = sorted == line ? spare : line;

  for (gint phase = 0; phase < spline->step; phase++) {
    lines_sum (points, phase > 0,
        (Lines){ sorted + (gsize) phase * work->n_cells + OVERLAP, -1, spline->weights[phase],
            GCF_SPLINE_POINTS },
        work->grid.width + n_taps - 1);
  }
  lines_sum (result, FALSE,
      (Lines){ points, 1, gcf_coarse_find_taps (work->convolution, index), n_taps },
      work->grid.width);
}

/* Where a thread keeps the rows of points that are under way, before they are shrunk. */
static gfloat *
line_at (const Work *work, gfloat *lines, gint channel, gint row)
{
  return lines + (channel * GCF_SPLINE_POINTS + (row & OVERLAP)) * work->line_floats;
}

/* Adds one cell's @rows to the @sums of its points, and starts the last of those. */
static void
add_rows (gfloat *const *sums, const Spline *spline, const gfloat *rows, gsize pitch, gint width)
{
  const gsize n_vectors = (gsize) 2 * GCF_SPLINE_POINTS;

  for (gint x = 0; x < width; x += 2 * LANES) {
    Vec added[GCF_SPLINE_POINTS][2];

    UNROLLED
    for (gsize i = 0; i < n_vectors; i++)
      added[i / 2][i % 2] =
          i / 2 < OVERLAP ? vec_load (sums[i / 2] + x + i % 2 * LANES) : vec_splat (0);
    for (gint phase = 0; phase < spline->step; phase++) {
      UNROLLED
      for (gsize i = 0; i < n_vectors; i++)
        added[i / 2][i % 2] +=
            spline->weights[phase][i / 2] * vec_load (rows + phase * pitch + x + i % 2 * LANES);
    }
    UNROLLED
    for (gsize i = 0; i < n_vectors; i++)
      vec_store (sums[i / 2] + x + i % 2 * LANES, added[i / 2][i % 2]);
  }
}

/* Adds the cells from which @row of the points starts, in the bundle that begins with @first. */
static void
add_cells (
    const Work *work, const Spline *spline, gint first, gint row, gfloat *piece, gfloat *lines)
{
  const GcfChannel *channel = &work->layout->channels[first];
  const gint top = (row - work->grid.reach_y) * spline->step, width = PIECE_FLOATS / spline->step;
  const gboolean rows_are_alike = (top + spline->step <= 0 || top >= channel->height) &&
      (work->layout->border == GCF_BORDER_REPLICATE || work->layout->border == GCF_BORDER_CONSTANT);
  const Bundle bundle =
      bundle_of (work->layout, first, (Patch){ piece, width, LANES }, PIECE_FLOATS);

  g_assert (channel->width > 0);
  for (gint x = 0; x < channel->width; x += width) {
    const Rect rect = { x, top, MIN (width, channel->width - x),
      rows_are_alike ? 1 : spline->step };

    gcf_unpack (&work->convolution->pixels, &bundle, rect);
    for (gint i = 0; i < bundle.n_channels; i++) {
      gfloat *sums[GCF_SPLINE_POINTS];

      for (gint point = 0; point < GCF_SPLINE_POINTS; point++)
        sums[point] =
            line_at (work, lines, first + i, row + point) + count_margin (work, channel) + x;
      add_rows (sums, spline, bundle.patches[i].data, rows_are_alike ? 0 : width, rect.width);
    }
  }
}

static void
shrink_band (gconstpointer data, gint band, gpointer scratch)
{
  const Work *work = data;
  const GcfLayout *layout = work->layout;
  const Splines splines = splines_of (work->grid.step);
  const gint first_row = band * work->band_points;
  gfloat *piece = scratch, *spare = piece + (gsize) GCF_MAX_COMPONENTS * PIECE_FLOATS;
  gfloat *lines = spare + work->line_floats;

  for (gint row = first_row - OVERLAP; row < MIN (first_row + work->band_points, work->n_rows);
       row++) {
    for (gint i = 0; i < layout->n_channels; i++) {
      const GcfChannel *channel = &layout->channels[i];

      if (i % bundle_size (layout) == 0)
        add_cells (work, &splines.halved[channel->halvings_y], i, row, piece, lines);
      if (row >= first_row) {
        shrink_line (work, &splines.halved[channel->halvings_x], i, line_at (work, lines, i, row),
            spare, row_of (work, work->shrunk, i, row));
      }
    }
  }
}

static void
blur_row (gconstpointer data, gint row, gpointer scratch)
{
  const Work *work = data;

  for (gint i = 0; i < work->layout->n_channels; i++) {
    const gfloat *taps =
        gcf_coarse_find_taps (work->convolution, i) + gcf_coarse_count_taps (work->grid.reach_x);

    lines_sum (row_of (work, work->blurred, i, row), FALSE,
        (Lines){
            row_of (work, work->shrunk, i, row), work->n_cells, taps, 2 * work->grid.reach_y + 1 },
        work->grid.width);
  }
}

static gint
count_band_lines (const Work *work)
{
  return BAND_ROWS / work->grid.step + OVERLAP;
}

/* @spare has room for two lines. */
static void
enlarge_line (
    const Work *work, const Spline *spline, const gfloat *points, gfloat *spare, gfloat *line)
{
  const gint n_cells = round_up (work->grid.width - OVERLAP, LINE_MULTIPLE);

  for (gint phase = 0; phase < spline->step; phase++) {
    lines_sum (spare + (gsize) phase * n_cells, FALSE,
        (Lines){ points, 1, spline->weights[phase], GCF_SPLINE_POINTS }, n_cells);
  }
  unsort (line, spare, spare + work->line_floats, n_cells, spline->step);
}

/* Makes @rect of @bundle from the @lines of its band, whose first row is @top, and packs it. */
static void
enlarge_piece (const Work *work, const Spline *spline, const Bundle *bundle, const gfloat *lines,
    gint top, Rect rect)
{
  for (gint i = 0; i < bundle->n_channels; i++) {
    for (gint y = 0; y < rect.height; y++) {
      const gint row = rect.y + y - top, line = i * count_band_lines (work) + row / spline->step;

      lines_sum (patch_vector (bundle->patches[i], 0, y), FALSE,
          (Lines){ lines + line * work->line_floats + rect.x, (gssize) work->line_floats,
              spline->weights[row % spline->step], GCF_SPLINE_POINTS },
          rect.width);
    }
  }
  gcf_pack (&work->convolution->pixels, bundle, rect);
}

/* One thread takes a band of all the channels, because they may share words. */
static void
enlarge_band (gconstpointer data, gint band, gpointer scratch)
{
  const Work *work = data;
  const GcfLayout *layout = work->layout;
  const Splines splines = splines_of (work->grid.step);
  const gint first_row = band * BAND_ROWS / work->grid.step, width = PIECE_FLOATS / PIECE_HEIGHT;
  const gint n_lines = MIN (count_band_lines (work), work->grid.height - first_row);
  gfloat *piece = scratch, *spare = piece + (gsize) GCF_MAX_COMPONENTS * PIECE_FLOATS;
  gfloat *lines = spare + 2 * work->line_floats;

  for (gint first = 0; first < layout->n_channels; first += bundle_size (layout)) {
    const GcfChannel *channel = &layout->channels[first];
    const Bundle bundle = bundle_of (layout, first, (Patch){ piece, width, LANES }, PIECE_FLOATS);
    const gint n_rows = BAND_ROWS >> channel->halvings_y, top = band * n_rows;
    const gint bottom = MIN (top + n_rows, channel->height);

    for (gint i = 0; i < bundle.n_channels; i++) {
      for (gint row = 0; row < n_lines; row++) {
        enlarge_line (work, &splines.halved[channel->halvings_x],
            row_of (work, work->blurred, first + i, first_row + row), spare,
            lines + (i * count_band_lines (work) + row) * work->line_floats);
      }
    }
    for (gint y = top; y < bottom; y += PIECE_HEIGHT) {
      for (gint x = 0; x < channel->width; x += width) {
        enlarge_piece (work, &splines.halved[channel->halvings_y], &bundle, lines, top,
            (Rect){ x, y, MIN (width, channel->width - x), MIN (PIECE_HEIGHT, bottom - y) });
      }
    }
  }
}

static gsize
count_scratch_bytes (const Work *work, gint n_lines)
{
  return sizeof (gfloat) *
      ((gsize) GCF_MAX_COMPONENTS * PIECE_FLOATS + n_lines * work->line_floats);
}

gboolean
gcf_coarse_convolve (
    GcfHost *host, const GcfConvolution *convolution, const GcfGroup *group, GError **error)
{
  if (group != convolution->groups)
    return TRUE;

  const GcfLayout *layout = &convolution->pixels.layout;
  Work work = { convolution, layout, gcf_coarse_get_grid (&group->route, group) };

  /* Sums of lines run past their ends. An odd number of vectors spreads lines over the cache's
   * sets. */
  work.n_cells =
      round_up (work.grid.width + 2 * work.grid.reach_x, LINE_MULTIPLE) + LINE_MULTIPLE + LANES;
  work.line_floats = (gsize) work.n_cells * work.grid.step + LANES;
  work.n_rows = work.grid.height + 2 * work.grid.reach_y;
  work.band_points =
      CLAMP (divide_up (work.n_rows, (gint) host->n_threads), LEAST_BAND_POINTS, MOST_BAND_POINTS);

  const gsize n_points = (gsize) layout->n_channels * work.n_rows * work.n_cells;
  g_autoptr (GcfBlock) points = gcf_pool_take (host->pool, 2 * n_points * sizeof (gfloat), error);
  if (!points)
    return FALSE;
  work.shrunk = points->data;
  work.blurred = work.shrunk + n_points;

  return gcf_workers_run (host->workers, shrink_band, &work,
             divide_up (work.n_rows, work.band_points),
             count_scratch_bytes (&work, 1 + layout->n_channels * GCF_SPLINE_POINTS), error) &&
      gcf_workers_run (host->workers, blur_row, &work, work.grid.height, 0, error) &&
      gcf_workers_run (host->workers, enlarge_band, &work,
          divide_up (layout->format.height, BAND_ROWS),
          count_scratch_bytes (&work, 2 + bundle_size (layout) * count_band_lines (&work)), error);
}

GcfBlock *
gcf_coarse_prepare (GcfHost *host, const GcfRoute *route, const GcfTaps *taps, GError **error)
{
  GcfBlock *block = gcf_pool_take (host->pool, gcf_coarse_count_tap_bytes (route), error);
  g_autofree GcfFactors *factors = gcf_factors_find (taps);

  if (block)
    gcf_coarse_fit_route (route, taps, factors, block->data);
  return block;
}
