/* From the filtered grid to the target's pixels. A thread goes down its band. It enlarges each row
 * of points along its samples, and weighs the last four of those for each row of pixels. */

#include "lib/cuda/coarse/samples.cuh"
#include "lib/cuda/pixels/interleaved.cuh"

using namespace gcf;

namespace
{

constexpr int POINTS = GCF_SPLINE_POINTS;

/* Originals are sent for so many rows before they are needed. */
constexpr int ROWS_AHEAD = 8;

__device__ __forceinline__ float
weigh (float4 weights, float first, float second, float third, float fourth)
{
  return fmaf (
      weights.w, fourth, fmaf (weights.z, third, fmaf (weights.y, second, weights.x * first)));
}

/* The last four rows of points, enlarged, and scaled as their target takes them. They are in shared
 * memory to leave the registers free for converting pixels. */
template <typename Kind>
class Lines
{
  static constexpr int CHANNELS = Kind::MOST_CHANNELS;

public:
  using Kept = float4[POINTS][CHANNELS][BAND_THREADS];

  __device__ __forceinline__ Lines (
      const GcfCudaCoarse &coarse, const Channels<Kind> &channels, void *kept, int first_row)
      : coarse (coarse), channels (channels), kept (*static_cast<Kept *> (kept)), row (first_row)
  {
#pragma unroll 1
    for (int i = 0; i < GCF_CUDA_OVERLAP; i++)
      advance ();
  }

  __device__ __forceinline__ void advance ()
  {
    /* The weights would take registers that converting needs, if they were fetched only once. */
    const int left =
        FOOTPRINT_WIDTH * (CONVERTS<Kind> ? in_register (thread_index ()) : thread_index ());

#pragma unroll
    for (int c = 0; c < CHANNELS; c++) {
      if (!channels.has (c))
        continue;

      const bool halved = channels.is_halved (c);
      const float2 first = enlarge_pair (c, left >> halved),
                   second = halved ? first : enlarge_pair (c, left + 2);
      kept[row % POINTS][c][threadIdx.x] = { first.x, first.y, second.x, second.y };
    }
    row++;
  }

  /* The two rows from a @phase on, of the cell that they are for. */
  template <typename Step>
  __device__ __forceinline__ void read (int phase, Step step, GcfPixel *pixels) const
  {
#pragma unroll
    for (int c = 0; c < CHANNELS; c++) {
      alignas (float4) float lines[POINTS][FOOTPRINT_WIDTH];

      if (!channels.has (c))
        continue;
#pragma unroll
      for (int i = 0; i < POINTS; i++)
        reinterpret_cast<float4 &> (lines[i]) = kept[(row + i) % POINTS][c][threadIdx.x];
      for_each_pixel ([&] (int i) {
        const int x = i % FOOTPRINT_WIDTH;

        channel_of (pixels[i], c) = weigh (find_weights (coarse, phase + i / FOOTPRINT_WIDTH, step),
            lines[0][x], lines[1][x], lines[2][x], lines[3][x]);
      });
    }
  }

private:
  /* The sample at an even @x and the next are always in one cell. */
  __device__ __forceinline__ float2 enlarge_pair (int c, int x) const
  {
    const int step = coarse.grid.step >> (channels.halvings_x + channels.is_halved (c));
    const float *near = coarse.blurred.data +
        unsigned ((channels.index (c) * coarse.blurred.height + row) * coarse.blurred.pitch +
            (x >> (__ffs (step) - 1)));
    const auto at = [&] (int x) {
      const float value =
          weigh (find_weights (coarse, x & (step - 1), step), near[0], near[1], near[2], near[3]);

      if constexpr (CONVERTS<Kind>)
        return value;
      else
        return fmaf (value, channels.slot (c).scale, channels.slot (c).offset);
    };

    return { at (x), at (x + 1) };
  }

  const GcfCudaCoarse &coarse;
  const Channels<Kind> &channels;
  Kept &kept;
  unsigned row; /* the next */
};

/* The targets write two rows at a time, from row @top down. */

/* PLAIN words are whole, and have neither a mix nor dither. */
template <typename P, bool PLAIN>
class ToWords
{
public:
  static constexpr bool UNROLLS = PLAIN;

  __device__ __forceinline__ ToWords (const GcfCudaInterleaved &frame, int top)
      : frame (frame), channels (frame), stretch (frame, channels.rows, P::WORDS * thread_index ()),
        source (stretch.find (frame.source)), target (stretch.find (frame.target))
  {
    load (top);
  }

  __device__ __forceinline__ void write (int y, const GcfPixel *pixels)
  {
    float values[FOOTPRINT_HEIGHT][P::WORDS];

    P::template for_each_sample<P::MOST_CHANNELS + P::HAS_EXTRA> ([&] (int c, int row, int i) {
      const bool is_copied = c == GCF_COMPONENT_EXTRA;
      const float filtered = channel_of (pixels[row * FOOTPRINT_WIDTH + i], c);
      const float original = originals[row].value (frame, P::word (c, i));

      values[row][P::word (c, i)] =
          PLAIN && !is_copied ? filtered : fmaf (original, channels.slot (c).mix, filtered);
    });
    if (!PLAIN && frame.dithers && !channels.is_copied ())
      add_dither (y, values);
#pragma unroll
    for (int row = 0; row < FOOTPRINT_HEIGHT; row++) {
      if (row == 0 || y + row < channels.height ())
        stretch.store (target, y + row, values[row], PLAIN || stretch.is_whole ());
    }
    load (y + FOOTPRINT_HEIGHT);
  }

private:
  __device__ __forceinline__ void add_dither (int y, float (*values)[P::WORDS]) const
  {
    const float per_code = gcf_divide (1, frame.max_code);

    P::for_each_sample ([&] (int c, int row, int i) {
      values[row][P::word (c, i)] += per_code *
          gcf_dither ((FOOTPRINT_WIDTH * thread_index () >> P::is_halved (c)) + i,
              (y + row) * frame.n_fields + channels.rows.field);
    });
  }

