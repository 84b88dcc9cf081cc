/* Where cufftregion's regions come from, and what becomes of the buffers. */
#include "tests/jobs/region-model.h"

#include <math.h>

#ifdef HAVE_GST_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#define BLUR "shape=disc radius=5"

typedef struct {
  Rig *rig;
  Frame *input, *filtered;
} Scene;

static Scene
scene_start (const Setup *setup, const gchar *settings)
{
  g_autoptr (Rig) whole = setup_new_convolve (setup, BLUR);
  Frame *input = frame_new_random ("NV12", 320, 240, 1);

  return (
      Scene){ rig_new ("cufftregion name=filter backend=%s " BLUR " %s", setup->backend, settings),
    input, rig_filter (whole, input) };
}

static void
scene_end (Scene *scene)
{
  rig_free (scene->rig);
  frame_free (scene->input);
  g_clear_pointer (&scene->filtered, frame_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Scene, scene_end)

static GstBuffer *
plain (const Scene *scene)
{
  return frame_to_buffer (scene->input, STRIDES_DEFAULT);
}

static GstBuffer *
mark (GstBuffer *buffer, const gchar *type, Box box)
{
  gst_buffer_add_video_region_of_interest_meta (buffer, type, box.x, box.y, box.width, box.height);
  return buffer;
}

/* Takes @buffer. */
static gboolean
expect_boxes (Scene *scene, GstBuffer *buffer, const Box *boxes, gsize n_boxes)
{
  const guint n_metas = gst_buffer_get_n_meta (buffer, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);

  rig_push_buffer (scene->rig, scene->input->caps, buffer);

  g_autoptr (GstSample) sample = rig_pull_sample (scene->rig, "out");
  g_autoptr (Frame) output = frame_new_from_sample (sample);
  return expect (
             expect_blended (output, scene->input, scene->filtered, &(Regions){ boxes, n_boxes }),
             "... in frame %" G_GUINT64_FORMAT, scene->rig->n_pushed) &&
      expect (gst_buffer_get_n_meta (gst_sample_get_buffer (sample),
                  GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) == n_metas,
          "metas were lost");
}

static const Box face = { 31, 21, 40, 50 }, plate = { -9, 200, 70, 21 }, logo = { 280, 8, 30, 30 };

static GstBuffer *
mark_both (const Scene *scene)
{
  return mark (mark (plain (scene), "face", face), "number plate", plate);
}

static void
test_metas (const Setup *setup)
{
  g_auto (Scene) scene = scene_start (setup, "regions=\"280 8 30 30\"");
  g_autoptr (GstBuffer) shared = mark_both (&scene);

  expect_boxes (&scene, mark_both (&scene), BOXES (face, plate, logo));
  GST_BUFFER_PTS (shared) = RIG_FRAME_DURATION;
  expect_boxes (&scene, gst_buffer_ref (shared), BOXES (face, plate, logo));
  g_assert_cmpuint (rig_count (scene.rig, "filter", "regions"), ==, 6);

  rig_set (scene.rig, "filter", "roi-types='car, Number Plate '");
  expect_boxes (&scene, mark_both (&scene), BOXES (plate, logo));
  rig_set (scene.rig, "filter", "roi-types=");
  expect_boxes (&scene, mark_both (&scene), BOXES (logo));
  g_object_set (rig_element (scene.rig, "filter"), "roi-types", NULL, "regions", NULL, NULL);
  expect_boxes (
      &scene, mark (plain (&scene), NULL, (Box){ 300, 9, -1, -1 }), BOXES ({ 300, 9, 999, 999 }));
  expect_boxes (&scene, mark (plain (&scene), "face", (Box){ 9, 9, 0, 50 }), NULL, 0);
}

static void
test_analytics (const Setup *setup)
{
#ifdef HAVE_GST_ANALYTICS
  g_auto (Scene) scene = scene_start (setup, "roi-types=face,plate");
  GstBuffer *buffer = plain (&scene);
  GstAnalyticsRelationMeta *meta = gst_buffer_add_analytics_relation_meta (buffer);
  const Box boxes[] = { face, plate, logo };
  const gchar *const types[] = { "face", "plate", "logo" };

  for (gsize i = 0; i < G_N_ELEMENTS (boxes); i++) {
    GstAnalyticsMtd added;

    gst_analytics_relation_meta_add_one_cls_mtd (meta, 1, g_quark_from_string ("face"), &added);
    gst_analytics_relation_meta_add_od_mtd (meta, g_quark_from_string (types[i]), boxes[i].x,
        boxes[i].y, boxes[i].width, boxes[i].height, 1, &added);
  }
  expect_boxes (&scene, buffer, BOXES (face, plate));
#else
  g_test_skip ("needs gstreamer-analytics-1.0");
#endif
}

/* The last mask is that of an object of another type. */
static void
test_segmentation_masks (const Setup *setup)
{
#if defined(HAVE_GST_ANALYTICS) && GST_CHECK_VERSION(1, 26, 0)
  g_auto (Scene) scene = scene_start (setup, "roi-types=face");
  g_autoptr (GstBuffer) pixels = gst_buffer_new_memdup ("\1\1\1\1", 4);
  GstBuffer *buffer = plain (&scene);
  GstAnalyticsRelationMeta *meta = gst_buffer_add_analytics_relation_meta (buffer);
  const Box boxes[] = { face, plate, logo };
  GstAnalyticsMtd mask, object;
  guint id = 1;

  gst_buffer_add_video_meta (pixels, 0, GST_VIDEO_FORMAT_GRAY8, 4, 1);
  for (gsize i = 0; i < G_N_ELEMENTS (boxes); i++) {
    g_assert_true (gst_analytics_relation_meta_add_segmentation_mtd (meta, gst_buffer_ref (pixels),
        GST_SEGMENTATION_TYPE_INSTANCE, 1, &id, boxes[i].x, boxes[i].y, boxes[i].width,
        boxes[i].height, &mask));
  }
  gst_analytics_relation_meta_add_od_mtd (
      meta, g_quark_from_string ("logo"), logo.x, logo.y, logo.width, logo.height, 1, &object);
  gst_analytics_relation_meta_set_relation (
      meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, object.id, mask.id);
  expect_boxes (&scene, buffer, BOXES (face, plate));
  rig_set_state (scene.rig, GST_STATE_NULL);
  g_assert_cmpint (GST_MINI_OBJECT_REFCOUNT_VALUE (pixels), ==, 1);
#else
  g_test_skip ("needs gstreamer-analytics-1.0 of GStreamer 1.26");
#endif
}

static void
test_hold_frames (const Setup *setup)
{
  g_auto (Scene) scene = scene_start (setup, "hold-frames=2");
  GstElement *source = rig_element (scene.rig, "in");

  expect_boxes (&scene, mark (plain (&scene), "face", face), BOXES (face));
  expect_boxes (&scene, mark (plain (&scene), "plate", plate), BOXES (face, plate));
  expect_boxes (&scene, plain (&scene), BOXES (face, plate));
  expect_boxes (&scene, plain (&scene), BOXES (plate));
  expect_boxes (&scene, plain (&scene), NULL, 0);

  expect_boxes (&scene, mark (plain (&scene), "face", face), BOXES (face));
  gst_element_send_event (source, gst_event_new_flush_start ());
  gst_element_send_event (source, gst_event_new_flush_stop (TRUE));
  expect_boxes (&scene, plain (&scene), NULL, 0);
}

static void
test_behind_match (const Setup *setup)
{
  g_autoptr (Frame) input = frame_new_random ("GRAY8", 320, 240, 1);
  g_autoptr (Kernel) template = kernel_new (face.width, face.height, 1, NULL);
  g_autoptr (Rig) whole = setup_new_convolve (setup, "shape=gaussian sigma=12");
  g_autoptr (Rig) rig = rig_new (
      "cufftmatch name=match backend=%s ! cufftregion backend=%s roi-types=cufftmatch conceal=0",
      setup->backend, setup->backend);

  for (gint i = 0; i < face.width * face.height; i++)
    template->taps[i] = *frame_at (input, 0, face.x + i % face.width, face.y + i / face.width);

  g_autoptr (GstSample) sample = kernel_to_sample (template);
  g_object_set (rig_element (rig, "match"), "template", sample, NULL);
  g_autoptr (Frame) output = rig_filter (rig, input);
  expect_regions (output, input, whole, &(Regions){ BOXES (face) });
}

static void
test_spellings (const Setup *setup)
{
  const gchar *const texts[] = { "31,21,40,50;-9,200,70,21", " 31 21\t40 50 \r\n-9 200 70 21\r\n",
    ";31.5, 21.9, 39.2, 48.5;; -9 2e2 +70 21; 5 5 0 0;" };
  g_auto (Scene) scene = scene_start (setup, "");

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++) {
    g_object_set (rig_element (scene.rig, "filter"), "regions", texts[i], NULL);
    expect_boxes (&scene, plain (&scene), BOXES (face, plate));
  }
  g_assert_null (rig_take_warning (scene.rig, 0));
}

