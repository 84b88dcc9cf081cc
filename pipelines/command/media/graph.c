#include "media/frames.h"

#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>

void
graph_clear (Graph *self)
{
  avfilter_graph_free (&self->graph);
  g_clear_pointer (&self->description, g_free);
}

static gboolean
build (Graph *self, const gchar *filters, const AVFrame *frame, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  gchar layout[512];

  if (frame->nb_samples) {
    av_must (av_channel_layout_describe (&frame->ch_layout, layout, sizeof layout));
    g_string_printf (text, "abuffer=sample_rate=%d:sample_fmt=%s:channel_layout=%s",
        frame->sample_rate, av_get_sample_fmt_name (frame->format), layout);
  } else {
    g_string_printf (text, "buffer=video_size=%dx%d:pix_fmt=%s:sar=%d/%d", frame->width,
        frame->height, av_get_pix_fmt_name (frame->format), frame->sample_aspect_ratio.num,
        frame->sample_aspect_ratio.den);
    /* Or else a conversion that FFmpeg adds by itself forgets these. */
    if (LIBAVFILTER_VERSION_MAJOR >= 10 && FORMAT_IS_YUV (frame->format))
      g_string_append_printf (
          text, ":colorspace=%d:range=%d", frame->colorspace, frame->color_range);
    if (LIBAVFILTER_VERSION_INT >= AV_VERSION_INT (11, 8, 100) && FORMAT_HAS (frame->format, FLOAT))
      g_string_append (text, ":alpha_mode=premultiplied");
  }
  g_string_append_printf (
      text, ":time_base=1/1000000000%s,%sbuffersink", filters, frame->nb_samples ? "a" : "");
  if (g_strcmp0 (text->str, self->description) == 0)
    return TRUE;

  graph_clear (self);
  self->description = g_strdup (text->str);
  self->graph = av_need (avfilter_graph_alloc ());
  if (!av_ok (avfilter_graph_parse_ptr (self->graph, text->str, NULL, NULL, NULL), error))
    return FALSE;
  self->source = self->graph->filters[0];
  self->sink = self->graph->filters[self->graph->nb_filters - 1];
  return av_ok (avfilter_graph_config (self->graph, NULL), error);
}

gboolean
graph_push (Graph *self, const gchar *filters, AVFrame *frame, GError **error)
{
  /* Frames that are borrowed from other libraries lack the padding that the filters read. */
  if (frame &&
      !(av_ok (av_frame_make_writable (frame), error) && build (self, filters, frame, error)))
    return FALSE;
  return !self->graph || av_ok (av_buffersrc_add_frame (self->source, frame), error);
}

gboolean
graph_pull (Graph *self, AVFrame *frame, GError **error)
{
  gint result = self->graph ? av_buffersink_get_frame (self->sink, frame) : AVERROR_EOF;

  if (result >= 0)
    frame->pts = av_rescale_q (frame->pts, av_buffersink_get_time_base (self->sink), NANOSECONDS);
  return result == AVERROR (EAGAIN) || result == AVERROR_EOF || av_ok (result, error);
}
