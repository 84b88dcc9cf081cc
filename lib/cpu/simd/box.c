/* A band of whole rows is filtered a few rows at a time, first down and then across. A running sum
 * in floats would drift, and drag the errors of bright areas into black ones. So the sums down the
 * columns are doubles, or integers where the frame's own codes can be added up. Those along a row
 * are always integers, which add up faster within a vector. */
#include "lib/cpu/simd/box.h"

#include "lib/cpu/simd/box-codes.h"
#include "lib/cpu/simd/tiling.h"

/* The rows that enter and leave the sums are fetched in pieces that stay in the first cache. To
 * fetch a row twice is cheaper than to keep it from the one time to the other. */
#define ROWS 8
#define PIECE_WIDTH 256
#define PIECE_PITCH ((gsize) PIECE_WIDTH + 16)
#define PIECE_FLOATS (PIECE_PITCH * (ROWS + GCF_BOX_MAX_RIM))

#define LEAST_BAND_HEIGHT 48

/* A row is scaled to integers so that no sum passes this, which is nearly 2^31. */
#define LARGEST_SUM 2.147e9
#define LEAST_PEAK 1e-25f

/* One bundle of one band on its way. The arrays have one channel after the other. */
typedef struct {
  const Tiling *tiling;
  gint member, n_channels;
  gint width;  /* rounded up to whole vectors */
  gint margin; /* the room at each end of a line */
  gsize pitch; /* of the lines */

  WideVec *sums;              /* of each column's run, for the last row that was made */
  gfloat *entering, *leaving; /* a piece each */
  gfloat *lines;              /* ROWS rows that are filtered down but not yet across */
  gint *sources;              /* the columns that the two margins repeat */
} Band;

GcfBlock *
gcf_box_prepare (GcfHost *host, const GcfRoute *route, const GcfTaps *taps, GError **error)
{
  g_autofree GcfFactors *factors = gcf_factors_find (taps);
  GcfBlock *block = gcf_pool_take (host->pool, sizeof (GcfBox), error);

  if (block)
    gcf_box_find (taps, factors, block->data);
  return block;
}

static const GcfBox *
box_of (const Band *band, gint channel)
{
  return band->tiling->group->prepared[band->member + channel]->data;
}

static Bundle
bundle_in (const Band *band, gfloat *floats, gsize pitch, gsize channel_floats)
{
  return bundle_of (&band->tiling->convolution->pixels.layout,
      band->tiling->group->channels[band->member], (Patch){ floats, pitch, LANES }, channel_floats);
}

static gfloat *
line_of (const Band *band, gint channel, gint row)
{
  return band->lines + (channel * ROWS + row) * band->pitch + band->margin;
}

static WideVec *
sums_of (const Band *band, gint channel, gint x)
{
  return band->sums + (channel * band->width + x) / LANES;
}

/* The first row that the run covers for the frame's top row. */
static gint
run_top (const Band *band)
{
  return box_of (band, 0)->down.start - gcf_taps_reach_y (band->tiling->group->taps[0]).before;
}

/* Rows count from run_top(). */
static void
fetch_piece (const Band *band, gfloat *piece, gint x, gint y, gint n_rows)
{
  const Bundle bundle = bundle_in (band, piece, PIECE_PITCH, PIECE_FLOATS);

  gcf_tiling_fetch (band->tiling, &bundle,
      (Rect){ x, run_top (band) + y, MIN (PIECE_WIDTH, band->width - x), n_rows });
}

VEC_INLINE void
add_rows (WideVec *sums, const gfloat *piece, gint width, gint n_rows)
{
  for (const gfloat *end = piece + width; piece < end; piece += LANES, sums++) {
    WideVec sum = *sums;

    UNROLLED
    for (gint row = 0; row < n_rows; row++)
      sum = wide_add (sum, wide_load (piece + row * PIECE_PITCH));
    *sums = sum;
  }
}

/* Makes the sums those of row @y. */
static void
start_sums (const Band *band, gint y)
{
  const gint length = box_of (band, 0)->down.length;

  memset (band->sums, 0, sizeof (gdouble) * band->n_channels * band->width);
  for (gint done = 0; done < length; done += ROWS) {
    const gint n_rows = MIN (ROWS, length - done);

    for (gint x = 0; x < band->width; x += PIECE_WIDTH) {
      const gint width = MIN (PIECE_WIDTH, band->width - x);

      fetch_piece (band, band->entering, x, y + done, n_rows);
      for (gint i = 0; i < band->n_channels; i++)
        add_rows (sums_of (band, i, x), band->entering + i * PIECE_FLOATS, width, n_rows);
    }
  }
}

