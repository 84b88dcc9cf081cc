#include "tests/kernel/checks.h"

#include <string.h>

#define FRAME_WIDTH 4

GcfTaps *
make_taps (gint width, gint height, gint n_planes, const gdouble *values)
{
  GcfTaps *taps = gcf_taps_new (width, height, n_planes, NULL);

  g_assert_nonnull (taps);
  if (values)
    memcpy (taps->values, values, gcf_taps_plane_size (taps) * n_planes * sizeof *values);
  return taps;
}

GcfTaps *
make_random_taps (gint width, gint height, gint n_planes)
{
  GcfTaps *taps = make_taps (width, height, n_planes, NULL);

  for (gsize i = 0; i < gcf_taps_plane_size (taps) * n_planes; i++)
    taps->values[i] = g_test_rand_double ();
  taps->anchor_x = g_test_rand_int_range (0, width);
  taps->anchor_y = g_test_rand_int_range (0, height);
  return taps;
}

GcfRecipe
recipe_of_shape (GcfShape shape)
{
  GcfRecipe recipe = GCF_RECIPE_DEFAULTS;

  recipe.shape = shape;
  return recipe;
}

/* A measured axis holds the built one, with at most @slack taps to spare. */
static void
assert_axis_holds (gint size, gint anchor, gint built_size, gint built_anchor, gint slack)
{
  g_assert_cmpint (anchor, >=, built_anchor);
  g_assert_cmpint (size - anchor, >=, built_size - built_anchor);
  g_assert_cmpint (size, <=, built_size + slack);
}

GcfTaps *
build_taps (const GcfRecipe *recipe, const GcfTaps *given)
{
  g_autoptr (GError) error = NULL;
  GcfTaps *taps = gcf_recipe_build (recipe, given, FRAME_WIDTH, &error);

  g_assert_no_error (error);
  g_assert_nonnull (taps);

  /* Only what a rotation trims off a picture is not known beforehand. */
  const gint slack = given && recipe->rotation != 0 ? MAX (taps->width, taps->height) : 0;
  GcfTaps size;
  g_assert_true (gcf_recipe_measure (recipe, given, FRAME_WIDTH, &size, NULL));
  g_assert_null (size.values);
  g_assert_cmpint (size.n_planes, >=, taps->n_planes);
  assert_axis_holds (size.width, size.anchor_x, taps->width, taps->anchor_x, slack);
  assert_axis_holds (size.height, size.anchor_y, taps->height, taps->anchor_y, slack);
  return taps;
}

gdouble
tap_at (const GcfTaps *taps, gint dx, gint dy)
{
  const gint x = taps->anchor_x + dx, y = taps->anchor_y + dy;

  if (x < 0 || x >= taps->width || y < 0 || y >= taps->height)
    return 0;
  return gcf_taps_row (taps, 0, y)[x];
}

double complex
response_at (const GcfTaps *taps, gint plane, gdouble fx, gdouble fy)
{
  double complex sum = 0;

  for (gint y = 0; y < taps->height; y++) {
    for (gint x = 0; x < taps->width; x++) {
      const gdouble cycles = fx * (x - taps->anchor_x) + fy * (y - taps->anchor_y);
      sum += gcf_taps_row (taps, plane, y)[x] * cexp (-2 * G_PI * I * cycles);
    }
  }
  return sum;
}

void
assert_size (const GcfTaps *taps, gint width, gint height)
{
  g_assert_cmpint (taps->width, ==, width);
  g_assert_cmpint (taps->height, ==, height);
}

void
assert_values (const GcfTaps *taps, gint width, gint height, const gdouble *values)
{
  assert_size (taps, width, height);
  for (gsize i = 0; i < gcf_taps_plane_size (taps) * taps->n_planes; i++)
    g_assert_cmpfloat_with_epsilon (taps->values[i], values[i], EXACT);
}

void
assert_error_says (const GError *error, GcfError code, const gchar *words)
{
  g_assert_error (error, GCF_ERROR, (gint) code);
  if (!strstr (error->message, words))
    g_error ("\"%s\" does not say \"%s\"", error->message, words);
}

void
assert_refused (const GcfRecipe *recipe, const GcfTaps *given, GcfError code, const gchar *words)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (gcf_recipe_build (recipe, given, FRAME_WIDTH, &error));
  assert_error_says (error, code, words);
}
