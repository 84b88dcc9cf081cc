#include "lib/files/lexer.h"

#include <string.h>

#include "lib/files/reader.h"

#define EXCERPT_CHARACTERS 24
#define BYTE_ORDER_MARK 0xfeff
#define ZERO_WIDTH_SPACE 0x200b
#define EN_DASH 0x2013
#define MINUS_SIGN 0x2212

/* Bytes of a number. Python prints the largest double in 316. */
#define MAX_NUMBER_LENGTH 400

/* Characters or tokens between two looks at whether to go on. */
#define STEPS_BETWEEN_LOOKS 65536

gboolean
gcf_lexer_prepare (gchar *text, gsize size, GError **error)
{
  const gchar *at = text, *end = text + size;
  gchar *out = text;

  for (guint line = 1, steps = 0; at < end; steps++) {
    const gunichar c =
        (guchar) *at < 0x80 ? (gunichar) *at : g_utf8_get_char_validated (at, end - at);

    if (c == 0 || c > 0x10ffff)
      return gcf_refuse (error,
          "On line %u, the text is not UTF-8. Save it as UTF-8, or as NPY, PNG, TIFF, OpenEXR or "
          "FITS.",
          line);
    if (steps % STEPS_BETWEEN_LOOKS == 0 && !gcf_may_continue (error))
      return FALSE;

    const gchar *next = c < 0x80 ? at + 1 + (c == '\r' && at[1] == '\n') : g_utf8_next_char (at);
    line += c == '\r' || c == '\n';
    if (c < 0x80 && c != '\f')
      *out++ = c == '\r' ? '\n' : *at;
    else if (c == MINUS_SIGN || c == EN_DASH)
      *out++ = '-';
    else if (!g_unichar_isspace (c) && c != BYTE_ORDER_MARK && c != ZERO_WIDTH_SPACE)
      out = (gchar *) memmove (out, at, next - at) + (next - at);
    else if (at > text || c != BYTE_ORDER_MARK)
      *out++ = ' ';
    at = next;
  }
  *out = '\0';
  return TRUE;
}

static const gchar *
skip_sign (const gchar *at)
{
  return at + (*at == '+' || *at == '-');
}

static const gchar *
skip_digits (const gchar *at)
{
  while (g_ascii_isdigit (*at))
    at++;
  return at;
}

/* "#N/A" and "#DIV/0!" stand where a number should, so they must not pass for comments. */
static gboolean
is_spreadsheet_error (const gchar *at)
{
  gsize length = *at == '#' ? strspn (at + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0") : 0;

  return length >= 3 &&
      (g_str_has_prefix (at, "#N/A") || at[length + 1] == '!' || at[length + 1] == '?');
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

/* Returns the end of the decimal number at @at, or NULL if there is none. */
static const gchar *
skip_decimal (const gchar *at, GcfToken *token)
{
  const gchar *digits = skip_sign (at);

  at = skip_digits (digits);
  const gboolean has_mark = at < token->end && (*at == '.' || *at == ',');
  if (has_mark) {
    token->mark = at;
    at = skip_digits (at + 1);
  }
  if (at - digits <= has_mark)
    return NULL;

  /* Fortran writes its exponents with a D. */
  if (at == token->end || !strchr ("eEdD", *at))
    return at;
  return g_ascii_isdigit (*skip_sign (at + 1)) ? skip_digits (skip_sign (at + 1)) : NULL;
}

/* A decimal number, perhaps with C's suffix "f", or a fraction of two. */
static gboolean
scan_number (GcfToken *token)
{
  const gchar *at =
      token->end - token->start <= MAX_NUMBER_LENGTH ? skip_decimal (token->start, token) : NULL;

  if (at && *at == '/')
    return skip_decimal (at + 1, token) == token->end;
  return at && at + (*at == 'f' && token->mark) == token->end;
}

/* Takes a cell in double quotes, if they close on this line, or else up to the next separator. */
static void
take_word (GcfLexer *lexer, GcfToken *token)
{
  const gchar *at = lexer->at, *quote = *at == '"' ? strpbrk (at + 1, "\"\n") : NULL;

  token->quoted = quote && *quote == '"';
  if (token->quoted) {
    lexer->at = quote + 1;
    token->start = at + 1 + strspn (at + 1, " \t");
    for (token->end = quote; token->end > token->start && g_ascii_isspace (token->end[-1]);)
      token->end--;
    return;
  }
  do
    at += 1 + strcspn (at + 1, " \t\n,;|[]{}#");
  while (*at == ',' && lexer->decimal_comma && g_ascii_isdigit (at[-1]) &&
      g_ascii_isdigit (at[1]) && at - token->start <= MAX_NUMBER_LENGTH);
  token->end = lexer->at = at;
}

GcfToken
gcf_lexer_next (GcfLexer *lexer)
{
  static const guint8 kinds[256] = { ['\0'] = GCF_TOKEN_END,
    ['\n'] = GCF_TOKEN_NEWLINE,
    [','] = GCF_TOKEN_COMMA,
    [';'] = GCF_TOKEN_SEMICOLON,
    ['|'] = GCF_TOKEN_BAR,
    ['['] = GCF_TOKEN_OPEN,
    ['{'] = GCF_TOKEN_OPEN,
    [']'] = GCF_TOKEN_CLOSE,
    ['}'] = GCF_TOKEN_CLOSE };
  GcfToken token = { .line = lexer->line };
  const gchar *at =
      ++lexer->steps % STEPS_BETWEEN_LOOKS || gcf_may_continue (NULL) ? lexer->at : "";

  /* Two quotes are an empty cell. */
  for (; *at == ' ' || *at == '\t' || (at[0] == '"' && at[1] == '"'); at += 1 + (*at == '"')) {
    token.tabs_before += *at == '\t';
    token.space_before |= *at == ' ';
  }
  lexer->at = at;
  if (starts_comment (lexer))
    lexer->at += strcspn (at, "\n");

  token.start = lexer->at;
  token.kind = kinds[(guchar) *lexer->at];
  lexer->mid_line = token.kind != GCF_TOKEN_NEWLINE;
  lexer->line += token.kind == GCF_TOKEN_NEWLINE;
  lexer->in_code |= token.kind == GCF_TOKEN_OPEN;
  if (token.kind == GCF_TOKEN_WORD) {
    take_word (lexer, &token);
    token.kind = scan_number (&token) ? GCF_TOKEN_NUMBER : GCF_TOKEN_WORD;
  } else {
    token.end = lexer->at += token.kind != GCF_TOKEN_END;
  }
  return token;
}

gdouble
gcf_token_value (const GcfToken *token)
{
  gchar number[MAX_NUMBER_LENGTH + 1], *end = number;

  for (const gchar *at = token->start; at < token->end; at++)
    *end++ = *at == ',' ? '.' : *at == 'd' || *at == 'D' ? 'e' : *at;
  *end = '\0';

  gdouble value = g_ascii_strtod (number, &end);
  return *end == '/' ? value / g_ascii_strtod (end + 1, NULL) : value;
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
