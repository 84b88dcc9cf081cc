/* Blurring one layer of a tile, by sums of products in shared memory. */
#pragma once

#include "lib/device/functions/defocus-tile-windows.h"

#define GCF_TILE_AREA (GCF_TILE_SIDE * GCF_TILE_SIDE)
#define GCF_TILE_OWN_SAMPLES (GCF_TILE_AREA / GCF_TILE_MEMBERS)

/* A run is two quads of results in a row. Each of a few members sums some rows of taps for it. */
#define GCF_TILE_RUN (2 * GCF_QUAD)
#define GCF_HELD_QUADS 3 /* the samples that a quad of taps weighs for a run */
#define GCF_TILE_RUNS (GCF_TILE_AREA / GCF_TILE_RUN)
#define GCF_TILE_PARTS (GCF_TEAM_SIZE / GCF_TILE_RUNS)
#define GCF_TILE_OWN_RUNS (GCF_TEAM_SIZE / GCF_TILE_MEMBERS)
#define GCF_TILE_SUMS_PITCH (GCF_TILE_SIDE + GCF_QUAD)
#define GCF_TILE_SUMS (GCF_TILE_SIDE * GCF_TILE_SUMS_PITCH)

/* A sample of the result so far, as in defocus.h, and of the layer that is to be laid over it. */
typedef struct {
  gfloat colours[3], coverage;
  gfloat planes[GCF_TILE_PLANES];
} GcfTileSample;

typedef gfloat GcfRunSums[GCF_PLANES_AT_ONCE][GCF_TILE_RUN];

/* A quad of samples, to which that at @twin from it is added if the kernel is @paired. */
GCF_INLINE GcfQuad
gcf_tile_take_quad (const GcfQuad *samples, gboolean paired, gint twin)
{
  GcfQuad quad = *samples;

  if (paired) {
    const GcfQuad other = samples[twin];

    for (gint i = 0; i < GCF_QUAD; i++)
      quad.at[i] += other.at[i];
  }
  return quad;
}

/* Adds @n_quads of a row of @taps. The @n windows start at @samples, and are @size quads apart. */
GCF_INLINE void
gcf_tile_add_row (GcfRunSums sums, const GcfQuad *taps, gint n_quads, const GcfQuad *samples,
    gint size, gint n, gboolean paired, gint twin)
{
  GcfQuad held[GCF_PLANES_AT_ONCE][GCF_HELD_QUADS];

  GCF_UNROLLED
  for (gint i = 0; i < 2 * n; i++)
    held[i / 2][i % 2] = gcf_tile_take_quad (&samples[i / 2 * size + i % 2], paired, twin);

  /* Unrolled, the quads that are held take turns without being moved. */
  for (;; n_quads -= GCF_HELD_QUADS, taps += GCF_HELD_QUADS, samples += GCF_HELD_QUADS) {
    GCF_UNROLLED
    for (gint q = 0; q < GCF_HELD_QUADS; q++) {
      const GcfQuad weights = taps[q];

      GCF_UNROLLED
      for (gint p = 0; p < n; p++) {
        held[p][(q + 2) % GCF_HELD_QUADS] =
            gcf_tile_take_quad (&samples[p * size + q + 2], paired, twin);
      }
      GCF_UNROLLED
      for (gint tap = 0; tap < GCF_QUAD; tap++) {
        GCF_UNROLLED
        for (gint i = 0; i < n * GCF_TILE_RUN; i++) {
          const gint p = i / GCF_TILE_RUN, x = i % GCF_TILE_RUN + tap;

          sums[p][x - tap] +=
              weights.at[tap] * held[p][(q + x / GCF_QUAD) % GCF_HELD_QUADS].at[x % GCF_QUAD];
        }
      }
      if (q + 1 == n_quads)
        return;
    }
  }
}

/* Blurs the @n windows, and leaves the parts' sums in their place. @n and @paired are constants
 * once inlined. */
