/* Holds every path of every instruction set that this processor has to plain C. */
#include "lib/cpu/backend.h"
#include "tests/backends/plain.h"
#include "tests/backends/run.h"
#include "tests/cpu/checks.h"

#include <complex.h>

typedef struct {
  const gchar *isa;
  const gchar *title; /* how the back end's description starts; NULL if that depends on the host */
} Isa;

static const Isa isas[] = { { "baseline", NULL }, { "avx2", "AVX2" }, { "avx512", "AVX-512" } };

typedef struct {
  GcfBackend *alone, *threaded;
} Backends;

typedef struct {
  const gchar *name;
  GcfPath path;
  SceneLimits limits;
  gint n_rounds; /* through all the formats */
  gboolean circular;
} Trial;

typedef struct {
  const Isa *isa;
  void (*run) (const Backends *backends, const Trial *trial);
  const Trial *trial;
} Case;

/* Its scenes have one plane of grey. */
#define GREY_SEED 1

static GArray *
list_path (GcfBackend *backend, const Scene *scene, const GcfGroup *group, GcfPath path)
{
  GArray *routes = list_routes (backend, scene, group, TRUE, TRUE);

  for (guint i = routes->len; i-- > 0;) {
    if (g_array_index (routes, GcfRoute, i).path != path)
      g_array_remove_index (routes, i);
  }
  g_assert_cmpuint (routes->len, >, 0);
  return routes;
}

/* Filters into @floats, and into a new frame. */
static GcfPlanes
filter (GcfBackend *backend, Scene *scene, const Trial *trial, const GcfImage *floats)
{
  const GcfPlanes target = scene_new_target (scene);

  if (trial->path == GCF_PATH_STAGED) {
    run_staged (backend, scene, trial->limits.axes, trial->circular, floats);
    run_pack (backend, scene, floats, &target);
  } else {
    run_convolve (backend, scene, NULL, floats, NULL);
    run_convolve (backend, scene, NULL, NULL, &target);
  }
  return target;
}

static Scene *
scene_for (GcfBackend *backend, const Trial *trial, guint32 seed)
{
  Scene *scene = scene_new (seed, trial->limits);

  if (trial->circular)
    scene->pixels.layout.border = GCF_BORDER_WRAP;
  for (gint i = 0; i < scene->n_groups && trial->path != GCF_PATH_STAGED; i++) {
    g_autoptr (GArray) routes = list_path (backend, scene, &scene->groups[i], trial->path);

    take_route (
        backend, &scene->groups[i], &g_array_index (routes, GcfRoute, seed / 3 % routes->len));
  }
  return scene;
}

static void
test_path (const Backends *backends, const Trial *trial)
{
  const gint n_scenes = trial->n_rounds * scene_n_formats () * (g_test_slow () ? 20 : 1);
  const guint32 first_seed = g_str_hash (trial->name) / 2;

  for (guint32 seed = first_seed; seed < first_seed + n_scenes && !g_test_failed (); seed++) {
    g_autoptr (Scene) scene = scene_for (backends->alone, trial, seed);
    const GcfImage floats = scene_new_floats (scene);
    const GcfPlanes alone = filter (backends->alone, scene, trial, &floats);

    check_filtered (scene, &floats);
    check_packed (scene, &floats, &alone);

    const GcfPlanes threaded = filter (backends->threaded, scene, trial, &floats);
    check_same (scene, &alone, &threaded);
    if (g_test_failed ())
      g_test_message ("The seed was %u.", seed);
  }
}

/* Each tile length has its own sequence of radices. */
static void
test_every_route (const Backends *backends, const Trial *trial)
{
  g_autoptr (Scene) scene = scene_new (GREY_SEED, trial->limits);
  g_autoptr (GArray) routes = list_path (backends->alone, scene, scene->groups, trial->path);
  const GcfImage floats = scene_new_floats (scene);

  for (guint i = 0; i < routes->len; i++) {
    take_route (backends->alone, scene->groups, &g_array_index (routes, GcfRoute, i));
    filter (backends->alone, scene, trial, &floats);
    check_filtered (scene, &floats);
  }
}

/* Lines that outgrow the first cache are transformed in another order. */
static void
test_long_lines (const Backends *backends, const Trial *trial)
{
  g_autoptr (Scene) scene = scene_for (backends->threaded, trial, GREY_SEED);
  const GcfImage floats = scene_new_floats (scene);

  if (trial->path == GCF_PATH_PASSES)
    take_route (backends->threaded, scene->groups, &(GcfRoute){ trial->path, 1920, 1600 });
  filter (backends->threaded, scene, trial, &floats);
  check_filtered (scene, &floats);
}

