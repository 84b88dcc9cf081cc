/* The FFT, and taps that are derived from other taps. */
#include "lib/bounds.h"
#include "lib/kernel/fft.h"
#include "tests/kernel/checks.h"

static void
test_fft_lengths (void)
{
  const gint cases[][2] = { { 0, 1 }, { 1, 1 }, { 7, 8 }, { 13, 15 }, { 121, 125 }, { 272, 288 },
    { 4097, 4320 }, { 6400, 6400 } };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    g_assert_cmpint (gcf_fft_length (cases[i][0]), ==, cases[i][1]);
}

static void
test_fft_is_the_dft (void)
{
  for (gint length = 1; length <= 250; length = gcf_fft_length (length + 1)) {
    g_autoptr (GcfFft) fft = gcf_fft_new (length);
    g_autoptr (GcfTaps) parts = make_random_taps (length, 1, 3);

    parts->anchor_x = 0;
    for (gint i = 0; i < length; i++)
      fft->data[i] = (GcfComplex){ parts->values[i], parts->values[length + i] };
    gcf_fft_run (fft);

    for (gint i = 0; i < length; i++) {
      const gdouble f = (gdouble) i / length;
      const double complex wanted = response_at (parts, 0, f, 0) + I * response_at (parts, 1, f, 0);
      g_assert_cmpfloat (cabs (fft->data[i][0] + I * fft->data[i][1] - wanted), <, 1e-10);
    }
  }
}

static void
test_limits (void)
{
  g_autoptr (GError) empty = NULL, side = NULL, overflow = NULL;

  g_assert_null (gcf_taps_new (3, 0, 1, &empty));
  assert_error_says (empty, GCF_ERROR_SETTINGS, "empty");
  g_assert_null (gcf_taps_new (GCF_MAX_KERNEL_SIDE + 1, 1, 1, &side));
  assert_error_says (side, GCF_ERROR_LIMIT, "8193x1, past the limit of 8192");
  g_assert_null (gcf_taps_new_wide ((guint64) 1 << 32, (guint64) 1 << 32, 1, &overflow));
  assert_error_says (overflow, GCF_ERROR_LIMIT, "4294967296x4294967296");
}

static void
test_halving_values (void)
{
  g_autoptr (GcfTaps) row = make_taps (4, 1, 1, VALUES (1, 2, 4, 8));
  g_autoptr (GcfTaps) half = gcf_taps_for_channel (row, 0, 1, 1, NULL);
  g_autoptr (GcfTaps) same = gcf_taps_for_channel (row, 2, 0, 0, NULL);

  assert_values (half, 3, 1, VALUES (2, 9, 4));
  g_assert_cmpint (half->anchor_x, ==, 1);
  g_assert_true (same == row);
}

static gdouble
first_moment (const GcfTaps *taps, gint plane, gboolean vertical)
{
  gdouble moment = 0;

  for (gint y = 0; y < taps->height; y++) {
    for (gint x = 0; x < taps->width; x++)
      moment +=
          gcf_taps_row (taps, plane, y)[x] * (vertical ? y - taps->anchor_y : x - taps->anchor_x);
  }
  return moment;
}

static gint
halved (gint reach, gint halvings)
{
  return (reach + (1 << halvings) - 1) >> halvings;
}

static void
test_halving_keeps_sum_and_centre (void)
{
  for (gint trial = 0; trial < 90; trial++) {
    const gint plane = trial % 3, across = trial % 2, down = trial / 3 % 3;
    g_autoptr (GcfTaps) taps =
        make_random_taps (g_test_rand_int_range (1, 12), g_test_rand_int_range (1, 12), 3);
    g_autoptr (GcfTaps) half = gcf_taps_for_channel (taps, plane, across, down, NULL);

    g_assert_cmpint (half->n_planes, ==, 1);
    assert_size (half,
        halved (taps->anchor_x, across) + 1 + halved (taps->width - 1 - taps->anchor_x, across),
        halved (taps->anchor_y, down) + 1 + halved (taps->height - 1 - taps->anchor_y, down));
    g_assert_cmpfloat_with_epsilon (
        gcf_taps_sum (half), creal (response_at (taps, plane, 0, 0)), 1e-10);
    g_assert_cmpfloat_with_epsilon (
        first_moment (half, 0, FALSE) * (1 << across), first_moment (taps, plane, FALSE), 1e-10);
    g_assert_cmpfloat_with_epsilon (
        first_moment (half, 0, TRUE) * (1 << down), first_moment (taps, plane, TRUE), 1e-10);
  }
}

/* The small pairs are summed directly; the large ones go through the FFT. */
static void
test_compose_multiplies_responses (void)
{
  const gint sizes[][4] = { { 1, 1, 5, 4 }, { 9, 1, 1, 7 }, { 4, 3, 2, 6 }, { 40, 51, 33, 30 },
    { 41, 38, 35, 38 }, { 300, 1, 201, 1 }, { 1, 200, 1, 333 }, { 8192, 1, 8192, 1 } };

  for (gsize i = 0; i < G_N_ELEMENTS (sizes); i++) {
    g_autoptr (GcfTaps) first = make_random_taps (sizes[i][0], sizes[i][1], 1);
    g_autoptr (GcfTaps) second = make_random_taps (sizes[i][2], sizes[i][3], 1);
    g_autoptr (GcfTaps) both = gcf_taps_compose (first, second, NULL);

    assert_size (both, first->width + second->width - 1, first->height + second->height - 1);
    for (gint trial = 0; trial < 8; trial++) {
      const gdouble fx = g_test_rand_double (), fy = g_test_rand_double ();
      const double complex product =
          response_at (first, 0, fx, fy) * response_at (second, 0, fx, fy);
      g_assert_cmpfloat (
          cabs (response_at (both, 0, fx, fy) - product), <, 1e-11 * gcf_taps_sum (both));
    }
  }
}

static void
test_compose_past_the_limit (void)
{
  g_autoptr (GcfTaps) row = gcf_taps_new_wide (32767, 1, 1, NULL);
  g_autoptr (GcfTaps) column = gcf_taps_new_wide (1, 32767, 1, NULL);
  g_autoptr (GError) error = NULL;

  g_assert_null (gcf_taps_compose (row, column, &error));
  assert_error_says (error, GCF_ERROR_LIMIT, "32767x32767");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/kernel/fft/lengths", test_fft_lengths);
  g_test_add_func ("/kernel/fft/is-the-dft", test_fft_is_the_dft);
  g_test_add_func ("/kernel/taps/limits", test_limits);
  g_test_add_func ("/kernel/taps/halving-values", test_halving_values);
  g_test_add_func ("/kernel/taps/halving-keeps-sum-and-centre", test_halving_keeps_sum_and_centre);
  g_test_add_func ("/kernel/taps/compose-multiplies-responses", test_compose_multiplies_responses);
  g_test_add_func ("/kernel/taps/compose-past-the-limit", test_compose_past_the_limit);
  return g_test_run ();
}
