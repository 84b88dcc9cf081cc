/* How a thread reads the samples that it shrinks. A source goes down from row @top. It is told
 * where a cell of so many rows starts, and then reads two at a time. It may read samples out of
 * order, and arrange() their sums. */
#pragma once

#include "lib/cuda/coarse/samples.cuh"

namespace gcf
{

/* The columns of the plane that stand at a thread's samples, with -1 for the constant. */
template <typename P>
struct Columns {
  __device__ __forceinline__ Columns (const Channels<P> &channels, GcfBorder border, int left)
  {
#pragma unroll
    for (int i = 0; i < FOOTPRINT_WIDTH; i++) {
      whole[i] = gcf_border_index (border, left + i, channels.width ());
      if (P::is_halved (1) && i < FOOTPRINT_WIDTH / 2)
        halved[i] = gcf_border_index (border, left / 2 + i, channels.slot (1).width);
    }
    first = whole[0] & -FOOTPRINT_WIDTH;
    are_in_vector = first >= 0 && first + FOOTPRINT_WIDTH <= channels.width ();
    P::for_each_sample ([&] (int c, int, int i) {
      are_in_vector &= unsigned (place (c, i)) < unsigned (FOOTPRINT_WIDTH >> P::is_halved (c));
    });
  }

  __device__ __forceinline__ int at (int c, int i) const
  {
    return P::is_halved (c) ? halved[i] : whole[i];
  }

  /* From the first of the vector. */
  __device__ __forceinline__ int place (int c, int i) const
  {
    return at (c, i) - (first >> P::is_halved (c));
  }

  int whole[FOOTPRINT_WIDTH], halved[FOOTPRINT_WIDTH / 2];
  int first;
  bool are_in_vector;
};

/* Finds a plane's rows without a branch for each, so that all the loads of a cell are under way at
 * once. Each lane looks one up, and sends for it a cell before it is needed. */
class Rows
{
public:
  /* @offset is that of the thread's words in a row. */
  __device__ __forceinline__ Rows (const GcfCudaInterleaved &frame, int offset, int top, int step)
      : frame (frame), rows (frame.rows[blockIdx.z]),
        stride (in_register (int (frame.source.stride[rows.plane]) * frame.n_fields)),
        start (
            frame.source.data[rows.plane] + rows.field * frame.source.stride[rows.plane] + offset),
        y (top + (threadIdx.x & (step - 1)))
  {
    start_cell (step);
  }

  __device__ __forceinline__ void start_cell (int step)
  {
    own = next;
    next = gcf_border_index (frame.border, y, rows.height);
    prefetch_line (find (max (next, 0)));
    y += step;
  }

protected:
  /* The one that stands at a @phase of the cell, or -1 for the constant. */
  __device__ __forceinline__ int at (int phase) const
  {
    return __shfl_sync (~0u, own, phase);
  }

  __device__ __forceinline__ const uint8_t *find (int row) const
  {
    return step_by (start, row, stride);
  }

  const GcfCudaInterleaved &frame;

private:
  const GcfCudaRows &rows;
  const int stride;
  const uint8_t *const start;
  int y, own, next = 0;
};

/* Words that are in one vector of each row, as they are even under most borders. */
template <typename P>
class FromVectors : public Rows
{
public:
  static constexpr bool UNROLLS = true;

  __device__ __forceinline__ FromVectors (
      const GcfCudaInterleaved &frame, const Columns<P> &columns, int top, int step)
      : Rows (frame, columns.first * P::PIXEL_BYTES, top, step)
  {
    P::for_each_sample (
        [&] (int c, int, int i) { moves |= (columns.place (c, i) ^ i) << bit_of (c, i); });
  }

  __device__ __forceinline__ void read (int phase, GcfPixel *pixels) const
  {
    typename P::Words words[FOOTPRINT_HEIGHT];

    words[0].load (find (at (phase)));
    words[1].load (find (at (phase + 1)));
    P::for_each_sample ([&] (int c, int row, int i) {
      pixels[row * FOOTPRINT_WIDTH + i].colours[c] = words[row].value (frame, P::word (c, i));
    });
  }

  __device__ __forceinline__ void arrange (float (*sums)[FOOTPRINT_WIDTH]) const
  {
    float loaded[P::MOST_CHANNELS][FOOTPRINT_WIDTH];

    if (moves == 0)
      return;
    memcpy (loaded, sums, sizeof loaded);
    P::for_each_sample ([&] (int c, int, int i) {
      const bool is_odd = moves >> bit_of (c, i) & 1, is_far = moves >> bit_of (c, i) & 2;
      const float *from = loaded[c];

      sums[c][i] = is_far ? (is_odd ? from[i ^ 3] : from[i ^ 2]) : (is_odd ? from[i ^ 1] : from[i]);
    });
  }

private:
  static constexpr __device__ int bit_of (int c, int i)
  {
    return 2 * (P::is_halved (c) * FOOTPRINT_WIDTH + i);
  }

  unsigned moves = 0; /* for each sample, the two bits in which its place differs */
};

/* Words that may lie anywhere, one by one. */
template <typename P>
class FromWords : public Rows
{
  using Word = typename P::Word;

public:
  static constexpr bool UNROLLS = false;

  __device__ __forceinline__ FromWords (
      const GcfCudaInterleaved &frame, const Columns<P> &columns, int top, int step)
      : Rows (frame, max (columns.first, 0) * P::PIXEL_BYTES, top, step), channels (frame),
        columns (columns)
  {
  }

  __device__ __forceinline__ void read (int phase, GcfPixel *pixels) const
  {
    const int ys[] = { at (phase), at (phase + 1) };

    P::for_each_sample ([&] (int c, int row, int i) {
      const int place = max (columns.at (c, i), 0) - (max (columns.first, 0) >> P::is_halved (c));
      const Word *words = reinterpret_cast<const Word *> (find (max (ys[row], 0)));
      const float value = word_to_float<Word> (frame, __ldg (words + P::word (c, place)));

      pixels[row * FOOTPRINT_WIDTH + i].colours[c] =
          (columns.at (c, i) | ys[row]) < 0 ? channels.slot (c).outside : value;
    });
  }

  __device__ __forceinline__ void arrange (float (*)[FOOTPRINT_WIDTH]) const
  {
  }

private:
  const Channels<P> channels;
  const Columns<P> columns;
};

template <typename F>
class FromPixels
{
public:
  static constexpr bool UNROLLS = false;

  __device__ __forceinline__ FromPixels (const Conversion &conversion, int left, int top)
      : footprint (with_power_curve (typename F::Folded (conversion, left, top)))
  {
  }

  __device__ __forceinline__ void start_cell (int)
  {
  }

  __device__ __forceinline__ void read (int, GcfPixel *pixels)
  {
    footprint.prefetch (footprint.top + FOOTPRINT_HEIGHT);
    read_anywhere (footprint, pixels);
    footprint.move_to (footprint.top + FOOTPRINT_HEIGHT);
  }

  __device__ __forceinline__ void arrange (float (*)[FOOTPRINT_WIDTH]) const
  {
  }

private:
  typename F::Folded footprint;
};

} // namespace gcf