static void
test_malformed (const Setup *setup)
{
  const gchar *const texts[][2] = { { "1 2 3", "four" }, { "1 2 3 4 5 6 7 8", "four" },
    { "1 2 30x40", "four" }, { "1,5 2,5 30 40", "four" }, { "1 2 nan 4", "four" },
    { "\xff", "four" }, { "1 2 3 4; 1 2 -3 4", "negative" }, { "0.1 0.1 0.5 0.5", "fractions" },
    { "1 2 1e9 4", "limit" } };
  g_auto (Scene) scene = scene_start (setup, "regions=\"31 21 40 50\"");

  expect_boxes (&scene, plain (&scene), BOXES (face));
  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++) {
    g_autoptr (Rig) rig = rig_new ("cufftregion name=filter backend=%s", setup->backend);

    g_object_set (rig_element (rig, "filter"), "regions", texts[i][0], NULL);
    g_assert_false (rig_set_state (rig, GST_STATE_PAUSED));
    g_autofree gchar *error = rig_take_error (rig, RIG_TIMEOUT);
    expect_mention (error, texts[i][1]);

    g_object_set (rig_element (scene.rig, "filter"), "regions", texts[i][0], NULL);
    expect_boxes (&scene, plain (&scene), BOXES (face));
    expect_boxes (&scene, plain (&scene), BOXES (face));
    g_autofree gchar *warning = rig_take_warning (scene.rig, 0);
    expect_mention (warning, texts[i][1]);
    g_assert_null (rig_take_warning (scene.rig, 0));
  }
}

