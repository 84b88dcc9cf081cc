/* Filters an application's own frames: pushes them through appsrc, sets a kernel from memory, swaps
 * it while playing, and prints the results.
 *
 *   cc embed.c $(pkg-config --cflags --libs gstreamer-app-1.0)
 */

#include <gst/app/app.h>

/* Rows of raw video are padded to four bytes; at this width they need no padding. */
#define WIDTH 8
#define HEIGHT 3

#ifdef CUFFT_BUILT_IN
GST_PLUGIN_STATIC_DECLARE (cufft);
#endif

/* The element keeps a reference to the sample, so @taps are copied into it. */
static void
set_kernel (GstElement *filter, const gfloat *taps, gint width, gint height)
{
  g_autoptr (GstBuffer) buffer = gst_buffer_new_memdup (taps, sizeof *taps * width * height);
  g_autoptr (GstCaps) caps = gst_caps_new_simple ("video/x-cufft-float", "width", G_TYPE_INT, width,
      "height", G_TYPE_INT, height, "channels", G_TYPE_INT, 1, NULL);
  g_autoptr (GstSample) kernel = gst_sample_new (buffer, caps, NULL, NULL);

  g_object_set (filter, "kernel", kernel, NULL);
}

static gboolean
print_error (GstElement *pipeline)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  g_autoptr (GstMessage) message = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR);
  g_autoptr (GError) error = NULL;

  if (message)
    gst_message_parse_error (message, &error, NULL);
  g_printerr ("%s\n", error ? error->message : "No frame came out.");
  return FALSE;
}

/* Filters one bright pixel, which draws the kernel. */
static gboolean
filter_and_print (GstElement *pipeline, const gchar *title)
{
  g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (pipeline), "source");
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  guint8 pixels[HEIGHT][WIDTH] = { [1][3] = 160 };

  gst_app_src_push_buffer (GST_APP_SRC (source), gst_buffer_new_memdup (pixels, sizeof pixels));
  g_autoptr (GstSample) result =
      gst_app_sink_try_pull_sample (GST_APP_SINK (sink), 30 * GST_SECOND);
  if (!result)
    return print_error (pipeline);

  gst_buffer_extract (gst_sample_get_buffer (result), 0, pixels, sizeof pixels);
  g_print ("%s\n", title);
  for (gint y = 0; y < HEIGHT; y++)
    for (gint x = 0; x < WIDTH; x++)
      g_print ("%4d%s", pixels[y][x], x == WIDTH - 1 ? "\n" : "");
  return TRUE;
}

static gboolean
play (GstElement *pipeline)
{
  static const gfloat blur[] = { 1, 2, 1, 2, 4, 2, 1, 2, 1 }, streak[] = { 0, 0, 0, 4, 3, 2, 1 };
  g_autoptr (GstElement) filter = gst_bin_get_by_name (GST_BIN (pipeline), "filter");

  set_kernel (filter, blur, 3, 3);
  if (gst_element_set_state (pipeline, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE)
    return print_error (pipeline);
  if (!filter_and_print (pipeline, "blur"))
    return FALSE;

  /* The source is not live, so the very next frame gets the new kernel. */
  set_kernel (filter, streak, 7, 1);
  return filter_and_print (pipeline, "streak");
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  gst_init (&argc, &argv);
#ifdef CUFFT_BUILT_IN
  GST_PLUGIN_STATIC_REGISTER (cufft);
#endif

  g_autofree gchar *description = g_strdup_printf (
      "appsrc name=source caps=video/x-raw,format=GRAY8,width=%d,height=%d,framerate=0/1 "
      "! cufftconvolve name=filter ! appsink name=sink sync=false",
      WIDTH, HEIGHT);
  g_autoptr (GstElement) pipeline =
      gst_parse_launch_full (description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (!pipeline) {
    g_printerr ("%s\n", error->message);
    return 1;
  }

  const gboolean played = play (pipeline);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return !played;
}
