#include "codecs.h"

#include <string.h>

#include "parts.h"
#include "report.h"

#define TRIAL_TIMEOUT (10 * GST_SECOND)

/* What a format costs. Under LOSS it is only wasteful. */
enum {
  LOSS = 100,
  COST_INTERLACING = 2 * LOSS,
  COST_ALPHA = 3 * LOSS,
  COST_RGB = 4 * LOSS,
  COST_CHROMA = 5 * LOSS,
  COST_A_BIT = 10 * LOSS,
  COST_UNUSABLE = G_MAXINT,
};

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

/* In order of preference. Few devices play H.264 of more than 8 bits. */
/* clang-format off */
static const Codec codecs[] = {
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

static gint
cost_of_depth (const Encoding *self, const GstVideoFormatInfo *format)
{
  gint wanted = GST_VIDEO_INFO_COMP_DEPTH (&self->footage->info, 0), depth = format->depth[0];

  /* No lossy codec has 16 bits, and far more devices play 10 than 12. */
  if (wanted > 12 && self->quality != QUALITY_LOSSLESS)
    wanted = 10;
  return depth < wanted ? (wanted - depth) * COST_A_BIT : 4 * (depth - wanted);
}

static gint
cost_of_colour (const Encoding *self, const GstVideoFormatInfo *format)
{
  const GstVideoFormatInfo *source = self->footage->info.finfo;
  gboolean lossless = self->quality == QUALITY_LOSSLESS;
  gboolean is_yuv = GST_VIDEO_FORMAT_INFO_IS_YUV (source),
           is_rgb = GST_VIDEO_FORMAT_INFO_IS_RGB (source);
  /* What has no subsampling of its own gets 4:2:0, which every player takes. */
  gint usual = !(lossless && is_rgb);
  gint finer_across = (is_yuv ? (gint) source->w_sub[1] : usual) - (gint) format->w_sub[1];
  gint finer_down = (is_yuv ? (gint) source->h_sub[1] : usual) - (gint) format->h_sub[1];

  if (!GST_VIDEO_FORMAT_INFO_IS_YUV (format))
    return lossless && !is_yuv && is_rgb == GST_VIDEO_FORMAT_INFO_IS_RGB (format) ? 0
                                                                                  : COST_UNUSABLE;
  return (finer_across < 0 || finer_down < 0 ? COST_CHROMA : 0) +
      (lossless && is_rgb ? COST_RGB : 0) + 3 * (ABS (finer_across) + ABS (finer_down)) + !is_yuv;
}

static gint
cost_of_format (const Encoding *self, const GstVideoFormatInfo *format)
{
  const GstVideoInfo *info = &self->info;
  CodecFlags flags = self->codec->flags;
  gboolean interlaced = GST_VIDEO_INFO_IS_INTERLACED (info);
  gboolean wants_alpha = self->footage->has_alpha && self->quality == QUALITY_LOSSLESS;
  gint cost = cost_of_colour (self, format);

  if (cost == COST_UNUSABLE || format->depth[0] > self->codec->max_depth)
    return COST_UNUSABLE;
  if (!(flags & CODEC_ANY_SIZE) &&
      (info->width % (1 << format->w_sub[1]) ||
          info->height % (1 << (format->h_sub[1] + interlaced))))
    return COST_UNUSABLE;

  if (wants_alpha != GST_VIDEO_FORMAT_INFO_HAS_ALPHA (format))
    cost += wants_alpha ? COST_ALPHA : 2;
  if (interlaced && !(flags & CODEC_INTERLACES))
    cost += COST_INTERLACING;
  return cost + cost_of_depth (self, format) + (format != self->footage->info.finfo);
}

/* Sets the cheapest format that the encoder takes at this size, and returns its cost. */
static gint
choose_format (Encoding *self)
{
  g_autoptr (GstCaps) accepted = part_get_sink_caps (self->codec->recipe);
  gint least = COST_UNUSABLE;
  guint n;
  const GstVideoFormat *formats = gst_video_formats_raw (&n);

  for (guint i = 0; i < n; i++) {
    const GstVideoFormatInfo *format = gst_video_format_get_info (formats[i]);
    gint cost = cost_of_format (self, format);
    g_autoptr (GstCaps) caps =
        gst_caps_new_simple ("video/x-raw", "format", G_TYPE_STRING, format->name, "width",
            G_TYPE_INT, self->info.width, "height", G_TYPE_INT, self->info.height, NULL);

    if (cost < least && gst_caps_can_intersect (caps, accepted)) {
      least = cost;
      self->info.finfo = format;
    }
  }
  return least;
}

/* A hardware encoder that is listed may still be busy, or refuse these frames. */
static gboolean
passes_trial (const Encoding *self)
{
  g_autoptr (GstElement) pipeline = gst_object_ref_sink (gst_pipeline_new (NULL));
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  g_autoptr (GstCaps) caps =
      gst_caps_new_simple ("video/x-raw", "format", G_TYPE_STRING, self->info.finfo->name, "width",
          G_TYPE_INT, self->info.width, "height", G_TYPE_INT, self->info.height, NULL);
  g_autoptr (GstMessage) end = NULL;
  GstElement *source = part_new ("videotestsrc num-buffers=1 pattern=black");
  GstElement *encoder = encoding_new_encoder (self), *sink = part_new ("fakesink");

  gst_bin_add_many (GST_BIN (pipeline), source, sink, encoder, NULL);
  if (encoder && gst_element_link_filtered (source, encoder, caps) &&
      gst_element_link (encoder, sink) &&
      gst_element_set_state (pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE)
    end = gst_bus_timed_pop_filtered (bus, TRIAL_TIMEOUT, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return end && GST_MESSAGE_TYPE (end) == GST_MESSAGE_EOS;
}

static gboolean
suits (const Codec *codec, const Footage *footage, const Options *options)
{
  if ((codec->flags & CODEC_LIMITED_RANGE) &&
      footage->info.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255)
    return FALSE;
  return (codec->files & options->output_type) &&
      (codec->flags & (options->quality == QUALITY_LOSSLESS ? CODEC_LOSSLESS : CODEC_LOSSY)) &&
      !((codec->flags & CODEC_HARDWARE) && options->software);
}

static gboolean
is_installed (const gchar *recipe)
{
  g_autoptr (GstCaps) caps = part_get_sink_caps (recipe);

  return !gst_caps_is_empty (caps);
}

/* RGB becomes the YUV that players assume. */
static void
choose_colours (Encoding *self)
{
  GstVideoColorimetry *colours = &self->info.colorimetry;

  if (!encoding_leaves_rgb (self))
    return;
  colours->range = GST_VIDEO_COLOR_RANGE_16_235;
  colours->matrix = colours->primaries == GST_VIDEO_COLOR_PRIMARIES_BT2020
      ? GST_VIDEO_COLOR_MATRIX_BT2020
      : GST_VIDEO_COLOR_MATRIX_BT709;
}

void
encoding_choose (Encoding *self, const Footage *footage, const Options *options)
{
  const Codec *missing = NULL;
  gint least = COST_UNUSABLE;

  for (guint i = 0; i < G_N_ELEMENTS (codecs) && least >= LOSS; i++) {
    Encoding trial = { &codecs[i], footage->info, footage, options->quality };
    gboolean hardware = codecs[i].flags & CODEC_HARDWARE;
    gint cost;

    if (!suits (&codecs[i], footage, options))
      continue;
    if (!hardware && !missing && !is_installed (codecs[i].recipe) &&
        codecs[i].max_depth >= MIN (GST_VIDEO_INFO_COMP_DEPTH (&footage->info, 0), 10))
      missing = &codecs[i];

    trial.info.width *= options->effect->beside[0] ? 2 : 1;
    cost = choose_format (&trial);
    if (cost / LOSS < least / LOSS && (!hardware || passes_trial (&trial))) {
      least = cost;
      *self = trial;
    }
  }

  if (least == COST_UNUSABLE && missing) {
    fail ("GStreamer lacks an encoder for '%s'. Install %s.", options->output,
        part_package (missing->recipe));
  } else if (least == COST_UNUSABLE) {
    fail ("No encoder for '%s' takes frames of %dx%d.", options->output, footage->info.width,
        footage->info.height);
  } else if (missing && missing < self->codec && !(self->codec->flags & CODEC_HARDWARE)) {
    report_warning ("%.*s stands in for %.*s, which is in %s.",
        (gint) strcspn (self->codec->recipe, " "), self->codec->recipe,
        (gint) strcspn (missing->recipe, " "), missing->recipe, part_package (missing->recipe));
  }
  choose_colours (self);
  GST_INFO ("Encoding %s with %s", self->info.finfo->name, self->codec->recipe);
}
