/* The elements run on GStreamer's threads, and all else on the caller's. That one waits only on the
 * bus, where it hears of errors and is woken when a frame is wanted or ready. */

#include "media/filter.h"

#include <gst/app/app.h>

#include "media/buffers.h"
#include "media/convert.h"
#include "media/hardware.h"

/* Frames that wait for the elements, so that those work while the caller encodes. */
#define FRAMES_AHEAD 2

#define SOURCE "appsrc format=time"
#define SINK \
  "appsink emit-signals=true sync=false async=false wait-on-eos=false enable-last-sample=false " \
  "caps=video/x-raw;video/x-cufft-float"

typedef struct {
  Source parent;
  Source *frames;
  FilterSetup setup;
  AVFrame *first;
  GstElement *pipeline;
  GstAppSrc *sources[N_LANES], *map_source;
  GstAppSink *sinks[N_LANES];
  GstSample *results[N_LANES];
  GQueue pending; /* models of the frames that the elements have */
  gint64 map_time;
  gboolean fed_all, drained;
  Graph for_frames, for_map, for_beside;
  GstBufferPool *cuda_pool;
} Filter;

static void
filter_free (Filter *self)
{
  gst_element_set_state (self->pipeline, GST_STATE_NULL);
  for (gint i = 0; i < N_LANES; i++)
    g_clear_pointer (&self->results[i], gst_sample_unref);
  gst_object_unref (self->pipeline);
  gst_clear_object (&self->cuda_pool);
  av_frame_free (&self->first);
  g_queue_clear_full (&self->pending, (GDestroyNotify) AVFrame_release);
  graph_clear (&self->for_frames);
  graph_clear (&self->for_map);
  graph_clear (&self->for_beside);
  g_free (self);
}

/* For @source. Floats are packed from any format, and what is on the GPU stays there if it can. */
static GstSample *
new_sample (Filter *self, GstAppSrc *source, AVFrame *frame, const AVFrame *model, GError **error)
{
  gboolean is_alpha = source == self->sources[LANE_ALPHA], is_map = source == self->map_source;
  gboolean fits = frame->width == model->width && frame->height == model->height;
  g_autoptr (GstCaps) caps = caps_from_frame (model, &self->parent.info, is_alpha);
  g_autoptr (GstBuffer) buffer = NULL;

  if (fits && !is_map && cuda_adapt_caps (frame, caps, GST_BASE_SRC_PAD (source)))
    buffer = cuda_copy (frame, caps, &self->cuda_pool, error);
  else if ((fits && FORMAT_HAS (frame->format, FLOAT)) ||
      frame_convert (
          frame, model, self->setup.lossless, is_map ? &self->for_map : &self->for_frames, error))
    buffer = buffer_from_frame (frame, is_alpha);
  if (!buffer)
    return NULL;
  GST_BUFFER_PTS (buffer) = frame->pts;
  GST_BUFFER_DURATION (buffer) = is_map ? GST_CLOCK_TIME_NONE : (guint64) FRAME_DURATION (frame);
  return gst_sample_new (buffer, caps, NULL, NULL);
}

/* If appsrc refuses it, the bus says why. */
static gboolean
push (Filter *self, GstAppSrc *source, AVFrame *frame, const AVFrame *model, GError **error)
{
  g_autoptr (GstSample) sample = new_sample (self, source, frame, model, error);

  if (sample)
    gst_app_src_push_sample (source, sample);
  if (sample && source == self->sources[LANE_MAIN] && self->sources[LANE_BESIDE])
    gst_app_src_push_sample (self->sources[LANE_BESIDE], sample);
  return sample != NULL;
}

