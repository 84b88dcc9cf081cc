/* Work that is done on a thread of its own, one piece at a time, and may be cancelled.
 * Thread-safe. */
#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

/* Runs with the errand's GCancellable current. */
typedef gboolean (*GstCufftErrandFunc) (gpointer data, GError **error);

typedef struct GstCufftErrand GstCufftErrand;

/* Borrows @cancellable. */
GstCufftErrand *gst_cufft_errand_new (GCancellable *cancellable);
void gst_cufft_errand_free (GstCufftErrand *errand);

/* Starts @func, unless the last one is still running, and waits for up to @patience microseconds.
 * Returns whether nothing is running any more. If no thread can be had, @func is left to be run by
 * gst_cufft_errand_finish(). */
gboolean gst_cufft_errand_start (
    GstCufftErrand *errand, GstCufftErrandFunc func, gpointer data, GTimeSpan patience);

/* Waits for the work and gives its result, as often as it is asked. Work that was cancelled is done
 * again, on this thread. */
gboolean gst_cufft_errand_finish (GstCufftErrand *errand, GError **error);

/* Waits for the work, and forgets it and its result. */
void gst_cufft_errand_reset (GstCufftErrand *errand);

G_END_DECLS
