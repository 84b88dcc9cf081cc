/* Phase correlation of two pictures, tile by tile. An item is a tile. */
#pragma once

#include "lib/device/workgroup.h"

#define GCF_SIDE 32

/* With these gaps a warp's four rows lie in different banks. */
#define GCF_SIDE_PITCH (GCF_SIDE + 8)

/* Frequencies from this up, on both axes, show how strong the noise is. */
#define GCF_NOISE_BIN 8

/* Full whitening would lock on to noise, and to the window's own leakage. So bins count for less
 * when they are weaker than this many times what softening has left of the noise, or this part of
 * the mean. */
#define GCF_NOISE_FLOOR 20.0f
#define GCF_LEAKAGE_FLOOR 0.002f

/* A mean power below this is a flat tile's rounding. */
#define GCF_FLAT_POWER 1e-9f

typedef struct {
  gfloat x, y;   /* how far the picture moved, in samples */
  gfloat height; /* up to 1 for a perfect match; 0 if either tile is flat */
} GcfTilePeak;

typedef struct {
  gint n_across, n_down;
  gfloat step_x, step_y;
} GcfTileGrid;

typedef struct {
  GcfImage before, now, peaks; /* the last has a GcfTilePeak for each tile */
  GcfTileGrid grid;
  gfloat window_x[GCF_SIDE], window_y[GCF_SIDE]; /* 0 past a picture that is smaller than a tile */
  gfloat window_sum;
  gfloat taper[GCF_SIDE]; /* by frequency, with a sum of 1: it makes the peak a Gaussian */
  gfloat cosines[GCF_SIDE / 2], sines[GCF_SIDE / 2];
  guint8 reversed[GCF_SIDE]; /* each index with its bits backwards */
} GcfCorrelateArguments;

typedef struct {
  gfloat re[GCF_SIDE][GCF_SIDE_PITCH], im[GCF_SIDE][GCF_SIDE_PITCH];
} GcfSquare;

extern const GcfFunction gcf_correlate_function;

#define GCF_FOR_SQUARE(x, y) \
  GCF_FOR_OWN_ROWS (y, 0, GCF_SIDE) \
    GCF_FOR_OWN_COLUMNS (x, 0, GCF_SIDE)

GCF_INLINE gint
gcf_tile_left (const GcfTileGrid *grid, gint tile)
{
  return (gint) (grid->step_x * (gfloat) (tile % grid->n_across));
}

GCF_INLINE gint
gcf_tile_top (const GcfTileGrid *grid, gint tile)
{
  const gint row = tile / grid->n_across;

  return (gint) (grid->step_y * (gfloat) row);
}

/* Each thread sums its own columns first, so that the host can add whole rows. */
GCF_INLINE gfloat
gcf_square_sum (gfloat (*values)[GCF_SIDE_PITCH], gint first, gint end)
{
  gfloat sums[GCF_SIDE / GCF_WORKGROUP_COLUMNS] = { 0 }, sum = 0;

  GCF_FOR_OWN_ROWS (y, first, end) {
    GCF_FOR_OWN_COLUMNS (x, first, end)
      sums[x / GCF_WORKGROUP_COLUMNS] += values[y][x];
  }
  for (gint i = 0; i < GCF_SIDE / GCF_WORKGROUP_COLUMNS; i++)
    sum += sums[i];
  return (gfloat) gcf_workgroup_sum (sum);
}

