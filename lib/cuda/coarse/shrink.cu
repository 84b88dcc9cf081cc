/* A thread goes down its band, and sums it into the rows of points that are under way. Its warp
 * shrinks each finished one along its length. */

#include "lib/cuda/coarse/sources.cuh"

using namespace gcf;

namespace
{

constexpr int WARP = 32, POINTS = GCF_SPLINE_POINTS, OVERLAP = GCF_CUDA_OVERLAP,
              LEAD = GCF_CUDA_LEAD;
static_assert (GCF_CUDA_WARP_SAMPLES == WARP * FOOTPRINT_WIDTH);

/* A point's sum in this warp, and in the block that follows it. */
struct Point {
  float own, past = 0;

  /* Adds the @share of the lane that is so many places @before. */
  __device__ __forceinline__ void add (float share, int before)
  {
    const int lane = threadIdx.x % WARP;

    share = __shfl_sync (~0u, share, lane - before + WARP);
    if (lane >= before)
      own += share;
    else
      past += share;
  }
};

/* Shrinks a warp's row, of which each lane has COUNT samples, into @parts. */
template <int COUNT>
class Line
{
public:
  __device__ __forceinline__ Line (const GcfCudaCoarse &coarse, int step) : step (step)
  {
#pragma unroll
    for (int i = 0; i < COUNT; i++)
      reinterpret_cast<float4 &> (weights[i]) =
          find_weights (coarse, (threadIdx.x * COUNT + i) & (step - 1), step);
  }

  __device__ __forceinline__ void shrink (const float *samples, float *parts) const
  {
    if (COUNT > 2 && step == 2)
      shrink_two_cells (samples, reinterpret_cast<float2 *> (parts));
    else
      shrink_part_of_cell (samples, parts);
  }

private:
  /* What the first @count of @samples add to a @point. */
  __device__ __forceinline__ float share (
      const float *samples, int count, int point, float sum = 0) const
  {
#pragma unroll
    for (int i = 0; i < count; i++)
      sum = fmaf (weights[i][point], samples[i], sum);
    return sum;
  }

  __device__ __forceinline__ void shrink_two_cells (const float *samples, float2 *parts) const
  {
    const auto of_both = [&] (int point) {
      return share (samples, 2, point, share (samples + 2, 2, point - 1));
    };
    const int lane = threadIdx.x % WARP;
    Point even = { share (samples, 2, 0) }, odd = { of_both (1) };

    even.add (of_both (2), 1);
    odd.add (of_both (3), 1);
    even.add (share (samples + 2, 2, 3), 2);
    parts[lane] = { even.own, odd.own };
    if (lane < LEAD / 2)
      parts[WARP + lane] = { even.past, odd.past };
  }

  __device__ __forceinline__ void shrink_part_of_cell (const float *samples, float *parts) const
  {
    const int n_lanes = unsigned (step) / COUNT, lane = threadIdx.x % WARP, shift = n_lanes / 2;
    Point point = { share (samples, COUNT, 0) };

#pragma unroll
    for (int i = 1; i < POINTS; i++)
      point.add (share (samples, COUNT, i), i * n_lanes);
#pragma unroll
    for (int distance = 1; distance < GCF_MOST_STEP / FOOTPRINT_WIDTH; distance *= 2) {
      if (distance >= n_lanes)
        break;
      point.own += __shfl_xor_sync (~0u, point.own, distance);
      point.past += __shfl_xor_sync (~0u, point.past, distance);
    }

    /* The lanes of a cell all have its sums. */
    parts[lane >> shift] = point.own;
    if (lane >> shift < LEAD)
      parts[(WARP + lane) >> shift] = point.past;
  }

  int step;
  alignas (float4) float weights[COUNT][POINTS];
};

/* The four rows of points that a thread's samples are adding to. */
template <typename Kind>
class Sums
{
  static constexpr int CHANNELS = Kind::MOST_CHANNELS;

public:
  __device__ __forceinline__ Sums (
      const Channels<Kind> &channels, const GcfCudaCoarse &coarse, Band band)
      : channels (channels), coarse (coarse),
        next ((band.first + blockIdx.y * OVERLAP) * coarse.parts.pitch +
            thread_index () / WARP * (coarse.block_cells[channels.index (0)] + LEAD))
  {
  }

  /* The two rows from a @phase on. */
  template <typename Step>
  __device__ __forceinline__ void add (const GcfPixel *pixels, int phase, Step step)
  {
    for_each_pixel ([&] (int i) {
      const float4 four = find_weights (coarse, phase + i / FOOTPRINT_WIDTH, step);
      const float weights[] = { four.x, four.y, four.z, four.w };

#pragma unroll
      for (int n = 0; n < POINTS * CHANNELS; n++)
        sums[n / CHANNELS][n % CHANNELS][i % FOOTPRINT_WIDTH] +=
            weights[n / CHANNELS] * channel_of (pixels[i], n % CHANNELS);
    });
  }

