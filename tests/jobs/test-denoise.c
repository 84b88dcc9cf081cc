/* cufftdenoise on a drawn scene, whose clean frames are known. */
#include "tests/support/support.h"

#include <math.h>

#define WIDTH 192
#define HEIGHT 128
#define NOISE 0.04
#define N_FRAMES 8

typedef struct {
  const gchar *format;
  gint width, height;
  gdouble pan;      /* pixels a frame */
  gdouble noise;    /* its deviation, as a part of white */
  gboolean grows;   /* with brightness, from a quarter of that */
  gboolean blotchy; /* neighbours share it */
  gint bar;         /* black rows at the top and the bottom */
  gboolean has_ball, has_text, upside_down;
} Clip;

static const Clip plain = { "GRAY8", WIDTH, HEIGHT, 1.3, NOISE };

/* Shading, soft-edged squares, and patches of faint waves that one noisy frame hardly shows. */
static gdouble
scene (gdouble x, gdouble y)
{
  const gdouble squares = tanh (6 * sin (x / 13) * sin (y / 11));
  const gdouble waves =
      sin (0.9 * x + 0.4 * y + 3 * sin (y / 5)) + sin (0.8 * y - 0.5 * x + 2 * sin (x / 4));

  return 0.2 + 0.6 * fmin (y / HEIGHT, 1) + 0.06 * squares + 0.03 * waves * fmax (sin (x / 20), 0);
}

static GstVideoRectangle
find_ball (gint n)
{
  return (GstVideoRectangle){ 4 + 23 * n, 30, 20, 20 };
}

static gdouble
draw_normal (GRand *rand)
{
  return sqrt (-2 * log (1 - g_rand_double (rand))) * cos (2 * G_PI * g_rand_double (rand));
}

static void
draw_colour (const Clip *clip, gint n, gdouble noise, Frame *frame, gint index)
{
  const Component *plane = &frame->components[index];
  const gint pitch = plane->width + 1, n_draws = pitch * (plane->height + 1);
  const GstVideoRectangle ball = find_ball (n);
  g_autoptr (GRand) rand = g_rand_new_with_seed (4 * n + index);
  g_autofree gdouble *draws = g_new0 (gdouble, n_draws);

  for (gint i = 0; noise > 0 && i < n_draws; i++)
    draws[i] = noise * draw_normal (rand);
  for (gint i = 0; i < plane->width * plane->height; i++) {
    const gint x = i % plane->width << plane->shift_x, y = i / plane->width << plane->shift_y;
    const gdouble *draw = &draws[i + i / plane->width];
    gdouble level =
        scene (x + clip->pan * n + 40 * index, clip->upside_down ? clip->height - y : y);

    if (clip->has_ball && x >= ball.x && x < ball.x + ball.w && y >= ball.y && y < ball.y + ball.h)
      level += 0.15;
    level += (clip->grows ? 0.25 + 2 * (level - 0.1) : 1) *
        (clip->blotchy ? (draw[0] + draw[1] + draw[pitch] + draw[pitch + 1]) / 2 : draw[0]);
    if (y < clip->bar || y >= clip->height - clip->bar)
      level = 0;
    if (clip->has_text && y >= 70 && y < 84 && x % 9 < 2)
      level = 1;

    const gdouble code =
        plane->black + plane->range * (frame->is_yuv && index > 0 ? level - 0.5 : level);
    plane->codes[i] = (gfloat) (frame->is_float ? code : rint (CLAMP (code, 0, plane->top)));
  }
}

static Frame *
draw_frame (const Clip *clip, gint n, gdouble noise)
{
  Frame *frame = frame_new_random (clip->format, clip->width, clip->height, n);

  for (gint i = 0; i < frame->n_colours; i++)
    draw_colour (clip, n, noise, frame, i);
  return frame;
}

static Rig *
new_rig (const Setup *setup, const gchar *settings)
{
  return rig_new ("cufftdenoise name=filter backend=%s %s", setup->backend, settings);
}