/* Windows a tile, less its mean. */
GCF_INLINE void
gcf_correlate_load (const GcfCorrelateArguments *arguments, const GcfRaster *raster, gint tile,
    gfloat (*values)[GCF_SIDE_PITCH])
{
  const gint left = gcf_tile_left (&arguments->grid, tile);
  const gint top = gcf_tile_top (&arguments->grid, tile), width = MIN (raster->width, GCF_SIDE);

  /* Without this a flat tile would keep the rounding of its mean. */
  const gfloat level = gcf_raster_row (raster, top)[left];

  GCF_FOR_OWN_ROWS (y, 0, GCF_SIDE) {
    const gfloat *row = gcf_raster_row (raster, MIN (top + y, raster->height - 1)) + left;

    GCF_FOR_OWN_COLUMNS (x, 0, width)
      values[y][x] = (row[x] - level) * arguments->window_x[x] * arguments->window_y[y];
    GCF_FOR_OWN_COLUMNS (x, width, GCF_SIDE)
      values[y][x] = 0;
  }

  const gfloat mean = gcf_square_sum (values, 0, GCF_SIDE) / arguments->window_sum;
  GCF_FOR_SQUARE (x, y)
    values[y][x] -= mean * arguments->window_x[x] * arguments->window_y[y];
}

/* Makes the columns of @to the transforms of the rows of @from. */
GCF_INLINE void
gcf_square_transform_rows (
    const GcfCorrelateArguments *arguments, const GcfSquare *from, GcfSquare *to)
{
  gcf_barrier ();
  GCF_FOR_SQUARE (x, y) {
    to->re[y][x] = from->re[x][arguments->reversed[y]];
    to->im[y][x] = from->im[x][arguments->reversed[y]];
  }
  for (gint span = 1, stride = GCF_SIDE / 2; span < GCF_SIDE; span *= 2, stride /= 2) {
    gcf_barrier ();
    GCF_FOR_OWN_ROWS (pair, 0, GCF_SIDE / 2) {
      const gint phase = pair & (span - 1), upper = 2 * pair - phase, lower = upper + span;
      const gint turn = phase * stride;
      const gfloat cosine = arguments->cosines[turn], sine = arguments->sines[turn];

      GCF_IN_ANY_ORDER
      GCF_FOR_OWN_COLUMNS (x, 0, GCF_SIDE) {
        const gfloat re = cosine * to->re[lower][x] + sine * to->im[lower][x];
        const gfloat im = cosine * to->im[lower][x] - sine * to->re[lower][x];
        const gfloat upper_re = to->re[upper][x], upper_im = to->im[upper][x];

        to->re[upper][x] = upper_re + re;
        to->im[upper][x] = upper_im + im;
        to->re[lower][x] = upper_re - re;
        to->im[lower][x] = upper_im - im;
      }
    }
  }
  gcf_barrier ();
}

GCF_INLINE void
gcf_square_transform (const GcfCorrelateArguments *arguments, GcfSquare *square, GcfSquare *spare)
{
  gcf_square_transform_rows (arguments, square, spare);
  gcf_square_transform_rows (arguments, spare, square);
}

/* @square has the spectrum of one tile plus i times the other. This leaves the first's times the
 * conjugate of the second's, whitened, whose forward transform peaks at the shift. Returns whether
 * both have any detail. */
