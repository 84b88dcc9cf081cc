#include "lib/kernel/normalize.h"

#include "lib/error.h"
#include "lib/kernel/doubles.h"

#include <math.h>

/* Taps that cancel on paper leave about a tenth of this once they have been stored as float32. */
#define ROUNDING_RESIDUE 1e-6

/* Taps between two looks at whether to go on. */
#define RUN ((gsize) 1 << 18)

/* A unit for sums whose squares left a double's range, and the energies that show they did not. */
#define EXTREME_UNIT 0x1p600
#define SAFE_ENERGY 0x1p800

static gsize
count_values (const GcfTaps *taps)
{
  return gcf_taps_plane_size (taps) * taps->n_planes;
}

/* The sums of the taps times @unit, averaged over the planes. */
static gboolean
measure (GcfTaps *const *slices, guint n_slices, gdouble unit, GcfSums *sums, GError **error)
{
  const gsize count = count_values (slices[0]);

  *sums = (GcfSums){ 0 };
  for (guint s = 0; s < n_slices; s++) {
    for (gsize i = 0; i < count; i += RUN) {
      if (!gcf_may_continue (error))
        return FALSE;
      gcf_doubles_add_up (sums, slices[s]->values + i, MIN (RUN, count - i), unit);
    }
  }
  sums->sum /= slices[0]->n_planes;
  sums->magnitude /= slices[0]->n_planes;
  sums->energy /= slices[0]->n_planes;
  return TRUE;
}

static gboolean
scale (GcfTaps *const *slices, guint n_slices, gdouble factor, GError **error)
{
  const gsize count = count_values (slices[0]);

  for (guint s = 0; factor != 1 && s < n_slices; s++) {
    for (gsize i = 0; i < count; i += RUN) {
      if (!gcf_may_continue (error))
        return FALSE;
      gcf_doubles_scale (
          slices[s]->values + i, slices[s]->values + i, MIN (RUN, count - i), factor);
    }
  }
  return TRUE;
}

/* A blur or a sharpening filter, as opposed to a derivative whose taps nearly cancel. */
static gboolean
keeps_flat_areas (const GcfSums *sums, gdouble unit)
{
  const gdouble negative = (sums->magnitude - sums->sum) / 2;

  return negative < ROUNDING_RESIDUE * sums->magnitude ||
      sums->sum >= MAX (unit, 0.01 * sums->magnitude);
}

static gboolean
refuse (GError **error, const gchar *message)
{
  g_set_error_literal (error, GCF_ERROR, GCF_ERROR_SETTINGS, message);
  return FALSE;
}

gboolean
gcf_normalize (GcfTaps *const *slices, guint n_slices, GcfNormalize how, GError **error)
{
  gdouble unit = 1;
  GcfSums sums;

  if (!measure (slices, n_slices, unit, &sums, error))
    return FALSE;
  if (sums.energy > SAFE_ENERGY || sums.energy < 1 / SAFE_ENERGY) {
    unit = sums.energy > 1 ? 1 / EXTREME_UNIT : EXTREME_UNIT;
    if (!measure (slices, n_slices, unit, &sums, error))
      return FALSE;
  }

  /* No bin of the spectrum exceeds the sum of |k|, so the back ends can hold it if that fits. */
  if (how == GCF_NORMALIZE_NONE || (how == GCF_NORMALIZE_AUTO && !keeps_flat_areas (&sums, unit)) ||
      !isfinite (sums.magnitude))
    return sums.magnitude / unit * slices[0]->n_planes <= FLT_MAX ||
        refuse (error,
            "The kernel's taps are too large for float32. Scale them down, or use "
            "normalize=energy.");

  if (how == GCF_NORMALIZE_SUM && fabs (sums.sum) <= ROUNDING_RESIDUE * sums.magnitude)
    return refuse (error,
        "The kernel's taps sum to zero, so normalize=sum cannot divide by their sum. "
        "Use normalize=none or normalize=energy.");
  if (sums.energy == 0)
    return refuse (error,
        "The kernel's taps are all zero, so normalize=energy cannot divide by their energy. "
        "Use normalize=none or another kernel.");

  const gdouble divisor = how == GCF_NORMALIZE_ENERGY ? sqrt (sums.energy) : sums.sum;

  /* A lone tap must come to exactly 1, which a product with its reciprocal can miss. */
  if (n_slices == 1 && count_values (slices[0]) == 1) {
    slices[0]->values[0] = slices[0]->values[0] * unit / divisor;
    return TRUE;
  }
  return scale (slices, n_slices, unit, error) && scale (slices, n_slices, 1 / divisor, error);
}
