/* Boosted highlights, glow, dither, and black in linear light, down every path. */
#include "tests/support/reference.h"
#include "tests/support/support.h"

#include <math.h>

#define PQ "P010_10LE,colorimetry=bt2100-pq"
#define PQ_BLACK 64
#define PQ_WHITE 940

typedef struct {
  gint x, y, side;
} Square;

static void
paint (Frame *frame, gint component, Square square, gfloat code)
{
  for (gint y = square.y; y < square.y + square.side; y++)
    for (gint x = square.x; x < square.x + square.side; x++)
      *frame_at (frame, component, x, y) = code;
}

static void
check_formats (
    const Setup *setup, Filter filter, const gchar *const *formats, gint width, gint height)
{
  for (gint i = 0; formats[i]; i++) {
    g_autoptr (Frame) input = frame_new_random (formats[i], width, height, i);
    g_autoptr (Kernel) kernel = setup_new_kernel (setup, 5, 4, 1, TRUE, i);

    if (input->has_alpha)
      paint (input, FRAME_EXTRA, (Square){ 0, 0, height / 2 }, 0);
    filter.kernels[0] = kernel;
    filter.border = (i + width) % N_BORDERS;
    filter.border_value = filter.border == BORDER_CONSTANT ? 0.9 : 0;
    setup_check (setup, input, &filter, i % N_STRIDES);
  }
}

/* A disc as taps, no larger than the path takes. Where the path needs it separable, a box. */
static Kernel *
new_blur (const Setup *setup, gint radius)
{
  radius = MIN (radius, (setup->largest_kernel - 1) / 2);

  Kernel *kernel = kernel_new_box (radius);
  gint count = 0;

  if (g_strcmp0 (setup->path, "separable") == 0)
    return kernel;
  for (gint i = 0; i < kernel->width * kernel->height; i++) {
    const gint x = i % kernel->width - radius, y = i / kernel->width - radius;

    kernel->taps[i] = x * x + y * y <= radius * radius;
    count += (gint) kernel->taps[i];
  }
  for (gint i = 0; i < kernel->width * kernel->height; i++)
    kernel->taps[i] /= (gfloat) count;
  return kernel;
}

static void
test_boost (const Setup *setup)
{
  static const gchar *const some[] = { "GRAY8", "NV12", "RGBA", "P010_10LE", "RGB",
    "I420,interlace-mode=interleaved", NULL };
  Filter filter = { .gain = 1, .highlight_boost = 3 };

  check_formats (setup, filter, frame_formats, 29, 19);
  filter.linear_light = TRUE;
  check_formats (setup, filter, (const gchar *[]){ "GRAY8", "NV12", NULL }, 275, 70);

  filter =
      (Filter){ .gain = 0.8, .mix = 0.4, .bias = 0.03, .threshold = 0.5, .highlight_boost = 5 };
  check_formats (setup, filter, some, 29, 19);
  filter.linear_light = TRUE;
  check_formats (setup, filter, some, 29, 19);
}

/* The most stops on 16 bits. Near-white magnifies the errors of decoding, and the noise of a
 * transform that is full of it falls on the dark beside it. */
static void
test_boost_at_its_worst (const Setup *setup)
{
  static const gchar *const formats[] = { "GRAY16_LE", "RGBA64_LE", "Y444_16LE,colorimetry=bt709",
    "RGBA64_LE,colorimetry=1:1:14:7", "RGBA64_LE,colorimetry=1:1:15:7", NULL };
  g_autoptr (Kernel) kernel = setup_new_kernel (setup, 9, 9, 1, TRUE, 1);
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (gint i = 0; formats[i]; i++) {
    g_autoptr (Frame) input = frame_new_flat (formats[i], 96, 48, (gfloat[]){ 0, 32768, 32768, 0 });

    for (gint c = 0; c < (input->is_yuv ? 1 : input->n_colours); c++) {
      const Component *codes = &input->components[c];

      for (gint at = 0; at < input->width * input->height; at++) {
        const gint step = g_rand_int_range (rand, 0, 40);
        const gboolean dark = at % input->width >= 72 && at % 53 != 0;

        codes->codes[at] = (gfloat) (codes->black + (dark ? step : codes->range - step));
      }
    }
    for (gint linear = 0; linear < 2; linear++) {
      const Filter filter = { { kernel }, .gain = 1, .highlight_boost = 8, .linear_light = linear };

      setup_check (setup, input, &filter, STRIDES_DEFAULT);
    }
  }
}

/* Negative taps let boosted values cancel, and their errors stay. The bias keeps
 * results where no curve is steeper than 1, so that a bound on light is one on levels. */
