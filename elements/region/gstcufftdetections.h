/* What a detector has found in the last frames, kept so that a frame which it misses is not bare.
 */
#pragma once

#include "lib/pixel/format.h"

#include <gst/gst.h>

#define GST_CUFFT_MOST_HELD_FRAMES 1000

/* All zeros at first. It owns nothing once it has forgotten them. */
typedef struct {
  /*< private >*/
  GQueue sightings; /* oldest first; one for each frame */
  GstClockTime now; /* the intervals so far, which no seek or segment turns back */
  gint width, height;
} GstCufftDetections;

/* A detection applies to no more than this many later frames, and for no longer than this. */
typedef struct {
  guint frames;
  GstClockTime time;
  gboolean follows; /* one that is missed grows to wherever it could have gone */
} GstCufftHold;

/* Takes the @n_boxes of the next frame, which comes @interval after the last. If its size is
 * another, those that are held are scaled to that. */
void gst_cufft_detections_add (GstCufftDetections *detections, const GcfRect *boxes, guint n_boxes,
    gint frame_width, gint frame_height, GstClockTime interval, GstCufftHold hold);

/* Appends to @rects the GcfRect that apply to that frame, oldest first, each with @margin. */
void gst_cufft_detections_list (
    const GstCufftDetections *detections, gdouble margin, GArray *rects);

void gst_cufft_detections_forget (GstCufftDetections *detections);
