/* Transfer curves between signal and linear light, both 0 at black and 1 at white.
 * Each is continuous and odd, so that codes below black survive a round trip. */
#pragma once

#include "lib/pixel/inline.h"

typedef enum {
  GCF_CURVE_POWER,
  GCF_CURVE_PQ,
  GCF_CURVE_HLG,
} GcfCurve;

/* A power curve is signal = slope * light below the knee, and above it
 * (1 + offset) * light^(1 / gamma) - offset. The other curves have no parameters. */
typedef struct {
  GcfCurve curve;
  gfloat gamma, offset, knee, slope;
} GcfTransfer;

#define GCF_PQ_M1 0.1593017578125f
#define GCF_PQ_M2 78.84375f
#define GCF_PQ_C3 18.6875f
#define GCF_PQ_GAP 0.1640625f /* both 1 - c1 and c2 - c3 */

#define GCF_HLG_A 0.17883277f
#define GCF_HLG_B 0.28466892f
#define GCF_HLG_C 0.55991073f

/* The HDR curves explode on the signals that out-of-gamut YUV converts to, so they stop here. */
#define GCF_PQ_MAX_SIGNAL 1.0f
#define GCF_HLG_MAX_SIGNAL 1.1f

#define GCF_LN2 0.693147181f

/* The curves themselves take a @level that is not negative. */

/* Written around signal^(1/m2) - 1, because the textbook form cancels away 7 bits. That is below
 * -GCF_PQ_GAP for any signal that is too small for the series. */
GCF_INLINE gfloat
gcf_pq_to_light (gfloat level)
{
  const gfloat x =
      fmaxf (gcf_log2 (fminf (level, GCF_PQ_MAX_SIGNAL)) * (GCF_LN2 / GCF_PQ_M2), -0.2f);
  const gfloat root = x + x * x * (0.5f + x * (1.0f / 6 + x * (1.0f / 24 + x * (1.0f / 120))));
  const gfloat ratio = gcf_divide (fmaxf (GCF_PQ_GAP + root, 0), GCF_PQ_GAP - GCF_PQ_C3 * root);

  return gcf_exp2 (gcf_log2 (ratio) * (1 / GCF_PQ_M1));
}

/* The same care, with the series of log ((1 + s) / (1 - s)). */
GCF_INLINE gfloat
gcf_pq_to_signal (gfloat level)
{
  const gfloat root = gcf_exp2 (gcf_log2 (level) * GCF_PQ_M1), excess = GCF_PQ_GAP * (root - 1);
  const gfloat s = gcf_divide (excess, 2 * (1 + GCF_PQ_C3 * root) + excess);

  return gcf_exp2 (2 * GCF_PQ_M2 / GCF_LN2 * s * (1 + s * s * (1.0f / 3 + s * s * 0.2f)));
}

GCF_INLINE gfloat
gcf_hlg_to_light (gfloat level)
{
  const gfloat high =
      gcf_exp2 ((fminf (level, GCF_HLG_MAX_SIGNAL) - GCF_HLG_C) * (1 / (GCF_HLG_A * GCF_LN2)));

  return level <= 0.5f ? level * level * (1.0f / 3) : (high + GCF_HLG_B) * (1.0f / 12);
}

GCF_INLINE gfloat
gcf_hlg_to_signal (gfloat level)
{
  const gboolean low = level <= 1.0f / 12;
  const gfloat log = gcf_log2 (low ? 3 * level : 12 * level - GCF_HLG_B);

  return low ? gcf_exp2 (0.5f * log) : GCF_HLG_A * GCF_LN2 * log + GCF_HLG_C;
}

/* Each works out both of its branches, so that what depends only on @transfer is done once for many
 * levels. */

GCF_INLINE gfloat
gcf_power_to_light (const GcfTransfer *transfer, gfloat level)
{
  const gfloat scale = gcf_divide (1, 1 + transfer->offset),
               low = gcf_divide (level, transfer->slope);
  const gfloat high = gcf_exp2 (gcf_log2 (level * scale + (1 - scale)) * transfer->gamma);

  return level < transfer->knee * transfer->slope ? low : high;
}

GCF_INLINE gfloat
gcf_power_to_signal (const GcfTransfer *transfer, gfloat level)
{
  const gfloat root = gcf_exp2 (gcf_log2 (level) * gcf_divide (1, transfer->gamma));
  const gfloat low = level * transfer->slope,
               high = (1 + transfer->offset) * root - transfer->offset;

  return level < transfer->knee ? low : high;
}

/* Both convert @count @values in place. The curve is chosen once, so that the device can overlap
 * them. */

GCF_INLINE void
gcf_transfer_all_to_light (const GcfTransfer *transfer, gfloat *values, gint count)
{
  if (transfer->curve == GCF_CURVE_PQ) {
    for (gint i = 0; i < count; i++)
      values[i] = copysignf (gcf_pq_to_light (fabsf (values[i])), values[i]);
  } else if (transfer->curve == GCF_CURVE_HLG) {
    for (gint i = 0; i < count; i++)
      values[i] = copysignf (gcf_hlg_to_light (fabsf (values[i])), values[i]);
  } else {
    for (gint i = 0; i < count; i++)
      values[i] = copysignf (gcf_power_to_light (transfer, fabsf (values[i])), values[i]);
  }
}

GCF_INLINE void
gcf_transfer_all_to_signal (const GcfTransfer *transfer, gfloat *values, gint count)
{
  if (transfer->curve == GCF_CURVE_PQ) {
    for (gint i = 0; i < count; i++)
      values[i] = copysignf (gcf_pq_to_signal (fabsf (values[i])), values[i]);
  } else if (transfer->curve == GCF_CURVE_HLG) {
    for (gint i = 0; i < count; i++)
      values[i] = copysignf (gcf_hlg_to_signal (fabsf (values[i])), values[i]);
  } else {
    for (gint i = 0; i < count; i++)
      values[i] = copysignf (gcf_power_to_signal (transfer, fabsf (values[i])), values[i]);
  }
}