/* @leaving is the sample just before the run and @entering its last. */
VEC_INLINE Vec
add_rim (Vec sum, GcfBoxSide side, const gfloat *leaving, const gfloat *entering)
{
  UNROLLED
  for (gint i = 0; i < GCF_BOX_MAX_RIM; i++) {
    if (i < side.rim) {
      sum += side.before[i] * vec_load (leaving - i * PIECE_PITCH);
      sum += side.after[i] * vec_load (entering + (i + 1) * PIECE_PITCH);
    }
  }
  return sum;
}

/* The rows that a piece has above those that leave. */
static gint
rows_above (const GcfBoxSide *side)
{
  return MAX (side->rim - 1, 0);
}

/* Moves the sums of the piece at @x down ROWS rows. Returns @peaks, raised to the results'. */
VEC_INLINE Vec
slide_down (const Band *band, gint channel, gint x, GcfBoxSide side, Vec peaks)
{
  const gfloat *entering = band->entering + channel * PIECE_FLOATS;
  const gfloat *leaving = band->leaving + channel * PIECE_FLOATS + rows_above (&side) * PIECE_PITCH;
  const gint width = MIN (PIECE_WIDTH, band->width - x);
  const gsize pitch = band->pitch;
  gfloat *line = line_of (band, channel, 0) + x;
  WideVec *sums = sums_of (band, channel, x);

  for (gint done = 0; done < width; done += LANES, sums++) {
    WideVec sum = *sums;

    UNROLLED
    for (gint row = 0; row < ROWS; row++) {
      const gsize at = row * PIECE_PITCH + done;

      sum = wide_add (sum, wide_subtract (wide_load (entering + at), wide_load (leaving + at)));

      const Vec result = add_rim (wide_to_vec (sum), side, leaving + at, entering + at);
      vec_store (line + row * pitch + done, result);
      peaks = vec_raise_peaks (peaks, result);
    }
    *sums = sum;
  }
  return peaks;
}

/* Tells the compiler the rim, where that saves most. */
VEC_INLINE GcfBoxSide
with_rim (GcfBoxSide side, gint rim)
{
  side.rim = rim;
  return side;
}

/* Fills the lines for the rows from @y on, and raises each channel's @peaks to theirs. */
static void
filter_down (const Band *band, gint y, Vec peaks[])
{
  const GcfBoxSide *shape = &box_of (band, 0)->down;

  for (gint x = 0; x < band->width; x += PIECE_WIDTH) {
    fetch_piece (band, band->leaving, x, y - 1 - rows_above (shape), ROWS + rows_above (shape));
    fetch_piece (band, band->entering, x, y - 1 + shape->length, ROWS + shape->rim);
    for (gint i = 0; i < band->n_channels; i++) {
      const GcfBoxSide side = box_of (band, i)->down;

      if (side.rim == 0)
        peaks[i] = slide_down (band, i, x, with_rim (side, 0), peaks[i]);
      else if (side.rim == 1)
        peaks[i] = slide_down (band, i, x, with_rim (side, 1), peaks[i]);
      else
        peaks[i] = slide_down (band, i, x, side, peaks[i]);
    }
  }
}

static GcfBorder
border_of (const Band *band)
{
  const GcfConvolution *convolution = band->tiling->convolution;

  return convolution->input ? convolution->input->border : convolution->pixels.layout.border;
}

/* What filtering down makes of a column of a constant border, and 0 for any other border. */
static gfloat
outside_of (const Band *band, gint channel)
{
  const GcfConvolution *convolution = band->tiling->convolution;
  const gint index = band->tiling->group->channels[band->member + channel];

  if (border_of (band) != GCF_BORDER_CONSTANT)
    return 0;
  return (gfloat) gcf_box_side_sum (&box_of (band, channel)->down) *
      (convolution->input ? convolution->input->rasters[index].outside
                          : convolution->pixels.layout.channels[index].border);
}

static gboolean
repeats_columns (GcfBorder border)
{
  return border != GCF_BORDER_REPLICATE && border != GCF_BORDER_CONSTANT;
}

