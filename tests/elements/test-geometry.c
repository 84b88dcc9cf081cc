/* Sizes of frames and kernels, anchors, borders and chains, down every path. */
#include "tests/support/support.h"

#include <math.h>

static const gchar *const formats[] = { "GRAY8", "I420", "GRAY16_LE", "NV12", "RGB", "RGBA",
  "YUY2" };

static const gchar *
some_format (guint index)
{
  return formats[index % G_N_ELEMENTS (formats)];
}

/* One row, one column, small, or up to @largest. */
static gint
random_side (GRand *rand, gint largest)
{
  const gint limits[] = { 1, 4, 12, largest, largest };
  const gint limit = limits[g_rand_int_range (rand, 0, G_N_ELEMENTS (limits))];

  return g_rand_int_range (rand, 1, limit + 1);
}

static void
test_random (const Setup *setup)
{
  const gboolean plans = setup_is_staged (setup) && g_str_equal (setup->backend, "cuda");
  g_autoptr (GRand) rand = g_rand_new_with_seed (2);

  for (guint i = 0; i < (plans ? 10 : 50); i++) {
    const gint width = random_side (rand, 150);
    const gint height = random_side (rand, 150);
    const gint kernel_width = random_side (rand, MIN (setup->largest_kernel, 60));
    const gint kernel_height = random_side (rand, MIN (setup->largest_kernel, 60));
    g_autoptr (Frame) input = frame_new_random (some_format (i), width, height, i);
    g_autoptr (Kernel) kernel = setup_new_kernel (setup, kernel_width, kernel_height, 1, i % 2, i);
    Filter filter = filter_of (kernel);

    kernel->correlate = g_rand_boolean (rand);
    kernel->anchor_x = g_rand_int_range (rand, -1, kernel->width);
    kernel->anchor_y = g_rand_int_range (rand, -1, kernel->height);
    filter.border = i % N_BORDERS;
    filter.border_value = filter.border == BORDER_CONSTANT ? g_rand_double (rand) : 0;
    setup_check (setup, input, &filter, i % N_STRIDES);
  }
}

/* Fast paths are often built for each size, and at its limit a tile has the least room. */
static void
test_kernel_sizes (const Setup *setup)
{
  static const gint sides[] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 13, 15, 16, 17, 31, 33, 47, 48, 63,
    65, 95, 96 };
  g_autoptr (Frame) input = frame_new_random ("NV12", 300, 200, 1);

  for (guint i = 0; i < G_N_ELEMENTS (sides) && sides[i] <= setup->largest_kernel; i++) {
    g_autoptr (Kernel) kernel = setup_new_kernel (setup, sides[i], sides[i], 1, sides[i] > 17, i);
    const Filter filter = filter_of (kernel);

    setup_check (setup, input, &filter, i % 2 ? STRIDES_ALIGNED : STRIDES_DEFAULT);
  }
}

static void
test_corner_anchors (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_random ("I420", 211, 157, 1);
  g_autoptr (Kernel) kernel = setup_new_kernel (setup, 96, 96, 1, TRUE, 1);
  Filter filter = filter_of (kernel);

  for (gint i = 0; i < 8; i++) {
    kernel->anchor_x = i & 1 ? kernel->width - 1 : 0;
    kernel->anchor_y = i & 2 ? kernel->height - 1 : 0;
    kernel->correlate = i >= 4;
    filter.border = i % N_BORDERS;
    setup_check (setup, input, &filter, STRIDES_DEFAULT);
  }
}

static void
test_kernel_larger_than_frame (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_random ("I420", 4, 3, 1);
  g_autoptr (Kernel) kernel = setup_new_kernel (setup, 45, 38, 1, FALSE, 1);
  Filter filter = filter_of (kernel);

  for (filter.border = 0; filter.border < N_BORDERS; filter.border++) {
    filter.border_value = filter.border == BORDER_CONSTANT ? 0.7 : 0;
    setup_check (setup, input, &filter, STRIDES_DEFAULT);
  }
}

