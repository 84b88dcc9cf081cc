/* The team function that blends a filtered picture into the original, in and around regions. */
#pragma once

#include "lib/device/functions/move.h"

/* The most samples of one component that a member has in a cell. */
#define GCF_SHARE (GCF_CELL * GCF_CELL / (GCF_TEAM_COLUMNS * GCF_TEAM_ROWS))

/* Both may leave the frame. */
typedef struct {
  GcfRect box; /* grown to whole chroma samples */
  GcfRect
      ellipse; /* the rectangle that it is inscribed in; empty if the region is all of its box */
} GcfRegion;

typedef enum {
  GCF_BLEND_ORIGINAL,
  GCF_BLEND_FILTERED,
  GCF_BLEND_BOTH, /* only one cell wide */
} GcfBlendKind;

typedef struct {
  GcfCorner at, in_filtered;
  gint16 width;
  guint8 height, kind;
  gint first, count; /* the entries of `nearby` that name the regions which may be nearest */
} GcfBlend;

/* The target may be the original, or the filtered picture. */
typedef struct {
  GcfFormat format;
  GcfPlanes original, filtered, target;
  gint grain_x, grain_y; /* the pixels that share chroma: 1, 2 or 4 */
  gfloat feather;
  gboolean invert;
  const GcfBlend *blends;
  const gint *nearby;
  const GcfRegion *regions;
} GcfBlendArguments;

GCF_INLINE gfloat
gcf_larger (gfloat a, gfloat b)
{
  return a > b ? a : b;
}

GCF_INLINE gfloat
gcf_smaller (gfloat a, gfloat b)
{
  return a < b ? a : b;
}

/* From the middle of a span to the nearest centre of a pixel in the grain at @pixel. */
GCF_INLINE gfloat
gcf_grain_offset (gint pixel, gint grain, gint start, gint length)
{
  const gint twice = 2 * ((pixel & -grain) - start) + grain - length;

  return 0.5f * gcf_larger (fabsf ((gfloat) twice) - (gfloat) (grain - 1), (gfloat) (~length & 1));
}

/* Refines @nearest, a guess at the point of an ellipse with the radii @a and @b that is nearest to
 * (@x, @y), by way of the circle of curvature there. It is in units of the radii. */
GCF_INLINE void
gcf_approach_ellipse (gfloat a, gfloat b, gfloat x, gfloat y, gfloat nearest[2])
{
  const gfloat u = nearest[0], v = nearest[1], focus = a * a - b * b;
  const gfloat centre_x = focus / a * u * u * u, centre_y = -focus / b * v * v * v;
  const gfloat radius_x = a * u - centre_x, radius_y = b * v - centre_y;
  const gfloat ray_x = x - centre_x, ray_y = y - centre_y;
  const gfloat along =
      sqrtf (gcf_divide (radius_x * radius_x + radius_y * radius_y, ray_x * ray_x + ray_y * ray_y));
  const gfloat new_u = gcf_clamp ((centre_x + along * ray_x) * (1 / a), 0, 1);
  const gfloat new_v = gcf_clamp ((centre_y + along * ray_y) * (1 / b), 0, 1);
  const gfloat shrink = gcf_divide (1, sqrtf (new_u * new_u + new_v * new_v));

  nearest[0] = new_u * shrink;
  nearest[1] = new_v * shrink;
}

/* Of a point outside it, measured from its centre. */
GCF_INLINE gfloat
gcf_squared_distance_to_ellipse (gfloat a, gfloat b, gfloat x, gfloat y)
{
  gfloat nearest[2] = { (gfloat) (G_SQRT2 / 2), (gfloat) (G_SQRT2 / 2) };

  gcf_approach_ellipse (a, b, x, y, nearest);
  gcf_approach_ellipse (a, b, x, y, nearest);
  gcf_approach_ellipse (a, b, x, y, nearest);
  return (x - a * nearest[0]) * (x - a * nearest[0]) + (y - b * nearest[1]) * (y - b * nearest[1]);
}

/* A member's samples of a cell, row by row, in components of one subsampling. Working on them all
 * in one loop is what lets the host use its widest vectors. */
typedef struct {
  gint across, down; /* halvings */
  gint per_row, count;
  gint columns[GCF_SHARE], rows[GCF_SHARE]; /* of each one's first pixel */
  gfloat weights[GCF_SHARE];                /* at first, squared distances to the nearest region */
} GcfShare;

GCF_INLINE void
gcf_share_init (GcfShare *share, GcfCorner cell, const GcfComponent *component)
{
  const gint across = component->halvings_x, down = component->halvings_y;

  share->across = across;
  share->down = down;
  share->per_row = GCF_CELL / GCF_TEAM_COLUMNS >> across;
  share->count = GCF_TEAM_ROWS > 1 ? GCF_SHARE : GCF_SHARE >> (across + down);
  for (gint i = 0; i < share->count; i++) {
    const gint along = (i * GCF_TEAM_COLUMNS + GCF_TEAM_MEMBER % GCF_TEAM_COLUMNS) << across;

    share->columns[i] = cell.x + (along & (GCF_CELL - 1));
    share->rows[i] = cell.y + ((GCF_TEAM_MEMBER / GCF_TEAM_COLUMNS + along / GCF_CELL) << down);
  }
}

