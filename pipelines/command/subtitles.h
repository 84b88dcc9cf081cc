/* Turns subtitles into the plain UTF-8 that muxers take. */
#pragma once

#include <gst/gst.h>

/* Whether these are words, and not pictures. */
gboolean subtitles_are_text (const GstCaps *caps);

/* Matroska's plain text may have tags such as <i>, which MP4's would show. */
GstBuffer *subtitle_to_plain_text (GstBuffer *subtitle, const GstCaps *caps, gboolean keep_tags);
