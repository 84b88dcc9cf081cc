/* What cuffttemporal owes a stream whose frames it holds. */
#include "tests/jobs/temporal-chain.h"

#include <gst/app/app.h>

static void
test_new_caps_drain (const Setup *setup)
{
  g_autoptr (Rig) rig = new_chain (setup, MEAN_OF_3);

  push_flat (rig, 8, 30);
  push_flat (rig, 8, 60);
  push_flat (rig, 12, 210);
  push_flat (rig, 12, 240);
  expect_flat (rig, 8, 40);
  expect_flat (rig, 8, 50);
  expect_flat (rig, 12, 220);
}

static void
test_gap_drains (const Setup *setup)
{
  g_autoptr (Rig) rig = new_chain (setup, MEAN_OF_3);
  g_autoptr (Frame) like = frame_new ("GRAY8", 8, 6);
  GstBuffer *gap = gst_buffer_new ();

  push_flat (rig, 8, 30);
  GST_BUFFER_FLAG_SET (gap, GST_BUFFER_FLAG_GAP);
  rig_push_buffer (rig, like->caps, gap);
  push_flat (rig, 8, 90);
  rig_push_eos (rig);
  expect_flat (rig, 8, 30);
  expect_flat (rig, 8, 90);
}

static void
test_flush_forgets (const Setup *setup)
{
  g_autoptr (Rig) rig = new_chain (setup, MEAN_OF_3);
  GstElement *source = rig_element (rig, "in");

  push_flat (rig, 8, 30);
  push_flat (rig, 8, 60);
  expect_flat (rig, 8, 40);
  gst_element_send_event (source, gst_event_new_flush_start ());
  gst_element_send_event (source, gst_event_new_flush_stop (TRUE));
  push_flat (rig, 8, 210);
  push_flat (rig, 8, 240);
  expect_flat (rig, 8, 220);
}

static void
test_times_and_metas (const Setup *setup)
{
  g_autoptr (Rig) rig = new_chain (setup, "kernel-taps=1|1|1|1|1");
  g_autoptr (Frame) frame = frame_new ("GRAY8", 8, 6);

  for (guint t = 0; t < 6; t++) {
    GstBuffer *buffer = frame_to_buffer (frame, STRIDES_DEFAULT);

    gst_buffer_add_video_region_of_interest_meta (buffer, "face", t, 0, 1, 1);
    rig_push_buffer (rig, frame->caps, buffer);
  }
  rig_push_eos (rig);
  for (guint t = 0; t < 6; t++) {
    g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");
    if (!expect (sample != NULL, "frame %u is missing", t))
      return;

    GstBuffer *buffer = gst_sample_get_buffer (sample);
    const GstVideoRegionOfInterestMeta *region =
        gst_buffer_get_video_region_of_interest_meta (buffer);
    g_assert_cmpuint (GST_BUFFER_PTS (buffer), ==, t * RIG_FRAME_DURATION);
    expect (region && region->x == t, "frame %u lacks its own region", t);
  }
}

/* A frame comes out once, and only once, the frames of its latency have gone in. */
static void
test_latency (const Setup *setup)
{
  static const struct {
    const gchar *settings;
    guint held;
  } cases[] = { { "anchor-t=-1", 2 }, { "anchor-t=0", 0 }, { "anchor-t=1 mode=correlate", 3 } };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = new_chain (setup, "kernel-taps=1|1|1|1|1");
    g_autoptr (GstQuery) query = gst_query_new_latency ();
    GstClockTime latency = GST_CLOCK_TIME_NONE;

    rig_set (rig, "temporal", cases[i].settings);
    rig_set (rig, "in", "min-latency=0");
    for (guint t = 0; t <= cases[i].held; t++)
      push_flat (rig, 8, 50);
    expect_flat (rig, 8, 50);
    if (gst_element_query (rig_element (rig, "temporal"), query))
      gst_query_parse_latency (query, NULL, &latency, NULL);
    g_assert_cmpuint (latency, ==, cases[i].held * RIG_FRAME_DURATION);
  }
}

