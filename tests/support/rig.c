#include "tests/support/rig.h"

#include "tests/support/compare.h"
#include "tests/support/expect.h"
#include "tests/support/folder.h"

#include <gst/app/app.h>

#define POLL_INTERVAL (5 * GST_MSECOND)

static gchar *
describe_message (GstMessage *message, void (*parse) (GstMessage *, GError **, gchar **))
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *debug = NULL;

  parse (message, &error, &debug);
  return g_strdup_printf ("%s\n%s", error->message, debug ? debug : "");
}

static GstBusSyncReply
keep_message (GstBus *bus, GstMessage *message, gpointer data)
{
  Rig *rig = data;

  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    g_async_queue_push (rig->errors, describe_message (message, gst_message_parse_error));
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_WARNING)
    g_async_queue_push (rig->warnings, describe_message (message, gst_message_parse_warning));
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS)
    g_async_queue_push (rig->ends, rig);
  return GST_BUS_PASS;
}

Rig *
rig_new_pipeline (const gchar *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree gchar *line = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_autoptr (GError) error = NULL;
  Rig *rig = g_new0 (Rig, 1);
  rig->pipeline = gst_parse_launch (line, &error);
  if (error)
    g_error ("%s: %s", line, error->message);
  gst_object_ref_sink (rig->pipeline);
  rig->errors = g_async_queue_new_full (g_free);
  rig->warnings = g_async_queue_new_full (g_free);
  rig->ends = g_async_queue_new ();
  gst_bus_set_sync_handler (GST_ELEMENT_BUS (rig->pipeline), keep_message, rig, NULL);
  return rig;
}

Rig *
rig_new (const gchar *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree gchar *middle = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  return rig_new_pipeline (RIG_SOURCE " ! %s ! " RIG_SINK ("out"), middle);
}

gchar *
rig_new_file (Rig *rig, const gchar *name, const gchar *contents)
{
  g_autoptr (GError) error = NULL;

  if (!rig->folder)
    rig->folder = g_dir_make_tmp ("gst-cufft-XXXXXX", &error);
  if (!rig->folder)
    g_error ("%s", error->message);

  gchar *path = g_build_filename (rig->folder, name, NULL);
  if (contents && !g_file_set_contents_full (path, contents, -1, 0, 0600, &error))
    g_error ("%s", error->message);
  return path;
}

void
rig_free (Rig *rig)
{
  gst_element_set_state (rig->pipeline, GST_STATE_NULL);
  gst_bus_set_sync_handler (GST_ELEMENT_BUS (rig->pipeline), NULL, NULL, NULL);

  g_autofree gchar *error = g_async_queue_try_pop (rig->errors);
  if (error)
    expect (FALSE, "the pipeline failed: %s", error);
  gst_object_unref (rig->pipeline);
  g_async_queue_unref (rig->errors);
  g_async_queue_unref (rig->warnings);
  g_async_queue_unref (rig->ends);
  if (rig->folder)
    remove_tree (rig->folder);
  g_free (rig->folder);
  g_free (rig);
}

GstElement *
rig_element (Rig *rig, const gchar *name)
{
  GstElement *element = gst_bin_get_by_name (GST_BIN (rig->pipeline), name);

  if (!element)
    g_error ("the pipeline has no element named %s", name);
  gst_object_unref (element);
  return element;
}

void
rig_set (Rig *rig, const gchar *name, const gchar *settings)
{
  GObject *element = G_OBJECT (rig_element (rig, name));
  g_auto (GStrv) words = NULL;

  if (!g_shell_parse_argv (settings, NULL, &words, NULL))
    g_error ("%s is not a list of settings", settings);
  for (gchar **word = words; *word; word++) {
    g_auto (GStrv) setting = g_strsplit (*word, "=", 2);

    if (expect (g_object_class_find_property (G_OBJECT_GET_CLASS (element), setting[0]) != NULL,
            "%s has no property %s", name, setting[0]))
      gst_util_set_object_arg (element, setting[0], setting[1]);
  }
}

gboolean
rig_set_state (Rig *rig, GstState state)
{
  rig->started = state >= GST_STATE_PAUSED;
  return gst_element_set_state (rig->pipeline, state) != GST_STATE_CHANGE_FAILURE;
}

static GstAppSrc *
started_source (Rig *rig)
{
  if (!rig->started)
    rig_set_state (rig, GST_STATE_PLAYING);
  return GST_APP_SRC (rig_element (rig, "in"));
}

void
rig_push_buffer (Rig *rig, GstCaps *caps, GstBuffer *buffer)
{
  GstAppSrc *source = started_source (rig);

  if (!GST_BUFFER_PTS_IS_VALID (buffer)) {
    GST_BUFFER_PTS (buffer) = rig->n_pushed * RIG_FRAME_DURATION;
    GST_BUFFER_DURATION (buffer) = RIG_FRAME_DURATION;
  }
  rig->n_pushed++;
  gst_app_src_set_caps (source, caps);
  gst_app_src_push_buffer (source, buffer);
}

