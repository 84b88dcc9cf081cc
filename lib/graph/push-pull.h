/* Gives the holes of a frame the colours around them, by pulling its visible colours up a pyramid
 * and pushing them down again. A level has a raster for each of three colours, in codes, and then
 * one for how many opaque pixels they are the mean of. */
#pragma once

#include "lib/device/function.h"
#include "lib/pixel/sample.h"

#include <float.h>

/* From one level to the next, along each axis. */
#define GCF_FILL_STEP 4

#define GCF_FILL_WEIGHT 3
#define GCF_FILL_RASTERS 4

/* Formats that may have holes are not subsampled. */
typedef struct {
  GcfFormat format;
  GcfPlanes planes;
} GcfFillArguments;

typedef struct {
  gfloat colours[3], weight;
} GcfFillSum;

/* A colour without weight may be anything, even NaN. */
GCF_INLINE void
gcf_fill_add (GcfFillSum *sum, const gfloat colours[3], gfloat weight)
{
  for (gint i = 0; i < 3; i++)
    sum->colours[i] += weight > 0 ? weight * colours[i] : 0;
  sum->weight += weight;
}

GCF_INLINE void
gcf_fill_store (const GcfRaster *level, gint x, gint y, GcfFillSum sum)
{
  for (gint i = 0; i < 3; i++)
    gcf_raster_row (level + i, y)[x] = sum.weight > 0 ? sum.colours[i] / sum.weight : 0;
  gcf_raster_row (level + GCF_FILL_WEIGHT, y)[x] = sum.weight;
}

GCF_INLINE guint8 *
gcf_fill_address (const GcfFillArguments *fill, gint component, gint x, gint y)
{
  const GcfComponent *where = &fill->format.components[component];

  return gcf_component_row (where, &fill->planes, y) + (gsize) x * where->step;
}

/* @bytes is a constant once this is inlined, which spares the usual formats every test. */
GCF_INLINE gfloat
gcf_fill_read (const GcfFillArguments *fill, gboolean bytes, gint component, gint x, gint y)
{
  const guint8 *address = gcf_fill_address (fill, component, x, y);

  return bytes ? (gfloat) *address : gcf_code_read (&fill->format, address);
}

/* Gives a pixel's @colours, and returns how much they show, from 0 to 1. */
GCF_INLINE gfloat
gcf_fill_read_pixel (
    const GcfFillArguments *fill, gboolean bytes, gint x, gint y, gfloat colours[3])
{
  const gint last = bytes ? 2 : gcf_format_n_colours (&fill->format) - 1;

  for (gint i = 0; i < 3; i++)
    colours[i] = gcf_fill_read (fill, bytes, MIN (i, last), x, y);
  if (bytes || fill->format.extra == GCF_EXTRA_ALPHA)
    return gcf_fill_read (fill, bytes, GCF_COMPONENT_EXTRA, x, y) / (gfloat) fill->format.max_code;
  return fabsf (colours[0]) <= FLT_MAX && fabsf (colours[1]) <= FLT_MAX &&
          fabsf (colours[2]) <= FLT_MAX
      ? 1
      : 0;
}

/* The positions of a finer level of @width and @height that (@x, @y) stands for. */
GCF_INLINE GcfRect
gcf_fill_block (gint x, gint y, gint width, gint height)
{
  const GcfRect block = { x * GCF_FILL_STEP, y * GCF_FILL_STEP,
    MIN (GCF_FILL_STEP, width - x * GCF_FILL_STEP),
    MIN (GCF_FILL_STEP, height - y * GCF_FILL_STEP) };

  return block;
}

GCF_INLINE GcfFillSum
gcf_fill_sum_pixels (const GcfFillArguments *fill, gboolean bytes, GcfRect block)
{
  GcfFillSum sum = { { 0 }, 0 };
  gfloat colours[3];

  for (gint y = block.y; y < block.y + block.height; y++) {
    for (gint x = block.x; x < block.x + block.width; x++)
      gcf_fill_add (&sum, colours, gcf_fill_read_pixel (fill, bytes, x, y, colours));
  }
  return sum;
}

/* From the frame to the finest level. */
GCF_INLINE void
gcf_pull_pixels_at (const GcfRaster *level, const GcfFillArguments *fill, gint x, gint y)
{
  const GcfRect block = gcf_fill_block (x, y, fill->format.width, fill->format.height);

  gcf_fill_store (level, x, y,
      fill->format.type == GCF_SAMPLE_U8 ? gcf_fill_sum_pixels (fill, TRUE, block)
                                         : gcf_fill_sum_pixels (fill, FALSE, block));
}

