#include "elements/defocus/gstcufftmappad.h"

#include "elements/common/gstcufftdebug.h"
#include "elements/common/gstcufftpads.h"

/* Matroska and FLV round times to this. */
#define TIME_ROUNDING ((GstClockTimeDiff) GST_MSECOND)

struct _GstCufftMapPad {
  GstAggregatorPad parent;
  GstPadChainFunction chain; /* the parent's */

  /* Atomic. */
  gint flushed, frames_ended;
  guint own_flush, joined_flush; /* as name_flush() has the last of each */
  GstBuffer *taken; /* the head of the queue, once it has been handed out; only compared */

  /* The aggregator's thread's. */
  GstCufftFrameInfo info;
  gboolean restarted; /* a stream of maps has begun since the frames ended, and goes on */
};

G_DEFINE_TYPE (GstCufftMapPad, gst_cufft_map_pad, GST_TYPE_AGGREGATOR_PAD);

#define AGGREGATOR_CLASS GST_AGGREGATOR_CLASS (g_type_class_peek (GST_TYPE_AGGREGATOR))

static GstClockTimeDiff
to_running_time (const GstSegment *segment, GstClockTime position)
{
  guint64 time;

  if (segment->format != GST_FORMAT_TIME || !GST_CLOCK_TIME_IS_VALID (position))
    return GST_CLOCK_STIME_NONE;

  const gint sign = gst_segment_to_running_time_full (segment, GST_FORMAT_TIME, position, &time);
  return sign == 0 ? GST_CLOCK_STIME_NONE : sign * (GstClockTimeDiff) MIN (time, G_MAXINT64);
}

GstClockTimeDiff
gst_cufft_get_running_time (GstAggregatorPad *pad, GstBuffer *buffer, GstClockTimeDiff *end)
{
  const GstClockTime pts = GST_BUFFER_PTS (buffer);
  const gboolean lasts = GST_CLOCK_TIME_IS_VALID (pts) && GST_BUFFER_DURATION_IS_VALID (buffer);

  GST_OBJECT_LOCK (pad);
  const GstClockTimeDiff first = to_running_time (&pad->segment, pts);
  const GstClockTimeDiff last =
      lasts ? to_running_time (&pad->segment, pts + GST_BUFFER_DURATION (buffer)) : first;
  GST_OBJECT_UNLOCK (pad);

  /* In reverse the two change places. */
  if (end)
    *end = MAX (first, last);
  return MIN (first, last);
}

/* A map stays at the head of the queue for as long as it lasts, because GstAggregator would not let
 * a frame through while the queue is empty. */
gboolean
gst_cufft_map_pad_advance (GstCufftMapPad *pad, GstClockTimeDiff time, GstCufftNewMap *map)
{
  if (g_atomic_int_compare_and_exchange (&pad->flushed, TRUE, FALSE)) {
    gst_clear_buffer (&map->buffer);
    map->flushed = TRUE;
  }

  for (;;) {
    g_autoptr (GstBuffer) head = gst_aggregator_pad_peek_buffer (&pad->parent);
    GstClockTimeDiff end;

    if (!head)
      return gst_aggregator_pad_is_eos (&pad->parent);

    const GstClockTimeDiff start = gst_cufft_get_running_time (&pad->parent, head, &end);
    const gboolean timed = GST_CLOCK_STIME_IS_VALID (start) && GST_CLOCK_STIME_IS_VALID (time);
    const GstClockTimeDiff slack =
        timed && end > start ? MIN (TIME_ROUNDING, (end - start) / 4) : TIME_ROUNDING - 1;

    if (timed && start - slack > time)
      return TRUE;
    if (head != g_atomic_pointer_get (&pad->taken) && !gst_cufft_buffer_is_empty_gap (head)) {
      g_atomic_pointer_set (&pad->taken, head);
      gst_buffer_replace (&map->buffer, head);
      map->info = pad->info;
    }
    if (timed && (start >= time - slack || end - slack > time))
      return TRUE;
    gst_aggregator_pad_drop_buffer (&pad->parent);
    g_atomic_pointer_set (&pad->taken, NULL);

    /* Without times, maps and frames are paired as they come. */
    if (!timed)
      return TRUE;
  }
}

/* Handling these two events only sets and clears the pad's mark of EOS. Before 1.20.4 the first
 * aborts if a map is queued and the second does nothing, so there an idle pad is waited for. */
static void
mark_ended (GstCufftMapPad *pad, gboolean ended)
{
  g_autoptr (GstElement) aggregator = gst_pad_get_parent_element (GST_PAD (pad));

  if (aggregator && GST_CHECK_VERSION (1, 20, 4)) {
    AGGREGATOR_CLASS->sink_event (GST_AGGREGATOR (aggregator), &pad->parent,
        ended ? gst_event_new_eos () : gst_event_new_stream_start ("map"));
  }
}

static void
end_if_idle (GstCufftMapPad *pad)
{
  if (g_atomic_int_get (&pad->frames_ended) || !gst_pad_is_linked (GST_PAD (pad)))
    mark_ended (pad, TRUE);
}

static void
gst_cufft_map_pad_linked (GstPad *pad, GstPad *peer)
{
  g_autoptr (GstEvent) eos = gst_pad_get_sticky_event (pad, GST_EVENT_EOS, 0);

  mark_ended (GST_CUFFT_MAP_PAD (pad), eos != NULL);
  end_if_idle (GST_CUFFT_MAP_PAD (pad));
}

