/* Deblurring and destriping, on a generated scene and on public data.
 *
 * The tests on data are registered only where these variables name its folders:
 *   GST_CUFFT_FOOTAGE      cockatoo.mp4 and realshort.mp4, from imageio
 *   GST_CUFFT_DIFFUSERCAM  psf_sample.tif and rawdata_hand_sample.tif, from DiffuserCam */
#include "tests/support/support.h"

#include <math.h>

#define MARGIN 40

static Frame *
filter_with (const Setup *setup, const gchar *settings, const Frame *input)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, settings);
  Frame *output = input ? rig_filter (rig, input) : NULL;

  expect (output != NULL, "no frame came out under %s", settings);
  return output;
}

/* Overlapping discs of many sizes, whose spectrum falls off as a photograph's does. */
static Frame *
new_scene (gint width, gint height)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  Frame *scene = frame_new_flat ("GRAY8", width, height, (gfloat[4]){ 128 });

  for (gint i = 0; i < width * height / 1000; i++) {
    const gint radius = (gint) (10 / sqrt (g_rand_double_range (rand, 0.02, 1)));
    const gint centre_x = g_rand_int_range (rand, 0, width);
    const gint centre_y = g_rand_int_range (rand, 0, height);
    const gfloat grey = (gfloat) g_rand_int_range (rand, 50, 206);

    for (gint y = MAX (centre_y - radius, 0); y < MIN (centre_y + radius, height); y++)
      for (gint x = MAX (centre_x - radius, 0); x < MIN (centre_x + radius, width); x++)
        if (hypot (x - centre_x, y - centre_y) < radius)
          *frame_at (scene, 0, x, y) = grey;
  }
  return scene;
}

/* The first component as GRAY8, less @margin on each side. */
static Frame *
new_cut (const Frame *frame, gint margin)
{
  if (!frame)
    return NULL;

  Frame *cut = frame_new ("GRAY8", frame->width - 2 * margin, frame->height - 2 * margin);
  for (gint y = 0; y < cut->height; y++)
    for (gint x = 0; x < cut->width; x++)
      *frame_at (cut, 0, x, y) = *frame_at (frame, 0, x + margin, y + margin);
  return cut;
}

static gdouble
squared_error (const Frame *a, const Frame *b)
{
  gdouble sum = 0;

  for (gint i = 0; i < a->width * a->height; i++)
    sum += pow (a->components[0].codes[i] - b->components[0].codes[i], 2);
  return sum;
}

static void
expect_gain (const Setup *setup, const gchar *settings, const Frame *spoilt, const Frame *original,
    gdouble least)
{
  g_autoptr (Frame) restored = filter_with (setup, settings, spoilt);
  if (!restored)
    return;

  const gdouble gain =
      10 * log10 (squared_error (spoilt, original) / squared_error (restored, original));
  g_test_message ("%s gains %.2f dB", settings, gain);
  g_assert_cmpfloat (gain, >=, least);
}

/* Cutting the blurred picture takes away what lay past its edges, as a camera does. */
static void
check_deblur (const Setup *setup, const Frame *sharp, const gchar *blur, gdouble least)
{
  g_autoptr (Frame) whole = filter_with (setup, blur, sharp);
  g_autoptr (Frame) blurred = new_cut (whole, MARGIN);
  g_autoptr (Frame) original = new_cut (sharp, MARGIN);
  g_autofree gchar *settings = g_strconcat (blur, " mode=deconvolve", NULL);

  expect_gain (setup, settings, blurred, original, least);
}

static void
test_deblur (const Setup *setup)
{
  g_autoptr (Frame) scene = new_scene (480, 360);

  check_deblur (setup, scene, "shape=disc radius=8", 2.5);
  check_deblur (setup, scene, "shape=motion radius=10 angle=30", 3);
}

/* Stripes of 48 cycles across a square frame and 20 up it. */
#define SIDE 256
#define ACROSS 48
#define UP 20
#define NOTCH "shape=notch frequency=0.203125 angle=22.62"

static Frame *
new_striped_scene (void)
{
  Frame *scene = new_scene (SIDE, SIDE);

  for (gint y = 0; y < SIDE; y++)
    for (gint x = 0; x < SIDE; x++)
      *frame_at (scene, 0, x, y) +=
          (gfloat) round (30 * cos (2 * G_PI * (ACROSS * x - UP * y) / SIDE));
  return scene;
}

static void
test_destripe (const Setup *setup)
{
  g_autoptr (Frame) scene = new_scene (SIDE, SIDE);
  g_autoptr (Frame) striped = new_striped_scene ();

  expect_gain (setup, NOTCH, striped, scene, 10);
}

/* The pixels of the view, away from its centre, that are stronger than -45 dB. */
static gchar *
list_dots (const Setup *setup, const gchar *settings)
{
  g_autoptr (Rig) rig = rig_new ("cufftforward backend=%s fusion=%s padding=none ! "
                                 "cufftmodulate %s ! cufftview",
      setup->backend, setup->fusion, settings);
  g_autoptr (Frame) striped = new_striped_scene ();
  g_autoptr (Frame) view = rig_filter (rig, striped);
  GString *dots = g_string_new (view ? "" : "no view");

  for (gint y = -SIDE / 2; view && y < SIDE / 2; y++)
    for (gint x = -SIDE / 2; x < SIDE / 2; x++)
      if (hypot (x, y) > 30 && *frame_at (view, 0, x + SIDE / 2, y + SIDE / 2) > 160)
        g_string_append_printf (dots, "(%d, %d)", x, -y);
  return g_string_free (dots, FALSE);
}

