/* Fails each call of a pipeline's first frame in turn. Each fault gives one error that names it,
 * and leaks nothing, and the same pipeline then starts again and gives the right frame. */
#include "tests/robustness/faults.h"
#include "tests/robustness/watch.h"

#define SETTLE_STEPS 2000
#define SETTLE_STEP_US 1000

GST_PLUGIN_STATIC_DECLARE (cufft);

/* Stops the stream, and counts the errors. A source always adds one of its own when told to stop.
 */
static gint
count_errors (Rig *rig)
{
  GstObject *source = GST_OBJECT (rig_element (rig, "in"));
  GstMessage *message;
  gint count = 0;

  rig_set_state (rig, GST_STATE_READY);
  while ((message = gst_bus_pop_filtered (GST_ELEMENT_BUS (rig->pipeline), GST_MESSAGE_ERROR))) {
    count += GST_MESSAGE_SRC (message) != source;
    gst_message_unref (message);
  }
  return count;
}

/* A device lets go of some blocks on a thread of its own. */
static void
expect_outstanding (gint wanted)
{
  for (gint i = 0; i < SETTLE_STEPS && faults_count_outstanding () != wanted; i++)
    g_usleep (SETTLE_STEP_US);
  g_assert_cmpint (faults_count_outstanding (), ==, wanted);
}

static GstSample *
run_clip (Rig *rig, const Frame *input)
{
  rig_push (rig, input);
  rig_push_eos (rig);
  return rig_pull_sample (rig, "out");
}

static void
expect_result (GstSample *sample, const Frame *wanted)
{
  g_autoptr (Frame) output = frame_new_from_sample (sample);

  expect_same_frame (output, wanted, 1);
}

/* A map has no element to post an error. GStreamer tries it again on a copy, which succeeds. */
static gint fired_in_map;

static Fault
survive_fault (Rig *rig, const Frame *input, const Frame *wanted, gint n_passing)
{
  g_atomic_int_set (&fired_in_map, FALSE);
  faults_arm (n_passing);
  g_autoptr (GstSample) sample = run_clip (rig, input);
  const gint n_errors = count_errors (rig);
  const Fault fault = faults_disarm ();
  g_autofree gchar *error = rig_take_error (rig, 0);

  if (sample) {
    expect (fault.kind != FAULT_BACKEND || g_atomic_int_get (&fired_in_map), "nobody was told");
    g_assert_cmpint (n_errors, ==, 0);
    expect_result (sample, wanted);
  } else {
    expect (fault.kind == FAULT_BACKEND || fault.kind == FAULT_MEMORY, "nothing came out");
    g_assert_cmpint (n_errors, ==, 1);
    expect_mention (error, fault.kind == FAULT_MEMORY ? "memory" : FAULT_MESSAGE);
  }

  rig_set_state (rig, GST_STATE_NULL);
  g_autoptr (GstSample) again = run_clip (rig, input);
  expect_result (again, wanted);
  return fault;
}

/* Holds on to the spectrum, as a tee would, so that the next element has to copy it. */
static GstPadProbeReturn
rewrite_spectrum (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  GstBuffer *buffer = gst_buffer_make_writable (info->data);
  const gboolean fired_before = faults_have_fired ();
  GstMapInfo map;

  if (expect (gst_buffer_map (buffer, &map, GST_MAP_READWRITE), "the spectrum does not map"))
    gst_buffer_unmap (buffer, &map);
  g_atomic_int_set (&fired_in_map, !fired_before && faults_have_fired ());
  g_object_set_data_full (
      G_OBJECT (pad), "held", gst_buffer_ref (buffer), (GDestroyNotify) gst_mini_object_unref);
  info->data = buffer;
  return GST_PAD_PROBE_OK;
}

/* The spectrum that leaves an element named "edited" is mapped for writing. */
static Rig *
new_rig (const Setup *setup, const gchar *elements)
{
  Rig *rig = rig_new ("cufftforward backend=%s fusion=%s n-threads=2 ! %s", setup->backend,
      setup->fusion, elements);
  g_autoptr (GstElement) edited = gst_bin_get_by_name (GST_BIN (rig->pipeline), "edited");

  if (edited) {
    g_autoptr (GstPad) pad = gst_element_get_static_pad (edited, "src");
    gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, rewrite_spectrum, NULL, NULL);
  }
  return rig;
}

/* @must_fail names, with spaces between, calls that the pipeline is there to exercise. */
static void
fail_each_call (const Setup *setup, const gchar *elements, const gchar *must_fail)
{
  const gint outstanding = faults_count_outstanding ();
  g_autoptr (Frame) input = frame_new_random ("GRAY8", 64, 48, 1);
  g_autoptr (GString) failed = g_string_new (" ");
  Rig *rig = new_rig (setup, elements);
  GstSample *sample = run_clip (rig, input);
  g_autoptr (Frame) wanted = frame_new_from_sample (sample);

  g_clear_pointer (&sample, gst_sample_unref);
  rig_free (rig);
  if (!expect (wanted != NULL, "%s fails by itself", elements))
    return;

  for (gint n_passing = 0; !g_test_failed (); n_passing++) {
    rig = new_rig (setup, elements);
    const Fault fault = survive_fault (rig, input, wanted, n_passing);
    rig_free (rig);
    expect_outstanding (outstanding);
    if (fault.kind == FAULT_NONE)
      break;
    g_string_append_printf (failed, "%s ", fault.call);
  }
  g_test_message ("failed in turn:%s", failed->str);

  g_auto (GStrv) calls = g_strsplit (must_fail, " ", -1);
  for (gchar **call = calls; *call && !g_test_failed (); call++) {
    g_autofree gchar *word = g_strdup_printf (" %s ", *call);
    expect_mention (failed->str, word);
  }
}

