/* Weighted sums of frames. */

#include "lib/cuda/pixels/convert.cuh"
#include "lib/cuda/pixels/interleaved.cuh"

#include <algorithm>

using namespace gcf;

namespace
{

constexpr int THREADS = 128, WORDS = 8, ROWS = 4;

template <typename Word, bool WHOLE>
__device__ __forceinline__ void
blend_stretch (const GcfCudaInterleaved &frame, const Stretch<Word, WORDS> &stretch,
    const GcfBlendTerm *__restrict__ terms, int n_terms)
{
  const GcfCudaRows &rows = frame.rows[blockIdx.z];
  const int top = ROWS * blockIdx.y;
  float sums[ROWS][WORDS] = {}, mixes[WORDS];
  const auto add = [&] (const GcfPlanes &planes, auto weight) {
    const GcfCudaWords words = stretch.find (planes);

#pragma unroll
    for (int row = 0; row < ROWS; row++) {
      const auto chunk = stretch.load (words, min (top + row, rows.height - 1), WHOLE);

#pragma unroll
      for (int i = 0; i < WORDS; i++)
        sums[row][i] = fmaf (weight (i), chunk.value (frame, i), sums[row][i]);
    }
  };

#pragma unroll 2
  for (int term = 0; term < n_terms; term++)
    add (terms[term].planes, [&] (int) { return terms[term].weight; });
  stretch.for_each_word ([&] (int i, const GcfCudaSlot &slot, int column) {
    mixes[i] = slot.mix;
#pragma unroll
    for (int row = 0; row < ROWS; row++)
      sums[row][i] = fmaf (sums[row][i], slot.scale, slot.offset);
#pragma unroll
    for (int row = 0; sizeof (Word) < 4 && frame.dithers && slot.channel >= 0 && row < ROWS; row++)
      sums[row][i] += gcf_divide (
          gcf_dither (column, (top + row) * frame.n_fields + rows.field), frame.max_code);
  });
  if (rows.mixes)
    add (frame.source, [&] (int i) { return mixes[i]; });
#pragma unroll
  for (int row = 0; row < ROWS; row++) {
    if (top + row < rows.height)
      stretch.store (stretch.find (frame.target), top + row, sums[row], WHOLE);
  }
}

template <typename Word>
__global__ void
__launch_bounds__ (THREADS, 6) blend_words (const __grid_constant__ GcfCudaInterleaved frame,
    const GcfBlendTerm *__restrict__ terms, int n_terms)
{
  const GcfCudaRows &rows = frame.rows[blockIdx.z];
  const Stretch<Word, WORDS> stretch (frame, rows, WORDS * thread_index ());

  if (int (ROWS * blockIdx.y) >= rows.height || !stretch.exists ())
    return;
  if (stretch.is_whole ())
    blend_stretch<Word, true> (frame, stretch, terms, n_terms);
  else
    blend_stretch<Word, false> (frame, stretch, terms, n_terms);
}

template <typename F>
__global__ void
__launch_bounds__ (FOOTPRINT_THREADS) blend_pixels (const __grid_constant__ Conversion conversion,
    const GcfBlendTerm *__restrict__ terms, int n_terms)
{
  const F footprint (conversion);
  GcfPixel sums[FOOTPRINT] = {};

  if (!footprint.exists ())
    return;
  for (const GcfBlendTerm *term = terms; term < terms + n_terms; term++) {
    const auto source = [&] (int c) {
      const GcfComponent &where = conversion.layout.format.components[c];

      return GcfCudaWords{ term->planes.data[where.plane] + where.offset,
        int (term->planes.stride[where.plane]), where.step };
    };
    GcfPixel pixels[FOOTPRINT] = {};

    read_weighed (footprint, source, pixels);
    for_each_pixel ([&] (int i) {
#pragma unroll
      for (int c = 0; c < F::MOST_CHANNELS; c++)
        channel_of (sums[i], c) += term->weight * channel_of (pixels[i], c);
    });
  }
  footprint.write_image (sums);
}

} // namespace

cudaError_t
gcf_cuda_launch_blend (
    const GcfPixels *pixels, const GcfCudaBlend *blend, const GcfImage *image, cudaStream_t stream)
{
  if (image) {
    Conversion conversion = conversion_of (*pixels);
    const auto launch_pixels = [&] (auto type) {
      return launch (blend_pixels<typename decltype (type)::Is>,
          cover_with_footprints (pixels->layout), FOOTPRINT_THREADS, 0, stream, conversion,
          blend->terms, blend->n_terms);
    };

    conversion.image = *image;
    return with_footprint<true> (*pixels, launch_pixels, blend->addresses);
  }

  GcfCudaInterleaved frame;
  double sums[GCF_MAX_CHANNELS];

  std::fill_n (sums, GCF_MAX_CHANNELS, blend->sum);
  gcf_cuda_interleaved_init (&frame, pixels, sums);
  frame.is_aligned &= blend->addresses % sizeof (uint4) == 0;

  const auto of_integers =
      frame.word == GCF_CUDA_BYTES ? blend_words<uint8_t> : blend_words<uint16_t>;
  return launch (frame.word == GCF_CUDA_FLOATS ? blend_words<float> : of_integers,
      dim3 (divide_up (frame.width, WORDS * THREADS), divide_up (frame.height, ROWS), frame.n_rows),
      THREADS, 0, stream, frame, blend->terms, blend->n_terms);
}
