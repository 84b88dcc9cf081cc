#include "lib/plan/cache.h"

#include "lib/plan/prepared.h"

/* A filter whose kernels still live is dropped after this many operations without a use. */
#define STALE_OPERATIONS 64

/* Past this size, composing a chain on the host costs more than staging it ever would. */
#define MAX_COMPOSED_SIDE 1024

#define MAX_SEPARABLE_SIDE 1024

typedef struct {
  GcfFilter filter;
  GcfEngine *engine;
  guint64 last_used;

  /* What it was made for. The geometry is all zeros in a fused filter. */
  GcfLayout layout;
  GcfGeometry geometry;
  guint n_kernels;
  GWeakRef *kernels;

  GPtrArray *taps;     /* keeps the groups' taps */
  GPtrArray *prepared; /* keeps the groups' and the spectra's blocks */
} Entry;

typedef struct {
  const GcfLayout *layout;
  const GcfGeometry *geometry;
  GcfKernel *const *kernels;
  guint n_kernels;
} Request;

void
gcf_filter_free (GcfFilter *filter)
{
  Entry *entry = (Entry *) filter;

  for (guint i = 0; i < entry->n_kernels; i++)
    g_weak_ref_clear (&entry->kernels[i]);
  g_free (entry->kernels);
  g_ptr_array_unref (entry->taps);
  gcf_engine_defer (entry->engine, (GDestroyNotify) g_ptr_array_unref, entry->prepared);
  g_free (entry);
}

static Entry *
entry_new (GcfEngine *engine, const Request *request)
{
  Entry *entry = g_new0 (Entry, 1);

  entry->engine = engine;
  entry->last_used = engine->operations;
  entry->layout = *request->layout;
  entry->geometry = *request->geometry;
  entry->n_kernels = request->n_kernels;
  entry->kernels = g_new0 (GWeakRef, request->n_kernels);
  for (guint i = 0; i < request->n_kernels; i++)
    g_weak_ref_init (&entry->kernels[i], request->kernels[i]);
  entry->taps = g_ptr_array_new_with_free_func ((GDestroyNotify) gcf_taps_unref);
  entry->prepared = g_ptr_array_new_with_free_func ((GDestroyNotify) gcf_prepared_release);
  return entry;
}

static gboolean
entry_serves (Entry *entry, const Request *request)
{
  if (entry->n_kernels != request->n_kernels ||
      !gcf_layout_equal (&entry->layout, request->layout) ||
      !gcf_geometry_equal (&entry->geometry, request->geometry))
    return FALSE;

  for (guint i = 0; i < entry->n_kernels; i++) {
    g_autoptr (GcfKernel) kernel = g_weak_ref_get (&entry->kernels[i]);
    if (kernel != request->kernels[i])
      return FALSE;
  }
  return TRUE;
}

static gboolean
entry_is_stale (Entry *entry)
{
  for (guint i = 0; i < entry->n_kernels; i++) {
    g_autoptr (GcfKernel) kernel = g_weak_ref_get (&entry->kernels[i]);
    if (!kernel)
      return TRUE;
  }
  return entry->engine->operations - entry->last_used > STALE_OPERATIONS;
}

/* Colour kernels lend their green plane to grey video and to alpha. */
static gint
plane_for (const GcfLayout *layout, const GcfChannel *channel)
{
  const gboolean is_colour =
      layout->format.model != GCF_MODEL_GRAY && channel->component != GCF_COMPONENT_EXTRA;

  return is_colour ? channel->component : 1;
}

/* A text that is equal wherever the chain comes to the same taps. */
static gchar *
name_taps (const Request *request, const GcfChannel *channel)
{
  GString *name = g_string_new (NULL);

  g_string_printf (name, "%d,%d", channel->halvings_x, channel->halvings_y);
  for (guint i = 0; i < request->n_kernels; i++) {
    g_string_append_printf (name, " %s", gcf_kernel_get_digest (request->kernels[i]));
    if (gcf_kernel_get_taps (request->kernels[i])->n_planes > 1)
      g_string_append_printf (name, "[%d]", plane_for (request->layout, channel));
  }
  return g_string_free (name, FALSE);
}

