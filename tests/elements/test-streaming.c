/* Caps, events, states and metadata: what any filter owes a stream. */
#include "tests/support/support.h"

#include <gst/app/app.h>

#define BOX "shape=box radius=1"

static Frame *
new_input (guint32 seed)
{
  return frame_new_random ("I420", 37, 24, seed);
}

static gboolean
expect_boxed (Rig *rig, const Frame *input)
{
  g_autoptr (Kernel) box = kernel_new_box (1);
  const Filter filter = filter_of (box);

  return rig_expect (rig, "out", input, &filter);
}

static gboolean
check_next (Rig *rig)
{
  g_autoptr (Frame) input = new_input (rig->n_pushed);

  rig_push (rig, input);
  return expect_boxed (rig, input);
}

static Rig *
new_queued_chain (const Setup *setup)
{
  return rig_new ("cufftforward backend=%s fusion=%s ! queue ! cufftmodulate " BOX
                  " ! queue ! cufftinverse ! queue ! cufftcrop",
      setup->backend, setup->fusion);
}

static void
test_caps_change (const Setup *setup)
{
  static const struct {
    const gchar *format;
    gint width, height;
  } steps[] = { { "I420", 64, 48 }, { "I420", 81, 49 }, { "RGBA", 81, 49 }, { "FLOAT1", 64, 48 },
    { "NV12", 64, 48 }, { "NV12,colorimetry=1:4:0:0", 64, 48 },
    { "NV12,interlace-mode=interleaved", 64, 48 }, { "GRAY16_LE", 1, 1 }, { "I420", 64, 48 } };
  g_autoptr (GPtrArray) inputs = g_ptr_array_new_with_free_func ((GDestroyNotify) frame_free);
  g_autoptr (Rig) rig = new_queued_chain (setup);

  for (guint i = 0; i < 2 * G_N_ELEMENTS (steps); i++) {
    Frame *noise =
        frame_new_random (steps[i / 2].format, steps[i / 2].width, steps[i / 2].height, i);

    g_ptr_array_add (inputs, frame_raise_alpha (noise, 1));
    rig_push (rig, inputs->pdata[i]);
  }
  for (guint i = 0; i < inputs->len; i++)
    expect_boxed (rig, inputs->pdata[i]);
}

/* The caps are the same throughout, and the buffers' flags say which frames have fields. */
static void
test_mixed_interlacing (const Setup *setup)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, BOX);

  for (guint32 i = 0; i < 4; i++) {
    g_autoptr (Frame) input = frame_new_random ("I420,interlace-mode=mixed", 37, 24, i);
    GstBuffer *buffer = frame_to_buffer (input, STRIDES_DEFAULT);

    input->interlaced = i % 2;
    if (input->interlaced)
      GST_BUFFER_FLAG_SET (buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED);
    rig_push_buffer (rig, input->caps, buffer);
    expect_boxed (rig, input);
  }
}

static void
test_strides_change (const Setup *setup)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, BOX);

  for (guint i = 0; i < 2 * N_STRIDES; i++) {
    rig->strides = i % N_STRIDES;
    check_next (rig);
  }
}

static GstPadProbeReturn
refuse_metas (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  return GST_QUERY_TYPE (info->data) == GST_QUERY_ALLOCATION ? GST_PAD_PROBE_HANDLED
                                                             : GST_PAD_PROBE_OK;
}

/* A filesink, say, takes the bytes as they lie. */
static void
test_default_strides_come_out (const Setup *setup)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, "");
  g_autoptr (Frame) input = new_input (1);

  rig_probe (rig, "out", "sink", GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, refuse_metas, NULL);
  rig->strides = STRIDES_ALIGNED;
  rig_push (rig, input);
  g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");
  if (!expect (sample != NULL, "no frame came out"))
    return;

  g_autoptr (GstBuffer) bytes =
      gst_buffer_copy_region (gst_sample_get_buffer (sample), GST_BUFFER_COPY_MEMORY, 0, -1);
  g_autoptr (GstSample) bare = gst_sample_new (bytes, input->caps, NULL, NULL);
  g_autoptr (Frame) output = frame_new_from_sample (bare);
  g_assert_cmpuint (gst_buffer_get_size (bytes), ==, input->info.size);
  expect_same_frame (output, input, 0);
}

