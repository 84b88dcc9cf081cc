#include "elements/match/gstcufftmatchreport.h"

#include "elements/common/gstcufftpads.h"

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
    gst_cufft_add_times (fields, &element->segment, buffer);
    gst_element_post_message (
        GST_ELEMENT (element), gst_message_new_element (GST_OBJECT (element), fields));
  }
}