static void
gst_cufft_map_pad_unlinked (GstPad *pad, GstPad *peer)
{
  end_if_idle (GST_CUFFT_MAP_PAD (pad));
}

void
gst_cufft_map_pad_follow_frames (GstCufftMapPad *pad, gboolean ended)
{
  g_atomic_int_set (&pad->frames_ended, ended);
  if (pad->restarted && !ended)
    mark_ended (pad, FALSE);
  pad->restarted = FALSE;
  end_if_idle (pad);
}

gboolean
gst_cufft_map_pad_handle_event (GstCufftMapPad *pad, GstAggregator *aggregator, GstEvent *event)
{
  g_autoptr (GstEvent) owned = event;
  g_autoptr (GError) error = NULL;
  GstCaps *caps;

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_CAPS:
      gst_event_parse_caps (event, &caps);
      if (!gst_cufft_frame_info_from_caps (&pad->info, caps, &error))
        gst_cufft_post_error (aggregator, error);
      return error == NULL;
    case GST_EVENT_STREAM_START:
      pad->restarted = g_atomic_int_get (&pad->frames_ended);
      mark_ended (pad, FALSE);
      end_if_idle (pad);
      return TRUE;
    case GST_EVENT_EOS:
      pad->restarted = FALSE;
      G_GNUC_FALLTHROUGH;
    case GST_EVENT_FLUSH_START:
    case GST_EVENT_FLUSH_STOP:
    case GST_EVENT_SEGMENT:
    case GST_EVENT_GAP:
      return AGGREGATOR_CLASS->sink_event (aggregator, &pad->parent, g_steal_pointer (&owned));
    default:
      return TRUE;
  }
}

/* Tells the start of a flush from its stop, which a seek gives the same seqnum. */
static guint
name_flush (GstEvent *event)
{
  return 2 * gst_event_get_seqnum (event) + (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP);
}

/* A source that is told of a flush which it did not make would stop for good, or take it for a
 * refusal of its caps. */
static GstFlowReturn
hide_joined_flush (gpointer pad, GstFlowReturn flow)
{
  return flow == GST_FLOW_FLUSHING && !GST_PAD_IS_FLUSHING (pad) ? GST_FLOW_OK : flow;
}

GstFlowReturn
gst_cufft_map_pad_queue_event (GstCufftMapPad *pad, GstAggregator *aggregator, GstEvent *event)
{
  const GstEventType type = GST_EVENT_TYPE (event);

  if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP) {
    g_atomic_int_set (&pad->flushed, TRUE);
    g_atomic_int_set (&pad->own_flush, name_flush (event));

    /* The frames have been through this flush, and must not have it again. */
    if ((guint) g_atomic_int_get (&pad->joined_flush) == (name_flush (event) | 1)) {
      event = gst_event_make_writable (event);
      gst_event_set_seqnum (event, gst_util_seqnum_next ());
    }
  }
  return hide_joined_flush (
      pad, AGGREGATOR_CLASS->sink_event_pre_queue (aggregator, &pad->parent, event));
}

void
gst_cufft_map_pad_join_flush (GstCufftMapPad *pad, GstAggregator *aggregator, GstEvent *event)
{
  static const GstEventType lost[] = { GST_EVENT_CAPS, GST_EVENT_SEGMENT, GST_EVENT_EOS };
  const guint own = g_atomic_int_get (&pad->own_flush);

  if ((own | 1) == (name_flush (event) | 1))
    return;
  g_atomic_int_set (&pad->joined_flush, name_flush (event));
  AGGREGATOR_CLASS->sink_event_pre_queue (aggregator, &pad->parent, gst_event_ref (event));

  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_START || GST_PAD_IS_FLUSHING (pad))
    return;
  for (gsize i = 0; i < G_N_ELEMENTS (lost); i++) {
    GstEvent *sticky = gst_pad_get_sticky_event (GST_PAD (pad), lost[i], 0);

    if (sticky)
      AGGREGATOR_CLASS->sink_event_pre_queue (aggregator, &pad->parent, sticky);
  }
}

static GstFlowReturn
gst_cufft_map_pad_chain (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  return hide_joined_flush (pad, GST_CUFFT_MAP_PAD (pad)->chain (pad, parent, buffer));
}

static void
gst_cufft_map_pad_constructed (GObject *object)
{
  G_OBJECT_CLASS (gst_cufft_map_pad_parent_class)->constructed (object);
  GST_CUFFT_MAP_PAD (object)->chain = GST_PAD_CHAINFUNC (object);
  gst_pad_set_chain_function (GST_PAD (object), gst_cufft_map_pad_chain);
}

static GstFlowReturn
gst_cufft_map_pad_flush (GstAggregatorPad *pad, GstAggregator *aggregator)
{
  g_atomic_pointer_set (&GST_CUFFT_MAP_PAD (pad)->taken, NULL);
  return GST_FLOW_OK;
}

static void
gst_cufft_map_pad_class_init (GstCufftMapPadClass *klass)
{
  G_OBJECT_CLASS (klass)->constructed = gst_cufft_map_pad_constructed;
  GST_AGGREGATOR_PAD_CLASS (klass)->flush = gst_cufft_map_pad_flush;
  GST_PAD_CLASS (klass)->linked = gst_cufft_map_pad_linked;
  GST_PAD_CLASS (klass)->unlinked = gst_cufft_map_pad_unlinked;
  gst_type_mark_as_plugin_api (GST_TYPE_CUFFT_MAP_PAD, 0);
}

static void
gst_cufft_map_pad_init (GstCufftMapPad *pad)
{
}
