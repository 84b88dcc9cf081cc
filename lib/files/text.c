/* The text is walked twice: to check and measure it, and then, if it is within the limits, to
 * store its values. */
#include "lib/files/text.h"

#include <math.h>
#include <string.h>

#include "lib/bounds.h"
#include "lib/files/dialect.h"

#define MAX_DEPTH 3
#define MAX_CELLS 65536 /* a spreadsheet may save all its empty columns */
#define NUMPY_LINE_WIDTH 75
#define NUMPY_NUMBER_WIDTH 18

typedef struct {
  guint64 length;
  guint line;
  guint64 cell;     /* delimiters so far */
  guint64 tab_cell; /* tabs so far */
  guint64 places;   /* the sum of the numbers' cells, which shows an empty cell in an odd place */
  gboolean delimited, blank_separated, spaced;
  guint gap; /* delimiters since the last number */
} Row;

typedef struct {
  const GcfDialect *dialect;
  gboolean typed;
  GcfLexer lexer;
  GPtrArray *slices; /* NULL while measuring */
  GcfExtent extent;  /* the slices so far, and the size of the first */
  guint64 n_rows;    /* so far in this slice */
  Row row, first_row;
  gboolean open_ended;      /* in a table, every row so far ends with a delimiter */
  gint depth, number_depth; /* of brackets: now, and around every number */
} Parser;

static gboolean
refuse_empty_cell (guint line, GError **error)
{
  return gcf_refuse (error,
      "On line %u, a cell is empty. Put a number in every cell, and remove any labels of rows "
      "and columns.",
      line);
}

static gboolean
end_row (Parser *parser, GError **error)
{
  Row row = parser->row;
  const Row *first = &parser->first_row;

  parser->row = (Row){ 0 };
  if (row.length == 0)
    return TRUE;
  if (first->length == 0)
    parser->first_row = row;
  parser->n_rows++;
  parser->open_ended &= row.gap > 0;
  if (!gcf_taps_check_size (row.length, parser->n_rows, error)) {
    g_prefix_error (error, "Up to line %u: ", row.line);
    return FALSE;
  }

  /* Spaces and brackets are laid out for the eye, not in cells. */
  gboolean in_cells = !parser->dialect->bracketed && (row.cell > 0 || !row.spaced) &&
      (first->cell > 0 || !first->spaced);
  if (in_cells && row.length == first->length + 1 && first->delimited &&
      first->cell - first->gap == first->length)
    return refuse_empty_cell (first->line, error);
  if (row.length != first->length)
    return gcf_refuse (error,
        "On line %u, a row has length %" G_GUINT64_FORMAT ", but the first row, on line %u, has "
        "%" G_GUINT64_FORMAT ". Make all rows the same length.",
        row.line, row.length, first->line, first->length);
  if (in_cells && row.places != first->places)
    return refuse_empty_cell (row.places > first->places ? row.line : first->line, error);
  return TRUE;
}

static gboolean
end_slice (Parser *parser, guint line, GError **error)
{
  GcfExtent *extent = &parser->extent;

  if (!end_row (parser, error))
    return FALSE;
  if (parser->n_rows == 0)
    return gcf_refuse (
        error, "On line %u, a slice is empty. Write \"|\" only between slices.", line);
  if (extent->n_slices == 0) {
    extent->width = parser->first_row.length;
    extent->height = parser->n_rows;
  }
  if (parser->n_rows != extent->height)
    return gcf_refuse (error,
        "On line %u, a slice ends after %" G_GUINT64_FORMAT " rows, but the first has "
        "%" G_GUINT64_FORMAT ". Make all slices the same size.",
        line, parser->n_rows, extent->height);
  if (parser->open_ended && extent->height > 1 &&
      (extent->width < extent->height ||
          (extent->width > extent->height && extent->width % 2 == 0)))
    return gcf_refuse (error, "Up to line %u, the last column is empty. Fill or remove it.", line);
  extent->n_slices++;
  parser->n_rows = 0;
  return gcf_extent_check (*extent, error);
}

static gboolean
check_separator (Parser *parser, const GcfToken *token, GError **error)
{
  Row *row = &parser->row;

  if (row->length == 0) {
    row->line = token->line;
    return TRUE;
  }
  if (row->gap > 1)
    return refuse_empty_cell (token->line, error);

  row->delimited |= row->gap == 1;
  row->blank_separated |= row->gap == 0;
  if (row->blank_separated && (row->delimited || parser->dialect->semicolon_cells))
    return gcf_refuse (error,
        "On line %u, some numbers are separated by blanks and others by %s. Use one separator, "
        "and none inside a number.",
        token->line, parser->dialect->semicolon_cells ? "semicolons" : "commas");
  return TRUE;
}

