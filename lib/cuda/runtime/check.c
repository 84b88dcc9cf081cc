#include "lib/cuda/runtime/check.h"

#include "lib/error.h"

#define OUT_OF_MEMORY \
  "The GPU ran out of memory while %s. Free some, use smaller frames or kernels, or set " \
  "backend=cpu."

gboolean
gcf_cuda_check (cudaError_t result, const gchar *doing, GError **error)
{
  if (result == cudaSuccess)
    return TRUE;

  /* Reading the runtime's last error clears it, so that it is not blamed on a later call. */
  (void) cudaGetLastError ();
  switch (result) {
    case cudaErrorMemoryAllocation:
      g_set_error (error, GCF_ERROR, GCF_ERROR_MEMORY, OUT_OF_MEMORY, doing);
      break;
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
      g_set_error_literal (error, GCF_ERROR, GCF_ERROR_NO_DEVICE,
          "This build has no code for this GPU. Rebuild with its compute capability in the Meson "
          "option cuda-architectures, or set backend=cpu.");
      break;
    case cudaErrorUnsupportedPtxVersion:
      g_set_error_literal (error, GCF_ERROR, GCF_ERROR_NO_DEVICE,
          "This build has no code for this GPU but PTX, which the driver is too old to compile. "
          "Update the driver, rebuild with the GPU's compute capability in the Meson option "
          "cuda-architectures, or set backend=cpu.");
      break;
    default:
      g_set_error (error, GCF_ERROR, GCF_ERROR_DEVICE,
          "The GPU failed while %s: %s. Check it with nvidia-smi, and restart the pipeline.", doing,
          cudaGetErrorString (result));
  }
  return FALSE;
}

gboolean
gcf_cufft_check (cufftResult result, const gchar *doing, GError **error)
{
  if (result == CUFFT_SUCCESS)
    return TRUE;

  if (result == CUFFT_ALLOC_FAILED) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_MEMORY, OUT_OF_MEMORY, doing);
  } else {
    g_set_error (error, GCF_ERROR, GCF_ERROR_DEVICE,
        "cuFFT failed while %s, with error %d. Check with nvidia-smi that the GPU works and has "
        "free memory, and restart the pipeline.",
        doing, result);
  }
  return FALSE;
}

void
gcf_cuda_note (cudaError_t result, const gchar *doing)
{
  g_autoptr (GError) error = NULL;

  if (!gcf_cuda_check (result, doing, &error))
    g_debug ("%s", error->message);
}
