/* Counts the plans that the plugin makes, by the lines in its debug log. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Nothing is printed from the debug log between these two. */
void plans_start_counting (void);
void plans_stop_counting (void);

/* Since the start. */
gint plans_count (void);

G_END_DECLS
