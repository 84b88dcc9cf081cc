#include "elements/common/gstcufftenums.h"

#include "lib/jobs/deconvolve.h"
#include "lib/jobs/region.h"
#include "lib/kernel/recipe.h"
#include "lib/pixel/border.h"

static GType
register_once (GType *type, const gchar *name, const GEnumValue *values)
{
  if (g_once_init_enter (type))
    g_once_init_leave (type, g_enum_register_static (name, values));
  return *type;
}

GType
gst_cufft_backend_get_type (void)
{
  static const GEnumValue values[] = {
    { GST_CUFFT_BACKEND_AUTO, "CUDA if a device answers, else the CPU", "auto" },
    { GST_CUFFT_BACKEND_CUDA, "An NVIDIA GPU, or an error", "cuda" },
    { GST_CUFFT_BACKEND_CPU, "The CPU", "cpu" },
    { 0 },
  };
  static GType type;

  return register_once (&type, "GstCufftBackend", values);
}

GType
gst_cufft_fusion_get_type (void)
{
  static const GEnumValue values[] = {
    { GST_CUFFT_FUSION_AUTO, "Run the whole chain in the fastest way", "auto" },
    { GST_CUFFT_FUSION_OFF, "Run every stage where it stands", "off" },
    { 0 },
  };
  static GType type;

  return register_once (&type, "GstCufftFusion", values);
}

GType
gst_cufft_padding_get_type (void)
{
  static const GEnumValue values[] = {
    { GST_CUFFT_PADDING_AUTO, "As much as the kernels need", "auto" },
    { GST_CUFFT_PADDING_NONE, "None, so filtering is circular", "none" },
    { 0 },
  };
  static GType type;

  return register_once (&type, "GstCufftPadding", values);
}

GType
gst_cufft_alpha_mode_get_type (void)
{
  static const GEnumValue values[] = {
    { GST_CUFFT_ALPHA_COPY, "Leave alpha as it is, and filter the colours that it hides too",
        "copy" },
    { GST_CUFFT_ALPHA_PREMULTIPLY, "Weight colour by alpha, and filter alpha too", "premultiply" },
    { GST_CUFFT_ALPHA_GLOW, "The same, and raise alpha so that added light shows outside an object",
        "glow" },
    { GST_CUFFT_ALPHA_AUTO,
        "Blurs spread alpha, other kernels keep it, and hidden colours never count", "auto" },
    { 0 },
  };
  static GType type;

  return register_once (&type, "GstCufftAlphaMode", values);
}

GType
gst_cufft_dither_get_type (void)
{
  static const GEnumValue values[] = {
    { GST_CUFFT_DITHER_NONE, "Round to the nearest code", "none" },
    { GST_CUFFT_DITHER_BAYER, "Add an 8x8 pattern of under half a code first", "bayer" },
    { 0 },
  };
  static GType type;

  return register_once (&type, "GstCufftDither", values);
}

GType
gst_cufft_match_output_get_type (void)
{
  static const GEnumValue values[] = {
    { GST_CUFFT_MATCH_OUTPUT_PICTURE, "The frames that came in", "picture" },
    { GST_CUFFT_MATCH_OUTPUT_SCORES,
        "Each window's score, at its top left corner (0 = black, 1 = white)", "scores" },
    { 0 },
  };
  static GType type;

  return register_once (&type, "GstCufftMatchOutput", values);
}

GType
gst_cufft_template_alpha_get_type (void)
{
  static const GEnumValue values[] = {
    { GST_CUFFT_TEMPLATE_ALPHA_IGNORE, "Every pixel counts, even a transparent one", "ignore" },
    { GST_CUFFT_TEMPLATE_ALPHA_WEIGHT, "Each pixel counts as much as it is opaque", "weight" },
    { 0 },
  };
  static GType type;

  return register_once (&type, "GstCufftTemplateAlpha", values);
}

GType
gst_cufft_border_get_type (void)
{
  static const GEnumValue values[] = {
    { GCF_BORDER_REPLICATE, "aa|abcd", "replicate" },
    { GCF_BORDER_REFLECT, "ba|abcd", "reflect" },
    { GCF_BORDER_MIRROR, "cb|abcd", "mirror" },
    { GCF_BORDER_WRAP, "cd|abcd", "wrap" },
    { GCF_BORDER_CONSTANT, "The level in border-value", "constant" },
    { 0 },
  };
  static GType type;

  return register_once (&type, "GstCufftBorderMode", values);
}

