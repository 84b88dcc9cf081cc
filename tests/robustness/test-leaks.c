/* What a process does for weeks leaves its memory, threads and descriptors flat. Each test first
 * does a share of its work to fill the caches, and then measures the rest. */
#include "tests/robustness/watch.h"

#define SIZE_CHANGES 200
#define PIPELINES 200
#define KERNEL_SWAPS 1000
#define BLUR_CYCLE 60
#define FRAMES 100000

static gboolean
pass_frame (Rig *rig, const Frame *frame)
{
  g_autoptr (Frame) output = rig_filter (rig, frame);

  return expect (output != NULL, "no frame came out");
}

static void
test_tracer_is_watching (void)
{
  g_autolist (GstObject) tracers = gst_tracing_get_active_tracers ();

  if (!gst_registry_check_feature_version (gst_registry_get (), "leaks", 1, 0, 0))
    g_test_skip ("the leaks tracer is not installed");
  else
    g_assert_nonnull (tracers);
}

static void
change_sizes (Rig *rig, gint count)
{
  g_autoptr (Frame) even = frame_new_random ("NV12", 64, 48, 1);
  g_autoptr (Frame) odd = frame_new_random ("NV12", 81, 49, 2);

  for (gint i = 0; i < count && pass_frame (rig, i % 2 ? odd : even); i++)
    continue;
}

static void
test_size_changes (const Setup *setup)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, "shape=disc");

  change_sizes (rig, SIZE_CHANGES / 4);
  const Footprint before = footprint_take (setup, rig);
  change_sizes (rig, SIZE_CHANGES);
  expect_no_growth (&before, setup, rig);
  expect_working (rig);
}

static void
shrink_frames (Rig *rig, gint height)
{
  for (gint width = 700; width > 100 && !g_test_failed (); width -= 7) {
    g_autoptr (Frame) frame = frame_new ("GRAY8", width, height);
    pass_frame (rig, frame);
  }
}

/* Sizes come that never came before, so a cache that kept something for each would grow. */
static void
test_ever_new_sizes (const Setup *setup)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, "shape=disc");

  /* Each sweep needs more cuFFT plans than are cached. They differ in size, so both footprints are
   * taken after the same sweep, and once the driver has made its own first allocations. */
  shrink_frames (rig, 100);
  shrink_frames (rig, 100);
  const Footprint before = footprint_take (setup, rig);
  shrink_frames (rig, 60);
  shrink_frames (rig, 100);
  expect_no_growth (&before, setup, rig);
}

static void
make_pipelines (const Setup *setup, gint count)
{
  for (gint i = 0; i < count && !g_test_failed (); i++) {
    g_autoptr (Rig) rig = setup_new_convolve (setup, "");
    expect_working (rig);
  }
}

static void
test_pipelines (const Setup *setup)
{
  make_pipelines (setup, PIPELINES / 20);
  const Footprint before = footprint_take (setup, NULL);
  make_pipelines (setup, PIPELINES);
  expect_no_growth (&before, setup, NULL);
}

/* A GPU's old spectrum is given back by another thread. When that is late the pool makes a spare,
 * and keeps it for a while. This allows for two of 256x256. */
static Footprint
take_footprint_among_swaps (const Setup *setup, Rig *rig)
{
  Footprint footprint = footprint_take (setup, rig);

  if (g_str_equal (setup->backend, "cuda"))
    footprint.held[HELD_WORKING] += 1 << 20;
  return footprint;
}

/* Every kernel is new. Their sizes repeat every 20, and cover the direct and the FFT paths. */
static void
swap_kernels (Rig *rig, gint first, gint count)
{
  g_autoptr (Frame) frame = frame_new_random ("NV12", 64, 48, 1);

  for (gint i = first; i < first + count && !g_test_failed (); i++) {
    const gint side = 2 + i % 20 * 2;
    g_autoptr (Kernel) kernel = kernel_new_random (side, side, 1, i);

    kernel_apply (kernel, rig_element (rig, "filter"));
    pass_frame (rig, frame);
  }
}

static void
test_kernel_swaps (const Setup *setup)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, "");

  swap_kernels (rig, 0, KERNEL_SWAPS / 5);
  const Footprint before = take_footprint_among_swaps (setup, rig);
  swap_kernels (rig, KERNEL_SWAPS / 5, KERNEL_SWAPS);
  expect_no_growth (&before, setup, rig);
  expect_working (rig);
}

