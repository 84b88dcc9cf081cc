/* cufftregion's arithmetic, against cufftconvolve on the whole frame and a model of the regions. */
#include "tests/jobs/region-model.h"

#include <math.h>

#define BLUR "shape=disc radius=5 "
#define ON_DEVICE "video/x-raw(memory:CUDAMemory)"

/* Large enough for an atlas to pay. */
#define WIDTH 403
#define HEIGHT 301

/* They are at odd places, overlap, touch, and leave the frame on every side. */
#define SCATTERED \
  BOXES ({ 101, 53, 51, 37 }, { 131, 71, 44, 43 }, { 175, 90, 9, 1 }, { -13, -7, 31, 22 }, \
      { 381, 283, 60, 50 }, { 251, 201, 1, 1 }, { -90, 100, 20, 20 })

typedef struct {
  Rig *parts, *whole;
  gboolean shares; /* the element's input has another owner */
  GstBuffer *held;
} Pair;

static GstPadProbeReturn
hold_if_shared (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Pair *pair = data;

  gst_buffer_replace (&pair->held, pair->shares ? GST_PAD_PROBE_INFO_BUFFER (probe) : NULL);
  return GST_PAD_PROBE_OK;
}

static Pair *
pair_new (const Setup *setup, const gchar *settings, gboolean on_device)
{
  Pair *pair = g_new0 (Pair, 1);

  pair->whole = setup_new_convolve (setup, settings);
  rig_set (pair->whole, "filter", "alpha-mode=copy");
  pair->parts = rig_new ("%s cufftregion name=filter backend=%s %s %s",
      on_device ? "cudaupload ! " ON_DEVICE " !" : "", setup->backend, settings,
      on_device ? "! " ON_DEVICE " ! cudadownload ! video/x-raw" : "");
  rig_probe (pair->parts, "filter", "sink", GST_PAD_PROBE_TYPE_BUFFER, hold_if_shared, pair);
  return pair;
}

static void
pair_free (Pair *pair)
{
  gst_clear_buffer (&pair->held);
  rig_free (pair->parts);
  rig_free (pair->whole);
  g_free (pair);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Pair, pair_free)

/* Once in place where that can be, and once from a shared buffer, which must stay as it was. */
static gboolean
check (Pair *pair, const Frame *input, const Regions *wanted)
{
  g_autofree Box *boxes = g_new (Box, wanted->n_boxes);
  Regions kept = *wanted, *regions = &kept;

  /* A box that is outside the frame cannot be concealed. */
  kept.boxes = boxes;
  kept.n_boxes = 0;
  for (guint i = 0; i < wanted->n_boxes; i++) {
    const Box *box = &wanted->boxes[i];

    if (!wanted->conceal ||
        (box->x < input->width && box->y < input->height && box->x + box->width > 0 &&
            box->y + box->height > 0))
      boxes[kept.n_boxes++] = *box;
  }
  regions_apply (regions, rig_element (pair->parts, "filter"));
  for (gint shares = 0; shares < 2; shares++) {
    pair->shares = shares;

    g_autoptr (Frame) output = rig_filter (pair->parts, input);
    if (!expect (expect_regions (output, input, pair->whole, regions),
            "... with shares=%d margin=%g feather=%g ellipse=%d invert=%d conceal=%d", shares,
            regions->margin, regions->feather, regions->ellipse, regions->invert, regions->conceal))
      return FALSE;
  }

  g_autoptr (GstSample) sample = gst_sample_new (pair->held, input->caps, NULL, NULL);
  g_autoptr (Frame) shared = frame_new_from_sample (sample);
  return expect (expect_same_frame (shared, input, 0), "... in a shared input");
}

static gboolean
used_atlas (Pair *pair)
{
  g_autoptr (GstStructure) stats = rig_stats (pair->parts, "filter");

  return g_strcmp0 (gst_structure_get_string (stats, "strategy"), "patches") == 0;
}

