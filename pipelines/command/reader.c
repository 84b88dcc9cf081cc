#include "reader-private.h"

#include <gst/app/app.h>

#include "iso.h"
#include "report.h"

#define POLL_INTERVAL (50 * GST_MSECOND)
#define MAX_IDLE_POLLS (30 * GST_SECOND / POLL_INTERVAL)
#define DURATION_TOLERANCE GST_SECOND

void
packet_clear (Packet *packet)
{
  g_clear_pointer (&packet->sample, gst_sample_unref);
}

/* A demuxer can go round in circles on a damaged file. The caller holds the lock. */
static void
count_idle_poll (Reader *self)
{
  if (++self->idle_polls > MAX_IDLE_POLLS)
    fail ("Gave up on '%s', which may be damaged: nothing came of it for 30 s.", self->input->path);
}

static void
await_change (Reader *self)
{
  if (!g_cond_wait_until (&self->changed, &self->lock,
          g_get_monotonic_time () + GST_TIME_AS_USECONDS (POLL_INTERVAL)))
    count_idle_poll (self);
}

static Reader *
start_reader (const Input *input, const ReaderRequest *request, gboolean will_seek)
{
  Reader *self = reader_new (input, request, will_seek);

  gst_element_set_state (self->pipeline, GST_STATE_PLAYING);
  g_mutex_lock (&self->lock);
  while (!self->stopped && !(self->all_tracks_known && (self->flowing || !self->pad)))
    await_change (self);
  g_mutex_unlock (&self->lock);
  return self;
}

Reader *
reader_open (const Input *input, const ReaderRequest *request)
{
  /* Other demuxers land only near the time, and each reader's somewhere else. */
  gboolean seeks =
      request->start > 0 && (input->kind == INPUT_ISO || input->kind == INPUT_MATROSKA);
  Reader *self = start_reader (input, request, seeks);

  if (!seeks || !self->pad)
    return self;
  if (!reader_get_trouble (self) &&
      gst_pad_send_event (self->pad,
          gst_event_new_seek (1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE,
              GST_SEEK_TYPE_SET, request->start, GST_SEEK_TYPE_NONE, -1)))
    return self;

  reader_close (self);
  return start_reader (input, request, FALSE);
}

void
reader_close (Reader *self)
{
  /* A sink that waits to be pulled holds up a change to PLAYING that is still under way. */
  gst_pad_send_event (GST_BASE_SINK_PAD (self->sink), gst_event_new_flush_start ());
  gst_element_set_state (self->pipeline, GST_STATE_NULL);
  packet_clear (&self->next);
  gst_clear_object (&self->pad);
  gst_clear_object (&self->decoder);
  gst_object_unref (self->pipeline);
  g_ptr_array_unref (self->tracks);
  gst_tag_list_unref (self->tags[GST_TAG_SCOPE_STREAM]);
  gst_tag_list_unref (self->tags[GST_TAG_SCOPE_GLOBAL]);
  if (self->chapters)
    gst_toc_unref (self->chapters);
  g_free (self->trouble);
  g_free (self->missing);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->changed);
  g_free (self);
}

static GstClockTimeDiff
time_of (Reader *self, const GstSegment *segment, GstClockTime position)
{
  guint64 time;
  gint sign = segment->format == GST_FORMAT_TIME
      ? gst_segment_to_running_time_full (segment, GST_FORMAT_TIME, position, &time)
      : 0;

  if (sign && GST_CLOCK_TIME_IS_VALID (self->origin))
    return GST_CLOCK_DIFF (self->origin + self->request.start, position);
  return sign ? sign * (GstClockTimeDiff) time - (GstClockTimeDiff) self->skipped
              : GST_CLOCK_STIME_NONE;
}

static Packet
packet_of (Reader *self, GstSample *sample)
{
  GstBuffer *buffer = gst_sample_get_buffer (sample);
  const GstSegment *segment = gst_sample_get_segment (sample);

  /* Matroska has no edits. The stop that a seek makes up may cut into the last packet. */
  const GstClockTime stop =
      self->input->kind == INPUT_MATROSKA ? GST_CLOCK_TIME_NONE : segment->stop;

  return (Packet){ sample, time_of (self, segment, GST_BUFFER_PTS (buffer)),
    time_of (self, segment, GST_BUFFER_DTS (buffer)), time_of (self, segment, segment->start),
    time_of (self, segment, stop), duration_of (buffer) };
}

/* After a wait in vain. */
static gboolean
has_stopped (Reader *self)
{
  LOCK_SCOPE (self);

  count_idle_poll (self);
  return self->stopped || !self->pad;
}

const Packet *
reader_peek (Reader *self)
{
  GstAppSink *sink = GST_APP_SINK (self->sink);
  gboolean stopped = FALSE;

  /* What came before an error is still taken. */
  while (!self->next.sample) {
    GstSample *sample = gst_app_sink_try_pull_sample (sink, stopped ? 0 : POLL_INTERVAL);

    if (sample)
      self->next = packet_of (self, sample);
    else if (stopped || gst_app_sink_is_eos (sink))
      return NULL;
    else
      stopped = has_stopped (self);
  }
  return &self->next;
}

gboolean
reader_pull (Reader *self, Packet *packet)
{
  packet_clear (packet);
  if (!reader_peek (self))
    return FALSE;
  *packet = self->next;
  self->next.sample = NULL;
  return TRUE;
}

const gchar *
reader_get_trouble (Reader *self)
{
  LOCK_SCOPE (self);

  return self->trouble;
}

const gchar *
reader_get_missing (Reader *self)
{
  LOCK_SCOPE (self);

  return self->missing;
}

GPtrArray *
reader_get_tracks (Reader *self)
{
  return self->tracks;
}

const TrackInfo *
reader_get_track (Reader *self)
{
  return self->track;
}

GstClockTime
reader_get_duration (Reader *self)
{
  gint64 duration;

  if (GST_CLOCK_TIME_IS_VALID (iso_get_duration (self->input)))
    return iso_get_duration (self->input);
  if (!self->pad || !gst_pad_query_duration (self->pad, GST_FORMAT_TIME, &duration) ||
      duration <= 0)
    return GST_CLOCK_TIME_NONE;
  return duration;
}

gboolean
reader_ended_early (Reader *self)
{
  GstClockTime duration = reader_get_duration (self);
  LOCK_SCOPE (self);

  if (!self->trusts_duration || !GST_CLOCK_TIME_IS_VALID (duration))
    return FALSE;
  while (!self->stopped && self->n_ended < self->tracks->len)
    await_change (self);
  return self->last_end + DURATION_TOLERANCE < duration;
}

GstTagList *
reader_get_tags (Reader *self, GstTagScope scope)
{
  LOCK_SCOPE (self);

  return gst_tag_list_copy (self->tags[scope]);
}

GstToc *
reader_get_chapters (Reader *self)
{
  LOCK_SCOPE (self);

  return self->chapters ? gst_toc_ref (self->chapters) : NULL;
}

GstElementFactory *
reader_get_decoder (Reader *self)
{
  LOCK_SCOPE (self);

  return self->decoder ? gst_element_get_factory (self->decoder) : NULL;
}

void
reader_share_device (Reader *self, GstElement *pipeline)
{
  /* By its type, since a decoder may announce a display for OpenGL as well. */
  g_autoptr (GstContext) device = gst_element_get_context (self->pipeline, "gst.cuda.context");

  if (device)
    gst_element_set_context (pipeline, device);
}
