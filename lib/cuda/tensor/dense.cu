/* GCF_PATH_TENSOR. One product gives a row of a strip: its 16 blocks of 8 results, each from its
 * window of samples, under one row of taps. So each row of samples is loaded once, and added to all
 * the rows of results that are under way. */

#include "lib/cuda/tensor/strips.cuh"

using namespace gcf;

namespace
{

constexpr int WIDTH = GCF_CUDA_DENSE_STRIP, ROWS = 4; /* at a time */

/* Loading and storing a row takes about as long as this many blocks of its products. */
constexpr int ROW_OVERHEAD = 20;

/* The sizes for which there are registers enough. */
constexpr int SHORT = 9, TALL = 17, SHORT_BLOCKS = 4, TALL_BLOCKS = 3;

/* The samples of a row, as the tensor cores take them. */
struct Operands {
  uint4 head, tail;
};

/* Halves by row, block and pair. */
using Pairs = uint32_t[ROWS][2][2];

/* A lane has samples of two of the product's 16 blocks, and two results of each. The next two
 * classes say which those are. Each loads N samples of both, that are @at a place in their windows,
 * for ROWS rows. */

/* The blocks are half a strip apart. */
template <typename Word, int N>
class TwoBlocks
{
public:
  using Columns = Window<Word, WIDTH + 24>;

  enum {
    APART = WIDTH / 2
  }; /* words between its two pairs of results */

  static __device__ __forceinline__ int find_column (int at)
  {
    return threadIdx.x % WARP / 4 * 8 + at;
  }

  static __device__ __forceinline__ void arrange (float (&)[4])
  {
  }

  __device__ __forceinline__ TwoBlocks (const Columns &window, int at)
      : window (window), column (find_column (at))
  {
#pragma unroll
    for (int i = 0; i < 2; i++) {
      locations[i] = window.template locate<N> (column + i * APART);
      gathers |= window.template must_gather<N> (column + i * APART) << i;
    }
  }

  __device__ __forceinline__ void load (int row, int y)
  {
#pragma unroll
    for (int i = 0; i < 2; i++)
      chunks[row][i] = window.template load<N> (y, locations[i]);
  }

  /* Samples @i and @i + 1 of a @block. */
  __device__ __forceinline__ uint32_t codes (const Planes &planes, int row, int block, int i) const
  {
    return chunks[row][block].codes (planes, i);
  }

  /* Those that were not loaded, or @all. */
  __device__ __forceinline__ void gather (const int *rows, bool all, Pairs &pairs) const
  {
#pragma unroll
    for (int i = 0; i < 2; i++) {
      if (!all && !(gathers >> i & 1))
        continue;

      const auto columns = window.template look_up<N> (column + i * APART);
#pragma unroll
      for (int row = 0; row < ROWS; row++)
        window.gather (rows[row], columns, pairs[row][i]);
#pragma unroll
      for (int row = 0; window.has_constant () && row < ROWS; row++)
        window.put_constant (rows[row], columns, pairs[row][i]);
    }
  }

  uint32_t gathers = 0; /* a bit for each block */

private:
  const Columns &window;
  int column;
  uint32_t locations[2];
  Chunk<Word, N> chunks[ROWS][2];
};

/* With four bytes to a pixel, the blocks are two of the bytes of the same pixels. */
template <typename Word, int N>
class TwoBytes
{
public:
  using Columns = Window<Word, WIDTH + 4 * 24>;

  enum {
    APART = 4
  };

  static __device__ __forceinline__ int find_column (int at)
  {
    return 4 * (threadIdx.x % WARP / 8 * 8 + at) + threadIdx.x % 8 / 4 * 2;
  }

  /* From results by block to neighbours. */
  static __device__ __forceinline__ void arrange (float (&sums)[4])
  {
    const float second = sums[1];

    sums[1] = sums[2];
    sums[2] = second;
  }

  __device__ __forceinline__ TwoBytes (const Columns &window, int at)
      : window (window), column (find_column (at)),
        location (window.template locate<4 * N> (column & -4))
  {
    gathers = window.template must_gather<4 * N> (column & -4);
  }

  __device__ __forceinline__ void load (int row, int y)
  {
    chunks[row] = window.template load<4 * N> (y, location);
  }

  __device__ __forceinline__ uint32_t codes (const Planes &planes, int row, int block, int i) const
  {
    const uint32_t *pixels = chunks[row].quads + i;

    return Chunk<Word, 4>{ __byte_perm (pixels[0], pixels[1], 0x5140 + 0x1111 * (column % 4)) }
        .codes (planes, 2 * block);
  }

