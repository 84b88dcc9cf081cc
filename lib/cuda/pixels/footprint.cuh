/* The pixels that one thread takes where it needs them whole, and how it reads and writes them. */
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
  float2 to_top[GCF_MAX_COMPONENTS]; /* the scale and offset from a level to what encode() takes */
  float dark_floor;                  /* as gcf_dark_floor() gives it */
  bool image_is_aligned;             /* for vectors */
  bool image_is_scaled;

  /* If it has a range, the codes of a narrow frame that stands in for the image. */
  GcfComponent narrow;
  float per_narrow_code;
  GcfCudaWords narrow_words[3];
};

/* N colours of a footprint, in words of one type; chroma may be HALVED across. With three colours a
 * block is in one field; with one it is in one channel, whose samples count as pixels. Pixels past
 * the frame's edge repeat the last. One that is FOLDED is only read, and may lie anywhere. */
template <int N_, typename Word, bool HALVED, bool FOLDED = false>
class Footprint
{
  static constexpr bool QUAD = std::is_same_v<Word, Quad>, FLOAT = std::is_same_v<Word, float>;
  static constexpr int SIZE = sizeof (Word);
  using Stored = std::conditional_t<sizeof (Word) == 4, uint32_t, Word>;

public:
  using Frame = Conversion;
  static constexpr int N = N_, MOST_CHANNELS = N == 1 || HALVED || FLOAT ? N : N + 1;
  using RowWords = uint32_t[MOST_CHANNELS][FOOTPRINT_WIDTH];
  using Folded = Footprint<N, Word, HALVED, true>;

  /* The first of this block's channels. */
  static __device__ __forceinline__ int find_first (const GcfLayout &layout)
  {
    return N == 1 ? blockIdx.z : blockIdx.z * (layout.n_channels >> (layout.n_fields - 1));
  }

  /* @left is even. Unless it is FOLDED, @left and @top are multiples of its sides. */
  __device__ __forceinline__ Footprint (const Conversion &conversion, int left, int top)
      : conversion (conversion), layout (conversion.layout), first (find_first (layout)),
        component (N == 1 ? layout.channels[first].component : 0),
        field (N == 1 ? layout.channels[first].field : blockIdx.z), left (left),
        n_columns (min (width () - left, FOOTPRINT_WIDTH))
  {
#pragma unroll
    for (int i = 0; i < FOOTPRINT_WIDTH; i++)
      columns[i] = FOLDED ? gcf_border_index (layout.border, left + i, width ())
                          : left + min (i, n_columns - 1);
    move_to (top);
  }

  /* Blocks go from the bottom up. Convolutions go from the top down, so each pass starts on what
   * the one before has left in the cache. */
  __device__ __forceinline__ explicit Footprint (const Conversion &conversion)
      : Footprint (conversion, FOOTPRINT_WIDTH * thread_index (),
            FOOTPRINT_HEIGHT * (gridDim.y - 1 - blockIdx.y))
  {
  }

  __device__ __forceinline__ void move_to (int new_top)
  {
    const int height = layout.channels[first].height;

    top = new_top;
    n_rows = min (height - top, FOOTPRINT_HEIGHT);
#pragma unroll
    for (int row = 0; row < FOOTPRINT_HEIGHT; row++)
      rows[row] = top + min (row, FOLDED ? row : n_rows - 1);
    if (FOLDED && (top < 0 || n_rows < FOOTPRINT_HEIGHT)) {
#pragma unroll
      for (int row = 0; row < FOOTPRINT_HEIGHT; row++)
        rows[row] = gcf_border_index (layout.border, top + row, height);
    }
  }

  /* Sends for what it will read at row @y. Neighbours share the two rows out. */
  __device__ __forceinline__ void prefetch (int y) const
  {
    const int row = min (max (y + int (threadIdx.x % 2), 0), layout.channels[first].height - 1);

#pragma unroll
    for (int c = 0; c < (QUAD ? 1 : N); c++) {
      const bool halved = HALVED && c > 0;

      prefetch_line (find_word (
          conversion.source[component + c], column (0) >> halved, find_row (halved, row)));
    }
  }

