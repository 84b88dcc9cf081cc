/* GCF_PATH_SWEEP on packed bytes. Those that are PERIOD apart make a layer, which is a plane to the
 * host. A warp takes a narrow strip of all the layers, so that it loads and stores whole pixels. A
 * fourth byte is only copied. */

#include "lib/cuda/tensor/sweep.cuh"

#include <utility>

using namespace gcf;

namespace
{

/* A lane has RUN words of each layer, in each block of the window and in the results. */
constexpr int WIDTH = 16, ROWS = 16, RUN = 4, MAX_BLOCKS = 1 + 2 * GCF_CUDA_PACKED_REACH / WIDTH;

template <int PERIOD>
struct Layers {
  /* Three are colours, and have the same taps. */
  static constexpr int COUNT = PERIOD == 2 ? 2 : 3, N_TAPS = PERIOD == 2 ? 2 : 1;
  using Pixels = Chunk<uint8_t, RUN * PERIOD>;

  /* The first layer's byte in a pixel. */
  static __device__ __forceinline__ int find_first (const Planes &planes)
  {
    return PERIOD == 4 ? uintptr_t (planes.planes->in.data) % 4 : 0;
  }

  /* Of the pixel at column @x, where the first layer has @words. */
  static __device__ __forceinline__ uint8_t *locate (
      const Planes &planes, const GcfCudaWords &words, int x)
  {
    return words.data + (x * PERIOD - find_first (planes));
  }
};

/* This lane's part of the matrix from a @block of the window to the results. It is one that some
 * lane has among the matrices of the wider strip. */
__device__ __forceinline__ uint4
load_row_taps (const Plane &plane, int block)
{
  const GcfCudaTensorShape &shape = plane.shape;
  const int lane = threadIdx.x % WARP, own_left = round_up (shape.reach_x.before * shape.step, 8);
  const int runs = (WIDTH * block + own_left - shape.band.left) / RUN + lane % 4 - lane / 8;
  const int segment = max (runs, 0) / 8, rest = runs - 8 * segment, apart = rest >> 1;
  const int other = max (-apart, 0) * 8 + (lane & 4) + max (apart, 0);
  const uint4 *matrices = reinterpret_cast<const uint4 *> (row_matrices (plane.prepared));

  if (runs < -3 || segment >= shape.band.n_segments)
    return {};
  return __ldg (matrices + (segment * SWEEP_TURNS + 1 + (rest & 1)) * WARP + other);
}

template <int PERIOD, int BLOCKS>
class RowFilter
{
  using L = Layers<PERIOD>;

public:
  using Columns = Window<uint8_t, WIDTH * BLOCKS, PERIOD>;

  __device__ __forceinline__ RowFilter (const Planes &planes, const Columns *windows, int x)
      : planes (planes), windows (windows), at (threadIdx.x % 4 * RUN),
        location ((x - planes.planes->shape.band.left + at) * PERIOD)
  {
    const Plane &plane = *planes.planes;

#pragma unroll
    for (int block = 0; block < BLOCKS; block++) {
      const int column = x - plane.shape.band.left + block * WIDTH + at;

      outside |= (column < 0 || column >= plane.width) << block;
#pragma unroll
      for (int layer = 0; layer < L::N_TAPS; layer++) {
        taps[layer][block] = load_row_taps (planes.planes[layer], block);
        scales[layer] = __ldg (planes.planes[layer].prepared->row_scales);
      }
    }
  }

  /* Starts to load the lane's part of the 8 rows from @y on. At an EDGE it may be outside. */
  template <bool EDGE = true>
  __device__ __forceinline__ void load (int half, int y)
  {
    const GcfCudaWords &words = planes.planes->in;

    rows[half] = windows->row (y + threadIdx.x % WARP / 4);

    const uint8_t *start =
        step_by (L::locate (planes, words, 0), max (rows[half], 0), words.stride);
#pragma unroll
    for (int block = 0; block < BLOCKS; block++) {
      if (!EDGE || !(outside >> block & 1))
        chunks[half][block].load (start + location + block * WIDTH * PERIOD);
    }
#pragma unroll
    for (int block = 0; EDGE && block < BLOCKS; block++) {
      if (outside >> block & 1)
        gather (start, block, chunks[half][block]);
    }
  }

