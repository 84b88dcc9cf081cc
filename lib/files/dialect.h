/* Works out where a text's numbers start, and what its commas and semicolons mean. */
#pragma once

#include "lib/files/lexer.h"
#include "lib/files/reader.h"

typedef struct {
  GcfLexer start;           /* at the first row, set up for the text's commas */
  gboolean bracketed;       /* source code or its printout */
  gboolean in_call;         /* the brackets are the argument of "array(" or the like */
  gboolean semicolon_cells; /* semicolons end cells, not rows */
} GcfDialect;

/* @text is prepared for the lexer. @typed text has no titles, and on a single line its semicolons
 * always end rows. Returns FALSE if the text can be read in two ways. */
gboolean gcf_dialect_detect (
    const gchar *text, gboolean typed, GcfDialect *dialect, GError **error);

/* Fails if what stands before the numbers of @text could be a mistyped row of a kernel of @extent,
 * or describes another kernel. */
gboolean gcf_dialect_check_titles (
    const gchar *text, const GcfDialect *dialect, GcfExtent extent, GError **error);
