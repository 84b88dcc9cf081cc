#include "elements/memory/gstcufftcuda.h"

#include "elements/memory/gstcufftcudastreams.h"
#include "lib/cuda/backend.h"
#include "lib/error.h"

#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudaloader.h>
#include <gst/cuda/gstcudautils.h>

/* What a back end works in. Output memory carries the same stream, so nothing need wait for it. */
typedef struct {
  GstCudaContext *context;
  GstCudaStream *stream; /* or NULL */
} Home;

static void
home_free (gpointer data)
{
  Home *home = data;

  if (home->stream)
    gst_mini_object_unref (GST_MINI_OBJECT_CAST (home->stream));
  gst_object_unref (home->context);
  g_free (home);
}

static Home *
home_of (GcfEngine *engine)
{
  const GcfBackend *backend = gcf_engine_get_backend (engine);

  return backend->funcs->kind == GCF_BACKEND_CUDA ? gcf_cuda_backend_get_owner (backend) : NULL;
}

/* A context costs hundreds of megabytes and runs in turns with the others, so pipelines that bring
 * none share one for each device. */
static GstCudaContext *
get_shared_context (gint device_id)
{
  static GMutex lock;
  static GWeakRef contexts[64];
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  if (device_id >= (gint) G_N_ELEMENTS (contexts))
    return gst_cuda_context_new (device_id);

  GstCudaContext *context = g_weak_ref_get (&contexts[device_id]);
  if (!context) {
    context = gst_cuda_context_new (device_id);
    g_weak_ref_set (&contexts[device_id], context);
  }
  return context;
}

static GstCudaContext *
ask_neighbour (GstElement *element, const gchar *pad_name, gint device_id)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, pad_name);
  g_autoptr (GstQuery) query = gst_query_new_context (GST_CUDA_CONTEXT_TYPE);
  GstContext *answer = NULL;
  GstCudaContext *context = NULL;

  if (gst_pad_peer_query (pad, query))
    gst_query_parse_context (query, &answer);
  if (answer)
    gst_cuda_handle_set_context (element, answer, device_id, &context);
  return context;
}

static GstCudaContext *
ask_application (GstElement *element, gint device_id)
{
  GstCudaContext *context = NULL;

  gst_element_post_message (
      element, gst_message_new_need_context (GST_OBJECT (element), GST_CUDA_CONTEXT_TYPE));

  g_autoptr (GstContext) answer = gst_element_get_context (element, GST_CUDA_CONTEXT_TYPE);
  if (answer)
    gst_cuda_handle_set_context (element, answer, device_id, &context);
  return context;
}

/* As gst_cuda_ensure_element_context(), which would make a new context for every pipeline. */
static GstCudaContext *
find_context (GstElement *element, gint device_id)
{
  GstCudaContext *context = ask_neighbour (element, "sink", device_id);

  if (!context)
    context = ask_neighbour (element, "src", device_id);
  if (!context)
    context = ask_application (element, device_id);
  if (context)
    return context;

  context = get_shared_context (MAX (device_id, 0));
  if (context) {
    gst_element_post_message (element,
        gst_message_new_have_context (
            GST_OBJECT (element), gst_context_new_cuda_context (context)));
  }
  return context;
}

GcfBackend *
gst_cufft_cuda_backend_new (GstElement *element, gint device_id, GError **error)
{
  if (!gcf_cuda_probe (MAX (device_id, 0), error))
    return NULL;

  GstCudaContext *context = gst_cuda_load_library () ? find_context (element, device_id) : NULL;
  if (!context) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_NO_DEVICE,
        "No CUDA context could be made on device %d. Check with nvidia-smi that it has free memory "
        "and is not in exclusive use, or set backend=cpu.",
        MAX (device_id, 0));
    return NULL;
  }
  gst_cuda_memory_init_once ();

  Home *home = g_new0 (Home, 1);
  GcfCudaParams params = {
    .context = gst_cuda_context_get_handle (context),
    .owner = home,
    .release_owner = home_free,
  };

  home->context = context;
  g_object_get (context, "cuda-device-id", &params.device_id, NULL);
  if (GST_CUFFT_CUDA_HAS_STREAMS) {
    home->stream = gst_cuda_stream_new (context);
    params.stream = gst_cuda_stream_get_handle (home->stream);
  }
  return gcf_cuda_backend_new (&params, error);
}

