/* Walks every route that a back end lists, between every pair of ends, and holds it to direct sums
 * in double. A new route is walked as soon as it is listed. `-m slow` takes ten times the scenes,
 * `-r /cuda/64-kib` is one
 * back end alone, and --verbose names each run before it starts. */
#include "lib/plan/planner.h"
#include "tests/backends/answer.h"
#include "tests/backends/run.h"

/* The documented bounds, as parts of the sum of |k| times the largest input: a 16-bit code at a sum
 * of 8, and that of linear light. */
#define ACCURACY (1.0 / 65535 / 8)
#define LIGHT_ACCURACY 1e-5

#define MAX_FAULTS 12

/* Every scene takes each path's cheapest size, in all its variants. The other sizes are many, so a
 * trial takes each width and each height at most once for a pair of ends and a type of sample. */
typedef enum {
  SOME_SIZES,
  CHEAPEST_SIZE,
  ALL_SIZES,
} Sizes;

typedef struct {
  const gchar *name;
  SceneLimits limits;
  gint n_scenes;
  Sizes sizes;
  gboolean circular;
  const gchar *on_cpu, *on_cuda; /* paths that must be among those that are offered */
} Trial;

typedef struct {
  GcfBackend *backend;
  const Trial *trial;
  GHashTable *tried; /* the routes and ends so far, as text */
  gint n_runs[GCF_PATH_STAGED + 1], n_faults;

  guint32 seed;
  Scene *scene;
  Answer answer;
  GcfImage input, filtered, output;
} Walk;

static void
announce (const Walk *walk, const gchar *what)
{
  if (g_test_verbose ())
    g_test_message ("Seed %u, %s: %s", walk->seed, walk->scene->description, what);
}

/* Takes @fault, which may be NULL. */
static void
report (Walk *walk, const gchar *what, gchar *fault)
{
  if (fault) {
    g_test_message ("Seed %u, %s: %s: %s", walk->seed, walk->scene->description, what, fault);
    g_test_fail ();
    walk->n_faults++;
  }
  g_free (fault);
}

static void
append_route (GString *text, const GcfRoute *route)
{
  g_string_append_printf (text, "%s %dx%d (%#x) ", gcf_path_name (route->path), route->size_x,
      route->size_y, (guint) route->variant);
}

static void
try_routes (Walk *walk, gboolean unpacks, gboolean packs)
{
  Scene *scene = walk->scene;
  g_autoptr (GString) what = g_string_new (NULL);

  for (gint i = 0; i < scene->n_groups; i++) {
    append_route (what, &scene->groups[i].route);
    walk->n_runs[scene->groups[i].route.path]++;
  }
  g_string_append_printf (
      what, "from %s to %s", unpacks ? "pixels" : "an image", packs ? "pixels" : "an image");
  announce (walk, what->str);

  scene_wipe (scene, &walk->output);
  run_convolve (walk->backend, scene, unpacks ? NULL : &walk->input, packs ? NULL : &walk->output,
      packs ? &scene->pixels.target : NULL);
  report (walk, what->str,
      packs ? answer_check_packed (&walk->answer, &scene->pixels.target)
            : answer_check_filtered (&walk->answer, &walk->output));
}

/* The cheapest of @path; or if there is none, of any that convolve() takes. May be NULL. */
static const GcfRoute *
find_cheapest (const GArray *routes, GcfPath path)
{
  const GcfRoute *best = NULL;

  for (guint i = 0; i < routes->len; i++) {
    const GcfRoute *route = &g_array_index (routes, GcfRoute, i);
    const gint preference = best ? (route->path == path) - (best->path == path) : 1;

    if (route->path != GCF_PATH_STAGED &&
        (preference > 0 || (preference == 0 && route->cost < best->cost)))
      best = route;
  }
  return best;
}

static gboolean
is_due (Walk *walk, const GArray *routes, const GcfRoute *route, gint ends)
{
  const GcfRoute *cheapest = find_cheapest (routes, route->path);

  if (route->path == GCF_PATH_STAGED)
    return FALSE;
  if (route->size_x == cheapest->size_x && route->size_y == cheapest->size_y)
    return TRUE;
  if (walk->trial->sizes == CHEAPEST_SIZE ||
      (walk->trial->sizes == SOME_SIZES && (route - cheapest + walk->seed + ends) % 61 != 0))
    return FALSE;

  const gint type = walk->scene->pixels.layout.format.type;
  const gboolean new_width = g_hash_table_add (
      walk->tried, g_strdup_printf ("%d %d %d x %d", route->path, ends, type, route->size_x));
  const gboolean new_height = g_hash_table_add (
      walk->tried, g_strdup_printf ("%d %d %d y %d", route->path, ends, type, route->size_y));
  return new_width || new_height;
}

