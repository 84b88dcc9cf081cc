/* The back end on an NVIDIA GPU. No CUDA header is needed to use it. */
#pragma once

#include "lib/device/backend.h"

G_BEGIN_DECLS

typedef struct {
  gint device_id;
  gpointer context; /* the CUcontext to work in; NULL for the device's primary one */
  gpointer stream;  /* a stream of that context to compute on; NULL to make one */

  /* Keeps the two alive. Released, on any thread, after the back end and all its blocks. */
  gpointer owner;
  GDestroyNotify release_owner;
} GcfCudaParams;

/* Whether the driver answers and has device @device_id. Makes no context.
 * Fails with GCF_ERROR_NO_DEVICE, as does a build without CUDA. */
gboolean gcf_cuda_probe (gint device_id, GError **error);

/* Free with funcs->free(). Returns NULL, having released the owner, if the device cannot be used.
 * No call on it leaves the caller's current context or device changed. */
GcfBackend *gcf_cuda_backend_new (const GcfCudaParams *params, GError **error);

/* The owner that @backend, which must be a CUDA one, was given. */
gpointer gcf_cuda_backend_get_owner (const GcfBackend *backend);

G_END_DECLS
