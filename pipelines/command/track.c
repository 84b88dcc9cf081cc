#include "track.h"

#include "caps.h"
#include "iso.h"
#include "matroska.h"
#include "parts.h"
#include "quirks.h"
#include "report.h"
#include "sound.h"
#include "subtitles.h"

/* Enough sound before the start for any decoder to settle on. */
#define MAX_LEAD ((GstClockTimeDiff) (150 * GST_MSECOND))

/* What repacks a stream for a muxer with no decoding. */
static const gchar *const parsers[][2] = {
  { "audio/mpeg, mpegversion={ 2, 4 }", "aacparse" },
  { "audio/mpeg, mpegversion=1", "mpegaudioparse" },
  { "video/x-h264", "h264parse" },
  { "video/x-h265", "h265parse" },
};

struct Track {
  const Options *options;
  const Input *input;
  gchar *label; /* for messages */
  const gchar *pad_template;
  Box source;
  Reader *reader;

  /* At most one of these. */
  const gchar *parser;
  const SoundCodec *codec;
  gboolean to_plain_text;

  gboolean started;
  GstClockTime lead; /* before time 0, by which the whole track is moved later */
  Conversion conversion;
  GstClockTimeDiff first, last, end, edit_end;
};

static gboolean
is_sound (Track *self)
{
  return g_str_has_prefix (self->pad_template, "audio");
}

static gboolean
is_video (Track *self)
{
  return g_str_has_prefix (self->pad_template, "video");
}

static const gchar *
choose_pad_template (const GstCaps *caps)
{
  if (caps_are (caps, "audio/"))
    return "audio_%u";
  if (caps_are (caps, "video/") || caps_are (caps, "image/"))
    return "video_%u";
  return caps_are (caps, "closedcaption/") ? "caption_%u" : "subtitle_%u";
}

static const gchar *
find_parser (const GstCaps *caps, const GstCaps *accepted)
{
  g_autoptr (GstCaps) repacked = gst_caps_copy (caps);

  gst_structure_remove_fields (
      gst_caps_get_structure (repacked, 0), "stream-format", "alignment", NULL);
  if (g_strcmp0 (gst_structure_get_string (gst_caps_get_structure (caps, 0), "stream-format"),
          "loas") == 0)
    return NULL;
  for (guint i = 0; i < G_N_ELEMENTS (parsers); i++) {
    g_autoptr (GstCaps) parsed = gst_caps_from_string (parsers[i][0]);

    if (gst_caps_can_intersect (caps, parsed) && gst_caps_can_intersect (parsed, accepted) &&
        (i == 0 || gst_caps_can_intersect (repacked, accepted)))
      return parsers[i][1];
  }
  return NULL;
}

/* Returns whether there is a way into the container. */
static gboolean
find_way (Track *self, const GstCaps *caps, const gchar *muxer)
{
  g_autoptr (GstCaps) accepted = part_get_sink_caps (muxer);
  FileType type = self->options->output_type;

  /* webmmux offers Matroska's subtitles, which WebM does not allow. */
  if (type == FILE_WEBM && !is_sound (self) && !is_video (self))
    return FALSE;
  if (gst_caps_is_subset (caps, accepted) && !caps_are (caps, "application/x-subtitle-unknown"))
    return TRUE;

  self->parser = find_parser (caps, accepted);
  if (!self->parser && is_sound (self))
    self->codec = sound_find_codec (self->options);
  self->to_plain_text = subtitles_are_text (caps);
  return self->parser || self->codec || self->to_plain_text;
}

Track *
track_open (const Input *input, guint index, const TrackInfo *info, const gchar *muxer,
    const Options *options)
{
  Box source = iso_find_track (input, info->stream_id);
  g_autoptr (GstCaps) caps = quirks_mend_caps (info->caps, source);
  g_autofree gchar *format = caps_describe (caps);
  g_autoptr (GstCaps) raw = gst_caps_new_empty_simple ("audio/x-raw");
  Track *self = g_new0 (Track, 1);

  self->options = options;
  self->input = input;
  self->label = g_strdup_printf ("Track %u (%s)", index + 1, format);
  self->pad_template = choose_pad_template (caps);
  self->source = source;

  if (is_video (self) && options->effect->conceals) {
    report_warning ("%s is not kept: only the first video is filtered.", self->label);
  } else if (!find_way (self, caps, muxer)) {
    report_warning (
        "%s is not kept: GStreamer cannot put it in '%s'.", self->label, options->output);
  } else {
    self->reader =
        reader_open (input, &(ReaderRequest){ index, self->codec ? raw : NULL, options->start });
    return self;
  }
  track_close (self);
  return NULL;
}

void
track_close (Track *self)
{
  g_clear_pointer (&self->reader, reader_close);
  g_free (self->label);
  g_free (self);
}

