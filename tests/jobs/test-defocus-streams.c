/* How cufftdefocus pairs two streams. Every map here is flat, so that a frame shows which it had:
 * it comes out sharp or blurred. */
#include "tests/jobs/defocus-reference.h"
#include "tests/support/reference.h"

#include <gst/app/app.h>
#include <gst/controller/controller.h>

#define SETTINGS "shape=box radius=2"
#define LATENCY (200 * GST_MSECOND)

typedef struct {
  Rig *rig;
  Frame *input, *blurred, *near, *far;
} Streams;

static Streams
streams_of (Rig *rig)
{
  g_autoptr (Kernel) box = kernel_new_box (2);
  const Filter filter = filter_of (box);
  Frame *input = frame_new_random ("GRAY8", 40, 30, 1);

  return (Streams){ rig, input, reference_render (input, &filter),
    frame_new_flat ("GRAY8", 7, 5, (const gfloat[4]){ 255 }), frame_new ("RGB", 90, 60) };
}

static void
streams_clear (Streams *streams)
{
  rig_free (streams->rig);
  frame_free (streams->input);
  frame_free (streams->blurred);
  frame_free (streams->near);
  frame_free (streams->far);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Streams, streams_clear)

/* @wanted has an s for each frame that is to be sharp, and a b for each blurred one. */
static void
expect_pulled (const Streams *streams, const gchar *wanted)
{
  for (const gchar *letter = wanted; *letter; letter++) {
    g_autoptr (Frame) output = rig_pull (streams->rig, "out");

    if (!expect (expect_same_frame (output, *letter == 's' ? streams->input : streams->blurred, 1),
            "that was frame %d of %s", (gint) (letter - wanted), wanted))
      return;
  }
}

static void
expect_frames (const Streams *streams, const gchar *wanted)
{
  for (gsize i = 0; wanted[i]; i++)
    rig_push (streams->rig, streams->input);
  expect_pulled (streams, wanted);
}

static void
expect_end (Rig *rig)
{
  rig_push_eos (rig);
  g_autoptr (GstSample) surplus = rig_pull_sample (rig, "out");
  g_assert_null (surplus);
  g_assert_true (rig_wait_for_eos (rig));
}

static GstPad *
pad_of (Rig *rig, const gchar *element, const gchar *name)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (rig_element (rig, element), name);

  return pad;
}

/* The maps start late, are slower than the frames, leave holes, and end first. */
static void
test_slow_maps (const Setup *setup)
{
  g_auto (Streams) s = streams_of (defocus_rig_new (setup, SETTINGS));

  rig_push_map (s.rig, s.near, 2, 4);
  rig_push_map (s.rig, s.far, 6, 6);
  rig_push_map (s.rig, s.near, 8, 9);
  gst_app_src_end_of_stream (GST_APP_SRC (rig_element (s.rig, "maps")));
  expect_frames (&s, "bbssssbbssss");
  expect_end (s.rig);
}

/* The stream ends with the frames, though the maps have not. */
static void
test_fast_maps (const Setup *setup)
{
  g_auto (Streams) s = streams_of (defocus_rig_new (setup, SETTINGS));

  for (gint i = 0; i <= 9; i++)
    rig_push_map (s.rig, i % 2 ? s.near : s.far, i, i + 1);
  for (gint i = 0; i < 4; i++) {
    s.rig->n_pushed = (guint64) 3 * i;
    expect_frames (&s, i % 2 ? "s" : "b");
  }
  expect_end (s.rig);
}

static void
test_frames_end_before_any_map (const Setup *setup)
{
  if (!require_gstreamer (20, 4))
    return;

  g_auto (Streams) s = streams_of (defocus_rig_new (setup, SETTINGS));

  expect_end (s.rig);
}

static void
test_frame_waits_for_its_map (const Setup *setup)
{
  g_auto (Streams) s = streams_of (defocus_rig_new (setup, SETTINGS));

  rig_push_map (s.rig, s.far, 0, 1);
  expect_frames (&s, "b");
  rig_push (s.rig, s.input);
  g_assert_null (
      gst_app_sink_try_pull_sample (GST_APP_SINK (rig_element (s.rig, "out")), 50 * GST_MSECOND));
  rig_push_map (s.rig, s.near, 1, 2);
  expect_pulled (&s, "s");

  /* A gap says that no map is coming. */
  gst_pad_send_event (pad_of (s.rig, "filter", "map"),
      gst_event_new_gap (2 * RIG_FRAME_DURATION, 3 * RIG_FRAME_DURATION));
  expect_frames (&s, "sss");
}