/* Returns once the frames are through, with the pipeline still playing. */
static void
stream_frames (Rig *rig, const Frame *frame, gint count)
{
  const gint batch = 20; /* the pools keep up to so many, by how the threads run */
  g_autoptr (GstBuffer) buffer = frame_to_buffer (frame, STRIDES_DEFAULT);

  for (gint sent = 0; sent < count && !g_test_failed (); sent += batch) {
    for (gint i = 0; i < batch; i++)
      rig_push_buffer (rig, frame->caps, gst_buffer_copy (buffer));
    for (gint i = 0; i < batch && !g_test_failed (); i++) {
      g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");
      g_assert_nonnull (sample);
    }
  }
}

static void
test_frames (const Setup *setup)
{
  g_autoptr (Frame) frame = frame_new_random ("GRAY8", 16, 8, 1);
  g_autoptr (Rig) rig = setup_new_convolve (setup, "shape=disc radius=2");

  stream_frames (rig, frame, FRAMES / 50);
  const Footprint before = footprint_take (setup, rig);
  stream_frames (rig, frame, FRAMES);
  expect_no_growth (&before, setup, rig);
  g_assert_cmpuint (rig_count (rig, "filter", "frames"), ==, FRAMES + FRAMES / 50);
}

/* Clips of two sizes, each with a tag among the frames that a flush then drops. */
static void
play_clips (Rig *rig, gint count)
{
  g_autoptr (GstPad) entry = gst_element_get_static_pad (rig_element (rig, "forward"), "sink");
  GstElement *source = rig_element (rig, "in");

  for (gint i = 0; i < count && !g_test_failed (); i++) {
    g_autoptr (Frame) frame = frame_new_random ("NV12", i % 2 ? 81 : 64, 48, 1);

    rig_push (rig, frame);
    for (gint n = 0; n < 4; n++)
      pass_frame (rig, frame);
    gst_pad_send_event (entry, gst_event_new_tag (gst_tag_list_new (GST_TAG_TITLE, "clip", NULL)));
    gst_element_send_event (source, gst_event_new_flush_start ());
    gst_element_send_event (source, gst_event_new_flush_stop (TRUE));
  }
}

static void
test_temporal (const Setup *setup)
{
  g_autoptr (Frame) frame = frame_new_random ("GRAY8", 16, 8, 1);
  g_autoptr (Rig) rig = rig_new ("cufftforward name=forward backend=%s fusion=%s ! cuffttemporal "
                                 "kernel-taps=1|2|1 ! cufftinverse ! cufftcrop name=filter",
      setup->backend, setup->fusion);

  play_clips (rig, 2);
  rig_set_state (rig, GST_STATE_NULL);
  play_clips (rig, SIZE_CHANGES / 4);
  rig_push (rig, frame);
  stream_frames (rig, frame, FRAMES / 100);
  const Footprint before = footprint_take (setup, rig);
  rig_set_state (rig, GST_STATE_NULL);
  play_clips (rig, SIZE_CHANGES);
  rig_push (rig, frame);
  stream_frames (rig, frame, FRAMES / 10);
  expect_no_growth (&before, setup, rig);
}

/* Every template is new, and the frames' size changes too. Each frame has matches to report. */
static void
swap_templates (Rig *rig, gint first, gint count)
{
  g_autoptr (Frame) even = frame_new_random ("NV12", 64, 48, 1);
  g_autoptr (Frame) odd = frame_new_random ("NV12", 81, 49, 2);

  for (gint i = first; i < first + count && !g_test_failed (); i++) {
    g_autoptr (Kernel) template = kernel_new_random (2 + i % 20, 2 + i % 20, 1, i);
    g_autoptr (GstSample) sample = kernel_to_sample (template);

    g_object_set (rig_element (rig, "filter"), "template", sample, NULL);
    pass_frame (rig, i / 5 % 2 ? odd : even);
    gst_bus_set_flushing (GST_ELEMENT_BUS (rig->pipeline), TRUE);
    gst_bus_set_flushing (GST_ELEMENT_BUS (rig->pipeline), FALSE);
  }
}

static void
test_match (const Setup *setup)
{
  static const gchar *const outputs[] = { "display=true", "output=scores" };

  for (guint i = 0; i < G_N_ELEMENTS (outputs); i++) {
    g_autoptr (Rig) rig = rig_new ("cufftmatch name=filter backend=%s threshold=0 max-matches=2 %s",
        setup->backend, outputs[i]);

    swap_templates (rig, 0, KERNEL_SWAPS / 5);
    rig_set_state (rig, GST_STATE_NULL);
    swap_templates (rig, 0, KERNEL_SWAPS / 5);
    const Footprint before = take_footprint_among_swaps (setup, rig);
    rig_set_state (rig, GST_STATE_NULL);
    swap_templates (rig, KERNEL_SWAPS / 5, KERNEL_SWAPS);
    expect_no_growth (&before, setup, rig);
  }
}

