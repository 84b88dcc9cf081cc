/* What a workgroup function needs to work on the spectra of windowed tiles, in cache or shared
 * memory. For files that include define.h.
 *
 * A team of threads has LANES tiles, each in a lane of a TileRow[GCF_TILE]. Its back end gives it:
 *
 *   FOR_OWN_TILES (first, count)   the first of its tiles in a batch, which may be past @count
 *   FOR_OWN_LINES (line)           this thread's share of 0 to 7: columns line and line + 8 of the
 *                                  samples, or a line of the bins
 *   team_barrier (), team_sum ()   to see the others' lines, and to add up what they found
 *   tiles_read (tiles, raster, x, y)                    from each lane's corner, reflected at edges
 *   tiles_add (tiles, raster, x, y, clip, first_new)    side by side from one corner. Rows from
 *                                                       @first_new on replace what is there
 *
 * Frequencies lie halfway between the usual ones, so that all 8 x 16 bins are complex and a flat
 * tile has only two. Bin (line, i) has line + 1/2 cycles down the tile and i + 1/2 across, less 16
 * from i = 8 on. The window is a sine, and white noise has its variance as the power of each bin.
 */
#pragma once

#ifdef __CUDACC__
#include "lib/cuda/fft/team.cuh"
#else
#include "lib/cpu/simd/team.h"
#endif

/* Too long to copy to each use on a CPU. */
#ifdef __CUDACC__
#define TILE_STAGE VEC_INLINE
#else
#define TILE_STAGE static __attribute__ ((noinline, unused))
#endif

#define N_LINES GCF_TILE_STEP

/* Radians a sample, for each cycle across a tile. */
#define CYCLE ((gfloat) (2 * G_PI / GCF_TILE))

typedef struct {
  Vec re, im;
} Complex;

VEC_INLINE Complex
bin_load (TileRow *tiles, gint line, gint i)
{
  return (Complex){ tiles[line][i], tiles[N_LINES + line][i] };
}

VEC_INLINE void
bin_store (TileRow *tiles, gint line, gint i, Complex bin)
{
  tiles[line][i] = bin.re;
  tiles[N_LINES + line][i] = bin.im;
}

VEC_INLINE gfloat
bin_frequency (gint i)
{
  return CYCLE * ((gfloat) (i < N_LINES ? i : i - GCF_TILE) + 0.5f);
}

VEC_INLINE Vec
complex_power (Complex a)
{
  return a.re * a.re + a.im * a.im;
}

VEC_INLINE Complex
complex_multiply (Complex a, Complex b)
{
  return (Complex){ a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re };
}

VEC_INLINE Complex
complex_subtract (Complex a, Complex b)
{
  return (Complex){ a.re - b.re, a.im - b.im };
}

VEC_INLINE Complex
complex_scale (Complex a, Vec factor)
{
  return (Complex){ factor * a.re, factor * a.im };
}

/* cos (@n pi / 32), for @n from -32 to 32. */
VEC_INLINE gfloat
cosine (gint n)
{
  static const gfloat values[] = { 1, 0.995184727f, 0.980785280f, 0.956940336f, 0.923879533f,
    0.881921264f, 0.831469612f, 0.773010453f, 0.707106781f, 0.634393284f, 0.555570233f,
    0.471396737f, 0.382683432f, 0.290284677f, 0.195090322f, 0.098017140f, 0 };

  return ABS (n) <= 16 ? values[ABS (n)] : -values[32 - ABS (n)];
}

/* @a times @scale, turned by @n pi / 32, for @n from -32 to 32. */
VEC_INLINE Complex
turn (Complex a, gint n, gfloat scale)
{
  const gfloat re = scale * cosine (n), im = scale * cosine (16 - ABS (n)) * (n < 0 ? -1.0f : 1.0f);

  return (Complex){ a.re * re - a.im * im, a.re * im + a.im * re };
}

/* Half samples from @i to the tile's centre. The window is the cosine of that, and turning by it
 * moves all frequencies by half a cycle. */
VEC_INLINE gint
to_centre (gint i)
{
  return GCF_TILE - 1 - 2 * i;
}