static void
test_running_time (const Setup *setup)
{
  g_auto (Streams) s = streams_of (defocus_rig_new (setup, SETTINGS));

  gst_pad_set_offset (pad_of (s.rig, "maps", "src"), 2 * RIG_FRAME_DURATION);
  rig_push_map (s.rig, s.near, 0, 1);
  rig_push_map (s.rig, s.far, 1, 5);
  expect_frames (&s, "bbsb");
}

/* One map serves every frame, and each has a focus of its own. */
static void
test_focus_pull (const Setup *setup)
{
  g_auto (Streams) s = streams_of (defocus_rig_new (setup, SETTINGS));
  g_autoptr (GstControlSource) pull = gst_interpolation_control_source_new ();
  GstObject *filter = GST_OBJECT (rig_element (s.rig, "filter"));

  for (gint i = 0; i < 3; i++) {
    gst_timed_value_control_source_set (
        GST_TIMED_VALUE_CONTROL_SOURCE (pull), RIG_FRAME_DURATION * 2 * i, i % 2);
  }
  gst_object_add_control_binding (
      filter, gst_direct_control_binding_new_absolute (filter, "focus", pull));
  rig_push_map (s.rig, s.near, 0, 100);
  expect_frames (&s, "bbssb");
}

static void
push_now (const Streams *s)
{
  GstBuffer *buffer = frame_to_buffer (s->input, STRIDES_DEFAULT);

  GST_BUFFER_PTS (buffer) = gst_element_get_current_running_time (s->rig->pipeline);
  rig_push_buffer (s->rig, s->input->caps, buffer);
}

static void
test_live (const Setup *setup)
{
  g_auto (Streams) s = streams_of (defocus_rig_new (setup, SETTINGS " invert-map=true"));
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  GstClockTime least;
  gboolean live;

  rig_set (s.rig, "in", "is-live=true min-latency=10000000 max-latency=-1");
  rig_set (s.rig, "maps", "is-live=true min-latency=30000000 max-latency=-1");
  g_object_set (rig_element (s.rig, "filter"), "latency", LATENCY, NULL);
  rig_set_state (s.rig, GST_STATE_PLAYING);
  gst_element_get_state (s.rig->pipeline, NULL, NULL, RIG_TIMEOUT);
  g_assert_true (gst_pad_query (pad_of (s.rig, "filter", "src"), query));
  gst_query_parse_latency (query, &live, &least, NULL);
  g_assert_true (live);
  g_assert_cmpuint (least, ==, LATENCY + 30 * GST_MSECOND);

  /* It waits out the latency, and is then all far, though the map is inverted. */
  const GstClockTime pushed = gst_element_get_current_running_time (s.rig->pipeline);
  push_now (&s);
  expect_pulled (&s, "b");
  g_assert_cmpuint (gst_element_get_current_running_time (s.rig->pipeline), >=, pushed + least);

  /* A map that comes too late for its own frame serves the next. */
  rig_push_map (s.rig, s.far, 0, 1);
  push_now (&s);
  expect_pulled (&s, "s");
}

static gboolean
accept_seek (GstAppSrc *source, guint64 position, gpointer data)
{
  return TRUE;
}

static void
make_seekable (Rig *rig, const gchar *name)
{
  GstAppSrc *source = GST_APP_SRC (rig_element (rig, name));

  gst_app_src_set_stream_type (source, GST_APP_STREAM_TYPE_SEEKABLE);
  gst_app_src_set_callbacks (source, &(GstAppSrcCallbacks){ .seek_data = accept_seek }, NULL, NULL);
}

static gboolean
seek (Rig *rig, guint64 frame)
{
  rig->n_pushed = frame;
  return gst_element_seek_simple (
      rig->pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, (gint64) (frame * RIG_FRAME_DURATION));
}

