#include "lib/cpu/simd/match.h"

#include "lib/cpu/host.h"
#include "lib/cpu/simd/codes.h"

/* Rows to an item of work. */
#define BAND_HEIGHT 32

/* Scoring a band starts by summing a window's height of rows, so its bands are this many high. */
#define WINDOWS_PER_BAND 2

typedef struct {
  const GcfLumaSource *source;
  const GcfLuma *luma;
} Extraction;

static void
extract_band (gconstpointer data, gint band, gpointer scratch)
{
  const GcfLumaSource source = *((const Extraction *) data)->source;
  const GcfLuma luma = *((const Extraction *) data)->luma;
  gfloat *levels = scratch;

  for (gint y = band * BAND_HEIGHT; y < MIN ((band + 1) * BAND_HEIGHT, luma.height); y++) {
    guint16 *codes = luma.codes + (gsize) y * luma.pitch;

    for (gint i = 0; i < source.n_weights; i++) {
      gcf_codes_read (&source.pixels, i, 0, (Rect){ 0, y, luma.width, 1 },
          (Patch){ levels + (gsize) i * luma.pitch, luma.pitch, LANES });
    }
    for (gint x = 0; x < luma.width; x += LANES) {
      Vec code = source.weights[0] * vec_load (levels + x);

      for (gint i = 1; i < source.n_weights; i++)
        code += source.weights[i] * vec_load (levels + (gsize) i * luma.pitch + x);
      bits_store ((guint8 *) (codes + x), (Bits) vec_round (code), sizeof *codes);
    }
  }
}

gboolean
gcf_match_extract_luma (
    GcfBackend *backend, const GcfLumaSource *source, const GcfLuma *luma, GError **error)
{
  return gcf_workers_run (gcf_host (backend)->workers, extract_band, &(Extraction){ source, luma },
      divide_up (luma->height, BAND_HEIGHT), sizeof (gfloat) * source->n_weights * luma->pitch,
      error);
}

/* Sums of codes and of their squares. The loops over them are left for the compiler to vectorise,
 * because their lanes are of three widths. */
typedef struct {
  gint64 *squares, *squares_before;
  gint64 *sums_before; /* of the columns left of each one */
  guint32 *sums;       /* down each column of one row of windows */
  gfloat *energies;
} Sums;

#define SUMS_BYTES_PER_COLUMN (3 * sizeof (gint64) + sizeof (guint32) + sizeof (gfloat))

static gsize
sums_length (const GcfLuma *luma)
{
  return luma->pitch + LANES;
}

static Sums
zeroed_sums (gpointer scratch, gsize length)
{
  gint64 *wide = memset (scratch, 0, length * SUMS_BYTES_PER_COLUMN);
  guint32 *narrow = (guint32 *) (wide + 3 * length);

  return (Sums){ .squares = wide,
    .squares_before = wide + length,
    .sums_before = wide + 2 * length,
    .sums = narrow,
    .energies = (gfloat *) (narrow + length) };
}

VEC_INLINE void
add_row (Sums sums, const guint16 *codes, gint width, gint sign)
{
  for (gint x = 0; x < width; x++) {
    const guint32 code = codes[x], square = code * code;

    sums.sums[x] += sign * code;
    sums.squares[x] += sign * (gint64) square;
  }
}

/* A cast, for 0 to 2^62, in two halves: before AVX-512 no vector instruction converts 64 bits. */
VEC_INLINE gdouble
to_double (guint64 value)
{
  return (gint32) (value >> 31) * 0x1p31 + (gint32) (value & G_MAXINT32);
}

