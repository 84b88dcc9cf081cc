#include "lib/device/block.h"

/* An idle block is freed once this many requests have passed it over: soon if the pool has to grow,
 * and otherwise late, so that a queue that fills and drains does not keep reallocating. */
#define IDLE_REQUESTS_GROWING 32
#define IDLE_REQUESTS_STEADY 1024

struct GcfPool {
  const GcfPoolFuncs *funcs;
  gpointer owner;
  guint n_resting;

  GMutex lock;
  GPtrArray *idle; /* oldest first */
  guint64 requests;
  gsize bytes;
  gboolean closed;
};

GcfPool *
gcf_pool_new (const GcfPoolFuncs *funcs, gpointer owner, guint n_resting)
{
  GcfPool *pool = g_atomic_rc_box_new0 (GcfPool);

  pool->funcs = funcs;
  pool->owner = owner;
  pool->n_resting = n_resting;
  pool->idle = g_ptr_array_new ();
  g_mutex_init (&pool->lock);
  return pool;
}

static void
pool_finalize (gpointer data)
{
  GcfPool *pool = data;

  g_ptr_array_unref (pool->idle);
  g_mutex_clear (&pool->lock);
  if (pool->funcs->release_owner)
    pool->funcs->release_owner (pool->owner);
}

static void
free_block_locked (GcfPool *pool, GcfBlock *block)
{
  pool->funcs->free (pool->owner, block);
  pool->bytes -= block->size;
  g_free (block);
}

static void
free_idle_locked (GcfPool *pool, guint64 min_age)
{
  while (pool->idle->len > 0) {
    GcfBlock *oldest = g_ptr_array_index (pool->idle, 0);

    if (pool->requests - oldest->idle_since < min_age)
      return;
    free_block_locked (pool, g_ptr_array_remove_index (pool->idle, 0));
  }
}

void
gcf_pool_close (GcfPool *pool)
{
  g_mutex_lock (&pool->lock);
  pool->closed = TRUE;
  free_idle_locked (pool, 0);
  g_mutex_unlock (&pool->lock);
  g_atomic_rc_box_release_full (pool, pool_finalize);
}

/* Passes over the newest n_resting blocks of @size and takes the next, so that a surplus ages. */
static GcfBlock *
reuse_locked (GcfPool *pool, gsize size)
{
  guint passed = 0;

  for (guint i = pool->idle->len; i-- > 0;) {
    const GcfBlock *block = g_ptr_array_index (pool->idle, i);

    if (block->size == size && passed++ == pool->n_resting)
      return g_ptr_array_remove_index (pool->idle, i);
  }
  return NULL;
}

static GcfBlock *
allocate_locked (GcfPool *pool, gsize size, GError **error)
{
  g_autofree GcfBlock *block = g_new0 (GcfBlock, 1);

  block->size = size;
  block->pool = pool;
  if (!pool->funcs->allocate (pool->owner, block, NULL)) {
    free_idle_locked (pool, 0);
    if (!pool->funcs->allocate (pool->owner, block, error))
      return NULL;
  }
  pool->bytes += size;
  return g_steal_pointer (&block);
}

GcfBlock *
gcf_pool_take (GcfPool *pool, gsize size, GError **error)
{
  g_mutex_lock (&pool->lock);
  pool->requests++;
  GcfBlock *block = reuse_locked (pool, size);
  free_idle_locked (pool, block ? IDLE_REQUESTS_STEADY : IDLE_REQUESTS_GROWING);
  if (!block)
    block = allocate_locked (pool, size, error);
  g_mutex_unlock (&pool->lock);

  if (block) {
    g_atomic_int_set (&block->refs, 1);
    block->pool = g_atomic_rc_box_acquire (pool);
  }
  return block;
}

void
gcf_pool_age (GcfPool *pool)
{
  g_mutex_lock (&pool->lock);
  pool->requests++;
  free_idle_locked (pool, IDLE_REQUESTS_STEADY);
  g_mutex_unlock (&pool->lock);
}

gsize
gcf_pool_get_bytes (GcfPool *pool)
{
  g_mutex_lock (&pool->lock);
  const gsize bytes = pool->bytes;
  g_mutex_unlock (&pool->lock);
  return bytes;
}

GcfBlock *
gcf_block_ref (GcfBlock *block)
{
  g_atomic_int_inc (&block->refs);
  return block;
}

void
gcf_block_unref (GcfBlock *block)
{
  if (!g_atomic_int_dec_and_test (&block->refs))
    return;

  GcfPool *pool = block->pool;

  g_mutex_lock (&pool->lock);
  if (pool->closed) {
    free_block_locked (pool, block);
  } else {
    block->idle_since = pool->requests;
    g_ptr_array_add (pool->idle, block);
  }
  g_mutex_unlock (&pool->lock);
  g_atomic_rc_box_release_full (pool, pool_finalize);
}

gboolean
gcf_block_wait (GcfBlock *block, GError **error)
{
  const GcfPool *pool = block->pool;

  return !pool->funcs->wait || pool->funcs->wait (pool->owner, block, error);
}
