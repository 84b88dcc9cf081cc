#include <libavutil/mastering_display_metadata.h>

#include "media/video.h"

#define TRIAL_FRAMES 8

typedef struct {
  const gchar *name, *encoder;
  FileType files;
  gint depth; /* past which a later one is taken */
  enum {
    EDITING = 1 << 0, /* the default for an input of this codec, and for no other */
    EXACT = 1 << 1,   /* always lossless, in the frames' own format if it has that */
    HARDWARE = 1 << 2,
    FIELDS = 1 << 3, /* it keeps interlacing */
    EVEN = 1 << 4,   /* subsampled chroma needs an even size */
    ALPHA = 1 << 5,
  } flags;
  const gchar *options, *lossless; /* the latter stands in for the level */
  const gchar *level;
  gint levels[QUALITY_LOSSLESS];
  enum AVPixelFormat formats[4]; /* if its own list will not do */
} Codec;

/* clang-format off */
#define H26X (FILE_ISO | FILE_MKV)
#define X26X(lossless) "preset=veryfast a53cc=1", lossless, "crf", { 28, 23, 18, 12 }
/* With B-frames, FFmpeg 5.1 gives NVENC's packets wrong times. */
#define NVENC HARDWARE, "rc=constqp bf=0", NULL, "qp", { 30, 25, 20, 14 }, \
  { AV_PIX_FMT_NV12, AV_PIX_FMT_P010, -1 }
/* clang-format on */

/* In order of preference. Few devices play H.264 of more than 8 bits. */
static const Codec codecs[] = {
  { "ffv1", "ffv1", FILE_MKV, 32, EDITING | EXACT | FIELDS | ALPHA, "g=1" },
  { "h264", "h264_nvenc", H26X, 8, NVENC },
  { "h264", "libx264", H26X, 8, FIELDS | EVEN, X26X ("qp=0") },
  { "h265", "hevc_nvenc", H26X, 10, NVENC },
  { "h265", "libx265", H26X, 32, EVEN, X26X ("") },
  { "h264", "libx264", H26X, 32, FIELDS | EVEN, X26X ("qp=0") },
  { "vp9", "libvpx-vp9", FILE_MP4 | FILE_MKV | FILE_WEBM, 32, ALPHA, "b=0 cpu-used=4 row-mt=1",
      "lossless=1", "crf", { 40, 32, 24, 12 } },
  { "prores", "prores_ks", FILE_MOV | FILE_MKV, 32, EDITING | FIELDS | ALPHA, "" },
  { "dnxhr", "dnxhd", FILE_MOV | FILE_MKV, 32, EDITING, "" },
  { "uncompressed", "rawvideo", FILE_MKV, 32, EDITING | EXACT | FIELDS | ALPHA, "" },
  { "uncompressed", "rawvideo", FILE_MOV, 8, EDITING | EXACT | FIELDS | ALPHA, "",
      .formats = { AV_PIX_FMT_UYVY422, AV_PIX_FMT_RGB24, AV_PIX_FMT_ARGB, -1 } },
  { "uncompressed", "v210", FILE_MOV | FILE_MKV, 32, EDITING | EXACT | FIELDS, "" },
  { "apng", "apng", FILE_APNG, 32, EXACT | ALPHA, "pred=paeth" },
  { "exr", "exr", FILE_EXR, 32, EXACT | ALPHA, "compression=zip16" },
};

static gboolean
is_allowed (const Codec *codec, const Request *request)
{
  return codec->files & request->type && !(request->software && codec->flags & HARDWARE) &&
      (!IS_LOSSLESS (request) || codec->lossless || codec->flags & EXACT);
}

gboolean
encoder_check_request (const Request *request, GError **error)
{
  g_autoptr (GString) names = g_string_new (NULL);

  for (const Codec *codec = codecs; codec < codecs + G_N_ELEMENTS (codecs); codec++) {
    if (is_allowed (codec, request) && g_strcmp0 (codec->name, request->codec) == 0)
      return TRUE;
    if (is_allowed (codec, request) && !strstr (names->str, codec->name))
      g_string_append_printf (names, "%s%s", names->len ? ", " : "", codec->name);
  }
  return !request->codec ||
      fail_usage (error, "--codec=%s is not allowed: this OUT and quality take %s.", request->codec,
          names->len ? names->str : "none");
}