/* Lengths on either side of each transform's, and frames too long for any one transform. */
static void
test_long_frames (const Setup *setup)
{
  static const gint lengths[] = { 127, 129, 230, 257, 500, 740, 1023, 1025, 1500, 2030, 2300, 3000,
    4060, 4095, 4097, 9000 };
  const gboolean plans = setup_is_staged (setup) && g_str_equal (setup->backend, "cuda");

  for (guint i = 0; i < G_N_ELEMENTS (lengths); i++) {
    if (plans && lengths[i] != 129 && lengths[i] != 1025 && lengths[i] != 4097)
      continue;

    g_autoptr (Frame) wide = frame_new_random (i % 3 ? "GRAY8" : "NV12", lengths[i], 7, i);
    g_autoptr (Frame) tall = frame_new_random (i % 3 ? "GRAY8" : "NV12", 7, lengths[i], i);
    g_autoptr (Kernel) kernel = setup_new_kernel (setup, 21, 21, 1, TRUE, i);
    Filter filter = filter_of (kernel);

    filter.border = i % N_BORDERS;
    setup_check (setup, wide, &filter, STRIDES_DEFAULT);
    setup_check (setup, tall, &filter, STRIDES_DEFAULT);
  }
}

static void
test_large_kernels (const Setup *setup)
{
  static const struct {
    const gchar *format;
    gint width, height, kernel_width, kernel_height;
    gboolean sparse;
  } cases[] = {
    { "NV12", 641, 363, 255, 255, TRUE },
    { "GRAY16_LE", 333, 250, 300, 201, FALSE },
    { "RGBA", 200, 150, 511, 400, TRUE },
    { "GRAY8", 9000, 9, 700, 5, TRUE },
    { "GRAY8", 9, 9000, 5, 700, TRUE },
    { "I420", 4500, 10, 1999, 2, TRUE },
    { "I420", 10, 4500, 2, 1999, TRUE },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Frame) input =
        frame_new_random (cases[i].format, cases[i].width, cases[i].height, i);
    g_autoptr (Kernel) kernel = setup_new_kernel (
        setup, cases[i].kernel_width, cases[i].kernel_height, 1, cases[i].sparse, i);
    Filter filter = filter_of (kernel);

    filter.border = (i + 1) % N_BORDERS;
    setup_check (setup, input, &filter, i % N_STRIDES);
  }
}

/* Here even chroma has tiles of the largest size that touch no edge. */
static void
test_video_sizes (const Setup *setup)
{
  g_autoptr (Kernel) kernel = setup_new_kernel (setup, 33, 30, 1, TRUE, 1);
  g_autoptr (Frame) aligned = frame_new_random ("NV12", 768, 576, 1);
  g_autoptr (Frame) odd = frame_new_random ("P010_10LE", 719, 575, 2);
  const Filter filter = filter_of (kernel);

  setup_check (setup, aligned, &filter, STRIDES_ALIGNED);
  setup_check (setup, odd, &filter, STRIDES_TIGHT);
}

static void
test_ultra_hd (const Setup *setup)
{
  g_autoptr (Kernel) kernel = kernel_new_random (255, 255, 1, 1);
  g_autoptr (Frame) input = frame_new_random ("NV12", 3840, 2160, 1);
  const Filter filter = filter_of (kernel);

  setup_check (setup, input, &filter, STRIDES_DEFAULT);
}

/* Chroma tells halving each kernel from halving their composition, and the border tells extending
 * once from extending for each. */
static void
test_chains (const Setup *setup)
{
  g_autoptr (Kernel) first = setup_new_kernel (setup, 4, 3, 1, TRUE, 1);
  g_autoptr (Kernel) second = setup_new_kernel (setup, 3, 2, 1, TRUE, 2);
  g_autoptr (Kernel) third = setup_new_kernel (setup, 2, 3, 1, TRUE, 3);

  second->correlate = TRUE;
  third->anchor_y = 0;
  for (guint i = 0; i < 2 * N_BORDERS; i++) {
    g_autoptr (Frame) input = frame_new_random (some_format (i), 37, 23, i);
    Filter filter = filter_of (first);

    filter.kernels[1] = second;
    filter.kernels[2] = i % 2 ? third : NULL;
    filter.border = i % N_BORDERS;
    filter.border_value = filter.border == BORDER_CONSTANT ? 0.4 : 0;
    setup_check (setup, input, &filter, STRIDES_DEFAULT);
  }
}

