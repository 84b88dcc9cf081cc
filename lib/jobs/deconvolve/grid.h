/* What the iterative methods share. They take one channel at a time, and solve for the scene past
 * the frame's edges too, on a periodic grid that is larger than the frame. */
#pragma once

#include "lib/graph/job.h"
#include "lib/jobs/deconvolve/extend.h"

typedef struct {
  GcfForm *form;   /* of one plane of floats */
  GcfForm *planes; /* of those that a job solves in; NULL on a grid that is only convolved */
  GcfGridAxis x, y;
  GcfRect seen;
  GcfKernel *blur;
  GcfKernel *mirrored; /* the blur's adjoint; NULL on any other */
  gfloat kernel_scale; /* brings their sums to 1 */
} GcfGrid;

/* A grid for a channel of @layout under single-plane @blur. Unless it is to be @solved on, it is
 * only convolved. Fails past the limits, or as gcf_taps_new_wide() does; clear it either way. */
gboolean gcf_grid_init (GcfGrid *grid, const GcfLayout *layout, gint index, GcfTaps *blur,
    gboolean solved, GError **error);
void gcf_grid_clear (GcfGrid *grid);

/* A new reference to an image of the whole grid, for a pass to fill. */
GcfOperand *gcf_grid_new_image (const GcfGrid *grid);

/* One frame's work, as a job for each iteration, so that neither the list of passes nor the
 * device's queue grows with their number. */
typedef struct {
  GcfFrame *frame;
  GcfJob *job;    /* the one being built */
  guint64 queued; /* samples iterated over since the device was last waited for */
} GcfRestoration;

/* Runs the job so far, which took an iteration on @grid, and starts the next. If it fails there is
 * no job any more. */
gboolean gcf_restoration_continue (GcfRestoration *run, const GcfGrid *grid, GError **error);

/* The methods. They return a new reference to an image whose last raster run->job will leave
 * restored, or NULL as gcf_restoration_continue() fails. @iterations is at least 1. */
GcfOperand *gcf_total_variation (GcfRestoration *run, const GcfGrid *grid, GcfOperand *observed,
    guint iterations, gdouble regularization, GError **error);
GcfOperand *gcf_richardson_lucy (GcfRestoration *run, const GcfGrid *grid, GcfOperand *observed,
    guint iterations, GError **error);