static void
test_eos (const Setup *setup)
{
  for (gint n_frames = 0; n_frames < 2; n_frames++) {
    g_autoptr (Rig) rig = new_queued_chain (setup);
    g_autoptr (Frame) input = new_input (1);

    if (n_frames)
      rig_push (rig, input);
    rig_push_eos (rig);
    if (n_frames)
      expect_boxed (rig, input);

    g_autoptr (GstSample) extra = rig_pull_sample (rig, "out");
    g_assert_null (extra);
    g_assert_true (rig_wait_for_eos (rig));
  }
}

static void
test_preroll (const Setup *setup)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, BOX);
  g_autoptr (Frame) input = new_input (1);

  rig_set (rig, "out", "async=true");
  rig_set_state (rig, GST_STATE_PAUSED);
  rig_push (rig, input);
  g_assert_cmpint (
      gst_element_get_state (rig->pipeline, NULL, NULL, RIG_TIMEOUT), ==, GST_STATE_CHANGE_SUCCESS);

  g_autoptr (GstSample) sample =
      gst_app_sink_try_pull_preroll (GST_APP_SINK (rig_element (rig, "out")), 0);
  g_autoptr (Frame) output = frame_new_from_sample (sample);
  g_autoptr (Kernel) box = kernel_new_box (1);
  const Filter filter = filter_of (box);
  expect_filtered (output, input, &filter);
}

static void
test_restarts (const Setup *setup)
{
  g_autoptr (Rig) rig = new_queued_chain (setup);
  g_autoptr (Frame) abandoned = new_input (999);

  for (gint i = 0; i < 20 && check_next (rig); i++) {
    const GstState state = i % 4 == 3 ? GST_STATE_READY : GST_STATE_NULL;

    /* An appsink would keep this frame through READY. */
    if (state == GST_STATE_NULL)
      rig_push (rig, abandoned);
    g_assert_true (rig_set_state (rig, state));
  }
}

static void
test_flushes (const Setup *setup)
{
  g_autoptr (Rig) rig = new_queued_chain (setup);
  g_autoptr (Frame) abandoned = new_input (999);
  GstElement *source = rig_element (rig, "in");

  for (gint i = 0; i < 8 && check_next (rig); i++) {
    for (gint j = 0; j < i; j++)
      rig_push (rig, abandoned);
    g_assert_true (gst_element_send_event (source, gst_event_new_flush_start ()));
    g_assert_true (gst_element_send_event (source, gst_event_new_flush_stop (TRUE)));
  }
}

static GstPadProbeReturn
note_event (GstPad *pad, GstPadProbeInfo *info, gpointer events)
{
  g_async_queue_push (events, GINT_TO_POINTER (GST_EVENT_TYPE (info->data)));
  return GST_PAD_PROBE_OK;
}

static gboolean
was_noted (GAsyncQueue *events, GstEventType type)
{
  return g_async_queue_remove (events, GINT_TO_POINTER (type));
}

static void
test_gaps (const Setup *setup)
{
  g_autoptr (GAsyncQueue) events = g_async_queue_new ();
  g_autoptr (Rig) rig = new_queued_chain (setup);
  g_autoptr (GstPad) source = gst_element_get_static_pad (rig_element (rig, "in"), "src");

  rig_probe (rig, "out", "sink", GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, note_event, events);
  check_next (rig);
  g_assert_true (
      gst_pad_push_event (source, gst_event_new_gap (RIG_FRAME_DURATION, RIG_FRAME_DURATION)));
  rig->n_pushed++;
  check_next (rig);
  g_assert_true (was_noted (events, GST_EVENT_GAP));
}

