/* cuffttemporal: its arithmetic, and what it owes a stream whose frames it holds. */
#include "tests/support/reference.h"
#include "tests/support/support.h"

#include <gst/app/app.h>

#define MEAN_OF_3 "kernel-taps=1|1|1"

static Rig *
new_chain (const Setup *setup, const gchar *settings)
{
  Rig *rig = rig_new ("cufftforward name=forward backend=%s fusion=%s ! cuffttemporal name=temporal"
                      " ! cufftinverse ! cufftcrop",
      setup->backend, setup->fusion);

  rig_set (rig, "temporal", settings);
  return rig;
}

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
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    check_case (setup, &cases[i]);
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
push_flat (Rig *rig, gint width, gfloat code)
{
  g_autoptr (Frame) frame = frame_new_flat ("GRAY8", width, 6, (gfloat[4]){ code });

  rig_push (rig, frame);
}

static void
expect_flat (Rig *rig, gint width, gfloat code)
{
  g_autoptr (Frame) wanted = frame_new_flat ("GRAY8", width, 6, (gfloat[4]){ code });
  g_autoptr (Frame) output = rig_pull (rig, "out");

  expect_same_frame (output, wanted, 0);
}

static void
test_new_caps_drain (const Setup *setup)
{
  g_autoptr (Rig) rig = new_chain (setup, MEAN_OF_3);

  push_flat (rig, 8, 30);
  push_flat (rig, 8, 60);
  push_flat (rig, 12, 210);
  push_flat (rig, 12, 240);
  expect_flat (rig, 8, 40);
  expect_flat (rig, 8, 50);
  expect_flat (rig, 12, 220);
}

static void
test_gap_drains (const Setup *setup)
{
  g_autoptr (Rig) rig = new_chain (setup, MEAN_OF_3);
  g_autoptr (Frame) like = frame_new ("GRAY8", 8, 6);
  GstBuffer *gap = gst_buffer_new ();

  push_flat (rig, 8, 30);
  GST_BUFFER_FLAG_SET (gap, GST_BUFFER_FLAG_GAP);
  rig_push_buffer (rig, like->caps, gap);
  push_flat (rig, 8, 90);
  rig_push_eos (rig);
  expect_flat (rig, 8, 30);
  expect_flat (rig, 8, 90);
}

static void
test_flush_forgets (const Setup *setup)
{
  g_autoptr (Rig) rig = new_chain (setup, MEAN_OF_3);
  GstElement *source = rig_element (rig, "in");

  push_flat (rig, 8, 30);
  push_flat (rig, 8, 60);
  expect_flat (rig, 8, 40);
  gst_element_send_event (source, gst_event_new_flush_start ());
  gst_element_send_event (source, gst_event_new_flush_stop (TRUE));
  push_flat (rig, 8, 210);
  push_flat (rig, 8, 240);
  expect_flat (rig, 8, 220);
}

static void
test_times_and_metas (const Setup *setup)
{
  g_autoptr (Rig) rig = new_chain (setup, "kernel-taps=1|1|1|1|1");
  g_autoptr (Frame) frame = frame_new ("GRAY8", 8, 6);

  for (guint t = 0; t < 6; t++) {
    GstBuffer *buffer = frame_to_buffer (frame, STRIDES_DEFAULT);

    gst_buffer_add_video_region_of_interest_meta (buffer, "face", t, 0, 1, 1);
    rig_push_buffer (rig, frame->caps, buffer);
  }
  rig_push_eos (rig);
  for (guint t = 0; t < 6; t++) {
    g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");
    if (!expect (sample != NULL, "frame %u is missing", t))
      return;

    GstBuffer *buffer = gst_sample_get_buffer (sample);
    const GstVideoRegionOfInterestMeta *region =
        gst_buffer_get_video_region_of_interest_meta (buffer);
    g_assert_cmpuint (GST_BUFFER_PTS (buffer), ==, t * RIG_FRAME_DURATION);
    expect (region && region->x == t, "frame %u lacks its own region", t);
  }
}

/* A frame comes out once, and only once, the frames of its latency have gone in. */
static void
test_latency (const Setup *setup)
{
  static const struct {
    const gchar *settings;
    guint held;
  } cases[] = { { "anchor-t=-1", 2 }, { "anchor-t=0", 0 }, { "anchor-t=1 mode=correlate", 3 } };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = new_chain (setup, "kernel-taps=1|1|1|1|1");
    g_autoptr (GstQuery) query = gst_query_new_latency ();
    GstClockTime latency = GST_CLOCK_TIME_NONE;

    rig_set (rig, "temporal", cases[i].settings);
    rig_set (rig, "in", "min-latency=0");
    for (guint t = 0; t <= cases[i].held; t++)
      push_flat (rig, 8, 50);
    expect_flat (rig, 8, 50);
    if (gst_element_query (rig_element (rig, "temporal"), query))
      gst_query_parse_latency (query, NULL, &latency, NULL);
    g_assert_cmpuint (latency, ==, cases[i].held * RIG_FRAME_DURATION);
  }
}

