#include "movie.h"

#include "caps.h"
#include "choice.h"
#include "iso.h"
#include "losses.h"
#include "matrix.h"
#include "metadata.h"
#include "parts.h"
#include "report.h"
#include "staging.h"
#include "track.h"

/* Exact for milliseconds and for all usual frame rates, those of NTSC too. */
#define USUAL_TIME_SCALE 120000
/* Of every muxer but Matroska's. */
#define MIN_SIDE 16

struct Movie {
  const Options *options;
  Footage *footage;
  gchar *path;
  Encoding encoding;
  GPtrArray *tracks;
  Amendments amendments;
  guint n_frames, n_packets; /* into the encoder and out of it */
};

static const gchar *
muxer_for (FileType type)
{
  if (type & FILE_ISO)
    return type == FILE_MP4 ? "mp4mux" : "qtmux";
  return type == FILE_MKV ? "matroskamux" : "webmmux";
}

/* The container says of the colours what the input said, with none of the guesses since. */
static void
restate_colours (GstCaps *encoded, gconstpointer data)
{
  static const gchar *const hdr_fields[] = { "mastering-display-info", "content-light-level" };
  const Encoding *encoding = data;
  const Footage *footage = encoding->footage;

  caps_set_colorimetry (
      encoded, encoding_leaves_rgb (encoding) ? &encoding->info.colorimetry : &footage->stated);
  for (guint i = 0; i < G_N_ELEMENTS (hdr_fields); i++) {
    const GValue *value =
        gst_structure_get_value (gst_caps_get_structure (footage->caps, 0), hdr_fields[i]);

    if (value)
      gst_caps_set_value (encoded, hdr_fields[i], value);
  }
}

static void
warn_of_losses (Movie *self, GstElement *frames)
{
  const Encoding *encoding = &self->encoding;
  const GstVideoFormatInfo *before = self->footage->info.finfo, *after = encoding->info.finfo;

  losses_check_video (self->footage);
  losses_check_depth (self->footage, after->depth[0]);
  losses_watch_size (frames, &encoding->info);
  if (!GST_VIDEO_FORMAT_INFO_HAS_ALPHA (after))
    losses_watch_alpha (frames, self->footage, "Write a .mkv with --lossless, or PNGs.");
  if (!(encoding->codec->flags & CODEC_CAPTIONS))
    losses_watch_captions (frames);

  if (encoding_leaves_rgb (encoding) && encoding->quality == QUALITY_LOSSLESS)
    report_warning ("RGB is not kept exactly: it is rounded to YUV. A .mkv or PNGs keep it.");
  if (GST_VIDEO_FORMAT_INFO_IS_YUV (before) &&
      (after->w_sub[1] > before->w_sub[1] || after->h_sub[1] > before->h_sub[1]))
    report_warning ("The resolution of the colours is not kept: the encoder has less.");
  if (GST_VIDEO_INFO_IS_INTERLACED (&encoding->info) &&
      !(encoding->codec->flags & CODEC_INTERLACES))
    report_warning ("Interlacing is not kept: the encoder takes both fields as one picture.");
}

static GstPadProbeReturn
count (GstPad *pad, GstPadProbeInfo *probe, gpointer counter)
{
  *(guint *) counter += 1;
  report_activity ();
  return GST_PAD_PROBE_OK;
}

static GstElement *
append_encoder (Movie *self, GstElement *last)
{
  const Encoding *encoding = &self->encoding;
  const GstVideoInfo *info = &encoding->info;
  g_autoptr (GstCaps) caps = gst_caps_new_simple ("video/x-raw", "format", G_TYPE_STRING,
      info->finfo->name, "width", G_TYPE_INT, info->width, "height", G_TYPE_INT, info->height,
      "pixel-aspect-ratio", GST_TYPE_FRACTION, info->par_n, info->par_d, NULL);
  GstElement *encoder = encoding_new_encoder (encoding);

  if (!encoder)
    fail ("This version of GStreamer cannot make '%s'.", encoding->codec->recipe);

  part_probe (encoder, "sink", GST_PAD_PROBE_TYPE_BUFFER, count, &self->n_frames);
  part_probe (encoder, "src", GST_PAD_PROBE_TYPE_BUFFER, count, &self->n_packets);
  caps_set_colorimetry (caps, &info->colorimetry);
  if (encoding_leaves_rgb (encoding))
    last = matrix_attach (last, &self->footage->info, &info->colorimetry, info->finfo->depth[0]);
  last = part_append (part_append (last, "videoscale"), PART_CONVERTER);
  last = part_link (part_append_caps (last, caps), encoder);
  if (encoding->codec->parser) {
    g_autoptr (GstCaps) parsed = gst_caps_from_string (encoding->codec->parsed);

    last = part_append_caps (part_append (last, encoding->codec->parser), parsed);
  }
  part_edit_caps (last, "src", restate_colours, encoding);
  return last;
}