  /* Shrinks and stores the first, and starts another. */
  template <typename Source>
  __device__ __forceinline__ void advance (const Source &source)
  {
    /* The weights would take registers that reading needs, if they were fetched only once. */
    const int step =
        (CHANNELS > 2 ? in_register (coarse.grid.step) : coarse.grid.step) >> channels.halvings_x;
    const Line<FOOTPRINT_WIDTH> line (coarse, step);
    const Line<FOOTPRINT_WIDTH / 2> halved_line (coarse, step / 2);

    source.arrange (sums[0]);
#pragma unroll
    for (int c = 0; c < CHANNELS; c++) {
      float *parts = gcf_cuda_points_row (&coarse.parts, channels.index (c), 0) + next;

      if (channels.is_halved (c))
        halved_line.shrink (sums[0][c], parts);
      else if (channels.has (c))
        line.shrink (sums[0][c], parts);
#pragma unroll
      for (int i = 0; i < POINTS * FOOTPRINT_WIDTH; i++) {
        const int point = i / FOOTPRINT_WIDTH, x = i % FOOTPRINT_WIDTH;

        sums[point][c][x] = point < OVERLAP ? sums[(point + 1) % POINTS][c][x] : 0;
      }
    }
    next += coarse.parts.pitch;
  }

private:
  const Channels<Kind> &channels;
  const GcfCudaCoarse &coarse;
  unsigned next; /* among a channel's parts */
  float sums[POINTS][CHANNELS][FOOTPRINT_WIDTH] = {};
};

template <typename Source, typename Kind>
__device__ __forceinline__ void
shrink_band (Source source, const Channels<Kind> &channels, const GcfCudaCoarse &coarse)
{
  const Band band (coarse.n_cells_y);
  Sums<Kind> sums (channels, coarse, band);

  with_step<Source::UNROLLS> (coarse.grid.step >> channels.halvings_y, [&] (auto step) {
#pragma unroll 1
    for (int cell = band.first; cell < band.end; cell++) {
      source.start_cell (step);
      for_each_phase (step, [&] (int phase) {
        GcfPixel pixels[FOOTPRINT] = {};

        source.read (phase, pixels);
        sums.add (pixels, phase, step);
      });
      sums.advance (source);
    }
  });
#pragma unroll 1
  for (int i = 0; i < OVERLAP; i++)
    sums.advance (source);
}

template <typename Kind>
__device__ __forceinline__ void
shrink_plane (const typename Kind::Frame &frame, const GcfCudaCoarse &coarse)
{
  const Channels<Kind> channels (frame);
  const int step_x = coarse.grid.step >> channels.halvings_x,
            step_y = coarse.grid.step >> channels.halvings_y;
  const int left = FOOTPRINT_WIDTH * thread_index () - (coarse.grid.reach_x + LEAD) * step_x;
  const Band band (coarse.n_cells_y);
  const int top = (band.first - coarse.grid.reach_y - OVERLAP) * step_y;

  if (thread_index () / WARP * GCF_CUDA_WARP_SAMPLES >= coarse.n_cells_x * step_x)
    return;
  if constexpr (CONVERTS<Kind>) {
    shrink_band (FromPixels<Kind> (frame, left, top), channels, coarse);
  } else if (!channels.is_copied ()) {
    const bool meets_constant = frame.border == GCF_BORDER_CONSTANT &&
        (top < 0 || top + (band.end - band.first) * step_y > channels.height ());
    const Columns<Kind> columns (channels, frame.border, left);

    if (__all_sync (~0u, frame.is_aligned && columns.are_in_vector && !meets_constant))
      shrink_band (FromVectors<Kind> (frame, columns, top, step_y), channels, coarse);
    else
      shrink_band (FromWords<Kind> (frame, columns, top, step_y), channels, coarse);
  }
}

template <typename Kind>
__global__ void
__launch_bounds__ (BAND_THREADS, RESIDENT<Kind>)
    shrink (const __grid_constant__ typename Kind::Frame frame,
        const __grid_constant__ GcfCudaCoarse coarse)
{
  let_next_start ();
  with_plane<Kind> (
      frame, [&] (auto type) { shrink_plane<typename decltype (type)::Is> (frame, coarse); });
}

int
count_blocks_across (const GcfCudaCoarse &coarse)
{
  return divide_up (coarse.n_cells_x * coarse.grid.step, FOOTPRINT_WIDTH * BAND_THREADS);
}

} // namespace

void
gcf_cuda_divide_cells (const GcfPixels *pixels, GcfCudaCoarse *coarse)
{
  const GcfLayout &layout = pixels->layout;

  with_samples (*pixels, *coarse, [&] (auto type, const auto &, int depth) {
    using Kind = typename decltype (type)::Is;

    coarse->n_bands = count_bands (layout, *coarse,
        dim3 (count_blocks_across (*coarse), coarse->n_cells_y, depth), RESIDENT<Kind>);

    /* A warp takes half as many samples of the chroma that lies between its luma. */
    for (int i = 0; i < layout.n_channels; i++)
      coarse->block_cells[i] = GCF_CUDA_WARP_SAMPLES / coarse->grid.step
          << (Channels<Kind>::is_halved (1) ? 0 : layout.channels[i].halvings_x);
    return cudaSuccess;
  });
}

cudaError_t
gcf_cuda_launch_shrink (const GcfPixels *pixels, const GcfCudaCoarse *coarse, cudaStream_t stream)
{
  return with_samples (*pixels, *coarse, [&] (auto type, const auto &frame, int depth) {
    return launch (shrink<typename decltype (type)::Is>,
        dim3 (count_blocks_across (*coarse), coarse->n_bands, depth), BAND_THREADS, 0, stream,
        frame, *coarse);
  });
}