/* The format that the codec would be given, if it had all. */
static enum AVPixelFormat
ideal_format (const Codec *codec, const Output *output)
{
  const AVFrame *frame = output->frame;
  enum AVPixelFormat own = OWN_FORMAT (frame);
  const AVPixFmtDescriptor *about = av_pix_fmt_desc_get (own);
  gboolean lossless = IS_LOSSLESS (output->request);
  gboolean across = about->log2_chroma_w > 0, down = about->log2_chroma_h > 0;
  gint depth = about->comp[0].depth;

  /* A palette does not hold a blur, and of floats only EXR holds more than 16 bits. */
  if (codec->flags & EXACT && FORMAT_HAS (own, FLOAT))
    return codec->files == FILE_EXR ? frame->format : AV_PIX_FMT_RGBA64;
  if (codec->flags & EXACT)
    return FORMAT_HAS (own, PAL) || depth < 8 ? frame->format : own;
  /* What has no subsampling of its own gets 4:2:0, which every player takes. */
  if (FORMAT_IS_GREY (own) || (FORMAT_IS_RGB (own) && !lossless && !(codec->flags & EDITING)))
    across = down = TRUE;
  if (codec->flags & EVEN) {
    across &= frame->width % 2 == 0;
    down &= frame->height % (output->source->field_order ? 4 : 2) == 0;
  }
  /* No lossy codec has 16 bits, and far more devices play 10 than 12. */
  return format_yuv (across, down, depth > 12 && !lossless ? 10 : depth,
      FORMAT_HAS (own, ALPHA) && codec->flags & ALPHA && output->request->type != FILE_MP4);
}

static AVFrame *
new_model (const Codec *codec, const AVCodec *encoder, const Output *output)
{
  const AVFrame *first = output->frame;
  enum AVPixelFormat format = ideal_format (codec, output);
  const void *list = NULL;

#if LIBAVCODEC_VERSION_INT < AV_VERSION_INT(61, 13, 100)
  list = encoder->pix_fmts;
#else
  av_must (
      avcodec_get_supported_config (NULL, encoder, AV_CODEC_CONFIG_PIX_FORMAT, 0, &list, NULL));
#endif
  if (codec->formats[0] || list)
    format = avcodec_find_best_pix_fmt_of_list (
        codec->formats[0] ? codec->formats : list, format, FORMAT_HAS (format, ALPHA), NULL);

  /* EXR has only linear light. Players heed neither that nor a PNG's gamma. Before 6.0, an APNG
   * gets no names for its colours. */
  AVFrame *model = model_new (first, format);
  if (codec->files == FILE_EXR || first->color_trc == AVCOL_TRC_LINEAR ||
      *tag_get (first->metadata, "gamma") ||
      (codec->files == FILE_APNG && LIBAVCODEC_VERSION_MAJOR < 60))
    model_set_srgb (model, codec->files == FILE_EXR);
  return model;
}

/* FFmpeg before 7.0 hands x264 and x265 no HDR10 metadata. */
static gchar *
describe_hdr (const AVFrame *frame, gboolean x265)
{
  const AVFrameSideData *found =
      av_frame_get_side_data (frame, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA);
  const AVMasteringDisplayMetadata *display = found ? (void *) found->data : NULL;
  GString *text = g_string_new (NULL);

#define POINT(xy) av_q2d ((xy)[0]) * 50000, av_q2d ((xy)[1]) * 50000
  if (display && display->has_primaries && display->has_luminance)
    g_string_printf (text,
        ":%s-display=G(%.0f,%.0f)B(%.0f,%.0f)R(%.0f,%.0f)WP(%.0f,%.0f)L(%.0f,%.0f)",
        x265 ? "master" : "mastering", POINT (display->display_primaries[1]),
        POINT (display->display_primaries[2]), POINT (display->display_primaries[0]),
        POINT (display->white_point), av_q2d (display->max_luminance) * 10000,
        av_q2d (display->min_luminance) * 10000);
  if ((found = av_frame_get_side_data (frame, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL))) {
    const AVContentLightMetadata *light = (void *) found->data;

    g_string_append_printf (
        text, ":%scll=%u,%u", x265 ? "max-" : "", light->MaxCLL, light->MaxFALL);
  }
  return g_string_free (text, FALSE);
}

/* As "key=value key=value". An encoder passes over those that are not its own. */
static gchar *
describe_options (const Codec *codec, enum AVCodecID id, const Output *output, const AVFrame *model)
{
  const Demuxer *in = output->source->demuxer;
  gint profile = in && in->video->codecpar->codec_id == id ? in->video->codecpar->profile : -1;
  const AVPixFmtDescriptor *about = av_pix_fmt_desc_get (model->format);
  Quality quality = output->request->quality;
  g_autofree gchar *hdr = describe_hdr (model, id == AV_CODEC_ID_HEVC);
  GString *text = g_string_new (NULL);

  /* On narrow frames, the cutree of x265 3.5 writes past its memory. */
  g_string_printf (text,
      "x264-params=log=-1%s x265-params=log-level=none:lossless=%d:cutree=%d%s %s ", hdr,
      quality == QUALITY_LOSSLESS, model->width >= 64, hdr, codec->options);
  if (codec->level && quality == QUALITY_LOSSLESS)
    g_string_append (text, codec->lossless);
  else if (codec->level)
    g_string_append_printf (text, "%s=%d", codec->level, codec->levels[quality]);
  /* DNxHD's profile 0 is the old one, of fixed sizes. */
  if (codec->flags & EDITING && profile >= (id == AV_CODEC_ID_DNXHD))
    g_string_append_printf (text, "profile=%d", profile);
  else if (id == AV_CODEC_ID_DNXHD)
    g_string_append_printf (text, "profile=dnxhr_%s",
        !about->log2_chroma_w          ? "444"
            : about->comp[0].depth > 8 ? "hqx"
                                       : "hq");
  if (id == AV_CODEC_ID_EXR && FORMAT_HAS (OWN_FORMAT (model), FLOAT) &&
      FORMAT_DEPTH (OWN_FORMAT (model)) == 16)
    g_string_append (text, "format=half");
  return g_strchomp (g_string_free (text, FALSE));
}

