/* Boxes, which the CPU filters with running sums: that it finds them, and that the sums neither
 * drift nor carry anything on. */
#include "tests/support/reference.h"
#include "tests/support/support.h"

#include <math.h>

/* The taps of one axis: @length ones between two rims, which may hold zeros. */
typedef struct {
  gint length, n_before, n_after;
  gfloat before[4], after[4];
} Side;

static const Side plain = { 21 }, single = { 1 }, fractional = { 14, 1, 1, { 0.25f }, { 0.25f } };
static const Side lopsided = { 17, 3, 4, { 0, 0, 0.5f }, { 2, 0, 0, 0 } };

static gfloat
side_tap (const Side *side, gint i)
{
  if (i < side->n_before)
    return side->before[i];
  i -= side->n_before + side->length;
  return i < 0 ? 1 : side->after[i];
}

/* Its taps sum to 1, or in three planes to a tint. */
static Kernel *
new_box (Side across, Side down, gint planes)
{
  Kernel *box = kernel_new (across.n_before + across.length + across.n_after,
      down.n_before + down.length + down.n_after, planes, NULL);
  gdouble sum = 0;

  for (gint i = 0; i < box->width * box->height; i++)
    sum += side_tap (&across, i % box->width) * side_tap (&down, i / box->width);
  for (gint i = 0; i < box->width * box->height * planes; i++) {
    const gint x = i / planes % box->width, y = i / planes / box->width, plane = i % planes;

    box->taps[i] =
        side_tap (&across, x) * side_tap (&down, y) * (gfloat) ((1 - 0.125 * plane) / sum);
  }
  return box;
}

static gboolean
is_cpu (const Setup *setup)
{
  return g_str_equal (setup->backend, "cpu");
}

/* On the CPU by running sums, under each instruction set and with the ends folded in and not. */
static void
check_box (const Setup *setup, const Frame *input, const Filter *filter)
{
  static const gchar *const ways[][2] = { { "baseline", "on" }, { "avx2", "on" },
    { "avx512", "on" }, { "avx512", "off" } };
  Setup forced = *setup;

  if (!is_cpu (setup)) {
    setup_check (setup, input, filter, STRIDES_TIGHT);
    return;
  }
  forced.path = "box";
  g_setenv ("GST_CUFFT_PATH", forced.path, TRUE);
  for (gsize i = 0; i < G_N_ELEMENTS (ways); i++) {
    g_setenv ("GST_CUFFT_CPU_ISA", ways[i][0], TRUE);
    g_setenv ("GST_CUFFT_FOLD", ways[i][1], TRUE);
    if (!setup_check (&forced, input, filter, i % 2 ? STRIDES_UNALIGNED : STRIDES_TIGHT))
      g_test_message ("... under %s, with folding %s", ways[i][0], ways[i][1]);
  }
  g_unsetenv ("GST_CUFFT_FOLD");
}

static void
test_formats (const Setup *setup)
{
  for (gint i = 0; frame_formats[i]; i++) {
    g_autoptr (Frame) input = frame_new_random (frame_formats[i], 45 + i % 4, 23 + i % 3, i);
    g_autoptr (Kernel) box = new_box (i % 2 ? plain : fractional, i % 3 ? plain : fractional, 1);
    Filter filter = filter_of (box);

    filter.border = i % N_BORDERS;
    check_box (setup, input, &filter);
  }
}

/* Frames of several bands and pieces, and frames that are smaller than a vector and the box. */
static void
test_geometry (const Setup *setup)
{
  const Side sides[] = { plain, single, fractional, lopsided };
  static const gint sizes[][2] = { { 275, 9 }, { 19, 210 }, { 3, 2 }, { 32, 16 } };

  for (gint i = 0; i < 4 * N_BORDERS; i++) {
    g_autoptr (Frame) input = frame_new_random (
        i % 3 ? "GRAY16_LE" : "GRAY8", sizes[i / N_BORDERS][0], sizes[i / N_BORDERS][1], i);
    g_autoptr (Kernel) box = new_box (sides[i % 4], sides[(i + i / 4) % 4], 1);
    Filter filter = filter_of (box);

    box->anchor_x = i % 3 == 1 ? 0 : -1;
    box->anchor_y = i % 3 == 2 ? box->height - 1 : -1;
    filter.border = i % N_BORDERS;
    filter.border_value = 0.7;
    check_box (setup, input, &filter);
  }
}

static void
test_colour (const Setup *setup)
{
  static const gchar *const formats[] = { "NV12", "I420,interlace-mode=interleaved", "RGBA" };

  for (gint i = 0; i < 12; i++) {
    g_autoptr (Frame) input = frame_new_muted (formats[i % 3], 38, 22, i);
    g_autoptr (Kernel) box = new_box (fractional, plain, i / 3 == 1 ? 3 : 1);
    Filter filter = filter_of (box);

    filter.linear_light = i / 3 == 2;
    filter.premultiply = i / 3 == 3;
    filter.threshold = i / 3 == 3 ? 0.3 : 0;
    filter.gain = 0.7;
    filter.mix = 0.3;
    filter.bias = 0.05;
    check_box (setup, input, &filter);
  }
}

