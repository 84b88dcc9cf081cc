/* The one symbol by which the rest of the engine knows this compilation of the folder. */
#include "lib/cpu/host.h"
#include "lib/cpu/simd/blend.h"
#include "lib/cpu/simd/box.h"
#include "lib/cpu/simd/coarse.h"
#include "lib/cpu/simd/costs.h"
#include "lib/cpu/simd/direct.h"
#include "lib/cpu/simd/opacity.h"
#include "lib/cpu/simd/pack.h"
#include "lib/cpu/simd/spectrum.h"
#include "lib/cpu/simd/tiles.h"
#include "lib/cpu/simd/unpack.h"

static const struct {
  GcfBlock *(*prepare) (GcfHost *host, const GcfRoute *route, const GcfTaps *taps, GError **error);
  gboolean (*convolve) (
      GcfHost *host, const GcfConvolution *convolution, const GcfGroup *group, GError **error);
} paths[] = {
  [GCF_PATH_DIRECT] = { gcf_direct_prepare, gcf_direct_convolve },
  [GCF_PATH_SEPARABLE] = { gcf_direct_prepare, gcf_direct_convolve },
  [GCF_PATH_BOX] = { gcf_box_prepare, gcf_box_convolve },
  [GCF_PATH_COARSE] = { gcf_coarse_prepare, gcf_coarse_convolve },
  [GCF_PATH_TILES] = { gcf_tiles_prepare, gcf_tiles_convolve },
  [GCF_PATH_PASSES] = { gcf_tiles_prepare, gcf_tiles_convolve },
};

static GcfBlock *
prepare (GcfBackend *backend, const GcfRoute *route, const GcfTaps *taps, GError **error)
{
  return paths[route->path].prepare (gcf_host (backend), route, taps, error);
}

/* Group after group, because they may share words. */
static gboolean
convolve (GcfBackend *backend, const GcfConvolution *convolution, GError **error)
{
  gboolean ok = TRUE;

  for (const GcfGroup *group = convolution->groups;
       ok && group < convolution->groups + convolution->n_groups; group++)
    ok = paths[group->route.path].convolve (gcf_host (backend), convolution, group, error);
  return ok;
}

static gboolean
call_function (
    GcfBackend *backend, const GcfFunction *function, const GcfCall *call, GError **error)
{
  return function->GCF_ISA (backend, call, error);
}

/* Each channel of a coupled layout would unpack all the others with it. */
static gboolean
reads_pixels (const GcfLayout *layout)
{
  return !gcf_layout_is_coupled (layout);
}

const GcfBackendFuncs G_PASTE (gcf_cpu_funcs_, GCF_ISA) = {
  .kind = GCF_BACKEND_CPU,
  .name = "cpu",
  .fast_length = gcf_fft_fast_length,
  .free = gcf_host_free,
  .get_usage = gcf_host_get_usage,
  .get_capacity = gcf_host_get_capacity,
  .begin = gcf_host_begin,
  .end = gcf_host_end,
  .alloc = gcf_host_alloc,
  .copy = gcf_host_copy,
  .read = gcf_host_copy,
  .write = gcf_host_copy,
  .unpack = gcf_unpack_frame,
  .pack = gcf_pack_frame,
  .blend = gcf_blend_frames,
  .convolve = convolve,
  .call = call_function,
  .find_opacity = gcf_find_opacity,
  .forward = gcf_spectrum_forward,
  .multiply = gcf_spectrum_multiply,
  .inverse = gcf_spectrum_inverse,
  .prepare = prepare,
  .transform_taps = gcf_spectrum_of_taps,
  .list_routes = gcf_list_routes,
  .price_conversion = gcf_price_conversion,
  .price_grid = gcf_price_grid,
  .reads_pixels = reads_pixels,
};
