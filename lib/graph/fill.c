#include "lib/graph/fill.h"

#include "lib/graph/engine-private.h"
#include "lib/graph/job.h"
#include "lib/graph/push-pull.h"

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

gboolean
gcf_frame_fill_holes (GcfFrame *frame, GError **error)
{
  const GcfFillArguments fill = { frame->format, frame->planes };
  GcfJob *job = gcf_job_new (frame->engine, "fill", frame->timed);
  GcfOperand *levels[MOST_LEVELS + 1] = { NULL }; /* the frame itself is the first */
  gint width = frame->format.width, height = frame->format.height, level = 0;

  do {
    width = divide_up (width, GCF_FILL_STEP);
    height = divide_up (height, GCF_FILL_STEP);
    levels[++level] = gcf_job_new_floats (job, width, height, GCF_FILL_RASTERS);
    gcf_job_pointwise (job, level > 1 ? &gcf_pull_function : &gcf_pull_pixels_function, &fill,
        GCF_IMAGES (levels[level], levels[level - 1]), NULL, 0);
  } while (width > 1 || height > 1);
  for (; level > 1; level--) {
    gcf_job_pointwise (
        job, &gcf_push_function, &fill, GCF_IMAGES (levels[level - 1], levels[level]), NULL, 0);
  }
  gcf_job_pointwise (job, &gcf_push_pixels_function, &fill, GCF_IMAGES (levels[1]), NULL, 0);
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
