/* One stream's back end, with the caches and counters that go with it.
 *
 * Every function of the engine, its frames and its signals may be called from any thread. */
#pragma once

#include "lib/kernel/kernel.h"
#include "lib/plan/geometry.h"
#include "lib/plan/planner.h"

/* Reference-counted. Frames and signals keep it alive, so they outlast their pipeline. */
typedef struct GcfEngine GcfEngine;

typedef struct {
  const gchar *backend, *device;  /* belong to the engine */
  gchar path[GCF_PATH_TEXT_SIZE]; /* how the last frame was filtered */
  gchar strategy[64];
  gint padded_width, padded_height;
  guint64 frames, uploads, downloads;
  guint64 frame_ns; /* mean device time, from a sample of the frames */
  gfloat gauge;     /* what a job last measured, or 0 */
  GcfUsage usage;
} GcfStats;

/* Takes over @backend. @log may be NULL. Never fails. */
GcfEngine *gcf_engine_new (GcfBackend *backend, GcfLogFunc log);

GcfEngine *gcf_engine_ref (GcfEngine *engine);
void gcf_engine_unref (GcfEngine *engine);

/* Belongs to @engine; for asking what it is, not for calling. */
const GcfBackend *gcf_engine_get_backend (GcfEngine *engine);

/* A form of @layout that has room for @kernel, should it be transformed whole. Fails as
 * gcf_form_new() does. */
GcfForm *gcf_engine_new_form (
    GcfEngine *engine, const GcfLayout *layout, GcfKernel *kernel, GError **error);

/* Gives the microseconds that a frame of @layout would take under @kernel. Fails as that would. */
gboolean gcf_engine_price_filter (
    GcfEngine *engine, const GcfLayout *layout, GcfKernel *kernel, gdouble *cost, GError **error);

/* Has the planner pick one of a job's strategies, as gcf_planner_pick() does. */
gint gcf_engine_pick (GcfEngine *engine, const GcfStrategy *offers, gint n_offers);

/* Host memory that crosses the bus at full speed and without blocking. NULL if the back end has no
 * bus or its budget is spent: use ordinary memory then. */
GcfBlock *gcf_engine_alloc_pinned (GcfEngine *engine, gsize size);

/* Waits for all the work so far. */
gboolean gcf_engine_finish (GcfEngine *engine, GError **error);

/* Does not wait for a frame that is being filtered. */
void gcf_engine_get_stats (GcfEngine *engine, GcfStats *stats);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcfEngine, gcf_engine_unref)
