/* kernel-scale, kernel-aspect and kernel-rotation, on given taps and on shapes. */
#include "tests/kernel/checks.h"

#include <string.h>

static GcfRecipe
warped (GcfShape shape, gdouble scale, gdouble aspect, gdouble rotation)
{
  GcfRecipe recipe = recipe_of_shape (shape);

  recipe.normalize = GCF_NORMALIZE_NONE;
  recipe.scale = scale;
  recipe.aspect = aspect;
  recipe.rotation = rotation;
  return recipe;
}

static GcfTaps *
warp_given (const GcfTaps *given, gdouble scale, gdouble aspect, gdouble rotation)
{
  const GcfRecipe recipe = warped (GCF_SHAPE_IDENTITY, scale, aspect, rotation);

  return build_taps (&recipe, given);
}

static void
test_by_hand (void)
{
  g_autoptr (GcfTaps) dot = make_taps (1, 1, 1, VALUES (16));
  g_autoptr (GcfTaps) doubled = warp_given (dot, 2, 1, 0);
  assert_values (doubled, 3, 3, VALUES (1, 2, 1, 2, 4, 2, 1, 2, 1));

  g_autoptr (GcfTaps) row = make_taps (3, 1, 1, VALUES (2, 4, 8));
  g_autoptr (GcfTaps) narrowed = warp_given (row, 1, 0.5, 0);
  assert_values (narrowed, 3, 1, VALUES (1, 9, 4));

  /* Anticlockwise on the screen, so the right end goes up. */
  g_autoptr (GcfTaps) turned = warp_given (row, 1, 1, 90);
  assert_values (turned, 1, 3, VALUES (8, 4, 2));

  /* An even size turns about its geometric centre, and so stays sharp and in place. */
  g_autoptr (GcfTaps) square = make_taps (2, 2, 1, VALUES (1, 2, 3, 4));
  g_autoptr (GcfTaps) upturned = warp_given (square, 1, 1, 180);
  assert_values (upturned, 2, 2, VALUES (4, 3, 2, 1));
  g_assert_cmpfloat (tap_at (upturned, 0, 0), ==, 1);

  g_autoptr (GcfTaps) point = warp_given (square, 0, 3, 10);
  assert_values (point, 1, 1, VALUES (10));
}

/* The area of the square @corners within the unit square around @centre, by clipping it against
 * one side after another. */
static gdouble
overlap (const double complex *corners, double complex centre)
{
  double complex points[16], kept[16];
  gint n = 4;
  gdouble area = 0;

  for (gint i = 0; i < n; i++)
    points[i] = corners[i] - centre;
  for (gint side = 0; side < 4; side++) {
    gint n_kept = 0;

    for (gint i = 0; i < n; i++) {
      const double complex a = points[i], b = points[(i + 1) % n];

      if (creal (a) <= 0.5)
        kept[n_kept++] = a * I;
      if ((creal (a) <= 0.5) != (creal (b) <= 0.5))
        kept[n_kept++] = (a + (b - a) * (0.5 - creal (a)) / creal (b - a)) * I;
    }
    n = n_kept;
    memcpy (points, kept, n * sizeof *kept);
  }
  for (gint i = 0; i < n; i++)
    area += cimag (conj (points[i]) * points[(i + 1) % n]) / 2;
  return area;
}

static gdouble
reference_tap (const GcfRecipe *recipe, const GcfTaps *given, gint plane, gint dx, gint dy)
{
  static const double complex square[] = { -0.5 - 0.5 * I, 0.5 - 0.5 * I, 0.5 + 0.5 * I,
    -0.5 + 0.5 * I };
  const gdouble pivot_x = recipe->anchor_x < 0 ? (given->width - 1) / 2.0 : recipe->anchor_x;
  const gdouble pivot_y = (given->height - 1) / 2.0;
  const double complex tap = dx + ceil (pivot_x) - pivot_x + (dy + ceil (pivot_y) - pivot_y) * I;
  gdouble sum = 0;

  for (gint y = 0; y < given->height; y++) {
    for (gint x = 0; x < given->width; x++) {
      double complex corners[4];

      for (gint i = 0; i < 4; i++) {
        corners[i] = ((x - pivot_x + creal (square[i])) * recipe->aspect +
                         (y - pivot_y + cimag (square[i])) * I) *
            recipe->scale * cexp (-I * recipe->rotation * G_PI / 180);
      }
      sum += gcf_taps_row (given, plane, y)[x] * overlap (corners, tap);
    }
  }
  return sum / (recipe->scale * recipe->scale * recipe->aspect);
}