static void
check_format (Pair *pair, const gchar *format, guint32 seed)
{
  g_autoptr (Frame) input = frame_raise_alpha (frame_new_random (format, WIDTH, HEIGHT, seed), 0.1);

  pair->parts->strides = seed % N_STRIDES;
  if (check (pair, input, &(Regions){ SCATTERED }))
    expect (used_atlas (pair) == !g_strcmp0 (g_getenv ("GST_CUFFT_STRATEGY"), "patches"),
        "%s took the other strategy", format);
  check (pair, input, &(Regions){ SCATTERED, .feather = 3.5, .ellipse = TRUE, .conceal = 3 });
}

static void
test_formats (const Setup *setup)
{
  g_autoptr (Pair) pair = pair_new (setup, BLUR, FALSE);

  for (guint i = 0; frame_formats[i]; i++)
    check_format (pair, frame_formats[i], i);
}

static void
test_interlaced (const Setup *setup)
{
  const gchar *const formats[] = { "NV12", "I420_10LE", "UYVY", "RGBA" };
  g_autoptr (Pair) pair = pair_new (setup, BLUR "border-mode=reflect", FALSE);

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++) {
    g_autofree gchar *format = g_strconcat (formats[i], ",interlace-mode=interleaved", NULL);
    g_autoptr (Frame) input =
        frame_raise_alpha (frame_new_random (format, WIDTH + 1, HEIGHT + 3 - (gint) i, i), 0.1);

    check (pair, input, &(Regions){ SCATTERED });
    check (pair, input, &(Regions){ SCATTERED, .feather = 6, .ellipse = TRUE, .conceal = 2 });
  }
}

static void
check_styles (Pair *pair, const Frame *input)
{
  for (guint bits = 0; bits < 16; bits++) {
    const Regions regions = { SCATTERED, .margin = bits % 3 * 0.1, .feather = bits & 1 ? 20.25 : 0,
      .ellipse = !!(bits & 2), .invert = bits >> 2 == 1, .conceal = bits < 8 ? 0 : 1 + bits % 5 };

    check (pair, input, &regions);
  }
  check (pair, input, &(Regions){ BOXES ({ 9, 9, 380, 280 }), .ellipse = TRUE, .conceal = 256 });
  check (pair, input, &(Regions){ BOXES ({ -5000, -70, 5300, 9000 }), .feather = 9, .conceal = 1 });
  check (pair, input, &(Regions){ BOXES ({ 20, 150, 300, 7 }), .feather = 60, .ellipse = TRUE });
  check (pair, input, &(Regions){ BOXES ({ -30, 100, 20, 20 }), .feather = 40 });
  check (pair, input, &(Regions){ .invert = TRUE });
}

static void
test_styles (const Setup *setup)
{
  g_autoptr (Pair) pair = pair_new (setup, BLUR, FALSE);
  g_autoptr (Frame) input = frame_new_random ("NV12", WIDTH, HEIGHT, 1);

  check_styles (pair, input);
}

static void
test_cuda_memory (const Setup *setup)
{
  const gchar *const formats[] = { "I420", "YUY2", "RGB", "BGRA", "P010_10LE", "Y444_16LE" };

  if (!require_cuda_memory ())
    return;

  g_autoptr (Pair) pair = pair_new (setup, BLUR, TRUE);
  g_autoptr (Frame) input =
      frame_raise_alpha (frame_new_random ("NV12", WIDTH + 1, HEIGHT + 1, 1), 0.1);

  check_styles (pair, input);
  for (guint i = 0; i < G_N_ELEMENTS (formats); i++) {
    g_autoptr (Frame) other =
        frame_raise_alpha (frame_new_random (formats[i], WIDTH + 1, HEIGHT + 1, i), 0.1);

    check (pair, other, &(Regions){ SCATTERED });
    check (pair, other, &(Regions){ SCATTERED, .feather = 3.5, .ellipse = TRUE, .conceal = 3 });
  }
  g_assert_cmpuint (rig_count (pair->parts, "filter", "uploads"), ==, 0);
  g_assert_cmpuint (rig_count (pair->parts, "filter", "downloads"), ==, 0);
}

