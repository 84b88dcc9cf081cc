/* What the paths share on which a warp goes down a strip of a plane by itself. They load straight
 * into the tensor cores' operands: which word goes to which lane is free, as long as the matrices
 * of taps agree. */
#pragma once

#include "lib/cuda/tensor/words.cuh"

namespace gcf
{

constexpr int STRIP_WARPS = 4;

/* Rows are sent for this many turns of a warp's loop before they are used. */
constexpr int AHEAD = 3;

/* How a plane is cut into strips. Those at its sides are slower, so they are half as tall. */
template <int WIDTH>
struct Strips {
  int across, n_left, n_right; /* columns in all, and at the sides */

  __host__ __device__ __forceinline__ explicit Strips (const Plane &plane)
      : across (divide_up (plane.width, WIDTH)),
        n_left (min (divide_up (plane.shape.band.left, WIDTH), across)),
        n_right (min (
            across - max (plane.width - plane.shape.reach_x.after * plane.shape.step, 0) / WIDTH,
            across - n_left))
  {
  }

  /* For each whole height. */
  __host__ __device__ __forceinline__ int count () const
  {
    return across + n_left + n_right;
  }
};

/* A warp's results. Warps of a block lie side by side. */
template <int WIDTH>
struct Strip {
  int x, top, bottom;

  /* Halves are cut at a multiple of @unit rows. */
  __device__ __forceinline__ Strip (const Plane &plane, int unit)
  {
    const Strips<WIDTH> strips (plane);
    const int index = (blockIdx.x - plane.first_block) * STRIP_WARPS + threadIdx.x / WARP;
    const int half = divide_up (plane.strip_height, 2 * unit) * unit;
    int column = index % strips.count ();

    top = index / strips.count () * plane.strip_height;
    bottom = top + plane.strip_height;
    if (column >= strips.across) {
      column -=
          column < strips.across + strips.n_left ? strips.across : strips.n_left + strips.n_right;
      top += half;
    } else if (column < strips.n_left || column >= strips.across - strips.n_right) {
      bottom = top + half;
    }
    x = column * WIDTH;
    bottom = min (bottom, plane.height);
  }
};

/* Every strip starts with rows that only fill its window, so strips are as tall as they can be with
 * @blocks_each on every multiprocessor, and all take equally long. Their heights are multiples of
 * @unit. @cost gives the time of a row for a shape. */
template <int WIDTH, typename Cost>
cudaError_t
launch_strips (void (*kernel) (Planes), Planes *planes, int unit, Cost cost, int blocks_each,
    const GcfCudaLimits *limits, cudaStream_t stream)
{
  const int capacity = blocks_each * limits->n_multiprocessors;
  int counts[GCF_MAX_CHANNELS], n_blocks = G_MAXINT;
  float total = 0;

  for (int i = 0; i < planes->n_planes; i++) {
    counts[i] = Strips<WIDTH> (planes->planes[i]).count ();
    total += float (counts[i] * planes->planes[i].height) * cost (planes->planes[i].shape);
  }

  const float step = float (unit * cost (planes->planes->shape));
  bool cut = true;
  for (float time = total / float (capacity * STRIP_WARPS); cut && n_blocks > capacity;
       time += step) {
    n_blocks = 0;
    cut = false;
    for (int i = 0; i < planes->n_planes; i++) {
      Plane &plane = planes->planes[i];

      plane.strip_height = (int (time) / (unit * cost (plane.shape)) + 1) * unit;
      plane.first_block = n_blocks;
      n_blocks += divide_up (counts[i] * divide_up (plane.height, plane.strip_height), STRIP_WARPS);
      cut |= plane.strip_height < plane.height;
    }
  }
  return launch (kernel, n_blocks, STRIP_WARPS * WARP, 0, stream, *planes);
}

/* Asks for ROWS rows from @y on, of the WIDTH words from column @x, to be brought into the cache.
 */
template <typename Word, int WIDTH, int ROWS>
__device__ __forceinline__ void
prefetch_rows (const Plane &plane, int x, int y)
{
  constexpr int SECTOR_WORDS = 32 / sizeof (Word), SECTORS = WIDTH / SECTOR_WORDS;
  const int lane = threadIdx.x % (ROWS * SECTORS);

  prefetch_line (
      Chunk<Word, 8>::address (plane.in, min (x + lane % SECTORS * SECTOR_WORDS, plane.width - 1),
          min (max (y + lane / SECTORS, 0), plane.height - 1)));
}

/* The WIDTH columns that a strip's results depend on. Chunks that lie in the plane are loaded as
 * they are, well before they are needed. The few others are gathered a word at a time, from the
 * cache. The plane's rows must be aligned to GCF_CUDA_STRIP_ALIGNMENT. Its words are STEP bytes
 * apart. */
template <typename Word, int WIDTH, int STEP = sizeof (Word)>
class Window
{
public:
  /* For each column, the byte of a row at which its word starts; or -1 for the constant. */
  struct alignas (16) Table {
    int offsets[WIDTH];
  };

