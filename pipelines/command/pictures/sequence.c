#include "pictures/pictures.h"

typedef struct {
  Source parent;
  GArray *numbers;
  guint first, index;
} Sequence;

static gboolean
find_field (const gchar *name, gint *start, gint *end)
{
  /* Not the start of a word, as in "50%discount", nor an escape such as "%d0". */
  g_autoptr (GRegex) regex =
      g_regex_new ("%(0[1-9]d|d(?![[:alnum:]]))(?=[^/]*$)", G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  return g_regex_match (regex, name, 0, &match) && g_match_info_fetch_pos (match, 0, start, end);
}

gboolean
sequence_is_pattern (const gchar *name)
{
  return find_field (name, NULL, NULL) && !(file_type_of (name) & FILE_VIDEO) &&
      !g_file_test (name, G_FILE_TEST_EXISTS);
}

gboolean
sequence_resembles_pattern (const gchar *name)
{
  return matches (name, ".*%(?-i:d)[^/]*\\.(png|jpe?g)") && !g_file_test (name, G_FILE_TEST_EXISTS);
}

gchar *
sequence_get_name (const gchar *pattern, guint number)
{
  gint start = 0, end = 0;

  find_field (pattern, &start, &end);
  return g_strdup_printf ("%.*s%0*u%s", start, pattern,
      MAX (g_ascii_digit_value (pattern[end - 2]), 1), number, pattern + end);
}

static gint
compare_numbers (gconstpointer a, gconstpointer b)
{
  return FFDIFFSIGN (*(const guint *) a, *(const guint *) b);
}

GArray *
sequence_list (const gchar *pattern)
{
  g_autofree gchar *place = g_path_get_dirname (pattern), *base = g_path_get_basename (pattern);
  g_autoptr (GDir) folder = g_dir_open (place, 0, NULL);
  GArray *numbers = g_array_new (FALSE, FALSE, sizeof (guint));
  gint start = 0, end = 0;

  find_field (base, &start, &end);
  for (const gchar *name; folder && (name = g_dir_read_name (folder));) {
    gssize length = (gssize) strlen (name) - start - (gssize) strlen (base + end);
    g_autofree gchar *digits = length > 0 ? g_strndup (name + start, length) : NULL;
    guint number = digits ? g_ascii_strtoull (digits, NULL, 10) : 0;
    g_autofree gchar *expected = sequence_get_name (base, number);

    if (g_str_equal (name, expected))
      g_array_append_val (numbers, number);
  }
  g_array_sort (numbers, compare_numbers);
  return numbers;
}

static AVFrame *
sequence_read (Source *source, GError **error)
{
  Sequence *self = (Sequence *) source;
  AVRational step = av_inv_q (source->rate);
  gint64 time = av_rescale_q (self->index - self->first, step, NANOSECONDS);

  if (self->index >= self->numbers->len || time >= source->request.duration)
    return NULL;

  Request whole = source->request;
  whole.start = 0;
  whole.software = TRUE;
  guint number = g_array_index (self->numbers, guint, self->index++);
  g_autofree gchar *path = sequence_get_name (source->path, number);
  g_autoptr (Source) file = file_open (path, &whole, error);
  AVFrame *frame = file ? file->read (file, error) : NULL;
  if (!frame)
    return *error ? NULL : fail_null (error, "'%s' holds no picture.", path);
  if (file->is_animation)
    g_message ("Only the first frame of each file of '%s' is taken.", source->path);
  source->is_at_end = self->index == self->numbers->len;
  frame->pts = time;
  av_must (av_dict_set_int (&frame->metadata, "number", number, 0));
  FRAME_DURATION (frame) = av_rescale_q (1, step, NANOSECONDS);
  return frame;
}

static void
sequence_clear (Sequence *self)
{
  g_array_unref (self->numbers);
}

Source *
source_open (const gchar *name, const Request *request, GError **error)
{
  if (!sequence_is_pattern (name))
    return sequence_resembles_pattern (name)
        ? fail_null (error, "There is no such file. " NOT_NUMBERED, name)
        : file_open (name, request, error);

  g_autoptr (GArray) list = sequence_list (name);
  const guint *numbers = (const guint *) list->data;
  if (list->len == 0)
    return fail_null (
        error, "Cannot read '%s': no file has such a name, with a number for the %%d.", name);
  for (guint i = 1; i < list->len && numbers[i - 1] == numbers[0] + i - 1; i++) {
    if (numbers[i] != numbers[i - 1] + 1)
      g_message ("'%s' has gaps: after %u comes %u.", name, numbers[i - 1], numbers[i]);
  }

  /* As in a video, the first is the one at or after --start. */
  AVRational step = av_inv_q (request->rate);
  gint64 first =
      MIN (list->len, av_rescale_q_rnd (request->start - 1000, NANOSECONDS, step, AV_ROUND_UP));
  Source parent = { sequence_read, (GDestroyNotify) sequence_clear, name, *request,
    av_rescale_q (first, step, NANOSECONDS), NULL, request->rate, step,
    av_rescale_q (list->len - first, step, NANOSECONDS) };
  Sequence *self = g_new (Sequence, 1);
  *self = (Sequence){ parent, g_steal_pointer (&list), first, first };
  return &self->parent;
}