/* Sends the frames from @first to @last, and returns what that one becomes. */
static Frame *
play (Rig *rig, const Clip *clip, gint first, gint last)
{
  Frame *output = NULL;

  for (gint n = first; n <= last; n++) {
    g_autoptr (Frame) input = draw_frame (clip, n, clip->noise);

    g_clear_pointer (&output, frame_free);
    output = rig_filter (rig, input);
  }
  return output;
}

/* In dB, against the clean frame @n; over @part, or else all of the component. */
static gdouble
score (const Frame *got, const Clip *clip, gint n, gint index, const GstVideoRectangle *part)
{
  g_autoptr (Frame) clean = draw_frame (clip, n, 0);
  const Component *plane = &clean->components[index];
  const GstVideoRectangle area =
      part ? *part : (GstVideoRectangle){ 0, 0, plane->width, plane->height };
  gdouble sum = 1e-9;

  for (gint y = area.y; got && y < area.y + area.h; y++) {
    for (gint x = area.x; x < area.x + area.w; x++)
      sum +=
          pow ((*frame_at (got, index, x, y) - *frame_at (clean, index, x, y)) / plane->range, 2);
  }
  return got ? -10 * log10 (sum / area.w / area.h) : 0;
}

/* The score of frame @last, from a new element. */
static gdouble
score_clip (const Setup *setup, const gchar *settings, const Clip *clip, gint first, gint last)
{
  g_autoptr (Rig) rig = new_rig (setup, settings);
  g_autoptr (Frame) output = play (rig, clip, first, last);

  return score (output, clip, last, 0, NULL);
}

static gboolean
expect_at_least (gdouble got, gdouble least, const gchar *what)
{
  g_test_message ("%s: %.2f, for at least %.2f", what, got, least);
  return expect (got >= least, "%s is %.2f, and should be at least %.2f", what, got, least);
}

static void
expect_noise (Rig *rig, gdouble wanted)
{
  g_autoptr (GstStructure) stats = rig_stats (rig, "filter");
  gdouble noise = 0;

  gst_structure_get_double (stats, "noise", &noise);
  g_assert_cmpfloat_with_epsilon (noise, wanted, 0.12 * wanted);
}

/* A pan of any speed is followed, so that the past helps nearly as much as in a still view. */
static void
test_white_noise (const Setup *setup)
{
  const gdouble noisy = -20 * log10 (NOISE), pans[] = { 0, 0.5, 1.3, -9.7 };
  const gdouble alone = score_clip (setup, "temporal=false", &plain, 0, N_FRAMES);

  expect_at_least (alone, noisy + 7, "a frame by itself");
  g_assert_cmpfloat (alone, ==, score_clip (setup, "", &plain, N_FRAMES, N_FRAMES));
  for (gsize i = 0; i < G_N_ELEMENTS (pans); i++) {
    const Clip clip = { "GRAY8", WIDTH, HEIGHT, pans[i], NOISE };
    g_autoptr (Rig) rig = new_rig (setup, "");
    g_autoptr (Frame) output = play (rig, &clip, 0, N_FRAMES);

    expect_at_least (score (output, &clip, N_FRAMES, 0, NULL), alone + 2.5, "a frame with a past");
    expect_noise (rig, NOISE);
  }
}

/* Measuring must beat being told the right size of white noise. */
static void
test_camera_noise (const Setup *setup)
{
  const Clip clips[] = { { "GRAY8", WIDTH, HEIGHT, 1.3, NOISE, .grows = TRUE },
    { "GRAY8", WIDTH, HEIGHT, 1.3, NOISE, .blotchy = TRUE } };

  for (gsize i = 0; i < G_N_ELEMENTS (clips); i++) {
    expect_at_least (score_clip (setup, "", &clips[i], 0, N_FRAMES),
        score_clip (setup, "noise=" G_STRINGIFY (NOISE), &clips[i], 0, N_FRAMES) + 1,
        "measured noise");
  }
}

static void
test_clean_clip (const Setup *setup)
{
  const Clip clip = { "GRAY8", WIDTH, HEIGHT, 1.3, .has_ball = TRUE, .has_text = TRUE };
  g_autoptr (Rig) rig = new_rig (setup, "");

  for (gint n = 0; n < 4; n++) {
    g_autoptr (Frame) output = play (rig, &clip, n, n);

    expect_at_least (score (output, &clip, n, 0, NULL), 45, "a clean frame");
  }
}