static void
test_chain (const Setup *setup)
{
  fail_each_call (setup, "cufftmodulate shape=gaussian sigma=1 ! cufftinverse ! cufftcrop",
      setup_is_staged (setup) ? "new begin alloc forward transform_taps multiply inverse pack"
                              : "new begin prepare convolve");
}

/* Both kernels, and their composition, are made through the host's FFT. */
static void
test_kernel_building (const Setup *setup)
{
  fail_each_call (setup,
      "cufftmodulate shape=disc radius=2 mode=deconvolve regularization=0.1 ! "
      "cufftmodulate shape=lowpass frequency=0.3 ! cufftinverse ! cufftcrop",
      "g_try_malloc");
}

static void
test_edited_spectrum (const Setup *setup)
{
  fail_each_call (setup, "cufftmodulate name=edited ! cufftinverse ! cufftcrop", "read write copy");
}

static void
test_view (const Setup *setup)
{
  fail_each_call (setup, "cufftview", "call");
}

static void
test_temporal (const Setup *setup)
{
  fail_each_call (
      setup, "cuffttemporal kernel-taps=1,2|2,1|1,1 ! cufftinverse ! cufftcrop", "multiply");
  if (g_str_equal (setup->fusion, "auto"))
    fail_each_call (setup, "cuffttemporal kernel-taps=1|2|1 ! cufftinverse ! cufftcrop", "blend");
}

static void
test_match (const Setup *setup)
{
  g_autoptr (Rig) owner = rig_new ("identity");
  g_autofree gchar *path = rig_new_file (owner, "template.txt", "1 5 2\n7 0 3");
  g_autofree gchar *elements =
      g_strdup_printf ("cufftinverse ! cufftcrop ! video/x-raw ! cufftmatch backend=%s "
                       "output=scores template-location=\"%s\" ! video/x-raw,format=GRAY8",
          setup->backend, path);

  fail_each_call (setup, elements, "unpack call");
}

/* No frame may leave unfiltered, whether an atlas or the whole frame was to be filtered. */
static void
test_region (const Setup *setup)
{
  static const gchar *const styles[] = { "conceal=2 region-shape=ellipse", "invert=true" };

  for (guint i = 0; i < G_N_ELEMENTS (styles); i++) {
    g_autofree gchar *elements = g_strdup_printf (
        "cufftinverse ! cufftcrop ! videoscale ! video/x-raw,width=256,height=192 ! "
        "cufftregion backend=%s regions=9,9,20,20 sigma=2 %s",
        setup->backend, styles[i]);

    if (require_elements ("videoscale"))
      fail_each_call (setup, elements, "alloc copy convolve call");
  }
}

/* The tall blur makes a grid that the GPU solves on in one go. */
static void
test_deconvolve (const Setup *setup)
{
  const gchar *const cases[][2] = {
    { "shape=motion angle=90 radius=40",
        g_str_equal (setup->backend, "cuda") ? "solve" : "inverse" },
    { "shape=disc radius=2 method=richardson-lucy", "convolve call" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *elements = g_strdup_printf (
        "cufftinverse ! cufftcrop ! video/x-raw ! cufftdeconvolve backend=%s iterations=3 %s",
        setup->backend, cases[i][0]);

    fail_each_call (setup, elements, cases[i][1]);
  }
}

static void
test_stabilize (const Setup *setup)
{
  g_autofree gchar *elements = g_strdup_printf (
      "cufftinverse ! cufftcrop ! video/x-raw ! cufftstabilize backend=%s", setup->backend);

  fail_each_call (setup, elements, "unpack call pack");
}

static void
test_denoise (const Setup *setup)
{
  g_autofree gchar *elements = g_strdup_printf (
      "cufftinverse ! cufftcrop ! video/x-raw ! cufftdenoise backend=%s", setup->backend);

  fail_each_call (setup, elements, "unpack call read pack");
}

static void
test_defocus (const Setup *setup)
{
  g_autoptr (Rig) owner = rig_new ("identity");
  g_autofree gchar *path = rig_new_file (owner, "map.txt", "0 0 0 0 0 0 0 0 0.5 1");
  g_autofree gchar *elements = g_strdup_printf (
      "cufftinverse ! cufftcrop ! video/x-raw ! cufftdefocus backend=%s radius=3 layers=2 "
      "focus=0.7 map-location=\"%s\"",
      setup->backend, path);

  fail_each_call (setup, elements,
      g_str_equal (setup->backend, "cpu") ? "unpack call read copy convolve pack"
                                          : "unpack call copy pack");
}

int
main (int argc, char **argv)
{
  watch_init (&argc, &argv);
  GST_PLUGIN_STATIC_REGISTER (cufft);

  setup_add_paths ("faults/chain", test_chain);
  setup_add_backends ("faults/kernel-building", test_kernel_building);
  setup_add_backends ("faults/edited-spectrum", test_edited_spectrum);
  setup_add_backends ("faults/view", test_view);
  setup_add_backends ("faults/temporal", test_temporal);
  setup_add_backends ("faults/match", test_match);
  setup_add_backends ("faults/region", test_region);
  setup_add_backends ("faults/deconvolve", test_deconvolve);
  setup_add_backends ("faults/defocus", test_defocus);
  setup_add_backends ("faults/denoise", test_denoise);
  setup_add_backends ("faults/stabilize", test_stabilize);
  return watch_run ();
}
