#include "lib/files/lexer.h"

#include <string.h>

#include "lib/files/reader.h"

#define EXCERPT_CHARACTERS 24
#define BYTE_ORDER_MARK 0xfeff
#define ZERO_WIDTH_SPACE 0x200b
#define EN_DASH 0x2013
#define MINUS_SIGN 0x2212

static gboolean
is_line_end (gchar c)
{
  return c == '\n' || c == '\r' || c == '\0';
}

static gboolean
is_blank (const gchar *at)
{
  if ((guchar) *at < 0x80)
    return *at == ' ' || *at == '\t' || *at == '\f';

  gunichar c = g_utf8_get_char (at);
  return g_unichar_isspace (c) || c == BYTE_ORDER_MARK || c == ZERO_WIDTH_SPACE;
}

static gboolean
is_minus (const gchar *at)
{
  if ((guchar) *at < 0x80)
    return *at == '-';

  gunichar c = g_utf8_get_char (at);
  return c == MINUS_SIGN || c == EN_DASH;
}

static const gchar *
skip_sign (const gchar *at)
{
  return *at == '+' || is_minus (at) ? g_utf8_next_char (at) : at;
}

static const gchar *
skip_digits (const gchar *at, const gchar *end)
{
  while (at < end && g_ascii_isdigit (*at))
    at++;
  return at;
}

