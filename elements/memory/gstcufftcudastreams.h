/* The streams that GStreamer's CUDA memory has from 1.24.
 *
 * The library kept its soname, so a plugin built against 1.22 may be loaded beside elements that
 * use streams. Such a build declares what it needs of 1.24's interface itself, as weak symbols,
 * which are NULL only if the library that is loaded lacks them. */
#pragma once

#include <gst/cuda/gstcudabufferpool.h>

#if GST_CHECK_VERSION(1, 24, 0)

#define GST_CUFFT_CUDA_HAS_STREAMS TRUE

#else

#define GST_CUFFT_CUDA_HAS_STREAMS (gst_cuda_stream_new != NULL)
#define GST_CUDA_MEMORY_TRANSFER_NEED_SYNC (GST_MEMORY_FLAG_LAST << 2)

typedef struct {
  GstMiniObject parent;
  GstCudaContext *context;
} GstCudaStream;

__attribute__ ((weak)) GstCudaStream *gst_cuda_stream_new (GstCudaContext *context);
__attribute__ ((weak)) CUstream gst_cuda_stream_get_handle (GstCudaStream *stream);
__attribute__ ((weak)) GstCudaStream *gst_cuda_memory_get_stream (GstCudaMemory *memory);
__attribute__ ((weak)) GstCudaStream *gst_buffer_pool_config_get_cuda_stream (GstStructure *config);
__attribute__ ((weak)) void gst_buffer_pool_config_set_cuda_stream (
    GstStructure *config, GstCudaStream *stream);

#endif
