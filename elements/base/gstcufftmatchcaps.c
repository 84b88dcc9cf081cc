#include "elements/base/gstcufftmatchcaps.h"

#include "elements/common/gstcufftcaps.h"

GstCaps *
gst_cufft_match_caps_new_input (void)
{
  GstCaps *caps = gst_cufft_caps_new_frames ();

  for (guint i = gst_caps_get_size (caps); i-- > 0;) {
    if (gst_structure_has_name (gst_caps_get_structure (caps, i), GST_CUFFT_MEDIA_FLOAT))
      gst_caps_remove_structure (caps, i);
  }
  return caps;
}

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
  g_autoptr (GstCaps) input = gst_cufft_match_caps_new_input ();

  gst_caps_set_features_simple (sizes, gst_caps_features_new_any ());
  return gst_caps_intersect_full (input, sizes, GST_CAPS_INTERSECT_FIRST);
}
