/* A reader's pipeline, and what its threads find out:
 *
 *   filesrc ! decodebin (as far as packets) ! [decodebin !] appsink */

#include <gst/app/app.h>

#include "caps.h"
#include "parts.h"
#include "quirks.h"
#include "reader-private.h"
#include "report.h"

#define MAX_KEY_INTERVAL (60 * GST_SECOND)

/* decodebin's GstAutoplugSelectResult, which is in no header. */
enum {
  SELECT_TRY,
  SELECT_EXPOSE,
  SELECT_SKIP
};

static void
track_info_free (gpointer data)
{
  TrackInfo *track = data;

  gst_caps_unref (track->caps);
  g_free (track->stream_id);
  g_free (track);
}

/* The caller holds the lock. */
static void
note_trouble (Reader *self, const gchar *text, gboolean stops)
{
  if (!self->trouble)
    self->trouble = g_strdup (text);
  self->stopped |= stops;
  g_cond_broadcast (&self->changed);
}

static GstBusSyncReply
on_message (GstBus *bus, GstMessage *message, gpointer data)
{
  Reader *self = data;
  g_autoptr (GError) error = NULL;
  g_autofree gchar *details = NULL;
  LOCK_SCOPE (self);

  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR) {
    gst_message_parse_error (message, &error, &details);
    note_trouble (self, error->message, TRUE);
  } else if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_WARNING) {
    gst_message_parse_warning (message, &error, &details);
    if (g_error_matches (error, GST_STREAM_ERROR, GST_STREAM_ERROR_DEMUX) ||
        g_error_matches (error, GST_STREAM_ERROR, GST_STREAM_ERROR_DECODE))
      note_trouble (self, error->message, FALSE);
  }
  if (error)
    GST_INFO_OBJECT (GST_MESSAGE_SRC (message), "%s %s", error->message, details);
  gst_message_unref (message);
  return GST_BUS_DROP;
}

static void
on_unknown_format (GstElement *bin, GstPad *pad, GstCaps *caps, Reader *self)
{
  LOCK_SCOPE (self);

  if (!self->missing)
    self->missing = caps_describe (caps);
}

/* MP4 and Matroska store whole packets, and a parser would drop those before an edit's start. */
static gboolean
needs_parsing (GstElement *bin, GstPad *pad, GstCaps *caps, Reader *self)
{
  LOCK_SCOPE (self);
  gboolean is_container = !self->opened_container;

  if (is_container) {
    self->trusts_duration = self->input->kind == INPUT_MATROSKA || caps_are (caps, "video/x-flv") ||
        caps_are (caps, "video/x-ms-asf");
  }
  self->opened_container = TRUE;
  return is_container || self->input->kind == INPUT_OTHER;
}

static gint
stop_before_decoder (GstElement *bin, GstPad *pad, GstCaps *caps, GstElementFactory *factory)
{
  /* A playlist would be fetched from wherever it says. */
  if (part_is_a (factory, "Adaptive") || part_is_a (factory, "Network"))
    return SELECT_SKIP;
  return part_is_a (factory, "Decoder") ? SELECT_EXPOSE : SELECT_TRY;
}

static void
link_to (GstPad *pad, GstElement *element)
{
  g_autoptr (GstPad) sink = gst_element_get_static_pad (element, "sink");

  /* Caps that do not fit are refused when they arrive, which is an error on the bus. */
  gst_pad_link_full (pad, sink, GST_PAD_LINK_CHECK_NOTHING);
}

/* Spares the decoder most of a file that is read up to the start. */
static gboolean
is_long_before_start (Reader *self, GstBuffer *packet)
{
  GstClockTime time = GST_BUFFER_DTS_OR_PTS (packet);

  if (!self->hurrying)
    return FALSE;
  if (!GST_CLOCK_TIME_IS_VALID (self->first_time)) {
    self->first_time = time;
    /* A bare stream has no times until it is decoded. */
    if (!GST_CLOCK_TIME_IS_VALID (time))
      return self->hurrying = FALSE;
  }
  self->hurrying = !GST_CLOCK_TIME_IS_VALID (time) ||
      time + MAX_KEY_INTERVAL < self->first_time + self->request.start ||
      GST_BUFFER_FLAG_IS_SET (packet, GST_BUFFER_FLAG_DELTA_UNIT);
  return self->hurrying;
}

/* matroskademux counts a seek from the earliest time that it has met so far, which is a race. The
 * segment of the video's first packet is the same for every reader. */