void
rig_push (Rig *rig, const Frame *frame)
{
  rig_push_buffer (rig, frame->caps, frame_to_buffer (frame, rig->strides));
}

void
rig_push_eos (Rig *rig)
{
  gst_app_src_end_of_stream (started_source (rig));
}

static gboolean
may_wait (Rig *rig, GstClockTime waited)
{
  return g_async_queue_length (rig->errors) <= 0 &&
      expect (waited < RIG_TIMEOUT, "the pipeline hangs");
}

GstSample *
rig_pull_sample (Rig *rig, const gchar *sink)
{
  GstAppSink *appsink = GST_APP_SINK (rig_element (rig, sink));

  for (GstClockTime waited = 0;; waited += POLL_INTERVAL) {
    GstSample *sample = gst_app_sink_try_pull_sample (appsink, POLL_INTERVAL);
    if (sample || gst_app_sink_is_eos (appsink) || !may_wait (rig, waited))
      return sample;
  }
}

Frame *
rig_pull (Rig *rig, const gchar *sink)
{
  g_autoptr (GstSample) sample = rig_pull_sample (rig, sink);
  return frame_new_from_sample (sample);
}

Frame *
rig_filter (Rig *rig, const Frame *frame)
{
  rig_push (rig, frame);
  return rig_pull (rig, "out");
}

gboolean
rig_expect (Rig *rig, const gchar *sink, const Frame *input, const Filter *filter)
{
  g_autoptr (Frame) output = rig_pull (rig, sink);
  return expect_filtered (output, input, filter);
}

gboolean
rig_check (Rig *rig, const Frame *input, const Filter *filter)
{
  rig_push (rig, input);
  return rig_expect (rig, "out", input, filter);
}

gulong
rig_probe (Rig *rig, const gchar *name, const gchar *pad, GstPadProbeType type,
    GstPadProbeCallback callback, gpointer data)
{
  g_autoptr (GstPad) probed = gst_element_get_static_pad (rig_element (rig, name), pad);
  return gst_pad_add_probe (probed, type, callback, data, NULL);
}

gboolean
rig_wait_for_eos (Rig *rig)
{
  for (GstClockTime waited = 0; may_wait (rig, waited); waited += POLL_INTERVAL)
    if (g_async_queue_timeout_pop (rig->ends, GST_TIME_AS_USECONDS (POLL_INTERVAL)))
      return TRUE;
  return FALSE;
}

gchar *
rig_take_error (Rig *rig, GstClockTime timeout)
{
  gchar *error = g_async_queue_timeout_pop (rig->errors, GST_TIME_AS_USECONDS (timeout));

  if (error) {
    rig_set_state (rig, GST_STATE_NULL);
    while (g_async_queue_length (rig->errors) > 0)
      g_free (g_async_queue_pop (rig->errors));
  }
  return error;
}

gchar *
rig_take_warning (Rig *rig, GstClockTime timeout)
{
  return g_async_queue_timeout_pop (rig->warnings, GST_TIME_AS_USECONDS (timeout));
}

GstStructure *
rig_stats (Rig *rig, const gchar *name)
{
  GstStructure *stats = NULL;

  g_object_get (rig_element (rig, name), "stats", &stats, NULL);
  return stats ? stats : gst_structure_new_empty ("missing");
}

guint64
rig_count (Rig *rig, const gchar *name, const gchar *field)
{
  g_autoptr (GstStructure) stats = rig_stats (rig, name);
  guint64 count = 0;

  expect (gst_structure_get_uint64 (stats, field, &count), "the stats have no uint64 %s", field);
  return count;
}

gboolean
require_elements (const gchar *names)
{
  g_auto (GStrv) list = g_strsplit (names, " ", -1);

  for (gchar **name = list; *name; name++) {
    g_autoptr (GstElementFactory) factory = gst_element_factory_find (*name);
    if (!factory) {
      g_test_skip_printf ("%s is not installed", *name);
      return FALSE;
    }
  }
  return TRUE;
}

gboolean
require_variable (const gchar *name)
{
  if (g_getenv (name))
    return TRUE;
  g_test_skip_printf ("%s is not set", name);
  return FALSE;
}

gboolean
require_gstreamer (guint minor, guint micro)
{
  if (GST_CHECK_VERSION (1, minor, micro))
    return TRUE;
  g_test_skip_printf ("this needs GStreamer 1.%u.%u", minor, micro);
  return FALSE;
}

gboolean
require_cuda_memory (void)
{
  g_autoptr (GstElementFactory) forward = gst_element_factory_find ("cufftforward");
  g_autoptr (GstCaps) on_device = gst_caps_from_string ("video/x-raw(memory:CUDAMemory)");

  if (!require_elements ("cudaupload cudadownload"))
    return FALSE;
  if (gst_element_factory_can_sink_any_caps (forward, on_device))
    return TRUE;
  g_test_skip ("the plugin is built without gstreamer-cuda");
  return FALSE;
}
