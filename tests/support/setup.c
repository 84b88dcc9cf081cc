#include "tests/support/setup.h"

#include "tests/support/compare.h"
#include "tests/support/expect.h"

#include <string.h>

#define ANY_KERNEL 8192

static const gchar *const backends[] = { "cpu", "cuda" };

static const Setup cuda_paths[] = {
  { "cuda", "auto", "direct", 9 },
  { "cuda", "auto", "separable", 15 },
  { "cuda", "auto", "tensor", 13, .may_decline = TRUE },
  { "cuda", "auto", "sweep", 40, .may_decline = TRUE },
  { "cuda", "auto", "lowrank", 96, .may_decline = TRUE },
  { "cuda", "auto", "tiles-64", 48 },
  { "cuda", "auto", "tiles-128", 96 },
  { "cuda", "auto", "tiles", 48, .shared_kib = "64" },
  { "cuda", "auto", "tiles-128", 96, .shared_kib = "99" },
  { "cuda", "auto", "passes", 2000 },
  { "cuda", "auto", "staged", ANY_KERNEL },
};

static const Setup cpu_paths[] = {
  { "cpu", "auto", "direct", 9 },
  { "cpu", "auto", "separable", 15 },
  { "cpu", "auto", "tiles", 96 },
  { "cpu", "auto", "passes", 2000 },
  { "cpu", "auto", "staged", ANY_KERNEL },
};

static const gchar *const separable_paths[] = { "separable", "sweep", "lowrank", NULL };

static Rig *idle_cuda;
static GSList *registrations;

typedef struct {
  Setup setup;
  SetupTest test;
} Registration;

static void
fail_on_critical (const gchar *domain, GLogLevelFlags level, const gchar *message, gpointer data)
{
  g_log_default_handler (domain, level, message, data);
  if (level & (G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING))
    g_test_fail ();
}

/* GLib's constructor and gst_init() lose a few blocks on purpose, so the leak checker, where there
 * is one, looks away from before the libraries start until both have run. */
void __lsan_disable (void) __attribute__ ((weak));
void __lsan_enable (void) __attribute__ ((weak));

static void
pause_leak_checker (void)
{
  if (__lsan_disable)
    __lsan_disable ();
}

static void (*first_call) (void)
    __attribute__ ((used, section (".preinit_array"))) = pause_leak_checker;

void
setup_init (gint *argc, gchar ***argv)
{
  /* GTest's -p leaves out nested paths without a word, and its -r does not. */
  for (gint i = 1; i < *argc; i++)
    if (g_str_equal ((*argv)[i], "-p"))
      (*argv)[i][1] = 'r';

  gst_init (argc, argv);
  if (__lsan_enable)
    __lsan_enable ();
  g_test_init (argc, argv, NULL);
  g_test_set_nonfatal_assertions ();
  g_log_set_always_fatal (G_LOG_FATAL_MASK);
  g_log_set_default_handler (fail_on_critical, NULL);

  /* GStreamer 1.20 has set a handler of its own. */
  g_log_set_handler ("GStreamer", G_LOG_LEVEL_CRITICAL, fail_on_critical, NULL);
}

gboolean
setup_have_cuda (void)
{
  static gboolean asked = FALSE;

  if (!asked) {
    g_autoptr (Rig) rig = rig_new ("cufftforward name=forward backend=cuda");

    /* Only starting counts: a device that then filters wrongly must fail the tests. */
    asked = TRUE;
    rig_set_state (rig, GST_STATE_PAUSED);
    g_autofree gchar *error = rig_take_error (rig, 0);
    if (error)
      g_test_message ("%s", error);
    else
      idle_cuda = g_steal_pointer (&rig);
  }
  return idle_cuda != NULL;
}

gint
setup_run (void)
{
  const gint status = g_test_run ();

  g_clear_pointer (&idle_cuda, rig_free);
  g_clear_slist (&registrations, g_free);
  return status;
}

