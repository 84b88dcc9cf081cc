/* How every kernel reads and writes pixels.
 *
 * The general way is sample.h's, out of line because it is long. The quick way, for lanes of plain
 * 8-bit or 16-bit words, is a few instructions that can be unrolled. */
#pragma once

#include "lib/cuda/fft.cuh"
#include "lib/cuda/work.h"

#include <stdint.h>

namespace gcf
{

using Work = GcfCudaWork;
using Lane = GcfCudaLane;

/* A float from 2^23 to 2^24 has an integer in its low bits, so converting is a logical operation
 * and an addition rather than a trip to the slow conversion unit. */
constexpr uint32_t INTEGER_FLOAT_BITS = 0x4b000000;
constexpr float INTEGER_FLOAT = 8388608.0f;

__device__ __forceinline__ float
from_integer_bits (const Work &work, uint32_t bits)
{
  return __uint_as_float (bits) - (INTEGER_FLOAT + work.middle);
}

/* The code for @result is in the low 16 bits. */
__device__ __forceinline__ uint32_t
to_integer_bits (const Work &work, const Lane &lane, float result)
{
  return __float_as_uint (fmaf (__saturatef (fmaf (result, lane.code_scale, lane.code_offset)),
      work.max_code, INTEGER_FLOAT));
}

template <typename Word>
__device__ __forceinline__ float
load_word (const Work &work, const uint8_t *address)
{
  const uint32_t word = __ldg (reinterpret_cast<const Word *> (address));

  return from_integer_bits (
      work, (sizeof (Word) == 1 ? word : word & work.mask) | INTEGER_FLOAT_BITS);
}

template <typename Word>
__device__ __forceinline__ void
store_word (const Work &work, const Lane &lane, uint8_t *address, float result)
{
  const uint32_t bits = to_integer_bits (work, lane, result);

  *reinterpret_cast<Word *> (address) = Word (sizeof (Word) == 1 ? bits : bits << work.shift);
}

/* Copies the extra component, if @lane has one, at @count places @dx and @dy apart. */
template <typename Word>
__device__ __forceinline__ void
copy_extra (const Lane &lane, int x, int y, int dx, int dy, int count)
{
  const GcfCudaWords &extra = lane.extra;

  if (!extra.source)
    return;
#pragma unroll 8
  for (int i = 0; i < count; i++) {
    const int column = (x + i * dx) * extra.step, row = y + i * dy;
    *reinterpret_cast<Word *> (extra.target + (row * extra.target_stride + column)) = __ldg (
        reinterpret_cast<const Word *> (extra.source + (row * extra.source_stride + column)));
  }
}

/* The value to filter at any position. */
static __device__ __noinline__ float
load_anywhere (const Work &work, const Lane &lane, int x, int y)
{
  return fmaf (gcf_channel_load (&work.pixels, &work.pixels.layout.channels[lane.channel], x, y),
      lane.word_scale, lane.word_offset);
}

static __device__ __noinline__ void
store_anyhow (const Work &work, const Lane &lane, int x, int y, float result)
{
  const float value = fmaf (result, lane.unit_scale, lane.unit_offset);

  if (work.to_floats)
    work.floats.data[lane.channel][size_t (y) * work.floats.pitch[lane.channel] + x] = value;
  else
    gcf_channel_store (&work.pixels, &work.pixels.layout.channels[lane.channel], x, y, value);
}

/* gcf_border_index() without branches, for an axis whose taps reach less than its size. */
class Fold
{
public:
  __device__ __forceinline__ Fold (GcfBorder border, int size, GcfSpan reach)
      : size (size), last (size - 1 + reach.after)
  {
    const bool turns = border == GCF_BORDER_REFLECT || border == GCF_BORDER_MIRROR;
    const int mirror = border == GCF_BORDER_MIRROR;

    slope = turns ? -1 : border == GCF_BORDER_WRAP;
    works = slope == 0 || max (reach.before, reach.after) < size;
    if (border == GCF_BORDER_CONSTANT) {
      before = after = -1;
    } else {
      before = turns ? mirror - 1 : slope * size;
      after = turns ? 2 * size - 1 - mirror : (slope ? -size : size - 1);
    }
  }

  /* Positions past the taps' reach feed no result, so any sample will do for them. */
  __device__ __forceinline__ int operator() (int position) const
  {
    position = min (position, last);
    return unsigned (position) < unsigned (size)
        ? position
        : slope * position + (position < 0 ? before : after);
  }

  bool works;

private:
  int size, last, slope, before, after;
};

/* A word by its folded column and row, either of which may stand for the constant. */
template <typename Word>
__device__ __forceinline__ float
load_folded (const Work &work, const Lane &lane, int column, int row)
{
  const GcfCudaWords &words = lane.words;

  return (column | row) < 0
      ? lane.border
      : load_word<Word> (work, words.source + (row * words.source_stride + column * words.step));
}

/* Two runs of N pixels that one thread holds as the real and imaginary parts of N values. A real
 * kernel never mixes the parts, so each complex transform does the work of two. */
struct Runs {
  int x, y;   /* of the first real part */
  int dx, dy; /* from one value to the next; one of them is 0 */
  int apart;  /* columns from a real part to its imaginary part */
};

/* N values of shared memory, @stride apart, that only this thread is using. Registers cannot be
 * indexed, so the loops that are not unrolled work in these. */
struct Slots {
  float2 *first;
  int stride;

