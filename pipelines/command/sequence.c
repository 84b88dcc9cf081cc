#include "sequence.h"

#include <string.h>

#include "options.h"

typedef struct {
  gint start, end; /* of the %d */
  gint digits;
} Field;

static gboolean
find_field (const gchar *name, Field *field)
{
  g_autoptr (GRegex) regex = g_regex_new ("%(0[1-9])?d(?=[^/]*$)", G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  *field = (Field){ 0 };
  if (!g_regex_match (regex, name, 0, &match))
    return FALSE;
  g_match_info_fetch_pos (match, 0, &field->start, &field->end);
  field->digits = name[field->start + 1] == '0' ? g_ascii_digit_value (name[field->start + 2]) : 1;
  return TRUE;
}

gboolean
sequence_is_pattern (const gchar *name)
{
  Field field;

  return (file_type_of (name) & FILE_STILL) && find_field (name, &field) &&
      !g_file_test (name, G_FILE_TEST_EXISTS);
}

gchar *
sequence_get_name (const gchar *pattern, guint number)
{
  Field field;

  find_field (pattern, &field);
  return g_strdup_printf (
      "%.*s%0*u%s", field.start, pattern, field.digits, number, pattern + field.end);
}

static gint
compare_numbers (gconstpointer a, gconstpointer b)
{
  return (*(const guint *) a > *(const guint *) b) - (*(const guint *) a < *(const guint *) b);
}

GArray *
sequence_list (const gchar *pattern)
{
  g_autofree gchar *folder_name = g_path_get_dirname (pattern);
  g_autofree gchar *base = g_path_get_basename (pattern);
  g_autoptr (GDir) folder = g_dir_open (folder_name, 0, NULL);
  GArray *numbers = g_array_new (FALSE, FALSE, sizeof (guint));
  const gchar *name;
  Field field;

  find_field (base, &field);
  while (folder && (name = g_dir_read_name (folder))) {
    gssize length = (gssize) strlen (name) - field.start - (gssize) strlen (base + field.end);
    g_autofree gchar *digits = length > 0 ? g_strndup (name + field.start, length) : NULL;
    guint number = digits ? g_ascii_strtoull (digits, NULL, 10) : 0;
    g_autofree gchar *expected = sequence_get_name (base, number);

    if (g_str_equal (name, expected))
      g_array_append_val (numbers, number);
  }
  g_array_sort (numbers, compare_numbers);
  return numbers;
}
