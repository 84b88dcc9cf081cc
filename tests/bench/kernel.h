/* The benchmark's kernels, and the float64 results that everything timed must give. */
#pragma once

#include "tests/support/filter.h"

G_BEGIN_DECLS

/* Random and not separable, unless asked to be; sums to 1. */
Kernel *kernel_new_dense (gint size, gboolean separable);

/* What docs/arithmetic.md defines for a box, disc, hexagon ("polygon"), gaussian or sharpen of
 * @radius or @sigma, with the other properties at their defaults. */
Kernel *kernel_new_shape (const gchar *shape, gdouble radius, gdouble sigma);

/* The float64 result at one pixel of a component, with the border replicated. */
gdouble kernel_sum_at (const Kernel *kernel, const guint8 *samples, gint width, gint height,
    gsize stride, gint step, gint bytes, gint x, gint y);

/* Some pixels to check: the corners, then others at random. */
#define N_CHECKS 16
void pick_pixel (gint index, gint width, gint height, gint *x, gint *y);

/* A little-endian sample of 1 or 2 @bytes. */
gdouble sample_at (const guint8 *address, gint bytes);

G_END_DECLS
