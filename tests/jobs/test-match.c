/* cufftmatch: its scores against float64, the matches it reports, and the frames it passes on. */
#include "tests/jobs/match-reference.h"

#include <math.h>

#define TOLERANCE 1e-3
#define FLOAT_SCORES "output=scores ! video/x-cufft-float"

static Kernel *
cut (const Frame *frame, gint left, gint top, gint width, gint height)
{
  Kernel *template = kernel_new (width, height, 1, NULL);

  for (gint y = 0; y < height; y++)
    for (gint x = 0; x < width; x++)
      *kernel_at (template, 0, x, y) = (gfloat) luma_at (frame, left + x, top + y);
  return template;
}

static void
paste (Frame *frame, const Kernel *template, gint left, gint top)
{
  for (gint y = 0; y < template->height; y++)
    for (gint x = 0; x < template->width; x++)
      *frame_at (frame, 0, left + x, top + y) = *kernel_at (template, 0, x, y);
}

/* Waves of all directions, the long ones strongest as in a photograph, seen from (@dx, @dy). */
static Frame *
new_texture (gint width, gint height, gdouble dx, gdouble dy)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  Frame *frame = frame_new_flat ("GRAY8", width, height, (gfloat[4]){ 128 });

  for (gint wave = 0; wave < 24; wave++) {
    const gdouble angle = g_rand_double_range (rand, 0, G_PI), rate = 0.03 * (wave + 1);
    const gdouble phase = g_rand_double_range (rand, 0, 2 * G_PI);
    const gdouble along_x = rate * cos (angle), along_y = rate * sin (angle);

    for (gint y = 0; y < height; y++)
      for (gint x = 0; x < width; x++)
        *frame_at (frame, 0, x, y) +=
            (gfloat) (50.0 / (wave + 3) * sin (along_x * (x + dx) + along_y * (y + dy) + phase));
  }
  for (gint i = 0; i < width * height; i++)
    frame->components[0].codes[i] = rintf (frame->components[0].codes[i]);
  return frame;
}

static void
expect_scores (const Frame *map, const Frame *frame, const Kernel *template)
{
  if (!map || map->width != frame->width || map->height != frame->height) {
    expect (FALSE, "no map of the frame's size came out");
    return;
  }
  for (gint y = 0; y < frame->height; y++) {
    for (gint x = 0; x < frame->width; x++) {
      const gdouble score = reference (frame, template, x, y).score;
      const gdouble wanted = map->is_float ? score : MAX (score, 0);
      const gdouble got = *frame_at (map, 0, x, y) / map->components[0].range;

      if (!expect (score == 0 ? got == 0 : fabs (got - wanted) <= TOLERANCE,
              "%s under %dx%d scores %g at (%d, %d), not %g",
              frame->is_float ? "float" : GST_VIDEO_INFO_NAME (&frame->info), template->width,
              template->height, got, x, y, wanted))
        return;
    }
  }
}

static void
check_scores (const Setup *setup, const Frame *frame, const Kernel *template, const gchar *rest)
{
  g_autoptr (Rig) rig = new_matcher (setup, template, rest);
  g_autoptr (Frame) map = rig_filter (rig, frame);

  expect_scores (map, frame, template);
}

static void
test_scores (const Setup *setup)
{
  g_autoptr (Frame) frame = new_texture (131, 77, 0, 0);
  g_autoptr (Kernel) template = cut (frame, 40, 30, MIN (setup->largest_kernel, 20), 9);

  check_scores (setup, frame, template, FLOAT_SCORES);
}

static void
test_sizes (const Setup *setup)
{
  static const gint sizes[][2] = { { 67, 45 }, { 67, 1 }, { 1, 45 }, { 33, 32 }, { 4, 3 } };
  g_autoptr (Frame) frame = frame_new_random ("GRAY16_LE", 67, 45, 1);

  for (gsize i = 0; i < G_N_ELEMENTS (sizes); i++) {
    g_autoptr (Kernel) template = cut (frame, 0, 0, sizes[i][0], sizes[i][1]);
    check_scores (setup, frame, template, "output=scores");
  }
}

