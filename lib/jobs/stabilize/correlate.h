/* Phase correlation of two pictures, tile by tile. An item is a tile. */
#pragma once

#include "lib/device/workgroup.h"

#define GCF_SIDE 32

/* With an odd length, neither rows nor columns meet in a bank. */
#define GCF_SIDE_PITCH (GCF_SIDE + 1)

/* A warp takes every fourth row, with a thread for each column. */
#define GCF_BANDS 4
#define GCF_BAND_ROWS (GCF_SIDE / GCF_BANDS)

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
} __attribute__ ((aligned (16))) GcfTilePeak;

typedef struct {
  gint n_across, n_down;
  gfloat step_x, step_y;
} GcfTileGrid;

typedef struct {
  GcfImage before, now; /* the last raster of the one, and the first of the other */
  GcfImage peaks;       /* a GcfTilePeak for each tile */
  GcfTileGrid grid;
  gfloat window_x[GCF_SIDE], window_y[GCF_SIDE]; /* 0 past a picture that is smaller than a tile */
  gfloat window_sum;
  gfloat taper[GCF_SIDE]; /* by frequency, with a sum of 1: it makes the peak a Gaussian */
  gfloat cosines[GCF_SIDE], sines[GCF_SIDE];
} GcfCorrelateArguments;

typedef struct {
  gfloat re[GCF_SIDE][GCF_SIDE_PITCH], im[GCF_SIDE][GCF_SIDE_PITCH];
} GcfSquare;

extern const GcfFunction gcf_correlate_function;

#ifdef __CUDA_ARCH__
#define GCF_FOR_OWN_LANES(x) if (const gint x = GCF_LOCAL_ID % GCF_WARP; true)
#define GCF_FOR_OWN_LINES(y) \
  GCF_UNROLLED for (gint n = 0, y = GCF_LOCAL_ID / GCF_WARP; n < GCF_BAND_ROWS; n++, y += GCF_BANDS)
#else
#define GCF_FOR_OWN_LANES(x) GCF_IN_ANY_ORDER GCF_FOR_UP_TO (x, GCF_SIDE, GCF_SIDE)
#define GCF_FOR_OWN_LINES(y) for (gint y = 0; (y) < GCF_SIDE; (y)++)
#endif

#define GCF_FOR_SQUARE(x, y) \
  GCF_FOR_OWN_LINES (y) \
    GCF_FOR_OWN_LANES (x)

/* A thread's sum for each of its columns, so that the host can add whole rows. */
typedef gfloat GcfColumnSums[GCF_SIDE / GCF_WARP];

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

/* Gives every thread the @totals of @count @sums, of which there are at most 3. */
GCF_INLINE void
gcf_square_add_up (GcfColumnSums *sums, gint count, gfloat *totals)
{
  GCF_SHARED gfloat parts[3][GCF_N_WARPS];

  for (gint i = 0; i < count; i++) {
    gfloat sum = 0;

    for (gint x = 0; x < GCF_SIDE / GCF_WARP; x++)
      sum += sums[i][x];
    sum = gcf_sum_among (sum, GCF_WARP);
    if (GCF_LOCAL_ID % GCF_WARP == 0)
      parts[i][GCF_LOCAL_ID / GCF_WARP] = sum;
  }
  gcf_barrier ();
  for (gint i = 0; i < count; i++) {
    totals[i] = 0;
    for (gint warp = 0; warp < GCF_N_WARPS; warp++)
      totals[i] += parts[i][warp];
  }
}

/* Windows a tile of each picture, less its mean. Past a small picture's edge the window is 0, and
 * its rows are padded. */
