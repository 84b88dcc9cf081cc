/* Boxes with hard edges need no weights: each byte is from one picture or the other. So a strip's
 * boxes are marked in a stencil, whatever the format, and that picks eight bytes at a time. */
#pragma once

#include "lib/device/prefetch.h"
#include "lib/jobs/region/mix.h"

#define GCF_STENCIL_BYTES 128
#define GCF_STENCIL_HEIGHT (4 * GCF_CELL)

#define GCF_STENCIL_OWN_EIGHTS (GCF_STENCIL_BYTES / 8 / GCF_WORKGROUP_COLUMNS)
#define GCF_STENCIL_OWN_ROWS (GCF_STENCIL_HEIGHT / GCF_WORKGROUP_ROWS)

/* A thread's part of it. A byte inside a box is all ones, and an eight's first byte is its lowest.
 */
typedef struct {
  guint64 eights[GCF_STENCIL_OWN_ROWS][GCF_STENCIL_OWN_EIGHTS];
} GcfStencil;

GCF_INLINE gint
gcf_stencil_row (gint own)
{
  return own * GCF_WORKGROUP_ROWS + GCF_LOCAL_ID / GCF_WORKGROUP_COLUMNS;
}

GCF_INLINE gint
gcf_stencil_byte (gint own)
{
  return 8 * (own * GCF_WORKGROUP_COLUMNS + GCF_LOCAL_ID % GCF_WORKGROUP_COLUMNS);
}

/* An eight with ones in its first @count bytes. It takes two shifts, since one of 64 is undefined.
 */
GCF_INLINE guint64
gcf_first_bytes (gint count)
{
  const gint some = MAX (count, 0);
  const guint64 half = (guint64) MIN (some, 8) * 4;

  return ~(~(guint64) 0 << half << half);
}

/* Marks the bytes from @left to before @right, in the rows from @top to before @bottom. */
GCF_INLINE void
gcf_stencil_mark (GcfStencil *stencil, gint left, gint right, gint top, gint bottom)
{
  const gboolean has_all_rows = !GCF_IS_DEVICE;
  guint64 span[GCF_STENCIL_OWN_EIGHTS];

  GCF_FOR_UP_TO (x, GCF_STENCIL_OWN_EIGHTS, GCF_STENCIL_OWN_EIGHTS)
    span[x] = gcf_first_bytes (right - gcf_stencil_byte (x)) ^
        gcf_first_bytes (left - gcf_stencil_byte (x));
  GCF_UNROLLED
  for (gint y = has_all_rows ? top : 0; y < (has_all_rows ? bottom : GCF_STENCIL_OWN_ROWS); y++) {
    if (gcf_stencil_row (y) >= top && gcf_stencil_row (y) < bottom) {
      for (gint x = 0; x < GCF_STENCIL_OWN_EIGHTS; x++)
        stencil->eights[y][x] |= span[x];
    }
  }
}

GCF_INLINE gsize
gcf_stencil_offset (GcfCellRows rows, gint own_x, gint own_y)
{
  return gcf_stencil_row (own_y) * rows.stride + gcf_stencil_byte (own_x);
}

/* Takes rows of whole eights, which on the device are aligned. It spoils @stencil, by keeping the
 * results there so that all the loads can come before any store. */
GCF_INLINE void
gcf_stencil_pick_eights (GcfStencil *stencil, GcfCellRows target, GcfCellRows inside,
    GcfCellRows outside, gint n_bytes, gint n_rows)
{
  const gint own_eights = (n_bytes - gcf_stencil_byte (0) + 8 * GCF_WORKGROUP_COLUMNS - 1) /
      (8 * GCF_WORKGROUP_COLUMNS);
  const gint own_rows =
      (n_rows - gcf_stencil_row (0) + GCF_WORKGROUP_ROWS - 1) / GCF_WORKGROUP_ROWS;

  GCF_FOR_UP_TO (y, own_rows, GCF_STENCIL_OWN_ROWS) {
    gcf_prefetch (inside.first, y * inside.stride + n_bytes, n_bytes);
    gcf_prefetch (outside.first, y * outside.stride + n_bytes, n_bytes);
    gcf_prefetch (target.first, y * target.stride + n_bytes, n_bytes);
    GCF_FOR_UP_TO (x, own_eights, GCF_STENCIL_OWN_EIGHTS) {
      const guint64 marks = GUINT64_TO_LE (stencil->eights[y][x]);
      guint64 in, out;

      gcf_copy_eights ((guint8 *) &in, inside.first + gcf_stencil_offset (inside, x, y), 8);
      gcf_copy_eights ((guint8 *) &out, outside.first + gcf_stencil_offset (outside, x, y), 8);
      stencil->eights[y][x] = (in & marks) | (out & ~marks);
    }
  }
  GCF_FOR_UP_TO (y, own_rows, GCF_STENCIL_OWN_ROWS) {
    GCF_FOR_UP_TO (x, own_eights, GCF_STENCIL_OWN_EIGHTS) {
      gcf_copy_eights (
          target.first + gcf_stencil_offset (target, x, y), (guint8 *) &stencil->eights[y][x], 8);
    }
  }
}

