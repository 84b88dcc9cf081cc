/* Turns a job's functions into the values of lib/device/function.h. The build compiles a file that
 * includes this once for each instruction set, which GCF_ISA names.
 *
 *   GCF_DEFINE_POINTWISE (name, Arguments, traits)      with GCF_WRAPS or GCF_LOADS_MUCH, or 0
 *   GCF_DEFINE_WORKGROUP (name, Arguments, n_resident)  for that many on a multiprocessor, or 0
 *   GCF_DEFINE_CODE (name, Arguments) { ... }           a GcfCode, in a *-cpu.c and in a *.cu
 *   GCF_DEFINE_CPU_CODE (name, Arguments) { ... }       one that a device has no use for */
#pragma once

#ifdef __CUDACC__
#include "lib/cuda/function.cuh"
#define GCF_LINKAGE extern "C"
#else
#include "lib/cpu/simd/function.h"
#define GCF_LINKAGE extern
#endif

#ifdef __x86_64__
#define GCF_IF_X86(code) code
#else
#define GCF_IF_X86(code) NULL
#endif

#ifdef GCF_HAVE_AVX512
#define GCF_IF_AVX512(code) code
#else
#define GCF_IF_AVX512(code) NULL
#endif

#ifdef GCF_HAVE_CUDA
#define GCF_IF_CUDA(code) code
#else
#define GCF_IF_CUDA(code) NULL
#endif

/* One of the compilations gathers the code of them all. */
#ifdef GCF_GATHERS_CODE
#define GCF_DEFINE_VALUE(name, Arguments, for_cuda) \
  GcfCode gcf_##name##_on_baseline, gcf_##name##_on_avx2, gcf_##name##_on_avx512, \
      gcf_##name##_on_cuda; \
  const GcfFunction gcf_##name##_function = { sizeof (Arguments), gcf_##name##_on_baseline, \
    GCF_IF_X86 (gcf_##name##_on_avx2), GCF_IF_AVX512 (gcf_##name##_on_avx512), for_cuda };
#else
#define GCF_DEFINE_VALUE(name, Arguments, for_cuda) \
  GCF_LINKAGE GcfCode G_PASTE (gcf_##name##_on_, GCF_ISA);
#endif

#define GCF_CODE_HEAD(name) \
  gboolean G_PASTE (gcf_##name##_on_, GCF_ISA) ( \
      GcfBackend * backend, const GcfCall *call, GError **error)

#define GCF_DEFINE_CODE(name, Arguments) \
  GCF_DEFINE_VALUE (name, Arguments, GCF_IF_CUDA (gcf_##name##_on_cuda)) GCF_CODE_HEAD (name)
#define GCF_DEFINE_CPU_CODE(name, Arguments) \
  GCF_DEFINE_VALUE (name, Arguments, NULL) GCF_CODE_HEAD (name)
