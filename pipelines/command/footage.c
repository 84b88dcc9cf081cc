#include "footage.h"

#include <string.h>

#include "caps.h"
#include "decoders.h"
#include "iso.h"
#include "parts.h"
#include "report.h"

#define FALLBACK_FRAME_DURATION (40 * GST_MSECOND)

static gboolean
is_in_cuda_memory (const GstCaps *caps)
{
  return gst_caps_features_contains (gst_caps_get_features (caps, 0), "memory:CUDAMemory");
}

static GstCaps *
first_caps (Reader *reader)
{
  const Packet *first = reader_peek (reader);

  return first ? gst_sample_get_caps (first->sample) : NULL;
}

static void
report_early_end (const Input *input, Reader *reader, GstClockTime end)
{
  GstClockTime duration = reader_get_duration (reader);

  if (GST_CLOCK_TIME_IS_VALID (duration) && seconds (duration) > seconds (end) + 0.1) {
    report_damage ("'%s' is cut short: only %.1f s of its %.1f s can be read.", input->path,
        seconds (end), seconds (duration));
  } else {
    report_damage ("'%s' is cut short: only %.1f s of it can be read.", input->path, seconds (end));
  }
}

/* Before any demuxer sees it, so that the message does not depend on how that gives up. */
static void
check_index (const Input *input)
{
  if (input->kind == INPUT_ISO && !input->moov.start &&
      (input->cut_short || box_find (input->file, "mdat").start) &&
      !box_find (input->file, "meta").start)
    fail ("'%s' has no index, so none of it can be read. Its recording or copying was cut short.",
        input->path);
}

/* Finding the end takes moments, where filtering up to it may take hours. */
static void
refuse_cut_short (const Input *input)
{
  g_autoptr (Reader) reader = reader_open (input, &(ReaderRequest){ READER_FIRST_VIDEO });
  g_auto (Packet) packet = { NULL };
  GstClockTimeDiff end = 0;

  while (reader_pull (reader, &packet))
    end = MAX (end, MAX (packet.pts, packet.dts) + packet.duration);
  if (end == 0)
    fail ("'%s' is cut short, and none of it can be read.", input->path);
  report_early_end (input, reader, end);
}

static gboolean
is_picture (Reader *reader)
{
  const GstCaps *caps = reader_get_track (reader)->caps;

  return caps_are (caps, "image/") && !caps_are (caps, "image/jpeg") &&
      !caps_are (caps, "image/gif");
}

G_NORETURN static void
refuse_unreadable (Footage *self)
{
  const gchar *path = self->input->path, *missing = reader_get_missing (self->reader);
  const gchar *trouble = reader_get_trouble (self->reader);
  gboolean has_video = reader_get_track (self->reader) != NULL;

  if (missing) {
    fail ("GStreamer lacks a decoder for '%s': %s. Most are in gstreamer1.0-libav, and the rest in "
          "gstreamer1.0-plugins-good, -bad and -ugly.",
        path, missing);
  }
  if (!has_video)
    fail ("'%s' holds no video that GStreamer can read.", path);
  if (is_picture (self->reader))
    fail ("GStreamer cannot read the picture '%s'. Save it as a PNG or a JPEG.", path);
  if (self->options->start > 0 && !trouble)
    fail ("'%s' has no frame at or after --start=%g.", path, seconds (self->options->start));
  fail ("'%s' is damaged: no frame of it can be decoded. %s", path, trouble ? trouble : "");
}

static gboolean
have_same_samples (const GstCaps *one, const GstCaps *other)
{
  GstVideoInfo a, b;

  return gst_video_info_from_caps (&a, one) && gst_video_info_from_caps (&b, other) &&
      a.width == b.width && a.height == b.height && a.finfo->depth[0] == b.finfo->depth[0] &&
      a.finfo->n_components == b.finfo->n_components && a.finfo->w_sub[1] == b.finfo->w_sub[1] &&
      a.finfo->h_sub[1] == b.finfo->h_sub[1];
}

/* Hardware decoders refuse some streams and leave out some of what a stream says of its colours.
 * So software decodes the first frame too, to describe the stream and to stand in. */
