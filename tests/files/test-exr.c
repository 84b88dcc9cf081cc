#include <openexr.h>
#include <string.h>

#include "lib/kernel/recipe.h"
#include "tests/files/support.h"

#define WIDTH 37
#define HEIGHT 21
#define TILE 16
#define TOP (-5)

#define assert_done(call) g_assert_cmpint ((call), ==, EXR_ERR_SUCCESS)

typedef struct {
  const gchar *channels; /* names, with spaces between */
  exr_pixel_type_t type;
  exr_compression_t compression;
  gboolean tiled;
} Options;

/* R, G and B hold layers 0, 1 and 2 of the pattern, A another, and any other channel layer 0. */
static guint
layer_of (const gchar *channel)
{
  const gchar *letters = "RGBA", *found = strchr (letters, channel[strlen (channel) - 1]);

  return found ? found - letters : 0;
}

static void
write_chunk (exr_context_t context, const exr_chunk_info_t *chunk, guint left, guint top)
{
  exr_encode_pipeline_t pipeline = EXR_ENCODE_PIPELINE_INITIALIZER;
  union {
    gfloat real;
    guint32 whole;
  } samples[4][HEIGHT][WIDTH];

  assert_done (exr_encoding_initialize (context, 0, chunk, &pipeline));
  for (gint i = 0; i < pipeline.channel_count; i++) {
    exr_coding_channel_info_t *channel = &pipeline.channels[i];
    gboolean whole = channel->data_type == EXR_PIXEL_UINT;

    for (guint y = 0; y < HEIGHT; y++) {
      for (guint x = 0; x < WIDTH; x++) {
        guint value = pattern (layer_of (channel->channel_name), y, x);
        if (whole)
          samples[i][y][x].whole = value + (1U << 31);
        else
          samples[i][y][x].real = (gfloat) value / -4;
      }
    }
    channel->encode_from_ptr = (guint8 *) &samples[i][top][left];
    channel->user_data_type = whole ? EXR_PIXEL_UINT : EXR_PIXEL_FLOAT;
    channel->user_bytes_per_element = sizeof samples[0][0][0];
    channel->user_pixel_stride = sizeof samples[0][0][0];
    channel->user_line_stride = sizeof samples[0][0];
  }
  assert_done (exr_encoding_choose_default_routines (context, 0, &pipeline));
  assert_done (exr_encoding_run (context, 0, &pipeline));
  assert_done (exr_encoding_destroy (context, &pipeline));
}

static const gchar *
write_exr (Options options)
{
  const gchar *path = temporary_path ("picture");
  g_auto (GStrv) names = g_strsplit (options.channels, " ", 0);
  exr_attr_box2i_t window = { .min = { .x = 3, .y = TOP },
    .max = { .x = WIDTH + 2, .y = TOP + HEIGHT - 1 } };
  exr_context_t context;
  exr_chunk_info_t chunk;
  gint part, step = TILE;

  assert_done (exr_start_write (&context, path, EXR_WRITE_FILE_DIRECTLY, NULL));
  assert_done (exr_add_part (
      context, NULL, options.tiled ? EXR_STORAGE_TILED : EXR_STORAGE_SCANLINE, &part));
  assert_done (exr_initialize_required_attr_simple (context, 0, 64, 64, options.compression));
  assert_done (exr_set_data_window (context, 0, &window));
  for (gchar **name = names; *name; name++)
    assert_done (
        exr_add_channel (context, 0, *name, options.type, EXR_PERCEPTUALLY_LOGARITHMIC, 1, 1));
  if (options.tiled)
    assert_done (
        exr_set_tile_descriptor (context, 0, TILE, TILE, EXR_TILE_ONE_LEVEL, EXR_TILE_ROUND_DOWN));
  assert_done (exr_write_header (context));
  if (!options.tiled)
    assert_done (exr_get_scanlines_per_chunk (context, 0, &step));

  for (gint y = 0; y < HEIGHT; y += step) {
    for (gint x = 0; x < WIDTH; x += options.tiled ? TILE : WIDTH) {
      assert_done (options.tiled
              ? exr_write_tile_chunk_info (context, 0, x / TILE, y / TILE, 0, 0, &chunk)
              : exr_write_scanline_chunk_info (context, 0, TOP + y, &chunk));
      write_chunk (context, &chunk, x, y);
    }
  }
  assert_done (exr_finish (&context));
  return path;
}

static void
test_layouts (void)
{
  static const exr_compression_t compressions[] = { EXR_COMPRESSION_NONE, EXR_COMPRESSION_RLE,
    EXR_COMPRESSION_ZIP, EXR_COMPRESSION_PIZ };
  const Expected real = { WIDTH, HEIGHT, 3, .scale = -0.25 };
  const Expected whole = { WIDTH, HEIGHT, 3, .scale = 1, .offset = 0x1p31 };

  for (gsize i = 0; i < G_N_ELEMENTS (compressions); i++) {
    for (gboolean tiled = FALSE; tiled <= TRUE; tiled++) {
      assert_loads (
          write_exr ((Options){ "R G B A", EXR_PIXEL_HALF, compressions[i], tiled }), real);
      assert_loads (
          write_exr ((Options){ "R G B", EXR_PIXEL_FLOAT, compressions[i], tiled }), real);
      assert_loads (
          write_exr ((Options){ "R G B", EXR_PIXEL_UINT, compressions[i], tiled }), whole);
    }
  }
}