static void
test_areas (void)
{
  for (gint round = 0; round < 60; round++) {
    g_autoptr (GcfTaps) given = make_random_taps (
        g_test_rand_int_range (1, 7), g_test_rand_int_range (1, 7), round % 5 ? 1 : 3);
    GcfRecipe recipe = warped (GCF_SHAPE_IDENTITY, exp (g_test_rand_double_range (-3, 1)),
        g_test_rand_double_range (0.3, 2),
        round % 3 ? g_test_rand_double_range (-400, 400) : 30 * round);
    recipe.anchor_x = g_test_rand_int_range (-1, given->width);
    g_autoptr (GcfTaps) taps = build_taps (&recipe, given);

    g_assert_cmpfloat_with_epsilon (gcf_taps_sum (taps), gcf_taps_sum (given), 1e-9);
    for (gint i = 0; i < taps->n_planes * taps->height; i++) {
      for (gint x = 0; x < taps->width; x++) {
        g_assert_cmpfloat_with_epsilon (gcf_taps_row (taps, 0, i)[x],
            reference_tap (&recipe, given, i / taps->height, x - taps->anchor_x,
                i % taps->height - taps->anchor_y),
            1e-9);
      }
    }
  }
}

/* Rounding leaves nothing where the picture is empty, so it gains neither size nor negative taps.
 */
static void
test_empty_parts (void)
{
  static const gdouble scales[] = { 1e-300, 1e-4, 0.02, 0.3, 1, 2.7 };
  GcfRecipe recipe = recipe_of_shape (GCF_SHAPE_DISC);
  recipe.radius = 100;
  g_autoptr (GcfTaps) given = build_taps (&recipe, NULL);

  for (gsize i = 0; i < gcf_taps_plane_size (given); i++)
    given->values[i] *= 1 + g_test_rand_double ();
  for (gsize i = 0; i < G_N_ELEMENTS (scales); i++) {
    g_autoptr (GcfTaps) taps = warp_given (given, scales[i], 1, g_test_rand_double_range (20, 70));

    g_assert_cmpint (MAX (taps->width, taps->height), <=, 203 * scales[i] + 2);
    g_assert_cmpfloat_with_epsilon (gcf_taps_sum (taps), gcf_taps_sum (given), 1e-8);
    for (gsize j = 0; j < gcf_taps_plane_size (taps); j++)
      g_assert_cmpfloat (taps->values[j], >=, 0);
  }
}

static void
assert_same (const GcfRecipe *first, const GcfRecipe *second, const GcfTaps *given)
{
  g_autoptr (GcfTaps) a = build_taps (first, given), b = build_taps (second, given);

  assert_values (a, b->width, b->height, b->values);
  g_assert_true (a->anchor_x == b->anchor_x && a->anchor_y == b->anchor_y);
}

static void
test_shapes_are_redrawn (void)
{
  for (GcfShape shape = GCF_SHAPE_BOX; shape <= GCF_SHAPE_BANDPASS; shape++) {
    const GcfRecipe scaled = warped (shape, 0.7, 1, shape == GCF_SHAPE_BOX ? 90 : 25);
    GcfRecipe plain = warped (shape, 1, 1, 0), point = warped (shape, 0, 2, 45);

    plain.radius *= 0.7;
    plain.sigma *= 0.7;
    plain.frequency /= 0.7;
    plain.bandwidth /= 0.7;
    plain.angle = 25;
    assert_same (&scaled, &plain, NULL);

    point.normalize = GCF_NORMALIZE_AUTO;
    g_autoptr (GcfTaps) tap = build_taps (&point, NULL);
    const gboolean blocks = shape == GCF_SHAPE_LAPLACIAN_OF_GAUSSIAN || shape > GCF_SHAPE_LOWPASS;
    assert_values (tap, 1, 1, VALUES (blocks ? 0 : 1));
  }
}

/* The standard deviation of @taps along a direction. */
static gdouble
spread (const GcfTaps *taps, gdouble degrees)
{
  gdouble moment = 0;

  for (gint y = 0; y < taps->height; y++) {
    for (gint x = 0; x < taps->width; x++) {
      const gdouble offset = (x - taps->anchor_x) * cos (degrees * G_PI / 180) -
          (y - taps->anchor_y) * sin (degrees * G_PI / 180);
      moment += gcf_taps_row (taps, 0, y)[x] * offset * offset;
    }
  }
  return sqrt (moment / gcf_taps_sum (taps));
}

