/* The arguments of the workgroup function that takes each cell of a frame through all its layers at
 * once. The function is in cell-layers.h. */
#pragma once

#include "lib/jobs/defocus/laying.h"
#include "lib/jobs/defocus/places.h"

/* What a workgroup has for one layer's taps and for the samples that they reach, in floats. Two
 * workgroups fit a multiprocessor with 64 KiB. */
#define GCF_CELL_ROOM 8192

/* Samples and taps are moved in fours. */
#define GCF_QUAD 4
#define GCF_CELL_MOST_QUADS 13 /* in a row of taps */

/* Some threads sum each part of a kernel's rows, and leave their sums in the window's place. */
#define GCF_CELL_PARTS 4
#define GCF_CELL_SUMS_PITCH (GCF_CELL + GCF_QUAD)
#define GCF_CELL_SUMS (GCF_CELL * GCF_CELL_SUMS_PITCH)

/* The quads of a row of taps, from the first that is not all zeros to the last. All in quads. */
typedef struct __attribute__ ((aligned (16), may_alias)) {
  gint first, length; /* among the kernel's */
  gint samples, twin; /* in a window, for the cell's corner; the second only in a paired kernel */
} GcfTapRow;

/* One layer's kernel for one bank. Its quads are its rows of taps, in the order of the samples that
 * they weigh, and then a GcfTapRow for each. A window is one plane of the samples in its reach. */
typedef struct {
  gint first, n_quads; /* among those of all the kernels */
  gint n_rows;
  gboolean paired; /* it is the same upside down, so one product serves two rows of samples */

  gint left, top;     /* from a window's corner to the cell's; left is whole quads */
  gint pitch, height; /* of a window: in quads, and in rows */
  gint spacing;       /* of the windows, in quads */
  gint n_windows;     /* for which there is room */
} GcfCellKernel;

typedef struct {
  GcfImage frame, places, cells, result;
  const GcfCellKernel *kernels;
  const gfloat *taps;
  gint n_fields;
  gint first_layer, last_layer;
  GcfLayerSet ground; /* a layer that the result already has where it is alone, or none */
  gint n_banks;
  GcfBank banks[GCF_MAX_CHANNELS];
} GcfCellArguments;

extern const GcfFunction gcf_layer_cell_function;