static void
open_video (Footage *self, GstCaps *cuda_caps)
{
  g_autoptr (GstCaps) caps = cuda_caps ? gst_caps_copy (cuda_caps) : gst_caps_new_empty ();
  ReaderRequest request = { READER_FIRST_VIDEO, caps, self->options->start, self->options->software,
    self->options->salvage };
  g_autoptr (Reader) software = NULL;
  GstCaps *described;

  gst_caps_append (caps, gst_caps_new_empty_simple ("video/x-raw"));
  self->reader = reader_open (self->input, &request);
  described = first_caps (self->reader);

  if (part_is_a (reader_get_decoder (self->reader), "Hardware")) {
    request.software = TRUE;
    software = reader_open (self->input, &request);
    if (first_caps (software)) {
      if (!described || !have_same_samples (described, first_caps (software))) {
        reader_close (self->reader);
        self->reader = g_steal_pointer (&software);
      }
      described = first_caps (software ? software : self->reader);
    } else if (described &&
        !gst_structure_has_field (gst_caps_get_structure (described, 0), "colorimetry")) {
      report_warning ("The range of '%s' is taken to be limited. If it is full, only a software "
                      "decoder can tell: install gstreamer1.0-libav.",
          self->input->path);
    }
  }
  if (!described)
    refuse_unreadable (self);
  self->caps = gst_caps_copy (described);
}

static void
find_orientation (Footage *self)
{
  g_autoptr (GstTagList) tags = reader_get_tags (self->reader, GST_TAG_SCOPE_STREAM);
  g_autoptr (GstTagList) global = reader_get_tags (self->reader, GST_TAG_SCOPE_GLOBAL);

  gst_tag_list_insert (tags, global, GST_TAG_MERGE_KEEP);
  if (!iso_get_orientation (self->track, &self->orientation))
    gst_video_orientation_from_tag (tags, &self->orientation);
}

/* Decoders may mark only the frames, where encoders look only at the caps. */
static void
find_field_order (Footage *self)
{
  GstStructure *fields = gst_caps_get_structure (self->caps, 0);
  GstBuffer *first = gst_sample_get_buffer (reader_peek (self->reader)->sample);
  gboolean top_first = GST_BUFFER_FLAG_IS_SET (first, GST_VIDEO_BUFFER_FLAG_TFF);

  if (gst_structure_has_field (fields, "field-order") ||
      (!GST_BUFFER_FLAG_IS_SET (first, GST_VIDEO_BUFFER_FLAG_INTERLACED) &&
          g_strcmp0 (gst_structure_get_string (fields, "interlace-mode"), "interleaved") != 0))
    return;
  gst_structure_set (fields, "interlace-mode", G_TYPE_STRING, "interleaved", "field-order",
      G_TYPE_STRING, top_first ? "top-field-first" : "bottom-field-first", NULL);
}

static void
open_file (Footage *self, GstCaps *cuda_caps)
{
  const Options *options = self->options;
  GstClockTime duration;

  if (self->input->cut_short && !GST_CLOCK_TIME_IS_VALID (options->duration))
    refuse_cut_short (self->input);

  open_video (self, cuda_caps);
  self->track = iso_find_track (self->input, reader_get_track (self->reader)->stream_id);
  find_orientation (self);
  /* videoflip works in system memory. */
  if (self->orientation != GST_VIDEO_ORIENTATION_IDENTITY &&
      is_in_cuda_memory (first_caps (self->reader))) {
    reader_close (self->reader);
    gst_caps_unref (self->caps);
    open_video (self, NULL);
  }
  GST_INFO ("Decoding with %" GST_PTR_FORMAT, reader_get_decoder (self->reader));
  iso_add_hdr_to_caps (self->track, self->caps);
  find_field_order (self);

  duration = reader_get_duration (self->reader);
  self->length = options->duration;
  if (GST_CLOCK_TIME_IS_VALID (duration) && duration > options->start)
    self->length = MIN (self->length, duration - options->start);
}