/* Cameras and decoders have only a few buffers. This one has one, and overwrites it. */
static void
test_returns_buffers (const Setup *setup)
{
  g_autoptr (Rig) rig = new_chain (setup, "kernel-taps=0|0|0|1 anchor-t=0");
  g_autoptr (Frame) like = frame_new ("GRAY8", 8, 6);
  g_autoptr (GstBuffer) only = frame_to_buffer (like, STRIDES_DEFAULT);

  for (gint t = 0; t < 6; t++) {
    gst_buffer_memset (only, 0, 10 * t, gst_buffer_get_size (only));
    GST_BUFFER_PTS (only) = t * RIG_FRAME_DURATION;
    rig_push_buffer (rig, like->caps, gst_buffer_ref (only));
    expect_flat (rig, 8, (gfloat) (10 * MAX (t - 3, 0)));
    for (gint waited = 0; waited < 5000 && !gst_buffer_is_writable (only); waited++)
      g_usleep (1000);
    if (!expect (gst_buffer_is_writable (only), "frame %d's buffer is still held", t))
      return;
  }
}

static void
test_discont_stays_on_its_frame (const Setup *setup)
{
  g_autoptr (Rig) rig = new_chain (setup, "kernel-taps=1|1|1|1|1");
  g_autoptr (Frame) frame = frame_new_muted ("GRAY8", 37, 22, 0);

  for (gint i = 0; i < 9; i++) {
    GstBuffer *buffer = frame_to_buffer (frame, rig->strides);

    if (i == 5)
      GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DISCONT);
    rig_push_buffer (rig, frame->caps, buffer);
  }
  for (gint i = 0; i < 7; i++) {
    g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");

    g_assert_nonnull (sample);
    if (sample && i > 0)
      g_assert_cmpint (GST_BUFFER_IS_DISCONT (gst_sample_get_buffer (sample)), ==, i == 5);
  }
}

/* Elements that lend out their pool's memory tie its buffer to the frame with this meta. */
static void
test_lets_go_of_parent_buffers (const Setup *setup)
{
  if (!require_gstreamer (20, 4))
    return;

  g_autoptr (Rig) rig = new_chain (setup, MEAN_OF_3);
  g_autoptr (Frame) frame = frame_new_muted ("GRAY8", 37, 22, 0);
  g_autoptr (GstBuffer) parent = gst_buffer_new ();

  for (gint i = 0; i < 2; i++) {
    GstBuffer *buffer = frame_to_buffer (frame, rig->strides);

    gst_buffer_add_parent_buffer_meta (buffer, parent);
    rig_push_buffer (rig, frame->caps, buffer);
  }

  g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");
  g_assert_true (sample && !gst_buffer_get_parent_buffer_meta (gst_sample_get_buffer (sample)));
}

