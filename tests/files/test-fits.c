#include <fitsio.h>
#include <glib/gstdio.h>

#include "tests/files/support.h"

#define WIDTH 37
#define HEIGHT 21
#define MAX_LAYERS 4
#define BLOCK_BYTES 2880

typedef struct {
  gint bits, n_layers, compression;
  gboolean after_table, scaled, blank;
  const gchar *name, *row_order;
} Options;

static const gchar *
write_fits (Options options)
{
  const gchar *path = temporary_path (options.name ? options.name : "image");
  glong axes[] = { WIDTH, HEIGHT, options.n_layers };
  gshort samples[MAX_LAYERS * HEIGHT * WIDTH];
  gchar *column = "1E";
  fitsfile *file;
  gint status = 0;

  for (guint i = 0; i < G_N_ELEMENTS (samples); i++)
    samples[i] = (gshort) pattern (i / (WIDTH * HEIGHT), i / WIDTH % HEIGHT, i % WIDTH);

  (void) g_remove (path);
  fits_create_diskfile (&file, path, &status);
  if (options.after_table)
    fits_create_tbl (file, BINARY_TBL, 1, 1, &column, &column, NULL, "NOTES", &status);
  if (options.n_layers > 0) {
    fits_set_compression_type (file, options.compression, &status);
    fits_create_img (file, options.bits, options.n_layers > 1 ? 3 : 2, axes, &status);
    fits_write_img_sht (file, 0, 1, (LONGLONG) options.n_layers * HEIGHT * WIDTH, samples, &status);
  }
  if (options.scaled) {
    fits_write_key_dbl (file, "BSCALE", 0.5, 3, NULL, &status);
    fits_write_key_dbl (file, "BZERO", -8, 3, NULL, &status);
  }
  if (options.row_order)
    fits_write_key_str (file, "ROWORDER", options.row_order, NULL, &status);
  if (options.blank)
    fits_write_key_lng (file, "BLANK", pattern (0, 0, 2), NULL, &status);
  fits_close_file (file, &status);
  g_assert_cmpint (status, ==, 0);
  return path;
}

static void
test_samples (void)
{
  static const gint types[] = { BYTE_IMG, SHORT_IMG, USHORT_IMG, LONG_IMG, LONGLONG_IMG, FLOAT_IMG,
    DOUBLE_IMG };

  for (gsize i = 0; i < G_N_ELEMENTS (types); i++)
    assert_loads (
        write_fits ((Options){ types[i], 1 }), (Expected){ WIDTH, HEIGHT, 1, .scale = 1 });
  assert_loads (write_fits ((Options){ SHORT_IMG, 1, .scaled = TRUE }),
      (Expected){ WIDTH, HEIGHT, 1, .scale = 0.5, .offset = -8 });
}

static void
test_row_order (void)
{
  const gchar *path = write_fits ((Options){ USHORT_IMG, 1, .row_order = "BOTTOM-UP" });
  g_autoptr (GcfTaps) turned = load_file (path, NULL);

  for (gint y = 0; y < HEIGHT; y++)
    g_assert_cmpfloat (gcf_taps_row (turned, 0, y)[1], ==, pattern (0, HEIGHT - 1 - y, 1));
  path = write_fits ((Options){ USHORT_IMG, 1, .row_order = "TOP-DOWN" });
  assert_loads (path, (Expected){ WIDTH, HEIGHT, 1, .scale = 1 });
  g_autoptr (GcfLoaded) loaded = load_as (path, GCF_LOAD_KERNEL);
  g_assert_cmpfloat (loaded->white, ==, G_MAXUINT16);
}

static void
test_cubes (void)
{
  const gchar *path = write_fits ((Options){ FLOAT_IMG, 3 });

  assert_loads (path, (Expected){ WIDTH, HEIGHT, 3, .scale = 1 });
  assert_loads (path, (Expected){ WIDTH, HEIGHT, 1, .n_slices = 3, .scale = 1 });
  assert_refused (write_fits ((Options){ FLOAT_IMG, 4 }), GCF_ERROR_FILE, "4 slices");
}

static void
test_finds_image (void)
{
  const Expected expected = { WIDTH, HEIGHT, 1, .scale = 1 };

  assert_loads (write_fits ((Options){ SHORT_IMG, 1, .after_table = TRUE }), expected);
  assert_refused (write_fits ((Options){ SHORT_IMG, 1, RICE_1 }), GCF_ERROR_FILE, "funpack");
  assert_refused (write_fits ((Options){ .after_table = TRUE }), GCF_ERROR_FILE, "no image");
}

static void
test_name_is_only_a_name (void)
{
  assert_loads (write_fits ((Options){ SHORT_IMG, 1, .name = "psf(copy).fits[1:2,1:2]" }),
      (Expected){ WIDTH, HEIGHT, 1, .scale = 1 });
  write_fits ((Options){ SHORT_IMG, 1, .name = "psf.fits" });
  assert_refused (temporary_path ("psf.fits[0]"), GCF_ERROR_FILE, "cannot be opened");
}

static const gchar *
write_claim (const gchar *side)
{
  const gchar *const cards[][2] = { { "SIMPLE", "T" }, { "BITPIX", "-64" }, { "NAXIS", "2" },
    { "NAXIS1", side }, { "NAXIS2", side } };
  g_autoptr (GString) header = g_string_new (NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (cards); i++)
    g_string_append_printf (header, "%-8s= %20s%50s", cards[i][0], cards[i][1], "");
  g_string_append_printf (header, "%-*s", (gint) (BLOCK_BYTES - header->len), "END");
  return write_bytes (header->str, -1);
}

static void
test_refused (void)
{
  assert_refused (write_fits ((Options){ SHORT_IMG, 1, .blank = TRUE }), GCF_ERROR_FILE,
      "x=2, y=0 is undefined");
  assert_huge_refused (write_claim ("1000000"));
  assert_refused (write_claim ("100"), GCF_ERROR_FILE, "cut short");
  assert_truncations_refused (write_fits ((Options){ DOUBLE_IMG, 1 }), BLOCK_BYTES);
  assert_truncations_refused (write_fits ((Options){ DOUBLE_IMG, 4 }), BLOCK_BYTES);
  assert_truncations_refused (
      write_fits ((Options){ SHORT_IMG, 4, .after_table = TRUE }), BLOCK_BYTES);
}

int
main (int argc, char **argv)
{
  files_test_init (&argc, &argv);
  g_test_add_func ("/files/fits/samples", test_samples);
  g_test_add_func ("/files/fits/row-order", test_row_order);
  g_test_add_func ("/files/fits/cubes", test_cubes);
  g_test_add_func ("/files/fits/finds-image", test_finds_image);
  g_test_add_func ("/files/fits/name-is-only-a-name", test_name_is_only_a_name);
  g_test_add_func ("/files/fits/refused", test_refused);
  return files_test_run ();
}