/* GStreamer takes caps with no matrix for invalid, and then forgets their range as well. */
static void
complete_colorimetry (Footage *self)
{
  const gchar *text =
      gst_structure_get_string (gst_caps_get_structure (self->caps, 0), "colorimetry");
  GstVideoColorimetry *colours = &self->info.colorimetry;
  GstVideoInfo usual;

  if (text)
    gst_video_colorimetry_from_string (&self->stated, text);
  gst_video_info_set_format (
      &usual, GST_VIDEO_INFO_FORMAT (&self->info), self->info.width, self->info.height);

  *colours = self->stated;
  if (colours->range == GST_VIDEO_COLOR_RANGE_UNKNOWN)
    colours->range = usual.colorimetry.range;
  if (GST_VIDEO_INFO_IS_RGB (&usual)) {
    colours->matrix = GST_VIDEO_COLOR_MATRIX_RGB;
    if (colours->transfer == GST_VIDEO_TRANSFER_UNKNOWN)
      colours->transfer = usual.colorimetry.transfer;
    if (colours->primaries == GST_VIDEO_COLOR_PRIMARIES_UNKNOWN)
      colours->primaries = usual.colorimetry.primaries;
  } else if (colours->matrix <= GST_VIDEO_COLOR_MATRIX_RGB) {
    /* As players do. GStreamer's own guess for 4K is BT.2020. */
    gboolean is_sd = self->info.width < 1280 && self->info.height <= 576;

    self->stated.matrix = GST_VIDEO_COLOR_MATRIX_UNKNOWN;
    colours->matrix = is_sd ? GST_VIDEO_COLOR_MATRIX_BT601 : GST_VIDEO_COLOR_MATRIX_BT709;
  }
  caps_set_colorimetry (self->caps, colours);
}

static void
describe_upright (Footage *self)
{
  GstVideoInfo *info = &self->info, stored;

  if (!gst_video_info_from_caps (info, self->caps))
    fail ("The frames of '%s' are of a kind that cannot be filtered.", self->options->input);
  complete_colorimetry (self);

  stored = *info;
  if (orientation_swaps_sides (self->orientation)) {
    info->width = stored.height;
    info->height = stored.width;
    info->par_n = stored.par_d;
    info->par_d = stored.par_n;
  }
}

Footage *
footage_open (const gchar *path, const Options *options, GstCaps *cuda_caps)
{
  Footage *self = g_new0 (Footage, 1);

  self->options = options;
  self->last_time = GST_CLOCK_TIME_NONE;
  self->stills = stills_open (path, options);
  if (self->stills) {
    const Picture *first = stills_peek (self->stills);

    self->caps = gst_caps_copy (gst_sample_get_caps (first->pixels));
    self->has_alpha = first->has_alpha;
    self->length = stills_get_length (self->stills);
    describe_upright (self);
  } else {
    self->input = input_open (path);
    check_index (self->input);
    open_file (self, cuda_caps);
    describe_upright (self);
    self->has_alpha = GST_VIDEO_INFO_HAS_ALPHA (&self->info) ||
        GST_VIDEO_FORMAT_INFO_HAS_PALETTE (self->info.finfo);
  }
  GST_INFO ("'%s' has %" GST_PTR_FORMAT, path, self->caps);
  return self;
}

void
footage_close (Footage *self)
{
  g_clear_pointer (&self->stills, stills_close);
  g_clear_pointer (&self->reader, reader_close);
  g_clear_pointer (&self->input, input_free);
  gst_caps_unref (self->caps);
  g_free (self);
}

/* Muxers take one description for a whole track, so only the frame's own layout may change. */
static GstCaps *
steady_caps (Footage *self, GstCaps *decoded)
{
  static const gchar *const layout[] = { "format", "width", "height", "pixel-aspect-ratio" };
  GstCaps *caps = gst_caps_copy (self->caps);
  GstStructure *fields = gst_caps_get_structure (caps, 0);

  for (guint i = 0; i < G_N_ELEMENTS (layout); i++) {
    const GValue *value = gst_structure_get_value (gst_caps_get_structure (decoded, 0), layout[i]);

    if (value)
      gst_structure_set_value (fields, layout[i], value);
  }
  gst_caps_set_features (caps, 0, gst_caps_features_copy (gst_caps_get_features (decoded, 0)));
  return caps;
}

