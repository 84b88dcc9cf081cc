/* A frame's way through cufftdefocus. */

#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftdebug.h"
#include "elements/common/gstcufftpads.h"
#include "elements/defocus/gstcufftdefocus.h"
#include "lib/graph/stereo.h"

static void
drop_pool (GstCufftDefocus *self)
{
  if (self->pool)
    gst_buffer_pool_set_active (self->pool, FALSE);
  gst_clear_object (&self->pool);
}

static gboolean
choose_pool (GstAggregator *aggregator, GstCaps *caps)
{
  GstCufftDefocus *self = GST_CUFFT_DEFOCUS (aggregator);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);
  guint size, min, max;

  gst_pad_peer_query (aggregator->srcpad, query);
  gst_cufft_outlet_decide_allocation (&self->outlet, query);
  if (self->outlet.cuda_backend)
    return TRUE;

  gst_query_parse_nth_allocation_pool (query, 0, &self->pool, &size, &min, &max);
  GstStructure *config = gst_buffer_pool_get_config (self->pool);
  gst_buffer_pool_config_set_params (config, caps, size, min, max);

  /* A pool that changes its configuration is taken at its word. */
  return (gst_buffer_pool_set_config (self->pool, config) ||
             gst_buffer_pool_set_config (self->pool, gst_buffer_pool_get_config (self->pool))) &&
      gst_buffer_pool_set_active (self->pool, TRUE);
}

static gboolean
gst_cufft_defocus_negotiate (GstAggregator *aggregator)
{
  GstCufftDefocus *self = GST_CUFFT_DEFOCUS (aggregator);

  drop_pool (self);
  self->negotiated = FALSE;
  if (!self->caps)
    return TRUE;

  g_autoptr (GstCaps) all = gst_pad_get_pad_template_caps (aggregator->srcpad);
  g_autoptr (GstCaps) possible = gst_cufft_caps_in_any_memory (
      self->caps, GST_PAD_SINK, gst_cufft_device_get_backend_name (&self->device, self->control));
  g_autoptr (GstCaps) offered = gst_caps_intersect_full (possible, all, GST_CAPS_INTERSECT_FIRST);
  g_autoptr (GstCaps) caps = gst_pad_peer_query_caps (aggregator->srcpad, offered);
  g_autoptr (GstCaps) before = gst_pad_get_current_caps (aggregator->srcpad);

  if (gst_caps_is_empty (caps))
    return FALSE;
  caps = gst_caps_fixate (caps);
  if (!before || !gst_caps_is_equal (before, caps))
    gst_pad_push_event (aggregator->srcpad, gst_event_new_caps (caps));
  self->negotiated = gst_cufft_outlet_set_caps (
                         &self->outlet, caps, gst_cufft_device_is_cuda (&self->device), NULL) &&
      choose_pool (aggregator, caps);

  /* A flush loses the allocation query. After a failure GstAggregator tries again. */
  return self->negotiated && !GST_PAD_IS_FLUSHING (aggregator->srcpad);
}

typedef struct {
  GstCufftDefocus *self;
  const GstCufftChoice *choice;
  GcfFrame *frame;
  GcfFocus focus;
  GcfFrame *map;
} Drawing;

/* A map lies over the whole of a stereo frame, so each view has half of it. */
static gboolean
draw_view (gpointer data, gint index, GcfFrame *view, const GcfTarget *target, GError **error)
{
  const Drawing *drawing = data;
  const GstCufftChoice *choice = drawing->choice;
  GcfDefocus **defocus = &drawing->self->views[index];
  GcfFrame *map = view == drawing->frame
      ? drawing->map
      : gcf_frame_get_view (drawing->map, drawing->frame->format.packing, index);
  const GcfDefocusParams params = { drawing->focus,
    gst_cufft_settings_get_unpacking (choice->settings, &view->format),
    gst_cufft_settings_get_levels (choice->settings) };

  if (!*defocus)
    *defocus = gcf_defocus_new (view->engine);
  return gcf_defocus_render (*defocus, view, map, choice->kernel, &params, target, error);
}

static gboolean
draw (GstCufftDefocus *self, GstBuffer *input, const GstCufftPicture *picture, GstBuffer *output,
    GError **error)
{
  GcfEngine *engine = self->device.engine;
  g_auto (GstCufftMapping) mapping = { 0 };
  GstObject *object = GST_OBJECT (self);
  GcfTarget target;

  gst_cufft_control_sync (self->control, &object, 1, &self->sinkpad->segment, input);
  const GstCufftChoice *choice =
      gst_cufft_control_choose (self->control, picture->format.width, GCF_AXES_BOTH, error);
  if (!choice ||
      (choice->settings->linear_light && !gst_cufft_frame_info_check_transfer (&self->info, error)))
    return FALSE;

  g_autoptr (GcfFrame) frame = gst_cufft_frame_import (engine, picture, input, error);
  const GstCufftDefocusSettings *settings = (const GstCufftDefocusSettings *) choice->settings;
  Drawing drawing = { self, choice, frame,
    { (gfloat) settings->focus, (gfloat) settings->focus_range } };

  gst_cufft_stats_note_frame (gst_cufft_control_get_stats (self->control), engine, FALSE);
  drawing.map =
      frame ? gst_cufft_defocus_choose_map (self, settings, &drawing.focus.scale, error) : NULL;
  return drawing.map &&
      gst_cufft_outlet_open (
          &self->outlet, engine, output, &picture->box, &mapping, &target, error) &&
      gcf_frame_render_views (frame, &target, draw_view, &drawing, error);
}