  __device__ __forceinline__ bool is_inside () const
  {
    return (left | top) >= 0 && n_columns == FOOTPRINT_WIDTH && n_rows == FOOTPRINT_HEIGHT;
  }

  /* Whether a constant border stands at pixel @i of one that is FOLDED. */
  __device__ __forceinline__ bool has_constant (int i) const
  {
    return (columns[i % FOOTPRINT_WIDTH] | rows[i / FOOTPRINT_WIDTH]) < 0;
  }

  __device__ __forceinline__ bool exists () const
  {
    return n_columns > 0 && n_rows > 0;
  }

  __device__ __forceinline__ bool is_from_yuv () const
  {
    return HALVED || (N == 3 && layout.to_rgb);
  }

  __device__ __forceinline__ bool has_extra () const
  {
    return QUAD || (MOST_CHANNELS > N && layout.format.extra != GCF_EXTRA_NONE);
  }

  __device__ __forceinline__ bool filters_alpha () const
  {
    return has_extra () && layout.premultiply;
  }

  /* As levels, from the frame whose words of a component @source gives. */
  template <typename Source>
  __device__ __forceinline__ void read_channels (Source source, GcfPixel *pixels) const
  {
    const int step = source (component).step, chroma_step = source (component + N - 1).step;
    const auto has_steps = [=] (int words, int chroma_words) {
      return left >= 0 && n_columns == FOOTPRINT_WIDTH &&
          (QUAD || (step == words * SIZE && chroma_step == chroma_words * SIZE));
    };

    /* The usual steps are constants, which spares working out each address. */
    if (has_steps (1, 1))
      read_colours<1, 1> (source, pixels);
    else if (HALVED && has_steps (1, 2))
      read_colours<1, 2> (source, pixels);
    else if (HALVED && has_steps (2, 4))
      read_colours<2, 4> (source, pixels);
    else
      read_colours<0, 0> (source, pixels);
    if (!QUAD && filters_alpha ())
      read_extra (source, pixels);
  }

  template <typename Source>
  __device__ __forceinline__ void read_extra (Source source, GcfPixel *pixels) const
  {
    uint32_t words[FOOTPRINT];

    if (QUAD && left >= 0 && n_columns == FOOTPRINT_WIDTH)
      load (source (0), false, 1, words);
    else
      load (source (QUAD ? 0 : GCF_COMPONENT_EXTRA), false, 0, words);
#pragma unroll
    for (int i = 0; i < FOOTPRINT; i++)
      pixels[i].alpha = to_level (GCF_COMPONENT_EXTRA, words[i]);
  }

  __device__ __forceinline__ auto own_source () const
  {
    return [this] (int c) -> const GcfCudaWords & { return conversion.source[c]; };
  }

  /* For pixels that were not read, but worked out. */
  __device__ __forceinline__ void repeat_last (GcfPixel *pixels) const
  {
    if (is_inside ())
      return;
#pragma unroll
    for (int i = 1; i < FOOTPRINT; i++) {
      if (i >= FOOTPRINT_WIDTH && n_rows == 1)
        pixels[i] = pixels[i % FOOTPRINT_WIDTH];
      else if (i % FOOTPRINT_WIDTH >= n_columns)
        pixels[i] = pixels[i - 1];
    }
  }

  /* To the levels. Pixels that share chroma get the same for it, which their mean keeps. */
  __device__ __forceinline__ void add_dither (GcfPixel *pixels) const
  {
#pragma unroll
    for (int n = 0; !FLOAT && n < N * FOOTPRINT; n++) {
      const int c = n / FOOTPRINT, i = n % FOOTPRINT;
      const bool halved = HALVED && c > 0;

      pixels[i].colours[c] += conversion.per_code[component + c] *
          gcf_dither (
              (left + i % FOOTPRINT_WIDTH) >> halved, stored_row (i / FOOTPRINT_WIDTH, halved));
    }
  }

