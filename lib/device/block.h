/* Large allocations, recycled so that a steady stream makes none. Thread-safe. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct GcfPool GcfPool;

/* Reference-counted; keeps its pool, and so the pool's owner, alive. Contents start undefined. */
typedef struct {
  gpointer data;
  gsize size;
  gpointer fence; /* for the owner to mark device work that still uses the block */

  /*< private >*/
  GcfPool *pool;
  gint refs;
  guint64 idle_since;
} GcfBlock;

typedef struct {
  /* Sets data, and perhaps fence, for block->size bytes. */
  gboolean (*allocate) (gpointer owner, GcfBlock *block, GError **error);
  void (*free) (gpointer owner, GcfBlock *block);
  /* Waits for the fence. NULL if there are none. */
  gboolean (*wait) (gpointer owner, GcfBlock *block, GError **error);
  /* Called once the pool is closed and its last block is gone. May be NULL. */
  GDestroyNotify release_owner;
} GcfPoolFuncs;

/* @n_resting idle blocks of a size are passed over before the oldest is reused, which gives the
 * device time to finish with it. @funcs must be static. */
GcfPool *gcf_pool_new (const GcfPoolFuncs *funcs, gpointer owner, guint n_resting);

/* Gives up the pool. Blocks that are still out stay valid. */
void gcf_pool_close (GcfPool *pool);

/* A block of exactly @size bytes, or NULL. Idle blocks that have gone unwanted are freed. */
GcfBlock *gcf_pool_take (GcfPool *pool, gsize size, GError **error);

/* Counts as a request, for a pool that gets too few for its idle blocks to age. */
void gcf_pool_age (GcfPool *pool);

/* Bytes allocated, idle or not. */
gsize gcf_pool_get_bytes (GcfPool *pool);

GcfBlock *gcf_block_ref (GcfBlock *block);
void gcf_block_unref (GcfBlock *block);

/* Returns once the device has finished with @block; FALSE if the device failed. */
gboolean gcf_block_wait (GcfBlock *block, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcfBlock, gcf_block_unref)

G_END_DECLS