static void
walk_ends (Walk *walk, gboolean unpacks, gboolean packs)
{
  Scene *scene = walk->scene;
  g_autoptr (GPtrArray) lists = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);

  for (gint i = 0; i < scene->n_groups; i++) {
    g_ptr_array_add (lists, list_routes (walk->backend, scene, &scene->groups[i], unpacks, packs));
    if (!find_cheapest (lists->pdata[i], GCF_PATH_DIRECT)) {
      g_assert_true (unpacks || packs);
      return;
    }
  }

  /* The other groups keep to the same path where they can, as they may then share a launch. */
  for (gint leader = 0; leader < scene->n_groups; leader++) {
    const GArray *routes = lists->pdata[leader];

    for (guint n = 0; n < routes->len && walk->n_faults < MAX_FAULTS; n++) {
      const GcfRoute *route = &g_array_index (routes, GcfRoute, n);

      if (!is_due (walk, routes, route, 2 * unpacks + packs))
        continue;
      for (gint i = 0; i < scene->n_groups; i++)
        take_route (walk->backend, &scene->groups[i],
            i == leader ? route : find_cheapest (lists->pdata[i], route->path));
      try_routes (walk, unpacks, packs);
    }
  }
}

static void
walk_routes (Walk *walk)
{
  Scene *scene = walk->scene;

  announce (walk, "unpack and pack");
  run_unpack (walk->backend, scene, &walk->output);
  report (walk, "unpack", answer_check_unpacked (&walk->answer, &walk->output));
  run_pack (walk->backend, scene, &walk->filtered, &scene->pixels.target);
  report (walk, "pack", answer_check_packed (&walk->answer, &scene->pixels.target));

  for (gint ends = 0; ends < 4; ends++)
    walk_ends (walk, ends / 2, ends % 2);
}

static void
walk_staged (Walk *walk)
{
  announce (walk, "staged");
  run_staged (
      walk->backend, walk->scene, walk->trial->limits.axes, walk->trial->circular, &walk->output);
  report (walk, "staged", answer_check_filtered (&walk->answer, &walk->output));
  walk->n_runs[GCF_PATH_STAGED]++;
}

static void
check_offers (const Walk *walk)
{
  const gboolean on_cpu = walk->backend->funcs->kind == GCF_BACKEND_CPU;
  const gchar *wanted = on_cpu ? walk->trial->on_cpu : walk->trial->on_cuda;

  for (GcfPath path = 0; wanted && path <= GCF_PATH_STAGED; path++) {
    const gboolean needs_ampere =
        path == GCF_PATH_TENSOR || path == GCF_PATH_SWEEP || path == GCF_PATH_LOW_RANK;

    if (strstr (wanted, gcf_path_name (path)) && walk->n_runs[path] == 0 &&
        !(needs_ampere && g_getenv ("GST_CUFFT_TEST_TURING")))
      g_test_fail_printf ("The path %s was never offered", gcf_path_name (path));
  }
}

static void
walk_scenes (GcfBackend *backend, const Trial *trial, void (*walk_scene) (Walk *))
{
  const guint32 first_seed = g_str_hash (g_test_get_path ()) % 100000;
  const guint32 end_seed = first_seed + trial->n_scenes * (g_test_slow () ? 10 : 1);
  g_autoptr (GHashTable) tried = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GString) tally = g_string_new (NULL);
  Walk walk = { backend, trial, tried };

  for (walk.seed = first_seed; walk.seed < end_seed && walk.n_faults < MAX_FAULTS; walk.seed++) {
    g_autoptr (Scene) scene = walk.scene = scene_new (walk.seed, trial->limits);
    const gboolean as_inverted = walk.seed % 3 == 0;

    if (trial->circular)
      scene->pixels.layout.border = GCF_BORDER_WRAP;
    walk.answer = answer_for (scene, scene->pixels.layout.linear ? LIGHT_ACCURACY : ACCURACY);
    walk.input =
        as_inverted ? scene_new_unscaled (scene, &walk.answer.unpacked) : walk.answer.unpacked;
    walk.filtered =
        as_inverted ? scene_new_unscaled (scene, &walk.answer.filtered) : walk.answer.filtered;
    walk.output = scene_new_floats (scene);
    walk_scene (&walk);
  }

  for (GcfPath path = 0; path <= GCF_PATH_STAGED; path++) {
    if (walk.n_runs[path] > 0)
      g_string_append_printf (tally, " %d %s", walk.n_runs[path], gcf_path_name (path));
  }
  g_test_message ("Runs:%s", tally->str);
  g_assert_cmpuint (tally->len, >, 0);
  check_offers (&walk);
}

