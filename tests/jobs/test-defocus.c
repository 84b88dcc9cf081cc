/* What cufftdefocus makes of a frame and a map. */
#include "tests/jobs/defocus-reference.h"

#include <math.h>

/* Large enough for layers to be cut into patches. */
#define WIDE 645
#define TALL 403

static gdouble
from_subject (gdouble x, gdouble y)
{
  return hypot ((x - 0.8) / 0.25, (y - 0.85) / 0.3);
}

/* A subject that leaves the frame at its lower right corner. */
static gdouble
hard_mask (gdouble x, gdouble y)
{
  return from_subject (x, y) < 1;
}

static gdouble
soft_mask (gdouble x, gdouble y)
{
  return CLAMP (0.5 + 12 * (1 - from_subject (x, y)), 0, 1);
}

/* A floor, a post in front of it, and a hole in that. */
static gdouble
depth (gdouble x, gdouble y)
{
  return fabs (x - 0.3) < 0.1 && fabs (y - 0.5) > 0.1 ? 0.93 : y;
}

static gdouble
beyond_range (gdouble x, gdouble y)
{
  return x < 0.2 ? NAN : (x > 0.9 ? INFINITY : 3 * y - 1);
}

/* Just short of the first layer in front of the focus, in stripes between others. */
static gdouble
almost_a_layer (gdouble x, gdouble y)
{
  return fmod (x * 10, 1) < 0.6 ? 0 : 0.5 - 1e-4 * y;
}

static gboolean
check (Rig *rig, const Frame *input, const Frame *map, const Defocus *defocus)
{
  defocus_apply (defocus, rig_element (rig, "filter"));
  rig_push_map (rig, map, rig->n_pushed, rig->n_pushed + 1);

  g_autoptr (Frame) output = rig_filter (rig, input);
  g_autofree gchar *caps = gst_caps_to_string (input->caps),
                   *of_map = gst_caps_to_string (map->caps);
  return expect (expect_defocused (output, input, map, defocus),
      "that was %s under %s, focus %g, %d layers, border %s", caps, of_map, defocus->focus,
      defocus->layers, border_names[defocus->border]);
}

static void
test_formats (const Setup *setup)
{
  g_autoptr (Rig) rig = defocus_rig_new (setup, "");
  Defocus defocus = defocus_of (3);

  defocus.focus = 0.6;
  defocus.layers = 3;
  for (gint i = 0; frame_formats[i] && !g_test_failed (); i++) {
    g_autoptr (Frame) input = frame_new_muted (frame_formats[i], 45, 27, i);
    g_autoptr (Frame) map = map_new (frame_formats[i], i % 2 ? 45 : 19, 27 + i % 3 * 7, depth);

    rig->strides = i % N_STRIDES;
    check (rig, input, map, &defocus);
  }
}

static void
test_sizes (const Setup *setup)
{
  static const gint sizes[][2] = { { 1, 1 }, { 2, 9 }, { 9, 2 }, { 128, 64 }, { 257, 65 } };
  g_autoptr (Rig) rig = defocus_rig_new (setup, "");
  const Defocus defocus = defocus_of (5);

  for (gsize i = 0; i < G_N_ELEMENTS (sizes) * G_N_ELEMENTS (sizes); i++) {
    const gint *size = sizes[i / G_N_ELEMENTS (sizes)], *map_size = sizes[i % G_N_ELEMENTS (sizes)];
    g_autoptr (Frame) input = frame_new_muted ("I420", size[0], size[1], i);
    g_autoptr (Frame) map = map_new ("GRAY8", map_size[0], map_size[1], depth);

    check (rig, input, map, &defocus);
  }
}

static void
test_settings (const Setup *setup)
{
  static const Defocus cases[] = {
    { 6, .focus = 0, .focus_range = 0.1, .layers = 8 },
    { 6, .focus = 0.45, .focus_range = 0, .layers = 1 },
    { 6, .focus = 0.3, .focus_range = 0.3, .layers = 5, .invert_map = TRUE },
    { 6, .focus = 0.5, .focus_range = 1, .layers = 8 },
    { 4, .focus = 1, .focus_range = 0.1, .layers = 64 },
    { 4, .focus = 0.3, .focus_range = 0, .layers = 64 },
    { 6, .focus = 0.7, .focus_range = 0.05, .layers = 4, .linear_light = TRUE },
    { 0, .focus = 1, .focus_range = 0.1, .layers = 8 },
  };
  g_autoptr (Rig) rig = defocus_rig_new (setup, "");
  g_autoptr (Frame) input = frame_new_random ("RGB", 70, 50, 1);
  g_autoptr (Frame) map = map_new ("GRAY16_LE", 70, 50, depth);
  g_autoptr (Frame) wild = map_new ("FLOAT1", 30, 20, beyond_range);
  g_autoptr (Frame) delicate = map_new ("FLOAT1", 70, 50, almost_a_layer);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    check (rig, input, map, &cases[i]);
  check (rig, input, delicate, &(Defocus){ 12, .layers = 2 });
  rig_set (rig, "filter", "map-near=1");
  check (rig, input, wild, &cases[2]);
}