static GstClockTimeDiff
start_of (Track *self, const Packet *packet)
{
  if (GST_CLOCK_STIME_IS_VALID (packet->pts))
    return packet->pts;
  return GST_CLOCK_STIME_IS_VALID (packet->dts) ? packet->dts : self->end;
}

static gboolean
is_wanted (Track *self, const Packet *packet)
{
  GstBuffer *buffer = gst_sample_get_buffer (packet->sample);
  GstClockTimeDiff start = start_of (self, packet), end = start + packet->duration;

  if (gst_buffer_get_size (buffer) == 0)
    return FALSE;
  if (is_video (self))
    return self->started ||
        (start >= 0 && !GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_DELTA_UNIT));
  if (!is_sound (self))
    return start >= 0 || end > 0;

  /* Muxers take these from the caps. */
  if (GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_HEADER) && packet->duration == 0)
    return FALSE;
  if (packet->edit_start > 0 && (start + end) / 2 < packet->edit_start)
    return FALSE;
  /* Only an edit list can hold sound that is decoded and not heard. */
  return start + end >= 0 || ((self->options->output_type & FILE_ISO) && end > -MAX_LEAD);
}

/* The next packet that belongs in the output, or NULL. */
static const Packet *
peek_wanted (Track *self)
{
  g_auto (Packet) unwanted = { NULL };
  const Packet *packet;

  while ((packet = reader_peek (self->reader)) && !is_wanted (self, packet))
    reader_pull (self->reader, &unwanted);

  if (!packet) {
    const gchar *trouble = reader_get_trouble (self->reader);

    if (trouble && !reader_get_missing (self->reader)) {
      report_damage ("%s of '%s' is damaged after %.1f s. %s", self->label, self->input->path,
          seconds (self->options->start + MAX (self->end, 0)), trouble);
    }
    return NULL;
  }
  return (GstClockTime) MAX (start_of (self, packet), 0) < self->options->duration ? packet : NULL;
}

/* The blank before an MP4's first subtitle. Without it FFmpeg shortens the last one by as much. */
static GstSample *
new_blank (Track *self, GstCaps *caps)
{
  g_autoptr (GstBuffer) blank = gst_buffer_new_memdup ("", 1);

  GST_BUFFER_PTS (blank) = GST_BUFFER_DTS (blank) = 0;
  GST_BUFFER_DURATION (blank) = self->first;
  self->started = TRUE;
  return gst_sample_new (blank, caps, NULL, NULL);
}

static GstSample *
pull_packet (gpointer data)
{
  static GstStaticCaps plain_text = GST_STATIC_CAPS ("text/x-raw, format=utf8");
  Track *self = data;
  g_auto (Packet) packet = { NULL };
  g_autoptr (GstBuffer) buffer = NULL;
  g_autoptr (GstCaps) caps = NULL;
  GstClockTimeDiff start, duration;

  if (!self->started && self->first > 0 && (self->options->output_type & FILE_ISO) &&
      g_str_has_prefix (self->pad_template, "subtitle")) {
    caps = gst_static_caps_get (&plain_text);
    return new_blank (self, caps);
  }
  if (!peek_wanted (self) || !reader_pull (self->reader, &packet))
    return NULL;
  start = start_of (self, &packet);
  /* Matroska need not say how long sound lasts, and MP4 would give the last packet no time. */
  duration = packet.duration;
  if (duration == 0 && is_sound (self) && self->started)
    duration = MAX (start - self->last, 0);
  self->started = TRUE;
  self->last = start;
  self->end = start + duration;
  self->edit_end = packet.edit_end;

  caps = quirks_mend_caps (gst_sample_get_caps (packet.sample), self->source);
  if (self->to_plain_text) {
    buffer = subtitle_to_plain_text (
        gst_sample_get_buffer (packet.sample), caps, self->options->output_type == FILE_MKV);
    gst_caps_take (&caps, gst_static_caps_get (&plain_text));
  } else {
    buffer = gst_buffer_copy (gst_sample_get_buffer (packet.sample));
  }

  if (is_video (self)) {
    /* Reordered frames are decoded before time 0, which only a segment can say. */
    GstSegment segment;

    gst_segment_init (&segment, GST_FORMAT_TIME);
    segment.start = segment.position = 10 * GST_SECOND;
    GST_BUFFER_PTS (buffer) = MAX (start, 0) + segment.start;
    GST_BUFFER_DTS (buffer) =
        GST_CLOCK_STIME_IS_VALID (packet.dts) ? packet.dts + segment.start : GST_CLOCK_TIME_NONE;
    return gst_sample_new (buffer, caps, &segment, NULL);
  }

  if (is_sound (self) && duration > 0)
    GST_BUFFER_DURATION (buffer) = duration;
  else if (duration > 0)
    GST_BUFFER_DURATION (buffer) =
        MIN ((GstClockTime) self->end, self->options->duration) - MAX (start, 0);
  GST_BUFFER_PTS (buffer) = GST_BUFFER_DTS (buffer) =
      MAX (start + (GstClockTimeDiff) self->lead, 0);
  return gst_sample_new (buffer, caps, NULL, NULL);
}

