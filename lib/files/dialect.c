#include "lib/files/dialect.h"

#include <string.h>

#include "lib/bounds.h"

/* Enough tokens of a line to tell what it is, so that one past the limits is refused at once. */
#define MAX_LINE_TOKENS (4 * GCF_MAX_KERNEL_SIDE)

/* Enough bytes of a title, or of the code before an array. */
#define MAX_PREAMBLE 4096

typedef struct {
  guint64 n_numbers;
  guint64 n_near_numbers; /* words that resemble numbers */
  guint64 n_words;        /* all other words */
  guint64 n_cells, n_filled_cells;
  guint delimiters; /* a bit for each GcfTokenKind */
  gboolean starts_with_number, has_bracket, ends_with_times;
  GcfToken first_word;
} Line;

/* Evidence gathered by reading every comma between digits as a decimal comma. */
typedef struct {
  gboolean list_commas;   /* a comma that cannot be a decimal comma */
  gboolean blank_cells;   /* two numbers with only blanks between them */
  gboolean several_lines; /* in one slice */
  gboolean indented;      /* a semicolon before a line's first number */
  guint semicolon_lines;  /* the most lines of one slice with a semicolon between numbers */
  guint first_semicolon_line;
  GcfToken point_number, comma_number, quoted_comma_number; /* the first of each */
  gboolean whole_part;    /* a comma number that does not start with "0," */
  gboolean long_fraction; /* one that does not end in ",0" or ",1" */
  gboolean leading_zero;  /* one like "1,05" */
  gboolean not_thousands; /* one, with either mark, unlike "1,024" */
} Survey;

static Line
read_line (GcfLexer *lexer)
{
  Line line = { .n_cells = 1 };
  gboolean new_cell = TRUE;

  for (guint n_tokens = 0;; n_tokens++) {
    if (n_tokens == MAX_LINE_TOKENS)
      lexer->at += strcspn (lexer->at, "\n");

    const GcfToken token = gcf_lexer_next (lexer);
    const gboolean delimiter = token.kind == GCF_TOKEN_COMMA || token.kind == GCF_TOKEN_SEMICOLON;
    line.n_cells += delimiter + token.tabs_before;
    if (token.kind == GCF_TOKEN_NEWLINE || token.kind == GCF_TOKEN_END)
      return line;

    line.n_filled_cells += !delimiter && (new_cell || token.tabs_before);
    new_cell = delimiter;
    line.delimiters |= (guint) delimiter << token.kind;
    line.has_bracket |= token.kind == GCF_TOKEN_OPEN;
    if (token.kind == GCF_TOKEN_NUMBER) {
      line.starts_with_number |= !line.first_word.start;
      line.n_numbers++;
    } else if (token.kind == GCF_TOKEN_WORD) {
      if (!line.first_word.start)
        line.first_word = token;
      if (gcf_token_resembles_number (&token))
        line.n_near_numbers++;
      else
        line.n_words++;
      line.ends_with_times = *token.start == '*';
    }
  }
}

/* Steps over "k = np.array(" and the like, if the line's brackets open onto numbers. */
static gboolean
enter_code (GcfDialect *dialect)
{
  static GRegex *opening;

  if (g_once_init_enter (&opening))
    g_once_init_leave (&opening,
        g_regex_new ("^[ \\t]*+(?:[A-Za-z_>][\\w .:>\\[\\]]*= *)?"
                     "((?:[A-Za-z]+\\.)?(?:array|asarray|matrix|tensor|float32|float64)\\( *)?"
                     "(?=[\\[{][\\[{ \\t]*\"?(?:[-+.0-9#%/\\x80-\\xff]|nan|inf|$))",
            G_REGEX_RAW, 0, NULL));

  const gchar *at = dialect->start.at;
  g_autoptr (GMatchInfo) match = NULL;
  gint length = 0;

  if (!g_regex_match_full (
          opening, at, (gssize) MIN (strcspn (at, "\n"), MAX_PREAMBLE), 0, 0, &match, NULL))
    return FALSE;
  g_match_info_fetch_pos (match, 0, NULL, &length);
  dialect->start.at += length;
  dialect->in_call = g_match_info_get_match_count (match) > 1;
  return TRUE;
}

static void
find_first_row (GcfDialect *dialect, gboolean typed)
{
  while (*dialect->start.at) {
    GcfLexer next = dialect->start;
    Line line = read_line (&next);

    dialect->bracketed = line.has_bracket && enter_code (dialect);
    if (dialect->bracketed || (line.first_word.start ? typed : line.n_numbers > 0))
      return;
    dialect->start = (GcfLexer){ next.at, next.line, next.steps };
  }
}

