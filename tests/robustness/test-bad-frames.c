/* Buffers that are not what their caps say give an error, and are never read out of bounds. */
#include "tests/robustness/watch.h"

#include <glib/gstdio.h>
#include <math.h>

#define WIDTH 64
#define HEIGHT 48

static void
test_short_buffer (const Setup *setup)
{
  const gchar *const formats[] = { "GRAY8", "NV12", "I420", "RGBA", "FLOAT3" };
  g_autoptr (Rig) rig = setup_new_convolve (setup, "shape=disc");

  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++) {
    g_autoptr (Frame) frame = frame_new_random (formats[i], WIDTH, HEIGHT, 1);
    g_autoptr (GstBuffer) whole = frame_to_buffer (frame, STRIDES_DEFAULT);
    const gsize size = gst_buffer_get_size (whole), sizes[] = { 0, 1, size / 2, size - 1 };

    for (gsize s = 0; s < G_N_ELEMENTS (sizes); s++) {
      rig_push_buffer (rig, frame->caps,
          sizes[s] ? gst_buffer_new_wrapped (g_malloc0 (sizes[s]), sizes[s]) : gst_buffer_new ());
      expect_refusal (rig, "buffer");
    }
  }
  expect_working (rig);
}

typedef enum {
  LIE_STRIDE_TOO_LONG,
  LIE_STRIDE_OVERFLOWS,
  LIE_STRIDE_TOO_SHORT,
  LIE_STRIDE_NEGATIVE,
  LIE_LAST_PLANE_OVERHANGS,
  LIE_OFFSET_PAST_THE_END,
  LIE_OFFSET_OVERFLOWS,
  LIE_NARROWER,
  LIE_LOWER,
  LIE_OTHER_FORMAT,
  LIE_FEWER_PLANES,
  N_LIES
} Lie;

static void
tell_lie (GstVideoMeta *meta, Lie lie)
{
  switch (lie) {
    case LIE_STRIDE_TOO_LONG:
      meta->stride[0] *= 2;
      break;
    case LIE_STRIDE_OVERFLOWS:
      meta->stride[1] = G_MAXINT;
      break;
    case LIE_STRIDE_TOO_SHORT:
      meta->stride[0] = WIDTH - 1;
      break;
    case LIE_STRIDE_NEGATIVE:
      meta->stride[0] = -WIDTH;
      break;
    case LIE_LAST_PLANE_OVERHANGS:
      meta->offset[1]++;
      break;
    case LIE_OFFSET_PAST_THE_END:
      meta->offset[1] = gst_buffer_get_size (meta->buffer);
      break;
    case LIE_OFFSET_OVERFLOWS:
      meta->offset[1] = G_MAXSIZE - WIDTH;
      break;
    case LIE_NARROWER:
      meta->width /= 2;
      break;
    case LIE_LOWER:
      meta->height /= 2;
      break;
    case LIE_OTHER_FORMAT:
      meta->format = GST_VIDEO_FORMAT_RGBA;
      break;
    default:
      meta->n_planes = 1;
      break;
  }
}

static void
test_lying_meta (const Setup *setup)
{
  g_autoptr (Frame) frame = frame_new_random ("NV12", WIDTH, HEIGHT, 1);
  g_autoptr (Rig) rig = setup_new_convolve (setup, "shape=disc");

  for (Lie lie = 0; lie < N_LIES; lie++) {
    GstBuffer *buffer = gst_buffer_new_wrapped (g_malloc0 (frame->info.size), frame->info.size);

    g_test_message ("lie %d", lie);
    tell_lie (gst_buffer_add_video_meta (buffer, 0, GST_VIDEO_FORMAT_NV12, WIDTH, HEIGHT), lie);
    rig_push_buffer (rig, frame->caps, buffer);
    expect_refusal (rig, "buffer");
  }
  expect_working (rig);
}

/* What comes out of cufftforward and then @more, for a square frame of @side. */
static GstSample *
capture (const Setup *setup, const gchar *more, const gchar *format, gint side)
{
  g_autoptr (Frame) frame = frame_new_random (format, side, side, 1);
  g_autoptr (Rig) rig =
      rig_new ("cufftforward backend=%s fusion=%s %s", setup->backend, setup->fusion, more);

  rig_push (rig, frame);
  GstSample *sample = rig_pull_sample (rig, "out");
  if (!sample)
    g_error ("cufftforward %s gives nothing", more);
  return sample;
}

static GstBuffer *
copy_buffer (GstSample *sample)
{
  return gst_buffer_copy (gst_sample_get_buffer (sample));
}

/* Takes @buffer, and expects each reader of such @caps to refuse it. */
static void
expect_readers_refuse (GstCaps *caps, GstBuffer *buffer)
{
  static const gchar *const spectrum_readers[] = { "cufftinverse ! cufftcrop",
    "cufftmodulate shape=disc ! cufftinverse ! cufftcrop",
    "cuffttemporal ! cufftinverse ! cufftcrop", "cufftview", NULL };
  static const gchar *const padded_readers[] = { "cufftcrop", NULL };
  const gboolean padded =
      gst_structure_has_name (gst_caps_get_structure (caps, 0), "video/x-cufft-padded");

  for (const gchar *const *line = padded ? padded_readers : spectrum_readers; *line; line++) {
    g_autoptr (Rig) rig = rig_new ("%s", *line);

    rig_push_buffer (rig, caps, gst_buffer_copy (buffer));
    expect_refusal (rig, NULL);
  }
  gst_buffer_unref (buffer);
}

