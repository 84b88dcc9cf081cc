#include "lib/cuda/runtime/context.h"

#include "lib/cuda/runtime/check.h"
#include "lib/error.h"

#include <cuda.h>

#define OLDEST_CAPABILITY 75

/* The few driver calls that the runtime has no counterpart for. They are looked up through it, so
 * that the plugin does not link to the driver. */
typedef struct {
  CUresult (*push) (CUcontext context);
  CUresult (*pop) (CUcontext *context);
  CUresult (*get_device) (CUdevice *device, int ordinal);
  CUresult (*retain_primary) (CUcontext *context, CUdevice device);
  CUresult (*release_primary) (CUdevice device);
} Driver;

struct GcfCudaContext {
  Driver driver;
  CUcontext handle;
  CUdevice device;
  gboolean holds_primary;
  gpointer owner;
  GDestroyNotify release_owner;
};

static void
explain_no_device (cudaError_t result, GError **error)
{
  int driver = 0;

  gcf_cuda_note (result, "counting devices");
  gcf_cuda_note (cudaDriverGetVersion (&driver), "asking for the driver's version");
  if (driver == 0 || result == cudaErrorStubLibrary) {
    g_set_error_literal (error, GCF_ERROR, GCF_ERROR_NO_DEVICE,
        "No NVIDIA driver is installed, so CUDA finds no GPU. Install one, or set backend=cpu.");
  } else if (result == cudaErrorInsufficientDriver) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_NO_DEVICE,
        "The NVIDIA driver is too old: it supports CUDA %d.%d, and this build needs %d. Update the "
        "driver, rebuild with an older toolkit, or set backend=cpu.",
        driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
  } else {
    g_set_error (error, GCF_ERROR, GCF_ERROR_NO_DEVICE,
        "CUDA finds no GPU: %s. Check nvidia-smi and CUDA_VISIBLE_DEVICES, or set backend=cpu.",
        cudaGetErrorString (result));
  }
}

gboolean
gcf_cuda_probe (gint device_id, GError **error)
{
  int n_devices = 0;
  const cudaError_t result = cudaGetDeviceCount (&n_devices);

  if (result != cudaSuccess) {
    explain_no_device (result, error);
    return FALSE;
  }
  if (device_id >= n_devices) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_NO_DEVICE,
        "There is no CUDA device %d. Set cuda-device-id to one from 0 to %d, or to -1.", device_id,
        n_devices - 1);
    return FALSE;
  }
  return TRUE;
}

/* No rebuild helps such a GPU, so it is not left to the message about missing code. */
static gboolean
check_capability (gint device_id, GError **error)
{
  int major = 0, minor = 0;

  if (!gcf_cuda_check (
          cudaDeviceGetAttribute (&major, cudaDevAttrComputeCapabilityMajor, device_id),
          "describing itself", error) ||
      !gcf_cuda_check (
          cudaDeviceGetAttribute (&minor, cudaDevAttrComputeCapabilityMinor, device_id),
          "describing itself", error))
    return FALSE;
  if (major * 10 + minor >= OLDEST_CAPABILITY)
    return TRUE;
  g_set_error (error, GCF_ERROR, GCF_ERROR_NO_DEVICE,
      "The GPU is too old: its compute capability is %d.%d, and %d.%d (Turing) or later is needed. "
      "Choose another with cuda-device-id, or set backend=cpu.",
      major, minor, OLDEST_CAPABILITY / 10, OLDEST_CAPABILITY % 10);
  return FALSE;
}

static gboolean
find_entry (const gchar *name, gpointer function, GError **error)
{
#if CUDART_VERSION >= 12050
  const cudaError_t result =
      cudaGetDriverEntryPointByVersion (name, function, 12000, cudaEnableDefault, NULL);
#else
  const cudaError_t result = cudaGetDriverEntryPoint (name, function, cudaEnableDefault, NULL);
#endif

  return gcf_cuda_check (result, "loading its driver", error) &&
      gcf_cuda_check (*(gpointer *) function ? cudaSuccess : cudaErrorSymbolNotFound,
          "loading its driver", error);
}

/* The runtime's error codes have been the driver's since CUDA 10.1. */
static gboolean
check_driver (CUresult result, const gchar *doing, GError **error)
{
  return gcf_cuda_check ((cudaError_t) result, doing, error);
}

static gboolean
open_context (GcfCudaContext *context, const GcfCudaParams *params, GError **error)
{
  Driver *driver = &context->driver;

  if (!find_entry ("cuCtxPushCurrent", &driver->push, error) ||
      !find_entry ("cuCtxPopCurrent", &driver->pop, error) ||
      !find_entry ("cuDeviceGet", &driver->get_device, error) ||
      !find_entry ("cuDevicePrimaryCtxRetain", &driver->retain_primary, error) ||
      !find_entry ("cuDevicePrimaryCtxRelease", &driver->release_primary, error))
    return FALSE;

  context->handle = params->context;
  if (context->handle)
    return TRUE;
  context->holds_primary =
      check_driver (driver->get_device (&context->device, params->device_id), "opening", error) &&
      check_driver (
          driver->retain_primary (&context->handle, context->device), "making a context", error);
  return context->holds_primary;
}

GcfCudaContext *
gcf_cuda_context_new (const GcfCudaParams *params, GError **error)
{
  GcfCudaContext *context = g_atomic_rc_box_new0 (GcfCudaContext);

  context->owner = params->owner;
  context->release_owner = params->release_owner;
  if (!gcf_cuda_probe (params->device_id, error) || !check_capability (params->device_id, error) ||
      !open_context (context, params, error))
    g_clear_pointer (&context, gcf_cuda_context_unref);
  return context;
}

GcfCudaContext *
gcf_cuda_context_ref (GcfCudaContext *context)
{
  return g_atomic_rc_box_acquire (context);
}

static void
context_finalize (gpointer data)
{
  GcfCudaContext *context = data;

  if (context->holds_primary)
    gcf_cuda_note (
        (cudaError_t) context->driver.release_primary (context->device), "releasing its context");
  if (context->release_owner)
    context->release_owner (context->owner);
}

void
gcf_cuda_context_unref (GcfCudaContext *context)
{
  g_atomic_rc_box_release_full (context, context_finalize);
}

gpointer
gcf_cuda_context_get_handle (const GcfCudaContext *context)
{
  return context->handle;
}

gboolean
gcf_cuda_context_push (GcfCudaContext *context, GError **error)
{
  return check_driver (context->driver.push (context->handle), "entering its context", error);
}

void
gcf_cuda_context_pop (GcfCudaContext *context)
{
  CUcontext popped;

  gcf_cuda_note ((cudaError_t) context->driver.pop (&popped), "leaving its context");
}