static void
expect_stream_of_frames (Rig *rig)
{
  g_autofree gchar *before = gst_pad_get_stream_id (pad_of (rig, "in", "src"));
  g_autofree gchar *after = gst_pad_get_stream_id (pad_of (rig, "out", "sink"));

  g_assert_cmpstr (after, ==, before);
}

static void
test_seeks (const Setup *setup)
{
  g_auto (Streams) s = streams_of (defocus_rig_new (setup, SETTINGS));

  make_seekable (s.rig, "in");
  make_seekable (s.rig, "maps");
  for (guint64 start = 40; start > 0; start -= 10) {
    rig_push_map (s.rig, s.near, s.rig->n_pushed + 1, s.rig->n_pushed + 3);
    expect_frames (&s, "bs");
    expect_stream_of_frames (s.rig);
    if (start == 20)
      expect_end (s.rig);
    g_assert_true (seek (s.rig, start));
  }
}

/* The maps begin anew while the last that the element has heard of the frames is their end. */
static void
test_second_run (const Setup *setup)
{
  g_auto (Streams) s = streams_of (defocus_rig_new (setup, SETTINGS));
  GstAppSink *sink = GST_APP_SINK (rig_element (s.rig, "out"));
  GstElement *frames = rig_element (s.rig, "in");

  if (!require_gstreamer (20, 4))
    return;
  expect_end (s.rig);
  g_assert_true (rig_set_state (s.rig, GST_STATE_NULL));
  gst_element_set_locked_state (frames, TRUE);
  g_assert_true (rig_set_state (s.rig, GST_STATE_PLAYING));
  rig_push_map (s.rig, s.far, 0, 1);
  g_assert_null (gst_app_sink_try_pull_sample (sink, 50 * GST_MSECOND));
  gst_element_set_locked_state (frames, FALSE);
  gst_element_set_state (frames, GST_STATE_PLAYING);

  expect_frames (&s, "b");
  rig_push (s.rig, s.input);
  g_assert_null (gst_app_sink_try_pull_sample (sink, 50 * GST_MSECOND));
  rig_push_map (s.rig, s.near, 1, 2);
  expect_pulled (&s, "s");
}

/* The maps' source cannot seek, and carries on. */
static void
test_seek_of_frames_alone (const Setup *setup)
{
  g_auto (Streams) s = streams_of (defocus_rig_new (setup, SETTINGS));

  make_seekable (s.rig, "in");
  rig_push_map (s.rig, s.near, 0, 1);
  expect_frames (&s, "s");
  g_assert_true (seek (s.rig, 100));
  rig_push_map (s.rig, s.far, 2, 3);
  expect_frames (&s, "ssb");

  gst_app_src_end_of_stream (GST_APP_SRC (rig_element (s.rig, "maps")));
  expect_frames (&s, "b");
  g_assert_true (seek (s.rig, 0));
  expect_frames (&s, "bb");
}

static void
test_refused_seek (const Setup *setup)
{
  g_auto (Streams) s = streams_of (defocus_rig_new (setup, SETTINGS));

  rig_push_map (s.rig, s.near, 0, 10);
  expect_frames (&s, "s");
  g_assert_false (seek (s.rig, 1));
  expect_frames (&s, "s");
}

static void
flush (Rig *rig, const gchar *source)
{
  gst_element_send_event (rig_element (rig, source), gst_event_new_flush_start ());
  gst_element_send_event (rig_element (rig, source), gst_event_new_flush_stop (TRUE));
}

static void
test_flushes (const Setup *setup)
{
  g_auto (Streams) s = streams_of (defocus_rig_new (setup, SETTINGS));

  rig_push_map (s.rig, s.near, 0, 1);
  expect_frames (&s, "s");

  /* The frame that waits for a map is lost, and the last map stays. */
  rig_push (s.rig, s.input);
  flush (s.rig, "in");
  rig_push_map (s.rig, s.near, 3, 4);
  expect_frames (&s, "ss");

  flush (s.rig, "maps");
  rig_push_map (s.rig, s.near, 5, 6);
  expect_frames (&s, "bs");
}