static void
test_boost_that_cancels (const Setup *setup)
{
  static const gchar *const formats[] = { "GRAY16_LE", "Y444_10LE,colorimetry=bt709",
    "RGBA64_LE,colorimetry=1:1:14:7", "RGBA64_LE,colorimetry=1:1:15:7", NULL };
  g_autoptr (Kernel) kernel = kernel_new (3, 1, 1, (gfloat[]){ 0.25F, -0.5F, 0.25F });
  const Filter filter = { { kernel }, .gain = 1, .bias = 0.6, .highlight_boost = 4,
    .linear_light = TRUE };
  const gdouble bound = 4e-6 * pow (4, filter.highlight_boost);

  for (gint i = 0; formats[i]; i++) {
    g_autoptr (Frame) input = frame_new_flat (formats[i], 96, 8, (gfloat[]){ 0, 512, 512, 0 });
    const Component *codes = &input->components[0];
    const gint spread = (gint) codes->range / 4000 + 2;

    for (gint at = 0; at < input->width * input->height; at++)
      codes->codes[at] = (gfloat) (codes->black + codes->range - at * (at / 3) % spread);

    g_autoptr (Frame) output = setup_filter (setup, input, &filter, STRIDES_DEFAULT);
    g_autoptr (Frame) exact = reference_render (input, &filter);
    expect_same_frame (output, exact, 1 + bound * codes->range);
  }
}

static void
test_boost_keeps_flat_areas (const Setup *setup)
{
  static const gfloat colours[][4] = { { 0, 0, 0 }, { 1, 2, 3 }, { 128, 128, 128 },
    { 254, 120, 10 }, { 255, 255, 255 }, { 235, 128, 128 }, { 81, 90, 240 } };
  g_autoptr (Kernel) kernel = new_blur (setup, 4);

  for (gsize i = 0; i < 4 * G_N_ELEMENTS (colours); i++) {
    g_autoptr (Frame) input = frame_new_flat (i % 2 ? "NV12" : "RGB", 40, 24, colours[i / 4]);
    const Filter filter = { { kernel }, .gain = 1, .highlight_boost = 8,
      .linear_light = i % 4 > 1 };
    g_autoptr (Frame) output = setup_filter (setup, input, &filter, STRIDES_DEFAULT);

    expect_same_frame (output, input, 0);
  }
}

/* With 6 stops the lamp is 64 times itself. A 25th of that comes back as 2.56 / (1 + 2.52) of it.
 */
static void
test_boost_keeps_lamps_and_hues (const Setup *setup)
{
  static const gfloat lamp[] = { 255, 150, 50 };
  g_autoptr (Frame) input = frame_new ("RGB", 40, 24);
  g_autoptr (Kernel) kernel = kernel_new_box (2);
  const Filter filter = { { kernel }, .gain = 1, .highlight_boost = 6 };

  for (gint c = 0; c < 3; c++)
    *frame_at (input, c, 20, 12) = lamp[c];

  g_autoptr (Frame) output = setup_filter (setup, input, &filter, STRIDES_DEFAULT);
  for (gint c = 0; output && c < 3; c++)
    g_assert_cmpfloat_with_epsilon (*frame_at (output, c, 22, 10), lamp[c] * 2.56 / 3.52, 0.6);
}

static void
test_glow (const Setup *setup)
{
  static const gchar *const formats[] = { "RGBA", "ARGB", "AYUV", "GBRA", "RGBA64_LE", "RGBA64_BE",
    NULL };
  Filter filter = { .gain = 1.5, .mix = 1, .threshold = 0.3, .glow = TRUE };

  check_formats (setup, filter, formats, 29, 19);
  check_formats (setup, filter, (const gchar *[]){ "BGRA", NULL }, 275, 40);

  filter = (Filter){ .gain = 1.2, .mix = 0.3, .bias = 0.05, .glow = TRUE, .linear_light = TRUE };
  check_formats (setup, filter, formats, 29, 19);
  filter.highlight_boost = 2;
  check_formats (setup, filter, formats, 29, 19);
  filter.glow = FALSE;
  filter.premultiply = TRUE;
  check_formats (setup, filter, formats, 29, 19);
}

/* Beside the square, 2 columns of the kernel's 5 see the half of white that is above the threshold.
 */
static void
test_glow_shows_outside (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new ("RGBA", 40, 32);
  g_autoptr (Kernel) kernel = kernel_new_box (2);

  for (gint c = 0; c < 4; c++)
    paint (input, c, (Square){ 10, 10, 12 }, 255);
  for (gint glow = 0; glow < 2; glow++) {
    const Filter filter = { { kernel }, .gain = 1, .mix = 1, .threshold = 0.5, .premultiply = TRUE,
      .glow = glow };
    g_autoptr (Frame) output = setup_filter (setup, input, &filter, STRIDES_DEFAULT);

    for (gint c = 0; output && c < 4; c++) {
      g_assert_cmpfloat (*frame_at (output, c, 9, 16), ==, glow * (c == FRAME_EXTRA ? 51 : 255));
      g_assert_cmpfloat (*frame_at (output, c, 16, 16), ==, 255);
      g_assert_cmpfloat (*frame_at (output, c, 7, 16), ==, 0);
    }
  }
}

