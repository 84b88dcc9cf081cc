/* kernel-background and anchor-mode, and the warnings that lead to them. */
#include "tests/kernel/checks.h"

#include <string.h>

#define SIDE 31

/* A camera's picture of a bead, in whole counts. Its noise is the same in every run. */
static GcfTaps *
make_bead (gint dx, gint dy, gdouble sigma, gdouble dark_level, gdouble noise)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  GcfTaps *taps = make_taps (SIDE, SIDE, 1, NULL);

  for (gint i = 0; i < SIDE * SIDE; i++) {
    const gint x = i % SIDE - SIDE / 2 - dx, y = i / SIDE - SIDE / 2 - dy;
    const gdouble size = sqrt (-2 * log (1 - g_rand_double (random)));
    const gdouble normal = size * cos (2 * G_PI * g_rand_double (random));

    taps->values[i] =
        rint (2000 * exp (-(x * x + y * y) / (2 * sigma * sigma)) + dark_level + noise * normal);
  }
  return taps;
}

static void
test_given_background (void)
{
  g_autoptr (GcfTaps) given = make_taps (4, 1, 1, VALUES (9, 12, 16, 10));
  GcfRecipe recipe = GCF_RECIPE_DEFAULTS;

  recipe.background = 10;
  g_autoptr (GcfTaps) taps = build_taps (&recipe, given);
  assert_values (taps, 4, 1, VALUES (0, 0.25, 0.75, 0));

  recipe.background = 16;
  assert_refused (&recipe, given, GCF_ERROR_SETTINGS, "kernel-background=16 leaves nothing");
  recipe.background = -0.5;
  assert_refused (&recipe, given, GCF_ERROR_SETTINGS, "kernel-background=-0.5 is out of range");
}

static void
test_estimated_background (void)
{
  static const gdouble noises[] = { 0, 0.5, 3 };
  GcfRecipe recipe = GCF_RECIPE_DEFAULTS;
  g_autoptr (GcfTaps) bead = make_bead (0, 0, 2, 0, 0), clean = build_taps (&recipe, bead);

  recipe.background = -1;
  for (gsize i = 0; i < G_N_ELEMENTS (noises); i++) {
    g_autoptr (GcfTaps) given = make_bead (0, 0, 2, 400, noises[i]);
    given->values[3] += 60; /* a hot pixel on the rim */
    g_autoptr (GcfTaps) taps = build_taps (&recipe, given);
    gdouble difference = 0;

    for (gint j = 0; j < SIDE * SIDE; j++)
      difference += fabs (taps->values[j] - clean->values[j]);
    g_assert_cmpfloat (difference, <, 0.003 + 0.004 * noises[i]);
  }

  /* Each plane has a level of its own, and a row's rim is its two ends. */
  g_autoptr (GcfTaps) rows = make_taps (4, 1, 3, VALUES (1, 2, 4, 1, 5, 7, 7, 5, -2, 1, -1, -2));
  g_autoptr (GcfTaps) colour = build_taps (&recipe, rows);
  assert_values (colour, 4, 1, VALUES (0, 0.25, 0.75, 0, 0, 0.5, 0.5, 0, 0, 0.75, 0.25, 0));
}

static void
test_anchor_modes (void)
{
  const struct {
    GcfAnchorMode mode;
    gint anchor;
    gdouble background, given[8];
  } cases[] = {
    { GCF_ANCHOR_MIDDLE, 4, 0, { 5, 4, 4, 1 } },
    { GCF_ANCHOR_CENTROID, 1, 0, { 5, 4, 4, 1 } },
    { GCF_ANCHOR_PEAK, 0, 0, { 5, 4, 4, 1 } },
    { GCF_ANCHOR_PEAK, 2, 0, { 1, 9, 9, 9, 1 } },
    { GCF_ANCHOR_CENTROID, 1, 0, { -1, 0, 1 } },
    { GCF_ANCHOR_CENTROID, 4, 0, { .1, .1, .1, .1, .1, .1, .1, .1 } },
    { GCF_ANCHOR_CENTROID, 6, 9, { 9, 9, 9, 9, 9, 9, 10, 9 } },
    { GCF_ANCHOR_CENTROID, 4, 0, { 0 } },
    { GCF_ANCHOR_PEAK, 4, 0, { 0 } },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GcfTaps) row = make_taps (8, 1, 1, cases[i].given),
                        column = make_taps (1, 8, 1, cases[i].given);
    GcfRecipe recipe = GCF_RECIPE_DEFAULTS;
    recipe.anchor_mode = cases[i].mode;
    recipe.background = cases[i].background;
    g_autoptr (GcfTaps) across = build_taps (&recipe, row), down = build_taps (&recipe, column);

    g_assert_cmpint (across->anchor_x, ==, cases[i].anchor);
    g_assert_cmpint (down->anchor_y, ==, cases[i].anchor);

    recipe.anchor_x = 7;
    g_autoptr (GcfTaps) fixed = build_taps (&recipe, row);
    g_assert_cmpint (fixed->anchor_x, ==, 7);
  }
}