static void
test_forged_buffers (const Setup *setup)
{
  g_autoptr (GstSample) spectrum = capture (setup, "", "GRAY8", 32);
  g_autoptr (GstSample) padded = capture (setup, "! cufftinverse", "GRAY8", 32);
  GstSample *const kinds[] = { spectrum, padded };

  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++) {
    GstCaps *caps = gst_sample_get_caps (kinds[i]);
    const gsize size = gst_buffer_get_size (gst_sample_get_buffer (kinds[i]));

    expect_readers_refuse (caps, gst_buffer_new ());
    expect_readers_refuse (caps, gst_buffer_new_wrapped (g_malloc0 (size), size));
    expect_readers_refuse (caps, copy_buffer (kinds[1 - i]));
  }
}

/* Real buffers under the caps of another frame, which would size the output wrongly. */
static void
test_forged_caps (const Setup *setup)
{
  const gchar *const tails[] = { "", "! cufftinverse" };

  for (gsize i = 0; i < G_N_ELEMENTS (tails); i++) {
    g_autoptr (GstSample) small = capture (setup, tails[i], "GRAY8", 16);
    g_autoptr (GstSample) large = capture (setup, tails[i], "GRAY8", 64);
    const GstStructure *real = gst_caps_get_structure (gst_sample_get_caps (large), 0);
    g_autoptr (GstCaps) bare = gst_caps_new_empty_simple (gst_structure_get_name (real));

    expect_readers_refuse (gst_sample_get_caps (small), copy_buffer (large));
    expect_readers_refuse (gst_sample_get_caps (large), copy_buffer (small));
    expect_readers_refuse (bare, copy_buffer (large));
  }

  g_autoptr (GstSample) grey = capture (setup, "! cufftinverse", "GRAY8", 16);
  g_autoptr (GstSample) colour = capture (setup, "! cufftinverse", "RGBA", 16);
  g_autoptr (Rig) rig = rig_new ("cufftcrop");
  rig_push_buffer (rig, gst_sample_get_caps (grey), copy_buffer (colour));
  expect_refusal (rig, NULL);
}

/* The file holds the values, but not the frame and geometry that travel with a spectrum. */
static void
test_spectrum_through_a_file (const Setup *setup)
{
  g_autofree gchar *folder = g_dir_make_tmp ("gst-cufft-XXXXXX", NULL);
  g_autofree gchar *path = g_build_filename (folder, "spectrum", NULL);
  g_autoptr (GstSample) spectrum = capture (setup, "", "GRAY8", 32);
  g_autoptr (Rig) writer = rig_new_pipeline (RIG_SOURCE " ! filesink name=file");
  g_autoptr (Rig) reader = rig_new_pipeline (
      "filesrc name=file ! capsfilter name=caps ! cufftinverse ! cufftcrop ! " RIG_SINK ("out"));
  GStatBuf file = { 0 };

  g_object_set (rig_element (writer, "file"), "location", path, NULL);
  rig_push_buffer (writer, gst_sample_get_caps (spectrum), copy_buffer (spectrum));
  rig_push_eos (writer);
  g_assert_true (rig_wait_for_eos (writer));
  g_assert_cmpint (g_stat (path, &file), ==, 0);
  g_assert_cmpint (file.st_size, ==, gst_buffer_get_size (gst_sample_get_buffer (spectrum)));

  g_object_set (
      rig_element (reader, "file"), "location", path, "blocksize", (guint) file.st_size, NULL);
  g_object_set (rig_element (reader, "caps"), "caps", gst_sample_get_caps (spectrum), NULL);
  rig_set_state (reader, GST_STATE_PLAYING);
  expect_refusal (reader, "cufftforward");

  g_unlink (path);
  g_rmdir (folder);
}

static void
test_non_finite_spoils_no_later_frame (const Setup *setup)
{
  const gfloat poisons[] = { NAN, INFINITY, -INFINITY, G_MAXFLOAT };
  g_autoptr (Frame) clean = frame_new_random ("FLOAT3", 67, 45, 1);
  g_autoptr (Kernel) kernel = setup_new_kernel (setup, 9, 7, 1, TRUE, 2);
  const Filter filter = filter_of (kernel);
  g_autoptr (Rig) rig = setup_new_chain (setup, &filter);

  /* Larger than the clean frame, so that it also fills scratch memory which that one only pads. */
  g_autoptr (Frame) larger = frame_new ("FLOAT3", 150, 90);
  g_autoptr (Frame) same_size = frame_new ("FLOAT3", 67, 45);

  for (gsize i = 0; i < 2 * G_N_ELEMENTS (poisons); i++) {
    Frame *poisoned = i % 2 ? same_size : larger;

    for (gint n = 0; n < 3 * poisoned->width * poisoned->height; n++)
      poisoned->components[n % 3].codes[n / 3] = poisons[i / 2];
    g_autoptr (Frame) spoilt = rig_filter (rig, poisoned);
    g_autoptr (Frame) output = rig_filter (rig, clean);
    g_assert_nonnull (spoilt);
    expect_filtered (output, clean, &filter);
  }
}

int
main (int argc, char **argv)
{
  watch_init (&argc, &argv);
  setup_add_backends ("bad-frames/short-buffer", test_short_buffer);
  setup_add_backends ("bad-frames/lying-meta", test_lying_meta);
  setup_add_fusions ("bad-frames/forged-buffers", test_forged_buffers);
  setup_add_fusions ("bad-frames/forged-caps", test_forged_caps);
  setup_add_backends ("bad-frames/spectrum-through-a-file", test_spectrum_through_a_file);
  setup_add_paths ("bad-frames/non-finite", test_non_finite_spoils_no_later_frame);
  return watch_run ();
}
