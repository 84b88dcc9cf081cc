/* Colours under an alpha of 0, and floats that are not finite, reach no other pixel. */
#include "tests/support/lineup.h"
#include "tests/support/support.h"

#include <math.h>

#define WIDTH 75
#define HEIGHT 53

static const gchar *const with_alpha[] = { "RGBA", "ARGB", "AYUV", "GBRA", "GBRA_10LE", "RGBA64_BE",
  "AYUV64,interlace-mode=interleaved" };

/* An object with a soft edge, and one pinhole. What does not show is noise of @seed. */
static Frame *
new_cut_out (const gchar *format, const Frame *object, guint32 seed)
{
  Frame *frame = frame_new_random (format, WIDTH, HEIGHT, seed);

  for (gint at = 0; at < WIDTH * HEIGHT; at++) {
    const gint x = at % WIDTH, y = at / WIDTH;
    const gdouble alpha = x == 30 && y == 22 ? 0 : CLAMP ((21 - hypot (x - 34, y - 25)) / 3, 0, 1);

    *frame_at (frame, FRAME_EXTRA, x, y) =
        (gfloat) rint (alpha * frame->components[FRAME_EXTRA].top);
    for (gint c = 0; c < 3 && *frame_at (frame, FRAME_EXTRA, x, y) > 0; c++)
      *frame_at (frame, c, x, y) = *frame_at (object, c, x, y);
  }
  return frame;
}

/* The largest difference of a component from that of @other, where @shown has any alpha. */
static gdouble
compare_visible (const Frame *one, const Frame *other, const Frame *shown, gint first, gint last)
{
  gdouble worst = 0;

  for (gint c = first; c <= last; c++) {
    for (gint at = 0; at < WIDTH * HEIGHT; at++) {
      if (c == FRAME_EXTRA || shown->components[FRAME_EXTRA].codes[at] > 0)
        worst = MAX (worst, fabsf (one->components[c].codes[at] - other->components[c].codes[at]));
    }
  }
  return worst;
}

static void
test_hidden_colours (const Setup *setup)
{
  for (const Player *player = lineup; player->line; player++) {
    for (gsize i = 0; i < G_N_ELEMENTS (with_alpha); i++) {
      g_autoptr (Frame) object = frame_new_muted (with_alpha[i], WIDTH, HEIGHT, 1);
      g_autoptr (Frame) one = new_cut_out (with_alpha[i], object, 2);
      g_autoptr (Frame) other = new_cut_out (with_alpha[i], object, 3);
      g_autoptr (Frame) from_one = player_filter (player, setup, one, NULL);
      g_autoptr (Frame) from_other = player_filter (player, setup, other, NULL);

      if (!expect (from_one && from_other, "nothing came from %s", player->line))
        return;
      expect (compare_visible (from_one, from_other, from_one, 0, FRAME_EXTRA) == 0,
          "hidden colours of %s show through %s", with_alpha[i], player->line);
      if (player->reach > 0) {
        expect (
            (compare_visible (from_one, one, one, FRAME_EXTRA, FRAME_EXTRA) > 0) == player->blurs,
            "the alpha of %s is wrong after %s", with_alpha[i], player->line);
      }
    }
  }
}

/* Taking holes for black would hide them too, but would leave a rim. */
static void
test_no_fringe (const Setup *setup)
{
  g_autoptr (Frame) object =
      frame_new_flat ("RGBA", WIDTH, HEIGHT, (const gfloat[]){ 200, 120, 60, 255 });
  g_autoptr (Frame) input = new_cut_out ("RGBA", object, 2);

  for (const Player *player = lineup; player->line; player++) {
    g_autoptr (Frame) got = player_filter (player, setup, input, NULL);
    g_autoptr (Frame) wanted = player_filter (player, setup, object, NULL);

    expect (got && wanted && compare_visible (got, wanted, got, 0, 2) <= 1, "%s leaves a fringe",
        player->line);
  }
}

