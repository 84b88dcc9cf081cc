/* The pixels that one thread of convert.cu takes, and how it reads and writes them. */
#pragma once

#include "lib/cuda/launch.cuh"
#include "lib/cuda/pixels/words.cuh"
#include "lib/pixel/colour.h"

namespace gcf
{

/* Whole in every subsampling, and a vector of floats wide. */
constexpr int FOOTPRINT_WIDTH = 4, FOOTPRINT_HEIGHT = 2,
              FOOTPRINT = FOOTPRINT_WIDTH * FOOTPRINT_HEIGHT;

/* In place of a type of word: four bytes that hold a whole pixel. */
struct Quad {
  uint32_t bytes;
};

struct Conversion {
  GcfLayout layout;
  GcfLevels levels;
  GcfImage image;
  GcfCudaWords source[GCF_MAX_COMPONENTS], target[GCF_MAX_COMPONENTS]; /* with a frame's stride */
  float per_code[GCF_MAX_COMPONENTS];
  bool image_is_aligned; /* for vectors */
  bool image_is_scaled;
  GcfComponent narrow; /* with a range, the codes of a target that is unpacked into */
};

/* N colours of a footprint, in words of one type; chroma may be HALVED across. With three colours a
 * block is in one field; with one it is in one channel, whose samples count as pixels. Pixels past
 * the frame's edge repeat the last.
 *
 * Blocks go from the bottom up. Convolutions go from the top down, so each pass starts on what the
 * one before has left in the cache. */
template <int N, typename Word, bool HALVED>
class Footprint
{
  static constexpr bool QUAD = std::is_same_v<Word, Quad>, FLOAT = std::is_same_v<Word, float>;

public:
  __device__ __forceinline__ explicit Footprint (const Conversion &conversion)
      : conversion (conversion), layout (conversion.layout),
        first (N == 1 ? blockIdx.z : blockIdx.z * (layout.n_channels >> (layout.n_fields - 1))),
        component (N == 1 ? layout.channels[first].component : 0),
        field (layout.channels[first].field), left (FOOTPRINT_WIDTH * thread_index ()),
        top (FOOTPRINT_HEIGHT * (gridDim.y - 1 - blockIdx.y)),
        n_columns (min (layout.channels[first].width - left, FOOTPRINT_WIDTH)),
        n_rows (min (layout.channels[first].height - top, FOOTPRINT_HEIGHT))
  {
  }

  __device__ __forceinline__ bool exists () const
  {
    return n_columns > 0 && n_rows > 0;
  }

  __device__ __forceinline__ bool has_extra () const
  {
    return QUAD || (N == 3 && !FLOAT && layout.format.extra != GCF_EXTRA_NONE);
  }

  __device__ __forceinline__ bool filters_alpha () const
  {
    return has_extra () && layout.premultiply;
  }

  /* As levels. */
  __device__ __forceinline__ void read_colours (GcfPixel *pixels) const
  {
#pragma unroll
    for (int c = 0; c < N; c++)
      read (
          component + c, HALVED && c > 0, [=] (int i) -> float & { return pixels[i].colours[c]; });
  }

  __device__ __forceinline__ void read_extra (GcfPixel *pixels) const
  {
    read (GCF_COMPONENT_EXTRA, false, [=] (int i) -> float & { return pixels[i].alpha; });
  }

  __device__ __forceinline__ void write_target (const GcfPixel *pixels) const
  {
    uint32_t quads[FOOTPRINT] = {};

#pragma unroll
    for (int c = 0; c < N; c++)
      write (component + c, HALVED && c > 0, conversion.levels.dither, quads,
          [=] (int i) { return pixels[i].colours[c]; });
    if (has_extra ())
      write (GCF_COMPONENT_EXTRA, false, false, quads, [=] (int i) { return pixels[i].alpha; });
    if constexpr (QUAD) {
#pragma unroll
      for (int row = 0; row < FOOTPRINT_HEIGHT; row++) {
        if (row < n_rows)
          store_run<FOOTPRINT_WIDTH> (quad_at (conversion.target, row), sizeof (Quad), n_columns,
              quads + row * FOOTPRINT_WIDTH);
      }
    }
  }

  __device__ __forceinline__ void read_image (GcfPixel *pixels) const
  {
    if (conversion.image_is_aligned && n_columns == FOOTPRINT_WIDTH)
      read_rasters<true> (pixels);
    else
      read_rasters<false> (pixels);

      /* Only where it is needed, since it waits for the loads. */
#pragma unroll
    for (int i = 0; conversion.image_is_scaled && i < FOOTPRINT; i++) {
#pragma unroll
      for (int c = 0; c < N; c++)
        pixels[i].colours[c] *= conversion.image.rasters[first + c].scale;
      if (filters_alpha ())
        pixels[i].alpha *= conversion.image.rasters[first + N].scale;
    }
  }