  /* Filters the 16 rows that were loaded, and starts to load those from @next on. */
  __device__ __forceinline__ void run (RowSums<2> *results, int next)
  {
    /* Without branches between them, the layers' products overlap. */
    if (__any_sync (~0u, outside != 0 || (rows[0] | rows[1]) < 0))
      run<true> (results, next);
    else
      run<false> (results, next);
  }

private:
  template <bool EDGE>
  __device__ __forceinline__ void run (RowSums<2> *results, int next)
  {
#pragma unroll
    for (int half = 0; half < 2; half++) {
#pragma unroll
      for (int layer = 0; layer < L::COUNT; layer++) {
        const float scale = scales[layer % L::N_TAPS];
        float sums[4] = {};

        filter (half, layer, EDGE && windows->has_constant (), sums);
        results[layer].pairs[0][half] = Halves (scale * sums[0], scale * sums[1]).high;
        results[layer].pairs[1][half] = Halves (scale * sums[2], scale * sums[3]).high;
      }
      load<EDGE> (half, next + 8 * half);
    }
  }

  /* The @pixels that stand in a @block which is outside the row at @start. */
  __device__ __forceinline__ void gather (
      const uint8_t *start, int block, typename L::Pixels &pixels) const
  {
    pixels = {};
#pragma unroll
    for (int layer = 0; layer < (PERIOD == 4 ? 1 : L::COUNT); layer++) {
      const auto columns = windows[layer].template look_up<RUN> (at + block * WIDTH);

#pragma unroll
      for (int i = 0; i < RUN; i++) {
        const uint8_t *pixel = start + unsigned (max (columns.offsets[i], 0));

        if (PERIOD == 4)
          pixels.quads[i] = __ldg (reinterpret_cast<const uint32_t *> (pixel));
        else
          pixels.put (i * PERIOD + layer, __ldg (pixel + layer));
      }
    }
  }

  /* The @layer's words of pixels @i and @i + 1, as halves. Two layers share the first step. */
  __device__ __forceinline__ uint32_t pick (
      const typename L::Pixels &pixels, int layer, int i) const
  {
    const uint32_t *quads = pixels.quads + i * PERIOD / 4;
    const int byte = i * PERIOD % 4 + layer / 2 * 2 + L::find_first (planes);
    const uint32_t both = PERIOD == 2
        ? *quads
        : __byte_perm (quads[0], quads[1], 0x1010 + 0x1100 * PERIOD + 0x1111 * byte);

    return to_halves (
        __byte_perm (both, RAISED_BYTES >> 24, layer % 2 ? 0x4341 : 0x4240), GCF_CUDA_MIDDLE_BYTE);
  }

  __device__ __forceinline__ void filter (
      int half, int layer, bool has_constant, float (&sums)[4]) const
  {
    const Columns &window = windows[layer];
    uint32_t pairs[BLOCKS][2];

#pragma unroll
    for (int i = 0; i < 2 * BLOCKS; i++)
      pairs[i / 2][i % 2] = pick (chunks[half][i / 2], layer, i % 2 * 2);
#pragma unroll
    for (int block = 0; has_constant && block < BLOCKS; block++)
      window.put_constant (
          rows[half], window.template look_up<RUN> (at + block * WIDTH), pairs[block]);
#pragma unroll
    for (int block = 0; block < BLOCKS; block++)
      multiply_add (sums, taps[layer % L::N_TAPS][block], pairs[block][0], pairs[block][1]);
  }

  const Planes &planes;
  const Columns *windows; /* of each layer */
  int at;                 /* the lane's column in a block */
  int location;           /* in bytes, of its pixels in the first */
  uint32_t outside = 0;   /* a bit for each block */
  uint4 taps[L::N_TAPS][BLOCKS];
  float scales[L::N_TAPS];
  int rows[2];
  typename L::Pixels chunks[2][BLOCKS];
};

/* Writes a lane's pixels from column @x on, in a row and the one 8 below it. */
template <int PERIOD>
class PixelWriter
{
  using L = Layers<PERIOD>;
  using Values = float[L::COUNT][2][RUN];

public:
  __device__ __forceinline__ PixelWriter (const Planes &planes, int x)
      : planes (planes), x (min (x, planes.planes->width - RUN)), exists (x < planes.planes->width)
  {
#pragma unroll
    for (int layer = 0; layer < L::COUNT; layer++) {
      mixes |= planes.planes[layer].mixes;
      of_sums[layer] = __ldg (&planes.planes[layer % L::N_TAPS].prepared->scale);
    }
  }

