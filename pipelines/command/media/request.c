#include "media/request.h"

GST_DEBUG_CATEGORY (command_debug);
struct Progress progress;
const gchar *const keep_names[] = { "tags", "subtitles", "chapters", NULL };

gboolean
request_keeps (const Request *request, Keep what)
{
  if (!request->conceals || request->keeps[what])
    return TRUE;
  g_message ("The %s are not kept: they could tell what is hidden. --keep=%s keeps them.",
      keep_names[what], keep_names[what]);
  return FALSE;
}

gboolean
matches (const gchar *text, const gchar *pattern)
{
  g_autofree gchar *whole = g_strdup_printf ("(?is)\\A(%s)\\z", pattern);

  return g_regex_match_simple (whole, text, G_REGEX_RAW, 0);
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
