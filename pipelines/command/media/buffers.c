/* FFmpeg's frames as the elements' caps and buffers, and back. */

#include <gst/video/video.h>
#include <libavutil/stereo3d.h>
#include <math.h>

#include "media/frames.h"

#define N_FLOATS(frame, alpha) ((alpha) || (frame)->format == AV_PIX_FMT_GRAYF32 ? 1 : 3)

#define SAME(av, gst) [AV_PIX_FMT_##av] = GST_VIDEO_FORMAT_##gst
static const GstVideoFormat formats[AV_PIX_FMT_NB] = { SAME (YUV420P, I420), SAME (YUV422P, Y42B),
  SAME (YUV444P, Y444), SAME (YUV420P10LE, I420_10LE), SAME (YUV422P10LE, I422_10LE),
  SAME (YUV444P10LE, Y444_10LE), SAME (YUV420P12LE, I420_12LE), SAME (YUV422P12LE, I422_12LE),
  SAME (YUV444P12LE, Y444_12LE), SAME (YUV444P16LE, Y444_16LE), SAME (NV12, NV12),
  SAME (P010LE, P010_10LE), SAME (AYUV64LE, AYUV64), SAME (RGB24, RGB), SAME (RGBA, RGBA),
  SAME (GBRP10LE, GBR_10LE), SAME (GBRP12LE, GBR_12LE), SAME (RGBA64LE, RGBA64_LE),
  SAME (GRAY8, GRAY8), SAME (GRAY16LE, GRAY16_LE) };

#define VIEWS(av, gst) [AV_STEREO3D_##av] = "" gst
static const gchar *const packings[16] = { VIEWS (SIDEBYSIDE, "side-by-side"),
  VIEWS (TOPBOTTOM, "top-bottom"), VIEWS (CHECKERBOARD, "checkerboard"),
  VIEWS (LINES, "row-interleaved"), VIEWS (COLUMNS, "column-interleaved") };

enum AVPixelFormat
buffers_choose_format (enum AVPixelFormat format)
{
  const AVPixFmtDescriptor *about = av_pix_fmt_desc_get (format);
  gboolean alpha = FORMAT_HAS (format, ALPHA), grey = FORMAT_IS_GREY (format) && !alpha;
  gint depth = FORMAT_DEPTH (format);

  if (format < AV_PIX_FMT_NB && formats[format])
    return format;
  if (FORMAT_HAS (format, FLOAT))
    return alpha ? AV_PIX_FMT_GBRAPF32 : grey ? AV_PIX_FMT_GRAYF32 : AV_PIX_FMT_GBRPF32;
  if (FORMAT_IS_YUV (format) && (alpha || depth > 12))
    return alpha ? AV_PIX_FMT_AYUV64LE : AV_PIX_FMT_YUV444P16LE;
  if (FORMAT_IS_YUV (format))
    return format_yuv (about->log2_chroma_w, about->log2_chroma_h, depth, FALSE);
  if (depth > 8)
    return grey ? AV_PIX_FMT_GRAY16LE : AV_PIX_FMT_RGBA64LE;
  return grey ? AV_PIX_FMT_GRAY8 : alpha ? AV_PIX_FMT_RGBA : AV_PIX_FMT_RGB24;
}

static gfloat
from_half (guint16 bits)
{
  gint exponent = bits >> 10 & 31, fraction = bits & 1023;
  gfloat size = ldexpf (exponent ? fraction + 1024 : fraction, MAX (exponent, 1) - 25);

  return copysignf (exponent < 31 ? size : fraction ? NAN : INFINITY, bits >> 15 ? -1 : 1);
}

/* Grey stands for red, green and blue. */
static void
copy_floats (const AVFrame *frame, gint first, gint n, gfloat *packed, gboolean to_frame)
{
  const AVPixFmtDescriptor *about = av_pix_fmt_desc_get (frame->format);

  for (gint row = 0; row < frame->height * n; row++) {
    gint y = row / n, i = first + row % n;
    AVComponentDescriptor in = about->comp[about->nb_components < 3 ? i / 3 : i];
    guint8 *at = frame->data[in.plane] + (gssize) y * frame->linesize[in.plane] + in.offset;
    gfloat *value = packed + (gsize) y * frame->width * n + row % n;

    for (gint x = 0; x < frame->width; x++, at += in.step, value += n) {
      if (frame->format == AV_PIX_FMT_GRAY16 && to_frame)
        *(guint16 *) at = lrintf (fminf (fmaxf (*value, 0), 1) * G_MAXUINT16);
      else if (frame->format == AV_PIX_FMT_GRAY16)
        *value = *(guint16 *) at / (gfloat) G_MAXUINT16;
      else if (to_frame)
        *(gfloat *) at = *value;
      else
        *value = in.depth == 32 ? *(gfloat *) at : from_half (*(guint16 *) at);
    }
  }
}

gpointer
floats_pack (const AVFrame *frame, gint first, gint n)
{
  gfloat *packed = g_new (gfloat, (gsize) n * frame->width * frame->height);

  copy_floats (frame, first, n, packed, FALSE);
  return packed;
}

void
floats_unpack (AVFrame *frame, gint first, gint n, gpointer packed)
{
  if (!frame->buf[0])
    av_must (av_frame_get_buffer (frame, 0));
  copy_floats (frame, first, n, packed, TRUE);
}

void
floats_recast (AVFrame *frame, enum AVPixelFormat format)
{
  g_autoptr (AVFrame) result = model_new (frame, format);
  gint n = av_pix_fmt_desc_get (format)->nb_components;
  g_autofree gpointer floats = floats_pack (frame, 0, n);

  floats_unpack (result, 0, n, floats);
  av_frame_unref (frame);
  av_frame_move_ref (frame, result);
}

