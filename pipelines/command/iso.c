#include "iso.h"

#define VIDEO_DESCRIPTION_SIZE 78

static guint32
track_id (Box track)
{
  return box_read_after_dates (box_find (track, "tkhd"));
}

Box
iso_find_track (const Input *input, const gchar *stream_id)
{
  const gchar *number = stream_id ? strrchr (stream_id, '/') : NULL;
  Box rest = input->moov, track;

  while (number && box_next (&rest, &track)) {
    if (box_is (track, "trak") && track_id (track) == g_ascii_strtoull (number + 1, NULL, 10))
      return track;
  }
  return (Box){ NULL };
}

GstClockTime
iso_get_hidden_start (const Input *input)
{
  Box rest = input->moov, track;
  GstClockTime furthest = 0;

  while (box_next (&rest, &track)) {
    Box edits = box_find (track, "edts/elst");
    gsize size = box_time_size (edits);
    guint32 scale = box_read_after_dates (box_find (track, "mdia/mdhd"));

    for (Box edit = box_skip (edits, 8); scale && edit.size; edit = box_skip (edit, 2 * size + 4)) {
      GstClockTime start =
          gst_util_uint64_scale_ceil (box_read (edit, size, size), GST_SECOND, scale);

      /* An empty edit starts at -1. */
      if (box_read (edit, size, 1) < 0x80)
        furthest = MAX (furthest, start);
    }
  }
  return furthest;
}

GstClockTime
iso_get_duration (const Input *input)
{
  Box header = box_find (input->moov, "mvhd");
  guint size = box_time_size (header);
  guint64 duration = box_read (header, 8 + 2 * size, size), scale = box_read_after_dates (header);

  if (!duration || !scale || box_find (input->moov, "mvex").start)
    return GST_CLOCK_TIME_NONE;
  return gst_util_uint64_scale (duration, GST_SECOND, scale);
}

gboolean
iso_is_chapter_track (const Input *input, Box track)
{
  Box rest = input->moov, other;

  while (track.start && box_next (&rest, &other)) {
    Box references = box_find (other, "tref/chap");

    for (gsize offset = 0; offset < references.size; offset += 4) {
      if (box_read (references, offset, 4) == track_id (track))
        return TRUE;
    }
  }
  return FALSE;
}

GDateTime *
iso_get_date (const Input *input)
{
  Box header = box_find (input->moov, "mvhd");
  gint64 date = MIN (box_read (header, 4, box_time_size (header)), G_MAXINT64);

  /* Some writers count from 1970. */
  return date ? g_date_time_new_from_unix_utc (date < -ISO_EPOCH ? date : date + ISO_EPOCH) : NULL;
}

Box
iso_get_description (Box track)
{
  Box descriptions = box_skip (box_find (track, "mdia/minf/stbl/stsd"), 8), first = { NULL };

  box_next (&descriptions, &first);
  return first;
}

static GstVideoTimeCode *
read_time_code (const Input *input, Box track)
{
  Box description = iso_get_description (track);
  Box chunks = box_find (track, "mdia/minf/stbl/stco");
  guint64 offset = chunks.start ? box_read (chunks, 8, 4)
                                : box_read (box_find (track, "mdia/minf/stbl/co64"), 8, 8);
  gboolean drops = box_read (description, 12, 4) & 1;
  guint64 scale = box_read (description, 16, 4), tick = box_read (description, 20, 4);
  guint rate = box_read (description, 24, 1);
  gboolean slowed = rate * tick != scale && (rate == 24 || rate == 30 || rate == 60);
  GstVideoTimeCode *code;

  if (rate == 0 || offset == 0 || offset >= input->file.size)
    return NULL;
  code = gst_video_time_code_new (slowed ? rate * 1000 : rate, slowed ? 1001 : 1, NULL,
      drops ? GST_VIDEO_TIME_CODE_FLAGS_DROP_FRAME : 0, 0, 0, 0, 0, 0);
  if (gst_video_time_code_is_valid (code))
    gst_video_time_code_add_frames (code, box_read (input->file, offset, 4));
  else
    g_clear_pointer (&code, gst_video_time_code_free);
  return code;
}

GstVideoTimeCode *
iso_get_time_code (const Input *input)
{
  Box rest = input->moov, track;

  while (box_next (&rest, &track)) {
    if (box_is (iso_get_description (track), "tmcd"))
      return read_time_code (input, track);
  }
  return NULL;
}

Box
iso_find_extension (Box track, const gchar *type)
{
  return box_find (box_skip (iso_get_description (track), VIDEO_DESCRIPTION_SIZE), type);
}

gboolean
iso_get_orientation (Box track, GstVideoOrientationMethod *method)
{
  /* The signs of the matrix's a, b, c and d, in the order of GstVideoOrientationMethod. */
  static const gchar *const signs[] = { "+00+", "0+-0", "-00-", "0-+0", "-00+", "+00-", "0++0",
    "0--0" };
  static const guint offsets[] = { 0, 4, 12, 16 };
  Box header = box_find (track, "tkhd");
  Box matrix = box_skip (header, 28 + 3 * box_time_size (header));
  gchar found[5] = "";

  for (guint i = 0; i < 4; i++) {
    gint32 value = (gint32) box_read (matrix, offsets[i], 4);

    found[i] = "-0+"[1 + (value > 0) - (value < 0)];
  }
  for (guint i = 0; i < G_N_ELEMENTS (signs); i++) {
    if (g_str_equal (found, signs[i])) {
      *method = i;
      return TRUE;
    }
  }
  return FALSE;
}

void
iso_add_hdr_to_caps (Box track, GstCaps *caps)
{
  Box mdcv = iso_find_extension (track, "mdcv"), clli = iso_find_extension (track, "clli");
  GstVideoMasteringDisplayInfo display;
  GstVideoContentLightLevel light;

  if (mdcv.start && !gst_video_mastering_display_info_from_caps (&display, caps)) {
    /* The box has green, blue and red; GStreamer starts with red. */
    for (gsize i = 0; i < 3; i++) {
      display.display_primaries[(i + 1) % 3].x = box_read (mdcv, 4 * i, 2);
      display.display_primaries[(i + 1) % 3].y = box_read (mdcv, 4 * i + 2, 2);
    }
    display.white_point.x = box_read (mdcv, 12, 2);
    display.white_point.y = box_read (mdcv, 14, 2);
    display.max_display_mastering_luminance = box_read (mdcv, 16, 4);
    display.min_display_mastering_luminance = box_read (mdcv, 20, 4);
    gst_video_mastering_display_info_add_to_caps (&display, caps);
  }
  if (clli.start && !gst_video_content_light_level_from_caps (&light, caps)) {
    light.max_content_light_level = box_read (clli, 0, 2);
    light.max_frame_average_light_level = box_read (clli, 2, 2);
    gst_video_content_light_level_add_to_caps (&light, caps);
  }
}
