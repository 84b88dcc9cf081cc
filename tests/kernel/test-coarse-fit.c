/* The bound on a coarse grid's error, against the kernel that each sample really gets. */
#include "lib/kernel/coarse.h"

/* Long enough for the taps and the splines on both sides of its middle. */
#define LENGTH 512

/* The weight that the sample at @to gives the one at @from, by taking the three steps in turn. */
static gdouble
follow (const gfloat *fitted, GcfCoarseAxis axis, gint from, gint to)
{
  gdouble weight = 0;

  for (gint shrunk = 0; shrunk < GCF_SPLINE_POINTS; shrunk++) {
    for (gint enlarged = 0; enlarged < GCF_SPLINE_POINTS; enlarged++) {
      const gint offset = from / axis.step + shrunk - (to / axis.step + enlarged);

      if (ABS (offset) <= axis.reach)
        weight += gcf_spline_weight (shrunk, from % axis.step, axis.step) *
            fitted[offset + axis.reach] * gcf_spline_weight (enlarged, to % axis.step, axis.step);
    }
  }
  return weight;
}

static gdouble
tap_at (const GcfTaps *taps, gint x, gint y)
{
  return x >= 0 && x < taps->width && y >= 0 && y < taps->height ? gcf_taps_row (taps, 0, y)[x] : 0;
}

/* The sum of |made - k| for the sample at (@at_x, @at_y). The errors themselves must cancel. */
static gdouble
measure (const GcfTaps *taps, const gfloat *fitted, GcfCoarseAxis axis, gint at_x, gint at_y)
{
  gdouble row[LENGTH], sum = 0, magnitude = 0;

  for (gint x = 0; x < LENGTH; x++)
    row[x] = follow (fitted, axis, x, at_x);
  for (gint y = 0; y < LENGTH; y++) {
    const gdouble down = follow (fitted + gcf_coarse_count_taps (axis.reach), axis, y, at_y);

    for (gint x = 0; x < LENGTH; x++) {
      const gdouble error =
          down * row[x] - tap_at (taps, at_x + taps->anchor_x - x, at_y + taps->anchor_y - y);

      sum += error;
      magnitude += fabs (error);
    }
  }
  g_assert_cmpfloat (fabs (sum), <, 1e-6);
  return magnitude;
}

static void
test_bound (void)
{
  static const struct {
    gdouble sigma, reach;
    gint step;
  } cases[] = { { 4, 4, 2 }, { 7.75, 4, 4 }, { 21.6, 4, 4 }, { 21.6, 4, 16 }, { 20, 1.5, 8 } };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    const gint side = (gint) (2 * cases[i].reach * cases[i].sigma), step = cases[i].step;
    g_autoptr (GcfTaps) taps = gcf_taps_new (side, side, 1, NULL);

    /* Lopsided, so that taking it the wrong way round would show. */
    taps->anchor_x -= 3;
    for (gint n = 0; n < side * side; n++) {
      const gint column = n % side, row = n / side;
      const gdouble x = (column - 0.5 * side) / cases[i].sigma,
                    y = (row - 0.5 * side) / cases[i].sigma;

      taps->values[n] =
          (1 + x / 8) * exp (-(x * x + y * y) / 2) / (2 * G_PI * cases[i].sigma * cases[i].sigma);
    }

    const GcfCoarseAxis axis = { step, (side / 2 + 3) / step + 1 };
    g_autofree GcfFactors *factors = gcf_factors_find (taps);
    g_autofree gfloat *fitted = g_new (gfloat, 2 * (gsize) gcf_coarse_count_taps (axis.reach));
    const gdouble bound = gcf_coarse_fit (taps, factors, axis, axis, fitted);
    gdouble worst = 0;

    for (gint phase = 0; phase < step; phase++)
      worst = fmax (worst, measure (taps, fitted, axis, LENGTH / 2 + phase, LENGTH / 2 + phase));
    g_assert_cmpfloat (worst, <=, bound + 1e-6);
    g_assert_cmpfloat (worst, >, bound / 2);
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/coarse-fit/bound", test_bound);
  return g_test_run ();
}