/* A wall whose weave looks like white noise, until a second frame shows that it stays. */
static void
test_fine_texture (const Setup *setup)
{
  g_autoptr (Rig) rig = new_rig (setup, "");
  g_autoptr (GRand) camera = g_rand_new_with_seed (1);

  for (gint n = 0; n < 3; n++) {
    g_autoptr (GRand) weave = g_rand_new_with_seed (2);
    g_autoptr (Frame) input = frame_new ("GRAY8", WIDTH, HEIGHT);
    gfloat *codes = input->components->codes;
    gdouble lost = 0;

    for (gint i = 0; i < WIDTH * HEIGHT; i++)
      codes[i] = (gfloat) rint (110 + 7 * draw_normal (weave) + 1.5 * draw_normal (camera));

    g_autoptr (Frame) output = rig_filter (rig, input);
    for (gint i = 0; output && i < WIDTH * HEIGHT; i++)
      lost += pow ((output->components->codes[i] - codes[i]) / 255, 2) / (WIDTH * HEIGHT);
    if (expect (output != NULL, "frame %d is missing", n) && n > 0)
      expect_at_least (-10 * log10 (lost), 40, "a textured frame");
  }
}

static void
test_bars_and_text (const Setup *setup)
{
  const Clip clip = { "GRAY8", WIDTH, HEIGHT, 1.3, NOISE, .bar = 27, .has_text = TRUE };
  const GstVideoRectangle bar = { 0, 0, WIDTH, clip.bar }, stroke = { 90, 70, 2, 14 };
  g_autoptr (Rig) rig = new_rig (setup, "");

  for (gint n = 0; n < 3; n++) {
    g_autoptr (Frame) output = play (rig, &clip, n, n);

    expect_noise (rig, NOISE);
    expect_at_least (score (output, &clip, n, 0, &bar), 100, "a bar");
    expect_at_least (score (output, &clip, n, 0, &stroke), n == 0 ? 30 : 35, "a stroke of text");
  }
}

/* Lines of small letters, whose soft strokes are as even as noise. They start at row @top. */
static Frame *
draw_page (gint top, gdouble noise)
{
  const gint letter_width = 4, letter_height = 7, line_height = 10;
  Frame *page = frame_new ("GRAY8", WIDTH, HEIGHT);
  g_autoptr (GRand) strokes = g_rand_new_with_seed (1);
  g_autoptr (GRand) camera = g_rand_new_with_seed (top);

  for (gint i = 0; i < WIDTH * HEIGHT; i++) {
    const gint x = i % WIDTH, y = i / WIDTH;
    const gboolean in_letter =
        x % (letter_width + 1) < letter_width && y % line_height < letter_height;
    const gdouble ink = in_letter ? g_rand_double (strokes) : 0;

    *frame_at (page, 0, x, (top + y) % HEIGHT) =
        (gfloat) rint (235 - 200 * ink + noise * draw_normal (camera));
  }
  return page;
}

/* It stands still, and then scrolls too far for the motion to be found. */
static void
test_page_of_text (const Setup *setup)
{
  const gint tops[] = { 0, 0, 3, 53, 103 };

  for (gint noisy = 0; noisy < 2; noisy++) {
    g_autoptr (Rig) rig = new_rig (setup, "");

    for (gsize n = 0; n < G_N_ELEMENTS (tops); n++) {
      g_autoptr (Frame) page = draw_page (tops[n], noisy * 0.5);
      g_autoptr (Frame) output = rig_filter (rig, page);

      expect_same_frame (output, page, 2);
    }
  }
}

