/* Splits a kernel's text into tokens. Blanks and comments lie between tokens. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef enum {
  GCF_TOKEN_END,
  GCF_TOKEN_NEWLINE,
  GCF_TOKEN_NUMBER,
  GCF_TOKEN_WORD,
  GCF_TOKEN_COMMA,
  GCF_TOKEN_SEMICOLON,
  GCF_TOKEN_BAR,
  GCF_TOKEN_OPEN,
  GCF_TOKEN_CLOSE,
} GcfTokenKind;

/* Bytes of a number. Python prints the largest double in 316. */
#define GCF_MAX_NUMBER_LENGTH 400

typedef struct {
  GcfTokenKind kind;
  const gchar *start, *end; /* without quotes */
  guint line;
  guint tabs_before;
  gboolean space_before;
  gboolean quoted;
  const gchar *mark; /* a number's decimal point or comma, or NULL */
} GcfToken;

/* A position in valid, NUL-terminated UTF-8. Copy it to look ahead. */
typedef struct {
  const gchar *at;
  guint line;
  gboolean decimal_comma; /* a comma between digits does not end a token */
  gboolean mid_line;      /* the line has had a token */
  gboolean in_code;       /* a bracket has been seen, so "%" starts a comment anywhere */
} GcfLexer;

GcfToken gcf_lexer_next (GcfLexer *lexer);

/* The value of a GCF_TOKEN_NUMBER, in any locale. Not finite for 1e999 or 0/0. */
gdouble gcf_token_value (const GcfToken *token);

/* Whether a word was meant as a number: "1.2.3", "nan", "#DIV/0!". */
gboolean gcf_token_resembles_number (const GcfToken *token);

/* Sets an error that gives the token's line and text, and then @complaint. Returns FALSE. */
gboolean gcf_token_refuse (const GcfToken *token, const gchar *complaint, GError **error);

static inline gboolean
gcf_token_ends_line (const GcfToken *token)
{
  return token->kind == GCF_TOKEN_NEWLINE || token->kind == GCF_TOKEN_END;
}

G_END_DECLS
