/* The two ways in which a thread of the direct path gets at its piece of a row.
 *
 * Both have PIXELS pixels of LANES lanes a thread. fetch() starts the loads for a row of the
 * window; unpack() turns them into PIXELS + SIZE - 1 pixels' values; store() writes a row of
 * results. */
#pragma once

#include "lib/cuda/fft/runs.cuh"
#include "lib/cuda/kernels.h"

namespace gcf
{

/* Any lane, one pixel a thread. */
template <int SIZE>
class AnyRows
{
public:
  static constexpr int PIXELS = 1, LANES = 1, AHEAD = 1;

  struct Fetched {
    float values[SIZE];
  };

  __device__ __forceinline__ AnyRows (const Work &work, const Lane *lanes, int x, int left)
      : work (work), lane (*lanes), x (x)
  {
#pragma unroll
    for (int i = 0; i < SIZE; i++)
      columns[i] = gcf_border_index (work.border, x - left + i, lane.width);
  }

  __device__ __forceinline__ Fetched fetch (int y) const
  {
    const int row = gcf_border_index (work.border, y, lane.height);
    Fetched fetched;

    with_word (work.loads, [&] (auto word) {
#pragma unroll
      for (int i = 0; i < SIZE; i++)
        fetched.values[i] = load_folded<decltype (word)> (work, lane, columns[i], row);
    });
    return fetched;
  }

  __device__ __forceinline__ void unpack (const Fetched &fetched, float *values) const
  {
#pragma unroll
    for (int i = 0; i < SIZE; i++)
      values[i] = fetched.values[i];
  }

  __device__ __forceinline__ void store (int y, const float *results) const
  {
    with_word (work.stores, [&] (auto word) {
      using Word = decltype (word);
      const float result = work.mixes ? add_original<Word> (work, lane, *results, x, y) : *results;

      store_word<Word> (
          word_at (lane.out, x, y), 0, 0, true, Coder (lane, work.mixes).word<Word> (work, result));
      copy_extra<1, Word> (lane, { x, y }, 1, 0);
    });
  }

private:
  const Work &work;
  const Lane &lane;
  int x, columns[SIZE];
};

/* A plane whose pixels are WORDS words with nothing between them, read and written 8 or 16 aligned
 * bytes at a time. The lanes are in memory's order. Of four words, one is the extra component. */
template <int SIZE, typename Word, int WORDS, bool PLAIN = false>
class PackedRows
{
  static constexpr int PIXEL_BYTES = WORDS * sizeof (Word), REACH = SIZE / 2;
  static constexpr int BYTES = SIZE == 3 || sizeof (Word) == 2 || WORDS == 4 ? 16 : 8,
                       QUADS = BYTES / 4;

  using Pixel = std::conditional_t<PIXEL_BYTES == 1, uint8_t,
      std::conditional_t<PIXEL_BYTES == 2, uint16_t, uint32_t>>;
  using Vector = std::conditional_t<BYTES == 16, uint4, uint2>;

  union Quads {
    Vector vector;
    uint32_t at[QUADS];
  };

public:
  static constexpr int PIXELS = BYTES / PIXEL_BYTES, LANES = WORDS == 4 ? 3 : WORDS;

  /* Small windows have too little arithmetic to hide a single row's loads. */
  static constexpr int AHEAD = SIZE == 3 ? 3 : (SIZE == 5 ? 2 : 1);

  struct Fetched {
    Quads own;
    uint32_t halo[2 * REACH];
    bool outside;
  };

  __device__ __forceinline__ PackedRows (const Work &work, const Lane *lanes, int x, int)
      : work (work), lanes (lanes), skipped (WORDS == 4 ? uintptr_t (lanes->in.data) % 4 : 0),
        source (lanes->in.data - skipped), target (lanes->out.data - skipped),
        offset (x * PIXEL_BYTES)
  {
#pragma unroll
    for (int i = 0; i < LANES; i++)
      coders[i] = Coder (lanes[i], work.mixes);
#pragma unroll
    for (int i = 0; i < 2 * REACH; i++)
      halo[i] = gcf_border_index (
                    work.border, x + i + (i < REACH ? -REACH : PIXELS - REACH), lanes->width) *
          PIXEL_BYTES;
  }

