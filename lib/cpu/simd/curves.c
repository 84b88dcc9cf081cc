#include "lib/cpu/simd/curves.h"

#define LN2 ((gfloat) G_LN2)
#define MANTISSA_BITS 23
#define SIGN_BIT 0x80000000u

/* log2 ((1 + s) / (1 - s)) by its series: within 5e-8 for |s| up to 0.172. */
VEC_INLINE Vec
log2_of_ratio (Vec s)
{
  const Vec square = s * s;

  return s *
      (2 / LN2 + square * (2 / (3 * LN2) + square * (2 / (5 * LN2) + square * (2 / (7 * LN2)))));
}

/* 2^x - 1 by its series: within 1.3e-7 for |x| up to 0.5. */
VEC_INLINE Vec
exp2_minus_one (Vec x)
{
  const gfloat c2 = LN2 * LN2 / 2, c3 = c2 * LN2 / 3, c4 = c3 * LN2 / 4, c5 = c4 * LN2 / 5;

  return x * (LN2 + x * (c2 + x * (c3 + x * (c4 + x * (c5 + x * (c5 * LN2 / 6))))));
}

/* @x is not negative; 0 gives -127. */
VEC_INLINE Vec
vec_log2 (Vec x)
{
  const Ints exponent =
      (Ints) ((Bits) x - (Bits) vec_splat ((gfloat) G_SQRT2 / 2)) >> MANTISSA_BITS;
  const Vec near_one = (Vec) ((Bits) x - ((Bits) exponent << MANTISSA_BITS));

  return vec_from_ints (exponent) + log2_of_ratio ((near_one - 1) / (near_one + 1));
}

VEC_INLINE Vec
vec_exp2 (Vec x)
{
  x = vec_min (vec_max (x, -125), 127);

  const Ints whole = vec_round (x);
  const Vec near_one = 1 + exp2_minus_one (x - vec_from_ints (whole));

  return (Vec) ((Bits) near_one + ((Bits) whole << MANTISSA_BITS));
}

VEC_INLINE Vec
vec_pow (Vec x, gfloat power)
{
  return vec_exp2 (power * vec_log2 (x));
}

VEC_INLINE Vec
to_light (GcfTransfer transfer, Vec level)
{
  if (transfer.curve == GCF_CURVE_PQ) {
    const Vec exponent = vec_log2 (vec_min (level, GCF_PQ_MAX_SIGNAL)) * (1 / GCF_PQ_M2);
    const Vec root = exp2_minus_one (vec_max (exponent, -0.5f));
    const Vec ratio = (GCF_PQ_GAP + root) / (GCF_PQ_GAP - GCF_PQ_C3 * root);

    return vec_select (ratio > 0, vec_pow (ratio, 1 / GCF_PQ_M1), vec_splat (0));
  }
  if (transfer.curve == GCF_CURVE_HLG) {
    const Vec exponent =
        (vec_min (level, GCF_HLG_MAX_SIGNAL) - GCF_HLG_C) * (1 / (GCF_HLG_A * LN2));

    return vec_select (
        level > 0.5f, (vec_exp2 (exponent) + GCF_HLG_B) * (1.0f / 12), level * level * (1.0f / 3));
  }
  return vec_select (level > transfer.knee * transfer.slope,
      vec_pow ((level + transfer.offset) * (1 / (1 + transfer.offset)), transfer.gamma),
      level * (1 / transfer.slope));
}

VEC_INLINE Vec
to_signal (GcfTransfer transfer, Vec level)
{
  if (transfer.curve == GCF_CURVE_PQ) {
    const Vec root = vec_pow (level, GCF_PQ_M1);
    const Vec above_one = GCF_PQ_GAP * (root - 1);

    return vec_exp2 (
        GCF_PQ_M2 * log2_of_ratio (above_one / (2 * (1 + GCF_PQ_C3 * root) + above_one)));
  }
  if (transfer.curve == GCF_CURVE_HLG) {
    return vec_select (level > 1.0f / 12,
        GCF_HLG_A * LN2 * vec_log2 (12 * level - GCF_HLG_B) + GCF_HLG_C, vec_sqrt (3 * level));
  }
  return vec_select (level > transfer.knee,
      (1 + transfer.offset) * vec_pow (level, 1 / transfer.gamma) - transfer.offset,
      level * transfer.slope);
}

VEC_INLINE void
apply (GcfTransfer transfer, gboolean towards_light, Patch patch, gint width, gint height)
{
  /* A pure power has no straight part, but 0 and NaN are sent along it. */
  if (transfer.knee == 0)
    transfer.slope = 1;

  for (gint y = 0; y < height; y++) {
    for (gint i = 0; i < divide_up (width, LANES); i++) {
      gfloat *values = patch_vector (patch, i, y);
      const Bits bits = (Bits) vec_load (values);
      const Vec level = (Vec) (bits & ~SIGN_BIT);
      const Vec result = towards_light ? to_light (transfer, level) : to_signal (transfer, level);

      vec_store (values, (Vec) ((Bits) result | (bits & SIGN_BIT)));
    }
  }
}

void
gcf_curve_to_light (const GcfTransfer *transfer, Patch patch, gint width, gint height)
{
  apply (*transfer, TRUE, patch, width, height);
}

void
gcf_curve_to_signal (const GcfTransfer *transfer, Patch patch, gint width, gint height)
{
  apply (*transfer, FALSE, patch, width, height);
}
