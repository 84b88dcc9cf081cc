/* The samples that a thread shrinks or enlarges: four pixels across, down a band of cells. They are
 * words as they are stored, in a Packing, or else a Footprint of pixels that are converted. */
#pragma once

#include "lib/cuda/coarse/coarse.h"
#include "lib/cuda/pixels/chunk.cuh"
#include "lib/cuda/pixels/convert.cuh"

#include <algorithm>

namespace gcf
{

/* The words of one plane, with PERIOD of them to a pixel, of which number FIRST is the first
 * channel's. Its chroma is HALVED as in YUY2. A fourth word is only copied. */
template <typename Word_, int PERIOD, int FIRST = 0, bool HALVED = false>
struct Packing {
  using Word = Word_;
  using Frame = GcfCudaInterleaved;
  static constexpr int WORDS = PERIOD * FOOTPRINT_WIDTH,
                       MOST_CHANNELS = HALVED || PERIOD > 2 ? 3 : PERIOD;
  static constexpr int PIXEL_BYTES = PERIOD * sizeof (Word);
  static constexpr bool HAS_EXTRA = PERIOD == 4;
  using Words = Chunk<Word, WORDS>;

  static constexpr __host__ __device__ bool is_halved (int c)
  {
    return HALVED && c > 0;
  }

  /* The one of sample @i in channel @c. */
  static constexpr __host__ __device__ int word (int c, int i)
  {
    return is_halved (c) ? 4 * i + 2 * c - 1 - FIRST : PERIOD * i + (FIRST + c) % PERIOD;
  }

  /* Calls @step with the channel, the row and the index of each that a footprint has. */
  template <int CHANNELS = MOST_CHANNELS, typename Step>
  static __device__ __forceinline__ void for_each_sample (Step step)
  {
#pragma unroll
    for (int n = 0; n < CHANNELS * FOOTPRINT; n++) {
      const int c = n / FOOTPRINT, i = n % FOOTPRINT_WIDTH;

      if (i < FOOTPRINT_WIDTH >> is_halved (c))
        step (c, n % FOOTPRINT / FOOTPRINT_WIDTH, i);
    }
  }
};

template <typename Kind>
constexpr bool CONVERTS = std::is_same_v<typename Kind::Frame, Conversion>;

/* No other curve has a bound on the grid, and their code would crowd the instruction cache. */
template <typename F>
__device__ __forceinline__ F
with_power_curve (F footprint)
{
  footprint.transfer.curve = GCF_CURVE_POWER;
  return footprint;
}

/* Where the channels that a thread takes of a frame are on the grid. Blocks go through the frame's
 * planes or fields by their depth. */
template <typename Kind, bool = CONVERTS<Kind>>
struct Channels {
  __device__ __forceinline__ Channels (const Conversion &conversion)
      : first (Kind::find_first (conversion.layout)), channel (conversion.layout.channels[first]),
        count (Kind::N + (Kind::MOST_CHANNELS > Kind::N && conversion.layout.premultiply)),
        halvings_x (Kind::N == 1 ? channel.halvings_x : 0), halvings_y (channel.halvings_y)
  {
  }

  static constexpr __host__ __device__ bool is_halved (int)
  {
    return false;
  }

  __device__ __forceinline__ bool has (int c) const
  {
    return c < Kind::N || c < count;
  }

  __device__ __forceinline__ int index (int c) const
  {
    return first + c;
  }

  __device__ __forceinline__ int width () const
  {
    return channel.width;
  }

  __device__ __forceinline__ int height () const
  {
    return channel.height;
  }

  const int first;
  const GcfChannel &channel;
  const int count, halvings_x, halvings_y;
};

template <typename P>
struct Channels<P, false> {
  __device__ __forceinline__ Channels (const GcfCudaInterleaved &frame)
      : rows (frame.rows[blockIdx.z]), halvings_x (slot (0).halvings_x),
        halvings_y (rows.halvings_y)
  {
  }

  static constexpr __host__ __device__ bool is_halved (int c)
  {
    return P::is_halved (c);
  }

  __device__ __forceinline__ bool has (int) const
  {
    return true;
  }

  /* As a plane of alpha is. It borrows the first channel's points, which its scale makes 0. */
  __device__ __forceinline__ bool is_copied () const
  {
    return slot (0).channel < 0;
  }

  __device__ __forceinline__ int index (int c) const
  {
    return max (slot (c).channel, 0);
  }

  __device__ __forceinline__ const GcfCudaSlot &slot (int c) const
  {
    return rows.slots[P::word (c, 0)];
  }

  __device__ __forceinline__ int width () const
  {
    return slot (0).width;
  }

  __device__ __forceinline__ int height () const
  {
    return rows.height;
  }

