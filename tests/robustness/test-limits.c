/* Input at a limit is filtered; input past it is refused with the size and the limit, before
 * anything large is allocated. */
#include "lib/bounds.h"
#include "tests/robustness/watch.h"

#include <sys/resource.h>

/* Everything refused here would take at least four times this. */
#define LARGE_KIB (128L * 1024)

static glong
peak_kib (void)
{
  struct rusage usage;

  getrusage (RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

/* Pushes a few bytes under @caps_text, and expects an error that gives @size and @limit. */
static void
expect_limit (Rig *rig, const gchar *caps_text, const gchar *size, const gchar *limit)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (caps_text);
  const glong peak_before = peak_kib ();

  if (rig_set_state (rig, GST_STATE_PLAYING))
    rig_push_buffer (rig, caps, gst_buffer_new_wrapped (g_malloc0 (256), 256));
  g_autofree gchar *error = rig_take_error (rig, RIG_TIMEOUT);
  expect_mention (error, size);
  expect_mention (error, limit);
  g_assert_cmpint (peak_kib () - peak_before, <, LARGE_KIB);
}

#define SMALL_CAPS "video/x-raw,format=GRAY8,width=16,height=16,framerate=25/1"

static void
test_frame_too_large (const Setup *setup)
{
  const gchar *const types[] = { "video/x-raw,format=GRAY8", "video/x-raw,format=RGBA",
    "video/x-cufft-float,channels=3" };
  const gint sizes[][2] = { { GCF_MAX_FRAME_SIDE + 1, 1 }, { 1, GCF_MAX_FRAME_SIDE + 1 },
    { 65536, 65536 }, { G_MAXINT, G_MAXINT } };

  for (gsize t = 0; t < G_N_ELEMENTS (types); t++) {
    for (gsize s = 0; s < G_N_ELEMENTS (sizes); s++) {
      g_autoptr (Rig) rig = setup_new_convolve (setup, "");
      g_autofree gchar *size = g_strdup_printf ("%dx%d", sizes[s][0], sizes[s][1]);
      g_autofree gchar *caps = g_strdup_printf (
          "%s,width=%d,height=%d,framerate=25/1", types[t], sizes[s][0], sizes[s][1]);

      expect_limit (rig, caps, size, G_STRINGIFY (GCF_MAX_FRAME_SIDE));
    }
  }
}

static void
test_shape_too_large (const Setup *setup)
{
  const gchar *const cases[][2] = {
    { "shape=disc radius=4096", "8193x8193" },
    { "shape=gaussian sigma=1024", "8193x8193" },
    { "shape=box radius=4000 mode=deconvolve", "16003x16003" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = setup_new_convolve (setup, cases[i][0]);

    expect_limit (rig, SMALL_CAPS, cases[i][1], G_STRINGIFY (GCF_MAX_KERNEL_SIDE));
    expect_working (rig);
  }
}

/* Each kernel is within its limit and only one tap thick, but their reaches add up. */
static void
test_padding_too_large (const Setup *setup)
{
  g_autoptr (GString) chain = g_string_new (NULL);
  g_autofree gchar *limit = g_strdup_printf ("%" G_GUINT64_FORMAT, GCF_MAX_PADDED_SAMPLES);

  for (gint i = 0; i < 8; i++)
    g_string_append_printf (chain, "cufftmodulate shape=motion radius=4095 angle=%d ! ", 90 * i);

  g_autoptr (Rig) rig = rig_new ("cufftforward backend=%s fusion=%s ! %s cufftinverse ! cufftcrop",
      setup->backend, setup->fusion, chain->str);
  expect_limit (rig, SMALL_CAPS, "padded frame would be", limit);
}

/* Each of these would take half a gigabyte to draw. */
static void
test_refused_before_any_is_drawn (const Setup *setup)
{
  const gchar *disc = "cufftmodulate shape=disc radius=4000";
  g_autoptr (Rig) rig = rig_new (
      "cufftforward backend=%s fusion=%s ! %s ! %s ! queue ! %s ! %s ! cufftinverse ! cufftcrop",
      setup->backend, setup->fusion, disc, disc, disc, disc);

  expect_limit (rig, SMALL_CAPS, "padded frame would be", "limit");
}

static void
test_longest_sides (const Setup *setup)
{
  for (gint tall = 0; tall <= 1; tall++) {
    g_autoptr (Frame) input =
        frame_new_random ("GRAY8", tall ? 2 : GCF_MAX_FRAME_SIDE, tall ? GCF_MAX_FRAME_SIDE : 2, 1);
    g_autoptr (Kernel) small = kernel_new_sparse (5, 5, 1, 2);
    g_autoptr (Kernel) longest =
        kernel_new_sparse (tall ? 1 : GCF_MAX_KERNEL_SIDE, tall ? GCF_MAX_KERNEL_SIDE : 1, 1, 3);
    const Filter filters[] = { filter_of (small), filter_of (longest) };

    for (gsize i = 0; i < G_N_ELEMENTS (filters); i++)
      setup_check (setup, input, &filters[i], STRIDES_DEFAULT);
  }
}

int
main (int argc, char **argv)
{
  watch_init (&argc, &argv);
  setup_add_backends ("limits/frame-too-large", test_frame_too_large);
  setup_add_backends ("limits/shape-too-large", test_shape_too_large);
  setup_add_fusions ("limits/padding-too-large", test_padding_too_large);
  setup_add_fusions ("limits/refused-before-any-is-drawn", test_refused_before_any_is_drawn);
  setup_add_fusions ("limits/longest-sides", test_longest_sides);
  return watch_run ();
}