GCF_INLINE gboolean
gcf_correlate_whiten (const GcfCorrelateArguments *arguments, GcfSquare *square, GcfSquare *spare)
{
  const gint n_noise_bins = GCF_SIDE + 1 - 2 * GCF_NOISE_BIN;

  GCF_FOR_SQUARE (x, y) {
    spare->re[y][x] = square->re[-y & (GCF_SIDE - 1)][-x & (GCF_SIDE - 1)];
    spare->im[y][x] = square->im[-y & (GCF_SIDE - 1)][-x & (GCF_SIDE - 1)];
  }
  gcf_barrier ();
  GCF_FOR_SQUARE (x, y) {
    const gfloat a_re = square->re[y][x] + spare->re[y][x];
    const gfloat a_im = square->im[y][x] - spare->im[y][x];
    const gfloat b_re = square->im[y][x] + spare->im[y][x];
    const gfloat b_im = spare->re[y][x] - square->re[y][x];
    const gfloat re = a_re * b_re + a_im * b_im, im = a_im * b_re - a_re * b_im;

    square->re[y][x] = re;
    square->im[y][x] = im;
    spare->re[y][x] = gcf_root (re * re + im * im);
    spare->im[y][x] = a_re * a_re + a_im * a_im + b_re * b_re + b_im * b_im;
  }

  const gfloat mean = gcf_square_sum (spare->re, 0, GCF_SIDE) / (GCF_SIDE * GCF_SIDE);
  const gfloat power = gcf_square_sum (spare->im, 0, GCF_SIDE) / (GCF_SIDE * GCF_SIDE);
  const gfloat noise = gcf_square_sum (spare->re, GCF_NOISE_BIN, GCF_NOISE_BIN + n_noise_bins) /
      (gfloat) (n_noise_bins * n_noise_bins);
  const gfloat least = GCF_NOISE_FLOOR * noise + GCF_LEAKAGE_FLOOR * mean + GCF_FLAT_POWER;

  GCF_FOR_SQUARE (x, y) {
    const gfloat gain = arguments->taper[x] * arguments->taper[y] / (spare->re[y][x] + least);

    square->re[y][x] *= gain;
    square->im[y][x] *= gain;
  }

  /* Rounding leaks a little of one tile's spectrum into the other's. */
  return mean > GCF_FLAT_POWER + 1e-4f * power;
}

GCF_INLINE gfloat
gcf_correlate_log (const GcfSquare *surface, gint x, gint y)
{
  return gcf_log2 (gcf_clamp (surface->re[y & (GCF_SIDE - 1)][x & (GCF_SIDE - 1)], 1e-4f, 1));
}

/* Where the Gaussian through the sample at (@x, @y) and its neighbours peaks, along one axis. */
GCF_INLINE gfloat
gcf_correlate_refine (const GcfSquare *surface, gint x, gint y, gint step_x, gint step_y)
{
  const gfloat before = gcf_correlate_log (surface, x - step_x, y - step_y);
  const gfloat after = gcf_correlate_log (surface, x + step_x, y + step_y);
  const gfloat bend = 2 * gcf_correlate_log (surface, x, y) - before - after;
  const gint whole = (step_x * x + step_y * y + GCF_SIDE / 2) % GCF_SIDE - GCF_SIDE / 2;

  return (gfloat) whole + (after - before) / (2 * MAX (bend, 1e-4f));
}

GCF_INLINE void
gcf_correlate_item (const GcfCorrelateArguments *arguments, gint tile)
{
  GCF_SHARED GcfSquare square, spare;
  GCF_SHARED gint best; /* a height, and then its place in the low bits */
  gint own_best = 0;

  if (GCF_LOCAL_ID == 0)
    best = 0;
  gcf_correlate_load (arguments, arguments->before.rasters, tile, square.re);
  gcf_correlate_load (arguments, arguments->now.rasters, tile, square.im);
  gcf_square_transform (arguments, &square, &spare);

  const gboolean has_detail = gcf_correlate_whiten (arguments, &square, &spare);
  gcf_square_transform (arguments, &square, &spare);
  GCF_FOR_SQUARE (x, y) {
    const gint height = (gint) (gcf_clamp (square.re[y][x], 0, 1) * (1 << 20));

    own_best = MAX (own_best, (height * GCF_SIDE + y) * GCF_SIDE + x);
  }
  gcf_workgroup_raise (&best, own_best);
  gcf_barrier ();
  if (GCF_LOCAL_ID == 0) {
    const gint x = best % GCF_SIDE, y = best / GCF_SIDE % GCF_SIDE;
    GcfTilePeak *peak = (GcfTilePeak *) arguments->peaks.rasters->data + tile;

    peak->x = gcf_correlate_refine (&square, x, y, 1, 0);
    peak->y = gcf_correlate_refine (&square, x, y, 0, 1);
    peak->height = has_detail ? gcf_clamp (square.re[y][x], 0, 1) : 0;
  }
}
