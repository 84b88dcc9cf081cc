/* Images: float planes in a back end's memory. Plain values that own nothing. */
#pragma once

#include "lib/pixel/layout.h"

/* One plane. Its value at (x, y) is scale * data[y * pitch + x]: leaving an inverse transform's
 * scale to its reader saves a pass. */
typedef struct {
  gfloat *data;
  gint width, height, pitch;
  gfloat scale;
  gfloat outside; /* the value past its edges under GCF_BORDER_CONSTANT */
} GcfRaster;

/* A raster for each channel of some layout. */
typedef struct {
  GcfBorder border;
  gint n_rasters;
  GcfRaster rasters[GCF_MAX_CHANNELS];
} GcfImage;

/* The pitch of an image that is made at a frame's size is a multiple of this, so the pass that
 * fills it may write whole vectors at the end of a row. */
#define GCF_PITCH_MULTIPLE 32

/* The side of a cell. Pixels that are moved by whole cells keep the phase of their chroma, fields
 * and dither. */
#define GCF_CELL 16

GCF_INLINE gfloat *
gcf_raster_row (const GcfRaster *raster, gint y)
{
  return raster->data + (gsize) y * raster->pitch;
}

GCF_INLINE gfloat
gcf_raster_at (const GcfRaster *raster, gint x, gint y)
{
  return raster->scale * gcf_raster_row (raster, y)[x];
}
