/* What the pads of several elements do alike. */
#pragma once

#include <gst/base/gstbasetransform.h>

/* Adds the two always-pads' templates, and takes over the caps. */
void gst_cufft_add_pad_templates (GstElementClass *klass, GstCaps *sink_caps, GstCaps *src_caps);

/* The copy is deep, which leaves out the metas that would keep upstream's memory alive. */
static inline void
gst_cufft_buffer_copy_metadata (GstBuffer *to, GstBuffer *from)
{
  gst_buffer_copy_into (to, from, GST_BUFFER_COPY_METADATA | GST_BUFFER_COPY_DEEP, 0, -1);
}

/* Whether @buffer stands for a gap and has no pixels. */
gboolean gst_cufft_buffer_is_empty_gap (GstBuffer *buffer);

/* The same, and if so pushes a gap event in its place from @srcpad. */
gboolean gst_cufft_push_if_gap (GstPad *srcpad, GstBuffer *buffer);

/* Whether @query is serialised and finds @sinkpad inactive. GStreamer delivers it even then, when
 * the element may be freeing what the answer needs. If not, the element cannot stop before the
 * pad's stream lock is released, which such a query holds. */
gboolean gst_cufft_query_is_late (GstQuery *query, GstPad *sinkpad);

/* Posts @fields, taken over, with the times of @buffer as other analysing elements name them. Call
 * it from the streaming thread, with no lock held. */
void gst_cufft_post_frame_message (
    GstBaseTransform *element, const GstBuffer *buffer, GstStructure *fields);
