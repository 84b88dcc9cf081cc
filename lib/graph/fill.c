#include "lib/graph/fill.h"

#include "lib/graph/engine-private.h"
#include "lib/graph/job.h"

/* Enough to take the largest frame to one value. */
#define MOST_LEVELS 7

#define FLOAT_EXPONENT (0xffU << 23)

static GcfOpacityScan
describe_scan (const GcfFrame *frame)
{
  const GcfFormat *format = &frame->format;
  const GcfComponent *alpha = &format->components[GCF_COMPONENT_EXTRA];
  const guint16 mask = format->max_code << format->shift;

  if (format->type == GCF_SAMPLE_F32) {
    return (GcfOpacityScan){ frame->planes.data[0], frame->planes.stride[0],
      format->width * gcf_format_n_colours (format), format->height, sizeof (gfloat),
      sizeof (gfloat), FLOAT_EXPONENT };
  }
  return (GcfOpacityScan){ gcf_component_row (alpha, &frame->planes, 0),
    frame->planes.stride[alpha->plane], format->width, format->height, alpha->step,
    gcf_format_sample_bytes (format),
    format->type == GCF_SAMPLE_U16_SWAPPED ? GUINT16_SWAP_LE_BE (mask) : mask };
}

gboolean
gcf_frame_scan_parts (
    GcfFrame *frame, const GcfRect *parts, gint n_parts, GcfOpacity *opacity, GError **error)
{
  GcfBackend *backend = frame->engine->backend;

  *opacity = GCF_OPAQUE;
  if (!gcf_format_may_have_holes (&frame->format))
    return TRUE;
  if (!gcf_engine_begin (frame->engine, "opacity", FALSE, error))
    return FALSE;

  GcfOpacityScan scan = describe_scan (frame);
  g_autofree GcfRect *words = g_memdup2 (parts, n_parts * sizeof *parts);
  for (gint i = 0; i < n_parts; i++) {
    words[i].x *= scan.width / frame->format.width;
    words[i].width *= scan.width / frame->format.width;
  }
  scan.parts = words;
  scan.n_parts = n_parts;

  const gboolean ok = backend->funcs->find_opacity (backend, &scan, frame->writer, opacity, error);
  gcf_engine_end (frame->engine);
  return ok;
}

gboolean
gcf_frame_get_opacity (GcfFrame *frame, GcfOpacity *opacity, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&frame->engine->lock);

  frame->scanned = frame->scanned || gcf_frame_scan_parts (frame, NULL, 0, &frame->opacity, error);
  *opacity = frame->opacity;
  return frame->scanned;
}

/* The level above one of @size, which becomes its own. */
static GcfOperand *
add_level (GcfJob *job, GcfFormat *size)
{
  GcfLayout layout;

  *size = gcf_format_float (
      (size->width - 1) / GCF_FILL_STEP + 1, (size->height - 1) / GCF_FILL_STEP + 1);
  gcf_layout_init (&layout, size, &(GcfUnpacking){ 0 }, FALSE);
  while (layout.n_channels < GCF_FILL_RASTERS)
    layout.channels[layout.n_channels++] = layout.channels[0];

  g_autoptr (GcfForm) form = gcf_form_new (&layout, GCF_AXES_BOTH, TRUE, NULL, NULL, NULL);
  return gcf_job_new_image (job, form);
}

static void
add_step (
    GcfJob *job, GcfFunction function, const GcfFrame *frame, GcfOperand *level, GcfOperand *other)
{
  const GcfArguments arguments = { .pull = { frame->format, frame->planes } };

  gcf_job_pointwise (job, function, &arguments, (GcfOperand *[]){ level, other, NULL }, NULL, 0);
}

gboolean
gcf_frame_fill_holes (GcfFrame *frame, GError **error)
{
  GcfJob *job = gcf_job_new (frame->engine, "fill", frame->timed);
  GcfFormat size = frame->format;
  GcfOperand *levels[MOST_LEVELS] = { add_level (job, &size) };
  gint top = 0;

  add_step (job, GCF_FUNCTION_PULL_PIXELS, frame, levels[0], NULL);
  for (; size.width > 1 || size.height > 1; top++) {
    levels[top + 1] = add_level (job, &size);
    add_step (job, GCF_FUNCTION_PULL, frame, levels[top + 1], levels[top]);
  }
  for (; top > 0; top--)
    add_step (job, GCF_FUNCTION_PUSH, frame, levels[top - 1], levels[top]);
  add_step (job, GCF_FUNCTION_PUSH_PIXELS, frame, levels[0], NULL);
  return gcf_job_run (job, error);
}

GcfFrame *
gcf_frame_get_filled (GcfFrame *frame, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&frame->engine->lock);
  GcfOpacity opacity;

  if (!gcf_frame_get_opacity (frame, &opacity, error))
    return NULL;
  if (opacity != GCF_HOLED)
    return frame;
  if (!frame->filled) {
    frame->filled = gcf_frame_new_copy (frame, error);
    if (frame->filled && !gcf_frame_fill_holes (frame->filled, error))
      g_clear_pointer (&frame->filled, gcf_frame_unref);
  }
  return frame->filled;
}