/* Takes @buffer. */
static gboolean
comes_out_itself (Scene *scene, GstBuffer *buffer)
{
  g_autoptr (GstMemory) memory = gst_buffer_get_memory (buffer, 0);

  rig_push_buffer (scene->rig, scene->input->caps, buffer);
  g_autoptr (GstSample) sample = rig_pull_sample (scene->rig, "out");
  return sample && gst_buffer_peek_memory (gst_sample_get_buffer (sample), 0) == memory;
}

static void
test_passthrough (const Setup *setup)
{
  g_auto (Scene) scene = scene_start (setup, "");
  g_autoptr (GstBuffer) shared = plain (&scene);

  GST_BUFFER_PTS (shared) = 0;
  g_assert_true (comes_out_itself (&scene, gst_buffer_ref (shared)));
  g_assert_true (comes_out_itself (&scene, mark (plain (&scene), "gone", (Box){ 400, 0, 9, 9 })));
  g_assert_cmpuint (rig_count (scene.rig, "filter", "frames"), ==, 2);
  g_assert_cmpuint (rig_count (scene.rig, "filter", "uploads"), ==, 0);

  /* Strides that downstream has not agreed to are undone. */
  expect_boxes (&scene, frame_to_buffer (scene.input, STRIDES_ALIGNED), NULL, 0);
  g_assert_cmpuint (rig_count (scene.rig, "filter", "frames"), ==, 3);
}

static void
test_too_many_means (const Setup *setup)
{
  g_autoptr (Rig) rig = rig_new ("cufftregion backend=%s conceal=256 margin=0", setup->backend);
  g_autoptr (Frame) input = frame_new ("GRAY8", 2048, 2048);
  GstBuffer *buffer = frame_to_buffer (input, STRIDES_DEFAULT);

  for (gint i = 0; i < 65; i++)
    mark (buffer, "all", (Box){ 0, 0, 2048, 2048 });
  rig_push_buffer (rig, input->caps, buffer);
  g_assert_null (rig_pull_sample (rig, "out"));
  g_autofree gchar *error = rig_take_error (rig, RIG_TIMEOUT);
  expect_mention (error, "conceal lower");
}