static gsize
bytes_to_filter (const Trial *trial, gint frame_side, const GcfRoute *route)
{
  GcfBackend *backend = gcf_cpu_backend_new (2, NULL);
  SceneLimits limits = trial->limits;
  GcfUsage usage;

  limits.max_frame_side = frame_side;

  g_autoptr (Scene) scene = scene_new (GREY_SEED, limits);
  const GcfImage floats = scene_new_floats (scene);

  take_route (backend, scene->groups, route);
  filter (backend, scene, trial, &floats);
  backend->funcs->get_usage (backend, &usage);
  backend->funcs->free (backend);
  return usage.bytes;
}

static void
test_memory_ignores_frame_size (const Backends *backends, const Trial *trial)
{
  const GcfRoute route = { GCF_PATH_TILES, 64, 64 };

  g_assert_cmpuint (
      bytes_to_filter (trial, 100, &route), ==, bytes_to_filter (trial, 1000, &route));
}

static gint
count_threads (void)
{
  g_autoptr (GDir) tasks = g_dir_open ("/proc/self/task", 0, NULL);
  gint count = 0;

  while (tasks && g_dir_read_name (tasks))
    count++;
  return count;
}

static void
test_threads_end (void)
{
  const gint64 deadline = g_get_monotonic_time () + 10 * G_TIME_SPAN_SECOND;

  /* A sanitizer may start a thread of its own along with the first. */
  GcfBackend *backend = gcf_cpu_backend_new (5, NULL);
  const gint n_others = count_threads () - 4;

  g_assert_cmpint (n_others, >, 0);
  backend->funcs->free (backend);
  while (count_threads () > n_others && g_get_monotonic_time () < deadline)
    g_usleep (1000);
  g_assert_cmpint (count_threads (), <=, n_others);
}

static void
test_nan_is_forgotten (const Backends *backends, const Trial *trial)
{
  gint n_tried = 0;

  for (gint seed = 0; seed < 2 * scene_n_formats (); seed++) {
    g_autoptr (Scene) scene = scene_for (backends->alone, trial, seed);

    if (scene->pixels.layout.format.type != GCF_SAMPLE_F32)
      continue;

    g_autoptr (Scene) spoilt = scene_for (backends->alone, trial, seed);
    const GcfImage floats = scene_new_floats (scene);
    const GcfPlanes before = filter (backends->alone, scene, trial, &floats);

    memset (spoilt->pixels.source.data[0], 0xff, scene_plane_bytes (spoilt, 0));
    filter (backends->alone, spoilt, trial, &floats);

    const GcfPlanes after = filter (backends->alone, scene, trial, &floats);
    check_same (scene, &before, &after);
    n_tried++;
  }
  g_assert_cmpint (n_tried, >, 0);
}

static double complex
plain_bin (const Scene *scene, const GcfTransform *transform, gint u, gint v)
{
  const gboolean along_x = transform->axes != GCF_AXES_COLUMNS;
  const gboolean along_y = transform->axes != GCF_AXES_ROWS;
  double complex sum = 0;

  for (gint y = along_y ? 0 : v; y < (along_y ? transform->height : v + 1); y++) {
    for (gint x = along_x ? 0 : u; x < (along_x ? transform->width : u + 1); x++) {
      const gdouble turns = (gdouble) (along_x * x * u) / transform->width +
          (gdouble) (along_y * y * v) / transform->height;

      sum += cexp (-2 * G_PI * I * turns) *
          plain_load (&scene->pixels, 0,
              gcf_padded_position (x, transform->width, transform->margin_x),
              gcf_padded_position (y, transform->height, transform->margin_y));
    }
  }
  return sum;
}

/* A convolution would still come out right from a spectrum in the wrong order. */
static void
test_spectrum (const Backends *backends, const Trial *trial)
{
  for (gint seed = 0; seed < scene_n_formats (); seed++) {
    g_autoptr (Scene) scene = scene_for (backends->alone, trial, seed);
    GcfGeometry geometry;
    const GcfTransform *transform = &geometry.channels[0];

    g_assert_true (gcf_geometry_init (&geometry, &scene->pixels.layout, trial->limits.axes,
        trial->circular, &scene->reach, backends->alone->funcs->fast_length, NULL));

    const gint n_bins = (gint) gcf_transform_bins (transform);
    g_autoptr (GcfBlock) block = run_forward (backends->threaded, scene, 0, transform);
    const float complex *spectrum = block->data;

    for (gint bin = n_bins - 1; bin >= 0; bin -= n_bins / 11 + 1) {
      const double complex expected = plain_bin (
          scene, transform, bin % transform->spectrum_width, bin / transform->spectrum_width);

      g_assert_cmpfloat (cabs (spectrum[bin] - expected), <, 5e-6 * gcf_transform_gain (transform));
    }
  }
}

