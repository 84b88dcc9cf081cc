#include "elements/memory/gstcufftpicture.h"

#include "lib/error.h"

void
gst_cufft_picture_init (
    GstCufftPicture *picture, const GstCufftFrameInfo *info, const GstVideoRectangle *box)
{
  picture->info = info;
  picture->format = info->format;
  picture->box = box ? *box : (GstVideoRectangle){ 0, 0, info->format.width, info->format.height };
  picture->x = picture->box.x;
  picture->y = picture->box.y;
  if (!gst_cufft_picture_fills_frame (picture))
    gcf_format_resize (&picture->format, picture->box.w, picture->box.h);
}

/* YUY2 and its kin cannot be entered between the two pixels of a pair. */
static gboolean
packs_pairs (const GcfFormat *format)
{
  return format->n_planes == 1 && format->components[1].halvings_x > 0;
}

gboolean
gst_cufft_picture_find (
    GstCufftPicture *picture, const GstCufftFrameInfo *info, GstBuffer *buffer, GError **error)
{
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (buffer);

  if (!crop || crop->width == 0 || crop->height == 0) {
    gst_cufft_picture_init (picture, info, NULL);
    return TRUE;
  }

  const GstVideoMeta *meta = info->is_float ? NULL : gst_buffer_get_video_meta (buffer);
  const guint frame_width = info->format.width, frame_height = info->format.height;
  const guint width = meta ? MIN (meta->width, G_MAXINT) : frame_width;
  const guint height = meta ? MIN (meta->height, G_MAXINT) : frame_height;

  if ((guint64) crop->x + crop->width > width || (guint64) crop->y + crop->height > height) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_FRAME,
        "A buffer of %ux%u pixels has a GstVideoCropMeta of %ux%u at (%u, %u), which leaves it. "
        "Correct the crop, or add a GstVideoMeta that gives the buffer's size.",
        width, height, crop->width, crop->height, crop->x, crop->y);
    return FALSE;
  }

  const guint x = packs_pairs (&info->format) ? GST_ROUND_DOWN_2 (crop->x) : crop->x;
  const GstVideoRectangle box = {
    .x = x + crop->width <= frame_width ? (gint) x : 0,
    .y = crop->y + crop->height <= frame_height ? (gint) crop->y : 0,
    .w = (gint) MIN (crop->width, frame_width),
    .h = (gint) MIN (crop->height, frame_height),
  };

  gst_cufft_picture_init (picture, info, &box);
  picture->x = (gint) x;
  picture->y = (gint) crop->y;
  return TRUE;
}

gboolean
gst_cufft_picture_fills_frame (const GstCufftPicture *picture)
{
  return picture->box.w == picture->info->format.width &&
      picture->box.h == picture->info->format.height;
}

void
gst_cufft_picture_mark (const GstCufftPicture *picture, GstBuffer *buffer)
{
  GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (buffer);

  if (crop)
    gst_buffer_remove_meta (buffer, &crop->meta);
  if (gst_cufft_picture_fills_frame (picture))
    return;
  crop = gst_buffer_add_video_crop_meta (buffer);
  crop->x = picture->box.x;
  crop->y = picture->box.y;
  crop->width = picture->box.w;
  crop->height = picture->box.h;
}
