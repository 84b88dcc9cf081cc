/* Sharing a GPU with an application that uses CUDA too. These need the GPU to themselves. */
#include "tests/robustness/driver.h"
#include "tests/robustness/watch.h"

static void
test_bad_device_id (const Setup *setup)
{
  const gint ids[] = { driver_count_devices (), G_MAXINT };
  g_autoptr (Rig) rig = setup_new_convolve (setup, "");

  for (gsize i = 0; i < G_N_ELEMENTS (ids); i++) {
    g_object_set (rig_element (rig, "filter"), "cuda-device-id", ids[i], NULL);
    rig_set_state (rig, GST_STATE_PLAYING);

    g_autofree gchar *error = rig_take_error (rig, RIG_TIMEOUT);
    g_autofree gchar *id = g_strdup_printf ("%d", ids[i]);
    expect_mention (error, "cuda-device-id");
    expect_mention (error, id);
  }
  rig_set (rig, "filter", "cuda-device-id=0");
  expect_working (rig);
}

static void
filter_large_frame (Rig *rig, const Frame *large)
{
  g_autoptr (Frame) output = rig_filter (rig, large);

  g_assert_nonnull (output);
  rig_set_state (rig, GST_STATE_NULL);
}

static void
test_memory_runs_out (const Setup *setup)
{
  g_autoptr (Frame) large = frame_new ("GRAY8", 4096, 2160);
  g_autoptr (Rig) rig = setup_new_convolve (setup, "");

  /* The driver loads code as it is first used, and keeps it. */
  expect_working (rig);
  filter_large_frame (rig, large);
  const Footprint before = footprint_take (setup, NULL);

  expect_working (rig);
  GArray *taken = driver_take_all_memory ();
  rig_push (rig, large);
  expect_refusal (rig, "memory");

  /* Stopping gave a little back. With that gone too, the pipeline cannot even start. */
  GArray *rest = driver_take_all_memory ();
  if (rig_set_state (rig, GST_STATE_PLAYING))
    rig_push (rig, large);
  g_autofree gchar *error = rig_take_error (rig, RIG_TIMEOUT);
  expect_mention (error, "memory");
  g_array_unref (rest);
  g_array_unref (taken);

  expect_working (rig);
  filter_large_frame (rig, large);
  expect_no_growth (&before, setup, NULL);
}

static void
expect_context (gpointer context, const gchar *after)
{
  expect (driver_current_context () == context, "the current context changed after %s", after);
}

/* Has this thread do all that it can do for @elements, the streaming included. A thread's current
 * device is that of its context. */
static void
use_under_context (const Setup *setup, const gchar *elements, gpointer context)
{
  g_autoptr (Frame) input = frame_new_random ("NV12", 64, 48, 1);
  Rig *rig =
      rig_new ("cufftforward name=forward backend=cuda fusion=%s ! %s", setup->fusion, elements);
  g_autoptr (GstPad) sink = gst_element_get_static_pad (rig_element (rig, "forward"), "sink");

  rig_push (rig, input);
  expect_context (context, "starting");
  GstSample *first = rig_pull_sample (rig, "out");

  rig_set (rig, "modulate", "radius=20");
  g_assert_cmpint (gst_pad_chain (sink, frame_to_buffer (input, STRIDES_DEFAULT)), ==, GST_FLOW_OK);
  expect_context (context, "filtering");
  GstSample *second = rig_pull_sample (rig, "out");

  rig_free (rig);
  expect_context (context, "stopping");
  if (!expect (first && second, "no frames came out"))
    return;

  guint8 byte;
  g_assert_cmpuint (gst_buffer_extract (gst_sample_get_buffer (second), 0, &byte, 1), ==, 1);
  expect_context (context, "mapping");
  gst_sample_unref (first);
  gst_sample_unref (second);
  expect_context (context, "freeing the last buffer");
}

static void
use_all_under_context (const Setup *setup, gpointer context)
{
  use_under_context (setup, "cufftmodulate name=modulate shape=disc", context);
  use_under_context (
      setup, "cufftmodulate name=modulate shape=disc ! cufftinverse ! cufftcrop", context);
}

static void
test_context_is_left_alone (const Setup *setup)
{
  use_all_under_context (setup, NULL);

  gpointer context = driver_context_new ();
  use_all_under_context (setup, context);
  driver_context_free (context);

  /* Had the plugin put anything in that context, it would be gone now. */
  g_autoptr (Rig) rig = setup_new_convolve (setup, "");
  expect_working (rig);
}

static void
run_on_cuda (gconstpointer test)
{
  const Setup setups[] = { { "cuda", "auto" }, { "cuda", "off" } };

  if (!setup_have_cuda ()) {
    g_test_skip ("no CUDA device answers");
    return;
  }
  for (gsize i = 0; i < G_N_ELEMENTS (setups); i++)
    ((SetupTest) test) (&setups[i]);
}

int
main (int argc, char **argv)
{
  watch_init (&argc, &argv);
  g_test_add_data_func ("/cuda/device/bad-device-id", test_bad_device_id, run_on_cuda);
  g_test_add_data_func (
      "/cuda/device/context-is-left-alone", test_context_is_left_alone, run_on_cuda);
  g_test_add_data_func ("/cuda/device/memory-runs-out", test_memory_runs_out, run_on_cuda);
  return watch_run ();
}