static void
test_settings (const Setup *setup)
{
  const gchar *const settings[] = {
    "shape=gaussian sigma=12",
    "shape=motion radius=14 angle=30 border-mode=wrap",
    "shape=box radius=7 anchor-x=0 anchor-y=14 border-mode=mirror",
    BLUR "border-mode=constant border-value=1",
    BLUR "border-mode=constant border-value=0.5 gain=20 bias=-9.5",
    BLUR "linear-light=true",
    BLUR "linear-light=true border-mode=mirror highlight-boost=2",
    BLUR "threshold=0.5 mix=1 gain=2 border-mode=constant",
    BLUR "mode=deconvolve regularization=0.1 border-mode=reflect",
    "shape=identity gain=0.5",
  };

  for (guint i = 0; i < G_N_ELEMENTS (settings); i++) {
    g_autoptr (Pair) pair = pair_new (setup, settings[i], FALSE);

    for (gint odd = 0; odd < 2; odd++) {
      g_autoptr (Frame) input = frame_new_muted ("I420", 402 + odd, 300 + odd, i);
      const Regions regions = { BOXES ({ -3, -3, 30, 20 }, { 390, 285, 30, 20 }), .conceal = odd };

      expect (check (pair, input, &regions), "... with %s", settings[i]);
    }
    g_assert_null (rig_take_warning (pair->parts, 0));
  }
}

static void
test_colour_kernel (const Setup *setup)
{
  g_autoptr (Pair) pair = pair_new (setup, "", FALSE);
  g_autoptr (Kernel) kernel = kernel_new_sparse (9, 20, 3, 1);
  g_autoptr (Frame) input = frame_new_muted ("NV12", WIDTH + 1, HEIGHT + 1, 1);

  kernel_apply (kernel, rig_element (pair->parts, "filter"));
  kernel_apply (kernel, rig_element (pair->whole, "filter"));
  check (pair, input, &(Regions){ SCATTERED });
  g_assert_null (rig_take_warning (pair->parts, 0));
}

/* A level halfway between two codes shows the pattern, which a code of tolerance would hide. */
static void
test_dither_keeps_its_place (const Setup *setup)
{
  g_autoptr (Pair) pair = pair_new (setup, BLUR "gain=0.5 dither=bayer", FALSE);
  g_autoptr (Frame) input = frame_new_flat ("NV12", WIDTH, HEIGHT, (gfloat[4]){ 117, 141, 99 });
  g_autoptr (Frame) whole = rig_filter (pair->whole, input);

  rig_set (pair->parts, "filter", "regions='106 54 40 40'");
  g_autoptr (Frame) output = rig_filter (pair->parts, input);
  for (gint i = 0; output && whole && i < 3 * 8 * 8; i++) {
    const gint c = i / 64, x = (c ? 53 : 106) + i % 8, y = (c ? 27 : 54) + i / 8 % 8;

    g_assert_cmpfloat (*frame_at (output, c, x, y), ==, *frame_at (whole, c, x, y));
  }
}

static void
test_tiny_frames (const Setup *setup)
{
  g_autoptr (Pair) pair = pair_new (setup, BLUR, FALSE);

  for (gint side = 1; side < 20; side += 1 + side / 2) {
    g_autoptr (Frame) input = frame_new_random (side % 2 ? "YUY2" : "I420", side, side + 1, side);

    check (pair, input, &(Regions){ BOXES ({ 0, 1, 3, 2 }), .feather = 2, .conceal = side % 3 });
  }
}

