/* What the planner chooses when nothing is forced. No frame is filtered, so any size is cheap. */
#include "lib/cpu/backend.h"
#include "lib/plan/groups.h"
#include "lib/plan/planner.h"
#include "tests/backends/run.h"
#include "tests/engine/stream.h"

#include <complex.h>

typedef struct {
  GcfLayout layout;
  GcfEnds offered;
  GcfPlan plan;
  GcfTaps *taps[GCF_MAX_CHANNELS];
  GPtrArray *factors;
} Choice;

static Choice *
choose (GcfBackend *backend, const GcfFormat *format, const GcfUnpacking *unpacking,
    gboolean dithers, GcfKernel *kernel)
{
  Choice *choice = g_new0 (Choice, 1);
  GcfPlanner planner;

  gcf_layout_init (&choice->layout, format, unpacking, FALSE);
  choice->offered = (GcfEnds){ &choice->layout, TRUE, TRUE, dithers, .gain = 1 };
  choice->factors = g_ptr_array_new_with_free_func (g_free);
  g_assert_true (
      gcf_chain_make_taps ((GcfChain){ &kernel, 1 }, &choice->layout, choice->taps, NULL));
  choice->plan.n_groups =
      gcf_groups_fill (choice->plan.groups, &choice->layout, choice->taps, choice->factors);
  gcf_planner_init (&planner, backend, NULL);
  gcf_planner_choose (&planner, &choice->offered, &choice->plan);
  return choice;
}

static void
choice_free (Choice *choice)
{
  for (gint i = 0; i < choice->layout.n_channels; i++)
    gcf_taps_unref (choice->taps[i]);
  g_ptr_array_unref (choice->factors);
  g_free (choice);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Choice, choice_free)

/* Dense and random, unless @shape is another than the identity. */
static GcfKernel *
new_kernel (GcfShape shape, gint side)
{
  GcfRecipe recipe = GCF_RECIPE_DEFAULTS;

  if (shape == GCF_SHAPE_IDENTITY)
    return new_random_kernel (side, side, 1, 1);
  recipe.shape = shape;
  recipe.radius = (side - 1) / 2.0;
  recipe.sigma = recipe.radius / 4;

  g_autoptr (GcfTaps) taps = gcf_recipe_build (&recipe, NULL, 0, NULL);
  return gcf_kernel_new (taps);
}

#define DENSE GCF_SHAPE_IDENTITY

/* Where one family of paths wins on any processor or card. Closer calls are the benchmarks'. */
static void
test_clear_cases (GcfBackend *backend, gconstpointer data)
{
  static const struct {
    GcfShape shape;
    gint side;
    const gchar *paths[2]; /* by GcfBackendKind */
  } cases[] = {
    { DENSE, 3, { "direct", "direct tensor" } },
    { GCF_SHAPE_GAUSSIAN, 9, { "separable", "separable tensor sweep" } },
    { GCF_SHAPE_BOX, 31, { "box", "sweep tiles" } },
    { GCF_SHAPE_BOX, 201, { "box", "lowrank passes" } },
    { DENSE, 31, { "tiles", "tiles passes" } },
    { GCF_SHAPE_DISC, 63, { "tiles", "tiles passes" } },
    { DENSE, 511, { "passes", "passes" } },
  };
  const GcfFormat format = scene_format ("GRAY8", 3840, 2160);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GcfKernel) kernel = new_kernel (cases[i].shape, cases[i].side);
    g_autoptr (Choice) choice = choose (backend, &format, &(GcfUnpacking){ 0 }, FALSE, kernel);
    const gchar *wanted = cases[i].paths[backend->funcs->kind];
    const GcfPlan *plan = &choice->plan;

    if (!strstr (wanted, gcf_path_name (plan->groups->route.path)) || !plan->unpacks ||
        !plan->packs) {
      g_test_message ("Case %zu takes %s with %d ends folded in, not %s with both.", i, plan->path,
          plan->unpacks + plan->packs, wanted);
      g_test_fail ();
    }
  }
}

/* The taps that a folded transform of @length loses with all but @n_kept frequencies: the sum of
 * their magnitudes, which is what the worst picture makes of them. */
