/* Cleaning up after a test that writes files. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Removes the file or folder at @path with all that it holds, or fails the running test. */
void remove_tree (const gchar *path);

G_END_DECLS