GstPad *
track_link_to_muxer (GstElement *last, GstElement *muxer, const gchar *pad_template, Reader *reader)
{
  static const gchar *const kept[] = { GST_TAG_LANGUAGE_CODE, GST_TAG_TITLE };
  g_autoptr (GstTagList) all =
      reader ? reader_get_tags (reader, GST_TAG_SCOPE_STREAM) : gst_tag_list_new_empty ();
  g_autoptr (GstPad) pad = gst_element_request_pad_simple (muxer, pad_template);
  GstTagList *tags = gst_tag_list_new_empty ();
  GstElement *queue = part_append (last, "queue");

  if (!pad || !gst_element_link_pads (queue, "src", muxer, GST_PAD_NAME (pad)))
    fail ("Cannot link %s to %s.", GST_ELEMENT_NAME (last), GST_ELEMENT_NAME (muxer));

  for (guint i = 0; i < G_N_ELEMENTS (kept); i++) {
    const GValue *value = gst_tag_list_get_value_index (all, kept[i], 0);

    if (value)
      gst_tag_list_add_value (tags, GST_TAG_MERGE_REPLACE, kept[i], value);
  }
  /* Matroska takes a track with no language for English. */
  gst_tag_list_add (tags, GST_TAG_MERGE_KEEP, GST_TAG_LANGUAGE_CODE, "und", NULL);
  matroska_guard_tags (muxer, tags);
  matroska_keep_waiting (pad);
  part_announce (queue, gst_event_new_tag (tags));
  return pad;
}

gboolean
track_attach (Track *self, GstElement *muxer)
{
  const Packet *first = peek_wanted (self);
  GstElement *last;

  if (!first) {
    if (self->codec && reader_get_missing (self->reader)) {
      fail ("%s must be converted for '%s', and GStreamer lacks its decoder. Most are in "
            "gstreamer1.0-libav.",
          self->label, self->options->output);
    }
    return FALSE;
  }
  self->first = start_of (self, first);
  if (is_sound (self) && (self->options->output_type & FILE_ISO))
    self->lead = MAX (-self->first, 0);
  if (is_video (self))
    report_warning ("%s is copied unfiltered: only the first video is filtered.", self->label);

  last = part_add_feed (GST_BIN (GST_ELEMENT_PARENT (muxer)), pull_packet, self);
  g_object_set (last, "handle-segment-change", is_video (self), NULL);
  if (self->parser)
    last = part_append (last, self->parser);
  if (self->codec) {
    report_warning ("%s is converted to %s, since '%s' cannot hold it as it is.", self->label,
        self->codec->name, self->options->output);
    last = sound_append_encoder (
        last, self->codec, gst_sample_get_caps (first->sample), &self->conversion);
  }
  track_link_to_muxer (last, muxer, self->pad_template, self->reader);
  return TRUE;
}

gboolean
track_is_optional (Track *self)
{
  GPtrArray *all = reader_get_tracks (self->reader);
  const TrackInfo *own = reader_get_track (self->reader);
  gboolean has_rival = !is_sound (self);

  for (guint i = 0; i < all->len; i++)
    has_rival |= all->pdata[i] != own && caps_are (((TrackInfo *) all->pdata[i])->caps, "audio/");
  if (self->source.start)
    return has_rival && !(box_read (box_find (self->source, "tkhd"), 1, 3) & TRACK_ENABLED);
  return has_rival && own && self->input->kind == INPUT_MATROSKA && !own->is_default;
}

void
track_check_whole (Track *self)
{
  if (!sound_is_whole (&self->conversion)) {
    fail ("%s of '%s' may be damaged: part of it cannot be converted to %s.", self->label,
        self->input->path, self->codec->name);
  }
}

TrackAmendment
track_get_amendment (Track *self)
{
  TrackAmendment amendment = { self->source, self->lead + self->conversion.delay,
    GST_CLOCK_TIME_NONE, track_is_optional (self) };

  /* The last packet of sound is filled up past the end. */
  if (is_sound (self)) {
    GstClockTime end = self->options->duration;

    if (self->codec)
      end = MIN (end, (GstClockTime) self->end);
    if (self->edit_end > 0)
      end = MIN (end, (GstClockTime) self->edit_end);
    if (GST_CLOCK_TIME_IS_VALID (end))
      amendment.length = end - MAX (self->first, 0);
  }
  return amendment;
}
