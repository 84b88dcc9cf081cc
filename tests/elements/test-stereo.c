/* Each view of a stereo frame comes out as it would alone. */
#include "tests/support/lineup.h"
#include "tests/support/support.h"

#define WIDTH 92
#define HEIGHT 72

static Frame *
new_view (const Frame *frame, const gchar *format, gboolean stacked, gint index)
{
  Frame *view = frame_new (format, frame->width >> !stacked, frame->height >> stacked);

  for (gint c = 0; c < 4; c++) {
    const Component *part = &view->components[c];

    for (gint at = 0; part->codes && at < part->width * part->height; at++) {
      part->codes[at] = *frame_at (frame, c, at % part->width + index * !stacked * part->width,
          at / part->width + index * stacked * part->height);
    }
  }
  return view;
}

static Frame *
new_stereo (const gchar *format, const gchar *mode, gint width, gint height)
{
  g_autofree gchar *caps = g_strdup_printf ("%s,multiview-mode=%s", format, mode);

  return frame_new_random (caps, width, height, 1);
}

static void
test_views (const Setup *setup)
{
  static const gchar *const formats[] = { "NV12", "I420,interlace-mode=interleaved", "YUY2", "RGBA",
    "RGB", "P010_10LE", "GRAY8" };

  for (const Player *player = lineup; player->line; player++) {
    for (gsize i = 0; i < 2 * G_N_ELEMENTS (formats); i++) {
      const gboolean stacked = i % 2;
      g_autoptr (Frame) input =
          new_stereo (formats[i / 2], stacked ? "top-bottom" : "side-by-side", WIDTH, HEIGHT);
      g_autoptr (Frame) output = player_filter (player, setup, input, NULL);

      for (gint index = 0; expect (output != NULL, "nothing came out") && index < 2; index++) {
        g_autoptr (Frame) alone = new_view (input, formats[i / 2], stacked, index);
        g_autoptr (Frame) wanted = player_filter (player, setup, alone, NULL);
        g_autoptr (Frame) got = new_view (output, formats[i / 2], stacked, index);

        if (!expect (wanted && expect_same_frame (got, wanted, 1), "... in view %d of %s", index,
                player->line))
          return;
      }
    }
  }
}

/* Regions and maps are placed in the whole frame, which also counts as one. */
static void
test_places (const Setup *setup)
{
  static const gchar *const lines[][2] = {
    { "cufftregion regions=60,20,20,20", "cufftregion regions=14,20,20,20" },
    { "cufftdefocus", "cufftdefocus" },
  };
  static const gchar *const maps[] = { "1 1 0.2 0.7", "0.2 0.7" };
  g_autoptr (Frame) stereo = new_stereo ("NV12", "side-by-side", WIDTH, HEIGHT);
  g_autoptr (Frame) left = new_view (stereo, "NV12", FALSE, 0),
                    right = new_view (stereo, "NV12", FALSE, 1);

  for (gsize i = 0; i < G_N_ELEMENTS (lines); i++) {
    Frame *outputs[2];

    for (gint alone = 0; alone < 2; alone++) {
      g_autoptr (Rig) rig =
          rig_new ("%s name=filter backend=%s sigma=3", lines[i][alone], setup->backend);
      g_autofree gchar *map = rig_new_file (rig, "map.txt", maps[alone]);

      if (i == 1)
        g_object_set (rig_element (rig, "filter"), "map-location", map, NULL);
      outputs[alone] = rig_filter (rig, alone ? right : stereo);
      g_assert_cmpuint (rig_count (rig, "filter", "frames"), ==, 1);
    }

    g_autoptr (Frame) both = outputs[0], wanted = outputs[1];
    for (gint index = 0; expect (both && wanted, "nothing came out") && index < 2; index++) {
      g_autoptr (Frame) got = new_view (both, "NV12", FALSE, index);
      expect_same_frame (got, index ? wanted : left, 1);
    }
  }
}

static void
test_inseparable (const Setup *setup)
{
  static const struct {
    const gchar *mode;
    gint width;
    const gchar *words;
  } cases[] = {
    { "checkerboard", WIDTH, "interleave" },
    { "row-interleaved", WIDTH, "interleave" },
    { "separated", WIDTH, "several frames" },
    { "side-by-side", WIDTH + 2, "multiple of 4" },
    { "frame-by-frame", WIDTH, "in turn" },
  };

  for (const Player *player = lineup; player->line; player++) {
    for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
      g_autoptr (Frame) input = new_stereo ("I420", cases[i].mode, cases[i].width, HEIGHT);
      g_autofree gchar *error = NULL;
      g_autoptr (Frame) output = player_filter (player, setup, input, &error);

      if (g_str_equal (cases[i].mode, "frame-by-frame") && !strstr (player->line, "temporal"))
        g_assert_nonnull (output);
      else
        expect (!output && expect_mention (error, cases[i].words), "... from %s", player->line);
    }
  }
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_backends ("views", test_views);
  setup_add_backends ("places", test_places);
  setup_add_backends ("inseparable", test_inseparable);
  return setup_run ();
}
