/* The kernels around cuFFT. Each is one pass over memory. */

#include "lib/cuda/kernels.h"
#include "lib/cuda/launch.cuh"
#include "lib/cuda/pixels.cuh"

using namespace gcf;

namespace
{

constexpr int THREADS = 128;

/* A thread that pads or packs takes this many rows of one column, to have loads enough in flight.
 */
constexpr int ROWS = 8;

constexpr int TERMS_A_LAUNCH = 16;

dim3
grid_of (int width, int height, int depth = 1)
{
  return dim3 (divide_up (width, THREADS), height, depth);
}

template <typename Word>
__device__ __forceinline__ void
pad_words (const Work &work, const GcfTransform &transform, int x, int first_row, float *out)
{
  const Lane &lane = work.lanes[0];
  const GcfBorder border = work.pixels.layout.border;
  const int column = gcf_border_index (border, x, lane.width);
  float values[ROWS];

  if (first_row + ROWS <= lane.height) {
#pragma unroll
    for (int i = 0; i < ROWS; i++)
      values[i] = load_folded<Word> (work, lane, column, first_row + i);
  } else {
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
      const int y = gcf_padded_position (first_row + i, transform.height, transform.margin_y);
      values[i] = load_folded<Word> (work, lane, column, gcf_border_index (border, y, lane.height));
    }
  }
#pragma unroll
  for (int i = 0; i < ROWS; i++) {
    if (first_row + i < transform.height)
      out[i * transform.width] = (values[i] - lane.word_offset) * lane.unit_scale;
  }
}

__global__ void
pad (const __grid_constant__ Work work, const GcfTransform transform, float *padded)
{
  const int index = thread_index (), first_row = blockIdx.y * ROWS;

  if (index >= transform.width)
    return;

  const int x = gcf_padded_position (index, transform.width, transform.margin_x);
  float *out = padded + size_t (first_row) * transform.width + index;

  if (work.load_bytes == 1) {
    pad_words<uint8_t> (work, transform, x, first_row, out);
  } else if (work.load_bytes == 2) {
    pad_words<uint16_t> (work, transform, x, first_row, out);
  } else {
    for (int i = 0; i < min (ROWS, transform.height - first_row); i++) {
      const int y = gcf_padded_position (first_row + i, transform.height, transform.margin_y);
      out[i * transform.width] = load_anywhere (work, work.lanes[0], x, y);
    }
  }
}

__global__ void
place_taps (const GcfTaps taps, const GcfTransform transform, float *padded)
{
  const int x = thread_index ();

  if (x >= transform.width)
    return;
  for (int y = blockIdx.y; y < transform.height; y += gridDim.y) {
    const int first_x =
        transform.axes == GCF_AXES_COLUMNS ? 0 : (x + taps.anchor_x) % transform.width;
    const int first_y =
        transform.axes == GCF_AXES_ROWS ? 0 : (y + taps.anchor_y) % transform.height;
    double sum = 0;

    for (int j = first_y; j < taps.height; j += transform.height) {
      for (int i = first_x; i < taps.width; i += transform.width)
        sum += taps.values[size_t (j) * taps.width + i];
    }
    padded[size_t (y) * transform.width + x] = float (sum);
  }
}

struct Terms {
  const float2 *spectra[TERMS_A_LAUNCH], *kernels[TERMS_A_LAUNCH];
  int count;
  bool add_to_sum;
};

__global__ void
multiply (float2 *sum, const __grid_constant__ Terms terms, size_t n_bins)
{
  const size_t bin = size_t (blockIdx.x) * blockDim.x + threadIdx.x;

  if (bin >= n_bins)
    return;

  float2 total = terms.spectra[0][bin] * terms.kernels[0][bin];
#pragma unroll 4
  for (int t = 1; t < terms.count; t++)
    total = total + terms.spectra[t][bin] * terms.kernels[t][bin];
  sum[bin] = terms.add_to_sum ? sum[bin] + total : total;
}

template <typename Word>
__device__ __forceinline__ void
pack_words (
    const Work &work, const Lane &lane, const float *in, int pitch, int x, int y, int n_rows)
{
  uint8_t *out = lane.words.target + (y * lane.words.target_stride + x * lane.words.step);
  const Coder coder (lane);
  float values[ROWS];

#pragma unroll
  for (int i = 0; i < ROWS; i++)
    values[i] = i < n_rows ? in[i * pitch] : 0;
#pragma unroll
  for (int i = 0; i < ROWS; i++)
    store_word<Word> (
        out, i, lane.words.target_stride, i < n_rows, coder.word<Word> (work, values[i]));
  copy_extra<ROWS, Word> (lane, { x, y, 0, 1 }, n_rows, 0);
}

