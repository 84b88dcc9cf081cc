/* NVDEC's frames on their way to the filter. FFmpeg decodes in GStreamer's CUDA context, and each
 * frame is copied once, since GStreamer 1.22 cannot wrap memory that is not its own. */

#include <gst/cuda/cuda-gst.h>
#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudautils.h>
#include <libavutil/hwcontext_cuda.h>

#include "media/hardware.h"

static void
free_device (AVHWDeviceContext *device)
{
  AVCUDADeviceContext *cuda = device->hwctx;

  if (cuda->stream && gst_cuda_context_push (device->user_opaque)) {
    gst_cuda_result (CuStreamDestroy (cuda->stream));
    gst_cuda_context_pop (NULL);
  }
  gst_object_unref (device->user_opaque);
}

AVBufferRef *
cuda_device_new (gint gpu)
{
  g_autoptr (AVBufferRef) reference = av_hwdevice_ctx_alloc (AV_HWDEVICE_TYPE_CUDA);
  GstCudaContext *context = reference && gst_cuda_load_library () && CuInit (0) == CUDA_SUCCESS
      ? gst_cuda_context_new (gpu)
      : NULL;
  AVHWDeviceContext *device;
  AVCUDADeviceContext *cuda;
  gboolean has_stream;

  if (!context)
    return NULL;
  device = (AVHWDeviceContext *) reference->data;
  device->user_opaque = context;
  device->free = free_device;
  cuda = device->hwctx;
  cuda->cuda_ctx = gst_cuda_context_get_handle (context);
  gst_cuda_memory_init_once ();

  /* On the default stream, each copy would wait for the filter. */
  if (!gst_cuda_context_push (context))
    return NULL;
  has_stream = gst_cuda_result (CuStreamCreate (&cuda->stream, CU_STREAM_NON_BLOCKING));
  gst_cuda_context_pop (NULL);
  return has_stream && av_ok (av_hwdevice_ctx_init (reference), NULL) ? g_steal_pointer (&reference)
                                                                      : NULL;
}

static AVHWDeviceContext *
device_of (const AVFrame *frame)
{
  return ((AVHWFramesContext *) frame->hw_frames_ctx->data)->device_ctx;
}

void
cuda_share_context (const AVFrame *frame, GstElement *pipeline)
{
  if (frame->format == AV_PIX_FMT_CUDA) {
    g_autoptr (GstContext) context = gst_context_new_cuda_context (device_of (frame)->user_opaque);

    gst_element_set_context (pipeline, context);
  }
}

gboolean
cuda_adapt_caps (const AVFrame *frame, GstCaps *caps, GstPad *pad)
{
  if (frame->format != AV_PIX_FMT_CUDA)
    return FALSE;
  gst_caps_set_features_simple (caps, gst_caps_features_from_string ("memory:CUDAMemory"));
  g_autoptr (GstCaps) taken = gst_pad_peer_query_caps (pad, caps);
  if (gst_caps_is_empty (taken))
    gst_caps_set_features_simple (caps, NULL);
  return !gst_caps_is_empty (taken);
}

static gboolean
prepare_pool (GstBufferPool **pool, GstCudaContext *context, GstCaps *caps, gsize size)
{
  g_autoptr (GstStructure) config = *pool ? gst_buffer_pool_get_config (*pool) : NULL;

  if (config && gst_buffer_pool_config_validate_params (config, caps, 0, 0, 0))
    return TRUE;
  gst_clear_object (pool);
  *pool = gst_cuda_buffer_pool_new (context);
  GstStructure *wanted = gst_buffer_pool_get_config (*pool);
  gst_buffer_pool_config_set_params (wanted, caps, size, 0, 0);
  gst_buffer_pool_config_add_option (wanted, GST_BUFFER_POOL_OPTION_VIDEO_META);
  return gst_buffer_pool_set_config (*pool, wanted) && gst_buffer_pool_set_active (*pool, TRUE);
}

/* It waits for the copy, as the buffer has no stream and the decoder wants its surface back. */
static gboolean
copy_planes (const AVFrame *from, GstVideoFrame *to)
{
  CUstream stream = ((AVCUDADeviceContext *) device_of (from)->hwctx)->stream;
  gboolean ok = TRUE;

  if (!gst_cuda_context_push (device_of (from)->user_opaque))
    return FALSE;
  for (guint i = 0; i < GST_VIDEO_FRAME_N_PLANES (to) && ok; i++) {
    CUDA_MEMCPY2D copy = { .srcMemoryType = CU_MEMORYTYPE_DEVICE,
      .srcDevice = (CUdeviceptr) from->data[i],
      .srcPitch = from->linesize[i],
      .dstMemoryType = CU_MEMORYTYPE_DEVICE,
      .dstDevice = (CUdeviceptr) GST_VIDEO_FRAME_PLANE_DATA (to, i),
      .dstPitch = GST_VIDEO_FRAME_PLANE_STRIDE (to, i),
      .WidthInBytes = av_image_get_linesize (hardware_get_format (from), from->width, i),
      .Height = GST_VIDEO_FRAME_COMP_HEIGHT (to, i) };

    ok = gst_cuda_result (CuMemcpy2DAsync (&copy, stream));
  }
  ok &= gst_cuda_result (CuStreamSynchronize (stream));
  return gst_cuda_context_pop (NULL) && ok;
}

GstBuffer *
cuda_copy (const AVFrame *frame, GstCaps *caps, GstBufferPool **pool, GError **error)
{
  g_autoptr (GstBuffer) buffer = NULL;
  gboolean copied = FALSE;
  GstVideoInfo info;
  GstVideoFrame mapped;

  GST_LOG ("Copying a frame within the GPU");
  if (gst_video_info_from_caps (&info, caps) &&
      prepare_pool (pool, device_of (frame)->user_opaque, caps, info.size) &&
      gst_buffer_pool_acquire_buffer (*pool, &buffer, NULL) == GST_FLOW_OK &&
      gst_video_frame_map (&mapped, &info, buffer, GST_MAP_WRITE | GST_MAP_CUDA)) {
    copied = copy_planes (frame, &mapped);
    gst_video_frame_unmap (&mapped);
  }
  if (!copied)
    return fail_null (error, "Cannot copy a frame on the GPU. --software decodes without it.");
  return g_steal_pointer (&buffer);
}
