/* The result does not depend on the shape of the pipeline. */
#include "tests/support/support.h"

#define N_FRAMES 6
#define TAIL "cufftinverse ! cufftcrop"

static Frame *
new_input (guint32 seed)
{
  return frame_new_random ("I420", 97, 61, seed);
}

/* All frames go in before any is read, so that the stages overlap. */
static void
push_frames (Rig *rig)
{
  for (guint32 i = 0; i < N_FRAMES; i++) {
    g_autoptr (Frame) input = new_input (i);
    rig_push (rig, input);
  }
}

static void
expect_frames (Rig *rig, const gchar *sink, const Filter *filter)
{
  for (guint32 i = 0; i < N_FRAMES; i++) {
    g_autoptr (Frame) input = new_input (i);
    if (!rig_expect (rig, sink, input, filter))
      g_test_message ("... in frame %u at %s", i, sink);
  }
}

static void
test_queues (const Setup *setup)
{
  static const guint placings[] = { 1, 2, 4, 8, 16, 31 };
  g_autoptr (Kernel) first = kernel_new_sparse (9, 6, 1, 1);
  g_autoptr (Kernel) second = kernel_new_sparse (4, 11, 1, 2);
  Filter filter = filter_of (first);

  filter.kernels[1] = second;
  for (guint i = 0; i < G_N_ELEMENTS (placings); i++) {
    const gchar *links[5];
    for (guint j = 0; j < G_N_ELEMENTS (links); j++)
      links[j] = placings[i] >> j & 1 ? "! queue" : "";

    g_autoptr (Rig) rig =
        rig_new ("cufftforward backend=%s fusion=%s %s ! cufftmodulate name=first "
                 "%s ! cufftmodulate name=second %s ! cufftinverse %s ! "
                 "cufftcrop %s",
            setup->backend, setup->fusion, links[0], links[1], links[2], links[3], links[4]);
    kernel_apply (first, rig_element (rig, "first"));
    kernel_apply (second, rig_element (rig, "second"));
    push_frames (rig);
    expect_frames (rig, "out", &filter);
  }
}

/* A rig whose spectra go through @trunk and then to "out" by @left and to "other" by @right. */
static Rig *
new_fork (const Setup *setup, const gchar *trunk, const gchar *left, const gchar *right)
{
  return rig_new_pipeline (RIG_SOURCE
      " ! cufftforward backend=%s fusion=%s ! %s ! tee name=fork "
      "fork. ! %s ! " RIG_SINK ("out") " fork. ! %s ! " RIG_SINK ("other"),
      setup->backend, setup->fusion, trunk, left, right);
}

/* Either branch may be the one that needs more padding. */
static void
test_tee_to_two_kernels (const Setup *setup)
{
  g_autoptr (Kernel) small = kernel_new_sparse (3, 3, 1, 1);
  g_autoptr (Kernel) large = kernel_new_sparse (71, 55, 1, 2);

  for (gint i = 0; i < 4; i++) {
    const Filter left = filter_of (i % 2 ? small : large);
    const Filter right = filter_of (i % 2 ? large : small);
    g_autoptr (Rig) rig = i < 2
        ? new_fork (setup, "identity", "cufftmodulate name=left ! " TAIL,
              "cufftmodulate name=right ! " TAIL)
        : new_fork (setup, "queue", "queue ! cufftmodulate name=left ! " TAIL,
              "queue ! cufftmodulate name=right ! " TAIL);

    kernel_apply (left.kernels[0], rig_element (rig, "left"));
    kernel_apply (right.kernels[0], rig_element (rig, "right"));
    push_frames (rig);
    expect_frames (rig, "out", &left);
    expect_frames (rig, "other", &right);
  }
}

/* One branch converts to RGB for its kernel, and the other must not. */
static void
test_tee_to_a_colour_kernel (const Setup *setup)
{
  g_autoptr (Kernel) grey = kernel_new_sparse (5, 5, 1, 1);
  g_autoptr (Kernel) colour = kernel_new_sparse (5, 5, 3, 2);
  const Filter left = filter_of (grey);
  const Filter right = filter_of (colour);
  g_autoptr (Rig) rig = new_fork (setup, "identity", "queue ! cufftmodulate name=left ! " TAIL,
      "queue ! cufftmodulate name=right ! " TAIL);

  kernel_apply (grey, rig_element (rig, "left"));
  kernel_apply (colour, rig_element (rig, "right"));
  push_frames (rig);
  expect_frames (rig, "out", &left);
  expect_frames (rig, "other", &right);
}

