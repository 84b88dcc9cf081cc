/* The shapes that are drawn in space. */
#include "tests/kernel/checks.h"

/* With normalize=none, so that each tap is the shape's coverage. */
static GcfTaps *
draw (GcfShape shape, gdouble size, gdouble angle, gint blades)
{
  GcfRecipe recipe = recipe_of_shape (shape);

  recipe.normalize = GCF_NORMALIZE_NONE;
  recipe.radius = recipe.sigma = size;
  recipe.angle = angle;
  recipe.blades = blades;
  return build_taps (&recipe, NULL);
}

static void
test_box (void)
{
  g_autoptr (GcfTaps) whole = draw (GCF_SHAPE_BOX, 1, 0, 0);
  g_autoptr (GcfTaps) part = draw (GCF_SHAPE_BOX, 0.5, 0, 0);
  g_autoptr (GcfTaps) large = draw (GCF_SHAPE_BOX, 7.3, 0, 0);

  assert_values (whole, 3, 3, VALUES (1, 1, 1, 1, 1, 1, 1, 1, 1));
  assert_values (part, 3, 3, VALUES (0.25, 0.5, 0.25, 0.5, 1, 0.5, 0.25, 0.5, 0.25));
  g_assert_cmpfloat_with_epsilon (gcf_taps_sum (large), 15.6 * 15.6, 1e-9);
}

static void
test_disc (void)
{
  const gdouble corner = 1.5 - G_SQRT2;
  g_autoptr (GcfTaps) small = draw (GCF_SHAPE_DISC, 1, 0, 0);
  g_autoptr (GcfTaps) large = draw (GCF_SHAPE_DISC, 100, 0, 0);

  assert_values (small, 3, 3, VALUES (corner, 0.5, corner, 0.5, 1, 0.5, corner, 0.5, corner));
  assert_size (large, 201, 201);
  g_assert_cmpfloat_with_epsilon (gcf_taps_sum (large), G_PI * 100 * 100, 3);
}

static void
test_polygon (void)
{
  for (gint blades = 3; blades <= 9; blades++) {
    const gdouble radius = g_test_rand_double_range (0, 12);
    const gdouble angle = g_test_rand_double_range (-400, 400);
    g_autoptr (GcfTaps) taps = draw (GCF_SHAPE_POLYGON, radius, angle, blades);

    for (gint i = 0; i < 31 * 31; i++) {
      const gint right = i % 31 - 15, up = i / 31 - 15;
      gdouble inside = INFINITY;

      for (gint side = 0; side < blades; side++) {
        const gdouble normal = angle * G_PI / 180 + (2 * side + 1) * G_PI / blades;
        inside =
            fmin (inside, radius * cos (G_PI / blades) - right * cos (normal) - up * sin (normal));
      }
      g_assert_cmpfloat_with_epsilon (tap_at (taps, right, -up), CLAMP (0.5 + inside, 0, 1), 1e-8);
    }
  }
}

static void
test_motion (void)
{
  g_autoptr (GcfTaps) level = draw (GCF_SHAPE_MOTION, 1.25, 180, 0);
  g_autoptr (GcfTaps) upright = draw (GCF_SHAPE_MOTION, 1, -270, 0);
  g_autoptr (GcfTaps) rising = draw (GCF_SHAPE_MOTION, 5, 45, 0);

  assert_values (level, 5, 1, VALUES (0.25, 1, 1, 1, 0.25));
  assert_values (upright, 1, 3, VALUES (1, 1, 1));
  assert_size (rising, 9, 9);
  g_assert_cmpfloat_with_epsilon (tap_at (rising, 3, -3), 1, EXACT);
  g_assert_cmpfloat_with_epsilon (tap_at (rising, 4, -4), 6 - 4 * G_SQRT2, EXACT);
  g_assert_cmpfloat_with_epsilon (tap_at (rising, 1, 0), 1 - G_SQRT2 / 2, EXACT);
  g_assert_cmpfloat (tap_at (rising, 3, 3), ==, 0);
}

static void
test_gaussian (void)
{
  g_autoptr (GcfTaps) taps = draw (GCF_SHAPE_GAUSSIAN, 2.2, 0, 0);

  assert_size (taps, 19, 19);
  g_assert_cmpfloat_with_epsilon (gcf_taps_sum (taps), 1, EXACT);
  g_assert_cmpfloat_with_epsilon (
      tap_at (taps, 3, -4) / tap_at (taps, 0, 0), exp (-25 / (2 * 2.2 * 2.2)), EXACT);
}