static GstPadProbeReturn
note_allocation (GstPad *pad, GstPadProbeInfo *info, gpointer asked)
{
  if (GST_QUERY_TYPE (GST_PAD_PROBE_INFO_QUERY (info)) == GST_QUERY_ALLOCATION)
    g_atomic_int_set ((gint *) asked, TRUE);
  return GST_PAD_PROBE_OK;
}

/* A flush or a stop reaches the source pad while the element is busy with new caps. */
static void
test_caps_meet_a_flush (const Setup *setup)
{
  gint asked = FALSE;
  g_auto (Streams) s = streams_of (defocus_rig_new (setup, SETTINGS));
  g_autoptr (Frame) other = frame_new_random ("RGB", 50, 20, 2);
  g_autoptr (GstQuery) drain = gst_query_new_drain ();
  GstPad *upstream = pad_of (s.rig, "in", "src");

  rig_push_map (s.rig, s.near, 0, 100);
  expect_frames (&s, "s");
  gst_pad_push_event (pad_of (s.rig, "filter", "src"), gst_event_new_flush_start ());
  gst_pad_push_event (upstream, gst_event_new_caps (other->caps));
  gst_pad_peer_query (upstream, drain);
  g_assert_cmpint (gst_pad_push (upstream, frame_to_buffer (other, STRIDES_DEFAULT)), !=,
      GST_FLOW_NOT_NEGOTIATED);

  /* The caps are not sent again, but downstream must hear of them and be asked for a pool. */
  rig_probe (s.rig, "out", "sink", GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, note_allocation, &asked);
  flush (s.rig, "in");
  rig_push_map (s.rig, s.near, 1, 100);
  g_autoptr (Frame) output = rig_filter (s.rig, other);
  expect_same_frame (output, other, 0);
  g_assert_true (g_atomic_int_get (&asked));
}

/* The flush holds the stream's start back, and only the end is left to take it downstream. */
static void
test_empty_stream_meets_a_flush (const Setup *setup)
{
  g_auto (Streams) s = streams_of (defocus_rig_new (setup, SETTINGS));
  g_autoptr (GstQuery) drain = gst_query_new_drain ();
  GstPad *upstream = pad_of (s.rig, "in", "src");

  rig_push_map (s.rig, s.near, 0, 100);
  expect_frames (&s, "s");
  gst_pad_push_event (pad_of (s.rig, "filter", "src"), gst_event_new_flush_start ());
  gst_pad_push_event (upstream, gst_event_new_stream_start ("empty"));
  gst_pad_peer_query (upstream, drain);
  flush (s.rig, "in");
  rig_push_map (s.rig, s.near, 0, 100);
  expect_end (s.rig);
  expect_stream_of_frames (s.rig);
}

/* The maps' source knows nothing of this flush, and must carry on. */
static void
test_map_caps_meet_a_flush (const Setup *setup)
{
  g_auto (Streams) s = streams_of (defocus_rig_new (setup, SETTINGS));
  GstPad *maps = pad_of (s.rig, "maps", "src");

  rig_push_map (s.rig, s.near, 0, 1);
  expect_frames (&s, "s");
  gst_element_send_event (rig_element (s.rig, "in"), gst_event_new_flush_start ());
  gst_pad_push_event (maps, gst_event_new_caps (s.far->caps));
  g_assert_cmpint (gst_pad_push (maps, frame_to_buffer (s.far, STRIDES_DEFAULT)), ==, GST_FLOW_OK);
  gst_element_send_event (rig_element (s.rig, "in"), gst_event_new_flush_stop (TRUE));
  rig_push_map (s.rig, s.far, 1, 2);
  expect_frames (&s, "b");
}

