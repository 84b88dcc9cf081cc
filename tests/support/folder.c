#include "tests/support/folder.h"

#include <errno.h>
#include <glib/gstdio.h>

void
remove_tree (const gchar *path)
{
  g_autoptr (GDir) folder = g_dir_open (path, 0, NULL);

  for (const gchar *name; folder && (name = g_dir_read_name (folder));) {
    g_autofree gchar *inner = g_build_filename (path, name, NULL);

    remove_tree (inner);
  }
  g_assert_no_errno (g_remove (path));
}
