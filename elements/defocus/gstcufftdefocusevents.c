/* GstAggregator makes a stream of its own out of all its inputs. Here the frames' stream passes
 * through instead, as it would through a filter. */

#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftdebug.h"
#include "elements/common/gstcufftpads.h"
#include "elements/defocus/gstcufftdefocus.h"

#define PARENT_CLASS GST_AGGREGATOR_CLASS (g_type_class_peek (GST_TYPE_AGGREGATOR))

static GstPadProbeReturn
drop_made_up_event (GstPad *pad, GstPadProbeInfo *info, gpointer aggregator)
{
  GstEvent *event = GST_PAD_PROBE_INFO_EVENT (info);

  /* Other events may come on other threads. */
  return GST_EVENT_IS_STICKY (event) &&
          GST_EVENT_TYPE (event) == GST_CUFFT_DEFOCUS (aggregator)->made_up
      ? GST_PAD_PROBE_DROP
      : GST_PAD_PROBE_PASS;
}

/* GstAggregator sends a stream-start of its own once, at the latest before its EOS. Even if that is
 * dropped, it stays on the pad in place of the frames'. So it is drawn out just before theirs
 * replaces it. Before 1.20.3 a segment would come with it, ahead of the caps. */
static void
draw_out_made_up_stream_start (GstAggregator *aggregator)
{
  GstCufftDefocus *self = GST_CUFFT_DEFOCUS (aggregator);

  self->made_up = GST_EVENT_STREAM_START;
  if (GST_CHECK_VERSION (1, 20, 3))
    gst_aggregator_set_src_caps (aggregator, NULL);
  self->made_up = GST_EVENT_UNKNOWN;
}

static GstFlowReturn
sink_event_pre_queue (GstAggregator *aggregator, GstAggregatorPad *pad, GstEvent *event)
{
  if (GST_IS_CUFFT_MAP_PAD (pad))
    return gst_cufft_map_pad_queue_event (GST_CUFFT_MAP_PAD (pad), aggregator, event);

  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_START ||
      GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP) {
    g_autoptr (GstCufftMapPad) map_pad = gst_cufft_defocus_get_map_pad (aggregator);

    gst_cufft_control_see_event (GST_CUFFT_DEFOCUS (aggregator)->control, event);
    if (map_pad)
      gst_cufft_map_pad_join_flush (map_pad, aggregator, event);
  }
  return PARENT_CLASS->sink_event_pre_queue (aggregator, pad, event);
}

static gboolean
take_caps (GstAggregator *aggregator, GstEvent *event)
{
  GstCufftDefocus *self = GST_CUFFT_DEFOCUS (aggregator);
  G_GNUC_UNUSED g_autoptr (GstEvent) owned = event;
  g_autoptr (GError) error = NULL;
  GstCaps *caps;

  gst_event_parse_caps (event, &caps);
  gst_cufft_control_see_event (self->control, event);
  gst_clear_caps (&self->caps);
  if (!gst_cufft_frame_info_from_caps (&self->info, caps, &error)) {
    gst_cufft_post_error (aggregator, error);
    return FALSE;
  }
  self->caps = gst_caps_ref (caps);

  /* Upstream would be told of a refusal, where there was only a flush. */
  return gst_aggregator_negotiate (aggregator) || GST_PAD_IS_FLUSHING (aggregator->srcpad);
}

static gboolean
sink_event (GstAggregator *aggregator, GstAggregatorPad *pad, GstEvent *event)
{
  const GstEventType type = GST_EVENT_TYPE (event);

  if (GST_IS_CUFFT_MAP_PAD (pad))
    return gst_cufft_map_pad_handle_event (GST_CUFFT_MAP_PAD (pad), aggregator, event);

  if (type == GST_EVENT_STREAM_START || type == GST_EVENT_SEGMENT || type == GST_EVENT_EOS) {
    g_autoptr (GstCufftMapPad) map_pad = gst_cufft_defocus_get_map_pad (aggregator);

    if (type == GST_EVENT_STREAM_START)
      draw_out_made_up_stream_start (aggregator);
    else
      GST_CUFFT_DEFOCUS (aggregator)->made_up = GST_EVENT_UNKNOWN;
    if (map_pad)
      gst_cufft_map_pad_follow_frames (map_pad, type == GST_EVENT_EOS);
  }

  switch (type) {
    case GST_EVENT_CAPS:
      return take_caps (aggregator, event);
    case GST_EVENT_STREAM_START:
    case GST_EVENT_SEGMENT:
      PARENT_CLASS->sink_event (aggregator, pad, gst_event_ref (event));
      if (type == GST_EVENT_SEGMENT)
        gst_aggregator_update_segment (aggregator, &pad->segment);
      return gst_pad_push_event (aggregator->srcpad, event);
    case GST_EVENT_TAG:
      return gst_pad_push_event (aggregator->srcpad, event);
    default:
      return PARENT_CLASS->sink_event (aggregator, pad, event);
  }
}

