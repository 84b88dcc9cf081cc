#include <libavutil/timecode.h>

#include "media/video.h"

#define HANDLER "handler_name"
/* Tags that describe the old file's making or its coding. */
#define STALE \
  "major_brand|minor_version|compatible_brands|encoder(_options)?|software|vendor_id|" HANDLER "|" \
  "rotate|alpha_mode|stereo_mode|timecode|(duration|bps|number_of_.*|_statistics_.*)(-\\w+)?"
/* Those that FFmpeg writes in iTunes's form or in QuickTime's, which most programs read. */
#define IN_BOTH "title|artist|album|date|comment|genre|copyright|keywords|location.*|creation_time"
#define IN_MOV IN_BOTH "|author|make|model"
#define IN_MP4 \
  IN_BOTH "|album_artist|composer|grouping|lyrics|description|synopsis|show|episode_.*|network|" \
          "season_number|media_type|hd_video|gapless_playback|compilation|track|disc"

static void
copy_tags (AVDictionary **to, const AVDictionary *from, const Request *request)
{
  for (const AVDictionaryEntry *tag = NULL;
       (tag = av_dict_get (from, "", tag, AV_DICT_IGNORE_SUFFIX));) {
    if (!matches (tag->key, STALE) &&
        (g_str_equal (tag->key, "language") || request_keeps (request, "tags")))
      av_must (av_dict_set (to, tag->key, tag->value, 0));
  }
}

void
tags_copy_track (Track *track)
{
  const Request *request = track->output->request;
  const gchar *handler = tag_get (track->in->metadata, HANDLER);

  track->out->disposition = track->in->disposition;
  /* Players must choose the filtered pictures, even if the others are larger. */
  if (track->in == track->output->source->demuxer->video)
    track->out->disposition |= AV_DISPOSITION_DEFAULT;
  else if (track->in->codecpar->codec_type == AVMEDIA_TYPE_VIDEO)
    track->out->disposition &= ~AV_DISPOSITION_DEFAULT;
  copy_tags (&track->out->metadata, track->in->metadata, request);
  languages_correct (track);
  /* FFmpeg reads the title of an MP4's track under another name than it writes. */
  if (*tag_get (track->out->metadata, "name") && !*tag_get (track->out->metadata, "title"))
    av_must (
        av_dict_set (&track->out->metadata, "title", tag_get (track->in->metadata, "name"), 0));
  /* Programs find a camera's data by this name. */
  if (*handler && request->type & FILE_ISO && !request->conceals)
    av_must (av_dict_set (&track->out->metadata, HANDLER, handler, 0));
}

static void
copy_time_code (Track *video, const AVFormatContext *in)
{
  const Request *request = video->output->request;
  const gchar *code = tag_get (in->metadata, "timecode");
  AVRational rate = video->output->source->rate;
  gchar text[AV_TIMECODE_STR_SIZE];
  AVTimecode start;

  for (guint i = 0; i < in->nb_streams && !*code; i++)
    code = tag_get (in->streams[i]->metadata, "timecode");
  if (!*code || !request_keeps (request, "tags"))
    return;
  if (av_ok (av_timecode_init_from_string (&start, rate, code, NULL), NULL)) {
    av_timecode_make_string (
        &start, text, av_rescale_q_rnd (request->start, NANOSECONDS, av_inv_q (rate), AV_ROUND_UP));
    av_must (av_dict_set (&video->out->metadata, "timecode", text, 0));
  } else {
    g_message ("The time code %s is not kept: it does not fit the frame rate.", code);
  }
}

static void
copy_chapters (AVFormatContext *out, const Demuxer *in)
{
  for (guint i = 0; i < in->file->nb_chapters && request_keeps (in->request, "chapters"); i++) {
    const AVChapter *own = in->file->chapters[i];
    gint64 start = av_rescale_q (own->start, own->time_base, NANOSECONDS) + in->offset;
    gint64 end = MAX (av_rescale_q (own->end, own->time_base, NANOSECONDS) + in->offset, start);
    AVChapter part = { own->id, NANOSECONDS, MAX (start, 0), MIN (end, in->request->duration) };

    /* An editor's marker ends where it starts. */
    if (start < in->request->duration && (start >= 0 || end > 0)) {
      AVChapter *chapter = av_need (av_memdup (&part, sizeof part));

      av_must (av_dict_copy (&chapter->metadata, own->metadata, 0));
      av_must (av_dynarray_add_nofree (&out->chapters, (gint *) &out->nb_chapters, chapter));
    }
  }
}

/* MP4 has either the usual tags and a cover, or tags of any name, such as a phone writes. */
static void
choose_tag_form (AVFormatContext *out, const AVFormatContext *in, FileType type)
{
  gboolean any_name = IS_MP4 (in->iformat);
  g_autoptr (GString) others = g_string_new (NULL);

  for (guint i = 0; i < out->nb_streams; i++)
    any_name &= !(out->streams[i]->disposition & AV_DISPOSITION_ATTACHED_PIC);
  for (const AVDictionaryEntry *tag = NULL;
       (tag = av_dict_get (out->metadata, "", tag, AV_DICT_IGNORE_SUFFIX));) {
    if (!matches (tag->key, type == FILE_MP4 ? IN_MP4 : IN_MOV))
      g_string_append_printf (others, ", %s", tag->key);
  }
  if (others->len && any_name)
    av_must (av_opt_set (out->priv_data, "movflags", "+use_metadata_tags", 0));
  else if (others->len)
    g_message ("These tags are not kept, as a .mkv would keep them: %s.", others->str + 2);
}

void
tags_copy_file (Track *video)
{
  const Demuxer *in = video->output->source->demuxer;
  AVFormatContext *out = video->file;

  copy_tags (&out->metadata, in->file->metadata, in->request);
  const gchar *place = tag_get (out->metadata, "com.apple.quicktime.location.ISO6709");
  if (*place)
    av_must (av_dict_set (&out->metadata, "location", place, 0));
  copy_time_code (video, in->file);
  copy_chapters (out, in);
  if (video->output->request->type & FILE_ISO)
    choose_tag_form (out, in->file, video->output->request->type);
}
