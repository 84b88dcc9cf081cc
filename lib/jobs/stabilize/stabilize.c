#include "lib/error.h"
#include "lib/graph/stereo.h"
#include "lib/jobs/stabilize/private.h"

struct GcfStabilizer {
  GcfStabilizeSetup setup;
  GcfTracker *tracker;
  GcfWindow window;

  /* Oldest first. */
  GQueue frames;
  GArray *steps;
};

typedef struct {
  const GcfStabilizeSetup *setup;
  const GcfSteadyFrame *steady;
  const GcfUnpacking *unpacking;
} Rendering;

GcfStabilizer *
gcf_stabilizer_new (const GcfStabilizeSetup *setup)
{
  GcfStabilizer *stabilizer = g_new0 (GcfStabilizer, 1);

  stabilizer->setup = *setup;
  if (setup->camera == GCF_CAMERA_AUTO) {
    stabilizer->setup.camera =
        setup->mode == GCF_STABILIZE_LOCK ? GCF_CAMERA_RIGID : GCF_CAMERA_PERSPECTIVE;
  }
  stabilizer->tracker = gcf_tracker_new (&stabilizer->setup);
  stabilizer->steps = g_array_new (FALSE, FALSE, sizeof (GcfStep));
  return stabilizer;
}

void
gcf_stabilizer_free (GcfStabilizer *stabilizer)
{
  gcf_tracker_free (stabilizer->tracker);
  g_queue_clear_full (&stabilizer->frames, (GDestroyNotify) gcf_frame_unref);
  g_array_unref (stabilizer->steps);
  g_free (stabilizer);
}

static gboolean
check_clip (const GcfStabilizer *stabilizer, const GcfFrame *frame, GError **error)
{
  const GcfFormat *format = &frame->format;
  const GcfBackend *backend = gcf_engine_get_backend (frame->engine);
  const guint64 available = backend->funcs->get_capacity (backend);
  guint64 size = 0;

  if (format->packing == GCF_PACKING_ALTERNATE || format->packing == GCF_PACKING_INTERLEAVED) {
    g_set_error_literal (error, GCF_ERROR, GCF_ERROR_FRAME,
        "This stereo video alternates or interleaves its views, so its motion cannot be measured. "
        "Repack it side by side or top and bottom, with glviewconvert for example.");
    return FALSE;
  }
  for (gint i = 0; i < format->n_planes; i++)
    size += (guint64) format->rows[i] * format->row_bytes[i] * (stabilizer->setup.look_ahead + 1);
  if (size <= available)
    return TRUE;

  g_autofree gchar *needed = g_format_size (size);
  g_autofree gchar *capacity = g_format_size (available);
  g_set_error (error, GCF_ERROR, GCF_ERROR_MEMORY,
      "A look-ahead of %u needs %s of memory for its %dx%d frames, but the %s back end has %s. Use "
      "a shorter look-ahead or smaller frames.",
      stabilizer->setup.look_ahead, needed, format->width, format->height, backend->funcs->name,
      capacity);
  return FALSE;
}

gboolean
gcf_stabilizer_push (GcfStabilizer *stabilizer, GcfFrame *frame, GError **error)
{
  GcfStep step;

  if ((stabilizer->window.width == 0 && !check_clip (stabilizer, frame, error)) ||
      (stabilizer->setup.look_ahead > 0 && !gcf_frame_leave_source (frame, error)))
    return FALSE;

  GcfFrame *view = gcf_format_is_stereo (&frame->format)
      ? gcf_frame_get_view (frame, frame->format.packing, 0)
      : frame;
  if (!gcf_tracker_measure (stabilizer->tracker, view, &step, error))
    return FALSE;
  stabilizer->window.width = view->format.width;
  stabilizer->window.height = view->format.height;
  g_queue_push_tail (&stabilizer->frames, gcf_frame_ref (frame));
  g_array_append_val (stabilizer->steps, step);
  return TRUE;
}