  __device__ __forceinline__ void write_image (const GcfPixel *pixels) const
  {
#pragma unroll
    for (int row = 0; row < FOOTPRINT_HEIGHT; row++) {
      const GcfPixel *run = pixels + row * FOOTPRINT_WIDTH;

#pragma unroll
      for (int c = 0; c < N; c++)
        *vector_at (c, row) = { run[0].colours[c], run[1].colours[c], run[2].colours[c],
          run[3].colours[c] };
      if (filters_alpha ())
        *vector_at (N, row) = { run[0].alpha, run[1].alpha, run[2].alpha, run[3].alpha };
    }
  }

  /* In place of write_image(). Rows are aligned, and have room for whole footprints. */
  __device__ __forceinline__ void write_narrow (const GcfPixel *pixels) const
  {
#pragma unroll
    for (int run = 0; run < FOOTPRINT_HEIGHT * N; run++) {
      const int row = run / N, c = run % N;
      uint32_t codes[FOOTPRINT_WIDTH];

#pragma unroll
      for (int i = 0; i < FOOTPRINT_WIDTH; i++)
        codes[i] = __float_as_uint (fmaf (pixels[row * FOOTPRINT_WIDTH + i].colours[c],
            conversion.narrow.range, conversion.narrow.black + INTEGER_FLOAT));
      *reinterpret_cast<uint2 *> (word_at (conversion.target[component + c], left,
          stored_row (row, false))) = { __byte_perm (codes[0], codes[1], 0x5410),
        __byte_perm (codes[2], codes[3], 0x5410) };
    }
  }

  const Conversion &conversion;
  const GcfLayout &layout;
  const int first, component, field;

private:
  __device__ __forceinline__ int y (int row) const
  {
    return top + min (row, n_rows - 1);
  }

  /* The row of the frame, or of its chroma. */
  __device__ __forceinline__ int stored_row (int row, bool chroma) const
  {
    return (y (row) >> (chroma ? layout.format.components[1].halvings_y : 0)) * layout.n_fields +
        field;
  }

  __device__ __forceinline__ float4 *vector_at (int raster, int row) const
  {
    const GcfRaster &floats = conversion.image.rasters[first + raster];

    return reinterpret_cast<float4 *> (floats.data + (y (row) * floats.pitch + left));
  }

  __device__ __forceinline__ uint8_t *quad_at (const GcfCudaWords *words, int row) const
  {
    return word_at (*words, left, stored_row (row, false)) - layout.format.components[0].offset;
  }

  template <bool VECTORS>
  __device__ __forceinline__ void read_rasters (GcfPixel *pixels) const
  {
    const auto read_raster = [=] (int raster, auto value) {
#pragma unroll
      for (int row = 0; row < FOOTPRINT_HEIGHT; row++) {
        const float *from = reinterpret_cast<const float *> (vector_at (raster, row));
        alignas (float4) float run[FOOTPRINT_WIDTH];

        if (VECTORS)
          *reinterpret_cast<float4 *> (run) = __ldcs (vector_at (raster, row));
#pragma unroll
        for (int i = 0; i < FOOTPRINT_WIDTH; i++)
          value (row * FOOTPRINT_WIDTH + i) = VECTORS ? run[i] : from[min (i, n_columns - 1)];
      }
    };

#pragma unroll
    for (int c = 0; c < N; c++)
      read_raster (c, [=] (int i) -> float & { return pixels[i].colours[c]; });
    if (filters_alpha ())
      read_raster (N, [=] (int i) -> float & { return pixels[i].alpha; });
  }

  __device__ __forceinline__ uint32_t swap_if_needed (uint32_t word) const
  {
    return __byte_perm (word, 0, layout.format.type == GCF_SAMPLE_U16_SWAPPED ? 0x4401 : 0x4410);
  }

  __device__ __forceinline__ float to_level (int c, uint32_t word) const
  {
    const GcfComponent &codes = layout.format.components[c];

    if constexpr (QUAD)
      word = __byte_perm (word, 0, 0x4440 + codes.offset);
    if constexpr (std::is_same_v<Word, uint16_t>)
      word = swap_if_needed (word) >> layout.format.shift & layout.format.max_code;
    return (FLOAT ? __uint_as_float (word) - codes.black
                  : from_integer_bits (word | INTEGER_FLOAT_BITS, codes.black)) *
        conversion.per_code[c];
  }