GCF_INLINE void
gcf_correlate_load (const GcfCorrelateArguments *arguments, gint tile, GcfSquare *square)
{
  const GcfRaster *before = &arguments->before.rasters[arguments->before.n_rasters - 1];
  const GcfRaster *now = arguments->now.rasters;
  const gint left = gcf_tile_left (&arguments->grid, tile);
  const gint top = gcf_tile_top (&arguments->grid, tile), last = before->height - 1;
  GcfColumnSums sums[2] = { { 0 } }, across;
  gfloat means[2];

  /* Without these a flat tile would keep the rounding of its mean. */
  const gfloat levels[] = { gcf_raster_row (before, top)[left], gcf_raster_row (now, top)[left] };

  GCF_FOR_OWN_LANES (x)
    across[x / GCF_WARP] = arguments->window_x[x];
  GCF_FOR_SQUARE (x, y) {
    const gint at = MIN (top + y, last) * before->pitch + left + x;
    const gfloat window = across[x / GCF_WARP] * arguments->window_y[y];
    const gfloat old = (before->data[at] - levels[0]) * window;
    const gfloat fresh = (now->data[at] - levels[1]) * window;

    sums[0][x / GCF_WARP] += square->re[y][x] = window > 0 ? old : 0;
    sums[1][x / GCF_WARP] += square->im[y][x] = window > 0 ? fresh : 0;
  }
  gcf_square_add_up (sums, 2, means);
  means[0] /= arguments->window_sum;
  means[1] /= arguments->window_sum;
  GCF_FOR_SQUARE (x, y) {
    square->re[y][x] -= means[0] * across[x / GCF_WARP] * arguments->window_y[y];
    square->im[y][x] -= means[1] * across[x / GCF_WARP] * arguments->window_y[y];
  }
}

/* The DFT of four values that are @step apart, in place. */
GCF_INLINE void
gcf_transform_four (gfloat *re, gfloat *im, gsize step)
{
  const gfloat sum_re = re[0] + re[2 * step], sum_im = im[0] + im[2 * step];
  const gfloat less_re = re[0] - re[2 * step], less_im = im[0] - im[2 * step];
  const gfloat odd_re = re[step] + re[3 * step], odd_im = im[step] + im[3 * step];
  const gfloat turned_re = im[step] - im[3 * step], turned_im = re[3 * step] - re[step];

  re[0] = sum_re + odd_re, im[0] = sum_im + odd_im;
  re[step] = less_re + turned_re, im[step] = less_im + turned_im;
  re[2 * step] = sum_re - odd_re, im[2 * step] = sum_im - odd_im;
  re[3 * step] = less_re - turned_re, im[3 * step] = less_im - turned_im;
}

/* Turns a value back by @n parts of GCF_SIDE. */
GCF_INLINE void
gcf_turn_back (const GcfCorrelateArguments *arguments, gint n, gfloat *re, gfloat *im)
{
  const gfloat turned = arguments->cosines[n] * *re + arguments->sines[n] * *im;

  *im = arguments->cosines[n] * *im - arguments->sines[n] * *re;
  *re = turned;
}

/* Makes the columns of @to the transforms of the rows of @from: of 8 values in each band, and then
 * of 4 across the bands. */
