/* The benchmark's kernels, and the float64 results that everything timed must give. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Random and not separable, unless asked to be; sums to 1. */
typedef struct {
  gint size;
  gfloat *taps;
} Kernel;

Kernel *kernel_new (gint size, gboolean separable);
void kernel_free (Kernel *kernel);

/* The float64 result at one pixel of a component, with the border replicated. */
gdouble kernel_apply (const Kernel *kernel, const guint8 *samples, gint width, gint height,
    gsize stride, gint step, gint bytes, gint x, gint y);

/* Some pixels to check: the corners, then others at random. */
#define N_CHECKS 16
void pick_pixel (gint index, gint width, gint height, gint *x, gint *y);

/* A little-endian sample of 1 or 2 @bytes. */
gdouble sample_at (const guint8 *address, gint bytes);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Kernel, kernel_free)

G_END_DECLS
