#include "lib/cuda/reaper.h"

#include "lib/cuda/check.h"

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

struct GcfCudaReaper {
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
reap (GcfCudaReaper *reaper, guint max_pending, guint n_fresh)
{
  for (;;) {
    g_mutex_lock (&reaper->lock);
    Pending *oldest =
        reaper->pending.length > n_fresh ? g_queue_peek_head (&reaper->pending) : NULL;
    const gboolean overdue = reaper->pending.length > max_pending;
    const gboolean take = oldest && (overdue || cudaEventQuery (oldest->done) != cudaErrorNotReady);
    if (take)
      g_queue_pop_head (&reaper->pending);
    g_mutex_unlock (&reaper->lock);
    if (!take)
      return;

    if (overdue)
      gcf_cuda_note (cudaEventSynchronize (oldest->done), "reading a frame");
    release_all (oldest->releases);
    g_mutex_lock (&reaper->lock);
    g_queue_push_head (&reaper->spare, oldest);
    g_mutex_unlock (&reaper->lock);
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
mark (GcfCudaReaper *reaper, cudaStream_t stream)
{
  g_mutex_lock (&reaper->lock);
  Pending *pending = g_queue_pop_head (&reaper->spare);
  g_mutex_unlock (&reaper->lock);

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
note_addition (GcfCudaReaper *reaper)
{
  reaper->n_added++;
  if (reaper->asleep)
    g_cond_signal (&reaper->wake);
  reaper->asleep = FALSE;
}

/* Has @releases called once @stream has come as far as it is now. */
static void
enqueue (GcfCudaReaper *reaper, cudaStream_t stream, const Release releases[2])
{
  Pending *pending = mark (reaper, stream);

  if (!pending) {
    gcf_cuda_note (cudaStreamSynchronize (stream), "reading a frame");
    release_all (releases);
    return;
  }
  memcpy (pending->releases, releases, sizeof pending->releases);
  g_mutex_lock (&reaper->lock);
  g_queue_push_tail (&reaper->pending, pending);
  note_addition (reaper);
  g_mutex_unlock (&reaper->lock);
}

static void
mark_unmarked (GcfCudaReaper *reaper)
{
  g_mutex_lock (&reaper->lock);
  const Release releases[2] = { reaper->unmarked };
  cudaStream_t stream = reaper->unmarked_stream;
  reaper->unmarked.func = NULL;
  g_mutex_unlock (&reaper->lock);

  if (releases->func)
    enqueue (reaper, stream, releases);
}

/* Returns FALSE when it is time to stop, and else once something has been pending for a while with
 * nothing new added. */
static gboolean
wait_for_lull (GcfCudaReaper *reaper)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&reaper->lock);

  guint64 n_added = reaper->n_added;

  while (!reaper->stopping) {
    /* It stays up while frames flow, since waking it would cost each of them a system call. */
    reaper->asleep =
        g_queue_is_empty (&reaper->pending) && !reaper->unmarked.func && reaper->n_added == n_added;
    n_added = reaper->n_added;
    if (reaper->asleep)
      g_cond_wait (&reaper->wake, &reaper->lock);
    else if (!g_cond_wait_until (
                 &reaper->wake, &reaper->lock, g_get_monotonic_time () + POLL_MICROSECONDS) &&
        reaper->n_added == n_added)
      return TRUE;
  }
  return FALSE;
}

static gpointer
run_thread (gpointer data)
{
  GcfCudaReaper *reaper = data;

  if (gcf_cuda_context_push (reaper->context, NULL)) {
    while (wait_for_lull (reaper)) {
      mark_unmarked (reaper);
      reap (reaper, G_MAXUINT, 0);
    }
    gcf_cuda_context_pop (reaper->context);
  }
  return NULL;
}

GcfCudaReaper *
gcf_cuda_reaper_new (GcfCudaContext *context, GError **error)
{
  GcfCudaReaper *reaper = g_new0 (GcfCudaReaper, 1);

  reaper->context = context;
  g_mutex_init (&reaper->lock);
  g_cond_init (&reaper->wake);
  reaper->thread = g_thread_try_new ("cufft-reaper", run_thread, reaper, error);
  if (!reaper->thread)
    g_clear_pointer (&reaper, gcf_cuda_reaper_free);
  return reaper;
}

void
gcf_cuda_reaper_free (GcfCudaReaper *reaper)
{
  g_mutex_lock (&reaper->lock);
  reaper->stopping = TRUE;
  g_cond_signal (&reaper->wake);
  g_mutex_unlock (&reaper->lock);
  g_clear_pointer (&reaper->thread, g_thread_join);

  const gboolean pushed = gcf_cuda_context_push (reaper->context, NULL);
  mark_unmarked (reaper);
  reap (reaper, 0, 0);
  g_queue_clear_full (&reaper->spare, pending_free);
  if (pushed)
    gcf_cuda_context_pop (reaper->context);
  g_cond_clear (&reaper->wake);
  g_mutex_clear (&reaper->lock);
  g_free (reaper);
}

void
gcf_cuda_reaper_add (
    GcfCudaReaper *reaper, cudaStream_t stream, GDestroyNotify release, gpointer data)
{
  /* A context that cannot be entered runs nothing any more. */
  if (!gcf_cuda_context_push (reaper->context, NULL)) {
    release (data);
    return;
  }

  const gint64 now = g_get_monotonic_time ();
  Release releases[2] = { { NULL }, { release, data } };

  g_mutex_lock (&reaper->lock);
  const gboolean waits = !reaper->unmarked.func && now - reaper->last_added < SHARING_MICROSECONDS;
  if (waits || reaper->unmarked_stream == stream) {
    releases[0] = reaper->unmarked;
    reaper->unmarked = waits ? releases[1] : (Release){ NULL };
    reaper->unmarked_stream = stream;
  }
  reaper->last_added = now;
  note_addition (reaper);
  g_mutex_unlock (&reaper->lock);

  if (!waits) {
    mark_unmarked (reaper);
    enqueue (reaper, stream, releases);
  }
  reap (reaper, MAX_PENDING, !waits);
  gcf_cuda_context_pop (reaper->context);
}

gboolean
gcf_cuda_reaper_is_full (GcfCudaReaper *reaper)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&reaper->lock);

  return reaper->pending.length >= MAX_PENDING;
}
