#include "elements/base/gstcufftaggregator-private.h"
#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftelements.h"

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (GstCufftAggregator, gst_cufft_aggregator, GST_TYPE_AGGREGATOR);

GstCufftAggregatorPrivate *
gst_cufft_aggregator_get_private (gpointer self)
{
  return gst_cufft_aggregator_get_instance_private (self);
}

GstCufftMapPad *
gst_cufft_aggregator_get_map_pad (gpointer self)
{
  return (GstCufftMapPad *) gst_element_get_static_pad (self, "map");
}

static GstAggregatorPad *
gst_cufft_aggregator_create_new_pad (
    GstAggregator *aggregator, GstPadTemplate *template, const gchar *name, const GstCaps *caps)
{
  g_autoptr (GstCufftMapPad) existing = gst_cufft_aggregator_get_map_pad (aggregator);

  return existing ? NULL
                  : g_object_new (GST_TYPE_CUFFT_MAP_PAD, "name", "map", "direction", GST_PAD_SINK,
                        "template", template, NULL);
}

/* The maps' pad goes first. Then a seek has flushed it, or failed to, before the frames' flush
 * comes, and a flush's stop that waits in its queue goes out before the frames' new segment. */
static void
gst_cufft_aggregator_pad_added (GstElement *element, GstPad *pad)
{
  if (!GST_IS_CUFFT_MAP_PAD (pad))
    return;

  GST_OBJECT_LOCK (element);
  element->sinkpads = g_list_reverse (element->sinkpads);
  element->pads_cookie++;
  GST_OBJECT_UNLOCK (element);
  gst_cufft_map_pad_follow_frames (GST_CUFFT_MAP_PAD (pad), FALSE);
}

/* GstAggregator would unlink it under a lock that the pad takes when it is unlinked. */
static void
gst_cufft_aggregator_release_pad (GstElement *element, GstPad *pad)
{
  g_autoptr (GstPad) peer = gst_pad_get_peer (pad);

  if (peer)
    gst_pad_unlink (peer, pad);
  GST_ELEMENT_CLASS (gst_cufft_aggregator_parent_class)->release_pad (element, pad);
}

static void
drop_pool (GstCufftAggregatorPrivate *priv)
{
  if (priv->pool)
    gst_buffer_pool_set_active (priv->pool, FALSE);
  gst_clear_object (&priv->pool);
}

static gboolean
choose_pool (GstAggregator *aggregator, GstCaps *caps)
{
  GstCufftAggregatorPrivate *priv = gst_cufft_aggregator_get_private (aggregator);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);
  guint size, min, max;

  gst_pad_peer_query (aggregator->srcpad, query);
  gst_cufft_outlet_decide_allocation (&priv->outlet, query);
  if (priv->outlet.cuda_backend)
    return TRUE;

  gst_query_parse_nth_allocation_pool (query, 0, &priv->pool, &size, &min, &max);
  GstStructure *config = gst_buffer_pool_get_config (priv->pool);
  gst_buffer_pool_config_set_params (config, caps, size, min, max);

  /* A pool that changes its configuration is taken at its word. */
  return (gst_buffer_pool_set_config (priv->pool, config) ||
             gst_buffer_pool_set_config (priv->pool, gst_buffer_pool_get_config (priv->pool))) &&
      gst_buffer_pool_set_active (priv->pool, TRUE);
}

static gboolean
gst_cufft_aggregator_negotiate (GstAggregator *aggregator)
{
  GstCufftAggregatorPrivate *priv = gst_cufft_aggregator_get_private (aggregator);

  drop_pool (priv);
  priv->negotiated = FALSE;
  if (!priv->caps)
    return TRUE;

  g_autoptr (GstCaps) all = gst_pad_get_pad_template_caps (aggregator->srcpad);
  g_autoptr (GstCaps) possible = gst_cufft_caps_in_any_memory (
      priv->caps, GST_PAD_SINK, gst_cufft_device_get_backend_name (&priv->device, priv->control));
  g_autoptr (GstCaps) offered = gst_caps_intersect_full (possible, all, GST_CAPS_INTERSECT_FIRST);
  g_autoptr (GstCaps) caps = gst_pad_peer_query_caps (aggregator->srcpad, offered);
  g_autoptr (GstCaps) before = gst_pad_get_current_caps (aggregator->srcpad);

  if (gst_caps_is_empty (caps))
    return FALSE;
  caps = gst_caps_fixate (caps);
  if (!before || !gst_caps_is_equal (before, caps))
    gst_pad_push_event (aggregator->srcpad, gst_event_new_caps (caps));
  priv->negotiated = gst_cufft_outlet_set_caps (
                         &priv->outlet, caps, gst_cufft_device_is_cuda (&priv->device), NULL) &&
      choose_pool (aggregator, caps);

  /* A flush loses the allocation query. After a failure GstAggregator tries again. */
  return priv->negotiated && !GST_PAD_IS_FLUSHING (aggregator->srcpad);
}