GCF_INLINE void
gcf_tile_sum_parts (const GcfLayerTile *tile, const GcfTileKernel *kernel, gint n, gboolean paired)
{
  const GcfQuad *taps = tile->room;
  const GcfTapRow *rows = (const GcfTapRow *) (taps + (gsize) kernel->n_quads * kernel->n_rows);
  GcfQuad *windows = tile->room + gcf_tile_kernel_floats (kernel) / GCF_QUAD;
  const gint pitch = gcf_tile_window_pitch (kernel) / GCF_QUAD;
  const gint size = gcf_tile_window_floats (kernel) / GCF_QUAD;
  GcfRunSums sums[GCF_TILE_OWN_RUNS] = { { { 0 } } };

  for (gint own = 0; own < GCF_TILE_OWN_RUNS; own++) {
    const gint member = GCF_TEAM_MEMBER + own, run = member % GCF_TILE_RUNS;
    const GcfQuad *corner = &windows[run % GCF_TILE_SIDE * pitch + run / GCF_TILE_SIDE * 2];

    for (gint i = member / GCF_TILE_RUNS; i < kernel->n_rows; i += GCF_TILE_PARTS) {
      const GcfTapRow row = rows[i];

      gcf_tile_add_row (sums[own], &taps[i * kernel->n_quads + row.start], row.length,
          &corner[row.row * pitch + row.start], size, n, paired, (row.twin - row.row) * pitch);
    }
  }
  gcf_team_wait ();

  for (gint own = 0; own < GCF_TILE_OWN_RUNS; own++) {
    const gint member = GCF_TEAM_MEMBER + own, run = member % GCF_TILE_RUNS;
    const gint corner = member / GCF_TILE_RUNS * GCF_TILE_SUMS +
        run % GCF_TILE_SIDE * GCF_TILE_SUMS_PITCH + run / GCF_TILE_SIDE * GCF_TILE_RUN;

    GCF_UNROLLED
    for (gint i = 0; i < 2 * n; i++) {
      const gfloat *from = &sums[own][i / 2][i % 2 ? GCF_QUAD : 0];
      const GcfQuad quad = { { from[0], from[1], from[2], from[3] } };

      windows[(corner + i / 2 * GCF_TILE_PARTS * GCF_TILE_SUMS) / GCF_QUAD + i % 2] = quad;
    }
  }
  gcf_team_wait ();
}

GCF_INLINE void
gcf_tile_blur_windows (const GcfLayerTile *tile, const GcfTileKernel *kernel, gint n)
{
  GCF_UNROLLED
  for (gint count = 1; count <= GCF_PLANES_AT_ONCE; count++) {
    if (n == count && kernel->paired)
      gcf_tile_sum_parts (tile, kernel, count, TRUE);
    else if (n == count)
      gcf_tile_sum_parts (tile, kernel, count, FALSE);
  }
}

/* Gives @samples their @n planes from @first, out of the sums at @parts. */
GCF_INLINE void
gcf_tile_gather_parts (const gfloat *parts, gint first, gint n, GcfTileSample *samples)
{
  GCF_UNROLLED
  for (gint plane = 0; plane < GCF_TILE_PLANES; plane++) {
    if (plane < first || plane >= first + n)
      continue;
    GCF_UNROLLED
    for (gint own = 0; own < GCF_TILE_OWN_SAMPLES; own++) {
      const gint i = GCF_TEAM_MEMBER + own * GCF_TILE_MEMBERS;
      const gint at = i / GCF_TILE_SIDE * GCF_TILE_SUMS_PITCH + i % GCF_TILE_SIDE;
      gfloat sum = 0;

      for (gint part = 0; part < GCF_TILE_PARTS; part++)
        sum += parts[((plane - first) * GCF_TILE_PARTS + part) * GCF_TILE_SUMS + at];
      samples[own].planes[plane] = sum;
    }
  }
  gcf_team_wait ();
}

/* Blurs the planes of @layer from @first on. Returns FALSE if it has no share within reach. */
GCF_INLINE gboolean
gcf_tile_blur_layer (const GcfLayerTile *tile, gint layer, gint first, GcfTileSample *samples)
{
  const GcfTileKernel kernel = tile->arguments->kernels[tile->bank->first_kernel + ABS (layer) - 1];
  const GcfQuad *taps = (const GcfQuad *) (tile->arguments->taps + kernel.first);
  const gint n_floats = gcf_tile_kernel_floats (&kernel), window = gcf_tile_window_floats (&kernel);
  const gint n_fitting = 1 + (n_floats + 2 * window <= GCF_TILE_ROOM) +
      (n_floats + GCF_PLANES_AT_ONCE * window <= GCF_TILE_ROOM);
  const gint end = GCF_PLANE_COLOURS + tile->bank->n_colours;

  GCF_ROLLED
  for (gint i = GCF_TEAM_MEMBER; i < n_floats / GCF_QUAD; i += GCF_TILE_MEMBERS)
    tile->room[i] = taps[i];
  for (; first < end; first += n_fitting) {
    const gint n = MIN (end - first, n_fitting);

    if (!gcf_tile_fill_windows (tile, &kernel, layer, first, n))
      return FALSE;
    gcf_tile_blur_windows (tile, &kernel, n);
    gcf_tile_gather_parts ((const gfloat *) tile->room + n_floats, first, n, samples);
  }
  return TRUE;
}
