/* Blurring one layer of a cell, by sums of products in shared memory. */
#pragma once

#include "lib/jobs/defocus/cell-windows.h"

#define GCF_CELL_AREA (GCF_CELL * GCF_CELL)
#define GCF_CELL_OWN_SAMPLES (GCF_CELL_AREA / GCF_N_THREADS)

/* A run is two quads of results in a row. A thread sums one part of the kernel for one run. */
#define GCF_CELL_RUN (2 * GCF_QUAD)
#define GCF_CELL_RUNS (GCF_CELL_AREA / GCF_CELL_RUN)
#define GCF_CELL_OWN_RUNS (GCF_CELL_PARTS * GCF_CELL_RUNS / GCF_N_THREADS)
#define GCF_HELD_QUADS 3 /* the samples that a quad of taps weighs for a run */

/* A sample of the result so far, as in laying.h, and of the layer that is to be laid over it. */
typedef struct {
  gfloat colours[3], coverage;
  gfloat planes[GCF_CELL_PLANES];
} GcfCellSample;

GCF_INLINE GcfQuad
gcf_cell_take_quad (const GcfQuad *samples, const GcfQuad *twins, gboolean paired)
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
gcf_cell_add_row (
    GcfQuad *sums, const GcfQuad *room, GcfTapRow row, const GcfQuad *corner, gboolean paired)
{
  const GcfQuad *taps = room + row.first, *samples = corner + row.samples,
                *twins = corner + row.twin;
  GcfQuad held[GCF_HELD_QUADS] = { gcf_cell_take_quad (samples, twins, paired),
    gcf_cell_take_quad (samples + 1, twins + 1, paired) };

  /* Unrolled, the quads that are held take turns without being moved. */
  GCF_UNROLLED
  for (gint q = 0; q < GCF_CELL_MOST_QUADS; q++) {
    const GcfQuad weights = taps[q];

    held[(q + 2) % GCF_HELD_QUADS] = gcf_cell_take_quad (samples + q + 2, twins + q + 2, paired);
    GCF_UNROLLED
    for (gint step = 0; step < GCF_QUAD * GCF_CELL_RUN; step++) {
      const gint tap = step / GCF_CELL_RUN, i = step % GCF_CELL_RUN, x = i + tap;

      sums[i / GCF_QUAD].at[i % GCF_QUAD] +=
          weights.at[tap] * held[(q + x / GCF_QUAD) % GCF_HELD_QUADS].at[x % GCF_QUAD];
    }
    if (q + 1 == row.length)
      return;
  }
}

/* Blurs the window of @plane, and leaves the parts' sums in its place. The parts differ in length,
 * so threads take them in turn. @paired is a constant once inlined. */
GCF_INLINE void
gcf_cell_sum_parts (
    const GcfLayerCell *cell, const GcfWindows *windows, gint plane, gboolean paired)
{
  const GcfCellKernel *kernel = windows->kernel;
  const GcfTapRow *rows = (const GcfTapRow *) (cell->room + kernel->n_quads - kernel->n_rows);
  GcfQuad *window = gcf_cell_window (cell, windows, plane);
  GcfQuad sums[GCF_CELL_OWN_RUNS][2] = { { { { 0 } } } };
  gint places[GCF_CELL_OWN_RUNS];

  for (gint own = 0; own < GCF_CELL_OWN_RUNS; own++) {
    const guint thread = GCF_LOCAL_ID + own, run = thread % GCF_CELL_RUNS;
    const gint part = (gint) ((thread / GCF_CELL_RUNS + plane + windows->layer) % GCF_CELL_PARTS);
    const gint y = (gint) (run % GCF_CELL), x = (gint) (run / GCF_CELL * 2);

    GCF_ROLLED
    for (gint i = part; i < kernel->n_rows; i += GCF_CELL_PARTS)
      gcf_cell_add_row (sums[own], cell->room, rows[i], &window[y * kernel->pitch + x], paired);
    places[own] = part * (GCF_CELL_SUMS / GCF_QUAD) + y * (GCF_CELL_SUMS_PITCH / GCF_QUAD) + x;
  }
  gcf_barrier ();
  for (gint own = 0; own < GCF_CELL_OWN_RUNS; own++) {
    window[places[own]] = sums[own][0];
    window[places[own] + 1] = sums[own][1];
  }
}

GCF_INLINE guint
gcf_cell_find_sum (guint index)
{
  return index / GCF_CELL * GCF_CELL_SUMS_PITCH + index % GCF_CELL;
}

/* Gives @samples the planes that have been summed. */
GCF_INLINE void
gcf_cell_gather_parts (const GcfLayerCell *cell, const GcfWindows *windows, GcfCellSample *samples)
{
  const gfloat *parts = (const gfloat *) gcf_cell_window (cell, windows, windows->first);

  gcf_barrier ();
  GCF_UNROLLED
  for (gint plane = 0; plane < GCF_CELL_PLANES; plane++) {
    if (!gcf_windows_have (windows, plane))
      continue;
    GCF_UNROLLED
    for (gint own = 0; own < GCF_CELL_OWN_SAMPLES; own++) {
      const guint thread = GCF_LOCAL_ID, step = own * GCF_N_THREADS;
      const gfloat *first = parts + gcf_cell_find_sum (thread) + gcf_cell_find_sum (step);
      gfloat sum = *first;

      for (gsize part = 1; part < GCF_CELL_PARTS; part++)
        sum += first[part * GCF_CELL * GCF_CELL_SUMS_PITCH];
      samples[own].planes[plane] = sum;
    }
    parts += (gsize) GCF_QUAD * windows->kernel->spacing;
  }
  gcf_barrier ();
}

/* Blurs the planes of @layer from @first on. Returns FALSE if it has no share within reach. */
GCF_INLINE gboolean
gcf_cell_blur_layer (const GcfLayerCell *cell, gint layer, gint first, GcfCellSample *samples)
{
  const GcfCellKernel kernel = cell->arguments->kernels[cell->bank->first_kernel + ABS (layer) - 1];
  const GcfQuad *quads = (const GcfQuad *) cell->arguments->taps + kernel.first;
  const gint end = GCF_PLANE_COLOURS + cell->bank->n_colours;

  GCF_ROLLED
  for (gint i = GCF_LOCAL_ID; i < kernel.n_quads; i += GCF_N_THREADS)
    cell->room[i] = quads[i];
  for (; first < end; first += kernel.n_windows) {
    const GcfWindows windows = { &kernel, layer, first, MIN (first + kernel.n_windows, end) };

    if (!gcf_cell_fill_windows (cell, &windows))
      return FALSE;
    GCF_ROLLED
    for (gint plane = first; plane < windows.end; plane++) {
      if (kernel.paired)
        gcf_cell_sum_parts (cell, &windows, plane, TRUE);
      else
        gcf_cell_sum_parts (cell, &windows, plane, FALSE);
    }
    gcf_cell_gather_parts (cell, &windows, samples);
  }
  return TRUE;
}
