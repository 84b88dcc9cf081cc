/* Wide blurs on a coarse grid: that they are right, even on the worst pictures, and that the grid
 * is left alone where they would not be. */
#include "tests/support/reference.h"
#include "tests/support/support.h"

#include <math.h>

/* The rounding's half, and the most that a shortcut may add. */
#define MOST_ERROR 0.875

/* Its taps reach 4 sigmas and sum to 1, or in three planes to a tint. */
static Kernel *
new_gaussian (gdouble sigma_x, gdouble sigma_y, gint planes)
{
  const gint reach_x = (gint) round (4 * sigma_x), reach_y = (gint) round (4 * sigma_y);
  Kernel *kernel = kernel_new (2 * reach_x + 1, 2 * reach_y + 1, planes, NULL);

  for (gint i = 0; i < kernel->width * kernel->height * planes; i++) {
    const gint column = i / planes % kernel->width, row = i / planes / kernel->width;
    const gdouble x = (column - reach_x) / sigma_x, y = (row - reach_y) / sigma_y;

    kernel->taps[i] = (gfloat) ((1 - 0.25 * (i % planes)) * exp (-(x * x + y * y) / 2) /
        (2 * G_PI * sigma_x * sigma_y));
  }
  return kernel;
}

/* Blocks of noise from the lowest or the highest codes, since a blur would leave plain noise flat.
 */
static Frame *
new_blocks (const gchar *format, gint width, gint height, guint32 seed)
{
  Frame *frame = frame_new_random (format, width, height, seed);

  for (gint c = 0; c <= FRAME_EXTRA; c++) {
    const Component *plane = &frame->components[c];

    for (gint i = 0; plane->codes && i < plane->width * plane->height; i++) {
      const gboolean high = (i % plane->width / (13 + 5 * c) + i / plane->width / (17 - 2 * c)) % 2;

      plane->codes[i] =
          floorf (plane->codes[i] / 4) + (high ? floorf (0.75f * (gfloat) plane->top) : 1);
    }
  }
  return frame;
}

/* Of the grid that the element called @name took, or 0. */
static gint64
read_step (Rig *rig, const gchar *name)
{
  g_autoptr (GstStructure) stats = rig_stats (rig, name);
  const gchar *path = gst_structure_get_string (stats, "path");

  return g_str_has_prefix (path, "coarse ") ? g_ascii_strtoll (strchr (path, ' '), NULL, 10) : 0;
}

/* On cells of @step pixels, and on the CPU under one of the instruction sets in turn. */
static Frame *
filter_coarsely (const Setup *setup, gint step, const Frame *input, const Filter *filter)
{
  static const gchar *const instruction_sets[] = { "baseline", "avx2", "avx512" };
  static guint turn;
  g_autofree gchar *forced = g_strdup_printf ("coarse-%d", step);

  g_setenv ("GST_CUFFT_PATH", forced, TRUE);
  g_setenv ("GST_CUFFT_CPU_ISA", instruction_sets[++turn % G_N_ELEMENTS (instruction_sets)], TRUE);

  g_autoptr (Rig) rig = setup_new_chain (setup, filter);
  rig->strides = turn % N_STRIDES;

  Frame *output = rig_filter (rig, input);
  g_autofree gchar *settings = filter_to_string (filter);
  expect (read_step (rig, "crop") == step, "no cells of %d for [%s]", step, settings);
  return output;
}

static void
check (const Setup *setup, gint step, const Frame *input, const Filter *filter)
{
  g_autoptr (Frame) output = filter_coarsely (setup, step, input, filter);

  if (!expect_filtered (output, input, filter))
    g_test_message ("... on cells of %d", step);
}

