/* A GstVideoCropMeta says what the picture is. The noise around it must reach no result. */
#include "tests/support/support.h"

#define WIDTH 48
#define HEIGHT 36
#define ON_DEVICE "video/x-raw(memory:CUDAMemory)"

typedef struct {
  gint x, y, width, height;
} Crop;

static const Crop crops[] = { { 4, 6, 30, 20 }, { 5, 3, 22, 17 }, { 17, 11, 31, 25 } };

static Frame *
cut (const Frame *frame, Crop crop)
{
  g_autoptr (GstCaps) caps = gst_caps_copy (frame->caps);

  gst_caps_set_simple (
      caps, "width", G_TYPE_INT, crop.width, "height", G_TYPE_INT, crop.height, NULL);
  Frame *part = frame_new_for_caps (caps);
  for (gint i = 0; i < 4 && part->components[i].codes; i++) {
    const Component *plane = &part->components[i];

    for (gint y = 0; y < plane->height; y++)
      for (gint x = 0; x < plane->width; x++)
        *frame_at (part, i, x, y) =
            *frame_at (frame, i, (crop.x >> plane->shift_x) + x, (crop.y >> plane->shift_y) + y);
  }
  return part;
}

static GstBuffer *
add_crop (GstBuffer *buffer, Crop crop)
{
  GstVideoCropMeta *meta = gst_buffer_add_video_crop_meta (buffer);

  meta->x = crop.x;
  meta->y = crop.y;
  meta->width = crop.width;
  meta->height = crop.height;
  return buffer;
}

static GstBuffer *
new_cropped_buffer (const Frame *whole, Crop crop)
{
  return add_crop (frame_to_buffer (whole, STRIDES_ALIGNED), crop);
}

static void
expect_black_corner (const Frame *frame)
{
  for (gint i = 0; i < frame->n_colours; i++)
    g_assert_cmpfloat (*frame_at (frame, i, 0, 0), ==, frame->components[i].black);
  if (frame->has_alpha)
    g_assert_cmpfloat (
        *frame_at (frame, FRAME_EXTRA, 0, 0), ==, frame->components[FRAME_EXTRA].top);
}

/* The picture of @sample, which may be NULL: all of it if the caps gave the crop's size, and else
 * its @crop. */
static Frame *
read_picture (GstSample *sample, Crop crop, gboolean caps_of_crop)
{
  g_autoptr (Frame) frame = frame_new_from_sample (sample);

  if (!frame)
    return NULL;

  const GstVideoCropMeta *meta = gst_buffer_get_video_crop_meta (gst_sample_get_buffer (sample));
  if (caps_of_crop) {
    g_assert_null (meta);
    return g_steal_pointer (&frame);
  }
  g_assert_true (meta && (gint) meta->x == crop.x && (gint) meta->y == crop.y &&
      (gint) meta->width == crop.width && (gint) meta->height == crop.height);
  expect_black_corner (frame);
  return cut (frame, crop);
}

static Frame *
pull_picture (Rig *rig, Crop crop, gboolean caps_of_crop)
{
  g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");

  return read_picture (sample, crop, caps_of_crop);
}

static void
check_filter (Rig *rig, const Kernel *kernel, const gchar *format)
{
  g_autoptr (Frame) whole = frame_new_random (format, WIDTH, HEIGHT, 1);
  const Filter filter = filter_of (kernel);

  for (guint i = 0; i < 2 * G_N_ELEMENTS (crops); i++) {
    const gboolean caps_of_crop = i % 2;
    Crop shown = crops[i / 2];

    /* Without a GstVideoMeta there is no way to give another size. */
    if (caps_of_crop && whole->is_float)
      continue;
    if (g_str_equal (format, "YUY2") || g_str_equal (format, "UYVY"))
      shown.x &= ~1;

    g_autoptr (Frame) picture = cut (whole, shown);
    rig_push_buffer (
        rig, caps_of_crop ? picture->caps : whole->caps, new_cropped_buffer (whole, crops[i / 2]));
    g_autoptr (Frame) output = pull_picture (rig, shown, caps_of_crop);
    expect (expect_filtered (output, picture, &filter), "... for crop %u of %s", i, format);
  }
}

static void
test_filter (const Setup *setup)
{
  static const gchar *const formats[] = { "GRAY8", "NV12", "YV12", "YUY2", "UYVY", "ARGB", "RGB",
    "P010_10BE", "I422_10LE", "FLOAT3" };
  g_autoptr (Kernel) kernel = setup_new_kernel (setup, 7, 5, 1, TRUE, 1);
  const Filter filter = filter_of (kernel);
  g_autoptr (Rig) chain = setup_new_chain (setup, &filter);
  g_autoptr (Rig) bin = setup_new_convolve (setup, "");

  kernel_apply (kernel, rig_element (bin, "filter"));
  for (guint i = 0; i < G_N_ELEMENTS (formats); i++)
    check_filter (i % 2 ? chain : bin, kernel, formats[i]);
}