/* The worst that the bound allows: 16 bits near white under a gain of 8, and long runs, whose
 * sums of codes would pass 32 bits. */
static void
test_no_drift (const Setup *setup)
{
  static const gint shapes[][4] = { { 8000, 2, 1023, 1 }, { 16, 2040, 1, 1023 },
    { 300, 40, 255, 255 } };

  for (gsize i = 0; i < G_N_ELEMENTS (shapes); i++) {
    g_autoptr (Frame) input = frame_new_random ("GRAY16_LE", shapes[i][0], shapes[i][1], i);
    g_autoptr (Kernel) box = new_box ((Side){ shapes[i][2] }, (Side){ shapes[i][3] }, 1);
    Filter filter = filter_of (box);

    for (gint at = 0; at < input->width * input->height; at++)
      input->components[0].codes[at] = 65001 + fmodf (input->components[0].codes[at], 3);
    filter.gain = 8;
    filter.bias = -7.5;
    check_box (setup, input, &filter);
  }
}

/* Float frames show the least trace that a sum has kept of the light that it passed. */
static void
test_black_stays_black (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_random ("FLOAT1", 120, 90, 1);
  g_autoptr (Rig) rig = setup_new_convolve (setup, "shape=box radius=12.5");
  gint n_lit = 0;

  for (gint at = 0; at < 120 * 90; at++)
    input->components[0].codes[at] *= at % 120 < 40 && at / 120 < 30 ? 1000 : 0;

  g_autoptr (Frame) output = rig_filter (rig, input);
  for (gint at = 0; output && at < 120 * 90; at++)
    n_lit += output->components[0].codes[at] != 0;
  expect (n_lit == 53 * 43, "%d samples are lit", n_lit);
}

static void
test_nan_spoils_one_frame (const Setup *setup)
{
  g_autoptr (Frame) clean = frame_new_random ("FLOAT1", 70, 50, 1);
  g_autoptr (Frame) spoilt = frame_new_random ("FLOAT1", 70, 50, 1);
  g_autoptr (Rig) rig = setup_new_convolve (setup, "shape=box radius=12");
  g_autoptr (Frame) before = rig_filter (rig, clean);

  for (gint i = 0; before && i < 2; i++) {
    *frame_at (spoilt, 0, 30, 20) = i ? INFINITY : NAN;

    g_autoptr (Frame) during = rig_filter (rig, spoilt);
    g_autoptr (Frame) after = rig_filter (rig, clean);

    expect (during && !isfinite (*frame_at (during, 0, 30, 20)), "a made-up number came out");
    expect_same_frame (after, before, 0);
  }
}

static void
test_threads_agree (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_random ("FLOAT3", 90, 420, 1);
  g_autoptr (Rig) alone = setup_new_convolve (setup, "shape=box radius=12.3 n-threads=1");
  g_autoptr (Rig) many = setup_new_convolve (setup, "shape=box radius=12.3 n-threads=5");
  g_autoptr (Frame) wanted = rig_filter (alone, input), got = rig_filter (many, input);

  if (wanted)
    expect_same_frame (got, wanted, 0);
}

static void
test_planner_finds_boxes (const Setup *setup)
{
  static const struct {
    const gchar *settings;
    gboolean is_box;
  } cases[] = {
    { "shape=box radius=15", TRUE },
    { "shape=box radius=100.4", TRUE },
    { "shape=box radius=20 linear-light=true mix=0.5", TRUE },
    { "shape=box radius=20 kernel-aspect=1.7 kernel-rotation=90", TRUE },
    { "shape=motion radius=60 angle=0", TRUE },
    { "shape=motion radius=60.5 angle=90", TRUE },
    { "shape=motion radius=60 angle=30", FALSE },
    { "shape=gaussian sigma=20", FALSE },
    { "shape=disc radius=15", FALSE },
  };
  g_autoptr (Frame) input = frame_new_random ("NV12", 320, 240, 1);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = setup_new_convolve (setup, cases[i].settings);
    g_autoptr (Frame) output = rig_filter (rig, input);
    g_autoptr (GstStructure) stats = rig_stats (rig, "filter");
    const gchar *path = gst_structure_get_string (stats, "path");

    expect (output &&
            g_regex_match_simple ("^box \\w+( \\+ box \\w+)?$", path, 0, 0) == cases[i].is_box,
        "%s took %s", cases[i].settings, path);
  }
}

static void
run_on_cpu (gconstpointer test)
{
  ((SetupTest) test) (&(Setup){ "cpu", "auto" });
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_backends ("formats", test_formats);
  setup_add_backends ("geometry", test_geometry);
  setup_add_backends ("colour", test_colour);
  setup_add_backends ("no-drift", test_no_drift);
  setup_add_backends ("nan-spoils-one-frame", test_nan_spoils_one_frame);
  g_test_add_data_func ("/cpu/black-stays-black", test_black_stays_black, run_on_cpu);
  g_test_add_data_func ("/cpu/threads-agree", test_threads_agree, run_on_cpu);
  g_test_add_data_func ("/cpu/planner-finds-boxes", test_planner_finds_boxes, run_on_cpu);
  return setup_run ();
}
