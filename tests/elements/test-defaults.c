/* What the elements make of settings that are left out. */
#include "tests/support/support.h"

#define SIDE 48

static Frame *
run (const Setup *setup, const gchar *element, const gchar *settings, const Frame *input)
{
  g_autoptr (Rig) rig = rig_new ("%s backend=%s %s", element, setup->backend, settings);
  Frame *output = rig_filter (rig, input);

  g_autofree gchar *warning = rig_take_warning (rig, 0);
  expect (!warning, "%s %s warns: %s", element, settings, warning);
  return output;
}

static void
expect_alike (const Setup *setup, const gchar *element, const gchar *few, const gchar *all,
    const Frame *input)
{
  g_autoptr (Frame) got = run (setup, element, few, input);
  g_autoptr (Frame) wanted = run (setup, element, all, input);

  expect (wanted && expect_same_frame (got, wanted, 0), "... from %s %s", element, few);
}

static void
test_implied (const Setup *setup)
{
  static const gchar *const cases[][3] = {
    { "cufftconvolve", "radius=8", "shape=disc" },
    { "cufftconvolve", "sigma=2", "shape=gaussian" },
    { "cufftconvolve", "radius=5 angle=30", "shape=motion radius=5 angle=30" },
    { "cufftconvolve", "blades=6", "shape=polygon" },
    { "cufftconvolve", "sigma=3 amount=2", "shape=sharpen sigma=3 amount=2" },
    { "cufftconvolve", "radius=4 border-value=0.5",
        "shape=disc radius=4 border-mode=constant border-value=0.5" },
    { "cufftdeconvolve", "radius=3", "shape=disc radius=3" },
    { "cufftregion conceal=0 regions=9,9,20,20", "radius=4", "shape=disc radius=4" },
  };
  g_autoptr (Frame) input = frame_new_random ("GRAY8", SIDE, SIDE, 1);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    expect_alike (setup, cases[i][0], cases[i][1], cases[i][2], input);
}

static void
test_unclear (const Setup *setup)
{
  static const gchar *const cases[][2] = {
    { "radius=3 sigma=3", "Set shape" },
    { "frequency=0.2", "Set shape" },
    { "shape=gaussian radius=30", "Give its size as sigma" },
    { "shape=disc sigma=3", "Give its size as radius" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = setup_new_convolve (setup, cases[i][0]);

    rig_set_state (rig, GST_STATE_PAUSED);
    g_autofree gchar *error = rig_take_error (rig, GST_SECOND);
    expect_mention (error, cases[i][1]);
  }
}

static void
test_shapes_change_while_playing (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_random ("GRAY8", SIDE, SIDE, 1);
  g_autoptr (Frame) wanted = run (setup, "cufftconvolve", "shape=gaussian", input);
  g_autoptr (Rig) rig = setup_new_convolve (setup, "radius=5");

  frame_free (rig_filter (rig, input));
  rig_set (rig, "filter", "shape=gaussian");
  g_autoptr (Frame) got = rig_filter (rig, input);
  expect_same_frame (got, wanted, 1);
}

static void
test_round_as_shown (const Setup *setup)
{
  static const struct {
    const gchar *format, *settings;
    gint across, down;
  } cases[] = {
    { "FLOAT1,pixel-aspect-ratio=2/1", "radius=12", 13, 25 },
    { "FLOAT1,pixel-aspect-ratio=2/1", "radius=12 kernel-aspect=1", 25, 25 },
    { "FLOAT1,pixel-aspect-ratio=2/1", "kernel-taps=\"1 1 1; 1 1 1; 1 1 1\"", 3, 3 },
    { "FLOAT1,multiview-mode=side-by-side,multiview-flags=(flagset)4000:ffffffff", "radius=12", 13,
        25 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Frame) dot = frame_new (cases[i].format, 2 * SIDE, SIDE);
    gint across = 0, down = 0;

    *frame_at (dot, 0, SIDE / 2, SIDE / 2) = 1;
    g_autoptr (Frame) spot = run (setup, "cufftconvolve", cases[i].settings, dot);
    for (gint at = 0; spot && at < SIDE; at++) {
      across += *frame_at (spot, 0, at, SIDE / 2) > 1e-4;
      down += *frame_at (spot, 0, SIDE / 2, at) > 1e-4;
    }
    expect (across == cases[i].across && down == cases[i].down, "%s is %dx%d on %s",
        cases[i].settings, across, down, cases[i].format);
  }
}

/* As a display that is late would say, beside a file that wants every frame. */
static void
test_late_frames_are_kept (const Setup *setup)
{
  static const gchar *const chains[] = { "cufftconvolve name=first",
    "cufftforward name=first ! cufftinverse ! cufftcrop" };
  g_autoptr (Frame) input = frame_new_random ("GRAY8", SIDE, SIDE, 1);

  for (gsize i = 0; i < G_N_ELEMENTS (chains); i++) {
    g_autoptr (Rig) rig = rig_new ("%s", chains[i]);
    g_autoptr (GstPad) sink = gst_element_get_static_pad (rig_element (rig, "out"), "sink");

    gst_util_set_object_arg (G_OBJECT (rig_element (rig, "first")), "backend", setup->backend);
    frame_free (rig_filter (rig, input));
    gst_pad_push_event (sink, gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 2, GST_SECOND, 0));
    rig_push (rig, input);
    rig_push_eos (rig);

    g_autoptr (Frame) late = rig_pull (rig, "out");
    expect_same_frame (late, input, 0);
  }
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_backends ("implied", test_implied);
  setup_add_backends ("unclear", test_unclear);
  setup_add_backends ("shapes-change-while-playing", test_shapes_change_while_playing);
  setup_add_backends ("round-as-shown", test_round_as_shown);
  setup_add_backends ("late-frames-are-kept", test_late_frames_are_kept);
  return setup_run ();
}
