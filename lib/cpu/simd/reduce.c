#include "lib/cpu/simd/reduce.h"

#include "lib/cpu/host.h"

/* Rows to an item of work. */
#define BAND_HEIGHT 32

/* A band of energies starts by summing a window's height of rows, so its bands are this many high.
 */
#define WINDOWS_PER_BAND 2

#define FLOATS_A_LINE (CACHE_LINE / (gint) sizeof (gfloat))
#define N_NEXT_ROWS 4

/* Sums of values and of their squares. The loops over them are left for the compiler to vectorise,
 * because their lanes are of two widths. */
typedef struct {
  gint64 *squares, *squares_before;
  gint64 *sums_before; /* of the columns left of each one */
  gint32 *sums;        /* down each column of one row of windows */
} Sums;

#define SUMS_BYTES_PER_COLUMN (3 * sizeof (gint64) + sizeof (gint32))

static gsize
sums_length (const GcfRaster *input)
{
  return round_up (input->width, FLOATS_A_LINE) + FLOATS_A_LINE;
}

static Sums
zeroed_sums (gpointer scratch, gsize length)
{
  gint64 *wide = memset (scratch, 0, length * SUMS_BYTES_PER_COLUMN);

  return (Sums){ wide, wide + length, wide + 2 * length, (gint32 *) (wide + 3 * length) };
}

/* Takes in one row and lets go of another, if @n_out is 1. */
VEC_INLINE void
exchange_rows (Sums sums, const gfloat *in, const gfloat *out, gint n_out, gint width)
{
  for (gint x = 0; x < width; x++) {
    const gint32 entering = (gint32) in[x], leaving = n_out * (gint32) out[x];

    sums.sums[x] += entering - leaving;
    sums.squares[x] += (gint32) (entering * entering - leaving * leaving);
  }
}

/* A cast, for up to ±2^61, in two halves: before AVX-512 no vector instruction converts 64 bits. */
VEC_INLINE gdouble
to_double (gint64 value)
{
  return (gint32) ((guint64) value >> 31) * 0x1p31 + (gint32) (value & G_MAXINT32);
}

/* This takes its time over data that is in the cache, so meanwhile it asks for the @rows that are
 * wanted next. */
static void
sum_along_row (Sums sums, gint width, const gfloat *const rows[N_NEXT_ROWS])
{
  gint64 sum = 0, squares = 0;

  for (gint first = 0; first < width; first += FLOATS_A_LINE) {
    UNROLLED
    for (gint i = 0; i < N_NEXT_ROWS; i++)
      prefetch (rows[i] + first, 0, CACHE_LINE);
    UNROLLED
    for (gint x = 0; x < FLOATS_A_LINE; x++) {
      sum += sums.sums[first + x];
      squares += sums.squares[first + x];
      sums.sums_before[first + x + 1] = sum;
      sums.squares_before[first + x + 1] = squares;
    }
  }
}

static void
score_row (Sums sums, const GcfReduction *windows, gint y)
{
  const gint width = windows->input.width, n_windows = width - windows->window_width + 1;
  const gdouble per_pixel = 1.0 / ((gdouble) windows->window_width * windows->window_height);
  const gint64 *sums_after = sums.sums_before + windows->window_width;
  const gint64 *squares_after = sums.squares_before + windows->window_width;
  const GcfRaster correlations = windows->correlations;
  const gfloat least_energy = windows->least_energy;
  gfloat *scores = gcf_raster_row (&windows->scores, y);

  for (gint x = 0; x < n_windows; x++) {
    const gfloat energy = gcf_window_energy (to_double (sums_after[x] - sums.sums_before[x]),
        to_double (squares_after[x] - sums.squares_before[x]), per_pixel);

    scores[x] = gcf_window_score (gcf_raster_at (&correlations, x, y), energy, least_energy);
  }
  memset (scores + n_windows, 0, (width - n_windows) * sizeof *scores);
}

static gint
energy_band_height (const GcfReduction *windows)
{
  return MAX (BAND_HEIGHT, WINDOWS_PER_BAND * windows->window_height);
}

static gint
count_window_rows (const GcfReduction *windows)
{
  return windows->input.height - windows->window_height + 1;
}

