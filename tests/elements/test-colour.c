/* Ranges, fields, alpha, linear light, colour kernels, threshold and mix, down every path. */
#include "tests/support/support.h"

#define INTERLACED ",interlace-mode=interleaved"

/* One of each way to store colours, which also cross many tiles. */
static const gchar *const families[] = { "GRAY8", "NV12", "RGBA", "P010_10LE", NULL };

typedef Frame *(*NewFrame) (const gchar *format, gint width, gint height, guint32 seed);

typedef struct {
  Filter filter; /* but for its kernel and border */
  gboolean coloured;
  NewFrame new_frame;
} Option;

static void
check_option (
    const Setup *setup, const Option *option, const gchar *const *formats, gint width, gint height)
{
  for (gint i = 0; formats[i]; i++) {
    g_autoptr (Frame) input = option->new_frame (formats[i], width, height, i);
    g_autoptr (Kernel) kernel = setup_new_kernel (setup, 5, 4, option->coloured ? 3 : 1, TRUE, i);
    Filter filter = option->filter;

    if (option->coloured && input->n_colours == 1)
      continue;
    filter.kernels[0] = kernel;
    filter.border = (i + width) % N_BORDERS;
    filter.border_value = filter.border == BORDER_CONSTANT ? 0.6 : 0;
    setup_check (setup, input, &filter, i % N_STRIDES);
  }
}

static void
check_small (const Setup *setup, const Option *option, const gchar *const *formats)
{
  check_option (setup, option, formats, 29, 19);
}

static void
check_large (const Setup *setup, const Option *option, const gchar *const *formats)
{
  check_option (setup, option, formats, 275, 150);
}

static void
check_everywhere (const Setup *setup, const Option *option)
{
  check_small (setup, option, frame_formats);
  check_large (setup, option, families);
}

static Option
plain_option (void)
{
  return (Option){ .filter = filter_of (NULL), .new_frame = frame_new_random };
}

static void
test_ranges (const Setup *setup)
{
  static const gchar *const formats[] = { "I420,colorimetry=1:4:0:0", "NV12,colorimetry=bt709",
    "Y444_10LE,colorimetry=1:3:5:1", "P016_LE,colorimetry=bt2020", "GRAY8,colorimetry=2:4:0:0",
    "RGBA,colorimetry=2:1:7:1", "AYUV,colorimetry=1:4:0:0", NULL };
  Option option = plain_option ();

  option.filter.gain = -1.5;
  option.filter.bias = 1.2;
  check_small (setup, &option, formats);
}

static void
test_fields (const Setup *setup)
{
  static const gchar *const formats[] = { "GRAY8" INTERLACED, "I420" INTERLACED, "NV12" INTERLACED,
    "UYVY" INTERLACED, "RGBA" INTERLACED, "P010_10LE" INTERLACED, NULL };
  Option option = plain_option ();

  /* Each remainder of 4 shares out luma and chroma rows differently. */
  for (gint height = 20; height < 24; height++)
    check_option (setup, &option, formats, 29, height);
  check_large (setup, &option, formats);

  option.filter.linear_light = TRUE;
  for (gint height = 20; height < 24; height++)
    check_option (setup, &option, formats, 29, height);
}

/* One row, or two of 4:2:0, cannot be shared between fields and count as progressive. */
static void
test_fields_of_tiny_frames (const Setup *setup)
{
  static const gchar *const formats[] = { "GRAY8" INTERLACED, "I420" INTERLACED, NULL };
  const Option option = plain_option ();

  for (gint height = 1; height <= 3; height++)
    check_option (setup, &option, formats, 3, height);
}

static Frame *
frame_new_cut_out (const gchar *format, gint width, gint height, guint32 seed)
{
  Frame *frame = frame_new_random (format, width, height, seed);

  for (gint y = 0; frame->has_alpha && y < height / 2; y++)
    for (gint x = 0; x < width / 2; x++)
      *frame_at (frame, FRAME_EXTRA, x, y) = 0;
  return frame;
}

