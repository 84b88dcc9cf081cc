#include "tests/bench/table.h"

#include "tests/bench/rig.h"

#include <math.h>

void
print_header (const gchar *title, const gchar *columns)
{
  g_print ("\n%s\n\n| %s |\n| --- |", title, columns);
  for (const gchar *bar = strchr (columns, '|'); bar; bar = strchr (bar + 1, '|'))
    g_print (" --- |");
  g_print ("\n");
}

void
print_cell (gdouble value, gint decimals)
{
  if (isnan (value))
    g_print (" - |");
  else
    g_print (" %.*f |", decimals, value);
}

gboolean
row_is_wanted (const gchar *name)
{
  return !options.only || g_regex_match_simple (options.only, name, 0, 0);
}
