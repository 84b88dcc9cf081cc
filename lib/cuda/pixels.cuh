/* How every kernel reads and writes pixels.
 *
 * The general way is sample.h's, out of line because it is long. The quick way, for lanes of plain
 * 8-bit or 16-bit words, is a few instructions that can be unrolled. */
#pragma once

#include "lib/cuda/fft.cuh"
#include "lib/cuda/work.h"

#include <stdint.h>
#include <type_traits>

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

/* The compiler would fetch a kernel's argument again at each use, and where the lane is chosen at
 * run time that costs as much as a load. This makes it keep the value in a register. */
template <typename T>
__device__ __forceinline__ T
in_register (T value)
{
  if constexpr (std::is_same_v<T, float>)
    asm volatile("mov.b32 %0, %0;" : "+f"(value));
  else
    asm volatile("mov.b32 %0, %0;" : "+r"(value));
  return value;
}

/* Turns a lane's results into codes. */
struct Coder {
  float scale, offset;

  Coder () = default;
  __device__ __forceinline__ explicit Coder (const Lane &lane)
      : scale (in_register (lane.code_scale)), offset (in_register (lane.code_offset))
  {
  }

  /* The code is in the low 16 bits. */
  __device__ __forceinline__ uint32_t operator() (const Work &work, float result) const
  {
    return __float_as_uint (
        fmaf (__saturatef (fmaf (result, scale, offset)), work.max_code, INTEGER_FLOAT));
  }

  template <typename Word>
  __device__ __forceinline__ uint32_t word (const Work &work, float result) const
  {
    return (*this) (work, result) << (sizeof (Word) == 1 ? 0 : work.shift);
  }
};

/* The word @index times @stride bytes from @base if @wanted, else @otherwise. It is a predicated
 * load because, given branches, each load would wait for the one before. */
template <typename Word>
__device__ __forceinline__ uint32_t
fetch_word (const uint8_t *base, int index, int stride, bool wanted, uint32_t otherwise)
{
  const uint8_t *address = base + int64_t (index) * stride;

  if constexpr (sizeof (Word) == 1)
    asm("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p ld.global.nc.u8 %0, [%1]; }"
        : "+r"(otherwise)
        : "l"(address), "r"(int (wanted)));
  else
    asm("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p ld.global.nc.u16 %0, [%1]; }"
        : "+r"(otherwise)
        : "l"(address), "r"(int (wanted)));
  return otherwise;
}

/* Bytes need neither a mask nor centring, so they convert in one instruction. */
template <typename Word>
__device__ __forceinline__ float
word_to_float (const Work &work, uint32_t word)
{
  return sizeof (Word) == 1 ? float (word)
                            : from_integer_bits (work, (word & work.mask) | INTEGER_FLOAT_BITS);
}

