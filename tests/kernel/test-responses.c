/* Kernels that are defined by frequency, and deconvolution. */
#include "lib/bounds.h"
#include "tests/kernel/checks.h"

static void
assert_gain (const GcfTaps *taps, gdouble fx, gdouble fy, gdouble gain, gdouble tolerance)
{
  g_assert_cmpfloat (cabs (response_at (taps, 0, fx, fy) - gain), <, tolerance);
}

static void
test_lowpass_and_highpass (void)
{
  const GcfRecipe lowpass = recipe_of_shape (GCF_SHAPE_LOWPASS);
  const GcfRecipe highpass = recipe_of_shape (GCF_SHAPE_HIGHPASS);
  g_autoptr (GcfTaps) low = build_taps (&lowpass, NULL);
  g_autoptr (GcfTaps) high = build_taps (&highpass, NULL);

  assert_size (low, 81, 81);
  assert_gain (low, 0, 0, 1, EXACT);
  assert_gain (low, 0.06, -0.08, 0.5, 1e-3);
  assert_gain (low, 0.2, 0, 1.0 / 17, 1e-3);
  assert_gain (high, 0, 0, 0, EXACT);
  assert_gain (high, 0.13, 0.02, 1 - creal (response_at (low, 0, 0.13, 0.02)), EXACT);
}

static void
test_bandpass (void)
{
  GcfRecipe recipe = recipe_of_shape (GCF_SHAPE_BANDPASS);
  recipe.frequency = 0.12;
  recipe.bandwidth = 0.1;
  g_autoptr (GcfTaps) taps = build_taps (&recipe, NULL);

  /* The half-gain edges are 0.08 and 0.18, and the lower sets the reach. */
  assert_size (taps, 101, 101);
  assert_gain (taps, 0, 0, 0, EXACT);
  assert_gain (taps, 0.08, 0, 0.5, 0.01);
  assert_gain (taps, 0, 0.12, 1, 0.01);
  assert_gain (taps, 0.18, 0, 0.5, 0.01);
}

static void
test_notch (void)
{
  GcfRecipe recipe = recipe_of_shape (GCF_SHAPE_NOTCH);
  recipe.frequency = 0.2;
  recipe.bandwidth = 0.05;
  recipe.angle = 30;
  g_autoptr (GcfTaps) slanted = build_taps (&recipe, NULL);

  assert_size (slanted, 161, 161);
  assert_gain (slanted, 0.1 * sqrt (3), -0.1, 0, 1e-4);
  assert_gain (slanted, 0.1 * sqrt (3), -0.125, 0.5, 1e-4);
  assert_gain (slanted, 0.1 * sqrt (3), 0.1, 1, 1e-4);

  /* Here the two notches are one, and each wraps around the edge. */
  recipe.frequency = 0.5;
  recipe.angle = 0;
  g_autoptr (GcfTaps) wrapped = build_taps (&recipe, NULL);
  assert_gain (wrapped, 0.475, 0, 0.25, 1e-4);
}

static void
test_ramp (void)
{
  const GcfRecipe recipe = recipe_of_shape (GCF_SHAPE_RAMP);
  const gdouble near = -1 / (G_PI * G_PI), far = near / 9;
  g_autoptr (GcfTaps) taps = build_taps (&recipe, NULL);
  g_autoptr (GcfTaps) single = gcf_recipe_build (&recipe, NULL, 1, NULL);
  g_autoptr (GcfTaps) widest = gcf_recipe_build (&recipe, NULL, GCF_MAX_FRAME_SIDE, NULL);
  g_autoptr (GcfTaps) chroma = gcf_taps_for_channel (widest, 0, 1, 1, NULL);

  assert_values (taps, 7, 1, VALUES (far, 0, near, 0.25, near, 0, far));
  assert_values (single, 1, 1, VALUES (0.25));
  assert_size (widest, 32767, 1);
  assert_gain (widest, 0.3, 0, 0.3, 1e-6);
  assert_size (chroma, 16385, 1);
}