static GcfTaps *
make_taps (const Request *request, const GcfChannel *channel, GError **error)
{
  g_autoptr (GcfTaps) chain = NULL;

  for (guint i = 0; i < request->n_kernels; i++) {
    g_autoptr (GcfTaps) earlier = g_steal_pointer (&chain);
    g_autoptr (GcfTaps) next = gcf_taps_for_channel (gcf_kernel_get_taps (request->kernels[i]),
        plane_for (request->layout, channel), channel->halvings_x, channel->halvings_y, error);

    if (!next)
      return NULL;
    chain = earlier ? gcf_taps_compose (earlier, next, error) : g_steal_pointer (&next);
    if (!chain)
      return NULL;
  }
  return g_steal_pointer (&chain);
}

static GcfBlock *
keep (Entry *entry, GcfPrepared *prepared)
{
  g_ptr_array_add (entry->prepared, prepared);
  return gcf_prepared_get_block (prepared);
}

/* Takes over @block. Other engines have streams of their own, so they may only see it finished. */
static GcfBlock *
publish (Entry *entry, const gchar *key, GcfBlock *block, GError **error)
{
  GcfBackend *backend = entry->engine->backend;

  if (backend->funcs->bus && !backend->funcs->bus->finish (backend, error)) {
    gcf_block_unref (block);
    return NULL;
  }
  return keep (entry, gcf_prepared_publish (key, block));
}

static GcfBlock *
get_spectrum (Entry *entry, const Request *request, gint channel, GError **error)
{
  GcfBackend *backend = entry->engine->backend;
  const GcfTransform *transform = &request->geometry->channels[channel];
  g_autofree gchar *name = name_taps (request, &request->layout->channels[channel]);
  g_autofree gchar *key = g_strdup_printf ("%p spectrum %d %dx%d %s", backend->home,
      transform->axes, transform->width, transform->height, name);
  GcfPrepared *found = gcf_prepared_find (key);

  if (found)
    return keep (entry, found);

  g_autoptr (GcfTaps) taps = make_taps (request, &request->layout->channels[channel], error);
  if (!taps)
    return NULL;
  g_autoptr (GcfBlock) block =
      backend->funcs->alloc (backend, gcf_transform_bins (transform) * 2 * sizeof (gfloat), error);
  if (!block || !backend->funcs->transform_taps (backend, taps, transform, block->data, error))
    return NULL;
  return publish (entry, key, g_steal_pointer (&block), error);
}

static gboolean
fill_spectra (Entry *entry, const Request *request, GError **error)
{
  for (gint i = 0; i < request->layout->n_channels; i++) {
    entry->filter.spectra[i] = get_spectrum (entry, request, i, error);
    if (!entry->filter.spectra[i])
      return FALSE;
  }
  return TRUE;
}

static GcfBlock *
get_prepared (
    Entry *entry, const Request *request, const GcfGroup *group, gint member, GError **error)
{
  GcfBackend *backend = entry->engine->backend;
  const GcfRoute *route = &group->route;
  g_autofree gchar *name = name_taps (request, &request->layout->channels[group->channels[member]]);
  g_autofree gchar *key = g_strdup_printf (
      "%p route %d %dx%d %s", backend->home, route->path, route->size_x, route->size_y, name);
  GcfPrepared *found = gcf_prepared_find (key);

  if (found)
    return keep (entry, found);

  GcfBlock *block = backend->funcs->prepare (backend, route, group->taps[member], error);
  return block ? publish (entry, key, block, error) : NULL;
}

static gboolean
is_separable (const GcfTaps *taps)
{
  gdouble column[MAX_SEPARABLE_SIDE], row[MAX_SEPARABLE_SIDE];

  return MAX (taps->width, taps->height) <= MAX_SEPARABLE_SIDE &&
      gcf_taps_separate (taps, column, row);
}

static GcfGroup *
group_for (GcfFilter *filter, const GcfLayout *layout, const GcfChannel *channel)
{
  for (gint i = 0; i < filter->n_groups; i++) {
    const GcfChannel *first = &layout->channels[filter->groups[i].channels[0]];

    if (first->halvings_x == channel->halvings_x && first->halvings_y == channel->halvings_y)
      return &filter->groups[i];
  }
  filter->groups[filter->n_groups].separable = TRUE;
  return &filter->groups[filter->n_groups++];
}