/* The blurred layers are patches, whole frames and a ground, in front of the focus and behind it.
 */
static void
test_patches (const Setup *setup)
{
  g_autoptr (Rig) rig = defocus_rig_new (setup, "");
  g_autoptr (Frame) soft = map_new ("GRAY8", WIDE / 3, TALL / 3, soft_mask);
  g_autoptr (Frame) deep = map_new ("GRAY8", WIDE, TALL, depth);
  g_autoptr (Frame) input = frame_new_muted ("NV12", WIDE, TALL, 1);
  Defocus defocus = defocus_of (5);

  defocus.layers = 3;
  check (rig, input, soft, &defocus);
  defocus.focus = 0.2;
  check (rig, input, deep, &defocus);
  defocus.invert_map = TRUE;
  defocus.focus = 0;
  check (rig, input, soft, &defocus);
}

static void
test_borders (const Setup *setup)
{
  static const gchar *const formats[] = { "I420", "I420,interlace-mode=interleaved", "YUY2" };
  g_autoptr (Rig) rig = defocus_rig_new (setup, "");
  g_autoptr (Frame) soft = map_new ("GRAY8", 200, 100, soft_mask);
  g_autoptr (Frame) deep = map_new ("GRAY8", 30, 30, depth);
  Defocus defocus = defocus_of (3);

  defocus.layers = 2;
  defocus.border_value = 0.9;
  for (gint i = 0; i < N_BORDERS * 3 && !g_test_failed (); i++) {
    g_autoptr (Frame) small = frame_new_muted (formats[i % 3], 37, 22 + i, i);
    g_autoptr (Frame) large = frame_new_muted (formats[i % 3], WIDE, TALL, i);

    defocus.border = i / 3;
    check (rig, small, deep, &defocus);
    if (i % 3 < 2)
      check (rig, large, soft, &defocus);
  }
}

/* A cell has room for three planes at once, for two, for one, and at last for none. */
static void
test_large_kernels (const Setup *setup)
{
  g_autoptr (Rig) rig = defocus_rig_new (setup, "");
  g_autoptr (Frame) map = map_new ("GRAY8", 30, 30, depth);

  for (gint i = 0; i < 8; i++) {
    g_autoptr (Frame) input = frame_new_muted (i % 2 ? "RGB" : "NV12", 85, 67, i);
    const gint radius = 16 + i / 2 * 4;

    check (rig, input, map, &(Defocus){ radius, .focus = i % 2, .layers = 2 });
  }
}

static gboolean
expect_strategy (Rig *rig, const gchar *wanted)
{
  g_autoptr (GstStructure) stats = rig_stats (rig, "filter");
  const gchar *ran = gst_structure_get_string (stats, "strategy");

  return expect (g_strcmp0 (ran, wanted) == 0, "the strategy was %s, and not %s", ran, wanted);
}

/* So few that the CPU stamps their layer. */
static gdouble
specks (gdouble x, gdouble y)
{
  return fmod (x, 0.33) < 0.01 && fmod (y, 0.49) < 0.015;
}

/* Off centre, so that a kernel which is flipped or a halo on the wrong side would show. */
static void
test_given_kernels (const Setup *setup)
{
  g_autoptr (Rig) rig = defocus_rig_new (setup, "");
  g_autoptr (Frame) input = frame_raise_alpha (frame_new_random ("RGBA", WIDE, TALL, 1), 0.1);
  g_autoptr (Frame) map = map_new ("GRAY8", 200, 100, soft_mask);
  g_autoptr (Frame) sparse = map_new ("GRAY8", WIDE, TALL, specks);

  for (gint planes = 1; planes <= 3; planes += 2) {
    g_autoptr (Kernel) kernel = kernel_new (27, 21, planes, NULL);
    const Defocus defocus = { 16, kernel, .focus = planes == 1, .layers = 1 };

    kernel->anchor_x = 3;
    kernel->anchor_y = 18;
    for (gint plane = 0; plane < planes; plane++) {
      *kernel_at (kernel, plane, 3, 18) = 1;
      *kernel_at (kernel, plane, 26 - plane, 0) = 2;
      *kernel_at (kernel, plane, 0, 20 - plane) = (gfloat) plane + 1;
    }
    check (rig, input, map, &defocus);
    check (rig, input, sparse, &(Defocus){ 16, kernel, .layers = 1 });
    if (g_str_equal (setup->backend, "cpu") && !setup->strategy)
      expect_strategy (rig, "stamps");
  }
}

