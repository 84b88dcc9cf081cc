/* Holds each back end's pointwise loops and reductions to plain C, at awkward sizes. */
#include "lib/jobs/deconvolve/richardson-lucy.h"
#include "lib/jobs/match/pointwise.h"
#include "lib/jobs/match/reductions.h"
#include "tests/backends/run.h"

#define N_ROUNDS 40
#define MAX_SIDE 300

/* Whole numbers within ±@most, with NaN after each row. Its data takes g_free(). */
static GcfRaster
roll_raster (GRand *dice, gint width, gint height, gint most)
{
  const gint pitch = (width + GCF_PITCH_MULTIPLE - 1) / GCF_PITCH_MULTIPLE * GCF_PITCH_MULTIPLE;
  const GcfRaster raster = { g_new0 (gfloat, (gsize) pitch * height), width, height, pitch, 1 };

  for (gint i = 0; i < pitch * height; i++)
    raster.data[i] = i % pitch < width ? (gfloat) g_rand_int_range (dice, -most, most + 1) : NAN;
  return raster;
}

static gint
roll_side (GRand *dice, gint most)
{
  return g_rand_int_range (dice, 1, (g_rand_int_range (dice, 0, 4) ? most : MIN (most, 4)) + 1);
}

static GcfRaster
roll_any_raster (GRand *dice, gint most)
{
  const gint width = roll_side (dice, MAX_SIDE);

  return roll_raster (dice, width, roll_side (dice, MAX_SIDE), most);
}

static GcfRect
roll_rect (GRand *dice, const GcfRaster *within)
{
  GcfRect rect;

  rect.width = roll_side (dice, within->width);
  rect.height = roll_side (dice, within->height);
  rect.x = g_rand_int_range (dice, 0, within->width - rect.width + 1);
  rect.y = g_rand_int_range (dice, 0, within->height - rect.height + 1);
  return rect;
}

static gboolean
is_covered (const GcfCall *pass, gint x, gint y)
{
  for (const GcfRect *rect = pass->rects; rect < pass->rects + pass->n_rects; rect++) {
    if (x >= rect->x && x < rect->x + rect->width && y >= rect->y && y < rect->y + rect->height)
      return TRUE;
  }
  return FALSE;
}

/* The loops are the same for every function, so one with exact results stands for all. */
static void
check_pointwise (GcfBackend *backend, GRand *dice)
{
  const GcfRaster luma = roll_any_raster (dice, 1000);
  const GcfRaster centred = roll_raster (dice, luma.width, luma.height, 0);
  const GcfRaster squares = roll_raster (dice, luma.width, luma.height, 0);
  GcfRect rects[5];
  GcfCall pass = { &(GcfPowersArguments){ 0.5F }, .rects = rects,
    .n_rects = roll_side (dice, G_N_ELEMENTS (rects)) };
  Mirror *mirror = mirror_new (backend);

  for (gint i = 0; i < pass.n_rects; i++)
    rects[i] = roll_rect (dice, &luma);
  pass.rasters[0] = mirror_raster (mirror, &centred, MIRROR_WRITE);
  pass.rasters[1] = mirror_raster (mirror, &squares, MIRROR_WRITE);
  pass.rasters[2] = mirror_raster (mirror, &luma, MIRROR_READ);
  mirror_send (mirror);
  CALL (backend, call, &gcf_powers_function, &pass);
  mirror_finish (mirror);

  for (gint i = 0; i < luma.width * luma.height && !g_test_failed (); i++) {
    const gint x = i % luma.width, y = i / luma.width;
    const gfloat wanted = is_covered (&pass, x, y) ? gcf_raster_at (&luma, x, y) - 0.5F : 0;

    g_assert_cmpfloat (gcf_raster_at (&centred, x, y), ==, wanted);
    g_assert_cmpfloat (gcf_raster_at (&squares, x, y), ==, wanted * wanted);
  }
  g_free (luma.data);
  g_free (centred.data);
  g_free (squares.data);
}

static gdouble
plain_energy (const GcfRaster *input, GcfRect window)
{
  gdouble sum = 0, squares = 0;

  if (window.x + window.width > input->width || window.y + window.height > input->height)
    return 0;
  for (gint y = window.y; y < window.y + window.height; y++) {
    for (gint x = window.x; x < window.x + window.width; x++) {
      const gdouble value = gcf_raster_at (input, x, y);

      sum += value;
      squares += value * value;
    }
  }
  return squares - sum * sum / (window.width * window.height);
}

