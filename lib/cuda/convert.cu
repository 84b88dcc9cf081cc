/* Unpacking and packing as passes of their own, by the rules of lib/pixel/colour.h. A thread takes
 * a cell of 2 x 2 pixels, which is whole in every subsampling, and has all its loads in flight at
 * once. */

#include "lib/cuda/kernels.h"
#include "lib/cuda/launch.cuh"
#include "lib/cuda/words.cuh"
#include "lib/pixel/colour.h"

using namespace gcf;

namespace
{

constexpr int THREADS = 128, CELL = 4;

/* Four bytes that hold a whole pixel. */
struct Quad {
};

struct Conversion {
  GcfLayout layout;
  GcfLevels levels;
  GcfImage image;
  GcfCudaWords source[GCF_MAX_COMPONENTS], target[GCF_MAX_COMPONENTS]; /* of the first field */
  float per_code[GCF_MAX_COMPONENTS];
};

/* A thread's pixels: N colours of them, in words of one type. With three colours a block is in one
 * field; with one it is in one channel, whose samples count as pixels. Those past the frame's edge
 * repeat the last, and are written twice. */
template <int N, typename Word>
class Cell
{
  static constexpr bool QUAD = std::is_same_v<Word, Quad>;

public:
  __device__ __forceinline__ explicit Cell (const Conversion &conversion)
      : conversion (conversion), layout (conversion.layout),
        first (N == 1 ? blockIdx.z : blockIdx.z * (layout.n_channels / layout.n_fields)),
        component (N == 1 ? layout.channels[first].component : 0),
        field (layout.channels[first].field), left (2 * thread_index ()), top (2 * blockIdx.y),
        right (min (left + 1, layout.channels[first].width - 1)),
        bottom (min (top + 1, layout.channels[first].height - 1))
  {
  }

  __device__ __forceinline__ bool exists () const
  {
    return right >= left && bottom >= top;
  }

  /* Decoded. */
  __device__ __forceinline__ void read_source (GcfPixel *pixels) const
  {
#pragma unroll
    for (int i = 0; i < CELL; i++) {
      const uint32_t quad = QUAD ? fetch_word<uint32_t> (start_of (conversion.source, i), 0, 0) : 0;

#pragma unroll
      for (int c = 0; c < N; c++)
        pixels[i].colours[c] = read_level (component + c, i, quad);
      pixels[i].alpha = has_extra () ? read_level (GCF_COMPONENT_EXTRA, i, quad) : 1;
    }
#pragma unroll
    for (int i = 0; i < CELL; i++)
      pixels[i] = gcf_pixel_decode (&layout, pixels[i], N);
  }

  __device__ __forceinline__ void copy_alpha (GcfPixel *pixels) const
  {
#pragma unroll
    for (int i = 0; i < CELL; i++) {
      const uint32_t quad = QUAD ? fetch_word<uint32_t> (start_of (conversion.source, i), 0, 0) : 0;

      pixels[i].alpha = read_level (GCF_COMPONENT_EXTRA, i, quad);
    }
  }

  __device__ __forceinline__ void write_target (GcfPixel *pixels) const
  {
    if (N == 3 && !QUAD)
      share_chroma (pixels);
#pragma unroll
    for (int i = 0; i < CELL; i++) {
      uint32_t quad = 0;

#pragma unroll
      for (int c = 0; c < N; c++)
        write_level (component + c, i, pixels[i].colours[c], conversion.levels.dither, quad);
      if (has_extra ())
        write_level (GCF_COMPONENT_EXTRA, i, pixels[i].alpha, false, quad);
      if (QUAD)
        store_word<uint32_t> (start_of (conversion.target, i), 0, 0, true, quad);
    }
  }

  __device__ __forceinline__ void read_image (GcfPixel *pixels) const
  {
    const GcfRaster *rasters = conversion.image.rasters + first;

#pragma unroll
    for (int i = 0; i < CELL; i++) {
#pragma unroll
      for (int c = 0; c < N; c++)
        pixels[i].colours[c] = gcf_raster_at (rasters + c, x (i), y (i));
      pixels[i].alpha = filters_alpha () ? gcf_raster_at (rasters + N, x (i), y (i)) : 1;
    }
  }

