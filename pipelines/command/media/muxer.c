#include "media/video.h"

typedef struct {
  Output *output;
  Demuxer *demuxer; /* or NULL */
  AVFormatContext *file;
  Track *tracks, *video; /* one for each of the input's */
  guint n_tracks;
} Muxer;

static void
muxer_clear (Muxer *self)
{
  for (guint i = 0; i < self->n_tracks; i++)
    track_clear (&self->tracks[i]);
  g_free (self->tracks);
  avio_closep (&self->file->pb);
  avformat_free_context (self->file);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Muxer, muxer_clear)

static gboolean
pass_on (gpointer receiver, AVPacket *packet, GError **error)
{
  Muxer *self = receiver;
  guint i = packet->stream_index;

  if (i < self->n_tracks)
    return track_pass_on (&self->tracks[i], packet, error);
  return self->demuxer->file->streams[i]->codecpar->codec_type == AVMEDIA_TYPE_DATA ||
      allow_loss (
          self->demuxer->request, drop, error, "Track %u begins too late to be kept.", i + 1);
}

static gboolean
close_file (Muxer *self, GError **error)
{
  return av_ok (av_write_trailer (self->file), error) &&
      av_ok (avio_closep (&self->file->pb), error) &&
      (self->output->request->type != FILE_MOV ||
          languages_complete_mov (self->file, self->output->path, error));
}

static gboolean
finish (Muxer *self, GError **error)
{
  /* Other tracks may be stored after the last frame that is wanted. */
  for (AVPacket *unwanted; self->demuxer && (unwanted = demuxer_read (self->demuxer, error));)
    av_packet_free (&unwanted);
  for (Track *track = self->tracks; !*error && track < self->tracks + self->n_tracks; track++) {
    if (track == self->video)
      track_encode (track, NULL, error);
    else
      track_pass_on (track, NULL, error);
  }
  return !*error && (close_file (self, error) || blame (error, "write", self->output->name));
}

static gboolean
write_frame (Muxer *self, AVFrame *frame, GError **error)
{
  AVCodecContext *encoder = self->video->encoder;

  if (av_frame_get_side_data (frame, AV_FRAME_DATA_A53_CC) &&
      !av_opt_find (encoder, "a53cc", NULL, 0, AV_OPT_SEARCH_CHILDREN))
    g_message ("Closed captions are not kept: %s does not write them.", encoder->codec->name);
  if (FRAME_IS_INTERLACED (frame) && !self->output->source->field_order)
    g_message ("Interlacing is not kept: it begins after the first frame, or is turned sideways.");
  /* The container has this mark, and FFmpeg 9 cannot play a file in which x264 repeats it. */
  av_frame_remove_side_data (frame, AV_FRAME_DATA_STEREO3D);
  if (self->output->request->type == FILE_APNG)
    av_must (av_opt_set_q (self->file->priv_data, "final_delay",
        av_d2q (FRAME_DURATION (frame) / 1e9, G_MAXUINT16), 0));
  /* FFmpeg's own encoders need its padding, which the filter's buffers lack. */
  return (encoder->codec->wrapper_name || av_ok (av_frame_make_writable (frame), error)) &&
      track_encode (self->video, frame, error);
}

