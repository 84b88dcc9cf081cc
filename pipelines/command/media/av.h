/* FFmpeg in GLib's terms, and alike in every version from 5.1 on. */
#pragma once

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/imgutils.h>
#include <libavutil/opt.h>

#include "media/request.h"

#define NANOSECONDS ((AVRational){ 1, GST_SECOND })
#define MILLISECOND ((gint64) GST_MSECOND)

#define DEFINE_AV_CLEANUP(Type, free) \
  static inline void Type##_release (Type *self) /* NOLINT(bugprone-macro-parentheses) */ \
  { \
    free (&self); \
  } \
  G_DEFINE_AUTOPTR_CLEANUP_FUNC (Type, Type##_release)

DEFINE_AV_CLEANUP (AVBufferRef, av_buffer_unref)
DEFINE_AV_CLEANUP (AVCodecContext, avcodec_free_context)
DEFINE_AV_CLEANUP (AVDictionary, av_dict_free)
DEFINE_AV_CLEANUP (AVFrame, av_frame_free)
DEFINE_AV_CLEANUP (AVPacket, av_packet_free)

#define FORMAT_HAS(format, flag) \
  ((av_pix_fmt_desc_get (format)->flags & AV_PIX_FMT_FLAG_##flag) != 0)
#define FORMAT_DEPTH(format) (av_pix_fmt_desc_get (format)->comp[0].depth)
#define FORMAT_IS_RGB(f) (FORMAT_HAS (f, RGB) || FORMAT_HAS (f, PAL) || (f) == AV_PIX_FMT_XYZ12)
#define FORMAT_IS_GREY(f) (!FORMAT_IS_RGB (f) && av_pix_fmt_desc_get (f)->nb_components < 3)
#define FORMAT_IS_YUV(f) (!FORMAT_IS_RGB (f) && !FORMAT_IS_GREY (f))

#if LIBAVUTIL_VERSION_INT < AV_VERSION_INT(58, 7, 100)
#define FRAME_DURATION(frame) ((frame)->pkt_duration)
#define FRAME_IS_INTERLACED(frame) ((frame)->interlaced_frame)
#define FRAME_IS_TOP_FIRST(frame) ((frame)->top_field_first)
#else
#define FRAME_DURATION(frame) ((frame)->duration)
#define FRAME_IS_INTERLACED(frame) ((frame)->flags & AV_FRAME_FLAG_INTERLACED)
#define FRAME_IS_TOP_FIRST(frame) ((frame)->flags & AV_FRAME_FLAG_TOP_FIELD_FIRST)
#endif

/* For av_log_set_callback(). An AVFormatContext's opaque may point to a gint64 of -1, which gets
 * the byte at which the demuxer first logs an error: some skip damage with no other sign. */
void av_log_to_gstreamer (void *source, int level, const char *format, va_list arguments);

/* Whether @result is no error. If it is one, @error has the cause, for blame() to complete. */
gboolean av_ok (gint result, GError **error);

/* For calls that fail only when memory runs out. As in g_malloc(), that is fatal. */
void av_must (gint result);
gpointer av_need (gpointer allocated);

/* "" if there is no such tag. */
const gchar *tag_get (const AVDictionary *tags, const gchar *key);

/* Planar YUV of at least @depth bits, whose chroma may be halved @across, and then @down too. */
enum AVPixelFormat format_yuv (gboolean across, gboolean down, gint depth, gboolean alpha);
