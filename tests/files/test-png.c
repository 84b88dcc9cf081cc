#include <png.h>

#include "tests/files/support.h"

#define WIDTH 13
#define HEIGHT 9

typedef struct {
  gint colour_type, depth, interlace;
  gboolean flat;  /* every colour sample is 1 */
  gboolean keyed; /* grey 2 is transparent */
  guint32 claim;  /* if set, only a header of this size is written */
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
  if (options.keyed)
    png_set_tRNS (png, info, NULL, 0, &(png_color_16){ .gray = 2 });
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
          (Expected){ WIDTH, HEIGHT, n_planes, .scale = 1, .has_alpha = i % 2 });
      assert_loads (write_png ((Options){ types[i], 16, interlace }),
          (Expected){ WIDTH, HEIGHT, n_planes, .scale = 256, .offset = 7, .has_alpha = i % 2 });
    }
    assert_loads (write_png ((Options){ PNG_COLOR_TYPE_PALETTE, 8, interlace }),
        (Expected){ WIDTH, HEIGHT, 3, .scale = 1, .has_alpha = TRUE });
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

static const gchar *
write_row (
    guint32 format, guint width, const guint8 *pixels, const guint8 *palette, guint n_colours)
{
  png_image image = { .version = PNG_IMAGE_VERSION,
    .width = width,
    .height = 1,
    .format = format,
    .colormap_entries = n_colours };

  g_assert_true (
      png_image_write_to_file (&image, temporary_path ("row"), FALSE, pixels, 0, palette));
  return temporary_path ("row");
}

static void
assert_row (const GcfTaps *taps, gdouble first, gdouble second, gdouble third)
{
  const gdouble wanted[] = { first, second, third };

  g_assert_cmpmem (taps->values, gcf_taps_plane_size (taps) * taps->n_planes * sizeof (gdouble),
      wanted, sizeof wanted);
}

/* Whatever colour the shape is drawn in, and whatever the transparent pixels hide. */
static void
test_alpha_is_the_shape (void)
{
  static const guint8 rows[][12] = {
    { 255, 255, 255, 0, 255, 255, 255, 51, 255, 255, 255, 255 },
    { 255, 255, 255, 0, 0, 0, 0, 51, 0, 0, 0, 255 },
    { 0, 0, 0, 0, 200, 35, 0, 51, 202, 33, 0, 255 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (rows); i++) {
    g_autoptr (GcfLoaded) direct =
        load_as (write_row (PNG_FORMAT_RGBA, 3, rows[i], NULL, 0), GCF_LOAD_KERNEL);
    g_autoptr (GcfLoaded) indexed =
        load_as (write_row (PNG_FORMAT_RGBA_COLORMAP, 3, (const guint8 *) "\2\0\1", rows[i], 3),
            GCF_LOAD_KERNEL);

    assert_row (gcf_loaded_get_taps (direct), 0, 51, 255);
    assert_row (gcf_loaded_get_taps (indexed), 255, 0, 51);
  }
}

static void
test_other_alpha (void)
{
  const gchar *path =
      write_row (PNG_FORMAT_GA, 3, (const guint8[]){ 9, 0, 20, 51, 90, 255 }, NULL, 0);
  g_autoptr (GcfLoaded) kernel = load_as (path, GCF_LOAD_KERNEL);
  g_autoptr (GcfLoaded) picture = load_as (path, GCF_LOAD_PICTURE);

  assert_row (gcf_loaded_get_taps (kernel), 0, 4, 90);
  g_assert_null (kernel->alpha);
  assert_row (gcf_loaded_get_taps (picture), 9, 20, 90);
  assert_row (picture->alpha, 0, 0.2, 1);

  /* A dark shape on a bright, transparent ground stays dark as a picture. */
  write_row (PNG_FORMAT_GA, 3, (const guint8[]){ 255, 0, 0, 255, 0, 255 }, NULL, 0);
  g_autoptr (GcfLoaded) silhouette = load_as (path, GCF_LOAD_PICTURE);
  assert_row (gcf_loaded_get_taps (silhouette), 255, 0, 0);

  write_row (PNG_FORMAT_GA, 3, (const guint8[]){ 1, 255, 2, 255, 3, 255 }, NULL, 0);
  g_autoptr (GcfLoaded) opaque = load_as (path, GCF_LOAD_PICTURE);
  g_assert_null (opaque->alpha);
}

static void
test_colour_key (void)
{
  const gchar *path = write_png ((Options){ PNG_COLOR_TYPE_GRAY, 2, .keyed = TRUE });
  g_autoptr (GcfLoaded) picture = load_as (path, GCF_LOAD_PICTURE);

  g_assert_cmpfloat (picture->white, ==, 3);
  for (guint x = 0; x < WIDTH; x++) {
    g_assert_cmpfloat (gcf_loaded_get_taps (picture)->values[x], ==, pattern (0, 0, x) % 4);
    g_assert_cmpfloat (picture->alpha->values[x], ==, pattern (0, 0, x) % 4 != 2);
  }
}

static void
test_refused (void)
{
  assert_huge_refused (write_png ((Options){ PNG_COLOR_TYPE_RGB, 16, .claim = 1000000 }));
  assert_truncations_refused (write_png ((Options){ PNG_COLOR_TYPE_RGB, 8 }), 1);
}

int
main (int argc, char **argv)
{
  files_test_init (&argc, &argv);
  g_test_add_func ("/files/png/as-stored", test_as_stored);
  g_test_add_func ("/files/png/equal-planes", test_equal_planes);
  g_test_add_func ("/files/png/alpha-is-the-shape", test_alpha_is_the_shape);
  g_test_add_func ("/files/png/other-alpha", test_other_alpha);
  g_test_add_func ("/files/png/colour-key", test_colour_key);
  g_test_add_func ("/files/png/refused", test_refused);
  return files_test_run ();
}
