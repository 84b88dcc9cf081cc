#include "lib/jobs/match/private.h"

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

/* Correlating is convolving with the picture turned half a turn. */
static GcfTaps *
new_turned_luma (const GcfTaps *picture, const GcfFormat *format, GError **error)
{
  GcfTaps *taps = gcf_taps_new (picture->width, picture->height, 1, error);
  const gsize count = gcf_taps_plane_size (picture);

  if (!taps)
    return NULL;
  for (gsize i = 0; i < count; i++)
    taps->values[count - 1 - i] = luma_at (picture, format, i);
  taps->anchor_x = taps->width - 1;
  taps->anchor_y = taps->height - 1;
  return taps;
}

static GcfTaps *
new_weights (const GcfTaps *alpha, const GcfFormat *format, GError **error)
{
  GcfTaps *weights = new_turned_luma (alpha, format, error);
  const gdouble sum = gcf_taps_sum (alpha);

  for (gsize i = 0; weights && i < gcf_taps_plane_size (weights); i++)
    weights->values[i] /= sum;
  return weights;
}

static gdouble
weight_at (const GcfTaps *weights, gsize index)
{
  return weights ? weights->values[index] : 1;
}

static gboolean
standardize (GcfTaps *luma, const GcfTaps *weights, GError **error)
{
  const gsize count = gcf_taps_plane_size (luma);
  const gdouble total_weight = weights ? 1 : (gdouble) count;
  gdouble *values = luma->values;
  gdouble low = INFINITY, high = -INFINITY, mean = 0, energy = 0;

  for (gsize i = 0; i < count; i++) {
    if (weight_at (weights, i) == 0)
      continue;
    low = MIN (low, values[i]);
    high = MAX (high, values[i]);
    mean += weight_at (weights, i) * values[i] / total_weight;
  }
  if (!isfinite (mean) || !isfinite (high - low)) {
    g_set_error_literal (error, GCF_ERROR, GCF_ERROR_SETTINGS,
        "The template has values that are not finite. Replace them with numbers.");
    return FALSE;
  }
  if (high - low <= LEAST_SPREAD * MAX (high, -low)) {
    g_set_error_literal (error, GCF_ERROR, GCF_ERROR_SETTINGS,
        weights ? "The template is flat: its luma is the same wherever it is not transparent. To "
                  "find its outline, make a rim of contrasting background opaque, or set "
                  "template-alpha=ignore."
                : "The template is flat: its luma is the same everywhere, so no place resembles it "
                  "more than another. Use a picture with some contrast.");
    return FALSE;
  }

  for (gsize i = 0; i < count; i++) {
    const gdouble weight = weight_at (weights, i);
    const gdouble deviation = weight > 0 ? (values[i] - mean) / (high - low) : 0;

    values[i] = weight * deviation;
    energy += values[i] * deviation;
  }
  for (gsize i = 0; i < count; i++)
    values[i] /= sqrt (energy);
  return TRUE;
}

gboolean
gcf_template_init (GcfTemplate *template, const GcfTaps *picture, const GcfTaps *alpha,
    const GcfFormat *format, GError **error)
{
  *template = (GcfTemplate){ NULL };
  if (picture->width > format->width || picture->height > format->height) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_SETTINGS,
        "The template is %dx%d, larger than the %dx%d frames. Crop or scale it to fit inside them.",
        picture->width, picture->height, format->width, format->height);
    return FALSE;
  }

  g_autoptr (GcfTaps) luma = new_turned_luma (picture, format, error);
  g_autoptr (GcfTaps) weights = luma && alpha ? new_weights (alpha, format, error) : NULL;
  if (!luma || (alpha && !weights) || !standardize (luma, weights, error))
    return FALSE;
  template->pattern = gcf_kernel_new (luma);
  template->weights = weights ? gcf_kernel_new (weights) : NULL;
  return TRUE;
}

void
gcf_template_clear (GcfTemplate *template)
{
  g_clear_object (&template->pattern);
  g_clear_object (&template->weights);
}
