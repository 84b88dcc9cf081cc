/* Frames as GStreamer describes them, turned into frames as the engine does. */
#pragma once

#include "lib/graph/frame.h"

#include <gst/video/video.h>

typedef struct {
  GcfFormat format;
  gboolean is_float, cuda_memory;
  GstVideoInfo video; /* unset for float frames */
  gsize size;         /* of a buffer without GstVideoMeta */
} GstCufftFrameInfo;

/* Fails for caps that are incomplete, past the size limit, or of several frames a buffer. */
gboolean gst_cufft_frame_info_from_caps (
    GstCufftFrameInfo *info, const GstCaps *caps, GError **error);

/* Fails if the engine has no curve for the frames' transfer function. */
gboolean gst_cufft_frame_info_check_transfer (const GstCufftFrameInfo *info, GError **error);

/* An inactive pool of such frames in host memory from @allocator, which may be NULL. */
GstBufferPool *gst_cufft_frame_pool_new (
    const GstCufftFrameInfo *info, GstCaps *caps, GstAllocator *allocator);
