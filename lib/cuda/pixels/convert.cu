/* Unpacking and packing as passes of their own. */

#include "lib/cuda/pixels/convert.cuh"
#include "lib/cuda/private.h"

using namespace gcf;

namespace
{

/* Blocks on a multiprocessor, as far as their registers go. */
template <typename F>
constexpr int RESIDENT = F::MOST_CHANNELS <= 3 ? 8 : 6;

/* A block sends for the rows that are this far ahead, which start about when it ends. */
constexpr int ROWS_AHEAD = 256;

template <typename F>
__global__ void
__launch_bounds__ (FOOTPRINT_THREADS, RESIDENT<F>)
    unpack (const __grid_constant__ Conversion conversion)
{
  const F footprint (conversion);
  GcfPixel pixels[FOOTPRINT] = {};

  if (!footprint.exists ())
    return;
  footprint.prefetch (footprint.top - ROWS_AHEAD);
  read_weighed (footprint, footprint.own_source (), pixels);
  if (conversion.narrow.range > 0)
    footprint.write_narrow (pixels);
  else
    footprint.write_image (pixels);
}

template <typename F>
__global__ void
__launch_bounds__ (FOOTPRINT_THREADS, RESIDENT<F>)
    pack (const __grid_constant__ Conversion conversion)
{
  const F footprint (conversion);
  GcfPixel pixels[FOOTPRINT] = {};

  wait_for_previous ();
  if (!footprint.exists ())
    return;
  if (conversion.narrow.range > 0)
    footprint.read_narrow (pixels);
  else
    footprint.read_image (pixels);
  write_filtered (footprint, pixels);
}

cudaError_t
launch_conversion (const Conversion &conversion, const GcfPixels &pixels, bool packs, Queue queue)
{
  return with_footprint<true> (pixels, [&] (auto type) {
    using F = typename decltype (type)::Is;

    return launch (packs ? pack<F> : unpack<F>, cover_with_footprints (pixels.layout),
        FOOTPRINT_THREADS, 0, queue, conversion);
  });
}

} // namespace

cudaError_t
gcf_cuda_launch_conversion (const GcfPixels *pixels, const GcfImage *image, gboolean packs,
    const GcfCudaLimits *limits, cudaStream_t stream)
{
  Conversion conversion = conversion_of (*pixels);

  conversion.image = *image;
  conversion.image_is_aligned = true;
  for (int i = 0; i < image->n_rasters; i++) {
    const GcfRaster &raster = image->rasters[i];

    conversion.image_is_aligned &=
        (uintptr_t (raster.data) | raster.pitch * sizeof (float)) % sizeof (float4) == 0;
    conversion.image_is_scaled |= raster.scale != 1;
  }
  return launch_conversion (
      conversion, *pixels, packs, Queue (stream, packs && limits->launches_early));
}

cudaError_t
gcf_cuda_launch_narrowing (const GcfPixels *pixels, const GcfPixels *narrow, gboolean packs,
    const GcfCudaLimits *limits, cudaStream_t stream)
{
  Conversion conversion = conversion_of (*pixels);

  find_components (
      conversion.narrow_words, narrow->layout, packs ? narrow->target : narrow->source);
  conversion.narrow = narrow->layout.format.components[0];
  conversion.per_narrow_code = gcf_cuda_narrow_step (&pixels->layout);
  return launch_conversion (
      conversion, *pixels, packs, Queue (stream, packs && limits->launches_early));
}