/* Cameras and decoders have only a few buffers. This one has one, and overwrites it. */
static void
test_returns_buffers (const Setup *setup)
{
  g_autoptr (Rig) rig = new_chain (setup, "kernel-taps=0|0|0|1 anchor-t=0");
  g_autoptr (Frame) like = frame_new ("GRAY8", 8, 6);
  g_autoptr (GstBuffer) only = frame_to_buffer (like, STRIDES_DEFAULT);

  for (gint t = 0; t < 6; t++) {
    gst_buffer_memset (only, 0, 10 * t, gst_buffer_get_size (only));
    GST_BUFFER_PTS (only) = t * RIG_FRAME_DURATION;
    rig_push_buffer (rig, like->caps, gst_buffer_ref (only));
    expect_flat (rig, 8, (gfloat) (10 * MAX (t - 3, 0)));
    for (gint waited = 0; waited < 5000 && !gst_buffer_is_writable (only); waited++)
      g_usleep (1000);
    if (!expect (gst_buffer_is_writable (only), "frame %d's buffer is still held", t))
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

static void
test_discont_stays_on_its_frame (const Setup *setup)
{
  g_autoptr (Rig) rig = new_chain (setup, "kernel-taps=1|1|1|1|1");
  g_autoptr (Frame) frame = frame_new_muted ("GRAY8", 37, 22, 0);

  for (gint i = 0; i < 9; i++) {
    GstBuffer *buffer = frame_to_buffer (frame, rig->strides);

    if (i == 5)
      GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DISCONT);
    rig_push_buffer (rig, frame->caps, buffer);
  }
  for (gint i = 0; i < 7; i++) {
    g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");

    g_assert_nonnull (sample);
    if (sample && i > 0)
      g_assert_cmpint (GST_BUFFER_IS_DISCONT (gst_sample_get_buffer (sample)), ==, i == 5);
  }
}

/* Elements that lend out their pool's memory tie its buffer to the frame with this meta. */
static void
test_lets_go_of_parent_buffers (const Setup *setup)
{
  if (!require_gstreamer (20, 4))
    return;

  g_autoptr (Rig) rig = new_chain (setup, MEAN_OF_3);
  g_autoptr (Frame) frame = frame_new_muted ("GRAY8", 37, 22, 0);
  g_autoptr (GstBuffer) parent = gst_buffer_new ();

  for (gint i = 0; i < 2; i++) {
    GstBuffer *buffer = frame_to_buffer (frame, rig->strides);

    gst_buffer_add_parent_buffer_meta (buffer, parent);
    rig_push_buffer (rig, frame->caps, buffer);
  }

  g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");
  g_assert_true (sample && !gst_buffer_get_parent_buffer_meta (gst_sample_get_buffer (sample)));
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

static GstPadProbeReturn
mark_before_frame (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  GstElement *forward = data;
  g_autoptr (GstPad) sink = gst_element_get_static_pad (forward, "sink");
  const gboolean odd = GST_BUFFER_PTS (info->data) / RIG_FRAME_DURATION % 2;

  gst_pad_send_event (sink,
      odd ? gst_event_new_tag (gst_tag_list_new (GST_TAG_TITLE, "odd", NULL))
          : gst_event_new_custom (GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty ("even")));
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
note_order (GstPad *pad, GstPadProbeInfo *info, gpointer order)
{
  if (GST_IS_BUFFER (info->data))
    g_string_append_printf (order, "%d", (gint) (GST_BUFFER_PTS (info->data) / RIG_FRAME_DURATION));
  else if (GST_EVENT_TYPE (info->data) == GST_EVENT_TAG)
    g_string_append_c (order, 't');
  else if (GST_EVENT_TYPE (info->data) == GST_EVENT_CUSTOM_DOWNSTREAM)
    g_string_append_c (order, 'c');
  return GST_PAD_PROBE_OK;
}

static void
test_events_keep_their_place (const Setup *setup)
{
  g_autoptr (GString) order = g_string_new (NULL);
  g_autoptr (Rig) rig = new_chain (setup, "kernel-taps=1|1|1|1|1");

  rig_probe (
      rig, "in", "src", GST_PAD_PROBE_TYPE_BUFFER, mark_before_frame, rig_element (rig, "forward"));
  rig_probe (rig, "out", "sink", GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, note_order, order);
  for (gint t = 0; t < 5; t++)
    push_flat (rig, 8, 50);
  rig_push_eos (rig);
  for (gint t = 0; t < 5; t++)
    expect_flat (rig, 8, 50);
  g_assert_cmpstr (order->str, ==, "c0t1c2t3c4");
}

/* The tag is held when the flush comes, and tags outlast a flush. */
static void
test_flush_keeps_tags (const Setup *setup)
{
  g_autoptr (Rig) rig = new_chain (setup, "kernel-taps=1|1|1|1|1");
  g_autoptr (GstPad) sink = gst_element_get_static_pad (rig_element (rig, "out"), "sink");
  g_autoptr (GstPad) entry = gst_element_get_static_pad (rig_element (rig, "forward"), "sink");
  GstElement *source = rig_element (rig, "in");

  for (gint t = 0; t < 3; t++)
    push_flat (rig, 8, 50);
  expect_flat (rig, 8, 50);
  gst_pad_send_event (entry, gst_event_new_tag (gst_tag_list_new (GST_TAG_TITLE, "late", NULL)));
  g_autoptr (GstEvent) early = gst_pad_get_sticky_event (sink, GST_EVENT_TAG, 0);
  g_assert_null (early);

  gst_element_send_event (source, gst_event_new_flush_start ());
  gst_element_send_event (source, gst_event_new_flush_stop (TRUE));
  for (gint t = 0; t < 3; t++)
    push_flat (rig, 8, 90);
  expect_flat (rig, 8, 90);
  g_autoptr (GstEvent) kept = gst_pad_get_sticky_event (sink, GST_EVENT_TAG, 0);
  g_assert_nonnull (kept);
}

/* The kernel runs over frames as they come, so this one, which delays by a frame, still does. */
static void
test_reverse_playback (const Setup *setup)
{
  g_autoptr (Rig) rig = new_chain (setup, "kernel-taps=0|0|1");
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.rate = -1;
  segment.stop = 4 * RIG_FRAME_DURATION;
  rig_set (rig, "in", "handle-segment-change=true");
  rig_set_state (rig, GST_STATE_PLAYING);
  for (gint t = 3; t >= 0; t--) {
    g_autoptr (Frame) frame = frame_new_flat ("GRAY8", 8, 6, (gfloat[4]){ 10 * t });
    g_autoptr (GstBuffer) buffer = frame_to_buffer (frame, STRIDES_DEFAULT);

    GST_BUFFER_PTS (buffer) = t * RIG_FRAME_DURATION;
    GST_BUFFER_DURATION (buffer) = RIG_FRAME_DURATION;
    g_autoptr (GstSample) sample = gst_sample_new (buffer, frame->caps, &segment, NULL);
    gst_app_src_push_sample (GST_APP_SRC (rig_element (rig, "in")), sample);
  }
  rig_push_eos (rig);
  for (gint t = 3; t >= 0; t--) {
    g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");
    g_autoptr (Frame) output = frame_new_from_sample (sample);

    if (!expect (output != NULL, "frame %d is missing", t))
      return;
    g_assert_cmpfloat (gst_sample_get_segment (sample)->rate, ==, -1);
    g_assert_cmpuint (GST_BUFFER_PTS (gst_sample_get_buffer (sample)), ==, t * RIG_FRAME_DURATION);
    g_assert_cmpfloat (*frame_at (output, 0, 0, 0), ==, 10 * MIN (t + 1, 3));
  }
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
  setup_add_backends ("impulse", test_impulse);
  setup_add_backends ("new-caps-drain", test_new_caps_drain);
  setup_add_backends ("gap-drains", test_gap_drains);
  setup_add_backends ("flush-forgets", test_flush_forgets);
  setup_add_backends ("times-and-metas", test_times_and_metas);
  setup_add_backends ("latency", test_latency);
  setup_add_fusions ("returns-buffers", test_returns_buffers);
  setup_add_backends ("kernel-file", test_kernel_file);
  setup_add_backends ("bad-settings", test_bad_settings);
  setup_add_backends ("history-too-large", test_history_too_large);
  setup_add_backends ("discont-stays-on-its-frame", test_discont_stays_on_its_frame);
  setup_add_backends ("lets-go-of-parent-buffers", test_lets_go_of_parent_buffers);
  setup_add_backends ("two-histories-grow-modestly", test_two_histories_grow_modestly);
  setup_add_backends ("events-keep-their-place", test_events_keep_their_place);
  setup_add_backends ("flush-keeps-tags", test_flush_keeps_tags);
  setup_add_backends ("reverse-playback", test_reverse_playback);
  setup_add_fusions ("forward-changes-arrive", test_forward_changes_arrive);
  setup_add_fusions ("interlacing-changes-arrive", test_interlacing_changes_arrive);
  setup_add_fusions ("kernel-grows", test_kernel_grows);
  setup_add_fusions ("colour-kernel-after", test_colour_kernel_after);
  return setup_run ();
}
