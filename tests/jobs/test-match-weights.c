/* cufftmatch with a template that its alpha weighs, and on float frames. */
#include "tests/jobs/match-reference.h"

#include <math.h>

#define SCORES "template-alpha=weight output=scores ! video/x-cufft-float"
#define TOLERANCE 1e-3

/* From docs/matching.md, as parts of the frame's range: the deviation below which a weighted window
 * is flat, and that from which its score is within TOLERANCE. */
#define FLAT (1.0 / 256)
#define CLEAR (1.0 / 64)
#define FAINT_TOLERANCE 1e-2

typedef enum {
  RIM_HARD,
  RIM_SOFT,
  RIM_NONE,
} Rim;

/* Noise in grey and alpha, which is an ellipse. */
static Kernel *
new_sprite (gint width, gint height, Rim rim)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (width);
  Kernel *sprite = kernel_new (width, height, 2, NULL);

  for (gint y = 0; y < height; y++) {
    for (gint x = 0; x < width; x++) {
      const gdouble inside = 1 - hypot ((2.0 * x + 1) / width - 1, (2.2 * y + 1) / height - 1);
      const gdouble alphas[] = { inside > 0.1, CLAMP (2 * inside, 0, 1), 1 };

      *kernel_at (sprite, 0, x, y) = (gfloat) g_rand_int_range (rand, 0, 256);
      *kernel_at (sprite, 1, x, y) = (gfloat) alphas[rim];
    }
  }
  return sprite;
}

static void
paste (Frame *frame, const Kernel *sprite, gint left, gint top, gfloat gain, gfloat bias)
{
  for (gint c = 0; c < frame->n_colours; c++)
    for (gint y = 0; y < sprite->height; y++)
      for (gint x = 0; x < sprite->width; x++)
        if (*kernel_at (sprite, 1, x, y) > 0)
          *frame_at (frame, c, left + x, top + y) =
              rintf (gain * *kernel_at (sprite, 0, x, y) + bias);
}

static gdouble
range_of (const Frame *frame)
{
  gdouble low = INFINITY, high = -INFINITY;

  for (gint i = 0; i < frame->width * frame->height; i++) {
    low = fmin (low, luma_at (frame, i % frame->width, i / frame->width));
    high = fmax (high, luma_at (frame, i % frame->width, i / frame->width));
  }
  return high - low;
}

/* Checks every @step-th window. Those right at the limit of flatness may fall on either side.
 * Returns how many were faint: neither flat nor clear. */
static gint
expect_scores (const Frame *map, const Frame *frame, const Kernel *sprite, gint step)
{
  const gdouble range = range_of (frame);
  gdouble worst = 0;
  gint n_faint = 0;

  if (!map) {
    expect (FALSE, "no map came out");
    return 0;
  }
  for (gint i = 0; i < frame->width * frame->height; i += step) {
    const gint x = i % frame->width, y = i / frame->width;
    const Window wanted = reference (frame, sprite, x, y);
    const gdouble got = *frame_at (map, 0, x, y), contrast = wanted.deviation / range;
    const gdouble tolerance = contrast < CLEAR ? FAINT_TOLERANCE : TOLERANCE;

    if (got == 0 && contrast < 1.01 * FLAT)
      continue;
    if (!expect (contrast > 0.99 * FLAT && fabs (got - wanted.score) <= tolerance,
            "under %dx%d, a window at (%d, %d) with a contrast of %g scores %g, not %g",
            sprite->width, sprite->height, x, y, contrast, got, wanted.score))
      break;
    n_faint += contrast < CLEAR;
    worst = fmax (worst, fabs (got - wanted.score) / tolerance);
  }
  g_test_message ("The worst error is %.3f of its bound.", worst);
  return n_faint;
}

static void
test_formats (const Setup *setup)
{
  g_autoptr (Kernel) sprite = new_sprite (7, 6, RIM_SOFT);
  g_autoptr (Rig) rig = new_matcher (setup, sprite, SCORES);

  for (guint i = 0; frame_formats[i]; i++) {
    g_autoptr (Frame) frame = frame_new_random (frame_formats[i], 37, 19, i);
    g_autoptr (Frame) map = rig_filter (rig, frame);

    expect_scores (map, frame, sprite, 1);
  }
}

/* The most that can cancel: black beside white, each with copies of the sprite that fade from just
 * clear to flat, and with flat ground between. */
