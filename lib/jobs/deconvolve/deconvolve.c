#include "lib/jobs/deconvolve/deconvolve.h"

#include "lib/error.h"
#include "lib/graph/stereo.h"
#include "lib/jobs/deconvolve/grid.h"
#include "lib/jobs/deconvolve/richardson-lucy.h"
#include "lib/kernel/normalize.h"
#include "lib/kernel/response.h"
#include "lib/pixel/colour.h"

#define TV_ITERATIONS 5
#define RL_ITERATIONS 20
#define TV_REGULARIZATION 0.001
#define WIENER_REGULARIZATION 0.01

/* As a part of the sum of |k|: what rounding may leave of a sum or a tap that stands for 0. */
#define NEGLIGIBLE 1e-7

struct GcfRestorer {
  GcfMethod method;
  GcfKernel *kernel;   /* the blur, or for Wiener its inverse */
  gdouble inverse_sum; /* of the first plane of that */

  /* For the frames last seen. The grids are there if the method iterates. */
  GcfForm *form;
  GcfFastLength fast_length;
  GcfGrid grids[GCF_MAX_CHANNELS];
};

static gboolean
check_plane (const GcfTaps *taps, gint plane, GcfMethod method, GError **error)
{
  gdouble sum = 0, magnitude = 0, lowest = 0;

  for (gint y = 0; y < taps->height; y++) {
    const gdouble *row = gcf_taps_row (taps, plane, y);

    if (!gcf_may_continue (error))
      return FALSE;
    for (gint x = 0; x < taps->width; x++) {
      sum += row[x];
      magnitude += fabs (row[x]);
      lowest = MIN (lowest, row[x]);
    }
  }
  if (method == GCF_METHOD_RICHARDSON_LUCY && lowest < -NEGLIGIBLE * magnitude) {
    g_set_error_literal (error, GCF_ERROR, GCF_ERROR_SETTINGS,
        "method=richardson-lucy needs a blur without negative taps. If they are a measurement's "
        "noise, set kernel-background=-1. Otherwise use method=total-variation.");
    return FALSE;
  }
  if (sum <= NEGLIGIBLE * magnitude || sum < FLT_MIN) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_SETTINGS,
        "The kernel%s sums to 0 or less, so it is no blur. Give the blur that is to be undone, "
        "such as a picture of one point of light.",
        taps->n_planes > 1 ? ", in one of its colours," : "");
    return FALSE;
  }
  return TRUE;
}

static GcfKernel *
new_inverse (const GcfTaps *blur, gdouble regularization, GError **error)
{
  GcfTaps size = *blur;

  if (!gcf_response_measure_inverse (&size, regularization, error))
    return NULL;

  g_autoptr (GcfTaps) inverse = gcf_response_inverse (blur, regularization, error);
  return inverse && gcf_normalize (&inverse, 1, GCF_NORMALIZE_NONE, error)
      ? gcf_kernel_new (inverse)
      : NULL;
}

static gdouble
get_regularization (const GcfRestoreParams *params, GcfMethod method)
{
  if (params->regularization > 0)
    return params->regularization;
  return method == GCF_METHOD_WIENER ? WIENER_REGULARIZATION : TV_REGULARIZATION;
}

GcfRestorer *
gcf_restorer_new (GcfKernel *blur, const GcfRestoreParams *params, GError **error)
{
  const GcfTaps *taps = gcf_kernel_get_taps (blur);
  GcfRestorer restorer = { params->method };

  if (params->method == GCF_METHOD_WIENER) {
    restorer.kernel = new_inverse (taps, get_regularization (params, params->method), error);
    if (!restorer.kernel)
      return NULL;
    restorer.inverse_sum = gcf_taps_sum (gcf_kernel_get_taps (restorer.kernel));
  } else {
    for (gint plane = 0; plane < taps->n_planes; plane++) {
      if (!check_plane (taps, plane, params->method, error))
        return NULL;
    }
    restorer.kernel = g_object_ref (blur);
  }
  return g_memdup2 (&restorer, sizeof restorer);
}