static void
check_scores (GcfBackend *backend, GRand *dice)
{
  const GcfRaster input = roll_any_raster (dice, 32768);
  const GcfRaster scores = roll_raster (dice, input.width, input.height, 9);
  const GcfRaster correlations = roll_raster (dice, input.width, input.height, 32768);
  const GcfRect window = roll_rect (dice, &input);
  Mirror *mirror = mirror_new (backend);
  const GcfCall pass = { &(GcfWindowScores){ window.width, window.height, 0.25F },
    { mirror_raster (mirror, &input, MIRROR_READ),
        mirror_raster (mirror, &correlations, MIRROR_READ),
        mirror_raster (mirror, &scores, MIRROR_WRITE) } };
  const gint last_x = input.width - window.width, last_y = input.height - window.height;

  mirror_send (mirror);
  CALL (backend, call, &gcf_window_scores_function, &pass);
  mirror_finish (mirror);

  /* The first and the last window, and then any places. */
  for (gint i = 0; i < 64; i++) {
    const gint x = i < 2 ? i * last_x : g_rand_int_range (dice, 0, input.width);
    const gint y = i < 2 ? i * last_y : g_rand_int_range (dice, 0, input.height);
    const gdouble energy = plain_energy (&input, (GcfRect){ x, y, window.width, window.height });
    const gdouble ratio = energy > 0 ? gcf_raster_at (&correlations, x, y) / sqrt (energy) : 0;
    const gdouble wanted = CLAMP (ratio, -1, 1);

    g_assert_cmpfloat_with_epsilon (
        gcf_raster_at (&scores, x, y), wanted, 1e-5 * fabs (wanted) + 1e-9);
  }
  g_free (input.data);
  g_free (correlations.data);
  g_free (scores.data);
}

static GcfImage
mirror_alone (Mirror *mirror, const GcfRaster *raster, MirrorAccess access)
{
  return (GcfImage){ .n_rasters = 1, .rasters = { mirror_raster (mirror, raster, access) } };
}

static GcfImage
mirror_buffer (Mirror *mirror, gpointer host, gsize size)
{
  return (GcfImage){ .n_rasters = 1,
    .rasters = { { mirror_bytes (mirror, host, size, MIRROR_WRITE) } } };
}

static void
check_products (GcfBackend *backend, GRand *dice)
{
  const GcfRaster input = roll_any_raster (dice, 100);
  const GcfRaster other = roll_raster (dice, input.width, input.height, 100);
  const gint n_bands = divide_up (input.height, GCF_PRODUCT_BAND);
  const GcfRaster sums = roll_raster (dice, 2 * n_bands, 1, 9);
  Mirror *mirror = mirror_new (backend);
  const GcfProductArguments pass = { mirror_alone (mirror, &input, MIRROR_READ),
    mirror_alone (mirror, &other, MIRROR_READ), mirror_alone (mirror, &sums, MIRROR_WRITE) };
  gdouble products = 0, squares = 0;

  mirror_send (mirror);
  CALL (backend, call, &gcf_rl_multiply_function, &(GcfCall){ &pass, .n_items = n_bands });
  CALL (backend, call, &gcf_rl_sum_function, &(GcfCall){ &pass, .n_items = 1 });
  mirror_finish (mirror);

  for (gint i = 0; i < input.width * input.height; i++) {
    const gdouble value = gcf_raster_at (&other, i % input.width, i / input.width);

    products += value * gcf_raster_at (&input, i % input.width, i / input.width);
    squares += value * value;
  }
  g_assert_cmpfloat_with_epsilon (sums.data[0], products, 1e-6 * squares + 1e-3);
  g_assert_cmpfloat_with_epsilon (sums.data[1], squares, 1e-6 * squares + 1e-3);
  g_free (input.data);
  g_free (other.data);
  g_free (sums.data);
}

static int
compare_peaks (const void *first, const void *second)
{
  const GcfPeak *a = first, *b = second;

  return a->y != b->y ? a->y - b->y : a->x - b->x;
}

