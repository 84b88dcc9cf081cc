#include "elements/base/gstcufftmatchcaps.h"

#include "elements/common/gstcufftcaps.h"

GstCaps *
gst_cufft_match_caps_transform (GstCaps *caps, GstPadDirection direction, gboolean scores)
{
  if (!scores)
    return gst_caps_ref (caps);
  if (direction == GST_PAD_SINK) {
    return gst_caps_merge (
        gst_cufft_caps_with_size_of (caps, "video/x-raw, format = { GRAY16_LE, GRAY8 }"),
        gst_cufft_caps_with_size_of (caps, GST_CUFFT_MEDIA_FLOAT ", channels = 1"));
  }

  g_autoptr (GstCaps) sizes = gst_cufft_caps_with_size_of (caps, "video/x-raw");
  g_autoptr (GstCaps) input = gst_cufft_caps_new_frames ();

  gst_caps_set_features_simple (sizes, gst_caps_features_new_any ());
  gst_caps_append (sizes, gst_cufft_caps_with_size_of (caps, GST_CUFFT_MEDIA_FLOAT));
  return gst_caps_intersect_full (input, sizes, GST_CAPS_INTERSECT_FIRST);
}
