#include <libavutil/display.h>
#include <libavutil/dovi_meta.h>
#include <libavutil/intreadwrite.h>
#include <math.h>

#include "media/video.h"

typedef struct {
  Source parent;
  Demuxer demuxer;
  AVCodecContext *decoder;
  Graph turner;
  AVFrame *ahead;            /* says how long the frame before it lasts */
  gint64 earliest, expected; /* of the next frame's time */
  gboolean sent_any, is_strict;
} Video;

static void
video_clear (Video *self)
{
  av_frame_free (&self->ahead);
  graph_clear (&self->turner);
  avcodec_free_context (&self->decoder);
  demuxer_clear (&self->demuxer);
}

/* Sets @ahead to the next frame, at a time that rises, or at the end leaves it NULL. */
static gboolean
decode (Video *self, GError **error)
{
  g_autoptr (AVFrame) frame = av_need (av_frame_alloc ());

  while (!frame->buf[0]) {
    g_autoptr (AVPacket) packet = NULL;
    gint result = avcodec_receive_frame (self->decoder, frame);

    if (result == AVERROR_EOF)
      return TRUE;
    if (result == AVERROR (EAGAIN)) {
      if (!(packet = demuxer_read (&self->demuxer, error)) && *error)
        return FALSE;
      /* A broadcast starts anywhere, and what precedes its first key frame is no damage. */
      self->is_strict |= !self->sent_any && packet && packet->flags & AV_PKT_FLAG_KEY;
      self->sent_any = TRUE;
      result = packet && !packet->size ? 0 : avcodec_send_packet (self->decoder, packet);
    }
    if (!av_ok (result, result == AVERROR (ENOMEM) ? error : NULL) && result == AVERROR (ENOMEM))
      return blame (error, "read", self->demuxer.path);
    if (self->is_strict && (result < 0 || frame->decode_error_flags) &&
        !demuxer_report (&self->demuxer, FALSE, self->expected, error))
      return FALSE;
  }

  gint64 time = frame->best_effort_timestamp;
  frame->pts = time == AV_NOPTS_VALUE ? self->expected : MAX (time, self->earliest);
  if (FRAME_DURATION (frame) <= 0)
    FRAME_DURATION (frame) = av_rescale_q (1, av_inv_q (self->parent.rate), NANOSECONDS);
  self->earliest = frame->pts + MIN (FRAME_DURATION (frame) / 2, MILLISECOND);
  self->expected = frame->pts + FRAME_DURATION (frame);
  self->is_strict = TRUE;
  self->ahead = g_steal_pointer (&frame);
  return TRUE;
}

/* Crops, turns and mirrors as the file asks. */
static gboolean
make_upright (Video *self, AVFrame *frame, GError **error)
{
  AVStream *stream = self->demuxer.video;
  const AVFrameSideData *own = av_frame_get_side_data (frame, AV_FRAME_DATA_DISPLAYMATRIX);
  const gint32 *m =
      own ? (void *) own->data : side_data_get (stream, AV_PKT_DATA_DISPLAYMATRIX, NULL);
  g_autoptr (GString) filters = g_string_new (NULL);

#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 10, 100)
  const guint8 *crop = side_data_get (stream, AV_PKT_DATA_FRAME_CROPPING, NULL);
  if (crop)
    g_string_printf (filters, ",crop=y=%1$u:h=ih-%1$u-%2$u:x=%3$u:w=iw-%3$u-%4$u", AV_RL32 (crop),
        AV_RL32 (crop + 4), AV_RL32 (crop + 8), AV_RL32 (crop + 12));
#endif
  if (m && fabs (remainder (av_display_rotation_get (m), 90)) > 1) {
    g_string_append_printf (filters, ",rotate=%.0f*PI/180", -av_display_rotation_get (m));
  } else if (m) {
    gboolean swaps = ABS (m[1]) > ABS (m[0]);

    g_string_append_printf (filters, "%s%s%s", swaps ? ",transpose=cclock_flip" : "",
        m[swaps ? 3 : 0] < 0 ? ",hflip" : "", m[swaps ? 1 : 4] < 0 ? ",vflip,copy" : "");
    self->parent.field_order *= !swaps;
    /* Upside down, each field has the other's rows. */
    if (!swaps && m[4] < 0 && self->parent.field_order && frame->height % 2 == 0) {
      g_string_append (filters, FRAME_IS_TOP_FIRST (frame) ? ",setfield=bff" : ",setfield=tff");
      self->parent.field_order = FRAME_IS_TOP_FIRST (frame) ? AV_FIELD_BT : AV_FIELD_TB;
    }
  }
  /* GStreamer has no rows that run upwards. */
  if (frame->linesize[0] < 0)
    g_string_append (filters, ",copy");
  return (!filters->len && !frame->crop_left && !frame->crop_top) ||
      (hardware_download (frame, error) &&
          av_ok (av_frame_apply_cropping (frame, AV_FRAME_CROP_UNALIGNED), error) &&
          graph_push (&self->turner, filters->str, frame, error) &&
          graph_pull (&self->turner, frame, error));
}

