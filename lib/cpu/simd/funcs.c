/* The one symbol by which the rest of the engine knows this compilation of the folder. */
#include "lib/cpu/host.h"
#include "lib/cpu/simd/costs.h"
#include "lib/cpu/simd/direct.h"
#include "lib/cpu/simd/match.h"
#include "lib/cpu/simd/pack.h"
#include "lib/cpu/simd/spectrum.h"
#include "lib/cpu/simd/tiles.h"

static gboolean
is_direct (const GcfRoute *route)
{
  return route->path == GCF_PATH_DIRECT || route->path == GCF_PATH_SEPARABLE;
}

static GcfBlock *
prepare (GcfBackend *backend, const GcfRoute *route, const GcfTaps *taps, GError **error)
{
  return is_direct (route) ? gcf_direct_prepare (gcf_host (backend), route, taps, error)
                           : gcf_tiles_prepare (gcf_host (backend), route, taps, error);
}

/* Group after group, because they may share cells. */
static gboolean
convolve (GcfBackend *backend, const GcfJob *job, GError **error)
{
  gboolean ok = TRUE;

  for (const GcfGroup *group = job->groups; ok && group < job->groups + job->n_groups; group++) {
    ok = is_direct (&group->route) ? gcf_direct_convolve (gcf_host (backend), job, group, error)
                                   : gcf_tiles_convolve (gcf_host (backend), job, group, error);
  }
  return ok;
}

const GcfBackendFuncs G_PASTE (gcf_cpu_funcs_, GCF_ISA) = {
  .kind = GCF_BACKEND_CPU,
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
  .extract_luma = gcf_match_extract_luma,
  .score = gcf_match_score,
  .find_peaks = gcf_match_find_peaks,
  .list_routes = gcf_list_routes,
  .prepare = prepare,
  .convolve = convolve,
};
