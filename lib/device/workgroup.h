/* Workgroup functions: pointwise passes over a list of small pieces of work, in the back end's
 * memory.
 *
 * A workgroup takes one item of the list. On the device it is a block of threads, standing in a
 * grid; on the host it is one thread, and the loops below are plain ones that the compiler
 * vectorises. Items are taken in any order, so none reads what another writes. */
#pragma once

#include "lib/device/function.h"

#define GCF_WORKGROUP_SIZE 128

#ifdef __CUDA_ARCH__
#define GCF_IS_DEVICE TRUE
#define GCF_WORKGROUP_COLUMNS 8
#define GCF_WORKGROUP_ROWS (GCF_WORKGROUP_SIZE / GCF_WORKGROUP_COLUMNS)
#define GCF_LOCAL_ID ((gint) threadIdx.x)
#define GCF_WARP 32
#define GCF_SHARED __shared__
#define GCF_UNROLLED _Pragma ("unroll")
#define GCF_ROLLED _Pragma ("unroll 1")
#define GCF_FOUR_AT_ONCE _Pragma ("unroll 4")
#else
#define GCF_IS_DEVICE FALSE
#define GCF_WORKGROUP_COLUMNS 1
#define GCF_WORKGROUP_ROWS 1
#define GCF_LOCAL_ID 0
#define GCF_WARP 1
#define GCF_SHARED
#define GCF_UNROLLED
#define GCF_ROLLED
#define GCF_FOUR_AT_ONCE
#endif

#define GCF_N_THREADS (GCF_WORKGROUP_COLUMNS * GCF_WORKGROUP_ROWS)

/* The positions from @first to before @end that are this thread's. A position has the same thread
 * in every loop. */
#define GCF_FOR_OWN(position, first, end, place, n_places) \
  for (gint position = (first) + (((place) - (first)) & ((n_places) -1)); (position) < (end); \
       (position) += (n_places))
#define GCF_FOR_OWN_COLUMNS(x, first, end) \
  GCF_FOR_OWN (x, first, end, GCF_LOCAL_ID % GCF_WORKGROUP_COLUMNS, GCF_WORKGROUP_COLUMNS)
#define GCF_FOR_OWN_ROWS(y, first, end) \
  GCF_FOR_OWN (y, first, end, GCF_LOCAL_ID / GCF_WORKGROUP_COLUMNS, GCF_WORKGROUP_ROWS)
#define GCF_FOR_OWN_INDICES(i, first, end) GCF_FOR_OWN (i, first, end, GCF_LOCAL_ID, GCF_N_THREADS)

/* The same for work that is shared out among the warps, and then among a warp's threads. */
#define GCF_N_WARPS (GCF_N_THREADS / GCF_WARP)
#define GCF_FOR_OWN_IN_GROUP(i, end) \
  for (gint i = GCF_LOCAL_ID / GCF_WARP; (i) < (end); (i) += GCF_N_WARPS)
#define GCF_FOR_OWN_IN_WARP(i, first, end) \
  for (gint i = (first) + GCF_LOCAL_ID % GCF_WARP; (i) < (end); (i) += GCF_WARP)

/* Counts to @end. The device unrolls a loop only if it sees a constant bound, which is @most. The
 * host vectorises a short one only if it has not unrolled it. */
#ifdef __CUDACC__
#define GCF_FOR_UP_TO(i, end, most) GCF_UNROLLED for (gint i = 0; i < (most); i++) if (i < (end))
#else
#define GCF_FOR_UP_TO(i, end, most) _Pragma ("GCC unroll 1") for (gint i = 0; (i) < (end); (i)++)
#endif

/* Before a short loop within one that the host should vectorise. */
#ifdef __CUDACC__
#define GCF_ALWAYS_UNROLLED GCF_UNROLLED
#else
#define GCF_ALWAYS_UNROLLED _Pragma ("GCC unroll 8")
#endif

