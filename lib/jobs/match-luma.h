/* From a frame of any format to the image that is searched: its luma, as whole numbers within
 * ±2^15. A score depends on neither black nor range, so any scale and offset will do. */
#pragma once

#include "lib/graph/job.h"

G_BEGIN_DECLS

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

/* The least spread that holds @range. It is 0 ± 0 if no value was finite. */
GcfSpread gcf_spread_of_range (GcfRange range);

G_END_DECLS
