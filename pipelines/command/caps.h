/* Small questions about caps, and changes to them. */
#pragma once

#include <gst/video/video.h>

/* Whether their media type starts with @prefix. */
gboolean caps_are (const GstCaps *caps, const gchar *prefix);

/* A new string that names the format in a message, such as "AC-3 (ATSC A/52)". */
gchar *caps_describe (const GstCaps *caps);

/* Unknown colours leave the caps with no such field. */
void caps_set_colorimetry (GstCaps *caps, const GstVideoColorimetry *colours);
