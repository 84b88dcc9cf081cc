/* Whether a frame has pixels that show less than their colour: by alpha, or as floats that are not
 * finite. */
#pragma once

#include "lib/pixel/format.h"

G_BEGIN_DECLS

/* The bitwise OR of two is the later one. */
typedef enum {
  GCF_OPAQUE = 0,
  GCF_TRANSLUCENT = 1,
  GCF_HOLED = 3, /* some pixel shows nothing at all */
} GcfOpacity;

/* The words of a frame that tell. Plain values that own nothing. */
typedef struct {
  const guint8 *data;
  gsize stride;
  gint width, height;
  gint step, size; /* in bytes; a size of 4 is a float */
  guint32 mask;    /* the bits of alpha, or of a float's exponent */

  /* If not NULL, only these matter. They count words, and are inside the frame. */
  const GcfRect *parts;
  gint n_parts;
} GcfOpacityScan;

GCF_INLINE gboolean
gcf_format_may_have_holes (const GcfFormat *format)
{
  return format->extra == GCF_EXTRA_ALPHA || format->type == GCF_SAMPLE_F32;
}

/* @bits are a word under its @mask. */
GCF_INLINE guint32
gcf_opacity_of (guint32 bits, guint32 mask, gboolean is_float)
{
  if (is_float)
    return bits == mask ? GCF_HOLED : GCF_OPAQUE;
  return (bits != mask ? GCF_TRANSLUCENT : GCF_OPAQUE) | (bits == 0 ? GCF_HOLED : GCF_OPAQUE);
}

G_END_DECLS
