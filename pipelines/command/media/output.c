#include "media/stream.h"

void
output_clear (Output *self)
{
  av_frame_free (&self->frame);
  av_frame_free (&self->model);
  graph_clear (&self->converter);
  g_clear_pointer (&self->source, source_free);
}

AVFrame *
output_read (Output *self, GError **error)
{
  gint64 length = MIN (self->source->length, self->request->duration);

  if (self->n_frames) {
    av_frame_free (&self->frame);
    self->frame = self->source->read (self->source, error);
    if (!self->frame || !self->takes_all)
      return NULL;
  }
  AVFrame *frame = self->frame;
  FRAME_DURATION (frame) =
      MIN (FRAME_DURATION (frame), MAX (self->request->duration - frame->pts, MAX_BLANK));
  self->n_frames++;
  progress.activity++;
  self->end = frame->pts + FRAME_DURATION (frame);
  progress.fraction = length > 0 ? (gdouble) self->end / length : -1;
  if (progress.frames++ == 0)
    progress.first_frame = g_get_monotonic_time ();

  gint own = FORMAT_DEPTH (OWN_FORMAT (frame)), kept = FORMAT_DEPTH (self->model->format);
  if (own > kept)
    g_message ("The depth of %d bits is not kept: the output has %d.", own, kept);
  if (av_cmp_q (frame->sample_aspect_ratio, self->model->sample_aspect_ratio) != 0)
    g_message ("A change of the pixel aspect ratio is not kept: all frames get the first one's.");
  gboolean ok =
      frame_convert (frame, self->model, IS_LOSSLESS (self->request), &self->converter, error);
  return ok || blame (error, "write", self->name) ? frame : NULL;
}
