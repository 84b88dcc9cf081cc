/* Reading and writing a frame's codes, one sample at a time.
 *
 * Positions are inside the component, and rows count within a field. */
#pragma once

#include "lib/pixel/layout.h"

#include <string.h>

/* One frame's way through a filter. Source and target have the layout's format and never overlap.
 */
typedef struct {
  GcfLayout layout;
  GcfLevels levels;
  GcfPlanes source, target;
} GcfPixels;

GCF_INLINE guint8 *
gcf_sample_address (
    const GcfLayout *layout, const GcfPlanes *planes, gint component, gint field, gint x, gint y)
{
  const GcfComponent *where = &layout->format.components[component];
  const gsize row = (gsize) y * layout->n_fields + field;

  return planes->data[where->plane] + row * planes->stride[where->plane] + where->offset +
      (gsize) x * where->step;
}

/* The device would copy byte by byte unless told that samples are aligned, as there they are. */
#ifdef __CUDA_ARCH__
#define GCF_SAMPLE_AT(address, size) __builtin_assume_aligned (address, size)
#else
#define GCF_SAMPLE_AT(address, size) (address)
#endif

GCF_INLINE gfloat
gcf_code_read (const GcfFormat *format, const guint8 *address)
{
  if (format->type == GCF_SAMPLE_U8)
    return *address;
  if (format->type == GCF_SAMPLE_F32) {
    gfloat value;
    memcpy (&value, GCF_SAMPLE_AT (address, 4), sizeof value);
    return value;
  }

  guint16 word;
  memcpy (&word, GCF_SAMPLE_AT (address, 2), sizeof word);
  if (format->type == GCF_SAMPLE_U16_SWAPPED)
    word = (guint16) (word << 8 | word >> 8);
  return (gfloat) (word >> format->shift & format->max_code);
}

/* Rounds and clamps to the format's codes, with NaN going to code 0. */
GCF_INLINE void
gcf_code_write (const GcfFormat *format, guint8 *address, gfloat code)
{
  if (format->type == GCF_SAMPLE_F32) {
    memcpy (GCF_SAMPLE_AT (address, 4), &code, sizeof code);
    return;
  }

  const gint rounded = (gint) rintf (fminf (fmaxf (code, 0), (gfloat) format->max_code));
  if (format->type == GCF_SAMPLE_U8) {
    *address = (guint8) rounded;
    return;
  }

  guint16 word = (guint16) (rounded << format->shift);
  if (format->type == GCF_SAMPLE_U16_SWAPPED)
    word = (guint16) (word << 8 | word >> 8);
  memcpy (GCF_SAMPLE_AT (address, 2), &word, sizeof word);
}

GCF_INLINE void
gcf_level_write (const GcfPixels *pixels, gint component, gint field, gint x, gint y, gfloat level)
{
  const GcfLayout *layout = &pixels->layout;
  const GcfComponent *codes = &layout->format.components[component];

  gcf_code_write (&layout->format,
      gcf_sample_address (layout, &pixels->target, component, field, x, y),
      codes->black + level * codes->range);
}
