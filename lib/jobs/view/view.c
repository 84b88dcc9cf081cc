#include "lib/jobs/view/view.h"

#include "lib/jobs/view/magnitude.h"

gboolean
gcf_view_render (GcfSignal *spectrum, const GcfTarget *target, GError **error)
{
  const GcfForm *form = gcf_signal_get_form (spectrum);
  const GcfFormat *format = &form->layout.format;
  const GcfFormat grey = gcf_format_grey (format->width, format->height);
  const gboolean rgb = format->model == GCF_MODEL_RGB || form->layout.to_rgb;
  const GcfViewArguments arguments = { form->geometry.channels[0], rgb ? 3 : 1 };
  g_autoptr (GcfForm) picture_form = gcf_form_new_plain (&grey, NULL);

  GcfJob *job = gcf_job_new (gcf_signal_get_engine (spectrum), "view", FALSE);
  GcfOperand *picture = gcf_job_new_image (job, picture_form);
  GcfOperand *const images[] = { picture, gcf_signal_compute (spectrum, job), NULL };

  gcf_job_pointwise (job, &gcf_view_function, &arguments, images, NULL, 0);
  gcf_job_pack (job, picture, NULL, &(GcfLevels){ .gain = 1 }, target);
  return gcf_job_run (job, error);
}
