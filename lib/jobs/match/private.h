/* The steps of matching, a file each. */
#pragma once

#include "lib/graph/job.h"
#include "lib/jobs/match/match.h"
#include "lib/jobs/match/pointwise.h"
#include "lib/jobs/match/reductions.h"

/* template.c: from the picture that the user is looking for to the kernels that correlate with it.
 */

/* Filtering with either kernel gives each window's result at its top left corner. */
typedef struct {
  /* The luma with zero mean and unit energy, both weighted, times the weights. */
  GcfKernel *pattern;

  /* They sum to 1. NULL if every pixel has a weight of 1. */
  GcfKernel *weights;
} GcfTemplate;

/* Takes the luma of @picture as in frames of @format. @alpha is NULL, or of the same size, from 0
 * to 1 and not all 0. Fails, leaving @template empty, if what shows of @picture is flat or not
 * finite, or if it is larger than the frames. */
gboolean gcf_template_init (GcfTemplate *template, const GcfTaps *picture, const GcfTaps *alpha,
    const GcfFormat *format, GError **error);
void gcf_template_clear (GcfTemplate *template);

/* luma.c: from a frame of any format to the image that is searched: its luma, as whole numbers
 * within ±2^15. A score depends on neither black nor range, so any scale and offset will do. */

typedef struct {
  GcfForm *source; /* its format is the one to give frames */
  GcfForm *form;   /* of the luma; its format has the largest code */
} GcfLuma;

void gcf_luma_init (GcfLuma *luma, const GcfFormat *format, GcfFastLength fast_length);
void gcf_luma_clear (GcfLuma *luma);

/* Starts a job in which *@image, a new reference, is the luma of @frame. Float frames are measured
 * first, and NULL is returned if that fails. */
GcfJob *gcf_luma_start_job (
    const GcfLuma *luma, GcfFrame *frame, GcfOperand **image, GError **error);

/* Runs @job, and gives the least spread that holds the finite values of each channel of @image. It
 * is 0 ± 0 if there are none. */
gboolean gcf_job_run_for_spreads (
    GcfJob *job, GcfOperand *image, GcfSpread *spreads, GError **error);

/* select.c: from the peaks of a score map to the matches that are reported. */

/* Takes the peaks of @list, which it sorts, best first, and passes over each whose window shares a
 * pixel with one already taken. Returns a new array of at most @limit GcfMatch. */
GArray *gcf_select_matches (GcfPeakList *list, gint width, gint height, guint limit);
