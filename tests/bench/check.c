#include "tests/bench/check.h"

#include "tests/support/compare.h"

/* Larger than the clips' blocks and than most tiles, so that each window holds edges and seams. */
#define WINDOW_WIDTH 320
#define WINDOW_HEIGHT 208

/* Windows start where the dither's matrix does, in halved chroma too. */
#define ALIGNMENT 16

static guint n_failures;

/* A property as it is typed, or "0" in a release that lacks it. */
static gchar *
read_text (GstElement *element, const gchar *property)
{
  g_auto (GValue) value = G_VALUE_INIT;

  if (!g_object_class_find_property (G_OBJECT_GET_CLASS (element), property))
    return g_strdup ("0");
  g_object_get_property (G_OBJECT (element), property, &value);
  return gst_value_serialize (&value);
}

static gdouble
read_number (GstElement *element, const gchar *property)
{
  g_autofree gchar *text = read_text (element, property);

  return g_ascii_strtod (text, NULL);
}

static gboolean
is_set_to (GstElement *element, const gchar *property, const gchar *wanted)
{
  g_autofree gchar *text = read_text (element, property);

  return g_str_equal (text, wanted);
}

static Filter
read_filter (GstElement *element, const Kernel *kernel)
{
  return (Filter){
    .kernels = { kernel },
    .gain = read_number (element, "gain"),
    .mix = read_number (element, "mix"),
    .threshold = read_number (element, "threshold"),
    .highlight_boost = read_number (element, "highlight-boost"),
    .linear_light = is_set_to (element, "linear-light", "true"),
    .premultiply = is_set_to (element, "alpha-mode", "premultiply"),
    .glow = is_set_to (element, "alpha-mode", "glow"),
    .dither = is_set_to (element, "dither", "bayer"),
  };
}

static Frame *
cut_window (const GstVideoFrame *whole, const GstVideoRectangle *window)
{
  const GstVideoFormatInfo *format = whole->info.finfo;
  GstVideoFrame from = *whole, to;
  GstVideoInfo info;

  gst_video_info_set_format (&info, format->format, window->w, window->h);
  info.colorimetry = whole->info.colorimetry;
  from.info.width = window->w;
  from.info.height = window->h;
  for (guint plane = 0; plane < format->n_planes; plane++)
    from.data[plane] = (guint8 *) from.data[plane] +
        (gsize) (window->y >> format->h_sub[plane]) * from.info.stride[plane] +
        (gsize) (window->x >> format->w_sub[plane]) * format->pixel_stride[plane];

  g_autoptr (GstBuffer) buffer = gst_buffer_new_allocate (NULL, info.size, NULL);
  if (!gst_video_frame_map (&to, &info, buffer, GST_MAP_WRITE) ||
      !gst_video_frame_copy (&to, &from))
    g_error ("A window cannot be copied");
  gst_video_frame_unmap (&to);

  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&info);
  g_autoptr (GstSample) sample = gst_sample_new (buffer, caps, NULL, NULL);
  return frame_new_from_sample (sample);
}

/* On one axis: the samples to check, @halves of the way along, and those that they depend on. */
typedef struct {
  gint checked_from, checked_to, from, to;
} Span;

static Span
place_span (gint length, gint window, gint halves, gint taps)
{
  const gint margin = GST_ROUND_UP_N (taps / 2 + 2, ALIGNMENT);
  const gint from = GST_ROUND_DOWN_N (MAX (length - window, 0) * halves / 2, ALIGNMENT);
  const gint to = halves == 2 ? length : MIN (from + window, length);

  return (Span){ from, to, MAX (from - margin, 0), MIN (to + margin, length) };
}

static gboolean
check_window (
    const GstVideoFrame *input, const GstVideoFrame *output, const Filter *filter, gint halves)
{
  const Span x = place_span (input->info.width, WINDOW_WIDTH, halves, filter->kernels[0]->width);
  const Span y = place_span (input->info.height, WINDOW_HEIGHT, halves, filter->kernels[0]->height);
  const GstVideoRectangle window = { x.from, y.from, x.to - x.from, y.to - y.from };
  const GstVideoRectangle checked = { x.checked_from - x.from, y.checked_from - y.from,
    x.checked_to - x.checked_from, y.checked_to - y.checked_from };
  g_autoptr (Frame) given = cut_window (input, &window);
  g_autoptr (Frame) got = cut_window (output, &window);
  g_autofree gchar *difference = compare_area_with_reference (got, given, filter, &checked);

  if (difference)
    g_printerr ("In the window at (%d, %d), %s\n", window.x, window.y, difference);
  return !difference;
}

gboolean
check_last_frame (Rig *rig, const Clip *clip, const Kernel *kernel)
{
  GstElement *element = rig_get_element (rig, "filter");
  g_autofree gchar *name = read_text (element, "shape");
  g_autoptr (Kernel) shape = kernel
      ? NULL
      : kernel_new_shape (name, read_number (element, "radius"), read_number (element, "sigma"));
  const Filter filter = read_filter (element, kernel ? kernel : shape);
  GstBuffer *sent, *received;
  GstVideoFrame input, output;
  gboolean right = TRUE;

  rig_get_last_frames (rig, &sent, &received);
  if (!gst_video_frame_map (&input, &clip->info, sent, GST_MAP_READ) ||
      !gst_video_frame_map (&output, &clip->info, received, GST_MAP_READ))
    g_error ("A frame cannot be mapped");
  for (gint halves = 0; halves <= 2 && right; halves++)
    right = check_window (&input, &output, &filter, halves);
  gst_video_frame_unmap (&input);
  gst_video_frame_unmap (&output);
  n_failures += !right;
  return right;
}

guint
check_count_failures (void)
{
  return n_failures;
}
