/* What holds for a kernel file of any format. */
#include <glib/gstdio.h>
#include <math.h>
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

#define BYTES(literal) literal, sizeof (literal) - 1

static void
test_foreign_formats (void)
{
  static const struct {
    const gchar *bytes;
    gssize size;
    const gchar *name;
  } cases[] = {
    { BYTES ("GIF89a\3\0\3\0\x80\0\0"), "image/gif" },
    { BYTES ("BM\x46\0\0\0\0\0\0\0\x36\0\0\0\x28\0\0\0"), "image/bmp" },
    { BYTES ("RIFF\x24\0\0\0WEBPVP8 "), "image/webp" },
    { BYTES ("P5\n2 1\n255\n12"), "image/x-portable-graymap" },
    { BYTES ("P1\n2 2\n0 1\n1 0\n"), "image/x-portable-bitmap" },
    { BYTES ("<svg xmlns=\"http://www.w3.org/2000/svg\"/>"), "image/svg" },
    { BYTES ("MATLAB 5.0 MAT-file\0"), "MAT-file" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    assert_refused (write_bytes (cases[i].bytes, cases[i].size), GCF_ERROR_FILE, cases[i].name);
    assert_refused (write_bytes (cases[i].bytes, cases[i].size), GCF_ERROR_FILE, "Save");
  }
  assert_loads (
      write_bytes (BYTES ("BM3D test kernel\n0 3\n17 21\n")), (Expected){ 2, 2, 1, .scale = 1 });
}

static void
test_floats (void)
{
  g_autoptr (GError) error = NULL;
  gfloat pixels[] = { 1, 2, 3, 0.25f, 4, 5, 6, 2 };
  g_autoptr (GcfLoaded) picture = gcf_loaded_from_floats (pixels, 2, 1, 4, GCF_LOAD_PICTURE, NULL);
  const gdouble planes[] = { 1, 4, 2, 5, 3, 6 }, alpha[] = { 0.25, 1 };

  g_assert_cmpint (gcf_loaded_get_taps (picture)->n_planes, ==, 3);
  g_assert_cmpmem (gcf_loaded_get_taps (picture)->values, sizeof planes, planes, sizeof planes);
  g_assert_cmpmem (picture->alpha->values, sizeof alpha, alpha, sizeof alpha);

  pixels[6] = -INFINITY;
  g_assert_null (gcf_loaded_from_floats (pixels, 4, 2, 1, GCF_LOAD_KERNEL, &error));
  assert_message (error, GCF_ERROR_FILE, "x=2, y=1 is undefined or infinite");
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
  g_test_add_func ("/files/load/foreign-formats", test_foreign_formats);
  g_test_add_func ("/files/load/floats", test_floats);
  g_test_add_func ("/files/load/file-size", test_file_size);
  g_test_add_func ("/files/load/optional-formats", test_optional_formats);
  return files_test_run ();
}