/* Gives the map's pad all that it needs for @frame. Where either is pictures, they pair up. */
static gboolean
feed_map (Filter *self, const AVFrame *frame, GError **error)
{
  Source *maps = self->setup.map;

  while (maps && self->map_time < frame->pts) {
    g_autoptr (AVFrame) map = NULL, model = NULL;

    if (!maps->read (maps, &map, error))
      return FALSE;
    if (!map) {
      self->setup.map = NULL;
      gst_app_src_end_of_stream (self->map_source);
      return self->map_time >= 0 || fail (error, "The map has no frame at or after --start.");
    }
    if (!maps->info.demuxer || !self->frames->info.demuxer || self->map_time < 0)
      map->pts = frame->pts;
    self->map_time = map->pts;
    model = model_new (map, buffers_choose_format (hardware_get_format (map)));
    if (!push (self, self->map_source, map, model, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
feed (Filter *self, GError **error)
{
  g_autoptr (AVFrame) frame = g_steal_pointer (&self->first);
  const AVFrame *first = self->setup.size;

  if (!frame && !self->frames->read (self->frames, &frame, error))
    return FALSE;
  if (!frame) {
    self->fed_all = TRUE;
    gst_element_send_event (self->pipeline, gst_event_new_eos ());
    return TRUE;
  }

  AVFrame *model = model_new (frame, buffers_choose_format (hardware_get_format (frame)));
  g_queue_push_tail (&self->pending, model);
  if (first && (model->width != first->width || model->height != first->height)) {
    g_message ("Frames of %dx%d are scaled to the first one's %dx%d.", model->width, model->height,
        first->width, first->height);
    model->width = first->width;
    model->height = first->height;
    model->sample_aspect_ratio = first->sample_aspect_ratio;
  }
  if ((FORMAT_HAS (model->format, FLOAT) && FORMAT_HAS (model->format, ALPHA)) !=
      !!self->sinks[LANE_ALPHA])
    return fail (error, "Only some of the pictures have floats with alpha. Filter those apart.");
  /* Subsampled chroma cannot be split at an odd column. */
  if (self->sinks[LANE_BESIDE] && model->width % 2 &&
      av_pix_fmt_desc_get (model->format)->log2_chroma_w)
    model->format = format_yuv (FALSE, FALSE, FORMAT_DEPTH (model->format), FALSE);

  return feed_map (self, frame, error) &&
      push (self, self->sources[LANE_MAIN], frame, model, error) &&
      (!self->sources[LANE_ALPHA] || push (self, self->sources[LANE_ALPHA], frame, model, error));
}

static gboolean
put_beside (Filter *self, AVFrame **frame, GError **error)
{
  g_autoptr (AVFrame) left = *frame, right = model_new (left, AV_PIX_FMT_GRAY8);
  AVFrame *both = *frame = model_new (left, left->format);
  gint bytes[4];

  right->color_range = AVCOL_RANGE_JPEG;
  both->width *= 2;
  if (!frame_take_sample (right, self->results[LANE_BESIDE], FALSE, error) ||
      !frame_convert (right, left, FALSE, &self->for_beside, error) ||
      !av_ok (av_frame_get_buffer (both, 0), error) ||
      !av_ok (av_image_fill_linesizes (bytes, left->format, left->width), error))
    return FALSE;
  for (gint i = 0; i < 4 && bytes[i]; i++) {
    gint rows =
        AV_CEIL_RSHIFT (left->height, i ? av_pix_fmt_desc_get (left->format)->log2_chroma_h : 0);

    av_image_copy_plane (
        both->data[i], both->linesize[i], left->data[i], left->linesize[i], bytes[i], rows);
    av_image_copy_plane (both->data[i] + bytes[i], both->linesize[i], right->data[i],
        right->linesize[i], bytes[i], rows);
  }
  return TRUE;
}

static gboolean
collect (Filter *self, AVFrame **frame, GError **error)
{
  GstSample **results = self->results;

  *frame = g_queue_pop_head (&self->pending);
  gboolean ok = frame_take_sample (*frame, results[LANE_MAIN], FALSE, error) &&
      (!results[LANE_ALPHA] || frame_take_sample (*frame, results[LANE_ALPHA], TRUE, error)) &&
      (!results[LANE_BESIDE] || put_beside (self, frame, error));
  for (gint i = 0; i < N_LANES; i++)
    g_clear_pointer (&results[i], gst_sample_unref);
  return ok;
}

static gboolean
hear (Filter *self, GstMessage *message, GError **error)
{
  g_autoptr (GError) news = NULL;

  self->drained |= message->type == GST_MESSAGE_EOS;
  if (message->type == GST_MESSAGE_WARNING) {
    gst_message_parse_warning (message, &news, NULL);
    g_message ("%s", news->message);
  }
  if (message->type != GST_MESSAGE_ERROR)
    return TRUE;
  gst_message_parse_error (message, &news, NULL);
  gboolean is_setting = g_error_matches (news, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS);
  return fail_as (error, is_setting ? ERROR_USAGE : ERROR_FAILED, "%s", news->message);
}

static gboolean
filter_read (Source *source, AVFrame **frame, GError **error)
{
  Filter *self = (Filter *) source;

  while (TRUE) {
    gboolean ready = TRUE, hungry = !self->fed_all;

    for (gint i = 0; i < N_LANES; i++) {
      if (self->sinks[i] && !self->results[i])
        ready &= (self->results[i] = gst_app_sink_try_pull_sample (self->sinks[i], 0)) != NULL;
      hungry &= !self->sinks[i] ||
          gst_app_src_get_current_level_buffers (self->sources[i]) < FRAMES_AHEAD;
    }
    g_autoptr (GstMessage) message = gst_bus_timed_pop (GST_ELEMENT_BUS (self->pipeline),
        ready || hungry || self->drained ? 0 : GST_CLOCK_TIME_NONE);
    if (!message && ready)
      return collect (self, frame, error);
    if (!message && self->drained)
      return self->pending.length == 0 || fail (error, "The filter lost frames.");
    if (!(message ? hear (self, message, error) : feed (self, error)))
      return FALSE;
  }
}

static GstFlowReturn
wake (GstElement *end)
{
  gst_element_post_message (
      end, gst_message_new_application (NULL, gst_structure_new_empty ("wake")));
  return GST_FLOW_OK;
}

static gpointer
add_end (Filter *self, const gchar *description, const gchar *signal)
{
  GstElement *end = gst_parse_launch (description, NULL);

  if (!end || !gst_bin_add (GST_BIN (self->pipeline), end))
    g_error ("GStreamer lacks appsrc and appsink. Install gstreamer1.0-plugins-base.");
  g_signal_connect (end, signal, G_CALLBACK (wake), NULL);
  return end;
}

static gboolean
add_lane (Filter *self, LaneKind lane, GPtrArray *elements)
{
  gpointer last = self->sources[lane] = add_end (self, SOURCE, "need-data");

  for (guint i = 0; i < elements->len; last = elements->pdata[i++]) {
    if (!gst_bin_add (GST_BIN (self->pipeline), elements->pdata[i]) ||
        !gst_element_link_pads (last, "src", elements->pdata[i], "sink"))
      return FALSE;
  }
  if (lane == LANE_MAIN && self->setup.map) {
    self->map_source = add_end (self, SOURCE, "need-data");
    if (!gst_element_link_pads (GST_ELEMENT (self->map_source), "src", last, "map"))
      return FALSE;
  }
  self->sinks[lane] = add_end (self, SINK, "new-sample");
  return gst_element_link (last, GST_ELEMENT (self->sinks[lane]));
}

Source *
filter_new (Source *frames, AVFrame *first, const FilterSetup *setup)
{
  Filter *self = g_new (Filter, 1);
  enum AVPixelFormat format = hardware_get_format (first);

  *self = (Filter){ { filter_read, (GDestroyNotify) filter_free, frames->info }, frames, *setup,
    first, gst_object_ref_sink (gst_pipeline_new (NULL)), .map_time = -1 };
  /* P010 is only how hardware stores it. */
  self->parent.info.format = format == AV_PIX_FMT_P010 ? AV_PIX_FMT_YUV420P10 : format;
  for (LaneKind lane = 0; lane < N_LANES; lane++) {
    if (setup->lanes[lane] && !add_lane (self, lane, setup->lanes[lane]))
      g_error ("The effect's elements do not link.");
  }
  cuda_share_context (first, self->pipeline);
  /* A failure is on the bus. */
  gst_element_set_state (self->pipeline, GST_STATE_PLAYING);
  return &self->parent;
}