static void
test_late_frames_are_dropped (const Setup *setup)
{
  g_autoptr (GAsyncQueue) events = g_async_queue_new ();
  g_autoptr (Rig) rig = setup_new_convolve (setup, BOX " qos=true");
  g_autoptr (GstPad) sink = gst_element_get_static_pad (rig_element (rig, "out"), "sink");
  g_autoptr (Frame) late = new_input (999);

  rig_probe (rig, "in", "src", GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, note_event, events);
  check_next (rig);
  gst_pad_push_event (sink, gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 2, GST_SECOND, 0));
  g_assert_true (was_noted (events, GST_EVENT_QOS));

  rig_push (rig, late);
  rig->n_pushed = 100;
  check_next (rig);

  g_autoptr (GstMessage) report =
      gst_bus_pop_filtered (GST_ELEMENT_BUS (rig->pipeline), GST_MESSAGE_QOS);
  g_assert_nonnull (report);
}

static void
test_no_latency (const Setup *setup)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, BOX);
  g_autoptr (GstPad) source = gst_element_get_static_pad (rig_element (rig, "filter"), "src");
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  gboolean live = FALSE;
  GstClockTime latency = 0;

  /* Each frame has to come out before the next goes in. */
  rig_set (rig, "in", "is-live=true min-latency=7000000 max-latency=9000000");
  for (gint i = 0; i < 3; i++)
    check_next (rig);
  g_assert_true (gst_pad_query (source, query));
  gst_query_parse_latency (query, &live, &latency, NULL);
  g_assert_true (live);
  g_assert_cmpuint (latency, ==, 7 * GST_MSECOND);
}

#define FLAGS \
  (GST_BUFFER_FLAG_DISCONT | GST_BUFFER_FLAG_MARKER | GST_BUFFER_FLAG_DROPPABLE | \
      GST_VIDEO_BUFFER_FLAG_TFF | GST_VIDEO_BUFFER_FLAG_RFF)

static const guint8 caption[] = { 0xfc, 0x94, 0x2c };

static void
annotate (GstBuffer *buffer)
{
  GST_BUFFER_PTS (buffer) = 1234567;
  GST_BUFFER_DTS (buffer) = 1230000;
  GST_BUFFER_DURATION (buffer) = 7654321;
  GST_BUFFER_OFFSET (buffer) = 41;
  GST_BUFFER_OFFSET_END (buffer) = 42;
  GST_BUFFER_FLAG_SET (buffer, FLAGS);
  gst_buffer_add_video_time_code_meta_full (buffer, 25, 1, NULL, 0, 1, 2, 3, 4, 0);
  gst_buffer_add_video_caption_meta (
      buffer, GST_VIDEO_CAPTION_TYPE_CEA708_RAW, caption, sizeof caption);
  gst_buffer_add_video_region_of_interest_meta (buffer, "face", 3, 4, 10, 11);

  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (buffer);
  crop->x = 2;
  crop->width = 30;
  crop->height = 20;
}

static void
expect_annotations (GstBuffer *buffer)
{
  const GstVideoTimeCodeMeta *time = gst_buffer_get_video_time_code_meta (buffer);
  const GstVideoCaptionMeta *captions = gst_buffer_get_video_caption_meta (buffer);
  const GstVideoRegionOfInterestMeta *region =
      gst_buffer_get_video_region_of_interest_meta (buffer);
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (buffer);

  g_assert_cmpuint (GST_BUFFER_PTS (buffer), ==, 1234567);
  g_assert_cmpuint (GST_BUFFER_DTS (buffer), ==, 1230000);
  g_assert_cmpuint (GST_BUFFER_DURATION (buffer), ==, 7654321);
  g_assert_cmpuint (GST_BUFFER_OFFSET (buffer), ==, 41);
  g_assert_cmpuint (GST_BUFFER_OFFSET_END (buffer), ==, 42);
  g_assert_cmphex (GST_BUFFER_FLAGS (buffer) & FLAGS, ==, FLAGS);
  g_assert_true (time && time->tc.hours == 1 && time->tc.frames == 4);
  g_assert_true (captions && captions->size == sizeof caption && captions->data[1] == caption[1]);
  g_assert_true (region && region->x == 3 && region->h == 11);
  g_assert_true (crop && crop->x == 2 && crop->width == 30);
  g_assert_cmpuint (
      gst_buffer_get_n_meta (buffer, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), ==, 1);
  g_assert_null (gst_buffer_get_custom_meta (buffer, "GstCufftLayoutMeta"));
}

