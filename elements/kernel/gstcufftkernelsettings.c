#include "elements/kernel/gstcufftkernelsettings.h"

#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftelements.h"
#include "elements/common/gstcufftenums.h"
#include "lib/error.h"
#include "lib/files/load.h"

/* Kernels within these are built in about a millisecond. */
#define QUICK_REACH 128
#define QUICK_BYTES ((gsize) 64 * 1024)

enum {
  PROP_KERNEL = 1,
  PROP_KERNEL_LOCATION,
  PROP_KERNEL_TAPS,
  PROP_SHAPE,
  PROP_RADIUS,
  PROP_SIGMA,
  PROP_ANGLE,
  PROP_BLADES,
  PROP_AMOUNT,
  PROP_FREQUENCY,
  PROP_BANDWIDTH,
  PROP_DOMAIN,
  PROP_MODE,
  PROP_REGULARIZATION,
  PROP_NORMALIZE,
  PROP_ANCHOR_X,
  PROP_ANCHOR_Y,
  PROP_ANCHOR_T,
  N_PROPS,
};

/* Where in the recipe each of its properties lives: a double, or else an int or an enum. */
static const glong recipe_offsets[N_PROPS] = {
  [PROP_SHAPE] = G_STRUCT_OFFSET (GcfRecipe, shape),
  [PROP_RADIUS] = G_STRUCT_OFFSET (GcfRecipe, radius),
  [PROP_SIGMA] = G_STRUCT_OFFSET (GcfRecipe, sigma),
  [PROP_ANGLE] = G_STRUCT_OFFSET (GcfRecipe, angle),
  [PROP_BLADES] = G_STRUCT_OFFSET (GcfRecipe, blades),
  [PROP_AMOUNT] = G_STRUCT_OFFSET (GcfRecipe, amount),
  [PROP_FREQUENCY] = G_STRUCT_OFFSET (GcfRecipe, frequency),
  [PROP_BANDWIDTH] = G_STRUCT_OFFSET (GcfRecipe, bandwidth),
  [PROP_DOMAIN] = G_STRUCT_OFFSET (GcfRecipe, domain),
  [PROP_MODE] = G_STRUCT_OFFSET (GcfRecipe, mode),
  [PROP_REGULARIZATION] = G_STRUCT_OFFSET (GcfRecipe, regularization),
  [PROP_NORMALIZE] = G_STRUCT_OFFSET (GcfRecipe, normalize),
  [PROP_ANCHOR_X] = G_STRUCT_OFFSET (GcfRecipe, anchor_x),
  [PROP_ANCHOR_Y] = G_STRUCT_OFFSET (GcfRecipe, anchor_y),
  [PROP_ANCHOR_T] = G_STRUCT_OFFSET (GcfRecipe, anchor_t),
};

static gboolean
applies (guint id, gboolean slices)
{
  if (!slices)
    return id != PROP_ANCHOR_T;
  return id == PROP_KERNEL_LOCATION || id == PROP_KERNEL_TAPS || id == PROP_MODE ||
      id >= PROP_NORMALIZE;
}