static void
check_for_damage (Footage *self, GstBuffer *frame)
{
  const gchar *trouble = decoders_get_damage ();

  if (!trouble && frame && GST_BUFFER_FLAG_IS_SET (frame, GST_BUFFER_FLAG_CORRUPTED))
    trouble = "A frame is corrupt.";
  if (!trouble && !frame)
    trouble = reader_get_trouble (self->reader);
  if (trouble) {
    report_damage ("'%s' is damaged after %.1f s (%.*s).", self->input->path,
        seconds (self->options->start + self->end),
        (gint) strlen (trouble) - g_str_has_suffix (trouble, "."), trouble);
  }
}

static GstSample *
end_video (Footage *self)
{
  if (self->input->cut_short || reader_ended_early (self->reader))
    report_early_end (self->input, self->reader, self->options->start + self->end);
  check_for_damage (self, NULL);
  if (self->n_frames == 0)
    fail ("'%s' has no frame in the time that is asked for.", self->input->path);
  return NULL;
}

static GstSample *
pull_video (Footage *self)
{
  g_auto (Packet) packet = { NULL };
  g_autoptr (GstBuffer) frame = NULL;
  g_autoptr (GstCaps) caps = NULL;
  GstClockTimeDiff time, duration;

  do {
    if (!reader_pull (self->reader, &packet))
      return end_video (self);
    duration = packet.duration;
    time = GST_CLOCK_STIME_IS_VALID (packet.pts) ? packet.pts : (GstClockTimeDiff) self->end;
  } while (time < 0 && time + duration <= 0);

  duration += MIN (time, 0);
  time = MAX (time, 0);
  /* Times must rise. In AVI and the like they are the decoder's guesses, and the rate is steady. */
  if (self->n_frames > 0 && time <= (GstClockTimeDiff) self->last_time)
    time = self->input->kind == INPUT_OTHER ? self->end : self->last_time + GST_MSECOND;
  if ((GstClockTime) time >= self->options->duration && self->n_frames > 0)
    return NULL;

  frame = gst_buffer_ref (gst_sample_get_buffer (packet.sample));
  caps = steady_caps (self, gst_sample_get_caps (packet.sample));
  packet_clear (&packet);
  check_for_damage (self, frame);

  frame = gst_buffer_make_writable (frame);
  GST_BUFFER_PTS (frame) = self->last_time = time;
  GST_BUFFER_DTS (frame) = GST_CLOCK_TIME_NONE;
  GST_BUFFER_DURATION (frame) = duration > 0 ? duration : FALLBACK_FRAME_DURATION;
  self->end = time + GST_BUFFER_DURATION (frame);
  return gst_sample_new (frame, caps, NULL, NULL);
}

static GstSample *
pull_frame (gpointer data)
{
  Footage *self = data;
  GstSample *frame;

  if (self->n_frames == self->max_frames) {
    if (self->stills ? stills_peek (self->stills) != NULL : reader_peek (self->reader) != NULL) {
      report_warning (
          "'%s' holds only the first frame. A name such as frame-%%04d.png takes them all.",
          self->options->output);
    }
    return NULL;
  }
  frame = self->stills ? stills_pull (self->stills) : pull_video (self);
  self->n_frames += frame != NULL;
  return frame;
}

GstElement *
footage_attach (Footage *self, GstElement *pipeline, guint64 max_frames)
{
  GstElement *last = part_add_feed (GST_BIN (pipeline), pull_frame, self);

  self->max_frames = max_frames;
  if (self->reader && is_in_cuda_memory (first_caps (self->reader))) {
    GST_INFO ("The frames stay in CUDA memory");
    reader_share_device (self->reader, pipeline);
    return last;
  }
  if (self->orientation != GST_VIDEO_ORIENTATION_IDENTITY) {
    last = part_append (part_append (last, PART_CONVERTER), "videoflip");
    g_object_set (last, "video-direction", self->orientation, NULL);
  }
  return part_append (last, PART_CONVERTER);
}
