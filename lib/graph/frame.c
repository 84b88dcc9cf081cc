#include "lib/graph/frame.h"

#include "lib/graph/engine-private.h"

/* Timing costs the device a little, so only one frame in this many is timed, and never the first,
 * which also makes the plans. */
#define TIMING_INTERVAL 16

/* It costs the host several microseconds too, which tells on frames that take little more. */
#define TIMING_PAUSE (2 * G_TIME_SPAN_MILLISECOND)

static gboolean
takes_turn_to_time (GcfEngine *engine)
{
  if (engine->n_frames_in++ % TIMING_INTERVAL != 1 ||
      g_get_monotonic_time () - engine->last_timed < TIMING_PAUSE)
    return FALSE;
  engine->last_timed = g_get_monotonic_time ();
  return TRUE;
}

static gboolean
import (GcfFrame *frame, const GcfSource *source, GError **error)
{
  GcfEngine *engine = frame->engine;
  const GcfBusFuncs *bus = engine->backend->funcs->bus;

  frame->timed = takes_turn_to_time (engine);
  gcf_cache_tick (engine->cache);
  if (!bus)
    return TRUE;
  if (source->on_device)
    return !source->stream || bus->follow (engine->backend, source->stream, error);

  frame->release = NULL;
  frame->uploaded = bus->upload (engine->backend, &source->format, &source->planes, source->release,
      source->data, &frame->planes, error);
  gcf_engine_count_crossing (engine, &engine->stats.uploads);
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
  frame->writer.stream = source->stream;

  if (!gcf_engine_begin (engine, "import", FALSE, error))
    return NULL;
  const gboolean ok = import (frame, source, error);
  gcf_engine_end (engine);
  return ok ? g_steal_pointer (&frame) : NULL;
}

GcfFrame *
gcf_frame_ref (GcfFrame *frame)
{
  (void) g_atomic_rc_box_acquire (frame->whole ? frame->whole : frame);
  return frame;
}

static gboolean
copy_planes (GcfFrame *frame, GError **error)
{
  GcfBackend *backend = frame->engine->backend;
  const GcfFormat *format = &frame->format;
  GcfPlanes planes = frame->planes;
  gsize offsets[GCF_MAX_PLANES + 1] = { 0 }, sizes[GCF_MAX_PLANES];
  const gint last = format->n_planes - 1;
  gboolean adjoin = TRUE;

  for (gint i = 0; i <= last; i++) {
    sizes[i] = (format->rows[i] - 1) * planes.stride[i] + format->row_bytes[i];
    offsets[i + 1] = (offsets[i] + format->rows[i] * planes.stride[i] + 255) / 256 * 256;
    adjoin &= planes.data[i] == planes.data[0] + offsets[i];
  }

  g_autoptr (GcfBlock) block = backend->funcs->alloc (backend, offsets[format->n_planes], error);
  if (!block)
    return FALSE;

  /* One copy costs a device's host less. It fails if the planes only happen to adjoin. */
  const gboolean copied = last > 0 && adjoin && backend->funcs->bus &&
      backend->funcs->copy (
          backend, block->data, planes.data[0], offsets[last] + sizes[last], NULL);
  for (gint i = 0; i <= last; i++) {
    planes.data[i] = (guint8 *) block->data + offsets[i];
    if (!copied &&
        !backend->funcs->copy (backend, planes.data[i], frame->planes.data[i], sizes[i], error))
      return FALSE;
  }
  frame->planes = planes;
  frame->copied = g_steal_pointer (&block);
  frame->writer = (GcfWriter){ .our_work = TRUE };
  for (gsize i = 0; i < G_N_ELEMENTS (frame->views); i++) {
    GcfFrame *view = frame->views[i];

    if (view) {
      view->planes = gcf_planes_from (&planes, format, view->x, view->y);
      view->writer = frame->writer;
    }
  }
  return TRUE;
}

GcfFrame *
gcf_frame_new_copy (const GcfFrame *frame, GError **error)
{
  g_autoptr (GcfFrame) copy = g_atomic_rc_box_new0 (GcfFrame);

  copy->engine = gcf_engine_ref (frame->engine);
  copy->format = frame->format;
  copy->timed = frame->timed;
  if (!gcf_engine_begin (copy->engine, "copy", copy->timed, error))
    return NULL;
  copy->planes = frame->planes;
  const gboolean ok = copy_planes (copy, error);
  gcf_engine_end (copy->engine);
  return ok ? g_steal_pointer (&copy) : NULL;
}

gboolean
gcf_frame_leave_source (GcfFrame *frame, GError **error)
{
  if (!gcf_engine_begin (frame->engine, "keep", FALSE, error))
    return FALSE;
  const GDestroyNotify release = frame->release;
  const gboolean ok = !release || copy_planes (frame, error);
  if (ok)
    frame->release = NULL;
  gcf_engine_end (frame->engine);

  if (ok && release)
    gcf_backend_defer (frame->engine->backend, release, frame->data);
  return ok;
}

static void
frame_finalize (gpointer data)
{
  GcfFrame *frame = data;
  GcfBackend *backend = frame->engine->backend;

  for (gsize i = 0; i < G_N_ELEMENTS (frame->views); i++) {
    if (frame->views[i])
      g_clear_pointer (&frame->views[i]->filled, gcf_frame_unref);
    g_free (frame->views[i]);
  }
  g_clear_pointer (&frame->filled, gcf_frame_unref);
  if (frame->uploaded)
    backend->funcs->bus->retire (backend, frame->uploaded);
  g_clear_pointer (&frame->copied, gcf_block_unref);
  if (frame->release)
    gcf_backend_defer (frame->engine->backend, frame->release, frame->data);
  gcf_engine_unref (frame->engine);
}

void
gcf_frame_unref (GcfFrame *frame)
{
  g_atomic_rc_box_release_full (frame->whole ? frame->whole : frame, frame_finalize);
}

gboolean
gcf_target_fill (const GcfTarget *target, GcfEngine *engine, const GcfFormat *format,
    GcfDrawFunc draw, gpointer data, GError **error)
{
  GcfBackend *backend = engine->backend;
  const GcfBusFuncs *bus = backend->funcs->bus;

  if (!bus)
    return draw (data, &target->planes, error);
  if (target->on_device) {
    return (!target->reader || bus->follow (backend, target->reader, error)) &&
        draw (data, &target->planes, error) &&
        (!target->follower || bus->lead (backend, target->follower, error)) &&
        (target->on_our_stream || bus->finish (backend, error));
  }

  GcfPlanes planes;
  g_autoptr (GcfBlock) outgoing = bus->take_outgoing (backend, format, &planes, error);

  gcf_engine_count_crossing (engine, &engine->stats.downloads);
  return outgoing && draw (data, &planes, error) &&
      bus->download (backend, format, outgoing, &planes, &target->planes, target->pinned, error);
}

gboolean
gcf_target_draw (const GcfTarget *target, GcfEngine *engine, const GcfFormat *format,
    GcfDrawFunc draw, gpointer data, GError **error)
{
  if (!gcf_engine_begin (engine, "draw", FALSE, error))
    return FALSE;
  const gboolean ok = gcf_target_fill (target, engine, format, draw, data, error);
  gcf_engine_end (engine);
  return ok;
}
