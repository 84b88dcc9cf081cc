#include "staging.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "report.h"

static GMutex lock;
static gchar *hidden_folder;
static GPtrArray *outputs;
static gboolean committed;

void
staging_open (const gchar *output)
{
  g_autofree gchar *folder = g_path_get_dirname (output);
  gint error;

  g_mutex_lock (&lock);
  outputs = g_ptr_array_new ();
  hidden_folder = g_build_filename (folder, ".gst-cufft-XXXXXX", NULL);
  error = g_mkdtemp (hidden_folder) ? 0 : errno;
  if (error)
    g_clear_pointer (&hidden_folder, g_free);
  g_mutex_unlock (&lock);

  if (error == ENOENT || error == ENOTDIR || error == EACCES)
    fail ("Cannot write '%s': there is no such writable folder.", output);
  if (error)
    fail ("Cannot write '%s': %s.", output, g_strerror (error));
}

static gchar *
hidden_path (const gchar *output)
{
  g_autofree gchar *name = g_path_get_basename (output);

  return g_build_filename (hidden_folder, name, NULL);
}

gchar *
staging_path (const gchar *output)
{
  GStatBuf earlier;

  if (g_stat (output, &earlier) != 0) {
    if (errno != ENOENT)
      fail ("Cannot write '%s': %s.", output, g_strerror (errno));
  } else if (!S_ISREG (earlier.st_mode)) {
    fail ("'%s' is not a plain file. Name one for the output.", output);
  }
  g_ptr_array_add (outputs, g_strdup (output));
  return hidden_path (output);
}

/* Some file systems tell of a full disk only here. */
static void
settle (const gchar *output)
{
  g_autofree gchar *path = hidden_path (output);
  gint fd = g_open (path, O_WRONLY | O_CLOEXEC, 0);
  GStatBuf earlier;

  if (fd < 0 || g_fsync (fd) != 0)
    fail ("Cannot write '%s': %s.", output, g_strerror (errno));
  /* A private file stays private, on file systems that have modes. */
  if (g_stat (output, &earlier) == 0)
    fchmod (fd, earlier.st_mode & 0777);
  close (fd);
  report_activity ();
}

void
staging_commit (void)
{
  const gchar *output = NULL;
  gint error = 0;

  for (guint i = 0; i < outputs->len; i++)
    settle (outputs->pdata[i]);

  g_mutex_lock (&lock);
  for (guint i = 0; i < outputs->len && !error; i++) {
    g_autofree gchar *path = hidden_path (outputs->pdata[i]);

    output = outputs->pdata[i];
    error = g_rename (path, output) == 0 ? 0 : errno;
  }
  committed = !error;
  g_rmdir (hidden_folder);
  g_mutex_unlock (&lock);

  if (error)
    fail ("Cannot write '%s': %s.", output, g_strerror (error));
}

gboolean
staging_discard (void)
{
  g_mutex_lock (&lock);
  if (committed) {
    g_mutex_unlock (&lock);
    return FALSE;
  }
  /* Another thread may still be adding pictures. */
  for (gint tries = 0; hidden_folder && tries < 10; tries++) {
    g_autoptr (GDir) folder = g_dir_open (hidden_folder, 0, NULL);
    const gchar *name;

    while (folder && (name = g_dir_read_name (folder))) {
      g_autofree gchar *path = hidden_path (name);

      g_unlink (path);
    }
    if (!folder || g_rmdir (hidden_folder) == 0)
      break;
  }
  return TRUE;
}
