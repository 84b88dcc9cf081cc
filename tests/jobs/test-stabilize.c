/* What cufftstabilize measures, and the pictures that it makes. */
#include "tests/jobs/shots.h"

typedef struct {
  gdouble x, y, angle, confidence;
  gdouble matrix[9];
} Report;

/* That of the oldest frame that has been pulled. */
static Report
take_report (Rig *rig)
{
  g_autoptr (GstMessage) message =
      gst_bus_pop_filtered (GST_ELEMENT_BUS (rig->pipeline), GST_MESSAGE_ELEMENT);
  Report report = { 0 };

  if (!expect (message != NULL, "a frame has no message"))
    return report;

  const GstStructure *fields = gst_message_get_structure (message);
  g_assert_true (gst_structure_get (fields, "x", G_TYPE_DOUBLE, &report.x, "y", G_TYPE_DOUBLE,
      &report.y, "angle", G_TYPE_DOUBLE, &report.angle, "confidence", G_TYPE_DOUBLE,
      &report.confidence, NULL));
  for (guint i = 0; i < 9; i++) {
    report.matrix[i] = g_value_get_double (
        gst_value_array_get_value (gst_structure_get_value (fields, "matrix"), i));
  }
  return report;
}

static Report
pull_report (Rig *rig)
{
  g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");

  g_assert_nonnull (sample);
  return take_report (rig);
}

static void
transform (const gdouble *matrix, gdouble *x, gdouble *y)
{
  const gdouble depth = matrix[6] * *x + matrix[7] * *y + matrix[8];
  const gdouble across = matrix[0] * *x + matrix[1] * *y + matrix[2];

  *y = (matrix[3] * *x + matrix[4] * *y + matrix[5]) / depth;
  *x = across / depth;
}

/* Where the scene's centre is in the result. */
static Shot
find_in_result (const Report *report, Shot shot)
{
  shot.x += (WIDTH - 1) / 2.0;
  shot.y += (HEIGHT - 1) / 2.0;
  transform (report->matrix, &shot.x, &shot.y);
  return shot;
}

static void
expect_motion (Report got, Shot from, Shot to, gdouble pixels, gdouble degrees)
{
  const gdouble angle = to.angle - from.angle;
  const gdouble cosine = cos (angle * DEGREES), sine = sin (angle * DEGREES);

  g_assert_cmpfloat_with_epsilon (got.x, to.x - cosine * from.x - sine * from.y, pixels);
  g_assert_cmpfloat_with_epsilon (got.y, to.y + sine * from.x - cosine * from.y, pixels);
  g_assert_cmpfloat_with_epsilon (got.angle, angle, degrees);
}

static void
test_measures (const Setup *setup)
{
  const Shot shots[] = { { .noise = 0.01 }, { 0.3, -0.45, 0.1, 0.01 }, { 25.7, 15.4, -1, 0.01 },
    { 25.7, 15.4, -1, 0.01 }, { 11.2, 3.9, 1.5, 0.01, .dimming = 0.4 } };
  g_autoptr (Rig) rig = new_rig (setup, "mode=measure post-messages=false");

  for (gsize n = 0; n < G_N_ELEMENTS (shots); n++) {
    g_autoptr (Frame) input = film (shots[n], "GRAY8");
    g_autoptr (Frame) output = rig_filter (rig, input);
    const Report report = take_report (rig);

    expect_same_frame (output, input, 0);
    expect_motion (report, shots[n > 0 ? n - 1 : 0], shots[n], 0.05, 0.02);
    g_assert_cmpint (report.confidence > 0.9, ==, n > 0);
  }
}

/* No step stands out of the noise, but their sum does. */
static void
test_measures_slow_drift (const Setup *setup)
{
  g_autoptr (Rig) rig = new_rig (setup, "mode=measure");
  gdouble sum = 0;

  for (gint n = 0; n <= 20; n++) {
    push_shot (rig, (Shot){ 0.03 * n, .noise = 0.03 });
    sum += pull_report (rig).x;
  }
  g_assert_cmpfloat_with_epsilon (sum, 0.6, 0.15);
}

