/* What a recipe does to given taps: normalize, anchors, mode, colour and slices. */
#include "tests/kernel/checks.h"

#include <gio/gio.h>

static void
test_normalize (void)
{
  const struct {
    GcfNormalize how;
    gdouble given[3], wanted[3];
  } cases[] = {
    { GCF_NORMALIZE_AUTO, { 1, 2, 1 }, { 0.25, 0.5, 0.25 } },
    { GCF_NORMALIZE_AUTO, { 0.1, 0, 0.1 }, { 0.5, 0, 0.5 } },
    { GCF_NORMALIZE_AUTO, { -1, 4, -1 }, { -0.5, 2, -0.5 } },
    { GCF_NORMALIZE_AUTO, { -1, 2, -1 }, { -1, 2, -1 } },
    { GCF_NORMALIZE_AUTO, { -1, 2.5, -1 }, { -1, 2.5, -1 } },
    { GCF_NORMALIZE_AUTO, { -100, 202, -100 }, { -100, 202, -100 } },
    { GCF_NORMALIZE_AUTO, { -100, 205, -100 }, { -20, 41, -20 } },
    { GCF_NORMALIZE_AUTO, { 0.25, 0.25 + 1e-9, -1e-9 }, { 0.5, 0.5 + 2e-9, -2e-9 } },
    { GCF_NORMALIZE_AUTO, { 0.25, 0.25, -1e-6 }, { 0.25, 0.25, -1e-6 } },
    { GCF_NORMALIZE_AUTO, { 5e-324, 0, 5e-324 }, { 0.5, 0, 0.5 } },
    { GCF_NORMALIZE_AUTO, { 0, 0, 0 }, { 0, 0, 0 } },
    { GCF_NORMALIZE_AUTO, { 1e308, 0, 1e308 }, { 0.5, 0, 0.5 } },
    { GCF_NORMALIZE_NONE, { 1, 2, 1 }, { 1, 2, 1 } },
    { GCF_NORMALIZE_SUM, { -1, -2, 1 }, { 0.5, 1, -0.5 } },
    { GCF_NORMALIZE_ENERGY, { 3, 0, -4 }, { 0.6, 0, -0.8 } },
    { GCF_NORMALIZE_ENERGY, { 3e-200, 0, 4e-200 }, { 0.6, 0, 0.8 } },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GcfTaps) given = make_taps (3, 1, 1, cases[i].given);
    GcfRecipe recipe = GCF_RECIPE_DEFAULTS;
    recipe.normalize = cases[i].how;
    g_autoptr (GcfTaps) taps = build_taps (&recipe, given);

    assert_values (taps, 3, 1, cases[i].wanted);
    g_assert_cmpmem (given->values, sizeof cases[i].given, cases[i].given, sizeof cases[i].given);
  }
}

static void
test_bad_taps (void)
{
  const struct {
    GcfNormalize how;
    gdouble given[4];
    const gchar *words;
  } cases[] = {
    { GCF_NORMALIZE_SUM, { 0.1f, 0.2f, -0.3f, 0 }, "sum to zero" },
    { GCF_NORMALIZE_SUM, { 0, 0, 0, 0 }, "sum to zero" },
    { GCF_NORMALIZE_ENERGY, { 0, 0, 0, 0 }, "all zero" },
    { GCF_NORMALIZE_NONE, { 3e38, 3e38, 0, 0 }, "float32" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GcfTaps) given = make_taps (2, 2, 1, cases[i].given);
    GcfRecipe recipe = GCF_RECIPE_DEFAULTS;

    recipe.normalize = cases[i].how;
    assert_refused (&recipe, given, GCF_ERROR_SETTINGS, cases[i].words);
  }
}

static void
test_anchors_and_correlate (void)
{
  g_autoptr (GcfTaps) given = make_taps (4, 2, 1, VALUES (1, 2, 3, 4, 5, 6, 7, 8));
  GcfRecipe recipe = GCF_RECIPE_DEFAULTS;

  recipe.normalize = GCF_NORMALIZE_NONE;
  g_autoptr (GcfTaps) centred = build_taps (&recipe, given);
  g_assert_cmpfloat (tap_at (centred, 0, 0), ==, 7);

  recipe.mode = GCF_MODE_CORRELATE;
  recipe.anchor_x = 0;
  g_autoptr (GcfTaps) flipped = build_taps (&recipe, given);
  assert_values (flipped, 4, 2, VALUES (8, 7, 6, 5, 4, 3, 2, 1));
  g_assert_cmpfloat (tap_at (flipped, 0, 0), ==, 5);

  recipe.anchor_x = 4;
  assert_refused (
      &recipe, given, GCF_ERROR_SETTINGS, "anchor-x=4 is outside the kernel. Use 0 to 3");
}

