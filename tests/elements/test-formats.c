/* Every format down every path. */
#include "tests/support/support.h"

static void
test_identity (const Setup *setup)
{
  g_autoptr (Kernel) identity = kernel_new (1, 1, 1, (gfloat[]){ 1 });
  const Filter filter = filter_of (identity);

  for (gint i = 0; frame_formats[i]; i++) {
    g_autoptr (Frame) input = frame_new_random (frame_formats[i], 67, 45, i);
    g_autoptr (Frame) output = setup_filter (setup, input, &filter, i % N_STRIDES);

    expect_same_frame (output, input, input->is_float ? 1e-5 : 0);
  }
}

static void
test_odd_size (const Setup *setup)
{
  for (gint i = 0; frame_formats[i]; i++) {
    g_autoptr (Frame) input = frame_new_random (frame_formats[i], 37, 23, i);
    g_autoptr (Kernel) kernel = setup_new_kernel (setup, 7, 4, 1, FALSE, i);
    Filter filter = filter_of (kernel);

    filter.border = i % N_BORDERS;
    setup_check (setup, input, &filter, STRIDES_DEFAULT);
    filter.gain = 0.8;
    filter.bias = 0.1;
    setup_check (setup, input, &filter, STRIDES_UNALIGNED);
  }
}

/* Back ends take shortcuts inside the frame and on aligned rows, which small frames never reach. */
static void
check_many_tiles (const Setup *setup, gint width, gint height, Strides strides)
{
  const gboolean separable = g_strcmp0 (setup->path, "separable") == 0;

  for (gint i = 0; frame_formats[i]; i++) {
    g_autoptr (Frame) input = frame_new_random (frame_formats[i], width, height, i);
    g_autoptr (Kernel) kernel =
        setup_new_kernel (setup, separable ? 5 : 19, separable ? 3 : 14, 1, TRUE, i);
    Filter filter = filter_of (kernel);

    filter.border = (i + strides) % N_BORDERS;
    setup_check (setup, input, &filter, strides);
  }
}

static void
test_many_tiles_aligned (const Setup *setup)
{
  check_many_tiles (setup, 384, 256, STRIDES_ALIGNED);
}

static void
test_many_tiles_unaligned (const Setup *setup)
{
  check_many_tiles (setup, 371, 251, STRIDES_UNALIGNED);
}

static void
test_tiny (const Setup *setup)
{
  static const gchar *const formats[] = { "GRAY8", "GRAY16_LE", "I420", "NV12", "YUY2", "RGB",
    "RGBA", "FLOAT3" };
  static const gint sizes[][2] = { { 1, 1 }, { 2, 1 }, { 1, 2 }, { 3, 3 } };

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++) {
    for (guint j = 0; j < G_N_ELEMENTS (sizes); j++) {
      g_autoptr (Frame) input = frame_new_random (formats[i], sizes[j][0], sizes[j][1], j);
      g_autoptr (Kernel) kernel = setup_new_kernel (setup, 5, 6, 1, FALSE, i);
      Filter filter = filter_of (kernel);

      filter.border = (i + j) % N_BORDERS;
      setup_check (setup, input, &filter, (i + j) % N_STRIDES);
    }
  }
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_paths ("identity", test_identity);
  setup_add_paths ("odd-size", test_odd_size);
  setup_add_paths ("many-tiles-aligned", test_many_tiles_aligned);
  setup_add_paths ("many-tiles-unaligned", test_many_tiles_unaligned);
  setup_add_paths ("tiny", test_tiny);
  return setup_run ();
}
