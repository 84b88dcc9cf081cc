/* Prepares a kernel for the paths that transform in their own kernels: its spectrum, in the order
 * that a path reads it, and that path's twiddle factors.
 *
 * The transform is a plain sum, which needs no plan. It is in float32, since most GPUs are slow at
 * float64, and stays within about 2^-23 of the sum of |k| by adding short runs with compensation.
 */
#pragma once

#include "lib/cuda/fft/fft.cuh"
#include "lib/cuda/kernels.h"
#include "lib/cuda/launch.cuh"

namespace gcf
{

/* exp (2 pi i @index / @size), for an @index from 0 to @size. The angle's rounding is made good. */
__device__ __forceinline__ float2
root_of_unity (int index, int size)
{
  const float twice = float (2 * (2 * index > size ? index - size : index));
  const float half_turns = twice / float (size);
  const float lost = 3.14159265f * fmaf (-half_turns, float (size), twice) / float (size);
  float2 root;

  sincospif (half_turns, &root.y, &root.x);
  return { fmaf (-lost, root.y, root.x), fmaf (lost, root.x, root.y) };
}

/* Bin @k of the DFT of length @size of @count values, the last of which stands at position 0 and
 * the others before it. So a filtered tile's good samples start at its first. */
template <typename Value>
__device__ __forceinline__ float2
trailing_dft (Value value, int count, int k, int size, const float2 *roots)
{
  constexpr int RUN = 8;
  float2 turns[RUN], sum = {}, lost = {};
  int index = 0;

#pragma unroll
  for (int i = 0; i < RUN; i++) {
    turns[i] = roots[index];
    index += index + k < size ? k : k - size;
  }

  const int run_step = index;
  index = 0;
  for (int first = 0; first < count; first += RUN) {
    float2 run = {};

#pragma unroll
    for (int i = 0; i < RUN; i++) {
      const float2 next = first + i < count ? value (count - 1 - first - i) : float2{};

      run =
          add_scaled (add_scaled (run, next.x, turns[i]), next.y, quarter_turn<INVERSE> (turns[i]));
    }

    const float2 term = run * roots[index] - lost, total = sum + term;
    lost = total - sum - term;
    sum = total;
    index += index + run_step < size ? run_step : run_step - size;
  }
  return sum;
}

/* One axis of a path: its length, a multiple of 64, and the columns of its table of twiddles. */
struct Axis {
  int size, twiddle_columns;
};

/* For x and then for y: the roots of unity, and twiddles whose row r, column c is
 * exp (-2 pi i r c / size). */
static __global__ void
fill_roots (Axis x, Axis y, float2 *roots, float2 *twiddles)
{
  const int at = thread_index (), index = at < x.size ? at : at - x.size;
  const Axis axis = at < x.size ? x : y;

  roots[at] = root_of_unity (index, axis.size);
  twiddles[at] = conjugate (
      root_of_unity (index / axis.twiddle_columns * (index % axis.twiddle_columns), axis.size));
}

static __global__ void
transform_tap_rows (const GcfCudaTaps taps, int size_x, const float2 *roots, float2 *rows)
{
  const int kx = thread_index ();
  const float *row = taps.values + size_t (blockIdx.y) * taps.width;
  const auto value = [=] (int i) { return make_float2 (row[i], 0); };

  rows[blockIdx.y * size_x + kx] = trailing_dft (value, taps.width, kx, size_x, roots);
}

/* @order gives the (kx, ky) that belongs at an index. The inverse transform's scale goes in here.
 */
template <typename Order>
__global__ void
transform_tap_columns (const float2 *rows, int n_rows, int size_x, int size_y, const float2 *roots,
    Order order, float2 *spectrum)
{
  const int index = thread_index ();
  const int2 bin = order (index);
  const auto value = [=] (int j) { return rows[j * size_x + bin.x]; };
  const float2 sum = trailing_dft (value, n_rows, bin.y, size_y, roots);
  const float n_bins = float (size_x) * float (size_y);

  spectrum[index] = { sum.x / n_bins, sum.y / n_bins };
}

/* Writes the spectrum, then the twiddles of x, then those of y. */
template <typename Order>
cudaError_t
prepare_spectrum (const GcfCudaTaps &taps, Axis x, Axis y, Order order, void *scratch,
    void *prepared, cudaStream_t stream)
{
  constexpr int threads = 64;
  float2 *roots = static_cast<float2 *> (scratch), *rows = roots + x.size + y.size;
  float2 *spectrum = static_cast<float2 *> (prepared);
  cudaError_t result = launch (fill_roots, (x.size + y.size) / threads, threads, 0, stream, x, y,
      roots, spectrum + x.size * y.size);

  if (result == cudaSuccess)
    result = launch (transform_tap_rows, dim3 (x.size / threads, taps.height), threads, 0, stream,
        taps, x.size, roots, rows);
  if (result == cudaSuccess)
    result = launch (transform_tap_columns<Order>, x.size / threads * y.size, threads, 0, stream,
        rows, taps.height, x.size, y.size, roots + x.size, order, spectrum);
  return result;
}

} // namespace gcf
