#include "lib/files/dialect.h"

#include <string.h>

#include "lib/bounds.h"
#include "lib/files/reader.h"

typedef struct {
  guint64 n_numbers;
  guint64 n_near_numbers; /* words that resemble numbers */
  guint64 n_words;        /* all other words */
  gboolean starts_with_number, has_bracket, ends_with_times;
  GcfToken first_word;
} Line;

/* Evidence gathered by reading every comma between digits as a decimal comma. */
typedef struct {
  gboolean list_commas;   /* a comma that cannot be a decimal comma */
  gboolean blank_cells;   /* two numbers with only blanks between them */
  gboolean several_lines; /* in one slice */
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
  Line line = { 0 };

  for (GcfToken token = gcf_lexer_next (lexer); !gcf_token_ends_line (&token);
       token = gcf_lexer_next (lexer)) {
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
  return line;
}

/* Steps over "k = np.array(" and the like, if the line's brackets open onto numbers. */
static gboolean
enter_code (GcfDialect *dialect)
{
  static GRegex *opening;

  if (g_once_init_enter (&opening))
    g_once_init_leave (&opening,
        g_regex_new ("^(?:[ \\t]|\\xc2\\xa0)*+(?:[A-Za-z_>][\\w .:>\\[\\]]*= *)?"
                     "((?:[A-Za-z]+\\.)?(?:array|asarray|matrix|tensor|float32|float64)\\( *)?"
                     "(?=[\\[{][\\[{ \\t]*(?:[-+.0-9#%/\\x80-\\xff]|nan|inf|$))",
            G_REGEX_RAW, 0, NULL));

  const gchar *at = dialect->start.at;
  g_autoptr (GMatchInfo) match = NULL;
  gint length = 0;

  if (!g_regex_match_full (opening, at, (gssize) strcspn (at, "\r\n"), 0, 0, &match, NULL))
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
    dialect->titled |= line.first_word.start != NULL;
    dialect->start = (GcfLexer){ .at = next.at, .line = next.line };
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

static guint64
count_commas (const GcfToken *token)
{
  guint64 count = 0;

  for (const gchar *at = token->start; at < token->end; at++)
    count += *at == ',';
  return count;
}

static Survey
survey_rows (GcfLexer lexer)
{
  Survey survey = { 0 };
  GcfTokenKind previous = GCF_TOKEN_NEWLINE;
  guint number_line = 0, semicolon_line = 0, n_semicolon_lines = 0, n_lines = 0;
  guint64 n_in_line = 0;

  lexer.decimal_comma = TRUE;
  for (GcfToken token = gcf_lexer_next (&lexer); token.kind != GCF_TOKEN_END;
       previous = token.kind, token = gcf_lexer_next (&lexer)) {
    if (token.kind == GCF_TOKEN_BAR)
      number_line = semicolon_line = n_semicolon_lines = n_lines = 0;
    survey.list_commas |= token.kind == GCF_TOKEN_COMMA;
    if (token.kind != GCF_TOKEN_NUMBER && token.kind != GCF_TOKEN_WORD)
      continue;

    if (token.line != number_line) {
      /* Enough is known by now, and a kernel that is too large is refused sooner. */
      if (n_in_line > GCF_MAX_KERNEL_SIDE || n_lines++ > GCF_MAX_KERNEL_SIDE)
        break;
      n_in_line = 0;
    }

    guint64 n_commas = token.kind == GCF_TOKEN_WORD ? count_commas (&token) : 0;
    n_in_line += 1 + n_commas;
    survey.list_commas |= n_commas > 0;
    if (token.kind == GCF_TOKEN_NUMBER)
      survey_number (&survey, &token);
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
    return TRUE;
  gboolean fits = n_numeric + line->n_words == width;

  /* MATLAB prints a common factor, "1.0e-03 *", above the rows. */
  if (line->starts_with_number &&
      (fits || line->ends_with_times || line->n_numbers >= MAX (width, 2)))
    return TRUE;
  return n_numeric >= line->n_words && (fits || n_numeric >= width);
}

gboolean
gcf_dialect_check_titles (
    const gchar *text, const GcfDialect *dialect, guint64 width, GError **error)
{
  GcfLexer lexer = { .at = text, .line = 1, .decimal_comma = dialect->start.decimal_comma };

  while (*lexer.at && lexer.line < dialect->start.line + !*dialect->start.at) {
    lexer.in_code = FALSE;
    Line line = read_line (&lexer);

    if (line.first_word.start && could_be_row (&line, width))
      return gcf_token_refuse (&line.first_word,
          "is not a finite number. Correct it or, if the line is a title, start it with \"#\".",
          error);
  }
  return TRUE;
}
