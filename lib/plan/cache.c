#include "lib/plan/cache.h"

#include "lib/plan/prepared.h"

/* An entry whose kernels still live is dropped after this many frames without a use: soon if others
 * are being made, and otherwise late, so that a branch that sees few frames keeps its own. */
#define IDLE_FRAMES_GROWING 32
#define IDLE_FRAMES_STEADY 1024

/* What an entry was made for. */
typedef struct {
  GcfChain chain; /* an entry's copy holds no references, and is only compared */
  GcfLayout layout;
  GcfEnds ends;         /* of a plan, without its layout */
  GcfGeometry geometry; /* of spectra */
} Key;

typedef struct {
  Key key;
  GWeakRef *kernels;
  guint64 last_used;

  GcfPlan plan;
  gboolean is_prepared; /* a plan may be made only for its cost */
  GcfBlock *spectra[GCF_MAX_CHANNELS];

  /* What those two borrow. */
  GcfTaps *taps[GCF_MAX_CHANNELS];
  GPtrArray *factors;
  GPtrArray *prepared;
  GcfBackend *backend;
} Entry;

struct GcfCache {
  const GcfPlanner *planner;
  GHashTable *entries; /* a set */
  guint64 frames, swept_at;
};

static guint
hash_key (gconstpointer data)
{
  const Key *key = data;

  return g_direct_hash (key->chain.kernels[0]) + (guint) key->geometry.spectrum_bytes;
}

static gboolean
keys_are_equal (gconstpointer first, gconstpointer second)
{
  const Key *a = first, *b = second;

  return a->chain.length == b->chain.length &&
      memcmp (a->chain.kernels, b->chain.kernels, a->chain.length * sizeof (gpointer)) == 0 &&
      a->ends.unpacks == b->ends.unpacks && a->ends.packs == b->ends.packs &&
      a->ends.dithers == b->ends.dithers && a->ends.gain == b->ends.gain &&
      gcf_layout_equal (&a->layout, &b->layout) && gcf_geometry_equal (&a->geometry, &b->geometry);
}

static Entry *
entry_new (GcfCache *cache, const Key *key)
{
  Entry *entry = g_new0 (Entry, 1);

  entry->key = *key;
  entry->key.chain.kernels = g_memdup2 (key->chain.kernels, key->chain.length * sizeof (gpointer));
  entry->kernels = g_new0 (GWeakRef, key->chain.length);
  for (guint i = 0; i < key->chain.length; i++)
    g_weak_ref_init (&entry->kernels[i], key->chain.kernels[i]);
  entry->factors = g_ptr_array_new_with_free_func (g_free);
  entry->prepared = g_ptr_array_new_with_free_func ((GDestroyNotify) gcf_prepared_release);
  entry->backend = cache->planner->backend;
  return entry;
}

static void
entry_free (gpointer data)
{
  Entry *entry = data;

  for (guint i = 0; i < entry->key.chain.length; i++)
    g_weak_ref_clear (&entry->kernels[i]);
  for (gint i = 0; i < GCF_MAX_CHANNELS; i++)
    g_clear_pointer (&entry->taps[i], gcf_taps_unref);
  gcf_backend_defer (entry->backend, (GDestroyNotify) g_ptr_array_unref, entry->prepared);
  g_ptr_array_unref (entry->factors);
  g_free (entry->kernels);
  g_free ((gpointer) entry->key.chain.kernels);
  g_free (entry);
}

static gboolean
kernels_live (Entry *entry)
{
  for (guint i = 0; i < entry->key.chain.length; i++) {
    g_autoptr (GcfKernel) kernel = g_weak_ref_get (&entry->kernels[i]);
    if (!kernel)
      return FALSE;
  }
  return TRUE;
}

/* Takes over @prepared, which may be NULL. */
static GcfBlock *
keep (Entry *entry, GcfPrepared *prepared)
{
  if (!prepared)
    return NULL;
  g_ptr_array_add (entry->prepared, prepared);
  return gcf_prepared_get_block (prepared);
}

static gboolean
fill_spectra (GcfCache *cache, Entry *entry, GError **error)
{
  const Key *key = &entry->key;

  if (!gcf_chain_make_taps (key->chain, &key->layout, entry->taps, error))
    return FALSE;
  for (gint i = 0; i < key->layout.n_channels; i++) {
    entry->spectra[i] = keep (entry,
        gcf_prepared_for_transform (
            entry->backend, entry->taps[i], &key->geometry.channels[i], error));
    if (!entry->spectra[i])
      return FALSE;
  }
  return TRUE;
}