static void
check_faint (const Setup *setup, gint side, Rim rim, gint step)
{
  static const gdouble contrasts[] = { 1.1 * CLEAR, 2 * FLAT, 1.1 * FLAT, 0.7 * FLAT };
  const gint cell = 2 * side + 3, n_cells = G_N_ELEMENTS (contrasts);
  g_autoptr (Kernel) sprite = new_sprite (side, side - 1, rim);
  g_autoptr (Frame) frame = frame_new ("GRAY16_LE", n_cells * cell, 2 * cell);
  g_autoptr (Rig) rig = new_matcher (setup, sprite, SCORES);

  for (gint i = frame->width * cell; i < frame->width * frame->height; i++)
    frame->components[0].codes[i] = G_MAXUINT16;
  paste (frame, sprite, 0, 0, 1, 0);

  const gdouble deviation = reference (frame, sprite, 0, 0).deviation;
  for (gint i = 0; i < n_cells; i++) {
    const gfloat gain = (gfloat) (contrasts[i] * G_MAXUINT16 / deviation);

    paste (frame, sprite, i * cell, cell - side, gain, 0);
    paste (frame, sprite, i * cell, cell, gain, G_MAXUINT16 - 255 * gain);
  }

  g_autoptr (Frame) map = rig_filter (rig, frame);
  g_assert_cmpint (expect_scores (map, frame, sprite, step), >, 0);
  for (gint i = 0; map && i < 2 * n_cells; i++) {
    const gdouble contrast = contrasts[i / 2];
    const gdouble got = *frame_at (map, 0, i / 2 * cell, cell - i % 2 * side);

    g_assert_cmpfloat_with_epsilon (
        got, contrast > FLAT, contrast < CLEAR ? FAINT_TOLERANCE : TOLERANCE);
  }
}

static void
test_faint (const Setup *setup)
{
  check_faint (setup, MIN (setup->largest_kernel, 9), RIM_SOFT, 1);
  check_faint (setup, MIN (setup->largest_kernel, 31), RIM_HARD, 13);
}

static void
test_faint_and_large (const Setup *setup)
{
  check_faint (setup, 200, RIM_SOFT, 1009);
}

/* A few codes of a deep format are all the contrast that it takes. */
static void
test_narrow_range (const Setup *setup)
{
  g_autoptr (Kernel) sprite = new_sprite (13, 11, RIM_HARD);
  g_autoptr (Frame) frame = frame_new_flat ("GRAY16_LE", 90, 50, (gfloat[4]){ 65000 });
  g_autoptr (Rig) rig = new_matcher (setup, sprite, SCORES);
  g_autoptr (Frame) zeros = rig_filter (rig, frame);
  g_autoptr (Frame) wanted = frame_new_for_caps (zeros->caps);

  expect_same_frame (zeros, wanted, 0);
  paste (frame, sprite, 40, 20, 0.01F, 65000);
  g_autoptr (Frame) map = rig_filter (rig, frame);
  expect_scores (map, frame, sprite, 1);
}

/* Whether there is just one match, at (@x, @y) and with a score of 1. */
static gboolean
finds (Rig *rig, const Frame *frame, gint x, gint y)
{
  g_autoptr (GArray) found = find (rig, frame);
  const Found *match = (const Found *) found->data;

  return found->len == 1 && match->x == x && match->y == y && fabs (match->score - 1) < 1e-4;
}

static void
test_scenes (const Setup *setup)
{
  g_autoptr (Kernel) sprite = new_sprite (32, 28, RIM_HARD);
  g_autoptr (Rig) rig = new_matcher (setup, sprite, "template-alpha=weight");

  for (gint i = 0; i < 10; i++) {
    const gchar *format = i % 3 ? "RGBA" : "GRAY8";
    const gfloat level = 28.0F * (gfloat) i;
    g_autoptr (Frame) frame = i % 2
        ? frame_new_random (format, 200, 120, i)
        : frame_new_flat (format, 200, 120, (gfloat[4]){ level, level, level });

    paste (frame, sprite, 18 * i, 10 * i, 1, 0);
    expect (finds (rig, frame, 18 * i, 10 * i), "the sprite is missed in scene %d", i);
  }
  g_assert_null (rig_take_warning (rig, 0));
}

static void
test_weighted_by_default (const Setup *setup)
{
  g_autoptr (Kernel) grey = new_sprite (16, 16, RIM_HARD);
  g_autoptr (Kernel) sprite = kernel_new (16, 16, 4, NULL);
  g_autoptr (Frame) frame = frame_new_random ("GRAY8", 64, 48, 1);

  for (gint i = 0; i < 4 * 16 * 16; i++)
    sprite->taps[i] = grey->taps[i / 4 * 2 + (i % 4 == 3)];
  paste (frame, grey, 30, 20, 1, 0);

  g_autoptr (Rig) rig = new_matcher (setup, sprite, "");
  for (gint i = 0; i < 2; i++) {
    g_assert_true (finds (rig, frame, 30, 20));
    rig_set (rig, "match", "template-alpha=ignore");
    g_assert_false (finds (rig, frame, 30, 20));
    g_assert_null (rig_take_warning (rig, 0));
    rig_set (rig, "match", "template-alpha=weight");
  }
}

