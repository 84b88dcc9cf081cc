#include "media/frames.h"

/* From the level ld(0) to light, with white paper at 1 (ITU-R BT.2100 and BT.2408). */
#define FROM_SRGB "if(lt(ld(0),0.04045),ld(0)/12.92,((ld(0)+0.055)/1.055)^2.4)"
#define FROM_PQ \
  "st(0,ld(0)^(1/78.84375));49.26*(max(ld(0)-0.8359375,0)/(18.8515625-18.6875*ld(0)))^6.2774"
#define FROM_HLG \
  "4.926*if(lt(ld(0),0.5),ld(0)^2/3,(exp((ld(0)-0.559911)/0.178833)+0.284669)/12)^1.2"
/* Light is kept up to half of white, and above that it never quite gets there. */
#define TONE_MAP(light) "st(0," light ");if(gt(ld(0),0.5),1-0.25/ld(0),ld(0))"
#define TO_SRGB "if(lt(ld(0),0.0031308),12.92*ld(0),1.055*ld(0)^(1/2.4)-0.055)"

#define IS_NARROW_RGB(frame) (FORMAT_IS_RGB ((frame)->format) && !has_full_range (frame))

/* From the wide primaries to sRGB's. */
#define FROM_P3 "1.2249:-0.2249:0:0:-0.0421:1.0421:0:0:-0.0196:-0.0786:1.0982"
#define FROM_BT2020 "1.6605:-0.5876:-0.0729:0:-0.1246:1.1329:-0.0083:0:-0.0182:-0.1006:1.1188"

static const gchar *
gamut_of (const AVFrame *frame)
{
  if (frame->color_primaries == AVCOL_PRI_SMPTE431 || frame->color_primaries == AVCOL_PRI_SMPTE432)
    return FROM_P3;
  return frame->color_primaries == AVCOL_PRI_BT2020 ? FROM_BT2020 : NULL;
}

static gchar *
curve_of (const AVFrame *frame)
{
  gint gamma = g_ascii_strtoull (tag_get (frame->metadata, "gamma"), NULL, 10);

  if (frame->color_trc == AVCOL_TRC_SMPTE2084 || frame->color_trc == AVCOL_TRC_ARIB_STD_B67)
    return g_strdup (
        frame->color_trc == AVCOL_TRC_SMPTE2084 ? TONE_MAP (FROM_PQ) : TONE_MAP (FROM_HLG));
  if (frame->color_trc == AVCOL_TRC_LINEAR)
    return g_strdup ("ld(0)");
  if (gamma > 0 && ABS (gamma - 45455) > 5000)
    return g_strdup_printf ("ld(0)^(100000/%d)", gamma);
  return g_strdup (FROM_SRGB);
}

static gboolean
has_full_range (const AVFrame *frame)
{
  return frame->color_range ? frame->color_range == AVCOL_RANGE_JPEG
                            : !FORMAT_IS_YUV (frame->format);
}

gboolean
frame_is_srgb (const AVFrame *frame)
{
  g_autofree gchar *curve = curve_of (frame);

  return !gamut_of (frame) && !IS_NARROW_RGB (frame) && g_str_equal (curve, FROM_SRGB);
}

enum AVColorSpace
frame_get_matrix (const AVFrame *frame)
{
  if (frame->colorspace != AVCOL_SPC_RGB && frame->colorspace != AVCOL_SPC_UNSPECIFIED)
    return frame->colorspace;
  return frame->width < 1280 && frame->height <= 576 ? AVCOL_SPC_SMPTE170M : AVCOL_SPC_BT709;
}

gint
frame_get_shown_width (const AVFrame *frame)
{
  return MAX (
      1, av_rescale (frame->width, frame->sample_aspect_ratio.num, frame->sample_aspect_ratio.den));
}

AVFrame *
model_new (const AVFrame *frame, enum AVPixelFormat format)
{
  AVFrame *model = av_need (av_frame_alloc ());

  av_must (av_frame_copy_props (model, frame));
  model->format = format;
  model->width = frame->width;
  model->height = frame->height;
  if (FORMAT_IS_YUV (format) != FORMAT_IS_YUV (hardware_get_format (frame))) {
    model->color_range = FORMAT_IS_YUV (format) ? AVCOL_RANGE_MPEG : AVCOL_RANGE_JPEG;
    model->colorspace = !FORMAT_IS_YUV (format)      ? AVCOL_SPC_RGB
        : frame->color_primaries == AVCOL_PRI_BT2020 ? AVCOL_SPC_BT2020_NCL
                                                     : AVCOL_SPC_BT709;
  }
  return model;
}

void
model_set_srgb (AVFrame *model, gboolean linear)
{
  if (!linear && frame_is_srgb (model))
    return;
  av_must (av_dict_set (&model->metadata, "gamma", NULL, 0));
  model->color_primaries = AVCOL_PRI_BT709;
  model->color_trc = linear ? AVCOL_TRC_LINEAR : AVCOL_TRC_IEC61966_2_1;
  if (!FORMAT_IS_YUV (model->format))
    model->color_range = AVCOL_RANGE_JPEG;
}