/* Adds what only the container says, and puts the rest in one form. */
static void
describe (Video *self, AVFrame *frame)
{
  AVStream *stream = self->demuxer.video;
  const AVPixFmtDescriptor *about = av_pix_fmt_desc_get (frame->format);

  if (g_str_has_prefix (about->name, "yuvj")) {
    g_autofree gchar *plain = g_strconcat ("yuv", about->name + 4, NULL);

    frame->format = av_get_pix_fmt (plain);
    frame->color_range = AVCOL_RANGE_JPEG;
  }
  if (FORMAT_IS_RGB (frame->format) && stream->codecpar->codec_id != AV_CODEC_ID_APNG)
    frame->color_range = AVCOL_RANGE_JPEG;
  if (frame->color_primaries == AVCOL_PRI_UNSPECIFIED || !frame->color_primaries)
    frame->color_primaries = stream->codecpar->color_primaries ?: AVCOL_PRI_UNSPECIFIED;
  if (frame->color_trc == AVCOL_TRC_UNSPECIFIED || !frame->color_trc)
    frame->color_trc = stream->codecpar->color_trc ?: AVCOL_TRC_UNSPECIFIED;
  if (FORMAT_HAS (frame->format, FLOAT))
    frame->color_trc = AVCOL_TRC_LINEAR;
  frame->sample_aspect_ratio = av_guess_sample_aspect_ratio (self->demuxer.file, stream, frame);
  if (frame->sample_aspect_ratio.num <= 0)
    frame->sample_aspect_ratio = (AVRational){ 1, 1 };
  frame->pict_type = AV_PICTURE_TYPE_NONE;
  /* P010 is only how hardware stores it. */
  enum AVPixelFormat own = hardware_get_format (frame);
  frame->opaque = GINT_TO_POINTER (own == AV_PIX_FMT_P010 ? AV_PIX_FMT_YUV420P10 : own);
  if (FORMAT_HAS (own, FLOAT) && own != buffers_choose_format (own))
    floats_recast (frame, buffers_choose_format (own));
}

static AVFrame *
video_read (Source *source, GError **error)
{
  Video *self = (Video *) source;
  gint64 duration = source->request.duration;

  /* A microsecond allows for rounding. */
  while (self->ahead && self->ahead->pts < duration - 1000) {
    g_autoptr (AVFrame) frame = g_steal_pointer (&self->ahead);

    if (!decode (self, error))
      return NULL;
    gint64 end = self->ahead ? self->ahead->pts : self->expected;
    if (frame->pts < -1000 && end < (self->ahead ? MIN (MAX_BLANK, duration) : 1000))
      continue;
    frame->pts = MAX (frame->pts, 0);
    FRAME_DURATION (frame) = end - frame->pts;
    source->is_at_end = !self->ahead;
    describe (self, frame);
    if (!(make_upright (self, frame, error) || blame (error, "turn", self->demuxer.path)))
      return NULL;
    side_data_gather (frame, self->demuxer.video, self->demuxer.request);
    return g_steal_pointer (&frame);
  }
  return NULL;
}

