/* Threads that meet in the plugin: pipelines that run at once, and queries that cross a stop.
 *
 * This program runs without the leaks tracer, whose lock would hide races from ThreadSanitizer. */
#include "tests/support/support.h"

#define N_PIPELINES 16
#define N_KERNELS 3
#define N_FRAMES 24
#define FRAMES_A_RUN 8
#define MEDDLING_PAUSE_US 500
#define N_STOPS 40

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
  Rig *rig = setup_new_convolve (setup, "n-threads=2 alpha-mode=copy");

  g_object_set (rig_element (rig, "in"), "is-live", live, NULL);
  return rig;
}

/* Each pipeline has its thread, while one more thread changes their kernels. They use the same
 * kernels, so they meet in the caches that the process shares. */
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

typedef struct {
  GstPad *pad;
  GstCaps *caps;
  gboolean renegotiates;
  gint n_asked, finished;
} Upstream;

static gboolean
ask_for_memory (const Upstream *upstream)
{
  g_autoptr (GstQuery) query = gst_query_new_allocation (upstream->caps, TRUE);

  return gst_pad_query (upstream->pad, query);
}

static gpointer
keep_asking (gpointer data)
{
  Upstream *upstream = data;
  g_autoptr (GstPad) src = gst_element_get_static_pad (GST_PAD_PARENT (upstream->pad), "src");

  while (!g_atomic_int_get (&upstream->finished)) {
    if (upstream->renegotiates)
      gst_pad_mark_reconfigure (src);
    ask_for_memory (upstream);
    g_atomic_int_inc (&upstream->n_asked);
    g_thread_yield ();
  }
  return NULL;
}

static void
stop_while_asked (Rig *rig, GstPad *pad, gboolean renegotiates)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  Upstream upstream = { pad, caps, renegotiates };

  expect (ask_for_memory (&upstream), "%s:%s refuses while it plays", GST_DEBUG_PAD_NAME (pad));

  GThread *thread = g_thread_new ("upstream", keep_asking, &upstream);
  while (g_atomic_int_get (&upstream.n_asked) == 0)
    g_thread_yield ();
  rig_set_state (rig, GST_STATE_READY);
  g_atomic_int_set (&upstream.finished, TRUE);
  g_thread_join (thread);

  expect (!ask_for_memory (&upstream), "%s:%s answers once stopped", GST_DEBUG_PAD_NAME (pad));
}

/* A pipeline stops from its sinks up, so upstream may negotiate with an element that is stopping.
 */
static void
test_queries_while_stopping (const Setup *setup)
{
  static const struct {
    const gchar *before, *after, *pad; /* around the back end */
  } lines[] = {
    { "cufftconvolve name=asked", "", "sink" },
    { "cufftforward name=asked", "! cufftinverse ! cufftcrop", "sink" },
    { "cufftforward", "! cufftinverse ! cufftcrop name=asked", "sink" },
    { "cufftregion name=asked", "", "sink" },
    { "cufftdeconvolve name=asked", "shape=box radius=1 iterations=1", "sink" },
    { "tee name=t ! queue ! asked.map t. ! queue ! cufftdefocus name=asked", "", "sink" },
    { "tee name=t ! queue ! asked.map t. ! queue ! cufftdefocus name=asked", "", "map" },
  };
  g_autoptr (Frame) input = frame_new_random ("GRAY8", 48, 36, 1);

  for (gsize i = 0; i < G_N_ELEMENTS (lines); i++) {
    g_autoptr (Rig) rig =
        rig_new ("%s backend=%s %s", lines[i].before, setup->backend, lines[i].after);
    g_autoptr (GstPad) pad = gst_element_get_static_pad (rig_element (rig, "asked"), lines[i].pad);

    for (gint stop = 0; stop < N_STOPS && !g_test_failed (); stop++) {
      g_autoptr (Frame) output = rig_filter (rig, input);

      if (expect (output != NULL, "no frame comes from %s", lines[i].before))
        stop_while_asked (rig, pad, stop % 2);
    }
  }
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_fusions ("concurrency/pipelines", test_pipelines);
  setup_add_backends ("concurrency/queries-while-stopping", test_queries_while_stopping);
  setup_add_cuda ("concurrency/wide-kernels", test_wide_kernels);
  return setup_run ();
}