static void
set_variable (const gchar *name, const gchar *value)
{
  if (value)
    g_setenv (name, value, TRUE);
  else
    g_unsetenv (name);
}

static void
set_environment (const Setup *setup)
{
  set_variable ("GST_CUFFT_PATH", setup->path);
  set_variable ("GST_CUFFT_STRATEGY", setup->strategy);
  set_variable ("GST_CUFFT_CPU_ISA", setup->isa);
  set_variable ("GST_CUFFT_SHARED_KIB", setup->shared_kib);
}

static gboolean
processor_has (const gchar *isa)
{
#ifdef __x86_64__
  if (g_str_equal (isa, "avx2"))
    return __builtin_cpu_supports ("avx2");
  if (g_str_equal (isa, "avx512"))
    return __builtin_cpu_supports ("avx512f");
#endif
  return TRUE;
}

static void
run_registration (gconstpointer data)
{
  const Registration *registration = data;

  if (g_str_equal (registration->setup.backend, "cuda") && !setup_have_cuda ()) {
    g_test_skip ("no CUDA device answers");
    return;
  }
  if (registration->setup.isa && !processor_has (registration->setup.isa)) {
    g_test_skip_printf ("this processor has no %s", registration->setup.isa);
    return;
  }
  set_environment (&registration->setup);
  registration->test (&registration->setup);
  set_environment (&(Setup){ 0 });
}

static void
add (Setup setup, const gchar *variant, const gchar *name, SetupTest test)
{
  const Registration registration = { setup, test };
  g_autofree gchar *path = g_build_path ("/", "/", setup.backend, variant, name, NULL);

  /* GTest would free only those that it runs. */
  registrations = g_slist_prepend (registrations, g_memdup2 (&registration, sizeof registration));
  g_test_add_data_func (path, registrations->data, run_registration);
}

void
setup_add_backends (const gchar *name, SetupTest test)
{
  for (gsize i = 0; i < G_N_ELEMENTS (backends); i++)
    add ((Setup){ backends[i], "auto", NULL, ANY_KERNEL }, "", name, test);
}

void
setup_add_strategy (const gchar *strategy, const gchar *name, SetupTest test)
{
  for (gsize i = 0; i < G_N_ELEMENTS (backends); i++)
    add ((Setup){ backends[i], "auto", NULL, ANY_KERNEL, .strategy = strategy }, strategy, name,
        test);
}

void
setup_add_cuda (const gchar *name, SetupTest test)
{
  add ((Setup){ "cuda", "auto", NULL, ANY_KERNEL }, "", name, test);
}

static void
add_fusions (const gchar *backend, const gchar *name, SetupTest test)
{
  add ((Setup){ backend, "auto", NULL, ANY_KERNEL }, "fusion-auto", name, test);
  add ((Setup){ backend, "off", NULL, ANY_KERNEL }, "fusion-off", name, test);
}

void
setup_add_fusions (const gchar *name, SetupTest test)
{
  for (gsize i = 0; i < G_N_ELEMENTS (backends); i++)
    add_fusions (backends[i], name, test);
}

void
setup_add_cuda_fusions (const gchar *name, SetupTest test)
{
  add_fusions ("cuda", name, test);
}

void
setup_add_cuda_paths (const gchar *name, SetupTest test)
{
  add_fusions ("cuda", name, test);
  for (gsize i = 0; i < G_N_ELEMENTS (cuda_paths); i++) {
    const Setup *setup = &cuda_paths[i];
    g_autofree gchar *way = setup->shared_kib
        ? g_strdup_printf ("tiles-in-%s-kib", setup->shared_kib)
        : g_strdup (setup->path);

    add (*setup, way, name, test);
  }
}

static void
add_cpu_paths (const gchar *isa, const gchar *name, SetupTest test)
{
  for (gsize i = 0; i < G_N_ELEMENTS (cpu_paths); i++) {
    Setup setup = cpu_paths[i];
    g_autofree gchar *variant = g_strdup_printf ("%s-%s", setup.path, isa);

    setup.isa = isa;
    add (setup, variant, name, test);
  }
}

