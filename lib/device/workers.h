/* Spreads independent items of work over threads, the caller's among them. */
#pragma once

#include "lib/device/block.h"

G_BEGIN_DECLS

typedef struct GcfWorkers GcfWorkers;

/* @scratch is the running thread's own, aligned to 256 bytes, with undefined contents. */
typedef void (*GcfWorkFunc) (gconstpointer data, gint item, gpointer scratch);

/* Borrows @pool, for scratch memory, until it is freed; it may be NULL if none is asked for.
 * Returns NULL if threads cannot start. */
GcfWorkers *gcf_workers_new (guint n_threads, GcfPool *pool, GError **error);
void gcf_workers_free (GcfWorkers *workers);

/* Returns once @func has run for every item from 0 to @n_items - 1. One call at a time.
 * Fails, having run none, if there is no memory for the scratch; or, having run only some,
 * as gcf_may_continue() does. */
gboolean gcf_workers_run (GcfWorkers *workers, GcfWorkFunc func, gconstpointer data, gint n_items,
    gsize scratch_bytes, GError **error);

G_END_DECLS
