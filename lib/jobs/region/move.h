/* The workgroup function that copies pieces of one picture to another, as they are stored. */
#pragma once

#include "lib/jobs/patches/piece.h"
#include "lib/pixel/sample.h"

/* A place in a picture, in pixels. It is on a whole chroma sample of the first field. */
typedef struct {
  gint16 x, y;
} GcfCorner;

/* The samples of @component, along a halved axis or not, that @pixels from a corner have. */
GCF_INLINE gint
gcf_count_samples (gint pixels, gint halvings)
{
  return (pixels + halvings) >> halvings;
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

/* This thread's share of a row. Writes zeros if @from is NULL. */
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

typedef struct {
  GcfFormat format; /* of the source; the target's differs only in size */
  GcfBorder border;
  gint n_fields;
  gfloat outside[GCF_MAX_COMPONENTS]; /* the codes of a constant border */
  GcfPlanes source, target;
  const GcfPiece *pieces; /* in whole cells, one high; the idle ones become zeros */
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

/* For columns of @piece that leave the source, which the border rule extends. */
GCF_INLINE void
gcf_extend_component (
    const GcfMoveArguments *arguments, GcfPiece piece, gint left, gint right, gint index)
{
  const GcfFormat *format = &arguments->format;
  const GcfComponent component = format->components[index];
  const gint across = component.halvings_x, down = component.halvings_y;
  const gint size = gcf_format_sample_bytes (format), interlaced = arguments->n_fields - 1;
  gfloat outside;

  gcf_code_write (format, (guint8 *) &outside, arguments->outside[index]);
  GCF_FOR_OWN_ROWS (y, piece.rect.y >> down, (piece.rect.y + GCF_CELL) >> down) {
    const gint field = y & interlaced;
    const gint row =
        gcf_border_index (arguments->border, (y + (piece.shift_y >> down)) >> interlaced,
            (component.height + interlaced - field) >> interlaced);
    const guint8 *from =
        gcf_component_row (&component, &arguments->source, (MAX (row, 0) << interlaced) + field);
    guint8 *to = gcf_component_row (&component, &arguments->target, y);

    GCF_FOR_OWN_COLUMNS (x, left >> across, right >> across) {
      const gint column =
          gcf_border_index (arguments->border, x + (piece.shift_x >> across), component.width);

      gcf_copy_sample (to + (gsize) x * component.step,
          row < 0 || column < 0 ? (guint8 *) &outside : from + (gsize) column * component.step,
          size);
    }
  }
}

GCF_INLINE void
gcf_move_item (const GcfMoveArguments *arguments, gint item)
{
  const GcfFormat *format = &arguments->format;
  const GcfPiece piece = arguments->pieces[item];
  const gint left = piece.rect.x, right = left + piece.rect.width,
             top = piece.rect.y + piece.shift_y;
  const GcfCorner origin = { 0, 0 };
  GcfCorner to = { (gint16) left, (gint16) piece.rect.y };

  if (piece.idle) {
    gcf_copy_piece (format, origin, right - left, GCF_CELL, &arguments->target, to, NULL, origin);
    return;
  }

  const gboolean crosses_frame = top >= 0 && top + GCF_CELL <= format->height;
  const gint enters = crosses_frame ? CLAMP (-piece.shift_x, left, right) : right;
  const gint leaves = CLAMP (format->width / GCF_CELL * GCF_CELL - piece.shift_x, enters, right);
  const GcfCorner from = { (gint16) (enters + piece.shift_x), (gint16) top };

  to.x = (gint16) enters;
  if (enters < leaves)
    gcf_copy_piece (
        format, from, leaves - enters, GCF_CELL, &arguments->target, to, &arguments->source, from);
  for (gint i = 0; leaves - enters < right - left && i < gcf_format_n_components (format); i++) {
    gcf_extend_component (arguments, piece, left, enters, i);
    gcf_extend_component (arguments, piece, leaves, right, i);
  }
}

extern const GcfFunction gcf_move_function;