  /* Starts to load the originals. */
  __device__ __forceinline__ void load (int y)
  {
    const GcfCudaWords &words = planes.planes->in;

#pragma unroll
    for (int half = 0; half < 2 && (PERIOD == 4 || mixes); half++)
      originals[half].load (step_by (L::locate (planes, words, x),
          min (max (y + 8 * half, 0), planes.planes->height - 1), words.stride));
  }

  /* It spoils the @sums. */
  __device__ __forceinline__ void write (Values &sums, int y, int bottom) const
  {
    for_each ([&] (int layer, const Plane &plane, int half, int i) {
      sums[layer][half][i] =
          fmaf (sums[layer][half][i], of_sums[layer] * plane.scale[i % 2], plane.offset[i % 2]);
    });

    /* Each branch has its own stores, which clamp in the instruction before them. */
    if (!mixes && !planes.dithers)
      return store (sums, y, bottom);
    if (planes.dithers) {
      /* In a register, or the compiler would do without the branch. */
      const int left = in_register (x);

      for_each ([&] (int layer, const Plane &plane, int half, int i) {
        sums[layer][half][i] += plane.dither[i % 2] *
            gcf_dither ((left + i) >> (PERIOD == 2 ? plane.shape.step / 2 : 0),
                (y + 8 * half) * planes.n_fields + plane.field);
      });
    }
    for_each ([&] (int layer, const Plane &plane, int half, int i) {
      const int word = i * PERIOD + layer;
      const uint32_t bits = __byte_perm (originals[half].quads[word / 4], INTEGER_FLOAT_BITS,
          0x7440 + word % 4 + L::find_first (planes));

      sums[layer][half][i] =
          fmaf (from_integer_bits (bits, 0), plane.mix[i % 2], sums[layer][half][i]);
    });
    store (sums, y, bottom);
  }

private:
  template <typename Step>
  __device__ __forceinline__ void for_each (Step step) const
  {
#pragma unroll
    for (int n = 0; n < L::COUNT * 2 * RUN; n++)
      step (n / (2 * RUN), planes.planes[n / (2 * RUN)], n / RUN % 2, n % RUN);
  }

  __device__ __forceinline__ void store (const Values &values, int y, int bottom) const
  {
    const GcfCudaWords &words = planes.planes->out;
    uint32_t codes[2][RUN * PERIOD];

    for_each ([&] (int layer, const Plane &, int half, int i) {
      codes[half][i * PERIOD + layer] = encode<uint8_t> (values[layer][half][i], planes.max_code);
    });
#pragma unroll
    for (int half = 0; half < 2; half++) {
      uint8_t *to = step_by (L::locate (planes, words, x), y + 8 * half, words.stride);

      if (!exists || y + 8 * half >= bottom)
        continue;
      if constexpr (PERIOD == 4)
        *reinterpret_cast<uint4 *> (to) = { join (codes[half], half, 0),
          join (codes[half], half, 1), join (codes[half], half, 2), join (codes[half], half, 3) };
      else
        L::Pixels::store (planes, codes[half], to);
    }
  }

  /* Pixel @i of four bytes, with the original's extra one. */
  __device__ __forceinline__ uint32_t join (const uint32_t *codes, int half, int i) const
  {
    const uint32_t colours =
        __byte_perm (__byte_perm (codes[4 * i], codes[4 * i + 1], 0x40), codes[4 * i + 2], 0x410);

    return __byte_perm (
        colours, originals[half].quads[i], L::find_first (planes) ? 0x2104 : 0x7210);
  }

