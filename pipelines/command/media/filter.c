/* Sends the frames of a source through elements: appsrc ! ELEMENT ! ... ! appsink. The elements run
 * on GStreamer's threads, and all else on the caller's. */

#include "media/stream.h"

/* Frames that wait for the elements, so that those work while the caller encodes. */
#define FRAMES_AHEAD 2
/* Elements that give no frame may want more first, or may have failed. */
#define MAX_WAIT (20 * GST_MSECOND)

#define SOURCE "appsrc format=time"
#define SINK \
  "appsink sync=false async=false wait-on-eos=false enable-last-sample=false " \
  "caps=video/x-raw;video/x-cufft-float"

static void
filter_clear (Filter *self)
{
  if (self->pipeline)
    gst_element_set_state (self->pipeline, GST_STATE_NULL);
  gst_clear_object (&self->pipeline);
  gst_clear_object (&self->cuda_pool);
  av_frame_free (&self->first);
  av_frame_free (&self->size);
  g_queue_clear_full (&self->pending, (GDestroyNotify) AVFrame_release);
  g_queue_clear_full (&self->originals, (GDestroyNotify) AVFrame_release);
  graph_clear (&self->for_frames);
  graph_clear (&self->for_map);
  graph_clear (&self->for_originals);
  graph_clear (&self->for_results);
  g_clear_pointer (&self->map, source_free);
  source_free (self->input);
  for (Lane lane = 0; lane < N_LANES; lane++)
    g_clear_pointer (&self->lanes[lane], g_ptr_array_unref);
}

/* What is on the GPU stays there if it can. If appsrc refuses the frame, the bus says why. */
static gboolean
push (Filter *self, GstAppSrc *source, AVFrame *frame, const AVFrame *model, GError **error)
{
  gboolean is_alpha = source == self->sources[LANE_ALPHA], is_map = source == self->map_source;
  gboolean fits = frame->width == model->width && frame->height == model->height;
  g_autoptr (GstCaps) caps =
      caps_from_frame (model, self->input->rate, self->input->field_order, is_alpha);
  g_autoptr (GstBuffer) buffer = NULL;

  if (fits && !is_map && cuda_adapt_caps (frame, caps, GST_BASE_SRC_PAD (source)))
    buffer = cuda_copy (frame, caps, &self->cuda_pool, error);
  else if (frame_convert (frame, model, IS_LOSSLESS (&self->parent.request),
               is_map ? &self->for_map : &self->for_frames, error))
    buffer = buffer_from_frame (frame, is_alpha);
  if (!buffer)
    return FALSE;

  GST_BUFFER_PTS (buffer) = self->input->start + frame->pts;
  GST_BUFFER_DURATION (buffer) = is_map ? GST_CLOCK_TIME_NONE : (guint64) FRAME_DURATION (frame);
  g_autoptr (GstSample) sample = gst_sample_new (buffer, caps, NULL, NULL);
  gst_app_src_push_sample (source, sample);
  if (source == self->sources[LANE_MAIN] && self->sources[LANE_BESIDE])
    gst_app_src_push_sample (self->sources[LANE_BESIDE], sample);
  return TRUE;
}

/* Gives the map's pad all that it needs for @frame. Where either is pictures, they pair up. */
static gboolean
feed_map (Filter *self, const AVFrame *frame, GError **error)
{
  while (self->map && self->map_time < frame->pts) {
    g_autoptr (AVFrame) map = self->map->read (self->map, error), model = NULL;

    if (*error)
      return FALSE;
    if (!map) {
      g_clear_pointer (&self->map, source_free);
      gst_app_src_end_of_stream (self->map_source);
      return self->map_time >= 0 || fail (error, "The map has no frame at or after --start.");
    }
    if (!self->map->demuxer || !self->input->demuxer || self->map_time < 0)
      map->pts = frame->pts;
    self->map_time = map->pts;
    model = model_new (map, buffers_choose_format (hardware_get_format (map)));
    if (!push (self, self->map_source, map, model, error))
      return FALSE;
  }
  return TRUE;
}

static gdouble
weigh (const Filter *self, const AVFrame *frame)
{
  return span_weigh (&self->span, self->input->start + frame->pts, FRAME_DURATION (frame));
}

static gboolean
is_skipped (const Filter *self, const AVFrame *frame)
{
  return !self->sees_all && weigh (self, frame) == 0;
}