void
setup_add_paths (const gchar *name, SetupTest test)
{
  add_fusions ("cpu", name, test);
  add_cpu_paths ("baseline", name, test);
#ifdef __x86_64__
  add_cpu_paths ("avx2", name, test);
  add_cpu_paths ("avx512", name, test);
#endif
  setup_add_cuda_paths (name, test);
}

gboolean
setup_is_staged (const Setup *setup)
{
  return g_str_equal (setup->fusion, "off") || g_strcmp0 (setup->path, "staged") == 0;
}

Kernel *
setup_new_kernel (
    const Setup *setup, gint width, gint height, gint planes, gboolean sparse, guint32 seed)
{
  width = MIN (width, setup->largest_kernel);
  height = MIN (height, setup->largest_kernel);
  if (setup->path && g_strv_contains (separable_paths, setup->path))
    return kernel_new_separable (width, height, planes, seed);
  return (sparse ? kernel_new_sparse : kernel_new_random) (width, height, planes, seed);
}

Rig *
setup_new_chain (const Setup *setup, const Filter *filter)
{
  g_autoptr (GString) modulates = g_string_new (NULL);

  for (gint i = 0; i < filter_count_kernels (filter); i++)
    g_string_append_printf (modulates, "cufftmodulate name=modulate%d ! ", i);

  Rig *rig = rig_new ("cufftforward name=forward backend=%s fusion=%s ! %s"
                      "cufftinverse name=inverse ! cufftcrop name=crop",
      setup->backend, setup->fusion, modulates->str);
  filter_apply (filter, rig_element (rig, "forward"), rig_element (rig, "crop"));
  for (gint i = 0; i < filter_count_kernels (filter); i++) {
    g_autofree gchar *name = g_strdup_printf ("modulate%d", i);
    kernel_apply (filter->kernels[i], rig_element (rig, name));
  }
  return rig;
}

Rig *
setup_new_convolve (const Setup *setup, const gchar *settings)
{
  return rig_new (
      "cufftconvolve name=filter backend=%s fusion=%s %s", setup->backend, setup->fusion, settings);
}

gboolean
expect_setup_ran (const Setup *setup, Rig *rig, const gchar *name)
{
  g_autoptr (GstStructure) stats = rig_stats (rig, name);
  g_autofree gchar *text = gst_structure_to_string (stats);
  const gchar *path = gst_structure_get_string (stats, "path");
  gboolean ran =
      path && *path && g_strcmp0 (gst_structure_get_string (stats, "backend"), setup->backend) == 0;

  /* "tiles-64" shows as "tiles 64x64". */
  g_autofree gchar *wanted = g_strdup (setup->path && !setup->may_decline ? setup->path : "");
  g_auto (GStrv) parts = g_strsplit (path ? path : "", " + ", -1);
  g_strdelimit (wanted, "-", ' ');
  for (gchar **part = parts; *part; part++)
    ran &= g_str_has_prefix (*part, setup_is_staged (setup) ? "staged" : wanted);
  return expect (ran, "another back end or path ran: %s", text);
}

Frame *
setup_filter (const Setup *setup, const Frame *input, const Filter *filter, Strides strides)
{
  g_autoptr (Rig) rig = setup_new_chain (setup, filter);

  rig->strides = strides;
  Frame *output = rig_filter (rig, input);
  if (output && !expect_setup_ran (setup, rig, "crop")) {
    g_autofree gchar *caps = gst_caps_to_string (input->caps);
    g_autofree gchar *settings = filter_to_string (filter);
    g_test_message ("... for [%s] [%s]", caps, settings);
  }
  return output;
}

gboolean
setup_check (const Setup *setup, const Frame *input, const Filter *filter, Strides strides)
{
  g_autoptr (Frame) output = setup_filter (setup, input, filter, strides);
  const gboolean right = expect_filtered (output, input, filter);

  if (!right)
    g_test_message ("... with strides of kind %d", strides);
  return right;
}
