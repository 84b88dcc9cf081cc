#include "lib/cuda/runtime/release-queue.h"

#include "lib/cuda/runtime/check.h"

#define MAX_PENDING 3

/* While frames flow, each one releases its predecessors. The thread only has to catch the last of
 * them, or free a buffer that upstream is waiting for, so it polls rather than spins. */
#define POLL_MICROSECONDS 500

/* An event costs the host a few microseconds. Frames that come this close together share one. */
#define SHARING_MICROSECONDS 25

typedef struct {
  GDestroyNotify func; /* or NULL */
  gpointer data;
} Release;

typedef struct {
  cudaEvent_t done;
  Release releases[2];
} Pending;

struct GcfCudaReleaseQueue {
  GcfCudaContext *context;
  GThread *thread;

  GMutex lock;
  GCond wake;
  GQueue pending;   /* oldest first */
  GQueue spare;     /* released, with their events kept for reuse */
  Release unmarked; /* newer than those, and left for the next event */
  cudaStream_t unmarked_stream;
  gint64 last_added; /* monotonic time */
  guint64 n_added;
  gboolean asleep, stopping;
};

static void
release_all (const Release releases[2])
{
  for (gint i = 0; i < 2; i++) {
    if (releases[i].func)
      releases[i].func (releases[i].data);
  }
}

/* Releases what is finished, and waits for the oldest while more than @max_pending remain. The last
 * @n_fresh are not even asked about, which takes a microsecond each. */
static void
release_finished (GcfCudaReleaseQueue *queue, guint max_pending, guint n_fresh)
{
  for (;;) {
    g_mutex_lock (&queue->lock);
    Pending *oldest = queue->pending.length > n_fresh ? g_queue_peek_head (&queue->pending) : NULL;
    const gboolean overdue = queue->pending.length > max_pending;
    const gboolean take = oldest && (overdue || cudaEventQuery (oldest->done) != cudaErrorNotReady);
    if (take)
      g_queue_pop_head (&queue->pending);
    g_mutex_unlock (&queue->lock);
    if (!take)
      return;

    if (overdue)
      gcf_cuda_note (cudaEventSynchronize (oldest->done), "reading a frame");
    release_all (oldest->releases);
    g_mutex_lock (&queue->lock);
    g_queue_push_head (&queue->spare, oldest);
    g_mutex_unlock (&queue->lock);
  }
}

static void
pending_free (gpointer data)
{
  gcf_cuda_note (cudaEventDestroy (((Pending *) data)->done), "destroying an event");
  g_free (data);
}

/* NULL if the point that @stream has reached cannot be marked. */
static Pending *
mark (GcfCudaReleaseQueue *queue, cudaStream_t stream)
{
  g_mutex_lock (&queue->lock);
  Pending *pending = g_queue_pop_head (&queue->spare);
  g_mutex_unlock (&queue->lock);

  if (!pending) {
    cudaEvent_t done;

    if (!gcf_cuda_check (
            cudaEventCreateWithFlags (&done, cudaEventDisableTiming), "making an event", NULL))
      return NULL;
    pending = g_new (Pending, 1);
    pending->done = done;
  }
  if (!gcf_cuda_check (cudaEventRecord (pending->done, stream), "recording an event", NULL))
    g_clear_pointer (&pending, pending_free);
  return pending;
}

/* Under the lock. */
static void
note_addition (GcfCudaReleaseQueue *queue)
{
  queue->n_added++;
  if (queue->asleep)
    g_cond_signal (&queue->wake);
  queue->asleep = FALSE;
}

/* Has @releases called once @stream has come as far as it is now. */
static void
enqueue (GcfCudaReleaseQueue *queue, cudaStream_t stream, const Release releases[2])
{
  Pending *pending = mark (queue, stream);

  if (!pending) {
    gcf_cuda_note (cudaStreamSynchronize (stream), "reading a frame");
    release_all (releases);
    return;
  }
  memcpy (pending->releases, releases, sizeof pending->releases);
  g_mutex_lock (&queue->lock);
  g_queue_push_tail (&queue->pending, pending);
  note_addition (queue);
  g_mutex_unlock (&queue->lock);
}