static void
test_channels (void)
{
  Expected expected = { WIDTH, HEIGHT, 1, .scale = -0.25 };

  assert_loads (write_exr ((Options){ "Y A", EXR_PIXEL_HALF }), expected);
  assert_loads (write_exr ((Options){ "psf", EXR_PIXEL_HALF }), expected);
  expected.n_planes = 3;
  assert_loads (write_exr ((Options){ "lens.R lens.G lens.B", EXR_PIXEL_HALF }), expected);
  assert_refused (write_exr ((Options){ "U V", EXR_PIXEL_HALF }), GCF_ERROR_FILE, "channels");
  assert_refused (write_exr ((Options){ "a.Y b.Y", EXR_PIXEL_HALF }), GCF_ERROR_FILE, "channels");
}

/* The display window is 64x64 from 0, so its centre is half a pixel before (32, 32). */
static void
test_display_window (void)
{
  g_autoptr (GcfTaps) given = load_file (write_exr ((Options){ "Y", EXR_PIXEL_HALF }), NULL);
  GcfRecipe recipe = GCF_RECIPE_DEFAULTS;
  g_autoptr (GcfTaps) centred = gcf_recipe_build (&recipe, given, 0, NULL);

  g_assert_cmpint (centred->anchor_x, ==, 32 - 3);
  g_assert_cmpint (centred->anchor_y, ==, 32 - TOP);
  g_assert_cmpmem (centred->values, sizeof (gdouble) * WIDTH * HEIGHT, given->values,
      sizeof (gdouble) * WIDTH * HEIGHT);

  recipe.anchor_y = 1;
  g_autoptr (GcfTaps) anchored = gcf_recipe_build (&recipe, given, 0, NULL);
  g_assert_cmpint (anchored->anchor_y, ==, 1);
  g_assert_cmpint (anchored->height, ==, HEIGHT);
}

static void
test_alpha (void)
{
  g_autoptr (GcfLoaded) premultiplied =
      load_as (write_exr ((Options){ "R G B A", EXR_PIXEL_UINT }), GCF_LOAD_KERNEL);
  g_assert_cmpfloat (
      gcf_loaded_get_taps (premultiplied)->values[1], ==, 0x1p31 + pattern (0, 0, 1));

  g_autoptr (GcfLoaded) picture =
      load_as (write_exr ((Options){ "Y A", EXR_PIXEL_UINT }), GCF_LOAD_PICTURE);
  g_assert_cmpfloat (picture->alpha->values[1], ==, (0x1p31 + pattern (3, 0, 1)) / G_MAXUINT32);
}

/* Overwrites the value of the attribute whose type is @type_name, the first such. */
static const gchar *
patch_attribute (const gchar *path, const gchar *type_name, gconstpointer value, gsize value_size)
{
  g_autofree gchar *bytes = NULL;
  gsize size, at = 0;

  g_assert_true (g_file_get_contents (path, &bytes, &size, NULL));
  while (at < size &&
      !(g_str_equal (bytes + at, type_name) &&
          bytes[at + strlen (type_name) + 1] == (gchar) value_size))
    at++;
  g_assert_cmpuint (at, <, size);
  memcpy (bytes + at + strlen (type_name) + 1 + sizeof (guint32), value, value_size);
  return write_bytes (bytes, (gssize) size);
}

static void
test_refused (void)
{
  const gchar *path = write_exr ((Options){ "R G B", EXR_PIXEL_FLOAT, EXR_COMPRESSION_ZIP });
  const guint32 window[] = { 0, 0, GUINT32_TO_LE (999999), GUINT32_TO_LE (999999) };
  const guint8 b44 = EXR_COMPRESSION_B44;

  assert_huge_refused (patch_attribute (path, "box2i", window, sizeof window));
  assert_refused (
      patch_attribute (path, "compression", &b44, 1), GCF_ERROR_FILE, "Save it with ZIP");
  assert_truncations_refused (path, 1);
  assert_truncations_refused (write_exr ((Options){ "Y", EXR_PIXEL_HALF }), 1);
  assert_truncations_refused (write_exr ((Options){ "Y", EXR_PIXEL_HALF, .tiled = TRUE }), 1);
}

int
main (int argc, char **argv)
{
  files_test_init (&argc, &argv);
  g_test_add_func ("/files/exr/layouts", test_layouts);
  g_test_add_func ("/files/exr/channels", test_channels);
  g_test_add_func ("/files/exr/display-window", test_display_window);
  g_test_add_func ("/files/exr/alpha", test_alpha);
  g_test_add_func ("/files/exr/refused", test_refused);
  return files_test_run ();
}
