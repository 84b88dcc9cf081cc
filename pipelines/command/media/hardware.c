#include "media/hardware.h"

/* Frames that are held between the decoder and the filter. */
#define FRAMES_HELD 3
/* Each thread takes one of NVDEC's 32 surfaces. */
#define MAX_THREADS 4

static AVBufferRef *
open_device (enum AVHWDeviceType type, gint gpu)
{
  g_autofree gchar *name = type == AV_HWDEVICE_TYPE_CUDA ? g_strdup_printf ("%d", gpu) : NULL;
  AVBufferRef *device = NULL;

#ifdef HAVE_GST_CUDA
  if (type == AV_HWDEVICE_TYPE_CUDA)
    return cuda_device_new (gpu);
#endif
  return av_ok (av_hwdevice_ctx_create (&device, type, name, NULL, 0), NULL) ? device : NULL;
}

void
hardware_offer (AVCodecContext *decoder, gint gpu)
{
  const AVCodecHWConfig *config;

  /* Drivers pad or misplace the planes of other kinds of frame. */
  if ((decoder->width | decoder->height) % 2 || decoder->codec_id == AV_CODEC_ID_MJPEG ||
      (decoder->pix_fmt != AV_PIX_FMT_YUV420P && decoder->pix_fmt != AV_PIX_FMT_YUVJ420P &&
          decoder->pix_fmt != AV_PIX_FMT_YUV420P10))
    return;

  for (gint i = 0; !decoder->hw_device_ctx && (config = avcodec_get_hw_config (decoder->codec, i));
       i++) {
    if (config->device_type == AV_HWDEVICE_TYPE_CUDA ||
        config->device_type == AV_HWDEVICE_TYPE_VAAPI)
      decoder->hw_device_ctx = open_device (config->device_type, gpu);
  }
  if (!decoder->hw_device_ctx)
    return;
  decoder->thread_count = MIN (g_get_num_processors (), MAX_THREADS);
  decoder->extra_hw_frames = FRAMES_HELD;
#ifdef AV_HWACCEL_FLAG_UNSAFE_OUTPUT
  /* Or else NVDEC's frames are copied once more. */
  decoder->hwaccel_flags |= AV_HWACCEL_FLAG_UNSAFE_OUTPUT;
#endif
}

enum AVPixelFormat
hardware_get_format (const AVFrame *frame)
{
  return frame->hw_frames_ctx ? ((AVHWFramesContext *) frame->hw_frames_ctx->data)->sw_format
                              : frame->format;
}

gboolean
hardware_download (AVFrame *frame, GError **error)
{
  if (!frame->hw_frames_ctx)
    return TRUE;

  g_autoptr (AVFrame) moved = av_need (av_frame_alloc ());
  GST_LOG ("Moving a frame across the bus");
  moved->format = hardware_get_format (frame);
  if (!av_ok (av_hwframe_transfer_data (moved, frame, 0), error))
    return FALSE;
  av_must (av_frame_copy_props (moved, frame));
  av_frame_unref (frame);
  av_frame_move_ref (frame, moved);
  return TRUE;
}