static void
test_routes (GcfBackend *backend, gconstpointer trial)
{
  walk_scenes (backend, trial, walk_routes);
}

static void
test_staged (GcfBackend *backend, gconstpointer trial)
{
  walk_scenes (backend, trial, walk_staged);
}

int
main (int argc, char **argv)
{
  /* Any 16 scenes in a row have all the formats. */
  static const Trial trials[] = {
    { "tiny", { 9, 9, .all_light = TRUE }, 48 },
    { "small-kernels", { 200, 9, .all_light = TRUE }, 48 },
    { "dense", { 100, 44, .all_light = TRUE }, 32, .on_cpu = "direct tiles passes",
        .on_cuda = "direct tensor tiles passes" },
    { "separable", { 150, 34, KERNEL_SEPARABLE }, 32, .on_cpu = "separable",
        .on_cuda = "separable sweep lowrank" },
    { "box", { 100, 24, KERNEL_BOX, .all_light = TRUE }, 16, .on_cpu = "box" },
    { "bell", { 150, 90, KERNEL_BELL }, 32, CHEAPEST_SIZE },
    { "low-rank", { 100, 50, KERNEL_LOW_RANK }, 32, .on_cuda = "lowrank" },
    { "sharpen", { 150, 34, KERNEL_SHARPEN }, 32, .on_cuda = "sweep" },
    { "large-kernels", { 24, 300, KERNEL_SEPARABLE }, 16 },
    { "long-rows", { 300, 600, KERNEL_SEPARABLE, GCF_AXES_ROWS }, 16, CHEAPEST_SIZE },
    { "long-columns", { 300, 600, KERNEL_SEPARABLE, GCF_AXES_COLUMNS }, 16, CHEAPEST_SIZE },
    { "large-frames", { 700, 5, KERNEL_SEPARABLE, .largest = TRUE, .harsh = TRUE }, 4,
        CHEAPEST_SIZE },
    { "every-size", { 70, 3, .largest = TRUE, .harsh = TRUE }, 16, ALL_SIZES },
    { "harsh-sharpen", { 100, 21, KERNEL_SHARPEN, .harsh = TRUE }, 48, CHEAPEST_SIZE },
    { "harsh-lossy", { 100, 21, KERNEL_LOSSY, .harsh = TRUE }, 48, CHEAPEST_SIZE },
    { "harsh-lossy-separable", { 100, 31, KERNEL_LOSSY_SEPARABLE, .harsh = TRUE }, 48,
        CHEAPEST_SIZE },
    { "harsh-nearly-separable", { 100, 21, KERNEL_NEARLY_SEPARABLE, .harsh = TRUE }, 32,
        CHEAPEST_SIZE },
  };

  /* Each new size costs the GPU two plans. */
  static const Trial staged_trials[] = {
    { "staged-both", { 40, 20, .all_light = TRUE }, 16 },
    { "staged-rows", { 40, 40, .axes = GCF_AXES_ROWS }, 3 },
    { "staged-columns", { 40, 40, .axes = GCF_AXES_COLUMNS }, 3 },
    { "staged-circular", { 40, 20 }, 3, .circular = TRUE },
  };

  g_test_init (&argc, &argv, NULL);
  g_test_set_nonfatal_assertions ();
  for (gsize i = 0; i < G_N_ELEMENTS (trials); i++)
    add_for_backends (trials[i].name, test_routes, &trials[i]);
  for (gsize i = 0; i < G_N_ELEMENTS (staged_trials); i++)
    add_for_backends (staged_trials[i].name, test_staged, &staged_trials[i]);
  return g_test_run ();
}