static void
test_unlinking (const Setup *setup)
{
  if (!require_gstreamer (20, 4))
    return;

  g_auto (Streams) s = streams_of (defocus_rig_new (setup, SETTINGS));
  g_autofree gchar *black = rig_new_file (s.rig, "black.txt", "0 0");
  GstElement *filter = rig_element (s.rig, "filter");
  GstPad *source = pad_of (s.rig, "maps", "src"), *map = pad_of (s.rig, "filter", "map");

  rig_push_map (s.rig, s.near, 0, 1);
  expect_frames (&s, "s");

  /* With no file the last map stays, also for the frame that was waiting. */
  rig_push (s.rig, s.input);
  gst_pad_unlink (source, map);
  expect_pulled (&s, "s");
  g_object_set (filter, "map-location", black, NULL);
  expect_frames (&s, "bb");

  g_assert_cmpint (gst_pad_link (source, map), ==, GST_PAD_LINK_OK);
  rig_push_map (s.rig, s.near, 4, 5);
  expect_frames (&s, "s");
  rig_push (s.rig, s.input);
  gst_element_release_request_pad (filter, map);
  expect_pulled (&s, "b");

  g_assert_true (gst_element_link_pads (rig_element (s.rig, "maps"), "src", filter, "map"));
  rig_push_map (s.rig, s.near, 6, 7);
  expect_frames (&s, "s");
}

static void
test_still_maps (const Setup *setup)
{
  g_auto (Streams) s =
      streams_of (rig_new ("cufftdefocus name=filter backend=%s " SETTINGS, setup->backend));
  g_autofree gchar *white = rig_new_file (s.rig, "white.csv", "1,0.95\n1.2,1\n");
  g_autofree gchar *missing = rig_new_file (s.rig, "missing.png", NULL);

  g_object_set (rig_element (s.rig, "filter"), "map-location", white, NULL);
  expect_frames (&s, "ss");
  rig_set (s.rig, "filter", "invert-map=true focus-range=0 kernel-scale=0");
  expect_frames (&s, "s");
  rig_set (s.rig, "filter", "invert-map=false focus-range=0.1 kernel-scale=1");

  g_assert_true (g_file_set_contents (white, "0\n", -1, NULL));
  expect_frames (&s, "s");
  g_object_set (rig_element (s.rig, "filter"), "map-location", white, NULL);
  expect_frames (&s, "b");

  g_object_set (rig_element (s.rig, "filter"), "map-location", missing, NULL);
  expect_frames (&s, "b");
  g_autofree gchar *warning = rig_take_warning (s.rig, 0);
  expect_mention (warning, "missing.png");

  rig_set_state (s.rig, GST_STATE_NULL);
  rig_push (s.rig, s.input);
  g_autofree gchar *error = rig_take_error (s.rig, RIG_TIMEOUT);
  expect_mention (error, "missing.png");
}

static void
test_no_map (const Setup *setup)
{
  if (!require_gstreamer (20, 4))
    return;

  g_auto (Streams) s =
      streams_of (rig_new ("cufftdefocus name=filter backend=%s " SETTINGS, setup->backend));

  rig_push (s.rig, s.input);
  g_autofree gchar *error = rig_take_error (s.rig, RIG_TIMEOUT);
  expect_mention (error, "pad \"map\"");
  expect_mention (error, "map-location");

  /* A pad may be linked later. */
  gst_object_unref (gst_element_request_pad_simple (rig_element (s.rig, "filter"), "map"));
  expect_frames (&s, "b");
  g_autofree gchar *warning = rig_take_warning (s.rig, 0);
  expect_mention (warning, "not linked");
}

static GstPadProbeReturn
list_event (GstPad *pad, GstPadProbeInfo *info, gpointer list)
{
  GstEvent *event = GST_PAD_PROBE_INFO_EVENT (info);

  /* Gaps are made anew. */
  if (GST_EVENT_TYPE (event) == GST_EVENT_GAP || GST_EVENT_TYPE (event) == GST_EVENT_EOS) {
    g_string_append_printf (list, "%s\n", GST_EVENT_TYPE_NAME (event));
  } else if (GST_EVENT_TYPE (event) != GST_EVENT_CAPS) {
    g_string_append_printf (
        list, "%s %u\n", GST_EVENT_TYPE_NAME (event), gst_event_get_seqnum (event));
  }
  return GST_PAD_PROBE_OK;
}

