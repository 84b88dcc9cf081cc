#include "subtitles.h"

#include <string.h>

#include "caps.h"
#include "report.h"

static gboolean
are_substation (const GstCaps *caps)
{
  return caps_are (caps, "application/x-ass") || caps_are (caps, "application/x-ssa");
}

gboolean
subtitles_are_text (const GstCaps *caps)
{
  return caps_are (caps, "text/x-raw") || are_substation (caps);
}

/* Returns whether there was anything to replace. */
static gboolean
replace (GString *text, const gchar *pattern, const gchar *with)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_RAW, 0, NULL);
  g_autofree gchar *result = g_regex_replace_literal (regex, text->str, -1, 0, with, 0, NULL);
  gboolean changed = result && !g_str_equal (result, text->str);

  if (changed)
    g_string_assign (text, result);
  return changed;
}

static void
unescape (GString *text)
{
  static const gchar *const entities[][2] = { { "&lt;", "<" }, { "&gt;", ">" }, { "&quot;", "\"" },
    { "&apos;", "'" }, { "&#39;", "'" }, { "&amp;", "&" } };

  for (guint i = 0; i < G_N_ELEMENTS (entities); i++)
    g_string_replace (text, entities[i][0], entities[i][1], 0);
}

GstBuffer *
subtitle_to_plain_text (GstBuffer *subtitle, const GstCaps *caps, gboolean keep_tags)
{
  const gchar *format = gst_structure_get_string (gst_caps_get_structure (caps, 0), "format");
  g_autoptr (GString) text = g_string_new (NULL);
  gboolean styled = FALSE;
  GstBuffer *plain;

  g_string_set_size (text, gst_buffer_get_size (subtitle));
  gst_buffer_extract (subtitle, 0, text->str, text->len);
  g_string_truncate (text, strlen (text->str));

  if (are_substation (caps)) {
    /* Eight fields of layout come before the words, and braces hold more. */
    replace (text, "^([^,]*,){8}|\\{[^}]*\\}", "");
    replace (text, "\\\\[Nn]", "\n");
    replace (text, "\\\\h", " ");
    styled = TRUE;
  } else if (g_strcmp0 (format, "pango-markup") == 0) {
    unescape (text);
    styled = !keep_tags && replace (text, "</?([bius]|font|span)( [^>]*)?>", "");
  }
  if (styled)
    report_warning ("The subtitles' styles are not kept, only their words.");

  plain = gst_buffer_new_memdup (text->str, text->len);
  gst_buffer_copy_into (plain, subtitle, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  return plain;
}
