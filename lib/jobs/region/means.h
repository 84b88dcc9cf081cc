/* The workgroup functions that replace swatches of a picture by their means. Sums of whole codes
 * are exact, so nothing of a swatch but its mean can reach the result. */
#pragma once

#include "lib/jobs/region/move.h"

/* The most pixels along each side of a block that one workgroup sums. */
#define GCF_SUM_SIDE 64

typedef struct {
  GcfRect rect;      /* inside the picture, and on whole chroma samples but at its edge */
  gint first, count; /* its blocks; none if later swatches hide it */
} GcfSwatch;

typedef struct {
  GcfRect rect;      /* on whole chroma samples but at the picture's edge */
  gint first, count; /* the entries of `layers` that name its swatches, the uppermost last */
} GcfCoat;

/* Each function takes one of the first three lists. */
typedef struct {
  GcfImage sums;  /* a buffer with a double for each component of each block */
  GcfImage means; /* one with a word for each of each swatch, as samples are stored */
  GcfFormat format;
  GcfPlanes picture;
  const GcfRect *blocks;
  const GcfSwatch *swatches;
  const GcfCoat *coats;
  const gint *layers;
} GcfConcealArguments;

#define GCF_ENTRY(Type, buffer, index, component) \
  ((Type *) (buffer).rasters->data)[(gsize) (index) *GCF_MAX_COMPONENTS + (component)]

GCF_INLINE GcfRect
gcf_rect_in_samples (GcfRect rect, const GcfComponent *component)
{
  const gint across = component->halvings_x, down = component->halvings_y;
  const GcfRect samples = { rect.x >> across, rect.y >> down,
    gcf_count_samples (rect.width, across), gcf_count_samples (rect.height, down) };

  return samples;
}

/* This thread's share. */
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
    const gdouble sum = gcf_workgroup_sum (
        gcf_sum_codes (conceal, component, gcf_rect_in_samples (conceal->blocks[item], component)));

    if (GCF_LOCAL_ID == 0)
      GCF_ENTRY (gdouble, conceal->sums, item, i) = sum;
  }
}

GCF_INLINE void
gcf_mean_item (const GcfConcealArguments *conceal, gint item)
{
  const GcfSwatch swatch = conceal->swatches[item];

  for (gint i = 0; swatch.count > 0 && i < gcf_format_n_components (&conceal->format); i++) {
    const GcfRect samples = gcf_rect_in_samples (swatch.rect, &conceal->format.components[i]);
    gdouble sum = 0;

    GCF_FOR_OWN_INDICES (block, swatch.first, swatch.first + swatch.count)
      sum += GCF_ENTRY (gdouble, conceal->sums, block, i);
    sum = gcf_workgroup_sum (sum);
    if (GCF_LOCAL_ID == 0) {
      gcf_code_write (&conceal->format, (guint8 *) &GCF_ENTRY (guint32, conceal->means, item, i),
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
    const gint swatch = conceal->layers[layer];
    const GcfRect part = gcf_rect_intersect (coat.rect, conceal->swatches[swatch].rect);

    for (gint i = 0; i < gcf_format_n_components (&conceal->format); i++) {
      const GcfComponent *component = &conceal->format.components[i];
      const GcfRect rect = gcf_rect_in_samples (part, component);
      const guint32 mean = GCF_ENTRY (guint32, conceal->means, swatch, i);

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

extern const GcfFunction gcf_sum_function, gcf_mean_function, gcf_paint_function;