/* Values of a narrow range, so that neighbours are often equal. */
static void
check_peaks (GcfBackend *backend, GRand *dice)
{
  const GcfRaster input = roll_any_raster (dice, 20);
  const gint capacity = input.width * input.height;
  const GcfPeakArguments plain = { { .rasters = { input } }, .width = input.width, input.height, 17,
    capacity };
  g_autofree GcfPeakList *list = g_malloc0 (gcf_peak_list_bytes (capacity));
  Mirror *mirror = mirror_new (backend);
  GcfPeakArguments pass = plain;
  gint count = 0;

  list->count = 12345;
  pass.scores = mirror_alone (mirror, &input, MIRROR_READ);
  pass.list = mirror_buffer (mirror, list, gcf_peak_list_bytes (capacity));
  mirror_send (mirror);
  CALL (backend, call, &gcf_clear_peaks_function, &(GcfCall){ &pass, .n_items = 1 });
  CALL (backend, call, &gcf_peaks_function, &(GcfCall){ &pass, .n_items = input.height });
  mirror_finish (mirror);

  g_assert_cmpint (list->count, <=, capacity);
  qsort (list->peaks, list->count, sizeof (GcfPeak), compare_peaks);
  for (gint i = 0; i < capacity; i++) {
    GcfPeak wanted;

    if (!gcf_peak_at (&plain, i % input.width, i / input.width, &wanted))
      continue;

    const GcfPeak *found = &list->peaks[count++];
    g_assert_cmpint (compare_peaks (found, &wanted), ==, 0);
    g_assert_cmpfloat (found->value, ==, wanted.value);
    g_assert_cmpfloat_with_epsilon (found->shift_x, wanted.shift_x, 1e-5);
    g_assert_cmpfloat_with_epsilon (found->shift_y, wanted.shift_y, 1e-5);
  }
  g_assert_cmpint (list->count, ==, count);
  g_free (input.data);
}

static void
check_range (GcfBackend *backend, GRand *dice)
{
  const GcfRaster input = roll_any_raster (dice, 1000000);
  gfloat lowest = input.data[0], highest = input.data[0];
  const gint n_bands = divide_up (input.height, GCF_RANGE_BAND);
  g_autofree GcfRange *bands = g_new0 (GcfRange, n_bands);
  GcfRange all = { G_MININT, G_MININT };

  for (gint i = 1; i < input.pitch * input.height; i++) {
    if (i % input.pitch >= input.width) {
      input.data[i] = 1e9F;
    } else if (i % 7 == 0) {
      input.data[i] = i % 2 ? NAN : copysignf (INFINITY, input.data[i]);
    } else {
      lowest = MIN (lowest, input.data[i]);
      highest = MAX (highest, input.data[i]);
    }
  }

  Mirror *mirror = mirror_new (backend);
  const GcfRangeArguments pass = { mirror_alone (mirror, &input, MIRROR_READ),
    mirror_buffer (mirror, bands, n_bands * sizeof *bands), n_bands };

  mirror_send (mirror);
  CALL (backend, call, &gcf_range_function, &(GcfCall){ &pass, .n_items = n_bands });
  mirror_finish (mirror);
  for (gint i = 0; i < n_bands; i++)
    all = (GcfRange){ MAX (all.below, bands[i].below), MAX (all.above, bands[i].above) };
  g_assert_cmpfloat (-gcf_value_of_rank (all.below), ==, lowest);
  g_assert_cmpfloat (gcf_value_of_rank (all.above), ==, highest);
  g_free (input.data);
}

typedef struct {
  const gchar *name;
  void (*run) (GcfBackend *backend, GRand *dice);
} Check;

static void
test_rounds (GcfBackend *backend, gconstpointer check)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (1);

  for (gint round = 0; round < N_ROUNDS && !g_test_failed (); round++)
    ((const Check *) check)->run (backend, dice);
}

int
main (int argc, char **argv)
{
  static const Check checks[] = { { "pointwise", check_pointwise }, { "scores", check_scores },
    { "products", check_products }, { "peaks", check_peaks }, { "range", check_range } };

  g_test_init (&argc, &argv, NULL);
  g_test_set_nonfatal_assertions ();
  for (gsize i = 0; i < G_N_ELEMENTS (checks); i++)
    add_for_backends (checks[i].name, test_rounds, &checks[i]);
  return g_test_run ();
}