static void
test_formats (const Setup *setup)
{
  g_autoptr (Frame) texture = new_texture (7, 5, 0, 0);
  g_autoptr (Kernel) template = cut (texture, 0, 0, 7, 5);
  g_autoptr (Rig) rig = new_matcher (setup, template, FLOAT_SCORES);

  for (guint i = 0; frame_formats[i]; i++) {
    g_autoptr (Frame) frame = frame_new_random (frame_formats[i], 37, 19, i);

    rig->strides = i % N_STRIDES;
    g_autoptr (Frame) map = rig_filter (rig, frame);
    expect_scores (map, frame, template);
  }
}

/* Black, grey and nearly white bands, right beside noise over the whole range. */
static void
test_flat_areas (const Setup *setup)
{
  static const gchar *const formats[] = { "GRAY8", "GRAY16_LE", "RGB" };

  for (gsize f = 0; f < G_N_ELEMENTS (formats); f++) {
    g_autoptr (Frame) frame = frame_new_random (formats[f], 120, 60, 1);
    g_autoptr (Kernel) template = cut (frame, 0, 0, 13, 11);

    for (gint c = 0; c < frame->n_colours; c++)
      for (gint y = 0; y < 60; y++)
        for (gint x = 30; x < 120; x++)
          *frame_at (frame, c, x, y) = floorf (
              (gfloat) (frame->components[c].top - c) * (x < 60 ? 0 : (x < 90 ? 0.999F : 0.3F)));
    check_scores (setup, frame, template, FLOAT_SCORES);
  }
}

static gboolean
expect_found (const GArray *found, guint index, gint x, gint y)
{
  const Found match = index < found->len ? g_array_index (found, Found, index) : (Found){ -1, -1 };

  return expect (match.x == x && match.y == y, "match %u is at (%d, %d), not (%d, %d)", index,
      match.x, match.y, x, y);
}

static void
test_patches (const Setup *setup)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (2);
  g_autoptr (Frame) frame = new_texture (320, 240, 0, 0);
  g_autoptr (Frame) faded = frame_new ("GRAY8", 320, 240);
  g_autoptr (Rig) rig = new_matcher (setup, NULL, "max-matches=1 threshold=0.99");

  for (gint i = 0; i < 320 * 240; i++)
    faded->components[0].codes[i] = rintf (0.3F * frame->components[0].codes[i] + 150);
  for (gint i = 0; i < 30; i++) {
    const gint x = g_rand_int_range (rand, 0, 257), y = g_rand_int_range (rand, 0, 177);
    g_autoptr (Kernel) template = cut (frame, x, y, 64, 64);

    set_template (rig, template);
    g_autoptr (GArray) as_is = find (rig, frame);
    g_autoptr (GArray) when_faded = find (rig, faded);
    expect_found (as_is, 0, x, y);
    expect_found (when_faded, 0, x, y);
  }
}

static void
test_between_pixels (const Setup *setup)
{
  g_autoptr (Frame) frame = new_texture (131, 77, 0, 0);
  g_autoptr (Frame) patch = new_texture (48, 48, 50.3, 20.6);
  g_autoptr (Kernel) template = cut (patch, 0, 0, 48, 48);
  g_autoptr (Rig) rig = new_matcher (setup, template, "");
  g_autoptr (GArray) found = find (rig, frame);

  if (expect_found (found, 0, 50, 21)) {
    g_assert_cmpfloat_with_epsilon (g_array_index (found, Found, 0).exact_x, 50.3, 0.15);
    g_assert_cmpfloat_with_epsilon (g_array_index (found, Found, 0).exact_y, 20.6, 0.15);
  }
}

