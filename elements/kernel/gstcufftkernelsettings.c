#include "elements/kernel/gstcufftkernelsettings.h"

#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftenums.h"
#include "lib/error.h"

#include <math.h>

/* Kernels within these are built in about a millisecond. */
#define QUICK_REACH 128
#define QUICK_BYTES ((gsize) 64 * 1024)

#define FIELD(name) offsetof (GstCufftKernelSettings, name)
#define EITHER (GST_CUFFT_HAS_KERNEL | GST_CUFFT_HAS_SLICES)

void
gst_cufft_kernel_settings_install (
    GObjectClass *klass, gsize offset, GstCufftSets sets, const GcfRecipe *defaults)
{
  const gboolean slices = sets & GST_CUFFT_HAS_SLICES;
  const GParamFlags playing = slices ? GST_CUFFT_PARAM_READY : GST_CUFFT_PARAM_PLAYING;
  const GParamFlags controllable = slices ? GST_CUFFT_PARAM_READY : GST_CUFFT_PARAM_CONTROLLABLE;

  /* Lengths and anchors are left open above, so that one past the limit gets a clear error. */
  const GstCufftProperty table[] = {
    { FIELD (sample), GST_CUFFT_HAS_KERNEL,
        g_param_spec_boxed ("kernel", "Kernel",
            "The kernel as a sample of " GST_CUFFT_MEDIA_FLOAT
            " (width, height, and channels 1 or 3); overrides the other sources",
            GST_TYPE_SAMPLE, playing) },
    { FIELD (location), EITHER,
        g_param_spec_string ("kernel-location", "Kernel file",
            slices ? "The kernel as a 3-D NPY or FITS file, or a TIFF with a page for each time "
                     "slice; overrides kernel-taps"
                   : "The kernel as a text, CSV, NPY, PNG, JPEG, TIFF, OpenEXR or FITS file; "
                     "overrides kernel-taps and shape",
            NULL, playing) },
    { FIELD (taps), EITHER,
        g_param_spec_string ("kernel-taps", "Kernel taps",
            slices ? "The kernel as text, with | between time slices, such as \"1 1 | 2 2 | 1 1\""
                   : "The kernel as text, such as \"1 2 1; 2 4 2; 1 2 1\"; overrides shape",
            NULL, playing) },
    { FIELD (recipe.shape), GST_CUFFT_HAS_KERNEL,
        g_param_spec_enum ("shape", "Shape",
            "A built-in kernel (if not set, the one that radius, sigma and the like imply)",
            gst_cufft_shape_get_type (), defaults->shape, playing) },
    { FIELD (recipe.radius), GST_CUFFT_HAS_KERNEL,
        g_param_spec_double ("radius", "Radius",
            "Radius of box, disc and polygon, and the reach of motion each way, in pixels", 0, 1e6,
            defaults->radius, controllable) },
    { FIELD (recipe.sigma), GST_CUFFT_HAS_KERNEL,
        g_param_spec_double ("sigma", "Sigma",
            "Standard deviation of gaussian, sharpen and laplacian-of-gaussian, in pixels", 0, 1e6,
            defaults->sigma, controllable) },
    { FIELD (recipe.angle), GST_CUFFT_HAS_KERNEL,
        g_param_spec_double ("angle", "Angle",
            "Direction of motion, of a vertex of polygon, and across the stripes of notch, in "
            "degrees anticlockwise from the right",
            -36000, 36000, defaults->angle, controllable) },
    { FIELD (recipe.blades), GST_CUFFT_HAS_KERNEL,
        g_param_spec_int ("blades", "Blades", "Number of sides of polygon", 3, 256,
            defaults->blades, controllable) },
    { FIELD (recipe.amount), GST_CUFFT_HAS_KERNEL,
        g_param_spec_double ("amount", "Amount",
            "Strength of sharpen, as a multiple of the detail that is added", -1000, 1000,
            defaults->amount, controllable) },
    { FIELD (recipe.frequency), GST_CUFFT_HAS_KERNEL,
        g_param_spec_double ("frequency", "Frequency",
            "Edge of lowpass and highpass, and centre of bandpass and notch, in cycles per pixel",
            0, 1, defaults->frequency, controllable) },
    { FIELD (recipe.bandwidth), GST_CUFFT_HAS_KERNEL,
        g_param_spec_double ("bandwidth", "Bandwidth",
            "Width at half gain of bandpass and notch, in cycles per pixel", 0, 1,
            defaults->bandwidth, controllable) },
    { FIELD (recipe.domain), GST_CUFFT_HAS_KERNEL,
        g_param_spec_enum ("domain", "Domain",
            "What the values of kernel, kernel-location or kernel-taps are",
            gst_cufft_domain_get_type (), defaults->domain, playing) },
    { FIELD (recipe.mode), GST_CUFFT_HAS_MODE | GST_CUFFT_HAS_SLICES,
        g_param_spec_enum ("mode", "Mode", "How the kernel is applied", gst_cufft_mode_get_type (),
            defaults->mode, playing) },
    { FIELD (recipe.regularization), GST_CUFFT_HAS_MODE,
        g_param_spec_double ("regularization", "Regularization",
            "Ratio of noise to signal power that deconvolve assumes, above 0; less is sharper and "
            "noisier",
            0, 1e6, defaults->regularization, controllable) },
    { FIELD (recipe.normalize), EITHER,
        g_param_spec_enum ("normalize", "Normalize", "How the kernel is scaled",
            gst_cufft_normalize_get_type (), defaults->normalize, playing) },
    { FIELD (recipe.anchor_x), EITHER,
        g_param_spec_int ("anchor-x", "Anchor x",
            "Column of the kernel's origin, in taps from the left (-1 = its centre)", -1, G_MAXINT,
            defaults->anchor_x, controllable) },
    { FIELD (recipe.anchor_y), EITHER,
        g_param_spec_int ("anchor-y", "Anchor y",
            "Row of the kernel's origin, in taps from the top (-1 = its centre)", -1, G_MAXINT,
            defaults->anchor_y, controllable) },
    { FIELD (recipe.anchor_mode), GST_CUFFT_HAS_KERNEL,
        g_param_spec_enum ("anchor-mode", "Anchor mode",
            "Which centre of given taps an anchor of -1 means", gst_cufft_anchor_mode_get_type (),
            defaults->anchor_mode, playing) },
    { FIELD (recipe.background), GST_CUFFT_HAS_KERNEL,
        g_param_spec_double ("kernel-background", "Kernel background",
            "Level taken off given taps, which then stop at 0 (0 = off, -1 = estimate it from the "
            "rim)",
            -1, G_MAXDOUBLE, defaults->background, controllable) },
    { FIELD (recipe.scale), GST_CUFFT_HAS_KERNEL,
        g_param_spec_double ("kernel-scale", "Kernel scale",
            "Factor on the kernel's size, about its anchor (0 = one tap)", 0, 1e6, defaults->scale,
            controllable) },
    { FIELD (recipe.aspect), GST_CUFFT_HAS_KERNEL,
        g_param_spec_double ("kernel-aspect", "Kernel aspect",
            "Further factor on the kernel's width (0 = undo the frames' pixel aspect ratio, as a "
            "shape does if this is not set)",
            0, 1e6, defaults->aspect, controllable) },
    { FIELD (recipe.rotation), GST_CUFFT_HAS_KERNEL,
        g_param_spec_double ("kernel-rotation", "Kernel rotation",
            "Degrees that the kernel is turned anticlockwise, once scaled and stretched", -36000,
            36000, defaults->rotation, controllable) },
    { FIELD (recipe.anchor_t), GST_CUFFT_HAS_SLICES,
        g_param_spec_int ("anchor-t", "Anchor t",
            "Time slice of the kernel's origin, in frames from the first (-1 = slices / 2); "
            "convolving waits for that many frames",
            -1, G_MAXINT, defaults->anchor_t, controllable) },
  };

  gst_cufft_install_properties (klass, table, G_N_ELEMENTS (table), offset, sets);
}

