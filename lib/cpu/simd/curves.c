/* Each curve is split at an intermediate value and run as two loops, because one long chain of
 * dependent operations is more than a processor can overlap with the next. */
#include "lib/cpu/simd/curves.h"

#include "lib/cpu/simd/gamma.h"

#define LN2 ((gfloat) G_LN2)
#define MANTISSA_BITS 23
#define SIGN_BIT 0x80000000u

/* Adding this rounds a small float to an integer, and leaves that in the low bits. */
#define ROUNDER 0x1.8p23f

#define VECTORS_AT_ONCE 32

/* @factor * log2 ((1 + s) / (1 - s)): a minimax fit, within 3e-8 for |s| up to 0.1716. */
VEC_INLINE Vec
log2_of_ratio (Vec s, gfloat factor)
{
  const Vec square = s * s;

  return s *
      (factor * 2.88539129f + square * (factor * 0.961470598f + square * (factor * 0.598981043f)));
}

/* (2^x - 1) / x: a minimax fit that gives 2^x within 1e-7 for |x| up to 0.5. */
VEC_INLINE Vec
exp2_slope (Vec x)
{
  const Vec square = x * x;

  return 0.693146978f + 0.240222421f * x +
      square * (0.055507338f + 0.00967151238f * x + 0.00132647097f * square);
}

/* @factor * log2 (@x). @x is not negative, and 0 counts as 2^-127. */
VEC_INLINE Vec
vec_log2 (Vec x, gfloat factor)
{
  const Ints exponent =
      (Ints) ((Bits) x - (Bits) vec_splat ((gfloat) G_SQRT2 / 2)) >> MANTISSA_BITS;
  const Vec near_one = (Vec) ((Bits) x - ((Bits) exponent << MANTISSA_BITS));

  return factor * vec_from_ints (exponent) +
      log2_of_ratio ((near_one - 1) / (near_one + 1), factor);
}

VEC_INLINE Vec
vec_exp2 (Vec x)
{
  x = vec_min (vec_max (x, -125), 127);

  const Vec rounded = x + ROUNDER, fraction = x - (rounded - ROUNDER);

  return (Vec) ((Bits) (1 + fraction * exp2_slope (fraction)) + ((Bits) rounded << MANTISSA_BITS));
}

VEC_INLINE Vec
start_light (GcfTransfer transfer, Vec level)
{
  if (transfer.curve == GCF_CURVE_PQ) {
    const Vec exponent =
        vec_max (vec_log2 (vec_min (level, GCF_PQ_MAX_SIGNAL), 1 / GCF_PQ_M2), -0.5f);
    const Vec root = exponent * exp2_slope (exponent);

    return (GCF_PQ_GAP + root) / (GCF_PQ_GAP - GCF_PQ_C3 * root);
  }
  if (transfer.curve == GCF_CURVE_HLG)
    return (vec_min (level, GCF_HLG_MAX_SIGNAL) - GCF_HLG_C) * (1 / (GCF_HLG_A * LN2));
  return vec_log2 ((level + transfer.offset) * (1 / (1 + transfer.offset)), transfer.gamma);
}

VEC_INLINE Vec
finish_light (GcfTransfer transfer, Vec level, Vec start)
{
  if (transfer.curve == GCF_CURVE_PQ)
    return vec_select (start > 0, vec_exp2 (vec_log2 (start, 1 / GCF_PQ_M1)), vec_splat (0));
  if (transfer.curve == GCF_CURVE_HLG) {
    return vec_select (
        level > 0.5f, (vec_exp2 (start) + GCF_HLG_B) * (1.0f / 12), level * level * (1.0f / 3));
  }
  return vec_select (
      level > transfer.knee * transfer.slope, vec_exp2 (start), level * (1 / transfer.slope));
}

VEC_INLINE Vec
start_signal (GcfTransfer transfer, Vec level)
{
  if (transfer.curve == GCF_CURVE_PQ)
    return vec_exp2 (vec_log2 (level, GCF_PQ_M1));
  if (transfer.curve == GCF_CURVE_HLG)
    return vec_log2 (12 * level - GCF_HLG_B, GCF_HLG_A * LN2) + GCF_HLG_C;
  return vec_log2 (level, 1 / transfer.gamma);
}

VEC_INLINE Vec
finish_signal (GcfTransfer transfer, Vec level, Vec start)
{
  if (transfer.curve == GCF_CURVE_PQ) {
    const Vec excess = GCF_PQ_GAP * (start - 1);

    return vec_exp2 (log2_of_ratio (excess / (2 * (1 + GCF_PQ_C3 * start) + excess), GCF_PQ_M2));
  }
  if (transfer.curve == GCF_CURVE_HLG)
    return vec_select (level > 1.0f / 12, start, vec_sqrt (3 * level));
  return vec_select (level > transfer.knee,
      (1 + transfer.offset) * vec_exp2 (start) - transfer.offset, level * transfer.slope);
}

VEC_INLINE void
apply_to_vectors (GcfTransfer transfer, gboolean to_light, gfloat *values, gsize step, gint count)
{
  Vec starts[VECTORS_AT_ONCE];

  for (gint i = 0; i < count; i++) {
    const Vec level = (Vec) ((Bits) vec_load (values + i * step) & ~SIGN_BIT);

    starts[i] = to_light ? start_light (transfer, level) : start_signal (transfer, level);
  }
  for (gint i = 0; i < count; i++) {
    const Bits bits = (Bits) vec_load (values + i * step);
    const Vec level = (Vec) (bits & ~SIGN_BIT);
    const Vec result = to_light ? finish_light (transfer, level, starts[i])
                                : finish_signal (transfer, level, starts[i]);

    vec_store (values + i * step, (Vec) ((Bits) result | (bits & SIGN_BIT)));
  }
}

/* @curve repeats transfer.curve as a constant. Columns are the longer way through most patches. */
VEC_INLINE void
apply_curve (
    GcfTransfer transfer, GcfCurve curve, gboolean to_light, Patch patch, gint width, gint height)
{
  transfer.curve = curve;

  /* A pure power has no straight part, but 0 and NaN are sent along it. */
  if (transfer.knee == 0)
    transfer.slope = 1;

  for (gint i = 0; i < divide_up (width, LANES); i++) {
    for (gint y = 0; y < height; y += VECTORS_AT_ONCE) {
      apply_to_vectors (transfer, to_light, patch_vector (patch, i, y), patch.row_step,
          MIN (VECTORS_AT_ONCE, height - y));
    }
  }
}

VEC_INLINE void
apply (GcfTransfer transfer, gboolean to_light, Patch patch, gint width, gint height)
{
  if (transfer.curve == GCF_CURVE_PQ)
    apply_curve (transfer, GCF_CURVE_PQ, to_light, patch, width, height);
  else if (transfer.curve == GCF_CURVE_HLG)
    apply_curve (transfer, GCF_CURVE_HLG, to_light, patch, width, height);
  else
    apply_curve (transfer, GCF_CURVE_POWER, to_light, patch, width, height);
}

void
gcf_curve_to_light (const GcfLayout *layout, Patch patch, gint width, gint height)
{
  if (gcf_gamma_suits (&layout->format))
    gcf_gamma_to_light (layout, patch, width, height);
  else
    apply (layout->format.transfer, TRUE, patch, width, height);
}

void
gcf_curve_to_signal (const GcfLayout *layout, Patch patch, gint width, gint height)
{
  if (gcf_gamma_suits (&layout->format))
    gcf_gamma_to_signal (layout, patch, width, height);
  else
    apply (layout->format.transfer, FALSE, patch, width, height);
}
