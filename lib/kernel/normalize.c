#include "lib/kernel/normalize.h"

#include "lib/error.h"

#include <math.h>

/* Taps that cancel on paper leave about a tenth of this once they have been stored as float32. */
#define ZERO_SUM_TOLERANCE 1e-6

/* Sums of the taps times @unit, a power of two that keeps them from overflow and underflow. */
typedef struct {
  gdouble unit;
  gdouble sum, magnitude, energy;
  gboolean any_negative;
} Moments;

static gsize
count_values (const GcfTaps *taps)
{
  return gcf_taps_plane_size (taps) * taps->n_planes;
}

static Moments
measure (GcfTaps *const *slices, guint n_slices)
{
  Moments moments = { 0 };
  gdouble peak = 0;
  gint exponent;

  for (guint s = 0; s < n_slices; s++) {
    for (gsize i = 0; i < count_values (slices[s]); i++)
      peak = MAX (peak, fabs (slices[s]->values[i]));
  }
  frexp (peak, &exponent);
  moments.unit = ldexp (1, -MAX (exponent, DBL_MIN_EXP));

  for (guint s = 0; s < n_slices; s++) {
    for (gsize i = 0; i < count_values (slices[s]); i++) {
      const gdouble value = slices[s]->values[i] * moments.unit;

      moments.sum += value;
      moments.magnitude += fabs (value);
      moments.energy += value * value;
      moments.any_negative |= value < 0;
    }
  }
  moments.sum /= slices[0]->n_planes;
  moments.magnitude /= slices[0]->n_planes;
  moments.energy /= slices[0]->n_planes;
  return moments;
}

/* A blur or a sharpening filter, as opposed to a derivative whose taps nearly cancel. */
static gboolean
keeps_flat_areas (const Moments *moments)
{
  if (!moments->any_negative)
    return moments->sum > 0;
  return moments->sum >= MAX (moments->unit, 0.01 * moments->magnitude);
}

gboolean
gcf_normalize (GcfTaps *const *slices, guint n_slices, GcfNormalize how, GError **error)
{
  if (how == GCF_NORMALIZE_NONE)
    return TRUE;

  const Moments moments = measure (slices, n_slices);
  if (how == GCF_NORMALIZE_AUTO && !keeps_flat_areas (&moments))
    return TRUE;
  if (how == GCF_NORMALIZE_SUM && fabs (moments.sum) <= ZERO_SUM_TOLERANCE * moments.magnitude) {
    g_set_error_literal (error, GCF_ERROR, GCF_ERROR_SETTINGS,
        "The kernel's taps sum to zero, so normalize=sum cannot divide by their sum. "
        "Use normalize=none or normalize=energy.");
    return FALSE;
  }
  if (moments.energy == 0) {
    g_set_error_literal (error, GCF_ERROR, GCF_ERROR_SETTINGS,
        "The kernel's taps are all zero, so normalize=energy cannot divide by their energy. "
        "Use normalize=none or another kernel.");
    return FALSE;
  }

  const gdouble divisor = how == GCF_NORMALIZE_ENERGY ? sqrt (moments.energy) : moments.sum;
  for (guint s = 0; s < n_slices; s++) {
    for (gsize i = 0; i < count_values (slices[s]); i++)
      slices[s]->values[i] = slices[s]->values[i] * moments.unit / divisor;
  }
  return TRUE;
}
