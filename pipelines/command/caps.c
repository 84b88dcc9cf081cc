#include "caps.h"

#include <gst/pbutils/pbutils.h>

gboolean
caps_are (const GstCaps *caps, const gchar *prefix)
{
  return g_str_has_prefix (gst_structure_get_name (gst_caps_get_structure (caps, 0)), prefix);
}

gchar *
caps_describe (const GstCaps *caps)
{
  gchar *name = gst_caps_is_fixed (caps) ? gst_pb_utils_get_codec_description (caps) : NULL;

  return name ? name : g_strdup (gst_structure_get_name (gst_caps_get_structure (caps, 0)));
}

void
caps_set_colorimetry (GstCaps *caps, const GstVideoColorimetry *colours)
{
  g_autofree gchar *name = gst_video_colorimetry_to_string (colours);

  if (name)
    gst_caps_set_simple (caps, "colorimetry", G_TYPE_STRING, name, NULL);
  else
    gst_structure_remove_field (gst_caps_get_structure (caps, 0), "colorimetry");
}