  __device__ __forceinline__ void write_target (const GcfPixel *pixels) const
  {
#pragma unroll
    for (int row = 0; row < FOOTPRINT_HEIGHT; row++) {
      RowWords words = {};

      if (row > 0 && row >= n_rows)
        break;
#pragma unroll
      for (int c = 0; c < N; c++) {
        if (!HALVED || c == 0 || has_chroma (row))
          to_words (component + c, HALVED && c > 0, row, words[c],
              [=] (int i) { return pixels[i].colours[c]; });
      }
      if (has_extra ())
        to_words (GCF_COMPONENT_EXTRA, false, row, words[MOST_CHANNELS - 1],
            [=] (int i) { return pixels[i].alpha; });
      store_row (row, words);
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

  /* In place of read_image() and write_image(). Rows are aligned, and have room for whole
   * footprints. */

  __device__ __forceinline__ void read_narrow (GcfPixel *pixels) const
  {
    const float per_code = conversion.per_narrow_code;
    const float offset = -(INTEGER_FLOAT + conversion.narrow.black) * per_code;

#pragma unroll
    for (int run = 0; run < FOOTPRINT_HEIGHT * N; run++) {
      const int row = run / N, c = run % N;
      const uint2 codes = __ldcs (narrow_at (c, row));

#pragma unroll
      for (int i = 0; i < FOOTPRINT_WIDTH; i++) {
        const uint32_t bits =
            __byte_perm (i < 2 ? codes.x : codes.y, INTEGER_FLOAT_BITS, i % 2 ? 0x7432 : 0x7410);

        pixels[row * FOOTPRINT_WIDTH + i].colours[c] =
            fmaf (__uint_as_float (bits), per_code, offset);
      }
    }
    repeat_last (pixels);
  }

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
      *narrow_at (c, row) = { __byte_perm (codes[0], codes[1], 0x5410),
        __byte_perm (codes[2], codes[3], 0x5410) };
    }
  }

  const Conversion &conversion;
  const GcfLayout &layout;
  const int first, component, field, left;
  int top;
  GcfTransfer transfer = layout.format.transfer; /* a kernel that knows the curve may say so */

private:
  static __device__ __forceinline__ uint8_t *find_word (const GcfCudaWords &words, int x, int y)
  {
    return step_by (step_by (words.data, x, words.step), y, words.stride);
  }

  __device__ __forceinline__ int width () const
  {
    return layout.channels[N == 1 ? first : 0].width;
  }

  __device__ __forceinline__ int column (int i) const
  {
    return FOLDED ? max (columns[i], 0) : (i == 0 ? left : columns[i]);
  }

  __device__ __forceinline__ int y (int row) const
  {
    return FOLDED ? max (rows[row], 0) : rows[row];
  }

  /* The row of the frame, or of its chroma, for row @y of the channels. */
  __device__ __forceinline__ int in_frame (int y, bool chroma) const
  {
    return (y >> (chroma ? layout.format.components[1].halvings_y : 0)) * layout.n_fields + field;
  }

  __device__ __forceinline__ int stored_row (int row, bool chroma) const
  {
    return in_frame (y (row), chroma);
  }

  /* The same for reading, since chroma may have no such row. */
  __device__ __forceinline__ int find_row (bool halved, int y) const
  {
    const int row = in_frame (y, halved);

    return halved && row >= layout.format.components[1].height ? row - layout.n_fields : row;
  }

  __device__ __forceinline__ uint2 *narrow_at (int c, int row) const
  {
    return reinterpret_cast<uint2 *> (
        find_word (conversion.narrow_words[component + c], left, stored_row (row, false)));
  }

