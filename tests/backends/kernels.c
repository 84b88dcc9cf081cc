#include "tests/backends/kernels.h"

#include <math.h>

/* Just under half a step of half precision, for values from 1 to 2. */
#define HALF_LOSS (0.49 / 1024)

static void
fill_random (GRand *dice, gdouble *values, gint count)
{
  for (gint i = 0; i < count; i++)
    values[i] = g_rand_double_range (dice, -0.5, 1);
}

/* With the softer ends of a radius that is not whole, half of the time. */
static void
fill_level (GRand *dice, gdouble *values, gint count)
{
  for (gint i = 0; i < count; i++)
    values[i] = 1;
  if (g_rand_boolean (dice))
    values[0] = values[count - 1] = g_rand_double_range (dice, 0.1, 1);
}

static void
fill_bell (gdouble *values, gint count)
{
  gdouble sum = 0;

  for (gint i = 0; i < count; i++) {
    values[i] = exp (-32 * pow ((i - (count - 1) / 2.0) / count, 2));
    sum += values[i];
  }
  for (gint i = 0; i < count; i++)
    values[i] /= sum;
}

/* Beside a peak that is a power of two, every value rounds down, so the losses add up on a flat
 * picture while the values cancel. */
static void
fill_lossy (GRand *dice, gdouble *values, gint count, gdouble cancelling)
{
  gdouble sum = values[0] = 2;

  for (gint i = 1; i < count; i++) {
    const gdouble exact = 1 + g_rand_int_range (dice, 1, 64) / 1024.0;

    values[i] = (sum > (i + 2) / cancelling ? -exact : exact) + HALF_LOSS;
    sum += values[i];
  }
}

static void
add_term (GRand *dice, KernelKind kind, GcfTaps *taps, gdouble factor, gdouble cancelling)
{
  g_autofree gdouble *row = g_new0 (gdouble, taps->width), *column = g_new0 (gdouble, taps->height);

  for (gint axis = 0; axis < 2; axis++) {
    gdouble *values = axis ? column : row;
    const gint count = axis ? taps->height : taps->width;

    if (kind == KERNEL_BOX)
      fill_level (dice, values, count);
    else if (kind == KERNEL_BELL || kind == KERNEL_SHARPEN)
      fill_bell (values, count);
    else if (kind == KERNEL_LOSSY_SEPARABLE)
      fill_lossy (dice, values, count, sqrt (cancelling));
    else
      fill_random (dice, values, count);
  }
  for (gint y = 0; y < taps->height; y++) {
    for (gint x = 0; x < taps->width; x++)
      gcf_taps_row (taps, 0, y)[x] += factor * column[y] * row[x];
  }
}

GcfTaps *
kernel_roll (
    GRand *dice, KernelKind kind, gint width, gint height, gdouble weight, gdouble cancelling)
{
  GcfTaps *taps = gcf_taps_new (width, height, 1, NULL);
  const gint count = width * height;
  gdouble magnitude = 0;

  /* Some routes are built apart for a centred kernel. */
  if (g_rand_int_range (dice, 0, 3) > 0) {
    taps->anchor_x = g_rand_int_range (dice, 0, width);
    taps->anchor_y = g_rand_int_range (dice, 0, height);
  }

  if (kind == KERNEL_DENSE) {
    fill_random (dice, taps->values, count);
  } else if (kind == KERNEL_LOSSY) {
    fill_lossy (dice, taps->values, count, cancelling);
  } else if (kind == KERNEL_SHARPEN) {
    add_term (dice, kind, taps, (1 - cancelling) / 2, 1);
    /* A spike at the anchor has a route of its own. */
    const gboolean anchored = g_rand_boolean (dice);
    gcf_taps_row (
        taps, 0, anchored ? taps->anchor_y : height / 2)[anchored ? taps->anchor_x : width / 2] +=
        (1 + cancelling) / 2;
  } else {
    for (gint n = kind == KERNEL_LOW_RANK ? g_rand_int_range (dice, 2, 5) : 1; n > 0; n--)
      add_term (dice, kind, taps, 1, cancelling);
  }

  if (kind == KERNEL_NEARLY_SEPARABLE) {
    const gdouble residue = pow (10, g_rand_double_range (dice, -7, -3));

    for (gint i = 0; i < count; i++)
      taps->values[i] += residue * g_rand_double (dice);
  }
  for (gint i = 0; i < count; i++)
    magnitude += fabs (taps->values[i]);
  for (gint i = 0; i < count; i++)
    taps->values[i] *= weight / magnitude;
  return taps;
}