static gboolean
is_exposed (const Footage *footage, Box track)
{
  GPtrArray *infos = reader_get_tracks (footage->reader);

  for (guint i = 0; i < infos->len; i++) {
    if (iso_find_track (footage->input, ((TrackInfo *) infos->pdata[i])->stream_id).start ==
        track.start)
      return TRUE;
  }
  return FALSE;
}

/* Demuxers pass over what they do not know, such as a camera's GPS and motion data. */
static void
warn_of_unread_tracks (const Footage *footage)
{
  Box rest = footage->input->moov, track;

  while (box_next (&rest, &track)) {
    Box description = iso_get_description (track);

    if (description.start && !box_is (description, "tmcd") && !is_exposed (footage, track) &&
        !iso_is_chapter_track (footage->input, track)) {
      g_autofree gchar *type = g_strescape (description.type, NULL);

      report_warning ("A track of '%s' data is not kept: GStreamer cannot read it.", type);
    }
  }
  if (reader_get_missing (footage->reader))
    report_warning ("A track of %s is not kept: GStreamer cannot read it.",
        reader_get_missing (footage->reader));
}

static void
attach_tracks (Movie *self, GstElement *muxer)
{
  const Footage *footage = self->footage;
  GPtrArray *infos = reader_get_tracks (footage->reader);
  g_autoptr (GPtrArray) opened = g_ptr_array_new ();
  gboolean has_choices = FALSE;

  for (guint i = 0; i < infos->len; i++) {
    const TrackInfo *info = infos->pdata[i];
    Track *track;

    if (info == reader_get_track (footage->reader) ||
        iso_is_chapter_track (footage->input, iso_find_track (footage->input, info->stream_id)))
      continue;
    track =
        track_open (footage->input, i, info, muxer_for (self->options->output_type), self->options);
    if (track) {
      g_ptr_array_add (opened, track);
      has_choices |= track_is_optional (track);
    }
  }

  /* Only now, so that all readers look for their first packet at once. */
  for (guint i = 0; i < opened->len; i++) {
    if (track_attach (opened->pdata[i], muxer))
      g_ptr_array_add (self->tracks, opened->pdata[i]);
    else
      track_close (opened->pdata[i]);
  }
  warn_of_unread_tracks (footage);
  if (has_choices && !(self->options->output_type & FILE_ISO))
    report_warning ("Which tracks play by default is not kept: GStreamer marks them all.");
}

Movie *
movie_attach (GstElement *last, Footage *footage, const Options *options)
{
  Movie *self = g_new0 (Movie, 1);
  GstElement *muxer = part_new (muxer_for (options->output_type));
  GstPad *pad;

  self->options = options;
  self->footage = footage;
  self->path = staging_path (options->output);
  self->tracks = g_ptr_array_new_with_free_func ((GDestroyNotify) track_close);
  encoding_choose (&self->encoding, footage, options);
  if (options->output_type != FILE_MKV &&
      MIN (self->encoding.info.width, self->encoding.info.height) < MIN_SIDE) {
    fail ("Cannot write '%s': its frames must be at least %d pixels a side. Write a .mkv.",
        options->output, MIN_SIDE);
  }
  warn_of_losses (self, last);

  gst_bin_add (GST_BIN (GST_ELEMENT_PARENT (last)), muxer);
  g_object_set (part_append (muxer, "filesink async=false"), "location", self->path, NULL);
  last = append_encoder (self, last);
  pad = track_link_to_muxer (last, muxer, "video_%u", footage->reader);
  if (options->output_type & FILE_ISO) {
    guint scale = box_read_after_dates (box_find (footage->track, "mdia/mdhd"));

    g_object_set (
        pad, "trak-timescale", scale && scale <= USUAL_TIME_SCALE ? scale : USUAL_TIME_SCALE, NULL);
  }

  if (footage->reader) {
    attach_tracks (self, muxer);
    metadata_carry (footage, options, muxer, last, &self->amendments);
  }
  return self;
}

void
movie_finish (Movie *self)
{
  g_autoptr (GArray) tracks = g_array_new (FALSE, FALSE, sizeof (TrackAmendment));
  g_autoptr (GError) error = NULL;
  TrackAmendment amendment = { self->footage->track, 0, GST_CLOCK_TIME_NONE };

  if (self->n_packets < self->n_frames)
    fail ("Cannot write '%s': the encoder lost %u frames.", self->options->output,
        self->n_frames - self->n_packets);

  g_array_append_val (tracks, amendment);
  for (guint i = 0; i < self->tracks->len; i++) {
    track_check_whole (self->tracks->pdata[i]);
    amendment = track_get_amendment (self->tracks->pdata[i]);
    g_array_append_val (tracks, amendment);
  }
  self->amendments.tracks = tracks;
  if ((self->options->output_type & FILE_ISO) &&
      !amend_movie (self->path, &self->amendments, &error))
    fail ("Cannot write '%s': %s.", self->options->output, error->message);

  g_clear_pointer (&self->amendments.date, g_date_time_unref);
  g_ptr_array_unref (self->tracks);
  g_free (self->path);
  g_free (self);
}