static void
fill_margins (const Band *band, gint32 *line, gint32 outside)
{
  const gint width = band->tiling->group->width, margin = band->margin;
  const GcfBorder border = border_of (band);

  if (repeats_columns (border)) {
    for (gint i = 0; i < margin; i++) {
      line[i - margin] = line[band->sources[i]];
      line[width + i] = line[band->sources[margin + i]];
    }
    return;
  }

  const Ints left = (Ints){ 0 } + (border == GCF_BORDER_CONSTANT ? outside : line[0]);
  const Ints right = (Ints){ 0 } + (border == GCF_BORDER_CONSTANT ? outside : line[width - 1]);

  for (gint i = 0; i < margin; i += LANES) {
    vec_store (line - margin + i, (Vec) left);
    vec_store (line + width + i, (Vec) right);
  }
}

/* Filters @width samples into @results, which may start anywhere up to the first that is read.
 * The first run starts at @run. */
VEC_INLINE void
slide_across (
    gfloat *results, const gint32 *run, gint width, GcfBoxSide side, gfloat unit, gfloat offset)
{
  const gint32 *leaving = run - 1, *entering = leaving + side.length;
  Bits first = { 0 };
  RunningSum running = { 0 };

  for (gint x = 0; x < side.length; x += LANES)
    first += (Bits) (ints_load (leaving + x) & (LANE_NUMBERS < side.length - x));
  for (gint lane = 0; lane < LANES; lane++)
    running.totals += first[lane];

  UNROLLED_BY_FOUR
  for (gssize x = 0; x < width; x += LANES) {
    const Bits change = (Bits) ints_load (entering + x) - (Bits) ints_load (leaving + x);
    Vec sum = vec_from_ints ((Ints) running_sum_add (&running, change));

    UNROLLED
    for (gint i = 0; i < GCF_BOX_MAX_RIM; i++) {
      if (i < side.rim) {
        sum += side.before[i] * vec_from_ints (ints_load (leaving + x - i));
        sum += side.after[i] * vec_from_ints (ints_load (entering + x + i + 1));
      }
    }
    vec_store (results + x, sum * unit + offset);
  }
}

/* The lines hold integers, n for the value @unit * n + @offset, and past a constant border
 * @outside. Leaves floats, from the start of their left margins. */
static void
filter_across (
    const Band *band, gint channel, gint n_rows, gdouble unit, gdouble offset, gint32 outside)
{
  const GcfBox *box = box_of (band, channel);
  const GcfBoxSide side = box->across;
  const gint start = side.start - gcf_taps_reach_x (band->tiling->group->taps[0]).before;
  const gfloat sum_unit = (gfloat) (box->level * unit);
  const gfloat sum_offset = (gfloat) (box->level * offset * gcf_box_side_sum (&side));

  for (gint row = 0; row < n_rows; row++) {
    gint32 *line = (gint32 *) line_of (band, channel, row);
    gfloat *results = line_of (band, channel, row) - band->margin;

    fill_margins (band, line, outside);
    if (side.rim == 0)
      slide_across (results, line + start, band->width, with_rim (side, 0), sum_unit, sum_offset);
    else if (side.rim == 1)
      slide_across (results, line + start, band->width, with_rim (side, 1), sum_unit, sum_offset);
    else
      slide_across (results, line + start, band->width, side, sum_unit, sum_offset);
  }
}

/* The largest integer that a line may hold. */
static gdouble
largest_term (const Band *band, gint channel)
{
  return floor (LARGEST_SUM / box_of (band, channel)->across.length);
}

/* The same for lines of floats, none of whose magnitudes passes @peak. If that is NaN or infinite,
 * so are the results. */
static void
filter_floats_across (const Band *band, gint channel, gfloat peak)
{
  const gfloat scale = (gfloat) (largest_term (band, channel) / peak);

  for (gint row = 0; row < ROWS; row++) {
    gfloat *line = line_of (band, channel, row);

    UNROLLED_BY_FOUR
    for (const gfloat *end = line + band->width; line < end; line += LANES)
      vec_store (line, (Vec) vec_round (scale * vec_load (line)));
  }
  filter_across (band, channel, ROWS, 1.0 / scale, 0,
      vec_round (vec_splat (scale * outside_of (band, channel)))[0]);
}

static void
deliver (const Band *band, gint y, gint n_rows)
{
  const Bundle results = bundle_in (band, band->lines, band->pitch, ROWS * band->pitch);

  gcf_tiling_deliver (band->tiling, &results, (Rect){ 0, y, band->tiling->group->width, n_rows });
}

