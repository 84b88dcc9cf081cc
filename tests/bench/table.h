/* The benchmarks print Markdown tables. */
#pragma once

#include <glib.h>

/* @columns has a bar between each two names. */
void print_header (const gchar *title, const gchar *columns);

/* NaN prints as a dash. */
void print_cell (gdouble value, gint decimals);

/* Whether the command line asks for the row called @name. */
gboolean row_is_wanted (const gchar *name);