/* The rasters are the coarser level's, and then the finer one's. */
GCF_INLINE void
gcf_pull_at (const GcfRaster *coarse, const GcfFillArguments *unused, gint x, gint y)
{
  const GcfRaster *fine = coarse + GCF_FILL_RASTERS;
  const GcfRect block = gcf_fill_block (x, y, fine->width, fine->height);
  GcfFillSum sum = { { 0 }, 0 };

  for (gint row = block.y; row < block.y + block.height; row++) {
    for (gint column = block.x; column < block.x + block.width; column++) {
      const gfloat colours[3] = { gcf_raster_row (fine, row)[column],
        gcf_raster_row (fine + 1, row)[column], gcf_raster_row (fine + 2, row)[column] };

      gcf_fill_add (&sum, colours, gcf_raster_row (fine + GCF_FILL_WEIGHT, row)[column]);
    }
  }
  gcf_fill_store (coarse, x, y, sum);
}

/* The @colours of a @coarse level, interpolated at (@x, @y) of the next finer one. */
GCF_INLINE void
gcf_fill_interpolate (const GcfRaster *coarse, gint x, gint y, gfloat colours[3])
{
  const gfloat across = gcf_clamp (((gfloat) x + 0.5f) / GCF_FILL_STEP - 0.5f, 0, FLT_MAX);
  const gfloat down = gcf_clamp (((gfloat) y + 0.5f) / GCF_FILL_STEP - 0.5f, 0, FLT_MAX);
  const gint left = (gint) across, right = MIN (left + 1, coarse->width - 1);
  const gint top = (gint) down, bottom = MIN (top + 1, coarse->height - 1);

  for (gint i = 0; i < 3; i++) {
    const gfloat *upper = gcf_raster_row (coarse + i, top),
                 *lower = gcf_raster_row (coarse + i, bottom);
    const gfloat above = upper[left] + (across - (gfloat) left) * (upper[right] - upper[left]);
    const gfloat below = lower[left] + (across - (gfloat) left) * (lower[right] - lower[left]);

    colours[i] = above + (down - (gfloat) top) * (below - above);
  }
}

/* The rasters are the finer level's, and then the coarser one's. A mean of less than one opaque
 * pixel is made up from that. */
GCF_INLINE void
gcf_push_at (const GcfRaster *fine, const GcfFillArguments *unused, gint x, gint y)
{
  const gfloat lacking = 1 - gcf_raster_row (fine + GCF_FILL_WEIGHT, y)[x];
  gfloat colours[3];

  if (lacking <= 0)
    return;
  gcf_fill_interpolate (fine + GCF_FILL_RASTERS, x, y, colours);
  for (gint i = 0; i < 3; i++)
    gcf_raster_row (fine + i, y)[x] += lacking * (colours[i] - gcf_raster_row (fine + i, y)[x]);
}

GCF_INLINE void
gcf_fill_block_holes (
    const GcfRaster *level, const GcfFillArguments *fill, gboolean bytes, GcfRect block)
{
  gfloat own[3], around[3];

  for (gint y = block.y; y < block.y + block.height; y++) {
    for (gint x = block.x; x < block.x + block.width; x++) {
      if (gcf_fill_read_pixel (fill, bytes, x, y, own) > 0)
        continue;
      gcf_fill_interpolate (level, x, y, around);
      for (gint i = 0; i < (bytes ? 3 : gcf_format_n_colours (&fill->format)); i++) {
        if (bytes)
          *gcf_fill_address (fill, i, x, y) = (guint8) (gint) (around[i] + 0.5f);
        else if (fill->format.extra == GCF_EXTRA_ALPHA || !(fabsf (own[i]) <= FLT_MAX))
          gcf_code_write (&fill->format, gcf_fill_address (fill, i, x, y), around[i]);
      }
    }
  }
}

/* From the finest level to the frame's holes. */
GCF_INLINE void
gcf_push_pixels_at (const GcfRaster *level, const GcfFillArguments *fill, gint x, gint y)
{
  const GcfRect block = gcf_fill_block (x, y, fill->format.width, fill->format.height);

  if (gcf_raster_row (level + GCF_FILL_WEIGHT, y)[x] > (gfloat) (block.width * block.height) - 0.5f)
    return;
  if (fill->format.type == GCF_SAMPLE_U8)
    gcf_fill_block_holes (level, fill, TRUE, block);
  else
    gcf_fill_block_holes (level, fill, FALSE, block);
}

extern const GcfFunction gcf_pull_pixels_function, gcf_pull_function, gcf_push_function,
    gcf_push_pixels_function;