static void
test_history (const Setup *setup)
{
  g_autoptr (Kernel) box = kernel_new_box (1);
  g_autoptr (Rig) rig =
      rig_new ("cufftforward backend=%s ! cuffttemporal kernel-taps=1|1 anchor-t=0 "
               "! cufftmodulate shape=box radius=1 ! cufftinverse ! cufftcrop",
          setup->backend);

  check_filter (rig, box, "NV12");
}

static void
test_identity (const Setup *setup)
{
  g_autoptr (Rig) rig = setup_new_convolve (setup, "");
  g_autoptr (Frame) whole = frame_new_random ("NV12", WIDTH, HEIGHT, 1);
  g_autoptr (Frame) picture = cut (whole, crops[0]);

  rig_push_buffer (rig, picture->caps, new_cropped_buffer (whole, crops[0]));
  g_autoptr (Frame) output = pull_picture (rig, crops[0], TRUE);
  expect_same_frame (output, picture, 0);
}

static void
test_view (const Setup *setup)
{
  g_autoptr (Rig) rig = rig_new ("cufftforward backend=%s ! cufftview", setup->backend);
  g_autoptr (Frame) whole = frame_new_random ("NV12", WIDTH, HEIGHT, 1);
  g_autoptr (Frame) picture = cut (whole, crops[1]);
  g_autoptr (Frame) wanted = rig_filter (rig, picture);

  rig_push_buffer (rig, whole->caps, new_cropped_buffer (whole, crops[1]));
  g_autoptr (Frame) output = pull_picture (rig, crops[1], FALSE);
  if (expect (wanted != NULL, "no view came out"))
    expect_same_frame (output, wanted, 0);
}

static void
test_crop_leaves_the_buffer (const Setup *setup)
{
  static const Crop bad[] = { { 20, 0, 30, 20 }, { 0, 20, 30, 20 }, { -1, 0, 30, 20 } };
  g_autoptr (Frame) whole = frame_new_random ("NV12", WIDTH, HEIGHT, 1);
  g_autoptr (Rig) rig = setup_new_convolve (setup, "shape=disc");

  for (guint i = 0; i < G_N_ELEMENTS (bad); i++) {
    rig_push_buffer (rig, whole->caps, new_cropped_buffer (whole, bad[i]));
    g_autofree gchar *error = rig_take_error (rig, RIG_TIMEOUT);
    expect_mention (error, "GstVideoCropMeta");
  }
}

/* A frame that has the same 6x5 patch at (0, 0), outside every crop, and at (19, 12), inside. */
static Frame *
new_scene (Rig *rig)
{
  Frame *scene = frame_new_random ("NV12", WIDTH, HEIGHT, 1);
  g_autoptr (Kernel) template = kernel_new (6, 5, 1, NULL);

  for (gint y = 0; y < 5; y++)
    for (gint x = 0; x < 6; x++)
      *kernel_at (template, 0, x, y) = *frame_at (scene, 0, 19 + x, 12 + y) =
          *frame_at (scene, 0, x, y);

  g_autoptr (GstSample) sample = kernel_to_sample (template);
  g_object_set (rig_element (rig, "match"), "template", sample, "threshold", 0.99, NULL);
  return scene;
}

static void
expect_one_region (GstBuffer *buffer, gint x, gint y)
{
  const GstVideoRegionOfInterestMeta *region =
      gst_buffer_get_video_region_of_interest_meta (buffer);

  g_assert_cmpuint (
      gst_buffer_get_n_meta (buffer, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), ==, 1);
  expect (
      region && (gint) region->x == x && (gint) region->y == y, "no match is at (%d, %d)", x, y);
}

static void
test_match (const Setup *setup)
{
  for (guint i = 0; i < 4 * G_N_ELEMENTS (crops); i++) {
    const Crop crop = crops[i / 4];
    const gboolean caps_of_crop = i % 2, scores = i / 2 % 2;
    const gint x = 19 - (caps_of_crop ? crop.x : 0), y = 12 - (caps_of_crop ? crop.y : 0);
    g_autoptr (Rig) rig = rig_new ("cufftmatch name=match backend=%s %s", setup->backend,
        scores ? "output=scores ! video/x-raw,format=GRAY8" : "display=true");
    g_autoptr (Frame) scene = new_scene (rig);
    g_autoptr (Frame) picture = cut (scene, crop);

    rig_push_buffer (
        rig, caps_of_crop ? picture->caps : scene->caps, new_cropped_buffer (scene, crop));
    g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");
    if (!expect (sample != NULL, "no frame came out"))
      return;

    GstBuffer *buffer = gst_sample_get_buffer (sample);
    expect_one_region (buffer, x, y);

    /* The picture leaves in the buffer that it came in, with its outline's corner at the patch's.
     */
    g_autoptr (GstSample) full = gst_sample_new (buffer, scene->caps, NULL, NULL);
    g_autoptr (Frame) output = frame_new_from_sample (scores ? sample : full);
    if (output && scores) {
      g_assert_cmpfloat (*frame_at (output, 0, x, y), ==, 255);
    } else if (output) {
      g_assert_cmpfloat (*frame_at (output, 0, 19, 12), ==, *frame_at (output, 0, 24, 16));
      g_assert_cmpfloat (*frame_at (output, 0, 19, 12), !=, *frame_at (scene, 0, 19, 12));
    }
  }
}

