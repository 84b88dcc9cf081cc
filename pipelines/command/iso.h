/* What an MP4 or QuickTime file says of itself that qtdemux does not pass on. In other files these
 * find nothing. Boxes last as long as their input, and the caller frees all else. */
#pragma once

#include <gst/video/video.h>

#include "input.h"

/* The track that qtdemux gave this stream ID. */
Box iso_find_track (const Input *input, const gchar *stream_id);

/* The furthest into a track that any edit starts. */
GstClockTime iso_get_hidden_start (const Input *input);

/* GST_CLOCK_TIME_NONE for a file in fragments too. */
GstClockTime iso_get_duration (const Input *input);

gboolean iso_is_chapter_track (const Input *input, Box track);
GDateTime *iso_get_date (const Input *input);
GstVideoTimeCode *iso_get_time_code (const Input *input);

/* The first sample description, whose type names the codec. */
Box iso_get_description (Box track);

/* A box in a video track's description, such as "mdcv". */
Box iso_find_extension (Box track, const gchar *type);

gboolean iso_get_orientation (Box track, GstVideoOrientationMethod *method);

/* Adds the mastering display and the light levels that the track has, unless @caps have them. */
void iso_add_hdr_to_caps (Box track, GstCaps *caps);

/* Dates count seconds from 1904. */
#define ISO_EPOCH G_GINT64_CONSTANT (-2082844800)
