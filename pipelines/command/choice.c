#include "choice.h"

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

  for (const Codec *codec = codecs; codec->recipe && least >= LOSS; codec++) {
    Encoding trial = { codec, footage->info, footage, options->quality };
    gboolean hardware = codec->flags & CODEC_HARDWARE;
    gint cost;

    if (!suits (codec, footage, options))
      continue;
    if (!hardware && !missing && !is_installed (codec->recipe) &&
        codec->max_depth >= MIN (GST_VIDEO_INFO_COMP_DEPTH (&footage->info, 0), 10))
      missing = codec;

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
