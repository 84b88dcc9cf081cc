/* How cufftstabilize holds buffers, and what becomes of their metas. */
#include "tests/jobs/shots.h"

#include <sys/mman.h>
#include <unistd.h>

#ifdef HAVE_GST_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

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

/* With no rate in its caps. */
static void
push_timed (Rig *rig, Shot shot, GstClockTime time, GstClockTime duration)
{
  g_autoptr (Frame) frame = film (shot, "GRAY8");
  g_autoptr (GstCaps) caps = gst_caps_copy (frame->caps);
  GstBuffer *buffer = frame_to_buffer (frame, STRIDES_DEFAULT);

  GST_BUFFER_PTS (buffer) = time;
  GST_BUFFER_DURATION (buffer) = duration;
  gst_caps_set_simple (caps, "framerate", GST_TYPE_FRACTION, 0, 1, NULL);
  rig_push_buffer (rig, caps, buffer);
}

static void
test_counts_a_long_frame_once (const Setup *setup)
{
  g_autoptr (Rig) rig = new_rig (setup, "look-ahead=3");
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  GstClockTime latency = GST_CLOCK_TIME_NONE;

  rig_set (rig, "in", "min-latency=0");
  push_timed (rig, (Shot){ 0 }, 0, GST_SECOND);
  for (gint n = 0; n < 3; n++)
    push_timed (rig, (Shot){ 0 }, GST_SECOND + n * GST_MSECOND, GST_MSECOND);

  g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");
  g_assert_nonnull (sample);
  if (gst_element_query (rig_element (rig, "filter"), query))
    gst_query_parse_latency (query, NULL, &latency, NULL);
  g_assert_cmpuint (latency, ==, GST_SECOND + 2 * GST_MSECOND);
}

/* Smoothing is in seconds, whether durations or only timestamps tell the rate. */
static void
test_finds_the_rate (const Setup *setup)
{
  g_autoptr (Rig) told = new_rig (setup, "look-ahead=2");
  g_autoptr (Rig) untold = new_rig (setup, "look-ahead=2");

  for (gint n = 0; n < 6; n++) {
    push_timed (told, shaken (n, 8), n * GST_SECOND / 4, GST_SECOND / 4);
    push_timed (untold, shaken (n, 8), n * GST_SECOND / 4, GST_CLOCK_TIME_NONE);
  }
  for (gint n = 0; n < 4; n++) {
    g_autoptr (GstSample) wanted = rig_pull_sample (told, "out");
    g_autoptr (GstSample) got = rig_pull_sample (untold, "out");
    g_autoptr (Frame) picture = frame_new_from_sample (wanted);
    g_autoptr (Frame) frame = frame_new_from_sample (got);

    if (expect (picture != NULL, "frame %d is missing", n))
      expect_same_frame (frame, picture, 0);
  }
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
  g_autoptr (GstSample) first = rig_pull_sample (rig, "out");
  g_assert_nonnull (first);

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
  setup_add_backends ("holds-frames", test_holds_frames);
  setup_add_backends ("counts-a-long-frame-once", test_counts_a_long_frame_once);
  setup_add_backends ("finds-the-rate", test_finds_the_rate);
  setup_add_backends ("lets-go-of-parent-buffers", test_lets_go_of_parent_buffers);
  setup_add_backends ("moves-boxes", test_moves_boxes);
  setup_add_backends ("crops", test_crops);
  g_test_add_func ("/cpu/refuses-too-long-a-history", test_refuses_too_long_a_history);
  return setup_run ();
}