  /* Component @c, into the @level of each pixel. */
  template <typename Level>
  __device__ __forceinline__ void read (int c, bool halved, Level level) const
  {
    const GcfCudaWords &words = conversion.source[QUAD ? 0 : c];

#pragma unroll
    for (int row = 0; row < FOOTPRINT_HEIGHT; row++) {
      int at = stored_row (row, halved);

      /* The last luma row of a field may have no chroma row of its own. */
      if (halved && at >= layout.format.components[c].height)
        at -= layout.n_fields;

      const uint8_t *from =
          QUAD ? quad_at (conversion.source, row) : word_at (words, left >> halved, at);
#pragma unroll
      for (int i = 0; i < FOOTPRINT_WIDTH; i++)
        level (row * FOOTPRINT_WIDTH + i) = to_level (
            c, fetch_word<Word> (from, min (i >> halved, (n_columns - 1) >> halved), words.step));
    }
  }

  /* The first @count of COUNT @words. */
  template <int COUNT>
  static __device__ __forceinline__ void store_run (
      uint8_t *to, int step, int count, const uint32_t *words)
  {
    if (COUNT < 4 || count < 4 || step != sizeof (Word) || uintptr_t (to) % (4 * sizeof (Word))) {
#pragma unroll
      for (int i = 0; i < COUNT; i++)
        store_word<Word> (to, i, step, i < count, words[i]);
    } else if constexpr (sizeof (Word) == 1) {
      *reinterpret_cast<uint32_t *> (to) = __byte_perm (
          __byte_perm (words[0], words[1], 0x40), __byte_perm (words[2], words[3], 0x40), 0x5410);
    } else if constexpr (sizeof (Word) == 2) {
      *reinterpret_cast<uint2 *> (to) = { __byte_perm (words[0], words[1], 0x5410),
        __byte_perm (words[2], words[3], 0x5410) };
    } else {
      *reinterpret_cast<uint4 *> (to) = { words[0], words[1], words[2], words[3] };
    }
  }

  /* Component @c, from the @level of each pixel; chroma gets the mean of its pixels. Bytes of a
   * Quad are only added to @quads. */
  template <typename Level>
  __device__ __forceinline__ void write (
      int c, bool halved, bool dither, uint32_t *quads, Level level) const
  {
    const GcfComponent &codes = layout.format.components[c];
    const bool one_row = halved && codes.halvings_y;

#pragma unroll
    for (int row = 0; row < FOOTPRINT_HEIGHT; row++) {
      const int at = stored_row (row, halved), start = row * FOOTPRINT_WIDTH;
      float values[FOOTPRINT_WIDTH];
      uint32_t words[FOOTPRINT_WIDTH];

      if (row > 0 && (one_row || row >= n_rows))
        break;
#pragma unroll
      for (int i = 0; i < FOOTPRINT_WIDTH >> halved; i++) {
        float mean =
            halved ? 0.5f * (level (start + 2 * i) + level (start + 2 * i + 1)) : level (start + i);

        if (row == 0 && one_row)
          mean = 0.5f * mean +
              0.25f * (level (FOOTPRINT_WIDTH + 2 * i) + level (FOOTPRINT_WIDTH + 2 * i + 1));
        values[i] = fmaf (mean, codes.range, codes.black);
      }
      if (!FLOAT && dither) {
#pragma unroll
        for (int i = 0; i < FOOTPRINT_WIDTH >> halved; i++)
          values[i] += gcf_dither ((left >> halved) + i, at);
      }
#pragma unroll
      for (int i = 0; i < FOOTPRINT_WIDTH >> halved; i++) {
        words[i] = __float_as_uint (FLOAT
                ? values[i]
                : gcf_clamp (values[i], 0, float (layout.format.max_code)) + INTEGER_FLOAT);
        if constexpr (std::is_same_v<Word, uint16_t>)
          words[i] = swap_if_needed (words[i] << layout.format.shift);
        if constexpr (QUAD)
          quads[start + i] |= (words[i] & 0xff) << 8 * codes.offset;
      }
      if constexpr (!QUAD) {
        const GcfCudaWords &target = conversion.target[c];
        uint8_t *to = word_at (target, left >> halved, at);

        if (!halved)
          store_run<FOOTPRINT_WIDTH> (to, target.step, n_columns, words);
        else if (at < codes.height)
          store_run<FOOTPRINT_WIDTH / 2> (to, target.step, (n_columns + 1) / 2, words);
      }
    }
  }

  const int left, top, n_columns, n_rows;
};

} // namespace gcf
