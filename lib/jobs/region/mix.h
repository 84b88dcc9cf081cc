/* Mixing a cell of two pictures by the weights of its samples, as they are stored. */
#pragma once

#include "lib/jobs/region/weights.h"

/* Where a cell is in a picture. */
typedef struct {
  const GcfPlanes *planes;
  GcfCorner corner;
} GcfPlace;

typedef struct {
  const GcfFormat *format;
  GcfPlace target, original, filtered;
  gint width, height;
} GcfMixing;

/* The cell's rows in one plane of one picture. */
typedef struct {
  guint8 *first;
  gsize stride;
} GcfCellRows;

GCF_INLINE GcfCellRows
gcf_cell_rows (GcfPlace place, const GcfComponent *component)
{
  const gsize stride = place.planes->stride[component->plane];
  const GcfCellRows rows = { place.planes->data[component->plane] +
        (place.corner.y >> component->halvings_y) * stride +
        (gsize) (place.corner.x >> component->halvings_x) * component->step,
    stride };

  return rows;
}

GCF_INLINE gint
gcf_mix_codes (gint original, gint filtered, gfloat weight)
{
  return (gint) ((gfloat) original + weight * (gfloat) (filtered - original) + 0.5f);
}

/* Takes any component, a sample at a time. */
GCF_INLINE void
gcf_mix_component (const GcfMixing *mixing, const GcfComponent *component, const GcfShare *share)
{
  const GcfFormat *format = mixing->format;
  const GcfCellRows target = gcf_cell_rows (mixing->target, component);
  const GcfCellRows originals = gcf_cell_rows (mixing->original, component);
  const GcfCellRows results = gcf_cell_rows (mixing->filtered, component);
  gfloat weights[GCF_SHARE]; /* a copy, since the device cannot index its registers */

  GCF_FOR_SHARE (i, share)
    weights[i] = share->weights[i];
  GCF_FOR_OWN_ROWS (y, 0, gcf_count_samples (mixing->height, share->down)) {
    for (gint x = 0; x < gcf_count_samples (mixing->width, share->across); x++) {
      const gfloat weight = weights[y / GCF_WORKGROUP_ROWS * share->per_row + x];
      const gsize offset = (gsize) x * component->step + component->offset;
      const guint8 *original = originals.first + y * originals.stride + offset;
      const guint8 *filtered = results.first + y * results.stride + offset;
      guint8 *to = target.first + y * target.stride + offset;

      if (format->type == GCF_SAMPLE_U8) {
        *to = (guint8) gcf_mix_codes (*original, *filtered, weight);
      } else if (weight == 0 || weight == 1) {
        gcf_copy_sample (to, weight == 0 ? original : filtered, gcf_format_sample_bytes (format));
      } else {
        const gfloat before = gcf_code_read (format, original);

        gcf_code_write (format, to, before + weight * (gcf_code_read (format, filtered) - before));
      }
    }
  }
}

#define GCF_MOST_MIXED_STEP 4

/* A thread's share of a plane. */
typedef union {
  guint8 bytes[GCF_SHARE * GCF_MOST_MIXED_STEP];
  guint16 words[GCF_SHARE * GCF_MOST_MIXED_STEP / 2];
  guint64 eights[GCF_SHARE * GCF_MOST_MIXED_STEP / 8];
} GcfStoredShare;

GCF_INLINE void
gcf_copy_eights (guint8 *to, const guint8 *from, gsize size)
{
#ifdef __CUDA_ARCH__
  GCF_FOR_UP_TO (i, size / 8, sizeof (GcfStoredShare) / 8)
    ((guint64 *) to)[i] = ((const guint64 *) from)[i];
#else
  memcpy (to, from, size);
#endif
}

/* Takes a whole cell of the plane of @component, in which each position has @step bytes in samples
 * of @size. Both are constants. */