  __device__ __forceinline__ float4 *vector_at (int raster, int row) const
  {
    const GcfRaster &floats = conversion.image.rasters[first + raster];

    return reinterpret_cast<float4 *> (floats.data + (y (row) * floats.pitch + left));
  }

  /* The last luma row of a field may have no chroma row of its own. */
  __device__ __forceinline__ bool has_chroma (int row) const
  {
    const GcfComponent &chroma = layout.format.components[1];

    return !(row > 0 && chroma.halvings_y) && stored_row (row, true) < chroma.height;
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

    /* Black is 0 or a power of 2, so it comes to exactly 0. */
    return fmaf (FLOAT ? __uint_as_float (word) : float (word), conversion.per_code[c],
        -codes.black * conversion.per_code[c]);
  }

  /* A component's word for each pixel. With a @step, in words, the footprint is in the frame's
   * columns. */
  __device__ __forceinline__ void load (
      const GcfCudaWords &source, bool halved, int step, uint32_t *words) const
  {
    uint8_t *data = source.data - (QUAD ? layout.format.components[0].offset : 0);

#pragma unroll
    for (int i = 0; i < FOOTPRINT; i++) {
      const int x = i % FOOTPRINT_WIDTH, row = find_row (halved, y (i / FOOTPRINT_WIDTH));
      const uint8_t *word = step > 0
          ? find_word ({ data, source.stride, step * SIZE }, left >> halved, row) +
              (x >> halved) * step * SIZE
          : find_word ({ data, source.stride, source.step }, column (x) >> halved, row);

      words[i] = __ldg (reinterpret_cast<const Stored *> (word));
    }
  }