  __device__ __forceinline__ void gather (const int *rows, bool all, Pairs &pairs) const
  {
#pragma unroll
    for (int i = 0; i < ROWS * N / 2 && (all || gathers); i++) {
      const int row = i % ROWS, pair = i / ROWS;
      uint32_t pixels[2];

#pragma unroll
      for (int pixel = 0; pixel < 2; pixel++) {
        const auto columns = window.template look_up<2> (column + 4 * (2 * pair + pixel));

        window.gather (rows[row], columns, pixels + pixel);
        if (window.has_constant ())
          window.put_constant (rows[row], columns, pixels + pixel);
      }
      pairs[row][0][pair] = __byte_perm (pixels[0], pixels[1], 0x5410);
      pairs[row][1][pair] = __byte_perm (pixels[0], pixels[1], 0x7632);
    }
  }

  uint32_t gathers;

private:
  const Columns &window;
  int column;
  uint32_t location;
  Chunk<Word, 4 * N> chunks[ROWS];
};

/* A lane's samples of each row: 4 of the window's first 16, and then 4 of the next 16 or 2 of the
 * next 8. */
template <template <typename, int> typename Two, typename Word, int BLOCKS>
class Reader
{
  static constexpr int TAIL = BLOCKS == 3 ? 2 : 4;

public:
  using Head = Two<Word, 4>;

  __device__ __forceinline__ explicit Reader (const typename Head::Columns &window)
      : window (window), head (window, threadIdx.x % 4 * 4),
        tail (window, 16 + threadIdx.x % 4 * TAIL)
  {
  }

  /* Starts to load ROWS rows from @y on. */
  __device__ __forceinline__ void load (int y)
  {
#pragma unroll
    for (int row = 0; row < ROWS; row++)
      rows[row] = y + row;
    if (!window.has_rows (y, ROWS)) {
      const int mine = window.row (y + threadIdx.x % ROWS);

#pragma unroll
      for (int row = 0; row < ROWS; row++)
        rows[row] = __shfl_sync (~0u, mine, row);
    }
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
      head.load (row, rows[row]);
      if (BLOCKS > 2)
        tail.load (row, rows[row]);
    }
  }

  /* Of the rows that were loaded. */
  __device__ __forceinline__ void convert (const Planes &planes, Operands (&operands)[ROWS]) const
  {
    Pairs heads, tails = {};
    int any_row = 0;

#pragma unroll
    for (int row = 0; row < ROWS; row++) {
      any_row |= rows[row];
#pragma unroll
      for (int i = 0; i < 4; i++) {
        heads[row][i / 2][i % 2] = head.codes (planes, row, i / 2, i % 2 * 2);
        if (BLOCKS > 2 && i % 2 * 2 < TAIL)
          tails[row][i / 2][i % 2] = tail.codes (planes, row, i / 2, i % 2 * 2);
      }
    }

    /* A row of the constant has nothing to load. */
    if (any_row < 0 || (head.gathers | (BLOCKS > 2 ? tail.gathers : 0))) {
      head.gather (rows, any_row < 0, heads);
      if (BLOCKS > 2)
        tail.gather (rows, any_row < 0, tails);
    }
#pragma unroll
    for (int row = 0; row < ROWS; row++)
      operands[row] = { to_matrix (heads[row]), to_matrix (tails[row]) };
  }

private:
  static __device__ __forceinline__ uint4 to_matrix (const uint32_t (&pairs)[2][2])
  {
    return { pairs[0][0], pairs[1][0], pairs[0][1], pairs[1][1] };
  }

  const typename Head::Columns &window;
  Head head;
  Two<Word, TAIL> tail;
  int rows[ROWS];
};

/* The rows of results that are under way. Row i still lacks i + 1 rows of taps. */
template <int HEIGHT, int BLOCKS>
class Sums
{
public:
  __device__ __forceinline__ explicit Sums (const Plane &plane)
      : height (in_register (plane.shape.height))
  {
    const uint32_t *matrices = row_matrices (plane.prepared) + threadIdx.x % WARP;

#pragma unroll
    for (int i = 0; i < HEIGHT * BLOCKS; i++) {
      const int row = i / BLOCKS, unit = BLOCKS == 3 && i % BLOCKS == 2 ? 4 : i % BLOCKS;

      taps[row][i % BLOCKS] =
          row < height ? __ldg (matrices + (row * DENSE_UNITS + unit) * WARP) : 0;
    }
  }

  /* Adds ROWS rows of samples, and gives the rows that this finishes. There is code without
   * branches for each odd height. */
  template <int USED = HEIGHT>
  __device__ __forceinline__ void add (const Operands (&operands)[ROWS], float (&finished)[ROWS][4])
  {
    if constexpr (USED > 3) {
      if (height <= USED - 2)
        return add<USED - 2> (operands, finished);
    }
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
      const auto &[head, tail] = operands[row];
      const auto sums = [&] (
                            int i) -> float (&)[4] { return i == 0 ? finished[row] : rows[i - 1]; };
      const float none[4] = {};

      /* Each product also moves its row one place on. */
#pragma unroll
      for (int i = 0; i < USED - 1; i++)
        multiply_add (sums (i), head, taps[i][0], taps[i][1], rows[i]);
      multiply_add (sums (USED - 1), head, taps[USED - 1][0], taps[USED - 1][1], none);
#pragma unroll
      for (int i = 0; i < USED; i++) {
        if constexpr (BLOCKS == 3)
          multiply_add (sums (i), tail.x, tail.y, taps[i][2]);
        else if constexpr (BLOCKS == 4)
          multiply_add (sums (i), tail, taps[i][2], taps[i][3]);
      }
    }
  }

