#include "media/video.h"

/* Enough sound before the start for any decoder to settle on. Only an edit list can hide it. */
#define MAX_LEAD (150 * MILLISECOND)
/* Without one, up to this much is cut off with a packet, or else all tracks start later. */
#define MAX_CUT (30 * MILLISECOND)
/* Matroska rounds times to a millisecond. */
#define JITTER (3 * MILLISECOND / 2)

/* The codecs that players take from these files. Matroska's muxer knows its own. */
#define IN_ISO "aac|alac|e?ac3|mp[23]|dts|mov_text|h264|hevc|mpeg4|mjpeg"
#define IN_MP4 IN_ISO "|opus|flac|dvd_subtitle|vp9|av1"
#define IN_MOV IN_ISO "|pcm_[suf]\\d+([bl]e)?|eia_608|prores|dnxhd"

#define PADDING(sound) \
  av_rescale ((sound)->initial_padding, GST_SECOND, MAX ((sound)->sample_rate, 1))
/* A broadcast may announce sound that never comes. */
#define IS_BLANK_SOUND(in) \
  ((in)->codec_type == AVMEDIA_TYPE_AUDIO && !((in)->sample_rate && (in)->ch_layout.nb_channels))

static gboolean
can_copy (Track *self)
{
  const AVCodecParameters *in = self->in->codecpar;
  const Request *request = self->output->request;

  if (in->codec_type == AVMEDIA_TYPE_ATTACHMENT || IS_COVER (self->in))
    return request->type == FILE_MKV ||
        (request->type == FILE_MP4 && matches (avcodec_get_name (in->codec_id), "mjpeg|png"));
  /* The header of Vorbis has tags and covers. */
  if ((in->codec_type == AVMEDIA_TYPE_AUDIO && request->converts_sound) ||
      (in->codec_id == AV_CODEC_ID_VORBIS && request->conceals))
    return FALSE;
  if (request->type & FILE_ISO)
    return in->codec_tag == MKTAG ('g', 'p', 'm', 'd') ||
        matches (avcodec_get_name (in->codec_id), request->type == FILE_MP4 ? IN_MP4 : IN_MOV);
  return avformat_query_codec (self->file->oformat, in->codec_id, FF_COMPLIANCE_NORMAL) == 1;
}

/* A video's tag tells hvc1 from hev1, or the kind of ProRes, but the muxer may have others. */
static gboolean
keeps_tag (const AVOutputFormat *muxer, const AVCodecParameters *in)
{
  if (in->codec_type != AVMEDIA_TYPE_VIDEO)
    return in->codec_type == AVMEDIA_TYPE_DATA;
  return av_codec_get_id (muxer->codec_tag, in->codec_tag) == in->codec_id ||
      !av_codec_get_tag (muxer->codec_tag, in->codec_id);
}

static void
add_copy (Track *self)
{
  const AVPacket *cover = &self->in->attached_pic;
  const gint32 *turn = side_data_get (self->in, AV_PKT_DATA_DISPLAYMATRIX, NULL);
  AVCodecParameters *out = (self->out = av_need (avformat_new_stream (self->file, NULL)))->codecpar;

  av_must (avcodec_parameters_copy (out, self->in->codecpar));
  self->out->time_base =
      out->sample_rate ? (AVRational){ 1, out->sample_rate } : self->in->time_base;
  if (turn)
    side_data_add (self->out, AV_PKT_DATA_DISPLAYMATRIX, turn, 9 * sizeof *turn);
  out->codec_tag = keeps_tag (self->file->oformat, out) ? out->codec_tag : 0;
  /* Opus always needs the padding that it names. Others name what their first packets hide. */
  if (out->codec_id != AV_CODEC_ID_OPUS &&
      (self->output->request->start || PADDING (out) > MAX_LEAD))
    out->initial_padding = 0;
  /* Matroska holds a cover as a file. */
  if (IS_COVER (self->in) && self->output->request->type == FILE_MKV) {
    av_free (out->extradata);
    out->extradata = av_need (av_memdup (cover->data, cover->size + AV_INPUT_BUFFER_PADDING_SIZE));
    out->extradata_size = cover->size;
    out->codec_type = AVMEDIA_TYPE_ATTACHMENT;
    av_must (av_dict_set (&self->out->metadata, "filename",
        out->codec_id == AV_CODEC_ID_PNG ? "cover.png" : "cover.jpg", 0));
  }
}

static gboolean
open_decoder (Track *self, GError **error)
{
  self->decoder = decoder_new (self->in, error);
  return self->decoder && av_ok (avcodec_open2 (self->decoder, NULL, NULL), error);
}

