/* Slow kernels and files hold up no state change, flush or query, and leave no error behind. */
#include "tests/robustness/watch.h"

#define SLOW_KERNEL "shape=disc radius=2047 mode=deconvolve"

/* Generous for a busy machine, and still a small part of what that kernel takes. */
#define PROMPT (4 * G_TIME_SPAN_SECOND)

#define FILE_SIDE 4096

static void
expect_prompt (gint64 *since, const gchar *what)
{
  const gint64 now = g_get_monotonic_time ();

  expect (now - *since < PROMPT, "%s took too long", what);
  if (g_test_verbose ())
    g_test_message ("%s took %" G_GINT64_FORMAT " ms", what, (now - *since) / 1000);
  *since = now;
}

static GstPadProbeReturn
announce (GstPad *pad, GstPadProbeInfo *info, gpointer arrivals)
{
  g_async_queue_push (arrivals, pad);
  return GST_PAD_PROBE_REMOVE;
}

/* Returns once a frame has been inside the element named "filter" for a moment. */
static void
linger_on (Rig *rig, const Frame *input)
{
  g_autoptr (GAsyncQueue) arrivals = g_async_queue_new ();

  rig_probe (rig, "filter", "sink", GST_PAD_PROBE_TYPE_BUFFER, announce, arrivals);
  rig_push (rig, input);
  g_assert_nonnull (g_async_queue_timeout_pop (arrivals, GST_TIME_AS_USECONDS (RIG_TIMEOUT)));
  g_usleep (g_test_rand_int_range (10, 300) * G_TIME_SPAN_MILLISECOND);
}

static void
push_and_linger (Rig *rig)
{
  g_autoptr (Frame) input = frame_new_random ("NV12", 64, 48, 1);

  linger_on (rig, input);
}

/* In both, "filter" has the kernel and "crop" the stats. */
static Rig *
new_slow_rig (const Setup *setup, gboolean bin)
{
  if (bin)
    return setup_new_convolve (setup, SLOW_KERNEL);
  return rig_new ("cufftforward backend=%s ! queue ! cufftmodulate name=filter " SLOW_KERNEL
                  " ! cufftinverse ! cufftcrop name=crop",
      setup->backend);
}

static void
test_state_changes (const Setup *setup)
{
  for (gint bin = 0; bin < 2; bin++) {
    g_autoptr (Rig) rig = new_slow_rig (setup, bin);
    gint64 since = g_get_monotonic_time ();

    g_assert_true (rig_set_state (rig, GST_STATE_PLAYING));
    expect_prompt (&since, "going to PLAYING");
    push_and_linger (rig);
    since = g_get_monotonic_time ();
    g_assert_cmpuint (rig_count (rig, "crop", "frames"), ==, 0);
    expect_prompt (&since, "reading the stats");
    g_assert_true (rig_set_state (rig, GST_STATE_NULL));
    expect_prompt (&since, "going to NULL");
    g_assert_cmpuint (rig_count (rig, "crop", "frames"), ==, 0);
    expect_working (rig);
  }
}

static void
test_flush (const Setup *setup)
{
  for (gint bin = 0; bin < 2; bin++) {
    g_autoptr (Rig) rig = new_slow_rig (setup, bin);
    GstElement *source = rig_element (rig, "in");

    push_and_linger (rig);
    gint64 since = g_get_monotonic_time ();
    g_assert_true (gst_element_send_event (source, gst_event_new_flush_start ()));
    g_assert_true (gst_element_send_event (source, gst_event_new_flush_stop (TRUE)));
    expect_prompt (&since, "flushing");
    expect_working (rig);
    g_assert_cmpuint (rig_count (rig, "crop", "frames"), ==, 1);
  }
}

/* Even a GPU takes many seconds over these frames. */
static void
test_iterations (const Setup *setup)
{
  static const gchar *const methods[] = { "total-variation", "richardson-lucy" };
  g_autoptr (Frame) large = frame_new_flat ("Y444", 3840, 2160, (gfloat[4]){ 90, 100, 110 });
  g_autoptr (Frame) small = frame_new_flat ("Y444", 64, 48, (gfloat[4]){ 90, 120, 130 });

  for (guint i = 0; i < G_N_ELEMENTS (methods); i++) {
    g_autoptr (Rig) rig =
        rig_new ("cufftdeconvolve name=filter backend=%s method=%s shape=disc iterations=10000",
            setup->backend, methods[i]);
    GstElement *source = rig_element (rig, "in");

    linger_on (rig, large);
    gint64 since = g_get_monotonic_time ();
    g_assert_true (gst_element_send_event (source, gst_event_new_flush_start ()));
    g_assert_true (gst_element_send_event (source, gst_event_new_flush_stop (TRUE)));
    expect_prompt (&since, "flushing");

    rig_set (rig, "filter", "iterations=3");
    g_autoptr (Frame) output = rig_filter (rig, small);
    expect_same_frame (output, small, 0);

    rig_set (rig, "filter", "iterations=10000");
    linger_on (rig, large);
    g_usleep (G_TIME_SPAN_SECOND / 2);
    since = g_get_monotonic_time ();
    g_assert_true (rig_set_state (rig, GST_STATE_NULL));
    expect_prompt (&since, "going to NULL");
    g_assert_cmpuint (rig_count (rig, "filter", "frames"), ==, 1);
  }
}

