/* cuffttemporal: its arithmetic, its settings and its memory. */
#include "tests/jobs/temporal-chain.h"
#include "tests/support/reference.h"

static GPtrArray *
new_clip (const gchar *format, guint n_frames)
{
  GPtrArray *clip = g_ptr_array_new_with_free_func ((GDestroyNotify) frame_free);

  for (guint i = 0; i < n_frames; i++)
    g_ptr_array_add (clip, frame_new_muted (format, 37, 22, i));
  return clip;
}

typedef struct {
  const gchar *format;
  guint n_frames;
  gint n_slices, width, height;
  gint anchor_t, anchor_x, anchor_y;
  gboolean correlate;
  Border border;
} Case;

/* Slices of positive taps that sum to about 1 together, so that none alone is clamped. */
static GPtrArray *
new_slices (const Case *c, GString *text)
{
  GPtrArray *slices = g_ptr_array_new_with_free_func ((GDestroyNotify) kernel_free);

  for (gint s = 0; s < c->n_slices; s++) {
    Kernel *slice = kernel_new_sparse (c->width, c->height, 1, s);

    slice->anchor_x = c->anchor_x;
    slice->anchor_y = c->anchor_y;
    slice->correlate = c->correlate;
    for (gint i = 0; i < c->width * c->height; i++) {
      gchar number[G_ASCII_DTOSTR_BUF_SIZE];

      slice->taps[i] *= 2.0F * (gfloat) (s + 1) / (gfloat) (c->n_slices * (c->n_slices + 1));
      g_string_append (text, i == 0 ? (s == 0 ? "" : " | ") : (i % c->width == 0 ? "; " : " "));
      g_string_append (text, g_ascii_dtostr (number, sizeof number, slice->taps[i]));
    }
    g_ptr_array_add (slices, slice);
  }
  return slices;
}

/* Output frame @t in float64: the sum of the slices' 2-D references, measured from black. */
static Frame *
new_expected (const Case *c, const GPtrArray *clip, const GPtrArray *slices, gint t)
{
  const gint anchor = c->anchor_t < 0 ? c->n_slices / 2 : c->anchor_t;
  Frame *sum = frame_new (c->format, 37, 22);

  for (gint s = 0; s < c->n_slices; s++) {
    const gint source = c->correlate ? t - anchor + s : t + anchor - s;
    Filter filter = filter_of (slices->pdata[s]);

    filter.border = c->border;
    g_autoptr (Reference) reference =
        reference_new (clip->pdata[CLAMP (source, 0, (gint) clip->len - 1)], &filter);
    for (gint i = 0; i < sum->n_colours; i++) {
      const Component *plane = &sum->components[i];

      for (gint n = 0; n < plane->width * plane->height; n++) {
        plane->codes[n] +=
            (gfloat) (reference_sample (reference, i, n % plane->width, n / plane->width).code -
                (s > 0 ? plane->black : 0));
      }
    }
  }
  if (sum->has_alpha) {
    const Frame *own = clip->pdata[t];
    memcpy (sum->components[FRAME_EXTRA].codes, own->components[FRAME_EXTRA].codes,
        sizeof (gfloat) * own->width * own->height);
  }
  return sum;
}

static void
check_case (const Setup *setup, const Case *c)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GPtrArray) slices = new_slices (c, text);
  g_autoptr (GPtrArray) clip = new_clip (c->format, c->n_frames);
  g_autofree gchar *settings = g_strdup_printf (
      "kernel-taps='%s' normalize=none mode=%s anchor-t=%d anchor-x=%d anchor-y=%d", text->str,
      c->correlate ? "correlate" : "convolve", c->anchor_t, c->anchor_x, c->anchor_y);
  g_autoptr (Rig) rig = new_chain (setup, settings);

  gst_util_set_object_arg (
      G_OBJECT (rig_element (rig, "forward")), "border-mode", border_names[c->border]);
  rig->strides = STRIDES_UNALIGNED;
  for (guint t = 0; t < clip->len; t++)
    rig_push (rig, clip->pdata[t]);
  rig_push_eos (rig);
  for (guint t = 0; t < clip->len; t++) {
    g_autoptr (Frame) output = rig_pull (rig, "out");
    g_autoptr (Frame) wanted = new_expected (c, clip, slices, (gint) t);

    if (!expect_same_frame (output, wanted, wanted->is_float ? 1e-5 : 1))
      g_test_message ("... in frame %u of %s under %d slices", t, c->format, c->n_slices);
  }
  g_autoptr (Frame) extra = rig_pull (rig, "out");
  g_assert_null (extra);
}