static void
forget_frames (GcfRestorer *restorer)
{
  g_clear_pointer (&restorer->form, gcf_form_unref);
  for (gint i = 0; i < GCF_MAX_CHANNELS; i++)
    gcf_grid_clear (&restorer->grids[i]);
}

void
gcf_restorer_free (GcfRestorer *restorer)
{
  forget_frames (restorer);
  g_object_unref (restorer->kernel);
  g_free (restorer);
}

gboolean
gcf_restore_params_are_alike (const GcfRestoreParams *a, const GcfRestoreParams *b)
{
  return a->method == b->method &&
      (a->method != GCF_METHOD_WIENER || a->regularization == b->regularization);
}

static gboolean
make_grids (GcfRestorer *restorer, const GcfLayout *layout, GError **error)
{
  const gboolean solved = restorer->method == GCF_METHOD_TOTAL_VARIATION;
  GcfTaps *taps[GCF_MAX_CHANNELS] = { NULL };
  gboolean ok = gcf_chain_make_taps ((GcfChain){ &restorer->kernel, 1 }, layout, taps, error);

  for (gint i = 0; i < layout->n_channels; i++) {
    ok = ok && gcf_grid_init (&restorer->grids[i], layout, i, taps[i], solved, error);
    g_clear_pointer (&taps[i], gcf_taps_unref);
  }
  return ok;
}

static gboolean
follow_frame (GcfRestorer *restorer, const GcfFrame *frame, gboolean linear_light, GError **error)
{
  const GcfFastLength fast_length = gcf_engine_get_backend (frame->engine)->funcs->fast_length;
  const GcfUnpacking unpacking = { GCF_BORDER_REPLICATE, .linear_light = linear_light,
    .fills = TRUE };
  const GcfTaps *taps = gcf_kernel_get_taps (restorer->kernel);
  const gboolean iterates = restorer->method != GCF_METHOD_WIENER;
  GcfReach reach = { 0 };
  GcfLayout layout;

  gcf_layout_init (&layout, &frame->format, &unpacking,
      taps->n_planes > 1 || restorer->method == GCF_METHOD_RICHARDSON_LUCY);
  if (restorer->form && restorer->fast_length == fast_length &&
      gcf_layout_equal (&layout, &restorer->form->layout))
    return TRUE;

  forget_frames (restorer);
  restorer->fast_length = fast_length;
  if (iterates && !make_grids (restorer, &layout, error))
    return FALSE;
  gcf_reach_add (&reach, taps);
  restorer->form = gcf_form_new (&layout, GCF_AXES_BOTH, iterates, &reach, fast_length, error);
  return restorer->form != NULL;
}

/* @level in the units of a colour's channel. */
static gfloat
find_dark (const GcfLayout *layout, gdouble level)
{
  const GcfPixel grey = { { (gfloat) level }, 1 };

  return level > 0 ? gcf_pixel_decode (layout, grey, 1).colours[0] : 0;
}

static gboolean
render_linearly (const GcfRestorer *restorer, GcfFrame *frame, gfloat dark, GcfLevels levels,
    const GcfTarget *target, GError **error)
{
  const GcfLayout *layout = &restorer->form->layout;
  GcfJob *job = gcf_job_new (frame->engine, "deconvolve", frame->timed);
  GcfOperand *image = gcf_job_unpack (job, frame, restorer->form);
  GcfRect channels[GCF_MAX_CHANNELS];

  /* Where all colours have one filter, it makes a mere bias of the dark level. */
  if (gcf_kernel_get_taps (restorer->kernel)->n_planes == 1) {
    levels.bias -= (gfloat) (levels.gain * dark * restorer->inverse_sum);
  } else if (dark != 0) {
    for (gint i = 0; i < layout->n_channels; i++) {
      channels[i] = (GcfRect){ 0, 0, layout->channels[i].width, layout->channels[i].height };
      gcf_job_pointwise (job, &gcf_darken_function, &(GcfDarkenArguments){ i, dark },
          GCF_IMAGES (image), &channels[i], 1);
    }
  }
  image = gcf_job_filter (job, image, restorer->kernel);
  gcf_job_pack (job, image, frame, &levels, target);
  gcf_job_count_frame (job, restorer->form);
  return gcf_job_run (job, error);
}

