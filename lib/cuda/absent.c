/* Stands in for the CUDA back end in a build without the toolkit. */

#include "lib/cuda/backend.h"
#include "lib/error.h"

gboolean
gcf_cuda_probe (gint device_id, GError **error)
{
  g_set_error_literal (error, GCF_ERROR, GCF_ERROR_NO_DEVICE,
      "This plugin was built without CUDA. Rebuild it with the CUDA toolkit installed, or set "
      "backend=cpu.");
  return FALSE;
}

GcfBackend *
gcf_cuda_backend_new (const GcfCudaParams *params, GError **error)
{
  if (params->release_owner)
    params->release_owner (params->owner);
  gcf_cuda_probe (params->device_id, error);
  return NULL;
}

gpointer
gcf_cuda_backend_get_owner (const GcfBackend *backend)
{
  g_return_val_if_reached (NULL);
}