/* A file may put the middle outside the taps. Anchors that are given still count in the taps. */
static void
test_shifted_middle (void)
{
  g_autoptr (GcfTaps) given = make_taps (2, 1, 1, VALUES (0.25, 0.75));
  GcfRecipe recipe = GCF_RECIPE_DEFAULTS;

  given->middle_shift_x = -2.5;
  given->middle_shift_y = 1;
  g_autoptr (GcfTaps) taps = build_taps (&recipe, given);
  assert_values (taps, 4, 2, VALUES (0, 0, 0.25, 0.75, 0, 0, 0, 0));
  g_assert_cmpfloat (tap_at (taps, 2, -1), ==, 0.25);

  given->middle_shift_x = 1e9;
  assert_refused (&recipe, given, GCF_ERROR_LIMIT, "set anchor-x and anchor-y");
  recipe.anchor_x = recipe.anchor_y = 0;
  g_autoptr (GcfTaps) anchored = build_taps (&recipe, given);
  assert_values (anchored, 2, 1, given->values);
}

/* Takes @given. Each letter of @wanted stands for a warning: b(ackground) or a(nchor). */
static void
assert_warns (const GcfRecipe *recipe, GcfTaps *given, const gchar *wanted)
{
  g_autoptr (GPtrArray) warnings = g_ptr_array_new_with_free_func (g_free);

  gcf_recipe_check_blur (recipe, given, warnings);
  g_assert_cmpuint (warnings->len, ==, strlen (wanted));
  for (guint i = 0; i < warnings->len; i++)
    g_assert_nonnull (strstr (
        warnings->pdata[i], wanted[i] == 'b' ? "kernel-background=-1" : "anchor-mode=centroid"));
  gcf_taps_unref (given);
}

static void
test_warnings (void)
{
  GcfRecipe recipe = GCF_RECIPE_DEFAULTS;
  const GcfRecipe box = recipe_of_shape (GCF_SHAPE_BOX);

  assert_warns (&recipe, make_bead (0, 0, 2, 0, 3), "");
  assert_warns (&recipe, make_bead (0, 0, 10, 0, 0), "");
  assert_warns (&recipe, build_taps (&box, NULL), "");
  assert_warns (&recipe, make_taps (4, 1, 1, VALUES (1, 3, 3, 1)), "");
  assert_warns (&recipe, make_bead (0, 0, 2, 20, 3), "b");
  assert_warns (&recipe, make_bead (0, 0, 2, 5000, 3), "b");
  assert_warns (&recipe, make_bead (0, -1, 2, 0, 0), "a");
  assert_warns (&recipe, make_bead (4, 2, 2, 400, 3), "ba");

  recipe.background = -1;
  assert_warns (&recipe, make_bead (4, 2, 2, 400, 3), "a");
  recipe.chosen = GCF_SETTING_ANCHOR_MODE;
  assert_warns (&recipe, make_bead (4, 2, 2, 400, 3), "");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/kernel/measured/given-background", test_given_background);
  g_test_add_func ("/kernel/measured/estimated-background", test_estimated_background);
  g_test_add_func ("/kernel/measured/anchor-modes", test_anchor_modes);
  g_test_add_func ("/kernel/measured/shifted-middle", test_shifted_middle);
  g_test_add_func ("/kernel/measured/warnings", test_warnings);
  return g_test_run ();
}
