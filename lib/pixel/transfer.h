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

GCF_INLINE gfloat
gcf_transfer_to_light (const GcfTransfer *transfer, gfloat signal)
{
  const gfloat level = fabsf (signal);
  gfloat light;

  if (transfer->curve == GCF_CURVE_PQ) {
    /* Written around signal^(1/m2) - 1, because the textbook form cancels away 7 bits. */
    const gfloat root = expm1f (logf (fminf (level, GCF_PQ_MAX_SIGNAL)) / GCF_PQ_M2);
    light = powf (fmaxf (GCF_PQ_GAP + root, 0) / (GCF_PQ_GAP - GCF_PQ_C3 * root), 1 / GCF_PQ_M1);
  } else if (transfer->curve == GCF_CURVE_HLG) {
    light = level <= 0.5f
        ? level * level / 3
        : (expf ((fminf (level, GCF_HLG_MAX_SIGNAL) - GCF_HLG_C) / GCF_HLG_A) + GCF_HLG_B) / 12;
  } else if (level < transfer->knee * transfer->slope) {
    light = level / transfer->slope;
  } else {
    light = powf ((level + transfer->offset) / (1 + transfer->offset), transfer->gamma);
  }
  return copysignf (light, signal);
}

GCF_INLINE gfloat
gcf_transfer_to_signal (const GcfTransfer *transfer, gfloat light)
{
  const gfloat level = fabsf (light);
  gfloat signal;

  if (transfer->curve == GCF_CURVE_PQ) {
    const gfloat root = powf (level, GCF_PQ_M1);
    signal = expf (GCF_PQ_M2 * log1pf (GCF_PQ_GAP * (root - 1) / (1 + GCF_PQ_C3 * root)));
  } else if (transfer->curve == GCF_CURVE_HLG) {
    signal = level <= 1.0f / 12 ? sqrtf (3 * level)
                                : GCF_HLG_A * logf (12 * level - GCF_HLG_B) + GCF_HLG_C;
  } else if (level < transfer->knee) {
    signal = level * transfer->slope;
  } else {
    signal = (1 + transfer->offset) * powf (level, 1 / transfer->gamma) - transfer->offset;
  }
  return copysignf (signal, light);
}