/* @buffer is the new map, if there is one, and @picture is set to what it shows. */
static gboolean
update_map (
    GstCufftAggregatorPrivate *priv, GstBuffer *buffer, GstCufftPicture *picture, GError **error)
{
  if (buffer || priv->new_map.flushed)
    g_clear_pointer (&priv->map, gcf_frame_unref);
  priv->new_map.flushed = FALSE;
  if (!buffer)
    return TRUE;
  if (!gst_cufft_picture_find (picture, &priv->new_map.info, buffer, error))
    return FALSE;

  /* So that chroma is not uploaded. */
  if (picture->format.model == GCF_MODEL_YUV && picture->format.extra == GCF_EXTRA_NONE) {
    picture->format.model = GCF_MODEL_GRAY;
    picture->format.n_planes = 1;
  }
  priv->map = gst_cufft_frame_import (priv->device.engine, picture, buffer, error);
  return priv->map != NULL;
}

static gboolean
draw (GstCufftAggregator *self, GstBuffer *input, const GstCufftPicture *picture, GstBuffer *output,
    GError **error)
{
  GstCufftAggregatorPrivate *priv = gst_cufft_aggregator_get_private (self);
  g_autoptr (GstCufftMapPad) map_pad = gst_cufft_aggregator_get_map_pad (self);
  GcfEngine *engine = priv->device.engine;
  g_auto (GstCufftMapping) mapping = { 0 };
  GstObject *object = GST_OBJECT (self);
  GcfTarget target;

  gst_cufft_control_sync (priv->control, &object, 1, &priv->sinkpad->segment, input);
  const GstCufftChoice *choice =
      gst_cufft_control_choose (priv->control, picture->format.width, GCF_AXES_BOTH, error);
  if (!choice ||
      (choice->settings->linear_light && !gst_cufft_frame_info_check_transfer (&priv->info, error)))
    return FALSE;

  g_autoptr (GcfFrame) frame = gst_cufft_frame_import (engine, picture, input, error);
  g_autoptr (GstBuffer) new_map = g_steal_pointer (&priv->new_map.buffer);
  GstCufftPicture map_picture;
  if (!frame || !update_map (priv, new_map, &map_picture, error) ||
      !gst_cufft_outlet_open (
          &priv->outlet, engine, output, &picture->box, &mapping, &target, error))
    return FALSE;

  const GstCufftMappedWork work = { frame, choice, priv->map, new_map, &map_picture,
    map_pad != NULL, map_pad && gst_pad_is_linked (GST_PAD (map_pad)) };
  gst_cufft_stats_note_frame (gst_cufft_control_get_stats (priv->control), engine, FALSE);
  return GST_CUFFT_AGGREGATOR_GET_CLASS (self)->draw (self, &work, &target, error);
}

static GstFlowReturn
filter (GstCufftAggregator *self, GstBuffer *input, GstBuffer **output)
{
  GstCufftAggregatorPrivate *priv = gst_cufft_aggregator_get_private (self);
  g_autoptr (GError) error = NULL;
  GstCufftPicture picture;

  if (!priv->negotiated)
    return GST_FLOW_NOT_NEGOTIATED;
  if (!gst_cufft_picture_find (&picture, &priv->info, input, &error))
    return gst_cufft_post_error (self, error);

  if (priv->pool) {
    const GstFlowReturn flow = gst_buffer_pool_acquire_buffer (priv->pool, output, NULL);

    if (flow != GST_FLOW_OK)
      return flow;
  } else {
    *output =
        gst_cufft_outlet_new_buffer (&priv->outlet, priv->device.engine, &picture.box, &error);
    if (!*output)
      return gst_cufft_post_error (self, error);
  }
  /* Deep, which leaves out the metas that would keep upstream's memory alive. */
  gst_buffer_copy_into (*output, input, GST_BUFFER_COPY_METADATA | GST_BUFFER_COPY_DEEP, 0, -1);

  gst_cufft_control_enter (priv->control);
  const gboolean drawn = draw (self, input, &picture, *output, &error);
  gst_cufft_control_leave (priv->control);
  return drawn ? GST_FLOW_OK : gst_cufft_post_error (self, error);
}