/* Copies in a corner, side by side, and under another, each a little worse than the last. */
static void
test_selection (const Setup *setup)
{
  static const gint places[][2] = { { 184, 144 }, { 0, 0 }, { 16, 0 }, { 60, 60 }, { 74, 74 } };
  g_autoptr (Frame) frame = frame_new_random ("GRAY8", 200, 160, 1);
  g_autoptr (Kernel) template = cut (frame, 184, 144, 16, 16);
  g_autoptr (Rig) rig = new_matcher (setup, template, "");

  for (gint i = 4; i > 0; i--) {
    paste (frame, template, places[i][0], places[i][1]);
    for (gint x = 0; x < 4 * i; x++)
      *frame_at (frame, 0, places[i][0] + x, places[i][1] + 5) = 0;
  }
  g_assert_cmpfloat (reference (frame, template, 74, 74).score, >, 0.8);
  g_autoptr (GArray) all = find (rig, frame);
  g_assert_cmpuint (all->len, ==, 4);

  rig_set (rig, "match", "max-matches=2");
  g_autoptr (GArray) best = find (rig, frame);
  g_assert_cmpuint (best->len, ==, 2);

  /* Thousands of peaks, which overflow the first list of candidates. */
  rig_set (rig, "match", "max-matches=20 threshold=0");
  g_autoptr (GArray) any = find (rig, frame);
  g_assert_cmpuint (any->len, ==, 20);
  for (guint i = 0; i < 4; i++) {
    expect_found (all, i, places[i][0], places[i][1]);
    expect_found (any, i, places[i][0], places[i][1]);
  }

  g_autoptr (Frame) flat = frame_new_flat ("GRAY8", 200, 160, (gfloat[4]){ 200 });
  g_autoptr (GArray) none = find (rig, flat);
  g_assert_cmpuint (none->len, ==, 0);
}

static void
test_message (const Setup *setup)
{
  g_autoptr (Frame) frame = frame_new_random ("NV12", 64, 48, 1);
  g_autoptr (Kernel) template = cut (frame, 21, 9, 12, 10);
  g_autoptr (Rig) rig = new_matcher (setup, template, "");

  rig->n_pushed = 3;
  g_autoptr (Frame) output = rig_filter (rig, frame);
  g_autoptr (GstMessage) message =
      gst_bus_pop_filtered (GST_ELEMENT_BUS (rig->pipeline), GST_MESSAGE_ELEMENT);
  gdouble x = 0, y = 0, score = 0;
  guint64 time = 0;

  expect_same_frame (output, frame, 0);
  if (!expect (message && gst_message_has_name (message, "cufftmatch"), "there is no message"))
    return;
  gst_structure_get (gst_message_get_structure (message), "x", G_TYPE_DOUBLE, &x, "y",
      G_TYPE_DOUBLE, &y, "score", G_TYPE_DOUBLE, &score, "timestamp", G_TYPE_UINT64, &time, NULL);
  g_assert_cmpfloat_with_epsilon (x, 21, 0.1);
  g_assert_cmpfloat_with_epsilon (y, 9, 0.1);
  g_assert_cmpfloat_with_epsilon (score, 1, TOLERANCE);
  g_assert_cmpuint (time, ==, 3 * RIG_FRAME_DURATION);
  g_assert_cmpuint (rig_count (rig, "match", "frames"), ==, 1);
}

/* The frame is sent twice from one buffer, which must not be drawn on. */
static void
check_display (const Setup *setup, const gchar *before, const gchar *after)
{
  g_autoptr (Frame) frame = frame_new_random ("RGBA", 64, 48, 1);
  g_autoptr (Frame) wanted = frame_new_random ("RGBA", 64, 48, 1);
  g_autoptr (GstBuffer) buffer = frame_to_buffer (frame, STRIDES_DEFAULT);
  g_autoptr (Kernel) template = cut (frame, 52, 9, 12, 10);
  g_autoptr (Rig) rig = rig_new (
      "%s ! cufftmatch name=match backend=%s display=true ! %s", before, setup->backend, after);

  for (gint y = 0; y < 10; y++)
    for (gint x = 0; x < 12; x++)
      for (gint c = 0; c < 4 && (x < 2 || x >= 10 || y < 2 || y >= 8); c++)
        *frame_at (wanted, c, 52 + x, 9 + y) = c % 2 ? 255 : 0;
  set_template (rig, template);
  for (gint i = 0; i < 2; i++) {
    rig_push_buffer (rig, frame->caps, gst_buffer_copy (buffer));
    g_autoptr (Frame) output = rig_pull (rig, "out");
    expect_same_frame (output, wanted, 0);
  }
}

static void
test_display (const Setup *setup)
{
  check_display (setup, "identity", "identity");
  if (g_str_equal (setup->backend, "cuda") && require_cuda_memory ())
    check_display (
        setup, "cudaupload ! video/x-raw(memory:CUDAMemory)", "cudadownload ! video/x-raw");
}

