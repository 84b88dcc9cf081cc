/* GCF_PATH_SWEEP. A warp filters 16 rows of its strip along their length. Those sums come out as
 * the operand that the products down the columns want, so they stay in registers for as long as the
 * column of taps needs them. */

#include "lib/cuda/tensor/sweep.cuh"

using namespace gcf;

namespace
{

/* A lane has 8 words of each segment, and of the results, in two rows that are 8 apart. */
constexpr int WIDTH = GCF_CUDA_SWEEP_STRIP, ROWS = 16, MAX_SEGMENTS = 5;

template <typename Word, int SEGMENTS>
class RowFilter
{
public:
  using Columns = Window<Word, WIDTH * SEGMENTS>;

  __device__ __forceinline__ RowFilter (const Plane &plane, const Columns &window)
      : window (window), at (threadIdx.x % 4 * 8), scale (__ldg (plane.prepared->row_scales))
  {
    const uint4 *matrices =
        reinterpret_cast<const uint4 *> (row_matrices (plane.prepared)) + threadIdx.x % WARP;

#pragma unroll
    for (int segment = 0; segment < SEGMENTS; segment++) {
      const bool used = segment < plane.shape.band.n_segments;

      locations[segment] = window.template locate<8> (at + (used ? segment * WIDTH : 0));
      gathers |= (used && window.template must_gather<8> (at + segment * WIDTH)) << segment;
#pragma unroll
      for (int turn = 0; turn < SWEEP_TURNS; turn++)
        taps[segment][turn] =
            used ? __ldg (matrices + (segment * SWEEP_TURNS + turn) * WARP) : uint4{};
    }
  }

  /* Starts to load the lane's part of the 8 rows from @y on. */
  __device__ __forceinline__ void load (int half, int y)
  {
    rows[half] = window.row (y + threadIdx.x % WARP / 4);
#pragma unroll
    for (int segment = 0; segment < SEGMENTS; segment++)
      chunks[half][segment] = window.template load<8> (rows[half], locations[segment]);
  }

  /* Filters the 16 rows that were loaded, and starts to load those from @next on. */
  __device__ __forceinline__ RowSums<4> run (const Planes &planes, int next)
  {
    RowSums<4> result;

#pragma unroll
    for (int half = 0; half < 2; half++) {
      float sums[2][4] = {};

      filter (planes, rows[half], chunks[half], sums);
      load (half, next + 8 * half);
#pragma unroll
      for (int pair = 0; pair < 4; pair++) {
        const float *two = sums[pair / 2] + pair % 2 * 2;

        result.pairs[pair][half] = Halves (scale * two[0], scale * two[1]).high;
      }
    }
    return result;
  }

private:
  /* One product takes either half of each lane's words to either half of each lane's results. Its
   * matrix depends only on which way that turns. */
  __device__ __forceinline__ void filter (
      const Planes &planes, int row, const Chunk<Word, 8> *chunks, float (&sums)[2][4]) const
  {
    const uint32_t wanted = row < 0 ? ~0u : gathers;
    uint32_t pairs[SEGMENTS][4];

#pragma unroll
    for (int i = 0; i < 4 * SEGMENTS; i++)
      pairs[i / 4][i % 4] = chunks[i / 4].codes (planes, i % 4 * 2);
    if (wanted) {
#pragma unroll
      for (int segment = 0; segment < SEGMENTS; segment++) {
        if (!(wanted >> segment & 1))
          continue;

        const auto columns = window.template look_up<8> (at + segment * WIDTH);
        window.gather (row, columns, pairs[segment]);
        if (window.has_constant ())
          window.put_constant (row, columns, pairs[segment]);
      }
    }
#pragma unroll
    for (int i = 0; i < 4 * SEGMENTS; i++) {
      const int segment = i / 4, from = i / 2 % 2, to = i % 2;

      multiply_add (sums[to], taps[segment][1 + from - to], pairs[segment][2 * from],
          pairs[segment][2 * from + 1]);
    }
  }