static GstPadProbeReturn
mark_before_frame (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  GstElement *forward = data;
  g_autoptr (GstPad) sink = gst_element_get_static_pad (forward, "sink");
  const gboolean odd = GST_BUFFER_PTS (info->data) / RIG_FRAME_DURATION % 2;

  gst_pad_send_event (sink,
      odd ? gst_event_new_tag (gst_tag_list_new (GST_TAG_TITLE, "odd", NULL))
          : gst_event_new_custom (GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty ("even")));
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
note_order (GstPad *pad, GstPadProbeInfo *info, gpointer order)
{
  if (GST_IS_BUFFER (info->data))
    g_string_append_printf (order, "%d", (gint) (GST_BUFFER_PTS (info->data) / RIG_FRAME_DURATION));
  else if (GST_EVENT_TYPE (info->data) == GST_EVENT_TAG)
    g_string_append_c (order, 't');
  else if (GST_EVENT_TYPE (info->data) == GST_EVENT_CUSTOM_DOWNSTREAM)
    g_string_append_c (order, 'c');
  return GST_PAD_PROBE_OK;
}

static void
test_events_keep_their_place (const Setup *setup)
{
  g_autoptr (GString) order = g_string_new (NULL);
  g_autoptr (Rig) rig = new_chain (setup, "kernel-taps=1|1|1|1|1");

  rig_probe (
      rig, "in", "src", GST_PAD_PROBE_TYPE_BUFFER, mark_before_frame, rig_element (rig, "forward"));
  rig_probe (rig, "out", "sink", GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, note_order, order);
  for (gint t = 0; t < 5; t++)
    push_flat (rig, 8, 50);
  rig_push_eos (rig);
  for (gint t = 0; t < 5; t++)
    expect_flat (rig, 8, 50);
  g_assert_cmpstr (order->str, ==, "c0t1c2t3c4");
}

/* The tag is held when the flush comes, and tags outlast a flush. */
static void
test_flush_keeps_tags (const Setup *setup)
{
  g_autoptr (Rig) rig = new_chain (setup, "kernel-taps=1|1|1|1|1");
  g_autoptr (GstPad) sink = gst_element_get_static_pad (rig_element (rig, "out"), "sink");
  g_autoptr (GstPad) entry = gst_element_get_static_pad (rig_element (rig, "forward"), "sink");
  GstElement *source = rig_element (rig, "in");

  for (gint t = 0; t < 3; t++)
    push_flat (rig, 8, 50);
  expect_flat (rig, 8, 50);
  gst_pad_send_event (entry, gst_event_new_tag (gst_tag_list_new (GST_TAG_TITLE, "late", NULL)));
  g_autoptr (GstEvent) early = gst_pad_get_sticky_event (sink, GST_EVENT_TAG, 0);
  g_assert_null (early);

  gst_element_send_event (source, gst_event_new_flush_start ());
  gst_element_send_event (source, gst_event_new_flush_stop (TRUE));
  for (gint t = 0; t < 3; t++)
    push_flat (rig, 8, 90);
  expect_flat (rig, 8, 90);
  g_autoptr (GstEvent) kept = gst_pad_get_sticky_event (sink, GST_EVENT_TAG, 0);
  g_assert_nonnull (kept);
}

/* The kernel runs over frames as they come, so this one, which delays by a frame, still does. */
static void
test_reverse_playback (const Setup *setup)
{
  g_autoptr (Rig) rig = new_chain (setup, "kernel-taps=0|0|1");
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.rate = -1;
  segment.stop = 4 * RIG_FRAME_DURATION;
  rig_set (rig, "in", "handle-segment-change=true");
  rig_set_state (rig, GST_STATE_PLAYING);
  for (gint t = 3; t >= 0; t--) {
    g_autoptr (Frame) frame = frame_new_flat ("GRAY8", 8, 6, (gfloat[4]){ 10 * t });
    g_autoptr (GstBuffer) buffer = frame_to_buffer (frame, STRIDES_DEFAULT);

    GST_BUFFER_PTS (buffer) = t * RIG_FRAME_DURATION;
    GST_BUFFER_DURATION (buffer) = RIG_FRAME_DURATION;
    g_autoptr (GstSample) sample = gst_sample_new (buffer, frame->caps, &segment, NULL);
    gst_app_src_push_sample (GST_APP_SRC (rig_element (rig, "in")), sample);
  }
  rig_push_eos (rig);
  for (gint t = 3; t >= 0; t--) {
    g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");
    g_autoptr (Frame) output = frame_new_from_sample (sample);

    if (!expect (output != NULL, "frame %d is missing", t))
      return;
    g_assert_cmpfloat (gst_sample_get_segment (sample)->rate, ==, -1);
    g_assert_cmpuint (GST_BUFFER_PTS (gst_sample_get_buffer (sample)), ==, t * RIG_FRAME_DURATION);
    g_assert_cmpfloat (*frame_at (output, 0, 0, 0), ==, 10 * MIN (t + 1, 3));
  }
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_backends ("new-caps-drain", test_new_caps_drain);
  setup_add_backends ("gap-drains", test_gap_drains);
  setup_add_backends ("flush-forgets", test_flush_forgets);
  setup_add_backends ("times-and-metas", test_times_and_metas);
  setup_add_backends ("latency", test_latency);
  setup_add_fusions ("returns-buffers", test_returns_buffers);
  setup_add_backends ("discont-stays-on-its-frame", test_discont_stays_on_its_frame);
  setup_add_backends ("lets-go-of-parent-buffers", test_lets_go_of_parent_buffers);
  setup_add_backends ("events-keep-their-place", test_events_keep_their_place);
  setup_add_backends ("flush-keeps-tags", test_flush_keeps_tags);
  setup_add_backends ("reverse-playback", test_reverse_playback);
  return setup_run ();
}
