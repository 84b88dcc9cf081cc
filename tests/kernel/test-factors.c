/* Taps as sums of columns times rows. */
#include "lib/kernel/factors.h"
#include "tests/kernel/checks.h"

static GcfTaps *
make_sum_of_terms (gint width, gint height, gint rank)
{
  GcfTaps *taps = make_taps (width, height, 1, NULL);

  for (gint term = 0; term < rank; term++) {
    g_autoptr (GcfTaps) row = make_random_taps (width, 1, 1);
    g_autoptr (GcfTaps) column = make_random_taps (1, height, 1);

    for (gint i = 0; i < width * height; i++)
      taps->values[i] += (column->values[i / width] - 0.5) * (row->values[i % width] - 0.5);
  }
  return taps;
}

/* Routes take their error bounds from the magnitude, the residues and the rows' range. */
static void
assert_describes (const GcfFactors *factors, const GcfTaps *taps)
{
  gdouble magnitude = 0, residues[GCF_MAX_RANK] = { 0 };

  for (gint y = 0; y < taps->height; y++) {
    for (gint x = 0; x < taps->width; x++) {
      gdouble rest = gcf_taps_row (taps, 0, y)[x];

      magnitude += fabs (rest);
      for (gint term = 0; term < factors->rank; term++) {
        g_assert_cmpfloat (fabs (factors->rows[term][x]), <=, 1);
        rest -= factors->columns[term][y] * factors->rows[term][x];
        residues[term] += fabs (rest);
      }
    }
  }
  g_assert_cmpfloat_with_epsilon (factors->magnitude, magnitude, EXACT * magnitude);
  for (gint term = 0; term < factors->rank; term++)
    g_assert_cmpfloat_with_epsilon (factors->residues[term], residues[term], EXACT * magnitude);
}

static void
assert_rank (const GcfTaps *taps, gint rank)
{
  g_autofree GcfFactors *factors = gcf_factors_find (taps);

  g_assert (factors);
  g_assert_cmpint (factors->rank, ==, rank);
  g_assert_cmpfloat (factors->residues[rank - 1], <=, 1e-7 * factors->magnitude);
  assert_describes (factors, taps);
}

static void
test_ranks (void)
{
  static const gint sizes[][2] = { { 9, 12 }, { 19, 19 }, { 20, 64 }, { 301, 11 } };

  for (gsize i = 0; i < G_N_ELEMENTS (sizes); i++) {
    for (gint rank = 1; rank <= GCF_MAX_RANK; rank++) {
      g_autoptr (GcfTaps) taps = make_sum_of_terms (sizes[i][0], sizes[i][1], rank);

      assert_rank (taps, rank);
    }
  }
}

static void
test_lines (void)
{
  g_autoptr (GcfTaps) point = make_taps (1, 1, 1, VALUES (-3));
  g_autoptr (GcfTaps) row = make_random_taps (1000, 1, 1);
  g_autoptr (GcfTaps) column = make_random_taps (1, 1000, 1);

  assert_rank (point, 1);
  assert_rank (row, 1);
  assert_rank (column, 1);
}

static void
test_shapes (void)
{
  static const struct {
    GcfShape shape;
    gint rank;
  } shapes[] = { { GCF_SHAPE_BOX, 1 }, { GCF_SHAPE_GAUSSIAN, 1 }, { GCF_SHAPE_SHARPEN, 2 },
    { GCF_SHAPE_LAPLACIAN_OF_GAUSSIAN, 3 } };

  for (gsize i = 0; i < G_N_ELEMENTS (shapes); i++) {
    GcfRecipe recipe = recipe_of_shape (shapes[i].shape);

    recipe.radius = 20.5;
    recipe.sigma = 5;

    g_autoptr (GcfTaps) taps = build_taps (&recipe, NULL);
    g_autoptr (GcfTaps) chroma = gcf_taps_for_channel (taps, 0, 1, 1, NULL);
    assert_rank (taps, shapes[i].rank);
    assert_rank (chroma, shapes[i].rank);
  }
}

static void
test_spike (void)
{
  for (gint beside = 0; beside < 2; beside++) {
    g_autoptr (GcfTaps) taps = make_sum_of_terms (21, 12, 1);

    taps->anchor_x = 3;
    taps->anchor_y = 11;
    gcf_taps_row (taps, 0, 11)[3 + beside] += 2.5;
    assert_rank (taps, 2);

    g_autofree GcfFactors *factors = gcf_factors_find (taps);
    g_assert_cmpfloat_with_epsilon (factors->spike, beside ? 0 : 2.5, EXACT);
  }
}

/* As a file of float32, or of a few decimals, would leave it. */
static void
test_rounded (void)
{
  g_autoptr (GcfTaps) taps = make_sum_of_terms (31, 31, 1);

  for (gint i = 0; i < 31 * 31; i++)
    taps->values[i] = (gfloat) taps->values[i];
  assert_rank (taps, 1);

  for (gint i = 0; i < 31 * 31; i++)
    taps->values[i] = round (taps->values[i] * 1e5) / 1e5;

  g_autofree GcfFactors *factors = gcf_factors_find (taps);
  g_assert (factors);
  assert_describes (factors, taps);
  g_assert_cmpfloat (factors->residues[0], >, 1e-7 * factors->magnitude);
  g_assert_cmpfloat (factors->residues[0], <, 1e-3 * factors->magnitude);
}

/* The first look is at a grid of the taps, which does not hold the corner. */
static void
test_every_tap_counts (void)
{
  g_autoptr (GcfTaps) taps = make_sum_of_terms (101, 101, 1);

  taps->values[0] += 0.01;
  assert_rank (taps, 2);
}

/* That grid may hold nothing but zeros. */
static void
test_sparse (void)
{
  g_autoptr (GcfTaps) echo = make_taps (101, 1, 1, NULL);

  echo->values[0] = echo->values[100] = 0.5;
  assert_rank (echo, 1);
}

static void
test_none (void)
{
  GcfRecipe recipe = recipe_of_shape (GCF_SHAPE_DISC);

  recipe.radius = 15;

  g_autoptr (GcfTaps) disc = build_taps (&recipe, NULL);
  g_autoptr (GcfTaps) noise = make_random_taps (40, 40, 1);
  g_autoptr (GcfTaps) zeros = make_taps (3, 2, 1, NULL);
  g_assert_null (gcf_factors_find (disc));
  g_assert_null (gcf_factors_find (noise));
  g_assert_null (gcf_factors_find (zeros));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/kernel/factors/ranks", test_ranks);
  g_test_add_func ("/kernel/factors/lines", test_lines);
  g_test_add_func ("/kernel/factors/shapes", test_shapes);
  g_test_add_func ("/kernel/factors/spike", test_spike);
  g_test_add_func ("/kernel/factors/rounded", test_rounded);
  g_test_add_func ("/kernel/factors/every-tap-counts", test_every_tap_counts);
  g_test_add_func ("/kernel/factors/sparse", test_sparse);
  g_test_add_func ("/kernel/factors/none", test_none);
  return g_test_run ();
}
