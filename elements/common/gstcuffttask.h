/* Work that is done on a thread of its own, one piece at a time, and may be cancelled.
 * Thread-safe. */
#pragma once

#include <gio/gio.h>

/* Runs with the task's GCancellable current. */
typedef gboolean (*GstCufftTaskFunc) (gpointer data, GError **error);

typedef struct GstCufftTask GstCufftTask;

/* Borrows @cancellable. */
GstCufftTask *gst_cufft_task_new (GCancellable *cancellable);
void gst_cufft_task_free (GstCufftTask *task);

/* Starts @func, unless the last one is still running, and waits for up to @patience microseconds.
 * Returns whether nothing is running any more. If no thread can be had, @func is left to be run by
 * gst_cufft_task_finish(). */
gboolean gst_cufft_task_start (
    GstCufftTask *task, GstCufftTaskFunc func, gpointer data, GTimeSpan patience);

/* Waits for the work and gives its result, as often as it is asked. Work that was cancelled is done
 * again, on this thread. */
gboolean gst_cufft_task_finish (GstCufftTask *task, GError **error);

/* Waits for the work, and forgets it and its result. */
void gst_cufft_task_reset (GstCufftTask *task);