  __device__ __forceinline__ void write_image (const GcfPixel *pixels) const
  {
    const auto write = [&] (int c, int i, float one, float other) {
      *reinterpret_cast<float2 *> (
          gcf_raster_row (&conversion.image.rasters[first + c], y (i)) + left) = { one, other };
    };

#pragma unroll
    for (int i = 0; i < CELL; i += 2) {
#pragma unroll
      for (int c = 0; c < N; c++)
        write (c, i, pixels[i].colours[c], pixels[i + 1].colours[c]);
      if (filters_alpha ())
        write (N, i, pixels[i].alpha, pixels[i + 1].alpha);
    }
  }

  __device__ __forceinline__ bool has_extra () const
  {
    return QUAD || (N == 3 && layout.format.extra != GCF_EXTRA_NONE);
  }

  __device__ __forceinline__ bool filters_alpha () const
  {
    return N == 3 && layout.premultiply;
  }

  const Conversion &conversion;
  const GcfLayout &layout;
  const int first, component, field;

private:
  __device__ __forceinline__ int x (int pixel) const
  {
    return pixel % 2 ? right : left;
  }

  __device__ __forceinline__ int y (int pixel) const
  {
    return pixel / 2 ? bottom : top;
  }

  __device__ __forceinline__ bool may_be_halved (int c) const
  {
    return N == 3 && !QUAD && (c == 1 || c == 2);
  }

  /* Of a component's sample at a pixel. Rows count in the frame. */
  __device__ __forceinline__ int2 position (int c, int pixel) const
  {
    const GcfComponent &codes = layout.format.components[c];

    if (!may_be_halved (c))
      return { x (pixel), y (pixel) * layout.n_fields + field };
    return { x (pixel) >> codes.halvings_x,
      (y (pixel) >> codes.halvings_y) * layout.n_fields + field };
  }

  __device__ __forceinline__ uint8_t *start_of (const GcfCudaWords *words, int pixel) const
  {
    const int2 at = position (0, pixel);

    return word_at (*words, at.x, at.y) - layout.format.components[0].offset;
  }

  __device__ __forceinline__ uint32_t swap_if_needed (uint32_t word) const
  {
    return __byte_perm (word, 0, layout.format.type == GCF_SAMPLE_U16_SWAPPED ? 0x4401 : 0x4410);
  }

  __device__ __forceinline__ float read_level (int c, int pixel, uint32_t quad) const
  {
    const GcfComponent &codes = layout.format.components[c];
    int2 at = position (c, pixel);
    uint32_t word;

    /* The last luma row of a field may have no chroma row of its own. */
    if (may_be_halved (c) && at.y >= codes.height)
      at.y -= layout.n_fields;
    if constexpr (QUAD)
      word = __byte_perm (quad, 0, 0x4440 + codes.offset);
    else
      word = fetch_word<Word> (word_at (conversion.source[c], at.x, at.y), 0, 0);
    if constexpr (std::is_same_v<Word, uint16_t>)
      word = swap_if_needed (word) >> layout.format.shift & layout.format.max_code;
    if constexpr (std::is_same_v<Word, float>)
      return (__uint_as_float (word) - codes.black) * conversion.per_code[c];
    else
      return from_integer_bits (word | INTEGER_FLOAT_BITS, codes.black) * conversion.per_code[c];
  }

  __device__ __forceinline__ void write_level (
      int c, int pixel, float level, bool dither, uint32_t &quad) const
  {
    const GcfComponent &codes = layout.format.components[c];
    const int2 at = position (c, pixel);
    const bool wanted = !may_be_halved (c) ||
        (at.y < codes.height && !(pixel % 2 & codes.halvings_x) && !(pixel / 2 & codes.halvings_y));
    float code = fmaf (level, codes.range, codes.black);

    if constexpr (!std::is_same_v<Word, float>) {
      if (dither)
        code += gcf_dither (at.x, at.y);
      code = gcf_clamp (code, 0, float (layout.format.max_code)) + INTEGER_FLOAT;
    }

    uint32_t word = __float_as_uint (code);
    if constexpr (std::is_same_v<Word, uint16_t>)
      word = swap_if_needed (word << layout.format.shift);
    if constexpr (QUAD)
      quad |= (word & 0xff) << 8 * codes.offset;
    else
      store_word<Word> (word_at (conversion.target[c], at.x, at.y), 0, 0, wanted, word);
  }

  /* The first pixel of each chroma sample gets the mean. */
  __device__ __forceinline__ void share_chroma (GcfPixel *pixels) const
  {
    const GcfComponent &chroma = layout.format.components[1];

#pragma unroll
    for (int c = 1; c < 3; c++) {
      if (chroma.halvings_x) {
        pixels[0].colours[c] = 0.5f * (pixels[0].colours[c] + pixels[1].colours[c]);
        pixels[2].colours[c] = 0.5f * (pixels[2].colours[c] + pixels[3].colours[c]);
      }
      if (chroma.halvings_y)
        pixels[0].colours[c] = 0.5f * (pixels[0].colours[c] + pixels[2].colours[c]);
    }
  }