gboolean
gst_cufft_cuda_answer_query (GstElement *element, GcfEngine *engine, GstQuery *query)
{
  const Home *home = home_of (engine);

  return home && GST_QUERY_TYPE (query) == GST_QUERY_CONTEXT &&
      gst_cuda_handle_context_query (element, query, home->context);
}

static gboolean
is_same_context (GstCudaContext *one, GstCudaContext *other)
{
  return gst_cuda_context_get_handle (one) == gst_cuda_context_get_handle (other);
}

GstMapFlags
gst_cufft_cuda_map_flag (GcfEngine *engine, GstBuffer *buffer)
{
  const Home *home = home_of (engine);

  if (!home || gst_buffer_n_memory (buffer) != 1)
    return 0;

  GstMemory *memory = gst_buffer_peek_memory (buffer, 0);
  if (!gst_is_cuda_memory (memory) ||
      !is_same_context (GST_CUDA_MEMORY_CAST (memory)->context, home->context))
    return 0;
  return (GstMapFlags) GST_MAP_CUDA;
}

/* Whoever writes memory that has no stream finishes before pushing it. */
static GstCudaStream *
stream_of (GstBuffer *buffer)
{
  return GST_CUFFT_CUDA_HAS_STREAMS
      ? gst_cuda_memory_get_stream (GST_CUDA_MEMORY_CAST (gst_buffer_peek_memory (buffer, 0)))
      : NULL;
}

gpointer
gst_cufft_cuda_get_writer (GstBuffer *buffer)
{
  GstCudaStream *stream = stream_of (buffer);

  return stream ? gst_cuda_stream_get_handle (stream) : NULL;
}

GstBufferPool *
gst_cufft_cuda_pool_new (
    GcfEngine *engine, GstCaps *caps, gsize size, GstMiniObject *offered_stream)
{
  const Home *home = home_of (engine);

  if (!home)
    return NULL;

  g_autoptr (GstBufferPool) pool = gst_cuda_buffer_pool_new (home->context);
  GstStructure *config = gst_buffer_pool_get_config (pool);
  GstCudaStream *offered = (GstCudaStream *) offered_stream;
  GstCudaStream *stream = offered && offered->context == home->context ? offered : home->stream;

  gst_buffer_pool_config_set_params (config, caps, (guint) size, 0, 0);
  gst_buffer_pool_config_add_option (config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  if (stream)
    gst_buffer_pool_config_set_cuda_stream (config, stream);
  return gst_buffer_pool_set_config (pool, config) ? g_steal_pointer (&pool) : NULL;
}

GstMiniObject *
gst_cufft_cuda_get_offered_stream (GstBufferPool *offered)
{
  if (!GST_CUFFT_CUDA_HAS_STREAMS || !offered || !GST_IS_CUDA_BUFFER_POOL (offered))
    return NULL;

  g_autoptr (GstStructure) config = gst_buffer_pool_get_config (offered);
  return GST_MINI_OBJECT_CAST (gst_buffer_pool_config_get_cuda_stream (config));
}

/* From 1.24, cudaconvert and cudascale read on their output's stream, which is the one that they
 * offer upstream, and let go of their input while that work is still queued. */
gpointer
gst_cufft_cuda_get_reader (GstBuffer *buffer, GstMiniObject *offered_stream)
{
  GstCudaMemory *memory = GST_CUDA_MEMORY_CAST (gst_buffer_peek_memory (buffer, 0));
  GstCudaStream *offered = (GstCudaStream *) offered_stream;

  /* A reader on another stream first waits for ours, which clears the flag. */
  if (!GST_CUFFT_CUDA_HAS_STREAMS ||
      GST_MEMORY_FLAG_IS_SET (memory, GST_CUDA_MEMORY_TRANSFER_NEED_SYNC))
    return NULL;
  if (offered && is_same_context (offered->context, memory->context))
    return gst_cuda_stream_get_handle (offered);

  /* A tee hides the offers. This stream stands for all of GStreamer's, other pipelines' too. */
  return CU_STREAM_LEGACY;
}

gboolean
gst_cufft_cuda_leave_sync_to_readers (GstBuffer *buffer)
{
  if (!stream_of (buffer))
    return FALSE;
  GST_MINI_OBJECT_FLAG_SET (gst_buffer_peek_memory (buffer, 0), GST_CUDA_MEMORY_TRANSFER_NEED_SYNC);
  return TRUE;
}
