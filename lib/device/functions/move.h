/* The team function that copies pieces of one picture to another, as they are stored. */
#pragma once

#include "lib/device/team.h"
#include "lib/pixel/image.h"
#include "lib/pixel/sample.h"

/* Pixels that are moved by a multiple of this keep the phase of their chroma, fields and dither. */
#define GCF_CELL 16

/* A place in a picture, in pixels. It is on a whole chroma sample of the first field. */
typedef struct {
  gint16 x, y;
} GcfCorner;

/* Its sides are 0 or less if they do not meet. */
GCF_INLINE GcfRect
gcf_rect_intersect (GcfRect a, GcfRect b)
{
  const gint x = MAX (a.x, b.x), y = MAX (a.y, b.y);
  const GcfRect both = { x, y, MIN (a.x + a.width, b.x + b.width) - x,
    MIN (a.y + a.height, b.y + b.height) - y };

  return both;
}

/* Where a row of a component starts. Rows count in the frame. */
GCF_INLINE guint8 *
gcf_component_row (const GcfComponent *component, const GcfPlanes *planes, gint y)
{
  return planes->data[component->plane] + (gsize) y * planes->stride[component->plane] +
      component->offset;
}

/* The samples of @component, along a halved axis or not, that @pixels from a corner have. */
GCF_INLINE gint
gcf_count_samples (gint pixels, gint halvings)
{
  return (pixels + halvings) >> halvings;
}

GCF_INLINE gint
gcf_format_n_components (const GcfFormat *format)
{
  return gcf_format_n_colours (format) + (format->extra != GCF_EXTRA_NONE);
}

GCF_INLINE const GcfComponent *
gcf_format_first_in_plane (const GcfFormat *format, gint plane)
{
  const GcfComponent *component = format->components;

  while (component->plane != plane)
    component++;
  return component;
}

/* The bytes that @width pixels from column @x have in a row of the plane of @component. */
GCF_INLINE gint
gcf_count_row_bytes (const GcfFormat *format, const GcfComponent *component, gint x, gint width)
{
  const gint step = component->step, across = component->halvings_x;

  return x + width == format->width ? format->row_bytes[component->plane] - (x >> across) * step
                                    : (width >> across) * step;
}

/* This member's share of a row. Writes zeros if @from is NULL. */
GCF_INLINE void
gcf_copy_bytes (guint8 *to, const guint8 *from, gint n_bytes)
{
#ifdef __CUDA_ARCH__
  const gint size = sizeof (uint4);
  const gint n_words = ((guintptr) to | (guintptr) from) % size == 0 ? n_bytes / size : 0;

  GCF_FOR_OWN_COLUMNS (i, 0, n_words)
    ((uint4 *) to)[i] = from ? ((const uint4 *) from)[i] : uint4 ();
  GCF_FOR_OWN_COLUMNS (i, n_words * size, n_bytes)
    to[i] = from ? from[i] : 0;
#else
  if (from)
    memcpy (to, from, n_bytes);
  else
    memset (to, 0, n_bytes);
#endif
}

/* Whichever of the two pictures has @format has its piece at @place. The piece is inside both, and
 * only ends between chroma samples at that picture's edge. @from may be NULL for zeros. */
GCF_INLINE void
gcf_copy_piece (const GcfFormat *format, GcfCorner place, gint width, gint height,
    const GcfPlanes *to, GcfCorner to_corner, const GcfPlanes *from, GcfCorner from_corner)
{
  for (gint plane = 0; plane < format->n_planes; plane++) {
    const GcfComponent *first = gcf_format_first_in_plane (format, plane);
    const gint step = first->step, across = first->halvings_x, down = first->halvings_y;
    const gint n_bytes = gcf_count_row_bytes (format, first, place.x, width);

    GCF_FOR_OWN_ROWS (y, 0, gcf_count_samples (height, down)) {
      gcf_copy_bytes (to->data[plane] + ((to_corner.y >> down) + y) * to->stride[plane] +
              (gsize) (to_corner.x >> across) * step,
          from ? from->data[plane] + ((from_corner.y >> down) + y) * from->stride[plane] +
                  (gsize) (from_corner.x >> across) * step
               : NULL,
          n_bytes);
    }
  }
}

typedef enum {
  GCF_MOVE_COPY,
  GCF_MOVE_EXTEND, /* it leaves the source, which the border rule extends; its sides are even */
  GCF_MOVE_CLEAR,  /* to zeros; it is from the source's corner, and its sides are even */
} GcfMoveKind;

typedef struct {
  GcfCorner to, from;
  gint16 width;
  guint8 height, kind;
} GcfMove;

typedef struct {
  GcfFormat format; /* of the source; the target's differs only in size */
  GcfBorder border;
  gint n_fields;
  gfloat outside[GCF_MAX_COMPONENTS]; /* the codes of a constant border */
  GcfPlanes source, target;
  const GcfMove *moves;
} GcfMoveArguments;

GCF_INLINE void
gcf_copy_sample (guint8 *to, const guint8 *from, gint size)
{
  if (size == 1)
    *to = *from;
  else if (size == 2)
    memcpy (GCF_SAMPLE_AT (to, 2), GCF_SAMPLE_AT (from, 2), 2);
  else
    memcpy (GCF_SAMPLE_AT (to, 4), GCF_SAMPLE_AT (from, 4), 4);
}

GCF_INLINE void
gcf_extend_component (const GcfMoveArguments *arguments, GcfMove move, gint index)
{
  const GcfFormat *format = &arguments->format;
  const GcfComponent component = format->components[index];
  const gint across = component.halvings_x, down = component.halvings_y;
  const gint size = gcf_format_sample_bytes (format), interlaced = arguments->n_fields - 1;
  gfloat outside;

  gcf_code_write (format, (guint8 *) &outside, arguments->outside[index]);
  GCF_FOR_OWN_ROWS (y, 0, move.height >> down) {
    const gint field = y & interlaced;
    const gint row = gcf_border_index (arguments->border, ((move.from.y >> down) + y) >> interlaced,
        (component.height + interlaced - field) >> interlaced);
    const guint8 *from =
        gcf_component_row (&component, &arguments->source, (MAX (row, 0) << interlaced) + field);
    guint8 *to = gcf_component_row (&component, &arguments->target, (move.to.y >> down) + y);

    GCF_FOR_OWN_COLUMNS (x, 0, move.width >> across) {
      const gint column =
          gcf_border_index (arguments->border, (move.from.x >> across) + x, component.width);

      gcf_copy_sample (to + (gsize) ((move.to.x >> across) + x) * component.step,
          row < 0 || column < 0 ? (guint8 *) &outside : from + (gsize) column * component.step,
          size);
    }
  }
}

GCF_INLINE void
gcf_move_item (const GcfMoveArguments *arguments, gint item)
{
  const GcfMove move = arguments->moves[item];

  if (move.kind != GCF_MOVE_EXTEND) {
    gcf_copy_piece (&arguments->format, move.from, move.width, move.height, &arguments->target,
        move.to, move.kind == GCF_MOVE_COPY ? &arguments->source : NULL, move.from);
    return;
  }
  for (gint i = 0; i < gcf_format_n_components (&arguments->format); i++)
    gcf_extend_component (arguments, move, i);
}
