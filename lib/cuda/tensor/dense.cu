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

/* A lane's samples of each row: for its two blocks of results, 4 of the window's first 16 words,
 * and then 4 of the next 16 or 2 of the next 8. */
template <typename Word, int BLOCKS>
class Reader
{
  static constexpr int TAIL = BLOCKS == 3 ? 2 : 4;

public:
  using Columns = Window<Word, WIDTH + 24>;

  __device__ __forceinline__ explicit Reader (const Columns &window)
      : window (window), head (threadIdx.x % WARP / 4 * 8 + threadIdx.x % 4 * 4),
        tail (threadIdx.x % WARP / 4 * 8 + 16 + threadIdx.x % 4 * TAIL)
  {
#pragma unroll
    for (int i = 0; i < 2; i++) {
      head_locations[i] = window.template locate<4> (head + i * WIDTH / 2);
      tail_locations[i] = BLOCKS > 2 ? window.template locate<TAIL> (tail + i * WIDTH / 2) : 0;
      gathers |= window.template must_gather<4> (head + i * WIDTH / 2) << i |
          (BLOCKS > 2 && window.template must_gather<TAIL> (tail + i * WIDTH / 2)) << (2 + i);
    }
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
#pragma unroll
      for (int i = 0; i < 2; i++) {
        heads[row][i] = window.template load<4> (rows[row], head_locations[i]);
        if (BLOCKS > 2)
          tails[row][i] = window.template load<TAIL> (rows[row], tail_locations[i]);
      }
    }
  }

  /* Of the rows that were loaded. */
  __device__ __forceinline__ void convert (const Planes &planes, Operands (&operands)[ROWS]) const
  {
    uint32_t head_pairs[ROWS][2][2], tail_pairs[ROWS][2][2] = {};
    int any_row = 0;

#pragma unroll
    for (int row = 0; row < ROWS; row++) {
      any_row |= rows[row];
#pragma unroll
      for (int i = 0; i < 4; i++) {
        head_pairs[row][i / 2][i % 2] = heads[row][i / 2].codes (planes, i % 2 * 2);
        if (BLOCKS > 2 && i % 2 * 2 < TAIL)
          tail_pairs[row][i / 2][i % 2] = tails[row][i / 2].codes (planes, i % 2 * 2);
      }
    }

    /* A row of the constant has nothing to load. */
    if (const uint32_t wanted = any_row < 0 ? ~0u : gathers) {
#pragma unroll
      for (int i = 0; i < 2; i++) {
        if (wanted >> i & 1)
          gather<4> (head + i * WIDTH / 2, head_pairs, i);
        if (BLOCKS > 2 && wanted >> (2 + i) & 1)
          gather<TAIL> (tail + i * WIDTH / 2, tail_pairs, i);
      }
    }
#pragma unroll
    for (int row = 0; row < ROWS; row++)
      operands[row] = { to_matrix (head_pairs[row]), to_matrix (tail_pairs[row]) };
  }

private:
  template <int N>
  __device__ __forceinline__ void gather (int at, uint32_t (&pairs)[ROWS][2][2], int block) const
  {
    const auto columns = window.template look_up<N> (at);

#pragma unroll
    for (int row = 0; row < ROWS; row++)
      window.gather (rows[row], columns, pairs[row][block]);
#pragma unroll
    for (int row = 0; window.has_constant () && row < ROWS; row++)
      window.put_constant (rows[row], columns, pairs[row][block]);
  }

  static __device__ __forceinline__ uint4 to_matrix (const uint32_t (&pairs)[2][2])
  {
    return { pairs[0][0], pairs[1][0], pairs[0][1], pairs[1][1] };
  }

  const Columns &window;
  int head, tail; /* columns in the window */
  uint32_t head_locations[2], tail_locations[2];
  uint32_t gathers = 0; /* a bit for each head, and then for each tail */

  int rows[ROWS];
  Chunk<Word, 4> heads[ROWS][2];
  Chunk<Word, TAIL> tails[ROWS][2];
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

template <typename Word, int HEIGHT, int BLOCKS>
__global__ void
__launch_bounds__ (STRIP_WARPS *WARP, count_resident_blocks (HEIGHT, BLOCKS))
    filter_dense (const __grid_constant__ Planes planes)
{
  using Samples = Reader<Word, BLOCKS>;
  __shared__ typename Samples::Columns::Table tables[STRIP_WARPS];

  const Plane &plane = find_plane (planes, blockIdx.x);
  const Strip<WIDTH> strip (plane, ROWS);

  if (strip.top >= strip.bottom)
    return;

  const int after = plane.shape.reach_y.after, x = strip.x + threadIdx.x % WARP * 2;
  const int first = strip.top - divide_up (plane.shape.height - 1, ROWS) * ROWS;
  const auto prefetch = [&] (int y) {
    prefetch_rows<Word, WIDTH, ROWS> (plane, strip.x, y + after);
  };

  for (int i = 0; i < AHEAD; i++)
    prefetch (first + i * ROWS);

  const typename Samples::Columns window (planes, plane, strip.x, tables[threadIdx.x / WARP]);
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
    if (writer.is_whole (WIDTH / 2) && y + ROWS <= strip.bottom) {
      writer.template write_whole<ROWS, 1, 2, WIDTH / 2> (finished[0], y);
      continue;
    }
#pragma unroll
    for (int i = 0; i < 2 * ROWS; i++) {
      if (y + i / 2 < strip.bottom)
        writer.write (finished[i / 2] + i % 2 * 2, y + i / 2, i % 2 * WIDTH / 2);
    }
  }
}

template <int HEIGHT, int BLOCKS>
cudaError_t
launch_dense (Planes *planes, const GcfCudaLimits *limits, cudaStream_t stream)
{
  return launch_strips<WIDTH> (
      planes->loads == GCF_CUDA_BYTES ? filter_dense<uint8_t, HEIGHT, BLOCKS>
                                      : filter_dense<uint16_t, HEIGHT, BLOCKS>,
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