static void
test_colour_template (const Setup *setup)
{
  g_autoptr (Frame) frame = frame_new_random ("BGRx", 64, 48, 1);
  g_autoptr (Kernel) template = kernel_new (8, 8, 3, NULL);

  for (gint i = 0; i < 3 * 64; i++)
    template->taps[i] = *frame_at (frame, i % 3, 30 + i / 3 % 8, 20 + i / 24);

  g_autoptr (Rig) rig = new_matcher (setup, template, "threshold=0.9999");
  g_autoptr (GArray) found = find (rig, frame);
  expect_found (found, 0, 30, 20);
}

static void
test_bad_templates (const Setup *setup)
{
  static const gchar *const cases[][2] = { { "7 7\n7 7", "flat" }, { "5", "flat" },
    { "1 2 3 4 5", "5x1, larger than the 4x4" }, { NULL, "template.txt" } };
  g_autoptr (Frame) frame = frame_new_random ("GRAY8", 4, 4, 1);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = new_matcher (setup, NULL, "");
    g_autofree gchar *path = rig_new_file (rig, "template.txt", cases[i][0]);

    g_object_set (rig_element (rig, "match"), "template-location", path, NULL);
    rig_push (rig, frame);
    g_autofree gchar *error = rig_take_error (rig, RIG_TIMEOUT);
    expect_mention (error, cases[i][1]);
  }

  g_autoptr (Rig) rig = new_matcher (setup, NULL, "");
  rig_set_state (rig, GST_STATE_PAUSED);
  g_autofree gchar *error = rig_take_error (rig, RIG_TIMEOUT);
  expect_mention (error, "no template");
}

static void
test_bad_change (const Setup *setup)
{
  g_autoptr (Frame) frame = frame_new_random ("GRAY8", 64, 48, 1);
  g_autoptr (Kernel) template = cut (frame, 21, 9, 12, 10);
  g_autoptr (Rig) rig = new_matcher (setup, template, "");

  g_array_unref (find (rig, frame));
  template->taps[5] = NAN;
  set_template (rig, template);
  g_autoptr (GArray) found = find (rig, frame);
  g_autofree gchar *warning = rig_take_warning (rig, 0);
  expect_found (found, 0, 21, 9);
  expect_mention (warning, "not finite");
}

static GstPadProbeReturn
offer_cropping (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  GstQuery *query = GST_PAD_PROBE_INFO_QUERY (probe);

  if (GST_QUERY_TYPE (query) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  gst_query_add_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL);
  return GST_PAD_PROBE_HANDLED;
}

/* Offered a crop meta, upstream would stop cropping, and the wrong area be searched. */
static void
test_does_not_offer_cropping (const Setup *setup)
{
  g_autoptr (Frame) frame = new_texture (96, 64, 0, 0);
  g_autoptr (Kernel) template = cut (frame, 20, 10, 16, 16);
  g_autoptr (Rig) rig = new_matcher (setup, template, "");
  g_autoptr (GstPad) sink = gst_element_get_static_pad (rig_element (rig, "match"), "sink");
  g_autoptr (GstQuery) query = gst_query_new_allocation (frame->caps, TRUE);

  rig_probe (rig, "match", "src", GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, offer_cropping, NULL);
  g_autoptr (Frame) output = rig_filter (rig, frame);
  g_assert_nonnull (output);
  g_assert_true (gst_pad_query (sink, query));
  g_assert_true (gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL));
  g_assert_false (gst_query_find_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL));
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_paths ("scores", test_scores);
  setup_add_backends ("sizes", test_sizes);
  setup_add_backends ("formats", test_formats);
  setup_add_backends ("flat-areas", test_flat_areas);
  setup_add_backends ("patches", test_patches);
  setup_add_backends ("between-pixels", test_between_pixels);
  setup_add_backends ("selection", test_selection);
  setup_add_backends ("message", test_message);
  setup_add_backends ("display", test_display);
  setup_add_backends ("colour-template", test_colour_template);
  setup_add_backends ("bad-templates", test_bad_templates);
  setup_add_backends ("bad-change", test_bad_change);
  setup_add_backends ("does-not-offer-cropping", test_does_not_offer_cropping);
  return setup_run ();
}