GstCaps *
caps_from_frame (const AVFrame *frame, AVRational rate, gboolean fields, gboolean alpha)
{
  const AVFrameSideData *stereo = av_frame_get_side_data (frame, AV_FRAME_DATA_STEREO3D);
  const gchar *packing = stereo ? packings[((AVStereo3D *) stereo->data)->type] : NULL;
  enum AVPixelFormat format = hardware_get_format (frame);
  GstVideoInfo info;

  if (FORMAT_HAS (format, FLOAT))
    return gst_caps_new_simple ("video/x-cufft-float", "channels", G_TYPE_INT,
        N_FLOATS (frame, alpha), "width", G_TYPE_INT, frame->width, "height", G_TYPE_INT,
        frame->height, "framerate", GST_TYPE_FRACTION, rate.num, rate.den, NULL);

  gst_video_info_set_format (&info, formats[format], frame->width, frame->height);
  info.fps_n = rate.num;
  info.fps_d = rate.den;
  info.par_n = frame->sample_aspect_ratio.num;
  info.par_d = frame->sample_aspect_ratio.den;
  if (fields)
    info.interlace_mode = GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
  if (packing)
    GST_VIDEO_INFO_MULTIVIEW_MODE (&info) = gst_video_multiview_mode_from_caps_string (packing);
  if (frame->color_range)
    info.colorimetry.range = frame->color_range == AVCOL_RANGE_JPEG ? GST_VIDEO_COLOR_RANGE_0_255
                                                                    : GST_VIDEO_COLOR_RANGE_16_235;
  if (FORMAT_IS_YUV (format))
    info.colorimetry.matrix = gst_video_color_matrix_from_iso (frame_get_matrix (frame));
  info.colorimetry.transfer = gst_video_transfer_function_from_iso (frame->color_trc);
  info.colorimetry.primaries = gst_video_color_primaries_from_iso (frame->color_primaries);
  return gst_video_info_to_caps (&info);
}

GstBuffer *
buffer_from_frame (const AVFrame *frame, gboolean alpha)
{
  gint n = N_FLOATS (frame, alpha);

  if (FORMAT_HAS (frame->format, FLOAT))
    return gst_buffer_new_wrapped (
        floats_pack (frame, alpha ? 3 : 0, n), sizeof (gfloat) * n * frame->width * frame->height);

  GstBuffer *buffer = gst_buffer_new ();
  gint n_planes = av_pix_fmt_count_planes (frame->format);
  gsize offsets[GST_VIDEO_MAX_PLANES] = { 0 };
  for (gint i = 0; i < n_planes; i++) {
    AVBufferRef *owner = av_need (av_buffer_ref (av_frame_get_plane_buffer ((AVFrame *) frame, i)));
    gsize size = owner->data + owner->size - frame->data[i];

    offsets[i] = gst_buffer_get_size (buffer);
    gst_buffer_append_memory (buffer,
        gst_memory_new_wrapped (GST_MEMORY_FLAG_READONLY, frame->data[i], size, 0, size, owner,
            (GDestroyNotify) AVBufferRef_release));
  }
  gst_buffer_add_video_meta_full (buffer, 0, formats[frame->format], frame->width, frame->height,
      n_planes, offsets, (gint *) frame->linesize);
  return buffer;
}

static void
unmap (void *mapped, guint8 *data)
{
  gst_video_frame_unmap (mapped);
  g_free (mapped);
}

static void
take_floats (AVFrame *frame, GstSample *sample, gboolean alpha)
{
  GstMapInfo map;

  if (!gst_buffer_map (gst_sample_get_buffer (sample), &map, GST_MAP_READ))
    g_error ("Cannot read a filtered frame.");
  floats_unpack (frame, alpha ? 3 : 0, N_FLOATS (frame, alpha), map.data);
  gst_buffer_unmap (gst_sample_get_buffer (sample), &map);
}

AVFrame *
frame_from_sample (GstSample *sample, GstSample *alpha, const AVFrame *model)
{
  GstCaps *caps = gst_sample_get_caps (sample);
  enum AVPixelFormat format = 0;
  GstVideoInfo info;
  gint channels;

  /* Spectra and scores are grey, whatever went in. */
  if (gst_structure_get_int (gst_caps_get_structure (caps, 0), "channels", &channels)) {
    AVFrame *frame = model_new (model, channels == 1 ? AV_PIX_FMT_GRAYF32 : model->format);

    take_floats (frame, sample, FALSE);
    if (alpha && channels > 1)
      take_floats (frame, alpha, TRUE);
    return frame;
  }

  GstVideoFrame *mapped = g_new (GstVideoFrame, 1);
  if (!gst_video_info_from_caps (&info, caps) ||
      !gst_video_frame_map (mapped, &info, gst_sample_get_buffer (sample), GST_MAP_READ))
    g_error ("Cannot read a filtered frame.");
  while (formats[format] != GST_VIDEO_INFO_FORMAT (&info))
    format++;
  AVFrame *frame = model_new (model, format);
  memcpy (frame->data, mapped->data, info.finfo->n_planes * sizeof *frame->data);
  memcpy (frame->linesize, mapped->info.stride, info.finfo->n_planes * sizeof *frame->linesize);
  frame->buf[0] =
      av_need (av_buffer_create (frame->data[0], 0, unmap, mapped, AV_BUFFER_FLAG_READONLY));
  return frame;
}