/* Most pixels have caught no light, so they lie in flat runs, as between letters. */
static void
test_sparse_photons (const Setup *setup)
{
  const gdouble photon = 30, chance = 0.3;
  g_autoptr (Rig) rig = new_rig (setup, "");
  g_autoptr (GRand) camera = g_rand_new_with_seed (1);
  g_autoptr (Frame) output = NULL;
  gdouble power = 0;

  for (gint n = 0; n < 6; n++) {
    g_autoptr (Frame) input = frame_new ("GRAY8", WIDTH, HEIGHT);

    for (gint i = 0; i < WIDTH * HEIGHT; i++)
      input->components->codes[i] = g_rand_double (camera) < chance ? (gfloat) photon : 0;
    g_clear_pointer (&output, frame_free);
    output = rig_filter (rig, input);
  }
  for (gint i = 0; output && i < WIDTH * HEIGHT; i++)
    power += pow (output->components->codes[i] - chance * photon, 2) / (WIDTH * HEIGHT);
  expect_at_least (
      photon * photon * chance * (1 - chance) / power, 4, "the cut in the noise's power");
}

/* The ball jumps further than it is wide. */
static void
test_leaves_no_ghost (const Setup *setup)
{
  const Clip clip = { "GRAY8", WIDTH, HEIGHT, 0, NOISE, .has_ball = TRUE };
  const gint last = 6;
  const GstVideoRectangle left = find_ball (last - 1), reached = find_ball (last);
  g_autoptr (Rig) rig = new_rig (setup, "");
  g_autoptr (Rig) fresh = new_rig (setup, "");
  g_autoptr (Frame) output = play (rig, &clip, 0, last);
  g_autoptr (Frame) alone = play (fresh, &clip, last, last);

  expect_at_least (score (output, &clip, last, 0, &left),
      score (alone, &clip, last, 0, &left) - 0.5, "where it was");
  expect_at_least (score (output, &clip, last, 0, &reached),
      score (alone, &clip, last, 0, &reached) - 0.5, "where it is");
}

static void
test_cut (const Setup *setup)
{
  for (gint noisy = 0; noisy < 2; noisy++) {
    const Clip before = { "GRAY8", WIDTH, HEIGHT, 1.3, NOISE, .upside_down = TRUE };
    const Clip after = { "GRAY8", WIDTH, HEIGHT, 1.3, noisy ? NOISE : NOISE / 8 };
    g_autoptr (Rig) rig = new_rig (setup, "");
    G_GNUC_UNUSED g_autoptr (Frame) earlier = play (rig, &before, 0, 4);
    g_autoptr (Frame) output = play (rig, &after, 30, 30);

    expect_at_least (score (output, &after, 30, 0, NULL),
        score_clip (setup, "", &after, 30, 30) - 0.1, "the frame after a cut");
  }
}

/* Here the cut is between two views of one fine texture, which match as well as noise does. */
static void
test_cut_in_texture (const Setup *setup)
{
  g_autoptr (Rig) rig = new_rig (setup, "");
  g_autoptr (Rig) fresh = new_rig (setup, "");
  g_autoptr (Frame) before = frame_new_muted ("GRAY8", WIDTH, HEIGHT, 1);
  g_autoptr (Frame) after = frame_new_muted ("GRAY8", WIDTH, HEIGHT, 2);

  for (gint i = 0; i < WIDTH * HEIGHT / 3; i++) {
    before->components[0].codes[i] = 128 + rintf (before->components[0].codes[i] / 16);
    after->components[0].codes[i] = 128 + rintf (after->components[0].codes[i] / 16);
  }
  frame_free (rig_filter (rig, before));

  g_autoptr (Frame) output = rig_filter (rig, after);
  g_autoptr (Frame) wanted = rig_filter (fresh, after);
  expect_same_frame (output, wanted, 0);
}

/* A repeat brings nothing new, so the noise that is left must not be taken for less. */
static void
test_repeated_frames (const Setup *setup)
{
  g_autoptr (Rig) rig = new_rig (setup, "");
  g_autoptr (Frame) first = play (rig, &plain, 0, 0);

  for (gint i = 0; i < N_FRAMES; i++) {
    g_autoptr (Frame) again = play (rig, &plain, 0, 0);

    expect_at_least (
        score (again, &plain, 0, 0, NULL), score (first, &plain, 0, 0, NULL) - 0.5, "a repeat");
  }
}

static GstPadProbeReturn
flag_as_gap (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  info->data = gst_buffer_make_writable (info->data);
  GST_BUFFER_FLAG_SET (info->data, GST_BUFFER_FLAG_GAP);
  return GST_PAD_PROBE_OK;
}

