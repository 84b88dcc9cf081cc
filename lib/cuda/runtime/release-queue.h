/* Lets go of things once the GPU has finished with them, without making the stream wait.
 * Thread-safe; no call needs the context pushed. */
#pragma once

#include "lib/cuda/runtime/context.h"

#include <cuda_runtime_api.h>

G_BEGIN_DECLS

typedef struct GcfCudaReleaseQueue GcfCudaReleaseQueue;

/* Borrows @context. Returns NULL if its thread cannot start. */
GcfCudaReleaseQueue *gcf_cuda_release_queue_new (GcfCudaContext *context, GError **error);

/* Waits for and releases all that is pending. */
void gcf_cuda_release_queue_free (GcfCudaReleaseQueue *queue);

/* Calls @release on @data, on any thread, once @stream's work so far is done or has failed.
 * Waits if several releases are pending, which keeps the host from running far ahead of the GPU. */
void gcf_cuda_release_queue_add (
    GcfCudaReleaseQueue *queue, cudaStream_t stream, GDestroyNotify release, gpointer data);

/* Whether so many releases are pending that the next may have to wait: the GPU sets the pace. */
gboolean gcf_cuda_release_queue_is_full (GcfCudaReleaseQueue *queue);

G_END_DECLS