static AVCodecContext *
open_codec (const Codec *codec, const AVCodec *encoder, const Output *output, GError **error)
{
  const AVFrame *model = output->model;
  const Source *source = output->source;
  g_autoptr (AVCodecContext) self = av_need (avcodec_alloc_context3 (encoder));
  g_autofree gchar *text = describe_options (codec, encoder->id, output, model);
  g_autoptr (AVDictionary) options = NULL;

  av_must (av_dict_parse_string (&options, text, "=", " ", 0));
  self->width = model->width;
  self->height = model->height;
  self->pix_fmt = model->format;
  self->sample_aspect_ratio = model->sample_aspect_ratio;
  self->color_range = model->color_range;
  self->colorspace = model->colorspace;
  self->color_primaries = model->color_primaries;
  self->color_trc = model->color_trc;
  self->chroma_sample_location = model->chroma_location;
  self->field_order =
      source->field_order && codec->flags & FIELDS ? source->field_order : AV_FIELD_PROGRESSIVE;
  self->time_base = source->time_base;
  self->framerate = source->rate;
  self->thread_count = 0;
  self->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  if (self->field_order != AV_FIELD_PROGRESSIVE)
    self->flags |= AV_CODEC_FLAG_INTERLACED_DCT;
  return av_ok (avcodec_open2 (self, NULL, &options), error) ? g_steal_pointer (&self) : NULL;
}

/* A hardware encoder that opens may still refuse these frames, or give them even times. */
static gboolean
passes_trial (const Codec *codec, const AVCodec *encoder, const Output *output)
{
  g_autoptr (AVCodecContext) trial = open_codec (codec, encoder, output, NULL);
  g_autoptr (AVPacket) packet = av_need (av_packet_alloc ());
  gint64 times = 0;

  for (gint i = 0; trial && i <= TRIAL_FRAMES; i++) {
    g_autoptr (AVFrame) frame = model_new (output->model, output->model->format);

    frame->pts = 1 << i;
    if (av_frame_get_buffer (frame, 0) < 0 ||
        avcodec_send_frame (trial, i < TRIAL_FRAMES ? frame : NULL) < 0)
      return FALSE;
    while (avcodec_receive_packet (trial, packet) >= 0)
      times ^= packet->dts <= packet->pts ? packet->pts : 0;
  }
  return times == (1 << TRIAL_FRAMES) - 1;
}

/* With @as_it_came, only if it is the input's own editing codec. */
static gboolean
suits (const Codec *codec, const AVCodec *encoder, const Output *output, gboolean as_it_came)
{
  const Request *request = output->request;
  const Source *in = output->source;
  const AVFrame *frame = output->frame;

  if (!is_allowed (codec, request) || FORMAT_DEPTH (OWN_FORMAT (frame)) > codec->depth ||
      (request->codec && !g_str_equal (request->codec, codec->name)))
    return FALSE;
  if (as_it_came)
    return codec->flags & EDITING && encoder && in->demuxer &&
        in->demuxer->video->codecpar->codec_id == encoder->id;
  if (codec->flags & HARDWARE)
    return !in->field_order && av_pix_fmt_desc_get (frame->format)->log2_chroma_h &&
        (frame->width | frame->height) % 2 == 0;
  /* FFV1 is also the default without loss. */
  if (codec->flags & EDITING && !request->codec)
    return codec == codecs && IS_LOSSLESS (request);
  /* H.264 keeps the fields that H.265 would lose. */
  return request->codec || !in->field_order || !g_str_equal (codec->name, "h265");
}

AVCodecContext *
encoder_open (Output *output, GError **error)
{
  g_autoptr (GError) refusal = NULL;

  for (guint i = 0; i < 2 * G_N_ELEMENTS (codecs); i++) {
    const Codec *codec = &codecs[i % G_N_ELEMENTS (codecs)];
    const AVCodec *encoder = avcodec_find_encoder_by_name (codec->encoder);
    GError **why = refusal || codec->flags & HARDWARE ? NULL : &refusal;
    AVCodecContext *self;

    if (!suits (codec, encoder, output, i < G_N_ELEMENTS (codecs)) ||
        !(encoder || fail (why, "This FFmpeg lacks %s.", codec->encoder)))
      continue;
    av_frame_free (&output->model);
    output->model = new_model (codec, encoder, output);
    if ((codec->flags & HARDWARE && !passes_trial (codec, encoder, output)) ||
        !(self = open_codec (codec, encoder, output, why)))
      continue;
    if (refusal)
      g_message ("%s stands in for another encoder: %s", codec->encoder, refusal->message);
    return self;
  }
  g_propagate_error (error, g_steal_pointer (&refusal));
  return NULL;
}
