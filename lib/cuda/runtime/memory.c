#include "lib/cuda/runtime/memory.h"

#include "lib/cuda/runtime/check.h"
#include "lib/error.h"

#define RESTING_SLOTS 2

/* Locked pages are lost to the rest of the system, and a stalled sink can hold any number of
 * frames. */
#define PINNED_BUDGET ((gsize) 768 << 20)

typedef struct {
  GcfCudaContext *context;
  gboolean pinned, fenced;
  gsize bytes; /* under the pool's lock */
} Heap;

static void
free_in_context (const Heap *heap, GcfBlock *block)
{
  if (block->fence) {
    gcf_cuda_note (cudaEventSynchronize (block->fence), "finishing with memory");
    gcf_cuda_note (cudaEventDestroy (g_steal_pointer (&block->fence)), "destroying an event");
  }
  if (block->data)
    gcf_cuda_note ((heap->pinned ? cudaFreeHost : cudaFree) (g_steal_pointer (&block->data)),
        "freeing memory");
}

static gboolean
allocate_in_context (const Heap *heap, GcfBlock *block, GError **error)
{
  g_autofree gchar *size = g_format_size (block->size);
  g_autofree gchar *doing = g_strconcat ("allocating ", size, NULL);
  gpointer data = NULL;
  cudaEvent_t fence = NULL;

  if (!gcf_cuda_check (
          (heap->pinned ? cudaMallocHost : cudaMalloc) (&data, block->size), doing, error))
    return FALSE;
  block->data = data;
  if (heap->fenced &&
      !gcf_cuda_check (cudaEventCreateWithFlags (&fence, cudaEventDisableTiming), doing, error)) {
    free_in_context (heap, block);
    return FALSE;
  }
  block->fence = fence;
  return TRUE;
}

static gboolean
heap_allocate (gpointer owner, GcfBlock *block, GError **error)
{
  Heap *heap = owner;

  if (heap->pinned && heap->bytes + block->size > PINNED_BUDGET) {
    g_set_error_literal (
        error, GCF_ERROR, GCF_ERROR_MEMORY, "The budget of pinned memory is spent.");
    return FALSE;
  }
  if (!gcf_cuda_context_push (heap->context, error))
    return FALSE;
  const gboolean ok = allocate_in_context (heap, block, error);
  gcf_cuda_context_pop (heap->context);
  heap->bytes += ok ? block->size : 0;
  return ok;
}

static void
heap_free (gpointer owner, GcfBlock *block)
{
  Heap *heap = owner;

  heap->bytes -= block->size;
  if (gcf_cuda_context_push (heap->context, NULL)) {
    free_in_context (heap, block);
    gcf_cuda_context_pop (heap->context);
  }
}

static gboolean
heap_wait (gpointer owner, GcfBlock *block, GError **error)
{
  const Heap *heap = owner;

  if (!block->fence)
    return TRUE;
  if (!gcf_cuda_context_push (heap->context, error))
    return FALSE;
  const gboolean ok =
      gcf_cuda_check (cudaEventSynchronize (block->fence), "filtering a frame", error);
  gcf_cuda_context_pop (heap->context);
  return ok;
}

static void
heap_release (gpointer owner)
{
  gcf_cuda_context_unref (((Heap *) owner)->context);
  g_free (owner);
}

static GcfPool *
pool_new (GcfCudaContext *context, Heap heap, guint n_resting)
{
  static const GcfPoolFuncs funcs = { heap_allocate, heap_free, heap_wait, heap_release };

  heap.context = gcf_cuda_context_ref (context);
  return gcf_pool_new (&funcs, g_memdup2 (&heap, sizeof heap), n_resting);
}

GcfPool *
gcf_cuda_scratch_pool_new (GcfCudaContext *context)
{
  return pool_new (context, (Heap){ 0 }, 0);
}

GcfPool *
gcf_cuda_slot_pool_new (GcfCudaContext *context)
{
  return pool_new (context, (Heap){ .fenced = TRUE }, RESTING_SLOTS);
}

GcfPool *
gcf_cuda_shared_pool_new (GcfCudaContext *context)
{
  return pool_new (context, (Heap){ .fenced = TRUE }, 0);
}

GcfPool *
gcf_cuda_pinned_pool_new (GcfCudaContext *context, guint n_resting)
{
  return pool_new (context, (Heap){ .pinned = TRUE, .fenced = TRUE }, n_resting);
}

static gboolean
argument_allocate (gpointer owner, GcfBlock *block, GError **error)
{
  block->data = g_malloc (block->size);
  return TRUE;
}

static void
argument_free (gpointer owner, GcfBlock *block)
{
  g_free (block->data);
}

GcfPool *
gcf_cuda_argument_pool_new (void)
{
  static const GcfPoolFuncs funcs = { argument_allocate, argument_free };

  return gcf_pool_new (&funcs, NULL, 0);
}
