#include "lib/device/workers.h"

#include "lib/error.h"

#include <gio/gio.h>

#define SCRATCH_ALIGNMENT 256

/* How long the caller polls for the helpers' last items, which often take less than waking it. */
#define POLL_MICROSECONDS 100

struct GcfWorkers {
  GThreadPool *helpers; /* NULL if the caller works alone */
  gint n_threads;
  GcfPool *pool;

  /* The batch in progress. Writing n_seats publishes it and n_helping hands it back, in atomics
   * because ThreadSanitizer cannot see GLib's locks. */
  GcfWorkFunc func;
  gconstpointer data;
  GCancellable *cancellable; /* the caller's, or NULL */
  gint n_items;
  guint8 *scratch;
  gsize scratch_bytes;
  gint next_item;
  gint n_seats;   /* that helpers may still take */
  gint n_helping; /* seats that are free, or whose helper has not finished */

  GMutex lock;
  GCond done;
};

static void
work (GcfWorkers *workers, gint seat)
{
  guint8 *scratch = workers->scratch ? workers->scratch + seat * workers->scratch_bytes : NULL;
  gint item;

  while ((item = g_atomic_int_add (&workers->next_item, 1)) < workers->n_items &&
      !g_cancellable_is_cancelled (workers->cancellable))
    workers->func (workers->data, item, scratch);
}

static void
help (gpointer data, gpointer unused)
{
  GcfWorkers *workers = data;
  const gint seat = g_atomic_int_add (&workers->n_seats, -1);

  if (seat <= 0)
    return;
  work (workers, seat);
  g_mutex_lock (&workers->lock);
  if (g_atomic_int_dec_and_test (&workers->n_helping))
    g_cond_signal (&workers->done);
  g_mutex_unlock (&workers->lock);
}

GcfWorkers *
gcf_workers_new (guint n_threads, GcfPool *pool, GError **error)
{
  GcfWorkers *workers = g_new0 (GcfWorkers, 1);
  g_autoptr (GError) cause = NULL;

  workers->n_threads = (gint) MIN (n_threads, G_MAXINT);
  workers->pool = pool;
  g_mutex_init (&workers->lock);
  g_cond_init (&workers->done);
  if (n_threads > 1)
    workers->helpers = g_thread_pool_new (help, NULL, workers->n_threads - 1, TRUE, &cause);
  if (cause) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_MEMORY,
        "Cannot start %u threads (%s). Set n-threads lower.", n_threads, cause->message);
    gcf_workers_free (workers);
    return NULL;
  }
  return workers;
}

void
gcf_workers_free (GcfWorkers *workers)
{
  if (workers->helpers)
    g_thread_pool_free (workers->helpers, FALSE, TRUE);

  /* Shows ThreadSanitizer that helpers who found no seat have gone too. */
  (void) g_atomic_int_get (&workers->n_seats);
  g_mutex_clear (&workers->lock);
  g_cond_clear (&workers->done);
  g_free (workers);
}

/* Helpers that have not started by now, as on a busy machine, are not waited for. */
static void
wait_for_helpers (GcfWorkers *workers)
{
  const gint n_free = (gint) g_atomic_int_and ((guint *) &workers->n_seats, 0);
  const gint64 patience = g_get_monotonic_time () + POLL_MICROSECONDS;

  g_atomic_int_add (&workers->n_helping, -MAX (n_free, 0));
  while (g_atomic_int_get (&workers->n_helping) > 0 && g_get_monotonic_time () < patience)
    continue;
  g_mutex_lock (&workers->lock);
  while (g_atomic_int_get (&workers->n_helping) > 0)
    g_cond_wait (&workers->done, &workers->lock);
  g_mutex_unlock (&workers->lock);
}

gboolean
gcf_workers_run (GcfWorkers *workers, GcfWorkFunc func, gconstpointer data, gint n_items,
    gsize scratch_bytes, GError **error)
{
  const gint n_threads = CLAMP (n_items, 1, workers->n_threads);
  g_autoptr (GcfBlock) scratch = NULL;

  workers->scratch_bytes =
      (scratch_bytes + SCRATCH_ALIGNMENT - 1) & ~(gsize) (SCRATCH_ALIGNMENT - 1);
  if (scratch_bytes > 0) {
    scratch = gcf_pool_take (workers->pool, n_threads * workers->scratch_bytes, error);
    if (!scratch)
      return FALSE;
  }
  workers->func = func;
  workers->data = data;
  workers->cancellable = g_cancellable_get_current ();
  workers->n_items = n_items;
  workers->scratch = scratch ? scratch->data : NULL;
  g_atomic_int_set (&workers->next_item, 0);
  g_atomic_int_set (&workers->n_helping, n_threads - 1);

  /* An exchange, because a store would hide from ThreadSanitizer the helpers who came too late. */
  __atomic_exchange_n (&workers->n_seats, n_threads - 1, __ATOMIC_SEQ_CST);

  /* Calls that no helper has answered yet serve this batch too. An exclusive pool has all its
   * threads already, so pushing cannot fail. */
  const gint n_called = n_threads > 1 ? (gint) g_thread_pool_unprocessed (workers->helpers) : 0;
  for (gint i = n_called; i < n_threads - 1; i++)
    g_thread_pool_push (workers->helpers, workers, NULL);
  work (workers, 0);
  wait_for_helpers (workers);
  return !g_cancellable_set_error_if_cancelled (workers->cancellable, error);
}