/* A whole code of tolerance would pass any pattern, so here a sample must round as the reference's
 * does, unless that is near a tie. */
static void
expect_rounding (const Frame *output, const Frame *input, const Filter *filter, const gchar *format)
{
  g_autoptr (Frame) exact = reference_render (input, filter);

  expect (expect_same_frame (output, exact, 0.55), "%s is not dithered rightly", format);
}

static void
test_dither (const Setup *setup)
{
  static const gchar *const formats[] = { "GRAY8", "NV12", "I420", "YUY2", "RGB", "RGBA", "BGRx",
    "P010_10LE", "I420,interlace-mode=interleaved", "GRAY8,interlace-mode=interleaved", NULL };
  static const Filter filters[] = { { .gain = 0.9 }, { .gain = 0.6, .mix = 0.3 },
    { .gain = 1, .linear_light = TRUE }, { .gain = 1, .premultiply = TRUE } };
  g_autoptr (Kernel) kernel = kernel_new_box (1);

  for (gint i = 0; formats[i]; i++) {
    g_autoptr (Frame) input = frame_new_muted (formats[i], i < 2 ? 301 : 45, 38, i);

    for (gsize j = 0; j < G_N_ELEMENTS (filters) - !input->has_alpha; j++) {
      Filter filter = filters[j];

      filter.kernels[0] = kernel;
      filter.dither = TRUE;

      g_autoptr (Frame) output = setup_filter (setup, input, &filter, STRIDES_DEFAULT);
      expect_rounding (output, input, &filter, formats[i]);
    }
  }
}

/* 100 and a quarter: the top 16 of the matrix's 64 entries round up. */
static void
test_dither_keeps_the_mean (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_flat ("GRAY8", 16, 8, (gfloat[4]){ 100 });
  g_autoptr (Rig) rig = setup_new_convolve (setup, "gain=1.0025 dither=bayer");
  g_autoptr (Frame) output = rig_filter (rig, input);

  g_assert_nonnull (output);
  for (gint y = 0; output && y < input->height; y++)
    for (gint x = 0; x < input->width; x++)
      g_assert_cmpfloat (*frame_at (output, 0, x, y), ==, 100 + (x % 2 == 0 && y % 2 == 1));
}

/* Samples of up to 10 bits have curves of their own. Every code must come back, those below black
 * too. The CPU is so exact that all but a 128th of the margin for rounding can go on dither; the
 * GPU may spend part of it on light in 16 bits. */
static void
test_every_code_survives (const Setup *setup)
{
  static const gchar *const formats[] = { "GRAY8", "GRAY8,colorimetry=2:4:7:1",
    "GRAY8,colorimetry=2:4:5:1", "Y444_10LE,colorimetry=1:3:7:1", "Y444_10LE,colorimetry=bt709",
    NULL };
  g_autoptr (Kernel) kernel = kernel_new (3, 1, 1, (gfloat[]){ 0.25F, 0.5F, 0.25F });

  for (gint i = 0; formats[i]; i++) {
    g_autoptr (Frame) input = frame_new_flat (formats[i], 8, 8 * 1024, (gfloat[4]){ 0, 512, 512 });
    const Filter filter = { { kernel }, .gain = 1, .linear_light = TRUE,
      .dither = g_str_equal (setup->backend, "cpu") };

    for (gint code = 0; code <= input->components[0].top; code++)
      paint (input, 0, (Square){ 0, 8 * code, 8 }, (gfloat) code);

    g_autoptr (Frame) output = setup_filter (setup, input, &filter, STRIDES_DEFAULT);
    expect_same_frame (output, input, 0);
  }
}

/* The GPU rounds light to 16 bits where that is exact enough. It shows most on sRGB's straight
 * foot, under a gain that the bias takes back: 7 is about the most that allows it, and 16 must not.
 */
static void
test_gain_on_the_darkest_light (const Setup *setup)
{
  g_autoptr (Kernel) kernel = kernel_new_box (1);

  for (gint code = 1; code <= 10; code++) {
    g_autoptr (Frame) input =
        frame_new_flat ("GRAY8,colorimetry=1:4:7:1", 160, 40, (gfloat[4]){ (gfloat) code });

    for (gint gain = 7; gain <= 16; gain += 9) {
      const Filter filter = { { kernel }, .linear_light = TRUE, .gain = gain,
        .bias = (1 - gain) * code / 255.0 / 12.92 };
      g_autoptr (Frame) output = setup_filter (setup, input, &filter, STRIDES_DEFAULT);

      expect_same_frame (output, input, 0);
    }
  }
}