AVCodecContext *
decoder_new (const AVStream *stream, GError **error)
{
  enum AVCodecID id = stream->codecpar->codec_id;
  /* Only libvpx reads the alpha of WebM. */
  const AVCodec *codec = *tag_get (stream->metadata, "alpha_mode") == '1' &&
          (id == AV_CODEC_ID_VP8 || id == AV_CODEC_ID_VP9)
      ? avcodec_find_decoder_by_name (id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9")
      : avcodec_find_decoder (id);

  if (!codec)
    return fail_null (error, "This FFmpeg has no decoder for %s.",
        id                                ? avcodec_get_name (id)
            : stream->codecpar->codec_tag ? av_fourcc2str (stream->codecpar->codec_tag)
                                          : "it");

  AVCodecContext *self = av_need (avcodec_alloc_context3 (codec));
  av_must (avcodec_parameters_to_context (self, stream->codecpar));
  self->pkt_timebase = NANOSECONDS;
  return self;
}

static gboolean
open_decoder (Video *self, const Request *request, GError **error)
{
  AVStream *stream = self->demuxer.video;
  const AVDOVIDecoderConfigurationRecord *dolby =
      side_data_get (stream, AV_PKT_DATA_DOVI_CONF, NULL);

  if (!(self->decoder = decoder_new (stream, error)))
    return FALSE;
  if (*tag_get (stream->metadata, "enc_key_id"))
    return fail (error, "It is encrypted.");
  if (dolby && dolby->dv_profile == 5)
    return fail (error, "FFmpeg's decoder gives wrong colours for profile 5 of Dolby Vision.");

  self->decoder->flags |= AV_CODEC_FLAG_UNALIGNED;
  self->decoder->thread_count = 0;
  /* H.264's decoder marks a damaged frame. The others would hide it, unless told to give up. */
  if (!request->salvage && self->decoder->codec_id != AV_CODEC_ID_H264)
    self->decoder->err_recognition |= AV_EF_EXPLODE;
  if (!request->software)
    hardware_offer (self->decoder, request->gpu);
  return av_ok (avcodec_open2 (self->decoder, NULL, NULL), error);
}

Source *
video_open (const gchar *path, const Request *request, GError **error)
{
  Video *self = g_new (Video, 1);
  g_autoptr (Source) result = &self->parent;

  *self = (Video){ { video_read, (GDestroyNotify) video_clear, path, *request, request->start,
                       &self->demuxer },
    .earliest = G_MININT64, .expected = -request->start };
  if (!demuxer_open (&self->demuxer, path, &result->request, error) ||
      !(open_decoder (self, request, error) || blame (error, "read", path)))
    return NULL;

  result->rate = av_guess_frame_rate (self->demuxer.file, self->demuxer.video, NULL);
  if (result->rate.num <= 0)
    result->rate = request->rate;
  for (result->time_base = self->demuxer.video->time_base; av_q2d (result->time_base) > 1e-4;)
    result->time_base.den *= 2;
  result->length = MAX (self->demuxer.file->duration, 0) * 1000 - request->start;
  if (!decode (self, error) ||
      !(self->ahead || fail (error, "FFmpeg can decode no frame of '%s'.", path)))
    return NULL;
  if (FRAME_IS_INTERLACED (self->ahead))
    result->field_order = FRAME_IS_TOP_FIRST (self->ahead) ? AV_FIELD_TB : AV_FIELD_BT;
  GST_INFO (
      "Decoding %s to %s", self->decoder->codec->name, av_get_pix_fmt_name (self->ahead->format));
  return g_steal_pointer (&result);
}