/* As videorate sends them. */
static void
test_flagged_repeats (const Setup *setup)
{
  g_autoptr (Rig) rig = new_rig (setup, "");
  g_autoptr (Frame) last = play (rig, &plain, 0, N_FRAMES);

  rig_probe (rig, "filter", "sink", GST_PAD_PROBE_TYPE_BUFFER, flag_as_gap, NULL);

  g_autoptr (Frame) again = play (rig, &plain, N_FRAMES, N_FRAMES);
  expect_at_least (score (again, &plain, N_FRAMES, 0, NULL),
      score (last, &plain, N_FRAMES, 0, NULL) - 1, "a repeat");
}

/* What is left of the noise is nearly as strong at every place within the tiles. Seams would show
 * as larger steps at one. */
static void
test_leaves_no_grid (const Setup *setup)
{
  const Clip clip = { "FLOAT1", 2 * WIDTH, 2 * HEIGHT, 0, NOISE };
  g_autoptr (Rig) rig = new_rig (setup, "");
  g_autoptr (Frame) output = play (rig, &clip, 0, 2);
  g_autoptr (Frame) clean = draw_frame (&clip, 0, 0);
  gdouble steps[8] = { 0 }, least = INFINITY, most = 0;

  for (gint i = 1; output && i < clip.width * clip.height; i++) {
    const gfloat *got = &output->components[0].codes[i], *wanted = &clean->components[0].codes[i];

    steps[i % 8] += pow ((got[0] - wanted[0]) - (got[-1] - wanted[-1]), 2);
  }
  for (gint i = 0; i < 8; i++) {
    least = fmin (least, steps[i]);
    most = fmax (most, steps[i]);
  }
  expect_at_least (sqrt (least / most), 0.75, "the weakest steps over the strongest");
}

static void
test_formats (const Setup *setup)
{
  for (const gchar *const *format = frame_formats; *format; format++) {
    const Clip clip = { *format, 81, 70, 1.3, NOISE };
    g_autoptr (Rig) rig = new_rig (setup, "");
    g_autoptr (Frame) output = play (rig, &clip, 0, 1);
    g_autoptr (Frame) input = draw_frame (&clip, 1, NOISE);
    const Component *extra = &input->components[FRAME_EXTRA];

    for (gint i = 0; i < input->n_colours; i++) {
      const gdouble gain = score (output, &clip, 1, i, NULL) - score (input, &clip, 1, i, NULL);

      expect (gain > 4, "Component %d of %s gains only %.1f dB", i, *format, gain);
    }
    if (output && extra->codes) {
      const gsize size = sizeof (gfloat) * extra->width * extra->height;

      g_assert_cmpmem (output->components[FRAME_EXTRA].codes, size, extra->codes, size);
    }
  }
}

/* With next to no noise to remove, the tiles must add up to the frame, whatever came before it. */
static void
test_sizes (const Setup *setup)
{
  const gchar *const formats[] = { "NV12", "RGB", "I420,interlace-mode=interleaved" };
  const gint sizes[][2] = { { 1, 1 }, { 2, 5 }, { 15, 16 }, { 17, 9 }, { 3, 270 }, { 248, 24 },
    { 249, 25 }, { 505, 41 } };
  g_autoptr (Rig) rig = new_rig (setup, "noise=1e-6");
  g_autoptr (Rig) measuring = new_rig (setup, "");

  for (gsize i = 0; i < G_N_ELEMENTS (sizes) * G_N_ELEMENTS (formats) * 2; i++) {
    const gint *size = sizes[i / 2 % G_N_ELEMENTS (sizes)];
    const gchar *format = formats[i / 2 / G_N_ELEMENTS (sizes)];
    const gfloat codes[] = { 60, 100, 200, 0 };
    g_autoptr (Frame) input = frame_new_random (format, size[0], size[1], i);
    g_autoptr (Frame) flat = frame_new_flat (format, size[0], size[1], codes);
    g_autoptr (Frame) output = rig_filter (rig, input);
    g_autoptr (Frame) still_flat = rig_filter (measuring, flat);

    expect (expect_same_frame (output, input, 0) && expect_same_frame (still_flat, flat, 0),
        "... in %s of %dx%d", format, size[0], size[1]);
  }
}

