/* Products along the rows: the first half of GCF_PATH_LOW_RANK. */

#include "lib/cuda/tensor/staging.cuh"

using namespace gcf;

namespace
{

/* 16 rows of 16 halves. Each lane gives the address of half a row. */
__device__ __forceinline__ uint4
load_matrix (const __half *row)
{
  uint4 matrix = {};

#if __CUDA_ARCH__ >= 800
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(matrix.x), "=r"(matrix.y), "=r"(matrix.z), "=r"(matrix.w)
               : "r"(uint32_t (__cvta_generic_to_shared (row))));
#endif
  return matrix;
}

__device__ __forceinline__ uint32_t
transpose (uint32_t matrix)
{
  GCF_FROM_AMPERE ("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(matrix));
  return matrix;
}

/* A segment of BLOCKS blocks, and the samples under it for a whole patch. */
template <int BLOCKS>
struct Segment {
  static constexpr int PAIRS = (PATCH_BLOCKS + BLOCKS) / 2;

  uint4 samples[PAIRS];

  __device__ __forceinline__ explicit Segment (const __half *row)
  {
#pragma unroll
    for (int pair = 0; pair < PAIRS; pair++)
      samples[pair] = load_matrix (row + 16 * pair);
  }

  /* A block of results takes a pair of blocks at once where both are under its window. */
  __device__ __forceinline__ void add_to (Patch &patch, const uint32_t *matrices) const
  {
    uint32_t taps[BLOCKS];

#pragma unroll
    for (int i = 0; i < BLOCKS; i++)
      taps[i] = __ldg (matrices + 2 * WARP * i);
#pragma unroll
    for (int step = 0; step <= BLOCKS / 2; step++) {
#pragma unroll
      for (int block = 0; block < PATCH_BLOCKS; block++) {
        const int pair = block / 2 + step, first = 2 * pair - block;

        if (first < 0)
          multiply_add (patch.sums[block], samples[pair].z, samples[pair].w, taps[0]);
        else if (first + 1 < BLOCKS)
          multiply_add (patch.sums[block], samples[pair], taps[first], taps[first + 1]);
        else if (first < BLOCKS)
          multiply_add (patch.sums[block], samples[pair].x, samples[pair].y, taps[first]);
      }
    }
  }
};

/* Tensor cores truncate as they add. So the split products are summed by themselves, smallest
 * first, and only then rounded into the total. */
template <int BLOCKS, bool SPLIT>
__device__ __forceinline__ void
add_segment (Patch &patch, const __half *row, int to_low, const uint32_t *matrices)
{
  if constexpr (SPLIT) {
    Patch part;

    Segment<BLOCKS> (row + to_low).add_to (part, matrices);

    const Segment<BLOCKS> high (row);
    high.add_to (part, matrices + WARP);
    high.add_to (part, matrices);
#pragma unroll
    for (int i = 0; i < 4 * PATCH_BLOCKS; i++)
      patch.sums[i / 4][i % 4] += part.sums[i / 4][i % 4];
  } else {
    Segment<BLOCKS> (row).add_to (patch, matrices);
  }
}

template <bool SPLIT, int BLOCKS = GCF_CUDA_MIN_SEGMENT>
__device__ __forceinline__ void
add_band (Patch &patch, const Tile &tile, const GcfCudaBand &band, const __half *row,
    const uint32_t *matrices)
{
  if constexpr (BLOCKS < GCF_CUDA_MAX_SEGMENT) {
    if (band.segment_blocks != BLOCKS)
      return add_band<SPLIT, BLOCKS + 1> (patch, tile, band, row, matrices);
  }

  const int n_segments = band.n_segments;
#pragma unroll 1
  for (int segment = 0; segment < n_segments; segment++) {
    add_segment<BLOCKS, SPLIT> (
        patch, row + 8 * BLOCKS * segment, tile.size (), matrices + 2 * WARP * BLOCKS * segment);
  }
}

template <bool SPLIT>
__device__ __forceinline__ void
write_between (const Patch &patch, float scale, uint4 *to)
{
#pragma unroll
  for (int vector = 0; vector < 4; vector++) {
    Halves pairs[4];

#pragma unroll
    for (int i = 0; i < 4; i++) {
      const float *sums = patch.sums[2 * vector + i / 2] + i % 2 * 2;

      pairs[i] = Halves (scale * sums[0], scale * sums[1]);
    }
    to[vector * WARP] = { transpose (pairs[0].high), transpose (pairs[1].high),
      transpose (pairs[2].high), transpose (pairs[3].high) };
    if (SPLIT)
      to[(4 + vector) * WARP] = { transpose (pairs[0].low), transpose (pairs[1].low),
        transpose (pairs[2].low), transpose (pairs[3].low) };
  }
}

/* Few blocks fit a multiprocessor, so memory would idle while they multiply. Each asks for the tile
 * of one that starts as it ends. */
__device__ __forceinline__ void
prefetch_tile (const Plane &plane, int index)
{
  constexpr int THREADS_A_ROW = TILE_THREADS / Tile::ROWS;
  const int across = divide_up (plane.width, Tile::WIDTH), word = plane.in.step / plane.shape.step;
  const int x = index % across * Tile::WIDTH, end = min (x + Tile::WIDTH, plane.width) * word;
  const int y =
      index / across * Tile::ROWS - plane.shape.reach_y.before + threadIdx.x / THREADS_A_ROW;

  for (int at = x * word + threadIdx.x % THREADS_A_ROW * LINE_BYTES;
       y >= 0 && y < plane.height && at < end; at += THREADS_A_ROW * LINE_BYTES)
    prefetch_line (word_at (plane.in, 0, y) + at);
}

constexpr int
count_resident_blocks (bool split)
{
  return split ? 2 : 3;
}

template <bool SPLIT>
__global__ void
__launch_bounds__ (TILE_THREADS, count_resident_blocks (SPLIT))
    filter_rows (const __grid_constant__ Planes planes, int n_resident)
{
  extern __shared__ uint4 shared[];
  __shared__ int rows[Tile::ROWS];

  const Plane &plane = find_plane (planes, blockIdx.x);
  const GcfCudaTensorShape &shape = plane.shape;
  const Tile tile (shape.band);
  const int across = divide_up (plane.width, Tile::WIDTH), index = blockIdx.x - plane.first_block;
  const int tile_x = index % across * Tile::WIDTH, tile_y = index / across * Tile::ROWS;
  __half *staged = reinterpret_cast<__half *> (shared);

  let_next_start ();
  if (threadIdx.x < Tile::ROWS)
    rows[threadIdx.x] = gcf_border_index (
        planes.border, tile_y - shape.reach_y.before + int (threadIdx.x), plane.height);
  __syncthreads ();
  with_word (planes.loads, [&] (auto word) {
    if constexpr (SPLIT || sizeof word < 4)
      Stager<decltype (word), SPLIT> (
          planes, plane, tile, tile_x - shape.band.left - tile.skew, rows, staged)
          .run ();
  });
  prefetch_tile (plane, index + n_resident);
  __syncthreads ();

  constexpr int ACROSS = Tile::WIDTH / PATCH_WIDTH;
  const int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
  const int left = warp % ACROSS * PATCH_WIDTH, top = warp / ACROSS * PATCH_HEIGHT;
  const int x = tile_x + left, y = tile_y + top;
  const __half *row =
      staged + (top + lane % 16) * tile.pitch + left + 2 * tile.skew + lane / 16 * 8;
  const uint32_t *matrices = row_matrices (plane.prepared) + lane;
  const Between between (plane, SPLIT);

  for (int term = 0; x < plane.width && term < shape.rank; term++) {
    const float scale = __ldg (&plane.prepared->row_scales[term]);
    Patch patch;

    add_band<SPLIT> (patch, tile, shape.band, row,
        matrices + 2 * WARP * term * shape.band.n_segments * shape.band.segment_blocks);
    write_between<SPLIT> (
        patch, scale, static_cast<uint4 *> (plane.between) + between.index (term, y, x) + lane);
  }
}

size_t
count_dynamic_bytes (const GcfCudaTensorShape &shape, bool split)
{
  return sizeof (__half) * Tile (shape.band).size () * (split ? 2 : 1);
}

} // namespace

