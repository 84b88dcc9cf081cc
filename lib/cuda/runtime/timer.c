#include "lib/cuda/runtime/timer.h"

#include "lib/cuda/runtime/check.h"

static gboolean
succeeded (cudaError_t result)
{
  gcf_cuda_note (result, "timing a frame");
  return result == cudaSuccess;
}

static void
collect (GcfCudaTimer *timer, guint index)
{
  float milliseconds;

  if (timer->stretches[index].recorded &&
      succeeded (cudaEventSynchronize (timer->stretches[index].stop)) &&
      succeeded (cudaEventElapsedTime (
          &milliseconds, timer->stretches[index].start, timer->stretches[index].stop)))
    timer->total_ns += (gint64) (milliseconds * 1e6);
  timer->stretches[index].recorded = FALSE;
}

static gboolean
record (cudaEvent_t *event, cudaStream_t stream)
{
  return (*event || succeeded (cudaEventCreate (event))) &&
      succeeded (cudaEventRecord (*event, stream));
}

void
gcf_cuda_timer_start (GcfCudaTimer *timer, cudaStream_t stream)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&timer->lock);

  collect (timer, timer->next);
  timer->running = record (&timer->stretches[timer->next].start, stream);
}

void
gcf_cuda_timer_stop (GcfCudaTimer *timer, cudaStream_t stream)
{
  if (!timer->running)
    return;

  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&timer->lock);
  timer->stretches[timer->next].recorded = record (&timer->stretches[timer->next].stop, stream);
  timer->next = (timer->next + 1) % GCF_CUDA_TIMER_STRETCHES;
  timer->running = FALSE;
}

gint64
gcf_cuda_timer_get_ns (GcfCudaTimer *timer)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&timer->lock);

  for (guint i = 0; i < GCF_CUDA_TIMER_STRETCHES; i++)
    collect (timer, i);
  return timer->total_ns;
}

void
gcf_cuda_timer_clear (GcfCudaTimer *timer)
{
  for (guint i = 0; i < GCF_CUDA_TIMER_STRETCHES; i++) {
    if (timer->stretches[i].start)
      succeeded (cudaEventDestroy (timer->stretches[i].start));
    if (timer->stretches[i].stop)
      succeeded (cudaEventDestroy (timer->stretches[i].stop));
  }
}