static void
check_black_around (const Setup *setup, gint side, gfloat code, Filter filter)
{
  g_autoptr (Frame) input = frame_new_flat (PQ, 256, 144, (gfloat[4]){ PQ_BLACK, 512, 512 });
  const gint reach = filter.kernels[0]->width / 2;
  gint wrong = 0;

  paint (input, 0, (Square){ 0, 0, side }, code);

  g_autoptr (Frame) output = setup_filter (setup, input, &filter, STRIDES_DEFAULT);
  if (!expect_filtered (output, input, &filter))
    return;
  for (gint y = 0; y < input->height; y++)
    for (gint x = 0; x < input->width; x++)
      wrong += MAX (x, y) >= side + reach && *frame_at (output, 0, x, y) != PQ_BLACK;
  expect (wrong == 0, "%d samples are not black around %d pixels of %g, radius %d, gain %g", wrong,
      side, code, reach, filter.gain);
}

static void
test_black_stays_black (const Setup *setup)
{
  static const struct {
    gint radius, side;
    gfloat code;
    gdouble gain, stops;
  } cases[] = { { 3, 4, PQ_WHITE, 1 }, { 7, 130, PQ_WHITE, 1 }, { 7, 130, 200, 1 },
    { 40, 100, PQ_WHITE, 1 }, { 7, 100, PQ_WHITE, 8 }, { 7, 100, PQ_WHITE, 0.1 },
    { 7, 100, PQ_WHITE, 1, 2 }, { 7, 100, 723, 1, 8 } };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Kernel) kernel = new_blur (setup, cases[i].radius);
    const Filter filter = { { kernel }, .linear_light = TRUE, .gain = cases[i].gain,
      .highlight_boost = cases[i].stops, .dither = i % 2 };

    check_black_around (setup, cases[i].side, cases[i].code, filter);
  }
}

/* Far below the light that is taken for noise on black. */
static void
test_dark_is_not_black (const Setup *setup)
{
  g_autoptr (Kernel) kernel = new_blur (setup, 5);
  const Filter filter = { { kernel }, .gain = 1, .linear_light = TRUE };

  for (gint above = 1; above <= 16; above *= 4) {
    g_autoptr (Frame) input =
        frame_new_flat (PQ, 64, 48, (gfloat[4]){ (gfloat) (PQ_BLACK + above), 512, 512 });
    g_autoptr (Frame) output = setup_filter (setup, input, &filter, STRIDES_DEFAULT);

    expect_same_frame (output, input, 0);
  }
}

static void
test_unused_settings_warn (const Setup *setup)
{
  static const struct {
    const gchar *settings, *format, *words;
  } cases[] = { { "shape=box alpha-mode=glow", "RGBx", "alpha-mode=glow has no effect" },
    { "shape=box dither=bayer", "FLOAT1", "dither has no effect" },
    { "shape=box alpha-mode=glow dither=bayer highlight-boost=1", "RGBA" } };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Frame) input = frame_new_random (cases[i].format, 24, 16, 1);
    g_autoptr (Rig) rig = setup_new_convolve (setup, cases[i].settings);
    g_autoptr (Frame) first = rig_filter (rig, input);
    g_autoptr (Frame) second = rig_filter (rig, input);
    g_autofree gchar *warning = cases[i].words ? rig_take_warning (rig, 0) : NULL;
    g_autofree gchar *another = rig_take_warning (rig, 0);

    expect_same_frame (second, first, 0);
    if (cases[i].words)
      expect_mention (warning, cases[i].words);
    g_assert_cmpstr (another, ==, NULL);
  }
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_paths ("boost", test_boost);
  setup_add_paths ("boost-at-its-worst", test_boost_at_its_worst);
  setup_add_fusions ("boost-that-cancels", test_boost_that_cancels);
  setup_add_paths ("boost-keeps-flat-areas", test_boost_keeps_flat_areas);
  setup_add_fusions ("boost-keeps-lamps-and-hues", test_boost_keeps_lamps_and_hues);
  setup_add_paths ("glow", test_glow);
  setup_add_fusions ("glow-shows-outside", test_glow_shows_outside);
  setup_add_paths ("dither", test_dither);
  setup_add_fusions ("dither-keeps-the-mean", test_dither_keeps_the_mean);
  setup_add_backends ("every-code-survives", test_every_code_survives);
  setup_add_paths ("gain-on-the-darkest-light", test_gain_on_the_darkest_light);
  setup_add_paths ("black-stays-black", test_black_stays_black);
  setup_add_paths ("dark-is-not-black", test_dark_is_not_black);
  setup_add_backends ("unused-settings-warn", test_unused_settings_warn);
  return setup_run ();
}
