/* The output is written into a hidden folder beside its place, and moved there only when it is
 * whole. So no failure touches an earlier file of that name. */
#pragma once

#include <glib.h>

/* Makes the hidden folder in the folder of @output, or fails. */
void staging_open (const gchar *output);

/* The name under which to write what will become @output. Fails if @output may not be replaced. */
gchar *staging_path (const gchar *output);

/* Moves all that was written into place, once it is on the disk, or fails. */
void staging_commit (void);

/* Removes all that was written, for a process that is about to end. It prevents a later commit,
 * and returns FALSE if it comes after one. */
gboolean staging_discard (void);
