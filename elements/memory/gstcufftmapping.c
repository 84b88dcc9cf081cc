#include "elements/memory/gstcufftmapping.h"

#include "elements/memory/gstcufftcuda.h"
#include "lib/error.h"

/* GStreamer takes a meta on trust, and raises a critical where it disagrees with the caps. */
static gboolean
meta_fits (const GstCufftFrameInfo *info, const GstVideoMeta *meta)
{
  const GcfFormat *format = &info->format;

  return meta->format == GST_VIDEO_INFO_FORMAT (&info->video) &&
      meta->n_planes == (guint) format->n_planes && meta->width >= (guint) format->width &&
      meta->height >= (guint) format->height;
}

static gboolean
buffer_fits (const GstCufftFrameInfo *info, GstBuffer *buffer, const GstVideoMeta *meta)
{
  const gsize size = gst_buffer_get_size (buffer);

  if (meta ? !meta_fits (info, meta) : size < info->size)
    return FALSE;
  for (guint plane = 0; meta && plane < meta->n_planes; plane++) {
    if (meta->offset[plane] >= size)
      return FALSE;
  }
  return TRUE;
}

/* Fails unless the picture's rows of that plane lie inside @map. */
static gboolean
set_plane (GstCufftMapping *mapping, const GstCufftPicture *picture, gint plane, guint8 *start,
    gint stride, const GstMapInfo *map)
{
  const gint row_bytes = picture->format.row_bytes[plane];
  const gsize extent =
      gcf_format_get_offset (&picture->format, plane, stride, picture->x, picture->y) +
      (gsize) (picture->format.rows[plane] - 1) * stride + row_bytes;

  mapping->planes.data[plane] = start;
  mapping->planes.stride[plane] = stride;

  /* A meta's own map function need not say what memory it mapped. */
  return stride >= row_bytes &&
      (!map->data ||
          (start >= map->data && extent <= map->size &&
              (gsize) (start - map->data) <= map->size - extent));
}

static gboolean
map_planes (GstCufftMapping *mapping, const GstCufftPicture *picture, GstMapFlags flags)
{
  GstVideoFrame *frame = &mapping->video;

  if (!gst_video_frame_map (
          frame, &picture->info->video, mapping->buffer, flags | GST_VIDEO_FRAME_MAP_FLAG_NO_REF))
    return FALSE;
  for (gint plane = 0; plane < picture->format.n_planes; plane++) {
    if (!set_plane (mapping, picture, plane, frame->data[plane], frame->info.stride[plane],
            &frame->map[frame->meta ? plane : 0])) {
      gst_video_frame_unmap (frame);
      return FALSE;
    }
  }
  return TRUE;
}

/* Floats are no video to GStreamer. CUDA memory is one block, which need not be mapped again for
 * each plane. */
static gboolean
map_whole (GstCufftMapping *mapping, const GstCufftPicture *picture, const GstVideoMeta *meta,
    GstMapFlags flags)
{
  const GstCufftFrameInfo *info = picture->info;
  const gsize *offsets = meta ? meta->offset : info->video.offset;
  const gint *strides =
      meta ? meta->stride : (info->is_float ? info->format.row_bytes : info->video.stride);
  GstMapInfo *map = &mapping->whole;

  if (!gst_buffer_map (mapping->buffer, map, flags))
    return FALSE;
  for (gint plane = 0; plane < picture->format.n_planes; plane++) {
    if (!set_plane (mapping, picture, plane, map->data + offsets[plane], strides[plane], map)) {
      gst_buffer_unmap (mapping->buffer, map);
      return FALSE;
    }
  }
  return TRUE;
}

gboolean
gst_cufft_mapping_open (GstCufftMapping *mapping, GcfEngine *engine, const GstCufftPicture *picture,
    GstBuffer *buffer, GstMapFlags flags, GError **error)
{
  const GstCufftFrameInfo *info = picture->info;
  const GstMapFlags on_device = engine ? gst_cufft_cuda_map_flag (engine, buffer) : 0;
  const GstVideoMeta *meta = info->is_float ? NULL : gst_buffer_get_video_meta (buffer);

  mapping->planes = (GcfPlanes){ 0 };
  mapping->on_device = on_device != 0;
  mapping->buffer = buffer;
  mapping->is_whole = info->is_float || on_device;
  if (buffer_fits (info, buffer, meta) &&
      (mapping->is_whole ? map_whole (mapping, picture, meta, flags | on_device)
                         : map_planes (mapping, picture, flags))) {
    mapping->planes = gcf_planes_from (&mapping->planes, &picture->format, picture->x, picture->y);
    return TRUE;
  }
  mapping->buffer = NULL;
  g_set_error (error, GCF_ERROR, GCF_ERROR_FRAME,
      "A buffer of %" G_GSIZE_FORMAT
      " bytes cannot be mapped as the %dx%d frame of %" G_GSIZE_FORMAT
      " bytes that the caps describe. Check its size, and its GstVideoMeta if it has one.%s",
      gst_buffer_get_size (buffer), info->format.width, info->format.height, info->size,
      info->is_float ? "" : " Without one, GStreamer pads rows to a multiple of 4 bytes.");
  return FALSE;
}

