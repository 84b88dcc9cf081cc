/* Loading and storing words as whole vectors. */
#pragma once

#include "lib/cuda/pixels/words.cuh"
#include "lib/pixel/inline.h"

#include <cuda_fp16.h>

namespace gcf
{

/* A code of at most 10 bits is the mantissa of the half that is 1024 more. */
constexpr uint32_t RAISED_BYTES = 0x64006400;

/* From two such halves to their codes, less the @middle. */
__device__ __forceinline__ uint32_t
to_halves (uint32_t raised, float middle)
{
  const __half2 pair =
      __hsub2 (reinterpret_cast<const __half2 &> (raised), __float2half2_rn (1024 + middle));

  return reinterpret_cast<const uint32_t &> (pair);
}

/* N words side by side, at a multiple of N. A Coding has the mask, middle and shift of a Work. */
template <typename Word, int N>
struct Chunk {
  static constexpr int BYTES = N * sizeof (Word), PER_QUAD = 4 / sizeof (Word);
  using Vector = std::conditional_t<BYTES == 2, uint16_t,
      std::conditional_t<BYTES % 8 != 0, uint32_t, std::conditional_t<BYTES == 8, uint2, uint4>>>;

  alignas (BYTES < 4 ? 4 : sizeof (Vector)) uint32_t quads[divide_up (BYTES, 4)];

  static __device__ __forceinline__ bool suits (const GcfCudaWords &words)
  {
    return (uintptr_t (words.data) | words.stride) % sizeof (Vector) == 0;
  }

  static __device__ __forceinline__ uint8_t *address (const GcfCudaWords &words, int x, int y)
  {
    return words.data + (int64_t (y) * words.stride + x * int (sizeof (Word)));
  }

  __device__ __forceinline__ void load (const uint8_t *from)
  {
    if constexpr (BYTES <= 4) {
      quads[0] = __ldg (reinterpret_cast<const Vector *> (from));
    } else {
#pragma unroll
      for (int i = 0; i < int (BYTES / sizeof (Vector)); i++)
        reinterpret_cast<Vector *> (quads)[i] = __ldg (reinterpret_cast<const Vector *> (from) + i);
    }
  }

  /* Where word @i is still 0. */
  __device__ __forceinline__ void put (int i, uint32_t word)
  {
    quads[i / PER_QUAD] |= word << i % PER_QUAD * 8 * sizeof (Word);
  }

  /* As word_to_float() gives it. */
  template <typename Coding>
  __device__ __forceinline__ float value (const Coding &coding, int i) const
  {
    const uint32_t quad = quads[i / PER_QUAD];

    if constexpr (sizeof (Word) == 1)
      return from_integer_bits (__byte_perm (quad, INTEGER_FLOAT_BITS, 0x7440 + i % 4), 0);
    else
      return word_to_float<Word> (coding, quad >> 16 * (i % PER_QUAD));
  }

  /* Words @i and @i + 1, staged as halves, if they are codes of at most 10 bits. */
  template <typename Coding>
  __device__ __forceinline__ uint32_t codes (const Coding &coding, int i) const
  {
    const uint32_t quad = quads[i / PER_QUAD];

    if constexpr (sizeof (Word) == 1)
      return to_halves (
          __byte_perm (quad, RAISED_BYTES >> 24, i % 4 ? 0x4342 : 0x4140), GCF_CUDA_MIDDLE_BYTE);
    else
      return to_halves ((quad >> coding.shift & 0x03ff03ff) | RAISED_BYTES, 512);
  }

  /* From the results of encode(). */
  template <typename Coding>
  static __device__ __forceinline__ void store (
      const Coding &coding, const uint32_t *codes, uint8_t *to)
  {
    union {
      uint32_t quads[divide_up (BYTES, 4)];
      Vector vectors[BYTES / sizeof (Vector)];
    } packed;

#pragma unroll
    for (int i = 0; i < divide_up (BYTES, 4); i++, codes += PER_QUAD) {
      if constexpr (BYTES == 2)
        packed.quads[i] = __byte_perm (codes[0], codes[1], 0x40);
      else if constexpr (sizeof (Word) == 1)
        packed.quads[i] = __byte_perm (
            __byte_perm (codes[0], codes[1], 0x40), __byte_perm (codes[2], codes[3], 0x40), 0x5410);
      else if constexpr (sizeof (Word) == 2)
        packed.quads[i] = __byte_perm (codes[0], codes[1], 0x5410) << coding.shift;
      else
        packed.quads[i] = *codes;
    }
#pragma unroll
    for (int i = 0; i < int (BYTES / sizeof (Vector)); i++)
      reinterpret_cast<Vector *> (to)[i] = packed.vectors[i];
  }
};

} // namespace gcf
