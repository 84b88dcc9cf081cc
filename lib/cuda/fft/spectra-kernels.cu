/* The kernels around cuFFT. Each is one pass over memory. */

#include "lib/cuda/fft/runs.cuh"
#include "lib/cuda/kernels.h"
#include "lib/cuda/launch.cuh"

using namespace gcf;

namespace
{

constexpr int THREADS = 128;

/* A thread that pads or crops takes this many rows of one column, to have loads enough in flight.
 */
constexpr int ROWS = 8;

constexpr int TERMS_A_LAUNCH = 16;

dim3
grid_of (int width, int height, int depth = 1)
{
  return dim3 (divide_up (width, THREADS), height, depth);
}

template <typename Word>
__global__ void
pad (const __grid_constant__ Work work, const GcfTransform transform, float *padded)
{
  const Lane &lane = work.lanes[0];
  const int index = thread_index (), first_row = blockIdx.y * ROWS;

  if (index >= transform.width)
    return;

  const int x = gcf_padded_position (index, transform.width, transform.margin_x);
  const int column = gcf_border_index (work.border, x, lane.width);
  float *out = padded + size_t (first_row) * transform.width + index;
  float values[ROWS];

  if (first_row + ROWS <= min (lane.height, transform.height - transform.margin_y.before)) {
#pragma unroll
    for (int i = 0; i < ROWS; i++)
      values[i] = load_folded<Word> (work, lane, column, first_row + i);
  } else {
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
      const int y = gcf_padded_position (first_row + i, transform.height, transform.margin_y);
      values[i] =
          load_folded<Word> (work, lane, column, gcf_border_index (work.border, y, lane.height));
    }
  }
#pragma unroll
  for (int i = 0; i < ROWS; i++) {
    if (first_row + i < transform.height)
      out[i * transform.width] = fmaf (values[i], lane.in_scale, lane.in_offset);
  }
}

__global__ void
place_taps (const GcfCudaTaps taps, const GcfTransform transform, float *padded)
{
  const int x = thread_index ();

  if (x >= transform.width)
    return;
  for (int y = blockIdx.y; y < transform.height; y += gridDim.y) {
    const int first_x =
        transform.axes == GCF_AXES_COLUMNS ? 0 : (x + taps.anchor_x) % transform.width;
    const int first_y =
        transform.axes == GCF_AXES_ROWS ? 0 : (y + taps.anchor_y) % transform.height;
    float sum = 0, lost = 0; /* a large kernel wraps many times round a small frame */

    for (int j = first_y; j < taps.height; j += transform.height) {
      for (int i = first_x; i < taps.width; i += transform.width) {
        const float term = taps.values[size_t (j) * taps.width + i] - lost, total = sum + term;

        lost = total - sum - term;
        sum = total;
      }
    }
    padded[size_t (y) * transform.width + x] = sum;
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
__global__ void
crop (const __grid_constant__ Work work)
{
  const Lane &lane = work.lanes[blockIdx.z];
  const int x = thread_index (), y = blockIdx.y * ROWS, n_rows = min (ROWS, lane.height - y);

  if (x >= lane.width || n_rows <= 0)
    return;

  const Coder coder (lane, work.mixes);
  float values[ROWS];

#pragma unroll
  for (int i = 0; i < ROWS; i++)
    values[i] = __uint_as_float (
        fetch_word<float> (word_at (lane.in, x, y), i, lane.in.stride, i < n_rows));
  if (work.mixes) {
#pragma unroll
    for (int i = 0; i < ROWS; i++)
      values[i] = add_original<Word> (work, lane, values[i], x, y + i, i < n_rows);
  }
#pragma unroll
  for (int i = 0; i < ROWS; i++)
    store_word<Word> (word_at (lane.out, x, y), i, lane.out.stride, i < n_rows,
        coder.word<Word> (work, values[i]));
  copy_extra<ROWS, Word> (lane, { x, y, 0, 1 }, n_rows, 0);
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
  constexpr decltype (&pad<float>) kernels[] = { pad<uint8_t>, pad<uint16_t>, pad<float> };

  return launch (kernels[work->loads],
      grid_of (transform->width, divide_up (transform->height, ROWS)), THREADS, 0, stream, *work,
      *transform, padded);
}

cudaError_t
gcf_cuda_launch_place_taps (
    const GcfCudaTaps *taps, const GcfTransform *transform, gfloat *padded, cudaStream_t stream)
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
gcf_cuda_launch_crop (const GcfCudaWork *work, cudaStream_t stream)
{
  constexpr decltype (&crop<float>) kernels[] = { crop<uint8_t>, crop<uint16_t>, crop<float> };

  return launch (kernels[work->stores],
      grid_of (work->width, divide_up (work->height, ROWS), work->n_lanes), THREADS, 0, stream,
      *work);
}
