/* A file to read, and what it says of itself that GStreamer's demuxers do not pass on. */
#pragma once

#include <gst/video/video.h>

#include "box.h"

typedef enum {
  INPUT_OTHER,
  INPUT_ISO, /* MP4 or QuickTime */
  INPUT_MATROSKA,
  INPUT_GIF,
  INPUT_PNG,
  INPUT_JPEG,
} InputKind;

typedef struct {
  const gchar *path;
  InputKind kind;
  gboolean cut_short; /* it is shorter than it says */
  GMappedFile *mapping;
  Box file;
  Box moov; /* empty unless it is INPUT_ISO */
} Input;

/* Fails unless @path, which must outlast the result, is a readable file. */
Input *input_open (const gchar *path);
void input_free (Input *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Input, input_free)

/* The rest tell of MP4 and QuickTime files, and find nothing in others. */

/* The track that qtdemux gave this stream ID. */
Box input_find_track (const Input *input, const gchar *stream_id);

/* The furthest into a track that any edit starts. */
GstClockTime input_get_hidden_start (const Input *input);

/* GST_CLOCK_TIME_NONE for a file in fragments too. */
GstClockTime input_get_duration (const Input *input);

gboolean input_is_chapter_track (const Input *input, Box track);
GDateTime *input_get_date (const Input *input);
GstVideoTimeCode *input_get_time_code (const Input *input);

/* The first sample description, whose type names the codec. */
Box track_get_description (Box track);

/* A box in a video track's description, such as "mdcv". */
Box track_find_extension (Box track, const gchar *type);

gboolean track_get_orientation (Box track, GstVideoOrientationMethod *method);

/* Adds the mastering display and the light levels that the track has, unless @caps have them. */
void track_add_hdr_to_caps (Box track, GstCaps *caps);

/* Dates count seconds from 1904. */
#define ISO_EPOCH G_GINT64_CONSTANT (-2082844800)
