/* With its defaults, cufftregion leaves nothing in sight that it was told of. */
#include "tests/jobs/region-model.h"

#define WIDTH 320
#define HEIGHT 240

static const Box face = { 100, 80, 40, 48 };

static Rig *
new_rig (const Setup *setup, const gchar *settings)
{
  return rig_new ("cufftregion name=filter backend=%s %s", setup->backend, settings);
}

/* @box may be NULL. */
static void
push_detected (Rig *rig, const Frame *input, const Box *box)
{
  GstBuffer *buffer = frame_to_buffer (input, STRIDES_DEFAULT);

  if (box)
    gst_buffer_add_video_region_of_interest_meta (
        buffer, "face", box->x, box->y, box->width, box->height);
  rig_push_buffer (rig, input->caps, buffer);
}

static Frame *
filter_detected (Rig *rig, const Frame *input, const Box *box)
{
  push_detected (rig, input, box);
  return rig_pull (rig, "out");
}

/* The inputs are noise over all codes, of which a filtered part is all near the middle. */
static gboolean
is_hidden (const Frame *output, Box box)
{
  for (gint at = 0; output && at < box.width * box.height; at++) {
    if (ABS (*frame_at (output, 0, box.x + at % box.width, box.y + at / box.width) - 128) > 30)
      return FALSE;
  }
  return output != NULL;
}

static void
test_when_it_conceals (const Setup *setup)
{
  static const struct {
    const gchar *settings, *kernel;
    gint conceal;
    gboolean invert;
  } cases[] = {
    { "", "shape=gaussian sigma=12", 1 },
    { "sigma=3", "shape=gaussian sigma=3", 1 },
    { "shape=gaussian", "shape=gaussian sigma=12", 0 },
    { "kernel-taps=1,2,1", "kernel-taps=1,2,1", 0 },
    { "invert=true", "shape=gaussian sigma=12", 0, TRUE },
    { "conceal=0", "shape=gaussian sigma=12", 0 },
    { "invert=true conceal=1", "shape=gaussian sigma=12", 1, TRUE },
    { "invert=true conceal=5 sigma=2", "shape=gaussian sigma=2", 5, TRUE },
  };
  g_autoptr (Frame) input = frame_new_random ("NV12", WIDTH, HEIGHT, 1);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) whole = setup_new_convolve (setup, cases[i].kernel);
    g_autoptr (Rig) rig = new_rig (setup, cases[i].settings);

    rig_set (rig, "filter", "regions=100,80,40,48");
    g_autoptr (Frame) output = rig_filter (rig, input);
    expect (expect_regions (output, input, whole,
                &(Regions){ BOXES (face), .invert = cases[i].invert, .conceal = cases[i].conceal }),
        "... with %s", cases[i].settings);
  }
}

static void
test_margin_and_hold (const Setup *setup)
{
  static const struct {
    const gchar *settings;
    gdouble margin;
    gint n_held;
  } cases[] = { { "", 0.25, 12 }, { "margin=0", 0, 12 }, { "hold-frames=0", 0.25, 0 },
    { "roi-types=person;face", 0.25, 12 } };
  g_autoptr (Frame) input = frame_new_random ("NV12", WIDTH, HEIGHT, 1);
  g_autoptr (Rig) whole = setup_new_convolve (setup, "shape=gaussian sigma=12");

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = new_rig (setup, cases[i].settings);

    for (gint n = 0; n < 15; n++) {
      g_autoptr (Frame) output = filter_detected (rig, input, n == 0 ? &face : NULL);
      const Regions regions = { &face, n <= cases[i].n_held, .margin = cases[i].margin,
        .conceal = 1 };

      if (!expect (expect_regions (output, input, whole, &regions), "... in frame %d with %s", n,
              cases[i].settings))
        break;
    }
  }
}

/* It turns round just as it is lost, and in half a second goes three times as far as the margin. */
static void
test_missed_while_moving (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_random ("GRAY8", WIDTH, HEIGHT, 1);
  g_autoptr (Rig) rig = new_rig (setup, "sigma=4");

  for (gint n = 0; n < 40; n++) {
    const Box box = { 160 - 3 * ABS (n - 9), 60 + 2 * n, face.width, face.height };
    g_autoptr (Frame) output = filter_detected (rig, input, n < 10 || n > 21 ? &box : NULL);

    expect (is_hidden (output, box), "the face shows in frame %d", n);
    expect (!is_hidden (output, (Box){ 280, box.y, 8, 8 }), "too much of frame %d is hidden", n);
  }
}

