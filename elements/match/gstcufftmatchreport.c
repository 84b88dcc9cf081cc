#include "elements/match/gstcufftmatchreport.h"

#define NAME "cufftmatch"

static GstStructure *
describe (const GArray *matches, guint index, const GstVideoRectangle *picture)
{
  const GcfMatch *match = &g_array_index (matches, GcfMatch, index);

  return gst_structure_new (NAME, "x", G_TYPE_DOUBLE, picture->x + match->x, "y", G_TYPE_DOUBLE,
      picture->y + match->y, "width", G_TYPE_INT, match->box.width, "height", G_TYPE_INT,
      match->box.height, "score", G_TYPE_DOUBLE, match->score, "index", G_TYPE_UINT, index, "count",
      G_TYPE_UINT, matches->len, NULL);
}

static void
add_times (GstStructure *fields, const GstSegment *segment, const GstBuffer *buffer)
{
  const GstClockTime time = GST_BUFFER_PTS (buffer);
  GstClockTime stream_time = GST_CLOCK_TIME_NONE, running_time = GST_CLOCK_TIME_NONE;

  if (segment->format == GST_FORMAT_TIME) {
    stream_time = gst_segment_to_stream_time (segment, GST_FORMAT_TIME, time);
    running_time = gst_segment_to_running_time (segment, GST_FORMAT_TIME, time);
  }
  gst_structure_set (fields, "timestamp", G_TYPE_UINT64, time, "stream-time", G_TYPE_UINT64,
      stream_time, "running-time", G_TYPE_UINT64, running_time, "duration", G_TYPE_UINT64,
      GST_BUFFER_DURATION (buffer), NULL);
}

void
gst_cufft_report_matches (GstBaseTransform *element, GstBuffer *buffer, const GArray *matches,
    const GstVideoRectangle *picture)
{
  for (guint i = 0; i < matches->len; i++) {
    const GcfRect *box = &g_array_index (matches, GcfMatch, i).box;
    GstVideoRegionOfInterestMeta *region = gst_buffer_add_video_region_of_interest_meta (
        buffer, NAME, picture->x + box->x, picture->y + box->y, box->width, box->height);
    GstStructure *fields = describe (matches, i, picture);

    region->id = (gint) i;
    gst_video_region_of_interest_meta_add_param (region, gst_structure_copy (fields));
    add_times (fields, &element->segment, buffer);
    gst_element_post_message (
        GST_ELEMENT (element), gst_message_new_element (GST_OBJECT (element), fields));
  }
}