/* The fields show different things, which would count as detail, or as noise, if they met. */
static void
test_fields (const Setup *setup)
{
  const Clip tall = { "GRAY8,interlace-mode=interleaved", WIDTH, 2 * HEIGHT };
  const Clip fields[] = { plain, { "GRAY8", WIDTH, HEIGHT, -2, NOISE / 2, .upside_down = TRUE } };
  g_autoptr (Rig) rig = new_rig (setup, "");
  g_autoptr (Frame) output = NULL;

  for (gint n = 0; n < 3; n++) {
    g_autoptr (Frame) input = draw_frame (&tall, n, 0);

    for (gint i = 0; i < 2; i++) {
      g_autoptr (Frame) field = draw_frame (&fields[i], n, fields[i].noise);

      for (gint y = 0; y < HEIGHT; y++)
        memcpy (
            frame_at (input, 0, 0, 2 * y + i), frame_at (field, 0, 0, y), WIDTH * sizeof (gfloat));
    }
    g_clear_pointer (&output, frame_free);
    output = rig_filter (rig, input);
  }
  for (gint i = 0; output && i < 2; i++) {
    g_autoptr (Rig) alone = new_rig (setup, "");
    g_autoptr (Frame) wanted = play (alone, &fields[i], 0, 2);
    g_autoptr (Frame) field = frame_new ("GRAY8", WIDTH, HEIGHT);

    for (gint y = 0; y < HEIGHT; y++)
      memcpy (
          frame_at (field, 0, 0, y), frame_at (output, 0, 0, 2 * y + i), WIDTH * sizeof (gfloat));
    expect_same_frame (field, wanted, 0);
  }
}

static void
test_bad_frame (const Setup *setup)
{
  const Clip clip = { "FLOAT1", WIDTH, HEIGHT, 1.3, NOISE };
  const gfloat values[] = { NAN, INFINITY, -3e38f, 1e5f, 0 };
  const gdouble alone = score_clip (setup, "", &clip, 3, 3);

  for (gsize i = 0; i < 2 * G_N_ELEMENTS (values); i++) {
    g_autoptr (Rig) rig = new_rig (setup, "");
    G_GNUC_UNUSED g_autoptr (Frame) earlier = play (rig, &clip, 0, 1);
    g_autoptr (Frame) bad = draw_frame (&clip, 2, NOISE);

    for (gint at = 0; at < WIDTH * HEIGHT; at += i % 2 ? 1 : 37)
      bad->components[0].codes[at] = values[i / 2];

    G_GNUC_UNUSED g_autoptr (Frame) spoilt = rig_filter (rig, bad);
    g_autoptr (Frame) output = play (rig, &clip, 3, 3);
    expect_at_least (score (output, &clip, 3, 0, NULL), alone - 0.3, "the frame after a bad one");
  }
}

static void
test_forgets (const Setup *setup)
{
  g_autoptr (Rig) fresh = new_rig (setup, "");
  g_autoptr (Frame) wanted = play (fresh, &plain, 2, 2);
  const Clip retagged = { "GRAY8,pixel-aspect-ratio=2/1", WIDTH, HEIGHT, 1.3, NOISE };

  for (gint cause = 0; cause < 5; cause++) {
    g_autoptr (Rig) rig = new_rig (setup, "");
    G_GNUC_UNUSED g_autoptr (Frame) earlier = play (rig, cause == 0 ? &retagged : &plain, 0, 1);
    GstPad *pad = rig_element (rig, "filter")->sinkpads->data;

    if (cause == 1) {
      gst_pad_send_event (pad, gst_event_new_gap (2 * RIG_FRAME_DURATION, 0));
    } else if (cause == 2) {
      GstEvent *segment = gst_pad_get_sticky_event (pad, GST_EVENT_SEGMENT, 0);

      gst_pad_send_event (pad, gst_event_new_flush_stop (FALSE));
      gst_pad_send_event (pad, segment);
    } else if (cause == 3) {
      rig_set (rig, "filter", "strength=0");
      frame_free (play (rig, &plain, 1, 1));
      rig_set (rig, "filter", "strength=1");
    } else if (cause == 4) {
      GstBuffer *gap = gst_buffer_new ();

      GST_BUFFER_FLAG_SET (gap, GST_BUFFER_FLAG_GAP);
      gst_pad_chain (pad, gap);
      gst_sample_unref (rig_pull_sample (rig, "out"));
    }

    g_autoptr (Frame) output = play (rig, &plain, 2, 2);
    expect (expect_same_frame (output, wanted, 0), "... after cause %d", cause);
  }
}

