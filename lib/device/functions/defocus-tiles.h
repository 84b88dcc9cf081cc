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

/* A row of taps that are not all zeros. */
typedef struct __attribute__ ((aligned (16), may_alias)) {
  gint start, length; /* in quads: the part of it that matters */
  gint row, twin;     /* of the samples that it weighs; the second only in a paired kernel */
} GcfTapRow;

/* One layer's kernel for one bank. Its floats are its rows of taps, in the order of the samples
 * that they weigh, and then a GcfTapRow for each. */
typedef struct {
  gint left, top; /* from the first sample that is read to the result; left is whole quads */
  gint n_quads, height, n_rows;
  gboolean paired; /* it is the same upside down, so one product serves two rows of samples */
  gint first;      /* of its floats, among those of all the kernels */
} GcfTileKernel;

GCF_INLINE gint
gcf_tile_kernel_floats (const GcfTileKernel *kernel)
{
  return GCF_QUAD * (kernel->n_quads + 1) * kernel->n_rows;
}

/* An odd number of quads, so that neighbouring rows are in different banks of shared memory. */
GCF_INLINE gint
gcf_tile_window_pitch (const GcfTileKernel *kernel)
{
  return GCF_TILE_SIDE + GCF_QUAD * (kernel->n_quads | 1);
}

GCF_INLINE gint
gcf_tile_window_floats (const GcfTileKernel *kernel)
{
  return gcf_tile_window_pitch (kernel) * (GCF_TILE_SIDE + kernel->height - 1);
}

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
