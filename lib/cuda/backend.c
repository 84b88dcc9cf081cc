/* The CUDA back end's life and its function table. */

#include "lib/cuda/private.h"
#include "lib/cuda/runtime/memory.h"

#include <nvtx3/nvToolsExt.h>

/* The priority of a stream for whose kernels the host waits. */
#define URGENT (-1)

static void
destroy_stream (cudaStream_t stream, gboolean owned)
{
  if (stream)
    gcf_cuda_note (cudaStreamSynchronize (stream), "finishing its work");
  if (stream && owned)
    gcf_cuda_note (cudaStreamDestroy (stream), "destroying a stream");
}

static void
cuda_free (GcfBackend *backend)
{
  GcfCuda *cuda = gcf_cuda (backend);

  g_clear_pointer (&cuda->copiers, gcf_workers_free);
  g_clear_pointer (&cuda->releases, gcf_cuda_release_queue_free);
  if (gcf_cuda_context_push (cuda->context, NULL)) {
    destroy_stream (cuda->upload, TRUE);
    destroy_stream (cuda->compute, cuda->owns_compute);
    destroy_stream (cuda->download, TRUE);
    gcf_cuda_free_plans (cuda);
    gcf_cuda_timer_clear (&cuda->timer);
    if (cuda->handover)
      gcf_cuda_note (cudaEventDestroy (cuda->handover), "destroying an event");
    gcf_cuda_note (cudaFreeHost (cuda->opacity), "freeing memory");
    gcf_cuda_context_pop (cuda->context);
  }
  gcf_pool_close (cuda->scratch);
  gcf_pool_close (cuda->incoming);
  gcf_pool_close (cuda->outgoing);
  gcf_pool_close (cuda->pinned);
  gcf_pool_close (cuda->relays);
  gcf_pool_close (cuda->prepared);
  gcf_pool_close (cuda->arguments);
  gcf_cuda_context_unref (cuda->context);
  g_mutex_clear (&cuda->timer.lock);
  g_free (cuda);
}

static void
cuda_get_usage (GcfBackend *backend, GcfUsage *usage)
{
  GcfCuda *cuda = gcf_cuda (backend);

  *usage = (GcfUsage){
    .bytes = gcf_pool_get_bytes (cuda->scratch) + gcf_pool_get_bytes (cuda->incoming) +
        gcf_pool_get_bytes (cuda->outgoing) + gcf_pool_get_bytes (cuda->prepared),
    .pinned_bytes = gcf_pool_get_bytes (cuda->pinned) + gcf_pool_get_bytes (cuda->relays),
  };
  if (gcf_cuda_context_push (cuda->context, NULL)) {
    usage->timed_ns = gcf_cuda_timer_get_ns (&cuda->timer);
    gcf_cuda_context_pop (cuda->context);
  }
}

static guint64
cuda_get_capacity (const GcfBackend *backend)
{
  return ((const GcfCuda *) backend)->capacity;
}

static gboolean
cuda_begin (GcfBackend *backend, const gchar *label, gboolean timed, GError **error)
{
  GcfCuda *cuda = gcf_cuda (backend);

  if (!gcf_cuda_context_push (cuda->context, error))
    return FALSE;
  nvtxRangePushA (label);
  if (timed)
    gcf_cuda_timer_start (&cuda->timer, cuda->compute);
  return TRUE;
}

static void
cuda_end (GcfBackend *backend)
{
  GcfCuda *cuda = gcf_cuda (backend);

  gcf_cuda_timer_stop (&cuda->timer, cuda->compute);
  gcf_pool_age (cuda->prepared);
  nvtxRangePop ();
  gcf_cuda_context_pop (cuda->context);
}

static GcfBlock *
cuda_alloc (GcfBackend *backend, gsize size, GError **error)
{
  return gcf_pool_take (gcf_cuda (backend)->scratch, size, error);
}

static gboolean
cuda_copy (GcfBackend *backend, gpointer to, gconstpointer from, gsize size, GError **error)
{
  return gcf_cuda_check (
      cudaMemcpyAsync (to, from, size, cudaMemcpyDefault, gcf_cuda (backend)->compute), "copying",
      error);
}

