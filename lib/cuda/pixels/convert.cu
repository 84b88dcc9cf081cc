/* Unpacking and packing as passes of their own, by the rules of lib/pixel/colour.h. Each step is
 * decided on once, and then taken for all of a thread's pixels. */

#include "lib/cuda/kernels.h"
#include "lib/cuda/pixels/footprint.cuh"

using namespace gcf;

namespace
{

constexpr int THREADS = 128;

template <typename Step>
__device__ __forceinline__ void
for_each_pixel (Step step)
{
#pragma unroll
  for (int i = 0; i < FOOTPRINT; i++)
    step (i);
}

/* Calls @convert once, on all the colours of @pixels. */
template <int N, typename Convert>
__device__ __forceinline__ void
convert_colours (GcfPixel *pixels, Convert convert)
{
  float values[N * FOOTPRINT];

#pragma unroll
  for (int i = 0; i < N * FOOTPRINT; i++)
    values[i] = pixels[i / N].colours[i % N];
  convert (values, N * FOOTPRINT);
#pragma unroll
  for (int i = 0; i < N * FOOTPRINT; i++)
    pixels[i / N].colours[i % N] = values[i];
}

/* As gcf_pixel_decode() gives them. */
template <int N, typename Word, bool HALVED>
__device__ __forceinline__ void
read_source (const Footprint<N, Word, HALVED> &footprint, GcfPixel *pixels)
{
  const GcfLayout *layout = &footprint.layout;

  footprint.read_colours (pixels);
  if (footprint.filters_alpha ())
    footprint.read_extra (pixels);
  if (N == 3 && layout->to_rgb)
    for_each_pixel ([=] (int i) { gcf_yuv_to_rgb (layout, pixels[i].colours); });
  if (layout->linear) {
    convert_colours<N> (pixels, [=] (float *values, int count) {
      gcf_transfer_all_to_light (&layout->format.transfer, values, count);
    });
  }
}

template <int N, typename Word, bool HALVED>
__global__ void
__launch_bounds__ (THREADS, 6) unpack (const __grid_constant__ Conversion conversion)
{
  const Footprint<N, Word, HALVED> footprint (conversion);
  const GcfLayout *layout = &conversion.layout;
  GcfPixel pixels[FOOTPRINT] = {};

  if (!footprint.exists ())
    return;
  read_source (footprint, pixels);
  if (layout->boost > 0 || layout->threshold > 0 || layout->premultiply)
    for_each_pixel ([&] (int i) { pixels[i] = gcf_pixel_weigh (layout, pixels[i], N); });
  if (conversion.narrow.range > 0)
    footprint.write_narrow (pixels);
  else
    footprint.write_image (pixels);
}

template <int N, typename Word, bool HALVED>
__global__ void
__launch_bounds__ (THREADS, 5) pack (const __grid_constant__ Conversion conversion)
{
  const Footprint<N, Word, HALVED> footprint (conversion);
  const GcfLayout *layout = &conversion.layout;
  const GcfLevels *levels = &conversion.levels;
  GcfPixel pixels[FOOTPRINT] = {}, source[FOOTPRINT] = {};
  const auto may_be_black = [&] {
    bool any = false;

    if (gcf_dark_floor (layout, levels) > 0)
      for_each_pixel (
          [&] (int i) { any |= gcf_pixel_may_be_black (layout, levels, pixels[i], N); });
    return any;
  };

  wait_for_previous ();
  if (!footprint.exists ())
    return;
  footprint.read_image (pixels);

  /* The mix is asked first, so that the source's loads do not wait for the image's. */
  if (levels->mix != 0 || may_be_black ()) {
    read_source (footprint, source);
    if (may_be_black ())
      for_each_pixel ([&] (int i) {
        pixels[i] = gcf_pixel_keep_black (layout, levels, pixels[i], source[i], N);
      });
  }

  /* Twice, so that the first leaves out what it has ruled out. */
  const auto blend = [&] (int i) {
    pixels[i] = gcf_pixel_blend (layout, levels, pixels[i], source[i], N);
  };
  if (!(layout->boost > 0) && !layout->premultiply && levels->mix != 0)
    for_each_pixel (blend);
  else if (layout->boost > 0 || levels->gain != 1 || levels->mix != 0)
    for_each_pixel (blend);

  /* The steps of gcf_pixel_encode(). */
  if (layout->premultiply || levels->bias != 0)
    for_each_pixel ([&] (int i) {
      pixels[i] = gcf_pixel_unweigh (layout, levels, pixels[i], footprint.component, N);
    });
  if (layout->linear) {
    convert_colours<N> (pixels, [=] (float *values, int count) {
      gcf_transfer_all_to_signal (&layout->format.transfer, values, count);
    });
  }
  if (N == 3 && layout->to_rgb)
    for_each_pixel ([&] (int i) { gcf_rgb_to_yuv (layout, pixels[i].colours); });

  if (footprint.has_extra () && !footprint.filters_alpha ())
    footprint.read_extra (pixels);
  footprint.write_target (pixels);
}

using Kernel = void (*) (Conversion);

template <int N, typename Word, bool HALVED = false>
Kernel
kernel_for (bool packs)
{
  return packs ? pack<N, Word, HALVED> : unpack<N, Word, HALVED>;
}

template <typename Word>
Kernel
kernel_for_words (const GcfFormat &format, bool whole_pixels, bool packs)
{
  if (!whole_pixels)
    return kernel_for<1, Word> (packs);
  if constexpr (!std::is_same_v<Word, float>) {
    if (format.components[1].halvings_x)
      return kernel_for<3, Word, true> (packs);
  }
  return kernel_for<3, Word> (packs);
}

Kernel
choose_kernel (const GcfPixels &pixels, bool whole_pixels, bool packs)
{
  const GcfFormat &format = pixels.layout.format;
  const uintptr_t addresses = uintptr_t (pixels.source.data[0]) | pixels.source.stride[0] |
      uintptr_t (pixels.target.data[0]) | pixels.target.stride[0];

  if (format.type == GCF_SAMPLE_F32)
    return kernel_for_words<float> (format, whole_pixels, packs);
  if (format.type != GCF_SAMPLE_U8)
    return kernel_for_words<uint16_t> (format, whole_pixels, packs);
  if (format.extra != GCF_EXTRA_NONE && format.components[0].step == 4 && addresses % 4 == 0)
    return kernel_for<3, Quad> (packs);
  return kernel_for_words<uint8_t> (format, whole_pixels, packs);
}

void
find_components (GcfCudaWords *words, const GcfLayout &layout, const GcfPlanes &planes)
{
  for (int c = 0; c < GCF_MAX_COMPONENTS && layout.format.components[c].width > 0; c++) {
    words[c] = gcf_cuda_find_words (&layout, &planes, c, 0);
    words[c].stride /= layout.n_fields;
  }
}

/* @conversion lacks only what is in @pixels' source. */
cudaError_t
launch_conversion (Conversion &conversion, const GcfPixels &pixels, bool packs, Queue queue)
{
  const GcfLayout &layout = pixels.layout;
  const bool whole_pixels =
      layout.n_channels > layout.n_fields && layout.channels[1].halvings_x == 0;
  const dim3 grid (divide_up (layout.channels[0].width, FOOTPRINT_WIDTH * THREADS),
      divide_up (layout.channels[0].height, FOOTPRINT_HEIGHT),
      whole_pixels ? layout.n_fields : layout.n_channels);

  find_components (conversion.source, layout, pixels.source);
  for (int c = 0; c < GCF_MAX_COMPONENTS && layout.format.components[c].width > 0; c++)
    conversion.per_code[c] = 1 / layout.format.components[c].range;
  return launch (choose_kernel (pixels, whole_pixels, packs), grid, THREADS, 0, queue, conversion);
}

} // namespace

cudaError_t
gcf_cuda_launch_conversion (const GcfPixels *pixels, const GcfImage *image, gboolean packs,
    const GcfCudaLimits *limits, cudaStream_t stream)
{
  Conversion conversion = { pixels->layout, pixels->levels, *image };

  find_components (conversion.target, pixels->layout, pixels->target);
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
gcf_cuda_launch_narrowing (const GcfPixels *pixels, const GcfPixels *narrow, cudaStream_t stream)
{
  Conversion conversion = { pixels->layout };

  find_components (conversion.target, narrow->layout, narrow->source);
  conversion.narrow = narrow->layout.format.components[0];
  return launch_conversion (conversion, *pixels, false, stream);
}
