/* Splits a kernel's text into tokens. Blanks and comments lie between tokens. */
#pragma once

#include <glib.h>

typedef enum {
  GCF_TOKEN_WORD,
  GCF_TOKEN_NUMBER,
  GCF_TOKEN_END,
  GCF_TOKEN_NEWLINE,
  GCF_TOKEN_COMMA,
  GCF_TOKEN_SEMICOLON,
  GCF_TOKEN_BAR,
  GCF_TOKEN_OPEN,
  GCF_TOKEN_CLOSE,
} GcfTokenKind;

typedef struct {
  GcfTokenKind kind;
  const gchar *start, *end; /* without quotes */
  guint line, tabs_before;
  gboolean space_before, quoted;
  const gchar *mark; /* a number's decimal point or comma, or NULL */
} GcfToken;

/* A position in prepared text. Copy it to look ahead. */
typedef struct {
  const gchar *at;
  guint line, steps;
  gboolean decimal_comma; /* a comma between digits does not end a token */
  gboolean mid_line;      /* the line has had a token */
  gboolean in_code;       /* a bracket has been seen, so "%" starts a comment anywhere */
} GcfLexer;

/* Rewrites the @size bytes of @text, which a NUL follows, with one spelling for a blank, a minus
 * and a line end. Fails unless they are UTF-8. */
gboolean gcf_lexer_prepare (gchar *text, gsize size, GError **error);

/* The text ends early if the work is cancelled. */
GcfToken gcf_lexer_next (GcfLexer *lexer);

/* The value of a GCF_TOKEN_NUMBER, in any locale. Not finite for 1e999 or 0/0. */
gdouble gcf_token_value (const GcfToken *token);

/* Whether a word was meant as a number: "1.2.3", "nan", "#DIV/0!". */
gboolean gcf_token_resembles_number (const GcfToken *token);

/* Sets an error that gives the token's line and text, and then @complaint. Returns FALSE. */
gboolean gcf_token_refuse (const GcfToken *token, const gchar *complaint, GError **error);