static void
test_formats (const Setup *setup)
{
  g_autoptr (Kernel) blur = new_gaussian (12, 12, 1);

  for (gint i = 0; frame_formats[i]; i++) {
    g_autoptr (Frame) input = new_blocks (frame_formats[i], 77 + i % 4, 41 + i % 3, i);
    Filter filter = filter_of (blur);

    filter.border = i % N_BORDERS;
    filter.border_value = 0.6;
    filter.gain = i % 2 ? 1 : 0.7;
    filter.mix = 1 - filter.gain;
    if (input->is_float || input->components->top > 1023)
      setup_check (setup, input, &filter, STRIDES_TIGHT);
    else
      check (setup, 4, input, &filter);
  }
}

/* Frames of several blocks and bands, and frames that are smaller than a cell. */
static void
test_geometry (const Setup *setup)
{
  static const gchar *const formats[] = { "GRAY8", "NV12", "YUY2", "RGB", "xBGR", "I420",
    "P010_10LE" };
  static const gint sizes[][2] = { { 2101, 19 }, { 23, 610 }, { 3, 2 }, { 336, 64 } };

  for (gint i = 0; i < 4 * N_BORDERS * 2; i++) {
    const gint *size = sizes[i % 4], format = i % (gint) G_N_ELEMENTS (formats);
    const gint step = format == 0 || format == 3 ? 2 << i / 7 % 4 : 4 << i % 3;
    g_autoptr (Frame) input = new_blocks (formats[format], size[0], size[1], i);
    g_autoptr (Kernel) blur = new_gaussian (3 * step, (i % 3 ? 3 : 3.5) * step, 1);
    Filter filter = filter_of (blur);

    blur->anchor_x = i % 3 == 1 ? 5 : -1;
    blur->anchor_y = i % 3 == 2 ? blur->height - 1 : -1;
    filter.border = i % N_BORDERS;
    filter.border_value = 0.7;
    check (setup, step, input, &filter);
  }
}

static void
test_colour (const Setup *setup)
{
  static const struct {
    const gchar *format;
    gint step, planes;
    Filter filter;
  } cases[] = {
    { "NV12,colorimetry=bt709", 2, 1, { .gain = 1, .linear_light = TRUE } },
    { "I420,colorimetry=bt709", 4, 1,
        { .gain = 1.5, .mix = 1, .threshold = 0.5, .linear_light = TRUE } },
    { "UYVY,colorimetry=bt709", 4, 1, { .gain = 1, .linear_light = TRUE, .dither = TRUE } },
    { "NV21,colorimetry=bt709,interlace-mode=interleaved", 4, 1,
        { .gain = 1, .linear_light = TRUE } },
    { "I420,interlace-mode=interleaved", 8, 1, { .gain = 1, .bias = 0.1 } },
    { "YVYU", 8, 1, { .gain = 0.8, .dither = TRUE } },
    { "RGBA", 8, 1, { .gain = 1, .premultiply = TRUE } },
    { "GBRA", 4, 1, { .gain = 1, .mix = 0.5, .glow = TRUE } },
    { "BGRA", 4, 1, { .gain = 1, .premultiply = TRUE, .linear_light = TRUE } },
    { "BGR", 4, 1, { .gain = 1, .linear_light = TRUE } },
    { "GRAY8", 16, 1, { .gain = 1, .threshold = 0.3 } },
    { "P010_10LE", 4, 3, { .gain = 1 } },
    { "RGBx", 8, 3, { .gain = 1 } },
  };

  for (guint i = 0; i < 2 * G_N_ELEMENTS (cases); i++) {
    const gint step = cases[i / 2].step;
    g_autoptr (Frame) input =
        new_blocks (cases[i / 2].format, i % 2 ? 531 : 44, i % 2 ? 13 : 70, i);
    g_autoptr (Kernel) blur = new_gaussian (5.5 * step, 5.5 * step, cases[i / 2].planes);
    Filter filter = cases[i / 2].filter;

    filter.kernels[0] = blur;
    filter.border = i % N_BORDERS;
    filter.border_value = 0.8;
    check (setup, step, input, &filter);
  }
}

