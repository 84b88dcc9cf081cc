/* Unpacking and packing a footprint, by the rules of lib/pixel/colour.h. Each step is decided on
 * once, and then taken for all of a thread's pixels. */
#pragma once

#include "lib/cuda/kernels.h"
#include "lib/cuda/pixels/footprint.cuh"
#include "lib/cuda/pixels/interleaved.h"

namespace gcf
{

constexpr int FOOTPRINT_THREADS = 128;

template <typename Step>
__device__ __forceinline__ void
for_each_pixel (Step step)
{
#pragma unroll
  for (int i = 0; i < FOOTPRINT; i++)
    step (i);
}

template <int N, typename Step>
__device__ __forceinline__ void
for_each_colour (Step step)
{
#pragma unroll
  for (int i = 0; i < N * FOOTPRINT; i++)
    step (i / N, i % N);
}

/* Calls @convert once, on all the colours of @pixels. */
template <int N, typename Convert>
__device__ __forceinline__ void
convert_colours (GcfPixel *pixels, Convert convert)
{
  float values[N * FOOTPRINT];

  for_each_colour<N> ([&] (int i, int c) { values[i * N + c] = pixels[i].colours[c]; });
  convert (values, N * FOOTPRINT);
  for_each_colour<N> ([&] (int i, int c) { pixels[i].colours[c] = values[i * N + c]; });
}

/* A pixel's value in its channel number @c, of at most four. */
template <typename Pixel>
__device__ __forceinline__ auto &
channel_of (Pixel &pixel, int c)
{
  return c == GCF_COMPONENT_EXTRA ? pixel.alpha : pixel.colours[c % 3];
}

/* As RGB, if they are to be. */
template <typename F, typename Source>
__device__ __forceinline__ void
read_signal (const F &footprint, Source source, GcfPixel *pixels)
{
  footprint.read_channels (source, pixels);
  if (footprint.is_from_yuv ())
    for_each_pixel ([&] (int i) { gcf_yuv_to_rgb (&footprint.layout, pixels[i].colours); });
}

/* The rest of gcf_pixel_decode(). */
template <typename F>
__device__ __forceinline__ void
convert_to_light (const F &footprint, GcfPixel *pixels)
{
  if (footprint.layout.linear) {
    convert_colours<F::N> (pixels, [&] (float *values, int count) {
      gcf_transfer_all_to_light (&footprint.transfer, values, count);
    });
  }
}

/* The values to be filtered. */
template <typename F, typename Source>
__device__ __forceinline__ void
read_weighed (const F &footprint, Source source, GcfPixel *pixels)
{
  const GcfLayout *layout = &footprint.layout;
  const GcfTransfer &transfer = footprint.transfer;

  read_signal (footprint, source, pixels);

  /* A bloom's threshold takes away the curve's foot, and the NaN that a negative level gives. */
  if (layout->linear && transfer.curve == GCF_CURVE_POWER && !(layout->boost > 0) &&
      layout->threshold > transfer.knee) {
    const float scale = gcf_divide (1, 1 + transfer.offset);

    for_each_colour<F::N> ([&] (int i, int c) {
      pixels[i].colours[c] =
          gcf_exp2 (gcf_log2 (fmaf (pixels[i].colours[c], scale, 1 - scale)) * transfer.gamma);
    });
  } else {
    convert_to_light (footprint, pixels);
  }

  /* The steps of gcf_pixel_weigh(). */
  if (layout->boost > 0)
    for_each_pixel ([&] (int i) { gcf_pixel_boost (layout, &pixels[i], F::N); });
  if (layout->threshold > 0) {
    for_each_colour<F::N> ([&] (int i, int c) {
      pixels[i].colours[c] = fmaxf (pixels[i].colours[c] - layout->threshold, 0);
    });
  }
  if (footprint.filters_alpha ())
    for_each_pixel ([&] (int i) { gcf_pixel_scale (&pixels[i], F::N, pixels[i].alpha); });
}

/* The same for a footprint that is FOLDED. */
template <typename F>
__device__ __forceinline__ void
read_anywhere (const F &footprint, GcfPixel *pixels)
{
  const GcfLayout &layout = footprint.layout;

  read_weighed (footprint, footprint.own_source (), pixels);
  if (layout.border != GCF_BORDER_CONSTANT || footprint.is_inside ())
    return;

  /* In a register, or the compiler would do without the branch. */
  const float colour = in_register (layout.channels[footprint.first].border);
  for_each_pixel ([&] (int i) {
    if (footprint.has_constant (i))
      pixels[i] = { { colour, colour, colour }, 1 };
  });
}

/* Takes the noise off black, and does what gcf_pixel_blend() does. */
template <typename F>
__device__ __forceinline__ void
blend_filtered (const F &footprint, GcfPixel *pixels)
{
  constexpr int N = F::N;
  const GcfLayout *layout = &footprint.layout;
  const GcfLevels *levels = &footprint.conversion.levels;
  const auto may_be_black = [&] {
    float faintest = INFINITY;

    if (footprint.conversion.dark_floor == 0)
      return false;
    for_each_colour<N> (
        [&] (int i, int c) { faintest = fminf (faintest, fabsf (pixels[i].colours[c])); });
    return faintest < footprint.conversion.dark_floor;
  };
  const auto apply_gain = [&] {
    if (layout->boost > 0)
      for_each_pixel ([&] (int i) { gcf_pixel_unboost (layout, &pixels[i], N, levels->gain); });
    else if (levels->gain != 1)
      for_each_pixel ([&] (int i) { gcf_pixel_scale (&pixels[i], N, levels->gain); });
  };

  /* The mix is asked first, so that the source's loads do not wait for the image's. */
  if (levels->mix == 0 && !may_be_black ())
    return apply_gain ();

  GcfPixel source[FOOTPRINT] = {};
  read_signal (footprint, footprint.own_source (), source);
  convert_to_light (footprint, source);
  if (may_be_black ())
    for_each_pixel ([&] (int i) {
      pixels[i] = gcf_pixel_keep_black (layout, levels, pixels[i], source[i], N);
    });
  apply_gain ();
  if (levels->mix != 0)
    for_each_pixel ([&] (int i) {
      gcf_pixel_mix (&pixels[i], source[i], N, levels->mix, footprint.filters_alpha ());
    });
}

/* Applies the levels to filtered @pixels, which it spoils, and writes them. */
template <typename F>
__device__ __forceinline__ void
write_filtered (const F &footprint, GcfPixel *pixels)
{
  constexpr int N = F::N;
  const GcfLayout *layout = &footprint.layout;
  const GcfLevels *levels = &footprint.conversion.levels;

  blend_filtered (footprint, pixels);

  /* The steps of gcf_pixel_encode(). */
  if (levels->bias != 0)
    for_each_pixel ([&] (int i) {
      pixels[i] = gcf_pixel_unweigh (layout, levels, pixels[i], footprint.component, N);
    });
  else if (footprint.filters_alpha ())
    for_each_pixel ([&] (int i) { gcf_pixel_unpremultiply (layout, &pixels[i], N); });
  if (layout->linear) {
    convert_colours<N> (pixels, [&] (float *values, int count) {
      gcf_transfer_all_to_signal (&footprint.transfer, values, count);
    });
  }
  if (footprint.is_from_yuv ())
    for_each_pixel ([&] (int i) { gcf_rgb_to_yuv (layout, pixels[i].colours); });

  if (footprint.has_extra () && !footprint.filters_alpha ())
    footprint.read_extra (footprint.own_source (), pixels);
  if (levels->dither)
    footprint.add_dither (pixels);
  footprint.write_target (pixels);
}

/* Whether a thread takes three colours, and not one channel. */
inline bool
takes_whole_pixels (const GcfLayout &layout)
{
  return layout.n_channels > layout.n_fields && layout.channels[1].halvings_x == 0;
}

/* The depth of a grid of footprints. */
inline int
count_layers (const GcfLayout &layout)
{
  return takes_whole_pixels (layout) ? layout.n_fields : layout.n_channels;
}

/* The blocks in which each thread takes one footprint. */
inline dim3
cover_with_footprints (const GcfLayout &layout)
{
  return dim3 (divide_up (layout.channels[0].width, FOOTPRINT_WIDTH * FOOTPRINT_THREADS),
      divide_up (layout.channels[0].height, FOOTPRINT_HEIGHT), count_layers (layout));
}

inline void
find_components (GcfCudaWords *words, const GcfLayout &layout, const GcfPlanes &planes)
{
  for (int c = 0; c < GCF_MAX_COMPONENTS && layout.format.components[c].width > 0; c++) {
    words[c] = gcf_cuda_find_words (&layout, &planes, c, 0);
    words[c].stride /= layout.n_fields;
  }
}

/* With no image. */
inline Conversion
conversion_of (const GcfPixels &pixels)
{
  const GcfLayout &layout = pixels.layout;
  Conversion conversion = { layout, pixels.levels };

  conversion.dark_floor = gcf_dark_floor (&layout, &pixels.levels);
  find_components (conversion.source, layout, pixels.source);
  find_components (conversion.target, layout, pixels.target);
  for (int c = 0; c < GCF_MAX_COMPONENTS && layout.format.components[c].width > 0; c++) {
    const GcfComponent &codes = layout.format.components[c];
    const float top = layout.format.type == GCF_SAMPLE_F32 ? 1 : float (layout.format.max_code);

    conversion.per_code[c] = 1 / codes.range;
    conversion.to_top[c] = { codes.range / top, codes.black / top };
  }
  return conversion;
}

template <typename T>
struct Type {
  using Is = T;
};

template <typename Word, typename Function>
cudaError_t
with_footprint_of_words (const GcfLayout &layout, Function function)
{
  if (!takes_whole_pixels (layout))
    return function (Type<Footprint<1, Word, false>> ());
  if constexpr (!std::is_same_v<Word, float>) {
    if (layout.format.components[1].halvings_x)
      return function (Type<Footprint<3, Word, true>> ());
  }
  return function (Type<Footprint<3, Word, false>> ());
}

/* Calls @function with the Type of Footprint for @pixels, which are integers unless FLOATS. Any
 * other frames that it will read have the bits of @addresses. */
template <bool FLOATS, typename Function>
cudaError_t
with_footprint (const GcfPixels &pixels, Function function, uintptr_t addresses = 0)
{
  const GcfFormat &format = pixels.layout.format;

  addresses |=
      gcf_cuda_unite_addresses (&pixels.source) | gcf_cuda_unite_addresses (&pixels.target);
  if constexpr (FLOATS) {
    if (format.type == GCF_SAMPLE_F32)
      return with_footprint_of_words<float> (pixels.layout, function);
  }
  if (format.type != GCF_SAMPLE_U8)
    return with_footprint_of_words<uint16_t> (pixels.layout, function);
  if (format.extra != GCF_EXTRA_NONE && format.components[0].step == 4 && addresses % 4 == 0)
    return function (Type<Footprint<3, Quad, false>> ());
  return with_footprint_of_words<uint8_t> (pixels.layout, function);
}

} // namespace gcf
