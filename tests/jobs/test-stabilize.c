/* cufftstabilize on a drawn scene, which a camera films along a known path. */
#include "tests/support/support.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef HAVE_GST_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#define WIDTH 256
#define HEIGHT 160
#define DEGREES (G_PI / 180)

/* One frame. The scene is turned anticlockwise about the centre, and then moved. */
typedef struct {
  gdouble x, y, angle;
  gdouble noise, dimming;
  guint32 scene;
  gboolean has_subject, has_graphics; /* neither moves with the scene */
  gboolean has_wide_pixels;           /* twice as wide as high */
} Shot;

typedef struct {
  gdouble x, y, angle, confidence;
  gdouble matrix[9];
} Report;

static gdouble
hash (guint32 x, guint32 y, guint32 seed)
{
  guint32 bits = x * 0x9E3779B1U + y * 0x85EBCA77U + seed * 0xC2B2AE3DU;

  bits = (bits ^ bits >> 15) * 0x2C1B3C6DU;
  bits = (bits ^ bits >> 12) * 0x297A2D39U;
  return (bits >> 8) / (gdouble) (1 << 24) - 0.5;
}

/* Random levels at whole positions, joined smoothly. */
static gdouble
blotches (gdouble x, gdouble y, guint32 seed)
{
  const guint32 i = (guint32) (x + 1000), j = (guint32) (y + 1000);
  const gdouble u = x + 1000 - i, v = y + 1000 - j;
  const gdouble right = u * u * (3 - 2 * u), down = v * v * (3 - 2 * v);

  return (1 - down) * ((1 - right) * hash (i, j, seed) + right * hash (i + 1, j, seed)) +
      down * ((1 - right) * hash (i, j + 1, seed) + right * hash (i + 1, j + 1, seed));
}

static gdouble
scene (gdouble x, gdouble y, guint32 seed)
{
  return 0.5 + 0.4 * blotches (x / 17, y / 17, seed) + 0.25 * blotches (x / 4.3, y / 4.3, seed + 9);
}

static Frame *
film (Shot shot, const gchar *format)
{
  const gdouble cosine = cos (shot.angle * DEGREES), sine = sin (shot.angle * DEGREES);
  const guint32 seed = (guint32) (1000 * fabs (shot.x + 2 * shot.y));
  Frame *frame = frame_new (format, WIDTH, HEIGHT);

  for (gint i = 0; i < WIDTH * HEIGHT; i++) {
    const gint column = i % WIDTH, row = i / WIDTH;
    const gdouble x = (column - (WIDTH - 1) / 2.0 - shot.x) * (shot.has_wide_pixels ? 2 : 1);
    const gdouble y = row - (HEIGHT - 1) / 2.0 - shot.y;
    gdouble level = scene (cosine * x - sine * y, sine * x + cosine * y, shot.scene);

    if (shot.has_subject && column > 70 && column < 180 && row > 35)
      level = 1.5 * scene (column, row, 77) - 0.25;
    level = level * (1 - shot.dimming) + shot.noise * sqrt (12) * hash (column, row, seed + 99);
    if (shot.has_graphics && (row < 18 || row >= HEIGHT - 18))
      level = 0;
    if (shot.has_graphics && row > 25 && row < 45 && column > 190 && column % 7 < 3)
      level = 1;
    level = CLAMP (level, 0, 1);
    frame->components->codes[i] =
        (gfloat) (frame->is_float ? level : rint (level * frame->components->top));
  }
  return frame;
}

static Shot
shaken (gint n, gdouble size)
{
  return (Shot){ size * hash (n, 1, 0), size * hash (n, 2, 0), size / 8 * hash (n, 3, 0) };
}

static Rig *
new_rig (const Setup *setup, const gchar *settings)
{
  return rig_new (
      "cufftstabilize name=filter backend=%s post-messages=true %s", setup->backend, settings);
}

