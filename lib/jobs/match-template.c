#include "lib/jobs/match-template.h"

#include "lib/error.h"

/* A spread below this part of the largest value is only the rounding of the luma's weights. */
#define LEAST_SPREAD 1e-12

static gdouble
luma_at (const GcfTaps *picture, const GcfFormat *format, gsize index)
{
  const gdouble *first = picture->values + index;
  const gsize plane = gcf_taps_plane_size (picture);

  if (picture->n_planes == 1)
    return *first;
  return format->kr * first[0] + (1.0 - format->kr - format->kb) * first[plane] +
      format->kb * first[2 * plane];
}

static gboolean
standardize (gdouble *values, gsize count, GError **error)
{
  gdouble low = INFINITY, high = -INFINITY, mean = 0, energy = 0;

  for (gsize i = 0; i < count; i++) {
    low = MIN (low, values[i]);
    high = MAX (high, values[i]);
    mean += values[i] / (gdouble) count;
  }
  if (!isfinite (mean) || !isfinite (high - low)) {
    g_set_error_literal (error, GCF_ERROR, GCF_ERROR_SETTINGS,
        "The template has values that are not finite. Replace them with numbers.");
    return FALSE;
  }
  if (high - low <= LEAST_SPREAD * MAX (high, -low)) {
    g_set_error_literal (error, GCF_ERROR, GCF_ERROR_SETTINGS,
        "The template is flat: its luma is the same everywhere, so no place resembles it more than "
        "another. Use a picture with some contrast.");
    return FALSE;
  }

  for (gsize i = 0; i < count; i++) {
    values[i] = (values[i] - mean) / (high - low);
    energy += values[i] * values[i];
  }
  for (gsize i = 0; i < count; i++)
    values[i] /= sqrt (energy);
  return TRUE;
}

GcfKernel *
gcf_template_new (const GcfTaps *picture, const GcfFormat *format, GError **error)
{
  if (picture->width > format->width || picture->height > format->height) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_SETTINGS,
        "The template is %dx%d, larger than the %dx%d frames. Crop or scale it to fit inside them.",
        picture->width, picture->height, format->width, format->height);
    return NULL;
  }

  g_autoptr (GcfTaps) taps = gcf_taps_new (picture->width, picture->height, 1, error);
  if (!taps)
    return NULL;

  /* Correlating is convolving with the picture turned half a turn. */
  const gsize count = gcf_taps_plane_size (taps);
  for (gsize i = 0; i < count; i++)
    taps->values[count - 1 - i] = luma_at (picture, format, i);
  taps->anchor_x = taps->width - 1;
  taps->anchor_y = taps->height - 1;
  return standardize (taps->values, count, error) ? gcf_kernel_new (taps) : NULL;
}