static void
note_origin (Reader *self)
{
  g_autoptr (GstEvent) event = gst_pad_get_sticky_event (self->video_pad, GST_EVENT_SEGMENT, 0);
  const GstSegment *segment;

  if (!event)
    return;
  gst_event_parse_segment (event, &segment);
  self->origin = segment->start;
}

/* Sees every track, and lets only this reader's pass. */
static GstPadProbeReturn
on_track_data (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Reader *self = data;
  GstBuffer *buffer = info->type & GST_PAD_PROBE_TYPE_BUFFER ? info->data : NULL;
  GstEventType event = GST_IS_EVENT (info->data) ? GST_EVENT_TYPE (info->data) : GST_EVENT_UNKNOWN;
  LOCK_SCOPE (self);

  if (pad == self->pad && event == GST_EVENT_TAG) {
    GstTagList *tags;

    gst_event_parse_tag (info->data, &tags);
    gst_tag_list_insert (self->tags[gst_tag_list_get_scope (tags)], tags, GST_TAG_MERGE_REPLACE);
  } else if (event == GST_EVENT_TOC && !self->chapters) {
    gst_event_parse_toc (info->data, &self->chapters, NULL);
  } else if (pad == self->pad && event == GST_EVENT_FLUSH_STOP && self->awaiting_seek) {
    /* Only now, since a flush can wedge a decodebin that is still choosing its decoder. */
    self->awaiting_seek = FALSE;
    self->n_ended = 0;
    g_clear_pointer (&locker, g_mutex_locker_free);
    link_to (pad, self->entry);
    return GST_PAD_PROBE_DROP;
  }
  if (event != GST_EVENT_UNKNOWN && event != GST_EVENT_EOS)
    return GST_PAD_PROBE_OK;

  if (buffer && GST_BUFFER_PTS_IS_VALID (buffer))
    self->last_end = MAX (self->last_end, GST_BUFFER_PTS (buffer) + duration_of (buffer));
  if (self->awaiting_origin && pad == self->video_pad) {
    note_origin (self);
    self->awaiting_origin = FALSE;
  }
  self->n_ended += event == GST_EVENT_EOS;
  self->flowing = !self->awaiting_origin;
  self->idle_polls = 0;
  g_cond_broadcast (&self->changed);
  report_activity ();
  if (pad != self->pad || self->awaiting_seek || (buffer && is_long_before_start (self, buffer)))
    return GST_PAD_PROBE_DROP;
  return GST_PAD_PROBE_OK;
}

static TrackInfo *
describe_track (GstPad *pad)
{
  g_autoptr (GstEvent) start = gst_pad_get_sticky_event (pad, GST_EVENT_STREAM_START, 0);
  TrackInfo *track = g_new0 (TrackInfo, 1);
  GstStreamFlags flags = 0;

  if (start)
    gst_event_parse_stream_flags (start, &flags);
  track->is_default = (flags & GST_STREAM_FLAG_SELECT) != 0;
  track->stream_id = gst_pad_get_stream_id (pad);
  track->caps = gst_pad_get_current_caps (pad);
  if (!track->caps)
    track->caps = gst_caps_new_empty_simple ("unknown");
  return track;
}

/* Returns whether @pad is this reader's. */
static gboolean
add_track (Reader *self, GstPad *pad)
{
  TrackInfo *track = describe_track (pad);
  gboolean is_video = caps_are (track->caps, "video/") || caps_are (track->caps, "image/");
  LOCK_SCOPE (self);

  if (self->all_tracks_known) {
    note_trouble (self, "Other tracks begin part of the way through.", TRUE);
    track_info_free (track);
    return FALSE;
  }

  g_ptr_array_add (self->tracks, track);
  if (is_video && !self->video_pad)
    self->video_pad = pad;
  if (self->request.track == READER_FIRST_VIDEO
          ? pad != self->video_pad
          : self->request.track + 1 != (gint) self->tracks->len)
    return FALSE;
  self->track = track;
  self->pad = gst_object_ref (pad);
  return TRUE;
}

static void
on_track (GstElement *bin, GstPad *pad, Reader *self)
{
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
      on_track_data, self, NULL);
  if (add_track (self, pad) && !self->awaiting_seek)
    link_to (pad, self->entry);
}

static void
on_all_tracks (GstElement *bin, Reader *self)
{
  LOCK_SCOPE (self);

  self->all_tracks_known = TRUE;
  g_cond_broadcast (&self->changed);
}

static void
on_decoded (GstElement *bin, GstPad *pad, Reader *self)
{
  link_to (pad, self->sink);
}

