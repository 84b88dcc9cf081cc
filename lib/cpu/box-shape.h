/* Taps that are level but for their edges, whether a shape or a file gave them. Plain values. */
#pragma once

#include "lib/kernel/factors.h"

/* A fractional radius leaves one odd tap at each end, and each halving may leave another. */
#define GCF_BOX_MAX_RIM 3

/* One axis of the flipped taps: a run of equal ones, a rim at each end, and zeros beyond. */
typedef struct {
  gint start, length; /* of the run */
  gint rim;
  gfloat before[GCF_BOX_MAX_RIM],
      after[GCF_BOX_MAX_RIM]; /* outwards, as parts of a tap of the run */
} GcfBoxSide;

typedef struct {
  GcfBoxSide across, down;
  gdouble level; /* of the taps that are in both runs */
} GcfBox;

/* Whether @taps, which are the first term of @factors, make a box. If so, fills in @box. */
gboolean gcf_box_find (const GcfTaps *taps, const GcfFactors *factors, GcfBox *box);

/* The sum of @side's taps and of their magnitudes, in taps of the run. */
gdouble gcf_box_side_sum (const GcfBoxSide *side);
gdouble gcf_box_side_magnitude (const GcfBoxSide *side);