static GcfTaps *
from_gains (gint width, gint height, const gdouble *values)
{
  g_autoptr (GcfTaps) gains = make_taps (width, height, 1, values);
  GcfRecipe recipe = GCF_RECIPE_DEFAULTS;

  recipe.domain = GCF_DOMAIN_FREQUENCY;
  return build_taps (&recipe, gains);
}

static void
test_gains (void)
{
  g_autoptr (GcfTaps) row = from_gains (4, 1, VALUES (0, 1, 3, 2));
  g_autoptr (GcfTaps) column = from_gains (1, 3, VALUES (0, 1, 0));
  g_autoptr (GcfTaps) diagonal = from_gains (3, 3, VALUES (1, 0, 0, 0, 0, 0, 0, 0, 1));
  g_autoptr (GcfTaps) single = from_gains (1, 1, VALUES (5));
  g_autoptr (GcfTaps) capped = from_gains (300, 1, NULL);

  assert_size (row, 33, 1);
  assert_gain (row, 0, 0, 3, EXACT);
  assert_gain (row, 0.125, 0, 2.25, 0.02);
  assert_gain (row, 0.375, 0, 0.75, 0.02);
  assert_size (column, 1, 25);
  assert_gain (column, 0, 1.0 / 6, 0.5, 0.01);
  assert_gain (diagonal, 0.25, 0.25, 0.5625, 0.03);
  assert_gain (diagonal, 0.25, -0.25, 0, 0.03);
  assert_values (single, 1, 1, VALUES (5));
  assert_size (capped, 2049, 1);
}

static GcfRecipe
deconvolution (gdouble regularization)
{
  GcfRecipe recipe = GCF_RECIPE_DEFAULTS;

  recipe.mode = GCF_MODE_DECONVOLVE;
  recipe.regularization = regularization;
  recipe.normalize = GCF_NORMALIZE_NONE;
  return recipe;
}

static double complex
wiener (const GcfTaps *blur, gint plane, gdouble fx, gdouble fy, gdouble lambda)
{
  const double complex k = response_at (blur, plane, fx, fy);

  return conj (k) * (1 + lambda) / (k * conj (k) + lambda);
}

static gdouble
window (gint offset, gint reach)
{
  const gdouble t = ABS (offset) / (reach + 1.0);

  return t < 0.5 ? 1 : 0.5 + 0.5 * cos (2 * G_PI * (t - 0.5));
}

/* The definition of a response's taps, step by step and with no FFT. */
static GcfTaps *
invert_by_definition (const GcfTaps *blur, gdouble lambda, const gint reach[2], const gint grid[2])
{
  GcfTaps *taps = make_taps (2 * reach[0] + 1, 2 * reach[1] + 1, 1, NULL);
  g_autoptr (GcfTaps) weights = make_taps (taps->width, taps->height, 1, NULL);
  const gint n_taps = taps->width * taps->height, n_bins = grid[0] * grid[1];

  for (gint i = 0; i < n_taps; i++) {
    const gint dx = i % taps->width - reach[0], dy = i / taps->width - reach[1];

    weights->values[i] = window (dx, reach[0]) * window (dy, reach[1]);
    for (gint bin = 0; bin < n_bins; bin++) {
      const gint u = bin % grid[0], v = bin / grid[0];
      const gdouble fx = (gdouble) u / grid[0], fy = (gdouble) v / grid[1];

      taps->values[i] += weights->values[i] / n_bins *
          creal (wiener (blur, 0, fx, fy, lambda) * cexp (2 * G_PI * I * (fx * dx + fy * dy)));
    }
  }

  const gdouble missing = creal (wiener (blur, 0, 0, 0, lambda)) - gcf_taps_sum (taps);
  for (gint i = 0; i < n_taps; i++)
    taps->values[i] += missing * weights->values[i] / gcf_taps_sum (weights);
  return taps;
}