static void
test_background_build (const Setup *setup)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, "");

  rig_set (rig, "in", "is-live=true");
  expect_working (rig);

  g_object_freeze_notify (G_OBJECT (rig_element (rig, "filter")));
  g_object_set (rig_element (rig, "filter"), "kernel", NULL, NULL);
  rig_set (rig, "filter", SLOW_KERNEL);
  g_object_thaw_notify (G_OBJECT (rig_element (rig, "filter")));
  push_and_linger (rig);
  g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");
  g_assert_nonnull (sample);

  gint64 since = g_get_monotonic_time ();
  g_assert_true (rig_set_state (rig, GST_STATE_NULL));
  expect_prompt (&since, "going to NULL");

  g_autofree gchar *warning = rig_take_warning (rig, 0);
  g_assert_cmpstr (warning, ==, NULL);
}

static gchar *
new_slow_file (Rig *owner)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (gint i = 1; i < FILE_SIDE * FILE_SIDE; i++)
    g_string_append_len (text, i % FILE_SIDE ? "1.5 " : "2.5\n", 4);
  g_string_append (text, "oops\n");
  return rig_new_file (owner, "slow.txt", text->str);
}

/* Only its last word is bad, so the error shows whether anyone waited for all of the file. */
static void
test_slow_file (const Setup *setup)
{
  static const gchar *const cases[][3] = {
    { "cufftconvolve", "name=filter", "kernel-location" },
    { "cufftforward", "! cuffttemporal name=filter ! cufftinverse ! cufftcrop", "kernel-location" },
    { "cufftmatch", "name=filter", "template-location" },
  };
  g_autoptr (Rig) owner = rig_new ("identity");
  g_autofree gchar *path = new_slow_file (owner);
  g_autoptr (Frame) input = frame_new_random ("NV12", 64, 48, 1);

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = rig_new ("%s backend=%s %s", cases[i][0], setup->backend, cases[i][1]);
    gint64 since = g_get_monotonic_time ();

    g_object_set (rig_element (rig, "filter"), cases[i][2], path, NULL);
    g_assert_true (rig_set_state (rig, GST_STATE_PLAYING));
    expect_prompt (&since, "going to PLAYING");
    g_assert_true (rig_set_state (rig, GST_STATE_NULL));
    expect_prompt (&since, "going to NULL");

    g_autofree gchar *early = rig_take_error (rig, 0);
    g_assert_cmpstr (early, ==, NULL);
    rig_push (rig, input);
    expect_refusal (rig, "oops");
  }
}

static void
test_cheap_mistakes_stop_the_start (const Setup *setup)
{
  static const gchar *const cases[][2] = {
    { "kernel-taps=\"1 2; 3\"", "row" },
    { "kernel-location=no-such-kernel.png", "no-such-kernel.png" },
    { "shape=box radius=1 anchor-x=3", "anchor-x" },
    { "shape=disc radius=4096", "8193x8193" },
    { SLOW_KERNEL " anchor-y=5000", "anchor-y" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = setup_new_convolve (setup, cases[i][0]);

    g_assert_false (rig_set_state (rig, GST_STATE_PAUSED));
    g_autofree gchar *error = rig_take_error (rig, 0);
    expect_mention (error, cases[i][1]);
  }
}

/* A stop reaches the source pad first, and may find the element busy with new caps. */
static void
test_caps_meet_a_flush (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_random ("NV12", 64, 48, 1);
  g_autoptr (Rig) rig = rig_new_pipeline (
      "cufftforward name=filter backend=%s ! fakesink async=false", setup->backend);
  g_autoptr (GstPad) sink = gst_element_get_static_pad (rig_element (rig, "filter"), "sink");
  g_autoptr (GstPad) source = gst_element_get_static_pad (rig_element (rig, "filter"), "src");
  g_autoptr (GstPad) upstream = gst_object_ref_sink (gst_pad_new ("src", GST_PAD_SRC));
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_pad_link_full (upstream, sink, GST_PAD_LINK_CHECK_NOTHING);
  g_assert_true (rig_set_state (rig, GST_STATE_PAUSED));
  gst_pad_set_active (upstream, TRUE);
  gst_pad_push_event (upstream, gst_event_new_stream_start ("flushed"));

  gst_pad_push_event (source, gst_event_new_flush_start ());
  gst_pad_push_event (upstream, gst_event_new_caps (input->caps));
  gst_pad_push_event (upstream, gst_event_new_segment (&segment));
  g_assert_cmpint (
      gst_pad_push (upstream, frame_to_buffer (input, STRIDES_DEFAULT)), ==, GST_FLOW_FLUSHING);
}

int
main (int argc, char **argv)
{
  watch_init (&argc, &argv);
  setup_add_backends ("interruption/state-changes", test_state_changes);
  setup_add_backends ("interruption/flush", test_flush);
  setup_add_backends ("interruption/caps-meet-a-flush", test_caps_meet_a_flush);
  setup_add_backends ("interruption/iterations", test_iterations);
  setup_add_backends ("interruption/background-build", test_background_build);
  setup_add_backends ("interruption/slow-file", test_slow_file);
  setup_add_backends (
      "interruption/cheap-mistakes-stop-the-start", test_cheap_mistakes_stop_the_start);
  return watch_run ();
}
