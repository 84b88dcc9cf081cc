/* Kernels in the form that a back end reads, shared by all the engines of a process.
 * An entry lasts only while some engine uses it. */
#pragma once

#include "lib/device/block.h"

G_BEGIN_DECLS

typedef struct GcfPrepared GcfPrepared;

/* A new use of what was published under @key, or NULL. */
GcfPrepared *gcf_prepared_find (const gchar *key);

/* Publishes @block, which must be finished, and takes it over. Returns a new use of it, or of the
 * block that another thread published first. */
GcfPrepared *gcf_prepared_publish (const gchar *key, GcfBlock *block);

/* Valid until the use ends. */
GcfBlock *gcf_prepared_get_block (const GcfPrepared *prepared);

/* Ends a use. The device must have finished the user's work on it. */
void gcf_prepared_release (GcfPrepared *prepared);

G_END_DECLS
