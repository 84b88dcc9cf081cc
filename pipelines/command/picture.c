#include "picture.h"

#include <string.h>

#include "exif.h"
#include "report.h"

static void
note_clear (gpointer note)
{
  g_bytes_unref (((Note *) note)->data);
}

Picture *
picture_new (void)
{
  Picture *self = g_new0 (Picture, 1);

  self->notes = g_array_new (FALSE, FALSE, sizeof (Note));
  g_array_set_clear_func (self->notes, note_clear);
  return self;
}

void
picture_free (Picture *self)
{
  g_clear_pointer (&self->pixels, gst_sample_unref);
  g_clear_pointer (&self->profile, g_bytes_unref);
  g_clear_pointer (&self->exif, g_byte_array_unref);
  g_array_unref (self->notes);
  g_free (self);
}

void
picture_add_note (Picture *self, Note note, const guint8 *data, gsize size)
{
  note.data = g_bytes_new (data, size);
  g_array_append_val (self->notes, note);
}

static void
replace_pixels (Picture *self, GstVideoInfo *info, GstVideoFrame *frame)
{
  g_autoptr (GstBuffer) buffer = gst_buffer_new_wrapped (g_malloc0 (info->size), info->size);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (info);

  gst_video_frame_map (frame, info, buffer, GST_MAP_WRITE);
  g_clear_pointer (&self->pixels, gst_sample_unref);
  self->pixels = gst_sample_new (buffer, caps, NULL, NULL);
}

/* A PNG's cICP chunk names its colours as video does, which is how it can be HDR. */
static void
find_colours (Picture *self, GstVideoColorimetry *colours)
{
  colours->range = GST_VIDEO_COLOR_RANGE_0_255;
  colours->primaries = GST_VIDEO_COLOR_PRIMARIES_BT709;
  colours->transfer = GST_VIDEO_TRANSFER_SRGB;

  for (guint i = 0; i < self->notes->len; i++) {
    const Note *note = &g_array_index (self->notes, Note, i);
    const guint8 *codes = g_bytes_get_data (note->data, NULL);

    if (g_str_equal (note->chunk, "cICP") && g_bytes_get_size (note->data) == 4) {
      colours->primaries = gst_video_color_primaries_from_iso (codes[0]);
      colours->transfer = gst_video_transfer_function_from_iso (codes[1]);
    }
  }
}

void
picture_allocate (Picture *self, const gchar *path, GstVideoFormat format, guint width,
    guint height, GstVideoFrame *frame)
{
  GstVideoInfo info;

  if (width > PICTURE_MAX_SIDE || height > PICTURE_MAX_SIDE)
    fail ("'%s' is %ux%u, past the limit of %d a side.", path, width, height, PICTURE_MAX_SIDE);
  gst_video_info_set_format (&info, format, width, height);
  find_colours (self, &info.colorimetry);
  replace_pixels (self, &info, frame);
}

/* Exif numbers the eight ways from 1. From 5 on, rows become columns. */
static void
turn (Picture *self, guint way)
{
  gboolean swap = way >= 5;
  gboolean from_right = way == 2 || way == 3 || way == 7 || way == 8;
  gboolean from_bottom = way == 3 || way == 4 || way == 6 || way == 7;
  GstVideoInfo before, after;
  GstVideoFrame from, to;
  gsize size;

  gst_video_info_from_caps (&before, gst_sample_get_caps (self->pixels));
  gst_video_info_set_format (&after, GST_VIDEO_INFO_FORMAT (&before),
      swap ? before.height : before.width, swap ? before.width : before.height);
  after.colorimetry = before.colorimetry;
  size = GST_VIDEO_INFO_COMP_PSTRIDE (&before, 0);

  gst_video_frame_map (&from, &before, gst_sample_get_buffer (self->pixels), GST_MAP_READ);
  replace_pixels (self, &after, &to);
  for (gint y = 0; y < after.height; y++) {
    for (gint x = 0; x < after.width; x++) {
      gint column = swap ? y : x, row = swap ? x : y;

      memcpy (frame_row (&to, y) + x * size,
          frame_row (&from, from_bottom ? before.height - 1 - row : row) +
              (from_right ? before.width - 1 - column : column) * size,
          size);
    }
  }
  gst_video_frame_unmap (&from);
  gst_video_frame_unmap (&to);
}

void
picture_settle_exif (Picture *self)
{
  Box exif = self->exif ? (Box){ self->exif->data, self->exif->len } : (Box){ NULL };
  guint way = exif_take_orientation (exif);

  if (way != EXIF_UPRIGHT)
    turn (self, way);
  exif_erase_thumbnail (exif);
}
