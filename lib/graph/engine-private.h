/* What the engine's own files share. */
#pragma once

#include "lib/graph/engine.h"
#include "lib/kernel/kernel.h"
#include "lib/plan/planner.h"

G_BEGIN_DECLS

struct GcfEngine {
  GcfBackend *backend;
  GcfPlanner planner;
  GcfKernel *identity;

  /* Held from gcf_engine_begin() to gcf_engine_end(). Guards what follows, and every signal's
   * data. Recursive because a frame may be released under it, and its owner then ask for stats. */
  GRecMutex lock;
  GPtrArray *filters; /* of GcfFilter */
  guint64 operations;
  guint64 frames_in, timed_frames;
  GcfStats stats;
};

/* Takes the lock and opens the back end for calls. Call gcf_engine_end() if it succeeds. */
gboolean gcf_engine_begin (GcfEngine *engine, const gchar *stage, gboolean timed, GError **error);
void gcf_engine_end (GcfEngine *engine);

/* Calls @release on @data once the back end's work so far is done, which may be at once. */
void gcf_engine_defer (GcfEngine *engine, GDestroyNotify release, gpointer data);

G_END_DECLS