/* A turn is rigid only as the picture is shown. */
static void
test_wide_pixels (const Setup *setup)
{
  static const gchar *const formats[] = { "GRAY8,pixel-aspect-ratio=2/1",
    "FLOAT1,pixel-aspect-ratio=2/1" };

  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++) {
    g_autoptr (Rig) rig = new_rig (setup, "mode=lock");

    for (gint n = 0; n < 3; n++) {
      const Shot shot = { 1.5 * n, -n, 0.7 * n, .has_wide_pixels = TRUE };
      g_autoptr (Frame) input = film (shot, formats[i]);

      rig_push (rig, input);
      expect_motion (pull_report (rig), (Shot){ 0 }, shot, 0.1, 0.05);
    }
  }
}

static void
test_is_not_dragged (const Setup *setup)
{
  const Shot kinds[] = { { .has_graphics = TRUE }, { .has_subject = TRUE },
    { .noise = 0.01, .has_subject = TRUE, .is_mostly_sky = TRUE } };

  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++) {
    g_autoptr (Rig) rig = new_rig (setup, "mode=measure");

    for (gint n = 0; n < 5; n++) {
      const Shot place = shaken (n, 16);
      Shot shot = kinds[i];

      shot.x = place.x;
      shot.y = place.y;
      shot.angle = place.angle;
      push_shot (rig, shot);
      expect_motion (pull_report (rig), shaken (MAX (n - 1, 0), 16), place, 0.15, 0.1);
    }
  }
}

/* Bars on all sides span more of the frame than the picture does, as a background would. */
static void
test_sees_past_bars (const Setup *setup)
{
  g_autoptr (Rig) rig = new_rig (setup, "mode=measure");
  Shot before = { 0 };

  for (gint n = 0; n < 18; n++) {
    const Shot place = shaken (n, 16), shot = { place.x, place.y, .is_boxed = TRUE };

    push_shot (rig, shot);
    expect_motion (pull_report (rig), n > 0 ? before : shot, shot, 0.3, 0.3);
    before = shot;
  }
}

/* Plays a whole clip, and gives where the scene's centre is in each result. */
static void
play (const Setup *setup, const gchar *settings, const Shot *shots, gint count, Shot *seen)
{
  g_autoptr (Rig) rig = new_rig (setup, settings);

  for (gint n = 0; n < count; n++)
    push_shot (rig, shots[n]);
  rig_push_eos (rig);
  for (gint n = 0; n < count; n++) {
    const Report report = pull_report (rig);

    seen[n] = find_in_result (&report, shots[n]);
  }
}

static gdouble
sum_shake (const Shot *path, gint count)
{
  gdouble sum = 0;

  for (gint n = 2; n < count; n++) {
    sum += hypot (path[n].x - 2 * path[n - 1].x + path[n - 2].x,
        path[n].y - 2 * path[n - 1].y + path[n - 2].y);
  }
  return sum;
}

static void
test_smooths (const Setup *setup)
{
  Shot shots[20], seen[G_N_ELEMENTS (shots)];
  const gint count = G_N_ELEMENTS (shots);

  for (gint n = 0; n < count; n++) {
    shots[n] = shaken (n, 5);
    shots[n].x += n;
  }
  play (setup, "", shots, count, seen);
  g_assert_cmpfloat (sum_shake (seen, count), <, sum_shake (shots, count) / 50);
  play (setup, "look-ahead=0", shots, count, seen);
  g_assert_cmpfloat (sum_shake (seen, count), <, sum_shake (shots, count) / 5);
}

