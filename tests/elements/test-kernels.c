/* Kernels as people measure and draw them: the kernel-* properties, anchor-mode, and the warnings
 * that lead to them. tests/kernel has their arithmetic, and tests/files the formats. */
#include "tests/support/support.h"

#include <gst/controller/controller.h>
#include <math.h>

#define SIDE 25
#define BEAD_SIDE 33

static Frame *
filter_with (const Setup *setup, const gchar *settings, const Frame *input)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, settings);

  return rig_filter (rig, input);
}

static void
expect_no_warning (Rig *rig)
{
  g_autofree gchar *warning = rig_take_warning (rig, 0);

  g_assert_cmpstr (warning, ==, NULL);
}

static void
expect_warning (Rig *rig, const gchar *words)
{
  g_autofree gchar *warning = rig_take_warning (rig, 0);

  expect_mention (warning, words);
}

/* Expects the next frame of @rig to be as under the plain @settings. */
static void
expect_as_under (const Setup *setup, Rig *rig, const gchar *format, const gchar *settings)
{
  g_autoptr (Frame) input = frame_new_random (format, SIDE, SIDE, 1);
  g_autoptr (Frame) output = rig_filter (rig, input);
  g_autoptr (Frame) wanted = filter_with (setup, settings, input);

  expect (
      wanted && expect_same_frame (output, wanted, 1), "the frame is not as under %s", settings);
}

static void
test_properties (const Setup *setup)
{
  static const gchar *const cases[][2] = {
    { "kernel-taps=\"9 12 16\" kernel-background=10", "kernel-taps=\"0 1 3\"" },
    { "kernel-taps=\"5 6 8 7 5\" kernel-background=-1", "kernel-taps=\"1 3 2\"" },
    { "kernel-taps=\"5 4 4 1 0\" anchor-mode=centroid", "kernel-taps=\"5 4 4 1\" anchor-x=1" },
    { "kernel-taps=\"5 4 4 1 0\" anchor-mode=peak", "kernel-taps=\"5 4 4 1\" anchor-x=0" },
    { "kernel-taps=1 kernel-scale=2", "kernel-taps=\"1 2 1; 2 4 2; 1 2 1\"" },
    { "kernel-taps=\"1 2; 3 4\" kernel-scale=0", "" },
    { "kernel-taps=\"2 4 8\" kernel-aspect=0.5", "kernel-taps=\"1 9 4\"" },
    { "kernel-taps=\"2 4 8\" kernel-rotation=90", "kernel-taps=\"8; 4; 2\"" },
    { "kernel-taps=\"1 1\" anchor-x=0 kernel-rotation=180", "kernel-taps=\"1 1\" anchor-x=1" },
    { "shape=polygon kernel-scale=0.25 kernel-rotation=20", "shape=polygon radius=2 angle=20" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) bin = setup_new_convolve (setup, cases[i][0]);
    g_autoptr (Rig) chain =
        rig_new ("cufftforward backend=%s fusion=%s ! cufftmodulate %s ! cufftinverse ! cufftcrop",
            setup->backend, setup->fusion, cases[i][0]);

    expect_as_under (setup, bin, "I420", cases[i][1]);
    expect_as_under (setup, chain, "I420", cases[i][1]);
    expect_no_warning (bin);
  }
}

static void
test_pixel_aspect (const Setup *setup)
{
  static const gchar *const cases[][2] = {
    { "GRAY8,pixel-aspect-ratio=2/1", "shape=disc radius=4 kernel-aspect=0.5" },
    { "GRAY8,pixel-aspect-ratio=1/3", "shape=disc radius=4 kernel-aspect=3" },
    { "GRAY8", "shape=disc radius=4" },
  };
  g_autoptr (Rig) bin = setup_new_convolve (setup, "shape=disc radius=4 kernel-aspect=0");
  g_autoptr (Rig) chain = rig_new ("cufftforward backend=%s fusion=%s ! cufftmodulate shape=disc "
                                   "radius=4 kernel-aspect=0 ! cufftinverse ! cufftcrop",
      setup->backend, setup->fusion);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    expect_as_under (setup, bin, cases[i][0], cases[i][1]);
    expect_as_under (setup, chain, cases[i][0], cases[i][1]);
  }
}

static void
test_animated_scale (const Setup *setup)
{
  static const gchar *const steps[] = { "", "", "kernel-taps=\"1 2 1; 2 4 2; 1 2 1\"",
    "shape=box radius=1" };
  g_autoptr (Rig) rig = setup_new_convolve (setup, "kernel-taps=1");
  g_autoptr (GstControlSource) source = gst_interpolation_control_source_new ();
  GstObject *filter = GST_OBJECT (rig_element (rig, "filter"));

  g_object_set (source, "mode", GST_INTERPOLATION_MODE_LINEAR, NULL);
  gst_timed_value_control_source_set (GST_TIMED_VALUE_CONTROL_SOURCE (source), 0, 0);
  gst_timed_value_control_source_set (
      GST_TIMED_VALUE_CONTROL_SOURCE (source), 3 * RIG_FRAME_DURATION, 3);
  gst_object_add_control_binding (
      filter, gst_direct_control_binding_new_absolute (filter, "kernel-scale", source));
  for (gsize i = 0; i < G_N_ELEMENTS (steps); i++)
    expect_as_under (setup, rig, "GRAY8", steps[i]);
}