/* GstAggregator would stop its thread for a seek that cannot succeed. */
static gboolean
refuses_seeks (GstPad *sinkpad)
{
  g_autoptr (GstQuery) query = gst_query_new_seeking (GST_FORMAT_TIME);
  gboolean seekable = TRUE;

  if (gst_pad_peer_query (sinkpad, query))
    gst_query_parse_seeking (query, NULL, &seekable, NULL, NULL);
  return !seekable;
}

static gboolean
src_event (GstAggregator *aggregator, GstEvent *event)
{
  GstPad *sinkpad = GST_PAD (GST_CUFFT_DEFOCUS (aggregator)->sinkpad);

  if (GST_EVENT_TYPE (event) == GST_EVENT_SEEK && !refuses_seeks (sinkpad))
    return PARENT_CLASS->src_event (aggregator, event);
  return gst_pad_push_event (sinkpad, event);
}

/* Answers a query for the caps of @pad with those of the peer of @other, in either memory. */
static gboolean
answer_caps (GstAggregator *aggregator, GstPad *pad, GstPad *other, GstQuery *query)
{
  GstCufftDefocus *self = GST_CUFFT_DEFOCUS (aggregator);
  g_autoptr (GstCaps) all = gst_pad_get_pad_template_caps (pad);
  g_autoptr (GstCaps) beyond = gst_pad_peer_query_caps (other, all);
  g_autoptr (GstCaps) possible = gst_cufft_caps_in_any_memory (beyond, GST_PAD_DIRECTION (other),
      gst_cufft_device_get_backend_name (&self->device, self->control));
  GstCaps *filter;

  gst_query_parse_caps (query, &filter);
  g_autoptr (GstCaps) caps = gst_cufft_caps_filter (
      gst_caps_intersect_full (possible, all, GST_CAPS_INTERSECT_FIRST), filter);
  gst_query_set_caps_result (query, caps);
  return TRUE;
}

static gboolean
sink_query (GstAggregator *aggregator, GstAggregatorPad *pad, GstQuery *query)
{
  GstCufftDevice *device = &GST_CUFFT_DEFOCUS (aggregator)->device;
  const GstQueryType type = GST_QUERY_TYPE (query);

  if (gst_cufft_device_answer_query (device, query))
    return TRUE;
  if (type == GST_QUERY_ALLOCATION)
    return gst_cufft_device_propose_allocation (device, query, NULL);
  if (!GST_IS_CUFFT_MAP_PAD (pad) && type == GST_QUERY_CAPS)
    return answer_caps (aggregator, GST_PAD (pad), aggregator->srcpad, query);
  return PARENT_CLASS->sink_query (aggregator, pad, query);
}

/* A map waits in its queue for a later frame, which a tee could not send while it waits for an
 * answer. No answer depends on the queue. */
static gboolean
sink_query_pre_queue (GstAggregator *aggregator, GstAggregatorPad *pad, GstQuery *query)
{
  if (gst_cufft_query_is_late (query, GST_PAD (pad)))
    return FALSE;
  if (!GST_IS_CUFFT_MAP_PAD (pad))
    return PARENT_CLASS->sink_query_pre_queue (aggregator, pad, query);
  return GST_QUERY_TYPE (query) == GST_QUERY_DRAIN || sink_query (aggregator, pad, query);
}

static gboolean
src_query (GstAggregator *aggregator, GstQuery *query)
{
  GstCufftDefocus *self = GST_CUFFT_DEFOCUS (aggregator);

  switch (GST_QUERY_TYPE (query)) {
    case GST_QUERY_CAPS:
      return answer_caps (aggregator, aggregator->srcpad, GST_PAD (self->sinkpad), query);
    case GST_QUERY_ACCEPT_CAPS:
    case GST_QUERY_LATENCY:
      return PARENT_CLASS->src_query (aggregator, query);
    default:
      return gst_cufft_device_answer_query (&self->device, query) ||
          gst_pad_peer_query (GST_PAD (self->sinkpad), query);
  }
}

void
gst_cufft_defocus_class_init_events (GstAggregatorClass *klass)
{
  klass->sink_event_pre_queue = sink_event_pre_queue;
  klass->sink_event = sink_event;
  klass->src_event = src_event;
  klass->sink_query_pre_queue = sink_query_pre_queue;
  klass->sink_query = sink_query;
  klass->src_query = src_query;
}

void
gst_cufft_defocus_init_events (GstAggregator *aggregator)
{
  gst_pad_add_probe (aggregator->srcpad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, drop_made_up_event,
      aggregator, NULL);
}
