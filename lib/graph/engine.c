#include "lib/graph/engine-private.h"

static GcfKernel *
identity_new (void)
{
  g_autoptr (GcfTaps) taps = gcf_taps_new (1, 1, 1, NULL);

  taps->values[0] = 1;
  return gcf_kernel_new (taps);
}

GcfEngine *
gcf_engine_new (GcfBackend *backend, GcfLogFunc log)
{
  GcfEngine *engine = g_atomic_rc_box_new0 (GcfEngine);

  engine->backend = backend;
  engine->identity = identity_new ();
  g_rec_mutex_init (&engine->lock);
  g_mutex_init (&engine->stats_lock);
  gcf_planner_init (&engine->planner, backend, log);
  engine->cache = gcf_cache_new (&engine->planner);
  engine->stats.backend = backend->funcs->name;
  engine->stats.device = backend->device;
  return engine;
}

GcfEngine *
gcf_engine_ref (GcfEngine *engine)
{
  return g_atomic_rc_box_acquire (engine);
}

static void
engine_finalize (gpointer data)
{
  GcfEngine *engine = data;

  gcf_cache_free (engine->cache);
  engine->backend->funcs->free (engine->backend);
  g_clear_pointer (&engine->gauge, gcf_block_unref);
  g_object_unref (engine->identity);
  g_rec_mutex_clear (&engine->lock);
  g_mutex_clear (&engine->stats_lock);
}

void
gcf_engine_unref (GcfEngine *engine)
{
  g_atomic_rc_box_release_full (engine, engine_finalize);
}

const GcfBackend *
gcf_engine_get_backend (GcfEngine *engine)
{
  return engine->backend;
}

GcfForm *
gcf_engine_new_form (GcfEngine *engine, const GcfLayout *layout, GcfKernel *kernel, GError **error)
{
  GcfReach reach = { 0 };

  gcf_reach_add (&reach, gcf_kernel_get_taps (kernel));
  return gcf_form_new (
      layout, GCF_AXES_BOTH, FALSE, &reach, engine->backend->funcs->fast_length, error);
}

gboolean
gcf_engine_price_filter (
    GcfEngine *engine, const GcfLayout *layout, GcfKernel *kernel, gdouble *cost, GError **error)
{
  const GcfEnds ends = { layout, TRUE, TRUE, .gain = 1 };

  if (!gcf_engine_begin (engine, "price", FALSE, error))
    return FALSE;

  const GcfPlan *plan =
      gcf_cache_get_plan (engine->cache, &ends, (GcfChain){ &kernel, 1 }, FALSE, error);
  *cost = plan ? plan->cost : INFINITY;
  gcf_engine_end (engine);
  return plan != NULL;
}

gint
gcf_engine_pick (GcfEngine *engine, const GcfStrategy *offers, gint n_offers)
{
  return gcf_planner_pick (&engine->planner, offers, n_offers);
}

GcfBlock *
gcf_engine_alloc (GcfEngine *engine, gsize size, GError **error)
{
  if (!gcf_engine_begin (engine, "allocate", FALSE, error))
    return NULL;
  GcfBlock *block = engine->backend->funcs->alloc (engine->backend, size, error);
  gcf_engine_end (engine);
  return block;
}

GcfBlock *
gcf_engine_alloc_pinned (GcfEngine *engine, gsize size)
{
  const GcfBusFuncs *bus = engine->backend->funcs->bus;

  return bus ? bus->alloc_pinned (engine->backend, size) : NULL;
}

gboolean
gcf_engine_finish (GcfEngine *engine, GError **error)
{
  const GcfBusFuncs *bus = engine->backend->funcs->bus;

  if (!gcf_engine_begin (engine, "finish", FALSE, error))
    return FALSE;
  const gboolean ok = !bus || bus->finish (engine->backend, error);
  gcf_engine_end (engine);
  return ok;
}

void
gcf_engine_get_stats (GcfEngine *engine, GcfStats *stats)
{
  g_mutex_lock (&engine->stats_lock);
  const guint64 n_timed = engine->n_timed_frames;
  *stats = engine->stats;
  if (engine->gauge)
    stats->gauge = *(const volatile gfloat *) engine->gauge->data;
  g_mutex_unlock (&engine->stats_lock);

  engine->backend->funcs->get_usage (engine->backend, &stats->usage);
  stats->frame_ns = n_timed ? stats->usage.timed_ns / n_timed : 0;
}

void
gcf_engine_count_crossing (GcfEngine *engine, guint64 *counter)
{
  g_mutex_lock (&engine->stats_lock);
  *counter += engine->backend->funcs->bus != NULL;
  g_mutex_unlock (&engine->stats_lock);
}

gboolean
gcf_engine_set_gauge (GcfEngine *engine, const gfloat *value, GError **error)
{
  GcfBackend *backend = engine->backend;
  gfloat copy;

  if (engine->gauge)
    return backend->funcs->copy (backend, engine->gauge->data, value, sizeof copy, error);
  if (!backend->funcs->read (backend, &copy, value, sizeof copy, error))
    return FALSE;

  /* From now on a device can write it without the host waiting. */
  GcfBlock *pinned = gcf_engine_alloc_pinned (engine, sizeof copy);
  if (pinned)
    memcpy (pinned->data, &copy, sizeof copy);
  g_mutex_lock (&engine->stats_lock);
  engine->stats.gauge = copy;
  engine->gauge = pinned;
  g_mutex_unlock (&engine->stats_lock);
  return TRUE;
}

void
gcf_engine_count_frame (GcfEngine *engine, const gchar *path, const gchar *strategy,
    const GcfForm *form, gboolean timed)
{
  GcfStats *stats = &engine->stats;

  g_mutex_lock (&engine->stats_lock);
  stats->frames += !engine->frame_is_counted;
  engine->n_timed_frames += timed && !engine->frame_is_counted;
  stats->padded_width = form->geometry.channels[0].width;
  stats->padded_height = form->geometry.channels[0].height;
  g_strlcpy (stats->path, path, sizeof stats->path);
  g_strlcpy (stats->strategy, strategy, sizeof stats->strategy);
  g_mutex_unlock (&engine->stats_lock);
}

gboolean
gcf_engine_begin (GcfEngine *engine, const gchar *label, gboolean timed, GError **error)
{
  g_rec_mutex_lock (&engine->lock);
  if (engine->backend->funcs->begin (engine->backend, label, timed, error))
    return TRUE;
  g_rec_mutex_unlock (&engine->lock);
  return FALSE;
}

void
gcf_engine_end (GcfEngine *engine)
{
  engine->backend->funcs->end (engine->backend);
  g_rec_mutex_unlock (&engine->lock);
}
