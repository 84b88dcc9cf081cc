/* The output is written into a hidden folder beside its place, and moved there only when it is
 * whole. So no failure touches an earlier file of that name. */

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>

#include "cli/job.h"
#include "pictures/pictures.h"

#define MAX_LINKS 40

static GMutex lock;
static gchar *hidden_folder;
static GHashTable *inputs, *paths; /* a set of inodes, and each output's hidden path */
static gboolean committed;

static gchar *
identify (const GStatBuf *about)
{
  return g_strdup_printf ("%ju:%ju", (uintmax_t) about->st_dev, (uintmax_t) about->st_ino);
}

void
staging_protect (const gchar *name)
{
  g_autoptr (GArray) numbers = sequence_is_pattern (name) ? sequence_list (name) : NULL;
  GStatBuf about;

  inputs = inputs ?: g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < (numbers ? numbers->len : 1); i++) {
    g_autofree gchar *file =
        numbers ? sequence_get_name (name, g_array_index (numbers, guint, i)) : g_strdup (name);

    if (g_stat (file, &about) == 0)
      g_hash_table_add (inputs, identify (&about));
  }
}

static gboolean
may_replace (const gchar *name, const Request *request, GError **error)
{
  GStatBuf about;

  if (g_stat (name, &about) != 0)
    return errno == ENOENT || fail (error, "Cannot write '%s': %s.", name, g_strerror (errno));

  g_autofree gchar *inode = identify (&about);
  if (g_hash_table_contains (inputs, inode))
    return fail (error, "'%s' is the input. Name another file for the output.", name);
  if (!S_ISREG (about.st_mode))
    return fail (error, "'%s' is not a plain file. Name one for the output.", name);
  if (!(about.st_mode & 0222) || g_access (name, W_OK) != 0)
    return fail (error, "Cannot write '%s': it is read-only.", name);
  return request->overwrite || about.st_size == 0 ||
      (request->type & FILE_VIDEO ? video_is_signed (name) : picture_is_signed (name)) ||
      fail (error, "'%s' exists, and gst-cufft did not write it. --overwrite replaces it.", name);
}

/* Follows links, even to a file that is not there yet. */
static gchar *
resolve (const gchar *name)
{
  gchar *path = g_strdup (name), *target;

  for (gint i = 0; i < MAX_LINKS && (target = g_file_read_link (path, NULL)); i++) {
    g_autofree gchar *link = path, *folder = g_path_get_dirname (link), *to = target;

    path = g_build_filename (g_path_is_absolute (to) ? "" : folder, to, NULL);
  }
  return path;
}

const gchar *
staging_add (const gchar *name, const Request *request, GError **error)
{
  g_autofree gchar *target = resolve (name), *folder = g_path_get_dirname (target);

  if (!may_replace (name, request, error))
    return NULL;

  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  if (!hidden_folder) {
    /* With ./ before it, no library takes it for a URL. */
    g_autofree gchar *made = g_build_filename (
        g_path_is_absolute (folder) ? "" : ".", folder, ".gst-cufft-XXXXXX", NULL);

    if (!g_mkdtemp (made))
      return fail_null (error, "Cannot write '%s': %s.", name,
          errno == ENOENT || errno == EACCES ? "there is no such writable folder"
                                             : g_strerror (errno));
    hidden_folder = g_steal_pointer (&made);
    paths = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  }
  if (!g_hash_table_contains (paths, target))
    g_hash_table_insert (paths, g_strdup (target),
        g_strdup_printf ("%s/%u", hidden_folder, g_hash_table_size (paths)));
  return g_hash_table_lookup (paths, target);
}

/* Some file systems tell of a full disk only here. A private file stays private. */
static gboolean
settle_fails (gpointer target, gpointer path, gpointer error)
{
  gint fd = g_open (path, O_WRONLY | O_CLOEXEC, 0);
  gboolean ok = fd >= 0 && g_fsync (fd) == 0;
  GStatBuf earlier;

  if (!ok)
    (void) fail (error, "Cannot write '%s': %s.", (gchar *) target, g_strerror (errno));
  if (ok && g_stat (target, &earlier) == 0)
    fchmod (fd, earlier.st_mode & 0777);
  progress.activity++;
  return (fd >= 0 && !g_close (fd, ok ? error : NULL)) || !ok;
}

static gboolean
move_fails (gpointer target, gpointer path, gpointer error)
{
  return g_rename (path, target) != 0 &&
      !fail (error, "Cannot write '%s': %s.", (gchar *) target, g_strerror (errno));
}

gboolean
staging_commit (GError **error)
{
  if (g_hash_table_find (paths, settle_fails, error))
    return FALSE;

  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  committed = !g_hash_table_find (paths, move_fails, error);
  g_rmdir (hidden_folder);
  return committed;
}

static void
remove_folder (void)
{
  /* Another thread may still be adding files. */
  for (gint tries = 0; hidden_folder && tries < 10 && g_rmdir (hidden_folder) != 0; tries++) {
    g_autoptr (GDir) folder = g_dir_open (hidden_folder, 0, NULL);

    for (const gchar *name; folder && (name = g_dir_read_name (folder));) {
      g_autofree gchar *path = g_build_filename (hidden_folder, name, NULL);

      g_unlink (path);
    }
  }
  g_clear_pointer (&hidden_folder, g_free);
}

void
staging_reset (void)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  remove_folder ();
  g_clear_pointer (&paths, g_hash_table_unref);
  committed = FALSE;
}

gboolean
staging_discard (void)
{
  g_mutex_lock (&lock);
  remove_folder ();
  if (committed)
    g_mutex_unlock (&lock);
  return !committed;
}
