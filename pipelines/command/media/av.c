#include "media/av.h"

/* The first error that this thread has logged since av_ok(), which says more than the code that was
 * returned. */
static _Thread_local gchar complaint[256];

void
av_log_to_gstreamer (void *source, int level, const char *format, va_list arguments)
{
  AVFormatContext *file = source;
  gchar line[sizeof complaint];

  if (level > AV_LOG_ERROR || g_vsnprintf (line, sizeof line, format, arguments) < 0)
    return;
  GST_INFO ("FFmpeg: %s", line);
  if (!*complaint)
    g_strlcpy (complaint, g_strchomp (line), sizeof complaint);
  if (file && file->av_class == avformat_get_class () && file->opaque &&
      *(gint64 *) file->opaque < 0)
    *(gint64 *) file->opaque = avio_tell (file->pb);
}

gboolean
av_ok (gint result, GError **error)
{
  gboolean ok = result >= 0 ||
      fail (error, *complaint ? "%s (%s)." : "%s.%s", av_err2str (result), complaint);

  *complaint = '\0';
  return ok;
}

void
av_must (gint result)
{
  if (result < 0)
    g_error ("%s.", av_err2str (result));
}

gpointer
av_need (gpointer allocated)
{
  av_must (allocated ? 0 : AVERROR (ENOMEM));
  return allocated;
}

const gchar *
tag_get (const AVDictionary *tags, const gchar *key)
{
  const AVDictionaryEntry *tag = av_dict_get (tags, key, NULL, 0);

  return tag ? tag->value : "";
}

enum AVPixelFormat
format_yuv (gboolean across, gboolean down, gint depth, gboolean alpha)
{
  const gchar *chroma = !across ? "444" : down ? "420" : "422";
  const gchar *bits = depth <= 8 ? "" : depth <= 10 ? "10" : depth <= 12 && !alpha ? "12" : "16";
  g_autofree gchar *name = g_strconcat (alpha ? "yuva" : "yuv", chroma, "p", bits, NULL);

  return av_get_pix_fmt (name);
}
