/* Brings a tile of a plane, with the border that its taps reach, into shared memory as halves. */
#pragma once

#include "lib/cuda/tensor/patches.cuh"

namespace gcf
{

constexpr int TILE_THREADS = 256;

/* A block's tile. Chunks are loaded from multiples of 8 words, but the band may start between two,
 * and then they are staged 4 words further on. */
struct Tile {
  static constexpr int WIDTH = 4 * PATCH_WIDTH, ROWS = 2 * PATCH_HEIGHT; /* of its results */

  int n_chunks;
  int skew;  /* 0 or 4 */
  int pitch; /* in halves: an odd number of chunks, so that matrix loads have no bank conflicts */

  __host__ __device__ __forceinline__ explicit Tile (const GcfCudaBand &band)
      : n_chunks (WIDTH / 8 + band.n_segments * band.segment_blocks - 1 + band.left % 8 / 4),
        skew (band.left % 8), pitch (8 * ((n_chunks + 1) | 1))
  {
  }

  /* The low halves, if there are any, are this far after the high ones. */
  __host__ __device__ __forceinline__ int size () const
  {
    return ROWS * pitch;
  }
};

template <typename Word, bool SPLIT>
class Stager
{
public:
  /* @x is the first column to stage. @rows says which of the plane's stands in each of the tile's.
   */
  __device__ __forceinline__ Stager (const Planes &planes, const Plane &plane, const Tile &tile,
      int x, const int *rows, __half *staged)
      : planes (planes), plane (plane), tile (tile), first_x (x), rows (rows),
        staged (staged + tile.skew),
        whole_end (Chunk<Word, 8>::suits (plane.in) ? plane.width / 8 * 8 : 0),
        needed_end (divide_up (plane.width + plane.shape.reach_x.after * plane.shape.step, 8) * 8)
  {
  }

  __device__ __forceinline__ void run () const
  {
    const int end = first_x + 8 * tile.n_chunks;

    stage_chunks ();
    if (first_x < 0)
      stage_words (first_x, 0);
    if (end > whole_end)
      stage_words (max (max (first_x, 0), whole_end), min (end, needed_end));
  }

private:
  /* Words @i and @i + 1. */
  __device__ __forceinline__ Halves convert (const Chunk<Word, 8> &chunk, int i) const
  {
    if constexpr (sizeof (Word) == 1) {
      Halves halves;

      halves.high = chunk.codes (planes, i);
      halves.low = 0;
      return halves;
    } else {
      return Halves (to_staged<Word> (planes, chunk.value (planes, i)),
          to_staged<Word> (planes, chunk.value (planes, i + 1)));
    }
  }

  __device__ __forceinline__ void put (__half *to, Halves first, Halves second) const
  {
    *reinterpret_cast<uint2 *> (to) = { first.high, second.high };
    if (SPLIT)
      *reinterpret_cast<uint2 *> (to + tile.size ()) = { first.low, second.low };
  }

  /* Those that are wholly inside the plane. No result depends on those past the border, but they
   * must be finite, so they get the constant. A thread keeps to one column of chunks. */
  __device__ __forceinline__ void stage_chunks () const
  {
    constexpr int AT_ONCE = 7;
    const int row_step = TILE_THREADS / tile.n_chunks, first_row = threadIdx.x / tile.n_chunks;
    const int column = 8 * (threadIdx.x - first_row * tile.n_chunks), x = first_x + column;

    if (first_row >= row_step || x < 0 || (x >= whole_end && x < needed_end))
      return;
    if (x >= needed_end) {
      for (int row = first_row; row < Tile::ROWS; row += row_step)
        put_constant (staged + row * tile.pitch + column);
      return;
    }

    const uint8_t *top = Chunk<Word, 8>::address (plane.in, x, 0);
    const int stride = plane.in.stride;
#pragma unroll 1
    for (int start = first_row; start < Tile::ROWS; start += AT_ONCE * row_step) {
      Chunk<Word, 8> chunks[AT_ONCE];

#pragma unroll
      for (int i = 0, row = start; i < AT_ONCE; i++, row += row_step)
        chunks[i].load (top + int64_t (max (rows[min (row, Tile::ROWS - 1)], 0)) * stride);
#pragma unroll
      for (int i = 0, row = start; i < AT_ONCE; i++, row += row_step) {
        if (row < Tile::ROWS) {
          put (staged + row * tile.pitch + column, convert (chunks[i], 0), convert (chunks[i], 2));
          put (staged + row * tile.pitch + column + 4, convert (chunks[i], 4),
              convert (chunks[i], 6));
        }
      }
    }
    for (int row = first_row; planes.border == GCF_BORDER_CONSTANT && row < Tile::ROWS;
         row += row_step) {
      if (rows[row] < 0)
        put_constant (staged + row * tile.pitch + column);
    }
  }

  __device__ __forceinline__ void put_constant (__half *to) const
  {
    const Halves first (plane.outside[0], plane.outside[1]),
        second (plane.outside[2], plane.outside[3]);

    put (to, first, second);
    put (to + 4, first, second);
  }

  /* The columns from @begin to @end one word at a time, wherever they lie. */
  __device__ __forceinline__ void stage_words (int begin, int end) const
  {
    constexpr int AT_ONCE = 4;
    const int bits = min (32 - __clz (end - begin - 1), 8), row_step = TILE_THREADS >> bits;

    for (int x = begin + threadIdx.x % (1 << bits); x < end; x += 1 << bits) {
      const int inside = fold_column (planes, plane, x);
      const uint8_t *top = Chunk<Word, 8>::address (plane.in, inside, 0);
      const float outside = plane.outside[x & 3];

#pragma unroll 1
      for (int start = threadIdx.x >> bits; start < Tile::ROWS; start += AT_ONCE * row_step) {
        float values[AT_ONCE];

#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
          const int y = rows[min (start + i * row_step, Tile::ROWS - 1)];
          const uint32_t word = fetch_word<Word> (top, y, plane.in.stride, (y | inside) >= 0);

          values[i] = (y | inside) >= 0
              ? to_staged<Word> (planes, word_to_float<Word> (planes, word))
              : outside;
        }
#pragma unroll
        for (int i = 0, row = start; i < AT_ONCE; i++, row += row_step) {
          if (row < Tile::ROWS)
            put_one (staged + row * tile.pitch + x - first_x, values[i]);
        }
      }
    }
  }

  __device__ __forceinline__ void put_one (__half *to, float value) const
  {
    const __half high = __float2half_rn (value);

    *to = high;
    if (SPLIT)
      to[tile.size ()] = __float2half_rn (value - __half2float (high));
  }

  const Planes &planes;
  const Plane &plane;
  const Tile &tile;
  int first_x;
  const int *rows;
  __half *staged;
  int whole_end;  /* of the chunks that can be loaded as they are */
  int needed_end; /* of those that a result depends on */
};

} // namespace gcf
