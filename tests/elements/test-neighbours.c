/* Beside GStreamer's own elements. Each pipeline runs with the filter and without, and the filter
 * only moves the picture sideways, which commutes with all that the neighbours do. */
#include "tests/support/support.h"

#include <gst/app/app.h>

#define SHIFT "kernel-taps=\"0 0 0 0 1\" border-mode=wrap"
#define VIDEO "video/x-raw,format=I420,width=96,height=64,framerate=25/1"
#define MOVING "videotestsrc pattern=zone-plate kx2=20 ky2=20 kt=7 "
#define SOURCE(frames) MOVING "num-buffers=" #frames " ! " VIDEO

static gchar *
describe_filter (const Setup *setup)
{
  return g_strdup_printf (
      "cufftconvolve backend=%s fusion=%s " SHIFT, setup->backend, setup->fusion);
}

static gboolean
expect_shifted (GstSample *filtered, GstSample *plain)
{
  g_autoptr (Kernel) shift = kernel_new (5, 1, 1, (gfloat[]){ 0, 0, 0, 0, 1 });
  g_autoptr (Frame) input = frame_new_from_sample (plain);
  g_autoptr (Frame) output = frame_new_from_sample (filtered);
  Filter filter = filter_of (shift);

  filter.border = BORDER_WRAP;
  return expect (input != NULL, "no frame came out without the filter") &&
      expect_filtered (output, input, &filter) &&
      expect (GST_BUFFER_PTS (gst_sample_get_buffer (filtered)) ==
              GST_BUFFER_PTS (gst_sample_get_buffer (plain)),
          "the timestamp changed");
}

/* Plays both to their end. */
static void
compare_runs (Rig *filtered, Rig *plain)
{
  rig_set_state (filtered, GST_STATE_PLAYING);
  rig_set_state (plain, GST_STATE_PLAYING);
  for (gint count = 0;; count++) {
    g_autoptr (GstSample) wanted = rig_pull_sample (plain, "out");
    g_autoptr (GstSample) got = rig_pull_sample (filtered, "out");

    if (!wanted) {
      g_assert_cmpint (count, >=, 5);
      g_assert_null (got);
    }
    if (!wanted || !expect_shifted (got, wanted))
      return;
  }
}

static Rig *
new_line (const gchar *before, const gchar *middle, const gchar *after)
{
  return rig_new_pipeline ("%s ! %s ! %s ! " RIG_SINK ("out"), before, middle, after);
}

static void
check_between (const Setup *setup, const gchar *before, const gchar *after)
{
  g_autofree gchar *filter = describe_filter (setup);
  g_autoptr (Rig) filtered = new_line (before, filter, after);
  g_autoptr (Rig) plain = new_line (before, "identity", after);

  compare_runs (filtered, plain);
}

static void
test_imagefreeze (const Setup *setup)
{
  if (!require_elements ("videotestsrc imagefreeze"))
    return;
  check_between (setup, SOURCE (1) " ! imagefreeze num-buffers=8 ! " VIDEO, "queue");
  check_between (setup, SOURCE (1), "imagefreeze num-buffers=8 ! " VIDEO);
}

static void
test_videorate (const Setup *setup)
{
  if (!require_elements ("videotestsrc videorate"))
    return;
  check_between (setup, SOURCE (12) " ! videorate", "video/x-raw,framerate=60/1");
  check_between (setup, SOURCE (12), "videorate ! video/x-raw,framerate=60/1");
  check_between (setup, SOURCE (30), "videorate ! video/x-raw,framerate=10/1");
}

/* This method keeps several fields, and never looks sideways. */
static void
test_deinterlace (const Setup *setup)
{
  if (!require_elements ("videotestsrc deinterlace"))
    return;
  check_between (setup, SOURCE (12), "deinterlace mode=interlaced method=greedyl");
  check_between (setup, SOURCE (12) " ! deinterlace mode=interlaced method=greedyl", "queue");
}

static void
test_compositor (const Setup *setup)
{
  if (!require_elements ("videotestsrc compositor"))
    return;
  check_between (setup, SOURCE (12), "compositor ! " VIDEO);
  check_between (setup, SOURCE (12) " ! compositor ! " VIDEO, "queue");
}

/* Frames that are never mapped must not spoil the later ones that reuse their memory. */
static void
test_unread_frames (const Setup *setup)
{
  if (require_elements ("videotestsrc videorate"))
    check_between (setup, SOURCE (200), "videorate drop-only=true ! video/x-raw,framerate=1/1");
}

static GstPadProbeReturn
announce_eos (GstPad *pad, GstPadProbeInfo *info, gpointer ends)
{
  if (GST_EVENT_TYPE (info->data) == GST_EVENT_EOS)
    g_async_queue_push (ends, pad);
  return GST_PAD_PROBE_OK;
}

