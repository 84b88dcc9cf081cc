/* The workgroup functions that blend a filtered picture into the original, in and around regions.
 * Their items are the blocks of the frame, row by row. */
#pragma once

#include "lib/jobs/region/stencil.h"

typedef struct {
  GcfFormat format;
  GcfPlanes original, filtered, target; /* the last may be the first */
  GcfRegions regions;

  /* For each region, from its place in the frame to that in the filtered picture; or NULL. */
  const GcfCorner *shifts;

  gint block_width, block_height; /* whole strips across, and one down */
  gboolean invert;
  gboolean has_original; /* the target needs no copy of that */
  gboolean coarse;       /* a strip that any region reaches counts as inside it */
} GcfBlendArguments;

GCF_INLINE gint
gcf_blend_count_across (const GcfBlendArguments *blend)
{
  return divide_up (blend->format.width, blend->block_width);
}

GCF_INLINE gint
gcf_blend_count_items (const GcfBlendArguments *blend)
{
  return gcf_blend_count_across (blend) * divide_up (blend->format.height, blend->block_height);
}

/* A part of the frame that is all inside @region or, if that is -1, all outside. */
typedef struct {
  GcfRect rect;
  gint region;
} GcfPlainPart;

GCF_INLINE GcfPlace
gcf_place_of (const GcfPlanes *planes, GcfRect rect)
{
  const GcfPlace place = { planes, { (gint16) rect.x, (gint16) rect.y } };

  return place;
}

/* Where @rect, which @region reaches, is in the filtered picture. */
GCF_INLINE GcfPlace
gcf_blend_find_filtered (const GcfBlendArguments *blend, GcfRect rect, gint region)
{
  if (blend->shifts) {
    rect.x += blend->shifts[region].x;
    rect.y += blend->shifts[region].y;
  }
  return gcf_place_of (&blend->filtered, rect);
}

/* What @part is a copy of. It has no planes if the target holds that already. */
GCF_INLINE GcfPlace
gcf_blend_find_source (const GcfBlendArguments *blend, GcfPlainPart part)
{
  const gboolean filtered = (part.region >= 0) != blend->invert;

  if (!filtered && blend->has_original)
    return gcf_place_of (NULL, part.rect);
  return filtered ? gcf_blend_find_filtered (blend, part.rect, part.region)
                  : gcf_place_of (&blend->original, part.rect);
}

/* Copies @pending, unless @next only makes it longer, since the host copies long rows faster. */
GCF_INLINE void
gcf_blend_queue_copy (const GcfBlendArguments *blend, GcfPlainPart *pending, GcfPlainPart next)
{
  const GcfRect rect = pending->rect;

  if (!blend->shifts)
    next.region = MIN (next.region, 0);
  if (next.region == pending->region && next.rect.x == rect.x + rect.width) {
    pending->rect.width += next.rect.width;
    return;
  }
  if (rect.width > 0) {
    const GcfPlace from = gcf_blend_find_source (blend, *pending);
    const GcfCorner to = gcf_place_of (NULL, rect).corner;

    if (from.planes)
      gcf_copy_piece (&blend->format, to, rect.width, rect.height, &blend->target, to, from.planes,
          from.corner);
  }
  *pending = next;
}

GCF_INLINE void
gcf_blend_cell (const GcfBlendArguments *blend, const GcfCell *cell, GcfPlainPart *pending)
{
  const GcfComponent *chroma = &blend->format.components[1];
  const GcfPlainPart plain = { cell->rect, cell->region };
  GcfMixing mixing = { &blend->format, gcf_place_of (&blend->target, cell->rect),
    gcf_place_of (&blend->original, cell->rect), gcf_place_of (NULL, cell->rect), cell->rect.width,
    cell->rect.height };
  GcfShare share;

  if (cell->region >= 0 && !cell->inside) {
    mixing.filtered = gcf_blend_find_filtered (blend, cell->rect, cell->region);
  } else if (!GCF_IS_DEVICE) {
    gcf_blend_queue_copy (blend, pending, plain);
    return;
  } else {
    /* Threads with neighbouring cells keep in step, so this one mixes its source with itself. */
    mixing.original = mixing.filtered = gcf_blend_find_source (blend, plain);
    if (!mixing.original.planes)
      return;
  }

  gcf_share_weigh (&share, &blend->regions, cell, blend->invert, 0, 0);
  gcf_mix_share (&mixing, &share);
  if (chroma->halvings_x && GCF_LOCAL_ID / GCF_WORKGROUP_COLUMNS < GCF_CELL >> chroma->halvings_y) {
    gcf_share_weigh (&share, &blend->regions, cell, blend->invert, 1, chroma->halvings_y);
    gcf_mix_share (&mixing, &share);
  }
}

