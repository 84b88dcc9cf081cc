#include "elements/base/gstcufftsettings.h"

#define DEFAULT_GAIN 1
#define MAX_BOOST_STOPS 8
#define MAX_LEVEL 1e9
#define MAX_THREADS 1024

#define FIELD(name) offsetof (GstCufftSettings, name)

void
gst_cufft_settings_install (GObjectClass *klass, GstCufftSets sets, const GcfRecipe *kernel)
{
  const GstCufftProperty table[] = {
    { FIELD (backend), GST_CUFFT_HAS_DEVICE,
        g_param_spec_enum ("backend", "Back end", "Where the work runs",
            gst_cufft_backend_get_type (), GST_CUFFT_BACKEND_AUTO, GST_CUFFT_PARAM_READY) },
    { FIELD (cuda_device_id), GST_CUFFT_HAS_DEVICE,
        g_param_spec_int ("cuda-device-id", "CUDA device",
            "Index of the GPU to use (-1 = the pipeline's, or else the first)", -1, G_MAXINT, -1,
            GST_CUFFT_PARAM_READY) },
    { FIELD (n_threads), GST_CUFFT_HAS_DEVICE,
        g_param_spec_uint ("n-threads", "Threads", "Threads of the CPU back end (0 = one a core)",
            0, MAX_THREADS, 0, GST_CUFFT_PARAM_READY) },
    { FIELD (fusion), GST_CUFFT_HAS_TRANSFORM,
        g_param_spec_enum ("fusion", "Fusion",
            "Whether the stages may run as one; results are the same either way",
            gst_cufft_fusion_get_type (), GST_CUFFT_FUSION_AUTO, GST_CUFFT_PARAM_PLAYING) },
    { FIELD (border_mode), GST_CUFFT_HAS_BORDER,
        g_param_spec_enum ("border-mode", "Border mode",
            "How the frame is extended past its edges (constant if only border-value is set)",
            gst_cufft_border_get_type (), GCF_BORDER_REPLICATE, GST_CUFFT_PARAM_PLAYING) },
    { FIELD (border_value), GST_CUFFT_HAS_BORDER,
        g_param_spec_double ("border-value", "Border value",
            "Grey level outside the frame for border-mode=constant (0 = black, 1 = white)", 0, 1, 0,
            GST_CUFFT_PARAM_CONTROLLABLE) },
    { FIELD (padding), GST_CUFFT_HAS_TRANSFORM,
        g_param_spec_enum ("padding", "Padding",
            "Whether the frame is extended before it is transformed", gst_cufft_padding_get_type (),
            GST_CUFFT_PADDING_AUTO, GST_CUFFT_PARAM_PLAYING) },
    { FIELD (axes), GST_CUFFT_HAS_TRANSFORM,
        g_param_spec_enum ("axes", "Axes",
            "The axes to transform; kernels may not spread along another",
            gst_cufft_axes_get_type (), GCF_AXES_BOTH, GST_CUFFT_PARAM_READY) },
    { FIELD (alpha_mode), GST_CUFFT_HAS_TRANSFORM,
        g_param_spec_enum ("alpha-mode", "Alpha mode",
            "What becomes of the alpha of frames that have it", gst_cufft_alpha_mode_get_type (),
            GST_CUFFT_ALPHA_AUTO, GST_CUFFT_PARAM_PLAYING) },
    { FIELD (linear_light), GST_CUFFT_HAS_LINEAR_LIGHT,
        g_param_spec_boolean ("linear-light", "Linear light",
            "Filter linear RGB, as a lens does, by the caps' matrix and transfer function", FALSE,
            GST_CUFFT_PARAM_PLAYING) },
    { FIELD (threshold), GST_CUFFT_HAS_THRESHOLD,
        g_param_spec_double ("threshold", "Threshold",
            "Filter only the light above this level, for bloom (0 = black and off, 1 = white)", 0,
            1, 0, GST_CUFFT_PARAM_CONTROLLABLE) },
    { FIELD (highlight_boost), GST_CUFFT_HAS_BOOST,
        g_param_spec_double ("highlight-boost", "Highlight boost",
            "Stops by which white is taken to be brighter, so that lamps stay bright when blurred",
            0, MAX_BOOST_STOPS, 0, GST_CUFFT_PARAM_CONTROLLABLE) },
    { FIELD (gain), GST_CUFFT_HAS_LEVELS,
        g_param_spec_double ("gain", "Gain", "Factor on the filtered picture, measured from black",
            -MAX_LEVEL, MAX_LEVEL, DEFAULT_GAIN, GST_CUFFT_PARAM_CONTROLLABLE) },
    { FIELD (bias), GST_CUFFT_HAS_LEVELS,
        g_param_spec_double ("bias", "Bias",
            "Level added to the picture, as a fraction of black to white", -MAX_LEVEL, MAX_LEVEL, 0,
            GST_CUFFT_PARAM_CONTROLLABLE) },
    { FIELD (mix), GST_CUFFT_HAS_MIX,
        g_param_spec_double ("mix", "Mix",
            "Fraction of the unfiltered frame that is added (1 - gain blends, 1 adds)", 0, 1, 0,
            GST_CUFFT_PARAM_CONTROLLABLE) },
    { FIELD (dither), GST_CUFFT_HAS_DITHER,
        g_param_spec_enum ("dither", "Dither", "How results are rounded; bayer hides banding",
            gst_cufft_dither_get_type (), GST_CUFFT_DITHER_NONE, GST_CUFFT_PARAM_PLAYING) },
  };

  gst_cufft_install_properties (klass, table, G_N_ELEMENTS (table), 0, sets);
  gst_cufft_kernel_settings_install (
      klass, FIELD (kernel), sets, kernel ? kernel : &GCF_RECIPE_DEFAULTS);
}