  __device__ __forceinline__ float2 &operator[] (int i) const
  {
    return first[i * stride];
  }
};

template <int N>
__device__ __forceinline__ void
read_slots (float2 *values, Slots slots)
{
#pragma unroll
  for (int i = 0; i < N; i++)
    values[i] = slots[i];
}

template <int N>
__device__ __forceinline__ void
write_slots (const float2 *values, Slots slots)
{
#pragma unroll
  for (int i = 0; i < N; i++)
    slots[i] = values[i];
}

template <int N, typename Word>
__device__ __forceinline__ void
load_word_runs (float2 *values, const Work &work, const Lane &lane, Runs runs, const Fold &across,
    const Fold &down)
{
  const GcfCudaWords &words = lane.words;
  const int real = across (runs.x), imaginary = across (runs.x + runs.apart), row = down (runs.y);

  /* Most upright runs meet no edge, and are just two pointers and a stride. */
  if (runs.dx == 0 && (real | imaginary | runs.y) >= 0 &&
      runs.y + (N - 1) * runs.dy < lane.height) {
    const uint8_t *first = words.source + (runs.y * words.source_stride + real * words.step);
    const uint8_t *second = words.source + (runs.y * words.source_stride + imaginary * words.step);
    const int stride = runs.dy * words.source_stride;
#pragma unroll
    for (int i = 0; i < N; i++)
      values[i] = { load_word<Word> (work, first + int64_t (i) * stride),
        load_word<Word> (work, second + int64_t (i) * stride) };
    return;
  }

#pragma unroll
  for (int i = 0; i < N; i++) {
    const int x = runs.x + i * runs.dx, y = runs.dy ? down (runs.y + i * runs.dy) : row;
    values[i] = { load_folded<Word> (work, lane, runs.dx ? across (x) : real, y),
      load_folded<Word> (work, lane, runs.dx ? across (x + runs.apart) : imaginary, y) };
  }
}

/* Loads @runs, wherever they lie. */
template <int N>
__device__ __forceinline__ void
load_runs (float2 *values, const Work &work, const Lane &lane, Runs runs, Slots slots)
{
  const Fold across (work.pixels.layout.border, lane.width, work.reach_x);
  const Fold down (work.pixels.layout.border, lane.height, work.reach_y);
  const int bytes = across.works && down.works ? work.load_bytes : 0;

  if (bytes == 1) {
    load_word_runs<N, uint8_t> (values, work, lane, runs, across, down);
  } else if (bytes == 2) {
    load_word_runs<N, uint16_t> (values, work, lane, runs, across, down);
  } else {
#pragma unroll 1
    for (int i = 0; i < N; i++) {
      const int x = runs.x + i * runs.dx, y = runs.y + i * runs.dy;
      slots[i] = { load_anywhere (work, lane, x, y),
        load_anywhere (work, lane, x + runs.apart, y) };
    }
    read_slots<N> (values, slots);
  }
}

template <int N, typename Word>
__device__ __forceinline__ void
store_word_runs (const float2 *values, const Work &work, const Lane &lane, Runs runs, int n_real,
    int n_imaginary)
{
  const GcfCudaWords &words = lane.words;
  uint8_t *first = words.target + (int64_t (runs.y) * words.target_stride + runs.x * words.step);
  uint8_t *second = first + runs.apart * words.step;
  const int stride = runs.dy * words.target_stride + runs.dx * words.step;

#pragma unroll
  for (int i = 0; i < N; i++) {
    if (i < n_real)
      store_word<Word> (work, lane, first + int64_t (i) * stride, values[i].x);
    if (i < n_imaginary)
      store_word<Word> (work, lane, second + int64_t (i) * stride, values[i].y);
  }
  copy_extra<Word> (lane, runs.x, runs.y, runs.dx, runs.dy, n_real);
  copy_extra<Word> (lane, runs.x + runs.apart, runs.y, runs.dx, runs.dy, n_imaginary);
}

/* How many of a run's first values lie before column @end_x and row @end_y. */
__device__ __forceinline__ int
count_before (Runs runs, int end_x, int end_y)
{
  if (runs.x >= end_x || runs.y >= end_y)
    return 0;
  return runs.dx ? (end_x - runs.x + runs.dx - 1) / runs.dx
                 : (end_y - runs.y + runs.dy - 1) / runs.dy;
}

/* Stores as much of @runs as is inside the lane and, for the real parts, before @end_x and @end_y.
 * The imaginary parts' limit lies runs.apart further right. */
template <int N>
__device__ __forceinline__ void
store_runs (const float2 *values, const Work &work, const Lane &lane, Runs runs, int end_x,
    int end_y, Slots slots)
{
  const int n_real = count_before (runs, min (end_x, lane.width), min (end_y, lane.height));
  const int n_imaginary =
      count_before (runs, min (end_x, lane.width - runs.apart), min (end_y, lane.height));

  if (work.store_bytes == 1) {
    store_word_runs<N, uint8_t> (values, work, lane, runs, n_real, n_imaginary);
  } else if (work.store_bytes == 2) {
    store_word_runs<N, uint16_t> (values, work, lane, runs, n_real, n_imaginary);
  } else {
    write_slots<N> (values, slots);
#pragma unroll 1
    for (int i = 0; i < n_real; i++) {
      const int x = runs.x + i * runs.dx, y = runs.y + i * runs.dy;
      store_anyhow (work, lane, x, y, slots[i].x);
      if (i < n_imaginary)
        store_anyhow (work, lane, x + runs.apart, y, slots[i].y);
    }
  }
}

} // namespace gcf