/* A recording may well begin between key frames, so only later errors are damage. */
static GstPadProbeReturn
become_strict (GstPad *pad, GstPadProbeInfo *info, gpointer decoder)
{
  g_object_set (decoder, "max-errors", 0, NULL);
  return GST_PAD_PROBE_REMOVE;
}

static void
on_element (GstBin *pipeline, GstBin *parent, GstElement *element, Reader *self)
{
  LOCK_SCOPE (self);

  if (!GST_IS_VIDEO_DECODER (element))
    return;
  gst_object_replace ((GstObject **) &self->decoder, GST_OBJECT (element));
  quirks_guard_decoder (element);
  if (!self->request.tolerant)
    part_probe (element, "src", GST_PAD_PROBE_TYPE_BUFFER, become_strict, element);
}

/* A decoder chooses its memory before it is linked to the sink. */
static gboolean
answer_decoder (GstElement *bin, GstPad *pad, GstElement *element, GstQuery *query, Reader *self)
{
  g_autoptr (GstPad) sink = gst_element_get_static_pad (self->sink, "sink");

  return GST_IS_VIDEO_DECODER (element) && GST_QUERY_TYPE (query) == GST_QUERY_CAPS &&
      gst_pad_query (sink, query);
}

/* Spares the decoder a copy of each frame. */
static GstPadProbeReturn
accept_any_strides (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  if (GST_QUERY_TYPE (info->data) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  gst_query_add_allocation_meta (info->data, GST_VIDEO_META_API_TYPE, NULL);
  return GST_PAD_PROBE_HANDLED;
}

static void
add_decoder (Reader *self)
{
  self->entry = part_new ("decodebin");
  g_object_set (self->entry, "force-sw-decoders", self->request.software, NULL);
  g_object_set (self->sink, "caps", self->request.decode_to, NULL);
  gst_bin_add (GST_BIN (self->pipeline), self->entry);
  g_signal_connect (self->entry, "pad-added", G_CALLBACK (on_decoded), self);
  g_signal_connect (self->entry, "unknown-type", G_CALLBACK (on_unknown_format), self);
  g_signal_connect (self->entry, "autoplug-query", G_CALLBACK (answer_decoder), self);
  g_signal_connect (self->pipeline, "deep-element-added", G_CALLBACK (on_element), self);
  part_probe (self->sink, "sink", GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, accept_any_strides, NULL);
}

Reader *
reader_new (const Input *input, const ReaderRequest *request, gboolean will_seek)
{
  Reader *self = g_new0 (Reader, 1);
  GstElement *file = part_new ("filesrc"), *demuxer;
  g_autoptr (GstBus) bus = NULL;

  self->input = input;
  self->request = *request;
  self->awaiting_seek = will_seek;
  self->awaiting_origin = will_seek && input->kind == INPUT_MATROSKA;
  self->skipped = will_seek ? 0 : request->start;
  self->hurrying =
      self->skipped > MAX_KEY_INTERVAL && request->decode_to && input->kind == INPUT_OTHER;
  self->first_time = self->origin = GST_CLOCK_TIME_NONE;
  self->tracks = g_ptr_array_new_with_free_func (track_info_free);
  self->tags[GST_TAG_SCOPE_STREAM] = gst_tag_list_new_empty ();
  self->tags[GST_TAG_SCOPE_GLOBAL] = gst_tag_list_new_empty ();
  self->pipeline = gst_object_ref_sink (gst_pipeline_new (NULL));

  /* Waiting at the end to be pulled, it would hold up its own change to PLAYING. */
  self->entry = self->sink = part_new (PART_HANDOVER " wait-on-eos=false");
  bus = gst_element_get_bus (self->pipeline);
  gst_bus_set_sync_handler (bus, on_message, self, NULL);

  g_object_set (file, "location", input->path, NULL);
  gst_bin_add_many (GST_BIN (self->pipeline), file, self->sink, NULL);
  demuxer = part_append (file, "decodebin");
  quirks_guard_demuxer (file, demuxer, input);
  g_signal_connect (demuxer, "autoplug-continue", G_CALLBACK (needs_parsing), self);
  g_signal_connect (demuxer, "autoplug-select", G_CALLBACK (stop_before_decoder), self);
  g_signal_connect (demuxer, "unknown-type", G_CALLBACK (on_unknown_format), self);
  g_signal_connect (demuxer, "pad-added", G_CALLBACK (on_track), self);
  g_signal_connect (demuxer, "no-more-pads", G_CALLBACK (on_all_tracks), self);
  if (request->decode_to)
    add_decoder (self);
  else
    gst_base_sink_set_drop_out_of_segment (GST_BASE_SINK (self->sink), FALSE);

  return self;
}