static gboolean
feed (Filter *self, GError **error)
{
  g_autoptr (AVFrame) frame =
      g_steal_pointer (&self->first) ?: self->input->read (self->input, error);
  const AVFrame *first = self->size;

  /* Elements that hold frames back must give them up before later ones go round. */
  if (!self->fed_all &&
      (!frame || (is_skipped (self, frame) && self->input->start + frame->pts > self->span.from))) {
    self->fed_all = TRUE;
    gst_element_send_event (self->pipeline, gst_event_new_eos ());
  }
  if (!frame)
    return !*error;
  /* An earlier filter's buffers do not say their size, so they cannot be wrapped again. */
  if (!frame->hw_frames_ctx && !frame->buf[0]->size)
    av_must (av_frame_make_writable (frame));

  enum AVPixelFormat format = hardware_get_format (frame);
  g_autoptr (AVFrame) model = model_new (frame, buffers_choose_format (format));
  if (first && (model->width != first->width || model->height != first->height)) {
    g_message ("Frames of %dx%d are scaled to the first one's %dx%d.", model->width, model->height,
        first->width, first->height);
    model->width = first->width;
    model->height = first->height;
    model->sample_aspect_ratio = first->sample_aspect_ratio;
  }
  if ((FORMAT_HAS (format, FLOAT) && FORMAT_HAS (format, ALPHA)) != !!self->sinks[LANE_ALPHA])
    return fail (error, "Only some of the pictures have floats with alpha. Filter those apart.");
  /* Subsampled chroma cannot be split at an odd column. */
  if (self->sinks[LANE_BESIDE] && model->width % 2 &&
      av_pix_fmt_desc_get (model->format)->log2_chroma_w)
    model->format = format_yuv (FALSE, FALSE, FORMAT_DEPTH (model->format), FALSE);

  if (self->span.to || self->aspect) {
    if (!frame_convert (
            frame, model, IS_LOSSLESS (&self->parent.request), &self->for_originals, error))
      return FALSE;
    g_queue_push_tail (&self->originals, av_need (av_frame_clone (frame)));
  }
  if (self->aspect)
    frame_plan_backdrop (frame, model, self->aspect);
  if (self->aspect && MAX (model->width, model->height) > MAX_SIDE)
    return fail (
        error, "That aspect takes the picture past the limit of %d pixels a side.", MAX_SIDE);
  g_queue_push_tail (&self->pending, model_new (model, model->format));
  if (is_skipped (self, frame))
    return TRUE;
  return feed_map (self, frame, error) &&
      push (self, self->sources[LANE_MAIN], frame, model, error) &&
      (!self->sources[LANE_ALPHA] || push (self, self->sources[LANE_ALPHA], frame, model, error));
}

static gboolean
hear (Filter *self, GError **error)
{
  while (TRUE) {
    g_autoptr (GstMessage) message = gst_bus_pop_filtered (
        GST_ELEMENT_BUS (self->pipeline), GST_MESSAGE_WARNING | GST_MESSAGE_ERROR);
    g_autoptr (GError) news = NULL;

    if (!message)
      return TRUE;
    if (message->type == GST_MESSAGE_ERROR) {
      gst_message_parse_error (message, &news, NULL);
      gboolean is_setting = g_error_matches (news, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS);
      return fail_as (error, is_setting ? ERROR_USAGE : ERROR_FAILED, "%s", news->message);
    }
    gst_message_parse_warning (message, &news, NULL);
    g_message ("%s", news->message);
  }
}

/* Feeds the elements until @lane gives a frame or ends. NULL too for no lane, or after an error. */
static GstSample *
pull (Filter *self, Lane lane, GError **error)
{
  while (self->sinks[lane] && !*error) {
    gboolean hungry = !self->fed_all &&
        gst_app_src_get_current_level_buffers (self->sources[lane]) < FRAMES_AHEAD;
    GstSample *sample = gst_app_sink_try_pull_sample (self->sinks[lane], hungry ? 0 : MAX_WAIT);
    gboolean ended = !sample && gst_app_sink_is_eos (self->sinks[lane]);

    if (!hear (self, error) || sample || (ended && !self->pending.length))
      return sample;
    if (ended)
      return fail_null (error, "The filter lost frames.");
    if (hungry)
      feed (self, error);
  }
  return NULL;
}

static AVFrame *
put_beside (Filter *self, const AVFrame *left, GstSample *sample, GError **error)
{
  g_autoptr (AVFrame) right = frame_from_sample (sample, NULL, left);

  right->color_range = AVCOL_RANGE_JPEG;
  if (!frame_convert (right, left, FALSE, &self->for_results, error))
    return NULL;

  AVFrame *both = model_new (left, left->format);
  both->width *= 2;
  av_must (av_frame_get_buffer (both, 0));
  frame_paste (both, left, 0, 0);
  frame_paste (both, right, left->width, 0);
  return both;
}