/* One code of contrast beside the whole range would be flat if the pixels were weighed. */
static void
test_opaque (const Setup *setup)
{
  g_autoptr (Kernel) sprite = new_sprite (16, 16, RIM_NONE);
  g_autoptr (Frame) frame = frame_new ("GRAY8", 64, 48);
  g_autoptr (Rig) rig = new_matcher (setup, sprite, SCORES);

  paste (frame, sprite, 0, 0, 1, 0);
  paste (frame, sprite, 30, 20, 1.0F / 255, 0);
  g_autoptr (Frame) map = rig_filter (rig, frame);
  g_assert_cmpfloat_with_epsilon (
      *frame_at (map, 0, 30, 20), reference (frame, sprite, 30, 20).score, TOLERANCE);
}

static void
test_flat_where_visible (const Setup *setup)
{
  g_autoptr (Kernel) sprite = kernel_new (3, 1, 2, (gfloat[]){ 9, 0, 5, 1, 5, 0.5F });
  g_autoptr (Frame) frame = frame_new_random ("GRAY8", 8, 8, 1);
  g_autoptr (Rig) rig = new_matcher (setup, sprite, "template-alpha=weight");

  rig_push (rig, frame);
  g_autofree gchar *error = rig_take_error (rig, RIG_TIMEOUT);
  expect_mention (error, "wherever it is not transparent");
}

static void
test_float_ranges (const Setup *setup)
{
  /* Each colour's offset is a multiple of its own. */
  static const gdouble gains_and_offsets[][2] = { { 1.0 / 255, 0 }, { 1, -128 }, { 1, 4e6 },
    { 1e-3, -1000 }, { 1e-40, 0 }, { 1e30, 1e33 }, { 1.3e36, -1.1e38 } };

  for (gint kind = 0; kind < 4; kind++) {
    g_autoptr (Kernel) sprite = new_sprite (13, 11, kind % 2 ? RIM_SOFT : RIM_NONE);
    g_autoptr (Rig) rig = new_matcher (setup, sprite, SCORES);

    for (gsize i = 0; i < G_N_ELEMENTS (gains_and_offsets); i++) {
      g_autoptr (Frame) codes = frame_new_random ("RGB", 53, 31, i);
      g_autoptr (Frame) frame = frame_new (kind / 2 ? "FLOAT3" : "FLOAT1", 53, 31);

      paste (codes, sprite, 20, 10, 1, 0);
      for (gint c = 0; c < frame->n_colours; c++)
        for (gint n = 0; n < 53 * 31; n++)
          frame->components[c].codes[n] =
              (gfloat) (gains_and_offsets[i][0] * codes->components[c].codes[n] +
                  gains_and_offsets[i][1] * (c + 1));

      g_autoptr (Frame) map = rig_filter (rig, frame);
      expect_scores (map, frame, sprite, 1);
    }
  }
}

static void
test_not_finite (const Setup *setup)
{
  for (gint kind = 0; kind < 4; kind++) {
    const gchar *format = kind / 2 ? "FLOAT3" : "FLOAT1";
    g_autoptr (Kernel) sprite = new_sprite (13, 11, kind % 2 ? RIM_HARD : RIM_NONE);
    g_autoptr (Frame) void_frame = frame_new_flat (format, 53, 31, (gfloat[4]){ NAN, NAN, NAN });
    g_autoptr (Frame) frame = frame_new_flat (format, 53, 31, (gfloat[4]){ 70, 70, 70 });
    g_autoptr (Rig) scorer = new_matcher (setup, sprite, SCORES);
    g_autoptr (Rig) finder = new_matcher (setup, sprite, "template-alpha=weight display=true");
    g_autoptr (Frame) zeros = rig_filter (scorer, void_frame);
    g_autoptr (Frame) wanted = frame_new_for_caps (zeros->caps);

    expect_same_frame (zeros, wanted, 0);
    paste (frame, sprite, 20, 10, 1, 0);
    g_autoptr (Frame) map = rig_filter (scorer, frame);
    expect_scores (map, frame, sprite, 1);

    *frame_at (frame, 0, 19, 15) = NAN;
    *frame_at (frame, 0, 52, 30) = INFINITY;
    *frame_at (frame, frame->n_colours - 1, 0, 0) = -INFINITY;
    g_assert_true (finds (finder, frame, 20, 10));
  }
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_backends ("weights/formats", test_formats);
  setup_add_paths ("weights/faint", test_faint);
  setup_add_backends ("weights/faint-and-large", test_faint_and_large);
  setup_add_backends ("weights/narrow-range", test_narrow_range);
  setup_add_backends ("weights/scenes", test_scenes);
  setup_add_backends ("weights/weighted-by-default", test_weighted_by_default);
  setup_add_backends ("weights/opaque", test_opaque);
  setup_add_backends ("weights/flat-where-visible", test_flat_where_visible);
  setup_add_backends ("floats/ranges", test_float_ranges);
  setup_add_backends ("floats/not-finite", test_not_finite);
  return setup_run ();
}