static void
find_energies (Sums sums, GcfScores scores, gint width)
{
  const gdouble per_pixel = 1.0 / ((gdouble) scores.window_width * scores.window_height);
  const gint64 *sums_after = sums.sums_before + scores.window_width;
  const gint64 *squares_after = sums.squares_before + scores.window_width;
  gint64 sum = 0, squares = 0;

  UNROLLED_BY_FOUR
  for (gint x = 0; x < width; x++) {
    sum += sums.sums[x];
    squares += sums.squares[x];
    sums.sums_before[x + 1] = sum;
    sums.squares_before[x + 1] = squares;
  }
  for (gint x = 0; x < scores.columns; x++) {
    sums.energies[x] = gcf_window_energy (to_double (sums_after[x] - sums.sums_before[x]),
        to_double (squares_after[x] - sums.squares_before[x]), per_pixel);
  }
}

/* As gcf_score(). Past the last window the energies are 0, and so the scores. */
static void
score_row (GcfScoring scoring, const gfloat *energies, gfloat *values)
{
  for (gint x = 0; x < scoring.luma.width; x += LANES) {
    const gint count = scoring.luma.width - x;
    const Vec energy = vec_load (energies + x);
    const Vec score = scoring.scale * vec_load_some (values + x, count) /
        vec_sqrt (vec_max (energy, scoring.least_energy));

    vec_store_some (values + x,
        vec_select (energy < scoring.least_energy, vec_splat (0), vec_min (vec_max (score, -1), 1)),
        count);
  }
}

static gint
scoring_band_height (const GcfScores *scores)
{
  return MAX (BAND_HEIGHT, WINDOWS_PER_BAND * scores->window_height);
}

static void
score_band (gconstpointer data, gint band, gpointer scratch)
{
  const GcfScoring *scoring = data;
  const GcfScores scores = scoring->scores;
  const GcfLuma luma = scoring->luma;
  const Sums sums = zeroed_sums (scratch, sums_length (&luma));
  const gint first = band * scoring_band_height (&scores);
  const gint end = MIN (first + scoring_band_height (&scores), scores.rows);
  const guint16 *top = luma.codes + (gsize) first * luma.pitch, *bottom = top;

  for (gint row = 1; row < scores.window_height; row++, bottom += luma.pitch)
    add_row (sums, bottom, luma.width, 1);
  for (gint y = first; y < end; y++, top += luma.pitch, bottom += luma.pitch) {
    add_row (sums, bottom, luma.width, 1);
    find_energies (sums, scores, luma.width);
    score_row (*scoring, sums.energies, scores.values + (gsize) y * scores.pitch);
    add_row (sums, top, luma.width, -1);
  }
}

gboolean
gcf_match_score (GcfBackend *backend, const GcfScoring *scoring, GError **error)
{
  const GcfScores *scores = &scoring->scores;

  memset (scores->values + (gsize) scores->rows * scores->pitch, 0,
      sizeof (gfloat) * scores->pitch * (scoring->luma.height - scores->rows));
  return gcf_workers_run (gcf_host (backend)->workers, score_band, scoring,
      divide_up (scores->rows, scoring_band_height (scores)),
      sums_length (&scoring->luma) * SUMS_BYTES_PER_COLUMN, error);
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
  const GcfPeakSearch search = *(const GcfPeakSearch *) data;
  const GcfScores *scores = &search.scores;

  for (gint y = band * BAND_HEIGHT; y < MIN ((band + 1) * BAND_HEIGHT, scores->rows); y++) {
    if (!any_above (scores->values + (gsize) y * scores->pitch, scores->columns, search.threshold))
      continue;
    for (gint x = 0; x < scores->columns; x++) {
      GcfPeak peak;

      if (!gcf_peak_at (&search, x, y, &peak))
        continue;

      const gint index = g_atomic_int_add (&search.list->count, 1);
      if (index < search.capacity)
        search.list->peaks[index] = peak;
    }
  }
}

gboolean
gcf_match_find_peaks (GcfBackend *backend, const GcfPeakSearch *search, GError **error)
{
  search->list->count = 0;
  return gcf_workers_run (gcf_host (backend)->workers, search_band, search,
      divide_up (search->scores.rows, BAND_HEIGHT), 0, error);
}
