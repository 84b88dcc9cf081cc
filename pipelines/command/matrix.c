#include "matrix.h"

#include <gst/app/app.h>

#include "caps.h"
#include "parts.h"
#include "report.h"

/* How the samples of one side stand for levels: RGB and Y from 0 to 1, U and V from -0.5 to 0.5. */
typedef struct {
  gfloat zero[3], span[3];
} Codes;

typedef struct {
  GstAppSink *sink;
  GstVideoColorimetry to;
  guint depth;
  gfloat weights[3][3], offsets[3]; /* from 16-bit samples to codes of @depth bits */
} Matrix;

static gboolean
is_rgb (const GstVideoColorimetry *colours)
{
  return colours->matrix == GST_VIDEO_COLOR_MATRIX_RGB;
}

static Codes
codes_of (const GstVideoColorimetry *colours, guint depth)
{
  gboolean full = colours->range == GST_VIDEO_COLOR_RANGE_0_255;
  gfloat step = (1 << depth) / 256.0F, all = (1 << depth) - 1;
  Codes codes;

  for (guint c = 0; c < 3; c++) {
    gboolean is_chroma = c > 0 && !is_rgb (colours);

    codes.zero[c] = step * (is_chroma ? 128 : full ? 0 : 16);
    codes.span[c] = full ? all : step * (is_chroma ? 224 : 219);
  }
  return codes;
}

static void
set_weights (Matrix *self, const GstVideoColorimetry *from, guint from_depth)
{
  gdouble kr = 0, kb = 0;
  gboolean known =
      gst_video_color_matrix_get_Kr_Kb ((is_rgb (from) ? &self->to : from)->matrix, &kr, &kb);
  gdouble kg = 1 - kr - kb, u = 2 * (1 - kb), v = 2 * (1 - kr);
  const gdouble to_yuv[3][3] = { { kr, kg, kb }, { -kr / u, -kg / u, 0.5 },
    { 0.5, -kg / v, -kb / v } };
  const gdouble to_rgb[3][3] = { { 1, 0, v }, { 1, -u * kb / kg, -v * kr / kg }, { 1, u, 0 } };
  Codes in = codes_of (from, from_depth), out = codes_of (&self->to, self->depth);

  g_assert (known);
  for (guint row = 0; row < 3; row++) {
    /* The half rounds. */
    self->offsets[row] = out.zero[row] + 0.5F;
    for (guint c = 0; c < 3; c++) {
      gdouble weight = (is_rgb (from) ? to_yuv : to_rgb)[row][c] * out.span[row] / in.span[c];

      self->weights[row][c] = weight * ((1 << from_depth) - 1) / G_MAXUINT16;
      self->offsets[row] -= weight * in.zero[c];
    }
  }
}

/* Alpha comes first in a pixel, and stays. */
static void
convert_row (const Matrix *self, guint16 *pixel, gint width)
{
  gfloat most = (1 << self->depth) - 1;

  for (gint x = 0; x < width; x++, pixel += 4) {
    gfloat a = pixel[1], b = pixel[2], c = pixel[3];

    for (guint row = 0; row < 3; row++) {
      const gfloat *weights = self->weights[row];
      gfloat code = weights[0] * a + weights[1] * b + weights[2] * c + self->offsets[row];

      pixel[1 + row] = (guint) CLAMP (code, 0, most) << (16 - self->depth);
    }
  }
}

static GstCaps *
label (GstCaps *caps, const GstVideoColorimetry *colours)
{
  gst_caps_set_simple (caps, "format", G_TYPE_STRING, is_rgb (colours) ? "ARGB64" : "AYUV64", NULL);
  gst_structure_remove_field (gst_caps_get_structure (caps, 0), "chroma-site");
  caps_set_colorimetry (caps, colours);
  return caps;
}

static GstSample *
pull_converted (gpointer data)
{
  Matrix *self = data;
  g_autoptr (GstSample) sample = gst_app_sink_pull_sample (self->sink);
  g_autoptr (GstCaps) caps = NULL;
  g_autoptr (GstBuffer) buffer = NULL;
  GstVideoInfo info;
  GstVideoFrame frame;

  if (!sample)
    return NULL;
  caps = label (gst_caps_copy (gst_sample_get_caps (sample)), &self->to);
  gst_video_info_from_caps (&info, caps);
  buffer = gst_buffer_copy_deep (gst_sample_get_buffer (sample));
  if (gst_buffer_get_video_meta (buffer))
    gst_buffer_get_video_meta (buffer)->format = GST_VIDEO_INFO_FORMAT (&info);

  if (!gst_video_frame_map (&frame, &info, buffer, GST_MAP_READWRITE))
    fail ("Out of memory.");
  for (gsize y = 0; y < (gsize) info.height; y++)
    convert_row (self, (guint16 *) frame.data[0] + y * frame.info.stride[0] / 2, info.width);
  gst_video_frame_unmap (&frame);
  return gst_sample_new (buffer, caps, NULL, NULL);
}

GstElement *
matrix_attach (
    GstElement *last, const GstVideoInfo *from, const GstVideoColorimetry *to, guint depth)
{
  static Matrix self;
  g_autoptr (GstCaps) caps = label (gst_caps_new_empty_simple ("video/x-raw"), &from->colorimetry);

  self.to = *to;
  self.depth = depth;
  set_weights (&self, &from->colorimetry, MAX (GST_VIDEO_INFO_COMP_DEPTH (from, 0), 8));
  self.sink = GST_APP_SINK (part_append (part_append (last, PART_CONVERTER), PART_HANDOVER));
  gst_app_sink_set_caps (self.sink, caps);
  return part_add_feed (GST_BIN (GST_ELEMENT_PARENT (last)), pull_converted, &self);
}