static void
test_premultiply (const Setup *setup)
{
  static const gchar *const formats[] = { "RGBA", "BGRA", "ARGB", "ABGR", "AYUV", "GBRA", "ARGB64",
    "RGBA64_LE", "RGBA64_BE", "RGBx", "NV12", NULL };
  Option option = plain_option ();

  option.new_frame = frame_new_cut_out;
  option.filter.premultiply = TRUE;
  check_small (setup, &option, formats);
  check_large (setup, &option, (const gchar *[]){ "RGBA", "AYUV", NULL });

  option.filter.gain = 0.6;
  option.filter.mix = 0.3;
  option.filter.bias = 0.05;
  check_small (setup, &option, formats);

  option.filter.linear_light = TRUE;
  option.filter.threshold = 0.3;
  check_small (setup, &option, formats);
}

static void
test_linear_light (const Setup *setup)
{
  Option option = plain_option ();

  option.filter.linear_light = TRUE;
  check_everywhere (setup, &option);
}

static void
test_transfer_functions (const Setup *setup)
{
  static const gchar *const yuv[] = { "I420,colorimetry=bt601", "NV12,colorimetry=bt709",
    "Y444_16LE,colorimetry=bt709", "I422_12LE,colorimetry=bt2020",
    "I420_10LE,colorimetry=bt2020-10", "P010_10LE,colorimetry=bt2100-pq",
    "P016_LE,colorimetry=bt2100-pq", "P010_10LE,colorimetry=bt2100-hlg",
    "Y444_16LE,colorimetry=bt2100-hlg", "I420,colorimetry=1:4:7:1", NULL };
  /* sRGB, BT.709, PQ and HLG over all of their codes. */
  static const gchar *const rgb[] = { "RGBA64_LE,colorimetry=sRGB", "RGBA64_LE,colorimetry=1:1:5:1",
    "RGBA64_LE,colorimetry=1:1:14:7", "RGBA64_LE,colorimetry=1:1:15:7", NULL };
  Option option = plain_option ();

  option.filter.linear_light = TRUE;
  check_small (setup, &option, rgb);

  /* The HDR curves are not defined outside the gamut. */
  option.new_frame = frame_new_muted;
  check_small (setup, &option, yuv);
}

static void
test_colour_kernel (const Setup *setup)
{
  Option option = plain_option ();

  option.coloured = TRUE;
  check_everywhere (setup, &option);
}

static void
test_colour_kernel_in_a_chain (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_random ("I420", 29, 19, 1);
  g_autoptr (Kernel) grey = setup_new_kernel (setup, 3, 4, 1, TRUE, 1);
  g_autoptr (Kernel) colour = setup_new_kernel (setup, 4, 3, 3, TRUE, 2);

  for (gint place = 0; place < 2; place++) {
    Filter filter = filter_of (NULL);

    filter.kernels[place] = colour;
    filter.kernels[1 - place] = grey;
    setup_check (setup, input, &filter, STRIDES_DEFAULT);
  }
}

static void
test_threshold (const Setup *setup)
{
  Option option = plain_option ();

  option.filter.threshold = 0.4;
  option.filter.gain = 1.5;
  check_everywhere (setup, &option);
}

static void
test_mix (const Setup *setup)
{
  Option option = plain_option ();

  option.filter.gain = 0.7;
  option.filter.mix = 0.3;
  option.filter.bias = -0.05;
  check_everywhere (setup, &option);
}

static void
test_bloom (const Setup *setup)
{
  Option option = plain_option ();

  option.filter.linear_light = TRUE;
  option.filter.threshold = 0.5;
  option.filter.gain = 0.8;
  option.filter.mix = 1;
  option.filter.bias = 0.02;
  check_small (setup, &option, families);
  option.coloured = TRUE;
  check_large (setup, &option, families);
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_paths ("ranges", test_ranges);
  setup_add_paths ("fields", test_fields);
  setup_add_paths ("fields-of-tiny-frames", test_fields_of_tiny_frames);
  setup_add_paths ("premultiply", test_premultiply);
  setup_add_paths ("linear-light", test_linear_light);
  setup_add_paths ("transfer-functions", test_transfer_functions);
  setup_add_paths ("colour-kernel", test_colour_kernel);
  setup_add_paths ("colour-kernel-in-a-chain", test_colour_kernel_in_a_chain);
  setup_add_paths ("threshold", test_threshold);
  setup_add_paths ("mix", test_mix);
  setup_add_paths ("bloom", test_bloom);
  return setup_run ();
}
