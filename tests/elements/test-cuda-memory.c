/* Frames in CUDA memory, in every mix with system memory. Every frame differs, so that a race
 * shows. */
#include "tests/support/support.h"

#include <math.h>

#define IN_SYSTEM "video/x-raw"
#define ON_DEVICE "video/x-raw(memory:CUDAMemory)"

/* Bits of a mix. */
#define DEVICE_IN 1U
#define DEVICE_OUT 2U

/* The first pipeline's CUDA context, which saves later ones the time to make their own. */
static GstContext *shared_context;

static void
share_context (Rig *rig)
{
  if (shared_context)
    gst_element_set_context (rig->pipeline, shared_context);
}

static gboolean
takes (const gchar *name, const gchar *description)
{
  g_autoptr (GstElementFactory) factory = gst_element_factory_find (name);
  g_autoptr (GstCaps) caps = gst_caps_from_string (description);

  return gst_element_factory_can_sink_any_caps (factory, caps);
}

static void
set_mix (Rig *rig, guint mix)
{
  rig_set (rig, "before", mix & DEVICE_IN ? "caps=" ON_DEVICE : "caps=" IN_SYSTEM);
  rig_set (rig, "after", mix & DEVICE_OUT ? "caps=" ON_DEVICE : "caps=" IN_SYSTEM);
}

static Rig *
new_rig (const Setup *setup, const Kernel *kernel, guint mix, const gchar *link)
{
  Rig *rig = rig_new (
      "cudaupload ! capsfilter name=before ! %s ! cufftconvolve name=filter alpha-mode=copy "
      "backend=%s fusion=%s ! capsfilter name=after ! %s ! cudadownload ! " IN_SYSTEM,
      link, setup->backend, setup->fusion, link);

  kernel_apply (kernel, rig_element (rig, "filter"));
  set_mix (rig, mix);
  return rig;
}

typedef struct {
  const gchar *format;
  gint width, height;
  guint n_frames;
} Clip;

/* The frames go in together, so that pools recycle their buffers as fast as they can. */
static void
check_clip (Rig *rig, const Kernel *kernel, Clip clip)
{
  g_autoptr (GPtrArray) inputs = g_ptr_array_new_with_free_func ((GDestroyNotify) frame_free);
  g_autoptr (GstBufferList) buffers = gst_buffer_list_new ();
  const Filter filter = filter_of (kernel);

  for (guint i = 0; i < clip.n_frames; i++) {
    Frame *input = frame_new_random (clip.format, clip.width, clip.height, rig->n_pushed + i);
    g_ptr_array_add (inputs, input);
    gst_buffer_list_add (buffers, frame_to_buffer (input, STRIDES_DEFAULT));
  }
  for (guint i = 0; i < clip.n_frames; i++) {
    const Frame *input = inputs->pdata[i];
    rig_push_buffer (rig, input->caps, gst_buffer_copy (gst_buffer_list_get (buffers, i)));
  }
  for (guint i = 0; i < clip.n_frames; i++)
    if (!expect (rig_expect (rig, "out", inputs->pdata[i], &filter), "... in frame %u", i))
      return;
  if (!shared_context)
    shared_context = gst_element_get_context (rig->pipeline, "gst.cuda.context");
}

static void
expect_crossings (Rig *rig, guint64 uploads, guint64 downloads)
{
  g_assert_cmpuint (rig_count (rig, "filter", "frames"), ==, rig->n_pushed);
  g_assert_cmpuint (rig_count (rig, "filter", "uploads"), ==, uploads);
  g_assert_cmpuint (rig_count (rig, "filter", "downloads"), ==, downloads);
}

static void
test_mixes (const Setup *setup)
{
  g_autoptr (Kernel) kernel = setup_new_kernel (setup, 7, 5, 1, TRUE, 1);

  for (guint mix = 0; mix < 4 && require_cuda_memory (); mix++) {
    g_autoptr (Rig) rig = new_rig (setup, kernel, mix, "identity");

    share_context (rig);
    check_clip (rig, kernel, (Clip){ "NV12", 322, 182, 6 });
    expect_setup_ran (setup, rig, "filter");
    expect_crossings (rig, mix & DEVICE_IN ? 0 : 6, mix & DEVICE_OUT ? 0 : 6);
  }
}

static void
test_formats (const Setup *setup)
{
  g_autoptr (Kernel) kernel = setup_new_kernel (setup, 7, 5, 1, TRUE, 1);
  gint tried = 0;

  if (!require_cuda_memory ())
    return;

  g_autoptr (Rig) rig = new_rig (setup, kernel, DEVICE_IN | DEVICE_OUT, "identity");
  share_context (rig);
  for (const gchar *const *format = frame_formats; *format; format++) {
    g_autofree gchar *caps = g_strdup_printf (ON_DEVICE ",format=%s", *format);
    if (takes ("cudadownload", caps)) {
      check_clip (rig, kernel, (Clip){ *format, 162, 94, 1 });
      expect_setup_ran (setup, rig, "filter");
      tried++;
    }
  }
  g_assert_cmpint (tried, >=, 10);
  expect_crossings (rig, 0, 0);
}