/* The frames' size, the regions and their style all change, and some of them are malformed. */
static void
move_regions (Rig *rig, gint count)
{
  g_autoptr (Frame) even = frame_new_random ("NV12", 256, 192, 1);
  g_autoptr (Frame) odd = frame_new_random ("NV12", 281, 149, 2);

  for (gint i = 0; i < count && !g_test_failed (); i++) {
    const Frame *frame = i / 7 % 2 ? odd : even;
    g_autofree gchar *text = g_strdup_printf ("%d 9 %d 30", i % 200, i % 50 == 9 ? -1 : i % 50);
    GstBuffer *buffer = frame_to_buffer (frame, STRIDES_DEFAULT);

    g_object_set (rig_element (rig, "filter"), "regions", text, "roi-types", i % 2 ? "a,b" : NULL,
        "conceal", i % 50 == 9 ? 0 : i % 3, "region-shape", i % 2, NULL);
    gst_buffer_add_video_region_of_interest_meta (
        buffer, "a", i % 100, 60, 9 + i % 100, 9 + i % 50);
    rig_push_buffer (rig, frame->caps, buffer);
    g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");
    g_assert_nonnull (sample);
    g_free (rig_take_warning (rig, 0));
    gst_bus_set_flushing (GST_ELEMENT_BUS (rig->pipeline), TRUE);
    gst_bus_set_flushing (GST_ELEMENT_BUS (rig->pipeline), FALSE);
  }
}

static void
test_region (const Setup *setup)
{
  g_autoptr (Rig) rig =
      rig_new ("cufftregion name=filter backend=%s sigma=2 hold-frames=3", setup->backend);

  move_regions (rig, SIZE_CHANGES);
  rig_set_state (rig, GST_STATE_NULL);
  move_regions (rig, SIZE_CHANGES);
  const Footprint before = footprint_take (setup, rig);
  rig_set_state (rig, GST_STATE_NULL);
  move_regions (rig, KERNEL_SWAPS);
  expect_no_growth (&before, setup, rig);
}

/* Every blur is new, and the method and the frames' size change too. */
static void
swap_blurs (Rig *rig, gint first, gint count)
{
  g_autoptr (Frame) even = frame_new_random ("NV12", 64, 48, 1);
  g_autoptr (Frame) odd = frame_new_random ("NV12", 81, 49, 2);

  for (gint i = first; i < first + count && !g_test_failed (); i++) {
    g_object_set (rig_element (rig, "filter"), "radius", 2.6 + i * 1e-4, "method", i % 3, NULL);
    pass_frame (rig, i % 2 ? odd : even);
  }
}

static void
test_deconvolve (const Setup *setup)
{
  g_autoptr (Rig) rig =
      rig_new ("cufftdeconvolve name=filter backend=%s shape=disc iterations=3", setup->backend);

  /* Each method holds its own amount, so both footprints are taken at one place in the cycle. */
  swap_blurs (rig, 0, 3 * BLUR_CYCLE);
  rig_set_state (rig, GST_STATE_NULL);
  swap_blurs (rig, 0, 3 * BLUR_CYCLE);
  const Footprint before = take_footprint_among_swaps (setup, rig);
  rig_set_state (rig, GST_STATE_NULL);
  swap_blurs (rig, 3 * BLUR_CYCLE, 17 * BLUR_CYCLE);
  expect_no_growth (&before, setup, rig);
}

/* Each new size lets the held frames out. The last leaves one behind. */
static void
stabilize_clips (Rig *rig, gint count)
{
  g_autoptr (Frame) even = frame_new_random ("NV12", 64, 48, 1);
  g_autoptr (Frame) odd = frame_new_random ("RGBA", 41, 29, 2);

  if (rig->n_pushed == 0)
    rig_push (rig, even);
  for (gint i = 0; i < 8 * count && !g_test_failed (); i++)
    pass_frame (rig, i % 8 < 4 ? odd : even);
}

static void
test_stabilize (const Setup *setup)
{
  g_autoptr (Rig) rig =
      rig_new ("cufftstabilize name=filter backend=%s look-ahead=1", setup->backend);

  stabilize_clips (rig, 4);
  const Footprint before = take_footprint_among_swaps (setup, rig);
  stabilize_clips (rig, 20);
  expect_no_growth (&before, setup, rig);
}

/* The past is built up, and dropped for a new size or setting. */
static void
denoise_clips (Rig *rig, gint count)
{
  g_autoptr (Frame) even = frame_new_random ("NV12", 64, 48, 1);
  g_autoptr (Frame) odd = frame_new_random ("RGB", 41, 29, 2);

  for (gint i = 0; i < 12 * count && !g_test_failed (); i++) {
    g_object_set (rig_element (rig, "filter"), "temporal", i % 12 != 2, NULL);
    pass_frame (rig, i % 12 < 6 ? odd : even);
  }
}

