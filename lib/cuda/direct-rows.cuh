/* The two ways in which a thread of the direct path gets at its piece of a row.
 *
 * Both have PIXELS pixels of LANES lanes a thread. fetch() starts the loads for a row of the
 * window; unpack() turns them into PIXELS + SIZE - 1 pixels' values; store() writes a row of
 * results. */
#pragma once

#include "lib/cuda/kernels.h"
#include "lib/cuda/pixels.cuh"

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
      : work (work), lane (*lanes), x (x), left (left)
  {
#pragma unroll
    for (int i = 0; i < SIZE; i++)
      columns[i] = gcf_border_index (work.pixels.layout.border, x - left + i, lane.width);
  }

  __device__ __forceinline__ Fetched fetch (int y) const
  {
    const int row = gcf_border_index (work.pixels.layout.border, y, lane.height);
    Fetched fetched;

    if (work.load_bytes == 1)
      fill (fetched, [&] (int i) { return load_folded<uint8_t> (work, lane, columns[i], row); });
    else if (work.load_bytes == 2)
      fill (fetched, [&] (int i) { return load_folded<uint16_t> (work, lane, columns[i], row); });
    else
      fill (fetched, [&] (int i) { return load_anywhere (work, lane, x - left + i, y); });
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
    if (work.store_bytes == 1)
      store_as<uint8_t> (y, *results);
    else if (work.store_bytes == 2)
      store_as<uint16_t> (y, *results);
    else
      store_anyhow (work, lane, x, y, *results);
  }

private:
  template <typename Load>
  static __device__ __forceinline__ void fill (Fetched &fetched, Load load)
  {
#pragma unroll
    for (int i = 0; i < SIZE; i++)
      fetched.values[i] = load (i);
  }

  template <typename Word>
  __device__ __forceinline__ void store_as (int y, float result) const
  {
    store_word<Word> (lane.words.target + y * lane.words.target_stride, x, lane.words.step, true,
        Coder (lane).word<Word> (work, result));
    copy_extra<1, Word> (lane, { x, y }, 1, 0);
  }

  const Work &work;
  const Lane &lane;
  int x, left, columns[SIZE];
};

/* A plane whose pixels are WORDS words with nothing between them, read and written 8 or 16 aligned
 * bytes at a time. The lanes are in memory's order. Of four words, one is the extra component. */
template <int SIZE, typename Word, int WORDS>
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
    uint32_t beside[2 * REACH];
  };

  __device__ __forceinline__ PackedRows (const Work &work, const Lane *lanes, int x, int)
      : work (work), lanes (lanes), skipped (WORDS == 4 ? uintptr_t (lanes->words.source) % 4 : 0),
        source (lanes->words.source - skipped), target (lanes->words.target - skipped),
        offset (x * PIXEL_BYTES), border (0)
  {
#pragma unroll
    for (int i = 0; i < LANES; i++)
      coders[i] = Coder (lanes[i]);
#pragma unroll
    for (int i = 0; i < 2 * REACH; i++)
      beside[i] = gcf_border_index (work.pixels.layout.border,
                      x + i + (i < REACH ? -REACH : PIXELS - REACH), lanes->width) *
          PIXEL_BYTES;
#pragma unroll
    for (int i = 0; i < int (4 / sizeof (Word)); i++) {
      if (i % WORDS < LANES)
        border |= lanes[i % WORDS].border_word << 8 * (i * sizeof (Word) + skipped);
    }
  }

  __device__ __forceinline__ Fetched fetch (int y) const
  {
    const int row = gcf_border_index (work.pixels.layout.border, y, lanes->height);
    const uint8_t *start = source + row * lanes->words.source_stride;
    Fetched fetched;

#pragma unroll
    for (int i = 0; i < QUADS; i++)
      fetched.own.at[i] = border;
    if (row >= 0)
      fetched.own.vector = __ldg (reinterpret_cast<const Vector *> (start + offset));
#pragma unroll
    for (int i = 0; i < 2 * REACH; i++)
      fetched.beside[i] = (row | beside[i]) < 0
          ? border
          : __ldg (reinterpret_cast<const Pixel *> (start + beside[i]));
    return fetched;
  }

  __device__ __forceinline__ void unpack (const Fetched &fetched, float *values) const
  {
#pragma unroll
    for (int i = 0; i < PIXELS + 2 * REACH; i++) {
      const bool own = i >= REACH && i < REACH + PIXELS;
      const int byte = own ? (i - REACH) * PIXEL_BYTES : 0;
      uint32_t quad = own ? fetched.own.at[byte / 4] : fetched.beside[i < REACH ? i : i - PIXELS];

      if (sizeof (Word) == 2)
        quad &= work.mask * 0x10001;
#pragma unroll
      for (int lane = 0; lane < LANES; lane++) {
        const int at = byte % 4 + lane * sizeof (Word) + skipped;
        const uint32_t select = sizeof (Word) == 1 ? 0x7440 + at : 0x7410 + at * 0x11;
        values[i * LANES + lane] =
            from_integer_bits (work, __byte_perm (quad, INTEGER_FLOAT_BITS, select));
      }
    }
  }

  __device__ __forceinline__ void store (int y, const float *results) const
  {
    const auto code = [&] (int i) { return coders[i % LANES](work, results[i]); };
    const auto two_bytes = [&] (int i) { return __byte_perm (code (i), code (i + 1), 0x40); };
    Quads out;

    if (WORDS == 4)
      out.vector = __ldg (
          reinterpret_cast<const Vector *> (source + (y * lanes->words.source_stride + offset)));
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
    *reinterpret_cast<Vector *> (target + (y * lanes->words.target_stride + offset)) = out.vector;
  }

private:
  const Work &work;
  const Lane *lanes;
  Coder coders[LANES];
  int skipped; /* 1 if the extra component comes first */
  const uint8_t *source;
  uint8_t *target;
  int offset, beside[2 * REACH]; /* bytes into a row; negative for the constant */
  uint32_t border;               /* four bytes of the constant */
};

} // namespace gcf
