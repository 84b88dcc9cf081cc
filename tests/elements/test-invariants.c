/* Laws that hold for any frame and kernel, on seeded random ones, with no reference. */
#include "tests/support/support.h"

#define ROUNDS 4
#define FLOAT_TOLERANCE 2e-5

/* One size, which is past a tile each way, so that the GPU plans little. */
#define WIDTH 149
#define HEIGHT 139

static Kernel *
new_kernel (const Setup *setup, gint largest, guint32 seed)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
  const gint width = g_rand_int_range (rand, 1, largest + 1);
  const gint height = g_rand_int_range (rand, 1, largest + 1);
  Kernel *kernel = setup_new_kernel (setup, width, height, 1, FALSE, seed);

  kernel->anchor_x = g_rand_int_range (rand, 0, kernel->width);
  kernel->anchor_y = g_rand_int_range (rand, 0, kernel->height);
  kernel->correlate = g_rand_boolean (rand);
  return kernel;
}

static Frame *
run (const Setup *setup, const Frame *input, const Filter *filter)
{
  Frame *output = input ? setup_filter (setup, input, filter, STRIDES_DEFAULT) : NULL;

  expect (output != NULL, "no frame came out");
  return output;
}

static Frame *
new_combination (const Frame *a, const Frame *b)
{
  Frame *sum = frame_new ("FLOAT1", WIDTH, HEIGHT);

  for (gint y = 0; y < HEIGHT; y++)
    for (gint x = 0; x < WIDTH; x++)
      *frame_at (sum, 0, x, y) = 1.25F * *frame_at (a, 0, x, y) - 0.5F * *frame_at (b, 0, x, y);
  return sum;
}

static void
test_linearity (const Setup *setup)
{
  for (guint32 seed = 0; seed < N_BORDERS; seed++) {
    g_autoptr (Kernel) kernel = new_kernel (setup, 30, seed);
    g_autoptr (Frame) a = frame_new_random ("FLOAT1", WIDTH, HEIGHT, seed);
    g_autoptr (Frame) b = frame_new_random ("FLOAT1", WIDTH, HEIGHT, ~seed);
    g_autoptr (Frame) combined = new_combination (a, b);
    Filter filter = filter_of (kernel);

    filter.border = seed;
    g_autoptr (Frame) filtered_a = run (setup, a, &filter);
    g_autoptr (Frame) filtered_b = run (setup, b, &filter);
    g_autoptr (Frame) output = run (setup, combined, &filter);
    if (!filtered_a || !filtered_b)
      return;

    g_autoptr (Frame) wanted = new_combination (filtered_a, filtered_b);
    expect_same_frame (output, wanted, FLOAT_TOLERANCE);
  }
}

static Frame *
new_rolled (const Frame *frame, gint right, gint down)
{
  Frame *rolled = frame_new ("FLOAT1", WIDTH, HEIGHT);

  for (gint y = 0; y < HEIGHT; y++)
    for (gint x = 0; x < WIDTH; x++)
      *frame_at (rolled, 0, (x + right) % WIDTH, (y + down) % HEIGHT) = *frame_at (frame, 0, x, y);
  return rolled;
}

static void
test_shift (const Setup *setup)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (guint32 seed = 0; seed < ROUNDS; seed++) {
    const gint right = g_rand_int_range (rand, 1, WIDTH);
    const gint down = g_rand_int_range (rand, 1, HEIGHT);
    g_autoptr (Kernel) kernel = new_kernel (setup, 30, seed);
    g_autoptr (Frame) input = frame_new_random ("FLOAT1", WIDTH, HEIGHT, seed);
    g_autoptr (Frame) rolled = new_rolled (input, right, down);
    Filter filter = filter_of (kernel);

    filter.border = BORDER_WRAP;
    g_autoptr (Frame) filtered = run (setup, input, &filter);
    g_autoptr (Frame) output = run (setup, rolled, &filter);
    if (!filtered)
      return;

    g_autoptr (Frame) wanted = new_rolled (filtered, right, down);
    expect_same_frame (output, wanted, FLOAT_TOLERANCE);
  }
}

/* With a wrapped border, a chain equals its filters one after the other, in either order. */
static void
test_composition (const Setup *setup)
{
  const gint largest = MIN (setup->largest_kernel / 2, 15);

  for (guint32 seed = 0; seed < ROUNDS; seed++) {
    g_autoptr (Kernel) first = new_kernel (setup, largest, seed);
    g_autoptr (Kernel) second = new_kernel (setup, largest, ~seed);
    g_autoptr (Frame) input = frame_new_random ("FLOAT3", WIDTH, HEIGHT, seed);
    Filter filter = filter_of (first);

    filter.border = BORDER_WRAP;
    g_autoptr (Frame) half = run (setup, input, &filter);
    filter.kernels[0] = second;
    g_autoptr (Frame) wanted = run (setup, half, &filter);
    filter.kernels[1] = first;
    g_autoptr (Frame) output = run (setup, input, &filter);
    if (wanted)
      expect_same_frame (output, wanted, FLOAT_TOLERANCE);
  }
}

static void
test_fused_equals_staged (const Setup *setup)
{
  static const gchar *const formats[] = { "FLOAT1", "NV12", "GRAY16_LE", "BGRx", "UYVY" };
  Setup other = { setup->backend, setup_is_staged (setup) ? "auto" : "off" };

  for (guint32 seed = 0; seed < G_N_ELEMENTS (formats); seed++) {
    g_autoptr (Kernel) kernel = new_kernel (setup, 30, seed);
    g_autoptr (Frame) input = frame_new_random (formats[seed], WIDTH, HEIGHT, seed);
    Filter filter = filter_of (kernel);

    filter.border = seed % N_BORDERS;
    g_autoptr (Frame) output = run (setup, input, &filter);
    g_autoptr (Frame) wanted = run (&other, input, &filter);
    if (wanted)
      expect_same_frame (output, wanted, input->is_float ? FLOAT_TOLERANCE : 1);
  }
}

static void
test_threads_change_nothing (const Setup *setup)
{
  g_autoptr (Kernel) kernel = setup_new_kernel (setup, 20, 17, 1, FALSE, 1);
  g_autoptr (Frame) input = frame_new_random ("FLOAT3", 3 * WIDTH, 2 * HEIGHT, 1);
  const Filter filter = filter_of (kernel);
  g_autoptr (Rig) alone = setup_new_chain (setup, &filter);
  g_autoptr (Rig) shared = setup_new_chain (setup, &filter);

  rig_set (alone, "forward", "n-threads=1");
  rig_set (shared, "forward", "n-threads=5");
  g_autoptr (Frame) wanted = rig_filter (alone, input);
  g_autoptr (Frame) output = rig_filter (shared, input);
  if (expect (wanted != NULL, "no frame came out"))
    expect_same_frame (output, wanted, 0);
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_paths ("linearity", test_linearity);
  setup_add_paths ("shift", test_shift);
  setup_add_paths ("composition", test_composition);
  setup_add_paths ("fused-equals-staged", test_fused_equals_staged);
  setup_add_paths ("threads-change-nothing", test_threads_change_nothing);
  return setup_run ();
}
