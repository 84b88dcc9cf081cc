/* What the row and the column passes share: long transforms in two steps, and their memory. */
#pragma once

#include "lib/cuda/fft/runs.cuh"
#include "lib/cuda/kernels.h"
#include "lib/cuda/launch.cuh"

#include <array>
#include <tuple>

namespace gcf
{

/* A transform of length FIRST * SECOND, as a matrix of FIRST rows in shared memory.
 *
 * The first step has a task for each column t: it transforms samples t, t + SECOND, ... and turns
 * them by the twiddle factors. The second has one for each row k: it transforms the row, which
 * gives bins k, k + FIRST, ... The inverse retraces the steps. */
template <int FIRST_, int SECOND_>
struct Length {
  static constexpr int FIRST = FIRST_, SECOND = SECOND_, SIZE = FIRST * SECOND;

  /* Odd, so that neither a row nor a column has bank conflicts. */
  static constexpr int PITCH = SECOND + 1, PADDED = FIRST * PITCH;

  /* Registers for the longer step's values and a little more. */
  static constexpr int REGISTERS = SECOND > 40 ? 168 : (FIRST > 16 ? 128 : (SECOND > 16 ? 96 : 64));

  static __device__ __forceinline__ void first_step (
      float2 *values, const float2 *twiddles, int t, Slots column)
  {
    fft<FIRST, FORWARD> (values);
#pragma unroll
    for (int k = 0; k < FIRST; k++)
      column[k] = k == 0 ? values[k] : values[k] * __ldg (twiddles + k * SECOND + t);
  }

  static __device__ __forceinline__ void undo_first_step (
      float2 *values, const float2 *twiddles, int t, Slots column)
  {
#pragma unroll
    for (int k = 0; k < FIRST; k++)
      values[k] = k == 0 ? column[k] : column[k] * conjugate (__ldg (twiddles + k * SECOND + t));
    fft<FIRST, INVERSE> (values);
  }
};

using Lengths = std::tuple<Length<16, 16>, Length<16, 32>, Length<24, 32>, Length<32, 32>,
    Length<32, 40>, Length<32, 48>, Length<32, 64>, Length<48, 48>, Length<40, 64>, Length<48, 64>,
    Length<64, 64>>;

/* Calls @function with the Length that has @size, which must be one of them. */
template <size_t INDEX = 0, typename Function>
auto
with_length (int size, Function function)
{
  using Candidate = std::tuple_element_t<INDEX, Lengths>;

  if constexpr (INDEX + 1 < std::tuple_size_v<Lengths>) {
    if (size != Candidate::SIZE)
      return with_length<INDEX + 1> (size, function);
  }
  return function (Candidate ());
}

constexpr int
blocks_that_fit (int threads, int registers)
{
  return 65536 / (divide_up (threads, 32) * 32 * registers);
}

/* One of a launch's items. */
struct Item {
  const Lane &lane;
  int good_x, x; /* results in a strip, and the column of the first */
  size_t offset; /* of its complex values in the passes' memory */
  const float2 *spectrum, *twiddles_x, *twiddles_y;

  __device__ __forceinline__ Item (const GcfCudaPasses &passes, const Work &work, int index)
      : lane (work.lanes[(passes.first_item + index) % work.n_lanes]),
        good_x (passes.size_x - work.reach_x.before - work.reach_x.after),
        x ((passes.first_item + index) / work.n_lanes * 2 * good_x),
        offset (size_t (index) * (work.height + 1) * passes.size_x),
        spectrum (static_cast<const float2 *> (lane.prepared)),
        twiddles_x (spectrum + passes.size_x * passes.size_y),
        twiddles_y (twiddles_x + passes.size_x)
  {
  }
};

} // namespace gcf