static void
test_auto_is_one_of_the_others (const Setup *setup)
{
  static const struct {
    const gchar *settings, *mode;
    gdouble least_alpha;
  } cases[] = {
    { "shape=disc radius=6", "premultiply", 0 },
    { "shape=disc radius=6", "premultiply", 0.5 },
    { "shape=disc radius=6", "copy", 1 },
    { "shape=sharpen", "copy", 0.5 },
    { "shape=box radius=1 normalize=none gain=0.1", "copy", 0.5 },
    { "gain=0.5", "copy", 0 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Frame) input =
        frame_raise_alpha (frame_new_random ("BGRA", WIDTH, HEIGHT, 1), cases[i].least_alpha);
    g_autoptr (Rig) rig = setup_new_convolve (setup, cases[i].settings);
    g_autoptr (Frame) got = rig_filter (rig, input);

    gst_util_set_object_arg (G_OBJECT (rig_element (rig, "filter")), "alpha-mode", cases[i].mode);
    g_autoptr (Frame) wanted = rig_filter (rig, input);
    expect (wanted && expect_same_frame (got, wanted, 0), "... in case %d", (gint) i);
  }
}

/* Wherever the only hole is, however the rows lie, and after frames that had none. */
static void
test_one_hole (const Setup *setup)
{
  static const gint places[][2] = { { 0, 0 }, { 300, 0 }, { 0, 70 }, { 300, 70 }, { 257, 33 } };
  static const gchar *const lines[] = { "cufftconvolve shape=sharpen",
    "cufftregion shape=box radius=2 regions=\"0 0 4 4; 297 0 4 4; 0 67 4 4; 297 67 4 4; 250 30 6 "
    "6\"" };

  for (gsize i = 0; i < G_N_ELEMENTS (lines) * G_N_ELEMENTS (with_alpha); i++) {
    g_autoptr (Rig) rig = rig_new ("%s backend=%s", lines[i % 2], setup->backend);

    rig->strides = i % N_STRIDES;
    for (gsize p = 0; p < G_N_ELEMENTS (places); p++) {
      g_autoptr (Frame) input = frame_raise_alpha (
          frame_new_flat (with_alpha[i / 2], 301, 71, (const gfloat[4]){ 100 }), 1);

      frame_free (rig_filter (rig, input));
      *frame_at (input, FRAME_EXTRA, places[p][0], places[p][1]) = 0;
      *frame_at (input, 0, places[p][0], places[p][1]) = (gfloat) input->components[0].top;

      g_autoptr (Frame) got = rig_filter (rig, input);
      expect (got != NULL, "no frame came out");
      for (gint at = 0; got && at < 301 * 71; at++) {
        if (got->components[FRAME_EXTRA].codes[at] > 0 &&
            !expect (got->components[0].codes[at] == 100, "a hole in %s shows at sample %d",
                with_alpha[i / 2], at))
          return;
      }
    }
  }
}

static void
test_not_a_number (const Setup *setup)
{
  for (const Player *player = lineup; player->line; player++) {
    for (gint i = 0; i < 2; i++) {
      g_autoptr (Frame) input = frame_new_muted (i ? "FLOAT3" : "FLOAT1", WIDTH, HEIGHT, 1);
      g_autoptr (Frame) wanted = player_filter (player, setup, input, NULL);
      gint n_lost = 0, n_changed = 0;

      *frame_at (input, i, 40, 20) = i ? INFINITY : NAN;
      g_autoptr (Frame) got = player_filter (player, setup, input, NULL);
      for (gint at = 0; got && wanted && at < WIDTH * HEIGHT; at++) {
        const gfloat value = got->components[i].codes[at];
        const gint distance = MAX (ABS (at % WIDTH - 40), ABS (at / WIDTH - 20));

        n_lost += distance > 0 && !isfinite (value);
        n_changed += player->reach > 0 && distance > player->reach &&
            fabsf (value - wanted->components[i].codes[at]) > 1e-5f;
      }
      expect (got && n_lost == 0 && n_changed == 0, "%s loses %d samples, and changes %d",
          player->line, n_lost, n_changed);
    }
  }
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_backends ("hidden-colours", test_hidden_colours);
  setup_add_backends ("no-fringe", test_no_fringe);
  setup_add_fusions ("auto-is-one-of-the-others", test_auto_is_one_of_the_others);
  setup_add_backends ("one-hole", test_one_hole);
  setup_add_backends ("not-a-number", test_not_a_number);
  return setup_run ();
}