static void
test_no_padding (const Setup *setup)
{
  static const gint sizes[][2] = { { 1, 1 }, { 64, 32 }, { 131, 67 }, { 5, 3 } };
  g_autoptr (Kernel) kernel = setup_new_kernel (setup, 12, 7, 1, FALSE, 1);
  Filter filter = filter_of (kernel);

  filter.circular = TRUE;
  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++) {
    g_autoptr (Frame) input = frame_new_random (some_format (i + 1), sizes[i][0], sizes[i][1], i);
    setup_check (setup, input, &filter, STRIDES_DEFAULT);
  }
}

static void
test_one_axis (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_random ("NV12", 211, 157, 1);

  for (gint i = 0; i < 4; i++) {
    const gboolean rows = i % 2;
    g_autoptr (Kernel) kernel = setup_new_kernel (setup, rows ? 24 : 1, rows ? 1 : 24, 1, FALSE, i);
    Filter filter = filter_of (kernel);

    filter.axes = rows ? "rows" : "columns";
    filter.circular = i >= 2;
    filter.border = filter.circular ? BORDER_REPLICATE : BORDER_MIRROR;
    setup_check (setup, input, &filter, STRIDES_DEFAULT);
  }
}

/* Scales @kernel so that the magnitudes of its taps sum to @magnitudes. */
static void
stretch (Kernel *kernel, gdouble magnitudes)
{
  const gint count = kernel->width * kernel->height;
  gdouble sum = 0;

  for (gint i = 0; i < count; i++)
    sum += fabsf (kernel->taps[i]);
  for (gint i = 0; i < count; i++)
    kernel->taps[i] *= (gfloat) (magnitudes / sum);
}

static gdouble
sum_taps (const Kernel *kernel)
{
  gdouble sum = 0;

  for (gint i = 0; i < kernel->width * kernel->height; i++)
    sum += kernel->taps[i];
  return sum;
}

/* The documented bound holds up to |gain| * sum |k| = 16, or 8 at 16 bits. Bright frames make the
 * largest errors, and the bias brings the result back among the codes. */
static void
test_accuracy_bound (const Setup *setup)
{
  static const gchar *const depths[] = { "GRAY8", "GRAY16_LE" };

  for (guint i = 0; i < 4; i++) {
    g_autoptr (Frame) input = frame_new_random (depths[i % 2], 300, 200, i);
    g_autoptr (Kernel) kernel = setup_new_kernel (setup, 31, 31, 1, i < 2, i);
    const Component *grey = &input->components[0];
    Filter filter = filter_of (kernel);

    for (gint j = 0; j < grey->width * grey->height; j++)
      grey->codes[j] = (gfloat) grey->top - floorf (grey->codes[j] / 16);
    stretch (kernel, i % 2 ? 4 : 8);
    filter.gain = 2;
    filter.bias = 0.5 - filter.gain * sum_taps (kernel) * 31 / 32;
    setup_check (setup, input, &filter, STRIDES_DEFAULT);
  }
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_paths ("random", test_random);
  setup_add_paths ("kernel-sizes", test_kernel_sizes);
  setup_add_paths ("corner-anchors", test_corner_anchors);
  setup_add_paths ("kernel-larger-than-frame", test_kernel_larger_than_frame);
  setup_add_paths ("long-frames", test_long_frames);
  setup_add_paths ("large-kernels", test_large_kernels);
  setup_add_paths ("video-sizes", test_video_sizes);
  setup_add_fusions ("ultra-hd", test_ultra_hd);
  setup_add_paths ("chains", test_chains);
  setup_add_paths ("no-padding", test_no_padding);
  setup_add_paths ("one-axis", test_one_axis);
  setup_add_paths ("accuracy-bound", test_accuracy_bound);
  return setup_run ();
}