static void
push_shot (Rig *rig, Shot shot)
{
  g_autoptr (Frame) frame = film (shot, "GRAY8");

  rig_push (rig, frame);
}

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
  for (gint has_subject = 0; has_subject < 2; has_subject++) {
    g_autoptr (Rig) rig = new_rig (setup, "mode=measure");

    for (gint n = 0; n < 5; n++) {
      Shot shot = shaken (n, 16);

      shot.has_subject = has_subject;
      shot.has_graphics = !has_subject;
      push_shot (rig, shot);
      expect_motion (pull_report (rig), shaken (MAX (n - 1, 0), 16), shaken (n, 16), 0.15, 0.1);
    }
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

/* A camera with one buffer, which it overwrites. New caps and the end each let all frames out. */
static void
test_holds_frames (const Setup *setup)
{
  g_autoptr (Rig) rig = new_rig (setup, "look-ahead=3");
  g_autoptr (Frame) like = frame_new ("GRAY8", 8, 6);
  g_autoptr (Frame) other = frame_new ("GRAY8", 12, 6);
  g_autoptr (GstBuffer) only = frame_to_buffer (like, STRIDES_DEFAULT);
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  GstClockTime latency = GST_CLOCK_TIME_NONE;

  rig_set (rig, "in", "min-latency=0");
  for (gint n = 0; n < 5; n++) {
    gst_buffer_memset (only, 0, 10 * n, gst_buffer_get_size (only));
    GST_BUFFER_PTS (only) = n * RIG_FRAME_DURATION;
    rig_push_buffer (rig, like->caps, gst_buffer_ref (only));
    for (gint i = 0; i < 60000 && !gst_buffer_is_writable (only); i++)
      g_usleep (1000);
    if (!expect (gst_buffer_is_writable (only), "the buffer was kept"))
      return;
  }
  rig->n_pushed = 5;
  rig_push (rig, other);
  rig_push_eos (rig);
  for (guint n = 0; n < 6; n++) {
    g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");
    g_autoptr (Frame) output = frame_new_from_sample (sample);

    if (!expect (output != NULL, "frame %u is missing", n))
      return;
    g_assert_cmpuint (GST_BUFFER_PTS (gst_sample_get_buffer (sample)), ==, n * RIG_FRAME_DURATION);
    g_assert_cmpfloat (output->components->codes[0], ==, n % 5 * 10);
  }
  g_assert_true (rig_wait_for_eos (rig));
  if (gst_element_query (rig_element (rig, "filter"), query))
    gst_query_parse_latency (query, NULL, &latency, NULL);
  g_assert_cmpuint (latency, ==, 3 * RIG_FRAME_DURATION);
}

/* Such a meta would keep a buffer from its pool, and the source waiting for that. */
static void
test_lets_go_of_parent_buffers (const Setup *setup)
{
  g_autoptr (Frame) frame = frame_new ("GRAY8", 8, 6);

  for (gint ahead = 0; ahead < 2 && require_gstreamer (20, 4); ahead++) {
    g_autoptr (Rig) rig = new_rig (setup, ahead ? "look-ahead=1" : "look-ahead=0");
    g_autoptr (GstBuffer) parent = gst_buffer_new ();
    GstBuffer *buffer = frame_to_buffer (frame, STRIDES_DEFAULT);

    gst_buffer_add_parent_buffer_meta (buffer, parent);
    rig_push_buffer (rig, frame->caps, buffer);
    for (gint i = 0; i < 20000 && !gst_buffer_is_writable (parent); i++)
      g_usleep (1000);
    expect (gst_buffer_is_writable (parent), "look-ahead=%d keeps it", ahead);
  }
}

static const GstVideoRectangle face = { 40, 30, 30, 24 };

/* The second frame of a clip, with a white face that @mark has put in its metas. Expects @find to
 * give just that face's bounds afterwards. */
static void
check_box (const Setup *setup, void (*mark) (GstBuffer *), GstVideoRectangle (*find) (GstBuffer *))
{
  g_autoptr (Rig) rig = new_rig (setup, "look-ahead=2");
  g_autoptr (Frame) input = film ((Shot){ 5, -4, 1, .dimming = 0.5 }, "GRAY8");
  gint left = WIDTH, top = HEIGHT, right = 0, bottom = 0;

  for (gint i = 0; i < face.w * face.h; i++)
    *frame_at (input, 0, face.x + i % face.w, face.y + i / face.w) = 255;

  GstBuffer *buffer = frame_to_buffer (input, STRIDES_ALIGNED);
  mark (buffer);
  push_shot (rig, (Shot){ 0 });
  rig_push_buffer (rig, input->caps, buffer);
  push_shot (rig, (Shot){ 0 });
  rig_push_eos (rig);
  pull_report (rig);

  g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");
  g_autoptr (Frame) output = frame_new_from_sample (sample);
  if (!expect (output != NULL, "the frame is missing"))
    return;
  for (gint i = 0; i < WIDTH * HEIGHT; i++) {
    if (output->components->codes[i] > 160) {
      left = MIN (left, i % WIDTH);
      top = MIN (top, i / WIDTH);
      right = MAX (right, i % WIDTH + 1);
      bottom = MAX (bottom, i / WIDTH + 1);
    }
  }

  const GstVideoRectangle box = find (gst_sample_get_buffer (sample));
  const gint gaps[] = { left - box.x, top - box.y, box.x + box.w - right, box.y + box.h - bottom };
  for (gsize i = 0; i < G_N_ELEMENTS (gaps); i++)
    expect (gaps[i] >= 0 && gaps[i] <= 1, "side %zu is %d from the face", i, gaps[i]);
}

static void
mark_region (GstBuffer *buffer)
{
  gst_buffer_add_video_region_of_interest_meta (buffer, "face", face.x, face.y, face.w, face.h);
}

static GstVideoRectangle
find_region (GstBuffer *buffer)
{
  const GstVideoRegionOfInterestMeta *roi = gst_buffer_get_video_region_of_interest_meta (buffer);

  return roi ? (GstVideoRectangle){ (gint) roi->x, (gint) roi->y, (gint) roi->w, (gint) roi->h }
             : (GstVideoRectangle){ 0 };
}

#if defined(HAVE_GST_ANALYTICS) && GST_CHECK_VERSION(1, 26, 0)
static void
mark_analytics (GstBuffer *buffer)
{
  GstAnalyticsRelationMeta *meta = gst_buffer_add_analytics_relation_meta (buffer);
  GstBuffer *pixels = gst_buffer_new_memdup ("\1\1\1\1", 4);
  GstAnalyticsMtd added;
  guint id = 1;

  gst_buffer_add_video_meta (pixels, 0, GST_VIDEO_FORMAT_GRAY8, 4, 1);
  gst_analytics_relation_meta_add_od_mtd (
      meta, g_quark_from_string ("face"), face.x, face.y, face.w, face.h, 1, &added);
  gst_analytics_relation_meta_add_segmentation_mtd (
      meta, pixels, GST_SEGMENTATION_TYPE_INSTANCE, 1, &id, face.x, face.y, face.w, face.h, &added);
}

/* Expects the mask to be in the same place. */
static GstVideoRectangle
find_analytics (GstBuffer *buffer)
{
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (buffer);
  GstVideoRectangle box = { 0 }, bounds = { 0 };
  GstAnalyticsMtd object, mask;
  gfloat confidence;

  if (meta && gst_analytics_relation_meta_get_od_mtd (meta, 0, &object) &&
      gst_analytics_relation_meta_get_mtd (meta, 1, GST_ANALYTICS_MTD_TYPE_ANY, &mask)) {
    gst_analytics_od_mtd_get_location (&object, &box.x, &box.y, &box.w, &box.h, &confidence);
    gst_buffer_unref (gst_analytics_segmentation_mtd_get_mask (
        &mask, &bounds.x, &bounds.y, (guint *) &bounds.w, (guint *) &bounds.h));
  }
  g_assert_cmpmem (&bounds, sizeof bounds, &box, sizeof box);
  return box;
}

/* The frame is at rest, so the bounds stay. */
static void
check_oriented_box (const Setup *setup)
{
  g_autoptr (Rig) rig = new_rig (setup, "look-ahead=0 zoom=1");
  g_autoptr (Frame) input = film ((Shot){ 0 }, "GRAY8");
  GstBuffer *buffer = frame_to_buffer (input, STRIDES_DEFAULT);
  GstVideoRectangle before, after = { 0 };
  GstAnalyticsMtd object;

  gst_analytics_relation_meta_add_oriented_od_mtd (gst_buffer_add_analytics_relation_meta (buffer),
      g_quark_from_string ("face"), face.x, face.y, face.w, face.h, 0.5f, 1, &object);
  gst_analytics_od_mtd_get_location (&object, &before.x, &before.y, &before.w, &before.h, NULL);
  rig_push_buffer (rig, input->caps, buffer);

  g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");
  if (sample &&
      gst_analytics_relation_meta_get_od_mtd (
          gst_buffer_get_analytics_relation_meta (gst_sample_get_buffer (sample)), 0, &object))
    gst_analytics_od_mtd_get_location (&object, &after.x, &after.y, &after.w, &after.h, NULL);
  g_assert_cmpmem (&after, sizeof after, &before, sizeof before);
}
#endif

static void
test_moves_boxes (const Setup *setup)
{
  check_box (setup, mark_region, find_region);
#if defined(HAVE_GST_ANALYTICS) && GST_CHECK_VERSION(1, 26, 0)
  check_box (setup, mark_analytics, find_analytics);
  check_oriented_box (setup);
#endif
}

/* @picture amid noise, at @corner from the top and the left. Its region is in the caps' frame. */
static void
push_cropped (Rig *rig, const Frame *picture, gint corner, gboolean caps_of_crop)
{
  g_autoptr (Frame) whole =
      frame_new_random ("GRAY8", WIDTH + 2 * corner, HEIGHT + 2 * corner, rig->n_pushed);
  const gint place = caps_of_crop ? 0 : corner;

  for (gint y = 0; y < HEIGHT; y++)
    memcpy (frame_at (whole, 0, corner, corner + y), frame_at (picture, 0, 0, y),
        WIDTH * sizeof (gfloat));

  GstBuffer *buffer = frame_to_buffer (whole, STRIDES_ALIGNED);
  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (buffer);
  crop->x = crop->y = corner;
  crop->width = WIDTH;
  crop->height = HEIGHT;
  gst_buffer_add_video_region_of_interest_meta (
      buffer, "face", place + face.x, place + face.y, face.w, face.h);
  rig_push_buffer (rig, caps_of_crop ? picture->caps : whole->caps, buffer);
}

/* The picture and its region come out as they would alone. */
static void
check_crop (const Setup *setup, gboolean caps_of_crop)
{
  g_autoptr (Rig) alone = new_rig (setup, "look-ahead=1");
  g_autoptr (Rig) cropped = new_rig (setup, "look-ahead=1");
  const gint corner = 10, place = caps_of_crop ? 0 : corner;

  for (gint n = 0; n < 4; n++) {
    g_autoptr (Frame) picture = film (shaken (n, 8), "GRAY8");

    push_cropped (alone, picture, 0, TRUE);
    push_cropped (cropped, picture, corner, caps_of_crop);
  }
  for (gint n = 0; n < 3; n++) {
    g_autoptr (GstSample) wanted = rig_pull_sample (alone, "out");
    g_autoptr (GstSample) got = rig_pull_sample (cropped, "out");
    g_autoptr (Frame) picture = frame_new_from_sample (wanted);
    g_autoptr (Frame) frame = frame_new_from_sample (got);
    gfloat worst = 0;

    if (!expect (picture && frame, "frame %d is missing", n))
      return;
    for (gint i = 0; i < WIDTH * HEIGHT; i++) {
      worst = fmaxf (worst,
          fabsf (picture->components->codes[i] -
              *frame_at (frame, 0, place + i % WIDTH, place + i / WIDTH)));
    }
    g_assert_cmpfloat (worst, <=, 1);

    const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (gst_sample_get_buffer (got));
    const GstVideoRectangle box = find_region (gst_sample_get_buffer (got));
    const GstVideoRectangle box_alone = find_region (gst_sample_get_buffer (wanted));
    g_assert_cmpint (crop ? crop->x : 0, ==, place);
    g_assert_cmpint (box.x, ==, place + box_alone.x);
    g_assert_cmpint (box.y, ==, place + box_alone.y);
  }
}

static void
test_crops (const Setup *setup)
{
  check_crop (setup, FALSE);
  check_crop (setup, TRUE);
}

/* The frame's pages are never touched. */
static void
test_refuses_too_long_a_history (void)
{
  const gsize size = (gsize) 16384 * 16384 * 3 * sizeof (gfloat);

  if ((gdouble) sysconf (_SC_PHYS_PAGES) * (gdouble) sysconf (_SC_PAGESIZE) > 100.0 * size) {
    g_test_skip ("this machine has room for it");
    return;
  }

  gpointer pixels = mmap (NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  g_autoptr (GstCaps) caps = gst_caps_from_string (
      "video/x-cufft-float,channels=3,width=16384,height=16384,framerate=25/1");
  g_autoptr (Rig) rig = rig_new ("cufftstabilize backend=cpu look-ahead=120");

  if (!expect (pixels != MAP_FAILED, "there is no room for the frame"))
    return;
  rig_push_buffer (rig, caps,
      gst_buffer_new_wrapped_full (GST_MEMORY_FLAG_READONLY, pixels, size, 0, size, NULL, NULL));

  g_autofree gchar *error = rig_take_error (rig, RIG_TIMEOUT);
  expect_mention (error, "shorter look-ahead");
  munmap (pixels, size);
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_backends ("measures", test_measures);
  setup_add_backends ("wide-pixels", test_wide_pixels);
  setup_add_backends ("is-not-dragged", test_is_not_dragged);
  setup_add_backends ("smooths", test_smooths);
  setup_add_backends ("keeps-intended-motion", test_keeps_intended_motion);
  setup_add_backends ("ends-at-rest", test_ends_at_rest);
  setup_add_backends ("shows-no-border", test_shows_no_border);
  setup_add_backends ("locks", test_locks);
  setup_add_backends ("turns-back", test_turns_back);
  setup_add_backends ("formats", test_formats);
  setup_add_backends ("stereo", test_stereo);
  setup_add_backends ("odd-frames", test_odd_frames);
  setup_add_backends ("holds-frames", test_holds_frames);
  setup_add_backends ("lets-go-of-parent-buffers", test_lets_go_of_parent_buffers);
  setup_add_backends ("moves-boxes", test_moves_boxes);
  setup_add_backends ("crops", test_crops);
  g_test_add_func ("/cpu/refuses-too-long-a-history", test_refuses_too_long_a_history);
  return setup_run ();
}