static void
test_frames_stream_passes (const Setup *setup)
{
  g_autoptr (GString) before = g_string_new (NULL), after = g_string_new (NULL);
  g_auto (Streams) s = streams_of (defocus_rig_new (setup, SETTINGS));
  GstBuffer *buffer = frame_to_buffer (s.input, STRIDES_ALIGNED);

  rig_probe (s.rig, "in", "src", GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, list_event, before);
  rig_probe (s.rig, "out", "sink", GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, list_event, after);
  rig_push_map (s.rig, s.near, 0, 100);
  GST_BUFFER_PTS (buffer) = 1234;
  GST_BUFFER_DURATION (buffer) = 56;
  GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_MARKER);
  gst_buffer_add_video_region_of_interest_meta (buffer, "face", 1, 2, 3, 4);
  rig_push_buffer (s.rig, s.input->caps, buffer);

  g_autoptr (GstSample) sample = rig_pull_sample (s.rig, "out");
  g_autoptr (Frame) output = frame_new_from_sample (sample);
  if (!expect_same_frame (output, s.input, 0))
    return;
  buffer = gst_sample_get_buffer (sample);
  g_assert_cmpuint (GST_BUFFER_PTS (buffer), ==, 1234);
  g_assert_cmpuint (GST_BUFFER_DURATION (buffer), ==, 56);
  g_assert_true (GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_MARKER));
  g_assert_nonnull (gst_buffer_get_video_region_of_interest_meta (buffer));

  for (gint i = 0; i < 2; i++) {
    gst_pad_push_event (pad_of (s.rig, i ? "in" : "maps", "src"),
        gst_event_new_tag (gst_tag_list_new (GST_TAG_TITLE, "a title", NULL)));
  }
  gst_pad_push_event (pad_of (s.rig, "in", "src"), gst_event_new_gap (2000, 10));
  expect_end (s.rig);
  g_assert_cmpstr (after->str, ==, before->str);
  g_assert_cmpuint (rig_count (s.rig, "filter", "frames"), ==, 1);
}

/* The caps on either side reach the other, and a tee needs no queues. */
static void
test_negotiation (const Setup *setup)
{
  g_autoptr (Rig) rig = rig_new_pipeline (
      "videotestsrc ! tee name=t ! cufftdefocus name=filter backend=%s ! capsfilter name=wanted "
      "caps=video/x-raw,format=BGRx,width=50,height=30 ! " RIG_SINK ("out") " max-buffers=1 "
                                                                            "t. ! filter.map",
      setup->backend);
  gint width = 0;

  rig_set_state (rig, GST_STATE_PLAYING);
  for (gint i = 0; i < 20 && width != 64; i++) {
    g_autoptr (Frame) output = rig_pull (rig, "out");

    if (!output) {
      expect (FALSE, "no frame came out");
      return;
    }
    width = output->width;
    if (i == 0) {
      g_assert_cmpint (width, ==, 50);
      rig_set (rig, "wanted", "caps-change-mode=delayed caps=video/x-raw,format=I420,width=64");
    }
  }
  g_assert_cmpint (width, ==, 64);
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_backends ("slow-maps", test_slow_maps);
  setup_add_backends ("fast-maps", test_fast_maps);
  setup_add_backends ("frames-end-before-any-map", test_frames_end_before_any_map);
  setup_add_backends ("frame-waits-for-its-map", test_frame_waits_for_its_map);
  setup_add_backends ("running-time", test_running_time);
  setup_add_backends ("focus-pull", test_focus_pull);
  setup_add_backends ("live", test_live);
  setup_add_backends ("seeks", test_seeks);
  setup_add_backends ("second-run", test_second_run);
  setup_add_backends ("seek-of-frames-alone", test_seek_of_frames_alone);
  setup_add_backends ("refused-seek", test_refused_seek);
  setup_add_backends ("flushes", test_flushes);
  setup_add_backends ("caps-meet-a-flush", test_caps_meet_a_flush);
  setup_add_backends ("empty-stream-meets-a-flush", test_empty_stream_meets_a_flush);
  setup_add_backends ("map-caps-meet-a-flush", test_map_caps_meet_a_flush);
  setup_add_backends ("unlinking", test_unlinking);
  setup_add_backends ("still-maps", test_still_maps);
  setup_add_backends ("no-map", test_no_map);
  setup_add_backends ("frames-stream-passes", test_frames_stream_passes);
  setup_add_backends ("negotiation", test_negotiation);
  return setup_run ();
}