static gboolean
take_number (Parser *parser, const GcfToken *token, GError **error)
{
  Row *row = &parser->row;

  if (parser->first_row.length == 0 && row->length == 0)
    parser->number_depth = parser->depth;
  if (parser->depth != parser->number_depth)
    return gcf_token_refuse (
        token, "is not inside as many brackets as the first number. Check the brackets.", error);
  if (!check_separator (parser, token, error))
    return FALSE;

  if (parser->slices) {
    gdouble value = gcf_token_value (token);
    if (!isfinite (value))
      return gcf_token_refuse (token, "is not a finite number. Correct it.", error);

    const GcfTaps *taps = g_ptr_array_index (parser->slices, parser->extent.n_slices);
    gcf_taps_row (taps, 0, (gint) parser->n_rows)[row->length] = value;
  }

  row->spaced |= token->space_before;
  row->tab_cell += parser->typed ? 0 : token->tabs_before;
  row->places += row->cell ? row->cell : row->tab_cell;
  row->gap = 0;
  return ++row->length <= GCF_MAX_KERNEL_SIDE || end_row (parser, error);
}

static gboolean
refuse_word (const GcfToken *token, GError **error)
{
  if (g_str_has_prefix (token->start, "...") || g_str_has_prefix (token->start, "…"))
    return gcf_token_refuse (token,
        "stands for numbers that were left out. Save the whole array, with numpy.save() for "
        "example.",
        error);
  return gcf_token_refuse (
      token, "is not a finite number. Correct it or, for a comment, put \"#\" before it.", error);
}

/* Steps over the rest of a call after its array: ")" or ", dtype=float32)". */
static gboolean
leave_call (Parser *parser, GError **error)
{
  const gchar *at = parser->lexer.at;
  const gchar *argument = at + strspn (at, ", \t\n");
  guint line = parser->lexer.line;

  for (gint depth = 1; depth > 0; at++) {
    if (!*at || g_ascii_isdigit (*argument) ||
        (!g_ascii_isalnum (*at) && !strchr (" \t\n,=._'\"<>:()", *at)))
      return gcf_refuse (
          error, "On line %u, no \")\" follows the array. Paste it whole, and alone.", line);
    depth += (*at == '(') - (*at == ')');
    parser->lexer.line += *at == '\n';
  }
  parser->lexer.at = at;
  return TRUE;
}

static gboolean
open_bracket (Parser *parser, const GcfToken *token, GError **error)
{
  if (!parser->dialect->bracketed || parser->row.length > 0 || parser->depth == MAX_DEPTH)
    return gcf_token_refuse (token, "is out of place. Check the brackets.", error);
  parser->depth++;
  parser->row = (Row){ 0 };
  return TRUE;
}

static gboolean
close_bracket (Parser *parser, const GcfToken *token, GError **error)
{
  if (parser->depth == 0)
    return gcf_token_refuse (token, "closes nothing. Check the brackets.", error);
  if (parser->depth == parser->number_depth && parser->depth > 1 && parser->row.length == 0)
    return gcf_token_refuse (token, "closes an empty row. Make all rows the same length.", error);

  parser->depth--;
  if (parser->number_depth == MAX_DEPTH && parser->depth == 1)
    return end_slice (parser, token->line, error);
  if (!end_row (parser, error))
    return FALSE;
  return parser->depth > 0 || !parser->dialect->in_call || leave_call (parser, error);
}

/* NumPy wraps long rows, while in MATLAB's single brackets a line is a row. */
static gboolean
take_newline (Parser *parser, const GcfToken *token, GError **error)
{
  gssize width = token->start - parser->dialect->start.at;

  if (parser->depth > 1 || parser->dialect->in_call)
    return TRUE;
  if (parser->depth == 1 && token->line == parser->dialect->start.line &&
      parser->row.blank_separated && width > NUMPY_LINE_WIDTH - NUMPY_NUMBER_WIDTH &&
      width <= NUMPY_LINE_WIDTH)
    return gcf_refuse (error,
        "On line %u, the row could end or be wrapped. End it with \";\", or write it on one line.",
        token->line);
  return end_row (parser, error);
}