private:
  float rows[HEIGHT - 1][4] = {};
  uint32_t taps[HEIGHT][BLOCKS];
  int height;
};

constexpr int
count_resident_blocks (int height, int blocks)
{
  return height > SHORT ? 2 : (blocks == 2 ? 4 : 3);
}

template <template <typename, int> typename Two, typename Word, int HEIGHT, int BLOCKS>
__global__ void
__launch_bounds__ (STRIP_WARPS *WARP, count_resident_blocks (HEIGHT, BLOCKS))
    filter_dense (const __grid_constant__ Planes planes)
{
  using Samples = Reader<Two, Word, BLOCKS>;
  using Head = typename Samples::Head;
  __shared__ typename Head::Columns::Table tables[STRIP_WARPS];

  const Plane &plane = find_plane (planes, blockIdx.x);
  const Strip<WIDTH> strip (plane, ROWS);

  if (strip.top >= strip.bottom)
    return;

  const int after = plane.shape.reach_y.after,
            x = strip.x + Head::find_column (threadIdx.x % 4 * 2);
  const int first = strip.top - divide_up (plane.shape.height - 1, ROWS) * ROWS;
  const auto prefetch = [&] (int y) {
    prefetch_rows<Word, WIDTH, ROWS> (plane, strip.x, y + after);
  };

  for (int i = 0; i < AHEAD; i++)
    prefetch (first + i * ROWS);

  const typename Head::Columns window (planes, plane, strip.x, tables[threadIdx.x / WARP]);
  Samples reader (window);

  reader.load (first + after);

  const Writer<Word, 2> writer (planes, plane, x);
  Sums<HEIGHT, BLOCKS> sums (plane);

  /* Rows of results from y on are finished by the samples from y + after on. */
#pragma unroll 1
  for (int y = first; y < strip.bottom; y += ROWS) {
    Operands operands[ROWS];
    float finished[ROWS][4];

    reader.convert (planes, operands);
    reader.load (y + after + ROWS);
    prefetch (y + AHEAD * ROWS);
    sums.add (operands, finished);
    if (y < strip.top)
      continue;
#pragma unroll
    for (int row = 0; row < ROWS; row++)
      Head::arrange (finished[row]);
    if (writer.is_whole (Head::APART) && y + ROWS <= strip.bottom) {
      writer.template write_whole<ROWS, 1, 2, Head::APART> (finished[0], y);
      continue;
    }
#pragma unroll
    for (int i = 0; i < 2 * ROWS; i++) {
      if (y + i / 2 < strip.bottom)
        writer.write (finished[i / 2] + i % 2 * 2, y + i / 2, i % 2 * Head::APART);
    }
  }
}

template <int HEIGHT, int BLOCKS>
cudaError_t
launch_dense (Planes *planes, const GcfCudaLimits *limits, cudaStream_t stream)
{
  const auto of_bytes = planes->planes->shape.step == 4
      ? filter_dense<TwoBytes, uint8_t, HEIGHT, BLOCKS>
      : filter_dense<TwoBlocks, uint8_t, HEIGHT, BLOCKS>;

  return launch_strips<WIDTH> (
      planes->loads == GCF_CUDA_BYTES ? of_bytes
                                      : filter_dense<TwoBlocks, uint16_t, HEIGHT, BLOCKS>,
      planes, ROWS,
      [] (const GcfCudaTensorShape &shape) { return ROW_OVERHEAD + BLOCKS * shape.height; },
      count_resident_blocks (HEIGHT, BLOCKS), limits, stream);
}

} // namespace

gboolean
gcf_cuda_tensor_dense_takes (const GcfCudaTensorShape *shape)
{
  return shape->height <= TALL &&
      shape->band.segment_blocks <= (shape->height <= SHORT ? SHORT_BLOCKS : TALL_BLOCKS);
}

cudaError_t
gcf_cuda_launch_tensor_dense (
    GcfCudaPlanes *planes, const GcfCudaLimits *limits, cudaStream_t stream)
{
  int height = 0, blocks = 0;

  for (int i = 0; i < planes->n_planes; i++) {
    height = MAX (height, planes->planes[i].shape.height);
    blocks = MAX (blocks, planes->planes[i].shape.band.segment_blocks);
  }
  if (height > SHORT)
    return launch_dense<TALL, TALL_BLOCKS> (planes, limits, stream);
  if (blocks == 2)
    return launch_dense<SHORT, 2> (planes, limits, stream);
  return blocks == 3 ? launch_dense<SHORT, 3> (planes, limits, stream)
                     : launch_dense<SHORT, SHORT_BLOCKS> (planes, limits, stream);
}
