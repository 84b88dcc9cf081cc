#include "codecs.h"

#include "caps.h"
#include "parts.h"

/* H.264's and H.265's quantiser or rate factor, and VP9's. */
static const guint h26x_levels[N_QUALITIES] = { 28, 23, 18, 12, 0 };
static const guint vp9_levels[N_QUALITIES] = { 40, 32, 24, 12, 0 };

gboolean
encoding_leaves_rgb (const Encoding *self)
{
  return GST_VIDEO_INFO_IS_RGB (&self->footage->info) && !GST_VIDEO_INFO_IS_RGB (&self->info);
}

static gboolean
matrix_is_guessed (const Encoding *self)
{
  return !encoding_leaves_rgb (self) &&
      self->footage->stated.matrix == GST_VIDEO_COLOR_MATRIX_UNKNOWN;
}

static void
append_x264_hdr (GString *options, const GstCaps *caps)
{
  GstVideoMasteringDisplayInfo display;
  GstVideoContentLightLevel light;

  if (gst_video_mastering_display_info_from_caps (&display, caps)) {
    const GstVideoMasteringDisplayInfoCoordinates *rgb = display.display_primaries;

    g_string_append_printf (options, ":mastering-display=G(%u,%u)B(%u,%u)R(%u,%u)WP(%u,%u)L(%u,%u)",
        rgb[1].x, rgb[1].y, rgb[2].x, rgb[2].y, rgb[0].x, rgb[0].y, display.white_point.x,
        display.white_point.y, display.max_display_mastering_luminance,
        display.min_display_mastering_luminance);
  }
  if (gst_video_content_light_level_from_caps (&light, caps)) {
    g_string_append_printf (
        options, ":cll=%u,%u", light.max_content_light_level, light.max_frame_average_light_level);
  }
}

/* No encoder makes B-frames. With them qtmux cuts off the end of a video whose frame rate varies.
 */
static void
tune_x264 (GstElement *encoder, const Encoding *self)
{
  g_autoptr (GString) options = g_string_new ("bframes=0");
  const GstVideoColorimetry *colours = &self->info.colorimetry;

  if (matrix_is_guessed (self) && !colours->transfer && !colours->primaries) {
    g_object_set (encoder, "insert-vui", FALSE, NULL);
    if (colours->range == GST_VIDEO_COLOR_RANGE_0_255)
      g_string_append (options, ":fullrange=on");
  }
  append_x264_hdr (options, self->footage->caps);
  gst_util_set_object_arg (
      G_OBJECT (encoder), "pass", self->quality == QUALITY_LOSSLESS ? "quant" : "qual");
  g_object_set (
      encoder, "quantizer", h26x_levels[self->quality], "option-string", options->str, NULL);
}

static void
tune_x265 (GstElement *encoder, const Encoding *self)
{
  g_autofree gchar *options = g_strdup_printf ("bframes=0:crf=%u%s%s", h26x_levels[self->quality],
      self->quality == QUALITY_LOSSLESS ? ":lossless=1" : "",
      matrix_is_guessed (self) ? ":colormatrix=unknown" : "");

  g_object_set (encoder, "option-string", options, NULL);
}

/* VP9 says only the matrix and the range, and vp9enc knows a matrix only among its usual company.
 */
static void
name_matrix_for_vp9 (GstCaps *caps, gconstpointer data)
{
  static const gchar *const known[] = { GST_VIDEO_COLORIMETRY_BT601, GST_VIDEO_COLORIMETRY_BT709,
    GST_VIDEO_COLORIMETRY_SMPTE240M, GST_VIDEO_COLORIMETRY_BT2020 };
  const Encoding *self = data;

  for (guint i = 0; i < G_N_ELEMENTS (known) && !matrix_is_guessed (self); i++) {
    GstVideoColorimetry colours;

    gst_video_colorimetry_from_string (&colours, known[i]);
    colours.range = self->info.colorimetry.range;
    if (colours.matrix == self->info.colorimetry.matrix)
      caps_set_colorimetry (caps, &colours);
  }
}

/* libvpx is lossless when it may use no quantiser but 0. */
static void
tune_vp9 (GstElement *encoder, const Encoding *self)
{
  part_edit_caps (encoder, "sink", name_matrix_for_vp9, self);
  g_object_set (encoder, "cq-level", vp9_levels[self->quality], "max-quantizer",
      self->quality == QUALITY_LOSSLESS ? 0 : 63, "threads", MIN (g_get_num_processors (), 16),
      NULL);
}

static void
tune_nvenc (GstElement *encoder, const Encoding *self)
{
  g_object_set (encoder, "qp-const", h26x_levels[self->quality] + 2, NULL);
}

static void
tune_va (GstElement *encoder, const Encoding *self)
{
  g_object_set (
      encoder, "qpi", h26x_levels[self->quality], "qpp", h26x_levels[self->quality] + 2, NULL);
}

#define H26X_FILES (FILE_ISO | FILE_MKV)
#define X264 "x264enc speed-preset=veryfast vbv-buf-capacity=0"
#define X264_FLAGS (CODEC_LOSSY | CODEC_LOSSLESS | CODEC_INTERLACES | CODEC_CAPTIONS)
#define H264_PARSER "h264parse", "video/x-h264, stream-format=avc"
/* Apple's players take no other form. */
#define H265_PARSER "h265parse", "video/x-h265, stream-format=hvc1"
/* vp9enc 1.22 loses frames that it holds at the end, so it may hold none. */
#define VP9 \
  "vp9enc end-usage=cq target-bitrate=1000000000 min-quantizer=0 lag-in-frames=0 " \
  "deadline=1000000 cpu-used=4 row-mt=true"
#define VP9_FLAGS (CODEC_LOSSY | CODEC_LOSSLESS | CODEC_ANY_SIZE)

/* Few devices play H.264 of more than 8 bits. */
/* clang-format off */
const Codec codecs[] = {
  { "avenc_ffv1", FILE_MKV, 16, CODEC_LOSSLESS | CODEC_ANY_SIZE | CODEC_INTERLACES },
  { "nvh264enc rc-mode=constqp qp-const=20", H26X_FILES, 8, CODEC_HARDWARE | CODEC_LOSSY,
    tune_nvenc, H264_PARSER },
  { "vah264enc rate-control=cqp b-frames=0 qpi=20 qpp=20", H26X_FILES, 8,
    CODEC_HARDWARE | CODEC_LOSSY | CODEC_LIMITED_RANGE, tune_va, H264_PARSER },
  { X264, H26X_FILES, 8, X264_FLAGS, tune_x264 },
  { "nvh265enc rc-mode=constqp qp-const=20", H26X_FILES, 10, CODEC_HARDWARE | CODEC_LOSSY,
    tune_nvenc, H265_PARSER },
  { "x265enc speed-preset=veryfast tune=0 log-level=none", H26X_FILES, 12,
    CODEC_LOSSY | CODEC_LOSSLESS, tune_x265, H265_PARSER },
  { X264, H26X_FILES, 10, X264_FLAGS, tune_x264 },
  { VP9, FILE_WEBM | FILE_MKV, 12, VP9_FLAGS, tune_vp9 },
  { VP9, FILE_MP4, 12, VP9_FLAGS, tune_vp9, "vp9parse", "video/x-vp9, alignment=super-frame" },
  { NULL },
};
/* clang-format on */

GstElement *
encoding_new_encoder (const Encoding *self)
{
  GstElement *encoder = part_try_new (self->codec->recipe);

  if (encoder && self->codec->tune)
    self->codec->tune (encoder, self);
  return encoder;
}