/* Where sample @i of @n = 8 or 16 goes before butterflies(). */
VEC_INLINE gint
reversed (gint i, gint n)
{
  return ((i & 1) << 3 | (i & 2) << 1 | (i & 4) >> 1 | i >> 3) * n / 16;
}

/* Makes the unscaled DFT, which is forward for a @sign of -1. */
VEC_INLINE void
butterflies (Complex *x, gint n, gint sign)
{
  UNROLLED
  for (gint stage = 0; stage < 3 + n / 16; stage++) {
    UNROLLED
    for (gint pair = 0; pair < n / 2; pair++) {
      const gint half = 1 << stage, k = pair % half, i = 2 * pair - k;
      const Complex even = x[i], odd = x[i + half];
      const Complex quarter = { odd.im * (gfloat) -sign, odd.re * (gfloat) sign };
      const Complex turned =
          k == 0 ? odd : (2 * k == half ? quarter : turn (odd, sign * 32 * k / half, 1));

      x[i] = (Complex){ even.re + turned.re, even.im + turned.im };
      x[i + half] = complex_subtract (even, turned);
    }
  }
}

/* A real column is a DFT of 8 points. That gives every other frequency, and the negative ones are
 * the conjugates of those between. */
VEC_INLINE gint
line_of (gint point)
{
  return point < N_LINES / 2 ? 2 * point : GCF_TILE - 1 - 2 * point;
}

VEC_INLINE void
transform_column (TileRow *tiles, gint column)
{
  Complex x[N_LINES];

  UNROLLED
  for (gint i = 0; i < N_LINES; i++) {
    const Complex pair = { tiles[i][column] * cosine (to_centre (i)),
      tiles[N_LINES + i][column] * -cosine (to_centre (N_LINES + i)) };

    x[reversed (i, N_LINES)] = turn (pair, to_centre (i), 1);
  }
  butterflies (x, N_LINES, -1);
  UNROLLED
  for (gint i = 0; i < N_LINES; i++)
    bin_store (
        tiles, line_of (i), column, (Complex){ x[i].re, line_of (i) % 2 ? -x[i].im : x[i].im });
}

VEC_INLINE void
invert_column (TileRow *tiles, gint column)
{
  Complex x[N_LINES];

  UNROLLED
  for (gint i = 0; i < N_LINES; i++) {
    const Complex bin = bin_load (tiles, line_of (i), column);

    x[reversed (i, N_LINES)] = (Complex){ bin.re, line_of (i) % 2 ? -bin.im : bin.im };
  }
  butterflies (x, N_LINES, 1);
  UNROLLED
  for (gint i = 0; i < N_LINES; i++) {
    const Complex pair = turn (x[i], -to_centre (i), 1);

    tiles[i][column] = pair.re * cosine (to_centre (i));
    tiles[N_LINES + i][column] = pair.im * -cosine (to_centre (N_LINES + i));
  }
}

/* From samples to bins, in place. */
TILE_STAGE void
tiles_transform (TileRow *tiles)
{
  FOR_OWN_LINES (line) {
    for (gint column = line; column < GCF_TILE; column += N_LINES)
      transform_column (tiles, column);
  }
  team_barrier ();
  FOR_OWN_LINES (line) {
    Complex x[GCF_TILE];

    UNROLLED
    for (gint i = 0; i < GCF_TILE; i++) {
      x[reversed (i, GCF_TILE)] =
          turn (bin_load (tiles, line, i), to_centre (i), cosine (to_centre (i)) / N_LINES);
    }
    butterflies (x, GCF_TILE, -1);
    UNROLLED
    for (gint i = 0; i < GCF_TILE; i++)
      bin_store (tiles, line, i, x[i]);
  }
}

