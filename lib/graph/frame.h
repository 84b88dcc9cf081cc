/* Frames on their way into and out of an engine. */
#pragma once

#include "lib/graph/engine.h"

/* A frame as its owner holds it. It must not change until it is released. */
typedef struct {
  GcfFormat format;
  GcfPlanes planes;
  gboolean on_device; /* in the engine's own CUDA context */
  gpointer stream;    /* the CUDA stream that may still be writing it, or NULL */
  GDestroyNotify release;
  gpointer data;
} GcfSource;

/* Where a result goes. Only borrowed for the call that fills it. */
typedef struct {
  GcfPlanes planes;
  gboolean on_device;
  gboolean on_our_stream; /* its readers follow the engine's stream, so nothing need wait */
  gpointer reader;        /* a CUDA stream that may still be reading it, or NULL */
  gpointer follower;      /* a CUDA stream that its readers follow in place of that, or NULL */
  GcfBlock *pinned;       /* the block that holds it, if any: gcf_block_wait() before reading */
} GcfTarget;

/* A frame where the back end can read it. Reference-counted and immutable. */
typedef struct GcfFrame GcfFrame;
struct GcfFrame {
  GcfEngine *engine;
  GcfFormat format;
  GcfPlanes planes;
  gboolean timed; /* whether its work counts towards the stats' device time */
  gint x, y;      /* of a view, its corner in the whole frame */

  /*< private >*/
  GcfBlock *uploaded, *copied;
  GDestroyNotify release;
  gpointer data;
  GcfFrame *whole; /* that a view belongs to */

  /* Under the engine's lock. */
  GcfWriter writer;
  gboolean scanned; /* for its opacity */
  GcfOpacity opacity;
  GcfFrame *filled, *views[4]; /* NULL until they are wanted */
};

/* Starts uploading @source if it needs that. Its release function is called once, on any thread,
 * as soon as nothing will read it again; also if this fails and returns NULL. */
GcfFrame *gcf_frame_new (GcfEngine *engine, const GcfSource *source, GError **error);

/* A copy in the back end's memory, which its maker may change. NULL on failure. */
GcfFrame *gcf_frame_new_copy (const GcfFrame *frame, GError **error);

GcfFrame *gcf_frame_ref (GcfFrame *frame);
void gcf_frame_unref (GcfFrame *frame);

/* For a frame that is to be kept a while: copies it, if it still lies in its source, and releases
 * that, whose owner may have only a few. This moves its planes, so read them only between
 * gcf_engine_begin() and gcf_engine_end(). */
gboolean gcf_frame_leave_source (GcfFrame *frame, GError **error);

/* Has the back end write a picture at @planes, in its own memory. */
typedef gboolean (*GcfDrawFunc) (gpointer data, const GcfPlanes *planes, GError **error);

/* Gets what @draw makes, a picture of @format, into @target. For the engine's own use, between
 * gcf_engine_begin() and gcf_engine_end(). */
gboolean gcf_target_fill (const GcfTarget *target, GcfEngine *engine, const GcfFormat *format,
    GcfDrawFunc draw, gpointer data, GError **error);

/* The same from outside the engine, for a @draw that runs jobs of its own on @planes. */
gboolean gcf_target_draw (const GcfTarget *target, GcfEngine *engine, const GcfFormat *format,
    GcfDrawFunc draw, gpointer data, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcfFrame, gcf_frame_unref)