static void
mark_unmarked (GcfCudaReleaseQueue *queue)
{
  g_mutex_lock (&queue->lock);
  const Release releases[2] = { queue->unmarked };
  cudaStream_t stream = queue->unmarked_stream;
  queue->unmarked.func = NULL;
  g_mutex_unlock (&queue->lock);

  if (releases->func)
    enqueue (queue, stream, releases);
}

/* Returns FALSE when it is time to stop, and else once something has been pending for a while with
 * nothing new added. */
static gboolean
wait_for_lull (GcfCudaReleaseQueue *queue)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&queue->lock);

  guint64 n_added = queue->n_added;

  while (!queue->stopping) {
    /* It stays up while frames flow, since waking it would cost each of them a system call. */
    queue->asleep =
        g_queue_is_empty (&queue->pending) && !queue->unmarked.func && queue->n_added == n_added;
    n_added = queue->n_added;
    if (queue->asleep)
      g_cond_wait (&queue->wake, &queue->lock);
    else if (!g_cond_wait_until (
                 &queue->wake, &queue->lock, g_get_monotonic_time () + POLL_MICROSECONDS) &&
        queue->n_added == n_added)
      return TRUE;
  }
  return FALSE;
}

static gpointer
run_thread (gpointer data)
{
  GcfCudaReleaseQueue *queue = data;

  if (gcf_cuda_context_push (queue->context, NULL)) {
    while (wait_for_lull (queue)) {
      mark_unmarked (queue);
      release_finished (queue, G_MAXUINT, 0);
    }
    gcf_cuda_context_pop (queue->context);
  }
  return NULL;
}

GcfCudaReleaseQueue *
gcf_cuda_release_queue_new (GcfCudaContext *context, GError **error)
{
  GcfCudaReleaseQueue *queue = g_new0 (GcfCudaReleaseQueue, 1);

  queue->context = context;
  g_mutex_init (&queue->lock);
  g_cond_init (&queue->wake);
  queue->thread = g_thread_try_new ("cufft-release", run_thread, queue, error);
  if (!queue->thread)
    g_clear_pointer (&queue, gcf_cuda_release_queue_free);
  return queue;
}

void
gcf_cuda_release_queue_free (GcfCudaReleaseQueue *queue)
{
  g_mutex_lock (&queue->lock);
  queue->stopping = TRUE;
  g_cond_signal (&queue->wake);
  g_mutex_unlock (&queue->lock);
  g_clear_pointer (&queue->thread, g_thread_join);

  const gboolean pushed = gcf_cuda_context_push (queue->context, NULL);
  mark_unmarked (queue);
  release_finished (queue, 0, 0);
  g_queue_clear_full (&queue->spare, pending_free);
  if (pushed)
    gcf_cuda_context_pop (queue->context);
  g_cond_clear (&queue->wake);
  g_mutex_clear (&queue->lock);
  g_free (queue);
}

void
gcf_cuda_release_queue_add (
    GcfCudaReleaseQueue *queue, cudaStream_t stream, GDestroyNotify release, gpointer data)
{
  /* A context that cannot be entered runs nothing any more. */
  if (!gcf_cuda_context_push (queue->context, NULL)) {
    release (data);
    return;
  }

  const gint64 now = g_get_monotonic_time ();
  Release releases[2] = { { NULL }, { release, data } };

  g_mutex_lock (&queue->lock);
  const gboolean waits = !queue->unmarked.func && now - queue->last_added < SHARING_MICROSECONDS;
  if (waits || queue->unmarked_stream == stream) {
    releases[0] = queue->unmarked;
    queue->unmarked = waits ? releases[1] : (Release){ NULL };
    queue->unmarked_stream = stream;
  }
  queue->last_added = now;
  note_addition (queue);
  g_mutex_unlock (&queue->lock);

  if (!waits) {
    mark_unmarked (queue);
    enqueue (queue, stream, releases);
  }
  release_finished (queue, MAX_PENDING, !waits);
  gcf_cuda_context_pop (queue->context);
}

gboolean
gcf_cuda_release_queue_is_full (GcfCudaReleaseQueue *queue)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&queue->lock);

  return queue->pending.length >= MAX_PENDING;
}