static void
describe_video (Muxer *self, const AVFrame *model, const Source *source, const Request *request)
{
  enum AVPixelFormat own = OWN_FORMAT (model);
  const AVPixFmtDescriptor *in = av_pix_fmt_desc_get (own),
                           *out = av_pix_fmt_desc_get (model->format);
  AVStream *stream = self->video->out;

  GST_INFO ("Encoding %s with %s", out->name, self->video->encoder->codec->name);
  if (FORMAT_IS_YUV (own) &&
      out->log2_chroma_w + out->log2_chroma_h > in->log2_chroma_w + in->log2_chroma_h)
    g_message ("The resolution of the colours is not kept: the encoder has less.");
  if (source->field_order && self->video->encoder->field_order == AV_FIELD_PROGRESSIVE)
    g_message ("Interlacing is not kept: the encoder takes both fields as one picture.");
  if (IS_LOSSLESS (request) && FORMAT_IS_RGB (own) && FORMAT_IS_YUV (model->format))
    g_message ("RGB is not kept exactly: it is rounded to YUV. A .mkv or PNGs keep it.");
  if (request->type == FILE_MOV &&
      (av_frame_get_side_data (model, AV_FRAME_DATA_STEREO3D) ||
          av_frame_get_side_data (model, AV_FRAME_DATA_SPHERICAL)))
    g_message ("The marks of stereo and 360 degrees are not all kept. An .mp4 or .mkv has them.");

  side_data_publish (model, stream);
  stream->avg_frame_rate = source->rate;
  stream->sample_aspect_ratio = model->sample_aspect_ratio;
  /* Apple's players take no other form. */
  if (stream->codecpar->codec_id == AV_CODEC_ID_HEVC && request->type & FILE_ISO)
    stream->codecpar->codec_tag = MKTAG ('h', 'v', 'c', '1');
  if (self->demuxer)
    tags_copy_file (self->video);
  av_must (av_dict_set (&stream->metadata, "encoder", SIGNATURE " " VERSION, 0));
}

static gboolean
start (Muxer *self, GError **error)
{
  Output *output = self->output;
  g_autoptr (AVDictionary) options = NULL;

  self->video = &self->tracks[self->demuxer ? self->demuxer->video->index : 0];
  if (!(self->video->encoder = encoder_open (output, error)))
    return blame (error, "write", output->name);
  for (guint i = 0; i < self->n_tracks; i++) {
    AVStream *in = self->demuxer ? self->demuxer->file->streams[i] : NULL;

    if (!track_open (&self->tracks[i], output, self->file, in, error))
      return FALSE;
  }
  describe_video (self, output->model, output->source, output->request);
  /* FLAC and 360 degrees are not official in MP4. Its edits need more than milliseconds. */
  av_must (
      av_dict_parse_string (&options, "strict=experimental movie_timescale=30000", "=", " ", 0));
  av_must (av_dict_set_int (&options, "plays", output->source->plays, 0));
  if (!av_ok (avio_open (&self->file->pb, self->file->url, AVIO_FLAG_WRITE), error) ||
      !av_ok (avformat_write_header (self->file, &options), error))
    return blame (error, "write", output->name);
  return !self->demuxer || demuxer_connect (self->demuxer, pass_on, self, error);
}

gboolean
video_write (Output *output, GError **error)
{
  /* In the order of FileType. */
  static const gchar *const muxers[] = { "mp4", "mov", "matroska", "webm", "apng", "image2pipe" };
  FileType type = output->request->type;
  Demuxer *demuxer = type & FILE_VIDEO ? output->source->demuxer : NULL;
  guint n_tracks = demuxer ? demuxer->file->nb_streams : 1;
  g_autofree gchar *url = g_strconcat ("file:", output->path, NULL);
  AVFormatContext *file;

  if (!av_ok (avformat_alloc_output_context2 (&file, NULL, muxers[g_bit_nth_lsf (type, -1)], url),
          error))
    return FALSE;

  g_auto (Muxer) self = { output, demuxer, file, g_new0 (Track, n_tracks), .n_tracks = n_tracks };
  gboolean ok = start (&self, error);
  while (ok && output_read (output, error))
    ok = write_frame (&self, output->frame, error);
  return !*error && finish (&self, error);
}

gboolean
video_is_signed (const gchar *path)
{
  Request request = { REQUEST_DEFAULTS };
  Demuxer demuxer;
  gboolean is_signed = demuxer_open (&demuxer, path, &request, NULL) &&
      g_str_has_prefix (tag_get (demuxer.video->metadata, "encoder"), SIGNATURE);

  demuxer_clear (&demuxer);
  return is_signed;
}
