#include "tests/files/support.h"

#include <gio/gio.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Sanitizers reserve terabytes of address space. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED
#endif
#endif

static gchar *folder;
static GHashTable *paths;

void
files_test_init (int *argc, char ***argv)
{
  g_test_init (argc, argv, NULL);
  folder = g_dir_make_tmp ("cufft-files-XXXXXX", NULL);
  g_assert_nonnull (folder);
  paths = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
}

int
files_test_run (void)
{
  int status = g_test_run ();
  GHashTableIter iter;
  gpointer path;

  g_hash_table_iter_init (&iter, paths);
  while (g_hash_table_iter_next (&iter, NULL, &path))
    (void) g_remove (path);
  g_rmdir (folder);
  g_hash_table_unref (paths);
  g_free (folder);
  return status;
}

const gchar *
temporary_path (const gchar *name)
{
  if (!g_hash_table_contains (paths, name))
    g_hash_table_insert (paths, g_strdup (name), g_build_filename (folder, name, NULL));
  return g_hash_table_lookup (paths, name);
}

const gchar *
write_bytes (gconstpointer bytes, gssize size)
{
  const gchar *path = temporary_path ("kernel.dat");

  (void) g_remove (path);
  g_assert_true (g_file_set_contents (path, bytes, size, NULL));
  return path;
}

GcfTaps *
load_file (const gchar *path, GError **error)
{
  g_autoptr (GcfLoaded) loaded = gcf_loaded_from_file (path, GCF_LOAD_KERNEL, error);

  return loaded ? gcf_taps_ref (gcf_loaded_get_taps (loaded)) : NULL;
}

GcfTaps *
load_text (const gchar *text, GError **error)
{
  g_autoptr (GcfLoaded) loaded = gcf_loaded_from_text (text, GCF_LOAD_KERNEL, error);

  return loaded ? gcf_taps_ref (gcf_loaded_get_taps (loaded)) : NULL;
}

GPtrArray *
load_file_slices (const gchar *path, GError **error)
{
  g_autoptr (GcfLoaded) loaded = gcf_loaded_from_file (path, GCF_LOAD_SLICES, error);

  return loaded ? g_ptr_array_ref (loaded->slices) : NULL;
}

GPtrArray *
load_text_slices (const gchar *text, GError **error)
{
  g_autoptr (GcfLoaded) loaded = gcf_loaded_from_text (text, GCF_LOAD_SLICES, error);

  return loaded ? g_ptr_array_ref (loaded->slices) : NULL;
}

guint
pattern (guint layer, guint y, guint x)
{
  return (101 * layer + 17 * y + 3 * x + x * y) % 251;
}

static void
assert_slice (const GcfTaps *taps, gint slice, Expected expected)
{
  g_assert_cmpint (taps->width, ==, expected.width);
  g_assert_cmpint (taps->height, ==, expected.height);
  g_assert_cmpint (taps->n_planes, ==, expected.n_planes);
  g_assert_cmpint (taps->anchor_x, ==, expected.width / 2);
  g_assert_cmpint (taps->anchor_y, ==, expected.height / 2);
  for (gint plane = 0; plane < taps->n_planes; plane++)
    for (gint y = 0; y < taps->height; y++)
      for (gint x = 0; x < taps->width; x++)
        g_assert_cmpfloat (gcf_taps_row (taps, plane, y)[x], ==,
            expected.offset + expected.scale * pattern (slice * taps->n_planes + plane, y, x));
}

static void
assert_can_be_cancelled (const gchar *path)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;

  g_cancellable_cancel (cancellable);
  g_cancellable_push_current (cancellable);
  g_assert_null (gcf_loaded_from_file (path, GCF_LOAD_SLICES, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_cancellable_pop_current (cancellable);
}

void
assert_loads (const gchar *path, Expected expected)
{
  g_autoptr (GError) error = NULL;

  assert_can_be_cancelled (path);
  if (expected.n_slices == 0) {
    g_autoptr (GcfLoaded) loaded =
        load_as (path, expected.has_alpha ? GCF_LOAD_PICTURE : GCF_LOAD_KERNEL);
    assert_slice (gcf_loaded_get_taps (loaded), 0, expected);
    return;
  }

  g_autoptr (GPtrArray) slices = load_file_slices (path, &error);
  g_assert_no_error (error);
  g_assert_cmpint (slices->len, ==, expected.n_slices);
  for (gint i = 0; i < expected.n_slices; i++)
    assert_slice (slices->pdata[i], i, expected);
}

GcfLoaded *
load_as (const gchar *path, GcfLoadAs as)
{
  g_autoptr (GError) error = NULL;
  GcfLoaded *loaded = gcf_loaded_from_file (path, as, &error);

  g_assert_no_error (error);
  return loaded;
}

void
assert_message (const GError *error, GcfError code, const gchar *words)
{
  g_assert_error (error, GCF_ERROR, (gint) code);
  g_assert_true (g_utf8_validate (error->message, -1, NULL));
  if (!strstr (error->message, words))
    g_test_fail_printf ("\"%s\" is not in: %s", words, error->message);
}

void
assert_refused (const gchar *path, GcfError code, const gchar *words)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *name = g_filename_display_name (path);

  g_assert_null (load_file (path, &error));
  assert_message (error, code, words);
  assert_message (error, code, name);
}

void
assert_huge_refused (const gchar *path)
{
  struct rlimit before;

  g_assert_cmpint (getrlimit (RLIMIT_AS, &before), ==, 0);
#ifndef SANITIZED
  struct rlimit capped = { MIN (before.rlim_cur, (rlim_t) 4 << 30), before.rlim_max };
  g_assert_cmpint (setrlimit (RLIMIT_AS, &capped), ==, 0);
#endif

  /* Processor time, so that a busy machine does not fail the test. */
  clock_t start = clock ();
  assert_refused (path, GCF_ERROR_LIMIT, "1000000x1000000, past the limit of 8192");
  g_assert_cmpint (clock () - start, <, CLOCKS_PER_SEC);
  g_assert_cmpint (setrlimit (RLIMIT_AS, &before), ==, 0);
}

void
assert_truncations_refused (const gchar *path, gsize spare)
{
  g_autofree gchar *bytes = NULL;
  gsize size, n_loaded = 0;
  FILE *printed = tmpfile ();
  gint real_stderr = dup (STDERR_FILENO);

  g_assert_true (g_file_get_contents (path, &bytes, &size, NULL));
  g_assert_true (printed && real_stderr >= 0);
  dup2 (fileno (printed), STDERR_FILENO);
  for (gsize length = 0; length + spare <= size; length += 1 + length / 256) {
    g_autoptr (GError) error = NULL;
    g_autoptr (GPtrArray) slices = load_file_slices (write_bytes (bytes, (gssize) length), &error);

    n_loaded += slices || !g_error_matches (error, GCF_ERROR, GCF_ERROR_FILE);
  }
  dup2 (real_stderr, STDERR_FILENO);
  close (real_stderr);

  g_assert_cmpuint (n_loaded, ==, 0);
  g_assert_cmpint (lseek (fileno (printed), 0, SEEK_END), ==, 0);
  (void) fclose (printed);
}
