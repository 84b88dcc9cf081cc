/* Adds up the time that stretches of a stream take on the GPU, without waiting for them.
 * The context must be pushed. A stretch that cannot be timed is left out. */
#pragma once

#include <cuda_runtime_api.h>
#include <glib.h>

G_BEGIN_DECLS

#define GCF_CUDA_TIMER_STRETCHES 16

/* Starts as all zeros, with its lock initialised. */
typedef struct {
  GMutex lock; /* lets another thread ask for the sum */
  struct {
    cudaEvent_t start, stop;
    gboolean recorded;
  } stretches[GCF_CUDA_TIMER_STRETCHES];
  guint next;
  gboolean running;
  gint64 total_ns;
} GcfCudaTimer;

void gcf_cuda_timer_start (GcfCudaTimer *timer, cudaStream_t stream);

/* Does nothing unless it is running. */
void gcf_cuda_timer_stop (GcfCudaTimer *timer, cudaStream_t stream);

/* Waits for the stretches so far, and gives their sum. */
gint64 gcf_cuda_timer_get_ns (GcfCudaTimer *timer);

void gcf_cuda_timer_clear (GcfCudaTimer *timer);

G_END_DECLS
