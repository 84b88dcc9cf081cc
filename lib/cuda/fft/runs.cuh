/* How the kernels that transform load and store the many values that each thread holds. */
#pragma once

#include "lib/cuda/fft/fft.cuh"
#include "lib/cuda/pixels/words.cuh"

namespace gcf
{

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

/* Two runs of N pixels that one thread holds as the real and imaginary parts of N values. A real
 * kernel never mixes the parts, so each complex transform does the work of two. */
struct Runs {
  int x, y;   /* of the first real part */
  int dx, dy; /* from one value to the next; one of them is 0 */
  int apart;  /* columns from a real part to its imaginary part */
};

/* N values of shared memory, @stride apart, that only this thread is using. Registers cannot be
 * indexed, so the loops that are not unrolled work in these. */
template <typename Value>
struct SlotsOf {
  Value *first;
  int stride;

  __device__ __forceinline__ Value &operator[] (int i) const
  {
    return first[i * stride];
  }
};

using Slots = SlotsOf<float2>;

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

/* With no constant border: @across and @down give samples. */
template <int N, typename Word>
__device__ __forceinline__ void
load_word_runs (float2 *values, const Work &work, const Lane &lane, Runs runs, const Fold &across,
    const Fold &down)
{
  const GcfCudaWords &words = lane.in;
  const bool upright = runs.dx == 0;

  /* Each run is a line of words, folded along its length where it crosses an edge. */
  const uint8_t *first =
      upright ? word_at (words, across (runs.x), 0) : word_at (words, 0, down (runs.y));
  const uint8_t *second = upright ? word_at (words, across (runs.x + runs.apart), 0) : first;
  const int stride = in_register (upright ? words.stride : words.step), spacing = runs.dx + runs.dy;
  const int start = upright ? runs.y : runs.x, second_start = upright ? start : start + runs.apart;
  const bool inside =
      start >= 0 && second_start + (N - 1) * spacing < (upright ? lane.height : lane.width);

  /* With a stride for each run, an address is one instruction, and shares no product. */
  const int second_stride = in_register (stride);

  /* Each branch converts its own words, or they would take a second set of registers. */
  const auto load = [&] (auto index, auto second_index) {
    uint32_t fetched[2 * N];

#pragma unroll
    for (int i = 0; i < N; i++) {
      fetched[2 * i] = fetch_word<Word> (first, index (i * spacing), stride);
      fetched[2 * i + 1] = fetch_word<Word> (second, second_index (i * spacing), second_stride);
    }
#pragma unroll
    for (int i = 0; i < N; i++)
      values[i] = { word_to_float<Word> (work, fetched[2 * i]),
        word_to_float<Word> (work, fetched[2 * i + 1]) };
  };

  if (__all_sync (__activemask (), inside)) {
    const auto same = [] (int at) { return at; };

    first += int64_t (start) * stride;
    second += int64_t (second_start) * stride;
    load (same, same);
  } else {
    const Fold &along = upright ? down : across;

    load ([&] (int at) { return along (start + at); },
        [&] (int at) { return along (second_start + at); });
  }
}

/* For taps that reach further than the lane is long. Out of line, because that is rare. */
static __device__ __noinline__ float
load_anywhere (const Work &work, const Lane &lane, int x, int y)
{
  float value;

  with_word (work.loads, [&] (auto word) {
    value = load_folded<decltype (word)> (work, lane, gcf_border_index (work.border, x, lane.width),
        gcf_border_index (work.border, y, lane.height));
  });
  return value;
}

/* Puts the constant in place of the values that are outside the lane. */
template <int N>
__device__ __forceinline__ void
fill_outside (float2 *values, const Lane &lane, Runs runs)
{
  const unsigned width = lane.width, height = lane.height;
  const float outside = lane.outside;

  if (runs.x >= 0 && runs.y >= 0 && runs.x + runs.apart + (N - 1) * runs.dx < lane.width &&
      runs.y + (N - 1) * runs.dy < lane.height)
    return;
#pragma unroll
  for (int i = 0; i < N; i++) {
    const unsigned x = runs.x + i * runs.dx, y = runs.y + i * runs.dy;

    values[i] = { x < width && y < height ? values[i].x : outside,
      x + runs.apart < width && y < height ? values[i].y : outside };
  }
}

/* Loads @runs, wherever they lie. */
template <int N, bool PLAIN = false, typename Value>
__device__ __forceinline__ void
load_runs (float2 *values, const Work &work, const Lane &lane, Runs runs, SlotsOf<Value> slots)
{
  const GcfBorder border = work.border == GCF_BORDER_CONSTANT ? GCF_BORDER_REPLICATE : work.border;
  const Fold across (border, lane.width, work.reach_x), down (border, lane.height, work.reach_y);

  if (across.works && down.works) {
    with_word (work.loads, [&] (auto word) {
      load_word_runs<N, decltype (word)> (values, work, lane, runs, across, down);
    });
  } else {
    const auto slot = [=] (int i) -> float & { return reinterpret_cast<float &> (slots[i]); };

#pragma unroll
    for (int part = 0; part < 2; part++) {
#pragma unroll 1
      for (int i = 0; i < N; i++)
        slot (i) = load_anywhere (
            work, lane, runs.x + i * runs.dx + part * runs.apart, runs.y + i * runs.dy);
#pragma unroll
      for (int i = 0; i < N; i++)
        (part ? values[i].y : values[i].x) = slot (i);
    }
  }
  if (!PLAIN && work.loads == GCF_CUDA_WEIGHTED) {
    const Weigher weigh (work, lane);
#pragma unroll
    for (int i = 0; i < N; i++)
      values[i] = { weigh (values[i].x), weigh (values[i].y) };
  }
  if (!PLAIN && work.border == GCF_BORDER_CONSTANT)
    fill_outside<N> (values, lane, runs);
}

/* Copies the extra component, if there is one, along the first @n_real and @n_imaginary pixels of
 * @runs. The three colours' lanes take every third each, so that none is slower than the others. */
template <int N, typename Word>
__device__ __forceinline__ void
copy_extra (const Lane &lane, Runs runs, int n_real, int n_imaginary)
{
  constexpr int COLOURS = 3, SHARE = (N + COLOURS - 1) / COLOURS, AT_ONCE = SHARE < 11 ? SHARE : 11;

  if (sizeof (Word) == 4 || !lane.extra_in.data)
    return;

  const uint8_t *from = word_at (lane.extra_in, runs.x, runs.y);
  uint8_t *to = word_at (lane.extra_out, runs.x, runs.y);
  const int step = lane.extra_in.step, apart = runs.apart * step;
  const int from_stride = runs.dy * lane.extra_in.stride + runs.dx * step,
            to_stride = runs.dy * lane.extra_out.stride + runs.dx * step;

#pragma unroll 1
  for (int first = lane.colour; first < n_real; first += AT_ONCE * COLOURS) {
    uint2 words[AT_ONCE];
#pragma unroll
    for (int i = 0, at = first; i < AT_ONCE; i++, at += COLOURS)
      words[i] = { fetch_word<Word> (from, at, from_stride, at < n_real),
        fetch_word<Word> (from + apart, at, from_stride, at < n_imaginary) };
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
  const GcfCudaWords &words = lane.out;
  uint8_t *first = word_at (words, runs.x, runs.y);
  uint8_t *second = first + runs.apart * words.step;
  const int stride = in_register (runs.dx ? words.step : words.stride), spacing = runs.dx + runs.dy;
  const Coder coder (lane, work.mixes);

#pragma unroll
  for (int i = 0; i < N; i++) {
    if (i % 8 == 0 && i >= n_real)
      break;
    store_word<Word> (first, i * spacing, stride, i < n_real, coder.word<Word> (work, values[i].x));
    store_word<Word> (
        second, i * spacing, stride, i < n_imaginary, coder.word<Word> (work, values[i].y));
  }
  copy_extra<N, Word> (lane, runs, n_real, n_imaginary);
}

/* Scales the first @n_real and @n_imaginary of the N results in @values, and adds the mix. */
template <int N, typename Word>
__device__ __forceinline__ void
mix_runs (
    float2 *values, const Work &work, const Lane &lane, Runs runs, int n_real, int n_imaginary)
{
  constexpr int AT_ONCE = 8;
  const uint8_t *first = word_at (lane.original, runs.x, runs.y);
  const uint8_t *second = first + runs.apart * lane.original.step;
  const int stride = in_register (runs.dy * lane.original.stride + runs.dx * lane.original.step);
  const float scale = in_register (lane.scale), mix = in_register (lane.mix);

#pragma unroll
  for (int start = 0; start < N; start += AT_ONCE) {
    uint2 words[AT_ONCE];

    if (start >= n_real)
      break;
#pragma unroll
    for (int i = 0, at = start; i < AT_ONCE; i++, at++)
      words[i] = { fetch_word<Word> (first, at, stride, at < n_real),
        fetch_word<Word> (second, at, stride, at < n_imaginary) };
#pragma unroll
    for (int i = 0, at = start; i < AT_ONCE; i++, at++)
      values[at] = { fmaf (word_to_float<Word> (work, words[i].x), mix, scale * values[at].x),
        fmaf (word_to_float<Word> (work, words[i].y), mix, scale * values[at].y) };
  }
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
template <int N, bool PLAIN = false>
__device__ __forceinline__ void
store_runs (float2 *values, const Work &work, const Lane &lane, Runs runs, int end_x, int end_y)
{
  const int n_real = count_before (runs, min (end_x, lane.width), min (end_y, lane.height));
  const int n_imaginary =
      count_before (runs, min (end_x, lane.width - runs.apart), min (end_y, lane.height));

  with_word (work.stores, [&] (auto word) {
    if (!PLAIN && work.mixes)
      mix_runs<N, decltype (word)> (values, work, lane, runs, n_real, n_imaginary);
    store_word_runs<N, decltype (word)> (values, work, lane, runs, n_real, n_imaginary);
  });
}

} // namespace gcf
