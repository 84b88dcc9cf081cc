#include "media/video.h"

/* How far apart the tracks of a file may be stored. A longer gap in a broadcast is a jump. */
#define SLACK (10000 * MILLISECOND)
#define MAX_STEP_BACK (100 * MILLISECOND)
#define MAX_PACKETS_AHEAD 1000
/* Bytes between the position of a packet and its data. */
#define MAX_HEADER 64
/* A type of segment in a Blu-ray's subtitles, and a flag in that. */
#define PGS_COMPOSITION 0x16
#define PGS_EPOCH_START 0x80

typedef struct {
  gint64 offset, next;
  gboolean started;
} Clock;

#define IS_BROADCAST(self) ((self)->file->iformat->flags & AVFMT_TS_DISCONT)

gboolean
demuxer_report (Demuxer *self, gboolean cut_short, gint64 time, GError **error)
{
  gdouble seconds = MAX (self->request->start + time, 0) / 1e9;

  if (self->damaged || time >= self->request->duration)
    return TRUE;
  self->damaged = TRUE;
  if (cut_short)
    return allow_loss (self->request, salvage, error,
        "'%s' is cut short: only %.1f s of it can be read.", self->path, seconds);
  return allow_loss (
      self->request, salvage, error, "'%s' is damaged after %.1f s.", self->path, seconds);
}

/* Finding that the index leads past the end takes moments, and filtering up to there hours. */
static gboolean
check_index (Demuxer *self, GError **error)
{
  gint64 size = avio_size (self->bytes);
  const AVIndexEntry *entry;

  for (gint i = 0; (entry = avformat_index_get_entry (self->video, i)); i++) {
    if (entry->pos + entry->size > size)
      return demuxer_report (self, TRUE,
          av_rescale_q (entry->timestamp, self->video->time_base, NANOSECONDS) + self->offset,
          error);
  }
  return size >= self->size || demuxer_report (self, TRUE, self->reached, error);
}

static gboolean
open_file (Demuxer *self, GError **error)
{
  g_autofree gchar *url = g_strconcat ("file:", self->path, NULL);
  g_autoptr (AVDictionary) options = NULL;
  const gchar *known = self->request->demuxer;
  const AVInputFormat *format = known ? av_find_input_format (known) : NULL;

  if (!av_ok (avio_open (&self->bytes, url, AVIO_FLAG_READ), error))
    return blame (error, "read", self->path);
  /* FFmpeg would show a text file as a terminal does. */
  if ((!format && !av_ok (av_probe_input_buffer (self->bytes, &format, url, NULL, 0, 0), NULL)) ||
      format == av_find_input_format ("tty"))
    return fail_as (error, ERROR_NO_VIDEO, "'%s' holds no video or picture.", self->path);

  self->size = avio_size (self->bytes);
  self->file = av_need (avformat_alloc_context ());
  self->file->pb = self->bytes;
  /* A playlist may name only other files, and a track may start late. */
  av_must (av_dict_parse_string (&options,
      "protocol_whitelist=file pattern_type=none analyzeduration=30M probesize=50M", "=", " ", 0));
  if (!av_ok (avformat_open_input (&self->file, url, format, &options), error)) {
    if (!IS_MP4 (format) || (!avio_feof (self->bytes) && avio_tell (self->bytes) < self->size))
      return blame (error, "read", self->path);
    g_clear_error (error);
    return fail (error, "'%s' has no index. It is damaged, or was cut short.", self->path);
  }
  self->complaint = -1;
  self->file->opaque = &self->complaint;
  return av_ok (avformat_find_stream_info (self->file, NULL), error) ||
      blame (error, "read", self->path);
}

/* A seek in a broadcast lands anywhere. Only in MP4 does it find the subtitles that still show. */
static gboolean
may_seek (const Demuxer *self)
{
  gboolean has_subtitles = FALSE;

  for (guint i = 0; i < self->file->nb_streams && self->request->type & FILE_VIDEO; i++)
    has_subtitles |= self->file->streams[i]->codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE;
  return !IS_BROADCAST (self) && (!has_subtitles || IS_MP4 (self->file->iformat));
}

