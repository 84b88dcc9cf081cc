/* What holds for a kernel file of any format. */
#include <glib/gstdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/bounds.h"
#include "tests/files/support.h"

static void
test_not_a_file (void)
{
  g_assert_cmpint (g_mkdir (temporary_path ("folder"), 0700), ==, 0);
  g_assert_cmpint (mkfifo (temporary_path ("fifo"), 0600), ==, 0);

  assert_refused (temporary_path ("folder"), GCF_ERROR_FILE, "a directory");
  assert_refused (temporary_path ("fifo"), GCF_ERROR_FILE, "a pipe, socket or device");
  assert_refused ("/dev/zero", GCF_ERROR_FILE, "a pipe, socket or device");
  assert_refused (temporary_path ("missing %s \xff"), GCF_ERROR_FILE, "cannot be opened");
  assert_refused ("", GCF_ERROR_FILE, "cannot be opened");
}

static void
test_told_by_content (void)
{
  const gchar *path = temporary_path ("text.png");

  g_assert_true (g_file_set_contents (path, "0 3\n17 21\n", -1, NULL));
  assert_loads (path, (Expected){ 2, 2, 1, .scale = 1 });
  assert_loads (path, (Expected){ 2, 2, 1, .n_slices = 1, .scale = 1 });
  assert_refused (write_bytes ("PK\x03\x04 1 2", -1), GCF_ERROR_FILE, "archive");
}

static void
test_file_size (void)
{
  const gchar *path = write_bytes ("1", 1);

  g_assert_cmpint (truncate (path, GCF_MAX_KERNEL_FILE_BYTES + 1), ==, 0);
  assert_refused (path, GCF_ERROR_LIMIT, "1073741825 bytes, past the limit of 1073741824");
}

/* A bare signature reaches its format's reader, or else says how to build that. */
static void
test_optional_formats (void)
{
#ifdef HAVE_PNG
  const gchar *png = "as PNG";
#else
  const gchar *png = "libpng-dev and rebuild with -Dpng=enabled";
#endif
#ifdef HAVE_TIFF
  const gchar *tiff = "as TIFF";
#else
  const gchar *tiff = "libtiff-dev and rebuild with -Dtiff=enabled";
#endif
#ifdef HAVE_OPENEXR
  const gchar *exr = "as OpenEXR";
#else
  const gchar *exr = "libopenexr-dev and rebuild with -Dopenexr=enabled";
#endif
#ifdef HAVE_FITS
  const gchar *fits = "as FITS";
#else
  const gchar *fits = "libcfitsio-dev and rebuild with -Dfits=enabled";
#endif

  assert_refused (write_bytes ("\x89PNG", 4), GCF_ERROR_FILE, png);
  assert_refused (write_bytes ("II*\0", 4), GCF_ERROR_FILE, tiff);
  assert_refused (write_bytes ("v/1\x01", 4), GCF_ERROR_FILE, exr);
  assert_refused (write_bytes ("SIMPLE  =", 9), GCF_ERROR_FILE, fits);
}

int
main (int argc, char **argv)
{
  files_test_init (&argc, &argv);
  g_test_add_func ("/files/load/not-a-file", test_not_a_file);
  g_test_add_func ("/files/load/told-by-content", test_told_by_content);
  g_test_add_func ("/files/load/file-size", test_file_size);
  g_test_add_func ("/files/load/optional-formats", test_optional_formats);
  return files_test_run ();
}
