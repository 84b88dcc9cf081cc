#include "lib/jobs/deconvolve/grid.h"

#include "lib/error.h"

/* Some tens of milliseconds on a small GPU, and more than a 1080p frame takes by default. */
#define MAX_QUEUED_SAMPLES ((guint64) 1 << 27)

/* The result depends a little on the grid's size, so that is the same for every back end, and one
 * that they all transform quickly. The GPU has kernels of its own for these heights. */
static gint
round_length (gint least, gboolean upright)
{
  static const gint mantissas[] = { 32, 36, 40, 48, 54 };

  for (gint unit = 1;; unit *= 2) {
    for (guint i = 0; i < G_N_ELEMENTS (mantissas) - upright; i++) {
      if (unit * mantissas[i] >= least)
        return unit * mantissas[i];
    }
  }
}

/* In a solution the two edges feel each other, so they are twice the kernel's size apart. A method
 * that only convolves needs no more than the kernel's reach, and the ramp's middle is cut out. */
static GcfGridAxis
make_axis (gint seen, gint most, GcfSpan reach, gboolean solved, gboolean upright)
{
  const gint n_taps = reach.before + 1 + reach.after, least = most + 2 * n_taps;
  const gint length = solved ? round_length (least, upright) : most + n_taps - 1;

  return (GcfGridAxis){ seen, length, seen + reach.after,
    1 / (gfloat) (MAX (length, least) - seen + 1) };
}

static GcfKernel *
new_mirrored (const GcfTaps *taps, GError **error)
{
  g_autoptr (GcfTaps) mirrored = gcf_taps_new_wide (taps->width, taps->height, 1, error);

  if (!mirrored)
    return NULL;
  mirrored->anchor_x = taps->width - 1 - taps->anchor_x;
  mirrored->anchor_y = taps->height - 1 - taps->anchor_y;
  for (gint y = 0; y < taps->height; y++) {
    const gdouble *from = gcf_taps_row (taps, 0, taps->height - 1 - y);
    gdouble *to = gcf_taps_row (mirrored, 0, y);

    if (!gcf_may_continue (error))
      return NULL;
    for (gint x = 0; x < taps->width; x++)
      to[x] = from[taps->width - 1 - x];
  }
  return gcf_kernel_new (mirrored);
}

gboolean
gcf_grid_init (GcfGrid *grid, const GcfLayout *layout, gint index, GcfTaps *blur, gboolean solved,
    GError **error)
{
  /* The second field may be a row short. It takes the first one's size, and so its memory. */
  const GcfChannel *channel = &layout->channels[index];
  const GcfChannel *first = &layout->channels[index % (layout->n_channels / layout->n_fields)];

  *grid = (GcfGrid){
    .x = make_axis (channel->width, first->width, gcf_taps_reach_x (blur), solved, FALSE),
    .y = make_axis (channel->height, first->height, gcf_taps_reach_y (blur), solved, TRUE),
    .seen = { 0, 0, channel->width, channel->height },
    .blur = gcf_kernel_new (blur),
    .kernel_scale = (gfloat) (1 / gcf_taps_sum (blur)),
  };
  grid->form = gcf_form_new_floats (grid->x.length, grid->y.length, 1, error);
  if (grid->form && solved)
    grid->planes = gcf_form_new_floats (grid->x.length, grid->y.length, GCF_SOLVE_N_PLANES, error);
  else if (grid->form)
    grid->mirrored = new_mirrored (blur, error);
  return grid->planes || grid->mirrored;
}

void
gcf_grid_clear (GcfGrid *grid)
{
  g_clear_pointer (&grid->form, gcf_form_unref);
  g_clear_pointer (&grid->planes, gcf_form_unref);
  g_clear_object (&grid->blur);
  g_clear_object (&grid->mirrored);
}

GcfOperand *
gcf_grid_new_image (const GcfGrid *grid)
{
  return gcf_operand_new (grid->form, grid->planes ? GCF_EXTENT_PADDED : GCF_EXTENT_FRAME);
}

gboolean
gcf_restoration_continue (GcfRestoration *run, const GcfGrid *grid, GError **error)
{
  if (!gcf_job_run (g_steal_pointer (&run->job), error))
    return FALSE;

  /* Work that the device has been given cannot be cancelled. */
  run->queued += (guint64) grid->x.length * grid->y.length;
  if (run->queued > MAX_QUEUED_SAMPLES) {
    run->queued = 0;
    if (!gcf_engine_finish (run->frame->engine, error))
      return FALSE;
  }
  if (!gcf_may_continue (error))
    return FALSE;
  run->job = gcf_job_new (run->frame->engine, "deconvolve", run->frame->timed);
  return TRUE;
}