static gdouble
sum_lost_taps (const GcfTaps *taps, gint length, gint n_kept)
{
  g_autofree double complex *lost = g_new0 (double complex, 2 * length);
  gdouble sum = 0;

  for (gint k = n_kept / 2; k < length - n_kept / 2; k++) {
    const gdouble step = 2 * G_PI * (k - 0.25) / length;
    double complex response = 0;

    for (gint i = 0; i < taps->width * taps->height; i++) {
      const gint row = i / taps->width;

      response += taps->values[i] * cexp (-I * step * row);
    }
    for (gint y = 0; y < 2 * length; y++)
      lost[y] += response * cexp (I * step * y) / length;
  }
  for (gint y = 0; y < 2 * length; y++)
    sum += fabs (creal (lost[y]));
  return sum;
}

static void
test_wide_blurs_drop_frequencies (void)
{
  const GcfFormat codes = scene_format ("GRAY8", 1920, 1080);
  const GcfFormat floats = scene_format ("float RGB", 1920, 1080);
  GcfBackend *backend = gcf_cpu_backend_new (1, NULL);

  for (gint side = 41; side < 200; side += 50) {
    g_autoptr (GcfKernel) kernel = new_kernel (GCF_SHAPE_GAUSSIAN, side);
    g_autoptr (Choice) rounded = choose (backend, &codes, &(GcfUnpacking){ 0 }, FALSE, kernel);
    g_autoptr (Choice) exact = choose (backend, &floats, &(GcfUnpacking){ 0 }, FALSE, kernel);
    const GcfRoute *route = &rounded->plan.groups->route;

    g_assert_cmpint (route->variant, >, 0);
    g_assert_cmpfloat (
        255 * sum_lost_taps (rounded->taps[0], route->size_y / 2, route->variant), <=, 0.375);
    g_assert_cmpint (exact->plan.groups->route.variant, ==, 0);
  }
  backend->funcs->free (backend);
}

static gdouble
price_conversions (GcfBackend *backend, const Choice *choice, gboolean unpacks, gboolean packs)
{
  return (!unpacks + !packs) * backend->funcs->price_conversion (backend, &choice->layout);
}

static gdouble
price_staged (GcfBackend *backend, const Choice *choice)
{
  GcfEnds ends = choice->offered;

  ends.unpacks = backend->funcs->reads_pixels (&choice->layout);
  ends.packs = FALSE;

  gdouble cost = price_conversions (backend, choice, ends.unpacks, FALSE);
  for (gint i = 0; i < choice->plan.n_groups; i++) {
    g_autoptr (GArray) routes = g_array_new (FALSE, FALSE, sizeof (GcfRoute));
    gint n_staged = 0;

    backend->funcs->list_routes (backend, &ends, &choice->plan.groups[i], routes);
    for (guint n = 0; n < routes->len; n++) {
      if (g_array_index (routes, GcfRoute, n).path == GCF_PATH_STAGED) {
        cost += g_array_index (routes, GcfRoute, n).cost;
        n_staged++;
      }
    }
    g_assert_cmpint (n_staged, ==, 1);
  }
  return cost;
}

static void
check_not_dearer (GcfBackend *backend, const Choice *choice)
{
  const GcfPlan *plan = &choice->plan;
  const GcfFormat *format = &choice->layout.format;
  gdouble cost = price_conversions (backend, choice, plan->unpacks, plan->packs);

  for (gint i = 0; i < plan->n_groups; i++)
    cost += plan->groups[i].route.cost;
  g_assert_cmpfloat (cost, >, 0);
  g_assert_cmpfloat (cost, <=, price_staged (backend, choice) * (1 + 1e-9));

  /* Nor does any setting drop an everyday frame onto whole spectra. */
  if (format->height >= 1080 && choice->taps[0]->width < 100)
    g_assert_false (plan->staged);
}