static void
test_tee_inside_a_chain (const Setup *setup)
{
  g_autoptr (Kernel) shared = kernel_new_sparse (8, 5, 1, 1);
  g_autoptr (Kernel) further = kernel_new_sparse (21, 30, 1, 2);
  g_autoptr (Rig) rig = new_fork (setup, "cufftmodulate name=shared", "queue ! " TAIL,
      "queue ! cufftmodulate name=further ! " TAIL);
  Filter filter = filter_of (shared);

  kernel_apply (shared, rig_element (rig, "shared"));
  kernel_apply (further, rig_element (rig, "further"));
  push_frames (rig);
  expect_frames (rig, "out", &filter);
  filter.kernels[1] = further;
  expect_frames (rig, "other", &filter);
}

static void
test_tee_to_two_crops (const Setup *setup)
{
  g_autoptr (Kernel) kernel = kernel_new_sparse (8, 5, 1, 1);
  g_autoptr (Rig) rig = new_fork (setup, "cufftmodulate name=modulate ! cufftinverse",
      "queue ! cufftcrop", "queue ! cufftcrop gain=0.5");
  Filter filter = filter_of (kernel);

  kernel_apply (kernel, rig_element (rig, "modulate"));
  push_frames (rig);
  expect_frames (rig, "out", &filter);
  filter.gain = 0.5;
  expect_frames (rig, "other", &filter);
}

