/* The one symbol by which the rest of the engine knows this compilation of the folder. */
#include "lib/cpu/host.h"
#include "lib/cpu/simd/pack.h"
#include "lib/cpu/simd/spectrum.h"

static void
list_routes (GcfBackend *backend, const GcfLayout *layout, const GcfGroup *group, GArray *routes)
{
}

const GcfBackendFuncs G_PASTE (gcf_cpu_funcs_, GCF_ISA) = {
  .name = "cpu",
  .fast_length = gcf_fft_fast_length,
  .free = gcf_host_free,
  .get_usage = gcf_host_get_usage,
  .begin = gcf_host_begin,
  .end = gcf_host_end,
  .alloc = gcf_host_alloc,
  .copy = gcf_host_copy,
  .read = gcf_host_copy,
  .write = gcf_host_copy,
  .forward = gcf_spectrum_forward,
  .transform_taps = gcf_spectrum_of_taps,
  .multiply = gcf_spectrum_multiply,
  .inverse = gcf_spectrum_inverse,
  .pack = gcf_pack_frame,
  .view = gcf_host_view,
  .list_routes = list_routes,
};