/* From @start to the centre of a sample whose first pixel is @pixel. */
GCF_INLINE gfloat
gcf_centre_from (gint start, gint pixel, gint halvings)
{
  return (gfloat) (pixel - start) + (halvings ? 1.0f : 0.5f);
}

/* Each of these two lowers the squared distances to those from one more region. */

GCF_INLINE void
gcf_measure_box (GcfShare *share, GcfRect box)
{
  for (gint i = 0; i < share->count; i++) {
    const gfloat x = gcf_centre_from (box.x, share->columns[i], share->across);
    const gfloat y = gcf_centre_from (box.y, share->rows[i], share->down);
    const gfloat beside = gcf_larger (gcf_larger (-x, x - (gfloat) box.width), 0);
    const gfloat above = gcf_larger (gcf_larger (-y, y - (gfloat) box.height), 0);

    share->weights[i] = gcf_smaller (beside * beside + above * above, share->weights[i]);
  }
}

GCF_INLINE void
gcf_measure_ellipse (GcfShare *share, GcfRect rect, const GcfBlendArguments *blend)
{
  const gfloat a = 0.5f * (gfloat) rect.width, b = 0.5f * (gfloat) rect.height;
  const gint grain_x = blend->grain_x, grain_y = blend->grain_y;

  for (gint i = 0; i < share->count; i++) {
    const gfloat u = gcf_grain_offset (share->columns[i], grain_x, rect.x, rect.width) * (1 / a);
    const gfloat v = gcf_grain_offset (share->rows[i], grain_y, rect.y, rect.height) * (1 / b);

    share->weights[i] = u * u + v * v <= 1 ? 0 : share->weights[i];
  }
  if (blend->feather == 0)
    return;
  for (gint i = 0; i < share->count; i++) {
    const gfloat x = fabsf (gcf_centre_from (rect.x, share->columns[i], share->across) - a);
    const gfloat y = fabsf (gcf_centre_from (rect.y, share->rows[i], share->down) - b);

    share->weights[i] =
        gcf_smaller (gcf_squared_distance_to_ellipse (a, b, x, y), share->weights[i]);
  }
}

/* Finds the filtered picture's weight in each sample. */
GCF_INLINE void
gcf_share_weigh (GcfShare *share, const GcfBlendArguments *blend, GcfBlend piece)
{
  const gfloat far = 1e12f, slope = blend->feather > 1 / far ? 1 / blend->feather : far;
  const gfloat outside = blend->invert ? 1 : 0, rise = blend->invert ? -1 : 1;

  for (gint i = 0; i < share->count; i++)
    share->weights[i] = far;
  for (gint i = piece.first; i < piece.first + piece.count; i++) {
    const GcfRegion *region = &blend->regions[blend->nearby[i]];

    if (region->ellipse.width > 0)
      gcf_measure_ellipse (share, region->ellipse, blend);
    else
      gcf_measure_box (share, region->box);
  }
  for (gint i = 0; i < share->count; i++) {
    const gfloat t = gcf_larger (1 - sqrtf (share->weights[i]) * slope, 0);

    share->weights[i] = outside + rise * t * t * (3 - 2 * t);
  }
}

/* A cell's first sample of one component, in each picture. */
typedef struct {
  guint8 *target;
  const guint8 *original, *filtered;
  gsize target_stride, original_stride, filtered_stride;
} GcfMixing;

GCF_INLINE GcfMixing
gcf_mixing_of (const GcfBlendArguments *blend, GcfBlend piece, const GcfComponent *component)
{
  const gint across = component->halvings_x, down = component->halvings_y, plane = component->plane;
  const gsize step = component->step, start = (piece.at.x >> across) * step;
  const GcfMixing mixing = {
    gcf_component_row (component, &blend->target, piece.at.y >> down) + start,
    gcf_component_row (component, &blend->original, piece.at.y >> down) + start,
    gcf_component_row (component, &blend->filtered, piece.in_filtered.y >> down) +
        (piece.in_filtered.x >> across) * step,
    blend->target.stride[plane],
    blend->original.stride[plane],
    blend->filtered.stride[plane],
  };

  return mixing;
}

GCF_INLINE guint8
gcf_mix_byte (gfloat original, gfloat filtered, gfloat weight)
{
  return (guint8) (gint) (original + weight * (filtered - original) + 0.5f);
}