/* Gives the samples of @frame that lie wholly in the subject of @mask the codes of @subject. */
static void
paste_subject (Frame *frame, const Frame *subject, const Frame *mask)
{
  for (gint c = 0; c < frame->n_colours; c++) {
    const Component *grid = &frame->components[c];

    for (gint i = 0; i < grid->width * grid->height; i++) {
      const gint x = i % grid->width << grid->shift_x, y = i / grid->width << grid->shift_y;

      if (*frame_at (mask, 0, x, y) && *frame_at (mask, 0, x + grid->shift_x, y) &&
          *frame_at (mask, 0, x, y + grid->shift_y) &&
          *frame_at (mask, 0, x + grid->shift_x, y + grid->shift_y))
        grid->codes[i] = subject->components[c].codes[i];
    }
  }
}

static void
test_hard_mask_leaves_no_halo (const Setup *setup)
{
  static const struct {
    const gchar *format;
    gfloat grey[4], white[4];
  } cases[] = {
    { "NV12", { 110, 128, 128 }, { 235, 128, 128 } },
    { "RGB", { 100, 100, 100 }, { 255, 255, 255 } },
    { "P010_10LE", { 400, 512, 512 }, { 940, 512, 512 } },
  };
  g_autoptr (Rig) rig = defocus_rig_new (setup, "");
  g_autoptr (Frame) mask = map_new ("GRAY8", 640, 400, hard_mask);

  rig_push_map (rig, mask, 0, 100);
  for (gsize i = 0; i < 2 * G_N_ELEMENTS (cases); i++) {
    const gchar *format = cases[i / 2].format;
    g_autoptr (Frame) input = frame_new_flat (format, 640, 400, cases[i / 2].grey);
    g_autoptr (Frame) subject = i % 2 ? frame_new_random (format, 640, 400, i)
                                      : frame_new_flat (format, 640, 400, cases[i / 2].white);

    paste_subject (input, subject, mask);
    g_autoptr (Frame) output = rig_filter (rig, input);
    expect_same_frame (output, input, 0);
  }
}

static void
test_subject_keeps_its_codes (const Setup *setup)
{
  static const gchar *const formats[] = { "P016_LE", "RGBA64_LE", "FLOAT3" };
  g_autoptr (Rig) rig = defocus_rig_new (setup, "");
  g_autoptr (Frame) mask = map_new ("GRAY8", 320, 200, hard_mask);

  rig_push_map (rig, mask, 0, 100);
  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++) {
    g_autoptr (Frame) input = frame_new_random (formats[i], 320, 200, i);
    g_autoptr (GstSample) sample = (rig_push (rig, input), rig_pull_sample (rig, "out"));
    g_autoptr (Frame) output = frame_new_from_sample (sample),
                      wanted = frame_new_from_sample (sample);

    if (wanted)
      paste_subject (wanted, input, mask);
    if (expect (wanted != NULL, "no frame came out"))
      expect_same_frame (output, wanted, 0);
  }
}

static gdouble
nearly_far (gdouble x, gdouble y)
{
  return (x + y) / 4000;
}

/* Such a map goes through two layers, of which one has next to no share. */
static void
test_light (const Setup *setup)
{
  g_autoptr (Rig) rig = defocus_rig_new (setup,
      "shape=box radius=3 layers=1 focus-range=0 linear-light=true highlight-boost=2 dither=bayer");
  g_autoptr (Frame) input = frame_new_muted ("NV12", 90, 70, 1);
  g_autoptr (Frame) map = map_new ("FLOAT1", 8, 8, nearly_far);
  g_autoptr (Kernel) box = kernel_new_box (3);
  Filter filter = filter_of (box);

  filter.linear_light = filter.dither = TRUE;
  filter.highlight_boost = 2;
  rig_push_map (rig, map, 0, 1);
  rig_check (rig, input, &filter);
}