void
gst_cufft_kernel_settings_install_properties (GObjectClass *klass, gboolean slices)
{
  const GcfRecipe defaults = GCF_RECIPE_DEFAULTS;
  const GParamFlags playing = slices ? GST_CUFFT_PARAM_READY : GST_CUFFT_PARAM_PLAYING;
  const GParamFlags controllable = slices ? GST_CUFFT_PARAM_READY : GST_CUFFT_PARAM_CONTROLLABLE;

  /* Lengths and anchors are left open above, so that one past the limit gets a clear error. */
  GParamSpec *specs[N_PROPS] = {
    [PROP_KERNEL] = g_param_spec_boxed ("kernel", "Kernel",
        "The kernel as a sample of " GST_CUFFT_MEDIA_FLOAT
        " (width, height, and channels 1 or 3); overrides the other sources",
        GST_TYPE_SAMPLE, playing),
    [PROP_KERNEL_LOCATION] = g_param_spec_string ("kernel-location", "Kernel file",
        slices ? "The kernel as a 3-D NPY or FITS file, or a TIFF with a page for each time slice; "
                 "overrides kernel-taps"
               : "The kernel as a text, CSV, NPY, PNG, TIFF, OpenEXR or FITS file; overrides "
                 "kernel-taps and shape",
        NULL, playing),
    [PROP_KERNEL_TAPS] = g_param_spec_string ("kernel-taps", "Kernel taps",
        slices ? "The kernel as text, with | between time slices, such as \"1 1 | 2 2 | 1 1\""
               : "The kernel as text, such as \"1 2 1; 2 4 2; 1 2 1\"; overrides shape",
        NULL, playing),
    [PROP_SHAPE] = g_param_spec_enum ("shape", "Shape", "A built-in kernel",
        gst_cufft_shape_get_type (), defaults.shape, playing),
    [PROP_RADIUS] = g_param_spec_double ("radius", "Radius",
        "Radius of box, disc and polygon, and half the length of motion, in pixels", 0, 1e6,
        defaults.radius, controllable),
    [PROP_SIGMA] = g_param_spec_double ("sigma", "Sigma",
        "Standard deviation of gaussian, sharpen and laplacian-of-gaussian, in pixels", 0, 1e6,
        defaults.sigma, controllable),
    [PROP_ANGLE] = g_param_spec_double ("angle", "Angle",
        "Direction of motion, of a vertex of polygon, and across the stripes of notch, in degrees "
        "anticlockwise from the right",
        -36000, 36000, defaults.angle, controllable),
    [PROP_BLADES] = g_param_spec_int (
        "blades", "Blades", "Number of sides of polygon", 3, 256, defaults.blades, controllable),
    [PROP_AMOUNT] = g_param_spec_double ("amount", "Amount",
        "Strength of sharpen, as a multiple of the detail that is added", -1000, 1000,
        defaults.amount, controllable),
    [PROP_FREQUENCY] = g_param_spec_double ("frequency", "Frequency",
        "Edge of lowpass and highpass, and centre of bandpass and notch, in cycles per pixel", 0, 1,
        defaults.frequency, controllable),
    [PROP_BANDWIDTH] = g_param_spec_double ("bandwidth", "Bandwidth",
        "Width at half gain of bandpass and notch, in cycles per pixel", 0, 1, defaults.bandwidth,
        controllable),
    [PROP_DOMAIN] = g_param_spec_enum ("domain", "Domain",
        "What the values of kernel, kernel-location or kernel-taps are",
        gst_cufft_domain_get_type (), defaults.domain, playing),
    [PROP_MODE] = g_param_spec_enum ("mode", "Mode", "How the kernel is applied",
        gst_cufft_mode_get_type (), defaults.mode, playing),
    [PROP_REGULARIZATION] = g_param_spec_double ("regularization", "Regularization",
        "Ratio of noise to signal power that deconvolve assumes, above 0; less is sharper and "
        "noisier",
        0, 1e6, defaults.regularization, controllable),
    [PROP_NORMALIZE] = g_param_spec_enum ("normalize", "Normalize", "How the kernel is scaled",
        gst_cufft_normalize_get_type (), defaults.normalize, playing),
    [PROP_ANCHOR_X] = g_param_spec_int ("anchor-x", "Anchor x",
        "Column of the kernel's origin, in taps from the left (-1 = width / 2)", -1, G_MAXINT,
        defaults.anchor_x, controllable),
    [PROP_ANCHOR_Y] = g_param_spec_int ("anchor-y", "Anchor y",
        "Row of the kernel's origin, in taps from the top (-1 = height / 2)", -1, G_MAXINT,
        defaults.anchor_y, controllable),
    [PROP_ANCHOR_T] = g_param_spec_int ("anchor-t", "Anchor t",
        "Time slice of the kernel's origin, in frames from the first (-1 = slices / 2); convolving "
        "waits for that many frames",
        -1, G_MAXINT, defaults.anchor_t, controllable),
  };

  for (guint id = PROP_KERNEL; id < N_PROPS; id++) {
    if (applies (id, slices))
      g_object_class_install_property (klass, id, specs[id]);
    else
      g_param_spec_unref (g_param_spec_ref_sink (specs[id]));
  }
}

void
gst_cufft_kernel_settings_init (GstCufftKernelSettings *settings)
{
  *settings = (GstCufftKernelSettings){ .recipe = GCF_RECIPE_DEFAULTS };
}

void
gst_cufft_kernel_settings_clear (GstCufftKernelSettings *settings)
{
  g_clear_pointer (&settings->sample, gst_sample_unref);
  g_clear_pointer (&settings->location, g_free);
  g_clear_pointer (&settings->taps, g_free);
}

void
gst_cufft_kernel_settings_copy (GstCufftKernelSettings *to, const GstCufftKernelSettings *from)
{
  gst_cufft_kernel_settings_clear (to);
  *to = *from;
  to->sample = from->sample ? gst_sample_ref (from->sample) : NULL;
  to->location = g_strdup (from->location);
  to->taps = g_strdup (from->taps);
}

static void
set_source (GstCufftKernelSettings *settings, guint id, const GValue *value)
{
  settings->source_serial++;
  if (id == PROP_KERNEL) {
    g_clear_pointer (&settings->sample, gst_sample_unref);
    settings->sample = g_value_dup_boxed (value);
  } else {
    gchar **text = id == PROP_KERNEL_LOCATION ? &settings->location : &settings->taps;

    g_free (*text);
    *text = g_value_dup_string (value);
  }
}

void
gst_cufft_kernel_settings_set (GstCufftKernelSettings *settings, guint id, const GValue *value)
{
  if (id < PROP_SHAPE)
    set_source (settings, id, value);
  else if (G_VALUE_HOLDS_DOUBLE (value))
    G_STRUCT_MEMBER (gdouble, &settings->recipe, recipe_offsets[id]) = g_value_get_double (value);
  else if (G_VALUE_HOLDS_INT (value))
    G_STRUCT_MEMBER (gint, &settings->recipe, recipe_offsets[id]) = g_value_get_int (value);
  else
    G_STRUCT_MEMBER (gint, &settings->recipe, recipe_offsets[id]) = g_value_get_enum (value);
}