/* A pan with a black frame in it, and a cut to a still camera. Nothing needs correcting. */
static void
test_keeps_intended_motion (const Setup *setup)
{
  Shot shots[22], seen[G_N_ELEMENTS (shots)];
  const gint count = G_N_ELEMENTS (shots);

  for (gint n = 0; n < count; n++)
    shots[n] = n < 16 ? (Shot){ 3 * n, -n, .dimming = n == 10 } : (Shot){ .scene = 1 };
  play (setup, "zoom=1.2", shots, count, seen);
  for (gint n = 0; n < count; n++) {
    g_assert_cmpfloat_with_epsilon (seen[n].x, (WIDTH - 1) / 2.0 + 1.2 * shots[n].x, 0.2);
    g_assert_cmpfloat_with_epsilon (seen[n].y, (HEIGHT - 1) / 2.0 + 1.2 * shots[n].y, 0.2);
  }
}

/* Only the noise, which differs for each scene, says how a horizon or a fence moves along itself.
 */
static void
test_keeps_lines_still (const Setup *setup)
{
  Shot shots[20], seen[G_N_ELEMENTS (shots)];
  const gint count = G_N_ELEMENTS (shots);

  for (gint is_fence = 0; is_fence < 2; is_fence++) {
    for (gint n = 0; n < count; n++)
      shots[n] = (Shot){ .noise = 0.01, .scene = n, .is_horizon = !is_fence, .is_fence = is_fence };
    play (setup, "", shots, count, seen);
    for (gint n = 0; n < count; n++)
      g_assert_cmpfloat (hypot (seen[n].x - (WIDTH - 1) / 2.0, seen[n].y - (HEIGHT - 1) / 2.0), <,
          is_fence ? 0.2 : 2);
  }
}

/* The scene bends so that nothing can be measured, while the view is far from its place of rest. */
static void
test_glides_through_a_muddle (const Setup *setup)
{
  Shot shots[8], seen[G_N_ELEMENTS (shots)];
  const gint count = G_N_ELEMENTS (shots);

  for (gint n = 0; n < count; n++)
    shots[n] = (Shot){ n > 3 ? 10 : 0, .noise = 0.02, .sway = n > 5 ? 7 : 0 };
  play (setup, "look-ahead=0", shots, count, seen);
  g_assert_cmpfloat_with_epsilon (seen[6].x, seen[5].x, 3);
}

/* The last jolt of a clip must not be taken for the start of a pan. */
static void
test_ends_at_rest (const Setup *setup)
{
  const Shot shots[] = { { 4 }, { -4 }, { 0 }, { 0 }, { -4 }, { 4 } };
  Shot seen[G_N_ELEMENTS (shots)];

  play (setup, "", shots, G_N_ELEMENTS (shots), seen);
  for (gsize n = 0; n < G_N_ELEMENTS (shots); n++)
    g_assert_cmpfloat_with_epsilon (seen[n].x, (WIDTH - 1) / 2.0, 0.2);
}

/* The shake is far more than the zoom has room for. */
static void
test_shows_no_border (const Setup *setup)
{
  static const gchar *const settings[] = { "look-ahead=0", "look-ahead=3", "mode=lock" };

  for (gsize i = 0; i < G_N_ELEMENTS (settings); i++) {
    g_autoptr (Rig) rig = new_rig (setup, "zoom=1.05 border-mode=constant");

    rig_set (rig, "filter", settings[i]);
    for (gint n = 0; n < 6; n++)
      push_shot (rig, shaken (n, 20));
    rig_push_eos (rig);
    for (gint n = 0; n < 6; n++) {
      const Report report = pull_report (rig);

      for (gint corner = 0; corner < 4; corner++) {
        gdouble x = corner % 2 * WIDTH - 0.5, y = (corner > 1) * HEIGHT - 0.5;

        transform (report.matrix, &x, &y);
        expect (fabs (x + 0.5 - WIDTH / 2.0) > WIDTH / 2.0 - 0.5 &&
                fabs (y + 0.5 - HEIGHT / 2.0) > HEIGHT / 2.0 - 0.5,
            "%s: the frame's corner shows at %g, %g", settings[i], x, y);
      }
    }
  }
}

