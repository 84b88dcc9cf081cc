/* The CUDA context that a back end works in.
 *
 * It is pushed around every use and popped after, and cudaSetDevice() is never called, so the
 * calling thread's own context and device stay as they were. */
#pragma once

#include "lib/cuda/backend.h"

G_BEGIN_DECLS

/* Reference-counted, and thread-safe. */
typedef struct GcfCudaContext GcfCudaContext;

/* Takes over params->owner, also if it fails and returns NULL. */
GcfCudaContext *gcf_cuda_context_new (const GcfCudaParams *params, GError **error);

GcfCudaContext *gcf_cuda_context_ref (GcfCudaContext *context);
void gcf_cuda_context_unref (GcfCudaContext *context);

/* The CUcontext. */
gpointer gcf_cuda_context_get_handle (const GcfCudaContext *context);

/* Pop only after a push that succeeded. */
gboolean gcf_cuda_context_push (GcfCudaContext *context, GError **error);
void gcf_cuda_context_pop (GcfCudaContext *context);

G_END_DECLS