gsize
gcf_cuda_tensor_shared_bytes (const GcfCudaTensorShape *shape, gboolean split)
{
  if (Tile (shape->band).n_chunks > TILE_THREADS)
    return G_MAXSIZE;
  return sizeof (int) * Tile::ROWS + count_dynamic_bytes (*shape, split);
}

cudaError_t
gcf_cuda_launch_tensor_rows (
    GcfCudaPlanes *planes, const GcfCudaLimits *limits, cudaStream_t stream)
{
  const bool split = planes->split;
  size_t shared_bytes = 0;
  int n_blocks = 0;

  for (Plane *plane = planes->planes; plane < planes->planes + planes->n_planes; plane++) {
    plane->first_block = n_blocks;
    n_blocks += divide_up (plane->width, Tile::WIDTH) *
        divide_up (Between (*plane, split).down * PATCH_HEIGHT, Tile::ROWS);
    shared_bytes = MAX (shared_bytes, count_dynamic_bytes (plane->shape, split));
  }

  /* Another engine of this context would otherwise lower the kernel's limit on shared memory
   * between its being set and the launch. */
  static GMutex lock;
  g_mutex_lock (&lock);
  const cudaError_t result =
      launch (split ? filter_rows<true> : filter_rows<false>, n_blocks, TILE_THREADS, shared_bytes,
          stream, *planes, count_resident_blocks (split) * limits->n_multiprocessors);
  g_mutex_unlock (&lock);
  return result;
}
