/* Asking early for memory that the CPU cannot foresee, such as rows that are short and far apart.
 */
#pragma once

#include "lib/pixel/image.h"

#define GCF_CACHE_LINE 64

/* GCC drops a call to a function that only prefetches, unless it has inlined it first. */
#ifdef __CUDACC__
#define GCF_PREFETCHER GCF_INLINE
#else
#define GCF_PREFETCHER static inline __attribute__ ((always_inline))
#endif

/* The @n_bytes at @ahead bytes from @address need not exist. The device does nothing, since it has
 * other threads to run while one waits. */
GCF_PREFETCHER void
gcf_prefetch (gconstpointer address, gsize ahead, gsize n_bytes)
{
#ifndef __CUDA_ARCH__
  for (gsize done = 0; done < n_bytes; done += GCF_CACHE_LINE)
    __builtin_prefetch ((gconstpointer) ((guintptr) address + ahead + done), 0, 2);
#endif
}

/* For @width samples from (@x, @y) of @count rasters, inside them or not. */
GCF_PREFETCHER void
gcf_prefetch_rasters (const GcfRaster *rasters, gint count, gint x, gint y, gint width)
{
  for (gint i = 0; i < count; i++) {
    gcf_prefetch (rasters[i].data, ((gssize) y * rasters[i].pitch + x) * sizeof (gfloat),
        width * sizeof (gfloat));
  }
}
