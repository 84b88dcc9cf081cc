#include "media/video.h"

#define MAX_SUBTITLE_SIZE (1 << 16)

AVCodecContext *
subtitles_open_encoder (Track *self, GError **error)
{
  FileType type = self->output->request->type;
  const AVCodecContext *in = self->decoder;
  const AVCodec *codec = avcodec_find_encoder (type & FILE_ISO ? AV_CODEC_ID_MOV_TEXT
          : type == FILE_WEBM                                  ? AV_CODEC_ID_WEBVTT
                                                               : AV_CODEC_ID_SUBRIP);
  g_autoptr (AVCodecContext) out = av_need (avcodec_alloc_context3 (codec));

  if (!in->subtitle_header)
    return fail_null (error, "Its subtitles are pictures, which a .mkv holds.");
  if (in->codec_id == AV_CODEC_ID_ASS)
    g_message ("The subtitles' styles are not all kept. A .mkv keeps them.");
  out->subtitle_header =
      av_need (av_strndup ((gchar *) in->subtitle_header, in->subtitle_header_size));
  out->subtitle_header_size = strlen ((gchar *) out->subtitle_header);
  out->time_base = (AVRational){ 1, 1000 };
  return av_ok (avcodec_open2 (out, NULL, NULL), error) ? g_steal_pointer (&out) : NULL;
}

gboolean
subtitles_convert (Track *self, AVPacket *packet, GError **error)
{
  g_autoptr (AVPacket) result = av_need (av_packet_alloc ());
  AVSubtitle subtitle;
  gint found = FALSE, size;

  if (!av_ok (avcodec_decode_subtitle2 (self->decoder, &subtitle, &found, packet), error))
    return blame (error, "convert the subtitles for", self->output->name);
  if (!found)
    return TRUE;
  av_must (av_new_packet (result, MAX_SUBTITLE_SIZE));
  result->pts = result->dts = subtitle.pts * GST_USECOND;
  result->duration = subtitle.end_display_time * GST_MSECOND;
  size = subtitle.num_rects
      ? avcodec_encode_subtitle (self->encoder, result->data, result->size, &subtitle)
      : 0;
  avsubtitle_free (&subtitle);
  if (!av_ok (size, error))
    return blame (error, "convert the subtitles for", self->output->name);
  av_shrink_packet (result, size);
  return size == 0 || track_write (self, result, error);
}
