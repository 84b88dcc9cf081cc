/* Motion between two pictures, from their pyramids. */
#pragma once

#include "lib/graph/job.h"

#define GCF_MAX_LEVELS 8

/* Level n is a picture at 1 / 2^(n + 1) of its size, rounded up. It owns them. All zeros is empty.
 */
typedef struct {
  gint n_levels;
  GcfOperand *levels[GCF_MAX_LEVELS];
} GcfPyramid;

/* How many are of use for a picture of this size: at least 3. */
gint gcf_pyramid_count_levels (gint width, gint height);

/* A channel of @image at 1 / @factor of its size, rounded up. That is a power of 2; for 1 the
 * result is @image itself. */
GcfOperand *gcf_job_shrink (GcfJob *job, GcfOperand *image, gint channel, gint factor);

/* Fills in an empty @pyramid, which @job makes from a channel of @image. */
void gcf_pyramid_build (GcfPyramid *pyramid, GcfJob *job, GcfOperand *image, gint channel);
void gcf_pyramid_clear (GcfPyramid *pyramid);

/* Two rasters, which belong to @job. At (i, j) they say how far right and down the picture around
 * (8 i, 8 j) of @now lay in @before, in samples. The two are of one size. @noise starts with the
 * deviation of their noise, as a float: detail below that counts for little. */
GcfOperand *gcf_motion_find (
    GcfJob *job, const GcfPyramid *now, const GcfPyramid *before, GcfOperand *noise);
