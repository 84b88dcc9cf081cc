/* Between packed bytes and planes of them. */

#include "lib/cuda/kernels.h"
#include "lib/cuda/launch.cuh"

#include <stdint.h>

using namespace gcf;

namespace
{

constexpr int THREADS = 128, ROWS = 4, WORD = sizeof (uint32_t);

/* What a thread takes of a row: a word of each plane. */
template <int PERIOD>
struct alignas (PERIOD == 3 ? WORD : PERIOD * WORD) Words {
  uint32_t at[PERIOD];

  /* From the order of a packed row to a word for each plane, or back. */
  template <bool BACK>
  __device__ __forceinline__ Words deal () const
  {
    const auto from = [] (int byte) {
      return BACK ? byte % PERIOD * WORD + byte / PERIOD : byte % WORD * PERIOD + byte / WORD;
    };
    const auto pair = [&] (int byte) {
      const int low = from (byte), high = from (byte + 1);

      return __byte_perm (at[low / WORD], at[high / WORD], low % WORD | (WORD + high % WORD) << 4);
    };
    Words dealt;

#pragma unroll
    for (int i = 0; i < PERIOD; i++)
      dealt.at[i] = __byte_perm (pair (i * WORD), pair (i * WORD + 2), 0x5410);
    return dealt;
  }
};

struct Split {
  uint8_t *packed, *planes[GCF_MAX_PLANES];
  int packed_stride, stride, row_bytes, n_rows;
};

template <int PERIOD, bool MERGES>
__global__ void
__launch_bounds__ (THREADS) deal (const __grid_constant__ Split split)
{
  const int x = thread_index () * WORD, count = split.row_bytes - x * PERIOD;
  const bool is_whole = count >= PERIOD * WORD &&
      (uintptr_t (split.packed) | split.packed_stride) % alignof (Words<PERIOD>) == 0;
  const auto row_at = [&] (int row) {
    return int64_t (min (int (blockIdx.y) * ROWS + row, split.n_rows - 1));
  };
  const auto packed_at = [&] (int row) {
    return split.packed + row_at (row) * split.packed_stride + x * PERIOD;
  };
  const auto plane_at = [&] (int row, int plane) {
    return split.planes[plane] + row_at (row) * split.stride + x;
  };

  wait_for_previous ();
  if (!is_whole) {
    for (int i = 0; i < ROWS * PERIOD * WORD; i++) {
      const int row = i % ROWS, byte = i / ROWS;
      uint8_t *packed = packed_at (row) + byte,
              *planar = plane_at (row, byte % PERIOD) + byte / PERIOD;

      if (byte < count)
        *(MERGES ? packed : planar) = *(MERGES ? planar : packed);
    }
    return;
  }

  Words<PERIOD> words[ROWS];
#pragma unroll
  for (int row = 0; row < ROWS; row++) {
    if (!MERGES)
      words[row] = *reinterpret_cast<const Words<PERIOD> *> (packed_at (row));
#pragma unroll
    for (int plane = 0; MERGES && plane < PERIOD; plane++)
      words[row].at[plane] = *reinterpret_cast<const uint32_t *> (plane_at (row, plane));
  }
#pragma unroll
  for (int row = 0; row < ROWS; row++) {
    const Words<PERIOD> dealt = words[row].template deal<MERGES> ();

    if (MERGES)
      *reinterpret_cast<Words<PERIOD> *> (packed_at (row)) = dealt;
#pragma unroll
    for (int plane = 0; !MERGES && plane < PERIOD; plane++)
      *reinterpret_cast<uint32_t *> (plane_at (row, plane)) = dealt.at[plane];
  }
}

template <int PERIOD>
auto
kernel_for (bool merges)
{
  return merges ? deal<PERIOD, true> : deal<PERIOD, false>;
}

} // namespace

cudaError_t
gcf_cuda_launch_split (const GcfPlanes *packed, const GcfPlanes *planes, const GcfFormat *format,
    gint period, gboolean merges, const GcfCudaLimits *limits, cudaStream_t stream)
{
  const decltype (kernel_for<2> (merges)) kernels[] = { kernel_for<2> (merges),
    kernel_for<3> (merges), kernel_for<4> (merges) };
  const Split split = { packed->data[0],
    { planes->data[0], planes->data[1], planes->data[2], planes->data[3] }, int (packed->stride[0]),
    int (planes->stride[0]), format->row_bytes[0], format->rows[0] };

  return launch (kernels[period - 2],
      dim3 (divide_up (split.row_bytes, period * WORD * THREADS), divide_up (split.n_rows, ROWS)),
      THREADS, 0, Queue (stream, merges && limits->launches_early), split);
}
