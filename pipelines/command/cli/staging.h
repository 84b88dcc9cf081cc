/* The output is written into a hidden folder beside its place, and moved there only when it is
 * whole. So no failure touches an earlier file of that name. */
#pragma once

#include "media/request.h"

/* Keeps the file, or the sequence, @name from being an output. */
void staging_protect (const gchar *name);

/* The path, which lasts, to write what will become @name. Fails if that may not be replaced. */
const gchar *staging_add (const gchar *name, const Request *request, GError **error);

/* Moves all that was written into place, once it is on the disk. */
gboolean staging_commit (GError **error);

/* Removes all that was written, for a process that is about to end. It prevents a later commit,
 * and returns FALSE if it comes after one. */
gboolean staging_discard (void);