GCF_INLINE void
gcf_mix_component (const GcfBlendArguments *blend, GcfBlend piece, const GcfComponent *component,
    const GcfShare *share)
{
  const GcfFormat *format = &blend->format;
  const GcfMixing mixing = gcf_mixing_of (blend, piece, component);

  GCF_FOR_OWN_ROWS (y, 0, gcf_count_samples (piece.height, share->down)) {
    GCF_FOR_OWN_COLUMNS (x, 0, gcf_count_samples (piece.width, share->across)) {
      // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): the piece is within the cell
      const gfloat weight =
          share->weights[y / GCF_TEAM_ROWS * share->per_row + x / GCF_TEAM_COLUMNS];
      const gsize offset = (gsize) x * component->step;
      const guint8 *original = mixing.original + y * mixing.original_stride + offset;
      const guint8 *filtered = mixing.filtered + y * mixing.filtered_stride + offset;
      guint8 *to = mixing.target + y * mixing.target_stride + offset;

      if (format->type == GCF_SAMPLE_U8) {
        *to = gcf_mix_byte (*original, *filtered, weight);
      } else if (weight == 0 || weight == 1) {
        gcf_copy_sample (to, weight == 0 ? original : filtered, gcf_format_sample_bytes (format));
      } else {
        const gfloat before = gcf_code_read (format, original);

        gcf_code_write (format, to, before + weight * (gcf_code_read (format, filtered) - before));
      }
    }
  }
}

/* The same for a whole cell, on the host, in a plane whose @step bytes all have one weight. */
GCF_INLINE void
gcf_mix_plane (GcfMixing mixing, const GcfShare *share, gsize step, gsize per_row)
{
  guint8 original[GCF_SHARE * GCF_MAX_COMPONENTS], filtered[GCF_SHARE * GCF_MAX_COMPONENTS];
  const gsize size = step * per_row, n_rows = share->count / per_row;

  for (gsize y = 0; y < n_rows; y++) {
    memcpy (original + y * size, mixing.original + y * mixing.original_stride, size);
    memcpy (filtered + y * size, mixing.filtered + y * mixing.filtered_stride, size);
  }
  for (gsize i = 0; i < n_rows * per_row; i++) {
    for (gsize byte = 0; byte < step; byte++) {
      const gsize at = i * step + byte;

      // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): those are all of the share
      original[at] = gcf_mix_byte (original[at], filtered[at], share->weights[i]);
    }
  }
  for (gsize y = 0; y < n_rows; y++)
    memcpy (mixing.target + y * mixing.target_stride, original + y * size, size);
}

/* Takes the commonest planes of bytes, each with its constants. Returns FALSE for others. */
GCF_INLINE gboolean
gcf_mix_quickly (const GcfBlendArguments *blend, GcfBlend piece, const GcfComponent *component,
    const GcfShare *share)
{
  const GcfFormat *format = &blend->format;
  const gboolean packs_pairs = format->n_planes == 1 && format->components[1].halvings_x;
  const gint step = component->step;

  if (GCF_TEAM_ROWS > 1 || format->type != GCF_SAMPLE_U8 || packs_pairs || step == 3 ||
      piece.width < GCF_CELL || piece.height < GCF_CELL)
    return FALSE;

  /* The component that comes first in memory takes the others with it. */
  if (component->offset > 0)
    return TRUE;

  const GcfMixing mixing = gcf_mixing_of (blend, piece, component);
  if (share->across && step == 1)
    gcf_mix_plane (mixing, share, 1, GCF_CELL / 2);
  else if (share->across)
    gcf_mix_plane (mixing, share, 2, GCF_CELL / 2);
  else if (step == 1)
    gcf_mix_plane (mixing, share, 1, GCF_CELL);
  else if (step == 2)
    gcf_mix_plane (mixing, share, 2, GCF_CELL);
  else
    gcf_mix_plane (mixing, share, 4, GCF_CELL);
  return TRUE;
}

GCF_INLINE void
gcf_blend_item (const GcfBlendArguments *blend, gint item)
{
  const GcfComponent *components = blend->format.components;
  const GcfBlend piece = blend->blends[item];
  const gboolean filtered = piece.kind == GCF_BLEND_FILTERED;

  if (piece.kind != GCF_BLEND_BOTH) {
    gcf_copy_piece (&blend->format, piece.at, piece.width, piece.height, &blend->target, piece.at,
        filtered ? &blend->filtered : &blend->original, filtered ? piece.in_filtered : piece.at);
    return;
  }

  /* Components of one subsampling share their weights. */
  for (gint halved = 0; halved <= components[1].halvings_x; halved++) {
    GcfShare share;

    gcf_share_init (&share, piece.at, &components[halved]);
    gcf_share_weigh (&share, blend, piece);
    for (gint i = 0; i < gcf_format_n_components (&blend->format); i++) {
      if (components[i].halvings_x == halved &&
          !gcf_mix_quickly (blend, piece, &components[i], &share))
        gcf_mix_component (blend, piece, &components[i], &share);
    }
  }
}