static guint64
measure_memory (const Setup *setup, const gchar *settings)
{
  g_autoptr (Rig) rig = defocus_rig_new (setup, settings);
  g_autoptr (Frame) input = frame_new ("NV12", 1280, 720);
  g_autoptr (Frame) map = map_new ("GRAY8", 320, 180, depth);

  rig_push_map (rig, map, 0, 1);
  frame_free (rig_filter (rig, input));
  return rig_count (rig, "filter", "memory");
}

/* Only the kernels' spectra add up. One more layer's images alone would be over half as much again.
 */
static void
test_memory (const Setup *setup)
{
  const guint64 few = measure_memory (setup, "layers=2"),
                many = measure_memory (setup, "layers=16");

  g_test_message ("%" G_GUINT64_FORMAT " and %" G_GUINT64_FORMAT " bytes", few, many);
  g_assert_cmpuint (many, <, few + few / 5);
}

static void
test_cuda_memory (const Setup *setup)
{
  if (!require_cuda_memory ())
    return;

  g_autoptr (Rig) rig = rig_new_pipeline (RIG_SOURCE
      " ! cudaupload ! video/x-raw(memory:CUDAMemory) ! cufftdefocus name=filter backend=cuda ! "
      "video/x-raw(memory:CUDAMemory) ! cudadownload ! video/x-raw ! " RIG_SINK (
          "out") " appsrc name=maps format=time ! cudaupload ! video/x-raw(memory:CUDAMemory) ! "
                 "filter.map");
  g_autoptr (Frame) input = frame_new_muted ("NV12", 644, 402, 1);
  g_autoptr (Frame) map = map_new ("NV12", 200, 100, soft_mask);
  const Defocus defocus = defocus_of (3);

  for (gint i = 0; i < 2; i++)
    check (rig, input, map, &defocus);
  g_assert_cmpuint (rig_count (rig, "filter", "uploads"), ==, 0);
  g_assert_cmpuint (rig_count (rig, "filter", "downloads"), ==, 0);
}

static void
test_staged (const Setup *setup)
{
  g_setenv ("GST_CUFFT_PATH", "staged", TRUE);
  test_patches (setup);
  g_unsetenv ("GST_CUFFT_PATH");
}

/* Rings that pass through every depth in a few pixels, and leave the frame on all sides. */
static gdouble
wires (gdouble x, gdouble y)
{
  const gdouble across = 50 * (fmod (hypot (x - 0.45, y - 0.55), 0.44) - 0.1);

  return fabs (across) < 1 ? 0.5 + 0.5 * sin (G_PI * across) : 0.5;
}

static void
test_thin_layers (const Setup *setup)
{
  static const gchar *const formats[] = { "NV12", "I420,interlace-mode=interleaved", "RGB",
    "YUY2" };
  g_autoptr (Rig) rig = defocus_rig_new (setup, "");

  for (gint i = 0; i < N_BORDERS * 4 && !g_test_failed (); i++) {
    g_autoptr (Frame) input = frame_new_muted (formats[i % 4], 290 + i, 207 - i, i);
    g_autoptr (Frame) map = map_new ("GRAY16_LE", input->width, input->height, wires);
    Defocus defocus = { 2 + i % 3 * 2, .focus = 0.5, .focus_range = 0.05, .layers = 8,
      .border_value = 0.9 };

    defocus.border = i / 4;
    check (rig, input, map, &defocus);
    if (g_str_equal (setup->backend, "cpu"))
      expect_strategy (rig, "stamps");
  }
}

/* Specks at the middle depth, among rows that step right across it. */
static gdouble
specks_in_stripes (gdouble x, gdouble y)
{
  return specks (x, y) ? 0.5 : (gint) (y * TALL) % 2;
}

static void
test_steps_across_a_thin_layer (const Setup *setup)
{
  g_autoptr (Rig) rig = defocus_rig_new (setup, "");
  g_autoptr (Frame) input = frame_new_muted ("NV12", WIDE, TALL, 1);
  g_autoptr (Frame) map = map_new ("GRAY8", WIDE, TALL, specks_in_stripes);

  check (rig, input, map, &(Defocus){ 6, .focus = 0, .layers = 2 });
}