gboolean
demuxer_open (Demuxer *self, const gchar *path, const Request *request, GError **error)
{
  *self = (Demuxer){ path, request, .clocks = g_array_new (FALSE, TRUE, sizeof (Clock)) };
  if (!open_file (self, error))
    return FALSE;
  for (guint i = 0; i < self->file->nb_streams && !self->video; i++) {
    if (self->file->streams[i]->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
        !(self->file->streams[i]->disposition & AV_DISPOSITION_ATTACHED_PIC))
      self->video = self->file->streams[i];
  }
  if (!self->video)
    return fail_as (error, ERROR_NO_VIDEO, "'%s' holds no video.", path);

  /* Sound before 0 is only for its decoder to settle on. */
  AVRational base = self->video->time_base;
  gint64 origin = MAX (self->file->start_time, 0) * GST_USECOND;
  if (self->video->start_time != AV_NOPTS_VALUE)
    origin = MIN (origin, av_rescale_q (self->video->start_time, base, NANOSECONDS));
  self->offset = -origin - request->start;
  self->reached = self->end = -request->start;

  /* Without a seek, the packets are only read, not decoded. */
  if (request->start > SLACK && may_seek (self) &&
      !av_ok (av_seek_frame (self->file, self->video->index,
                  av_rescale_q (-self->offset - SLACK, NANOSECONDS, base), AVSEEK_FLAG_BACKWARD),
          NULL))
    GST_INFO ("Cannot seek, so reading from the start");
  return check_index (self, error);
}

void
demuxer_clear (Demuxer *self)
{
  avformat_close_input (&self->file);
  avio_closep (&self->bytes);
  g_array_unref (self->clocks);
  g_queue_clear_full (&self->others, (GDestroyNotify) AVPacket_release);
  g_queue_clear_full (&self->ahead, (GDestroyNotify) AVPacket_release);
}

/* The first track to jump sets the offset, and the others take it as they jump, to stay in step. */
static void
set_times (Demuxer *self, AVPacket *packet)
{
  const AVStream *stream = self->file->streams[packet->stream_index];
  Clock *clock = &g_array_index (
      g_array_set_size (self->clocks, self->file->nb_streams), Clock, packet->stream_index);

  av_packet_rescale_ts (packet, stream->time_base, NANOSECONDS);
  if (!clock->started)
    clock->offset = self->offset;
  if (IS_BROADCAST (self) && packet->dts != AV_NOPTS_VALUE &&
      stream->codecpar->codec_type <= AVMEDIA_TYPE_AUDIO) {
    gint64 step = packet->dts + clock->offset - clock->next;

    if (clock->started && (step < -MAX_STEP_BACK - packet->duration || step > SLACK)) {
      if (clock->offset == self->offset || ABS (packet->dts + self->offset - clock->next) > SLACK)
        self->offset = clock->next - packet->dts;
      clock->offset = self->offset;
    }
    *clock = (Clock){ clock->offset, packet->dts + clock->offset + packet->duration, TRUE };
  }
  packet->pts += packet->pts == AV_NOPTS_VALUE ? 0 : clock->offset;
  packet->dts += packet->dts == AV_NOPTS_VALUE ? 0 : clock->offset;
  self->end = MAX (self->end, MAX (packet->pts, packet->dts) + packet->duration);
  if (stream == self->video)
    self->reached = MAX (self->reached, MAX (packet->pts, packet->dts));
}

static gboolean
check_packet (Demuxer *self, const AVPacket *packet, GError **error)
{
  gboolean damaged = packet->flags & AV_PKT_FLAG_CORRUPT;

  if (av_packet_get_side_data (packet, AV_PKT_DATA_ENCRYPTION_INFO, NULL))
    return fail (error, "'%s' is encrypted.", self->path);
  /* A broadcast's packets are marked so at a join too, but there a key frame follows at once. */
  if (IS_BROADCAST (self)) {
    if (packet->stream_index != self->video->index)
      return TRUE;
    if (packet->flags & AV_PKT_FLAG_KEY)
      self->suspicion = 0;
    else if (damaged || self->suspicion)
      self->suspicion++;
    damaged = self->suspicion > 2;
  }
  if (!damaged && (self->complaint < 0 || packet->pos < self->complaint))
    return TRUE;
  return demuxer_report (self, packet->pos + packet->size + MAX_HEADER >= avio_size (self->bytes),
      self->reached, error);
}