/* Warns if any pixel is not opaque, and returns whether one is. */
static gboolean
frame_warn_of_alpha (const AVFrame *frame)
{
  const AVPixFmtDescriptor *about = av_pix_fmt_desc_get (frame->format);
  const AVComponentDescriptor *alpha = &about->comp[about->nb_components - 1];

  for (gint y = 0; FORMAT_HAS (frame->format, ALPHA) && y < frame->height; y++) {
    const guint8 *at =
        frame->data[alpha->plane] + (gssize) y * frame->linesize[alpha->plane] + alpha->offset;

    /* A filter's formats have their top byte last. */
    for (gint x = 0; x < frame->width; x++, at += alpha->step) {
      if (alpha->depth == 32 ? *(const gfloat *) at < 0.99 : at[alpha->depth > 8] < 254) {
        g_message ("Transparency is not kept. Write PNGs, or a .mkv with --lossless.");
        return TRUE;
      }
    }
  }
  return FALSE;
}

static void
append_codes (GString *text, const gchar *side, const AVFrame *frame)
{
  enum AVColorSpace matrix = frame_get_matrix (frame);

  g_string_append_printf (text, ":%s_range=%s:%s_color_matrix=%s", side,
      has_full_range (frame) ? "pc" : "tv", side,
      matrix == AVCOL_SPC_BT709            ? "bt709"
          : matrix == AVCOL_SPC_BT2020_NCL ? "bt2020"
          : matrix == AVCOL_SPC_SMPTE240M  ? "smpte240m"
                                           : "bt601");
}

static void
append_scale (GString *filters, const AVFrame *from, const AVFrame *to, gboolean lossless)
{
  gboolean resizes = from->width != to->width || from->height != to->height;

  if (!resizes && from->format == to->format && has_full_range (from) == has_full_range (to) &&
      (from->colorspace == to->colorspace || !FORMAT_IS_YUV (to->format)))
    return;
  /* Without bitexact, FFmpeg has a shortcut for 4:1:0 that always interpolates. */
  g_string_append_printf (filters,
      ",scale=%d:%d:interl=-1:flags=%s+accurate_rnd+full_chroma_int+full_chroma_inp", to->width,
      to->height, lossless && !resizes ? "neighbor+bitexact" : "bicubic");
  append_codes (filters, "in", from);
  append_codes (filters, "out", to);
  g_string_append_printf (filters, ",format=%s",
      av_get_pix_fmt_name (to->format == AV_PIX_FMT_GRAYF32 ? AV_PIX_FMT_GRAY16 : to->format));
}

static void
append_curve (GString *filters, const gchar *curve, gboolean narrow)
{
  g_string_append (filters, ",lutrgb=a=val");
  for (const gchar *channel = "rgb"; *channel; channel++) {
    g_string_append_printf (filters, ":%c='st(0,clip(%s,0,1));0.5+maxval*(%s)'", *channel,
        narrow ? "(val/257-16)/219" : "val/maxval", curve);
  }
}

gboolean
frame_convert (
    AVFrame *frame, const AVFrame *model, gboolean lossless, Graph *graph, GError **error)
{
  if (!hardware_download (frame, error))
    return FALSE;

  g_autoptr (GString) filters = g_string_new (NULL);
  gboolean has_alpha = FORMAT_HAS (frame->format, ALPHA);
  gboolean to_floats = FORMAT_HAS (model->format, FLOAT);
  gboolean to_light = model->color_trc == AVCOL_TRC_LINEAR && frame->color_trc != AVCOL_TRC_LINEAR;
  gboolean recolours = to_light || (frame_is_srgb (model) && !frame_is_srgb (frame));
  gboolean multiplies = has_alpha &&
      (FORMAT_HAS (model->format, ALPHA) ? to_light && to_floats : frame_warn_of_alpha (frame));
  gboolean widens = IS_NARROW_RGB (frame) && !IS_NARROW_RGB (model);
  /* In FFmpeg 7.1 and before, grey that goes straight to coloured floats turns green. */
  gboolean spreads = to_floats && FORMAT_IS_GREY (frame->format) && FORMAT_IS_RGB (model->format);
  g_autoptr (AVFrame) rgb =
      recolours || multiplies || widens || spreads ? model_new (frame, AV_PIX_FMT_GBRAP16) : NULL;

  if (rgb) {
    g_autofree gchar *curve = curve_of (frame);

    append_scale (filters, frame, rgb, FALSE);
    if (has_alpha && FORMAT_HAS (frame->format, FLOAT))
      g_string_append (filters, ",unpremultiply=inplace=1");
    if (recolours || widens)
      append_curve (filters, recolours ? curve : "ld(0)", widens);
    if (recolours && gamut_of (frame))
      g_string_append_printf (filters, ",colorchannelmixer=%s", gamut_of (frame));
    if (recolours && !to_light)
      append_curve (filters, TO_SRGB, FALSE);
    if (multiplies)
      g_string_append (filters, ",premultiply=inplace=1");
    rgb->color_range = widens ? AVCOL_RANGE_JPEG : rgb->color_range;
  }
  append_scale (filters, rgb ? rgb : frame, model, lossless);
  /* From 7.1 on, FFmpeg gets the range of grey floats wrong, so it sees those as integers. */
  if (filters->len && frame->format == AV_PIX_FMT_GRAYF32)
    floats_recast (frame, AV_PIX_FMT_GRAY16);
  if (filters->len &&
      !(graph_push (graph, filters->str, frame, error) && graph_pull (graph, frame, error)))
    return FALSE;
  if (filters->len && model->format == AV_PIX_FMT_GRAYF32)
    floats_recast (frame, AV_PIX_FMT_GRAYF32);
  frame->color_range = model->color_range;
  frame->colorspace = model->colorspace;
  frame->color_primaries = model->color_primaries;
  frame->color_trc = model->color_trc;
  frame->sample_aspect_ratio = model->sample_aspect_ratio;
  return TRUE;
}
