#include "metadata.h"

#include <string.h>

#include "iso.h"
#include "matroska.h"
#include "parts.h"
#include "report.h"

#define TIME_CODE_KEY "TIMECODE="

/* What every muxer here writes. */
static const gchar *const portable_tags[] = { GST_TAG_TITLE, GST_TAG_ARTIST, GST_TAG_ALBUM,
  GST_TAG_COMMENT, GST_TAG_DATE, GST_TAG_COPYRIGHT, GST_TAG_COMPOSER, GST_TAG_PERFORMER,
  GST_TAG_GENRE, NULL };

/* Tags that are kept in another way, or that told how the old file was made. */
static gboolean
is_no_loss (const gchar *name)
{
  return g_regex_match_simple ("^(datetime|image-orientation|timecode|duration|language-code|"
                               "application-name|handler_name|vendor_id|(major|compatible)_brands?|"
                               "minor_version)$|^(private|container|encod)|(codec|bitrate)$",
      name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static void
name_lost_tag (GString *lost, const GstTagList *tags, const gchar *tag)
{
  for (guint i = 0; i < gst_tag_list_get_tag_size (tags, tag); i++) {
    g_autofree gchar *name = NULL;

    /* Tags that GStreamer has no name for are "KEY=value". */
    if (g_str_equal (tag, GST_TAG_EXTENDED_COMMENT) &&
        gst_tag_list_get_string_index (tags, tag, i, &name))
      name[strcspn (name, "=")] = '\0';
    else if (i == 0)
      name = g_strdup (tag);
    if (name && !is_no_loss (name))
      g_string_append_printf (lost, "%s%s", lost->len ? ", " : "", name);
  }
}

static void
carry_tags (const GstTagList *tags, GstElement *muxer)
{
  g_autoptr (GString) lost = g_string_new (NULL);

  for (gint i = 0; i < gst_tag_list_n_tags (tags); i++) {
    const gchar *tag = gst_tag_list_nth_tag_name (tags, i);

    if (g_strv_contains (portable_tags, tag))
      gst_tag_setter_add_tag_value (GST_TAG_SETTER (muxer), GST_TAG_MERGE_REPLACE, tag,
          gst_tag_list_get_value_index (tags, tag, 0));
    else
      name_lost_tag (lost, tags, tag);
  }
  if (gst_tag_setter_get_tag_list (GST_TAG_SETTER (muxer)))
    matroska_guard_tags (muxer, gst_tag_setter_get_tag_list (GST_TAG_SETTER (muxer)));
  if (lost->len)
    report_warning ("These tags and attachments are not kept: %s.", lost->str);
}

static GDateTime *
find_date (const Input *input, const GstTagList *tags)
{
  g_autoptr (GstDateTime) tagged = NULL;
  GDateTime *date = iso_get_date (input);

  if (!date && gst_tag_list_get_date_time (tags, GST_TAG_DATE_TIME, &tagged) &&
      gst_date_time_has_second (tagged))
    date = gst_date_time_to_g_date_time (tagged);
  return date;
}

/* FFmpeg writes a Matroska file's time code as a tag. */
static GstVideoTimeCode *
find_tagged_time_code (const GstTagList *tags, const GstVideoInfo *info)
{
  const gchar *text;

  for (guint i = 0; gst_tag_list_peek_string_index (tags, GST_TAG_EXTENDED_COMMENT, i, &text);
       i++) {
    GstVideoTimeCode *code = g_ascii_strncasecmp (text, TIME_CODE_KEY, strlen (TIME_CODE_KEY)) == 0
        ? gst_video_time_code_new_from_string (text + strlen (TIME_CODE_KEY))
        : NULL;

    if (!code)
      continue;
    code->config.fps_n = info->fps_n;
    code->config.fps_d = info->fps_d;
    if (strchr (text, ';'))
      code->config.flags |= GST_VIDEO_TIME_CODE_FLAGS_DROP_FRAME;
    return code;
  }
  return NULL;
}

/* qtmux would start a track of time code from any that the stream itself has. */
static GstPadProbeReturn
stamp_time_code (GstPad *pad, GstPadProbeInfo *probe, gpointer code)
{
  GstBuffer *packet = probe->data = gst_buffer_make_writable (probe->data);
  GstVideoTimeCodeMeta *meta;

  while ((meta = gst_buffer_get_video_time_code_meta (packet)))
    gst_buffer_remove_meta (packet, &meta->meta);
  gst_buffer_add_video_time_code_meta (packet, code);
  return GST_PAD_PROBE_OK;
}

static void
carry_time_code (const Footage *footage, const GstTagList *tags, const Options *options,
    GstElement *muxer, GstElement *packets)
{
  g_autoptr (GstTagList) own = reader_get_tags (footage->reader, GST_TAG_SCOPE_STREAM);
  g_autoptr (GstPad) pad = gst_element_get_static_pad (packets, "src");
  GstVideoTimeCode *code = iso_get_time_code (footage->input);

  gst_tag_list_insert (own, tags, GST_TAG_MERGE_APPEND);
  if (!code)
    code = find_tagged_time_code (own, &footage->info);
  if (!code)
    return;

  if (!(options->output_type & FILE_ISO) || !gst_video_time_code_is_valid (code)) {
    g_autofree gchar *text = gst_video_time_code_to_string (code);

    report_warning (
        "The time code %s is not kept: GStreamer writes one only in .mp4 and .mov.", text);
    gst_video_time_code_free (code);
    return;
  }
  gst_video_time_code_add_frames (code,
      gst_util_uint64_scale (options->start, code->config.fps_n, GST_SECOND * code->config.fps_d));
  g_object_set (muxer, "force-create-timecode-trak", TRUE, NULL);
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, stamp_time_code, code,
      (GDestroyNotify) gst_video_time_code_free);
}

static gboolean
has_chapter_track (const Input *input)
{
  Box rest = input->moov, track;

  while (box_next (&rest, &track)) {
    if (box_find (track, "tref/chap").start)
      return TRUE;
  }
  return FALSE;
}

static void
carry_chapters (
    const Footage *footage, const Options *options, GstElement *muxer, gboolean keeps_user_data)
{
  GstToc *chapters = reader_get_chapters (footage->reader);
  gboolean in_user_data = box_find (footage->input->moov, "udta/chpl").start != NULL;

  if (chapters && options->output_type == FILE_MKV && options_take_all (options))
    gst_toc_setter_set_toc (GST_TOC_SETTER (muxer), chapters);
  else if (in_user_data ? !keeps_user_data : chapters || has_chapter_track (footage->input))
    report_warning ("The chapters are not kept.");
  if (chapters)
    gst_toc_unref (chapters);
}

void
metadata_carry (const Footage *footage, const Options *options, GstElement *muxer,
    GstElement *packets, Amendments *amendments)
{
  const Input *input = footage->input;
  g_autoptr (GstTagList) tags = reader_get_tags (footage->reader, GST_TAG_SCOPE_GLOBAL);
  gboolean is_iso = options->output_type & FILE_ISO;
  /* It may hold a picture from the video, and chapters that count from the old start. */
  gboolean keeps_user_data = is_iso && input->moov.start && !options->effect->conceals &&
      (options_take_all (options) || !box_find (input->moov, "udta/chpl").start);

  if (keeps_user_data)
    amendments->user_data = input->moov;
  else
    carry_tags (tags, muxer);

  amendments->date = find_date (input, tags);
  matroska_guard_hdr (muxer, footage->caps);
  if (!is_iso)
    g_object_set (muxer, "creation-time", amendments->date, NULL);
  carry_time_code (footage, tags, options, muxer, packets);
  carry_chapters (footage, options, muxer, keeps_user_data);
}
