/* From the peaks of a score map to the matches that are reported. */
#pragma once

#include "lib/jobs/match.h"

G_BEGIN_DECLS

/* Takes the peaks of @list, which it sorts, best first, and passes over each whose window shares a
 * pixel with one already taken. Returns a new array of at most @limit GcfMatch. */
GArray *gcf_select_matches (GcfPeakList *list, gint width, gint height, guint limit);

G_END_DECLS
