/* Properties that change while frames flow, by hand and by GstController. */
#include "tests/support/support.h"

#include <gst/controller/controller.h>

#define QUEUED_FRAMES 3

static Frame *
new_input (guint32 seed)
{
  return frame_new_random ("NV12", 64, 48, seed);
}

static gboolean
check_next (Rig *rig, const Filter *filter)
{
  g_autoptr (Frame) input = new_input (rig->n_pushed);
  return rig_check (rig, input, filter);
}

static gboolean
has_look (const Frame *output, const Frame *input, const Filter *filter)
{
  g_autofree gchar *difference = compare_with_reference (output, input, filter);

  return difference == NULL;
}

static gboolean
is_filtered (const Frame *output, const Frame *input, const Kernel *kernel)
{
  const Filter filter = filter_of (kernel);

  return has_look (output, input, &filter);
}

static void
test_next_frame (const Setup *setup)
{
  static const gint shapes[][3] = { { 3, 3, 1 }, { 91, 70, 1 }, { 5, 5, 3 }, { 2, 9, 1 } };
  g_autoptr (Rig) rig = setup_new_convolve (setup, "");
  GstElement *element = rig_element (rig, "filter");

  for (guint i = 0; i < G_N_ELEMENTS (shapes); i++) {
    g_autoptr (Kernel) kernel = kernel_new_sparse (shapes[i][0], shapes[i][1], shapes[i][2], i);
    Filter filter = filter_of (kernel);

    /* The anchor lies outside the kernel before, so both have to change at once. */
    kernel->anchor_x = kernel->width - 1;
    kernel->correlate = i % 2;
    kernel_apply (kernel, element);
    check_next (rig, &filter);

    filter.gain = 0.5 + 0.1 * i;
    filter.bias = 0.02 * i;
    filter.mix = 0.1 * i;
    g_object_set (element, "gain", filter.gain, "bias", filter.bias, "mix", filter.mix, NULL);
    check_next (rig, &filter);
    rig_set (rig, "filter", "gain=1 bias=0 mix=0");
  }

  g_autofree gchar *warning = rig_take_warning (rig, 0);
  g_assert_cmpstr (warning, ==, NULL);
}