/* A buffer in CUDA memory, in the context of @uploader's pipeline, with @crop. */
static GstBuffer *
upload (Rig *uploader, const Frame *whole, Crop crop)
{
  rig_push (uploader, whole);
  g_autoptr (GstSample) sample = rig_pull_sample (uploader, "out");
  if (!sample)
    g_error ("cudaupload gives nothing");

  GstBuffer *buffer = gst_buffer_copy (gst_sample_get_buffer (sample));
  gst_buffer_add_parent_buffer_meta (buffer, gst_sample_get_buffer (sample));
  return add_crop (buffer, crop);
}

static void
push_on_device (Rig *rig, Rig *uploader, const Frame *whole, Crop crop, GstCaps *caps)
{
  GstBuffer *buffer = upload (uploader, whole, crop);
  g_autoptr (GstCaps) on_device = gst_caps_copy (caps);
  g_autoptr (GstContext) context = gst_element_get_context (uploader->pipeline, "gst.cuda.context");

  if (rig->n_pushed == 0)
    gst_element_set_context (rig->pipeline, context);
  gst_caps_set_features (on_device, 0, gst_caps_features_from_string ("memory:CUDAMemory"));
  rig_push_buffer (rig, on_device, buffer);
}

static void
test_cuda_memory (const Setup *setup)
{
  if (!require_cuda_memory ())
    return;

  g_autoptr (Kernel) kernel = setup_new_kernel (setup, 7, 5, 1, TRUE, 1);
  g_autoptr (Rig) uploader = rig_new ("cudaupload ! " ON_DEVICE);
  g_autoptr (Rig) rig =
      rig_new ("cufftconvolve name=filter backend=cuda fusion=%s ! " ON_DEVICE, setup->fusion);
  const Filter filter = filter_of (kernel);

  /* Several frames of each kind, so that output buffers come round again. */
  kernel_apply (kernel, rig_element (rig, "filter"));
  for (guint i = 0; i < 8 * G_N_ELEMENTS (crops); i++) {
    const Crop crop = crops[i / 8];
    const gboolean caps_of_crop = i / 4 % 2;
    g_autoptr (Frame) whole = frame_new_random ("NV12", WIDTH, HEIGHT, i);
    g_autoptr (Frame) picture = cut (whole, crop);

    push_on_device (rig, uploader, whole, crop, caps_of_crop ? picture->caps : whole->caps);
    g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");
    if (!expect (sample != NULL, "frame %u is missing", i))
      return;

    g_autoptr (GstSample) on_host = gst_sample_new (
        gst_sample_get_buffer (sample), caps_of_crop ? picture->caps : whole->caps, NULL, NULL);
    g_autoptr (Frame) output = read_picture (on_host, crop, caps_of_crop);
    expect (expect_filtered (output, picture, &filter), "... in frame %u", i);
  }
  g_assert_cmpuint (rig_count (rig, "filter", "uploads"), ==, 0);
}

static void
test_match_in_cuda_memory (const Setup *setup)
{
  if (!require_cuda_memory ())
    return;

  g_autoptr (Rig) uploader = rig_new ("cudaupload ! " ON_DEVICE);
  g_autoptr (Rig) rig = rig_new ("cufftmatch name=match backend=cuda display=true");
  g_autoptr (Frame) scene = new_scene (rig);
  g_autoptr (Frame) picture = cut (scene, crops[1]);

  push_on_device (rig, uploader, scene, crops[1], picture->caps);
  g_autoptr (GstSample) sample = rig_pull_sample (rig, "out");
  if (expect (sample != NULL, "no frame came out"))
    expect_one_region (gst_sample_get_buffer (sample), 19 - crops[1].x, 12 - crops[1].y);
  g_assert_cmpuint (rig_count (rig, "match", "uploads"), ==, 0);
}

int
main (int argc, char **argv)
{
  setup_init (&argc, &argv);
  setup_add_paths ("filter", test_filter);
  setup_add_backends ("history", test_history);
  setup_add_backends ("identity", test_identity);
  setup_add_backends ("view", test_view);
  setup_add_backends ("crop-leaves-the-buffer", test_crop_leaves_the_buffer);
  setup_add_backends ("match", test_match);
  setup_add_cuda_fusions ("cuda-memory", test_cuda_memory);
  setup_add_cuda_fusions ("match-in-cuda-memory", test_match_in_cuda_memory);
  return setup_run ();
}