/* Takes any rows. */
GCF_INLINE void
gcf_stencil_pick_bytes (const GcfStencil *stencil, GcfCellRows target, GcfCellRows inside,
    GcfCellRows outside, gint n_bytes, gint n_rows)
{
  GCF_FOR_UP_TO (y, GCF_STENCIL_OWN_ROWS, GCF_STENCIL_OWN_ROWS) {
    GCF_FOR_UP_TO (x, GCF_STENCIL_OWN_EIGHTS, GCF_STENCIL_OWN_EIGHTS) {
      const gint count = gcf_stencil_row (y) < n_rows ? MIN (n_bytes - gcf_stencil_byte (x), 8) : 0;

      GCF_ROLLED
      for (gint i = 0; i < count; i++) {
        const GcfCellRows from = stencil->eights[y][x] >> 8 * i & 1 ? inside : outside;

        target.first[gcf_stencil_offset (target, x, y) + i] =
            from.first[gcf_stencil_offset (from, x, y) + i];
      }
    }
  }
}

GCF_INLINE GcfCellRows
gcf_stencil_rows (GcfPlace place, const GcfComponent *component, gint left)
{
  GcfCellRows rows = gcf_cell_rows (place, component);

  rows.first += left;
  return rows;
}

/* Takes up to a stencil's width of the plane of @component, from @left bytes into the strip. */
GCF_INLINE void
gcf_stencil_part (const GcfMixing *strip, const GcfComponent *component, gint left, gint n_bytes,
    const GcfRegions *regions, GcfCandidates candidates)
{
  const gint across = component->halvings_x, down = component->halvings_y, step = component->step;
  const gint n_rows = gcf_count_samples (strip->height, down), plane = component->plane;
  const GcfCorner corner = strip->target.corner;
  const GcfCellRows target = gcf_stencil_rows (strip->target, component, left);
  const GcfCellRows inside = gcf_stencil_rows (strip->filtered, component, left);
  const GcfCellRows outside = gcf_stencil_rows (strip->original, component, left);
  GcfStencil stencil = { { { 0 } } };

  for (gint i = 0; i < candidates.count; i++) {
    const GcfRect box =
        gcf_regions_box (regions, gcf_regions_get (regions, gcf_candidates_get (candidates, i)));
    const gint x = box.x - corner.x, y = box.y - corner.y;

    gcf_stencil_mark (&stencil, (x >> across) * step - left,
        ((x + box.width) >> across) * step - left, MAX (y >> down, 0),
        MIN ((y + box.height) >> down, n_rows));
  }
  if (n_bytes % 8 == 0 && gcf_can_load_eights (strip->target, plane) &&
      gcf_can_load_eights (strip->filtered, plane) && gcf_can_load_eights (strip->original, plane))
    gcf_stencil_pick_eights (&stencil, target, inside, outside, n_bytes, n_rows);
  else
    gcf_stencil_pick_bytes (&stencil, target, inside, outside, n_bytes, n_rows);
}

/* Gives @strip, which is no higher than a stencil, its filtered picture inside the boxes of
 * @candidates and its original elsewhere. */
GCF_INLINE void
gcf_stencil_strip (const GcfMixing *strip, const GcfRegions *regions, GcfCandidates candidates)
{
  for (gint plane = 0; plane < strip->format->n_planes; plane++) {
    const GcfComponent *component = gcf_format_first_in_plane (strip->format, plane);
    const gint n_bytes =
        gcf_count_row_bytes (strip->format, component, strip->target.corner.x, strip->width);

    for (gint left = 0; left < n_bytes; left += GCF_STENCIL_BYTES) {
      gcf_stencil_part (
          strip, component, left, MIN (n_bytes - left, GCF_STENCIL_BYTES), regions, candidates);
    }
  }
}