static GstPadProbeReturn
hold (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
announce (GstPad *pad, GstPadProbeInfo *info, gpointer arrivals)
{
  g_async_queue_push (arrivals, pad);
  return GST_PAD_PROBE_OK;
}

/* Frames wait in a queue, padded for @before, when @after takes over. */
static void
check_change_behind_queue (const Setup *setup, const Kernel *before, const Kernel *after)
{
  g_autoptr (GAsyncQueue) arrivals = g_async_queue_new ();
  g_autoptr (Rig) rig = rig_new ("cufftforward backend=%s fusion=%s ! cufftmodulate name=early ! "
                                 "queue name=queue ! cufftmodulate name=late ! cufftinverse ! "
                                 "cufftcrop",
      setup->backend, setup->fusion);
  g_autoptr (GstPad) exit = gst_element_get_static_pad (rig_element (rig, "queue"), "src");
  g_autoptr (Kernel) early = kernel_new_sparse (4, 3, 1, 9);
  Filter filter = filter_of (early);

  filter.kernels[1] = before;
  kernel_apply (early, rig_element (rig, "early"));
  kernel_apply (before, rig_element (rig, "late"));
  if (!check_next (rig, &filter))
    return;

  const gulong barrier = gst_pad_add_probe (
      exit, GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER, hold, NULL, NULL);
  rig_probe (rig, "queue", "sink", GST_PAD_PROBE_TYPE_BUFFER, announce, arrivals);
  for (guint32 i = 0; i < QUEUED_FRAMES; i++) {
    g_autoptr (Frame) input = new_input (i);
    rig_push (rig, input);
    g_assert_nonnull (g_async_queue_timeout_pop (arrivals, GST_TIME_AS_USECONDS (RIG_TIMEOUT)));
  }
  kernel_apply (after, rig_element (rig, "late"));
  gst_pad_remove_probe (exit, barrier);

  filter.kernels[1] = after;
  for (guint32 i = 0; i < QUEUED_FRAMES; i++) {
    g_autoptr (Frame) input = new_input (i);
    rig_expect (rig, "out", input, &filter);
  }
  check_next (rig, &filter);
}

static void
test_change_behind_queue (const Setup *setup)
{
  g_autoptr (Kernel) small = kernel_new_sparse (3, 3, 1, 1);
  g_autoptr (Kernel) large = kernel_new_sparse (151, 120, 1, 2);
  g_autoptr (Kernel) colour = kernel_new_sparse (3, 3, 3, 3);

  check_change_behind_queue (setup, small, large);
  check_change_behind_queue (setup, large, small);
  check_change_behind_queue (setup, small, colour);
  check_change_behind_queue (setup, colour, small);
}

typedef struct {
  GstElement *element;
  const Kernel *kernels[2];
  gint stop;
} Swapper;

static gpointer
swap_kernels (gpointer data)
{
  Swapper *swapper = data;

  for (guint i = 0; !g_atomic_int_get (&swapper->stop); i++) {
    kernel_apply (swapper->kernels[i % 2], swapper->element);
    g_usleep (300);
  }
  return NULL;
}

static void
check_swaps (const Setup *setup, gboolean live)
{
  g_autoptr (Kernel) small = kernel_new_sparse (3, 3, 1, 1);
  g_autoptr (Kernel) large = kernel_new_sparse (61, 40, 1, 2);
  g_autoptr (Rig) rig = rig_new ("cufftforward backend=%s fusion=%s ! queue ! cufftmodulate "
                                 "name=modulate ! queue ! cufftinverse ! cufftcrop",
      setup->backend, setup->fusion);
  Swapper swapper = { rig_element (rig, "modulate"), { small, large } };
  guint seen[2] = { 0, 0 };

  large->anchor_x = 50;
  large->correlate = TRUE;
  g_object_set (rig_element (rig, "in"), "is-live", live, NULL);
  kernel_apply (small, swapper.element);

  GThread *thread = g_thread_new ("swapper", swap_kernels, &swapper);
  for (guint32 i = 0; i < 5000 && (i < 60 || MIN (seen[0], seen[1]) < 5); i++) {
    while (rig->n_pushed < i + QUEUED_FRAMES) {
      g_autoptr (Frame) ahead = new_input (rig->n_pushed);
      rig_push (rig, ahead);
    }

    g_autoptr (Frame) input = new_input (i);
    g_autoptr (Frame) output = rig_pull (rig, "out");
    const gboolean is_small = is_filtered (output, input, small);
    if (!expect (is_small || is_filtered (output, input, large), "frame %u has neither kernel", i))
      break;
    seen[is_small]++;
  }
  g_atomic_int_set (&swapper.stop, TRUE);
  g_thread_join (thread);
  g_assert_cmpuint (MIN (seen[0], seen[1]), >=, 5);

  g_autofree gchar *warning = rig_take_warning (rig, 0);
  g_assert_cmpstr (warning, ==, NULL);
}

static void
test_swaps_from_a_thread (const Setup *setup)
{
  check_swaps (setup, FALSE);
}

static void
test_swaps_while_live (const Setup *setup)
{
  check_swaps (setup, TRUE);
}

/* Two looks that differ in a setting of each stage. */
static Filter
set_look (GstElement *element, const Kernel *kernel, gboolean dim)
{
  g_autoptr (GstSample) sample = kernel_to_sample (kernel);
  const Filter filter = { { kernel }, .threshold = dim ? 0.25 : 0, .gain = dim ? 0.5 : 1 };

  g_object_set (
      element, "threshold", filter.threshold, "kernel", sample, "gain", filter.gain, NULL);
  return filter;
}

static gpointer
swap_looks (gpointer data)
{
  Swapper *swapper = data;

  for (guint i = 0; !g_atomic_int_get (&swapper->stop); i++) {
    set_look (swapper->element, swapper->kernels[i % 2], i % 2);
    g_usleep (50);
  }
  return NULL;
}

static void
test_one_call_one_frame (const Setup *setup)
{
  g_autoptr (Kernel) first = kernel_new_sparse (3, 3, 1, 1);
  g_autoptr (Kernel) second = kernel_new_sparse (9, 4, 1, 2);
  g_autoptr (Rig) rig = setup_new_convolve (setup, "");
  Swapper swapper = { rig_element (rig, "filter"), { first, second } };
  const Filter bright = set_look (swapper.element, first, FALSE);
  guint seen[2] = { 0, 0 };

  /* As a frame that comes in the middle of the call. */
  g_object_freeze_notify (G_OBJECT (swapper.element));
  check_next (rig, &bright);
  const Filter dim = set_look (swapper.element, second, TRUE);
  check_next (rig, &bright);
  g_object_thaw_notify (G_OBJECT (swapper.element));
  check_next (rig, &dim);

  GThread *thread = g_thread_new ("swapper", swap_looks, &swapper);
  for (guint32 i = 0; i < 5000 && (i < 200 || MIN (seen[0], seen[1]) < 5); i++) {
    g_autoptr (Frame) input = new_input (i);
    g_autoptr (Frame) output = rig_filter (rig, input);
    const gboolean is_dim = has_look (output, input, &dim);

    if (!expect (is_dim || has_look (output, input, &bright), "frame %u has half a change", i))
      break;
    seen[is_dim]++;
  }
  g_atomic_int_set (&swapper.stop, TRUE);
  g_thread_join (thread);
  g_assert_cmpuint (MIN (seen[0], seen[1]), >=, 5);
}

static gchar *
kernel_to_text (const Kernel *kernel)
{
  GString *text = g_string_new (NULL);
  gchar number[G_ASCII_DTOSTR_BUF_SIZE];

  for (gint y = 0; y < kernel->height; y++) {
    for (gint x = 0; x < kernel->width; x++) {
      const gfloat tap = *kernel_at (kernel, 0, x, y);
      g_string_append (text, tap == 0 ? "0.0" : g_ascii_dtostr (number, sizeof number, tap));
      g_string_append_c (text, x + 1 < kernel->width ? ' ' : '\n');
    }
  }
  return g_string_free (text, FALSE);
}

/* A stalled stream would give the very next frame the new kernel. The gain is set with that kernel,
 * and waits for it; the bias is set apart, and does not. */
static void
test_loading_does_not_stall (const Setup *setup)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, "shape=box radius=1");
  g_autoptr (Kernel) old = kernel_new_box (1);
  g_autoptr (Kernel) large = kernel_new_sparse (1001, 1001, 1, 1);
  g_autofree gchar *text = kernel_to_text (large);
  g_autofree gchar *path = rig_new_file (rig, "large.txt", text);
  g_autoptr (Frame) input = new_input (1);
  Filter filter = filter_of (old), changed = { { large }, .gain = 0.5, .bias = 0.125 };
  const gint64 deadline = g_get_monotonic_time () + GST_TIME_AS_USECONDS (RIG_TIMEOUT);

  rig_set (rig, "in", "is-live=true");
  rig_check (rig, input, &filter);
  g_object_set (rig_element (rig, "filter"), "gain", changed.gain, "kernel-location", path, NULL);
  g_object_set (rig_element (rig, "filter"), "bias", changed.bias, NULL);
  filter.bias = changed.bias;
  rig_check (rig, input, &filter);

  while (expect (g_get_monotonic_time () < deadline, "the new kernel never applies")) {
    g_autoptr (Frame) output = rig_filter (rig, input);
    if (has_look (output, input, &changed) || !expect_filtered (output, input, &filter))
      break;
    g_usleep (5000);
  }
}

