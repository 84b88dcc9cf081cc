/* The per-sample rules in this folder are compiled for the host and for the device. */
#pragma once

#include <glib.h>
#include <math.h>

#ifdef __CUDACC__
#define GCF_INLINE static __forceinline__ __host__ __device__
#define GCF_CONSTEXPR constexpr GCF_INLINE
#else
#define GCF_INLINE static inline
#define GCF_CONSTEXPR static inline
#endif

GCF_CONSTEXPR gint
divide_up (gint count, gint divisor)
{
  return (count + divisor - 1) / divisor;
}

GCF_CONSTEXPR gint
round_up (gint count, gint multiple)
{
  return divide_up (count, multiple) * multiple;
}

/* With NaN going to @low. Unlike fminf() and fmaxf(), a C compiler can vectorise this. */
GCF_INLINE gfloat
gcf_clamp (gfloat value, gfloat low, gfloat high)
{
#ifdef __CUDA_ARCH__
  return fminf (fmaxf (value, low), high);
#else
  const gfloat above = value > low ? value : low;

  return above < high ? above : high;
#endif
}

/* On the device these five are one or two instructions, and within about 2^-22. */

GCF_INLINE gfloat
gcf_divide (gfloat dividend, gfloat divisor)
{
#ifdef __CUDA_ARCH__
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(divisor));
  return dividend * divisor;
#else
  return dividend / divisor;
#endif
}

GCF_INLINE gfloat
gcf_root (gfloat value)
{
#ifdef __CUDA_ARCH__
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
#else
  return sqrtf (value);
#endif
}

GCF_INLINE gfloat
gcf_reciprocal_root (gfloat value)
{
#ifdef __CUDA_ARCH__
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
#else
  return 1 / sqrtf (value);
#endif
}

GCF_INLINE gfloat
gcf_log2 (gfloat value)
{
#ifdef __CUDA_ARCH__
  asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
#else
  return log2f (value);
#endif
}

GCF_INLINE gfloat
gcf_exp2 (gfloat value)
{
#ifdef __CUDA_ARCH__
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
#else
  return exp2f (value);
#endif
}
