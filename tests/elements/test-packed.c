/* Packed formats on the routes that take their pixels whole, with kernels of each size that has
 * code of its own. */
#include "tests/support/reference.h"
#include "tests/support/support.h"

static const gchar *const formats[] = { "YUY2", "UYVY", "YVYU", "RGB", "BGR", "BGRx", "xRGB",
  "AYUV", "YUY2,interlace-mode=interleaved", "ABGR,interlace-mode=interleaved" };

/* Round number @turn picks the frame and the settings. */
static void
check (const Setup *setup, const gchar *path, const Kernel *kernel, guint turn)
{
  static const gint sizes[][2] = { { 148, 37 }, { 4, 6 }, { 52, 150 }, { 82, 20 }, { 200, 18 },
    { 96, 64 }, { 20, 33 } };
  const gchar *format = formats[turn % G_N_ELEMENTS (formats)];
  const gint *size = sizes[turn % G_N_ELEMENTS (sizes)];
  g_autoptr (Frame) input = frame_new_random (format, size[0], size[1], turn);
  Filter filter = filter_of (kernel);

  filter.border = (turn + turn / G_N_ELEMENTS (formats)) % N_BORDERS;
  filter.border_value = 0.6;
  filter.mix = turn % 3 == 1 ? 0.4 : 0;
  filter.gain = 0.9 - filter.mix;
  filter.bias = turn % 4 == 3 ? 0.05 : 0;
  filter.dither = turn % 11 < 3;

  g_setenv ("GST_CUFFT_PATH", path, TRUE);
  g_autoptr (Rig) rig = setup_new_chain (setup, &filter);
  g_autoptr (Frame) output = rig_filter (rig, input);
  g_autoptr (GstStructure) stats = rig_stats (rig, "crop");

  expect_filtered (output, input, &filter);
  if (g_str_equal (setup->backend, "cuda") && !g_getenv ("GST_CUFFT_TEST_TURING"))
    expect (g_str_has_prefix (gst_structure_get_string (stats, "path"), path),
        "%s under %dx%d took another path", format, kernel->width, kernel->height);
}

/* A blur with no symmetry, so that tensor cores are exact enough, and any misplaced tap shows. */
static Kernel *
new_blur (gint width, gint height, gboolean separable)
{
  Kernel *kernel = kernel_new (width, height, 1, NULL);
  gfloat sum = 0;

  for (gint i = 0; i < width * height; i++) {
    const gint x = i % width, y = i / width;

    kernel->taps[i] = (gfloat) (separable ? (1 + x * x % 7) * (1 + y % 3 * 4) : 1 + i * i % 13);
    sum += kernel->taps[i];
  }
  for (gint i = 0; i < width * height; i++)
    kernel->taps[i] /= sum;
  return kernel;
}

static void
check_sizes (const Setup *setup, const gchar *path, const gint (*sizes)[2], guint n_sizes)
{
  for (guint turn = 0; turn < n_sizes * G_N_ELEMENTS (formats); turn++) {
    const gint *size = sizes[turn / G_N_ELEMENTS (formats)];
    g_autoptr (Kernel) kernel = new_blur (size[0], size[1], g_str_equal (path, "sweep"));

    check (setup, path, kernel, turn);
  }
}

static void
test_separable (const Setup *setup)
{
  static const gint sizes[][2] = { { 3, 3 }, { 16, 11 }, { 29, 8 }, { 5, 33 }, { 35, 9 }, { 61, 5 },
    { 7, 64 } };

  check_sizes (setup, "sweep", sizes, G_N_ELEMENTS (sizes));
}

static void
test_dense (const Setup *setup)
{
  static const gint sizes[][2] = { { 3, 4 }, { 7, 9 }, { 11, 5 }, { 21, 3 }, { 13, 17 } };

  check_sizes (setup, "tensor", sizes, G_N_ELEMENTS (sizes));
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_backends ("packed/separable", test_separable);
  setup_add_backends ("packed/dense", test_dense);
  return setup_run ();
}