gboolean
gst_cufft_mapping_open_in_place (GstCufftMapping *mapping, GcfEngine *engine,
    const GstCufftPicture *picture, GstBuffer *buffer, GError **error)
{
  /* Mapping would copy shared memory too, but then it would be too late to ask where it is. */
  if (!gst_buffer_is_all_memory_writable (buffer)) {
    g_autoptr (GstBuffer) copy = gst_buffer_copy_deep (buffer);

    if (copy)
      gst_buffer_replace_all_memory (buffer, gst_buffer_get_all_memory (copy));
  }
  return gst_cufft_mapping_open (mapping, engine, picture, buffer, GST_MAP_READWRITE, error);
}

void
gst_cufft_mapping_close (GstCufftMapping *mapping)
{
  if (mapping->buffer && mapping->is_whole)
    gst_buffer_unmap (mapping->buffer, &mapping->whole);
  else if (mapping->buffer)
    gst_video_frame_unmap (&mapping->video);
  mapping->buffer = NULL;
}

void
gst_cufft_mapping_describe (
    const GstCufftMapping *mapping, const GstCufftPicture *picture, GcfSource *source)
{
  source->format = picture->format;
  source->planes = mapping->planes;
  source->on_device = mapping->on_device;
  source->stream = mapping->on_device ? gst_cufft_cuda_get_writer (mapping->buffer) : NULL;
  if (picture->info->video.interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED) {
    source->format.interlaced =
        GST_BUFFER_FLAG_IS_SET (mapping->buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED);
  }
}

static void
release_input (gpointer data)
{
  g_autofree GstCufftMapping *mapping = data;
  GstBuffer *buffer = mapping->buffer;

  gst_cufft_mapping_close (mapping);
  gst_buffer_unref (buffer);
}

GcfFrame *
gst_cufft_frame_import (
    GcfEngine *engine, const GstCufftPicture *picture, GstBuffer *buffer, GError **error)
{
  g_autofree GstCufftMapping *mapping = g_new (GstCufftMapping, 1);
  GcfSource source = { .release = release_input };

  if (!gst_cufft_mapping_open (mapping, engine, picture, buffer, GST_MAP_READ, error))
    return NULL;
  gst_buffer_ref (buffer);
  gst_cufft_mapping_describe (mapping, picture, &source);
  source.data = g_steal_pointer (&mapping);
  return gcf_frame_new (engine, &source, error);
}

gboolean
gst_cufft_buffer_can_be_edited (GstBuffer *buffer, GcfEngine *engine)
{
  for (guint i = 0; i < gst_buffer_n_memory (buffer); i++) {
    if (GST_MEMORY_IS_READONLY (gst_buffer_peek_memory (buffer, i)))
      return FALSE;
  }
  return gst_buffer_is_writable (buffer) && gst_buffer_is_all_memory_writable (buffer) &&
      (!gcf_engine_get_backend (engine)->funcs->bus || gst_cufft_cuda_map_flag (engine, buffer));
}

GcfFrame *
gst_cufft_frame_import_in_place (GcfEngine *engine, const GstCufftPicture *picture,
    GstBuffer *buffer, GstCufftMapping *mapping, GcfTarget *target, GError **error)
{
  const gboolean on_device = gst_cufft_cuda_map_flag (engine, buffer) != 0;
  gpointer reader = on_device ? gst_cufft_cuda_get_reader (buffer, NULL) : NULL;
  GcfSource source = { 0 };

  if (!gst_cufft_mapping_open (mapping, engine, picture, buffer, GST_MAP_READWRITE, error))
    return NULL;
  gst_cufft_mapping_describe (mapping, picture, &source);
  *target = (GcfTarget){
    .planes = mapping->planes,
    .on_device = on_device,
    .on_our_stream = on_device && gst_cufft_cuda_leave_sync_to_readers (buffer),
    .reader = reader,
    .follower = source.stream,
  };
  return gcf_frame_new (engine, &source, error);
}
