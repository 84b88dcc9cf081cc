/* The pools of a CUDA back end. Each keeps @context alive, and may be used from any thread. */
#pragma once

#include "lib/cuda/runtime/context.h"
#include "lib/device/block.h"

/* Device memory for one stream, whose order alone makes reuse safe. */
GcfPool *gcf_cuda_scratch_pool_new (GcfCudaContext *context);

/* Device memory that passes between streams. Each block's fence is a cudaEvent_t, and blocks go
 * round in threes, so that one is copied while another is computed on. */
GcfPool *gcf_cuda_slot_pool_new (GcfCudaContext *context);

/* Device memory with such fences, which one stream writes and any may then read. */
GcfPool *gcf_cuda_shared_pool_new (GcfCudaContext *context);

/* Page-locked host memory with such fences, up to a budget. See gcf_pool_new() for @n_resting. */
GcfPool *gcf_cuda_pinned_pool_new (GcfCudaContext *context, guint n_resting);

/* Ordinary host memory, for the little that is passed to kernels by value. */
GcfPool *gcf_cuda_argument_pool_new (void);
