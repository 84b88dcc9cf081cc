/* The arguments of the team function that takes each tile of a frame through all its layers at
 * once. The function is in defocus-tile-layers.h, which only the back ends' loops include. */
#pragma once

#include "lib/device/functions/defocus-map.h"

/* An item is a square of a bank's samples with this side. */
#define GCF_TILE_SIDE 16

/* What a team has for one layer's taps and for the samples that they reach, in floats. Two teams
 * fit a multiprocessor with 64 KiB. */
#define GCF_TILE_ROOM 8192

/* Samples and taps are moved in fours. */
#define GCF_QUAD 4
#define GCF_TILE_MOST_QUADS 13 /* in a row of taps */

/* Some members sum each part of a kernel's rows, and leave their sums in the window's place. */
#define GCF_TILE_PARTS 4
#define GCF_TILE_SUMS_PITCH (GCF_TILE_SIDE + GCF_QUAD)
#define GCF_TILE_SUMS (GCF_TILE_SIDE * GCF_TILE_SUMS_PITCH)

/* The quads of a row of taps, from the first that is not all zeros to the last. All in quads. */
typedef struct __attribute__ ((aligned (16), may_alias)) {
  gint first, length; /* among the kernel's */
  gint samples, twin; /* in a window, for the tile's corner; the second only in a paired kernel */
} GcfTapRow;

/* One layer's kernel for one bank. Its quads are its rows of taps, in the order of the samples that
 * they weigh, and then a GcfTapRow for each. A window is one plane of the samples in its reach. */
typedef struct {
  gint first, n_quads; /* among those of all the kernels */
  gint n_rows;
  gboolean paired; /* it is the same upside down, so one product serves two rows of samples */

  gint left, top;     /* from a window's corner to the tile's; left is whole quads */
  gint pitch, height; /* of a window: in quads, and in rows */
  gint spacing;       /* of the windows, in quads */
  gint n_windows;     /* for which there is room */
} GcfTileKernel;

/* Neighbouring channels that have the same size, field and taps, and so share their weights. */
typedef struct {
  gint first, n_colours;
  gint halvings_x, halvings_y, field; /* as in GcfChannel */
  gint reach_x, reach_y;              /* of its widest kernel, in its own samples */
  gint first_kernel;                  /* that of layer 1; the others follow */
  gint first_item, n_across;
} GcfTileBank;

typedef struct {
  GcfImage frame, places, tiles, result;
  const GcfTileKernel *kernels;
  const gfloat *taps;
  gint n_fields;
  gint first_layer, last_layer;
  GcfLayerSet ground; /* a layer that the result already has where it is alone, or none */
  gint n_banks;
  GcfTileBank banks[GCF_MAX_CHANNELS];
} GcfTileArguments;