gboolean
gst_cufft_kernel_settings_have_source (const GstCufftKernelSettings *settings)
{
  return settings->sample || settings->location || settings->taps;
}

GcfRecipe
gst_cufft_kernel_settings_get_recipe (
    const GstCufftKernelSettings *settings, const GstCufftValues *values)
{
  const GcfRecipe *own = &settings->recipe;
  const struct {
    gconstpointer field;
    GcfSetting setting;
  } fields[] = {
    { &own->shape, GCF_SETTING_SHAPE },
    { &own->radius, GCF_SETTING_RADIUS },
    { &own->sigma, GCF_SETTING_SIGMA },
    { &own->angle, GCF_SETTING_ANGLE },
    { &own->blades, GCF_SETTING_BLADES },
    { &own->amount, GCF_SETTING_AMOUNT },
    { &own->frequency, GCF_SETTING_FREQUENCY },
    { &own->bandwidth, GCF_SETTING_BANDWIDTH },
    { &own->aspect, GCF_SETTING_ASPECT },
    { &own->background, GCF_SETTING_BACKGROUND },
    { &own->anchor_mode, GCF_SETTING_ANCHOR_MODE },
  };
  GcfRecipe recipe = *own;

  for (gsize i = 0; i < G_N_ELEMENTS (fields); i++)
    recipe.chosen |= gst_cufft_values_chose (values, fields[i].field) ? fields[i].setting : 0;
  return recipe;
}