GCF_INLINE void
gcf_mix_plane (const GcfMixing *mixing, const GcfComponent *component, const GcfShare *share,
    gint size, gint step)
{
  const GcfCellRows target = gcf_cell_rows (mixing->target, component);
  const GcfCellRows originals = gcf_cell_rows (mixing->original, component);
  const GcfCellRows results = gcf_cell_rows (mixing->filtered, component);
  const gint shift = mixing->format->shift, mask = mixing->format->max_code;
  const gsize row_bytes = (gsize) step * share->per_row;
  const gsize n_rows = GCF_IS_DEVICE ? 1 : GCF_CELL >> share->down;
  const gsize top = GCF_LOCAL_ID / GCF_WORKGROUP_COLUMNS;
  GcfStoredShare mixed, filtered;

  for (gsize y = 0; y < n_rows; y++) {
    gcf_copy_eights (
        mixed.bytes + y * row_bytes, originals.first + (top + y) * originals.stride, row_bytes);
    gcf_copy_eights (
        filtered.bytes + y * row_bytes, results.first + (top + y) * results.stride, row_bytes);
  }
  GCF_FOR_SHARE (i, share) {
    const gfloat weight = share->weights[i];

    GCF_UNROLLED
    for (gint part = 0; part < step / size; part++) {
      const gint at = i * (step / size) + part;

      if (size == 1) {
        mixed.bytes[at] = (guint8) gcf_mix_codes (mixed.bytes[at], filtered.bytes[at], weight);
      } else {
        const gint code = gcf_mix_codes (
            mixed.words[at] >> shift & mask, filtered.words[at] >> shift & mask, weight);

        mixed.words[at] = weight == 0 ? mixed.words[at] : (guint16) (code << shift);
      }
    }
  }
  for (gsize y = 0; y < n_rows; y++)
    gcf_copy_eights (
        target.first + (top + y) * target.stride, mixed.bytes + y * row_bytes, row_bytes);
}

GCF_INLINE gboolean
gcf_can_load_eights (GcfPlace place, gint plane)
{
  return !GCF_IS_DEVICE ||
      ((guintptr) place.planes->data[plane] | place.planes->stride[plane]) % 8 == 0;
}

GCF_INLINE gboolean
gcf_can_mix_plane (const GcfMixing *mixing, const GcfComponent *component)
{
  const GcfFormat *format = mixing->format;
  const gboolean packs_pairs = format->n_planes == 1 && format->components[1].halvings_x;

  return (format->type == GCF_SAMPLE_U8 || format->type == GCF_SAMPLE_U16) && !packs_pairs &&
      component->step <= GCF_MOST_MIXED_STEP && mixing->width == GCF_CELL &&
      mixing->height == GCF_CELL && gcf_can_load_eights (mixing->target, component->plane) &&
      gcf_can_load_eights (mixing->original, component->plane) &&
      gcf_can_load_eights (mixing->filtered, component->plane);
}

/* Mixes all the components that have the subsampling of @share. */
GCF_INLINE void
gcf_mix_share (const GcfMixing *mixing, const GcfShare *share)
{
  const gboolean bytes = mixing->format->type == GCF_SAMPLE_U8;

  for (gint i = 0; i < gcf_format_n_components (mixing->format); i++) {
    const GcfComponent *component = &mixing->format->components[i];
    const gint step = component->step;

    if (component->halvings_x != share->across)
      continue;
    if (!gcf_can_mix_plane (mixing, component))
      gcf_mix_component (mixing, component, share);
    else if (component->offset > 0) /* the one that comes first in memory takes it along */
      continue;
    else if (step == 1)
      gcf_mix_plane (mixing, component, share, 1, 1);
    else if (step == 2 && bytes)
      gcf_mix_plane (mixing, component, share, 1, 2);
    else if (step == 2)
      gcf_mix_plane (mixing, component, share, 2, 2);
    else if (step == 3)
      gcf_mix_plane (mixing, component, share, 1, 3);
    else if (bytes)
      gcf_mix_plane (mixing, component, share, 1, 4);
    else
      gcf_mix_plane (mixing, component, share, 2, 4);
  }
}