void
gst_cufft_kernel_settings_get (const GstCufftKernelSettings *settings, guint id, GValue *value)
{
  if (id == PROP_KERNEL)
    g_value_set_boxed (value, settings->sample);
  else if (id < PROP_SHAPE)
    g_value_set_string (value, id == PROP_KERNEL_LOCATION ? settings->location : settings->taps);
  else if (G_VALUE_HOLDS_DOUBLE (value))
    g_value_set_double (value, G_STRUCT_MEMBER (gdouble, &settings->recipe, recipe_offsets[id]));
  else if (G_VALUE_HOLDS_INT (value))
    g_value_set_int (value, G_STRUCT_MEMBER (gint, &settings->recipe, recipe_offsets[id]));
  else
    g_value_set_enum (value, G_STRUCT_MEMBER (gint, &settings->recipe, recipe_offsets[id]));
}

gboolean
gst_cufft_kernel_settings_have_source (const GstCufftKernelSettings *settings)
{
  return settings->sample || settings->location || settings->taps;
}

static GcfTaps *
load_sample (GstSample *sample, GError **error)
{
  const GstCaps *caps = gst_sample_get_caps (sample);
  const GstStructure *fields =
      caps && gst_caps_get_size (caps) == 1 ? gst_caps_get_structure (caps, 0) : NULL;
  GstBuffer *buffer = gst_sample_get_buffer (sample);
  gint width = 0, height = 0, channels = 0;

  if (!buffer || !fields || !gst_structure_has_name (fields, GST_CUFFT_MEDIA_FLOAT) ||
      !gst_structure_get (fields, "width", G_TYPE_INT, &width, "height", G_TYPE_INT, &height,
          "channels", G_TYPE_INT, &channels, NULL) ||
      width < 1 || height < 1 || (channels != 1 && channels != 3)) {
    g_set_error_literal (error, GCF_ERROR, GCF_ERROR_SETTINGS,
        "The sample needs a buffer, and caps of " GST_CUFFT_MEDIA_FLOAT
        " with a width, a height, and channels of 1 or 3.");
    return NULL;
  }

  g_autoptr (GcfTaps) taps = gcf_taps_new (width, height, channels, error);
  if (!taps)
    return NULL;

  const gsize n_pixels = (gsize) width * height, size = n_pixels * channels * sizeof (gfloat);
  GstMapInfo map;
  if (gst_buffer_get_size (buffer) != size || !gst_buffer_map (buffer, &map, GST_MAP_READ)) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_SETTINGS,
        "The sample has %" G_GSIZE_FORMAT " bytes, but %dx%dx%d values take %" G_GSIZE_FORMAT
        ". Give them as packed float32.",
        gst_buffer_get_size (buffer), width, height, channels, size);
    return NULL;
  }
  for (gsize i = 0; i < n_pixels * channels; i++) {
    gfloat value;

    memcpy (&value, map.data + i * sizeof value, sizeof value);
    taps->values[i % channels * n_pixels + i / channels] = value;
  }
  gst_buffer_unmap (buffer, &map);
  return g_steal_pointer (&taps);
}

GcfTaps *
gst_cufft_kernel_settings_load (const GstCufftKernelSettings *settings, GError **error)
{
  if (settings->sample)
    return load_sample (settings->sample, error);
  if (settings->location)
    return gcf_load_file (settings->location, error);
  return gcf_load_text (settings->taps, error);
}

gboolean
gst_cufft_kernel_settings_are_quick (const GstCufftKernelSettings *settings)
{
  const GcfRecipe *recipe = &settings->recipe;

  if (recipe->mode == GCF_MODE_DECONVOLVE || recipe->domain == GCF_DOMAIN_FREQUENCY)
    return FALSE;
  if (settings->sample) {
    GstBuffer *buffer = gst_sample_get_buffer (settings->sample);
    return !buffer || gst_buffer_get_size (buffer) <= QUICK_BYTES;
  }
  if (settings->location)
    return FALSE;
  if (settings->taps)
    return strlen (settings->taps) <= QUICK_BYTES;
  return recipe->shape < GCF_SHAPE_LOWPASS &&
      MAX (recipe->radius, 4 * recipe->sigma) <= QUICK_REACH;
}

gchar *
gst_cufft_kernel_settings_list_unused (const GstCufftKernelSettings *settings)
{
  g_autofree gchar *of_recipe =
      gcf_recipe_list_unused (&settings->recipe, gst_cufft_kernel_settings_have_source (settings));
  const gchar *names[4] = { NULL };
  guint n_names = 0;

  if (settings->location && settings->sample)
    names[n_names++] = "kernel-location";
  if (settings->taps && (settings->sample || settings->location))
    names[n_names++] = "kernel-taps";
  names[n_names] = of_recipe;
  return names[0] ? g_strjoinv (", ", (gchar **) names) : NULL;
}