static void
test_undrained_appsink (const Setup *setup)
{
  if (!require_elements ("videotestsrc"))
    return;

  g_autoptr (GAsyncQueue) ends = g_async_queue_new ();
  g_autofree gchar *filter = describe_filter (setup);
  g_autoptr (Rig) filtered = new_line (SOURCE (150), filter, "identity");
  g_autoptr (Rig) plain = new_line (SOURCE (150), "identity", "identity");

  rig_probe (filtered, "out", "sink", GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, announce_eos, ends);
  rig_set_state (filtered, GST_STATE_PLAYING);
  g_assert_nonnull (g_async_queue_timeout_pop (ends, GST_TIME_AS_USECONDS (RIG_TIMEOUT)));
  compare_runs (filtered, plain);
}

static GstSample *
preroll_at (Rig *rig, GstClockTime time)
{
  gst_element_get_state (rig->pipeline, NULL, NULL, RIG_TIMEOUT);
  g_assert_true (gst_element_seek_simple (
      rig->pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE, (gint64) time));
  return gst_app_sink_try_pull_preroll (GST_APP_SINK (rig_element (rig, "out")), RIG_TIMEOUT);
}

static void
test_seeks (const Setup *setup)
{
  static const guint frames[] = { 50, 3, 77, 0, 20 };

  if (!require_elements ("videotestsrc"))
    return;

  g_autofree gchar *filter = describe_filter (setup);
  g_autoptr (Rig) filtered = new_line (MOVING "! " VIDEO, filter, "queue");
  g_autoptr (Rig) plain = new_line (MOVING "! " VIDEO, "identity", "queue");

  rig_set (filtered, "out", "async=true");
  rig_set (plain, "out", "async=true");
  rig_set_state (filtered, GST_STATE_PAUSED);
  rig_set_state (plain, GST_STATE_PAUSED);
  for (guint i = 0; i < G_N_ELEMENTS (frames); i++) {
    g_autoptr (GstSample) got = preroll_at (filtered, frames[i] * RIG_FRAME_DURATION);
    g_autoptr (GstSample) wanted = preroll_at (plain, frames[i] * RIG_FRAME_DURATION);

    if (expect_shifted (got, wanted))
      g_assert_cmpuint (
          GST_BUFFER_PTS (gst_sample_get_buffer (got)), ==, frames[i] * RIG_FRAME_DURATION);
  }
}

/* Plays the file at @path through @middle. */
typedef Rig *(*NewPlayer) (const gchar *path, const gchar *middle);

static void
check_player (const Setup *setup, NewPlayer new_player)
{
  if (!require_elements ("videotestsrc jpegenc jpegdec avimux avidemux decodebin playbin"))
    return;

  g_autoptr (Rig) recorder =
      rig_new_pipeline (SOURCE (8) " ! jpegenc ! avimux ! filesink name=file");
  g_autofree gchar *path = rig_new_file (recorder, "clip.avi", NULL);
  g_object_set (rig_element (recorder, "file"), "location", path, NULL);
  rig_set_state (recorder, GST_STATE_PLAYING);
  g_assert_true (rig_wait_for_eos (recorder));
  rig_set_state (recorder, GST_STATE_NULL);

  g_autofree gchar *filter = describe_filter (setup);
  g_autoptr (Rig) filtered = new_player (path, filter);
  g_autoptr (Rig) plain = new_player (path, "identity");
  compare_runs (filtered, plain);
}

static Rig *
new_decodebin (const gchar *path, const gchar *middle)
{
  Rig *rig = new_line ("filesrc name=file ! decodebin", middle, "video/x-raw");

  g_object_set (rig_element (rig, "file"), "location", path, NULL);
  return rig;
}

static Rig *
new_playbin (const gchar *path, const gchar *middle)
{
  Rig *rig = rig_new_pipeline ("playbin flags=video");
  g_autofree gchar *uri = gst_filename_to_uri (path, NULL);

  g_object_set (rig->pipeline, "uri", uri, "video-filter", gst_parse_launch (middle, NULL),
      "video-sink", gst_parse_launch ("appsink name=out sync=false caps=video/x-raw", NULL), NULL);
  /* The sink joins the pipeline only now. */
  rig_set_state (rig, GST_STATE_PAUSED);
  g_assert_cmpint (
      gst_element_get_state (rig->pipeline, NULL, NULL, RIG_TIMEOUT), ==, GST_STATE_CHANGE_SUCCESS);
  return rig;
}

static void
test_decodebin (const Setup *setup)
{
  check_player (setup, new_decodebin);
}

static void
test_playbin (const Setup *setup)
{
  check_player (setup, new_playbin);
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_fusions ("imagefreeze", test_imagefreeze);
  setup_add_fusions ("videorate", test_videorate);
  setup_add_fusions ("deinterlace", test_deinterlace);
  setup_add_fusions ("compositor", test_compositor);
  setup_add_fusions ("unread-frames", test_unread_frames);
  setup_add_fusions ("undrained-appsink", test_undrained_appsink);
  setup_add_fusions ("seeks", test_seeks);
  setup_add_backends ("decodebin", test_decodebin);
  setup_add_backends ("playbin", test_playbin);
  return setup_run ();
}
