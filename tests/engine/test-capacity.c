/* A history is held to the memory that this process could get, and not to the machine's. */
#include "lib/cpu/backend.h"
#include "lib/cpu/capacity.h"
#include "lib/error.h"
#include "tests/engine/stream.h"
#include "tests/support/folder.h"

#include <sys/resource.h>

/* A slice of these frames takes 9 MB. */
static gboolean
history_fits (Stream *stream, gint n_slices, GError **error)
{
  GcfHistory *history = new_random_history (n_slices, 1);
  g_autoptr (GcfSignal) spectrum = stream_forward (stream);
  const gboolean fits = gcf_history_push (history, spectrum, error);

  gcf_history_free (history);
  return fits;
}

static void
test_own_limit (gconstpointer resource)
{
#ifdef SANITIZED
  g_test_skip ("A sanitizer maps more than any such limit.");
  return;
#endif
  GcfBackend *backend = gcf_cpu_backend_new (1, NULL);
  Stream *stream = stream_new (backend, "GRAY8", 1000, 1000);
  g_autoptr (GError) error = NULL;
  struct rlimit before;

  g_assert_true (history_fits (stream, 60, NULL));
  g_assert_no_errno (getrlimit (GPOINTER_TO_INT (resource), &before));
  g_assert_no_errno (
      setrlimit (GPOINTER_TO_INT (resource), &(struct rlimit){ 500000000, before.rlim_max }));
  g_assert_true (history_fits (stream, 50, NULL));
  g_assert_false (history_fits (stream, 60, &error));
  g_assert_no_errno (setrlimit (GPOINTER_TO_INT (resource), &before));

  g_assert_error (error, GCF_ERROR, GCF_ERROR_MEMORY);
  g_assert_true (g_regex_match_simple ("60 slices needs 54.* has 500", error->message, 0, 0));
  stream_free (stream);
  backend->funcs->free (backend);
}

static void
write_limit (const gchar *root, const gchar *name, const gchar *text)
{
  g_autofree gchar *path = g_build_filename (root, name, NULL), *folder = g_path_get_dirname (path);

  g_assert_no_errno (g_mkdir_with_parents (folder, 0700));
  g_assert_true (g_file_set_contents (path, text, -1, NULL));
}

static void
test_control_groups (void)
{
  g_autofree gchar *root = g_dir_make_tmp ("gst-cufft-XXXXXX", NULL);

  write_limit (root, "user/memory.max", "8000\n");
  write_limit (root, "user/free/memory.max", "max\n");
  write_limit (root, "user/tight/memory.max", "3000\n");
  write_limit (root, "user/loose/memory.max", "9000\n");
  write_limit (root, "memory/old/memory.limit_in_bytes", "5000\n");
  g_assert_cmpuint (gcf_control_group_limit ("0::/user/tight\n", root), ==, 3000);
  g_assert_cmpuint (gcf_control_group_limit ("0::/user/free\n", root), ==, 8000);
  g_assert_cmpuint (gcf_control_group_limit ("0::/user/loose\n", root), ==, 8000);
  g_assert_cmpuint (gcf_control_group_limit ("0::/\n", root), ==, G_MAXUINT64);
  g_assert_cmpuint (
      gcf_control_group_limit ("5:cpu:/user/tight\n4:memory:/old\n0::/user\n", root), ==, 5000);

  /* In a container, the process's own group is the root of what is mounted. */
  write_limit (root, "memory.max", "7000\n");
  g_assert_cmpuint (gcf_control_group_limit ("0::/\n", root), ==, 7000);
  g_assert_cmpuint (gcf_control_group_limit ("0::/docker/unseen\n", root), ==, 7000);
  remove_tree (root);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/capacity/address-space", GINT_TO_POINTER (RLIMIT_AS), test_own_limit);
  g_test_add_data_func ("/capacity/data", GINT_TO_POINTER (RLIMIT_DATA), test_own_limit);
  g_test_add_func ("/capacity/control-groups", test_control_groups);
  return g_test_run ();
}
