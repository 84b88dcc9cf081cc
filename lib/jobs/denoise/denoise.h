/* The job that removes noise. It measures the noise, averages each frequency of overlapping tiles
 * with the past along the motion, and shrinks what is still no stronger than the noise left. */
#pragma once

#include "lib/graph/job.h"

/* Plain values, named after the properties that set them. */
typedef struct {
  gdouble strength, chroma_strength;
  gdouble noise; /* 0 to measure it */
  gboolean temporal;
} GcfDenoiseParams;

/* What it knows of one stream's past. Serves one thread at a time. */
typedef struct GcfDenoiser GcfDenoiser;

GcfDenoiser *gcf_denoiser_new (void);
void gcf_denoiser_free (GcfDenoiser *denoiser);

/* Cleans @frame into @target, which has its format. The engine's gauge gets the deviation of luma's
 * noise. Another format or engine, or a failure, forgets the past. */
gboolean gcf_denoiser_render (GcfDenoiser *denoiser, GcfFrame *frame,
    const GcfDenoiseParams *params, const GcfTarget *target, GError **error);