/* A focus in the middle has no ground. */
static void
test_names_its_strategy (const Setup *setup)
{
  g_autoptr (Rig) rig = defocus_rig_new (setup, "");
  g_autoptr (Frame) input = frame_new_muted ("NV12", 64, 48, 1);
  g_autoptr (Frame) map = map_new ("GRAY8", 30, 30, depth);
  const gchar *last = strrchr (setup->strategy, ',');

  check (rig, input, map, &(Defocus){ 24, .focus = 0.5, .layers = 3 });
  expect_strategy (rig, last ? last + 1 : setup->strategy);
}

/* Where the benchmark shows one strategy to be well ahead. */
static void
test_picks_for_a_soft_mask (const Setup *setup)
{
  g_autoptr (Rig) rig = defocus_rig_new (setup, "");
  g_autoptr (Frame) input = frame_new ("NV12", 1920, 1080);
  g_autoptr (Frame) map = map_new ("GRAY8", 1920, 1080, soft_mask);

  rig_push_map (rig, map, 0, 1);
  frame_free (rig_filter (rig, input));

  g_autoptr (GstStructure) stats = rig_stats (rig, "filter");
  const gchar *ran = gst_structure_get_string (stats, "strategy");
  expect_mention (ran, "ground");
  expect_mention (ran, g_str_equal (setup->backend, "cpu") ? "patches" : "cells");
}

static void
test_refusals (const Setup *setup)
{
  static const gchar *const cases[][2] = {
    { "shape=sharpen", "negative" },
    { "kernel-taps=\"-1 -2 -1\"", "negative" },
    { "shape=lowpass", "frequency" },
    { "kernel-taps=\"1 1; 1 1\" domain=frequency", "frequency" },
    { "radius=4000 layers=64", "fewer layers" },
  };
  g_autoptr (Frame) input = frame_new ("GRAY8", 8, 8);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = defocus_rig_new (setup, cases[i][0]);

    if (rig_set_state (rig, GST_STATE_PLAYING)) {
      rig_push_map (rig, input, 0, 1);
      rig_push (rig, input);
    }
    g_autofree gchar *error = rig_take_error (rig, RIG_TIMEOUT);
    expect_mention (error, cases[i][1]);
  }
}

/* The defaults of a disc are not settings that another kernel leaves unused. */
static void
test_other_kernels_draw_no_warning (const Setup *setup)
{
  static const gchar *const cases[] = { "shape=gaussian sigma=3", "kernel-taps=\"1 2 1\"" };
  g_autoptr (Frame) input = frame_new ("GRAY8", 8, 8);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = defocus_rig_new (setup, cases[i]);

    rig_push_map (rig, input, 0, 1);
    frame_free (rig_filter (rig, input));
    g_autofree gchar *warning = rig_take_warning (rig, 0);
    g_assert_cmpstr (warning, ==, NULL);
  }
}

static void
add_strategies (const gchar *name, SetupTest test)
{
  setup_add_backends (name, test);
  setup_add_strategy ("cells", name, test);
  setup_add_strategy ("layers,ground,patches", name, test);
  setup_add_strategy ("layers,frame", name, test);
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  add_strategies ("formats", test_formats);
  add_strategies ("sizes", test_sizes);
  add_strategies ("settings", test_settings);
  add_strategies ("patches", test_patches);
  setup_add_strategy ("layers,patches", "staged", test_staged);
  add_strategies ("borders", test_borders);
  add_strategies ("given-kernels", test_given_kernels);
  add_strategies ("large-kernels", test_large_kernels);
  setup_add_strategy ("layers,stamps", "thin-layers", test_thin_layers);
  setup_add_backends ("steps-across-a-thin-layer", test_steps_across_a_thin_layer);
  setup_add_strategy ("cells", "names-its-strategy", test_names_its_strategy);
  setup_add_strategy ("layers,patches", "names-its-strategy", test_names_its_strategy);
  setup_add_strategy ("layers,frame", "names-its-strategy", test_names_its_strategy);
  setup_add_backends ("picks-for-a-soft-mask", test_picks_for_a_soft_mask);
  add_strategies ("hard-mask-leaves-no-halo", test_hard_mask_leaves_no_halo);
  add_strategies ("subject-keeps-its-codes", test_subject_keeps_its_codes);
  setup_add_backends ("light", test_light);
  setup_add_backends ("memory", test_memory);
  setup_add_backends ("refusals", test_refusals);
  setup_add_backends ("other-kernels-draw-no-warning", test_other_kernels_draw_no_warning);
  setup_add_cuda_fusions ("cuda-memory", test_cuda_memory);
  return setup_run ();
}