/* The picture drifts, fades, and is lost for a frame. The clip starts black. */
static void
test_locks (const Setup *setup)
{
  g_autoptr (Rig) rig = new_rig (setup, "mode=lock border-value=1");

  for (gint n = -1; n < 16; n++) {
    const Shot shot = { 2.13 * n, -0.71 * n, 0.1 * n, n < 0 || n == 5 ? 0 : 0.02,
      n < 0 || n == 5 ? 1 : n / 32.0 };
    g_autoptr (Frame) input = film (shot, "GRAY16_LE");
    g_autoptr (Frame) output = rig_filter (rig, input);
    const Report report = take_report (rig);

    if (shot.dimming < 1)
      expect_motion (report, (Shot){ 0 }, shot, 0.1, 0.05);
    if (output && n > 2)
      g_assert_cmpfloat (*frame_at (output, 0, WIDTH - 1, 80), ==, G_MAXUINT16);
  }
}

/* Something else fills the picture for three frames, while the drift goes on. */
static void
test_locks_again_when_uncovered (const Setup *setup)
{
  g_autoptr (Rig) rig = new_rig (setup, "mode=lock");

  for (gint n = 0; n < 11; n++) {
    const Shot shot = n >= 6 && n < 9 ? (Shot){ .scene = 1 } : (Shot){ 2 * n, n };

    push_shot (rig, shot);

    const Report report = pull_report (rig);
    if (shot.scene == 0)
      expect_motion (report, (Shot){ 0 }, shot, 0.1, 0.05);
    else
      g_assert_cmpfloat (report.x, >, 9);
  }
}

/* Past 14 degrees the warp takes its other way. */
static void
test_turns_back (const Setup *setup)
{
  g_autoptr (Rig) rig = new_rig (setup, "mode=lock");
  g_autoptr (Frame) first = film ((Shot){ 0 }, "GRAY8");

  for (gint n = 0; n < 8; n++) {
    g_autoptr (Frame) input = film ((Shot){ 0.7 * n, 0.4 * n, 2.5 * n }, "GRAY8");
    g_autoptr (Frame) output = rig_filter (rig, input);
    gdouble worst = output ? 0 : INFINITY;

    for (gint y = 40; output && y < HEIGHT - 40; y++) {
      for (gint x = 40; x < WIDTH - 40; x++)
        worst = fmax (worst, fabsf (*frame_at (output, 0, x, y) - *frame_at (first, 0, x, y)));
    }
    g_assert_cmpfloat (worst, <=, 3);
  }
}

/* A curved surface, which a cubic enlarges exactly. Linear interpolation would not. */
static gdouble
ramp (const Frame *frame, gint index, gint column, gint row, gdouble zoom)
{
  const Component *plane = &frame->components[index];
  const gboolean cosited = frame->info.chroma_site & GST_VIDEO_CHROMA_SITE_H_COSITED;
  const gdouble x = (column << plane->shift_x) + (cosited ? 0 : plane->shift_x / 2.0);
  const gdouble y = (row << plane->shift_y) + plane->shift_y / 2.0;
  const gdouble u = (x - 15.5) / 32 / zoom, v = (y - 15.5) / 32 / zoom;
  const gdouble level = (index % 2 ? -0.6 : 0.6) * u + 0.3 * v + 0.2 * u * u;

  if (index == FRAME_EXTRA)
    return plane->top * (frame->has_alpha ? 0.8 + 0.2 * u : 1);
  return plane->black + plane->range * (level + (frame->is_yuv && index > 0 ? 0 : 0.47));
}

static void
check_zoom (Rig *rig, const gchar *format)
{
  g_autoptr (Frame) input = frame_new (format, 32, 32);
  const gint n_components = input->n_colours + input->has_alpha;

  for (gint c = 0; c < n_components; c++) {
    const Component *plane = &input->components[c];

    for (gint i = 0; i < plane->width * plane->height; i++) {
      const gdouble code = ramp (input, c, i % plane->width, i / plane->width, 1);

      plane->codes[i] = (gfloat) (input->is_float ? code : rint (code));
    }
  }

  g_autoptr (Frame) output = rig_filter (rig, input);
  expect (output != NULL, "%s fails", format);
  for (gint c = 0; output && c < n_components; c++) {
    const Component *plane = &output->components[c];
    gdouble worst = 0;

    for (gint i = 0; i < plane->width * plane->height; i++) {
      worst = fmax (
          worst, fabs (plane->codes[i] - ramp (input, c, i % plane->width, i / plane->width, 2)));
    }
    expect (worst <= (input->is_float ? 1e-5 : 1.25), "component %d of %s is off by %g", c, format,
        worst);
  }
}