static void
survey_number (Survey *survey, const GcfToken *token)
{
  if (!token->mark)
    return;

  GcfToken *first = token->quoted ? &survey->quoted_comma_number : &survey->comma_number;
  if (*token->mark == '.')
    first = &survey->point_number;
  if (!first->start)
    *first = *token;

  const gchar *whole = token->mark, *fraction = token->mark + 1;
  while (whole > token->start && g_ascii_isdigit (whole[-1]))
    whole--;
  gssize n_digits = token->mark - whole, n_decimals = token->end - fraction;

  survey->not_thousands |= *whole == '0' || n_digits == 0 || n_digits > 3 || n_decimals != 3;
  if (*token->mark == '.')
    return;

  survey->whole_part |= *whole != '0';
  survey->long_fraction |= n_decimals > 1 || *fraction > '1';
  survey->leading_zero |= *fraction == '0' && g_ascii_isdigit (fraction[1]);
}

static Survey
survey_rows (GcfLexer lexer)
{
  Survey survey = { 0 };
  GcfTokenKind previous = GCF_TOKEN_NEWLINE;
  guint number_line = 0, semicolon_line = 0, n_semicolon_lines = 0, n_lines = 0, n_tokens = 0;

  lexer.decimal_comma = TRUE;
  for (GcfToken token = gcf_lexer_next (&lexer);
       token.kind != GCF_TOKEN_END && n_tokens < MAX_LINE_TOKENS && n_lines <= GCF_MAX_KERNEL_SIDE;
       previous = token.kind, token = gcf_lexer_next (&lexer)) {
    n_tokens = token.kind == GCF_TOKEN_NEWLINE ? 0 : n_tokens + 1;
    if (token.kind == GCF_TOKEN_BAR)
      number_line = semicolon_line = n_semicolon_lines = n_lines = 0;
    survey.list_commas |= token.kind == GCF_TOKEN_COMMA;
    if (token.kind != GCF_TOKEN_NUMBER && token.kind != GCF_TOKEN_WORD)
      continue;

    n_lines += token.line != number_line;
    if (token.kind == GCF_TOKEN_NUMBER)
      survey_number (&survey, &token);
    else
      survey.list_commas |= memchr (token.start, ',', token.end - token.start) != NULL;
    survey.indented |= previous == GCF_TOKEN_SEMICOLON && number_line != token.line;
    survey.blank_cells |= previous == GCF_TOKEN_NUMBER;
    survey.several_lines |= number_line && number_line != token.line;
    if (previous == GCF_TOKEN_SEMICOLON && number_line == token.line &&
        semicolon_line != token.line) {
      semicolon_line = token.line;
      n_semicolon_lines++;
      if (!survey.first_semicolon_line)
        survey.first_semicolon_line = token.line;
      survey.semicolon_lines = MAX (survey.semicolon_lines, n_semicolon_lines);
    }
    number_line = token.line;
  }
  return survey;
}

/* Whether the commas, read as separators, would give whole numbers that nobody writes. */
static gboolean
suggests_fractions (const Survey *survey)
{
  return survey->comma_number.start && !survey->list_commas &&
      (survey->leading_zero || (!survey->whole_part && survey->long_fraction));
}

static gboolean
choose_semicolons (GcfDialect *dialect, const Survey *survey, gboolean typed, GError **error)
{
  gboolean rows_between = survey->blank_cells || survey->list_commas;

  dialect->semicolon_cells = survey->indented && survey->several_lines && !rows_between;
  if (survey->semicolon_lines == 0 || (survey->semicolon_lines == 1 && rows_between) ||
      (typed && !survey->several_lines))
    return TRUE;

  dialect->semicolon_cells = survey->several_lines || suggests_fractions (survey);
  return dialect->semicolon_cells ||
      gcf_refuse (error,
          "On line %u, the semicolons could end cells or rows. Put spaces between the numbers of "
          "a row, and each row on a line of its own.",
          survey->first_semicolon_line);
}

