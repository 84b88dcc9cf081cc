#include <png.h>

#include "tests/files/support.h"

#define WIDTH 13
#define HEIGHT 9

typedef struct {
  gint colour_type, depth, interlace;
  gboolean flat; /* every colour sample is 1 */
  guint32 claim; /* if set, only a header of this size is written */
} Options;

static void
fill_row (guint8 *row, guint y, guint n_channels, Options options)
{
  guint n_colours = n_channels - !!(options.colour_type & PNG_COLOR_MASK_ALPHA);

  for (guint i = 0; i < WIDTH * n_channels; i++) {
    guint channel = i % n_channels;

    *row++ = options.flat && channel < n_colours ? 1 : pattern (channel, y, i / n_channels);
    if (options.depth == 16)
      *row++ = 7;
  }
}

static const gchar *
write_png (Options options)
{
  const gchar *path = temporary_path ("picture");
  FILE *file = fopen (path, "wb");
  png_structp png = png_create_write_struct (PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
  png_infop info = png_create_info_struct (png);
  png_color palette[256];
  guint8 row[WIDTH * 8];

  g_assert_nonnull (file);
  png_init_io (png, file);
  png_set_IHDR (png, info, options.claim ? options.claim : WIDTH,
      options.claim ? options.claim : HEIGHT, options.depth, options.colour_type, options.interlace,
      0, 0);
  png_set_gAMA (png, info, 0.3);
  if (options.colour_type == PNG_COLOR_TYPE_PALETTE) {
    for (guint i = 0; i < 256; i++)
      palette[i] = (png_color){ i, (i + pattern (1, 0, 0)) % 251, (i + pattern (2, 0, 0)) % 251 };
    png_set_PLTE (png, info, palette, 256);
    png_set_tRNS (png, info, (const guint8 *) "\0\x80", 2, NULL);
  }
  png_write_info (png, info);
  png_set_packing (png);

  if (!options.claim) {
    guint n_passes = png_set_interlace_handling (png);
    for (guint y = 0; y < n_passes * HEIGHT; y++) {
      fill_row (row, y % HEIGHT, png_get_channels (png, info), options);
      png_write_row (png, row);
    }
    png_write_end (png, NULL);
  }
  png_destroy_write_struct (&png, &info);
  g_assert_cmpint (fclose (file), ==, 0);
  return path;
}

static void
test_as_stored (void)
{
  static const gint types[] = { PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
    PNG_COLOR_TYPE_RGBA };

  for (gint interlace = 0; interlace <= 1; interlace++) {
    for (gsize i = 0; i < G_N_ELEMENTS (types); i++) {
      gint n_planes = types[i] & PNG_COLOR_MASK_COLOR ? 3 : 1;

      assert_loads (write_png ((Options){ types[i], 8, interlace }),
          (Expected){ WIDTH, HEIGHT, n_planes, .scale = 1 });
      assert_loads (write_png ((Options){ types[i], 16, interlace }),
          (Expected){ WIDTH, HEIGHT, n_planes, .scale = 256, .offset = 7 });
    }
    assert_loads (write_png ((Options){ PNG_COLOR_TYPE_PALETTE, 8, interlace }),
        (Expected){ WIDTH, HEIGHT, 3, .scale = 1 });
    for (gint depth = 1; depth < 8; depth *= 2)
      assert_loads (write_png ((Options){ PNG_COLOR_TYPE_GRAY, depth, interlace, .flat = TRUE }),
          (Expected){ WIDTH, HEIGHT, 1, .offset = 1 });
  }
}

static void
test_equal_planes (void)
{
  assert_loads (write_png ((Options){ PNG_COLOR_TYPE_RGB, 8, .flat = TRUE }),
      (Expected){ WIDTH, HEIGHT, 1, .offset = 1 });
}

static void
test_refused (void)
{
  assert_refused (write_png ((Options){ PNG_COLOR_TYPE_RGBA, 8, .flat = TRUE }), GCF_ERROR_FILE,
      "alpha channel alone");
  assert_huge_refused (write_png ((Options){ PNG_COLOR_TYPE_RGB, 16, .claim = 1000000 }));
  assert_truncations_refused (write_png ((Options){ PNG_COLOR_TYPE_RGB, 8 }), 1);
}

int
main (int argc, char **argv)
{
  files_test_init (&argc, &argv);
  g_test_add_func ("/files/png/as-stored", test_as_stored);
  g_test_add_func ("/files/png/equal-planes", test_equal_planes);
  g_test_add_func ("/files/png/refused", test_refused);
  return files_test_run ();
}