GcfSteadyFrame
gcf_stabilizer_pull (GcfStabilizer *stabilizer, gdouble smoothing, gdouble zoom)
{
  GcfWindow *window = &stabilizer->window;
  const GcfStep *steps = &g_array_index (stabilizer->steps, GcfStep, 0);
  const guint n_steps = stabilizer->steps->len;
  const GcfOutlook outlook = { steps, (gint) n_steps, n_steps <= stabilizer->setup.look_ahead };
  GcfSteadyFrame steady = { g_queue_pop_head (&stabilizer->frames), window->width, window->height,
    *steps, GCF_NO_MOTION };

  if (stabilizer->setup.mode == GCF_STABILIZE_SMOOTH)
    steady.view = gcf_window_glide (window, outlook, smoothing, zoom);
  else if (stabilizer->setup.mode == GCF_STABILIZE_LOCK)
    steady.view = gcf_window_follow (window, &steps->map, zoom);
  g_array_remove_index (stabilizer->steps, 0);
  return steady;
}

void
gcf_job_reproject (GcfJob *job, GcfOperand *source, GcfOperand *target, const GcfHomography *maps,
    GcfReprojectArguments *arguments)
{
  const GcfLayout *layout = &target->form->layout;
  gint n_items = 0;

  for (gint c = 0; c < layout->n_channels; c++) {
    for (gint i = 0; i < 9; i++)
      arguments->maps[c].rows[i / 3][i % 3] = (gfloat) maps[c].m[i / 3][i % 3];
    n_items += gcf_count_pieces (layout->channels[c].width, layout->channels[c].height);
  }
  gcf_job_for_items (job, &gcf_reproject_function, arguments, GCF_IMAGES (source, target), n_items);
}

/* From a channel's samples to the frame's pixels. */
static GcfHomography
locate_channel (const GcfStabilizeSetup *setup, const GcfLayout *layout, gint index)
{
  const GcfChannel *channel = &layout->channels[index];
  const GcfComponent *component = &layout->format.components[channel->component];
  const gint across = 1 << component->halvings_x, down = 1 << component->halvings_y;

  return gcf_homography_scaling (across, down * layout->n_fields,
      (GcfVector){ setup->cosited_x ? 0 : (across - 1) / 2.0,
          down * channel->field + (setup->cosited_y ? 0 : (down - 1) / 2.0) });
}

static gboolean
render_view (gpointer data, gint index, GcfFrame *frame, const GcfTarget *target, GError **error)
{
  const Rendering *rendering = data;
  const GcfSteadyFrame *steady = rendering->steady;
  const gboolean moves =
      gcf_homography_reach (&steady->view, steady->width, steady->height) > GCF_LEAST_MOVE;
  const GcfUnpacking unpacking = { rendering->unpacking->border, rendering->unpacking->border_value,
    .premultiply = moves };
  GcfReprojectArguments arguments = { .border = unpacking.border, .cubic = GCF_CATMULL_ROM };
  GcfHomography maps[GCF_MAX_CHANNELS] = { 0 };
  GcfLayout layout;

  gcf_layout_init (&layout, &frame->format, &unpacking, FALSE);

  g_autoptr (GcfForm) form = gcf_form_new (&layout, GCF_AXES_BOTH, TRUE, NULL, NULL, error);
  if (!form)
    return FALSE;

  GcfJob *job = gcf_job_new (frame->engine, "stabilize", frame->timed);
  GcfOperand *image = gcf_job_unpack (job, frame, form);
  GcfOperand *result = moves ? gcf_job_new_image (job, form) : image;

  for (gint i = 0; i < layout.n_channels; i++) {
    arguments.channels[i] = i;
    maps[i] = gcf_homography_rebase (
        steady->view, gcf_homography_invert (locate_channel (rendering->setup, &layout, i)));
  }
  if (moves)
    gcf_job_reproject (job, image, result, maps, &arguments);
  gcf_job_pack (job, result, frame, &(GcfLevels){ .gain = 1 }, target);
  gcf_job_name_strategy (job, "");
  if (rendering->setup->mode != GCF_STABILIZE_MEASURE)
    gcf_job_count_frame (job, form);
  return gcf_job_run (job, error);
}

gboolean
gcf_stabilizer_render (const GcfStabilizer *stabilizer, const GcfSteadyFrame *steady,
    const GcfUnpacking *unpacking, const GcfTarget *target, GError **error)
{
  return gcf_frame_render_views (steady->frame, target, render_view,
      &(Rendering){ &stabilizer->setup, steady, unpacking }, error);
}