static gboolean
prepare_group (Entry *entry, GcfGroup *group, GError **error)
{
  for (gint i = 0; i < group->n_channels; i++) {
    group->prepared[i] = i > 0 && group->taps[i] == group->taps[i - 1]
        ? group->prepared[i - 1]
        : keep (
              entry, gcf_prepared_for_route (entry->backend, group->taps[i], &group->route, error));
    if (!group->prepared[i])
      return FALSE;
  }
  return TRUE;
}

static gboolean
fill_plan (GcfCache *cache, Entry *entry, GError **error)
{
  const Key *key = &entry->key;
  GcfPlan *plan = &entry->plan;
  GcfEnds offered = key->ends;

  if (gcf_chain_is_worth_composing (key->chain)) {
    if (!gcf_chain_make_taps (key->chain, &key->layout, entry->taps, error))
      return FALSE;
    plan->n_groups = gcf_groups_fill (plan->groups, &key->layout, entry->taps, entry->factors);
  }
  offered.layout = &key->layout;
  gcf_planner_choose (cache->planner, &offered, plan);
  return TRUE;
}

static gboolean
is_stale (gpointer key, gpointer entry, gpointer used_before)
{
  return ((Entry *) entry)->last_used < *(guint64 *) used_before || !kernels_live (entry);
}

/* At most once a frame, so that making n entries takes no more than n steps. */
static void
sweep (GcfCache *cache, guint64 idle_frames)
{
  guint64 used_before = cache->frames - MIN (cache->frames, idle_frames);

  if (cache->swept_at != cache->frames)
    g_hash_table_foreach_remove (cache->entries, is_stale, &used_before);
  cache->swept_at = cache->frames;
}

static Entry *
get_entry (
    GcfCache *cache, Key *key, gboolean (*fill) (GcfCache *, Entry *, GError **), GError **error)
{
  gcf_layout_forget_levels (&key->layout);
  Entry *entry = g_hash_table_lookup (cache->entries, key);

  /* A new kernel may have the address of one that is gone. */
  if (!entry || !kernels_live (entry)) {
    g_hash_table_remove (cache->entries, key);
    sweep (cache, IDLE_FRAMES_GROWING);
    entry = entry_new (cache, key);
    if (!fill (cache, entry, error)) {
      entry_free (entry);
      return NULL;
    }
    g_hash_table_add (cache->entries, entry);
  }
  entry->last_used = cache->frames;
  return entry;
}

const GcfPlan *
gcf_cache_get_plan (
    GcfCache *cache, const GcfEnds *offered, GcfChain chain, gboolean prepares, GError **error)
{
  Key key = { .chain = chain, .layout = *offered->layout, .ends = *offered };

  /* In steps of an octave, so that a moving gain seldom needs another plan. */
  key.ends.gain = key.ends.gain > 1 ? exp2f (ceilf (log2f (key.ends.gain))) : 1;
  key.ends.layout = NULL;

  Entry *entry = get_entry (cache, &key, fill_plan, error);
  if (!entry)
    return NULL;

  for (gint i = 0;
       prepares && !entry->is_prepared && !entry->plan.staged && i < entry->plan.n_groups; i++) {
    if (!prepare_group (entry, &entry->plan.groups[i], error))
      return NULL;
  }
  entry->is_prepared |= prepares;
  return &entry->plan;
}

GcfBlock *const *
gcf_cache_get_spectra (GcfCache *cache, const GcfForm *form, GcfKernel *kernel, GError **error)
{
  Key key = { .chain = { &kernel, 1 }, .layout = form->layout, .geometry = form->geometry };
  const Entry *entry = get_entry (cache, &key, fill_spectra, error);

  return entry ? entry->spectra : NULL;
}

void
gcf_cache_tick (GcfCache *cache)
{
  if (cache->frames - cache->swept_at >= IDLE_FRAMES_STEADY)
    sweep (cache, IDLE_FRAMES_STEADY);
  cache->frames++;
}

GcfCache *
gcf_cache_new (const GcfPlanner *planner)
{
  GcfCache *cache = g_new0 (GcfCache, 1);

  cache->planner = planner;
  cache->entries = g_hash_table_new_full (hash_key, keys_are_equal, entry_free, NULL);
  return cache;
}

void
gcf_cache_free (GcfCache *cache)
{
  g_hash_table_unref (cache->entries);
  g_free (cache);
}
