#include "elements/base/gstcufftdelay.h"

#include "elements/common/gstcufftdebug.h"
#include "elements/common/gstcufftpads.h"

/* For a stream that states neither a rate nor durations. */
#define ASSUMED_FRAME_DURATION (GST_SECOND / 25)

/* Sticky events, such as tags, still hold for the frames to come. */
static void
forget_clip (GstCufftDelay *delay)
{
  for (GstMiniObject *held; (held = g_queue_pop_head (&delay->held));
       gst_mini_object_unref (held)) {
    if (GST_IS_EVENT (held) && GST_EVENT_IS_STICKY (held) &&
        GST_EVENT_TYPE (held) != GST_EVENT_SEGMENT)
      gst_pad_store_sticky_event (delay->element->srcpad, GST_EVENT_CAST (held));
  }
  if (delay->in_clip)
    delay->forget (delay->element);
  delay->in_clip = FALSE;
  delay->n_frames = 0;
}

void
gst_cufft_delay_stop (GstCufftDelay *delay)
{
  forget_clip (delay);
  GST_OBJECT_LOCK (delay->element);
  delay->latency = 0;
  GST_OBJECT_UNLOCK (delay->element);
}

/* The latency only grows, so that a stream of uneven durations settles. */
static void
raise_latency (GstCufftDelay *delay, GstClockTime latency)
{
  GstElement *element = GST_ELEMENT (delay->element);

  GST_OBJECT_LOCK (element);
  const gboolean grows = latency > delay->latency;
  delay->latency = MAX (delay->latency, latency);
  GST_OBJECT_UNLOCK (element);

  if (grows)
    gst_element_post_message (element, gst_message_new_latency (GST_OBJECT (element)));
}

void
gst_cufft_delay_set_caps (GstCufftDelay *delay, const GstCaps *caps)
{
  gint frames = 0, seconds = 1;

  gst_structure_get_fraction (gst_caps_get_structure (caps, 0), "framerate", &frames, &seconds);
  delay->frame_duration =
      frames > 0 ? gst_util_uint64_scale_int_ceil (GST_SECOND, seconds, frames) : 0;
  raise_latency (delay, delay->length * delay->frame_duration);
}

GstClockTime
gst_cufft_delay_get_duration (const GstCufftDelay *delay, GstBuffer *buffer)
{
  if (delay->frame_duration > 0)
    return delay->frame_duration;
  if (GST_BUFFER_DURATION_IS_VALID (buffer))
    return GST_BUFFER_DURATION (buffer);
  return delay->spacing > 0 ? delay->spacing : ASSUMED_FRAME_DURATION;
}

/* Not by timestamps, or a source that once paused would be delayed by as long for good. */
static GstClockTime
sum_held_durations (const GstCufftDelay *delay)
{
  GstClockTime sum = 0;

  for (const GList *link = delay->held.head; link; link = link->next) {
    if (GST_IS_BUFFER (link->data))
      sum += GST_BUFFER_DURATION_IS_VALID (link->data) ? GST_BUFFER_DURATION (link->data)
                                                       : ASSUMED_FRAME_DURATION;
  }
  return sum;
}

void
gst_cufft_delay_add_latency (GstCufftDelay *delay, GstQuery *query)
{
  GstClockTime min, max;
  gboolean live;

  GST_OBJECT_LOCK (delay->element);
  const GstClockTime latency = delay->latency;
  GST_OBJECT_UNLOCK (delay->element);

  gst_query_parse_latency (query, &live, &min, &max);
  gst_query_set_latency (
      query, live, min + latency, GST_CLOCK_TIME_IS_VALID (max) ? max + latency : max);
}

GstFlowReturn
gst_cufft_delay_fail (GstCufftDelay *delay, const GError *error)
{
  forget_clip (delay);
  return gst_cufft_post_error (delay->element, error);
}

/* With the events that followed it. */
static GstFlowReturn
push_oldest (GstCufftDelay *delay)
{
  GstPad *pad = delay->element->srcpad;
  g_autoptr (GstBuffer) buffer = g_queue_pop_head (&delay->held);
  GstFlowReturn flow = delay->finish (delay->element, &buffer);

  if (flow != GST_FLOW_OK) {
    forget_clip (delay);
    return flow;
  }
  delay->n_frames--;
  flow = gst_pad_push (pad, g_steal_pointer (&buffer));
  while (delay->held.head && GST_IS_EVENT (delay->held.head->data))
    gst_pad_push_event (pad, g_queue_pop_head (&delay->held));
  return flow;
}

