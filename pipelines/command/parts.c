#include "parts.h"

#include <gst/app/app.h>
#include <string.h>

#include "report.h"

GstElement *
part_try_new (const gchar *recipe)
{
  g_auto (GStrv) words = g_strsplit (recipe, " ", -1);
  GstElement *element = gst_element_factory_make (words[0], NULL);

  for (gchar **word = words + 1; element && *word; word++) {
    g_auto (GStrv) setting = g_strsplit (*word, "=", 2);

    if (g_object_class_find_property (G_OBJECT_GET_CLASS (element), setting[0]))
      gst_util_set_object_arg (G_OBJECT (element), setting[0], setting[1]);
    else
      gst_clear_object (&element);
  }
  return element;
}

const gchar *
part_package (const gchar *recipe)
{
  static const gchar *const packages[][2] = {
    { "^cufft", "gstreamer1.0-cufft" },
    { "^av(enc|dec)_", "gstreamer1.0-libav" },
    { "^x264enc", "gstreamer1.0-plugins-ugly" },
    { "^(x265enc|(h26[45]|vp9|av1)parse)", "gstreamer1.0-plugins-bad" },
    { "^(\\w+mux|vp9enc|flacenc|aacparse|videoflip)", "gstreamer1.0-plugins-good" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (packages); i++) {
    if (g_regex_match_simple (packages[i][0], recipe, 0, 0))
      return packages[i][1];
  }
  return "gstreamer1.0-plugins-base";
}

GstElement *
part_new (const gchar *recipe)
{
  GstElement *element = part_try_new (recipe);

  if (!element) {
    fail ("GStreamer lacks the element %.*s. Install %s.", (gint) strcspn (recipe, " "), recipe,
        part_package (recipe));
  }
  return element;
}

GstElement *
part_link (GstElement *last, GstElement *next)
{
  gst_bin_add (GST_BIN (GST_ELEMENT_PARENT (last)), next);
  if (!gst_element_link (last, next))
    fail ("Cannot link %s to %s.", GST_ELEMENT_NAME (last), GST_ELEMENT_NAME (next));
  return next;
}

GstElement *
part_append (GstElement *last, const gchar *recipe)
{
  return part_link (last, part_new (recipe));
}

GstElement *
part_append_caps (GstElement *last, GstCaps *caps)
{
  GstElement *filter = part_new ("capsfilter");

  g_object_set (filter, "caps", caps, NULL);
  return part_link (last, filter);
}

GstCaps *
part_get_sink_caps (const gchar *recipe)
{
  g_autofree gchar *name = g_strndup (recipe, strcspn (recipe, " "));
  g_autoptr (GstElementFactory) factory = gst_element_factory_find (name);
  const GList *pads = factory ? gst_element_factory_get_static_pad_templates (factory) : NULL;
  GstCaps *caps = gst_caps_new_empty ();

  for (; pads; pads = pads->next) {
    GstStaticPadTemplate *pad = pads->data;

    if (pad->direction == GST_PAD_SINK)
      caps = gst_caps_merge (caps, gst_static_pad_template_get_caps (pad));
  }
  return caps;
}

gboolean
part_is_a (GstElementFactory *factory, const gchar *class_name)
{
  return factory &&
      strstr (gst_element_factory_get_metadata (factory, GST_ELEMENT_METADATA_KLASS), class_name);
}

void
part_probe (GstElement *element, const gchar *pad_name, GstPadProbeType type,
    GstPadProbeCallback callback, gpointer data)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, pad_name);

  gst_pad_add_probe (pad, type, callback, data, NULL);
}

typedef struct {
  PullFunc pull;
  gpointer data;
} Feed;

static void
feed_one (GstAppSrc *source, guint length, gpointer data)
{
  Feed *feed = data;
  g_autoptr (GstSample) sample = feed->pull (feed->data);

  if (sample)
    gst_app_src_push_sample (source, sample);
  else
    gst_app_src_end_of_stream (source);
}

GstElement *
part_add_feed (GstBin *bin, PullFunc pull, gpointer data)
{
  GstElement *source = part_new ("appsrc format=time");
  GstAppSrcCallbacks callbacks = { .need_data = feed_one };
  Feed feed = { pull, data };

  gst_app_src_set_callbacks (
      GST_APP_SRC (source), &callbacks, g_memdup2 (&feed, sizeof feed), g_free);
  gst_bin_add (bin, source);
  return source;
}

typedef struct {
  CapsEditFunc edit;
  gconstpointer data;
} CapsEditor;

static GstPadProbeReturn
edit_caps (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  const CapsEditor *editor = data;
  g_autoptr (GstCaps) edited = NULL;
  GstCaps *caps;

  if (GST_EVENT_TYPE (probe->data) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  gst_event_parse_caps (probe->data, &caps);
  edited = gst_caps_copy (caps);
  editor->edit (edited, editor->data);
  gst_event_unref (probe->data);
  probe->data = gst_event_new_caps (edited);
  return GST_PAD_PROBE_OK;
}

void
part_edit_caps (GstElement *element, const gchar *pad_name, CapsEditFunc edit, gconstpointer data)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, pad_name);
  CapsEditor editor = { edit, data };

  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, edit_caps,
      g_memdup2 (&editor, sizeof editor), g_free);
}

static GstPadProbeReturn
send_event (GstPad *pad, GstPadProbeInfo *info, gpointer event)
{
  gst_pad_push_event (pad, event);
  return GST_PAD_PROBE_REMOVE;
}

void
part_announce (GstElement *element, GstEvent *event)
{
  part_probe (element, "src", GST_PAD_PROBE_TYPE_BUFFER, send_event, event);
}