/* Kind 0 is points of light on black. The others repeat at the grid's pitch, or beat against it. */
static Frame *
new_worst_picture (gint kind, gint step)
{
  Frame *frame = frame_new ("GRAY8", 72, 56);
  const gint period = kind == 3 ? step + 1 : step;

  for (gint y = 0; y < frame->height; y++) {
    for (gint x = 0; x < frame->width; x++) {
      const gboolean across = x % period < period / 2, down = y % period < period / 2;
      const gboolean lit[] = { x % 37 == 9 && y % 29 == 11, across != down && x < 30,
        across && down && y > 20, across };

      *frame_at (frame, 0, x, y) = lit[kind] ? 255 : 0;
    }
  }
  return frame;
}

/* Each blur is about the narrowest that its grid is allowed. */
static void
test_worst_pictures (const Setup *setup)
{
  static const struct {
    gdouble sigma, gain;
    gint step;
    gboolean linear_light;
  } cases[] = { { 6.5, 1, 4 }, { 13, 1, 8 }, { 11.5, 1, 4, TRUE }, { 8, 32, 2 } };

  for (guint i = 0; i < 4 * G_N_ELEMENTS (cases); i++) {
    g_autoptr (Frame) input = new_worst_picture ((gint) i % 4, cases[i / 4].step);
    g_autoptr (Kernel) blur = new_gaussian (cases[i / 4].sigma, cases[i / 4].sigma, 1);
    Filter filter = filter_of (blur);

    filter.gain = cases[i / 4].gain;
    filter.linear_light = cases[i / 4].linear_light;

    g_autoptr (Frame) output = filter_coarsely (setup, cases[i / 4].step, input, &filter);
    g_autoptr (Frame) exact = reference_render (input, &filter);
    if (!expect_same_frame (output, exact, MOST_ERROR))
      g_test_message ("... in picture %u of case %u", i % 4, i / 4);
  }
}

/* The step of the coarsest grid that @settings may take, or 0. */
static gint64
find_step (const Setup *setup, const gchar *format, const gchar *settings)
{
  g_setenv ("GST_CUFFT_PATH", "coarse", TRUE);

  g_autoptr (Rig) rig = setup_new_convolve (setup, settings);
  g_autoptr (Frame) input = new_blocks (format, 640, 360, 0);
  G_GNUC_UNUSED g_autoptr (Frame) output = rig_filter (rig, input);

  return read_step (rig, "filter");
}

static void
test_only_where_exact (const Setup *setup)
{
  g_assert_cmpint (find_step (setup, "GRAY8", "sigma=30"), ==, 16);
  g_assert_cmpint (find_step (setup, "GRAY8", "sigma=150"), ==, 16);
  g_assert_cmpint (find_step (setup, "GRAY8", "sigma=30 gain=16"), ==, 8);
  g_assert_cmpint (find_step (setup, "I420_10LE", "sigma=30"), ==, 8);
  g_assert_cmpint (
      find_step (setup, "NV12,colorimetry=bt709", "sigma=20 linear-light=true"), ==, 4);
  g_assert_cmpint (find_step (setup, "GRAY8", "sigma=2"), ==, 0);
  g_assert_cmpint (find_step (setup, "GRAY8", "shape=box radius=60"), ==, 0);
  g_assert_cmpint (find_step (setup, "GRAY16_LE", "sigma=12"), ==, 0);
  g_assert_cmpint (find_step (setup, "FLOAT1", "sigma=30"), ==, 0);
  g_assert_cmpint (find_step (setup, "RGB", "sigma=30 highlight-boost=4"), ==, 0);
  g_assert_cmpint (
      find_step (setup, "P010_10LE,colorimetry=bt2100-pq", "sigma=30 linear-light=true"), ==, 0);
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_backends ("coarse/formats", test_formats);
  setup_add_backends ("coarse/geometry", test_geometry);
  setup_add_backends ("coarse/colour", test_colour);
  setup_add_backends ("coarse/worst-pictures", test_worst_pictures);
  setup_add_backends ("coarse/only-where-exact", test_only_where_exact);
  return setup_run ();
}