static void
test_deconvolve_by_definition (void)
{
  const struct {
    gint width, height, reach[2], grid[2];
    gdouble lambda;
  } cases[] = {
    { 3, 2, { 6, 4 }, { 24, 16 }, 0.04 }, { 3, 1, { 12, 0 }, { 48, 1 }, 0.01 },
    { 1, 11, { 0, 11 }, { 1, 45 }, 0.16 },
    { 9, 7, { 1, 1 }, { 4, 4 }, 25 }, /* a grid that is smaller than the blur */
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GcfTaps) blur = make_random_taps (cases[i].width, cases[i].height, 1);
    GcfRecipe recipe = deconvolution (cases[i].lambda);
    recipe.anchor_x = blur->anchor_x;
    recipe.anchor_y = blur->anchor_y;
    g_autoptr (GcfTaps) taps = build_taps (&recipe, blur);
    g_autoptr (GcfTaps) wanted =
        invert_by_definition (blur, cases[i].lambda, cases[i].reach, cases[i].grid);

    assert_values (taps, wanted->width, wanted->height, wanted->values);
  }
}

static void
test_deconvolve_each_colour (void)
{
  g_autoptr (GcfTaps) blur = make_taps (3, 1, 3, VALUES (0, 1, 0, 0.2, 0.7, 0.1, 0, 0.1, 0.4));
  const GcfRecipe recipe = deconvolution (1e-3);
  g_autoptr (GcfTaps) taps = build_taps (&recipe, blur);

  g_assert_cmpint (taps->n_planes, ==, 3);
  for (gint plane = 0; plane < 3; plane++) {
    g_assert_cmpfloat (
        cabs (response_at (taps, plane, 0.3, 0) - wiener (blur, plane, 0.3, 0, 1e-3)), <, 1e-6);
  }
}

static void
test_deconvolve_reach_is_capped (void)
{
  g_autoptr (GcfTaps) narrow = make_random_taps (500, 1, 1);
  g_autoptr (GcfTaps) wide = make_random_taps (4095, 1, 1);
  const GcfRecipe recipe = deconvolution (G_MINDOUBLE);
  g_autoptr (GcfTaps) capped = build_taps (&recipe, narrow);
  g_autoptr (GcfTaps) as_wide = build_taps (&recipe, wide);

  assert_size (capped, 2049, 1);
  assert_size (as_wide, 8191, 1);
}

static void
test_refusals (void)
{
  GcfRecipe recipe = deconvolution (0);

  assert_refused (&recipe, NULL, GCF_ERROR_SETTINGS, "regularization=0");

  recipe = deconvolution (0.01);
  recipe.shape = GCF_SHAPE_DISC;
  recipe.radius = 4000;
  assert_refused (&recipe, NULL, GCF_ERROR_LIMIT, "8001x8001 takes one of 16003x16003");

  recipe = recipe_of_shape (GCF_SHAPE_LOWPASS);
  recipe.frequency = 0;
  assert_refused (&recipe, NULL, GCF_ERROR_SETTINGS, "frequency=0");

  recipe = recipe_of_shape (GCF_SHAPE_NOTCH);
  recipe.bandwidth = 0;
  assert_refused (&recipe, NULL, GCF_ERROR_SETTINGS, "bandwidth=0");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/kernel/responses/lowpass-and-highpass", test_lowpass_and_highpass);
  g_test_add_func ("/kernel/responses/bandpass", test_bandpass);
  g_test_add_func ("/kernel/responses/notch", test_notch);
  g_test_add_func ("/kernel/responses/ramp", test_ramp);
  g_test_add_func ("/kernel/responses/gains", test_gains);
  g_test_add_func ("/kernel/responses/deconvolve-by-definition", test_deconvolve_by_definition);
  g_test_add_func ("/kernel/responses/deconvolve-each-colour", test_deconvolve_each_colour);
  g_test_add_func ("/kernel/responses/deconvolve-reach-is-capped", test_deconvolve_reach_is_capped);
  g_test_add_func ("/kernel/responses/refusals", test_refusals);
  return g_test_run ();
}