static void
test_strengths (const Setup *setup)
{
  const Clip clip = { "I420", WIDTH, HEIGHT, 1.3, NOISE };
  g_autoptr (Frame) input = draw_frame (&clip, 1, NOISE);
  g_autoptr (Rig) off = new_rig (setup, "strength=0");
  g_autoptr (Rig) luma_only = new_rig (setup, "chroma-strength=0");
  g_autoptr (Rig) doubled = new_rig (setup, "noise=0.03125 strength=2");
  g_autoptr (Rig) given = new_rig (setup, "noise=0.0625");
  g_autoptr (Frame) untouched = play (off, &clip, 0, 1);
  g_autoptr (Frame) coloured = play (luma_only, &clip, 0, 1);
  g_autoptr (Frame) by_strength = play (doubled, &clip, 0, 0);
  g_autoptr (Frame) by_noise = play (given, &clip, 0, 0);

  expect_same_frame (untouched, input, 0);
  expect_same_frame (by_strength, by_noise, 0);
  expect_at_least (
      score (coloured, &clip, 1, 0, NULL), score (input, &clip, 1, 0, NULL) + 7, "luma");
  for (gint i = 1; i < 3; i++)
    g_assert_cmpfloat (score (coloured, &clip, 1, i, NULL), ==, score (input, &clip, 1, i, NULL));
}

/* Threads change nothing. Instruction sets and back ends only round differently. */
static void
test_agrees (const Setup *setup)
{
  const Clip clip = { "GRAY8", 300, 200, 1.3, NOISE, .grows = TRUE, .has_ball = TRUE };
  const Setup cpu = { "cpu" };
  g_autoptr (Rig) one = new_rig (setup, "n-threads=1");
  g_autoptr (Rig) many = new_rig (setup, "n-threads=5");
  g_autoptr (Frame) wanted = play (one, &clip, 0, 3);
  g_autoptr (Frame) output = play (many, &clip, 0, 3);

  expect_same_frame (output, wanted, 0);
  g_setenv ("GST_CUFFT_CPU_ISA", "baseline", TRUE);
  g_assert_cmpfloat_with_epsilon (
      score (output, &clip, 3, 0, NULL), score_clip (&cpu, "", &clip, 0, 3), 0.05);
  g_unsetenv ("GST_CUFFT_CPU_ISA");
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_backends ("white-noise", test_white_noise);
  setup_add_backends ("camera-noise", test_camera_noise);
  setup_add_backends ("clean-clip", test_clean_clip);
  setup_add_backends ("fine-texture", test_fine_texture);
  setup_add_backends ("bars-and-text", test_bars_and_text);
  setup_add_backends ("page-of-text", test_page_of_text);
  setup_add_backends ("sparse-photons", test_sparse_photons);
  setup_add_backends ("leaves-no-ghost", test_leaves_no_ghost);
  setup_add_backends ("cut", test_cut);
  setup_add_backends ("cut-in-texture", test_cut_in_texture);
  setup_add_backends ("repeated-frames", test_repeated_frames);
  setup_add_backends ("flagged-repeats", test_flagged_repeats);
  setup_add_backends ("leaves-no-grid", test_leaves_no_grid);
  setup_add_backends ("formats", test_formats);
  setup_add_backends ("sizes", test_sizes);
  setup_add_backends ("fields", test_fields);
  setup_add_backends ("bad-frame", test_bad_frame);
  setup_add_backends ("forgets", test_forgets);
  setup_add_backends ("strengths", test_strengths);
  setup_add_backends ("agrees", test_agrees);
  return setup_run ();
}