static void
test_sharpen (void)
{
  GcfRecipe recipe = recipe_of_shape (GCF_SHAPE_SHARPEN);
  recipe.amount = 3;
  g_autoptr (GcfTaps) taps = build_taps (&recipe, NULL);
  g_autoptr (GcfTaps) blur = draw (GCF_SHAPE_GAUSSIAN, recipe.sigma, 0, 0);

  g_assert_cmpfloat_with_epsilon (tap_at (taps, 0, 0), 4 - 3 * tap_at (blur, 0, 0), EXACT);
  g_assert_cmpfloat_with_epsilon (tap_at (taps, 2, 1), -3 * tap_at (blur, 2, 1), EXACT);
}

/* Its response is x exp(-x / 2) with x = (2 pi sigma f)^2, which peaks at 2 / e. */
static void
test_laplacian_of_gaussian (void)
{
  const GcfRecipe recipe = recipe_of_shape (GCF_SHAPE_LAPLACIAN_OF_GAUSSIAN);
  g_autoptr (GcfTaps) taps = build_taps (&recipe, NULL);
  const gdouble peak = G_SQRT2 / (2 * G_PI * recipe.sigma);

  assert_size (taps, 17, 17);
  g_assert_cmpfloat_with_epsilon (gcf_taps_sum (taps), 0, EXACT);
  g_assert_cmpfloat_with_epsilon (creal (response_at (taps, 0, 0, peak)), 2 / G_E, 1e-3);
}

static void
test_size_zero (void)
{
  for (GcfShape shape = GCF_SHAPE_IDENTITY; shape <= GCF_SHAPE_LAPLACIAN_OF_GAUSSIAN; shape++) {
    GcfRecipe recipe = recipe_of_shape (shape);
    recipe.radius = recipe.sigma = 0;
    g_autoptr (GcfTaps) taps = build_taps (&recipe, NULL);

    assert_values (taps, 1, 1, VALUES (shape == GCF_SHAPE_LAPLACIAN_OF_GAUSSIAN ? 0 : 1));
  }
}

static void
test_refusals (void)
{
  GcfRecipe recipe = recipe_of_shape (GCF_SHAPE_DISC);

  recipe.radius = 4096;
  assert_refused (&recipe, NULL, GCF_ERROR_LIMIT, "8193x8193, past the limit of 8192");
  recipe.radius = G_MAXDOUBLE;
  assert_refused (&recipe, NULL, GCF_ERROR_LIMIT, "smaller radius");
  recipe.radius = -1;
  assert_refused (&recipe, NULL, GCF_ERROR_SETTINGS, "radius=-1");

  recipe = recipe_of_shape (GCF_SHAPE_GAUSSIAN);
  recipe.sigma = NAN;
  assert_refused (&recipe, NULL, GCF_ERROR_SETTINGS, "sigma=");

  recipe = recipe_of_shape (GCF_SHAPE_POLYGON);
  recipe.blades = 2;
  assert_refused (&recipe, NULL, GCF_ERROR_SETTINGS, "blades=2");

  /* A hexagon is 17 wide but only 15 high. */
  recipe.blades = 6;
  recipe.anchor_y = 15;
  assert_refused (
      &recipe, NULL, GCF_ERROR_SETTINGS, "anchor-y=15 is outside the kernel. Use 0 to 14");
}

/* A value that the shape does not read cannot spoil it. */
static void
test_unused_values_are_harmless (void)
{
  g_autoptr (GcfTaps) taps = draw (GCF_SHAPE_BOX, 0, NAN, -5);

  assert_values (taps, 1, 1, VALUES (1));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/kernel/shapes/box", test_box);
  g_test_add_func ("/kernel/shapes/disc", test_disc);
  g_test_add_func ("/kernel/shapes/polygon", test_polygon);
  g_test_add_func ("/kernel/shapes/motion", test_motion);
  g_test_add_func ("/kernel/shapes/gaussian", test_gaussian);
  g_test_add_func ("/kernel/shapes/sharpen", test_sharpen);
  g_test_add_func ("/kernel/shapes/laplacian-of-gaussian", test_laplacian_of_gaussian);
  g_test_add_func ("/kernel/shapes/size-zero", test_size_zero);
  g_test_add_func ("/kernel/shapes/refusals", test_refusals);
  g_test_add_func ("/kernel/shapes/unused-values-are-harmless", test_unused_values_are_harmless);
  return g_test_run ();
}
