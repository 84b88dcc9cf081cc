#include "elements/base/gstcufftdevice.h"

#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftelements.h"
#include "elements/memory/gstcufftcuda.h"
#include "lib/cpu/backend.h"

#define DEFAULT_CUDA_DEVICE_ID (-1)
#define MAX_THREADS 1024

void
gst_cufft_device_install_properties (GObjectClass *klass)
{
  g_object_class_install_property (klass, GST_CUFFT_DEVICE_PROP_BACKEND,
      g_param_spec_enum ("backend", "Back end", "Where the work runs",
          gst_cufft_backend_get_type (), GST_CUFFT_BACKEND_AUTO, GST_CUFFT_PARAM_READY));
  g_object_class_install_property (klass, GST_CUFFT_DEVICE_PROP_ACTIVE_BACKEND,
      g_param_spec_enum ("active-backend", "Active back end",
          "The back end in use (auto until the element has started)", gst_cufft_backend_get_type (),
          GST_CUFFT_BACKEND_AUTO, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
  g_object_class_install_property (klass, GST_CUFFT_DEVICE_PROP_CUDA_DEVICE_ID,
      g_param_spec_int ("cuda-device-id", "CUDA device",
          "Index of the GPU to use (-1 = the pipeline's, or else the first)", -1, G_MAXINT,
          DEFAULT_CUDA_DEVICE_ID, GST_CUFFT_PARAM_READY));
  g_object_class_install_property (klass, GST_CUFFT_DEVICE_PROP_N_THREADS,
      g_param_spec_uint ("n-threads", "Threads", "Threads of the CPU back end (0 = one a core)", 0,
          MAX_THREADS, 0, GST_CUFFT_PARAM_READY));
}

void
gst_cufft_device_init (GstCufftDevice *device, GstElement *element)
{
  *device = (GstCufftDevice){ .element = element, .cuda_device_id = DEFAULT_CUDA_DEVICE_ID };
}

gboolean
gst_cufft_device_set_property (GstCufftDevice *device, guint id, const GValue *value)
{
  switch (id) {
    case GST_CUFFT_DEVICE_PROP_BACKEND:
      device->backend = g_value_get_enum (value);
      return TRUE;
    case GST_CUFFT_DEVICE_PROP_CUDA_DEVICE_ID:
      device->cuda_device_id = g_value_get_int (value);
      return TRUE;
    case GST_CUFFT_DEVICE_PROP_N_THREADS:
      device->n_threads = g_value_get_uint (value);
      return TRUE;
    default:
      return FALSE;
  }
}

gboolean
gst_cufft_device_get_property (GstCufftDevice *device, guint id, GValue *value)
{
  switch (id) {
    case GST_CUFFT_DEVICE_PROP_BACKEND:
      g_value_set_enum (value, device->backend);
      return TRUE;
    case GST_CUFFT_DEVICE_PROP_ACTIVE_BACKEND:
      g_value_set_enum (value, device->active_backend);
      return TRUE;
    case GST_CUFFT_DEVICE_PROP_CUDA_DEVICE_ID:
      g_value_set_int (value, device->cuda_device_id);
      return TRUE;
    case GST_CUFFT_DEVICE_PROP_N_THREADS:
      g_value_set_uint (value, device->n_threads);
      return TRUE;
    default:
      return FALSE;
  }
}

static void
log_planner (const gchar *line)
{
  GST_INFO ("%s", line);
}

static GcfBackend *
open_backend (GstCufftDevice *device, GError **error)
{
  g_autoptr (GError) why_not_cuda = NULL;

  GST_OBJECT_LOCK (device->element);
  const GstCufftDevice asked = *device;
  GST_OBJECT_UNLOCK (device->element);

  if (asked.backend == GST_CUFFT_BACKEND_CUDA)
    return gst_cufft_cuda_backend_new (device->element, asked.cuda_device_id, error);

  if (asked.backend == GST_CUFFT_BACKEND_AUTO) {
    GcfBackend *cuda =
        gst_cufft_cuda_backend_new (device->element, asked.cuda_device_id, &why_not_cuda);

    if (cuda)
      return cuda;
    if (!device->told_of_fallback) {
      GST_ELEMENT_INFO (device->element, RESOURCE, NOT_FOUND,
          ("No GPU answers, so filtering runs on the CPU."),
          ("Filtering on the CPU. %s", why_not_cuda->message));
    }
    device->told_of_fallback = TRUE;
  }
  return gcf_cpu_backend_new (asked.n_threads, error);
}

gboolean
gst_cufft_device_open (GstCufftDevice *device)
{
  g_autoptr (GError) error = NULL;
  GcfBackend *backend = open_backend (device, &error);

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
  device->active_backend = is_cuda ? GST_CUFFT_BACKEND_CUDA : GST_CUFFT_BACKEND_CPU;
  GST_OBJECT_UNLOCK (device->element);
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

const gchar *
gst_cufft_device_get_backend_name (GstCufftDevice *device)
{
  GST_OBJECT_LOCK (device->element);
  const GstCufftBackend backend = device->engine ? device->active_backend : device->backend;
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
gst_cufft_device_propose_allocation (GstCufftDevice *device, GstQuery *query)
{
  g_autoptr (GstBufferPool) pool = NULL;
  GstCufftFrameInfo info;
  GstCaps *caps;
  gboolean need_pool;

  gst_query_parse_allocation (query, &caps, &need_pool);
  if (!device->engine || !caps || !gst_caps_is_fixed (caps) ||
      !gst_cufft_frame_info_from_caps (&info, caps, NULL))
    return FALSE;

  if (gst_cufft_caps_have_cuda_memory (caps)) {
    pool = need_pool ? gst_cufft_cuda_pool_new (device->engine, caps, info.size) : NULL;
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