  const Columns &window;
  int at; /* the lane's column in a segment */
  float scale;
  uint32_t locations[SEGMENTS];
  uint32_t gathers = 0; /* a bit for each segment */
  uint4 taps[SEGMENTS][SWEEP_TURNS];
  int rows[2];
  Chunk<Word, 8> chunks[2][SEGMENTS];
};

/* A kernel with so many segments has registers for a square window. */
constexpr __host__ __device__ int
count_column_blocks (int segments)
{
  return 2 * segments - 1;
}

constexpr int
count_resident_blocks (int segments)
{
  return segments == 2 ? 4 : (segments == 3 ? 3 : 2);
}

template <typename Word, int SEGMENTS>
__global__ void
__launch_bounds__ (STRIP_WARPS *WARP, count_resident_blocks (SEGMENTS))
    sweep (const __grid_constant__ Planes planes)
{
  using Rows = RowFilter<Word, SEGMENTS>;
  __shared__ typename Rows::Columns::Table tables[STRIP_WARPS];

  const Plane &plane = find_plane (planes, blockIdx.x);
  const Strip<WIDTH> strip (plane, ROWS);

  if (strip.top >= strip.bottom)
    return;

  const int lane = threadIdx.x % WARP, x = strip.x + lane % 4 * 8;
  const int first = strip.top - plane.shape.reach_y.before;
  const auto prefetch = [&] (int y) { prefetch_rows<Word, WIDTH, ROWS> (plane, strip.x, y); };

  for (int i = 0; i < AHEAD; i++)
    prefetch (first + i * ROWS);

  const typename Rows::Columns window (planes, plane, strip.x, tables[threadIdx.x / WARP]);
  Rows along (plane, window);
  along.load (0, first);
  along.load (1, first + 8);

  const Writer<Word, 8> writer (planes, plane, x);
  ColumnFilter<count_column_blocks (SEGMENTS), 4> down (plane);

#pragma unroll 1
  for (int y = first, top = strip.top - ROWS * (down.n_blocks - 1); top < strip.bottom;
       y += ROWS, top += ROWS) {
    float results[2][8];

    prefetch (y + AHEAD * ROWS);
    down.push (along.run (planes, y + ROWS));
    if (top < strip.top)
      continue;
    down.run (results);

    const int row = top + lane / 4;
    if (writer.is_whole () && row + 8 < strip.bottom) {
      writer.template write_whole<2, 8> (results[0], row);
      continue;
    }
#pragma unroll
    for (int half = 0; half < 2; half++) {
      if (row + 8 * half < strip.bottom)
        writer.write (results[half], row + 8 * half);
    }
  }
}

int
count_segments (const GcfCudaTensorShape &shape)
{
  return MAX (shape.band.n_segments, gcf_cuda_column_blocks (&shape) / 2 + 1);
}

template <int SEGMENTS = 2>
cudaError_t
launch_sweep (int segments, Planes *planes, const GcfCudaLimits *limits, cudaStream_t stream)
{
  if constexpr (SEGMENTS < MAX_SEGMENTS) {
    if (segments > SEGMENTS)
      return launch_sweep<SEGMENTS + 1> (segments, planes, limits, stream);
  }
  return launch_strips<WIDTH> (
      planes->loads == GCF_CUDA_BYTES ? sweep<uint8_t, SEGMENTS> : sweep<uint16_t, SEGMENTS>,
      planes, ROWS, [] (const GcfCudaTensorShape &) { return 1; }, count_resident_blocks (SEGMENTS),
      limits, stream);
}

} // namespace

gboolean
gcf_cuda_tensor_sweep_takes (const GcfCudaTensorShape *shape)
{
  return count_segments (*shape) <= MAX_SEGMENTS;
}

cudaError_t
gcf_cuda_launch_tensor_sweep (
    GcfCudaPlanes *planes, const GcfCudaLimits *limits, cudaStream_t stream)
{
  int segments = 0;

  for (int i = 0; i < planes->n_planes; i++)
    segments = MAX (segments, count_segments (planes->planes[i].shape));
  return launch_sweep (segments, planes, limits, stream);
}
