/* Puts back the samples that lie in runs of equal ones. Those have no noise: they
 * are bars, clipped areas, text or graphics, whose edges the filter would blur. */
#pragma once

#include "lib/device/workgroup.h"
#include "lib/jobs/denoise/private.h"

#define RUN_REACH 4

/* 1 if the next RUN_REACH samples that way are equal to this one, and else 0. */
GCF_INLINE gint
starts_run (const gfloat *sample, gssize step)
{
  return (sample[step] == *sample) & (sample[2 * step] == *sample) & (sample[3 * step] == *sample) &
      (sample[4 * step] == *sample);
}

/* It takes runs in two directions, since clipped noise has many in one. */
GCF_INLINE void
keep_if_flat (const gfloat *seen, gfloat *clean, gssize left, gssize right, gssize up, gssize down)
{
  const gfloat sample = *seen;

  /* A device spares itself most of the loads. */
  if (GCF_IS_DEVICE &&
      (seen[RUN_REACH * left] == sample) + (seen[RUN_REACH * right] == sample) +
              (seen[RUN_REACH * up] == sample) + (seen[RUN_REACH * down] == sample) <
          2)
    return;

  const gfloat filtered = *clean;
  const gint n_runs = starts_run (seen, left) + starts_run (seen, right) + starts_run (seen, up) +
      starts_run (seen, down);

  *clean = n_runs >= 2 ? sample : filtered;
}

/* Near an edge, the run away from it stands in for the one toward it. */
GCF_INLINE void
gcf_keep_flat_item (const GcfDenoiseArguments *arguments, gint y)
{
  const GcfRaster *seen = gcf_denoise_raster (arguments, &arguments->now.seen, 0);
  gint colour = 0;

  for (; y >= seen->height; colour++)
    y -= seen++->height;
  if (MIN (seen->width, seen->height) < 2 * RUN_REACH)
    return;

  const gfloat *row = gcf_raster_row (seen, y);
  gfloat *clean = gcf_raster_row (gcf_denoise_raster (arguments, &arguments->clean, colour), y);
  const gssize up = y >= RUN_REACH ? -seen->pitch : seen->pitch;
  const gssize down = y < seen->height - RUN_REACH ? seen->pitch : -seen->pitch;
  const gint end = seen->width - RUN_REACH;

  GCF_IN_ANY_ORDER
  GCF_FOR_OWN_INDICES (x, RUN_REACH, end)
    keep_if_flat (row + x, clean + x, -1, 1, up, down);
  GCF_FOR_OWN_INDICES (i, 0, 2 * RUN_REACH) {
    const gint x = i < RUN_REACH ? i : end + i - RUN_REACH, inward = i < RUN_REACH ? 1 : -1;

    keep_if_flat (row + x, clean + x, inward, inward, up, down);
  }
}