static GcfLoaded *
load_sample (GstSample *sample, GcfLoadAs as, GError **error)
{
  const GstCaps *caps = gst_sample_get_caps (sample);
  const GstStructure *fields =
      caps && gst_caps_get_size (caps) == 1 ? gst_caps_get_structure (caps, 0) : NULL;
  GstBuffer *buffer = gst_sample_get_buffer (sample);
  const gboolean takes_alpha = as == GCF_LOAD_PICTURE;
  gint width = 0, height = 0, channels = 0;

  if (!buffer || !fields || !gst_structure_has_name (fields, GST_CUFFT_MEDIA_FLOAT) ||
      !gst_structure_get (fields, "width", G_TYPE_INT, &width, "height", G_TYPE_INT, &height,
          "channels", G_TYPE_INT, &channels, NULL) ||
      width < 1 || height < 1 || channels < 1 || channels > 4 ||
      (channels % 2 == 0 && !takes_alpha)) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_SETTINGS,
        "The sample needs a buffer, and caps of " GST_CUFFT_MEDIA_FLOAT
        " with a width, a height, and channels of 1 or 3%s.",
        takes_alpha ? ", or 2 or 4 with alpha" : "");
    return NULL;
  }

  if (!gcf_taps_check_size (width, height, error))
    return NULL;

  const gsize size = (gsize) width * height * channels * sizeof (gfloat);
  GstMapInfo map;
  if (gst_buffer_get_size (buffer) != size || !gst_buffer_map (buffer, &map, GST_MAP_READ)) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_SETTINGS,
        "The sample has %" G_GSIZE_FORMAT " bytes, but %dx%dx%d values take %" G_GSIZE_FORMAT
        ". Give them as packed float32.",
        gst_buffer_get_size (buffer), width, height, channels, size);
    return NULL;
  }

  GcfLoaded *loaded = gcf_loaded_from_floats (map.data, width, height, channels, as, error);
  gst_buffer_unmap (buffer, &map);
  return loaded;
}

GcfLoaded *
gst_cufft_kernel_settings_load (
    const GstCufftKernelSettings *settings, GcfLoadAs as, GError **error)
{
  if (settings->sample)
    return load_sample (settings->sample, as, error);
  if (settings->location)
    return gcf_loaded_from_file (settings->location, as, error);
  return gcf_loaded_from_text (settings->taps ? settings->taps : "1", as, error);
}

gboolean
gst_cufft_kernel_settings_are_quick (const GstCufftKernelSettings *settings)
{
  const GcfRecipe *recipe = &settings->recipe;
  const gdouble growth =
      recipe->scale * MAX (recipe->aspect, 1) * sqrt (1 + settings->n_sizes / 3.0);
  GstBuffer *buffer = settings->sample ? gst_sample_get_buffer (settings->sample) : NULL;

  if (recipe->mode == GCF_MODE_DECONVOLVE || recipe->domain == GCF_DOMAIN_FREQUENCY)
    return FALSE;
  if (!gst_cufft_kernel_settings_have_source (settings))
    return recipe->shape < GCF_SHAPE_LOWPASS &&
        growth * MAX (recipe->radius, 4 * recipe->sigma) <= QUICK_REACH;
  if (settings->sample ? !buffer : settings->location != NULL)
    return settings->sample != NULL;

  /* Taps take two bytes or more each, and may all be in one row that is turned askew. */
  const gsize bytes = buffer ? gst_buffer_get_size (buffer) : strlen (settings->taps);
  return bytes <= QUICK_BYTES &&
      ((growth <= 1 && recipe->rotation == 0) || growth * (gdouble) bytes / 4 <= QUICK_REACH);
}

gchar *
gst_cufft_kernel_settings_list_unused (
    const GstCufftKernelSettings *settings, const GcfRecipe *recipe)
{
  g_autofree gchar *of_recipe =
      gcf_recipe_list_unused (recipe, gst_cufft_kernel_settings_have_source (settings));
  const gchar *names[4] = { NULL };
  guint n_names = 0;

  if (settings->location && settings->sample)
    names[n_names++] = "kernel-location";
  if (settings->taps && (settings->sample || settings->location))
    names[n_names++] = "kernel-taps";
  names[n_names] = of_recipe;
  return names[0] ? g_strjoinv (", ", (gchar **) names) : NULL;
}
