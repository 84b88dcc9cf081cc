#include "media/video.h"

typedef struct {
  const gchar *name, *encoder;
  enum AVSampleFormat formats[2]; /* up to 16 bits, and deeper */
  gint bits_a_second;             /* of one channel */
} SoundCodec;

#define FORMATS(shallow, deep) .formats = { AV_SAMPLE_FMT_##shallow, AV_SAMPLE_FMT_##deep }
static const SoundCodec aac = { "AAC", "aac", FORMATS (FLTP, FLTP), 96000 };
static const SoundCodec alac = { "ALAC", "alac", FORMATS (S16P, S32P) };
static const SoundCodec flac = { "FLAC", "flac", FORMATS (S16, S32) };
static const SoundCodec opus = { "Opus", "libopus", FORMATS (FLT, FLT), 80000 };

/* Those that players know. Speakers at the sides serve as those at the back. */
static const guint64 layouts[] = { AV_CH_LAYOUT_MONO, AV_CH_LAYOUT_STEREO, AV_CH_LAYOUT_SURROUND,
  AV_CH_LAYOUT_5POINT0_BACK, AV_CH_LAYOUT_5POINT1_BACK, AV_CH_LAYOUT_7POINT1 };

static guint
choose_layout (const AVChannelLayout *own)
{
  guint64 front = av_channel_layout_subset (own, AV_CH_LAYOUT_3POINT1);
  guint i = 0;

  while (i + 1 < G_N_ELEMENTS (layouts) &&
      (front & ~layouts[i] || av_popcount64 (layouts[i]) < own->nb_channels))
    i++;
  return i;
}

AVCodecContext *
sound_open_encoder (Track *self, GError **error)
{
  const Output *output = self->output;
  const AVCodecContext *in = self->decoder;
  const SoundCodec *codec = output->request->type == FILE_MKV ? &flac
      : output->request->type == FILE_WEBM                    ? &opus
      : IS_LOSSLESS (output->request)                         ? &alac
                                                              : &aac;
  const AVCodec *encoder = avcodec_find_encoder_by_name (codec->encoder);

  if (!encoder)
    return fail_null (error, "This FFmpeg lacks %s.", codec->encoder);
  /* Its own rate or else 48 kHz, with as many of its channels as the encoder takes. */
  for (gint i = 2 * choose_layout (&in->ch_layout) + 1; i >= 0; i--) {
    g_autoptr (AVCodecContext) out = av_need (avcodec_alloc_context3 (encoder));

    av_must (av_channel_layout_from_mask (&out->ch_layout, layouts[i / 2]));
    out->sample_rate = i % 2 && codec != &opus ? in->sample_rate : 48000;
    out->sample_fmt = codec->formats[av_get_bytes_per_sample (in->sample_fmt) > 2];
    out->time_base = (AVRational){ 1, out->sample_rate };
    out->bit_rate =
        (gint64) MIN (codec->bits_a_second, 4 * out->sample_rate) * out->ch_layout.nb_channels;
    out->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    if (!av_ok (avcodec_open2 (out, NULL, NULL), i ? NULL : error))
      continue;
    g_message ("%s is converted to %s.", self->label, codec->name);
    if (out->ch_layout.nb_channels < in->ch_layout.nb_channels)
      g_message ("%d channels of sound are mixed down to %d.", in->ch_layout.nb_channels,
          out->ch_layout.nb_channels);
    return g_steal_pointer (&out);
  }
  return NULL;
}

/* The mixer follows changes of the input. The framer, which lasts, fills gaps and cuts the ends. */
static gboolean
encode (Track *self, AVFrame *decoded, GError **error)
{
  const AVCodecContext *out = self->encoder;
  g_autoptr (AVFrame) frame = av_need (av_frame_alloc ());
  g_autofree gchar *mix = g_strdup_printf (",aformat=%s:%d:0x%" G_GINT64_MODIFIER "x",
      av_get_sample_fmt_name (out->sample_fmt), out->sample_rate, out->ch_layout.u.mask);
  g_autofree gchar *cut = g_strdup_printf (
      ",aresample=async=1:min_hard_comp=0.02,atrim=0:%" G_GINT64_FORMAT "us,asetnsamples=%d:0%s",
      self->output->request->duration / 1000, out->frame_size, mix);
  gboolean ok = graph_push (&self->mixer, mix, decoded, error);

  while (ok && (ok = graph_pull (&self->mixer, frame, error)) && frame->buf[0])
    ok = graph_push (&self->framer, cut, frame, error);
  ok = ok && (decoded || graph_push (&self->framer, NULL, NULL, error));
  for (; ok && (ok = graph_pull (&self->framer, frame, error)) && frame->buf[0];
       av_frame_unref (frame))
    ok = track_encode (self, frame, error);
  if (ok && (decoded || track_encode (self, NULL, error)))
    return TRUE;
  if (!self->file->pb->error)
    g_prefix_error (error, "%s cannot be converted. ", self->label);
  return FALSE;
}

gboolean
sound_convert (Track *self, AVPacket *packet, GError **error)
{
  const AVCodecParameters *copy = self->out->codecpar;
  g_autoptr (AVFrame) frame = av_need (av_frame_alloc ());
  gint result = packet && !packet->size ? 0 : avcodec_send_packet (self->decoder, packet);

  while (result >= 0 && (result = avcodec_receive_frame (self->decoder, frame)) >= 0) {
    if (!self->encoder &&
        (frame->sample_rate != copy->sample_rate ||
            frame->ch_layout.nb_channels != copy->ch_layout.nb_channels))
      return fail_as (error, ERROR_MUST_CONVERT_SOUND, "%s changes its form.", self->label);
    /* Channels with no places take those of the output, or the usual ones. */
    if (frame->ch_layout.order != AV_CHANNEL_ORDER_NATIVE) {
      gint channels = frame->ch_layout.nb_channels;

      av_channel_layout_uninit (&frame->ch_layout);
      av_channel_layout_default (&frame->ch_layout, channels);
      if (channels == copy->ch_layout.nb_channels)
        av_must (av_channel_layout_copy (&frame->ch_layout, &copy->ch_layout));
    }
    if (self->encoder && !encode (self, frame, error))
      return FALSE;
  }
  /* A stream may start and end in the middle of a packet. */
  if (result != AVERROR (EAGAIN) && result != AVERROR_EOF && !av_ok (result, NULL) &&
      self->mixer.graph &&
      !demuxer_report (self->output->source->demuxer, FALSE, self->next_time, error))
    return FALSE;
  return packet || encode (self, NULL, error);
}
