#include "lib/plan/prepared.h"

/* Taps that are looked at for a hash. Equal hashes only lead to comparing them all. */
#define HASHED_TAPS 61

struct GcfPrepared {
  gconstpointer home;
  gint form[4]; /* the route's or the transform's own numbers */
  GcfTaps *taps;

  GcfBlock *block;
  guint users;
};

static GMutex lock;
static GHashTable *published; /* a set; NULL while empty */

static guint
hash_prepared (gconstpointer data)
{
  const GcfPrepared *prepared = data;
  const gsize n_taps = gcf_taps_plane_size (prepared->taps);
  guint hash = (guint) prepared->form[1] * 65599 + (guint) prepared->form[2];

  for (gsize i = 0; i < n_taps; i += n_taps / HASHED_TAPS + 1) {
    guint64 bits;

    memcpy (&bits, &prepared->taps->values[i], sizeof bits);
    hash = hash * 31 + (guint) (bits ^ bits >> 32);
  }
  return hash;
}

static gboolean
are_equal (gconstpointer first, gconstpointer second)
{
  const GcfPrepared *a = first, *b = second;

  return a->home == b->home && memcmp (a->form, b->form, sizeof a->form) == 0 &&
      a->taps->width == b->taps->width && a->taps->height == b->taps->height &&
      a->taps->anchor_x == b->taps->anchor_x && a->taps->anchor_y == b->taps->anchor_y &&
      (a->taps == b->taps ||
          memcmp (a->taps->values, b->taps->values,
              gcf_taps_plane_size (a->taps) * sizeof (gdouble)) == 0);
}

/* A new use of the entry like @wanted. If there is none, and @wanted has a block, one is made. */
static GcfPrepared *
use (const GcfPrepared *wanted)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GcfPrepared *prepared = published ? g_hash_table_lookup (published, wanted) : NULL;

  if (!prepared && wanted->block) {
    prepared = g_memdup2 (wanted, sizeof *wanted);
    gcf_taps_ref (prepared->taps);
    gcf_block_ref (prepared->block);
    if (!published)
      published = g_hash_table_new (hash_prepared, are_equal);
    g_hash_table_add (published, prepared);
  }
  if (prepared)
    prepared->users++;
  return prepared;
}

static GcfPrepared *
find_or_make (GcfBackend *backend, GcfPrepared wanted, const GcfRoute *route,
    const GcfTransform *transform, GError **error)
{
  GcfPrepared *prepared = use (&wanted);

  if (!prepared) {
    g_autoptr (GcfBlock) made = route
        ? backend->funcs->prepare (backend, route, wanted.taps, error)
        : backend->funcs->transform_taps (backend, wanted.taps, transform, error);

    if (!made)
      return NULL;
    wanted.block = made;
    prepared = use (&wanted);
    if (prepared->block == made)
      return prepared;
  }

  /* It may still be in the making on another engine's stream. */
  if (!gcf_block_wait (prepared->block, error))
    g_clear_pointer (&prepared, gcf_prepared_release);
  return prepared;
}

GcfPrepared *
gcf_prepared_for_route (GcfBackend *backend, GcfTaps *taps, const GcfRoute *route, GError **error)
{
  const GcfPrepared wanted = { backend->home,
    { route->path, route->size_x, route->size_y, route->variant }, taps };

  return find_or_make (backend, wanted, route, NULL, error);
}

GcfPrepared *
gcf_prepared_for_transform (
    GcfBackend *backend, GcfTaps *taps, const GcfTransform *transform, GError **error)
{
  const GcfPrepared wanted = { backend->home,
    { GCF_PATH_STAGED, transform->width, transform->height, transform->axes }, taps };

  return find_or_make (backend, wanted, NULL, transform, error);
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
    g_hash_table_remove (published, prepared);
    if (g_hash_table_size (published) == 0)
      g_clear_pointer (&published, g_hash_table_unref);
  }
  g_mutex_unlock (&lock);

  if (last) {
    gcf_block_unref (prepared->block);
    gcf_taps_unref (prepared->taps);
    g_free (prepared);
  }
}