/* Back to samples, windowed again, so that the four tiles over a sample add up to it. */
TILE_STAGE void
tiles_invert (TileRow *tiles)
{
  FOR_OWN_LINES (line) {
    Complex x[GCF_TILE];

    UNROLLED
    for (gint i = 0; i < GCF_TILE; i++)
      x[reversed (i, GCF_TILE)] = bin_load (tiles, line, i);
    butterflies (x, GCF_TILE, 1);
    UNROLLED
    for (gint i = 0; i < GCF_TILE; i++)
      bin_store (tiles, line, i, turn (x[i], -to_centre (i), cosine (to_centre (i)) / GCF_TILE));
  }
  team_barrier ();
  FOR_OWN_LINES (line) {
    for (gint column = line; column < GCF_TILE; column += N_LINES)
      invert_column (tiles, column);
  }
}

/* Adds @level to all the samples of transformed tiles. Only the thread with line 0 may call it. */
VEC_INLINE void
tiles_raise (TileRow *tiles, Vec level)
{
  tiles[0][0] += N_LINES * level;
  tiles[0][GCF_TILE - 1] += N_LINES * cosine (30) * level;
  tiles[N_LINES][GCF_TILE - 1] += N_LINES * cosine (14) * level;
}

/* Takes their weighted mean out of them, and returns it to the thread with line 0. */
VEC_INLINE Vec
tiles_take_mean (TileRow *tiles)
{
  Vec mean = vec_splat (0);

  FOR_OWN_LINES (line) {
    if (line == 0) {
      mean = (tiles[0][0] + turn (bin_load (tiles, 0, GCF_TILE - 1), -30, 1).re) / (2 * N_LINES);
      tiles_raise (tiles, -mean);
    }
  }
  return mean;
}

/* cos and sin of an @angle of up to 2 pi either way, to about 1e-4. */
VEC_INLINE Complex
complex_unit (Vec angle)
{
  const Vec x = angle * 0.125f, square = x * x;
  Complex unit = { 1 + square * (-1 / 2.0f + square * (1 / 24.0f - square * (1 / 720.0f))),
    x + x * square * (-1 / 6.0f + square * (1 / 120.0f - square * (1 / 5040.0f))) };

  UNROLLED
  for (gint i = 0; i < 3; i++)
    unit = complex_multiply (unit, unit);
  return unit;
}

/* Makes transformed tiles those from (@x, @y) further on, by up to a sample each way. Their window
 * moves with them, so take the mean out first. */
TILE_STAGE void
tiles_shift (TileRow *tiles, Vec x, Vec y)
{
  const Complex step = complex_unit (CYCLE * x);
  Complex across[N_LINES] = { complex_unit (bin_frequency (0) * x) };

  UNROLLED
  for (gint i = 1; i < N_LINES; i++)
    across[i] = complex_multiply (across[i - 1], step);
  FOR_OWN_LINES (line) {
    const Complex down = complex_unit (bin_frequency (line) * y);

    UNROLLED
    for (gint i = 0; i < GCF_TILE; i++) {
      const Complex half = across[MIN (i, GCF_TILE - 1 - i)];
      const Complex phase = { half.re, i < N_LINES ? half.im : -half.im };

      bin_store (tiles, line, i,
          complex_multiply (bin_load (tiles, line, i), complex_multiply (down, phase)));
    }
  }
}

/* These two blur a value of each bin by [1 2 1] / 4 in both frequencies. The first takes a line's
 * @values, and writes it to @blurred, of N_LINES rows. After a barrier, the second reads those. */
VEC_INLINE void
blur_along (TileRow *blurred, gint line, const Vec *values)
{
  UNROLLED
  for (gint i = 0; i < GCF_TILE; i++) {
    blurred[line][i] = values[i] * 0.125f +
        (values[(i + 1) % GCF_TILE] + values[(i + GCF_TILE - 1) % GCF_TILE]) * 0.0625f;
  }
}

/* Past the first and the last line lie their mirror images. */
VEC_INLINE Vec
blur_across (TileRow *blurred, gint line, gint i)
{
  const gboolean first = line == 0, last = line == N_LINES - 1;
  const Vec *above = first ? &blurred[line][GCF_TILE - 1] : blurred[line - 1];
  const Vec *below = last ? &blurred[line][GCF_TILE - 1] : blurred[line + 1];

  return 2 * blurred[line][i] + above[(gssize) i * (1 - 2 * first)] +
      below[(gssize) i * (1 - 2 * last)];
}
