/* Times what an animated kernel costs the processor for each frame: building it, halving it for
 * 4:2:0 chroma and looking for the factors of both. The yardstick is a plain copy of the finished
 * taps. */
#include "lib/kernel/factors.h"
#include "tests/kernel/checks.h"

#include <stdlib.h>
#include <time.h>

#define ROUNDS 101
#define REPEATS 4

static int
compare_times (const void *a, const void *b)
{
  return (*(const gint64 *) a > *(const gint64 *) b) - (*(const gint64 *) a < *(const gint64 *) b);
}

static gdouble
median_microseconds (gint64 *times)
{
  qsort (times, ROUNDS, sizeof *times, compare_times);
  const gint64 median = times[ROUNDS / 2];
  return (gdouble) median * G_USEC_PER_SEC / CLOCKS_PER_SEC / REPEATS;
}

static GcfTaps *
prepare (const GcfRecipe *recipe, const GcfTaps *given)
{
  GcfTaps *taps = gcf_recipe_build (recipe, given, 0, NULL);
  g_autoptr (GcfTaps) chroma = gcf_taps_for_channel (taps, 0, 1, 1, NULL);

  g_free (gcf_factors_find (taps));
  g_free (gcf_factors_find (chroma));
  return taps;
}

static void
report (const gchar *name, const GcfRecipe *recipe, const GcfTaps *given)
{
  g_autoptr (GcfTaps) taps = prepare (recipe, given);
  gint64 builds[ROUNDS], copies[ROUNDS];

  for (gint round = 0; round < ROUNDS; round++) {
    const gint64 start = clock ();
    for (gint i = 0; i < REPEATS; i++)
      gcf_taps_unref (prepare (recipe, given));
    const gint64 built = clock ();
    for (gint i = 0; i < REPEATS; i++)
      gcf_taps_unref (make_taps (taps->width, taps->height, taps->n_planes, taps->values));
    builds[round] = built - start;
    copies[round] = clock () - built;
  }
  g_print ("| %s | %dx%d | %.0f | %.0f |\n", name, taps->width, taps->height,
      median_microseconds (builds), median_microseconds (builds) / median_microseconds (copies));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_print ("| kernel | taps | microseconds | copies |\n| --- | --- | --- | --- |\n");

  GcfRecipe recipe = recipe_of_shape (GCF_SHAPE_DISC);
  recipe.radius = 100;
  recipe.sigma = 25;
  report ("disc", &recipe, NULL);
  recipe.shape = GCF_SHAPE_POLYGON;
  report ("polygon", &recipe, NULL);
  recipe.shape = GCF_SHAPE_GAUSSIAN;
  report ("gaussian", &recipe, NULL);

  /* Noise is the worst case, since flat areas are skipped. */
  g_autoptr (GcfTaps) picture = make_random_taps (255, 255, 1);
  static const gdouble scales[] = { 0.3, 0.9, 2.1 };
  for (gsize i = 0; i < 2 * G_N_ELEMENTS (scales); i++) {
    recipe.scale = scales[i / 2];
    recipe.rotation = i % 2 ? 30 : 0;
    g_autofree gchar *name =
        g_strdup_printf ("255x255 noise, scale %g, rotation %g", recipe.scale, recipe.rotation);
    report (name, &recipe, picture);
  }
  return 0;
}
