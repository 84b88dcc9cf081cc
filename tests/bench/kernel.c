#include "tests/bench/kernel.h"

gdouble
sample_at (const guint8 *address, gint bytes)
{
  return bytes == 1 ? *address : address[0] + 256 * address[1];
}

Kernel *
kernel_new (gint size, gboolean separable)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (size);
  Kernel *kernel = g_new (Kernel, 1);
  gdouble sum = 0;

  *kernel = (Kernel){ size, g_new (gfloat, (gsize) size * size) };
  for (gint i = 0; i < size * size; i++) {
    /* Powers of two multiply and divide exactly, so the product stays separable as floats. */
    const gint y = i / size, x = i % size;
    kernel->taps[i] =
        separable ? (gfloat) (1 << (x * x % 3 + y % 2)) : (gfloat) g_rand_double (random);
    sum += kernel->taps[i];
  }
  for (gint i = 0; i < size * size; i++)
    kernel->taps[i] /= (gfloat) sum;
  return kernel;
}

void
kernel_free (Kernel *kernel)
{
  g_free (kernel->taps);
  g_free (kernel);
}

gdouble
kernel_apply (const Kernel *kernel, const guint8 *samples, gint width, gint height, gsize stride,
    gint step, gint bytes, gint x, gint y)
{
  const gint size = kernel->size;
  gdouble sum = 0;

  for (gint j = 0; j < size; j++) {
    const guint8 *row = samples + CLAMP (y + size / 2 - j, 0, height - 1) * stride;

    for (gint i = 0; i < size; i++)
      sum += kernel->taps[j * size + i] *
          sample_at (row + (gsize) CLAMP (x + size / 2 - i, 0, width - 1) * step, bytes);
  }
  return sum;
}

void
pick_pixel (gint index, gint width, gint height, gint *x, gint *y)
{
  *x = index < 4 ? index % 2 * (width - 1) : g_random_int_range (0, width);
  *y = index < 4 ? index / 2 * (height - 1) : g_random_int_range (0, height);
}