static GstFlowReturn
pass_next_frame (GstAggregator *aggregator, gboolean timeout)
{
  GstCufftAggregatorPrivate *priv = gst_cufft_aggregator_get_private (aggregator);
  g_autoptr (GstCufftMapPad) map_pad = gst_cufft_aggregator_get_map_pad (aggregator);
  g_autoptr (GstBuffer) input = gst_aggregator_pad_peek_buffer (priv->sinkpad);
  g_autoptr (GstBuffer) output = NULL;

  if (!input && gst_aggregator_pad_is_eos (priv->sinkpad)) {
    g_object_notify (G_OBJECT (aggregator), "stats");
    return GST_FLOW_EOS;
  }
  if (!input)
    return GST_AGGREGATOR_FLOW_NEED_DATA;

  const GstClockTimeDiff time = gst_cufft_get_running_time (priv->sinkpad, input, NULL);
  if (map_pad && !gst_cufft_map_pad_advance (map_pad, time, &priv->new_map) && !timeout)
    return GST_AGGREGATOR_FLOW_NEED_DATA;
  gst_aggregator_selected_samples (aggregator, GST_BUFFER_PTS (input), GST_BUFFER_DTS (input),
      GST_BUFFER_DURATION (input), NULL);
  gst_aggregator_pad_drop_buffer (priv->sinkpad);

  /* GstAggregator has turned gap events into such buffers. */
  if (gst_cufft_push_if_gap (aggregator->srcpad, input))
    return GST_FLOW_OK;

  const GstFlowReturn flow = filter (GST_CUFFT_AGGREGATOR (aggregator), input, &output);
  gst_clear_buffer (&input);
  return flow == GST_FLOW_OK ? gst_pad_push (aggregator->srcpad, g_steal_pointer (&output)) : flow;
}

static GstFlowReturn
gst_cufft_aggregator_aggregate (GstAggregator *aggregator, gboolean timeout)
{
  const GstFlowReturn flow = pass_next_frame (aggregator, timeout);

  /* After these GstAggregator sends a segment, and then EOS. */
  gst_cufft_aggregator_get_private (aggregator)->made_up =
      flow == GST_FLOW_EOS || flow == GST_FLOW_ERROR ? GST_EVENT_SEGMENT : GST_EVENT_UNKNOWN;
  return flow;
}

/* A live frame waits for its map until this time, plus the latency. */
static GstClockTime
gst_cufft_aggregator_get_next_time (GstAggregator *aggregator)
{
  GstAggregatorPad *sinkpad = gst_cufft_aggregator_get_private (aggregator)->sinkpad;
  g_autoptr (GstBuffer) next = gst_aggregator_pad_peek_buffer (sinkpad);

  if (!next)
    return GST_CLOCK_TIME_NONE;

  const GstClockTimeDiff time = gst_cufft_get_running_time (sinkpad, next, NULL);
  return MAX (time, 0);
}

static gboolean
gst_cufft_aggregator_stop (GstAggregator *aggregator)
{
  GstCufftAggregatorPrivate *priv = gst_cufft_aggregator_get_private (aggregator);

  drop_pool (priv);
  gst_clear_caps (&priv->caps);
  gst_clear_buffer (&priv->new_map.buffer);
  g_clear_pointer (&priv->map, gcf_frame_unref);
  priv->negotiated = FALSE;
  gst_cufft_stats_stop (gst_cufft_control_get_stats (priv->control));
  gst_cufft_outlet_clear (&priv->outlet);
  gst_cufft_device_close (&priv->device);
  gst_cufft_control_stop (priv->control);
  gst_cufft_control_forget_choice (priv->control);
  return TRUE;
}

