#include "elements/common/gstcufftpads.h"

static void
add_pad_template (
    GstElementClass *klass, const gchar *name, GstPadDirection direction, GstCaps *caps)
{
  GST_MINI_OBJECT_FLAG_SET (caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template (
      klass, gst_pad_template_new (name, direction, GST_PAD_ALWAYS, caps));
  gst_caps_unref (caps);
}

void
gst_cufft_add_pad_templates (GstElementClass *klass, GstCaps *sink_caps, GstCaps *src_caps)
{
  add_pad_template (klass, "sink", GST_PAD_SINK, sink_caps);
  add_pad_template (klass, "src", GST_PAD_SRC, src_caps);
}

gboolean
gst_cufft_buffer_is_empty_gap (GstBuffer *buffer)
{
  return GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size (buffer) == 0;
}

gboolean
gst_cufft_push_if_gap (GstPad *srcpad, GstBuffer *buffer)
{
  if (!gst_cufft_buffer_is_empty_gap (buffer))
    return FALSE;
  if (GST_BUFFER_PTS_IS_VALID (buffer))
    gst_pad_push_event (
        srcpad, gst_event_new_gap (GST_BUFFER_PTS (buffer), GST_BUFFER_DURATION (buffer)));
  return TRUE;
}

gboolean
gst_cufft_query_is_late (GstQuery *query, GstPad *sinkpad)
{
  return GST_QUERY_IS_SERIALIZED (query) && !gst_pad_is_active (sinkpad);
}

void
gst_cufft_post_frame_message (
    GstBaseTransform *element, const GstBuffer *buffer, GstStructure *fields)
{
  const GstSegment *segment = &element->segment;
  const GstClockTime time = GST_BUFFER_PTS (buffer);
  GstClockTime stream_time = GST_CLOCK_TIME_NONE, running_time = GST_CLOCK_TIME_NONE;

  if (segment->format == GST_FORMAT_TIME) {
    stream_time = gst_segment_to_stream_time (segment, GST_FORMAT_TIME, time);
    running_time = gst_segment_to_running_time (segment, GST_FORMAT_TIME, time);
  }
  gst_structure_set (fields, "timestamp", G_TYPE_UINT64, time, "stream-time", G_TYPE_UINT64,
      stream_time, "running-time", G_TYPE_UINT64, running_time, "duration", G_TYPE_UINT64,
      GST_BUFFER_DURATION (buffer), NULL);
  gst_element_post_message (
      GST_ELEMENT (element), gst_message_new_element (GST_OBJECT (element), fields));
}
