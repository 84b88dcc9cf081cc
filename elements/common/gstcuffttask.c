#include "elements/common/gstcuffttask.h"

struct GstCufftTask {
  GCancellable *cancellable;

  GMutex lock;
  GCond stopped;
  GThread *thread;
  gboolean running;
  GstCufftTaskFunc func; /* until it has run to its end */
  gpointer data;
  GError *error;
};

GstCufftTask *
gst_cufft_task_new (GCancellable *cancellable)
{
  GstCufftTask *task = g_new0 (GstCufftTask, 1);

  task->cancellable = cancellable;
  g_mutex_init (&task->lock);
  g_cond_init (&task->stopped);
  return task;
}

void
gst_cufft_task_free (GstCufftTask *task)
{
  gst_cufft_task_reset (task);
  g_mutex_clear (&task->lock);
  g_cond_clear (&task->stopped);
  g_free (task);
}

static gpointer
run (gpointer data)
{
  GstCufftTask *task = data;
  GError *error = NULL;

  g_cancellable_push_current (task->cancellable);
  task->func (task->data, &error);
  g_cancellable_pop_current (task->cancellable);

  g_mutex_lock (&task->lock);
  if (!g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    task->func = NULL;
  g_clear_error (&task->error);
  task->error = error;
  task->running = FALSE;
  g_cond_broadcast (&task->stopped);
  g_mutex_unlock (&task->lock);
  return NULL;
}

static void
wait_locked (GstCufftTask *task)
{
  while (task->running)
    g_cond_wait (&task->stopped, &task->lock);
  g_clear_pointer (&task->thread, g_thread_join);
}

gboolean
gst_cufft_task_start (GstCufftTask *task, GstCufftTaskFunc func, gpointer data, GTimeSpan patience)
{
  const gint64 deadline = g_get_monotonic_time () + patience;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&task->lock);

  if (!task->running) {
    wait_locked (task);
    task->func = func;
    task->data = data;
    task->thread = g_thread_try_new ("cufft-kernel", run, task, NULL);
    task->running = task->thread != NULL;
  }
  while (patience > 0 && task->running && g_cond_wait_until (&task->stopped, &task->lock, deadline))
    continue;
  return !task->running;
}

gboolean
gst_cufft_task_finish (GstCufftTask *task, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&task->lock);

  wait_locked (task);
  if (task->func) {
    task->running = TRUE;
    g_mutex_unlock (&task->lock);
    run (task);
    g_mutex_lock (&task->lock);
  }
  if (task->error)
    g_propagate_error (error, g_error_copy (task->error));
  return !task->error;
}

void
gst_cufft_task_reset (GstCufftTask *task)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&task->lock);

  wait_locked (task);
  task->func = NULL;
  g_clear_error (&task->error);
}