GType
gst_cufft_axes_get_type (void)
{
  static const GEnumValue values[] = {
    { GCF_AXES_BOTH, "One 2-D transform", "both" },
    { GCF_AXES_ROWS, "A 1-D transform of each row", "rows" },
    { GCF_AXES_COLUMNS, "A 1-D transform of each column", "columns" },
    { 0 },
  };
  static GType type;

  return register_once (&type, "GstCufftAxes", values);
}

GType
gst_cufft_region_shape_get_type (void)
{
  static const GEnumValue values[] = {
    { GCF_REGION_RECTANGLE, "All of its rectangle", "rectangle" },
    { GCF_REGION_ELLIPSE, "The ellipse inside its rectangle", "ellipse" },
    { 0 },
  };
  static GType type;

  return register_once (&type, "GstCufftRegionShape", values);
}

GType
gst_cufft_shape_get_type (void)
{
  static const GEnumValue values[] = {
    { GCF_SHAPE_IDENTITY, "No change", "identity" },
    { GCF_SHAPE_BOX, "Square mean (radius)", "box" },
    { GCF_SHAPE_GAUSSIAN, "Gaussian blur (sigma)", "gaussian" },
    { GCF_SHAPE_DISC, "Round aperture (radius)", "disc" },
    { GCF_SHAPE_POLYGON, "Bladed aperture (radius, blades, angle)", "polygon" },
    { GCF_SHAPE_MOTION, "Straight streak (radius, angle)", "motion" },
    { GCF_SHAPE_SHARPEN, "Unsharp mask (sigma, amount)", "sharpen" },
    { GCF_SHAPE_LAPLACIAN_OF_GAUSSIAN, "Edges and blobs (sigma)", "laplacian-of-gaussian" },
    { GCF_SHAPE_LOWPASS, "Keep coarse detail (frequency)", "lowpass" },
    { GCF_SHAPE_HIGHPASS, "Keep fine detail (frequency)", "highpass" },
    { GCF_SHAPE_BANDPASS, "Keep one band (frequency, bandwidth)", "bandpass" },
    { GCF_SHAPE_NOTCH, "Remove stripes (frequency, bandwidth, angle)", "notch" },
    { GCF_SHAPE_RAMP, "Tomography's row filter", "ramp" },
    { 0 },
  };
  static GType type;

  return register_once (&type, "GstCufftShape", values);
}

GType
gst_cufft_domain_get_type (void)
{
  static const GEnumValue values[] = {
    { GCF_DOMAIN_SPACE, "The values are taps", "space" },
    { GCF_DOMAIN_FREQUENCY, "The values are gains over -0.5 to 0.5 cycles per pixel", "frequency" },
    { 0 },
  };
  static GType type;

  return register_once (&type, "GstCufftDomain", values);
}

GType
gst_cufft_mode_get_type (void)
{
  static const GEnumValue values[] = {
    { GCF_MODE_CONVOLVE, "Spread each pixel by the kernel", "convolve" },
    { GCF_MODE_CORRELATE, "The same with the kernel turned half round, as OpenCV's filter2D",
        "correlate" },
    { GCF_MODE_DECONVOLVE, "Undo a blur by the kernel", "deconvolve" },
    { 0 },
  };
  static GType type;

  return register_once (&type, "GstCufftMode", values);
}

GType
gst_cufft_method_get_type (void)
{
  static const GEnumValue values[] = {
    { GCF_METHOD_TOTAL_VARIATION, "For photographs and video", "total-variation" },
    { GCF_METHOD_RICHARDSON_LUCY, "For counts of photons", "richardson-lucy" },
    { GCF_METHOD_WIENER, "One linear filter, as mode=deconvolve", "wiener" },
    { 0 },
  };
  static GType type;

  return register_once (&type, "GstCufftMethod", values);
}

GType
gst_cufft_anchor_mode_get_type (void)
{
  static const GEnumValue values[] = {
    { GCF_ANCHOR_MIDDLE, "The middle of the array", "middle" },
    { GCF_ANCHOR_CENTROID, "The tap nearest to the centre of mass", "centroid" },
    { GCF_ANCHOR_PEAK, "The largest tap", "peak" },
    { 0 },
  };
  static GType type;

  return register_once (&type, "GstCufftAnchorMode", values);
}

GType
gst_cufft_normalize_get_type (void)
{
  static const GEnumValue values[] = {
    { GCF_NORMALIZE_AUTO, "Divide by the sum where that keeps the brightness", "auto" },
    { GCF_NORMALIZE_NONE, "Use the taps as they are", "none" },
    { GCF_NORMALIZE_SUM, "Divide by the sum", "sum" },
    { GCF_NORMALIZE_ENERGY, "Divide by the root of the sum of squares", "energy" },
    { 0 },
  };
  static GType type;

  return register_once (&type, "GstCufftNormalize", values);
}
