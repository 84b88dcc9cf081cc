/* A cufftconvolve that would change nothing passes on the very memory that it was given. */
#include "tests/support/support.h"

static Frame *
new_input (Rig *rig)
{
  return frame_new_random ("NV12", 38, 24, rig->n_pushed);
}

/* Takes @buffer, which holds @input. Expects the result of @filter, and says how it came out. */
static gboolean
passes_buffer (Rig *rig, const Frame *input, GstBuffer *buffer, const Filter *filter)
{
  g_autoptr (GstMemory) memory = gst_buffer_get_memory (buffer, 0);

  rig_push_buffer (rig, input->caps, buffer);
  g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");
  g_autoptr (Frame) output = frame_new_from_sample (sample);
  if (!expect_filtered (output, input, filter))
    return FALSE;
  g_assert_true (rig->n_pushed == 1 || !GST_BUFFER_IS_DISCONT (gst_sample_get_buffer (sample)));
  return gst_buffer_peek_memory (gst_sample_get_buffer (sample), 0) == memory;
}

static gboolean
passes (Rig *rig, const Filter *filter)
{
  g_autoptr (Frame) input = new_input (rig);

  return passes_buffer (rig, input, frame_to_buffer (input, rig->strides), filter);
}

static void
test_costs_nothing (const Setup *setup)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, "");
  const Filter none = filter_of (NULL);

  for (gint i = 0; i < 3; i++)
    g_assert_true (passes (rig, &none));

  g_autoptr (GstStructure) stats = rig_stats (rig, "filter");
  g_assert_cmpstr (gst_structure_get_string (stats, "path"), ==, "passthrough");
  g_assert_cmpstr (gst_structure_get_string (stats, "backend"), ==, setup->backend);
  g_assert_cmpuint (rig_count (rig, "filter", "frames"), ==, 3);
  g_assert_cmpuint (rig_count (rig, "filter", "uploads"), ==, 0);
  g_assert_cmpuint (rig_count (rig, "filter", "downloads"), ==, 0);
}

static void
test_switches (const Setup *setup)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, "");
  g_autoptr (Kernel) box = kernel_new_box (8);
  GstElement *element = rig_element (rig, "filter");
  const Filter none = filter_of (NULL), blur = filter_of (box);
  const Filter others[] = { { .gain = 0.5 }, { .gain = 1, .bias = 0.1 }, { .gain = 1, .mix = 0.2 },
    { .gain = 1, .threshold = 0.3 }, { .gain = 1, .linear_light = TRUE } };

  for (guint i = 0; i < G_N_ELEMENTS (others); i++) {
    g_assert_true (passes (rig, &none));
    rig_set (rig, "filter", "shape=box");
    g_assert_false (passes (rig, &blur));
    rig_set (rig, "filter", "shape=identity");
    g_assert_true (passes (rig, &none));
    filter_apply (&others[i], element, element);
    g_assert_false (passes (rig, &others[i]));
    filter_apply (&none, element, element);
  }
  g_assert_cmpuint (rig_count (rig, "filter", "frames"), ==, rig->n_pushed);
}

static GstPadProbeReturn
answer_allocation (GstPad *pad, GstPadProbeInfo *info, gpointer takes_strides)
{
  if (GST_QUERY_TYPE (info->data) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  if (takes_strides)
    gst_query_add_allocation_meta (info->data, GST_VIDEO_META_API_TYPE, NULL);
  return GST_PAD_PROBE_HANDLED;
}

static void
test_strides_need_consent (const Setup *setup)
{
  const Filter none = filter_of (NULL);

  for (gint consent = 0; consent < 2; consent++) {
    g_autoptr (Rig) rig = setup_new_convolve (setup, "");

    rig_probe (rig, "out", "sink", GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, answer_allocation,
        GINT_TO_POINTER (consent));
    rig->strides = STRIDES_ALIGNED;
    g_assert_cmpint (passes (rig, &none), ==, consent);
  }
}

/* Downstream might hold more of a camera's buffers than there are. */
static void
test_scarce_buffers_stay (const Setup *setup)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, "");
  g_autoptr (Frame) black = frame_new ("GRAY8", 16, 8);
  g_autoptr (GstBufferPool) pool = gst_buffer_pool_new ();
  GstStructure *config = gst_buffer_pool_get_config (pool);
  const Filter none = filter_of (NULL);
  GstBuffer *buffer = NULL;

  gst_buffer_pool_config_set_params (config, black->caps, black->info.size, 0, 2);
  g_assert_true (
      gst_buffer_pool_set_config (pool, config) && gst_buffer_pool_set_active (pool, TRUE));
  gst_buffer_pool_acquire_buffer (pool, &buffer, NULL);
  gst_buffer_memset (buffer, 0, 0, black->info.size);
  g_assert_false (passes_buffer (rig, black, buffer, &none));
  gst_buffer_pool_set_active (pool, FALSE);
}

static GstPadProbeReturn
count_spectra (GstPad *pad, GstPadProbeInfo *info, gpointer count)
{
  if (gst_buffer_get_custom_meta (info->data, "GstCufftLayoutMeta"))
    g_atomic_int_inc ((gint *) count);
  return GST_PAD_PROBE_OK;
}

static void
test_probes_inside_see_spectra (const Setup *setup)
{
  static const gchar *const pads[][2] = { { "forward", "src" }, { "modulate", "src" },
    { "inverse", "sink" }, { "crop", "sink" } };
  g_autoptr (Rig) rig = setup_new_convolve (setup, "");
  const Filter none = filter_of (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (pads); i++) {
    g_autoptr (GstPad) pad = gst_element_get_static_pad (rig_element (rig, pads[i][0]), pads[i][1]);
    gint count = 0;

    g_assert_true (passes (rig, &none));
    const gulong probe =
        gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, count_spectra, &count, NULL);
    g_assert_false (passes (rig, &none));
    gst_pad_remove_probe (pad, probe);
    g_assert_cmpint (g_atomic_int_get (&count), ==, 1);
  }
}

/* A frame passes only if it is to leave in the kind of memory that it came in. */
static void
test_cuda_memory (const Setup *setup)
{
  static const gchar *const kinds[] = { "video/x-raw", "video/x-raw(memory:CUDAMemory)" };
  const Filter none = filter_of (NULL);

  for (gint mix = 0; mix < 4 && require_cuda_memory (); mix++) {
    g_autoptr (Rig) rig =
        rig_new ("cudaupload ! %s ! cufftconvolve name=filter backend=cuda fusion=%s ! %s ! "
                 "cudadownload ! video/x-raw",
            kinds[mix % 2], setup->fusion, kinds[mix / 2]);

    for (gint i = 0; i < 3; i++) {
      g_autoptr (Frame) input = new_input (rig);
      rig_check (rig, input, &none);
    }

    g_autoptr (GstStructure) stats = rig_stats (rig, "filter");
    g_assert_cmpint (g_str_equal (gst_structure_get_string (stats, "path"), "passthrough"), ==,
        mix % 2 == mix / 2);
  }
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_fusions ("costs-nothing", test_costs_nothing);
  setup_add_fusions ("switches", test_switches);
  setup_add_backends ("strides-need-consent", test_strides_need_consent);
  setup_add_backends ("scarce-buffers-stay", test_scarce_buffers_stay);
  setup_add_backends ("probes-inside-see-spectra", test_probes_inside_see_spectra);
  setup_add_cuda_fusions ("cuda-memory", test_cuda_memory);
  return setup_run ();
}
