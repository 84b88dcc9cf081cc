/* Stockham's FFT, which alternates between two buffers and so needs no reordering pass. */
#include "lib/kernel/fft.h"

#include <math.h>

#define MAX_RADIX 5

gint
gcf_fft_length (gint least)
{
  gint64 best = G_MAXINT;

  for (gint64 fives = 1; fives < best; fives *= 5) {
    for (gint64 odd = fives; odd < best; odd *= 3) {
      gint64 length = odd;
      while (length < least)
        length *= 2;
      best = MIN (best, length);
    }
  }
  return (gint) best;
}

GcfFft *
gcf_fft_new (gint length)
{
  g_autoptr (GcfFft) fft = g_new (GcfFft, 1);

  fft->length = length;
  fft->data = g_try_new (GcfComplex, length);
  fft->spare = g_try_new (GcfComplex, length);
  fft->roots = g_try_new (GcfComplex, length);
  if (!fft->data || !fft->spare || !fft->roots)
    return NULL;

  for (gint i = 0; i < length; i++) {
    const gdouble angle = -2 * G_PI * i / length;
    fft->roots[i] = (GcfComplex){ cos (angle), sin (angle) };
  }
  return g_steal_pointer (&fft);
}

void
gcf_fft_free (GcfFft *fft)
{
  g_free (fft->data);
  g_free (fft->spare);
  g_free (fft->roots);
  g_free (fft);
}

static inline void
butterfly_2 (GcfComplex *z)
{
  const GcfComplex difference = z[0] - z[1];

  z[0] += z[1];
  z[1] = difference;
}

static inline void
butterfly_3 (GcfComplex *z)
{
  const GcfComplex sum = z[1] + z[2], even = z[0] - sum * 0.5;
  const GcfComplex odd = gcf_complex_times_i (z[1] - z[2]) * sin (2 * G_PI / 3);

  z[0] += sum;
  z[1] = even - odd;
  z[2] = even + odd;
}

static inline void
butterfly_4 (GcfComplex *z)
{
  const GcfComplex sum_02 = z[0] + z[2], sum_13 = z[1] + z[3];
  const GcfComplex even = z[0] - z[2], odd = gcf_complex_times_i (z[1] - z[3]);

  z[0] = sum_02 + sum_13;
  z[1] = even - odd;
  z[2] = sum_02 - sum_13;
  z[3] = even + odd;
}

static inline void
butterfly_5 (GcfComplex *z)
{
  const gdouble cos_1 = cos (2 * G_PI / 5), cos_2 = cos (4 * G_PI / 5);
  const gdouble sin_1 = sin (2 * G_PI / 5), sin_2 = sin (4 * G_PI / 5);
  const GcfComplex sum_14 = z[1] + z[4], sum_23 = z[2] + z[3];
  const GcfComplex turn_14 = gcf_complex_times_i (z[1] - z[4]);
  const GcfComplex turn_23 = gcf_complex_times_i (z[2] - z[3]);
  const GcfComplex even_1 = z[0] + sum_14 * cos_1 + sum_23 * cos_2;
  const GcfComplex even_2 = z[0] + sum_14 * cos_2 + sum_23 * cos_1;
  const GcfComplex odd_1 = turn_14 * sin_1 + turn_23 * sin_2;
  const GcfComplex odd_2 = turn_14 * sin_2 - turn_23 * sin_1;

  z[0] += sum_14 + sum_23;
  z[1] = even_1 - odd_1;
  z[2] = even_2 - odd_2;
  z[3] = even_2 + odd_2;
  z[4] = even_1 + odd_1;
}

/* Splits each of @stride interleaved transforms into @radix shorter ones, and returns the new
 * stride. Always inlined, so that each radix gets straight-line code. */
static inline __attribute__ ((always_inline)) gsize
run_pass (GcfFft *fft, gsize stride, gsize radix, void (*butterfly) (GcfComplex *))
{
  GcfComplex *from = fft->data, *to = fft->spare;
  const GcfComplex *roots = fft->roots;
  const gsize part = fft->length / radix;

  for (gsize first = 0; first < part; first += stride) {
    for (gsize i = 0; i < stride; i++) {
      GcfComplex z[MAX_RADIX], *out = to + first * radix + i;

#pragma GCC unroll 5
      for (gsize k = 0; k < radix; k++)
        z[k] = from[first + i + k * part];
      butterfly (z);
      out[0] = z[0];
#pragma GCC unroll 5
      for (gsize k = 1; k < radix; k++)
        out[k * stride] = gcf_complex_multiply (z[k], roots[k * first]);
    }
  }
  fft->data = to;
  fft->spare = from;
  return stride * radix;
}

void
gcf_fft_run (GcfFft *fft)
{
  gsize stride = 1;

  while (stride < (gsize) fft->length) {
    const gsize rest = fft->length / stride;

    if (rest % 4 == 0)
      stride = run_pass (fft, stride, 4, butterfly_4);
    else if (rest % 2 == 0)
      stride = run_pass (fft, stride, 2, butterfly_2);
    else if (rest % 3 == 0)
      stride = run_pass (fft, stride, 3, butterfly_3);
    else
      stride = run_pass (fft, stride, 5, butterfly_5);
  }
}
