#include "media/request.h"

#include <math.h>

GST_DEBUG_CATEGORY (command_debug);
struct Progress progress;

gboolean
request_keeps (const Request *request, const gchar *what)
{
  if (!request->conceals || strstr (request->keeps->str, what))
    return TRUE;
  g_message (
      "The %1$s are not kept: they could tell what is hidden. --keep=%1$s keeps them.", what);
  return FALSE;
}

gboolean
matches (const gchar *text, const gchar *pattern)
{
  g_autofree gchar *whole = g_strdup_printf ("(?is)\\A(%s)\\z", pattern);

  return g_regex_match_simple (whole, text, G_REGEX_RAW, 0);
}

gboolean
time_parse (const gchar *text, gint64 *time)
{
  g_auto (GStrv) parts = g_strsplit (text, ":", -1);
  gdouble seconds = 0;

  if (!matches (text, "(\\d{1,3}:){0,2}(\\d{1,7}(\\.\\d*)?|\\.\\d+)"))
    return FALSE;
  for (gchar **part = parts; *part; part++)
    seconds = seconds * 60 + g_ascii_strtod (*part, NULL);
  *time = llround (seconds * GST_SECOND);
  return TRUE;
}

gdouble
span_weigh (const Span *self, gint64 time, gint64 duration)
{
  /* A microsecond allows for rounding. */
  if (self->conceals && time + duration - 1000 > self->from)
    time = MAX (time, self->from);
  gint64 depth = MIN (time + 1000 - self->from, self->to - 1000 - time);

  return self->to ? CLAMP (depth / (self->fade + 1.0), 0, 1) : 1;
}

FileType
file_type_of (const gchar *name)
{
  /* In the order of the flags. */
  static const gchar *const suffixes[] = { "mp4|m4v", "mov", "mkv", "webm", "apng", "exr", "png",
    "jpe?g", "tiff?", "webp" };

  for (guint i = 0; strchr (name, '.') && i < G_N_ELEMENTS (suffixes); i++) {
    if (matches (strrchr (name, '.') + 1, suffixes[i]))
      return 1 << i;
  }
  return 0;
}
