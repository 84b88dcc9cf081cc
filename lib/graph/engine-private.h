/* What the files of this folder share about an engine. */
#pragma once

#include "lib/graph/engine.h"
#include "lib/plan/cache.h"

struct GcfEngine {
  GcfBackend *backend;
  GcfKernel *identity;
  GcfPlanner planner;

  /* Held for all of a job or other use of the back end. Guards what follows, and the values of
   * every signal. Recursive because a frame may be released under it, and its owner call back. */
  GRecMutex lock;
  GcfCache *cache;
  guint64 n_frames_in, n_jobs;
  gboolean frame_is_counted; /* by the job of its first view */
  gint64 last_timed;         /* monotonic time */

  GMutex stats_lock; /* never held for long, so that reading them does not wait for a frame */
  GcfStats stats;
  guint64 n_timed_frames;
  GcfBlock *gauge; /* where a device writes that, or NULL */
};

/* Takes the lock and opens the back end for calls. Call gcf_engine_end() if it succeeds. */
gboolean gcf_engine_begin (GcfEngine *engine, const gchar *label, gboolean timed, GError **error);
void gcf_engine_end (GcfEngine *engine);

/* The back end's own memory, or NULL. */
GcfBlock *gcf_engine_alloc (GcfEngine *engine, gsize size, GError **error);

/* Adds one to @counter, which is in the engine's stats, if the back end has a bus. */
void gcf_engine_count_crossing (GcfEngine *engine, guint64 *counter);

/* Copies a float of the back end's to the stats, in order with its other work. */
gboolean gcf_engine_set_gauge (GcfEngine *engine, const gfloat *value, GError **error);

void gcf_engine_count_frame (GcfEngine *engine, const gchar *path, const gchar *strategy,
    const GcfForm *form, gboolean timed);