  const GcfCudaRows &rows;
  const int halvings_x, halvings_y;
};

/* Calls @function with the Type of this block's plane. A frame with pairs may have single words in
 * its other planes. */
template <typename Kind, typename Function>
__device__ __forceinline__ void
with_plane (const typename Kind::Frame &frame, Function function)
{
  if constexpr (Kind::MOST_CHANNELS == 2) {
    if (frame.rows[blockIdx.z].period == 1)
      return function (Type<Packing<typename Kind::Word, 1>> ());
  }
  function (Type<Kind> ());
}

/* Calls @function with the Type for @pixels, its Frame, and the depth of its blocks. */
template <typename Function>
cudaError_t
with_samples (const GcfPixels &pixels, const GcfCudaCoarse &coarse, Function function)
{
  const GcfLayout &layout = pixels.layout;
  const bool has_shorts = layout.format.type != GCF_SAMPLE_U8;

  if (!gcf_cuda_loads_words (&layout) || (has_shorts && layout.format.components[1].step > 4)) {
    return with_footprint<false> (pixels,
        [&] (auto type) { return function (type, conversion_of (pixels), count_layers (layout)); });
  }

  GcfCudaInterleaved frame;
  gcf_cuda_interleaved_init (&frame, &pixels, coarse.sums);

  const auto with = [&] (auto packing) {
    return function (Type<decltype (packing)> (), frame, frame.n_rows);
  };
  const GcfCudaSlot &leading = frame.rows->slots[0];

  if (frame.rows->period <= 2)
    return has_shorts ? with (Packing<uint16_t, 2> ()) : with (Packing<uint8_t, 2> ());
  if (frame.rows->period == 3)
    return with (Packing<uint8_t, 3> ());
  if (layout.format.components[1].halvings_x)
    return leading.halvings_x ? with (Packing<uint8_t, 2, 1, true> ())
                              : with (Packing<uint8_t, 2, 0, true> ());
  return leading.channel < 0 ? with (Packing<uint8_t, 4, 1> ()) : with (Packing<uint8_t, 4> ());
}

template <int VALUE>
struct Constant {
  constexpr __device__ operator int () const
  {
    return VALUE;
  }
};

/* Words take so little arithmetic that loops over a cell's rows have to be unrolled. For them, this
 * calls @function with the @step as a CONSTANT. */
template <bool CONSTANT, int STEP = 2, typename Function>
__device__ __forceinline__ void
with_step (int step, Function function)
{
  if constexpr (!CONSTANT)
    function (step);
  else if constexpr (STEP == GCF_MOST_STEP)
    function (Constant<STEP> ());
  else if (step == STEP)
    function (Constant<STEP> ());
  else
    with_step<true, 2 * STEP> (step, function);
}

/* The first row of each footprint in a cell. */
template <typename Step, typename Function>
__device__ __forceinline__ void
for_each_phase (Step step, Function function)
{
  constexpr int UNROLLED = std::is_same_v<Step, int> ? 1 : GCF_MOST_STEP;
  int phase = 0;

#pragma unroll UNROLLED
  do
    function (phase);
  while ((phase += FOOTPRINT_HEIGHT) < step);
}

/* Those of a cell's four points, for the sample at a @phase. */
__device__ __forceinline__ float4
find_weights (const GcfCudaCoarse &coarse, int phase, int step)
{
  return *reinterpret_cast<const float4 *> (coarse.spline[step + phase]);
}

template <int STEP>
__device__ __forceinline__ float4
find_weights (const GcfCudaCoarse &, int phase, Constant<STEP>)
{
  const auto weight = [=] (int point) { return float (gcf_spline_weight (point, phase, STEP)); };

  return { weight (0), weight (1), weight (2), weight (3) };
}

/* Small blocks share the work out evenly. */
constexpr int BAND_THREADS = 64;

/* Blocks on a multiprocessor, as far as the registers for their sums go. */
template <typename Kind>
constexpr int RESIDENT = Kind::MOST_CHANNELS <= 2
    ? 12
    : (Kind::MOST_CHANNELS == 3 && CONVERTS<Kind> ? 10 : 8);

/* This block's share of so many cells down. */
struct Band {
  int first, end;

  __device__ __forceinline__ explicit Band (int n_cells)
      : first (blockIdx.y * n_cells / gridDim.y), end ((blockIdx.y + 1) * n_cells / gridDim.y)
  {
  }
};

/* Every band has three rows of points more than it has cells. So bands are as tall as they can be
 * with all the multiprocessors full. @blocks are for bands of one cell. */
inline int
count_bands (const GcfLayout &layout, const GcfCudaCoarse &coarse, dim3 blocks, int resident)
{
  /* Half the blocks of halved chroma have nothing to do, and pass through the room that is left. */
  const bool has_idle = layout.format.components[1].halvings_x && int (blocks.z) > layout.n_fields;
  const int capacity = (resident - 2 * has_idle) * coarse.limits.n_multiprocessors;
  const int n_across = blocks.x * layout.n_fields +
      (blocks.z - layout.n_fields) * (has_idle ? blocks.x / 2 : blocks.x);

  return std::clamp (capacity / n_across, 1, int (blocks.y));
}

} // namespace gcf
