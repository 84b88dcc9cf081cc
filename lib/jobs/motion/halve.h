/* One level of a pyramid: [1 3 3 1] / 8 each way, the quadratic B-spline, at every other sample.
 * An item is a row of the smaller picture. */
#pragma once

#include "lib/device/workgroup.h"

typedef struct {
  GcfImage large, small;
  gint channel; /* of the first */
} GcfHalveArguments;

extern const GcfFunction gcf_halve_function;

GCF_INLINE gfloat
gcf_halve_column (const gfloat *const *rows, gint x)
{
  return rows[0][x] + rows[3][x] + 3 * (rows[1][x] + rows[2][x]);
}

GCF_INLINE gfloat
gcf_halve_square (const gfloat *const *rows, gint x0, gint x1, gint x2, gint x3)
{
  return (gcf_halve_column (rows, x0) + gcf_halve_column (rows, x3) +
             3 * (gcf_halve_column (rows, x1) + gcf_halve_column (rows, x2))) /
      64;
}

GCF_INLINE void
gcf_halve_item (const GcfHalveArguments *arguments, gint y)
{
  const GcfRaster *large = &arguments->large.rasters[arguments->channel];
  const gint last = arguments->small.rasters->width - 1, edge = large->width - 1;
  gfloat *halved = gcf_raster_row (arguments->small.rasters, y);
  const gfloat *rows[4];

  for (gint i = 0; i < 4; i++)
    rows[i] = gcf_raster_row (large, CLAMP (2 * y - 1 + i, 0, large->height - 1));
  GCF_IN_ANY_ORDER
  GCF_FOR_OWN_INDICES (x, 1, last)
    halved[x] = gcf_halve_square (rows, 2 * x - 1, 2 * x, 2 * x + 1, 2 * x + 2);
  GCF_FOR_OWN_INDICES (end, 0, MIN (last + 1, 2)) {
    const gint at = end * last, x = 2 * at;

    halved[at] = gcf_halve_square (rows, MAX (x - 1, 0), x, MIN (x + 1, edge), MIN (x + 2, edge));
  }
}
