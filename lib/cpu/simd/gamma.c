/* A float is 2^e * (1 + t), so its power p is 2^(p * e) * (1 + t)^p: an entry of a small table,
 * times a polynomial. The curves' straight feet leave few values of e to cover. */
#include "lib/cpu/simd/gamma.h"

/* Good to 3 parts in a million. */
#define N_TERMS 5

#define MANTISSA_BITS 23
#define MANTISSA_MASK 0x007fffff
#define ONE_BITS 0x3f800000
#define EXPONENT_BIAS 127

/* Signals are raised from 2^-5 up to 8, with one table. */
#define LEAST_SIGNAL_EXPONENT (-5)

/* Light is raised from 2^-15 up to 2^48, with a table for each of two octal digits of e. */
#define LEAST_LIGHT_EXPONENT (-15)
#define MOST_LIGHT 0x1p48f

typedef struct {
  gfloat terms[N_TERMS]; /* of ((1 + t)^p - 1) / t, from the constant up */
  gfloat units[LOOK_UP_SIZE], eights[LOOK_UP_SIZE];
} Power;

typedef struct {
  gfloat gamma;
  Power to_light, to_signal;
} Powers;

/* Interpolates at Chebyshev's nodes, by divided differences. */
static void
fit_terms (Power *power, gdouble p)
{
  gdouble nodes[N_TERMS], terms[N_TERMS];

  for (gint i = 0; i < N_TERMS; i++) {
    nodes[i] = 0.5 + 0.5 * cos (G_PI * (i + 0.5) / N_TERMS);
    terms[i] = (pow (1 + nodes[i], p) - 1) / nodes[i];
  }
  for (gint order = 1; order < N_TERMS; order++) {
    for (gint i = N_TERMS - 1; i >= order; i--)
      terms[i] = (terms[i] - terms[i - 1]) / (nodes[i] - nodes[i - order]);
  }
  for (gint node = N_TERMS - 2; node >= 0; node--) {
    for (gint i = node; i < N_TERMS - 1; i++)
      terms[i] -= nodes[node] * terms[i + 1];
  }
  for (gint i = 0; i < N_TERMS; i++)
    power->terms[i] = (gfloat) terms[i];
}

/* Tables are indexed by the digits of the exponent as it is stored. */
static void
power_init (Power *power, gdouble p, gint least_exponent)
{
  fit_terms (power, p);
  for (gint i = 0; i < LOOK_UP_SIZE; i++) {
    const gint stored = EXPONENT_BIAS + least_exponent;

    power->units[(stored + i) % LOOK_UP_SIZE] = (gfloat) exp2 (p * (least_exponent + i));
    power->eights[(stored / LOOK_UP_SIZE + i) % LOOK_UP_SIZE] =
        (gfloat) exp2 (p * LOOK_UP_SIZE * i);
  }
}

/* Each thread keeps those of the curve that it met last. Not in a _Thread_local: Clang 14 leaves
 * values in AVX-512 registers that a thread's first look-up of one overwrites. */
static const Powers *
powers_of (gfloat gamma)
{
  static GPrivate key = G_PRIVATE_INIT (g_free);
  Powers *last = g_private_get (&key);

  if (!last) {
    last = g_new0 (Powers, 1);
    g_private_set (&key, last);
  }
  if (last->gamma != gamma) {
    last->gamma = gamma;
    power_init (&last->to_light, gamma, LEAST_SIGNAL_EXPONENT);
    power_init (&last->to_signal, 1.0 / gamma, LEAST_LIGHT_EXPONENT);
  }
  return last;
}

VEC_INLINE Vec
power_of_mantissa (const Power *power, Vec x)
{
  const Vec t = (Vec) (((Bits) x & MANTISSA_MASK) | ONE_BITS) - 1;
  Vec sum = vec_splat (power->terms[N_TERMS - 1]);

  UNROLLED
  for (gint i = N_TERMS - 2; i >= 0; i--)
    sum = sum * t + power->terms[i];
  return sum * t + 1;
}

VEC_INLINE Vec
with_sign_of (Vec size, Vec value)
{
  return (Vec) ((Ints) size | ((Ints) value & G_MININT32));
}

/* Unless @odd, both continue the straight foot through all that is negative. */

VEC_INLINE void
to_light (const GcfTransfer *transfer, gboolean odd, Patch patch, gint width, gint height)
{
  const Power power = powers_of (transfer->gamma)->to_light;
  const gfloat knee = transfer->knee * transfer->slope, slope = 1 / transfer->slope;
  const gfloat scale = 1 / (1 + transfer->offset), offset = 1 - scale;

  for (gint i = 0; i < divide_up (width, LANES); i++) {
    UNROLLED_BY_FOUR
    for (gint y = 0; y < height; y++) {
      const Vec value = vec_load (patch_vector (patch, i, y)),
                level = odd ? vec_abs (value) : value;
      const Vec base = level * scale + offset;
      const Vec curved = vec_look_up (power.units, (Bits) base >> MANTISSA_BITS) *
          power_of_mantissa (&power, base);

      vec_store (patch_vector (patch, i, y),
          vec_select (level > knee, odd ? with_sign_of (curved, value) : curved, value * slope));
    }
  }
}

VEC_INLINE void
to_signal (const GcfTransfer *transfer, gboolean odd, Patch patch, gint width, gint height)
{
  const gfloat knee = transfer->knee, slope = transfer->slope, offset = transfer->offset;
  Power power = powers_of (transfer->gamma)->to_signal;

  for (gint i = 0; i < LOOK_UP_SIZE; i++)
    power.units[i] *= 1 + offset;
  for (gint i = 0; i < divide_up (width, LANES); i++) {
    UNROLLED_BY_FOUR
    for (gint y = 0; y < height; y++) {
      const Vec value = vec_load (patch_vector (patch, i, y));
      const Vec level = vec_min (odd ? vec_abs (value) : value, MOST_LIGHT);
      const Vec scale = vec_look_up (power.units, (Bits) level >> MANTISSA_BITS) *
          vec_look_up (power.eights, (Bits) level >> (MANTISSA_BITS + 3));
      const Vec curved = scale * power_of_mantissa (&power, level) - offset;

      vec_store (patch_vector (patch, i, y),
          vec_select (level > knee, odd ? with_sign_of (curved, value) : curved, value * slope));
    }
  }
}

/* Whether a level that is past the foot on the negative side can matter. */
static gboolean
goes_far_below_black (const GcfLayout *layout)
{
  const GcfFormat *format = &layout->format;
  const gfloat foot = format->transfer.knee * format->transfer.slope * format->components[0].range;

  return layout->to_rgb || format->components[0].black + 1 > foot;
}

void
gcf_gamma_to_light (const GcfLayout *layout, Patch patch, gint width, gint height)
{
  if (goes_far_below_black (layout))
    to_light (&layout->format.transfer, TRUE, patch, width, height);
  else
    to_light (&layout->format.transfer, FALSE, patch, width, height);
}

void
gcf_gamma_to_signal (const GcfLayout *layout, Patch patch, gint width, gint height)
{
  if (goes_far_below_black (layout))
    to_signal (&layout->format.transfer, TRUE, patch, width, height);
  else
    to_signal (&layout->format.transfer, FALSE, patch, width, height);
}