GstFlowReturn
gst_cufft_delay_end_clip (GstCufftDelay *delay)
{
  GstFlowReturn flow = GST_FLOW_OK;

  while (flow == GST_FLOW_OK && delay->n_frames > 0)
    flow = push_oldest (delay);
  forget_clip (delay);
  return flow;
}

GstFlowReturn
gst_cufft_delay_hold (GstCufftDelay *delay, GstBuffer *buffer)
{
  const GstClockTime time = GST_BUFFER_PTS (buffer);

  if (delay->frame_duration == 0 && delay->n_frames == delay->length)
    raise_latency (delay, sum_held_durations (delay));
  delay->spacing =
      delay->in_clip && GST_CLOCK_TIME_IS_VALID (time) && GST_CLOCK_TIME_IS_VALID (delay->newest)
      ? ABS (GST_CLOCK_DIFF (delay->newest, time))
      : 0;
  delay->newest = time;
  g_queue_push_tail (&delay->held, buffer);
  delay->in_clip = TRUE;
  return ++delay->n_frames > delay->length ? push_oldest (delay) : GST_FLOW_OK;
}

GstFlowReturn
gst_cufft_delay_generate_output (GstCufftDelay *delay, const GstBaseTransformClass *parent,
    GstFlowReturn (*take) (GstBaseTransform *, GstBuffer *), GstBuffer **output)
{
  GstBaseTransform *trans = delay->element;
  GstBuffer *input = g_steal_pointer (&trans->queued_buf);

  *output = NULL;
  if (!input)
    return GST_FLOW_OK;
  if (!gst_cufft_buffer_is_empty_gap (input))
    return take (trans, input);

  /* The gap must not overtake any frame. */
  const GstFlowReturn drained = gst_cufft_delay_end_clip (delay);
  trans->queued_buf = input;
  parent->generate_output (trans, output);
  return drained;
}

/* Whether the frames before @event have nothing to do with those after it. */
static gboolean
ends_clip (GstBaseTransform *trans, GstEvent *event)
{
  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_CAPS: {
      g_autoptr (GstCaps) current = gst_pad_get_current_caps (trans->sinkpad);
      GstCaps *caps;

      gst_event_parse_caps (event, &caps);
      return !current || !gst_caps_is_equal (caps, current);
    }
    case GST_EVENT_SEGMENT: {
      GstSegment segment;

      gst_event_copy_segment (event, &segment);
      segment.position = trans->segment.position;
      return !gst_segment_is_equal (&segment, &trans->segment);
    }
    case GST_EVENT_STREAM_START:
    case GST_EVENT_STREAM_GROUP_DONE:
    case GST_EVENT_SEGMENT_DONE:
    case GST_EVENT_GAP:
    case GST_EVENT_EOS:
      return TRUE;
    default:
      return FALSE;
  }
}

gboolean
gst_cufft_delay_sink_event (GstCufftDelay *delay, GstEvent *event)
{
  GstBaseTransform *trans = delay->element;
  const GstBaseTransformClass *klass = GST_BASE_TRANSFORM_GET_CLASS (trans);

  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP) {
    const gboolean forwarded = klass->sink_event (trans, event);

    forget_clip (delay);
    return forwarded;
  }

  if (ends_clip (trans, event)) {
    /* An event has no way to tell the source, and a short clip may have had no other push. */
    const GstFlowReturn flow = gst_cufft_delay_end_clip (delay);

    if (flow == GST_FLOW_NOT_NEGOTIATED)
      GST_ELEMENT_FLOW_ERROR (trans, flow);
  } else if (GST_EVENT_IS_SERIALIZED (event) && GST_EVENT_TYPE (event) != GST_EVENT_CAPS &&
      delay->n_frames > 0) {
    g_queue_push_tail (&delay->held, event);
    return TRUE;
  }
  return klass->sink_event (trans, event);
}