static gboolean
cuda_copy_and_wait (
    GcfBackend *backend, gpointer to, gconstpointer from, gsize size, GError **error)
{
  return cuda_copy (backend, to, from, size, error) && gcf_cuda_bus.finish (backend, error);
}

static gboolean
cuda_call (GcfBackend *backend, const GcfFunction *function, const GcfCall *call, GError **error)
{
  return function->cuda (backend, call, error);
}

static const GcfBackendFuncs cuda_funcs = {
  .kind = GCF_BACKEND_CUDA,
  .name = "cuda",
  .bus = &gcf_cuda_bus,
  .fast_length = gcf_cuda_fast_length,
  .free = cuda_free,
  .get_usage = cuda_get_usage,
  .get_capacity = cuda_get_capacity,
  .begin = cuda_begin,
  .end = cuda_end,
  .alloc = cuda_alloc,
  .copy = cuda_copy,
  .read = cuda_copy_and_wait,
  .write = cuda_copy_and_wait,
  .unpack = gcf_cuda_unpack,
  .pack = gcf_cuda_pack,
  .blend = gcf_cuda_blend,
  .convolve = gcf_cuda_convolve,
  .call = cuda_call,
  .find_opacity = gcf_cuda_find_opacity,
  .forward = gcf_cuda_forward,
  .multiply = gcf_cuda_multiply,
  .inverse = gcf_cuda_inverse,
  .solves = gcf_cuda_solves,
  .solve = gcf_cuda_solve,
  .prepare = gcf_cuda_prepare,
  .transform_taps = gcf_cuda_transform_taps,
  .list_routes = gcf_cuda_list_routes,
  .price_conversion = gcf_cuda_price_conversion,
  .price_grid = gcf_cuda_price_grid,
  .reads_pixels = gcf_cuda_loads_words,
};

/* None of them waits for the NULL stream, on which others may do anything. */
static gboolean
make_stream (cudaStream_t *stream, gint priority, GError **error)
{
  return gcf_cuda_check (cudaStreamCreateWithPriority (stream, cudaStreamNonBlocking, priority),
      "making a stream", error);
}

static gboolean
start (GcfCuda *cuda, const GcfCudaParams *params, GError **error)
{
  if (!gcf_cuda_context_push (cuda->context, error))
    return FALSE;
  cuda->compute = params->stream;
  cuda->owns_compute = !params->stream;
  const gboolean ok = gcf_cuda_describe_device (cuda, params->device_id, error) &&
      (params->stream || make_stream (&cuda->compute, 0, error)) &&
      make_stream (&cuda->upload, URGENT, error) && make_stream (&cuda->download, 0, error) &&
      gcf_cuda_check (cudaEventCreateWithFlags (&cuda->handover, cudaEventDisableTiming),
          "making an event", error);
  gcf_cuda_context_pop (cuda->context);

  cuda->releases = ok ? gcf_cuda_release_queue_new (cuda->context, error) : NULL;
  return cuda->releases != NULL;
}

GcfBackend *
gcf_cuda_backend_new (const GcfCudaParams *params, GError **error)
{
  GcfCudaContext *context = gcf_cuda_context_new (params, error);

  if (!context)
    return NULL;

  GcfCuda *cuda = g_new0 (GcfCuda, 1);
  cuda->parent = (GcfBackend){ &cuda_funcs, gcf_cuda_context_get_handle (context), cuda->name };
  cuda->context = context;
  cuda->owner = params->owner;
  g_mutex_init (&cuda->timer.lock);
  cuda->scratch = gcf_cuda_scratch_pool_new (context);
  cuda->incoming = gcf_cuda_slot_pool_new (context);
  cuda->outgoing = gcf_cuda_slot_pool_new (context);
  cuda->pinned = gcf_cuda_pinned_pool_new (context, 0);
  cuda->relays = gcf_cuda_pinned_pool_new (context, 1);
  cuda->prepared = gcf_cuda_shared_pool_new (context);
  cuda->arguments = gcf_cuda_argument_pool_new ();
  if (start (cuda, params, error))
    return &cuda->parent;
  cuda_free (&cuda->parent);
  return NULL;
}

gpointer
gcf_cuda_backend_get_owner (const GcfBackend *backend)
{
  return ((const GcfCuda *) backend)->owner;
}
