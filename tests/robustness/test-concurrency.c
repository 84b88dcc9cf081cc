/* Many pipelines at once, each on its thread, while one more thread changes their kernels. They
 * use the same kernels, so they meet in the caches that the process shares.
 *
 * This program runs without the leaks tracer, whose lock would hide races from ThreadSanitizer. */
#include "tests/support/support.h"

#define N_PIPELINES 16
#define N_KERNELS 3
#define N_FRAMES 24
#define FRAMES_A_RUN 8
#define MEDDLING_PAUSE_US 500

typedef struct {
  Rig *rig;
  Frame *input;
  Kernel *const *kernels;
  gint *n_running;
  guint seen; /* a bit for each kernel that filtered a frame */
  gint n_right;
} Stream;

static gpointer
run_stream (gpointer data)
{
  Stream *stream = data;

  for (gint i = 1; i <= N_FRAMES; i++) {
    g_autoptr (Frame) output = rig_filter (stream->rig, stream->input);

    for (gint k = 0; output && k < N_KERNELS; k++) {
      const Filter filter = filter_of (stream->kernels[k]);
      g_autofree gchar *difference = compare_with_reference (output, stream->input, &filter);

      if (!difference) {
        stream->seen |= 1U << k;
        stream->n_right++;
        break;
      }
    }
    if (i % FRAMES_A_RUN == 0)
      rig_set_state (stream->rig, GST_STATE_NULL);
  }
  g_atomic_int_add (stream->n_running, -1);
  return NULL;
}

static void
meddle (const Stream *stream)
{
  GstElement *element = rig_element (stream->rig, "filter");

  gst_structure_free (rig_stats (stream->rig, "filter"));
  kernel_apply (stream->kernels[g_test_rand_int_range (0, N_KERNELS)], element);
  g_object_set (element, "gain", 1.0, NULL);
}

/* A live source's kernels are built on yet another thread. */
static Rig *
new_rig (const Setup *setup, gboolean live)
{
  Rig *rig = setup_new_convolve (setup, "n-threads=2");

  g_object_set (rig_element (rig, "in"), "is-live", live, NULL);
  return rig;
}

static void
test_pipelines (const Setup *setup)
{
  const gchar *const formats[] = { "GRAY8", "NV12", "RGBA", "I420_10LE" };
  Kernel *const kernels[N_KERNELS] = { kernel_new_sparse (3, 3, 1, 1),
    kernel_new_sparse (21, 17, 1, 2), kernel_new_sparse (131, 90, 1, 3) };
  Stream streams[N_PIPELINES];
  GThread *threads[N_PIPELINES];
  gint n_running = N_PIPELINES;
  guint seen = 0;

  for (gint i = 0; i < N_PIPELINES; i++) {
    streams[i] = (Stream){
      .rig = new_rig (setup, i >= N_PIPELINES / 2),
      .input = frame_new_random (formats[i % G_N_ELEMENTS (formats)], 48, 36, i),
      .kernels = kernels,
      .n_running = &n_running,
    };
    meddle (&streams[i]);
  }
  for (gint i = 0; i < N_PIPELINES; i++)
    threads[i] = g_thread_new ("stream", run_stream, &streams[i]);

  while (g_atomic_int_get (&n_running) > 0) {
    meddle (&streams[g_test_rand_int_range (0, N_PIPELINES)]);
    g_usleep (MEDDLING_PAUSE_US);
  }

  for (gint i = 0; i < N_PIPELINES; i++) {
    g_thread_join (threads[i]);
    expect (streams[i].n_right == N_FRAMES, "pipeline %d got %d of %d frames right", i,
        streams[i].n_right, N_FRAMES);
    seen |= streams[i].seen;
    rig_free (streams[i].rig);
    frame_free (streams[i].input);
  }
  g_assert_cmpuint (seen & (seen - 1), !=, 0);
  for (gint k = 0; k < N_KERNELS; k++)
    kernel_free (kernels[k]);
}

/* These streams launch one GPU kernel, each with another amount of shared memory that is more than
 * a kernel gets without asking. */
static void
test_wide_kernels (const Setup *setup)
{
  g_autoptr (GString) line = g_string_new (NULL);

  for (gint sigma = 20; sigma < 40; sigma += 5) {
    g_string_append_printf (line,
        "videotestsrc pattern=black num-buffers=10000 ! "
        "video/x-raw,format=GRAY16_LE,width=64,height=32 ! "
        "cufftconvolve name=sigma%d backend=%s shape=gaussian sigma=%d ! fakesink ",
        sigma, setup->backend, sigma);
  }
  g_setenv ("GST_CUFFT_PATH", "lowrank", TRUE);

  g_autoptr (Rig) rig = rig_new_pipeline ("%s", line->str);
  rig_set_state (rig, GST_STATE_PLAYING);
  if (!expect (rig_wait_for_eos (rig), "the streams did not reach their end"))
    return;

  g_autoptr (GstStructure) stats = rig_stats (rig, "sigma25");
  if (!g_str_has_prefix (gst_structure_get_string (stats, "path"), "lowrank"))
    g_test_skip ("This GPU has no lowrank path.");
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_fusions ("concurrency/pipelines", test_pipelines);
  setup_add_cuda ("concurrency/wide-kernels", test_wide_kernels);
  return setup_run ();
}
