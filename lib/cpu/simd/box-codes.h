/* One side of a box, run down the columns of a frame's own codes. The sums are exact, and cost
 * much less than unpacking the codes would. */
#pragma once

#include "lib/cpu/box-shape.h"
#include "lib/cpu/simd/vector.h"
#include "lib/device/route.h"

/* The rows that are made at a time: few, so that they are still in the first cache when used. */
#define CODE_SUMS_ROWS 2

/* It borrows all that it is started with. */
typedef struct {
  gdouble unit, offset; /* a result of n stands for levels that add up to unit * n + offset */

  /* Private. */
  gfloat scale; /* from sums of codes to results */
  const GcfPixels *pixels;
  const GcfChannel *channel;
  const GcfBoxSide *side;
  gint top; /* of the next row's run */
  Ints *sums;
} CodeSums;

/* Whether that can be done for all of @group, when it is read from pixels. */
gboolean gcf_box_reads_codes (const GcfLayout *layout, const GcfGroup *group)
    GCF_PER_ISA (gcf_box_reads_codes);

/* The first result will be of the run from row @top down, and none's magnitude will pass @largest.
 * @sums has a lane for each column. */
void gcf_code_sums_start (CodeSums *self, const GcfPixels *pixels, gint channel,
    const GcfBoxSide *side, gint top, gdouble largest, Ints *sums)
    GCF_PER_ISA (gcf_code_sums_start);

/* Puts the next rows of results in @lines that are @pitch apart. */
void gcf_code_sums_next (CodeSums *self, gint32 *lines, gsize pitch)
    GCF_PER_ISA (gcf_code_sums_next);
