#define _GNU_SOURCE /* for memmem() */

#include "matroska.h"

#include <gst/base/base.h>
#include <gst/video/video.h>
#include <string.h>

#define ID_TAG_STRING "\x44\x87"
#define ID_LUMINANCE_MAX 0x55D9
#define ID_LUMINANCE_MIN 0x55DA

/* Their offset, or -1. */
static gssize
find_bytes (GstBuffer *buffer, gconstpointer bytes, gsize size)
{
  const guint8 *found;
  gssize offset;
  GstMapInfo map;

  if (!gst_buffer_map (buffer, &map, GST_MAP_READ))
    return -1;
  found = memmem (map.data, map.size, bytes, size);
  offset = found ? found - map.data : -1;
  gst_buffer_unmap (buffer, &map);
  return offset;
}

typedef struct {
  guint8 id[2], size, value[8];
} FloatElement;

static FloatElement
float_element (guint id, gdouble value)
{
  FloatElement element = { { id >> 8, id & 0xFF }, 0x80 | sizeof element.value };
  gdouble swapped = GDOUBLE_TO_BE (value);

  memcpy (element.value, &swapped, sizeof swapped);
  return element;
}

static void
mend_luminance (GstPadProbeInfo *probe, guint id, guint32 luminance)
{
  FloatElement wrong = float_element (id, luminance / 50000.0);
  FloatElement right = float_element (id, luminance / 10000.0);
  gssize offset = find_bytes (probe->data, &wrong, sizeof wrong);

  if (offset >= 0) {
    probe->data = gst_buffer_make_writable (probe->data);
    gst_buffer_fill (probe->data, offset, &right, sizeof right);
  }
}

/* matroskamux divides a display's luminance by the scale of its primaries: 1000 nits become 200. */
static GstPadProbeReturn
mend_display (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  const GstVideoMasteringDisplayInfo *display = data;

  mend_luminance (probe, ID_LUMINANCE_MAX, display->max_display_mastering_luminance);
  mend_luminance (probe, ID_LUMINANCE_MIN, display->min_display_mastering_luminance);
  return GST_PAD_PROBE_OK;
}

void
matroska_guard_hdr (GstElement *muxer, const GstCaps *caps)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (muxer, "src");
  GstVideoMasteringDisplayInfo display;

  if (GST_IS_TOC_SETTER (muxer) && gst_video_mastering_display_info_from_caps (&display, caps)) {
    gst_pad_add_probe (
        pad, GST_PAD_PROBE_TYPE_BUFFER, mend_display, g_memdup2 (&display, sizeof display), g_free);
  }
}

/* matroskamux quotes and escapes a tag's text as for a launch line. The text is never longer than
 * that, and may be padded with zeros, so it is put back in place. */
static GstPadProbeReturn
unquote_tag (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  const gchar *const *texts = data, *plain = texts[0], *quoted = texts[1];
  gsize size = strlen (quoted) + 1;
  gssize offset = find_bytes (probe->data, quoted, size);
  /* The ID, and a size of up to three bytes. */
  guint8 before[5];
  gsize reach = CLAMP (offset, 0, (gssize) sizeof before);

  if (reach > 0 && gst_buffer_extract (probe->data, offset - reach, before, reach) &&
      memmem (before, reach, ID_TAG_STRING, 2)) {
    probe->data = gst_buffer_make_writable (probe->data);
    gst_buffer_memset (probe->data, offset, 0, size);
    gst_buffer_fill (probe->data, offset, plain, strlen (plain));
  }
  return GST_PAD_PROBE_OK;
}

void
matroska_guard_tags (GstElement *muxer, const GstTagList *tags)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (muxer, "src");

  for (gint i = 0; GST_IS_TOC_SETTER (muxer) && i < gst_tag_list_n_tags (tags); i++) {
    const GValue *value =
        gst_tag_list_get_value_index (tags, gst_tag_list_nth_tag_name (tags, i), 0);
    g_autofree gchar *quoted = gst_value_serialize (value);

    if (G_VALUE_HOLDS_STRING (value) && !g_str_equal (quoted, g_value_get_string (value))) {
      gchar *texts[] = { (gchar *) g_value_get_string (value), quoted, NULL };

      gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, unquote_tag, g_strdupv (texts),
          (GDestroyNotify) g_strfreev);
    }
  }
}

/* matroskamux stops waiting for subtitles once it has their caps. It may then write the header
 * before their language comes, and them far from their place. */
static gboolean
keep_waiting (GstPad *pad, GstObject *parent, GstEvent *event)
{
  GstPadEventFunction handle = (GstPadEventFunction) pad->eventdata;
  GstCollectData *data = gst_pad_get_element_private (pad);
  gboolean handled;

  if (GST_EVENT_TYPE (event) != GST_EVENT_CAPS)
    return handle (pad, parent, event);

  GST_COLLECT_PADS_STREAM_LOCK (data->collect);
  handled = handle (pad, parent, event);
  gst_collect_pads_set_waiting (data->collect, data, TRUE);
  GST_COLLECT_PADS_STATE_SET (data, GST_COLLECT_PADS_STATE_LOCKED);
  GST_COLLECT_PADS_STREAM_UNLOCK (data->collect);
  return handled;
}

void
matroska_keep_waiting (GstPad *pad)
{
  if (!GST_IS_AGGREGATOR_PAD (pad))
    gst_pad_set_event_function_full (pad, keep_waiting, (gpointer) GST_PAD_EVENTFUNC (pad), NULL);
}
