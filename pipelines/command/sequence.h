/* Names of numbered pictures, such as frame-%04d.png. */
#pragma once

#include <glib.h>

/* Whether it is a PNG's or a JPEG's name with %d or %0Nd in its last part, and no file has it. */
gboolean sequence_is_pattern (const gchar *name);

gchar *sequence_get_name (const gchar *pattern, guint number);

/* The numbers, as guint and in rising order, of the files that there are. */
GArray *sequence_list (const gchar *pattern);
