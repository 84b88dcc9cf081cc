#include "lib/graph/stereo.h"

#include "lib/error.h"
#include "lib/graph/canvas.h"
#include "lib/graph/engine-private.h"

typedef struct {
  GcfFrame *frame;
  GcfStereoFunc func;
  gpointer data;
} Work;

GcfFrame *
gcf_frame_get_view (GcfFrame *frame, GcfPacking packing, gint index)
{
  G_GNUC_UNUSED g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&frame->engine->lock);
  const gboolean stacked = packing == GCF_PACKING_TOP_BOTTOM;
  GcfFrame **view = &frame->views[2 * stacked + index];

  if (*view)
    return *view;

  GcfFormat format = frame->format;
  format.packing = GCF_PACKING_NONE;
  gcf_format_resize (&format, stacked ? format.width : (format.width + 1) / 2,
      stacked ? (format.height + 1) / 2 : format.height);
  format.n_planes = frame->format.n_planes;

  *view = g_new (GcfFrame, 1);
  **view = (GcfFrame){ frame->engine, format, .timed = frame->timed,
    .x = index * (frame->format.width - format.width),
    .y = index * (frame->format.height - format.height), .whole = frame, .writer = frame->writer,
    .scanned = frame->scanned && frame->opacity == GCF_OPAQUE };
  (*view)->planes = gcf_planes_from (&frame->planes, &format, (*view)->x, (*view)->y);
  return *view;
}

/* The seam has to lie between chroma samples, in both fields. */
static gboolean
check_packing (const GcfFormat *format, GError **error)
{
  const GcfComponent *chroma = &format->components[1];
  const gboolean stacked = format->packing == GCF_PACKING_TOP_BOTTOM;
  const gint multiple =
      2 << (stacked ? chroma->halvings_y + format->interlaced : chroma->halvings_x);

  if (format->packing == GCF_PACKING_INTERLEAVED) {
    g_set_error_literal (error, GCF_ERROR, GCF_ERROR_FRAME,
        "These stereo frames interleave their views, so a filter would mix them. Repack them side "
        "by side or top and bottom, with glviewconvert for example.");
    return FALSE;
  }
  if ((stacked ? format->height : format->width) % multiple != 0) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_FRAME,
        "These stereo frames of %dx%d do not divide into two views of whole samples. Make their %s "
        "a multiple of %d.",
        format->width, format->height, stacked ? "height" : "width", multiple);
    return FALSE;
  }
  return TRUE;
}

static gboolean
draw_views (gpointer data, const GcfPlanes *planes, GError **error)
{
  const Work *work = data;
  GcfEngine *engine = work->frame->engine;
  const guint64 n_frames = engine->stats.frames;
  gboolean ok = TRUE;

  for (gint i = 0; ok && i < 2; i++) {
    GcfFrame *view = gcf_frame_get_view (work->frame, work->frame->format.packing, i);
    const GcfPlanes part = gcf_planes_from (planes, &view->format, view->x, view->y);
    const GcfCanvas target = gcf_canvas_over (engine, &view->format, &part);

    ok = work->func (work->data, i, view, &target.target, error);
    engine->frame_is_counted = engine->stats.frames > n_frames;
  }
  engine->frame_is_counted = FALSE;
  return ok;
}

gboolean
gcf_frame_render_views (
    GcfFrame *frame, const GcfTarget *target, GcfStereoFunc func, gpointer data, GError **error)
{
  if (!gcf_format_is_stereo (&frame->format))
    return func (data, 0, frame, target, error);
  return check_packing (&frame->format, error) &&
      gcf_target_draw (
          target, frame->engine, &frame->format, draw_views, &(Work){ frame, func, data }, error);
}
