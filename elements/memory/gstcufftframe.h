/* Frames as GStreamer describes them, turned into frames as the engine does. */
#pragma once

#include "lib/graph/frame.h"

#include <gst/video/video.h>

G_BEGIN_DECLS

typedef struct {
  GcfFormat format;
  gboolean is_float;
  GstVideoInfo video; /* unset for float frames */
  gsize size;         /* of a buffer without GstVideoMeta */
} GstCufftFrameInfo;

/* Fails for caps that are incomplete or past the size limit. */
gboolean gst_cufft_frame_info_from_caps (
    GstCufftFrameInfo *info, const GstCaps *caps, GError **error);

/* Fails if the engine has no curve for the frames' transfer function. */
gboolean gst_cufft_frame_info_check_transfer (const GstCufftFrameInfo *info, GError **error);

/* An inactive pool of such frames in host memory from @allocator, which may be NULL. */
GstBufferPool *gst_cufft_frame_pool_new (
    const GstCufftFrameInfo *info, GstCaps *caps, GstAllocator *allocator);

/* A mapped frame, which holds a reference to its buffer. */
typedef struct {
  GcfPlanes planes;

  /*< private >*/
  GstBuffer *buffer;
  gboolean is_float;
  GstVideoFrame video;
  GstMapInfo floats;
} GstCufftMapping;

/* Returns NULL unless every row of the frame lies inside @buffer. */
GstCufftMapping *gst_cufft_mapping_new (
    const GstCufftFrameInfo *info, GstBuffer *buffer, GstMapFlags flags, GError **error);
void gst_cufft_mapping_free (GstCufftMapping *mapping);

/* Maps @buffer as input for @engine, on the device if it is already there, and starts any upload.
 * The frame keeps a reference to @buffer for as long as it needs one. Returns NULL on failure. */
GcfFrame *gst_cufft_frame_import (
    GcfEngine *engine, const GstCufftFrameInfo *info, GstBuffer *buffer, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCufftMapping, gst_cufft_mapping_free)

G_END_DECLS
