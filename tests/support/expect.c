#include "tests/support/expect.h"

#include <string.h>

gboolean
expect (gboolean holds, const gchar *format, ...)
{
  if (holds)
    return TRUE;

  va_list arguments;
  va_start (arguments, format);
  g_autofree gchar *message = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_test_message ("FAILED %s: %s", g_test_get_path (), message);
  g_test_fail ();
  return FALSE;
}

gboolean
expect_mention (const gchar *text, const gchar *words)
{
  if (!text)
    return expect (FALSE, "there is no message about \"%s\"", words);

  g_autofree gchar *lower_text = g_ascii_strdown (text, -1);
  g_autofree gchar *lower_words = g_ascii_strdown (words, -1);
  return expect (
      strstr (lower_text, lower_words) != NULL, "\"%s\" does not mention \"%s\"", text, words);
}