static void
test_colour (void)
{
  g_autoptr (GcfTaps) warm = make_taps (2, 1, 3, VALUES (2, 4, 1, 3, 2, 0));
  g_autoptr (GcfTaps) grey = make_taps (2, 1, 3, VALUES (1, 3, 1, 3, 1, 3));
  GcfRecipe recipe = GCF_RECIPE_DEFAULTS;

  recipe.mode = GCF_MODE_CORRELATE;
  g_autoptr (GcfTaps) balanced = build_taps (&recipe, warm);
  g_assert_cmpint (balanced->n_planes, ==, 3);
  assert_values (balanced, 2, 1, VALUES (1, 0.5, 0.75, 0.25, 0, 0.5));

  g_autoptr (GcfTaps) single = build_taps (&recipe, grey);
  g_assert_cmpint (single->n_planes, ==, 1);
  assert_values (single, 2, 1, VALUES (0.75, 0.25));
}

static GPtrArray *
make_slices (guint n_slices, const gdouble *pairs)
{
  GPtrArray *slices = g_ptr_array_new_with_free_func ((GDestroyNotify) gcf_taps_unref);

  for (gsize s = 0; s < n_slices; s++)
    g_ptr_array_add (slices, make_taps (2, 1, 1, pairs ? pairs + 2 * s : NULL));
  return slices;
}

static void
test_slices (void)
{
  g_autoptr (GPtrArray) given = make_slices (2, VALUES (1, 2, 3, 4));
  GcfRecipe recipe = GCF_RECIPE_DEFAULTS;
  gint anchor_t = -1;

  g_autoptr (GPtrArray) convolved = gcf_recipe_build_slices (&recipe, given, &anchor_t, NULL);
  g_assert_cmpint (anchor_t, ==, 1);
  assert_values (convolved->pdata[0], 2, 1, VALUES (0.1, 0.2));
  assert_values (convolved->pdata[1], 2, 1, VALUES (0.3, 0.4));

  recipe.mode = GCF_MODE_CORRELATE;
  g_autoptr (GPtrArray) correlated = gcf_recipe_build_slices (&recipe, given, &anchor_t, NULL);
  g_assert_cmpint (anchor_t, ==, 0);
  assert_values (correlated->pdata[1], 2, 1, VALUES (0.2, 0.1));
  g_assert_cmpfloat_with_epsilon (tap_at (correlated->pdata[0], 0, 0), 0.4, EXACT);

  /* One colour slice makes them all colour. */
  g_ptr_array_add (given, make_taps (2, 1, 3, VALUES (30, 0, 0, 0, 0, 0)));
  g_autoptr (GPtrArray) coloured = gcf_recipe_build_slices (&recipe, given, &anchor_t, NULL);
  g_assert_cmpint (((GcfTaps *) coloured->pdata[2])->n_planes, ==, 3);
  assert_values (coloured->pdata[2], 2, 1, VALUES (0.1, 0.05, 0.1, 0.05, 0.1, 0.05));
}

static void
assert_slices_refused (
    const GcfRecipe *recipe, const GPtrArray *given, GcfError code, const gchar *words)
{
  g_autoptr (GError) error = NULL;
  gint anchor_t;

  g_assert_null (gcf_recipe_build_slices (recipe, given, &anchor_t, &error));
  assert_error_says (error, code, words);
}

static void
test_bad_slices (void)
{
  g_autoptr (GPtrArray) given = make_slices (2, NULL);
  GcfRecipe recipe = GCF_RECIPE_DEFAULTS;

  recipe.anchor_t = 2;
  assert_slices_refused (&recipe, given, GCF_ERROR_SETTINGS, "anchor-t=2");
  recipe.mode = GCF_MODE_DECONVOLVE;
  assert_slices_refused (&recipe, given, GCF_ERROR_SETTINGS, "mode=convolve");
}

static void
assert_unused (const GcfRecipe *recipe, gboolean taps_given, const gchar *wanted)
{
  g_autofree gchar *names = gcf_recipe_list_unused (recipe, taps_given);

  g_assert_cmpstr (names, ==, wanted);
}