/* "#N/A" and "#DIV/0!" stand where a number should, so they must not pass for comments. */
static gboolean
is_spreadsheet_error (const gchar *at)
{
  if (*at != '#')
    return FALSE;

  gsize length = strspn (at + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
  return g_str_has_prefix (at, "#N/A") ||
      (length >= 3 && (at[length + 1] == '!' || at[length + 1] == '?'));
}

static gboolean
starts_comment (const GcfLexer *lexer)
{
  const gchar *at = lexer->at;

  /* After a bare number, "%" is more likely a percentage. */
  if (*at == '%')
    return !lexer->mid_line || lexer->in_code;
  return (*at == '#' && !is_spreadsheet_error (at)) || (at[0] == '/' && at[1] == '/') ||
      (*at == '`' && !lexer->mid_line);
}

static GcfTokenKind
kind_of_character (gchar c)
{
  switch (c) {
    case '\0':
      return GCF_TOKEN_END;
    case '\n':
    case '\r':
      return GCF_TOKEN_NEWLINE;
    case ',':
      return GCF_TOKEN_COMMA;
    case ';':
      return GCF_TOKEN_SEMICOLON;
    case '|':
      return GCF_TOKEN_BAR;
    case '[':
    case '{':
      return GCF_TOKEN_OPEN;
    case ']':
    case '}':
      return GCF_TOKEN_CLOSE;
    default:
      return GCF_TOKEN_WORD;
  }
}

/* Returns the end of the decimal number at @at, or NULL if there is none. */
static const gchar *
skip_decimal (const gchar *at, const gchar *end, const gchar **mark)
{
  const gchar *digits = skip_sign (at);
  gboolean has_mark = FALSE;

  at = skip_digits (digits, end);
  if (at < end && (*at == '.' || *at == ',')) {
    has_mark = TRUE;
    *mark = at;
    at = skip_digits (at + 1, end);
  }
  if (at - digits <= has_mark)
    return NULL;

  /* Fortran writes its exponents with a D. */
  if (at < end && strchr ("eEdD", *at)) {
    digits = skip_sign (at + 1);
    at = skip_digits (digits, end);
    if (at == digits)
      return NULL;
  }
  return at;
}

/* A decimal number, perhaps with C's suffix "f", or a fraction of two. */
static gboolean
scan_number (GcfToken *token)
{
  if (token->end - token->start > GCF_MAX_NUMBER_LENGTH)
    return FALSE;

  const gchar *at = skip_decimal (token->start, token->end, &token->mark);
  if (at && at < token->end) {
    if (*at == '/')
      at = skip_decimal (at + 1, token->end, &token->mark);
    else if (*at == 'f' && token->mark)
      at++;
  }
  return at == token->end;
}

/* Takes a cell in double quotes, if they close on this line. */
static gboolean
take_quoted (GcfLexer *lexer, GcfToken *token)
{
  if (*lexer->at != '"')
    return FALSE;

  const gchar *start = lexer->at + 1;
  const gchar *end = start + strcspn (start, "\"\r\n");
  if (*end != '"')
    return FALSE;

  lexer->at = end + 1;
  while (start < end && is_blank (start))
    start = g_utf8_next_char (start);
  while (start < end && is_blank (g_utf8_prev_char (end)))
    end = g_utf8_prev_char (end);
  token->start = start;
  token->end = end;
  token->quoted = TRUE;
  return TRUE;
}

static void
take_word (GcfLexer *lexer, GcfToken *token)
{
  const gchar *at = lexer->at;

  do
    at = g_utf8_next_char (at);
  while (g_ascii_isdigit (*at) ||
      (kind_of_character (*at) == GCF_TOKEN_WORD && !is_blank (at) && *at != '#') ||
      (*at == ',' && lexer->decimal_comma && g_ascii_isdigit (at[-1]) && g_ascii_isdigit (at[1])));
  token->end = lexer->at = at;
}

static void
skip_gap (GcfLexer *lexer, GcfToken *token)
{
  for (;;) {
    if (lexer->at[0] == '"' && lexer->at[1] == '"') {
      lexer->at += 2; /* an empty cell */
    } else if (is_blank (lexer->at)) {
      token->tabs_before += *lexer->at == '\t';
      token->space_before |= *lexer->at != '\t';
      lexer->at = g_utf8_next_char (lexer->at);
    } else {
      break;
    }
  }
  if (starts_comment (lexer))
    while (!is_line_end (*lexer->at))
      lexer->at++;
}

GcfToken
gcf_lexer_next (GcfLexer *lexer)
{
  GcfToken token = { .line = lexer->line };

  skip_gap (lexer, &token);
  token.start = lexer->at;
  token.kind = kind_of_character (*lexer->at);
  lexer->mid_line = token.kind != GCF_TOKEN_NEWLINE;
  lexer->in_code |= token.kind == GCF_TOKEN_OPEN;

  if (token.kind == GCF_TOKEN_WORD) {
    if (!take_quoted (lexer, &token))
      take_word (lexer, &token);
    if (scan_number (&token))
      token.kind = GCF_TOKEN_NUMBER;
    return token;
  }

  if (token.kind == GCF_TOKEN_NEWLINE) {
    lexer->at += lexer->at[0] == '\r' && lexer->at[1] == '\n';
    lexer->line++;
  }
  lexer->at += token.kind != GCF_TOKEN_END;
  token.end = lexer->at;
  return token;
}

gdouble
gcf_token_value (const GcfToken *token)
{
  gchar ascii[GCF_MAX_NUMBER_LENGTH + 1];
  gchar *out = ascii;

  for (const gchar *at = token->start; at < token->end; at = g_utf8_next_char (at)) {
    if (is_minus (at))
      *out++ = '-';
    else if (*at == ',')
      *out++ = '.';
    else if (*at == 'd' || *at == 'D')
      *out++ = 'e';
    else
      *out++ = *at;
  }
  *out = '\0';

  gdouble value = g_ascii_strtod (ascii, &out);
  return *out == '/' ? value / g_ascii_strtod (out + 1, NULL) : value;
}

gboolean
gcf_token_resembles_number (const GcfToken *token)
{
  static const gchar *const names[] = { "nan", "inf", "infinity", "na", "∞" };
  const gchar *at = skip_sign (token->start + strspn (token->start, "('"));

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    if (at + strlen (names[i]) == token->end &&
        !g_ascii_strncasecmp (at, names[i], token->end - at))
      return TRUE;
  return g_unichar_isdigit (g_utf8_get_char (at + (*at == '.'))) || is_spreadsheet_error (at);
}

gboolean
gcf_token_refuse (const GcfToken *token, const gchar *complaint, GError **error)
{
  const gchar *end = token->start;

  for (gint i = 0; i < EXCERPT_CHARACTERS && end < token->end; i++)
    end = g_utf8_next_char (end);
  return gcf_refuse (error, "On line %u, \"%.*s%s\" %s", token->line, (gint) (end - token->start),
      token->start, end < token->end ? "…" : "", complaint);
}
