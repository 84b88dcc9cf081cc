/* Blurring one layer of a tile, by sums of products in shared memory. */
#pragma once

#include "lib/device/functions/defocus-tile-windows.h"

#define GCF_TILE_AREA (GCF_TILE_SIDE * GCF_TILE_SIDE)
#define GCF_TILE_OWN_SAMPLES (GCF_TILE_AREA / GCF_TILE_MEMBERS)

/* A run is two quads of results in a row. A member sums one part of the kernel for one run. */
#define GCF_TILE_RUN (2 * GCF_QUAD)
#define GCF_TILE_RUNS (GCF_TILE_AREA / GCF_TILE_RUN)
#define GCF_TILE_OWN_RUNS (GCF_TILE_PARTS * GCF_TILE_RUNS / GCF_TILE_MEMBERS)
#define GCF_HELD_QUADS 3 /* the samples that a quad of taps weighs for a run */

/* A sample of the result so far, as in defocus.h, and of the layer that is to be laid over it. */
typedef struct {
  gfloat colours[3], coverage;
  gfloat planes[GCF_TILE_PLANES];
} GcfTileSample;

GCF_INLINE GcfQuad
gcf_tile_take_quad (const GcfQuad *samples, const GcfQuad *twins, gboolean paired)
{
  GcfQuad quad = *samples;

  if (paired) {
    const GcfQuad twin = *twins;

    for (gint i = 0; i < GCF_QUAD; i++)
      quad.at[i] += twin.at[i];
  }
  return quad;
}

/* Adds a @row of the kernel in @room to the @sums of the run whose samples start at @corner. */
GCF_INLINE void
gcf_tile_add_row (
    GcfQuad *sums, const GcfQuad *room, GcfTapRow row, const GcfQuad *corner, gboolean paired)
{
  const GcfQuad *taps = room + row.first, *samples = corner + row.samples,
                *twins = corner + row.twin;
  GcfQuad held[GCF_HELD_QUADS] = { gcf_tile_take_quad (samples, twins, paired),
    gcf_tile_take_quad (samples + 1, twins + 1, paired) };

  /* Unrolled, the quads that are held take turns without being moved. */
  GCF_UNROLLED
  for (gint q = 0; q < GCF_TILE_MOST_QUADS; q++) {
    const GcfQuad weights = taps[q];

    held[(q + 2) % GCF_HELD_QUADS] = gcf_tile_take_quad (samples + q + 2, twins + q + 2, paired);
    GCF_UNROLLED
    for (gint step = 0; step < GCF_QUAD * GCF_TILE_RUN; step++) {
      const gint tap = step / GCF_TILE_RUN, i = step % GCF_TILE_RUN, x = i + tap;

      sums[i / GCF_QUAD].at[i % GCF_QUAD] +=
          weights.at[tap] * held[(q + x / GCF_QUAD) % GCF_HELD_QUADS].at[x % GCF_QUAD];
    }
    if (q + 1 == row.length)
      return;
  }
}

/* Blurs the window of @plane, and leaves the parts' sums in its place. The parts differ in length,
 * so members take them in turn. @paired is a constant once inlined. */
GCF_INLINE void
gcf_tile_sum_parts (
    const GcfLayerTile *tile, const GcfWindows *windows, gint plane, gboolean paired)
{
  const GcfTileKernel *kernel = windows->kernel;
  const GcfTapRow *rows = (const GcfTapRow *) (tile->room + kernel->n_quads - kernel->n_rows);
  GcfQuad *window = gcf_tile_window (tile, windows, plane);
  GcfQuad sums[GCF_TILE_OWN_RUNS][2] = { { { { 0 } } } };
  gint places[GCF_TILE_OWN_RUNS];

  for (gint own = 0; own < GCF_TILE_OWN_RUNS; own++) {
    const guint member = GCF_TEAM_MEMBER + own, run = member % GCF_TILE_RUNS;
    const gint part = (gint) ((member / GCF_TILE_RUNS + plane + windows->layer) % GCF_TILE_PARTS);
    const gint y = (gint) (run % GCF_TILE_SIDE), x = (gint) (run / GCF_TILE_SIDE * 2);

    GCF_ROLLED
    for (gint i = part; i < kernel->n_rows; i += GCF_TILE_PARTS)
      gcf_tile_add_row (sums[own], tile->room, rows[i], &window[y * kernel->pitch + x], paired);
    places[own] = part * (GCF_TILE_SUMS / GCF_QUAD) + y * (GCF_TILE_SUMS_PITCH / GCF_QUAD) + x;
  }
  gcf_team_wait ();
  for (gint own = 0; own < GCF_TILE_OWN_RUNS; own++) {
    window[places[own]] = sums[own][0];
    window[places[own] + 1] = sums[own][1];
  }
}

GCF_INLINE guint
gcf_tile_find_sum (guint index)
{
  return index / GCF_TILE_SIDE * GCF_TILE_SUMS_PITCH + index % GCF_TILE_SIDE;
}

/* Gives @samples the planes that have been summed. */
GCF_INLINE void
gcf_tile_gather_parts (const GcfLayerTile *tile, const GcfWindows *windows, GcfTileSample *samples)
{
  const gfloat *parts = (const gfloat *) gcf_tile_window (tile, windows, windows->first);

  gcf_team_wait ();
  GCF_UNROLLED
  for (gint plane = 0; plane < GCF_TILE_PLANES; plane++) {
    if (!gcf_windows_have (windows, plane))
      continue;
    GCF_UNROLLED
    for (gint own = 0; own < GCF_TILE_OWN_SAMPLES; own++) {
      const guint member = GCF_TEAM_MEMBER, step = own * GCF_TILE_MEMBERS;
      const gfloat *first = parts + gcf_tile_find_sum (member) + gcf_tile_find_sum (step);
      gfloat sum = *first;

      for (gsize part = 1; part < GCF_TILE_PARTS; part++)
        sum += first[part * GCF_TILE_SIDE * GCF_TILE_SUMS_PITCH];
      samples[own].planes[plane] = sum;
    }
    parts += (gsize) GCF_QUAD * windows->kernel->spacing;
  }
  gcf_team_wait ();
}

/* Blurs the planes of @layer from @first on. Returns FALSE if it has no share within reach. */
GCF_INLINE gboolean
gcf_tile_blur_layer (const GcfLayerTile *tile, gint layer, gint first, GcfTileSample *samples)
{
  const GcfTileKernel kernel = tile->arguments->kernels[tile->bank->first_kernel + ABS (layer) - 1];
  const GcfQuad *quads = (const GcfQuad *) tile->arguments->taps + kernel.first;
  const gint end = GCF_PLANE_COLOURS + tile->bank->n_colours;

  GCF_ROLLED
  for (gint i = GCF_TEAM_MEMBER; i < kernel.n_quads; i += GCF_TILE_MEMBERS)
    tile->room[i] = quads[i];
  for (; first < end; first += kernel.n_windows) {
    const GcfWindows windows = { &kernel, layer, first, MIN (first + kernel.n_windows, end) };

    if (!gcf_tile_fill_windows (tile, &windows))
      return FALSE;
    GCF_ROLLED
    for (gint plane = first; plane < windows.end; plane++) {
      if (kernel.paired)
        gcf_tile_sum_parts (tile, &windows, plane, TRUE);
      else
        gcf_tile_sum_parts (tile, &windows, plane, FALSE);
    }
    gcf_tile_gather_parts (tile, &windows, samples);
  }
  return TRUE;
}