static void
test_never_dearer_than_staged (GcfBackend *backend, gconstpointer data)
{
  static const gchar *const formats[] = { "GRAY8", "NV21", "P010", "RGBA", "float RGB",
    "swapped ARGB64" };
  static const gint sizes[][2] = { { 16, 16 }, { 640, 2 }, { 1920, 1080 } };
  static const gint sides[] = { 1, 5, 31, 95, 601 };
  static const GcfUnpacking settings[] = { { 0 }, { .linear_light = TRUE }, { .premultiply = TRUE },
    { .threshold = 0.5F, .highlight_boost = 2 } };

  for (gsize k = 0; k < G_N_ELEMENTS (sides); k++) {
    g_autoptr (GcfKernel) kernel = new_kernel (DENSE, sides[k]);

    for (gsize n = 0; n < G_N_ELEMENTS (formats) * G_N_ELEMENTS (sizes); n++) {
      const gint *size = sizes[n % G_N_ELEMENTS (sizes)];
      const GcfFormat format = scene_format (formats[n / G_N_ELEMENTS (sizes)], size[0], size[1]);

      for (gsize i = 0; i < 2 * G_N_ELEMENTS (settings) && !g_test_failed (); i++) {
        g_autoptr (Choice) choice = choose (backend, &format, &settings[i / 2], i % 2, kernel);

        check_not_dearer (backend, choice);
        if (g_test_failed ())
          g_test_message ("That was %s at %dx%d under %d taps a side, with settings %zu.",
              formats[n / G_N_ELEMENTS (sizes)], size[0], size[1], sides[k], i);
      }
    }
  }
}

/* A back end that has nothing but prices. Its direct route costs more for each end folded in. */
typedef struct {
  GcfBackend parent;
  gdouble direct, unpacking, packing, staged;
} Prices;

#define CONVERSION_PRICE 10

static void
list_priced_routes (GcfBackend *backend, const GcfEnds *ends, const GcfGroup *group, GArray *routes)
{
  const Prices *prices = (const Prices *) backend;
  const gdouble direct =
      prices->direct + ends->unpacks * prices->unpacking + ends->packs * prices->packing;
  const GcfRoute offers[] = { { GCF_PATH_TILES, 64, 64, .cost = direct + 1 },
    { GCF_PATH_DIRECT, 3, 3, .cost = direct }, { GCF_PATH_STAGED, .cost = prices->staged } };

  g_array_append_vals (routes, offers, ends->packs ? 2 : 3);
}

static gdouble
price_conversion (GcfBackend *backend, const GcfLayout *layout)
{
  return CONVERSION_PRICE;
}

static gboolean
reads_pixels (const GcfLayout *layout)
{
  return TRUE;
}

static void
test_weighs_the_ends (void)
{
  static const GcfBackendFuncs funcs = { .list_routes = list_priced_routes,
    .price_conversion = price_conversion,
    .reads_pixels = reads_pixels };
  static const struct {
    gdouble direct, unpacking, packing, staged;
    const gchar *path;
    gboolean unpacks, packs;
  } cases[] = {
    { 100, 9, 9, 500, "direct 3x3", TRUE, TRUE },
    { 100, 11, 9, 500, "direct 3x3", FALSE, TRUE },
    { 100, 9, 11, 500, "direct 3x3", TRUE, FALSE },
    { 100, 11, 11, 500, "direct 3x3", FALSE, FALSE },
    { 100, 0, 0, 91, "direct 3x3", TRUE, TRUE },
    { 100, 0, 0, 89, "staged", TRUE, FALSE },
  };
  const GcfFormat format = scene_format ("GRAY8", 64, 64);
  g_autoptr (GcfKernel) kernel = new_kernel (DENSE, 3);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    Prices prices = { { &funcs }, cases[i].direct, cases[i].unpacking, cases[i].packing,
      cases[i].staged };
    g_autoptr (Choice) choice =
        choose (&prices.parent, &format, &(GcfUnpacking){ 0 }, FALSE, kernel);

    g_assert_cmpstr (choice->plan.path, ==, cases[i].path);
    g_assert_cmpint (choice->plan.unpacks, ==, cases[i].unpacks);
    g_assert_cmpint (choice->plan.packs, ==, cases[i].packs);
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_set_nonfatal_assertions ();
  g_test_add_func ("/planner/weighs-the-ends", test_weighs_the_ends);
  g_test_add_func ("/planner/wide-blurs-drop-frequencies", test_wide_blurs_drop_frequencies);
  add_for_backends ("clear-cases", test_clear_cases, NULL);
  add_for_backends ("never-dearer-than-staged", test_never_dearer_than_staged, NULL);
  return g_test_run ();
}
