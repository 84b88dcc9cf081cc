/* Every format down every path. */
#include "tests/support/reference.h"
#include "tests/support/support.h"

/* The first row of @video as GStreamer unpacks it: alpha and then the colours, for each pixel. */
static void
expect_first_row (const GstVideoFrame *video, const Frame *frame)
{
  const GstVideoFormatInfo *format = video->info.finfo;
  const gint bits = (gint) gst_video_format_get_info (format->unpack_format)->bits;
  g_autofree guint16 *words = g_new0 (guint16, (gsize) 4 * frame->width);
  const guint8 *bytes = (const guint8 *) words;

  format->unpack_func (format, GST_VIDEO_PACK_FLAG_TRUNCATE_RANGE, words, video->data,
      video->info.stride, 0, 0, frame->width);
  for (gint c = 0; c < (gint) format->n_components; c++) {
    for (gint x = 0; x < frame->width; x++) {
      const gint index = 4 * x + (c + 1) % 4;
      const gint code = (bits == 8 ? bytes[index] : words[index]) >> (bits - format->depth[c]);

      if (!expect (code == (gint) *frame_at (frame, c, x >> format->w_sub[c], 0),
              "component %d of %s is misplaced", c, format->name))
        return;
    }
  }
}

/* The plugin and these tests read the same table of formats, and could misread it alike. */
static void
test_packing_agrees_with_gstreamer (void)
{
  for (gint i = 0; frame_formats[i]; i++) {
    g_autoptr (Frame) frame = frame_new_random (frame_formats[i], 8, 2, i);
    g_autoptr (GstBuffer) buffer = frame_to_buffer (frame, STRIDES_ALIGNED);
    GstVideoFrame video;

    if (!frame->is_float &&
        expect (gst_video_frame_map (&video, &frame->info, buffer, GST_MAP_READ), "cannot map")) {
      expect_first_row (&video, frame);
      gst_video_frame_unmap (&video);
    }
  }
}

static void
test_identity (const Setup *setup)
{
  g_autoptr (Kernel) identity = kernel_new (1, 1, 1, (gfloat[]){ 1 });
  const Filter filter = filter_of (identity);

  for (gint i = 0; frame_formats[i]; i++) {
    g_autoptr (Frame) input = frame_new_random (frame_formats[i], 67, 45, i);
    g_autoptr (Frame) output = setup_filter (setup, input, &filter, i % N_STRIDES);

    expect_same_frame (output, input, input->is_float ? 1e-5 : 0);
  }
}

static void
test_odd_size (const Setup *setup)
{
  for (gint i = 0; frame_formats[i]; i++) {
    g_autoptr (Frame) input = frame_new_random (frame_formats[i], 37, 23, i);
    g_autoptr (Kernel) kernel = setup_new_kernel (setup, 7, 4, 1, FALSE, i);
    Filter filter = filter_of (kernel);

    filter.border = i % N_BORDERS;
    setup_check (setup, input, &filter, STRIDES_DEFAULT);
    filter.gain = 0.8;
    filter.bias = 0.1;
    setup_check (setup, input, &filter, STRIDES_UNALIGNED);
  }
}

/* The reference's results by format and width, since every path is given the same work. */
static GHashTable *results;

/* Back ends take shortcuts inside the frame and on aligned rows, which small frames never reach. */
static void
check_many_tiles (const Setup *setup, gint width, gint height, Strides strides)
{
  /* Separable and small enough for any path, and sparse for the reference. */
  static const gfloat row[9] = { 0.5F, 0, 0, 0, 0, 0.2F, 0, 0, 0.3F };
  static const gfloat column[8] = { 0.35F, [7] = 0.65F };
  g_autoptr (Kernel) kernel = kernel_new (G_N_ELEMENTS (row), G_N_ELEMENTS (column), 1, NULL);
  Filter filter = filter_of (kernel);

  for (gint y = 0; y < kernel->height; y++)
    for (gint x = 0; x < kernel->width; x++)
      *kernel_at (kernel, 0, x, y) = row[x] * column[y];

  for (gint i = 0; frame_formats[i]; i++) {
    g_autoptr (Frame) input = frame_new_random (frame_formats[i], width, height, i);
    g_autofree gchar *key = g_strdup_printf ("%s %d", frame_formats[i], width);

    filter.border = (i + strides) % N_BORDERS;
    if (!g_hash_table_contains (results, key))
      g_hash_table_insert (results, g_strdup (key), reference_render (input, &filter));

    g_autoptr (Frame) output = setup_filter (setup, input, &filter, strides);
    expect_rendered (output, g_hash_table_lookup (results, key));
  }
}

static void
test_many_tiles_aligned (const Setup *setup)
{
  check_many_tiles (setup, 288, 256, STRIDES_ALIGNED);
}

static void
test_many_tiles_unaligned (const Setup *setup)
{
  check_many_tiles (setup, 275, 251, STRIDES_UNALIGNED);
}

static void
test_tiny (const Setup *setup)
{
  static const gchar *const formats[] = { "GRAY8", "GRAY16_LE", "I420", "NV12", "YUY2", "RGB",
    "RGBA", "FLOAT3" };
  static const gint sizes[][2] = { { 1, 1 }, { 2, 1 }, { 1, 2 }, { 3, 3 } };

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++) {
    for (guint j = 0; j < G_N_ELEMENTS (sizes); j++) {
      g_autoptr (Frame) input = frame_new_random (formats[i], sizes[j][0], sizes[j][1], j);
      g_autoptr (Kernel) kernel = setup_new_kernel (setup, 5, 6, 1, FALSE, i);
      Filter filter = filter_of (kernel);

      filter.border = (i + j) % N_BORDERS;
      setup_check (setup, input, &filter, (i + j) % N_STRIDES);
    }
  }
}

int
main (int argc, char **argv)
{
  g_autoptr (GHashTable) table =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) frame_free);

  results = table;
  setup_init (&argc, &argv);
  g_test_add_func ("/cpu/packing-agrees-with-gstreamer", test_packing_agrees_with_gstreamer);
  setup_add_paths ("identity", test_identity);
  setup_add_paths ("odd-size", test_odd_size);
  setup_add_paths ("many-tiles-aligned", test_many_tiles_aligned);
  setup_add_paths ("many-tiles-unaligned", test_many_tiles_unaligned);
  setup_add_paths ("tiny", test_tiny);
  return setup_run ();
}
