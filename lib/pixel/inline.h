/* The per-sample rules in this folder are compiled for the host and for the device. */
#pragma once

#include <glib.h>
#include <math.h>

#ifdef __CUDACC__
#define GCF_INLINE static inline __host__ __device__
#else
#define GCF_INLINE static inline
#endif
