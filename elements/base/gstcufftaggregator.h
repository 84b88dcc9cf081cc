/* A GstAggregator that behaves as a filter from `sink` to `src`, with a request pad `map` at its
 * side. The frames' events, queries, timestamps and metas pass through, and the maps' end here. It
 * has a control with a kernel, a device, and the pools on both sides, as GstCufftFilter has. */
#pragma once

#include "elements/base/gstcufftcontrol.h"
#include "elements/memory/gstcufftpicture.h"

#include <gst/base/gstaggregator.h>

G_BEGIN_DECLS

/* One frame's work. All of it is borrowed. */
typedef struct {
  GcfFrame *frame;
  const GstCufftChoice *choice;
  GcfFrame *map;         /* the newest that is due, without any chroma planes; or NULL */
  GstBuffer *map_buffer; /* that it is in, or NULL if an earlier frame had it too */
  const GstCufftPicture *map_picture; /* in that */
  gboolean map_requested, map_linked;
} GstCufftMappedWork;

#define GST_TYPE_CUFFT_AGGREGATOR (gst_cufft_aggregator_get_type ())
G_DECLARE_DERIVABLE_TYPE (
    GstCufftAggregator, gst_cufft_aggregator, GST, CUFFT_AGGREGATOR, GstAggregator)

struct _GstCufftAggregatorClass {
  GstAggregatorClass parent_class;

  gsize settings_size;

  /* Fills @target, on the aggregator's thread. */
  gboolean (*draw) (GstCufftAggregator *self, const GstCufftMappedWork *work,
      const GcfTarget *target, GError **error);
};

G_END_DECLS