static void
test_unused (void)
{
  GcfRecipe recipe = GCF_RECIPE_DEFAULTS;

  assert_unused (&recipe, FALSE, NULL);
  recipe.chosen = GCF_SETTING_SHAPE | GCF_SETTING_RADIUS;
  assert_unused (&recipe, FALSE, "radius (did you mean shape=disc?)");
  recipe.shape = GCF_SHAPE_GAUSSIAN;
  assert_unused (&recipe, FALSE, "radius (did you mean sigma?)");
  recipe.shape = GCF_SHAPE_LOWPASS;
  assert_unused (&recipe, FALSE, "radius (did you mean frequency?)");
  recipe.shape = GCF_SHAPE_DISC;
  assert_unused (&recipe, FALSE, NULL);
  assert_unused (&recipe, TRUE, "shape, radius (did you mean kernel-scale?)");

  recipe = recipe_of_shape (GCF_SHAPE_BOX);
  recipe.chosen = GCF_SETTING_SIGMA;
  recipe.angle = 5;
  assert_unused (
      &recipe, FALSE, "sigma (did you mean radius?), angle (did you mean kernel-rotation?)");
  recipe = recipe_of_shape (GCF_SHAPE_DISC);
  recipe.angle = 5;
  assert_unused (&recipe, FALSE, "angle (did you mean shape=motion?)");

  recipe = GCF_RECIPE_DEFAULTS;
  recipe.domain = GCF_DOMAIN_FREQUENCY;
  recipe.regularization = 1;
  recipe.anchor_x = 0;
  assert_unused (&recipe, FALSE,
      "domain (did you mean to set kernel-location or kernel-taps?), "
      "regularization (did you mean mode=deconvolve?)");
  recipe.mode = GCF_MODE_DECONVOLVE;
  assert_unused (&recipe, TRUE, "anchor-x");
}

/* Refusals and sizes come before anything large: this inverse would take half a gigabyte. */
static void
test_measure (void)
{
  GcfRecipe recipe = recipe_of_shape (GCF_SHAPE_DISC);
  g_autoptr (GError) error = NULL;
  GcfTaps size;

  recipe.radius = 2047;
  recipe.mode = GCF_MODE_DECONVOLVE;
  g_assert_true (gcf_recipe_measure (&recipe, NULL, 0, &size, NULL));
  assert_size (&size, 8191, 8191);
  recipe.radius = 2048;
  g_assert_false (gcf_recipe_measure (&recipe, NULL, 0, &size, &error));
  assert_error_says (error, GCF_ERROR_LIMIT, "Deconvolving a kernel of 4097x4097");
}

static void
assert_cancelled (gconstpointer result, GError **error)
{
  g_assert_null (result);
  g_assert_error (*error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_clear_error (error);
}

static void
test_cancelled (void)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GcfTaps) given = make_random_taps (40, 40, 1), small = make_random_taps (2, 2, 1);
  GcfRecipe recipe = GCF_RECIPE_DEFAULTS;
  GError *error = NULL;

  g_cancellable_cancel (cancellable);
  g_cancellable_push_current (cancellable);
  for (recipe.shape = GCF_SHAPE_BOX; recipe.shape < GCF_SHAPE_RAMP; recipe.shape++)
    assert_cancelled (gcf_recipe_build (&recipe, NULL, 0, &error), &error);
  assert_cancelled (gcf_recipe_build (&recipe, given, 0, &error), &error);
  assert_cancelled (gcf_taps_for_channel (given, 0, 1, 1, &error), &error);
  assert_cancelled (gcf_taps_compose (given, given, &error), &error);
  assert_cancelled (gcf_taps_compose (given, small, &error), &error);
  g_cancellable_pop_current (cancellable);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/kernel/recipe/normalize", test_normalize);
  g_test_add_func ("/kernel/recipe/bad-taps", test_bad_taps);
  g_test_add_func ("/kernel/recipe/anchors-and-correlate", test_anchors_and_correlate);
  g_test_add_func ("/kernel/recipe/colour", test_colour);
  g_test_add_func ("/kernel/recipe/slices", test_slices);
  g_test_add_func ("/kernel/recipe/bad-slices", test_bad_slices);
  g_test_add_func ("/kernel/recipe/unused", test_unused);
  g_test_add_func ("/kernel/recipe/measure", test_measure);
  g_test_add_func ("/kernel/recipe/cancelled", test_cancelled);
  return g_test_run ();
}
