/* Where an element's frames go: the memory that its engine writes fastest and downstream takes.
 * Embedded in each element that gives frames out, all zeros at first, and the streaming thread's.
 */
#pragma once

#include "elements/memory/gstcufftmapping.h"

typedef struct {
  GstCufftFrameInfo info;
  gboolean cuda_backend;         /* if not, buffers come from the pool in the allocation query */
  GstMiniObject *offered_stream; /* the CUDA stream that downstream reads on, if it says */

  /*< private >*/
  GstCaps *caps;
  gboolean takes_strides;    /* downstream reads GstVideoMeta */
  GstBufferPool *ample_pool; /* the last of upstream's that had no limit; only compared */
  GcfBlock *pinned;          /* under the buffer that is being made, if any */

  /* Our own rather than downstream's, because its memory must be in the engine's context. */
  GstBufferPool *cuda_pool;
  GcfEngine *cuda_pool_engine;
  GstVideoRectangle cuda_pool_box;
} GstCufftOutlet;

gboolean gst_cufft_outlet_set_caps (
    GstCufftOutlet *outlet, GstCaps *caps, gboolean cuda_backend, GError **error);
void gst_cufft_outlet_clear (GstCufftOutlet *outlet);

/* Leaves in downstream's answer the one pool to use, or none for a CUDA back end. */
void gst_cufft_outlet_decide_allocation (GstCufftOutlet *outlet, GstQuery *query);

/* For a CUDA back end: the buffer for the next drawing, of a picture at @box. NULL on failure. */
GstBuffer *gst_cufft_outlet_new_buffer (
    GstCufftOutlet *outlet, GcfEngine *engine, const GstVideoRectangle *box, GError **error);

/* Makes @target the picture at @box in @buffer, until @mapping is closed. If the frame is larger,
 * the rest is black and a GstVideoCropMeta says so. */
gboolean gst_cufft_outlet_open (GstCufftOutlet *outlet, GcfEngine *engine, GstBuffer *buffer,
    const GstVideoRectangle *box, GstCufftMapping *mapping, GcfTarget *target, GError **error);

/* Whether @buffer, an input that holds @picture, may go out as it is. */
gboolean gst_cufft_outlet_can_pass (
    GstCufftOutlet *outlet, GcfEngine *engine, const GstCufftPicture *picture, GstBuffer *buffer);
