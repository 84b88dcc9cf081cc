#include "lib/plan/prepared.h"

struct GcfPrepared {
  gchar *key;
  GcfBlock *block;
  guint users;
};

static GMutex lock;
static GHashTable *published; /* NULL while empty */

static GcfPrepared *
find_locked (const gchar *key)
{
  GcfPrepared *prepared = published ? g_hash_table_lookup (published, key) : NULL;

  if (prepared)
    prepared->users++;
  return prepared;
}

GcfPrepared *
gcf_prepared_find (const gchar *key)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  return find_locked (key);
}

GcfPrepared *
gcf_prepared_publish (const gchar *key, GcfBlock *block)
{
  g_autoptr (GcfBlock) offered = block;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GcfPrepared *prepared = find_locked (key);

  if (prepared)
    return prepared;

  prepared = g_new (GcfPrepared, 1);
  *prepared =
      (GcfPrepared){ .key = g_strdup (key), .block = g_steal_pointer (&offered), .users = 1 };
  if (!published)
    published = g_hash_table_new (g_str_hash, g_str_equal);
  g_hash_table_insert (published, prepared->key, prepared);
  return prepared;
}

GcfBlock *
gcf_prepared_get_block (const GcfPrepared *prepared)
{
  return prepared->block;
}

void
gcf_prepared_release (GcfPrepared *prepared)
{
  g_mutex_lock (&lock);
  const gboolean last = --prepared->users == 0;
  if (last) {
    g_hash_table_remove (published, prepared->key);
    if (g_hash_table_size (published) == 0)
      g_clear_pointer (&published, g_hash_table_unref);
  }
  g_mutex_unlock (&lock);

  if (last) {
    gcf_block_unref (prepared->block);
    g_free (prepared->key);
    g_free (prepared);
  }
}