  const Planes &planes;
  const int x;
  const bool exists;
  bool mixes = false;
  float of_sums[L::COUNT];
  typename L::Pixels originals[2] = {};
};

constexpr int
count_resident_blocks (int period, int blocks)
{
  return blocks == 2 ? 4 : (blocks <= (period == 2 ? 4 : 3) ? 3 : 2);
}

/* Calls @make with each index, for the elements of an array. */
template <typename T, int... I, typename Make>
__device__ __forceinline__ auto
make_each (std::integer_sequence<int, I...>, Make make)
{
  struct {
    T at[sizeof...(I)];
  } all = { { make (I)... } };

  return all;
}

template <int PERIOD, int BLOCKS>
__global__ void
__launch_bounds__ (STRIP_WARPS *WARP, count_resident_blocks (PERIOD, BLOCKS))
    sweep_packed (const __grid_constant__ Planes planes)
{
  using L = Layers<PERIOD>;
  using Rows = RowFilter<PERIOD, BLOCKS>;
  using Columns = typename Rows::Columns;
  using Down = ColumnFilter<BLOCKS, 2>;
  __shared__ typename Columns::Table tables[STRIP_WARPS][L::COUNT];

  const Plane &plane = *planes.planes;
  const Strip<WIDTH> strip (plane, ROWS);

  if (strip.top >= strip.bottom)
    return;

  const int lane = threadIdx.x % WARP, first = strip.top - plane.shape.reach_y.before;
  const uint8_t *own =
      L::locate (planes, plane.in, min (strip.x + lane % 2 * WIDTH / 2, plane.width - 1));
  const auto prefetch = [&] (int y) {
    prefetch_line (step_by (own, min (max (y + lane / 2, 0), plane.height - 1), plane.in.stride));
  };

  for (int i = 0; i < AHEAD; i++)
    prefetch (first + i * ROWS);

  constexpr auto LAYERS = std::make_integer_sequence<int, L::COUNT> ();
  const auto windows = make_each<Columns> (LAYERS, [&] (int layer) {
    return Columns (planes, planes.planes[layer], strip.x, tables[threadIdx.x / WARP][layer]);
  });
  Rows along (planes, windows.at, strip.x);
  along.load (0, first);
  along.load (1, first + 8);

  PixelWriter<PERIOD> writer (planes, strip.x + lane % 4 * RUN);
  auto down =
      make_each<Down> (LAYERS, [&] (int layer) { return Down (planes.planes[layer % L::N_TAPS]); });

#pragma unroll 1
  for (int y = first, top = strip.top - ROWS * (down.at->n_blocks - 1); top < strip.bottom;
       y += ROWS, top += ROWS) {
    RowSums<2> newest[L::COUNT];
    float results[L::COUNT][2][RUN];

    prefetch (y + AHEAD * ROWS);
    writer.load (top + lane / 4);
    along.run (newest, y + ROWS);
#pragma unroll
    for (int layer = 0; layer < L::COUNT; layer++)
      down.at[layer].push (newest[layer]);
    if (top < strip.top)
      continue;
#pragma unroll
    for (int layer = 0; layer < L::COUNT; layer++)
      down.at[layer].run (results[layer]);
    writer.write (results, top + lane / 4, strip.bottom);
  }
}

template <int BLOCKS = 2>
cudaError_t
launch_packed (
    int period, int blocks, Planes *planes, const GcfCudaLimits *limits, cudaStream_t stream)
{
  constexpr decltype (&sweep_packed<2, BLOCKS>) kernels[] = { sweep_packed<2, BLOCKS>,
    sweep_packed<3, BLOCKS>, sweep_packed<4, BLOCKS> };

  if constexpr (BLOCKS < MAX_BLOCKS) {
    if (blocks > BLOCKS)
      return launch_packed<BLOCKS + 1> (period, blocks, planes, limits, stream);
  }
  return launch_strips<WIDTH> (
      kernels[period - 2], planes, ROWS, [] (const GcfCudaTensorShape &) { return 1; },
      count_resident_blocks (period, BLOCKS), limits, stream);
}

} // namespace

cudaError_t
gcf_cuda_launch_packed_sweep (
    GcfCudaPlanes *planes, gint period, const GcfCudaLimits *limits, cudaStream_t stream)
{
  int left = 0, after = 0;

  for (int i = 0; i < planes->n_planes; i++) {
    const GcfCudaTensorShape &shape = planes->planes[i].shape;

    left = MAX (left, shape.band.left);
    after = MAX (after, shape.reach_x.after * shape.step);
  }

  /* The layers share a window, and the first one's strips. */
  for (int i = 0; i < planes->n_planes; i++)
    planes->planes[i].shape.band.left = left;
  planes->n_planes = 1;
  return launch_packed (period,
      MAX (1 + divide_up (left + after, WIDTH), gcf_cuda_column_blocks (&planes->planes->shape)),
      planes, limits, stream);
}
