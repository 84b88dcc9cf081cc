/* The words of a row that one thread takes of an interleaved frame, and how it reads and writes
 * them. */
#pragma once

#include "lib/cuda/pixels/chunk.cuh"
#include "lib/cuda/pixels/interleaved.h"
#include "lib/pixel/colour.h"

namespace gcf
{

/* N words, from a multiple of N on. */
template <typename Word, int N>
class Stretch
{
public:
  __device__ __forceinline__ Stretch (
      const GcfCudaInterleaved &frame, const GcfCudaRows &rows, int x)
      : frame (frame), rows (rows), x (x),
        inside (bits_before (rows.width) & ~(bits_before (rows.gap + 1) ^ bits_before (rows.gap)))
  {
  }

  __device__ __forceinline__ bool exists () const
  {
    return inside != 0;
  }

  /* Whether its words are all in the row, and can move as vectors. */
  __device__ __forceinline__ bool is_whole () const
  {
    return inside == (1 << N) - 1 && frame.is_aligned;
  }

  /* Calls @step with each word's index, its slot, and its sample's column. */
  template <typename Step>
  __device__ __forceinline__ void for_each_word (Step step) const
  {
    int turn = rows.period == 3 ? x / 3 : x >> rows.period / 2, place = x - turn * rows.period;

#pragma unroll
    for (int i = 0; i < N; i++) {
      const GcfCudaSlot &slot = rows.slots[place];

      /* Only luma comes twice in a turn. */
      step (i, slot, slot.step == rows.period ? turn : 2 * turn + place / 2);
      if (++place == rows.period) {
        place = 0;
        turn++;
      }
    }
  }

  /* Its words in one frame. */
  __device__ __forceinline__ GcfCudaWords find (const GcfPlanes &planes) const
  {
    const int stride = int (planes.stride[rows.plane]);

    return { planes.data[rows.plane] + rows.field * stride + x * int (sizeof (Word)),
      frame.n_fields * stride };
  }

  /* Its words in row @y. Those that are not in the row are 0. Here and below, the caller says if it
   * is @whole, so that a loop can know. */
  __device__ __forceinline__ Chunk<Word, N> load (
      const GcfCudaWords &words, int y, bool whole) const
  {
    const uint8_t *from = step_by (words.data, y, words.stride);
    Chunk<Word, N> chunk = {};

    if (whole) {
      chunk.load (from);
      return chunk;
    }
#pragma unroll
    for (int i = 0; i < N; i++)
      chunk.put (i, fetch_word<Word> (from, i, sizeof (Word), inside >> i & 1));
    return chunk;
  }

  /* Stores @values in row @y. They have had their slots' scales and offsets. */
  __device__ __forceinline__ void store (
      const GcfCudaWords &words, int y, const float *values, bool whole) const
  {
    uint8_t *to = step_by (words.data, y, words.stride);
    uint32_t codes[N];

#pragma unroll
    for (int i = 0; i < N; i++)
      codes[i] = encode<Word> (values[i], frame.max_code);
    if (whole)
      return Chunk<Word, N>::store (frame, codes, to);
#pragma unroll
    for (int i = 0; i < N; i++)
      store_word<Word> (to, i, sizeof (Word), inside >> i & 1,
          codes[i] << (sizeof (Word) == 2 ? frame.shift : 0));
  }

private:
  /* A bit for each of its words that comes before number @word of the row. */
  __device__ __forceinline__ unsigned bits_before (int word) const
  {
    return (1 << min (max (word - x, 0), N)) - 1;
  }

  const GcfCudaInterleaved &frame;
  const GcfCudaRows &rows;
  const int x;
  const unsigned inside; /* a bit for each word */
};

} // namespace gcf
