#include "tests/bench/kernel.h"

#include <math.h>

gdouble
sample_at (const guint8 *address, gint bytes)
{
  return bytes == 1 ? *address : address[0] + 256 * address[1];
}

static void
scale_to_sum (Kernel *kernel, gdouble wanted)
{
  gdouble sum = 0;

  for (gint i = 0; i < kernel->width * kernel->height; i++)
    sum += kernel->taps[i];
  for (gint i = 0; i < kernel->width * kernel->height; i++)
    kernel->taps[i] /= (gfloat) (sum / wanted);
}

Kernel *
kernel_new_dense (gint size, gboolean separable)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (size);
  Kernel *kernel = kernel_new (size, size, 1, NULL);

  for (gint i = 0; i < size * size; i++) {
    /* Powers of two multiply and divide exactly, so the product stays separable as floats. */
    const gint y = i / size, x = i % size;
    kernel->taps[i] =
        separable ? (gfloat) (1 << (x * x % 3 + y % 2)) : (gfloat) g_rand_double (random);
  }
  scale_to_sum (kernel, 1);
  return kernel;
}

static gdouble
clip (gdouble value)
{
  return CLAMP (value, 0, 1);
}

static gdouble
draw_outline (const gchar *shape, gdouble radius, gdouble x, gdouble y)
{
  if (g_str_equal (shape, "box"))
    return clip (radius + 1 - x) * clip (radius + 1 - y);
  if (g_str_equal (shape, "disc"))
    return clip (radius + 0.5 - hypot (x, y));
  return clip (0.5 + radius * cos (G_PI / 6) - fmax (y, x * cos (G_PI / 6) + y / 2));
}

Kernel *
kernel_new_shape (const gchar *shape, gdouble radius, gdouble sigma)
{
  const gboolean sharpen = g_str_equal (shape, "sharpen");
  const gboolean gaussian = sharpen || g_str_equal (shape, "gaussian");
  const gint reach = (gint) (gaussian ? round (4 * sigma) : ceil (radius));
  Kernel *kernel = kernel_new (2 * reach + 1, 2 * reach + 1, 1, NULL);

  for (gint y = -reach; y <= reach; y++) {
    for (gint x = -reach; x <= reach; x++)
      *kernel_at (kernel, 0, reach + x, reach + y) =
          (gfloat) (gaussian ? exp (-(x * x + y * y) / (2 * sigma * sigma))
                             : draw_outline (shape, radius, ABS (x), ABS (y)));
  }
  scale_to_sum (kernel, sharpen ? -1 : 1);
  if (sharpen)
    *kernel_at (kernel, 0, reach, reach) += 2;
  return kernel;
}

gdouble
kernel_sum_at (const Kernel *kernel, const guint8 *samples, gint width, gint height, gsize stride,
    gint step, gint bytes, gint x, gint y)
{
  const gint size = kernel->width;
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