/* Large frames and a large kernel keep the device busy after each element has returned. */
static void
test_races (const Setup *setup)
{
  g_autoptr (Kernel) kernel = kernel_new_sparse (201, 201, 1, 1);

  if (!require_cuda_memory ())
    return;

  g_autoptr (Rig) rig = new_rig (setup, kernel, DEVICE_IN | DEVICE_OUT, "queue max-size-buffers=2");
  share_context (rig);
  check_clip (rig, kernel, (Clip){ "NV12", 1920, 1080, 12 });
  expect_crossings (rig, 0, 0);
}

/* The scalers share a stream, on which the first one's read of a frame queues behind their work on
 * the frames before. By then that frame's buffer is back in the filter's pool. */
static void
check_slow_reader (const Setup *setup, const gchar *link)
{
#define DETOUR \
  "cudascale ! " ON_DEVICE ",width=8192,height=8192 ! cudascale ! " ON_DEVICE \
  ",width=64,height=64 ! "
  enum {
    N_FRAMES = 60
  };

  if (!require_cuda_memory () || !require_elements ("cudascale"))
    return;

  g_autoptr (GPtrArray) inputs = g_ptr_array_new_with_free_func ((GDestroyNotify) frame_free);
  g_autoptr (Rig) rig =
      rig_new ("cufftconvolve backend=%s fusion=%s shape=disc radius=1 ! " ON_DEVICE
               " ! %s ! " DETOUR DETOUR DETOUR "queue ! cudadownload ! " IN_SYSTEM,
          setup->backend, setup->fusion, link);

  share_context (rig);
  for (gint i = 0; i < N_FRAMES; i++) {
    const gfloat code = 4.0f * (gfloat) i;

    g_ptr_array_add (inputs, frame_new_flat ("RGBA", 64, 64, (gfloat[]){ code, code, code, 255 }));
    rig_push (rig, inputs->pdata[i]);
  }
  for (gint i = 0; i < N_FRAMES; i++) {
    g_autoptr (Frame) output = rig_pull (rig, "out");
    const gfloat wanted = *frame_at (inputs->pdata[i], 0, 32, 32);

    if (!expect (output && fabsf (*frame_at (output, 0, 32, 32) - wanted) <= 1,
            "frame %d is missing, or was overwritten before it was read", i))
      return;
  }
}

static void
test_slow_reader (const Setup *setup)
{
  check_slow_reader (setup, "identity");
}

/* A tee hides the reader's stream from the filter. */
static void
test_slow_reader_behind_tee (const Setup *setup)
{
  check_slow_reader (setup, "tee");
}

/* These hand on the filter's own buffer, so they must tell it of the reader's stream. */
static void
test_slow_reader_behind_passing (const Setup *setup)
{
  check_slow_reader (setup, "cufftconvolve backend=cuda ! " ON_DEVICE);
  check_slow_reader (setup, "cufftregion backend=cuda ! " ON_DEVICE);
  check_slow_reader (setup, "cufftregion backend=cuda regions=\"0 0 8 8\" ! " ON_DEVICE);
}

static void
test_memory_changes (const Setup *setup)
{
  static const guint mixes[] = { 3, 0, 1, 2, 3, 1, 0, 2, 0, 3 };
  g_autoptr (Kernel) kernel = kernel_new_sparse (7, 5, 1, 1);
  guint64 uploads = 0;
  guint64 downloads = 0;

  if (!require_cuda_memory ())
    return;

  g_autoptr (Rig) rig = new_rig (setup, kernel, mixes[0], "identity");
  for (guint i = 0; i < G_N_ELEMENTS (mixes); i++) {
    set_mix (rig, mixes[i]);
    check_clip (rig, kernel, (Clip){ "NV12", i < 7 ? 162 : 322, i < 7 ? 94 : 182, 3 });
    uploads += mixes[i] & DEVICE_IN ? 0 : 3;
    downloads += mixes[i] & DEVICE_OUT ? 0 : 3;
    expect_crossings (rig, uploads, downloads);
  }
}

static void
test_restart (const Setup *setup)
{
  g_autoptr (Kernel) kernel = kernel_new_sparse (7, 5, 1, 1);

  if (!require_cuda_memory ())
    return;

  g_autoptr (Rig) rig = new_rig (setup, kernel, DEVICE_IN | DEVICE_OUT, "identity");
  for (gint i = 0; i < 2; i++) {
    check_clip (rig, kernel, (Clip){ "NV12", 162, 94, 3 });
    rig_set_state (rig, GST_STATE_NULL);
  }
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_cuda_fusions ("mixes", test_mixes);
  setup_add_cuda_paths ("formats", test_formats);
  setup_add_cuda_fusions ("races", test_races);
  setup_add_cuda_fusions ("slow-reader", test_slow_reader);
  setup_add_cuda_fusions ("slow-reader-behind-tee", test_slow_reader_behind_tee);
  setup_add_cuda ("slow-reader-behind-passing", test_slow_reader_behind_passing);
  setup_add_cuda_fusions ("memory-changes", test_memory_changes);
  setup_add_cuda_fusions ("restart", test_restart);

  const gint status = setup_run ();
  g_clear_pointer (&shared_context, gst_context_unref);
  return status;
}
