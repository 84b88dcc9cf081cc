/* What the values and the times of a stream of maps mean. */
#include "tests/jobs/defocus-reference.h"

#include <gst/app/app.h>
#include <math.h>

#define WIDTH 64
#define HEIGHT 48

static gdouble
subject (gdouble x, gdouble y)
{
  return x < 0.5;
}

static gdouble
slope (gdouble x, gdouble y)
{
  return (x - 0.5 / WIDTH) / (1 - 1.0 / WIDTH);
}

static gdouble
nobody (gdouble x, gdouble y)
{
  return 0;
}

static gdouble
close_up (gdouble x, gdouble y)
{
  return 1;
}

/* A map whose @component runs from @far to @near as @scene does from 0 to 1. The others are 0, or
 * noise if alpha is the one. */
typedef struct {
  const gchar *format;
  gint component;
  gfloat far, near;
} Coding;

static Frame *
encode (Coding coding, Scene scene)
{
  Frame *map = coding.component == FRAME_EXTRA
      ? frame_new_random (coding.format, WIDTH, HEIGHT, 1)
      : frame_raise_alpha (frame_new (coding.format, WIDTH, HEIGHT), 1);

  for (gint at = 0; at < WIDTH * HEIGHT; at++) {
    const gint x = at % WIDTH, y = at / WIDTH;
    const gdouble nearness = scene ((x + 0.5) / WIDTH, (y + 0.5) / HEIGHT);
    const gdouble code =
        nearness == 1 ? coding.near : coding.far + nearness * (coding.near - coding.far);

    *frame_at (map, coding.component, x, y) = (gfloat) (map->is_float ? code : rint (code));
  }
  return map;
}

static void
expect_scene (Rig *rig, Coding coding, Scene scene)
{
  g_autoptr (Frame) input = frame_new_random ("GRAY8", WIDTH, HEIGHT, 2);
  g_autoptr (Frame) map = encode (coding, scene);
  g_autoptr (Frame) plain = map_new ("FLOAT1", WIDTH, HEIGHT, scene);
  const Defocus defocus = defocus_of (4);

  rig_push_map (rig, map, rig->n_pushed, rig->n_pushed + 1);
  g_autoptr (Frame) output = rig_filter (rig, input);
  expect (expect_defocused (output, input, plain, &defocus),
      "... in frame %d under %s from %g to %g", (gint) rig->n_pushed, coding.format, coding.far,
      coding.near);
}

static void
test_masks (const Setup *setup)
{
  static const Coding codings[] = {
    { "GRAY8", 0, 0, 1 },
    { "GRAY8", 0, 0, 15 },
    { "GRAY16_LE", 0, 0, 255 },
    { "I420", 0, 16, 17 },
    { "NV12", 0, 0, 1 },
    { "FLOAT1", 0, 0, 255 },
    { "FLOAT1", 0, NAN, 1 },
    { "RGBA", 0, 0, 128 },
    { "BGRA", FRAME_EXTRA, 0, 255 },
    { "AYUV64", FRAME_EXTRA, 0, 65535 },
    { "GBRA", FRAME_EXTRA, 0, 255 },
  };
  static const Scene scenes[] = { nobody, subject, close_up, nobody, subject };

  for (gsize i = 0; i < G_N_ELEMENTS (codings); i++) {
    g_autoptr (Rig) rig = defocus_rig_new (setup, "radius=4");

    for (gsize n = 0; n < G_N_ELEMENTS (scenes); n++)
      expect_scene (rig, codings[i], scenes[n]);
  }
}

static void
test_depths_that_fade_in (const Setup *setup)
{
  g_autoptr (Rig) rig = defocus_rig_new (setup, "radius=4");

  expect_scene (rig, (Coding){ "GRAY16_LE", 0, 0, 1 }, subject);
  expect_scene (rig, (Coding){ "GRAY16_LE", 0, 0, 65535 }, slope);
  expect_scene (rig, (Coding){ "GRAY16_LE", 0, 1, 1 }, nobody);
}

static void
test_own_units (const Setup *setup)
{
  static const Coding codings[] = { { "FLOAT1", 0, 7, 60 }, { "GRAY16_LE", 0, 4000, 500 } };
  static const gchar *const ranges[] = { "from 7 to 60", "from 500 to 4000" };
  g_autoptr (Frame) input = frame_new ("GRAY8", WIDTH, HEIGHT);

  for (gsize i = 0; i < G_N_ELEMENTS (codings); i++) {
    g_autoptr (Rig) rig = defocus_rig_new (setup, "radius=4");
    g_autoptr (Frame) map = encode (codings[i], slope);

    rig_push_map (rig, map, 0, 1);
    g_autoptr (Frame) output = rig_filter (rig, input);
    g_autofree gchar *error = rig_take_error (rig, output ? 0 : RIG_TIMEOUT);
    if (!expect_mention (error, ranges[i]) || !expect_mention (error, "map-far and map-near"))
      continue;

    g_autofree gchar *settings =
        g_strdup_printf ("radius=4 map-far=%g map-near=%g", codings[i].far, codings[i].near);
    g_autoptr (Rig) told = defocus_rig_new (setup, settings);
    expect_scene (told, codings[i], slope);
  }
}

static GstBuffer *
stamp (GstBuffer *buffer, gint n, gboolean rounded)
{
  const GstClockTime unit = rounded ? GST_MSECOND : 1;

  GST_BUFFER_PTS (buffer) = (n * GST_SECOND / 30 + unit / 2) / unit * unit;
  GST_BUFFER_DURATION (buffer) = GST_SECOND / 30 / unit * unit;
  return buffer;
}

/* At 30 frames a second, a millisecond's rounding makes a third early and a third late. */
static void
test_rounded_times (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_random ("GRAY8", WIDTH, HEIGHT, 2);
  const Defocus defocus = defocus_of (4);

  for (gint maps_are_rounded = 0; maps_are_rounded < 2; maps_are_rounded++) {
    g_autoptr (Rig) rig = defocus_rig_new (setup, "radius=4");
    GstAppSrc *maps = GST_APP_SRC (rig_element (rig, "maps"));
    g_autoptr (Frame) even = map_new ("GRAY8", 8, 8, close_up),
                      odd = map_new ("GRAY8", 8, 8, nobody);

    rig_set_state (rig, GST_STATE_PLAYING);
    gst_app_src_set_caps (maps, even->caps);
    for (gint n = 0; n < 13; n++)
      gst_app_src_push_buffer (
          maps, stamp (frame_to_buffer (n % 2 ? odd : even, STRIDES_DEFAULT), n, maps_are_rounded));
    for (gint n = 0; n < 12; n++) {
      rig_push_buffer (
          rig, input->caps, stamp (frame_to_buffer (input, STRIDES_DEFAULT), n, !maps_are_rounded));

      g_autoptr (Frame) output = rig_pull (rig, "out");
      expect (expect_defocused (output, input, n % 2 ? odd : even, &defocus), "... in frame %d", n);
    }
  }
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_backends ("masks", test_masks);
  setup_add_backends ("depths-that-fade-in", test_depths_that_fade_in);
  setup_add_backends ("own-units", test_own_units);
  setup_add_backends ("rounded-times", test_rounded_times);
  return setup_run ();
}
