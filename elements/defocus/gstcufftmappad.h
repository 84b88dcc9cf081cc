/* The pad on which maps arrive beside a stream of frames, at a rate of their own. It finds the map
 * for each frame, and keeps GstAggregator from waiting for what will never come. */
#pragma once

#include "elements/memory/gstcufftframe.h"

#include <gst/base/gstaggregator.h>

/* A map that has yet to be used. */
typedef struct {
  GstBuffer *buffer; /* or NULL */
  GstCufftFrameInfo info;
  gboolean flushed; /* the maps before it no longer hold */
} GstCufftNewMap;

#define GST_TYPE_CUFFT_MAP_PAD (gst_cufft_map_pad_get_type ())
G_DECLARE_FINAL_TYPE (GstCufftMapPad, gst_cufft_map_pad, GST, CUFFT_MAP_PAD, GstAggregatorPad)

/* The running time at which @buffer, the next of @pad, begins; GST_CLOCK_STIME_NONE if it has none.
 * @end, if not NULL, is set to that at which it ends, or to the same. */
GstClockTimeDiff gst_cufft_get_running_time (
    GstAggregatorPad *pad, GstBuffer *buffer, GstClockTimeDiff *end);

/* The aggregator's thread's: takes the maps up to the running @time, and leaves the newest in @map.
 * Returns FALSE if one that is newer still may come. */
gboolean gst_cufft_map_pad_advance (
    GstCufftMapPad *pad, GstClockTimeDiff time, GstCufftNewMap *map);

/* For the vfuncs sink_event_pre_queue() and sink_event() of @aggregator. */
GstFlowReturn gst_cufft_map_pad_queue_event (
    GstCufftMapPad *pad, GstAggregator *aggregator, GstEvent *event);
gboolean gst_cufft_map_pad_handle_event (
    GstCufftMapPad *pad, GstAggregator *aggregator, GstEvent *event);

/* Call it as each of the frames' events is handled. Once they have @ended, or while the pad is not
 * linked, it counts as ended too. */
void gst_cufft_map_pad_follow_frames (GstCufftMapPad *pad, gboolean ended);

/* GstAggregator passes on a flush only once every pad has had it. This gives the pad the frames'
 * flush @event, which it borrows, unless the maps' source has. That source notices nothing. */
void gst_cufft_map_pad_join_flush (GstCufftMapPad *pad, GstAggregator *aggregator, GstEvent *event);