static void
test_dropped_frame (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_random ("GRAY8", WIDTH, HEIGHT, 1);
  g_autoptr (Rig) rig = new_rig (setup, "qos=true conceal=1 hold-frames=5");
  g_autoptr (GstPad) sink = gst_element_get_static_pad (rig_element (rig, "out"), "sink");

  frame_free (rig_filter (rig, input));
  gst_pad_push_event (sink, gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 2, 1, RIG_FRAME_DURATION));
  push_detected (rig, input, &face);
  rig->n_pushed += 2;

  g_autoptr (Frame) output = filter_detected (rig, input, NULL);
  g_autoptr (GstMessage) dropped =
      gst_bus_pop_filtered (GST_ELEMENT_BUS (rig->pipeline), GST_MESSAGE_QOS);
  g_assert_nonnull (dropped);
  g_assert_true (is_hidden (output, face));
}

static void
test_size_changes (const Setup *setup)
{
  g_autoptr (Frame) small = frame_new_random ("GRAY8", WIDTH, HEIGHT, 1);
  g_autoptr (Frame) large = frame_new_random ("GRAY8", 2 * WIDTH, 3 * HEIGHT / 2, 1);
  g_autoptr (Rig) whole = setup_new_convolve (setup, "shape=gaussian sigma=12");
  g_autoptr (Rig) rig = new_rig (setup, "conceal=1 margin=0 hold-frames=5");

  frame_free (filter_detected (rig, small, &face));
  g_autoptr (Frame) output = filter_detected (rig, large, NULL);
  expect_regions (output, large, whole, &(Regions){ BOXES ({ 200, 120, 80, 72 }), .conceal = 1 });
}

/* The new kernel takes long enough to be built in the background. */
static void
test_boxes_do_not_wait (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_random ("GRAY8", WIDTH, HEIGHT, 1);
  g_autoptr (Rig) rig = new_rig (setup, "sigma=1 conceal=0");

  rig_set (rig, "in", "is-live=true");
  frame_free (rig_filter (rig, input));
  g_object_set (
      rig_element (rig, "filter"), "regions", "100 80 40 48", "conceal", 1, "sigma", 200.0, NULL);

  g_autoptr (Frame) output = rig_filter (rig, input);
  g_assert_true (is_hidden (output, face));
}

static void
test_boxes_that_hide_nothing (const Setup *setup)
{
  static const gchar *const cases[][2] = {
    { "10 10 20 20; 320 10 20 20", "\"320 10 20 20\" is outside" },
    { "10 -20 20 20", "outside" },
    { "10 10 20", "not four numbers" },
  };
  g_autoptr (Frame) input = frame_new_random ("GRAY8", WIDTH, HEIGHT, 1);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = new_rig (setup, "conceal=1");

    frame_free (rig_filter (rig, input));
    g_object_set (rig_element (rig, "filter"), "regions", cases[i][0], NULL);
    g_autoptr (Frame) output = rig_filter (rig, input);
    g_autofree gchar *error = rig_take_error (rig, output ? 0 : RIG_TIMEOUT);
    expect_mention (error, cases[i][1]);
  }
}

static void
test_every_match (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_random ("GRAY8", WIDTH, HEIGHT, 1);
  g_autoptr (Kernel) logo = kernel_new (16, 16, 1, input->components[0].codes);
  g_autoptr (GstSample) sample = kernel_to_sample (logo);
  g_autoptr (Rig) rig =
      rig_new ("cufftmatch name=match backend=%s ! cufftregion backend=%s conceal=1 sigma=1",
          setup->backend, setup->backend);
  Box places[48];

  for (gint i = 0; i < (gint) G_N_ELEMENTS (places); i++) {
    places[i] = (Box){ 10 + i % 8 * 38, 12 + i / 8 * 37, 16, 16 };
    for (gint at = 0; at < 16 * 16; at++)
      *frame_at (input, 0, places[i].x + at % 16, places[i].y + at / 16) = logo->taps[at];
  }
  g_object_set (rig_element (rig, "match"), "template", sample, NULL);

  g_autoptr (Frame) output = rig_filter (rig, input);
  for (gsize i = 0; i < G_N_ELEMENTS (places); i++)
    expect (is_hidden (output, (Box){ places[i].x + 2, places[i].y + 2, 12, 12 }), "logo %d shows",
        (gint) i);
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_backends ("when-it-conceals", test_when_it_conceals);
  setup_add_backends ("margin-and-hold", test_margin_and_hold);
  setup_add_backends ("missed-while-moving", test_missed_while_moving);
  setup_add_backends ("dropped-frame", test_dropped_frame);
  setup_add_backends ("size-changes", test_size_changes);
  setup_add_backends ("boxes-do-not-wait", test_boxes_do_not_wait);
  setup_add_backends ("boxes-that-hide-nothing", test_boxes_that_hide_nothing);
  setup_add_backends ("every-match", test_every_match);
  return setup_run ();
}
