/* Finished taps with an identity, which is what the engine filters with and keys its caches on. */
#pragma once

#include "lib/kernel/taps.h"

#include <glib-object.h>

/* Immutable, so any thread may use it. The engine drops what it derived from a kernel soon after
 * the last reference to the kernel goes. */
#define GCF_TYPE_KERNEL (gcf_kernel_get_type ())
G_DECLARE_FINAL_TYPE (GcfKernel, gcf_kernel, GCF, KERNEL, GObject)

/* Takes a reference of its own to @taps. Never fails. */
GcfKernel *gcf_kernel_new (GcfTaps *taps);

/* Fills @kernels with a new one for each of @slices, which are of one size. Never fails. */
void gcf_kernels_new_slices (const GPtrArray *slices, GcfKernel **kernels);

/* If all the slices that @kernel was made among are multiples of one picture: that, which belongs
 * to @kernel, and this one's @weight. The weights' magnitudes add up to 1. Otherwise NULL. */
GcfKernel *gcf_kernel_get_picture (GcfKernel *kernel, gdouble *weight);

/* Belongs to @kernel. */
GcfTaps *gcf_kernel_get_taps (GcfKernel *kernel);

/* Whether the sum of @kernels moves light about, and neither makes nor loses any: no tap is
 * negative, and each plane's come to 1. The first call reads all the taps. */
gboolean gcf_kernels_are_blur (GcfKernel *const *kernels, guint n_kernels);