/* A bead of sigma 2 and 1000 counts, as a camera with that @dark_level and some @noise sees it. */
static Kernel *
new_bead (gint dx, gint dy, gdouble dark_level, gdouble noise)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (2);
  Kernel *bead = kernel_new (BEAD_SIDE, BEAD_SIDE, 1, NULL);

  for (gint i = 0; i < BEAD_SIDE * BEAD_SIDE; i++) {
    const gint x = i % BEAD_SIDE - BEAD_SIDE / 2 - dx, y = i / BEAD_SIDE - BEAD_SIDE / 2 - dy;
    const gdouble size = sqrt (-2 * log (1 - g_rand_double (rand)));

    bead->taps[i] = (gfloat) (1000 * exp (-(x * x + y * y) / 8.0) + dark_level +
        noise * size * cos (2 * G_PI * g_rand_double (rand)));
  }
  return bead;
}

/* Restores @blurred with @bead, which it takes, and returns the PSNR against @sharp. */
static gdouble
restore (const Setup *setup, const Frame *blurred, const Frame *sharp, Kernel *bead,
    const gchar *settings, const gchar *warning)
{
  g_autoptr (Kernel) taken = bead;
  g_autoptr (GstSample) sample = kernel_to_sample (taken);
  g_autoptr (Rig) rig = setup_new_convolve (setup, settings);
  gdouble error = 0;

  rig_set (rig, "filter", "mode=deconvolve");
  g_object_set (rig_element (rig, "filter"), "kernel", sample, NULL);
  g_autoptr (Frame) restored = rig_filter (rig, blurred);
  if (warning)
    expect_warning (rig, warning);
  expect_no_warning (rig);

  for (gint i = 0; restored && i < sharp->width * sharp->height; i++)
    error += pow (restored->components[0].codes[i] - sharp->components[0].codes[i], 2);
  const gdouble psnr =
      restored ? 10 * log10 (255.0 * 255 * sharp->width * sharp->height / error) : NAN;
  g_test_message ("\"%s\" gives %.2f dB", settings, psnr);
  return psnr;
}

static void
test_measured_bead (const Setup *setup)
{
  g_autoptr (Frame) sharp = frame_new ("GRAY8", 128, 96);

  for (gint y = 0; y < sharp->height; y++)
    for (gint x = 0; x < sharp->width; x++)
      *frame_at (sharp, 0, x, y) = (gfloat) (90 + (x / 19 * 37 + y / 14 * 53) % 80);

  g_autoptr (Frame) blurred = filter_with (setup, "shape=gaussian sigma=2", sharp);
  if (!expect (blurred != NULL, "no frame came out"))
    return;

  const gdouble clean = restore (setup, blurred, sharp, new_bead (0, 0, 0, 0), "", NULL);
  g_assert_cmpfloat (
      restore (setup, blurred, sharp, new_bead (0, 0, 100, 2), "", "kernel-background=-1"), <,
      clean - 5);
  g_assert_cmpfloat (
      restore (setup, blurred, sharp, new_bead (0, 0, 100, 2), "kernel-background=-1", NULL), >,
      clean - 1);
  g_assert_cmpfloat (
      restore (setup, blurred, sharp, new_bead (4, -3, 0, 0), "", "anchor-mode=centroid"), <,
      clean - 5);
  g_assert_cmpfloat (restore (setup, blurred, sharp, new_bead (4, -3, 100, 2),
                         "kernel-background=-1 anchor-mode=centroid", NULL),
      >, clean - 1);
}

/* A file's warning comes once, however often the kernel is built from it. */
static void
test_file_has_no_sigma (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_random ("GRAY8", SIDE, SIDE, 1);
  g_autoptr (Rig) rig = setup_new_convolve (setup, "kernel-scale=2 sigma=3");
  g_autofree gchar *path = rig_new_file (rig, "kernel.csv", "1,1\n0.5,0.5\n");

  g_object_set (rig_element (rig, "filter"), "kernel-location", path, NULL);
  g_autoptr (Frame) output = rig_filter (rig, input);
  g_assert_nonnull (output);
  expect_warning (rig, "sigma (did you mean kernel-scale?)");
  expect_no_warning (rig);
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_fusions ("properties", test_properties);
  setup_add_fusions ("pixel-aspect", test_pixel_aspect);
  setup_add_backends ("animated-scale", test_animated_scale);
  setup_add_backends ("measured-bead", test_measured_bead);
  setup_add_backends ("file-has-no-sigma", test_file_has_no_sigma);
  return setup_run ();
}