static void
test_stripes_are_two_dots (const Setup *setup)
{
  g_autofree gchar *before = list_dots (setup, "");
  g_autofree gchar *after = list_dots (setup, NOTCH);
  g_autofree gchar *wanted = g_strdup_printf ("(%d, %d)(%d, %d)", ACROSS, UP, -ACROSS, -UP);

  g_assert_cmpstr (before, ==, wanted);
  g_assert_cmpstr (after, ==, "");
}

static void
set_location (
    Rig *rig, const gchar *element, const gchar *property, const gchar *variable, const gchar *name)
{
  g_autofree gchar *path = g_build_filename (g_getenv (variable), name, NULL);
  g_object_set (rig_element (rig, element), property, path, NULL);
}

static Rig *
new_player (const gchar *name, const gchar *rest)
{
  Rig *rig = rig_new_pipeline (
      "filesrc name=file ! qtdemux ! h264parse ! %s ! " RIG_SINK ("out") " max-buffers=2", rest);

  set_location (rig, "file", "location", "GST_CUFFT_FOOTAGE", name);
  rig_set_state (rig, GST_STATE_PLAYING);
  return rig;
}

static void
test_cockatoo (const Setup *setup)
{
  if (!require_variable ("GST_CUFFT_FOOTAGE") || !require_elements ("qtdemux h264parse avdec_h264"))
    return;

  g_autoptr (Rig) player = new_player ("cockatoo.mp4", "avdec_h264");
  g_autoptr (Frame) first = rig_pull (player, "out");
  g_autoptr (Frame) luma = new_cut (first, 0);

  check_deblur (setup, luma, "shape=disc radius=8", 5);
  check_deblur (setup, luma, "shape=disc radius=20", 4);
  check_deblur (setup, luma, "shape=motion radius=10 angle=30", 5);
}

static void
test_hardware_decoder (const Setup *setup)
{
  if (!require_variable ("GST_CUFFT_FOOTAGE") ||
      !require_elements ("qtdemux h264parse nvh264dec cudadownload"))
    return;

  g_autofree gchar *zero_copy = g_strdup_printf (
      "nvh264dec ! video/x-raw(memory:CUDAMemory) ! cufftconvolve name=filter backend=cuda "
      "fusion=%s shape=disc ! video/x-raw(memory:CUDAMemory) ! cudadownload ! video/x-raw",
      setup->fusion);
  g_autoptr (Rig) gpu = new_player ("realshort.mp4", zero_copy);
  g_autoptr (Rig) cpu = new_player (
      "realshort.mp4", "nvh264dec ! video/x-raw ! cufftconvolve backend=cpu shape=disc");
  guint64 count = 0;

  for (;; count++) {
    g_autoptr (Frame) wanted = rig_pull (cpu, "out");
    g_autoptr (Frame) output = rig_pull (gpu, "out");
    if (!wanted || !expect_same_frame (output, wanted, 1))
      break;
  }
  g_assert_cmpuint (count, >, 30);
  g_assert_cmpuint (rig_count (gpu, "filter", "frames"), ==, count);
  g_assert_cmpuint (rig_count (gpu, "filter", "uploads"), ==, 0);
  g_assert_cmpuint (rig_count (gpu, "filter", "downloads"), ==, 0);
}

/* An impulse draws its kernel, which saves this test a TIFF reader. */
static Frame *
read_capture (const Setup *setup)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, "border-mode=constant normalize=none");
  g_autoptr (Frame) impulse = frame_new ("FLOAT1", 1600, 1200);

  *frame_at (impulse, 0, 800, 600) = 1;
  set_location (
      rig, "filter", "kernel-location", "GST_CUFFT_DIFFUSERCAM", "rawdata_hand_sample.tif");
  return rig_filter (rig, impulse);
}

static void
test_lensless_camera (const Setup *setup)
{
  if (!require_variable ("GST_CUFFT_DIFFUSERCAM"))
    return;

  g_autoptr (Frame) capture = read_capture (setup);
  /* The known place of the hand is for the file as it is stored. */
  g_autoptr (Rig) rig = setup_new_convolve (setup,
      "mode=deconvolve border-mode=constant regularization=1e-4 gain=0.1 "
      "kernel-background=0 anchor-mode=middle");

  set_location (rig, "filter", "kernel-location", "GST_CUFFT_DIFFUSERCAM", "psf_sample.tif");
  g_autoptr (Frame) hand = capture ? rig_filter (rig, capture) : NULL;
  g_autoptr (Frame) smooth = filter_with (setup, "shape=gaussian sigma=8", hand);
  if (!smooth)
    return;

  const gfloat *levels = smooth->components[0].codes;
  gint peak = 0;
  for (gint i = 0; i < smooth->width * smooth->height; i++)
    if (levels[i] > levels[peak])
      peak = i;

  const gint x = peak % smooth->width;
  const gint y = peak / smooth->width;
  g_test_message ("the peak is at (%d, %d)", x, y);
  g_assert_cmpfloat (hypot (x - 814, y - 534), <, 15);
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_fusions ("deblur", test_deblur);
  setup_add_fusions ("destripe", test_destripe);
  setup_add_fusions ("stripes-are-two-dots", test_stripes_are_two_dots);
  setup_add_backends ("cockatoo", test_cockatoo);
  setup_add_cuda_fusions ("hardware-decoder", test_hardware_decoder);
  setup_add_backends ("lensless-camera", test_lensless_camera);
  return setup_run ();
}