static void
filter_floats (const Band *band, gint y, gint end)
{
  start_sums (band, y - 1);
  for (; y < end; y += ROWS) {
    Vec peaks[GCF_MAX_COMPONENTS];

    for (gint i = 0; i < band->n_channels; i++)
      peaks[i] = vec_raise_peaks (vec_splat (LEAST_PEAK), vec_splat (outside_of (band, i)));
    filter_down (band, y, peaks);
    for (gint i = 0; i < band->n_channels; i++)
      filter_floats_across (band, i, vec_highest_peak (peaks[i]));
    deliver (band, y, MIN (ROWS, end - y));
  }
}

static void
filter_codes (const Band *band, gint y, gint end)
{
  const GcfPixels *pixels = &band->tiling->convolution->pixels;
  CodeSums sums;

  gcf_code_sums_start (&sums, pixels, band->tiling->group->channels[band->member],
      &box_of (band, 0)->down, run_top (band) + y, largest_term (band, 0), (Ints *) band->sums);
  for (; y < end; y += CODE_SUMS_ROWS) {
    gcf_code_sums_next (&sums, (gint32 *) line_of (band, 0, 0), band->pitch);
    filter_across (band, 0, CODE_SUMS_ROWS, sums.unit, sums.offset, 0);
    deliver (band, y, MIN (CODE_SUMS_ROWS, end - y));
  }
}

/* One with no memory yet. */
static Band
band_of (const Tiling *tiling)
{
  const GcfSpan reach = gcf_taps_reach_x (tiling->group->taps[0]);
  const gint width = round_up (tiling->group->width, LANES);
  const gint margin = round_up (MAX (reach.before, reach.after) + GCF_BOX_MAX_RIM, LANES);

  /* An odd number of cache lines, so that a column does not crowd into a few of its sets. */
  const gsize pitch = round_up (width + 2 * margin, 32) + 16;

  return (
      Band){ tiling, 0, bundle_size (&tiling->convolution->pixels.layout), width, margin, pitch };
}

static gsize
scratch_bytes (Band band)
{
  return band.n_channels *
      (sizeof (gdouble) * band.width + sizeof (gfloat) * (2 * PIECE_FLOATS + ROWS * band.pitch)) +
      sizeof (gint) * 2 * band.margin;
}

static void
share_scratch (Band *band, gpointer scratch)
{
  band->sums = scratch;
  band->entering = (gfloat *) sums_of (band, band->n_channels, 0);
  band->leaving = band->entering + band->n_channels * PIECE_FLOATS;
  band->lines = band->leaving + band->n_channels * PIECE_FLOATS;
  band->sources = (gint *) (band->lines + band->pitch * ROWS * band->n_channels);
}

static void
filter_band (gconstpointer data, gint index, gpointer scratch)
{
  const Tiling *tiling = data;
  const gint width = tiling->group->width;
  Band band = band_of (tiling);

  share_scratch (&band, scratch);
  for (gint i = 0; i < band.margin && repeats_columns (border_of (&band)); i++) {
    band.sources[i] = gcf_border_index (border_of (&band), i - band.margin, width);
    band.sources[band.margin + i] = gcf_border_index (border_of (&band), width + i, width);
  }

  for (; band.member < tiling->group->n_channels; band.member += band.n_channels) {
    const Rect output = tiling_output (tiling, index, band.member);

    if (gcf_box_reads_codes (&tiling->convolution->pixels.layout, tiling->group) &&
        !tiling->convolution->input)
      filter_codes (&band, output.y, output.y + output.height);
    else
      filter_floats (&band, output.y, output.y + output.height);
  }
}

/* The number of threads has no say in it, or it would change how the sums are rounded. */
gint
gcf_box_band_height (const GcfGroup *group)
{
  gint height = group->height;

  while (height / 2 >= MAX (LEAST_BAND_HEIGHT, group->taps[0]->height))
    height = divide_up (height, 2);
  return round_up (height, ROWS);
}

gboolean
gcf_box_convolve (
    GcfHost *host, const GcfConvolution *convolution, const GcfGroup *group, GError **error)
{
  const Tiling tiling = { convolution, group, round_up (group->width, LANES),
    gcf_box_band_height (group) };

  return gcf_workers_run (host->workers, filter_band, &tiling, tiling_count (&tiling),
      scratch_bytes (band_of (&tiling)), error);
}
