/* The query by which cufftforward learns, for each frame, how far the kernels after it reach.
 *
 * Nobody answers it: each kernel notes its reach and passes it on, and it ends unhandled, because a
 * tee would stop at the first branch that answered. */
#pragma once

#include "lib/plan/geometry.h"

#include <gst/gst.h>

typedef struct {
  /* What the frame is like, for kernels that depend on it. */
  gint frame_width;
  GcfAxes axes;

  GcfReach so_far;   /* of the kernels between the asker and here */
  GcfReach furthest; /* of any branch seen yet: the result */
} GstCufftReachQuery;

/* Sends the query downstream from @srcpad and fills in @reach->furthest. */
void gst_cufft_reach_query_run (GstPad *srcpad, GstCufftReachQuery *reach);

/* The contents of @query, valid while it is being handled; NULL if it is another query. */
GstCufftReachQuery *gst_cufft_reach_query_parse (GstQuery *query);

/* Adds @taps, if not NULL, to the reach on this branch, and passes @query on from @srcpad. */
void gst_cufft_reach_query_pass (GstQuery *query, const GcfTaps *taps, GstPad *srcpad);
