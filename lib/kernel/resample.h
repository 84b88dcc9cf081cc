/* Given taps at their final size and angle. Each is a unit square, and each new tap sums what
 * overlaps it, by area. */
#pragma once

#include "lib/kernel/measured.h"
#include "lib/kernel/warp.h"

typedef struct {
  const GcfTaps *given;
  gint n_planes; /* of the result: the given planes are dropped or repeated */
  GcfBackground background;
  GcfVector pivot; /* the point that stays put, in taps from the first: the anchor, or half a tap
                      before it */
  GcfWarp warp;
  gboolean collapse; /* everything goes to the anchor, whatever the warp */
} GcfResampling;

/* The anchor of either result may lie outside its array. */

/* A size that holds the result. Fails past GCF_MAX_KERNEL_SIDE. */
gboolean gcf_resample_measure (const GcfResampling *resampling, GcfTaps *size, GError **error);

/* Returns a new reference, or NULL past the limit, when memory runs out or when cancelled. */
GcfTaps *gcf_resample (const GcfResampling *resampling, GError **error);