  template <int STEP, int CHROMA_STEP, typename Source>
  __device__ __forceinline__ void read_colours (Source source, GcfPixel *pixels) const
  {
    uint32_t words[N][FOOTPRINT];

#pragma unroll
    for (int c = 0; c < (QUAD ? 1 : N); c++)
      load (source (component + c), HALVED && c > 0, c > 0 ? CHROMA_STEP : STEP, words[c]);
#pragma unroll
    for (int i = 0; i < (N + QUAD) * FOOTPRINT; i++) {
      const int c = i / FOOTPRINT, pixel = i % FOOTPRINT;

      if (c < N)
        pixels[pixel].colours[c] = to_level (component + c, words[QUAD ? 0 : c][pixel]);
      else if (filters_alpha ())
        pixels[pixel].alpha = to_level (c, words[0][pixel]);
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

  /* One @row of component @c, from the @level of each pixel. Chroma gets the mean of its pixels. */
  template <typename Level>
  __device__ __forceinline__ void to_words (
      int c, bool halved, int row, uint32_t *words, Level level) const
  {
    const GcfComponent &codes = layout.format.components[c];
    const int start = row * FOOTPRINT_WIDTH;

#pragma unroll
    for (int i = 0; i < FOOTPRINT_WIDTH >> halved; i++) {
      float mean =
          halved ? 0.5f * (level (start + 2 * i) + level (start + 2 * i + 1)) : level (start + i);

      if (row == 0 && halved && codes.halvings_y)
        mean = 0.5f * mean +
            0.25f * (level (FOOTPRINT_WIDTH + 2 * i) + level (FOOTPRINT_WIDTH + 2 * i + 1));

      words[i] = encode<Word> (fmaf (mean, conversion.to_top[c].x, conversion.to_top[c].y),
          float (layout.format.max_code));
      if constexpr (std::is_same_v<Word, uint16_t>)
        words[i] = swap_if_needed (words[i] << layout.format.shift);
    }
  }

  /* Where the plane of component @c has the footprint's first word in @row. */
  __device__ __forceinline__ uint8_t *target_at (int c, bool halved, int row) const
  {
    return find_word (conversion.target[c], left >> halved, stored_row (row, halved)) -
        layout.format.components[c].offset;
  }

  __device__ __forceinline__ void store_quads (int row, const RowWords &words) const
  {
    const GcfComponent *where = layout.format.components;
    const uint32_t order =
        1 << 4 * where[1].offset | 4 << 4 * where[2].offset | 5 << 4 * where[3].offset;
    uint32_t quads[FOOTPRINT_WIDTH];

#pragma unroll
    for (int i = 0; i < FOOTPRINT_WIDTH; i++)
      quads[i] = __byte_perm (__byte_perm (words[0][i], words[1][i], 0x40),
          __byte_perm (words[2][i], words[3][i], 0x40), order);
    store_run<FOOTPRINT_WIDTH> (target_at (0, false, row), sizeof (Quad), n_columns, quads);
  }

  /* As in NV12, or as in YUY2. */
  __device__ __forceinline__ void store_with_chroma_in_pairs (int row, const RowWords &words) const
  {
    const GcfComponent *where = layout.format.components;
    uint32_t chroma[4], both[8];

#pragma unroll
    for (int i = 0; i < 4; i++)
      chroma[i] =
          (where[1].offset < where[2].offset) == (i % 2 == 0) ? words[1][i / 2] : words[2][i / 2];
    if (where[0].plane != where[1].plane) {
      store_run<4> (target_at (0, false, row), sizeof (Word), 4, words[0]);
      if (has_chroma (row))
        store_run<4> (target_at (1, true, row), sizeof (Word), 4, chroma);
      return;
    }
#pragma unroll
    for (int i = 0; i < 8; i++)
      both[i] = (where[0].offset == 0) == (i % 2 == 0) ? words[0][i / 2] : chroma[i / 2];
#pragma unroll
    for (int i = 0; i < 8; i += 4)
      store_run<4> (target_at (0, false, row) + i * sizeof (Word), sizeof (Word), 4, both + i);
  }

  /* As in RGB, or as in BGR. */
  __device__ __forceinline__ void store_triples (int row, const RowWords &words) const
  {
    uint32_t triples[12];

#pragma unroll
    for (int i = 0; i < 12; i++)
      triples[i] =
          layout.format.components[0].offset == 0 ? words[i % 3][i / 3] : words[2 - i % 3][i / 3];
#pragma unroll
    for (int i = 0; i < 12; i += 4)
      store_run<4> (target_at (0, false, row) + i * sizeof (Word), sizeof (Word), 4, triples + i);
  }

  /* Components that share a plane are stored together, for the formats that CUDA memory has. */
  __device__ __forceinline__ void store_row (int row, const RowWords &words) const
  {
    [[maybe_unused]] const GcfComponent *where = layout.format.components;

    if constexpr (QUAD) {
      store_quads (row, words);
    } else {
      if constexpr (HALVED) {
        if (n_columns == FOOTPRINT_WIDTH && where[1].plane == where[2].plane)
          return store_with_chroma_in_pairs (row, words);
      } else if constexpr (N == 3 && sizeof (Word) == 1) {
        if (n_columns == FOOTPRINT_WIDTH && where[0].step == 3)
          return store_triples (row, words);
      }
#pragma unroll
      for (int c = 0; c < MOST_CHANNELS; c++) {
        const GcfCudaWords &target = conversion.target[component + c];
        const bool halved = HALVED && c > 0;
        uint8_t *to = find_word (target, left >> halved, stored_row (row, halved));

        if (!halved && (c < N || has_extra ()))
          store_run<FOOTPRINT_WIDTH> (to, target.step, n_columns, words[c]);
        else if (halved && has_chroma (row))
          store_run<FOOTPRINT_WIDTH / 2> (to, target.step, (n_columns + 1) / 2, words[c]);
      }
    }
  }

  const int n_columns;
  int n_rows;
  int columns[FOOTPRINT_WIDTH], rows[FOOTPRINT_HEIGHT]; /* that are read; -1 for a constant */
};

} // namespace gcf