static Box
random_box (GRand *random, gint lowest)
{
  return (Box){ g_rand_int_range (random, -20, WIDTH), g_rand_int_range (random, -20, lowest),
    g_rand_int_range (random, 1, 45), g_rand_int_range (random, 1, 45) };
}

static void
test_crowds (const Setup *setup)
{
  g_autoptr (Pair) pair = pair_new (setup, BLUR, FALSE);
  g_autoptr (Frame) input = frame_new_random ("I420", WIDTH, HEIGHT, 1);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  Box boxes[300];

  for (gint round = 0; round < 8; round++) {
    const gsize count = round < 6 ? 2 + 3 * (gsize) round : G_N_ELEMENTS (boxes);

    for (gsize i = 0; i < count; i++)
      boxes[i] = random_box (random, 200);
    check (pair, input,
        &(Regions){ boxes, count, .feather = round % 2 * 25, .ellipse = round % 3 == 1,
            .conceal = round % 4 });
  }
}

/* Too many for an atlas, so the boxes are picked out of the whole frame's result. */
static void
test_hard_crowds (const Setup *setup)
{
  g_autoptr (Pair) pair = pair_new (setup, BLUR, FALSE);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  Box boxes[120] = { { 120, 60, 150, 140 } };

  for (guint i = 0; frame_formats[i]; i++) {
    g_autofree gchar *format =
        g_strconcat (frame_formats[i], i % 4 == 3 ? ",interlace-mode=interleaved" : "", NULL);
    g_autoptr (Frame) input =
        frame_raise_alpha (frame_new_random (format, WIDTH + (gint) i % 6, HEIGHT + 3, i), 0.1);

    for (gsize j = 1; j < G_N_ELEMENTS (boxes); j++)
      boxes[j] = random_box (random, HEIGHT);
    pair->parts->strides = i % N_STRIDES;
    if (check (pair, input,
            &(Regions){ boxes, G_N_ELEMENTS (boxes), .invert = i % 3 == 1, .conceal = i % 3 == 2 }))
      expect (input->interlaced || !used_atlas (pair), "%s went through an atlas", format);
  }
}

/* More regions reach one place than a workgroup can list. Repeating a region changes nothing. */
static void
test_piles (const Setup *setup)
{
  g_autoptr (Pair) pair = pair_new (setup, BLUR, FALSE);
  g_autoptr (Frame) input = frame_new_random ("NV12", WIDTH, HEIGHT, 1);
  const Box boxes[] = { { 31, 21, 9, 9 }, { 37, 25, 9, 9 }, { 101, 90, 290, 200 } };

  for (gint round = 0; round < 6; round++) {
    const gsize count = round < 3 ? 2 : 3;
    const Regions regions = { boxes, count, .feather = round % 3 ? 4 : 0, .ellipse = round % 3 == 1,
      .invert = round == 0 };
    g_autoptr (GString) text = g_string_new (NULL);

    for (gsize i = 0; i < 20000 + count - 1; i++) {
      const Box box = boxes[i < 20000 ? 0 : i - 20000 + 1];

      g_string_append_printf (text, "%d %d %d %d;", box.x, box.y, box.width, box.height);
    }
    regions_apply (&regions, rig_element (pair->parts, "filter"));
    g_object_set (rig_element (pair->parts, "filter"), "regions", text->str, NULL);

    g_autoptr (Frame) output = rig_filter (pair->parts, input);
    expect (expect_regions (output, input, pair->whole, &regions), "... in round %d", round);
  }
}

