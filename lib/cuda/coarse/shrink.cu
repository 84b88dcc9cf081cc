/* A thread goes down its band, and sums it into the rows of points that are under way. Its warp
 * shrinks each finished one along its length. */

#include "lib/cuda/coarse/samples.cuh"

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

/* The sources go down from row @top. They are told where a cell of so many rows starts, and then
 * read two at a time. They may read samples out of order, and arrange() their sums. */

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
