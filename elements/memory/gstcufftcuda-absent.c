/* Stands in for gstcufftcuda.c in a build without GStreamer's CUDA library. */

#include "elements/memory/gstcufftcuda.h"

#include "lib/cuda/backend.h"

GcfBackend *
gst_cufft_cuda_backend_new (GstElement *element, gint device_id, GError **error)
{
  const GcfCudaParams params = { .device_id = MAX (device_id, 0) };

  return gcf_cuda_probe (params.device_id, error) ? gcf_cuda_backend_new (&params, error) : NULL;
}

gboolean
gst_cufft_cuda_answer_query (GstElement *element, GcfEngine *engine, GstQuery *query)
{
  return FALSE;
}

GstMapFlags
gst_cufft_cuda_map_flag (GcfEngine *engine, GstBuffer *buffer)
{
  return 0;
}

gpointer
gst_cufft_cuda_get_writer (GstBuffer *buffer)
{
  return NULL;
}

GstBufferPool *
gst_cufft_cuda_pool_new (
    GcfEngine *engine, GstCaps *caps, gsize size, GstMiniObject *offered_stream)
{
  return NULL;
}

GstMiniObject *
gst_cufft_cuda_get_offered_stream (GstBufferPool *offered)
{
  return NULL;
}

gpointer
gst_cufft_cuda_get_reader (GstBuffer *buffer, GstMiniObject *offered_stream)
{
  return NULL;
}

gboolean
gst_cufft_cuda_leave_sync_to_readers (GstBuffer *buffer)
{
  return FALSE;
}
