#include "lib/frame.h"

#include "lib/engine-private.h"

/* Timing costs the device a little, so only one frame in this many is timed, and never the first,
 * which also makes the plans. */
#define TIMING_INTERVAL 16

static gboolean
import (GcfFrame *frame, const GcfSource *source, GError **error)
{
  GcfEngine *engine = frame->engine;
  const GcfTransferFuncs *transfers = engine->backend->funcs->transfers;

  frame->timed = engine->frames_in++ % TIMING_INTERVAL == 1;
  if (!transfers)
    return TRUE;
  if (source->on_device)
    return !source->stream || transfers->follow (engine->backend, source->stream, error);

  frame->release = NULL;
  frame->uploaded = transfers->upload (engine->backend, &source->format, &source->planes,
      source->release, source->data, &frame->planes, error);
  engine->stats.uploads++;
  return frame->uploaded != NULL;
}

GcfFrame *
gcf_frame_new (GcfEngine *engine, const GcfSource *source, GError **error)
{
  g_autoptr (GcfFrame) frame = g_atomic_rc_box_new0 (GcfFrame);

  frame->engine = gcf_engine_ref (engine);
  frame->format = source->format;
  frame->planes = source->planes;
  frame->release = source->release;
  frame->data = source->data;

  if (!gcf_engine_begin (engine, "import", FALSE, error))
    return NULL;
  const gboolean ok = import (frame, source, error);
  gcf_engine_end (engine);
  return ok ? g_steal_pointer (&frame) : NULL;
}

GcfFrame *
gcf_frame_ref (GcfFrame *frame)
{
  return g_atomic_rc_box_acquire (frame);
}

static void
frame_finalize (gpointer data)
{
  GcfFrame *frame = data;
  GcfBackend *backend = frame->engine->backend;

  if (frame->uploaded)
    backend->funcs->transfers->retire (backend, frame->uploaded);
  if (frame->release)
    gcf_engine_defer (frame->engine, frame->release, frame->data);
  gcf_engine_unref (frame->engine);
}

void
gcf_frame_unref (GcfFrame *frame)
{
  g_atomic_rc_box_release_full (frame, frame_finalize);
}

gboolean
gcf_target_fill (const GcfTarget *target, GcfEngine *engine, const GcfFormat *format,
    GcfDrawFunc draw, gpointer data, GError **error)
{
  GcfBackend *backend = engine->backend;
  const GcfTransferFuncs *transfers = backend->funcs->transfers;

  if (!transfers)
    return draw (data, &target->planes, error);
  if (target->on_device) {
    return draw (data, &target->planes, error) &&
        (target->on_our_stream || transfers->finish (backend, error));
  }

  GcfPlanes planes;
  g_autoptr (GcfBlock) staged = transfers->stage (backend, format, &target->planes, &planes, error);

  engine->stats.downloads++;
  return staged && draw (data, &planes, error) &&
      transfers->download (
          backend, format, staged, &planes, &target->planes, target->pinned, error);
}