static void
test_reference (const Setup *setup)
{
  static const Case cases[] = {
    { "GRAY8", 8, 5, 5, 3, -1, -1, -1 },
    { "GRAY16_LE", 7, 4, 4, 2, -1, -1, -1, .border = BORDER_REFLECT },
    { "FLOAT1", 7, 4, 5, 3, 1, 0, 2, .correlate = TRUE, .border = BORDER_CONSTANT },
    { "NV12", 5, 3, 5, 3, 0, 4, -1, .border = BORDER_WRAP },
    { "RGBA", 5, 3, 5, 3, 2, -1, 0 },
    { "I420,interlace-mode=interleaved", 4, 2, 5, 3, -1, -1, -1 },
    { "GRAY8", 2, 9, 5, 3, -1, -1, -1 },
    { "GRAY8", 1, 3, 5, 3, -1, -1, -1 },
    { "GRAY8", 3, 1, 5, 3, -1, -1, -1 },
    { "NV12", 6, 5, 1, 1, 1, -1, -1 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    check_case (setup, &cases[i]);
}

/* Expects the frames that whole spectra give, from @path or, if that is NULL, from any without
 * them. The three texts follow the forward, the temporal and the crop in a launch line. */
static void
check_blend (const Setup *setup, const gchar *format, const gchar *before, const gchar *after,
    const gchar *levels, const gchar *path)
{
  static guint turn;
  Rig *rigs[2];

  for (gint i = 0; i < 2; i++) {
    rigs[i] = rig_new ("cufftforward backend=%s fusion=%s %s ! cuffttemporal anchor-t=0 %s ! "
                       "cufftinverse ! cufftcrop name=crop %s",
        i ? "cpu" : setup->backend, i ? "off" : "auto", before, after, levels);
  }
  rigs[0]->strides = turn++ % N_STRIDES;
  for (guint t = 0; t < 4; t++) {
    g_autoptr (Frame) input = frame_new_muted (format, 37 + (gint) turn % 4, 22, t);
    g_autoptr (Frame) blended = rig_filter (rigs[0], input);
    g_autoptr (Frame) wanted = rig_filter (rigs[1], input);

    if (!expect_same_frame (blended, wanted, input->is_float ? 1e-5 : 1))
      g_test_message (
          "... in frame %u of %s, with [%s] [%s] [%s]", t, format, before, after, levels);
  }

  g_autoptr (GstStructure) stats = rig_stats (rigs[0], "crop");
  const gchar *taken = gst_structure_get_string (stats, "path");
  expect (path ? g_str_equal (taken, path) : !g_str_equal (taken, "staged"), "[%s] took %s", after,
      taken);
  rig_free (rigs[0]);
  rig_free (rigs[1]);
}

/* Kernels that are weights in time, or those times one picture. */
static void
test_blends (const Setup *setup)
{
  const gchar *trail = "kernel-taps=4|0|2|1", *constant = "border-mode=constant border-value=0.9";

  for (gint i = 0; frame_formats[i]; i++)
    check_blend (setup, frame_formats[i], "alpha-mode=copy", trail,
        i % 2 ? "" : "gain=0.6 mix=0.3 bias=0.05", "blend");
  check_blend (setup, "YUY2,interlace-mode=interleaved", "", trail, "dither=bayer", "blend");
  check_blend (
      setup, "NV12,colorimetry=bt709", "linear-light=true highlight-boost=2", trail, "", "blend");
  check_blend (setup, "RGBA", "", trail, "", "blend");
  check_blend (setup, "I420", "", "kernel-taps=3|-3 normalize=none", "bias=0.5", "blend");
  check_blend (setup, "NV12", constant, "kernel-taps=2,4,1|-1,-2,-0.5 normalize=sum", "", NULL);
  check_blend (setup, "GRAY8", constant, "kernel-taps=1|1 ! cufftmodulate radius=4", "", NULL);
  check_blend (setup, "RGB", "! cufftmodulate sigma=2", trail, "", NULL);
  check_blend (setup, "GRAY8", "", "kernel-taps=2,4,1|1,2,1", "", "staged");
}

static void
test_impulse (const Setup *setup)
{
  enum {
    WIDTH = 513,
    HEIGHT = 257,
    N_FRAMES = 257
  };
  g_autoptr (Rig) rig =
      new_chain (setup, "kernel-taps='0 0 0;0 0 0;0 0 0|0 0 0;0 1 0;0 0 0|0 0 0;0 0 0;0 0 0'");
  g_autoptr (Frame) black = frame_new ("FLOAT1", WIDTH, HEIGHT);
  g_autoptr (Frame) impulse = frame_new ("FLOAT1", WIDTH, HEIGHT);
  g_autoptr (GstBuffer) zeros = frame_to_buffer (black, STRIDES_DEFAULT);

  *frame_at (impulse, 0, WIDTH / 2, HEIGHT / 2) = 1;
  for (gint t = 0; t <= N_FRAMES; t++) {
    if (t == N_FRAMES)
      rig_push_eos (rig);
    else if (t == N_FRAMES / 2)
      rig_push (rig, impulse);
    else
      rig_push_buffer (rig, black->caps, gst_buffer_copy (zeros));

    g_autoptr (Frame) output = t > 0 ? rig_pull (rig, "out") : NULL;
    if (t > 0 && !expect_same_frame (output, t - 1 == N_FRAMES / 2 ? impulse : black, 1e-5))
      return;
  }
}

static void
test_kernel_file (const Setup *setup)
{
  static const gchar npy[] = "\x93NUMPY\x01\x00\x3e\x00"
                             "{'descr': '|u1', 'fortran_order': False, 'shape': (2, 1, 1), }"
                             "\x03\x01";
  g_autoptr (Rig) rig = new_chain (setup, "anchor-t=0");
  g_autofree gchar *path = rig_new_file (rig, "kernel.npy", NULL);

  g_assert_true (g_file_set_contents (path, npy, sizeof npy - 1, NULL));
  g_object_set (rig_element (rig, "temporal"), "kernel-location", path, NULL);
  push_flat (rig, 8, 40);
  push_flat (rig, 8, 80);
  expect_flat (rig, 8, 40);
  expect_flat (rig, 8, 70);
}

static void
test_bad_settings (const Setup *setup)
{
  static const gchar *const cases[][2] = {
    { MEAN_OF_3 " anchor-t=3", "anchor-t=3" },
    { MEAN_OF_3 " mode=deconvolve", "deconvolved" },
    { "kernel-taps=1|-1 normalize=sum", "sum" },
    { "kernel-location=/nonexistent.npy", "nonexistent.npy" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = new_chain (setup, cases[i][0]);

    rig_set_state (rig, GST_STATE_PAUSED);
    g_autofree gchar *error = rig_take_error (rig, RIG_TIMEOUT);
    expect_mention (error, cases[i][1]);
  }
}

static void
test_history_too_large (const Setup *setup)
{
  g_autoptr (GString) settings = g_string_new ("kernel-taps=1");
  g_autoptr (GstCaps) caps =
      gst_caps_from_string ("video/x-raw,format=GRAY8,width=16384,height=16384,framerate=25/1");

  for (gint s = 1; s < 1024; s++)
    g_string_append (settings, "|1");

  g_autoptr (Rig) rig = new_chain (setup, settings->str);
  const gsize size = (gsize) 16384 * 16384;
  rig_push_buffer (rig, caps, gst_buffer_new_wrapped (g_malloc0 (size), size));
  g_autofree gchar *error = rig_take_error (rig, RIG_TIMEOUT);
  expect_mention (error, "1024 slices needs 2.5");
}

/* Sums of sums share their inputs, and still must once they are padded anew. */
static void
test_two_histories_grow_modestly (const Setup *setup)
{
  const gchar *mean = "anchor-t=0 kernel-taps=1|1|1|1|1|1|1|1|1|1|1|1|1|1|1|1";
  g_autoptr (Rig) rig =
      rig_new ("cufftforward backend=%s ! cuffttemporal %s ! cuffttemporal %s ! cufftmodulate "
               "name=modulate shape=disc radius=1 ! cufftinverse ! cufftcrop name=crop",
          setup->backend, mean, mean);
  g_autoptr (Frame) frame = frame_new_muted ("GRAY8", 320, 240, 0);
  guint64 before = 0;

  for (gint i = 0; i < 36; i++) {
    if (i == 34) {
      before = rig_count (rig, "crop", "memory");
      rig_set (rig, "modulate", "radius=20");
    }
    g_autoptr (Frame) output = rig_filter (rig, frame);
    g_assert_nonnull (output);
  }
  g_assert_cmpuint (rig_count (rig, "crop", "memory"), <, 4 * before);
}

/* Pushes enough of @frame to fill a history of three, and gives the last that comes out. */
static Frame *
settle (Rig *rig, const Frame *frame, GstBufferFlags flags, gboolean first_is_held)
{
  Frame *output = NULL;

  for (gint t = 0; t < 5; t++) {
    GstBuffer *buffer = frame_to_buffer (frame, STRIDES_DEFAULT);

    GST_BUFFER_FLAG_SET (buffer, flags);
    rig_push_buffer (rig, frame->caps, buffer);
    g_clear_pointer (&output, frame_free);
    output = t > 0 || !first_is_held ? rig_pull (rig, "out") : NULL;
  }
  return output;
}

static void
test_forward_changes_arrive (const Setup *setup)
{
  g_autoptr (Frame) bright = frame_new_flat ("GRAY8", 8, 6, (gfloat[4]){ 200 });
  g_autoptr (Frame) dimmed = frame_new_flat ("GRAY8", 8, 6, (gfloat[4]){ 72.5F });

  for (gint centred = 0; centred < 2; centred++) {
    g_autoptr (Rig) rig = new_chain (setup, centred ? MEAN_OF_3 : MEAN_OF_3 " anchor-t=0");
    g_autoptr (Frame) before = settle (rig, bright, 0, centred);

    rig_set (rig, "forward", "threshold=0.5");
    g_autoptr (Frame) after = settle (rig, bright, 0, FALSE);
    expect_same_frame (before, bright, 0);
    expect_same_frame (after, dimmed, 0.5);
  }
}

static void
test_interlacing_changes_arrive (const Setup *setup)
{
  g_autoptr (Frame) frame = frame_new_muted ("GRAY8,interlace-mode=mixed", 37, 22, 1);
  g_autoptr (Kernel) column = kernel_new (1, 3, 1, (gfloat[]){ 0.25F, 0.5F, 0.25F });
  g_autoptr (Rig) rig = new_chain (setup, "kernel-taps='1;2;1|1;2;1|1;2;1'");
  const Filter filter = filter_of (column);

  for (gint i = 0; i < 3; i++) {
    frame->interlaced = i % 2;
    g_autoptr (Frame) output = settle (rig, frame,
        frame->interlaced ? (GstBufferFlags) GST_VIDEO_BUFFER_FLAG_INTERLACED : 0, i == 0);
    expect_filtered (output, frame, &filter);
  }
}

/* The history gives each frame the one from two before. So a kernel ahead of it is the one that
 * held then, and one behind it is today's. */
static void
check_kernel_changes (const Setup *setup, gboolean ahead, gint planes)
{
  const gchar *modulate = "cufftmodulate name=modulate",
              *delay = "cuffttemporal kernel-taps=0|0|1 anchor-t=0";
  g_autoptr (Rig) rig =
      rig_new ("cufftforward backend=%s fusion=%s ! %s ! %s ! cufftinverse ! cufftcrop",
          setup->backend, setup->fusion, ahead ? modulate : delay, ahead ? delay : modulate);
  g_autoptr (GPtrArray) clip = new_clip ("NV12", 8);
  g_autoptr (GPtrArray) kernels = g_ptr_array_new_with_free_func ((GDestroyNotify) kernel_free);

  for (gint t = 0; t < (gint) clip->len; t++) {
    const gint then = MAX (t - 2, 0);

    g_ptr_array_add (
        kernels, kernel_new_sparse (3 + 2 * t * t, 3 + 9 * t, t >= 3 && t < 6 ? planes : 1, t));
    kernel_apply (kernels->pdata[t], rig_element (rig, "modulate"));

    const Filter filter = filter_of (kernels->pdata[ahead ? then : t]);
    g_autoptr (Frame) output = rig_filter (rig, clip->pdata[t]);
    expect (expect_filtered (output, clip->pdata[then], &filter), "... in frame %d", t);
  }
}

static void
test_kernel_grows (const Setup *setup)
{
  check_kernel_changes (setup, TRUE, 1);
  check_kernel_changes (setup, FALSE, 1);
}

static void
test_colour_kernel_after (const Setup *setup)
{
  check_kernel_changes (setup, FALSE, 3);
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_fusions ("reference", test_reference);
  setup_add_backends ("blends", test_blends);
  setup_add_backends ("impulse", test_impulse);
  setup_add_backends ("kernel-file", test_kernel_file);
  setup_add_backends ("bad-settings", test_bad_settings);
  setup_add_backends ("history-too-large", test_history_too_large);
  setup_add_backends ("two-histories-grow-modestly", test_two_histories_grow_modestly);
  setup_add_fusions ("forward-changes-arrive", test_forward_changes_arrive);
  setup_add_fusions ("interlacing-changes-arrive", test_interlacing_changes_arrive);
  setup_add_fusions ("kernel-grows", test_kernel_grows);
  setup_add_fusions ("colour-kernel-after", test_colour_kernel_after);
  return setup_run ();
}