/* Copies the track, gives it an encoder, or leaves it out. */
static gboolean
find_way (Track *self, GError **error)
{
  const Request *request = self->output->request;
  const AVCodecParameters *in = self->in->codecpar;
  gboolean is_sound = in->codec_type == AVMEDIA_TYPE_AUDIO;
  gboolean is_text = in->codec_type == AVMEDIA_TYPE_SUBTITLE;
  gboolean is_video = in->codec_type == AVMEDIA_TYPE_VIDEO && !IS_COVER (self->in);
  g_autoptr (GError) why = NULL;

  /* The muxer makes the tracks of chapters and time codes anew. */
  if (self->in->discard == AVDISCARD_ALL || in->codec_tag == MKTAG ('t', 'm', 'c', 'd') ||
      IS_BLANK_SOUND (in) || (is_text && !request_keeps (request, "subtitles")))
    return TRUE;
  if (request->conceals && !is_sound && !is_text) {
    g_message ("%s is not kept: it could show what is hidden.", self->label);
  } else if (can_copy (self)) {
    add_copy (self);
    if (is_video)
      g_message ("%s is copied unfiltered.", self->label);
    /* AAC from a broadcast may change its form, where these files describe it once. */
    return in->codec_id != AV_CODEC_ID_AAC || in->extradata_size || open_decoder (self, error);
  } else if ((is_sound || is_text) && open_decoder (self, &why)) {
    self->encoder = (is_sound ? sound_open_encoder : subtitles_open_encoder) (self, &why);
  } else if (!why && !is_video) {
    g_message ("%s is not kept: '%s' cannot hold it.", self->label, self->output->name);
  } else if (!why) {
    (void) fail (&why, "Only the first video is encoded anew.");
  }
  return !why ||
      allow_loss (request, drop, error, "%s cannot go into '%s'. %s", self->label,
          self->output->name, why->message);
}

gboolean
track_open (Track *self, const Output *output, AVFormatContext *file, AVStream *in, GError **error)
{
  enum AVCodecID id = in ? in->codecpar->codec_id : AV_CODEC_ID_NONE;

  *self = (Track){ output, file, in, .encoder = self->encoder, .last_dts = G_MININT64,
    .durations = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL) };
  if (in)
    g_snprintf (self->label, sizeof self->label, "Track %d (%s)", in->index + 1,
        id && id != AV_CODEC_ID_BIN_DATA ? avcodec_get_name (id)
            : in->codecpar->codec_tag ? av_fourcc2str (in->codecpar->codec_tag)
            : av_get_media_type_string (in->codecpar->codec_type) ?: "unknown");
  if (in && !self->encoder && !find_way (self, error))
    return FALSE;
  if (self->encoder) {
    self->out = av_need (avformat_new_stream (self->file, NULL));
    self->out->time_base = self->encoder->time_base;
    av_must (avcodec_parameters_from_context (self->out->codecpar, self->encoder));
  }
  if (in && self->out)
    tags_copy_track (self);
  return TRUE;
}

void
track_clear (Track *self)
{
  avcodec_free_context (&self->decoder);
  avcodec_free_context (&self->encoder);
  graph_clear (&self->mixer);
  graph_clear (&self->framer);
  g_clear_pointer (&self->durations, g_hash_table_unref);
}

gboolean
track_write (Track *self, AVPacket *packet, GError **error)
{
  const AVCodecParameters *out = self->out->codecpar;

  /* Before 6.0 the Matroska muxer does not add the delay that players take off. */
  if (LIBAVFORMAT_VERSION_MAJOR < 60 && out->codec_id == AV_CODEC_ID_OPUS &&
      !(self->output->request->type & FILE_ISO))
    packet->dts = packet->pts += PADDING (out);
  av_packet_rescale_ts (packet, NANOSECONDS, self->out->time_base);
  if (packet->dts != AV_NOPTS_VALUE) {
    self->last_dts = packet->dts =
        MAX (packet->dts, self->last_dts + !!(self->output->request->type & FILE_ISO));
    packet->pts = MAX (packet->pts, packet->dts);
  }
  packet->stream_index = self->out->index;
  if (av_ok (av_interleaved_write_frame (self->file, packet), error))
    return TRUE;
  if (error && !self->file->pb->error && !self->encoder && out->codec_type == AVMEDIA_TYPE_AUDIO)
    (*error)->code = ERROR_MUST_CONVERT_SOUND;
  return blame (error, "write", self->output->name);
}

gboolean
track_encode (Track *self, AVFrame *frame, GError **error)
{
  g_autoptr (AVPacket) packet = av_need (av_packet_alloc ());
  AVRational base = self->encoder->time_base;
  gint result;

  if (frame) {
    frame->pts = av_rescale_q (frame->pts, NANOSECONDS, base);
    FRAME_DURATION (frame) =
        frame->nb_samples ?: av_rescale_q (FRAME_DURATION (frame), NANOSECONDS, base);
    if (!frame->nb_samples)
      g_hash_table_insert (self->durations, g_memdup2 (&frame->pts, sizeof frame->pts),
          (gpointer) FRAME_DURATION (frame));
  }
  result = avcodec_send_frame (self->encoder, frame);
  while (result >= 0 && (result = avcodec_receive_packet (self->encoder, packet)) >= 0) {
    packet->duration =
        (gint64) g_hash_table_lookup (self->durations, &packet->pts) ?: packet->duration;
    g_hash_table_remove (self->durations, &packet->pts);
    av_packet_rescale_ts (packet, base, NANOSECONDS);
    if (!track_write (self, packet, error))
      return FALSE;
  }
  return result == AVERROR (EAGAIN) || result == AVERROR_EOF || av_ok (result, error) ||
      blame (error, "encode", self->output->name);
}

