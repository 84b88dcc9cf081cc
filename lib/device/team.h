/* Team functions: pointwise passes over a list of small pieces of work, in the back end's memory.
 *
 * A team takes one item of the list. On the device it is a block of threads, standing in a grid; on
 * the host it is one thread, and the loops below are plain ones that the compiler vectorises. Items
 * are taken in any order, so none reads what another writes. */
#pragma once

#include "lib/pixel/inline.h"

#define GCF_TEAM_SIZE 128

#ifdef __CUDA_ARCH__
#define GCF_TEAM_COLUMNS 8
#define GCF_TEAM_ROWS (GCF_TEAM_SIZE / GCF_TEAM_COLUMNS)
#define GCF_TEAM_MEMBER ((gint) threadIdx.x)
#define GCF_TEAM_WARP 32
#define GCF_TEAM_SHARED __shared__
#define GCF_UNROLLED _Pragma ("unroll")
#define GCF_ROLLED _Pragma ("unroll 1")
#else
#define GCF_TEAM_COLUMNS 1
#define GCF_TEAM_ROWS 1
#define GCF_TEAM_MEMBER 0
#define GCF_TEAM_WARP 1
#define GCF_TEAM_SHARED
#define GCF_UNROLLED
#define GCF_ROLLED
#endif

/* The positions from @first to before @end that are this member's. A position has the same member
 * in every loop. */
#define GCF_FOR_OWN(position, first, end, place, n_places) \
  for (gint position = (first) + (((place) - (first)) & ((n_places) -1)); (position) < (end); \
       (position) += (n_places))
#define GCF_FOR_OWN_COLUMNS(x, first, end) \
  GCF_FOR_OWN (x, first, end, GCF_TEAM_MEMBER % GCF_TEAM_COLUMNS, GCF_TEAM_COLUMNS)
#define GCF_FOR_OWN_ROWS(y, first, end) \
  GCF_FOR_OWN (y, first, end, GCF_TEAM_MEMBER / GCF_TEAM_COLUMNS, GCF_TEAM_ROWS)
#define GCF_FOR_OWN_INDICES(i, first, end) \
  GCF_FOR_OWN (i, first, end, GCF_TEAM_MEMBER, (GCF_TEAM_COLUMNS * GCF_TEAM_ROWS))

/* The address of some GCF_TEAM_SHARED @memory, which the device would otherwise work out anew, and
 * slowly, at each use. They all call it. */
GCF_INLINE gpointer
gcf_team_hold (gpointer memory)
{
#ifdef __CUDA_ARCH__
  return __cvta_shared_to_generic (
      __shfl_sync (G_MAXUINT32, (guint32) __cvta_generic_to_shared (memory), 0));
#else
  return memory;
#endif
}

/* Waits until every member has come here, after which they see what the others have written. */
GCF_INLINE void
gcf_team_wait (void)
{
#ifdef __CUDA_ARCH__
  __syncthreads ();
#endif
}

/* The same, and tells them all whether @condition holds for any. */
GCF_INLINE gboolean
gcf_team_any (gboolean condition)
{
#ifdef __CUDA_ARCH__
  return __syncthreads_or (condition);
#else
  return condition;
#endif
}

/* The @bits of all the members in this one's GCF_TEAM_WARP. They all call it. */
GCF_INLINE guint64
gcf_warp_unite (guint64 bits)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  bits = (guint64) __reduce_or_sync (G_MAXUINT32, (guint32) (bits >> 32)) << 32 |
      __reduce_or_sync (G_MAXUINT32, (guint32) bits);
#elif defined(__CUDA_ARCH__)
  for (gint distance = GCF_TEAM_WARP / 2; distance > 0; distance /= 2)
    bits |= __shfl_xor_sync (G_MAXUINT32, bits, distance);
#endif
  return bits;
}

/* These two change a shared variable in one step. The first returns its old value. */

GCF_INLINE gint
gcf_team_count (gint *counter)
{
#ifdef __CUDA_ARCH__
  return atomicAdd (counter, 1);
#else
  return (*counter)++;
#endif
}

GCF_INLINE void
gcf_team_raise (gint *highest, gint value)
{
#ifdef __CUDA_ARCH__
  atomicMax (highest, value);
#else
  *highest = MAX (*highest, value);
#endif
}

/* The sum of every member's @value, in a fixed order. They all call it, and they all get it. */
GCF_INLINE gdouble
gcf_team_sum (gdouble value)
{
#ifdef __CUDA_ARCH__
  const gint warp = 32;
  __shared__ gdouble sums[GCF_TEAM_SIZE / warp];

  for (gint distance = warp / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync (G_MAXUINT32, value, distance);
  __syncthreads ();
  if (GCF_TEAM_MEMBER % warp == 0)
    sums[GCF_TEAM_MEMBER / warp] = value;
  __syncthreads ();
  value = 0;
  for (gint i = 0; i < GCF_TEAM_SIZE / warp; i++)
    value += sums[i];
#endif
  return value;
}