/* What the elements make of the frame like @model. */
static AVFrame *
read_result (Filter *self, const AVFrame *model, GError **error)
{
  g_autoptr (GstSample) colours = pull (self, LANE_MAIN, error);
  g_autoptr (GstSample) alpha = pull (self, LANE_ALPHA, error);
  g_autoptr (GstSample) beside = pull (self, LANE_BESIDE, error);

  if (!colours || *error)
    return NULL;

  g_autoptr (AVFrame) frame = frame_from_sample (colours, alpha, model);
  return beside ? put_beside (self, frame, beside, error) : g_steal_pointer (&frame);
}

static AVFrame *
filter_read (Source *source, GError **error)
{
  Filter *self = (Filter *) source;

  if (!self->pending.length && !feed (self, error))
    return NULL;

  const AVFrame *next = g_queue_peek_head (&self->pending);
  gboolean skipped = next && is_skipped (self, next);
  g_autoptr (AVFrame) frame = skipped ? NULL : read_result (self, next, error);
  if (skipped ? !hear (self, error) : !frame)
    return NULL;

  g_autoptr (AVFrame) model = g_queue_pop_head (&self->pending);
  g_autoptr (AVFrame) original = g_queue_pop_head (&self->originals);
  gdouble weight = weigh (self, model);
  if (skipped || weight == 0)
    return g_steal_pointer (&original);
  if (weight < 1 && !frame_convert (original, frame, FALSE, &self->for_results, error))
    return NULL;
  if (weight < 1)
    frame_blend (frame, original, 1 - weight);
  if (self->aspect)
    frame_paste (frame, original, (frame->width - original->width) / 2 & ~1,
        (frame->height - original->height) / 2 & (self->input->field_order ? ~3 : ~1));
  return g_steal_pointer (&frame);
}

Source *
filter_new (Source *input, GError **error)
{
  Filter *self = g_new (Filter, 1);
  AVFrame *first = input->read (input, error);
  g_autoptr (Source) result = &self->parent;

  *self = (Filter){ *input, input, first, .map_time = -1 };
  result->read = filter_read;
  result->clear = (GDestroyNotify) filter_clear;
  if (!first && !*error)
    return fail_null (error, "'%s' has no frame at or after --start.", input->path);
  return first ? g_steal_pointer (&result) : NULL;
}

/* An element gives system memory unless the next takes no other, so this answers that it does not
 * whenever the two could pass those very frames on the GPU. */
static GstPadProbeReturn
insist_on_gpu (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  GstCaps *caps = NULL;

  if (GST_QUERY_TYPE (info->data) == GST_QUERY_CAPS)
    gst_query_parse_caps_result (info->data, &caps);
  for (guint i = 0; caps && i < gst_caps_get_size (caps); i++) {
    g_autoptr (GstCaps) one = gst_caps_copy_nth (caps, i);

    if (gst_caps_is_fixed (one) &&
        gst_caps_features_contains (gst_caps_get_features (one, 0), "memory:CUDAMemory")) {
      gst_query_set_caps_result (info->data, one);
      break;
    }
  }
  return GST_PAD_PROBE_OK;
}

/* Adds @element, and links it to the @pad of @next unless that is NULL. */
static gpointer
add_before (Filter *self, GstElement *element, gpointer next, const gchar *pad)
{
  if (!element || !gst_bin_add (GST_BIN (self->pipeline), element))
    g_error ("GStreamer lacks appsrc and appsink. Install gstreamer1.0-plugins-base.");
  if (next && !gst_element_link_pads (element, "src", next, pad))
    g_error ("The effect's elements do not link.");
  return element;
}

void
filter_start (Filter *self)
{
  self->pipeline = gst_object_ref_sink (gst_pipeline_new (NULL));
  for (Lane lane = 0; lane < N_LANES; lane++) {
    if (!self->lanes[lane])
      continue;
    gpointer next = self->sinks[lane] =
        add_before (self, gst_parse_launch (SINK, NULL), NULL, NULL);
    for (guint i = self->lanes[lane]->len; i-- > 0;) {
      next = add_before (self, self->lanes[lane]->pdata[i], next, "sink");
      g_autoptr (GstPad) pad = gst_element_get_static_pad (next, "sink");
      if (i > 0)
        gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PULL,
            insist_on_gpu, NULL, NULL);
      if (next == self->map_taker)
        self->map_source = add_before (self, gst_parse_launch (SOURCE, NULL), next, "map");
    }
    self->sources[lane] = add_before (self, gst_parse_launch (SOURCE, NULL), next, "sink");
  }
  cuda_share_context (self->first, self->pipeline);
  /* A failure is on the bus. */
  gst_element_set_state (self->pipeline, GST_STATE_PLAYING);
}