static void
sum_band (gconstpointer data, gint band, gpointer scratch)
{
  const GcfReduction *windows = data;
  const GcfRaster *input = &windows->input;
  const Sums sums = zeroed_sums (scratch, sums_length (input));
  const gint first = band * energy_band_height (windows), height = windows->window_height;
  const gint end = MIN (first + energy_band_height (windows), count_window_rows (windows));

  for (gint y = first; y < first + height; y++)
    exchange_rows (sums, gcf_raster_row (input, y), input->data, 0, input->width);
  for (gint y = first; y < end; y++) {
    const gfloat *leaving = gcf_raster_row (input, y);
    const gfloat *entering = y + 1 < end ? gcf_raster_row (input, y + height) : leaving;

    sum_along_row (sums, input->width,
        (const gfloat *[]){ gcf_raster_row (&windows->correlations, y),
            gcf_raster_row (&windows->scores, y), entering, leaving });
    score_row (sums, windows, y);
    exchange_rows (sums, entering, leaving, 1, input->width);
  }
}

static gboolean
sum_windows (GcfWorkers *workers, const GcfReduction *windows, GError **error)
{
  const gint n_rows = count_window_rows (windows);

  memset (gcf_raster_row (&windows->scores, n_rows), 0,
      sizeof (gfloat) * windows->scores.pitch * (windows->window_height - 1));
  return gcf_workers_run (workers, sum_band, windows,
      divide_up (n_rows, energy_band_height (windows)),
      sums_length (&windows->input) * SUMS_BYTES_PER_COLUMN, error);
}

static gboolean
any_above (const gfloat *values, gint count, gfloat threshold)
{
  gint above = 0;

  for (gint x = 0; x < count; x++)
    above |= values[x] > threshold;
  return above;
}

static void
search_band (gconstpointer data, gint band, gpointer scratch)
{
  const GcfReduction search = *(const GcfReduction *) data;
  const GcfRaster *input = &search.input;

  for (gint y = band * BAND_HEIGHT; y < MIN ((band + 1) * BAND_HEIGHT, input->height); y++) {
    if (!any_above (gcf_raster_row (input, y), input->width, search.threshold))
      continue;
    for (gint x = 0; x < input->width; x++) {
      GcfPeak peak;

      if (!gcf_peak_at (&search, x, y, &peak))
        continue;

      const gint index = g_atomic_int_add (&search.list->count, 1);
      if (index < search.capacity)
        search.list->peaks[index] = peak;
    }
  }
}

static void
raise_atomically (guint32 *shared, guint32 rank)
{
  gint seen = g_atomic_int_get (shared);

  while ((guint32) seen < rank &&
      !g_atomic_int_compare_and_exchange ((gint *) shared, seen, (gint) rank))
    seen = g_atomic_int_get (shared);
}

static void
measure_band (gconstpointer data, gint band, gpointer scratch)
{
  const GcfReduction *measure = data;
  const GcfRaster *input = &measure->input;
  GcfRange range = { 0 };

  for (gint y = band * BAND_HEIGHT; y < MIN ((band + 1) * BAND_HEIGHT, input->height); y++) {
    const gfloat *row = gcf_raster_row (input, y);

    for (gint x = 0; x < input->width; x++)
      gcf_range_include (&range, row[x]);
  }
  raise_atomically (&measure->range->below, range.below);
  raise_atomically (&measure->range->above, range.above);
}

gboolean
gcf_reduce (GcfBackend *backend, const GcfReduction *reduction, GError **error)
{
  GcfWorkers *workers = gcf_host (backend)->workers;
  const gint n_bands = divide_up (reduction->input.height, BAND_HEIGHT);

  switch (reduction->kind) {
    case GCF_REDUCE_WINDOW_SCORES:
      return sum_windows (workers, reduction, error);
    case GCF_REDUCE_PEAKS:
      reduction->list->count = 0;
      return gcf_workers_run (workers, search_band, reduction, n_bands, 0, error);
    case GCF_REDUCE_RANGE:
      *reduction->range = (GcfRange){ 0 };
      return gcf_workers_run (workers, measure_band, reduction, n_bands, 0, error);
  }
  g_return_val_if_reached (FALSE);
}