/* After av_read_frame() has failed with @result. */
static gboolean
check_end (Demuxer *self, gint result, GError **error)
{
  const AVFormatContext *file = self->file;
  gint64 position = self->complaint < 0 ? avio_tell (self->bytes) : self->complaint;

  if (!check_index (self, error))
    return FALSE;
  if (self->complaint >= 0 || (result != AVERROR_EOF && result != AVERROR (EAGAIN)))
    return demuxer_report (self, position >= avio_size (self->bytes), self->reached, error);
  /* MP4's edits may outlast its packets, and its index tells anyway. */
  return result != AVERROR_EOF || file->duration_estimation_method != AVFMT_DURATION_FROM_STREAM ||
      IS_MP4 (file->iformat) || file->duration < (self->end - self->offset) / 1000 + AV_TIME_BASE ||
      demuxer_report (self, TRUE, self->reached, error);
}

static AVPacket *
read_any (Demuxer *self, GError **error)
{
  g_autoptr (AVPacket) packet = av_need (av_packet_alloc ());

  progress.activity++;
  for (gint64 result, before = -1; (result = av_read_frame (self->file, packet)) < 0;
       before = avio_tell (self->bytes)) {
    if (!check_end (self, result, error) || result == AVERROR_EOF ||
        avio_tell (self->bytes) == before)
      return NULL;
  }
  set_times (self, packet);
  return check_packet (self, packet, error) ? g_steal_pointer (&packet) : NULL;
}

static gboolean
starts_epoch (const AVPacket *packet)
{
  return packet->size > 10 && packet->data[0] == PGS_COMPOSITION &&
      packet->data[10] & PGS_EPOCH_START;
}

static void
forget_track (Demuxer *self, gint index)
{
  for (GList *link = self->others.head, *next; link; link = next) {
    AVPacket *packet = link->data;

    next = link->next;
    if (packet->stream_index == index) {
      av_packet_free (&packet);
      g_queue_delete_link (&self->others, link);
    }
  }
}

/* Of what is long before --start, only a cover and a Blu-ray's subtitle can still show. The latter
 * needs each packet since its epoch began. */
static void
hold_for_muxer (Demuxer *self, const AVPacket *packet)
{
  const AVStream *stream = self->file->streams[packet->stream_index];
  const gboolean is_blu_ray = stream->codecpar->codec_id == AV_CODEC_ID_HDMV_PGS_SUBTITLE;
  const gboolean is_timed = packet->pts != AV_NOPTS_VALUE;

  if (is_blu_ray && is_timed && packet->pts <= 0 && starts_epoch (packet))
    forget_track (self, stream->index);
  if (is_blu_ray || IS_COVER (stream) || !is_timed || packet->pts + packet->duration > -SLACK)
    g_queue_push_tail (&self->others, av_need (av_packet_clone (packet)));
}

static AVPacket *
read_video (Demuxer *self, GError **error)
{
  while (TRUE) {
    g_autoptr (AVPacket) packet = read_any (self, error);

    if (!packet)
      return NULL;
    if (packet->stream_index == self->video->index) {
      gboolean is_past = packet->dts > SLACK && packet->dts - SLACK > self->request->duration;

      return is_past ? NULL : g_steal_pointer (&packet);
    }
    if (self->pass_on && !self->pass_on (self->receiver, packet, error))
      return NULL;
    if (!self->pass_on && self->request->type & FILE_VIDEO)
      hold_for_muxer (self, packet);
  }
}

AVPacket *
demuxer_read (Demuxer *self, GError **error)
{
  /* Before --start, each key frame spares the decoder the packets that were held back. */
  while (!self->started && self->ahead.length < MAX_PACKETS_AHEAD) {
    AVPacket *early = read_video (self, error);

    self->started =
        !early || early->pts == AV_NOPTS_VALUE || early->pts > 0 || !self->request->start;
    if (!self->started && early->flags & AV_PKT_FLAG_KEY)
      g_queue_clear_full (&self->ahead, (GDestroyNotify) AVPacket_release);
    if (early)
      g_queue_push_tail (&self->ahead, early);
  }
  return *error ? NULL : g_queue_pop_head (&self->ahead) ?: read_video (self, error);
}

gboolean
demuxer_connect (Demuxer *self, PassOn pass_on, gpointer receiver, GError **error)
{
  self->pass_on = pass_on;
  self->receiver = receiver;
  while (self->others.length) {
    g_autoptr (AVPacket) packet = g_queue_pop_head (&self->others);

    if (!pass_on (receiver, packet, error))
      return FALSE;
  }
  return TRUE;
}
