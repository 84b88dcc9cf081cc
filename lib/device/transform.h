/* How one channel sits in its Fourier transform. Plain values. */
#pragma once

#include "lib/kernel/reach.h"
#include "lib/kernel/recipe.h"
#include "lib/pixel/inline.h"

/* The padded channel is circular: the frame starts at (0, 0), the extension after it follows, and
 * the extension before it fills the far end. */
typedef struct {
  GcfAxes axes;
  gint width, height;
  GcfSpan margin_x, margin_y; /* all of the padded size that is not frame */

  /* The unscaled DFT as rows of (real, imaginary) float32 pairs. It holds frequencies 0 to n / 2 of
   * x, or of y under GCF_AXES_COLUMNS, and all of the other axis in the usual order. */
  gint spectrum_width, spectrum_height;

  /* Bytes from the start of the frame's spectrum or padded data; multiples of 256. */
  gsize spectrum_offset, padded_offset;
} GcfTransform;

/* The smallest length of at least @least that a back end transforms quickly. */
typedef gint (*GcfFastLength) (gint least);

/* The frame position that stands at @index of a padded axis of @length. */
GCF_INLINE gint
gcf_padded_position (gint index, gint length, GcfSpan margin)
{
  return index < length - margin.before ? index : index - length;
}

/* The samples in one DFT, by which a round trip multiplies. */
GCF_INLINE gfloat
gcf_transform_gain (const GcfTransform *transform)
{
  return (gfloat) (transform->axes == GCF_AXES_COLUMNS ? 1 : transform->width) *
      (gfloat) (transform->axes == GCF_AXES_ROWS ? 1 : transform->height);
}

GCF_INLINE gsize
gcf_transform_bins (const GcfTransform *transform)
{
  return (gsize) transform->spectrum_width * transform->spectrum_height;
}