/* Turning each cell half round keeps its means. */
static void
test_conceal_keeps_only_means (const Setup *setup)
{
  g_autoptr (Pair) pair = pair_new (setup, "shape=gaussian sigma=6 mix=0.5 gain=0.5", FALSE);
  g_autoptr (Frame) one = frame_raise_alpha (frame_new_random ("GBRA_12LE", WIDTH, HEIGHT, 1), 0.1);
  g_autoptr (Frame) other =
      frame_raise_alpha (frame_new_random ("GBRA_12LE", WIDTH, HEIGHT, 1), 0.1);

  for (gint i = 0; i < 4 * 60 * 60; i++) {
    const gint c = i / 3600, x = i % 60, y = i / 60 % 60;

    *frame_at (other, c, 101 + x, 51 + y) =
        *frame_at (one, c, 101 + x / 20 * 20 + 19 - x % 20, 51 + y / 20 * 20 + 19 - y % 20);
  }
  rig_set (pair->parts, "filter", "regions='101 51 60 60' feather=10 conceal=3");

  g_autoptr (Frame) from_one = rig_filter (pair->parts, one);
  g_autoptr (Frame) from_other = rig_filter (pair->parts, other);
  if (expect (from_one != NULL, "no frame came out"))
    expect_same_frame (from_other, from_one, 0);
}

/* The share of the pixels of a patch of "text" that are told right after the blur is undone. */
static gdouble
recover_text (const Setup *setup, gint conceal)
{
  g_autoptr (Rig) rig = rig_new ("cufftregion backend=%s regions=\"64 64 256 160\" conceal=%d "
                                 "shape=disc radius=8 ! cufftconvolve backend=%s shape=disc "
                                 "radius=8 mode=deconvolve regularization=0.001",
      setup->backend, conceal, setup->backend);
  g_autoptr (Frame) page = frame_new_flat ("GRAY8", 384, 288, (gfloat[4]){ 128 });
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  const Box text = { 96, 96, 192, 96 };
  gint n_right = 0;

  /* Strokes are 3 pixels thick. */
  for (gint i = 0; i < text.width * text.height; i++) {
    const gint x = text.x + i % text.width, y = text.y + i / text.width;

    *frame_at (page, 0, x, y) = x % 3 || y % 3 ? *frame_at (page, 0, x - x % 3, y - y % 3)
                                               : (g_rand_boolean (random) ? 28 : 228);
  }

  g_autoptr (Frame) read = rig_filter (rig, page);
  for (gint i = 0; read && i < text.width * text.height; i++) {
    const gint x = text.x + i % text.width, y = text.y + i / text.width;

    n_right += (*frame_at (read, 0, x, y) > 128) == (*frame_at (page, 0, x, y) > 128);
  }
  return (gdouble) n_right / (text.width * text.height);
}

static void
test_only_conceal_hides_text (const Setup *setup)
{
  const gdouble blurred = recover_text (setup, 0), concealed = recover_text (setup, 4);

  g_test_message (
      "%.0f%% is read after a blur, and %.0f%% after conceal", 100 * blurred, 100 * concealed);
  g_assert_cmpfloat (blurred, >, 0.85);
  g_assert_cmpfloat (fabs (concealed - 0.5), <, 0.05);
}

static void
add_strategies (const gchar *name, SetupTest test)
{
  setup_add_strategy ("patches", name, test);
  setup_add_strategy ("frame", name, test);
}

gint
main (gint argc, gchar **argv)
{
  setup_init (&argc, &argv);
  add_strategies ("formats", test_formats);
  add_strategies ("interlaced", test_interlaced);
  add_strategies ("styles", test_styles);
  add_strategies ("settings", test_settings);
  add_strategies ("colour-kernel", test_colour_kernel);
  add_strategies ("dither-keeps-its-place", test_dither_keeps_its_place);
  add_strategies ("tiny-frames", test_tiny_frames);
  setup_add_backends ("crowds", test_crowds);
  setup_add_backends ("hard-crowds", test_hard_crowds);
  add_strategies ("piles", test_piles);
  setup_add_backends ("conceal-keeps-only-means", test_conceal_keeps_only_means);
  setup_add_backends ("only-conceal-hides-text", test_only_conceal_hides_text);
  setup_add_cuda_fusions ("cuda-memory", test_cuda_memory);
  return setup_run ();
}
