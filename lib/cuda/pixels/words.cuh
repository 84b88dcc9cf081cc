/* How the kernels that filter read and write one word. Each is a few instructions with no branch,
 * so that loops of them can be unrolled. */
#pragma once

#include "lib/cuda/pixels/work.h"

#include <stdint.h>
#include <type_traits>

namespace gcf
{

using Work = GcfCudaWork;
using Lane = GcfCudaLane;

/* Most work has no mix, constant border or weighted pixels. Some kernels have a PLAIN form for it,
 * since even branches that are never taken cost them 5 to 10%. */
inline bool
is_plain (const Work &work)
{
  return !work.mixes && work.border != GCF_BORDER_CONSTANT && work.loads != GCF_CUDA_WEIGHTED;
}

/* Calls @function with a value of the type that @word stands for. Weighted pixels count as floats.
 */
template <typename Function>
__device__ __forceinline__ void
with_word (GcfCudaWord word, Function function)
{
  if (word == GCF_CUDA_BYTES)
    function (uint8_t ());
  else if (word == GCF_CUDA_SHORTS)
    function (uint16_t ());
  else
    function (float ());
}

/* A float from 2^23 to 2^24 has an integer in its low bits, so converting is a logical operation
 * and an addition rather than a trip to the slow conversion unit. */
constexpr uint32_t INTEGER_FLOAT_BITS = 0x4b000000;
constexpr float INTEGER_FLOAT = 8388608.0f;

__device__ __forceinline__ float
from_integer_bits (uint32_t bits, float middle)
{
  return __uint_as_float (bits) - (INTEGER_FLOAT + middle);
}

/* The compiler would fetch a kernel's argument again at each use, and where the lane is chosen at
 * run time that costs as much as a load. This makes it keep the value in a register. */
template <typename T>
__device__ __forceinline__ T
in_register (T value)
{
  if constexpr (std::is_same_v<T, float>)
    asm volatile("mov.b32 %0, %0;" : "+f"(value));
  else
    asm volatile("mov.b32 %0, %0;" : "+r"(value));
  return value;
}

/* The bits that store @value, which is a float or a part of the top code. A code is in the low 16.
 */
template <typename Word>
__device__ __forceinline__ uint32_t
encode (float value, float max_code)
{
  return __float_as_uint (
      std::is_same_v<Word, float> ? value : fmaf (__saturatef (value), max_code, INTEGER_FLOAT));
}

/* Turns a lane's results into what is stored. */
struct Coder {
  float scale, offset;

  Coder () = default;

  /* If results are @scaled already, only the offset is left to add. */
  __device__ __forceinline__ explicit Coder (const Lane &lane, bool scaled = false)
      : scale (in_register (scaled ? 1.0f : lane.scale)), offset (in_register (lane.offset))
  {
  }

  template <typename Word>
  __device__ __forceinline__ uint32_t code (const Work &work, float result) const
  {
    return encode<Word> (fmaf (result, scale, offset), work.max_code);
  }

  template <typename Word>
  __device__ __forceinline__ uint32_t word (const Work &work, float result) const
  {
    return code<Word> (work, result) << (sizeof (Word) == 2 ? work.shift : 0);
  }
};

/* In one instruction. In a sum of such products, the compiler would take three or four for each. */
__device__ __forceinline__ uint8_t *
step_by (const uint8_t *base, int index, int stride)
{
  uint8_t *address;

  asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(address) : "r"(index), "r"(stride), "l"(base));
  __builtin_assume (__isGlobal (address));
  return address;
}

__device__ __forceinline__ uint8_t *
word_at (const GcfCudaWords &words, int x, int y)
{
  return words.data + (int64_t (y) * words.stride + x * words.step);
}

/* The word @index times @stride bytes from @base if @wanted, else 0. It is a predicated load
 * because, given branches, each load would wait for the one before. */
template <typename Word>
__device__ __forceinline__ uint32_t
fetch_word (const uint8_t *base, int index, int stride, bool wanted = true)
{
  const uint8_t *address = base + int64_t (index) * stride;
  uint32_t word = 0;

  if constexpr (sizeof (Word) == 1)
    asm("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p ld.global.nc.u8 %0, [%1]; }"
        : "+r"(word)
        : "l"(address), "r"(int (wanted)));
  else if constexpr (sizeof (Word) == 2)
    asm("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p ld.global.nc.u16 %0, [%1]; }"
        : "+r"(word)
        : "l"(address), "r"(int (wanted)));
  else
    asm("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p ld.global.nc.u32 %0, [%1]; }"
        : "+r"(word)
        : "l"(address), "r"(int (wanted)));
  return word;
}

constexpr int LINE_BYTES = 128;

/* Asks for the memory at @address to be brought into the second-level cache. */
__device__ __forceinline__ void
prefetch_line (const void *address)
{
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* The counterpart of fetch_word(). */
template <typename Word>
__device__ __forceinline__ void
store_word (uint8_t *base, int index, int stride, bool wanted, uint32_t word)
{
  const uint8_t *address = base + int64_t (index) * stride;

  if constexpr (sizeof (Word) == 1)
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p st.global.u8 [%0], %1; }" ::"l"(address),
        "r"(word), "r"(int (wanted)));
  else if constexpr (sizeof (Word) == 2)
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %2, 0; @p st.global.u16 [%0], %1; }" ::"l"(address),
        "r"(word), "r"(int (wanted)));
  else
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %2, 0; @p st.global.u32 [%0], %1; }" ::"l"(address),
        "r"(word), "r"(int (wanted)));
}

/* Bytes need neither a mask nor centring, so they convert in one instruction. @Coding is a Work, or
 * has its mask and middle. */
template <typename Word, typename Coding>
__device__ __forceinline__ float
word_to_float (const Coding &coding, uint32_t word)
{
  if constexpr (sizeof (Word) == 2)
    return from_integer_bits ((word & coding.mask) | INTEGER_FLOAT_BITS, coding.middle);
  else
    return sizeof (Word) == 1 ? float (word) : __uint_as_float (word);
}

/* Gives a lane's byte of a pixel times its alpha, as a product of the pixel's four bytes with four
 * that are zero but for one. */
class Weigher
{
public:
  __device__ __forceinline__ Weigher (const Work &work, const Lane &lane)
      : selector (in_register (lane.weights)), middle (work.middle)
  {
  }

  /* @pixel was loaded as a float. */
  __device__ __forceinline__ float operator() (float pixel) const
  {
    const uint32_t bytes = __float_as_uint (pixel);

    return from_integer_bits (
        __dp4a (bytes, __byte_perm (bytes, 0xff, selector), INTEGER_FLOAT_BITS), middle);
  }

private:
  uint32_t selector;
  float middle;
};

/* The value to filter at a column and a row of a lane, either of which may be the constant's -1.
 * Not for weighted pixels. */
template <typename Word>
__device__ __forceinline__ float
load_folded (const Work &work, const Lane &lane, int column, int row)
{
  const bool inside = (column | row) >= 0;
  const float value = word_to_float<Word> (
      work, fetch_word<Word> (word_at (lane.in, 0, row), column, lane.in.step, inside));

  return inside ? value : lane.outside;
}

/* @result scaled, plus the mix of the original at (@x, @y) if that is @wanted. */
template <typename Word>
__device__ __forceinline__ float
add_original (const Work &work, const Lane &lane, float result, int x, int y, bool wanted = true)
{
  const uint32_t word =
      fetch_word<Word> (word_at (lane.original, 0, y), x, lane.original.step, wanted);

  return fmaf (word_to_float<Word> (work, word), lane.mix, result * lane.scale);
}

} // namespace gcf
