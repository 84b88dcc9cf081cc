#include "media/stream.h"

AVFrame *
output_read (Output *self, GError **error)
{
  gint64 length = MIN (self->source->length, self->request->duration);

  if (self->n_frames) {
    av_frame_free (&self->frame);
    self->frame = filter_read (self->filter, &self->format, error);
    if (!self->frame || !self->takes_all)
      return NULL;
  }
  AVFrame *frame = self->frame;
  self->n_frames++;
  progress.activity++;
  self->end = frame->pts + FRAME_DURATION (frame);
  progress.fraction = length > 0 ? (gdouble) self->end / length : -1;
  if (progress.frames++ == 0)
    progress.first_frame = g_get_monotonic_time ();

  if (FORMAT_DEPTH (self->format) > FORMAT_DEPTH (self->model->format))
    g_message ("The depth of %d bits is not kept: the output has %d.", FORMAT_DEPTH (self->format),
        FORMAT_DEPTH (self->model->format));
  gboolean ok = frame_convert (frame, self->model, self->filter->lossless, &self->converter, error);
  return ok || blame (error, "write", self->name) ? frame : NULL;
}