static void
test_formats (const Setup *setup)
{
  g_autoptr (Rig) zoomed = new_rig (setup, "look-ahead=0 zoom=2");
  g_autoptr (Rig) still = new_rig (setup, "look-ahead=0 zoom=1");

  for (const gchar *const *format = frame_formats; *format; format++) {
    g_autoptr (Frame) input = frame_new_random (*format, 45, 37, 1);

    for (gint n = 0; n < 2; n++) {
      g_autoptr (Frame) output = rig_filter (still, input);

      expect_same_frame (output, input, 0);
    }
    check_zoom (zoomed, *format);
  }
  check_zoom (zoomed, "I420_10LE,chroma-site=mpeg2");
  check_zoom (zoomed, "I420_10LE,chroma-site=jpeg");
  check_zoom (zoomed, "I420_10LE,interlace-mode=interleaved");
}

/* Each view is enlarged about its own centre. */
static void
test_stereo (const Setup *setup)
{
  g_autoptr (Rig) rig = new_rig (setup, "look-ahead=0 zoom=2");
  g_autoptr (Frame) input = frame_new ("GRAY8,multiview-mode=side-by-side", 64, 8);

  for (gint i = 0; i < 64 * 8; i++)
    input->components->codes[i] = (gfloat) (i % 32 * 8);

  g_autoptr (Frame) output = rig_filter (rig, input);
  g_assert_nonnull (output);
  for (gint x = 0; output && x < 64; x++)
    g_assert_cmpfloat (*frame_at (output, 0, x, 4), ==, 62 + x % 32 * 4);
}

static void
test_odd_frames (const Setup *setup)
{
  static const gint sizes[][2] = { { 1, 1 }, { 2, 300 }, { 700, 3 }, { 33, 31 } };
  g_autoptr (Rig) rig = new_rig (setup, "look-ahead=0");

  for (guint n = 0; n < 3 * G_N_ELEMENTS (sizes); n++) {
    g_autoptr (Frame) input = frame_new_random ("FLOAT1", sizes[n / 3][0], sizes[n / 3][1], n);

    if (n % 3 == 1)
      input->components->codes[0] = NAN;

    g_autoptr (Frame) output = rig_filter (rig, input);
    expect (output && (n % 3 == 1 || isfinite (output->components->codes[0])), "frame %u", n);
  }
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_backends ("measures", test_measures);
  setup_add_backends ("measures-slow-drift", test_measures_slow_drift);
  setup_add_backends ("wide-pixels", test_wide_pixels);
  setup_add_backends ("is-not-dragged", test_is_not_dragged);
  setup_add_backends ("sees-past-bars", test_sees_past_bars);
  setup_add_backends ("smooths", test_smooths);
  setup_add_backends ("keeps-intended-motion", test_keeps_intended_motion);
  setup_add_backends ("keeps-lines-still", test_keeps_lines_still);
  setup_add_backends ("glides-through-a-muddle", test_glides_through_a_muddle);
  setup_add_backends ("ends-at-rest", test_ends_at_rest);
  setup_add_backends ("shows-no-border", test_shows_no_border);
  setup_add_backends ("locks", test_locks);
  setup_add_backends ("locks-again-when-uncovered", test_locks_again_when_uncovered);
  setup_add_backends ("turns-back", test_turns_back);
  setup_add_backends ("formats", test_formats);
  setup_add_backends ("stereo", test_stereo);
  setup_add_backends ("odd-frames", test_odd_frames);
  return setup_run ();
}
