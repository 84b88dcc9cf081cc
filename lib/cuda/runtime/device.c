/* What the card in hand can do, and how fast, by its own account. */

#include "lib/cuda/private.h"

/* Multiply-adds a microsecond on the H100, to which the costs are fitted. */
#define FITTED_ARITHMETIC (132 * 128 * 1980.0)

/* The parts of the memory's and the clock's rated speeds that a long kernel gets. */
#define BANDWIDTH_REACHED 0.8
#define CLOCK_REACHED 0.88

static gboolean
find_speeds (
    GcfCudaLimits *limits, const struct cudaDeviceProp *properties, gint device_id, GError **error)
{
  const gint lanes = properties->major * 10 + properties->minor <= 80 ? 64 : 128;
  int clock_khz, memory_khz;

  if (!gcf_cuda_check (cudaDeviceGetAttribute (&clock_khz, cudaDevAttrClockRate, device_id),
          "describing itself", error) ||
      !gcf_cuda_check (cudaDeviceGetAttribute (&memory_khz, cudaDevAttrMemoryClockRate, device_id),
          "describing itself", error))
    return FALSE;

  const gdouble megahertz = MAX (clock_khz, 1) / 1e3;
  limits->cycles_a_us = CLOCK_REACHED * megahertz;
  limits->slowness = FITTED_ARITHMETIC / (megahertz * lanes * limits->n_multiprocessors);

  /* Memory moves a word on both edges of its clock. */
  limits->bytes_a_us =
      BANDWIDTH_REACHED * 2e-3 * MAX (memory_khz, 1) * MAX (properties->memoryBusWidth, 8) / 8;
  return TRUE;
}

gboolean
gcf_cuda_describe_device (GcfCuda *cuda, gint device_id, GError **error)
{
  const gchar *pretended_kib = g_getenv ("GST_CUFFT_SHARED_KIB");
  GcfCudaLimits *limits = &cuda->limits;
  struct cudaDeviceProp properties;
  gint capability;

  if (!gcf_cuda_check (
          cudaGetDeviceProperties (&properties, device_id), "describing itself", error) ||
      !gcf_cuda_check (gcf_cuda_check_code (&capability), "loading its code", error))
    return FALSE;
  g_strlcpy (cuda->name, properties.name, sizeof cuda->name);
  cuda->capacity = properties.totalGlobalMem;
  limits->n_multiprocessors = properties.multiProcessorCount;
  limits->cache_bytes = properties.l2CacheSize;
  limits->shared_bytes = properties.sharedMemPerBlockOptin;
  if (pretended_kib)
    limits->shared_bytes =
        MIN (limits->shared_bytes, g_ascii_strtoull (pretended_kib, NULL, 10) * 1024);

  /* Older code lacks the waits that an early launch needs, whatever device it runs on. */
  limits->launches_early = capability >= 90;

  /* Only the data centre's GPUs have tensor cores that sum float32 at full speed. */
  if (capability >= 80)
    limits->product_cycles =
        properties.major <= 10 && (properties.minor == 0 || properties.major == 10) ? 1.6 : 8;

  if (!find_speeds (limits, &properties, device_id, error))
    return FALSE;
  cuda->parent.rates = gcf_cuda_find_rates (limits);
  return TRUE;
}