  const int left, top, right, bottom;
};

template <int N, typename Word>
__global__ void
__launch_bounds__ (THREADS) unpack (const __grid_constant__ Conversion conversion)
{
  const Cell<N, Word> cell (conversion);
  GcfPixel pixels[CELL];

  if (!cell.exists ())
    return;
  cell.read_source (pixels);
#pragma unroll
  for (int i = 0; i < CELL; i++)
    pixels[i] = gcf_pixel_weigh (&cell.layout, pixels[i], N);
  cell.write_image (pixels);
}

template <int N, typename Word>
__global__ void
__launch_bounds__ (THREADS) pack (const __grid_constant__ Conversion conversion)
{
  const Cell<N, Word> cell (conversion);
  const GcfLayout *layout = &conversion.layout;
  const GcfLevels *levels = &conversion.levels;
  GcfPixel pixels[CELL], source[CELL] = {};
  bool needs_source = false;

  if (!cell.exists ())
    return;
  cell.read_image (pixels);
  if (levels->mix != 0)
    cell.read_source (source);
#pragma unroll
  for (int i = 0; i < CELL; i++)
    needs_source |= gcf_pixel_may_be_black (layout, levels, pixels[i], N);
  if (needs_source) {
    if (levels->mix == 0)
      cell.read_source (source);
#pragma unroll
    for (int i = 0; i < CELL; i++)
      pixels[i] = gcf_pixel_keep_black (layout, levels, pixels[i], source[i], N);
  }
#pragma unroll
  for (int i = 0; i < CELL; i++) {
    pixels[i] = gcf_pixel_encode (layout, levels,
        gcf_pixel_blend (layout, levels, pixels[i], source[i], N), cell.component, N);
  }
  if (cell.has_extra () && !cell.filters_alpha ())
    cell.copy_alpha (pixels);
  cell.write_target (pixels);
}

bool
has_quads (const GcfPixels &pixels)
{
  const GcfFormat &format = pixels.layout.format;
  const uintptr_t addresses = uintptr_t (pixels.source.data[0]) | pixels.source.stride[0] |
      uintptr_t (pixels.target.data[0]) | pixels.target.stride[0];

  return format.extra != GCF_EXTRA_NONE && format.type == GCF_SAMPLE_U8 &&
      format.components[0].step == 4 && addresses % 4 == 0;
}

template <int N, typename Word>
auto
kernel_for (bool packs)
{
  return packs ? pack<N, Word> : unpack<N, Word>;
}

template <int N>
auto
kernel_for (const GcfFormat &format, bool packs)
{
  if (format.type == GCF_SAMPLE_U8)
    return kernel_for<N, uint8_t> (packs);
  return format.type == GCF_SAMPLE_F32 ? kernel_for<N, float> (packs)
                                       : kernel_for<N, uint16_t> (packs);
}

} // namespace

cudaError_t
gcf_cuda_launch_conversion (
    const GcfPixels *pixels, const GcfImage *image, gboolean packs, cudaStream_t stream)
{
  const GcfLayout &layout = pixels->layout;
  const GcfFormat &format = layout.format;
  const bool whole_pixels =
      layout.n_channels > layout.n_fields && layout.channels[1].halvings_x == 0;
  Conversion conversion = { layout, pixels->levels, *image };

  for (int c = 0; c < GCF_MAX_COMPONENTS && format.components[c].width > 0; c++) {
    conversion.source[c] = gcf_cuda_find_words (&layout, &pixels->source, c, 0);
    conversion.target[c] = gcf_cuda_find_words (&layout, &pixels->target, c, 0);
    conversion.source[c].stride /= layout.n_fields;
    conversion.target[c].stride /= layout.n_fields;
    conversion.per_code[c] = 1 / format.components[c].range;
  }

  const auto kernel = has_quads (*pixels)
      ? kernel_for<3, Quad> (packs)
      : (whole_pixels ? kernel_for<3> (format, packs) : kernel_for<1> (format, packs));
  const dim3 grid (divide_up (layout.channels[0].width, 2 * THREADS),
      divide_up (layout.channels[0].height, 2), whole_pixels ? layout.n_fields : layout.n_channels);
  return launch (kernel, grid, THREADS, 0, stream, conversion);
}