static void
check_bad_change (const Setup *setup, gboolean live, const gchar *change, const gchar *cause)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, "kernel-taps=\"1 1 1; 1 1 1; 1 1 1\"");
  g_autoptr (Kernel) box = kernel_new_box (1);
  const Filter filter = filter_of (box);
  g_autofree gchar *warning = NULL;

  g_object_set (rig_element (rig, "in"), "is-live", live, NULL);
  check_next (rig, &filter);
  rig_set (rig, "filter", change);
  for (gint i = 0; i < (live ? 1000 : 1) && !warning && check_next (rig, &filter); i++)
    warning = rig_take_warning (rig, 5 * GST_MSECOND);
  expect_mention (warning, cause);

  check_next (rig, &filter);
  g_autofree gchar *repeated = rig_take_warning (rig, 0);
  g_assert_cmpstr (repeated, ==, NULL);
  if (live)
    return;

  g_autoptr (Kernel) good = kernel_new_sparse (4, 4, 1, 1);
  const Filter recovered = filter_of (good);
  kernel_apply (good, rig_element (rig, "filter"));
  check_next (rig, &recovered);
}

static void
test_bad_change_keeps_the_kernel (const Setup *setup)
{
  for (gint live = 0; live < 2; live++) {
    check_bad_change (setup, live, "kernel-taps='1 2; 3'", "row");
    check_bad_change (setup, live, "kernel-location=no-such-kernel.txt", "no-such-kernel.txt");
    check_bad_change (setup, live, "anchor-x=3", "anchor");
  }
}

/* Binds @property to @first + n * @step at frame n. */
static void
bind_ramp (Rig *rig, const gchar *name, const gchar *property, gdouble first, gdouble step)
{
  GstObject *element = GST_OBJECT (rig_element (rig, name));
  GstControlSource *source = gst_interpolation_control_source_new ();

  for (guint n = 0; n < 100; n++)
    gst_timed_value_control_source_set (
        GST_TIMED_VALUE_CONTROL_SOURCE (source), n * RIG_FRAME_DURATION, first + n * step);
  g_assert_true (gst_object_add_control_binding (
      element, gst_direct_control_binding_new_absolute (element, property, source)));
  gst_object_unref (source);
}

