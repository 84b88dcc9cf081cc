/* The arguments of the workgroup function that blurs a thin layer and lays it over the result in
 * one step. It adds a copy of the kernel, a stamp, for each sample that has a share, so its time
 * follows their number and not the area that they reach. Only the CPU has it, in
 * stamp-cpu.c. */
#pragma once

#include "lib/jobs/defocus/laying.h"

/* An item is a whole piece. Both are in the frame's pixels. */
#define GCF_STAMP_PIECE_WIDTH 96
#define GCF_STAMP_MOST_SIDE 129

/* Zeros on each side of a row of taps, so that any vector which overlaps it can be loaded. */
#define GCF_STAMP_MARGIN 16

typedef struct {
  gint width, height, anchor_x, anchor_y, pitch;
  const gfloat *taps;
  const gfloat *totals; /* of each tap and those above it */
} GcfStamp;

typedef struct {
  GcfLayerArguments layer;   /* with no image of the layer */
  const GcfStamp *stamps[2]; /* for each bank */
} GcfStampArguments;

extern const GcfFunction gcf_stamp_function;
