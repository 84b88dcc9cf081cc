#include "lib/graph/engine-private.h"

#include "lib/plan/cache.h"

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
  gcf_planner_init (&engine->planner, backend, log);
  engine->identity = identity_new ();
  g_rec_mutex_init (&engine->lock);
  engine->filters = g_ptr_array_new_with_free_func ((GDestroyNotify) gcf_filter_free);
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

  g_ptr_array_unref (engine->filters);
  engine->backend->funcs->free (engine->backend);
  g_object_unref (engine->identity);
  g_rec_mutex_clear (&engine->lock);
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

GcfBlock *
gcf_engine_alloc_pinned (GcfEngine *engine, gsize size)
{
  const GcfBusFuncs *bus = engine->backend->funcs->bus;

  return bus ? bus->alloc_pinned (engine->backend, size) : NULL;
}

void
gcf_engine_get_stats (GcfEngine *engine, GcfStats *stats)
{
  g_rec_mutex_lock (&engine->lock);
  *stats = engine->stats;
  engine->backend->funcs->get_usage (engine->backend, &stats->usage);
  stats->frame_ns = engine->timed_frames ? stats->usage.timed_ns / engine->timed_frames : 0;
  g_rec_mutex_unlock (&engine->lock);
}

gboolean
gcf_engine_begin (GcfEngine *engine, const gchar *stage, gboolean timed, GError **error)
{
  g_rec_mutex_lock (&engine->lock);
  engine->operations++;
  if (engine->backend->funcs->begin (engine->backend, stage, timed, error))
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

void
gcf_engine_defer (GcfEngine *engine, GDestroyNotify release, gpointer data)
{
  const GcfBusFuncs *bus = engine->backend->funcs->bus;

  if (bus)
    bus->defer (engine->backend, release, data);
  else
    release (data);
}