  /* All of the warp must call it. @table is its own, in shared memory. */
  __device__ __forceinline__ Window (const Planes &planes, const Plane &plane, int x, Table &table)
      : planes (planes), plane (plane), first_x (x - plane.shape.band.left), table (table)
  {
    for (int i = threadIdx.x % WARP; i < WIDTH; i += WARP)
      table.offsets[i] = max (fold_column (planes, plane, first_x + i) * STEP, -1);
    __syncwarp ();
  }

  __device__ __forceinline__ bool has_rows (int first, int count) const
  {
    return first >= 0 && first + count <= plane.height;
  }

  /* The plane's row that stands at @y, or -1 for the constant. */
  __device__ __forceinline__ int row (int y) const
  {
    return gcf_border_index (planes.border, y, plane.height);
  }

  /* Where to load the chunk that is @at this column of the window. For one that is outside, that
   * only brings its words into the cache: either it is gathered, or only zero taps meet it. */
  template <int N>
  __device__ __forceinline__ uint32_t locate (int at) const
  {
    return in_register (max (table.offsets[at], 0) & -Chunk<Word, N>::BYTES);
  }

  template <int N>
  __device__ __forceinline__ bool must_gather (int at) const
  {
    const int x = first_x + at;

    return (x < 0 || x + N > plane.width) &&
        x < plane.width + plane.shape.reach_x.after * plane.shape.step;
  }

  template <int N>
  __device__ __forceinline__ Chunk<Word, N> load (int row, uint32_t location) const
  {
    Chunk<Word, N> chunk;

    chunk.load (start_of (row) + location);
    return chunk;
  }

  /* The table's entries for the chunk that is @at this column. */
  template <int N>
  struct alignas (N == 2 ? 8 : 16) Columns {
    int offsets[N];
    int phase;
  };

  template <int N>
  __device__ __forceinline__ Columns<N> look_up (int at) const
  {
    using Vector = std::conditional_t<N == 2, int2, int4>;
    Columns<N> columns;

    /* Or the table would be read early, and kept in registers. */
    at = in_register (at);
#pragma unroll
    for (int i = 0; i < N; i += sizeof (Vector) / sizeof (int))
      reinterpret_cast<Vector &> (columns.offsets[i]) =
          reinterpret_cast<Vector &> (table.offsets[at + i]);
    columns.phase = N < 4 ? at % 4 : 0;
    return columns;
  }

  /* Into pairs of halves, which put_constant() must then see if has_constant(). */
  template <int N>
  __device__ __forceinline__ void gather (int row, const Columns<N> &columns, uint32_t *pairs) const
  {
    const auto word = [&] (int i) -> uint32_t {
      return __ldg (
          reinterpret_cast<const Word *> (start_of (row) + uint32_t (max (columns.offsets[i], 0))));
    };

#pragma unroll
    for (int i = 0; i < N; i += 2)
      pairs[i / 2] =
          Chunk<Word, 2>{ word (i) | word (i + 1) << 8 * sizeof (Word) }.codes (planes, 0);
  }

  __device__ __forceinline__ bool has_constant () const
  {
    return planes.border == GCF_BORDER_CONSTANT;
  }

  template <int N>
  __device__ __forceinline__ void put_constant (
      int row, const Columns<N> &columns, uint32_t *pairs) const
  {
#pragma unroll
    for (int i = 0; i < N; i += 2) {
      const float *outside = plane.outside + columns.phase + i % 4;

      pairs[i / 2] = __byte_perm (pairs[i / 2], Halves (outside[0], outside[1]).high,
          ((row | columns.offsets[i]) < 0 ? 0x54 : 0x10) |
              ((row | columns.offsets[i + 1]) < 0 ? 0x7600 : 0x3200));
    }
  }

private:
  __device__ __forceinline__ const uint8_t *start_of (int row) const
  {
    return step_by (plane.in.data, max (row, 0), plane.in.stride);
  }

  const Planes &planes;
  const Plane &plane;
  int first_x;
  Table &table;
};

} // namespace gcf