  __device__ __forceinline__ Fetched fetch (int y) const
  {
    const int row = gcf_border_index (work.border, y, lanes->height);
    const uint8_t *start = source + int64_t (max (row, 0)) * lanes->in.stride;
    Fetched fetched;

    fetched.outside = row < 0;
    fetched.own.vector = __ldg (reinterpret_cast<const Vector *> (start + offset));
#pragma unroll
    for (int i = 0; i < 2 * REACH; i++)
      fetched.halo[i] = __ldg (reinterpret_cast<const Pixel *> (start + max (halo[i], 0)));
    return fetched;
  }

  __device__ __forceinline__ void unpack (const Fetched &fetched, float *values) const
  {
#pragma unroll
    for (int i = 0; i < PIXELS + 2 * REACH; i++) {
#pragma unroll
      for (int lane = 0; lane < LANES; lane++)
        values[i * LANES + lane] = is_own (i) ? own_value (fetched.own, i - REACH, lane)
                                              : value (fetched.halo[place_in_halo (i)], 0, lane);
    }
    if (!PLAIN && work.border == GCF_BORDER_CONSTANT)
      fill_outside (fetched, values);
  }

  __device__ __forceinline__ void store (int y, float *results) const
  {
    const auto code = [&] (int i) {
      return coders[i % LANES].template code<Word> (work, results[i]);
    };
    const auto two_bytes = [&] (int i) { return __byte_perm (code (i), code (i + 1), 0x40); };
    const bool mixes = !PLAIN && work.mixes;
    Quads out;

    if (WORDS == 4 || mixes)
      out.vector = __ldg (
          reinterpret_cast<const Vector *> (source + (int64_t (y) * lanes->in.stride + offset)));
    if (mixes) {
#pragma unroll
      for (int i = 0; i < PIXELS * LANES; i++)
        results[i] = fmaf (own_value (out, i / LANES, i % LANES), lanes[i % LANES].mix,
            results[i] * lanes[i % LANES].scale);
    }
#pragma unroll
    for (int i = 0; i < QUADS; i++) {
      if constexpr (sizeof (Word) == 2)
        out.at[i] = __byte_perm (code (2 * i), code (2 * i + 1), 0x5410) << work.shift;
      else if constexpr (WORDS < 4)
        out.at[i] = __byte_perm (two_bytes (4 * i), two_bytes (4 * i + 2), 0x5410);
      else
        out.at[i] = __byte_perm (__byte_perm (two_bytes (3 * i), code (3 * i + 2), 0x410),
            out.at[i], skipped ? 0x2104 : 0x7210);
    }
    *reinterpret_cast<Vector *> (target + (int64_t (y) * lanes->out.stride + offset)) = out.vector;
  }

private:
  /* Of the pixels that a row of the window covers. */
  static constexpr __device__ bool is_own (int i)
  {
    return i >= REACH && i < REACH + PIXELS;
  }

  static constexpr __device__ int place_in_halo (int i)
  {
    return i < REACH ? i : i - PIXELS;
  }

  __device__ __forceinline__ void fill_outside (const Fetched &fetched, float *values) const
  {
#pragma unroll
    for (int i = 0; i < PIXELS + 2 * REACH; i++) {
#pragma unroll
      for (int lane = 0; lane < LANES; lane++) {
        if (fetched.outside || (!is_own (i) && halo[place_in_halo (i)] < 0))
          values[i * LANES + lane] = lanes[lane].outside;
      }
    }
  }

  /* Of the pixel at @byte of @quad. */
  __device__ __forceinline__ float value (uint32_t quad, int byte, int lane) const
  {
    const int at = byte + lane * sizeof (Word) + skipped;
    const uint32_t select = sizeof (Word) == 1 ? 0x7440 + at : 0x7410 + at * 0x11;

    if (sizeof (Word) == 2)
      quad &= work.mask * 0x10001;
    return from_integer_bits (__byte_perm (quad, INTEGER_FLOAT_BITS, select), work.middle);
  }

  __device__ __forceinline__ float own_value (const Quads &quads, int pixel, int lane) const
  {
    return value (quads.at[pixel * PIXEL_BYTES / 4], pixel * PIXEL_BYTES % 4, lane);
  }

  const Work &work;
  const Lane *lanes;
  Coder coders[LANES];
  int skipped; /* 1 if the extra component comes first */
  const uint8_t *source;
  uint8_t *target;
  int offset, halo[2 * REACH]; /* bytes into a row; negative for the constant */
};

} // namespace gcf
