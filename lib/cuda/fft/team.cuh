/* The GPU's side of lib/graph/tile-spectra.h: a team is eight threads of a warp, with one tile. The
 * vectors of lib/cpu/simd/vector.h have one lane here. */
#pragma once

#include "lib/device/tile.h"
#include "lib/device/workgroup.h"

#define VEC_INLINE static __device__ __forceinline__
#define UNROLLED GCF_UNROLLED
#define LANES 1

#define N_TEAMS (GCF_WORKGROUP_SIZE / GCF_TILE_STEP)
#define OWN_TEAM (int (threadIdx.x) / GCF_TILE_STEP)
#define OWN_LINE (int (threadIdx.x) % GCF_TILE_STEP)

/* Teams past the count work too, since a warp's threads all meet at each barrier. */
#define FOR_OWN_TILES(first, count) if (const int first = OWN_TEAM; true)
#define FOR_OWN_LINES(line) if (const int line = OWN_LINE; true)

static_assert (N_TEAMS == GCF_TILES_A_BATCH);

typedef float Vec;
typedef guint32 Bits;

/* With an odd length, neither rows nor columns meet in a bank. */
typedef Vec TileRow[GCF_TILE + 1];

VEC_INLINE Vec
vec_load (const float *from)
{
  return *from;
}

VEC_INLINE void
vec_store (float *to, Vec value)
{
  *to = value;
}

VEC_INLINE Bits
ints_load (const gint32 *from)
{
  return *from;
}

VEC_INLINE Vec
vec_splat (float value)
{
  return value;
}

VEC_INLINE Vec
vec_max (Vec value, float limit)
{
  return fmaxf (value, limit);
}

VEC_INLINE Vec
vec_min (Vec value, float limit)
{
  return fminf (value, limit);
}

VEC_INLINE Vec
vec_clamp (Vec value, float low, float high)
{
  return gcf_clamp (value, low, high);
}

VEC_INLINE Vec
vec_abs (Vec value)
{
  return fabsf (value);
}

VEC_INLINE Vec
vec_divide (Vec dividend, Vec divisor)
{
  return gcf_divide (dividend, divisor);
}

VEC_INLINE Vec
vec_look_up (const float *table, Bits index)
{
  return __ldg (table + index);
}

VEC_INLINE void
team_barrier ()
{
  __syncwarp ();
}

VEC_INLINE Vec
team_sum (Vec value)
{
  for (int distance = GCF_TILE_STEP / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync (G_MAXUINT32, value, distance);
  return value;
}

VEC_INLINE void
tiles_read (TileRow *tile, const GcfRaster *raster, const int *x, const int *y)
{
  const int left = *x + OWN_LINE;

  if (*x >= 0 && *x + GCF_TILE <= raster->width && *y >= 0 && *y + GCF_TILE <= raster->height) {
    const float *from = gcf_raster_row (raster, *y) + left;

    UNROLLED
    for (int row = 0; row < GCF_TILE; row++, from += raster->pitch) {
      tile[row][OWN_LINE] = __ldg (from);
      tile[row][OWN_LINE + GCF_TILE_STEP] = __ldg (from + GCF_TILE_STEP);
    }
    return;
  }

  const int one = gcf_border_index (GCF_BORDER_REFLECT, left, raster->width);
  const int other = gcf_border_index (GCF_BORDER_REFLECT, left + GCF_TILE_STEP, raster->width);
  GCF_FOUR_AT_ONCE
  for (int row = 0; row < GCF_TILE; row++) {
    const float *from =
        gcf_raster_row (raster, gcf_border_index (GCF_BORDER_REFLECT, *y + row, raster->height));

    tile[row][OWN_LINE] = __ldg (from + one);
    tile[row][OWN_LINE + GCF_TILE_STEP] = __ldg (from + other);
  }
}

/* Nothing waits for an atomic sum. Barriers lie between the tiles over a sample, so their order is
 * fixed. */
VEC_INLINE void
tiles_add (TileRow *tile, const GcfRaster *raster, int x, int y, GcfRect clip, int first_new)
{
  const int pitch = raster->pitch, left = x + OWN_LINE - clip.x;
  const bool has[] = { unsigned (left) < unsigned (clip.width),
    unsigned (left + GCF_TILE_STEP) < unsigned (clip.width) };
  const int end = min (clip.y + clip.height - y, GCF_TILE);
  int row = max (clip.y - y, 0);
  float *to = raster->data + (gssize (y + row) * pitch + x + OWN_LINE);
  const float *from = &tile[row][OWN_LINE];

  GCF_FOUR_AT_ONCE
  for (; row < min (end, first_new); row++, to += pitch, from += GCF_TILE + 1) {
    if (has[0])
      atomicAdd (to, *from);
    if (has[1])
      atomicAdd (to + GCF_TILE_STEP, from[GCF_TILE_STEP]);
  }
  GCF_FOUR_AT_ONCE
  for (; row < end; row++, to += pitch, from += GCF_TILE + 1) {
    if (has[0])
      *to = *from;
    if (has[1])
      to[GCF_TILE_STEP] = from[GCF_TILE_STEP];
  }
}