static gboolean
fill_groups (Entry *entry, const Request *request, GError **error)
{
  g_autoptr (GHashTable) made = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (gint i = 0; i < request->layout->n_channels; i++) {
    const GcfChannel *channel = &request->layout->channels[i];
    GcfGroup *group = group_for (&entry->filter, request->layout, channel);
    g_autofree gchar *name = name_taps (request, channel);
    GcfTaps *taps = g_hash_table_lookup (made, name);

    if (!taps) {
      taps = make_taps (request, channel, error);
      if (!taps)
        return FALSE;
      g_ptr_array_add (entry->taps, taps);
      g_hash_table_insert (made, g_steal_pointer (&name), taps);
      group->separable = group->separable && is_separable (taps);
    }
    group->width = MAX (group->width, channel->width);
    group->height = MAX (group->height, channel->height);
    group->channels[group->n_channels] = i;
    group->sums[group->n_channels] = gcf_taps_sum (taps);
    group->taps[group->n_channels++] = taps;
  }
  return TRUE;
}

static gboolean
is_worth_composing (const Request *request)
{
  gint64 width = 1, height = 1;

  for (guint i = 0; i < request->n_kernels; i++) {
    width += gcf_kernel_get_taps (request->kernels[i])->width - 1;
    height += gcf_kernel_get_taps (request->kernels[i])->height - 1;
  }
  return request->n_kernels == 1 || MAX (width, height) <= MAX_COMPOSED_SIDE;
}

static gboolean
fill_fused (Entry *entry, const Request *request, GError **error)
{
  GcfFilter *filter = &entry->filter;
  g_autoptr (GString) path = g_string_new (NULL);

  if (!is_worth_composing (request))
    return TRUE;
  if (!fill_groups (entry, request, error))
    return FALSE;

  for (gint i = 0; i < filter->n_groups; i++) {
    gcf_planner_choose (&entry->engine->planner, request->layout, &filter->groups[i]);
    if (filter->groups[i].route.path == GCF_PATH_STAGED) {
      filter->n_groups = 0;
      g_ptr_array_set_size (entry->taps, 0);
    }
  }
  for (gint i = 0; i < filter->n_groups; i++) {
    GcfGroup *group = &filter->groups[i];

    for (gint member = 0; member < group->n_channels; member++) {
      group->prepared[member] = get_prepared (entry, request, group, member, error);
      if (!group->prepared[member])
        return FALSE;
    }
    g_string_append (path, i > 0 ? " + " : "");
    gcf_route_describe (&group->route, path);
  }
  g_strlcpy (filter->path, path->str, sizeof filter->path);
  return TRUE;
}

static const GcfFilter *
get_filter (GcfEngine *engine, const Request *request,
    gboolean (*fill) (Entry *, const Request *, GError **), GError **error)
{
  for (guint i = engine->filters->len; i-- > 0;) {
    Entry *entry = g_ptr_array_index (engine->filters, i);

    if (entry_serves (entry, request)) {
      entry->last_used = engine->operations;
      return &entry->filter;
    }
  }

  /* The cache only grows here, so this is where it is trimmed. */
  for (guint i = engine->filters->len; i-- > 0;) {
    if (entry_is_stale (g_ptr_array_index (engine->filters, i)))
      g_ptr_array_remove_index (engine->filters, i);
  }

  Entry *entry = entry_new (engine, request);
  if (!fill (entry, request, error)) {
    gcf_filter_free (&entry->filter);
    return NULL;
  }
  g_ptr_array_add (engine->filters, entry);
  return &entry->filter;
}

const GcfFilter *
gcf_filter_get_fused (GcfEngine *engine, const GcfLayout *layout, GcfKernel *const *kernels,
    guint n_kernels, GError **error)
{
  static const GcfGeometry none;
  const Request request = n_kernels > 0 ? (Request){ layout, &none, kernels, n_kernels }
                                        : (Request){ layout, &none, &engine->identity, 1 };

  return get_filter (engine, &request, fill_fused, error);
}

const GcfFilter *
gcf_filter_get_spectra (GcfEngine *engine, const GcfLayout *layout, const GcfGeometry *geometry,
    GcfKernel *kernel, GError **error)
{
  const Request request = { layout, geometry, &kernel, 1 };

  return get_filter (engine, &request, fill_spectra, error);
}