  /* The originals are under way a turn before they are mixed in. */
  __device__ __forceinline__ void load (int y)
  {
    const int last = channels.height () - 1;

    if (P::HAS_EXTRA || (!PLAIN && channels.rows.mixes)) {
#pragma unroll
      for (int row = 0; row < FOOTPRINT_HEIGHT; row++)
        originals[row] = stretch.load (source, min (y + row, last), PLAIN || stretch.is_whole ());
      prefetch_line (
          step_by (source.data, min (y + ROWS_AHEAD + int (threadIdx.x % 2), last), source.stride));
    }
  }

  const GcfCudaInterleaved &frame;
  const Channels<P> channels;
  const Stretch<typename P::Word, P::WORDS> stretch;
  const GcfCudaWords source, target;
  typename P::Words originals[FOOTPRINT_HEIGHT] = {};
};

template <typename F>
class ToPixels
{
public:
  static constexpr bool UNROLLS = false;

  __device__ __forceinline__ ToPixels (const Conversion &conversion, int top)
      : footprint (with_power_curve (F (conversion, FOOTPRINT_WIDTH * thread_index (), top)))
  {
  }

  __device__ __forceinline__ void write (int y, GcfPixel *pixels)
  {
    footprint.move_to (y);
    if (footprint.conversion.levels.mix != 0 ||
        (footprint.has_extra () && !footprint.filters_alpha ()))
      footprint.prefetch (y + FOOTPRINT_HEIGHT);
    footprint.repeat_last (pixels);
    write_filtered (footprint, pixels);
  }

private:
  F footprint;
};

template <typename Target, typename Kind>
__device__ __forceinline__ void
enlarge_band (const typename Kind::Frame &frame, const Channels<Kind> &channels,
    const GcfCudaCoarse &coarse, void *kept)
{
  const Band band (coarse.grid.height - GCF_CUDA_OVERLAP);
  const int n_rows = coarse.grid.step >> channels.halvings_y;
  const int top = band.first * n_rows, bottom = min (band.end * n_rows, channels.height ());
  Target target (frame, top);

  wait_for_previous ();

  Lines<Kind> lines (coarse, channels, kept, band.first);
  with_step<Target::UNROLLS> (n_rows, [&] (auto step) {
#pragma unroll 1
    for (int y = top; y < bottom; y += step) {
      lines.advance ();
      for_each_phase (step, [&] (int phase) {
        GcfPixel pixels[FOOTPRINT] = {};

        if (y + phase >= bottom)
          return;
        lines.read (phase, step, pixels);
        target.write (y + phase, pixels);
      });
    }
  });
}

template <typename Kind>
__device__ __forceinline__ void
enlarge_plane (const typename Kind::Frame &frame, const GcfCudaCoarse &coarse, void *kept)
{
  const Channels<Kind> channels (frame);
  const int n_columns = channels.width () - FOOTPRINT_WIDTH * thread_index ();

  if (n_columns <= 0)
    return;
  if constexpr (CONVERTS<Kind>)
    enlarge_band<ToPixels<Kind>> (frame, channels, coarse, kept);
  else if (__all_sync (__activemask (), n_columns >= FOOTPRINT_WIDTH) && frame.is_aligned &&
      !frame.dithers && channels.slot (0).mix == 0)
    enlarge_band<ToWords<Kind, true>> (frame, channels, coarse, kept);
  else
    enlarge_band<ToWords<Kind, false>> (frame, channels, coarse, kept);
}

/* Blocks on a multiprocessor. Converting waits so much that more of them are worth a few spills. */
template <typename Kind>
constexpr int ENLARGING = CONVERTS<Kind> &&Kind::MOST_CHANNELS <= 3 ? 16 : RESIDENT<Kind>;

template <typename Kind>
__global__ void
__launch_bounds__ (BAND_THREADS, ENLARGING<Kind>)
    enlarge (const __grid_constant__ typename Kind::Frame frame,
        const __grid_constant__ GcfCudaCoarse coarse)
{
  __shared__ typename Lines<Kind>::Kept kept;

  with_plane<Kind> (frame,
      [&] (auto type) { enlarge_plane<typename decltype (type)::Is> (frame, coarse, kept); });
}

} // namespace

cudaError_t
gcf_cuda_launch_enlarge (const GcfPixels *pixels, const GcfCudaCoarse *coarse, cudaStream_t stream)
{
  return with_samples (*pixels, *coarse, [&] (auto type, const auto &frame, int depth) {
    using Kind = typename decltype (type)::Is;
    dim3 blocks (divide_up (pixels->layout.format.width, FOOTPRINT_WIDTH * BAND_THREADS),
        coarse->grid.height - GCF_CUDA_OVERLAP, depth);

    blocks.y = count_bands (pixels->layout, *coarse, blocks, ENLARGING<Kind>);
    return launch (enlarge<Kind>, blocks, BAND_THREADS, 0,
        Queue (stream, coarse->limits.launches_early), frame, *coarse);
  });
}