static void
test_shapes_are_stretched (void)
{
  const struct {
    GcfShape shape;
    gdouble area, along, across;
  } cases[] = {
    { GCF_SHAPE_DISC, G_PI * 20 * 50, 25, 10 },
    { GCF_SHAPE_BOX, 101 * 41, 101 / sqrt (12), 41 / sqrt (12) },
    { GCF_SHAPE_POLYGON, 1.5 * sqrt (3) * 20 * 50, 50 * sqrt (5 / 24.0), 20 * sqrt (5 / 24.0) },
    { GCF_SHAPE_GAUSSIAN, 1, 5, 2 },
  };

  for (gsize i = 0; i < 2 * G_N_ELEMENTS (cases); i++) {
    GcfRecipe recipe = warped (cases[i / 2].shape, 1, 2.5, i % 2 ? 33 : 0);
    recipe.radius = 20;
    g_autoptr (GcfTaps) taps = build_taps (&recipe, NULL);

    g_assert_cmpfloat_with_epsilon (gcf_taps_sum (taps) / cases[i / 2].area, 1, 2e-3);
    g_assert_cmpfloat_with_epsilon (spread (taps, recipe.rotation), cases[i / 2].along, 0.03);
    g_assert_cmpfloat_with_epsilon (spread (taps, recipe.rotation + 90), cases[i / 2].across, 0.03);
  }

  GcfRecipe motion = warped (GCF_SHAPE_MOTION, 1, 0.125, 90);
  g_autoptr (GcfTaps) line = build_taps (&motion, NULL);
  assert_values (line, 1, 3, VALUES (1, 1, 1));

  GcfRecipe lowpass = warped (GCF_SHAPE_LOWPASS, 1, 2, 0);
  g_autoptr (GcfTaps) wide = build_taps (&lowpass, NULL);
  g_assert_cmpfloat_with_epsilon (creal (response_at (wide, 0, 0.05, 0)), 0.5, 1e-3);
  g_assert_cmpfloat_with_epsilon (creal (response_at (wide, 0, 0, 0.1)), 0.5, 1e-3);
}

/* Pixels that are twice as wide as high take half as many across, however the disc is turned. */
static void
test_pixel_aspect (void)
{
  GcfRecipe automatic = warped (GCF_SHAPE_DISC, 1, 0, 40),
            plain = warped (GCF_SHAPE_DISC, 1, 0.5, 0);

  automatic.pixel_aspect = 2;
  plain.pixel_aspect = 3;
  assert_same (&automatic, &plain, NULL);
}

static void
test_anchor_of_a_shape (void)
{
  GcfRecipe recipe = warped (GCF_SHAPE_MOTION, 0.25, 1, 90);

  recipe.anchor_x = 16;
  g_autoptr (GcfTaps) taps = build_taps (&recipe, NULL);
  assert_size (taps, 1, 5);
  g_assert_cmpint (taps->anchor_y, ==, 0);
}

static void
test_refusals (void)
{
  g_autoptr (GcfTaps) given = make_random_taps (9, 9, 1);
  GcfRecipe recipe = warped (GCF_SHAPE_DISC, 1001, 1, 0);

  assert_refused (&recipe, given, GCF_ERROR_LIMIT, "9009x9009, past the limit of 8192");
  assert_refused (&recipe, NULL, GCF_ERROR_LIMIT, "kernel-scale");
  recipe.scale = recipe.aspect = G_MAXDOUBLE;
  assert_refused (&recipe, given, GCF_ERROR_LIMIT, "kernel-scale");
  recipe.scale = -1;
  assert_refused (&recipe, given, GCF_ERROR_SETTINGS, "kernel-scale=-1");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/kernel/warp/by-hand", test_by_hand);
  g_test_add_func ("/kernel/warp/areas", test_areas);
  g_test_add_func ("/kernel/warp/empty-parts", test_empty_parts);
  g_test_add_func ("/kernel/warp/shapes-are-redrawn", test_shapes_are_redrawn);
  g_test_add_func ("/kernel/warp/shapes-are-stretched", test_shapes_are_stretched);
  g_test_add_func ("/kernel/warp/pixel-aspect", test_pixel_aspect);
  g_test_add_func ("/kernel/warp/anchor-of-a-shape", test_anchor_of_a_shape);
  g_test_add_func ("/kernel/warp/refusals", test_refusals);
  return g_test_run ();
}
