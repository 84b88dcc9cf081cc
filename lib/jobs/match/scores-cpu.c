/* The CPU's GcfWindowScores. */

#include "lib/graph/define.h"
#include "lib/jobs/match/reductions.h"

/* Rows to an item of work. */
#define BAND_HEIGHT 32

/* A band of energies starts by summing a window's height of rows, so its bands are this many high.
 */
#define WINDOWS_PER_BAND 2

#define WIDE_LANES (LANES / 2)
#define N_NEXT_ROWS 4

typedef gdouble Wide __attribute__ ((vector_size (sizeof (Vec)), aligned (1), may_alias));
typedef gfloat Narrow __attribute__ ((vector_size (sizeof (Vec) / 2)));

/* Sums of values and of their squares, down each column of one row of windows. A window's width of
 * zeros lies before both. Doubles hold them exactly for windows of up to 2^23 pixels, and beyond
 * that lose far less than the least energy. */
typedef struct {
  gdouble *values, *squares;
  gfloat *energies; /* of the window that ends at each column */
} Sums;

static gsize
sums_length (const GcfWindowScores *windows)
{
  return round_up (windows->window_width, LANES) + round_up (windows->input.width, LANES);
}

static gsize
sums_bytes (const GcfWindowScores *windows)
{
  return sums_length (windows) * (2 * sizeof (gdouble) + sizeof (gfloat));
}

static Sums
zeroed_sums (const GcfWindowScores *windows, gpointer scratch)
{
  const gsize length = sums_length (windows), zeros = round_up (windows->window_width, LANES);
  gdouble *start = memset (scratch, 0, sums_bytes (windows));

  return (Sums){ start + zeros, start + length + zeros, (gfloat *) (start + 2 * length) };
}

/* Takes in one row and lets go of another, if @n_out is 1. */
VEC_INLINE void
exchange_rows (Sums sums, const gfloat *in, const gfloat *out, gfloat n_out, gint width)
{
  for (gint x = 0; x < width; x++) {
    const gdouble change = in[x] - n_out * out[x];

    sums.values[x] += change;
    sums.squares[x] += change * (in[x] + n_out * out[x]);
  }
}

/* Shuffles count in floats, two to a lane. */
#define UP_ONE_LANE(i) ((i) + LANES - 2)
#define UP_TWO_LANES(i) ((i) + LANES - 4)
#define UP_FOUR_LANES(i) ((i) + LANES - 8)
#define LAST_LANE(i) (LANES - 2 + (i) % 2)

/* The sums of the windows that end at @columns and the next few. @last has the sum of the one
 * before them in every lane, and moves on. */
VEC_INLINE Wide
slide (const gdouble *columns, gint window_width, Wide *last)
{
  Wide changes = *(const Wide *) columns - *(const Wide *) (columns - window_width);
  const Wide before = *last;

  changes += (Wide) SHUFFLE ((Vec){ 0 }, (Vec) changes, UP_ONE_LANE);
#if WIDE_LANES > 2
  changes += (Wide) SHUFFLE ((Vec){ 0 }, (Vec) changes, UP_TWO_LANES);
#endif
#if WIDE_LANES > 4
  changes += (Wide) SHUFFLE ((Vec){ 0 }, (Vec) changes, UP_FOUR_LANES);
#endif
  *last += (Wide) SHUFFLE ((Vec) changes, (Vec) changes, LAST_LANE);
  return before + changes;
}

/* This works in the cache, so meanwhile it asks for the @rows that are wanted next. */
static void
find_energies (Sums sums, const GcfWindowScores *windows, const gfloat *const rows[N_NEXT_ROWS])
{
  const gint width = windows->input.width, window_width = windows->window_width;
  const gdouble per_pixel = 1.0 / ((gdouble) window_width * windows->window_height);
  Wide last_values = { 0 }, last_squares = { 0 };

  for (gint x = 0; x < width; x += LANES) {
    UNROLLED
    for (gint i = 0; i < N_NEXT_ROWS; i++)
      gcf_prefetch (rows[i] + x, 0, sizeof (Vec));
    UNROLLED
    for (gint half = 0; half < LANES; half += WIDE_LANES) {
      const Wide values = slide (sums.values + x + half, window_width, &last_values);
      const Wide squares = slide (sums.squares + x + half, window_width, &last_squares);
      const Narrow energies =
          __builtin_convertvector(squares - values * values * per_pixel, Narrow);

      memcpy (sums.energies + x + half, &energies, sizeof energies);
    }
  }
}

static void
score_row (const gfloat *energies, const GcfWindowScores *windows, gint y)
{
  const gint width = windows->input.width, n_windows = width - windows->window_width + 1;
  const GcfRaster correlations = windows->other;
  const gfloat least_energy = windows->least_energy;
  gfloat *scores = gcf_raster_row (&windows->output, y);

  for (gint x = 0; x < n_windows; x++)
    scores[x] = gcf_window_score (gcf_raster_at (&correlations, x, y), energies[x], least_energy);
  memset (scores + n_windows, 0, (width - n_windows) * sizeof *scores);
}

static gint
energy_band_height (const GcfWindowScores *windows)
{
  return MAX (BAND_HEIGHT, WINDOWS_PER_BAND * windows->window_height);
}

static void
sum_band (gconstpointer data, gint band, gpointer scratch)
{
  const GcfWindowScores *windows = data;
  const GcfRaster *input = &windows->input;
  const Sums sums = zeroed_sums (windows, scratch);
  const gint first = band * energy_band_height (windows), height = windows->window_height;
  const gint end = MIN (first + energy_band_height (windows), gcf_count_window_rows (windows));

  for (gint y = first; y < first + height; y++)
    exchange_rows (sums, gcf_raster_row (input, y), input->data, 0, input->width);
  for (gint y = first; y < end; y++) {
    const gfloat *leaving = gcf_raster_row (input, y);
    const gfloat *entering = y + 1 < end ? gcf_raster_row (input, y + height) : leaving;

    find_energies (sums, windows,
        (const gfloat *[]){ gcf_raster_row (&windows->other, y),
            gcf_raster_row (&windows->output, y), entering, leaving });
    score_row (sums.energies + windows->window_width - 1, windows, y);
    exchange_rows (sums, entering, leaving, 1, input->width);
  }
}

GCF_DEFINE_CODE (window_scores, GcfWindowScores)
{
  const GcfWindowScores windows = gcf_window_scores_of (call);
  const gint n_rows = gcf_count_window_rows (&windows);

  memset (gcf_raster_row (&windows.output, n_rows), 0,
      sizeof (gfloat) * windows.output.pitch * (windows.window_height - 1));
  return gcf_workers_run (gcf_host (backend)->workers, sum_band, &windows,
      divide_up (n_rows, energy_band_height (&windows)), sums_bytes (&windows), error);
}