GCF_INLINE void
gcf_square_transform_rows (
    const GcfCorrelateArguments *arguments, const GcfSquare *from, GcfSquare *to)
{
  gcf_barrier ();
  GCF_FOR_OWN_IN_GROUP (band, GCF_BANDS) {
    GCF_FOR_OWN_LANES (x) {
      gfloat re[GCF_BAND_ROWS], im[GCF_BAND_ROWS];

      GCF_ALWAYS_UNROLLED
      for (gint i = 0; i < GCF_BAND_ROWS; i++) {
        re[i] = from->re[x][band + GCF_BANDS * i];
        im[i] = from->im[x][band + GCF_BANDS * i];
      }
      gcf_transform_four (re, im, 2);
      gcf_transform_four (re + 1, im + 1, 2);
      GCF_ALWAYS_UNROLLED
      for (gint k = 0; k < GCF_BAND_ROWS; k++) {
        const gint even = 2 * (k % 4);
        gfloat odd_re = re[even + 1], odd_im = im[even + 1];

        gcf_turn_back (arguments, GCF_BANDS * (k % 4), &odd_re, &odd_im);

        gfloat bin_re = k < 4 ? re[even] + odd_re : re[even] - odd_re;
        gfloat bin_im = k < 4 ? im[even] + odd_im : im[even] - odd_im;
        gcf_turn_back (arguments, band * k, &bin_re, &bin_im);
        to->re[band * GCF_BAND_ROWS + k][x] = bin_re;
        to->im[band * GCF_BAND_ROWS + k][x] = bin_im;
      }
    }
  }
  gcf_barrier ();
  GCF_FOR_OWN_IN_GROUP (band, GCF_BANDS) {
    for (gint k = band; k < GCF_BAND_ROWS; k += GCF_BANDS) {
      GCF_FOR_OWN_LANES (x) {
        gfloat re[GCF_BANDS], im[GCF_BANDS];

        GCF_ALWAYS_UNROLLED
        for (gint i = 0; i < GCF_BANDS; i++) {
          re[i] = to->re[k + GCF_BAND_ROWS * i][x];
          im[i] = to->im[k + GCF_BAND_ROWS * i][x];
        }
        gcf_transform_four (re, im, 1);
        GCF_ALWAYS_UNROLLED
        for (gint i = 0; i < GCF_BANDS; i++) {
          to->re[k + GCF_BAND_ROWS * i][x] = re[i];
          to->im[k + GCF_BAND_ROWS * i][x] = im[i];
        }
      }
    }
  }
}

GCF_INLINE void
gcf_square_transform (const GcfCorrelateArguments *arguments, GcfSquare *square, GcfSquare *spare)
{
  gcf_square_transform_rows (arguments, square, spare);
  gcf_square_transform_rows (arguments, spare, square);
  gcf_barrier ();
}

/* @square has the spectrum of one tile plus i times the other. This leaves the first's times the
 * conjugate of the second's, whitened, whose forward transform peaks at the shift. Returns whether
 * both have any detail. */
GCF_INLINE gboolean
gcf_correlate_whiten (const GcfCorrelateArguments *arguments, GcfSquare *square, GcfSquare *spare)
{
  const gint n_noise_bins = GCF_SIDE + 1 - 2 * GCF_NOISE_BIN;
  GcfColumnSums sums[3] = { { 0 } }, taper;
  gfloat totals[3];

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
    sums[0][x / GCF_WARP] += spare->re[y][x] = gcf_root (re * re + im * im);
    sums[1][x / GCF_WARP] += a_re * a_re + a_im * a_im + b_re * b_re + b_im * b_im;
    sums[2][x / GCF_WARP] += spare->re[y][x] *
        (gfloat) (((guint) (x - GCF_NOISE_BIN) < (guint) n_noise_bins) &
            ((guint) (y - GCF_NOISE_BIN) < (guint) n_noise_bins));
  }
  gcf_square_add_up (sums, 3, totals);

  const gfloat mean = totals[0] / (GCF_SIDE * GCF_SIDE), power = totals[1] / (GCF_SIDE * GCF_SIDE);
  const gfloat noise = totals[2] / (gfloat) (n_noise_bins * n_noise_bins);
  const gfloat least = GCF_NOISE_FLOOR * noise + GCF_LEAKAGE_FLOOR * mean + GCF_FLAT_POWER;

  GCF_FOR_OWN_LANES (x)
    taper[x / GCF_WARP] = arguments->taper[x];
  GCF_FOR_SQUARE (x, y) {
    const gfloat gain =
        gcf_divide (taper[x / GCF_WARP] * arguments->taper[y], spare->re[y][x] + least);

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
  gcf_correlate_load (arguments, tile, &square);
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
    const GcfTilePeak peak = { gcf_correlate_refine (&square, x, y, 1, 0),
      gcf_correlate_refine (&square, x, y, 0, 1),
      has_detail ? gcf_clamp (square.re[y][x], 0, 1) : 0 };

    ((GcfTilePeak *) arguments->peaks.rasters->data)[tile] = peak;
  }
}