__global__ void
pack_lanes (const __grid_constant__ Work work, const __grid_constant__ GcfFloats filtered)
{
  const Lane &lane = work.lanes[blockIdx.z];
  const int x = thread_index (), y = blockIdx.y * ROWS, n_rows = min (ROWS, lane.height - y);

  if (x >= lane.width || n_rows <= 0)
    return;

  const int pitch = filtered.pitch[lane.channel];
  const float *in = filtered.data[lane.channel] + size_t (y) * pitch + x;

  if (work.store_bytes == 1) {
    pack_words<uint8_t> (work, lane, in, pitch, x, y, n_rows);
  } else if (work.store_bytes == 2) {
    pack_words<uint16_t> (work, lane, in, pitch, x, y, n_rows);
  } else {
    for (int i = 0; i < n_rows; i++)
      store_anyhow (work, lane, x, y + i, in[i * pitch]);
  }
}

__global__ void
pack_cells (const __grid_constant__ GcfPixels pixels, const __grid_constant__ GcfFloats filtered)
{
  if (thread_index () < pixels.layout.format.components[1].width)
    gcf_cell_store (&pixels, &filtered, blockIdx.z, thread_index (), blockIdx.y);
}

__global__ void
draw_view (const __grid_constant__ GcfView view)
{
  if (thread_index () < view.width)
    gcf_view_draw (&view, thread_index (), blockIdx.y);
}

} // namespace

cudaError_t
gcf_cuda_check_code (gint *capability)
{
  cudaFuncAttributes attributes = {};
  const cudaError_t result = cudaFuncGetAttributes (&attributes, multiply);

  *capability = attributes.ptxVersion;
  return result;
}

cudaError_t
gcf_cuda_launch_pad (
    const GcfCudaWork *work, const GcfTransform *transform, gfloat *padded, cudaStream_t stream)
{
  return launch (pad, grid_of (transform->width, divide_up (transform->height, ROWS)), THREADS, 0,
      stream, *work, *transform, padded);
}

cudaError_t
gcf_cuda_launch_place_taps (
    const GcfTaps *taps, const GcfTransform *transform, gfloat *padded, cudaStream_t stream)
{
  return launch (place_taps, grid_of (transform->width, MIN (transform->height, 1024)), THREADS, 0,
      stream, *taps, *transform, padded);
}

cudaError_t
gcf_cuda_launch_multiply (gfloat *sum, const gfloat *const *spectra, const gfloat *const *kernels,
    gint n_terms, gsize n_bins, cudaStream_t stream)
{
  constexpr int threads = 256;
  cudaError_t result = cudaSuccess;

  for (int first = 0; first < n_terms && result == cudaSuccess; first += TERMS_A_LAUNCH) {
    Terms terms = {};

    terms.count = MIN (n_terms - first, TERMS_A_LAUNCH);
    terms.add_to_sum = first > 0;
    for (int t = 0; t < terms.count; t++) {
      terms.spectra[t] = reinterpret_cast<const float2 *> (spectra[first + t]);
      terms.kernels[t] = reinterpret_cast<const float2 *> (kernels[first + t]);
    }
    result = launch (multiply, divide_up (int (n_bins), threads), threads, 0, stream,
        reinterpret_cast<float2 *> (sum), terms, n_bins);
  }
  return result;
}

cudaError_t
gcf_cuda_launch_pack (const GcfCudaWork *work, const GcfFloats *filtered, cudaStream_t stream)
{
  const GcfLayout &layout = work->pixels.layout;
  const GcfComponent &chroma = layout.format.components[1];

  if (!gcf_layout_is_coupled (&layout))
    return launch (pack_lanes, grid_of (work->width, divide_up (work->height, ROWS), work->n_lanes),
        THREADS, 0, stream, *work, *filtered);

  const int cell_rows = divide_up (work->height, 1 << chroma.halvings_y);
  return launch (pack_cells, grid_of (chroma.width, cell_rows, layout.n_fields), THREADS, 0, stream,
      work->pixels, *filtered);
}

cudaError_t
gcf_cuda_launch_view (const GcfView *view, cudaStream_t stream)
{
  return launch (draw_view, grid_of (view->width, view->height), THREADS, 0, stream, *view);
}
