#include "elements/common/gstcuffterrand.h"

struct GstCufftErrand {
  GCancellable *cancellable;

  GMutex lock;
  GCond stopped;
  GThread *thread;
  gboolean running;
  GstCufftErrandFunc func; /* until it has run to its end */
  gpointer data;
  GError *error;
};

GstCufftErrand *
gst_cufft_errand_new (GCancellable *cancellable)
{
  GstCufftErrand *errand = g_new0 (GstCufftErrand, 1);

  errand->cancellable = cancellable;
  g_mutex_init (&errand->lock);
  g_cond_init (&errand->stopped);
  return errand;
}

void
gst_cufft_errand_free (GstCufftErrand *errand)
{
  gst_cufft_errand_reset (errand);
  g_mutex_clear (&errand->lock);
  g_cond_clear (&errand->stopped);
  g_free (errand);
}

static gpointer
run (gpointer data)
{
  GstCufftErrand *errand = data;
  GError *error = NULL;

  g_cancellable_push_current (errand->cancellable);
  errand->func (errand->data, &error);
  g_cancellable_pop_current (errand->cancellable);

  g_mutex_lock (&errand->lock);
  if (!g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    errand->func = NULL;
  g_clear_error (&errand->error);
  errand->error = error;
  errand->running = FALSE;
  g_cond_broadcast (&errand->stopped);
  g_mutex_unlock (&errand->lock);
  return NULL;
}

static void
wait_locked (GstCufftErrand *errand)
{
  while (errand->running)
    g_cond_wait (&errand->stopped, &errand->lock);
  g_clear_pointer (&errand->thread, g_thread_join);
}

gboolean
gst_cufft_errand_start (
    GstCufftErrand *errand, GstCufftErrandFunc func, gpointer data, GTimeSpan patience)
{
  const gint64 deadline = g_get_monotonic_time () + patience;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&errand->lock);

  if (!errand->running) {
    wait_locked (errand);
    errand->func = func;
    errand->data = data;
    errand->thread = g_thread_try_new ("cufft-kernel", run, errand, NULL);
    errand->running = errand->thread != NULL;
  }
  while (patience > 0 && errand->running &&
      g_cond_wait_until (&errand->stopped, &errand->lock, deadline))
    continue;
  return !errand->running;
}

gboolean
gst_cufft_errand_finish (GstCufftErrand *errand, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&errand->lock);

  wait_locked (errand);
  if (errand->func) {
    errand->running = TRUE;
    g_mutex_unlock (&errand->lock);
    run (errand);
    g_mutex_lock (&errand->lock);
  }
  if (errand->error)
    g_propagate_error (error, g_error_copy (errand->error));
  return !errand->error;
}

void
gst_cufft_errand_reset (GstCufftErrand *errand)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&errand->lock);

  wait_locked (errand);
  errand->func = NULL;
  g_clear_error (&errand->error);
}
