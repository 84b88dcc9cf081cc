/* How the tensor kernels load words as halves, and store their results. */
#pragma once

#include "lib/cuda/pixels/chunk.cuh"
#include "lib/cuda/tensor/tensor.cuh"
#include "lib/pixel/colour.h"

namespace gcf
{

/* From a word's value to what the tensor cores are given. */
template <typename Word>
__device__ __forceinline__ float
to_staged (const Planes &planes, float loaded)
{
  return sizeof (Word) == 1 ? loaded - GCF_CUDA_MIDDLE_BYTE : loaded * planes.staging_scale;
}

/* The word of a row that stands at @x, however far outside that is; negative for the constant. */
__device__ __forceinline__ int
fold_column (const Planes &planes, const Plane &plane, int x)
{
  if (unsigned (x) < unsigned (plane.width))
    return x;

  const int step = plane.shape.step, pixel = (x < 0 ? x - step + 1 : x) / step;

  return x + (gcf_border_index (planes.border, pixel, plane.width / step) - pixel) * step;
}

/* Writes a lane's results, N at a time, at columns that are @x plus a multiple of 4. */
template <typename Word, int N>
class Writer
{
  using Words = Chunk<Word, N>;
  static constexpr int PERIOD = N < 4 ? N : 4;

public:
  __device__ __forceinline__ Writer (const Planes &planes, const Plane &plane, int x)
      : planes (planes), plane (plane), phase (N < 4 ? x % 4 : 0),
        n_whole (in_register (Words::suits (plane.out) && Words::suits (plane.original)
                ? plane.width / N * N - x
                : 0)),
        x (x)
  {
    const float of_sums = __ldg (&plane.prepared->scale);

#pragma unroll
    for (int i = 0; i < PERIOD; i++) {
      scale[i] = of_sums * plane.scale[phase + i];
      offset[i] = in_register (plane.offset[phase + i]);
    }
  }

  /* Whether write_whole() will do for chunks up to @past columns after the first. */
  __device__ __forceinline__ bool is_whole (int past = 0) const
  {
    return past < n_whole && !planes.dithers;
  }

  /* A chunk in each of ROWS rows that are DY apart, from @y on, and the same COUNT times across,
   * DX apart. @sums has them row by row. */
  template <int ROWS, int DY, int COUNT = 1, int DX = 0>
  __device__ __forceinline__ void write_whole (const float *sums, int y) const
  {
    const auto at = [] (uint8_t *first, int stride, int i) {
      return first + i / COUNT * DY * int64_t (stride) + i % COUNT * DX * sizeof (Word);
    };
    uint8_t *to = Words::address (plane.out, x, y);
    float values[ROWS * COUNT][N];

#pragma unroll
    for (int i = 0; i < ROWS * COUNT * N; i++)
      values[i / N][i % N] = fmaf (sums[i], scale[i % PERIOD], offset[i % PERIOD]);

    const auto store = [&] {
#pragma unroll
      for (int i = 0; i < ROWS * COUNT; i++) {
        uint32_t codes[N];

#pragma unroll
        for (int word = 0; word < N; word++)
          codes[word] = encode<Word> (values[i][word], planes.max_code);
        Words::store (planes, codes, at (to, plane.out.stride, i));
      }
    };

    /* Each branch has its own stores, which clamp in the instruction before them. */
    if (!plane.mixes)
      return store ();
#pragma unroll
    for (int i = 0; i < ROWS * COUNT; i++)
      add_original (
          values[i], at (Words::address (plane.original, x, y), plane.original.stride, i), true, N);
    store ();
  }

  /* The chunk that is @past columns after the first, in row @y, which must be in the plane. */
  __device__ __forceinline__ void write (const float *sums, int y, int past = 0) const
  {
    /* Or all that follows from it would be worked out early, and kept in registers. */
    const int at = in_register (x + past), count = plane.width - at;
    uint8_t *to = Words::address (plane.out, at, y);
    float values[N];
    uint32_t codes[N];

    if (count <= 0)
      return;
#pragma unroll
    for (int i = 0; i < N; i++)
      values[i] = fmaf (sums[i], scale[i % PERIOD], offset[i % PERIOD]);
    if (plane.mixes)
      add_original (values, Words::address (plane.original, at, y), past < n_whole, count);
    if (sizeof (Word) < 4 && planes.dithers)
      add_dither (values, at, y);
#pragma unroll
    for (int i = 0; i < N; i++)
      codes[i] = encode<Word> (values[i], planes.max_code);
    if (past < n_whole)
      return Words::store (planes, codes, to);
#pragma unroll
    for (int i = 0; i < N; i++)
      store_word<Word> (
          to, i, sizeof (Word), i < count, codes[i] << (sizeof (Word) == 2 ? planes.shift : 0));
  }

private:
  __device__ __forceinline__ void add_original (
      float *values, const uint8_t *from, bool whole, int count) const
  {
    if (whole) {
      Words chunk;

      chunk.load (from);
#pragma unroll
      for (int i = 0; i < N; i++)
        values[i] = fmaf (chunk.value (planes, i), plane.mix[phase + i % 4], values[i]);
      return;
    }
#pragma unroll
    for (int i = 0; i < N; i++)
      values[i] =
          fmaf (word_to_float<Word> (planes, fetch_word<Word> (from, i, sizeof (Word), i < count)),
              plane.mix[phase + i % 4], values[i]);
  }

  __device__ __forceinline__ void add_dither (float *values, int at, int y) const
  {
    /* Dividing by the step, for the few words after which the pattern repeats. */
    const int step = plane.shape.step, by_step = step == 3 ? 86 : 256 >> step / 2;
    const int first = step == 3 ? at % 24 : at & (8 * step - 1);

#pragma unroll
    for (int i = 0; i < N; i++)
      values[i] = fmaf (gcf_dither ((first + i) * by_step >> 8, y * planes.n_fields + plane.field),
          plane.dither[phase + i % 4], values[i]);
  }

  const Planes &planes;
  const Plane &plane;
  int phase;   /* of the arrays that go by column */
  int n_whole; /* columns from x on that go as vectors */
  int x;
  float scale[PERIOD], offset[PERIOD];
};

} // namespace gcf
