/* A channel on its way to and from the periodic grid that it is restored on. The grid starts with
 * the part of the scene that was seen, and goes on with the part past the frame's edges. */
#pragma once

#include "lib/device/function.h"

#include <float.h>

/* One axis. What was not seen starts as a ramp from the last sample round to the first. */
typedef struct {
  gint seen, length;
  gint turn;   /* where samples begin to stand before the first one, and not after the last */
  gfloat rise; /* of the first sample's share, from one position to the next */
} GcfGridAxis;

typedef struct {
  gint grid, channel; /* their places among the rasters */
  GcfGridAxis x, y;
  gfloat dark;  /* is taken off on the way in */
  gfloat least; /* of any value on the grid */
  gfloat scale; /* on the way out */
} GcfGridArguments;

GCF_INLINE gfloat
gcf_grid_ramp (const GcfGridAxis *axis, gint position, gfloat last, gfloat first)
{
  const gfloat after = (gfloat) (position + 1 - axis->seen) * axis->rise;
  const gfloat before = 1 - (gfloat) (axis->length - position) * axis->rise;

  return last + (position < axis->turn ? after : before) * (first - last);
}

GCF_INLINE gfloat
gcf_grid_admit (const GcfGridArguments *grid, gfloat value)
{
  return gcf_clamp (value - grid->dark, grid->least, FLT_MAX);
}

GCF_INLINE gfloat
gcf_grid_extend_row (const GcfGridArguments *grid, const gfloat *row, gint x)
{
  const gfloat ramp = gcf_grid_ramp (
      &grid->x, x, gcf_grid_admit (grid, row[grid->x.seen - 1]), gcf_grid_admit (grid, row[0]));

  return x < grid->x.seen ? gcf_grid_admit (grid, row[x]) : ramp;
}

GCF_INLINE void
gcf_to_grid_at (const GcfRaster *rasters, const GcfGridArguments *grid, gint x, gint y)
{
  const GcfRaster *channel = rasters + grid->channel;
  gfloat value = gcf_grid_extend_row (grid, gcf_raster_row (channel, MIN (y, grid->y.seen - 1)), x);

  if (y >= grid->y.seen)
    value = gcf_grid_ramp (&grid->y, y, value, gcf_grid_extend_row (grid, channel->data, x));
  gcf_raster_row (rasters + grid->grid, y)[x] = value;
}

/* A value that has stayed near the least was only ever black. */
GCF_INLINE void
gcf_from_grid_at (const GcfRaster *rasters, const GcfGridArguments *grid, gint x, gint y)
{
  const gfloat value = gcf_raster_row (rasters + grid->grid, y)[x];

  gcf_raster_row (rasters + grid->channel, y)[x] =
      value < 2 * grid->least ? 0 : value * grid->scale;
}

typedef struct {
  gint channel;
  gfloat dark;
} GcfDarkenArguments;

/* For a frame that needs no grid. The rasters are its channels. */
GCF_INLINE void
gcf_darken_at (const GcfRaster *rasters, const GcfDarkenArguments *darken, gint x, gint y)
{
  gcf_raster_row (rasters + darken->channel, y)[x] -= darken->dark;
}

extern const GcfFunction gcf_to_grid_function, gcf_from_grid_function, gcf_darken_function;