static void
test_metadata (const Setup *setup)
{
  g_autoptr (Rig) rig = new_queued_chain (setup);
  g_autoptr (Frame) input = frame_new_random (
      "NV12,colorimetry=bt2020,chroma-site=mpeg2,pixel-aspect-ratio=16/15,"
      "interlace-mode=interleaved,field-order=top-field-first,content-light-level=(string)1000:400",
      36, 24, 1);
  GstBuffer *buffer = frame_to_buffer (input, STRIDES_ALIGNED);

  annotate (buffer);
  rig_push_buffer (rig, input->caps, buffer);
  g_autoptr (GstSample) annotated = rig_pull_sample (rig, "out");
  if (!expect (annotated != NULL, "no frame came out"))
    return;
  expect_annotations (gst_sample_get_buffer (annotated));
  g_assert_true (gst_caps_is_equal (gst_sample_get_caps (annotated), input->caps));
  g_clear_pointer (&annotated, gst_sample_unref);

  /* Recycled buffers carry nothing over. */
  for (gint i = 0; i < 4; i++) {
    rig_push (rig, input);
    g_autoptr (GstSample) plain = rig_pull_sample (rig, "out");
    g_assert_true (plain && !gst_buffer_get_video_crop_meta (gst_sample_get_buffer (plain)) &&
        (GST_BUFFER_FLAGS (gst_sample_get_buffer (plain)) & FLAGS) == 0);
  }
}

/* Elements that lend out their pool's memory tie its buffer to the frame with this meta. */
static void
test_lets_go_of_parent_buffers (const Setup *setup)
{
  if (!require_gstreamer (20, 4))
    return;

  const gchar *const elements[] = { "cufftconvolve shape=box", "cufftdeconvolve shape=box",
    "cufftdefocus", "cufftdenoise", "cufftregion invert=true regions=0,0,4,4" };
  g_autoptr (Frame) frame = frame_new_random ("GRAY8", 37, 22, 1);
  g_autoptr (GstBuffer) parent = gst_buffer_new ();

  for (gsize i = 0; i < G_N_ELEMENTS (elements); i++) {
    g_autoptr (Rig) rig = rig_new ("%s name=filter backend=%s", elements[i], setup->backend);
    g_autoptr (GstBuffer) lent = frame_to_buffer (frame, rig->strides);

    if (g_str_equal (elements[i], "cufftdefocus")) {
      g_autofree gchar *map = rig_new_file (rig, "map.txt", "0");

      g_object_set (rig_element (rig, "filter"), "map-location", map, NULL);
    }
    /* Its memory is shared, so that nothing is filtered in place. */
    GstBuffer *buffer = gst_buffer_copy (lent);
    gst_buffer_add_parent_buffer_meta (buffer, parent);
    rig_push_buffer (rig, frame->caps, buffer);

    g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");
    expect (sample && !gst_buffer_get_parent_buffer_meta (gst_sample_get_buffer (sample)),
        "the output of %s holds its input's parent", elements[i]);
  }
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_fusions ("caps-change", test_caps_change);
  setup_add_fusions ("mixed-interlacing", test_mixed_interlacing);
  setup_add_fusions ("strides-change", test_strides_change);
  setup_add_fusions ("default-strides-come-out", test_default_strides_come_out);
  setup_add_fusions ("eos", test_eos);
  setup_add_fusions ("preroll", test_preroll);
  setup_add_fusions ("restarts", test_restarts);
  setup_add_fusions ("flushes", test_flushes);
  setup_add_fusions ("gaps", test_gaps);
  setup_add_fusions ("late-frames-are-dropped", test_late_frames_are_dropped);
  setup_add_fusions ("no-latency", test_no_latency);
  setup_add_fusions ("metadata", test_metadata);
  setup_add_backends ("lets-go-of-parent-buffers", test_lets_go_of_parent_buffers);
  return setup_run ();
}
