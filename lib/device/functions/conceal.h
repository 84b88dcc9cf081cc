/* The team functions that replace tiles of a picture by their means. Sums of whole codes are exact,
 * so nothing of a tile but its mean can reach the result. */
#pragma once

#include "lib/device/functions/move.h"

/* The most pixels along each side of a block that one team sums. */
#define GCF_SUM_SIDE 64

typedef struct {
  GcfRect rect;      /* inside the picture, and on whole chroma samples but at its edge */
  gint first, count; /* its blocks; none if later tiles hide it */
} GcfTile;

typedef struct {
  GcfRect rect;      /* on whole chroma samples but at the picture's edge */
  gint first, count; /* the entries of `layers` that name its tiles, the uppermost last */
} GcfCoat;

/* Each function takes one of the first three lists. */
typedef struct {
  GcfFormat format;
  GcfPlanes picture;
  const GcfRect *blocks;
  const GcfTile *tiles;
  const GcfCoat *coats;
  const gint *layers;
  gdouble (*sums)[GCF_MAX_COMPONENTS];  /* of each block */
  guint32 (*means)[GCF_MAX_COMPONENTS]; /* of each tile, as samples are stored */
} GcfConcealArguments;

GCF_INLINE GcfRect
gcf_rect_in_samples (GcfRect rect, const GcfComponent *component)
{
  const gint across = component->halvings_x, down = component->halvings_y;
  const GcfRect samples = { rect.x >> across, rect.y >> down,
    gcf_count_samples (rect.width, across), gcf_count_samples (rect.height, down) };

  return samples;
}

/* This member's share. */
GCF_INLINE gdouble
gcf_sum_codes (const GcfConcealArguments *conceal, const GcfComponent *component, GcfRect rect)
{
  const gsize step = component->step;
  gdouble sum = 0;
  guint bytes = 0;

  GCF_FOR_OWN_ROWS (y, rect.y, rect.y + rect.height) {
    const guint8 *row = gcf_component_row (component, &conceal->picture, y) + rect.x * step;

    if (step == 1) {
      GCF_FOR_OWN_COLUMNS (x, 0, rect.width)
        bytes += row[x];
    } else if (conceal->format.type == GCF_SAMPLE_U8) {
      GCF_FOR_OWN_COLUMNS (x, 0, rect.width)
        bytes += row[x * step];
    } else {
      GCF_FOR_OWN_COLUMNS (x, 0, rect.width)
        sum += gcf_code_read (&conceal->format, row + x * step);
    }
  }
  return sum + bytes;
}

GCF_INLINE void
gcf_sum_item (const GcfConcealArguments *conceal, gint item)
{
  for (gint i = 0; i < gcf_format_n_components (&conceal->format); i++) {
    const GcfComponent *component = &conceal->format.components[i];
    const gdouble sum = gcf_team_sum (
        gcf_sum_codes (conceal, component, gcf_rect_in_samples (conceal->blocks[item], component)));

    if (GCF_TEAM_MEMBER == 0)
      conceal->sums[item][i] = sum;
  }
}

GCF_INLINE void
gcf_mean_item (const GcfConcealArguments *conceal, gint item)
{
  const GcfTile tile = conceal->tiles[item];

  for (gint i = 0; tile.count > 0 && i < gcf_format_n_components (&conceal->format); i++) {
    const GcfRect samples = gcf_rect_in_samples (tile.rect, &conceal->format.components[i]);
    gdouble sum = 0;

    GCF_FOR_OWN_INDICES (block, tile.first, tile.first + tile.count)
      sum += conceal->sums[block][i];
    sum = gcf_team_sum (sum);
    if (GCF_TEAM_MEMBER == 0) {
      gcf_code_write (&conceal->format, (guint8 *) &conceal->means[item][i],
          (gfloat) (sum / (samples.width * samples.height)));
    }
  }
}

GCF_INLINE void
gcf_fill_row (guint8 *row, gsize step, gint size, gint first, gint end, guint32 sample)
{
  GCF_FOR_OWN_COLUMNS (x, first, end)
    gcf_copy_sample (row + x * step, (const guint8 *) &sample, size);
}

GCF_INLINE void
gcf_paint_item (const GcfConcealArguments *conceal, gint item)
{
  const gint size = gcf_format_sample_bytes (&conceal->format);
  const GcfCoat coat = conceal->coats[item];

  for (gint layer = coat.first; layer < coat.first + coat.count; layer++) {
    const gint tile = conceal->layers[layer];
    const GcfRect part = gcf_rect_intersect (coat.rect, conceal->tiles[tile].rect);

    for (gint i = 0; i < gcf_format_n_components (&conceal->format); i++) {
      const GcfComponent *component = &conceal->format.components[i];
      const GcfRect rect = gcf_rect_in_samples (part, component);
      const guint32 mean = conceal->means[tile][i];

      GCF_FOR_OWN_ROWS (y, rect.y, rect.y + rect.height) {
        guint8 *row = gcf_component_row (component, &conceal->picture, y);

        if (component->step == 1)
          gcf_fill_row (row, 1, 1, rect.x, rect.x + rect.width, mean);
        else
          gcf_fill_row (row, component->step, size, rect.x, rect.x + rect.width, mean);
      }
    }
  }
}
