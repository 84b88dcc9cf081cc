/* Reads a table of boxes, as spreadsheets and scripts save one. */

#include <math.h>

#include "cli/redact.h"

#define MAX_MEGABYTES 200
#define MAX_NUMBER 1e8
/* A cell, perhaps in quotes, and then the separator unless the row ends. */
#define CELL "\\G *(?|\"((?:[^\"]++|\"\")*+)\" *|([^%1$c\r\n]*+))(?:(%1$c)|\r\n?|\n|\\z)"

enum {
  AT,
  X,
  Y,
  WIDTH,
  HEIGHT,
  ID,
  FRAME,
  N_COLUMNS
};
static const gchar *const names[] = { "time", "x", "y", "width", "height", "id", "frame" };

typedef struct {
  gchar separator;
  guint line, n_titles;
  guint columns[N_COLUMNS]; /* from 1; 0 if it is not there */
} Table;

/* The text is UTF-16 after that mark, and otherwise any code that extends ASCII. */
static gchar *
read_text (const gchar *path, GError **error)
{
  g_autoptr (GMappedFile) file = g_mapped_file_new (path, FALSE, error);
  gsize size = file ? g_mapped_file_get_length (file) : 0;
  const gchar *bytes = size ? g_mapped_file_get_contents (file) : "";

  if (size > MAX_MEGABYTES << 20)
    return fail_null (error, "It is past the limit of %d MB.", MAX_MEGABYTES);
  if (size > 1 && memcmp (bytes, "\xff\xfe", 2) == 0)
    return g_convert (bytes, size, "UTF-8", "UTF-16", NULL, NULL, error);
  if (memchr (bytes, 0, size))
    return fail_null (error, "It is not text. Save it as CSV.");
  return file ? g_strndup (bytes, size) : NULL;
}

/* Leaves out the empty cells at its end. */
static GPtrArray *
read_row (GMatchInfo *match)
{
  GPtrArray *cells = g_ptr_array_new_with_free_func (g_free);

  for (gboolean more = TRUE; more && g_match_info_matches (match);
       g_match_info_next (match, NULL)) {
    g_ptr_array_add (cells, g_strstrip (g_match_info_fetch (match, 1)));
    more = g_match_info_get_match_count (match) > 2;
  }
  while (cells->len && !*(gchar *) cells->pdata[cells->len - 1])
    g_ptr_array_remove_index (cells, cells->len - 1);
  return cells;
}

/* A frame's number is exact, so it is taken before a time. */
static gboolean
find_columns (Table *self, const GPtrArray *titles, GError **error)
{
  self->n_titles = titles->len;
  for (gint i = 0; i < N_COLUMNS; i++) {
    for (guint k = 0; k < titles->len; k++) {
      if (g_ascii_strcasecmp (titles->pdata[k], names[i]) != 0)
        continue;
      if (self->columns[i])
        return fail (error, "Two columns have the title '%s'.", names[i]);
      self->columns[i] = k + 1;
    }
  }
  self->columns[AT] = self->columns[FRAME] ?: self->columns[AT];
  for (gint i = 0; i < ID; i++) {
    if (!self->columns[i])
      return fail (error, "Line %u has no title '%s'. Write time,x,y,width,height there.",
          self->line, names[i]);
  }
  return TRUE;
}

/* Where commas separate cells, "1,234" may have been a thousand. */
static gboolean
parse_number (const Table *self, const gchar *cell, gboolean is_time, gdouble *number)
{
  g_autofree gchar *text = g_strdelimit (g_strdup (cell), ",", '.');
  gchar *end;
  gint64 time;

  *number = g_ascii_strtod (text, &end);
  if (is_time && *end == ':' && time_parse (text, &time)) {
    *number = time / 1e9;
    return TRUE;
  }
  return end > text && !*end && fabs (*number) < MAX_NUMBER &&
      !(self->separator == ',' && strchr (cell, ',') && matches (cell, "[1-9]\\d?\\d?,\\d{3}"));
}

static gboolean
add_row (const Table *self, const GPtrArray *cells, GArray *boxes, GError **error)
{
  Box box = { .line = self->line };
  gdouble *numbers[] = { &box.at, &box.x, &box.y, &box.width, &box.height };

  if (cells->len > self->n_titles)
    return fail (error, "Line %u has more cells than there are titles.", box.line);
  for (gint i = 0; i <= ID; i++) {
    guint column = self->columns[i];
    const gchar *cell = column && column <= cells->len ? cells->pdata[column - 1] : "";

    if (i == ID)
      box.id = *cell ? g_quark_from_string (cell) : 0;
    else if (!parse_number (self, cell, i == AT && !self->columns[FRAME], numbers[i]))
      return fail (error, "Line %u has '%.40s' in column %u, which is not a plain number.",
          box.line, cell, column);
  }
  g_array_append_val (boxes, box);
  return (box.width >= 1 && box.height >= 1) ||
      fail (error, "Line %u has a box smaller than a pixel. Give sizes in pixels.", box.line);
}

static gint
compare_boxes (gconstpointer a, gconstpointer b)
{
  return FFDIFFSIGN (((const Box *) a)->at, ((const Box *) b)->at);
}

static gboolean
join_tracks (GArray *boxes, GError **error)
{
  g_autoptr (GHashTable) latest = g_hash_table_new (NULL, NULL);

  g_array_sort (boxes, compare_boxes);
  for (guint i = 0; i < boxes->len; i++) {
    Box *box = &g_array_index (boxes, Box, i);
    Box *before = box->id ? g_hash_table_lookup (latest, GUINT_TO_POINTER (box->id)) : NULL;

    if (before && before->at == box->at)
      return fail (error, "Lines %u and %u put one id in two places.", before->line, box->line);
    if (before)
      before->next = box;
    g_hash_table_insert (latest, GUINT_TO_POINTER (box->id), box);
  }
  return TRUE;
}

gboolean
boxes_read (const gchar *path, GArray *boxes, gboolean *by_frame, GError **error)
{
  g_autofree gchar *whole = read_text (path, error);
  const gchar *text = whole;
  Table table = { .line = 1 };

  if (!whole)
    return FALSE;
  /* UTF-8 may start with a mark, and NumPy writes the titles as a comment. */
  for (; *text && strchr ("\xef\xbb\xbf# \r\n", *text); text++)
    table.line += *text == '\n';
  gchar first = text[strcspn (text, ",;\t\r\n")];
  table.separator = strchr ("\r\n", first) ? ' ' : first;
  g_autofree gchar *pattern = g_strdup_printf (CELL, table.separator);
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  for (g_regex_match (regex, text, 0, &match); g_match_info_matches (match); table.line++) {
    g_autoptr (GPtrArray) cells = read_row (match);

    if (!table.n_titles ? !find_columns (&table, cells, error)
                        : cells->len && !add_row (&table, cells, boxes, error))
      return FALSE;
  }
  *by_frame = table.columns[FRAME] > 0;
  return join_tracks (boxes, error);
}