static void
check_control (Rig *rig, const gchar *modulate, const gchar *crop)
{
  bind_ramp (rig, modulate, "radius", 1, 1);
  bind_ramp (rig, crop, "gain", 1.5, -0.1);
  bind_ramp (rig, crop, "bias", -0.1, 0.03);
  bind_ramp (rig, crop, "mix", 0, 0.05);

  for (gint n = 0; n < 6; n++) {
    g_autoptr (Frame) input = new_input (n);
    rig_push (rig, input);
  }
  for (gint n = 0; n < 6; n++) {
    g_autoptr (Frame) input = new_input (n);
    g_autoptr (Kernel) box = kernel_new_box (1 + n);
    Filter filter = filter_of (box);

    filter.gain = 1.5 - 0.1 * n;
    filter.bias = -0.1 + 0.03 * n;
    filter.mix = 0.05 * n;
    rig_expect (rig, "out", input, &filter);
  }
}

static void
test_control_bindings (const Setup *setup)
{
  for (gint live = 0; live < 2; live++) {
    g_autoptr (Rig) bin = setup_new_convolve (setup, "shape=box");
    g_autoptr (Rig) chain = rig_new ("cufftforward backend=%s fusion=%s ! queue ! cufftmodulate "
                                     "name=modulate shape=box ! cufftinverse ! queue ! cufftcrop "
                                     "name=crop",
        setup->backend, setup->fusion);

    g_object_set (rig_element (bin, "in"), "is-live", live, NULL);
    g_object_set (rig_element (chain, "in"), "is-live", live, NULL);
    check_control (bin, "filter", "filter");
    check_control (chain, "modulate", "crop");

    g_autoptr (Rig) inside = setup_new_convolve (setup, "shape=box");
    g_object_set (rig_element (inside, "in"), "is-live", live, NULL);
    check_control (inside, "modulate", "crop");
  }
}

/* Each new size of transform costs a plan, which would take longer than a frame. */
static void
test_focus_pull_keeps_its_size (const Setup *setup)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, "shape=disc");
  g_autoptr (Frame) input = frame_new_random ("GRAY8", 640, 360, 1);
  gint last_area = 0;
  gint changes = 0;

  rig_set (rig, "filter", "fusion=off");
  bind_ramp (rig, "filter", "radius", 1, 0.5);
  for (gint n = 0; n < 60; n++) {
    rig_push (rig, input);
    g_autoptr (GstSample) output = rig_pull_sample (rig, "out");
    g_autoptr (GstStructure) stats = rig_stats (rig, "filter");
    gint width = 0;
    gint height = 0;

    g_assert_nonnull (output);
    g_assert_true (gst_structure_get (
        stats, "padded-width", G_TYPE_INT, &width, "padded-height", G_TYPE_INT, &height, NULL));
    changes += width * height != last_area;
    last_area = width * height;
  }
  g_assert_cmpint (changes, >=, 1);
  g_assert_cmpint (changes, <=, 10);
}

static void
test_levels_need_no_plan (const Setup *setup)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, "shape=disc border-mode=constant");
  g_autoptr (Frame) input = frame_new_random ("I420", 64, 48, 1);

  plans_start_counting ();
  for (gint n = 1; n < 10; n++) {
    g_object_set (
        rig_element (rig, "filter"), "threshold", n / 10.0, "border-value", n / 20.0, NULL);

    g_autoptr (Frame) output = rig_filter (rig, input);
    g_assert_nonnull (output);
  }
  g_assert_cmpint (plans_count (), ==, 1);
  plans_stop_counting ();
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_fusions ("next-frame", test_next_frame);
  setup_add_fusions ("change-behind-queue", test_change_behind_queue);
  setup_add_fusions ("swaps-from-a-thread", test_swaps_from_a_thread);
  setup_add_fusions ("swaps-while-live", test_swaps_while_live);
  setup_add_backends ("one-call-one-frame", test_one_call_one_frame);
  setup_add_fusions ("loading-does-not-stall", test_loading_does_not_stall);
  setup_add_backends ("bad-change-keeps-the-kernel", test_bad_change_keeps_the_kernel);
  setup_add_fusions ("control-bindings", test_control_bindings);
  setup_add_backends ("levels-need-no-plan", test_levels_need_no_plan);
  setup_add_backends ("focus-pull-keeps-its-size", test_focus_pull_keeps_its_size);
  return setup_run ();
}