/* Restores a channel of @image where it lies. */
static gboolean
restore_channel (const GcfRestorer *restorer, GcfRestoration *run, GcfOperand *image, gint channel,
    const GcfRestoreParams *params, GError **error)
{
  const GcfLayout *layout = &image->form->layout;
  const GcfGrid *grid = &restorer->grids[channel];
  const gboolean counts = restorer->method == GCF_METHOD_RICHARDSON_LUCY;
  const gboolean chroma = gcf_layout_is_chroma (layout, layout->channels[channel].component);
  GcfGridArguments arguments = { .channel = 1 + channel,
    .x = grid->x,
    .y = grid->y,
    .dark = chroma ? 0 : find_dark (layout, params->dark_level),
    .least = counts ? GCF_RL_LEAST_LIGHT : -FLT_MAX / 2,
    .scale = grid->kernel_scale };
  const guint iterations =
      params->iterations > 0 ? params->iterations : (counts ? RL_ITERATIONS : TV_ITERATIONS);
  g_autoptr (GcfOperand) observed = gcf_grid_new_image (grid);

  gcf_job_pointwise (
      run->job, &gcf_to_grid_function, &arguments, GCF_IMAGES (observed, image), NULL, 0);

  g_autoptr (GcfOperand) restored = counts
      ? gcf_richardson_lucy (run, grid, observed, iterations, error)
      : gcf_total_variation (
            run, grid, observed, iterations, get_regularization (params, restorer->method), error);
  if (restored) {
    arguments.grid = restored->form->layout.n_channels - 1;
    arguments.channel += arguments.grid;
    gcf_job_pointwise (run->job, &gcf_from_grid_function, &arguments, GCF_IMAGES (restored, image),
        &grid->seen, 1);
  }
  return restored != NULL;
}

typedef struct {
  GcfRestorer *restorer;
  gboolean linear_light;
  const GcfRestoreParams *params;
  const GcfLevels *levels;
} Work;

static gboolean
render_view (gpointer data, gint index, GcfFrame *frame, const GcfTarget *target, GError **error)
{
  const Work *work = data;
  GcfRestorer *restorer = work->restorer;
  const GcfRestoreParams *params = work->params;
  const GcfLevels *levels = work->levels;

  if (!follow_frame (restorer, frame, work->linear_light, error))
    return FALSE;

  const GcfLayout *layout = &restorer->form->layout;
  if (restorer->method == GCF_METHOD_WIENER)
    return render_linearly (
        restorer, frame, find_dark (layout, params->dark_level), *levels, target, error);

  GcfRestoration run = { frame, gcf_job_new (frame->engine, "deconvolve", frame->timed) };
  g_autoptr (GcfOperand) image = gcf_operand_ref (gcf_job_unpack (run.job, frame, restorer->form));

  for (gint i = 0; i < layout->n_channels; i++) {
    if ((i > 0 && !gcf_restoration_continue (&run, &restorer->grids[i - 1], error)) ||
        !restore_channel (restorer, &run, image, i, params, error))
      return FALSE;
  }
  gcf_job_pack (run.job, image, frame, levels, target);
  gcf_job_count_frame (run.job, restorer->grids[0].form);
  return gcf_job_run (run.job, error);
}

gboolean
gcf_restorer_render (GcfRestorer *restorer, GcfFrame *frame, gboolean linear_light,
    const GcfRestoreParams *params, const GcfLevels *levels, const GcfTarget *target,
    GError **error)
{
  return gcf_frame_render_views (
      frame, target, render_view, &(Work){ restorer, linear_light, params, levels }, error);
}