GstCufftSettings *
gst_cufft_settings_new (GObjectClass *klass)
{
  const GstCufftSettings start = {
    .alpha_mode = GST_CUFFT_ALPHA_AUTO, .kernel.recipe = GCF_RECIPE_DEFAULTS, .gain = DEFAULT_GAIN
  };

  return (GstCufftSettings *) gst_cufft_values_new (klass, &start, sizeof start);
}

void
gst_cufft_settings_unref (GstCufftSettings *settings)
{
  gst_cufft_values_unref (&settings->values);
}

static gboolean
premultiplies (const GstCufftSettings *settings)
{
  return settings->alpha_mode == GST_CUFFT_ALPHA_PREMULTIPLY ||
      settings->alpha_mode == GST_CUFFT_ALPHA_GLOW;
}

GcfUnpacking
gst_cufft_settings_get_unpacking (const GstCufftSettings *settings, const GcfFormat *format)
{
  const gboolean implies_constant = settings->border_value != 0 &&
      !gst_cufft_values_chose (&settings->values, &settings->border_mode);

  return (GcfUnpacking){
    .border = implies_constant ? GCF_BORDER_CONSTANT : settings->border_mode,
    .border_value = (gfloat) settings->border_value,
    .threshold = (gfloat) settings->threshold,
    .highlight_boost = (gfloat) settings->highlight_boost,
    .premultiply = premultiplies (settings),
    .fills = settings->alpha_mode == GST_CUFFT_ALPHA_AUTO || format->type == GCF_SAMPLE_F32,
    .glow = settings->alpha_mode == GST_CUFFT_ALPHA_GLOW,
    .linear_light = settings->linear_light,
  };
}

GcfLevels
gst_cufft_settings_get_levels (const GstCufftSettings *settings)
{
  return (GcfLevels){
    .gain = (gfloat) settings->gain,
    .bias = (gfloat) settings->bias,
    .mix = (gfloat) settings->mix,
    .dither = settings->dither == GST_CUFFT_DITHER_BAYER,
  };
}

/* Linear light resamples chroma and clips what is out of gamut, and premultiplying loses the colour
 * of what is transparent. Dither is too small to move a whole code. */
gboolean
gst_cufft_settings_change_nothing (
    const GstCufftSettings *settings, GcfKernel *kernel, const GcfFormat *format)
{
  const GcfTaps *taps = gcf_kernel_get_taps (kernel);

  return gcf_taps_plane_size (taps) == 1 && taps->n_planes == 1 && taps->values[0] == 1 &&
      settings->gain == 1 && settings->bias == 0 && settings->mix == 0 &&
      settings->threshold == 0 && settings->highlight_boost == 0 && !settings->linear_light &&
      (!premultiplies (settings) || format->extra != GCF_EXTRA_ALPHA);
}
