#include "tests/support/filter.h"

#include <string.h>

#define INNER_TAPS 2

const gchar *const border_names[N_BORDERS] = { "replicate", "reflect", "mirror", "wrap",
  "constant" };

static gsize
count_taps (const Kernel *kernel)
{
  return (gsize) kernel->width * kernel->height * kernel->planes;
}

Kernel *
kernel_new (gint width, gint height, gint planes, const gfloat *taps)
{
  Kernel *kernel = g_new (Kernel, 1);

  *kernel = (Kernel){ width, height, planes, .anchor_x = -1, .anchor_y = -1 };
  kernel->taps = g_new0 (gfloat, count_taps (kernel));
  if (taps)
    memcpy (kernel->taps, taps, sizeof (gfloat) * count_taps (kernel));
  return kernel;
}

Kernel *
kernel_new_box (gint radius)
{
  Kernel *kernel = kernel_new (2 * radius + 1, 2 * radius + 1, 1, NULL);

  for (gsize i = 0; i < count_taps (kernel); i++)
    kernel->taps[i] = 1.0F / (gfloat) count_taps (kernel);
  return kernel;
}

Kernel *
kernel_new_sparse (gint width, gint height, gint planes, guint32 seed)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
  Kernel *kernel = kernel_new (width, height, planes, NULL);

  for (gint plane = 0; plane < planes; plane++) {
    gdouble weights[4 + INNER_TAPS];
    gdouble sum = 0;

    for (gint i = 0; i < 4 + INNER_TAPS; i++) {
      weights[i] = g_rand_double_range (rand, 0.3, 1);
      sum += weights[i];
    }
    for (gint i = 0; i < 4 + INNER_TAPS; i++) {
      const gint x = i < 4 ? i % 2 * (width - 1) : g_rand_int_range (rand, 0, width);
      const gint y = i < 4 ? i / 2 * (height - 1) : g_rand_int_range (rand, 0, height);
      *kernel_at (kernel, plane, x, y) += (gfloat) (weights[i] / sum);
    }
  }
  return kernel;
}

Kernel *
kernel_new_random (gint width, gint height, gint planes, guint32 seed)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (~seed);
  Kernel *kernel = kernel_new_sparse (width, height, planes, seed);
  const gdouble amplitude = 2.0 / MAX (width * height, 8);

  for (gsize i = 0; i < count_taps (kernel); i++)
    kernel->taps[i] += (gfloat) g_rand_double_range (rand, -amplitude, amplitude);
  return kernel;
}

Kernel *
kernel_new_separable (gint width, gint height, gint planes, guint32 seed)
{
  g_autoptr (Kernel) row = kernel_new_random (width, 1, planes, seed);
  g_autoptr (Kernel) column = kernel_new_random (1, height, planes, seed + 1);
  Kernel *kernel = kernel_new (width, height, planes, NULL);

  for (gint plane = 0; plane < planes; plane++)
    for (gint y = 0; y < height; y++)
      for (gint x = 0; x < width; x++)
        *kernel_at (kernel, plane, x, y) =
            *kernel_at (row, plane, x, 0) * *kernel_at (column, plane, 0, y);
  return kernel;
}

void
kernel_free (Kernel *kernel)
{
  g_free (kernel->taps);
  g_free (kernel);
}

GstSample *
kernel_to_sample (const Kernel *kernel)
{
  g_autoptr (GstBuffer) buffer =
      gst_buffer_new_memdup (kernel->taps, sizeof (gfloat) * count_taps (kernel));
  g_autoptr (GstCaps) caps = gst_caps_new_simple ("video/x-cufft-float", "width", G_TYPE_INT,
      kernel->width, "height", G_TYPE_INT, kernel->height, "channels", G_TYPE_INT, kernel->planes,
      "framerate", GST_TYPE_FRACTION, 0, 1, NULL);

  return gst_sample_new (buffer, caps, NULL, NULL);
}

static gint
enum_value (GstElement *element, const gchar *property, const gchar *nick)
{
  GParamSpec *spec = g_object_class_find_property (G_OBJECT_GET_CLASS (element), property);
  return g_enum_get_value_by_nick (G_PARAM_SPEC_ENUM (spec)->enum_class, nick)->value;
}

void
kernel_apply (const Kernel *kernel, GstElement *element)
{
  g_autoptr (GstSample) sample = kernel_to_sample (kernel);

  g_object_set (element, "kernel", sample, "anchor-x", kernel->anchor_x, "anchor-y",
      kernel->anchor_y, "normalize", enum_value (element, "normalize", "none"), "mode",
      enum_value (element, "mode", kernel->correlate ? "correlate" : "convolve"), NULL);
}

Filter
filter_of (const Kernel *kernel)
{
  return (Filter){ .kernels = { kernel }, .gain = 1 };
}

gint
filter_count_kernels (const Filter *filter)
{
  gint count = 0;

  while (count < FILTER_MAX_KERNELS && filter->kernels[count])
    count++;
  return count;
}

static const gchar *
alpha_mode_of (const Filter *filter)
{
  if (filter->glow)
    return "glow";
  return filter->premultiply ? "premultiply" : "copy";
}

void
filter_apply (const Filter *filter, GstElement *forward, GstElement *crop)
{
  GObject *object = G_OBJECT (forward);

  gst_util_set_object_arg (object, "border-mode", border_names[filter->border]);
  gst_util_set_object_arg (object, "alpha-mode", alpha_mode_of (filter));
  gst_util_set_object_arg (object, "padding", filter->circular ? "none" : "auto");
  gst_util_set_object_arg (object, "axes", filter->axes ? filter->axes : "both");
  g_object_set (forward, "border-value", filter->border_value, "threshold", filter->threshold,
      "linear-light", filter->linear_light, "highlight-boost", filter->highlight_boost, NULL);
  gst_util_set_object_arg (G_OBJECT (crop), "dither", filter->dither ? "bayer" : "none");
  g_object_set (crop, "gain", filter->gain, "bias", filter->bias, "mix", filter->mix, NULL);
}

gchar *
filter_to_string (const Filter *filter)
{
  GString *text = g_string_new (NULL);

  for (gint i = 0; i < filter_count_kernels (filter); i++) {
    const Kernel *kernel = filter->kernels[i];
    g_string_append_printf (text, "%s %dx%dx%d at (%d, %d), ",
        kernel->correlate ? "correlate" : "convolve", kernel->width, kernel->height, kernel->planes,
        kernel->anchor_x, kernel->anchor_y);
  }
  g_string_append_printf (text,
      "border %s %g, threshold %g, boost %g, gain %g, bias %g, mix %g, axes %s, alpha %s%s%s%s",
      border_names[filter->border], filter->border_value, filter->threshold,
      filter->highlight_boost, filter->gain, filter->bias, filter->mix,
      filter->axes ? filter->axes : "both", alpha_mode_of (filter),
      filter->dither ? ", dithered" : "", filter->linear_light ? ", linear light" : "",
      filter->circular ? ", no padding" : "");
  return g_string_free (text, FALSE);
}
