/* How a frame is extended past its edges. */
#pragma once

#include "lib/pixel/inline.h"

typedef enum {
  GCF_BORDER_REPLICATE, /* aa|abcd */
  GCF_BORDER_REFLECT,   /* ba|abcd */
  GCF_BORDER_MIRROR,    /* cb|abcd */
  GCF_BORDER_WRAP,      /* cd|abcd */
  GCF_BORDER_CONSTANT,
} GcfBorder;

/* The position in 0..@size-1 whose sample stands at @position, however far outside that is;
 * -1 where the constant stands. */
GCF_INLINE gint
gcf_border_index (GcfBorder border, gint position, gint size)
{
  if (position >= 0 && position < size)
    return position;
  if (border == GCF_BORDER_CONSTANT)
    return -1;
  if (border == GCF_BORDER_REPLICATE || size == 1)
    return position < 0 ? 0 : size - 1;

  const gint period =
      border == GCF_BORDER_WRAP ? size : (border == GCF_BORDER_REFLECT ? 2 * size : 2 * size - 2);
  gint phase = position % period;
  if (phase < 0)
    phase += period;
  if (phase < size)
    return phase;
  return border == GCF_BORDER_REFLECT ? period - 1 - phase : period - phase;
}