/* A copy of a buffer is writable, though its memory is not. */
static void
test_shared_memory (const Setup *setup)
{
  g_auto (Scene) scene = scene_start (setup, "");
  g_autoptr (GstBuffer) original = plain (&scene);
  g_autoptr (GstSample) sample = gst_sample_new (original, scene.input->caps, NULL, NULL);

  expect_boxes (&scene, mark (gst_buffer_copy (original), "face", face), BOXES (face));
  g_autoptr (Frame) kept = frame_new_from_sample (sample);
  expect_same_frame (kept, scene.input, 0);
}

/* Regions are placed in the buffer's frame, and the crop is the picture. */
static void
test_cropped (const Setup *setup)
{
  g_autoptr (Rig) whole = setup_new_convolve (setup, BLUR);
  g_auto (Scene) scene = scene_start (setup, "");
  GstBuffer *buffers[] = { plain (&scene), mark (plain (&scene), "face", face) };

  for (gsize i = 0; i < G_N_ELEMENTS (buffers); i++) {
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (buffers[i]);

    crop->x = 30;
    crop->y = 18;
    crop->width = 250;
    crop->height = 200;
  }
  rig_push_buffer (whole, scene.input->caps, buffers[0]);
  rig_push_buffer (scene.rig, scene.input->caps, buffers[1]);

  g_autoptr (Frame) filtered = rig_pull (whole, "out");
  g_autoptr (Frame) output = rig_pull (scene.rig, "out");
  for (gint i = 0; expect (filtered && output, "no frame came out") && i < 250 * 200; i++) {
    const gint x = 30 + i % 250, y = 18 + i / 250;
    const gboolean inside = x < 72 && y >= 20 && y < 72;

    if (!expect (fabsf (*frame_at (output, 0, x, y) -
                     *frame_at (inside ? filtered : scene.input, 0, x, y)) <= (gfloat) inside,
            "(%d, %d) is wrong", x, y))
      return;
  }
}

static void
push_moving (Rig *rig, const Frame *input, GRand *random, gint n_frames, gint count)
{
  for (gint frame = 0; frame < n_frames; frame++) {
    GstBuffer *buffer = frame_to_buffer (input, STRIDES_DEFAULT);

    for (gint i = 0; i < count; i++) {
      mark (buffer, "face",
          (Box){ 160 * i + g_rand_int_range (random, 0, 30), g_rand_int_range (random, 0, 300),
              g_rand_int_range (random, 20, 65), g_rand_int_range (random, 20, 65) });
    }
    rig_push_buffer (rig, input->caps, buffer);
    gst_sample_unref (rig_pull_sample (rig, "out"));
  }
}

static void
test_moving_regions_settle (const Setup *setup)
{
  g_autoptr (Rig) rig = rig_new ("cufftregion name=filter backend=%s " BLUR, setup->backend);
  g_autoptr (Frame) input = frame_new_random ("GRAY8", 640, 360, 1);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  plans_start_counting ();
  push_moving (rig, input, random, 100, 4);
  const gint n_early = plans_count ();
  const guint64 memory = rig_count (rig, "filter", "memory");
  g_assert_cmpint (n_early, >=, 1);
  g_assert_cmpint (n_early, <=, 5);

  push_moving (rig, input, random, 300, 4);
  g_assert_cmpint (plans_count (), ==, n_early);
  g_assert_cmpuint (rig_count (rig, "filter", "memory"), <=, memory);

  /* Once the crowd has left, the work shrinks too. */
  rig_set (rig, "filter", "regions='16 16 9 9'");
  push_moving (rig, input, random, 300, 0);
  g_assert_cmpint (plans_count (), ==, n_early + 1);
  plans_stop_counting ();
}

gint
main (gint argc, gchar **argv)
{
  setup_init (&argc, &argv);
  setup_add_backends ("metas", test_metas);
  setup_add_backends ("analytics", test_analytics);
  setup_add_backends ("segmentation-masks", test_segmentation_masks);
  setup_add_backends ("hold-frames", test_hold_frames);
  setup_add_backends ("behind-match", test_behind_match);
  setup_add_backends ("spellings", test_spellings);
  setup_add_backends ("malformed", test_malformed);
  setup_add_backends ("too-many-means", test_too_many_means);
  setup_add_backends ("passthrough", test_passthrough);
  setup_add_backends ("shared-memory", test_shared_memory);
  setup_add_backends ("cropped", test_cropped);
  setup_add_strategy ("patches", "moving-regions-settle", test_moving_regions_settle);
  return setup_run ();
}