GCF_INLINE void
gcf_blend_boxes (const GcfBlendArguments *blend, const GcfCullList *list, GcfRect strip)
{
  const GcfMixing mixing = { &blend->format, gcf_place_of (&blend->target, strip),
    gcf_place_of (blend->invert ? &blend->filtered : &blend->original, strip),
    gcf_place_of (blend->invert ? &blend->original : &blend->filtered, strip), strip.width,
    strip.height };

  gcf_stencil_strip (&mixing, &blend->regions, gcf_cull_list_candidates (list, &blend->regions));
}

GCF_INLINE void
gcf_blend_strip (const GcfBlendArguments *blend, const GcfCullList *list, GcfRect strip,
    gboolean by_stencil, GcfPlainPart *pending)
{
  if (gcf_cull_list_is_settled (list) || blend->coarse) {
    const GcfPlainPart plain = { strip, list->count > 0 ? MAX (list->holder, 0) : -1 };

    gcf_blend_queue_copy (blend, pending, plain);
    return;
  }
  if (by_stencil) {
    gcf_blend_boxes (blend, list, strip);
    return;
  }
  GCF_FOR_OWN_COLUMNS (column, 0, (strip.width + GCF_CELL - 1) / GCF_CELL) {
    const GcfRect whole = { strip.x + column * GCF_CELL, strip.y, GCF_CELL, GCF_CELL };
    const GcfCell cell = gcf_cell_survey (&blend->regions,
        gcf_cull_list_candidates (list, &blend->regions), gcf_rect_intersect (whole, strip));

    gcf_blend_cell (blend, &cell, pending);
  }
}

/* @by_stencil is a constant once inlined. */
GCF_INLINE void
gcf_blend_block (const GcfBlendArguments *blend, gint item, gboolean by_stencil)
{
  GCF_SHARED GcfCullList in_block, in_strip;
  const GcfRegions *regions = &blend->regions;
  const gint n_across = gcf_blend_count_across (blend);
  const GcfRect frame = { 0, 0, blend->format.width, blend->format.height };
  const GcfRect whole = { item % n_across * blend->block_width,
    item / n_across * blend->block_height, blend->block_width, blend->block_height };
  const GcfRect block = gcf_rect_intersect (whole, frame);
  const GcfPlainPart nothing = { { 0, block.y, 0, block.height }, -1 };
  GcfPlainPart pending = nothing;

  gcf_cull (&in_block, regions, gcf_cull_list_candidates (NULL, regions), block);

  const gboolean at_once = gcf_cull_list_is_settled (&in_block) || block.width <= GCF_STRIP_WIDTH;
  const gint width = at_once ? block.width : GCF_STRIP_WIDTH;

  for (gint x = block.x; x < block.x + block.width; x += width) {
    const GcfRect strip = { x, block.y, MIN (width, block.x + block.width - x), block.height };

    if (!at_once)
      gcf_cull (&in_strip, regions, gcf_cull_list_candidates (&in_block, regions), strip);
    gcf_blend_strip (blend, at_once ? &in_block : &in_strip, strip, by_stencil, &pending);
  }
  gcf_blend_queue_copy (blend, &pending, nothing);
}

GCF_INLINE void
gcf_blend_item (const GcfBlendArguments *blend, gint item)
{
  gcf_blend_block (blend, item, FALSE);
}

/* The same, only for rectangles with no feather and no shifts. */
GCF_INLINE void
gcf_stencil_item (const GcfBlendArguments *blend, gint item)
{
  gcf_blend_block (blend, item, TRUE);
}

extern const GcfFunction gcf_blend_function, gcf_stencil_function;