static gboolean
gst_cufft_aggregator_start (GstAggregator *aggregator)
{
  GstCufftAggregatorPrivate *priv = gst_cufft_aggregator_get_private (aggregator);
  g_autoptr (GError) error = NULL;

  gst_cufft_control_start (priv->control);
  if (!gst_cufft_control_prepare (priv->control, NULL, NULL, &error))
    gst_cufft_post_error (aggregator, error);
  else if (gst_cufft_device_open (&priv->device, priv->control))
    return TRUE;
  GST_AGGREGATOR_GET_CLASS (aggregator)->stop (aggregator);
  return FALSE;
}

static GstStateChangeReturn
gst_cufft_aggregator_change_state (GstElement *element, GstStateChange transition)
{
  /* Deactivating the pads waits for the frame in hand. */
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    gst_cufft_control_interrupt (gst_cufft_aggregator_get_private (element)->control);
  return GST_ELEMENT_CLASS (gst_cufft_aggregator_parent_class)->change_state (element, transition);
}

static void
gst_cufft_aggregator_constructed (GObject *object)
{
  GstCufftAggregatorPrivate *priv = gst_cufft_aggregator_get_private (object);

  priv->control = gst_cufft_control_new (
      GST_ELEMENT (object), GST_CUFFT_AGGREGATOR_GET_CLASS (object)->settings_size);
  gst_cufft_control_add_kernel (priv->control, GST_ELEMENT (object));
  G_OBJECT_CLASS (gst_cufft_aggregator_parent_class)->constructed (object);
}

static void
gst_cufft_aggregator_class_init (GstCufftAggregatorClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstAggregatorClass *aggregator_class = GST_AGGREGATOR_CLASS (klass);
  g_autoptr (GstCaps) frames = gst_cufft_caps_new_frames ();

  GST_MINI_OBJECT_FLAG_SET (frames, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template (element_class,
      gst_pad_template_new_with_gtype (
          "sink", GST_PAD_SINK, GST_PAD_ALWAYS, frames, GST_TYPE_AGGREGATOR_PAD));
  gst_element_class_add_pad_template (element_class,
      gst_pad_template_new_with_gtype (
          "map", GST_PAD_SINK, GST_PAD_REQUEST, frames, GST_TYPE_CUFFT_MAP_PAD));
  gst_element_class_add_pad_template (element_class,
      gst_pad_template_new_with_gtype (
          "src", GST_PAD_SRC, GST_PAD_ALWAYS, frames, GST_TYPE_AGGREGATOR_PAD));

  G_OBJECT_CLASS (klass)->constructed = gst_cufft_aggregator_constructed;
  element_class->change_state = gst_cufft_aggregator_change_state;
  element_class->pad_added = gst_cufft_aggregator_pad_added;
  element_class->release_pad = gst_cufft_aggregator_release_pad;
  aggregator_class->create_new_pad = gst_cufft_aggregator_create_new_pad;
  aggregator_class->start = gst_cufft_aggregator_start;
  aggregator_class->stop = gst_cufft_aggregator_stop;
  aggregator_class->negotiate = gst_cufft_aggregator_negotiate;
  aggregator_class->get_next_time = gst_cufft_aggregator_get_next_time;
  aggregator_class->aggregate = gst_cufft_aggregator_aggregate;
  gst_cufft_aggregator_class_init_events (aggregator_class);
  gst_type_mark_as_plugin_api (GST_TYPE_CUFFT_AGGREGATOR, 0);
}

static void
gst_cufft_aggregator_init (GstCufftAggregator *self)
{
  GstCufftAggregatorPrivate *priv = gst_cufft_aggregator_get_private (self);
  GstPadTemplate *template = gst_element_get_pad_template (GST_ELEMENT (self), "sink");

  priv->sinkpad = g_object_new (GST_TYPE_AGGREGATOR_PAD, "name", "sink", "direction", GST_PAD_SINK,
      "template", template, NULL);
  gst_element_add_pad (GST_ELEMENT (self), GST_PAD (priv->sinkpad));
  gst_cufft_device_init (&priv->device, GST_ELEMENT (self));
  gst_cufft_aggregator_init_events (GST_AGGREGATOR (self));
}