static void
test_denoise (const Setup *setup)
{
  g_autoptr (Rig) rig = rig_new ("cufftdenoise name=filter backend=%s", setup->backend);

  denoise_clips (rig, 4);
  const Footprint before = take_footprint_among_swaps (setup, rig);
  denoise_clips (rig, 20);
  expect_no_growth (&before, setup, rig);
}

/* Each frame is its own map, with a subject of a new size. Now and then the kernels are new too. */
static void
move_subject (Rig *rig, gint count)
{
  g_autoptr (Frame) frame = frame_new ("GRAY8", 640, 320);

  for (gint i = 0; i < count && !g_test_failed (); i++) {
    const gint side = 10 + i % 20 * 15;

    for (gint at = 0; at < 640 * 320; at++)
      frame->components[0].codes[at] = at % 640 < side && at / 640 < side ? 200 : 0;
    if (i % 10 == 0)
      g_object_set (rig_element (rig, "filter"), "layers", 2 + i / 10 % 2, NULL);
    pass_frame (rig, frame);
  }
}

static void
test_defocus (const Setup *setup)
{
  g_autoptr (Rig) rig =
      rig_new_pipeline (RIG_SOURCE " ! tee name=t ! cufftdefocus name=filter "
                                   "backend=%s radius=6 ! " RIG_SINK ("out") " t. ! filter.map",
          setup->backend);

  move_subject (rig, SIZE_CHANGES / 5);
  rig_set_state (rig, GST_STATE_NULL);
  move_subject (rig, SIZE_CHANGES / 5);
  const Footprint before = footprint_take (setup, rig);
  rig_set_state (rig, GST_STATE_NULL);
  move_subject (rig, SIZE_CHANGES);
  expect_no_growth (&before, setup, rig);
}

/* The sample is first mapped when nothing else is left of its pipeline. */
static GstSample *
keep_sample (const Setup *setup, const Frame *input, const gchar *rest)
{
  g_autoptr (Rig) rig = rig_new (
      "cufftforward backend=%s fusion=%s padding=none %s", setup->backend, setup->fusion, rest);

  rig_push (rig, input);
  return rig_pull_sample (rig, "out");
}

static void
expect_first_float (GstSample *sample, gfloat wanted)
{
  gfloat first = 0;

  if (expect (sample != NULL, "no buffer came out"))
    gst_buffer_extract (gst_sample_get_buffer (sample), 0, &first, sizeof first);
  g_assert_cmpfloat_with_epsilon (first, wanted, 1e-4 * wanted);
}

static void
outlive_pipelines (const Setup *setup)
{
  g_autoptr (Frame) white = frame_new_flat ("GRAY8", 640, 480, (const gfloat[4]){ 255 });
  g_autoptr (Frame) noise = frame_new_random ("NV12", 640, 480, 1);
  g_autoptr (GstSample) spectrum = keep_sample (setup, white, "! cufftmodulate shape=disc");
  g_autoptr (GstSample) padded = keep_sample (setup, white, "! cufftinverse");
  g_autoptr (GstSample) picture = keep_sample (setup, noise, "! cufftinverse ! cufftcrop");
  g_autoptr (Frame) output = frame_new_from_sample (picture);

  expect_first_float (spectrum, 640 * 480);
  expect_first_float (padded, 1);
  expect_same_frame (output, noise, 0);
}

static void
test_buffers_outlive_their_pipeline (const Setup *setup)
{
  outlive_pipelines (setup);
  const Footprint before = footprint_take (setup, NULL);
  for (gint i = 0; i < 3; i++)
    outlive_pipelines (setup);
  expect_no_growth (&before, setup, NULL);
}

int
main (int argc, char **argv)
{
  watch_init (&argc, &argv);
  g_test_add_func ("/leaks/tracer-is-watching", test_tracer_is_watching);
  setup_add_fusions ("leaks/size-changes", test_size_changes);
  setup_add_fusions ("leaks/ever-new-sizes", test_ever_new_sizes);
  setup_add_fusions ("leaks/pipelines", test_pipelines);
  setup_add_fusions ("leaks/kernel-swaps", test_kernel_swaps);
  setup_add_backends ("leaks/frames", test_frames);
  setup_add_fusions ("leaks/temporal", test_temporal);
  setup_add_backends ("leaks/match", test_match);
  setup_add_backends ("leaks/region", test_region);
  setup_add_backends ("leaks/deconvolve", test_deconvolve);
  setup_add_backends ("leaks/denoise", test_denoise);
  setup_add_backends ("leaks/stabilize", test_stabilize);
  setup_add_backends ("leaks/defocus", test_defocus);
  setup_add_fusions ("leaks/buffers-outlive-their-pipeline", test_buffers_outlive_their_pipeline);
  return watch_run ();
}