static gboolean
take_token (Parser *parser, const GcfToken *token, GError **error)
{
  const GcfDialect *dialect = parser->dialect;

  switch (token->kind) {
    case GCF_TOKEN_NUMBER:
      return take_number (parser, token, error);
    case GCF_TOKEN_COMMA:
      if (dialect->semicolon_cells)
        return gcf_token_refuse (token,
            "is not between digits, and semicolons separate the cells. Use one separator.", error);
      break;
    case GCF_TOKEN_SEMICOLON:
      if (parser->depth > 1 && parser->row.length > 0)
        return gcf_token_refuse (
            token, "is inside inner brackets. Write the rows in one pair of brackets.", error);
      if (!dialect->semicolon_cells)
        return end_row (parser, error);
      break;
    case GCF_TOKEN_NEWLINE:
      return take_newline (parser, token, error);
    case GCF_TOKEN_BAR:
      return end_slice (parser, token->line, error);
    case GCF_TOKEN_OPEN:
      return open_bracket (parser, token, error);
    case GCF_TOKEN_CLOSE:
      return close_bracket (parser, token, error);
    default:
      return refuse_word (token, error);
  }
  parser->row.gap++;
  return ++parser->row.cell < MAX_CELLS || refuse_empty_cell (token->line, error);
}

static gboolean
walk (Parser *parser, GError **error)
{
  guint last_line = 1;

  for (GcfToken token = gcf_lexer_next (&parser->lexer); token.kind != GCF_TOKEN_END;
       token = gcf_lexer_next (&parser->lexer)) {
    if (!take_token (parser, &token, error))
      return FALSE;
    if (token.kind != GCF_TOKEN_NEWLINE)
      last_line = token.line;
  }
  if (parser->depth > 0)
    return gcf_refuse (
        error, "On line %u, the text ends inside brackets. Paste the whole array.", last_line);
  return end_row (parser, error) && (parser->n_rows == 0 || end_slice (parser, last_line, error));
}

/* Numbered rows or columns count along an edge, but so may a square kernel of whole numbers. */
static gboolean
check_labels (const GcfTaps *taps, gboolean row, const Row *first, GError **error)
{
  const gint length = row ? taps->width : taps->height, depth = row ? taps->height : taps->width;
  gboolean counts = length > 1 && depth > 1 && (taps->values[0] == 0 || taps->values[0] == 1);
  gboolean doubtful = length > 2 && length != depth && (first->delimited || !first->spaced);

  for (gint i = 1; counts && i < length; i++)
    counts = taps->values[(gsize) i * (row ? 1 : taps->width)] == taps->values[0] + i;
  for (gsize i = 0; counts && !doubtful && i < gcf_taps_plane_size (taps); i++)
    doubtful = taps->values[i] != rint (taps->values[i]);
  return !counts || !doubtful ||
      gcf_refuse (error,
          "From line %u, the first %s counts up like labels. Remove it or, if it holds taps, put "
          "the kernel in brackets.",
          first->line, row ? "row" : "column");
}

/* pandas and R leave no doubt: their labels meet in an empty corner. */
static gchar *
erase_labels (gchar *text)
{
  gchar *at = text + strspn (text, " \n");

  if (!g_regex_match_simple ("\\A(?:([,;\t]) ?0\\g{1} ?1|\"\",\").*\n", at, G_REGEX_RAW, 0))
    return text;
  for (*at = '#'; (at = strchr (at, '\n')) && *++at;)
    memset (at, ' ', MIN (strcspn (at, ",;\t") + 1, strcspn (at, "\n")));
  return text;
}

GPtrArray *
gcf_parse_text (gchar *text, gsize size, gboolean typed, GError **error)
{
  GcfDialect dialect;

  if (!gcf_lexer_prepare (text, size, error) ||
      !gcf_dialect_detect (erase_labels (text), typed, &dialect, error))
    return NULL;

  const gboolean table = !typed && !dialect.bracketed;
  Parser measure = { &dialect, typed, dialect.start, .extent.n_planes = 1, .open_ended = table };
  Parser store = measure;
  if (!walk (&measure, error) || !gcf_may_continue (error) ||
      !gcf_dialect_check_titles (text, &dialect, measure.extent, error))
    return NULL;

  g_autoptr (GPtrArray) slices = store.slices = gcf_slices_new (measure.extent, error);
  if (!slices || !walk (&store, error) ||
      (table && !check_labels (slices->pdata[0], TRUE, &store.first_row, error)) ||
      (table && !check_labels (slices->pdata[0], FALSE, &store.first_row, error)))
    return NULL;
  return g_steal_pointer (&slices);
}
