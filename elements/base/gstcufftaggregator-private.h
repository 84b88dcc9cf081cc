/* What gstcufftaggregator.c, which handles the frames, shares with gstcufftaggregatorevents.c. */
#pragma once

#include "elements/base/gstcufftaggregator.h"
#include "elements/base/gstcufftdevice.h"
#include "elements/base/gstcufftmappad.h"
#include "elements/memory/gstcufftoutlet.h"

G_BEGIN_DECLS

typedef struct {
  GstAggregatorPad *sinkpad;
  GstCufftControl *control;
  GstCufftDevice device;

  /* The aggregator's thread's. */
  GstCaps *caps;
  GstCufftFrameInfo info;
  gboolean negotiated;
  GstCufftOutlet outlet;
  GstBufferPool *pool; /* for the CPU back end */
  GstCufftNewMap new_map;
  GcfFrame *map;
  GstEventType made_up; /* the event of its own that GstAggregator is about to send, if any */
} GstCufftAggregatorPrivate;

GstCufftAggregatorPrivate *gst_cufft_aggregator_get_private (gpointer self);

/* A new reference, or NULL if it has not been requested. */
GstCufftMapPad *gst_cufft_aggregator_get_map_pad (gpointer self);

/* Sets up the handling of events and queries. */
void gst_cufft_aggregator_class_init_events (GstAggregatorClass *klass);
void gst_cufft_aggregator_init_events (GstAggregator *aggregator);

G_END_DECLS
