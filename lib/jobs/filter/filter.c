#include "lib/jobs/filter/filter.h"

#include "lib/graph/stereo.h"

typedef struct {
  GcfSignal *padded;
  const GcfLevels *levels;
} Work;

static gboolean
render (GcfSignal *padded, const GcfLevels *levels, const GcfTarget *target, GError **error)
{
  GcfFrame *frame = gcf_signal_get_frame (padded);
  GcfForm *form = gcf_signal_get_form (padded);
  GcfJob *job = gcf_job_new (frame->engine, "crop", frame->timed);

  gcf_job_pack (job, gcf_signal_filter (padded, job), frame, levels, target);
  gcf_job_count_frame (job, form);
  return gcf_job_run (job, error);
}

static gboolean
render_view (gpointer data, gint index, GcfFrame *frame, const GcfTarget *target, GError **error)
{
  const Work *work = data;
  GcfSignal *view = gcf_signal_get_view (work->padded, index, error);

  return view && render (view, work->levels, target, error);
}

gboolean
gcf_filter_render (
    GcfSignal *padded, const GcfLevels *levels, const GcfTarget *target, GError **error)
{
  if (!gcf_signal_separates_views (padded))
    return render (padded, levels, target, error);
  return gcf_frame_render_views (
      gcf_signal_get_frame (padded), target, render_view, &(Work){ padded, levels }, error);
}
