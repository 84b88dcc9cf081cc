#include "elements/base/gstcufftdevice.h"

#include "elements/common/gstcufftdebug.h"
#include "elements/memory/gstcufftcuda.h"
#include "lib/cpu/backend.h"

static void
log_planner (const gchar *line)
{
  GST_INFO ("%s", line);
}

static GcfBackend *
open_backend (GstCufftDevice *device, const GstCufftSettings *asked, GError **error)
{
  g_autoptr (GError) why_not_cuda = NULL;

  if (asked->backend == GST_CUFFT_BACKEND_CUDA)
    return gst_cufft_cuda_backend_new (device->element, asked->cuda_device_id, error);

  if (asked->backend == GST_CUFFT_BACKEND_AUTO) {
    GcfBackend *cuda =
        gst_cufft_cuda_backend_new (device->element, asked->cuda_device_id, &why_not_cuda);

    if (cuda)
      return cuda;
    if (!device->told_of_fallback) {
      GST_ELEMENT_INFO (device->element, RESOURCE, NOT_FOUND,
          ("No GPU answers, so filtering runs on the CPU."),
          ("Filtering on the CPU. %s", why_not_cuda->message));
    }
    device->told_of_fallback = TRUE;
  }
  return gcf_cpu_backend_new (asked->n_threads, error);
}

gboolean
gst_cufft_device_open (GstCufftDevice *device, GstCufftControl *control)
{
  g_autoptr (GstCufftSettings) asked = gst_cufft_control_get_settings (control);
  g_autoptr (GError) error = NULL;
  GcfBackend *backend = open_backend (device, asked, &error);

  if (!backend) {
    gst_cufft_post_error (device->element, error);
    return FALSE;
  }
  GST_INFO_OBJECT (device->element, "Running on %s: %s", backend->funcs->name, backend->device);

  const gboolean is_cuda = backend->funcs->kind == GCF_BACKEND_CUDA;
  GcfEngine *engine = gcf_engine_new (backend, log_planner);

  GST_OBJECT_LOCK (device->element);
  device->engine = engine;
  device->pinned = is_cuda ? gst_cufft_pinned_allocator_new (engine) : NULL;
  GST_OBJECT_UNLOCK (device->element);
  gst_cufft_stats_set_backend (gst_cufft_control_get_stats (control),
      is_cuda ? GST_CUFFT_BACKEND_CUDA : GST_CUFFT_BACKEND_CPU);
  g_object_notify (G_OBJECT (device->element), "active-backend");
  return TRUE;
}

void
gst_cufft_device_close (GstCufftDevice *device)
{
  GST_OBJECT_LOCK (device->element);
  G_GNUC_UNUSED g_autoptr (GcfEngine) engine = g_steal_pointer (&device->engine);
  g_autoptr (GstCufftPinnedAllocator) pinned = g_steal_pointer (&device->pinned);
  GST_OBJECT_UNLOCK (device->element);

  if (pinned)
    gst_cufft_pinned_allocator_detach (pinned);
}

gboolean
gst_cufft_device_is_cuda (const GstCufftDevice *device)
{
  return device->pinned != NULL;
}

const gchar *
gst_cufft_device_get_backend_name (GstCufftDevice *device, GstCufftControl *control)
{
  g_autoptr (GstCufftSettings) asked = gst_cufft_control_get_settings (control);
  GstCufftBackend backend = asked->backend;

  GST_OBJECT_LOCK (device->element);
  if (device->engine)
    backend = gst_cufft_device_is_cuda (device) ? GST_CUFFT_BACKEND_CUDA : GST_CUFFT_BACKEND_CPU;
  GST_OBJECT_UNLOCK (device->element);

  if (backend == GST_CUFFT_BACKEND_AUTO)
    return NULL;
  return backend == GST_CUFFT_BACKEND_CUDA ? "cuda" : "cpu";
}

gboolean
gst_cufft_device_answer_query (GstCufftDevice *device, GstQuery *query)
{
  if (GST_QUERY_TYPE (query) != GST_QUERY_CONTEXT)
    return FALSE;

  GST_OBJECT_LOCK (device->element);
  g_autoptr (GcfEngine) engine = device->engine ? gcf_engine_ref (device->engine) : NULL;
  GST_OBJECT_UNLOCK (device->element);
  return engine && gst_cufft_cuda_answer_query (device->element, engine, query);
}

gboolean
gst_cufft_device_propose_allocation (
    GstCufftDevice *device, GstQuery *query, GstMiniObject *offered_stream)
{
  g_autoptr (GstBufferPool) pool = NULL;
  GstCufftFrameInfo info;
  GstCaps *caps;
  gboolean need_pool;

  /* A pad is active a little before its element has started. */
  GST_OBJECT_LOCK (device->element);
  const gboolean is_open = device->engine != NULL;
  GST_OBJECT_UNLOCK (device->element);

  gst_query_parse_allocation (query, &caps, &need_pool);
  if (!is_open || !caps || !gst_caps_is_fixed (caps) ||
      !gst_cufft_frame_info_from_caps (&info, caps, NULL))
    return FALSE;

  if (info.cuda_memory) {
    pool = need_pool ? gst_cufft_cuda_pool_new (device->engine, caps, info.size, offered_stream)
                     : NULL;
  } else {
    GstAllocator *allocator = GST_ALLOCATOR_CAST (device->pinned);

    pool = need_pool ? gst_cufft_frame_pool_new (&info, caps, allocator) : NULL;
    if (allocator)
      gst_query_add_allocation_param (query, allocator, NULL);
  }
  gst_query_add_allocation_pool (query, pool, (guint) info.size, 0, 0);
  if (!info.is_float)
    gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  return TRUE;
}