/* The counterpart of fetch_word(). */
template <typename Word>
__device__ __forceinline__ void
store_word (uint8_t *base, int index, int stride, bool wanted, uint32_t code)
{
  const uint8_t *address = base + int64_t (index) * stride;

  if constexpr (sizeof (Word) == 1)
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p st.global.u8 [%0], %1; }" ::"l"(address),
        "r"(code), "r"(int (wanted)));
  else
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %2, 0; @p st.global.u16 [%0], %1; }" ::"l"(address),
        "r"(code), "r"(int (wanted)));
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

  return word_to_float<Word> (work,
      fetch_word<Word> (words.source + int64_t (row) * words.source_stride, column, words.step,
          (column | row) >= 0, lane.border_word));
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
  const bool upright = runs.dx == 0;
  const int real = across (runs.x), imaginary = across (runs.x + runs.apart), row = down (runs.y);

  /* Each run is a line of words, folded along its length where it crosses an edge. */
  const uint8_t *first = words.source + (upright ? real * words.step : row * words.source_stride);
  const uint8_t *second = upright ? words.source + imaginary * words.step : first;
  const int stride = in_register (upright ? words.source_stride : words.step),
            spacing = runs.dx + runs.dy;
  const int start = upright ? runs.y : runs.x, second_start = upright ? start : start + runs.apart;
  const int first_line = upright ? real : row, second_line = upright ? imaginary : row;
  const bool inside = (first_line | second_line | start) >= 0 &&
      second_start + (N - 1) * spacing < (upright ? lane.height : lane.width);
  uint32_t fetched[2 * N];

  if (__all_sync (__activemask (), inside)) {
    first += start * stride;
    second += second_start * stride;
#pragma unroll
    for (int i = 0; i < N; i++) {
      fetched[2 * i] = fetch_word<Word> (first, i * spacing, stride, true, 0);
      fetched[2 * i + 1] = fetch_word<Word> (second, i * spacing, stride, true, 0);
    }
  } else {
    const Fold &along = upright ? down : across;
    const uint32_t border = in_register (lane.border_word);
#pragma unroll
    for (int i = 0; i < N; i++) {
      const int at = along (start + i * spacing), second_at = along (second_start + i * spacing);
      fetched[2 * i] = fetch_word<Word> (first, at, stride, (at | first_line) >= 0, border);
      fetched[2 * i + 1] =
          fetch_word<Word> (second, second_at, stride, (second_at | second_line) >= 0, border);
    }
  }
#pragma unroll
  for (int i = 0; i < N; i++)
    values[i] = { word_to_float<Word> (work, fetched[2 * i]),
      word_to_float<Word> (work, fetched[2 * i + 1]) };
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

/* Copies the extra component, if there is one, along the first @n_real and @n_imaginary pixels of
 * @runs. The three colours' lanes take every third each, so that none is slower than the others. */
template <int N, typename Word>
__device__ __forceinline__ void
copy_extra (const Lane &lane, Runs runs, int n_real, int n_imaginary)
{
  constexpr int COLOURS = 3, SHARE = (N + COLOURS - 1) / COLOURS, AT_ONCE = SHARE < 11 ? SHARE : 11;
  const GcfCudaWords &extra = lane.extra;

  if (!extra.source)
    return;

  const uint8_t *from =
      extra.source + (int64_t (runs.y) * extra.source_stride + runs.x * extra.step);
  uint8_t *to = extra.target + (int64_t (runs.y) * extra.target_stride + runs.x * extra.step);
  const int from_stride = runs.dy * extra.source_stride + runs.dx * extra.step,
            to_stride = runs.dy * extra.target_stride + runs.dx * extra.step;
  const int apart = runs.apart * extra.step;

#pragma unroll 1
  for (int first = lane.colour; first < n_real; first += AT_ONCE * COLOURS) {
    uint2 words[AT_ONCE];
#pragma unroll
    for (int i = 0, at = first; i < AT_ONCE; i++, at += COLOURS)
      words[i] = { fetch_word<Word> (from, at, from_stride, at < n_real, 0),
        fetch_word<Word> (from + apart, at, from_stride, at < n_imaginary, 0) };
#pragma unroll
    for (int i = 0, at = first; i < AT_ONCE; i++, at += COLOURS) {
      store_word<Word> (to, at, to_stride, at < n_real, words[i].x);
      store_word<Word> (to + apart, at, to_stride, at < n_imaginary, words[i].y);
    }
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
  const int stride = in_register (runs.dx ? words.step : words.target_stride),
            spacing = runs.dx + runs.dy;
  const Coder coder (lane);

#pragma unroll
  for (int i = 0; i < N; i++) {
    store_word<Word> (first, i * spacing, stride, i < n_real, coder.word<Word> (work, values[i].x));
    store_word<Word> (
        second, i * spacing, stride, i < n_imaginary, coder.word<Word> (work, values[i].y));
  }
  copy_extra<N, Word> (lane, runs, n_real, n_imaginary);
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