static GstFlowReturn
filter (GstCufftDefocus *self, GstBuffer *input, GstBuffer **output)
{
  g_autoptr (GError) error = NULL;
  GstCufftPicture picture;

  if (!self->negotiated)
    return GST_FLOW_NOT_NEGOTIATED;
  if (!gst_cufft_picture_find (&picture, &self->info, input, &error))
    return gst_cufft_post_error (self, error);

  if (self->pool) {
    const GstFlowReturn flow = gst_buffer_pool_acquire_buffer (self->pool, output, NULL);

    if (flow != GST_FLOW_OK)
      return flow;
  } else {
    *output =
        gst_cufft_outlet_new_buffer (&self->outlet, self->device.engine, &picture.box, &error);
    if (!*output)
      return gst_cufft_post_error (self, error);
  }
  gst_cufft_buffer_copy_metadata (*output, input);

  gst_cufft_control_enter (self->control);
  const gboolean drawn = draw (self, input, &picture, *output, &error);
  gst_cufft_control_leave (self->control);
  return drawn ? GST_FLOW_OK : gst_cufft_post_error (self, error);
}

static GstFlowReturn
pass_next_frame (GstAggregator *aggregator, gboolean timeout)
{
  GstCufftDefocus *self = GST_CUFFT_DEFOCUS (aggregator);
  g_autoptr (GstCufftMapPad) map_pad = gst_cufft_defocus_get_map_pad (aggregator);
  g_autoptr (GstBuffer) input = gst_aggregator_pad_peek_buffer (self->sinkpad);
  g_autoptr (GstBuffer) output = NULL;

  if (!input && gst_aggregator_pad_is_eos (self->sinkpad)) {
    g_object_notify (G_OBJECT (aggregator), "stats");
    return GST_FLOW_EOS;
  }
  if (!input)
    return GST_AGGREGATOR_FLOW_NEED_DATA;

  const GstClockTimeDiff time = gst_cufft_get_running_time (self->sinkpad, input, NULL);
  if (map_pad && !gst_cufft_map_pad_advance (map_pad, time, &self->maps.next) && !timeout)
    return GST_AGGREGATOR_FLOW_NEED_DATA;
  gst_aggregator_selected_samples (aggregator, GST_BUFFER_PTS (input), GST_BUFFER_DTS (input),
      GST_BUFFER_DURATION (input), NULL);
  gst_aggregator_pad_drop_buffer (self->sinkpad);

  /* GstAggregator has turned gap events into such buffers. */
  if (gst_cufft_push_if_gap (aggregator->srcpad, input))
    return GST_FLOW_OK;

  const GstFlowReturn flow = filter (GST_CUFFT_DEFOCUS (aggregator), input, &output);
  gst_clear_buffer (&input);
  return flow == GST_FLOW_OK ? gst_pad_push (aggregator->srcpad, g_steal_pointer (&output)) : flow;
}

static GstFlowReturn
gst_cufft_defocus_aggregate (GstAggregator *aggregator, gboolean timeout)
{
  const GstFlowReturn flow = pass_next_frame (aggregator, timeout);

  /* After these GstAggregator sends a segment, and then EOS. */
  GST_CUFFT_DEFOCUS (aggregator)->made_up =
      flow == GST_FLOW_EOS || flow == GST_FLOW_ERROR ? GST_EVENT_SEGMENT : GST_EVENT_UNKNOWN;
  return flow;
}

/* A live frame waits for its map until this time, plus the latency. */
static GstClockTime
gst_cufft_defocus_get_next_time (GstAggregator *aggregator)
{
  GstAggregatorPad *sinkpad = GST_CUFFT_DEFOCUS (aggregator)->sinkpad;
  g_autoptr (GstBuffer) next = gst_aggregator_pad_peek_buffer (sinkpad);

  if (!next)
    return GST_CLOCK_TIME_NONE;

  const GstClockTimeDiff time = gst_cufft_get_running_time (sinkpad, next, NULL);
  return MAX (time, 0);
}

void
gst_cufft_defocus_forget_frames (GstCufftDefocus *self)
{
  drop_pool (self);
  gst_clear_caps (&self->caps);
  self->negotiated = FALSE;
  gst_cufft_maps_clear (&self->maps);
  for (gsize i = 0; i < G_N_ELEMENTS (self->views); i++)
    g_clear_pointer (&self->views[i], gcf_defocus_free);
}

void
gst_cufft_defocus_class_init_frames (GstAggregatorClass *klass)
{
  klass->negotiate = gst_cufft_defocus_negotiate;
  klass->get_next_time = gst_cufft_defocus_get_next_time;
  klass->aggregate = gst_cufft_defocus_aggregate;
}