static GstPadProbeReturn
read_data (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  GstMapInfo map;

  if (expect (gst_buffer_map (info->data, &map, GST_MAP_READ), "the data cannot be read"))
    gst_buffer_unmap (info->data, &map);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
halve_data (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  GstMapInfo map;

  info->data = gst_buffer_make_writable (info->data);
  if (expect (gst_buffer_map (info->data, &map, GST_MAP_READWRITE), "the data cannot be written")) {
    gfloat *values = (gpointer) map.data;
    for (gsize i = 0; i < map.size / sizeof (gfloat); i++)
      values[i] /= 2;
    gst_buffer_unmap (info->data, &map);
  }
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
copy_deeply (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  g_autoptr (GstBuffer) original = info->data;

  info->data = gst_buffer_copy_deep (original);
  return GST_PAD_PROBE_OK;
}

static void
check_probe (const Setup *setup, GstPadProbeCallback probe, gdouble gain)
{
  static const gchar *const places[] = { "forward", "modulate0", "modulate1", "inverse" };
  g_autoptr (Kernel) first = kernel_new_sparse (9, 6, 1, 1);
  g_autoptr (Kernel) second = kernel_new_sparse (4, 11, 1, 2);

  for (guint i = 0; i < G_N_ELEMENTS (places); i++) {
    Filter filter = filter_of (first);
    filter.kernels[1] = second;
    g_autoptr (Rig) rig = setup_new_chain (setup, &filter);

    rig_probe (rig, places[i], "src", GST_PAD_PROBE_TYPE_BUFFER, probe, NULL);
    push_frames (rig);
    filter.gain = gain;
    expect_frames (rig, "out", &filter);
  }
}

static void
test_probe_reads (const Setup *setup)
{
  check_probe (setup, read_data, 1);
}

static void
test_probe_rewrites (const Setup *setup)
{
  check_probe (setup, halve_data, 0.5);
}

static void
test_probe_copies (const Setup *setup)
{
  check_probe (setup, copy_deeply, 1);
}

static void
test_rewriting_spares_the_other_branch (const Setup *setup)
{
  g_autoptr (Kernel) kernel = kernel_new_sparse (8, 5, 1, 1);
  g_autoptr (Rig) rig =
      new_fork (setup, "cufftmodulate name=modulate", "identity name=editor ! " TAIL, TAIL);
  Filter filter = filter_of (kernel);

  kernel_apply (kernel, rig_element (rig, "modulate"));
  rig_probe (rig, "editor", "src", GST_PAD_PROBE_TYPE_BUFFER, halve_data, NULL);
  push_frames (rig);
  expect_frames (rig, "other", &filter);
  filter.gain = 0.5;
  expect_frames (rig, "out", &filter);
}

static void
test_view_on_a_branch (const Setup *setup)
{
  g_autoptr (Kernel) kernel = kernel_new_sparse (8, 5, 1, 1);
  g_autoptr (Rig) rig =
      new_fork (setup, "cufftmodulate name=modulate", "queue ! " TAIL, "queue ! cufftview");
  const Filter filter = filter_of (kernel);

  kernel_apply (kernel, rig_element (rig, "modulate"));
  push_frames (rig);
  expect_frames (rig, "out", &filter);

  g_autoptr (Frame) view = rig_pull (rig, "other");
  expect (view && view->width == 97 && view->height == 61 && view->n_colours == 1,
      "the view is not a grey picture of the frame's size");
}

static gboolean
links (const gchar *from, const gchar *to)
{
  g_autoptr (Rig) rig = rig_new_pipeline ("%s name=from %s name=to", from, to);
  return gst_element_link (rig_element (rig, "from"), rig_element (rig, "to"));
}

static void
test_only_right_orders_link (void)
{
  static const struct {
    const gchar *name, *takes, *gives;
  } elements[] = {
    { "cufftforward", "frames", "spectra" },
    { "cufftmodulate", "spectra", "spectra" },
    { "cufftinverse", "spectra", "padded" },
    { "cufftcrop", "padded", "frames" },
    { "cufftconvolve", "frames", "frames" },
    { "cufftview", "spectra", "frames" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (elements); i++)
    for (guint j = 0; j < G_N_ELEMENTS (elements); j++)
      expect (links (elements[i].name, elements[j].name) ==
              g_str_equal (elements[i].gives, elements[j].takes),
          "%s ! %s links if and only if it should not", elements[i].name, elements[j].name);
}

static gint
measure_padding (const Setup *setup, const gchar *after)
{
  g_autoptr (Rig) rig =
      rig_new ("cufftconvolve name=first backend=%s fusion=%s axes=rows kernel-taps=\"1 2 1\" ! %s",
          setup->backend, setup->fusion, after);
  g_autoptr (Frame) input = new_input (0);
  g_autoptr (Frame) output = rig_filter (rig, input);
  g_autoptr (GstStructure) stats = rig_stats (rig, "first");
  gint width = 0;

  g_assert_nonnull (output);
  g_assert_true (gst_structure_get_int (stats, "padded-width", &width));
  return width;
}

static void
test_a_later_chain_is_its_own (const Setup *setup)
{
  g_autofree gchar *later =
      g_strdup_printf ("queue ! cufftconvolve backend=%s kernel-taps=1", setup->backend);
  g_autofree gchar *wide =
      g_strdup_printf ("queue ! cufftconvolve backend=%s shape=disc radius=100", setup->backend);

  g_assert_cmpint (measure_padding (setup, wide), ==, measure_padding (setup, later));
  g_assert_cmpint (measure_padding (setup, wide), <, 200);
}

static void
read_stats (gpointer element)
{
  g_autoptr (GstStructure) stats = NULL;

  g_object_get (element, "stats", &stats, NULL);
  g_assert_nonnull (stats);
}

/* The owner of a frame's memory may be called back from inside the engine. */
static void
test_release_reads_stats (const Setup *setup)
{
  static guint8 pixels[64 * 48];
  g_autoptr (GstCaps) caps =
      gst_caps_from_string ("video/x-raw,format=GRAY8,width=64,height=48,framerate=25/1");
  g_autoptr (Rig) rig = setup_new_convolve (setup, "shape=disc");

  for (gint i = 0; i < 50; i++)
    rig_push_buffer (rig, caps,
        gst_buffer_new_wrapped_full (GST_MEMORY_FLAG_READONLY, pixels, sizeof pixels, 0,
            sizeof pixels, rig_element (rig, "filter"), read_stats));
  for (gint i = 0; i < 50; i++) {
    g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");
    g_assert_nonnull (sample);
  }
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  g_test_add_func ("/cpu/only-right-orders-link", test_only_right_orders_link);
  setup_add_fusions ("queues", test_queues);
  setup_add_fusions ("tee-to-two-kernels", test_tee_to_two_kernels);
  setup_add_fusions ("tee-to-a-colour-kernel", test_tee_to_a_colour_kernel);
  setup_add_fusions ("tee-inside-a-chain", test_tee_inside_a_chain);
  setup_add_fusions ("tee-to-two-crops", test_tee_to_two_crops);
  setup_add_fusions ("probe-reads", test_probe_reads);
  setup_add_fusions ("probe-rewrites", test_probe_rewrites);
  setup_add_fusions ("probe-copies", test_probe_copies);
  setup_add_fusions ("rewriting-spares-the-other-branch", test_rewriting_spares_the_other_branch);
  setup_add_fusions ("view-on-a-branch", test_view_on_a_branch);
  setup_add_fusions ("a-later-chain-is-its-own", test_a_later_chain_is_its_own);
  setup_add_fusions ("release-reads-stats", test_release_reads_stats);
  return setup_run ();
}