/* Before a loop whose steps do not depend on each other. */
#if defined(__CUDACC__)
#define GCF_IN_ANY_ORDER
#elif defined(__clang__)
#define GCF_IN_ANY_ORDER _Pragma ("clang loop vectorize(assume_safety)")
#else
#define GCF_IN_ANY_ORDER _Pragma ("GCC ivdep")
#endif

/* The address of some GCF_SHARED @memory, which the device would otherwise work out anew, and
 * slowly, at each use. They all call it. */
GCF_INLINE gpointer
gcf_workgroup_hold (gpointer memory)
{
#ifdef __CUDA_ARCH__
  return __cvta_shared_to_generic (
      __shfl_sync (G_MAXUINT32, (guint32) __cvta_generic_to_shared (memory), 0));
#else
  return memory;
#endif
}

/* Waits until every thread has come here, after which they see what the others have written. */
GCF_INLINE void
gcf_barrier (void)
{
#ifdef __CUDA_ARCH__
  __syncthreads ();
#endif
}

/* The same within a GCF_WARP. */
GCF_INLINE void
gcf_warp_barrier (void)
{
#ifdef __CUDA_ARCH__
  __syncwarp ();
#endif
}

/* A gcf_barrier() that tells them all whether @condition holds for any. */
GCF_INLINE gboolean
gcf_workgroup_any (gboolean condition)
{
#ifdef __CUDA_ARCH__
  return __syncthreads_or (condition);
#else
  return condition;
#endif
}

/* The @bits of all the threads in this one's GCF_WARP. They all call it. */
GCF_INLINE guint64
gcf_warp_unite (guint64 bits)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  bits = (guint64) __reduce_or_sync (G_MAXUINT32, (guint32) (bits >> 32)) << 32 |
      __reduce_or_sync (G_MAXUINT32, (guint32) bits);
#elif defined(__CUDA_ARCH__)
  for (gint distance = GCF_WARP / 2; distance > 0; distance /= 2)
    bits |= __shfl_xor_sync (G_MAXUINT32, bits, distance);
#endif
  return bits;
}

/* Adds 1 to a @counter that any thread may share, and returns its old value. */
GCF_INLINE gint
gcf_count_up (gint *counter)
{
#ifdef __CUDA_ARCH__
  return atomicAdd (counter, 1);
#else
  return g_atomic_int_add (counter, 1);
#endif
}

/* For a variable that only this workgroup uses. */
GCF_INLINE void
gcf_workgroup_raise (gint *highest, gint value)
{
#ifdef __CUDA_ARCH__
  atomicMax (highest, value);
#else
  *highest = MAX (*highest, value);
#endif
}

/* The sum of @value over this thread's run of @n_threads, which is a power of 2 up to a GCF_WARP.
 * They all call it. */
GCF_INLINE gfloat
gcf_sum_among (gfloat value, gint n_threads)
{
#ifdef __CUDA_ARCH__
  const guint run = G_MAXUINT32 >> (GCF_WARP - n_threads) << (GCF_LOCAL_ID % GCF_WARP & -n_threads);

  for (gint distance = n_threads / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync (run, value, distance);
#endif
  return value;
}

/* The sum of every thread's @value, in a fixed order. They all call it, and they all get it. */
GCF_INLINE gdouble
gcf_workgroup_sum (gdouble value)
{
#ifdef __CUDA_ARCH__
  const gint warp = 32;
  __shared__ gdouble sums[GCF_WORKGROUP_SIZE / warp];

  for (gint distance = warp / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync (G_MAXUINT32, value, distance);
  __syncthreads ();
  if (GCF_LOCAL_ID % warp == 0)
    sums[GCF_LOCAL_ID / warp] = value;
  __syncthreads ();
  value = 0;
  for (gint i = 0; i < GCF_WORKGROUP_SIZE / warp; i++)
    value += sums[i];
#endif
  return value;
}