static void
even_out_sound (Track *self, AVPacket *packet)
{
  AVCodecParameters *in = self->in->codecpar;
  gint samples = av_get_audio_frame_duration2 (in, packet->size) ?: in->frame_size;
  gint64 exact = av_rescale (samples, GST_SECOND, in->sample_rate);

  if (packet->pts == AV_NOPTS_VALUE ||
      (self->started && ABS (packet->pts - self->next_time) < JITTER))
    packet->pts = self->next_time;
  if (exact && (!packet->duration || ABS (packet->duration - exact) < JITTER))
    packet->duration = exact;
  /* Matroska need not say how long it lasts, and MP4 would give the last packet no time. */
  if (!packet->duration && self->started)
    packet->duration = MAX (packet->pts - self->last_time, 0);
  self->last_time = packet->dts = packet->pts;
  self->next_time = packet->pts + packet->duration;
  self->started = TRUE;
}

/* A frame may need all since the last key frame, so one that is left out takes those after it. */
static gboolean
admits_frame (Track *self, const AVPacket *packet)
{
  const Request *request = self->output->request;
  /* A microsecond allows for rounding. */
  gint64 time = MAX (packet->pts, packet->dts) + 1000;

  if (packet->pts == AV_NOPTS_VALUE && packet->dts == AV_NOPTS_VALUE)
    return self->started;
  /* What the input's edit list hides, the output's can. What --start cuts off must be gone. */
  if (time < 0 && (request->start || !(request->type & FILE_ISO)))
    return FALSE;
  if (time >= request->duration || (time >= 0 && packet->flags & AV_PKT_FLAG_DISCARD))
    return self->started = FALSE;
  self->started |= packet->flags & AV_PKT_FLAG_KEY;
  if (!self->started && time >= 0)
    g_message ("%s loses some frames at a cut: they need others that are left out.", self->label);
  return self->started;
}

/* Sets the times of @packet, and returns whether it belongs in the output. */
static gboolean
place (Track *self, AVPacket *packet)
{
  const AVCodecParameters *out = self->out->codecpar;
  gint64 end = self->output->request->duration;

  if (IS_COVER (self->in) || out->codec_type == AVMEDIA_TYPE_ATTACHMENT) {
    packet->pts = packet->dts = 0;
    return out->codec_type == AVMEDIA_TYPE_VIDEO;
  }
  if (out->codec_type == AVMEDIA_TYPE_VIDEO)
    return admits_frame (self, packet);
  if (out->codec_type == AVMEDIA_TYPE_AUDIO) {
    even_out_sound (self, packet);
    if (packet->pts >= end || (packet->flags & AV_PKT_FLAG_DISCARD && packet->pts > 0))
      return FALSE;
    if (self->encoder || self->output->request->type & FILE_ISO)
      return self->next_time > -MAX_LEAD;
    return self->next_time > MAX_CUT || packet->pts + PADDING (out) > -JITTER;
  }
  /* A Blu-ray's subtitle shows until the next packet, and may need those before it. */
  gboolean lasts = out->codec_id == AV_CODEC_ID_HDMV_PGS_SUBTITLE && !packet->duration;
  if (packet->pts >= end || (packet->pts < 0 && packet->pts + packet->duration <= 0 && !lasts))
    return FALSE;
  packet->duration = MAX (packet->duration + MIN (packet->pts, 0), 0);
  packet->pts = packet->dts = MAX (packet->pts, 0);
  return TRUE;
}

gboolean
track_pass_on (Track *self, AVPacket *packet, GError **error)
{
  gboolean is_sound = self->in->codecpar->codec_type == AVMEDIA_TYPE_AUDIO;

  if (!packet)
    return !is_sound || !self->encoder || sound_convert (self, NULL, error);
  if (!self->out && IS_BLANK_SOUND (self->in->codecpar))
    return allow_loss (self->output->request, drop, error, "%s is unreadable.", self->label);
  if (!self->out || !place (self, packet))
    return TRUE;
  gint64 time = MAX (packet->pts, packet->dts);
  packet->duration = MIN (time + packet->duration, self->output->request->duration) - time;
  if (self->decoder && !(is_sound ? sound_convert : subtitles_convert) (self, packet, error))
    return FALSE;
  return self->encoder || track_write (self, packet, error);
}
