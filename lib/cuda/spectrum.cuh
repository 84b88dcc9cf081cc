/* Prepares a kernel for the fused paths: its spectrum, in the order that a path reads it, and that
 * path's twiddle factors.
 *
 * The transform is a plain sum in float64. That is quick enough for something done once, needs no
 * plan, and adds no error of its own. */
#pragma once

#include "lib/cuda/launch.cuh"
#include "lib/kernel/taps.h"

namespace gcf
{

/* Bin @k of the DFT of length @size of @count values, the last of which stands at position 0 and
 * the others before it. So a filtered tile's good samples start at its first. */
template <typename Value>
__device__ __forceinline__ double2
trailing_dft (Value value, int count, int k, int size)
{
  double2 turn, sum = { 0, 0 };

  sincospi (2.0 * k / size, &turn.y, &turn.x);
  for (int i = 0; i < count; i++) {
    const double2 next = value (i);
    sum = { sum.x * turn.x - sum.y * turn.y + next.x, sum.x * turn.y + sum.y * turn.x + next.y };
  }
  return sum;
}

static __global__ void
transform_tap_rows (const GcfTaps taps, int size_x, double2 *rows)
{
  const int kx = thread_index ();
  const double *row = taps.values + size_t (blockIdx.y) * taps.width;

  rows[blockIdx.y * size_x + kx] = trailing_dft (
      [=] (int i) {
        return double2{ row[i], 0 };
      },
      taps.width, kx, size_x);
}

/* @order gives the (kx, ky) that belongs at an index. The inverse transform's scale goes in here.
 */
template <typename Order>
__global__ void
transform_tap_columns (
    const double2 *rows, int n_rows, int size_x, int size_y, Order order, float2 *spectrum)
{
  const int index = thread_index ();
  const int2 bin = order (index);
  const double2 sum =
      trailing_dft ([=] (int j) { return rows[j * size_x + bin.x]; }, n_rows, bin.y, size_y);
  const double scale = 1.0 / size_x / size_y;

  spectrum[index] = { float (sum.x * scale), float (sum.y * scale) };
}

/* Row r, column c of @size / @columns rows is exp (-2 pi i r c / size). */
static __global__ void
fill_twiddles (int size, int columns, float2 *twiddles)
{
  const int index = thread_index ();
  double sine, cosine;

  sincospi (-2.0 * (index / columns) * (index % columns) / size, &sine, &cosine);
  twiddles[index] = { float (cosine), float (sine) };
}

/* One axis of a path: its length, a multiple of 64, and the columns of its table of twiddles. */
struct Axis {
  int size, twiddle_columns;
};

/* Writes the spectrum, then the twiddles of x, then those of y. */
template <typename Order>
cudaError_t
prepare_spectrum (const GcfTaps &taps, Axis x, Axis y, Order order, void *scratch, void *prepared,
    cudaStream_t stream)
{
  constexpr int threads = 64;
  double2 *rows = static_cast<double2 *> (scratch);
  float2 *spectrum = static_cast<float2 *> (prepared), *twiddles = spectrum + x.size * y.size;
  cudaError_t result = launch (transform_tap_rows, dim3 (x.size / threads, taps.height), threads, 0,
      stream, taps, x.size, rows);

  if (result == cudaSuccess)
    result = launch (transform_tap_columns<Order>, x.size / threads * y.size, threads, 0, stream,
        rows, taps.height, x.size, y.size, order, spectrum);
  if (result == cudaSuccess)
    result = launch (
        fill_twiddles, x.size / threads, threads, 0, stream, x.size, x.twiddle_columns, twiddles);
  if (result == cudaSuccess)
    result = launch (fill_twiddles, y.size / threads, threads, 0, stream, y.size, y.twiddle_columns,
        twiddles + x.size);
  return result;
}

} // namespace gcf
