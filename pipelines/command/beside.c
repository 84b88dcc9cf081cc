#include "beside.h"

#include <gst/app/app.h>

#include "parts.h"
#include "report.h"

typedef struct {
  GstAppSink *sink;
  GstVideoConverter *converter;
} Half;

typedef struct {
  Half left, right;
  GstVideoInfo info;
} Beside;

/* Subsampled chroma cannot be split at an odd column. */
static GstVideoFormat
joint_format (const GstVideoInfo *half)
{
  if (half->width % 2 == 0 || !GST_VIDEO_INFO_IS_YUV (half))
    return GST_VIDEO_INFO_FORMAT (half);
  return GST_VIDEO_INFO_COMP_DEPTH (half, 0) > 8 ? GST_VIDEO_FORMAT_AYUV64 : GST_VIDEO_FORMAT_AYUV;
}

static GstCaps *
joint_caps (GstSample *left)
{
  GstCaps *caps = gst_caps_copy (gst_sample_get_caps (left));
  GstVideoInfo half;

  gst_video_info_from_caps (&half, caps);
  gst_caps_set_simple (caps, "width", G_TYPE_INT, 2 * half.width, "format", G_TYPE_STRING,
      gst_video_format_to_string (joint_format (&half)), NULL);
  return caps;
}

/* A converter that is told to fill half a frame may still write whole rows, so it sees no more. */
static GstVideoFrame
view_half (const GstVideoFrame *joint, gint x)
{
  const GstVideoFormatInfo *format = joint->info.finfo;
  GstVideoFrame view = *joint;

  view.info.width /= 2;
  for (guint plane = 0; plane < format->n_planes; plane++) {
    gint components[GST_VIDEO_MAX_COMPONENTS], skipped;

    gst_video_format_info_component (format, plane, components);
    skipped = GST_VIDEO_FORMAT_INFO_SCALE_WIDTH (format, components[0], x) *
        format->pixel_stride[components[0]];
    view.data[plane] = (guint8 *) view.data[plane] + skipped;
  }
  return view;
}

static void
paste (Half *half, GstSample *sample, const GstVideoFrame *joint, gint x)
{
  GstVideoFrame frame, view = view_half (joint, x);
  GstVideoInfo info;

  gst_video_info_from_caps (&info, gst_sample_get_caps (sample));
  /* The converter takes only frames that agree in these, which a spectrum need not. */
  info.interlace_mode = joint->info.interlace_mode;
  info.fps_n = joint->info.fps_n;
  info.fps_d = joint->info.fps_d;

  if (!half->converter) {
    half->converter = gst_video_converter_new (&info, &view.info,
        gst_structure_new ("options", GST_VIDEO_CONVERTER_OPT_DITHER_METHOD,
            GST_TYPE_VIDEO_DITHER_METHOD, GST_VIDEO_DITHER_NONE, NULL));
  }
  if (!half->converter ||
      !gst_video_frame_map (&frame, &info, gst_sample_get_buffer (sample), GST_MAP_READ))
    fail ("Cannot put the spectrum beside these frames.");
  gst_video_converter_frame (half->converter, &frame, &view);
  gst_video_frame_unmap (&frame);
}

static GstSample *
pull_pair (gpointer data)
{
  Beside *self = data;
  g_autoptr (GstSample) left = gst_app_sink_pull_sample (self->left.sink);
  g_autoptr (GstSample) right = gst_app_sink_pull_sample (self->right.sink);
  g_autoptr (GstCaps) caps = NULL;
  g_autoptr (GstBuffer) buffer = NULL;
  GstVideoInfo info;
  GstVideoFrame joint;

  if (!left || !right)
    return NULL;

  caps = joint_caps (left);
  gst_video_info_from_caps (&info, caps);
  if (!gst_video_info_is_equal (&info, &self->info)) {
    g_clear_pointer (&self->left.converter, gst_video_converter_free);
    g_clear_pointer (&self->right.converter, gst_video_converter_free);
    self->info = info;
  }

  buffer = gst_buffer_new_allocate (NULL, info.size, NULL);
  gst_buffer_copy_into (buffer, gst_sample_get_buffer (left),
      GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  if (!gst_video_frame_map (&joint, &info, buffer, GST_MAP_WRITE))
    fail ("Out of memory.");
  paste (&self->left, left, &joint, 0);
  paste (&self->right, right, &joint, info.width / 2);
  gst_video_frame_unmap (&joint);
  return gst_sample_new (buffer, caps, NULL, NULL);
}

static GstAppSink *
append_sink (GstElement *last)
{
  return GST_APP_SINK (part_append (last, PART_HANDOVER " caps=video/x-raw"));
}

GstElement *
beside_attach (GstElement *left, GstElement *right)
{
  static Beside self;

  self.left.sink = append_sink (left);
  self.right.sink = append_sink (right);
  gst_video_info_init (&self.info);
  return part_add_feed (GST_BIN (GST_ELEMENT_PARENT (left)), pull_pair, &self);
}