static gboolean
choose_commas (GcfDialect *dialect, const Survey *survey, GError **error)
{
  gboolean decimal = dialect->semicolon_cells || (survey->blank_cells && !survey->list_commas);

  dialect->start.decimal_comma = decimal;
  if (!decimal && suggests_fractions (survey))
    return gcf_token_refuse (&survey->comma_number,
        "could be one number or two. Write a decimal point, or a space after the comma.", error);

  const GcfToken *example =
      decimal && survey->comma_number.start ? &survey->comma_number : &survey->quoted_comma_number;
  if (!example->start && dialect->semicolon_cells && survey->point_number.start &&
      !survey->not_thousands)
    return gcf_token_refuse (&survey->point_number,
        "could have a decimal point or a thousands separator. Put commas between the cells, or "
        "leave the point out.",
        error);
  if (!example->start)
    return TRUE;
  if (survey->point_number.start)
    return gcf_token_refuse (example,
        "has a comma, but other numbers have a point. Write decimal points only, and no "
        "thousands separators.",
        error);
  /* Semicolons stand between cells only where the comma is taken for decimals. */
  if (!survey->not_thousands && !dialect->semicolon_cells)
    return gcf_token_refuse (example,
        "could have a decimal comma or a thousands separator. Write a decimal point, or leave "
        "the comma out.",
        error);
  return TRUE;
}

gboolean
gcf_dialect_detect (const gchar *text, gboolean typed, GcfDialect *dialect, GError **error)
{
  *dialect = (GcfDialect){ .start = { .at = text, .line = 1 } };
  find_first_row (dialect, typed);
  if (dialect->bracketed)
    return TRUE;

  Survey survey = survey_rows (dialect->start);
  return choose_semicolons (dialect, &survey, typed, error) &&
      choose_commas (dialect, &survey, error);
}

static gboolean
could_be_row (const Line *line, guint64 width)
{
  guint64 n_numeric = line->n_numbers + line->n_near_numbers;

  if (width == 0)
    return line->n_numbers > 0;
  gboolean fits = n_numeric + line->n_words == width;

  /* MATLAB prints a common factor, "1.0e-03 *", above the rows. */
  if (line->starts_with_number &&
      (fits || line->ends_with_times || line->n_numbers >= MAX (width, 2)))
    return TRUE;
  return n_numeric >= line->n_words && (fits || n_numeric >= width);
}

/* ImageMagick's "3x3:" and C's "k[3][3] =" may be followed by all the taps on one line. */
static gboolean
check_stated_size (const gchar *text, const GcfDialect *dialect, GcfExtent extent, GError **error)
{
  g_autoptr (GRegex) size = g_regex_new (
      "(?<![.\\d])(\\d{1,4}) *(?:x|×|by|\\]\\[|\\W+(?:height|rows|cols|columns)\\W+) *(\\d{1,4})",
      G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  g_regex_match_full (size, text, MIN (dialect->start.at - text, MAX_PREAMBLE), 0, 0, &match, NULL);
  for (; g_match_info_matches (match); g_match_info_next (match, NULL)) {
    g_autofree gchar *first = g_match_info_fetch (match, 1),
                     *second = g_match_info_fetch (match, 2);
    const guint64 a = g_ascii_strtoull (first, NULL, 10), b = g_ascii_strtoull (second, NULL, 10);

    if (a * b == extent.width * extent.height && a != extent.width && b != extent.width)
      return gcf_refuse (error,
          "The title says %sx%s, but the rows from line %u have length %" G_GUINT64_FORMAT
          ". Put each row on a line of its own, or remove the size.",
          first, second, dialect->start.line, extent.width);
  }
  return TRUE;
}

gboolean
gcf_dialect_check_titles (
    const gchar *text, const GcfDialect *dialect, GcfExtent extent, GError **error)
{
  GcfLexer lexer = { .at = text, .line = 1, .decimal_comma = dialect->start.decimal_comma };
  Line title = { 0 };

  while (*lexer.at && lexer.line < dialect->start.line + !*dialect->start.at) {
    lexer.in_code = FALSE;
    Line line = read_line (&lexer);

    title = line.first_word.start ? line : title;
    if (line.first_word.start &&
        (!lexer.at[strspn (lexer.at, " \t\n")] || could_be_row (&line, extent.width)))
      return gcf_token_refuse (&line.first_word,
          "is not a finite number. Correct it or, if the line is a title, start it with \"#\".",
          error);
  }

  const Line row = read_line (&lexer);
  if (!dialect->bracketed && title.n_filled_cells > extent.width &&
      title.delimiters == row.delimiters && title.n_cells == row.n_cells)
    return gcf_token_refuse (&title.first_word,
        "starts the titles of more columns than have numbers. Fill in the empty cells, or remove "
        "their column.",
        error);
  return dialect->start.at == text || check_stated_size (text, dialect, extent, error);
}