static void
run_case (gconstpointer data)
{
  const Case *test = data;

  g_setenv ("GST_CUFFT_CPU_ISA", test->isa->isa, TRUE);

  const Backends backends = { gcf_cpu_backend_new (1, NULL), gcf_cpu_backend_new (3, NULL) };

  if (test->isa->title && !g_str_has_prefix (backends.alone->device, test->isa->title))
    g_test_skip_printf ("This processor has no %s.", test->isa->title);
  else
    test->run (&backends, test->trial);
  backends.alone->funcs->free (backends.alone);
  backends.threaded->funcs->free (backends.threaded);
}

static void
add_case (const gchar *check, Case test)
{
  /* GLib would not free the data of a test that it leaves out. */
  static Case cases[128], *next = cases;
  g_autofree gchar *path =
      g_strdup_printf ("/cpu/%s/%s/%s", test.isa->isa, test.trial->name, check);

  g_assert_true (next < cases + G_N_ELEMENTS (cases));
  *next = test;
  g_test_add_data_func (path, next++, run_case);
}

int
main (int argc, char **argv)
{
  static const Trial trials[] = {
    { "direct", GCF_PATH_DIRECT, { 100, 12, KERNEL_DENSE, GCF_AXES_BOTH }, 4 },
    { "direct-wide", GCF_PATH_DIRECT, { 400, 3, KERNEL_DENSE, GCF_AXES_BOTH }, 1 },
    { "separable", GCF_PATH_SEPARABLE, { 100, 24, KERNEL_SEPARABLE, GCF_AXES_BOTH }, 2 },
    { "tiles", GCF_PATH_TILES, { 150, 20, KERNEL_DENSE, GCF_AXES_BOTH }, 4 },
    { "passes", GCF_PATH_PASSES, { 150, 20, KERNEL_DENSE, GCF_AXES_BOTH }, 2 },
    { "passes-large-kernel", GCF_PATH_PASSES, { 24, 150, KERNEL_DENSE, GCF_AXES_BOTH }, 1 },
    { "staged", GCF_PATH_STAGED, { 100, 20, KERNEL_DENSE, GCF_AXES_BOTH }, 3 },
    { "staged-rows", GCF_PATH_STAGED, { 100, 40, KERNEL_DENSE, GCF_AXES_ROWS }, 1 },
    { "staged-columns", GCF_PATH_STAGED, { 100, 40, KERNEL_DENSE, GCF_AXES_COLUMNS }, 1 },
    { "circular", GCF_PATH_STAGED, { 100, 20, KERNEL_DENSE, GCF_AXES_BOTH }, 2, TRUE },
    { "circular-rows", GCF_PATH_STAGED, { 100, 40, KERNEL_DENSE, GCF_AXES_ROWS }, 1, TRUE },
    { "circular-columns", GCF_PATH_STAGED, { 100, 40, KERNEL_DENSE, GCF_AXES_COLUMNS }, 1, TRUE },
  };
  static const Trial all_tiles = { "all-tiles", GCF_PATH_TILES,
    { 150, 2, KERNEL_DENSE, GCF_AXES_BOTH, TRUE } };
  static const Trial long_lines[] = {
    { "long-passes", GCF_PATH_PASSES, { 800, 2, KERNEL_DENSE, GCF_AXES_BOTH, TRUE } },
    { "long-primes", GCF_PATH_STAGED, { 787, 2, KERNEL_DENSE, GCF_AXES_BOTH, TRUE },
        .circular = TRUE },
  };

  g_test_init (&argc, &argv, NULL);

  /* GLib would keep a few ended threads for any pool that wants them next. */
  g_thread_pool_set_max_unused_threads (0);
  g_test_add_func ("/cpu/threads-end", test_threads_end);
  for (const Isa *isa = isas; isa < isas + G_N_ELEMENTS (isas); isa++) {
    add_case ("reference", (Case){ isa, test_every_route, &all_tiles });
    add_case ("memory", (Case){ isa, test_memory_ignores_frame_size, &all_tiles });
    for (gsize i = 0; i < G_N_ELEMENTS (long_lines); i++)
      add_case ("reference", (Case){ isa, test_long_lines, &long_lines[i] });
    for (const Trial *trial = trials; trial < trials + G_N_ELEMENTS (trials); trial++) {
      add_case ("reference", (Case){ isa, test_path, trial });
      add_case ("nan", (Case){ isa, test_nan_is_forgotten, trial });
      if (trial->path == GCF_PATH_STAGED)
        add_case ("spectrum", (Case){ isa, test_spectrum, trial });
    }
  }
  return g_test_run ();
}
