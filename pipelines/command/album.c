#include "album.h"

#include <errno.h>
#include <gst/app/app.h>

#include "caps.h"
#include "losses.h"
#include "matrix.h"
#include "parts.h"
#include "report.h"
#include "sequence.h"
#include "staging.h"

static const gint jpeg_qualities[N_QUALITIES] = { 70, 85, 95, 100 };

static struct {
  const Options *options;
  Footage *footage;
  gboolean numbered;
  guint n_written;
} album;

static gboolean
is_wider_than_srgb (const GstVideoColorimetry *colours)
{
  return colours->transfer == GST_VIDEO_TRANSFER_SMPTE2084 ||
      colours->transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67 ||
      colours->primaries == GST_VIDEO_COLOR_PRIMARIES_BT2020 ||
      colours->primaries == GST_VIDEO_COLOR_PRIMARIES_SMPTEEG432;
}

static Picture *
describe_video_frame (void)
{
  const GstVideoInfo *info = &album.footage->info;
  Picture *about = picture_new ();

  about->number = album.n_written + 1;
  about->has_alpha = album.footage->has_alpha;
  if (info->par_n != info->par_d) {
    about->density[0] = info->par_d;
    about->density[1] = info->par_n;
  }
  if (is_wider_than_srgb (&info->colorimetry)) {
    const guint8 codes[] = { gst_video_color_primaries_to_iso (info->colorimetry.primaries),
      gst_video_transfer_function_to_iso (info->colorimetry.transfer), 0, TRUE };

    picture_add_note (about, (Note){ "cICP" }, codes, sizeof codes);
  }
  return about;
}

static void
drop_notes (Picture *about)
{
  gboolean conceals = album.options->effect->conceals,
           to_png = album.options->output_type == FILE_PNG;
  gboolean described = about->exif != NULL;

  for (guint i = about->notes->len; i-- > 0;) {
    const Note *note = &g_array_index (about->notes, Note, i);

    described |= note->is_descriptive;
    if (conceals && note->is_descriptive)
      g_array_remove_index (about->notes, i);
    else if (note->is_descriptive && to_png != (note->marker == 0))
      report_warning ("Comments and XMP data are not kept between PNG and JPEG.");
    else if (!to_png && g_str_equal (note->chunk, "cICP"))
      report_warning ("HDR and wide colours are not kept: JPEG shows them wrongly. Write a .png.");
  }
  if (conceals && described) {
    g_clear_pointer (&about->exif, g_byte_array_unref);
    report_warning ("Exif data and comments are not kept: they can hold a preview of the picture.");
  }
}

static void
save (const GstVideoFrame *frame, const Picture *about)
{
  const Options *options = album.options;
  g_autofree gchar *name = album.numbered ? sequence_get_name (options->output, about->number)
                                          : g_strdup (options->output);
  g_autofree gchar *path = staging_path (name);
  FILE *file = fopen (path, "wbe");

  if (!file)
    fail ("Cannot write '%s': %s.", name, g_strerror (errno));
  if (options->output_type == FILE_PNG)
    png_save (file, name, frame, about);
  else
    jpeg_save (file, name, frame, about, jpeg_qualities[options->quality]);
  if (fclose (file) != 0)
    fail ("Cannot write '%s': %s.", name, g_strerror (errno));
}

static GstFlowReturn
on_frame (GstAppSink *sink, gpointer data)
{
  g_autoptr (GstSample) sample = gst_app_sink_pull_sample (sink);
  g_autoptr (Picture) about =
      album.footage->stills ? stills_take_pulled (album.footage->stills) : describe_video_frame ();
  GstVideoInfo info;
  GstVideoFrame frame;

  if (!gst_video_info_from_caps (&info, gst_sample_get_caps (sample)) ||
      !gst_video_frame_map (&frame, &info, gst_sample_get_buffer (sample), GST_MAP_READ))
    return GST_FLOW_ERROR;
  drop_notes (about);
  save (&frame, about);
  gst_video_frame_unmap (&frame);
  album.n_written++;
  return GST_FLOW_OK;
}

static gboolean
is_deep (const Footage *footage, FileType type)
{
  return type == FILE_PNG && GST_VIDEO_INFO_COMP_DEPTH (&footage->info, 0) > 8;
}

static const gchar *
choose_formats (const Footage *footage, FileType type)
{
  /* The pictures of a sequence need not be alike, and each keeps its format. */
  if (footage->stills)
    return type == FILE_PNG ? PICTURE_PNG_FORMATS : PICTURE_JPEG_FORMATS;
  if (GST_VIDEO_INFO_IS_GRAY (&footage->info))
    return is_deep (footage, type) ? "GRAY16_BE" : "GRAY8";
  if (is_deep (footage, type))
    return "RGBA64_BE";
  return type == FILE_PNG && footage->has_alpha ? "RGBA" : "RGB";
}

void
album_attach (GstElement *last, Footage *footage, const Options *options)
{
  GstAppSinkCallbacks callbacks = { .new_sample = on_frame };
  GstVideoColorimetry colours = footage->info.colorimetry;
  g_autofree gchar *text = g_strdup_printf (
      "video/x-raw, format={ %s }", choose_formats (footage, options->output_type));
  g_autoptr (GstCaps) caps = gst_caps_from_string (text);
  GstElement *sink;

  album.options = options;
  album.footage = footage;
  album.numbered = sequence_is_pattern (options->output);

  if (!footage->stills) {
    colours.range = GST_VIDEO_COLOR_RANGE_0_255;
    if (!GST_VIDEO_INFO_IS_GRAY (&footage->info))
      colours.matrix = GST_VIDEO_COLOR_MATRIX_RGB;
    caps_set_colorimetry (caps, &colours);
    if (reader_get_tracks (footage->reader)->len > 1)
      report_warning ("Sound and other tracks are not kept: pictures have none.");
  }
  if (options->output_type == FILE_JPEG) {
    losses_check_depth (footage, 8);
    losses_watch_alpha (last, footage, "Write a .png.");
  }
  if (GST_VIDEO_INFO_IS_YUV (&footage->info))
    last = matrix_attach (
        last, &footage->info, &colours, is_deep (footage, options->output_type) ? 16 : 8);

  sink = part_append (part_append (last, PART_CONVERTER), PART_HANDOVER);
  gst_app_sink_set_caps (GST_APP_SINK (sink), caps);
  gst_app_sink_set_callbacks (GST_APP_SINK (sink), &callbacks, NULL, NULL);
}

void
album_check_for_strays (void)
{
  g_autoptr (GArray) numbers = album.numbered ? sequence_list (album.options->output) : NULL;

  if (numbers && numbers->len > album.n_written) {
    report_warning ("%u files from before have names like '%s' too.",
        numbers->len - album.n_written, album.options->output);
  }
}
