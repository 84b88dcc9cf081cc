/**
 * SECTION:element-cuffttemporal
 *
 * Convolves the stream with a kernel of time x height x width. It keeps the last spectra and sums
 * their products with the slices' spectra, so each frame is transformed once. The first and last
 * frames of a clip are replicated in time.
 *
 * |[
 * gst-launch-1.0 videotestsrc pattern=ball ! cufftforward \
 *     ! cuffttemporal kernel-taps="4 | 3 | 2 | 1" anchor-t=0 \
 *     ! cufftinverse ! cufftcrop ! autovideosink
 * ]|
 */

#include "elements/base/gstcufftquery.h"
#include "elements/base/gstcufftstage.h"
#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftdebug.h"
#include "elements/common/gstcufftpads.h"
#include "lib/files/load.h"
#include "lib/jobs/temporal/temporal.h"

/* For the latency of a stream that states neither a rate nor durations. */
#define ASSUMED_FRAME_DURATION (GST_SECOND / 25)

G_DECLARE_FINAL_TYPE (GstCufftTemporal, gst_cufft_temporal, GST, CUFFT_TEMPORAL, GstCufftStage)

struct _GstCufftTemporal {
  GstCufftStage parent;

  /* Under the object lock. */
  GcfTaps *slice; /* any one, for its reach; set while started */
  GstClockTime latency;

  /* The streaming thread's, once they are prepared. */
  GcfHistory *history;
  guint delay; /* frames that go in after one before it comes out */

  /* The streaming thread's. */
  GQueue held;      /* their buffers, emptied, and the events between them, oldest first */
  guint n_frames;   /* among those */
  gboolean in_clip; /* the history has frames */
  GstClockTime frame_duration; /* by the caps; none if the rate varies */
};

G_DEFINE_TYPE (GstCufftTemporal, gst_cufft_temporal, GST_TYPE_CUFFT_STAGE);

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_cufft_temporal_parent_class)

static GPtrArray *
build_slices (GstCufftTemporal *self, gint *anchor_t, GError **error)
{
  g_autoptr (GstCufftSettings) all =
      gst_cufft_control_get_settings (GST_CUFFT_ELEMENT (self)->control);
  const GstCufftKernelSettings *settings = &all->kernel;

  if (settings->location && settings->taps) {
    GST_ELEMENT_WARNING (self, LIBRARY, SETTINGS,
        ("kernel-taps has no effect beside kernel-location. Leave one of them out."), (NULL));
  }

  g_autoptr (GcfLoaded) given = gst_cufft_kernel_settings_load (settings, GCF_LOAD_SLICES, error);
  if (!given)
    return NULL;
  return gcf_recipe_build_slices (&settings->recipe, given->slices, anchor_t, error);
}

static gboolean
gst_cufft_temporal_prepare (GstCufftElement *element, GError **error)
{
  GstCufftTemporal *self = GST_CUFFT_TEMPORAL (element);
  gint anchor_t = 0;
  g_autoptr (GPtrArray) slices = build_slices (self, &anchor_t, error);

  if (!slices)
    return FALSE;
  self->history = gcf_history_new (slices, anchor_t);
  self->delay = anchor_t;

  GST_OBJECT_LOCK (self);
  self->slice = gcf_taps_ref (slices->pdata[0]);
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

static gboolean
wait_for_kernel (GstCufftTemporal *self, GError **error)
{
  return gst_cufft_control_wait (GST_CUFFT_ELEMENT (self)->control, error);
}

/* Sticky events, such as tags, still hold for the frames to come. */
static void
forget_clip (GstCufftTemporal *self)
{
  for (GstMiniObject *held; (held = g_queue_pop_head (&self->held)); gst_mini_object_unref (held)) {
    if (GST_IS_EVENT (held) && GST_EVENT_IS_STICKY (held) &&
        GST_EVENT_TYPE (held) != GST_EVENT_SEGMENT)
      gst_pad_store_sticky_event (GST_BASE_TRANSFORM_SRC_PAD (self), GST_EVENT_CAST (held));
  }
  if (self->in_clip)
    gcf_history_clear (self->history);
  self->in_clip = FALSE;
  self->n_frames = 0;
}

static gboolean
gst_cufft_temporal_stop (GstBaseTransform *trans)
{
  GstCufftTemporal *self = GST_CUFFT_TEMPORAL (trans);

  PARENT_CLASS->stop (trans);
  forget_clip (self);
  g_clear_pointer (&self->history, gcf_history_free);
  GST_OBJECT_LOCK (self);
  g_clear_pointer (&self->slice, gcf_taps_unref);
  self->latency = 0;
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

/* The latency only grows, so that a stream of uneven durations settles. */
static void
allow_for_frames_of (GstCufftTemporal *self, GstClockTime duration)
{
  const GstClockTime latency = self->delay * duration;

  GST_OBJECT_LOCK (self);
  const gboolean grows = latency > self->latency;
  self->latency = MAX (self->latency, latency);
  GST_OBJECT_UNLOCK (self);

  if (grows)
    gst_element_post_message (GST_ELEMENT (self), gst_message_new_latency (GST_OBJECT (self)));
}

static gboolean
gst_cufft_temporal_set_caps (GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  GstCufftTemporal *self = GST_CUFFT_TEMPORAL (trans);
  gint frames = 0, seconds = 1;

  gst_structure_get_fraction (gst_caps_get_structure (incaps, 0), "framerate", &frames, &seconds);
  self->frame_duration = GST_CLOCK_TIME_NONE;
  if (frames > 0) {
    self->frame_duration = gst_util_uint64_scale_int_ceil (GST_SECOND, seconds, frames);
    if (wait_for_kernel (self, NULL))
      allow_for_frames_of (self, self->frame_duration);
  }
  return TRUE;
}

static void
add_latency (GstCufftTemporal *self, GstQuery *query)
{
  GstClockTime min, max;
  gboolean live;

  GST_OBJECT_LOCK (self);
  const GstClockTime latency = self->latency;
  GST_OBJECT_UNLOCK (self);

  gst_query_parse_latency (query, &live, &min, &max);
  gst_query_set_latency (
      query, live, min + latency, GST_CLOCK_TIME_IS_VALID (max) ? max + latency : max);
}

static gboolean
gst_cufft_temporal_query (GstBaseTransform *trans, GstPadDirection direction, GstQuery *query)
{
  GstCufftTemporal *self = GST_CUFFT_TEMPORAL (trans);

  if (gst_cufft_reach_query_parse (query)) {
    /* Any error is reported when the frame arrives. */
    wait_for_kernel (self, NULL);
    GST_OBJECT_LOCK (self);
    g_autoptr (GcfTaps) slice = self->slice ? gcf_taps_ref (self->slice) : NULL;
    GST_OBJECT_UNLOCK (self);

    gst_cufft_reach_query_pass (query, slice, trans->srcpad);
    return FALSE;
  }

  if (!PARENT_CLASS->query (trans, direction, query))
    return FALSE;
  if (GST_QUERY_TYPE (query) == GST_QUERY_LATENCY && direction == GST_PAD_SRC)
    add_latency (self, query);
  return TRUE;
}

static GstFlowReturn
fail (GstCufftTemporal *self, const GError *error)
{
  forget_clip (self);
  return gst_cufft_post_error (self, error);
}

/* Pushes the oldest frame, and the events that followed it. That is done here, because the base
 * class would give the frame the DISCONT flag of the newest. */
static GstFlowReturn
push_oldest (GstCufftTemporal *self)
{
  GstCufftControl *control = GST_CUFFT_ELEMENT (self)->control;
  GstPad *pad = GST_BASE_TRANSFORM_SRC_PAD (self);
  g_autoptr (GError) error = NULL;

  gst_cufft_control_enter (control);
  GcfSignal *sum = gcf_history_pull (self->history, &error);
  gst_cufft_control_leave (control);
  if (!sum)
    return fail (self, error);

  GstBuffer *output = g_queue_pop_head (&self->held);
  self->n_frames--;
  gst_cufft_stage_fill_buffer (GST_CUFFT_STAGE (self), output, sum);

  const GstFlowReturn flow = gst_pad_push (pad, output);
  while (self->held.head && GST_IS_EVENT (self->held.head->data))
    gst_pad_push_event (pad, g_queue_pop_head (&self->held));
  return flow;
}

/* Pushes the frames that are held, so that the next one starts afresh. */
static GstFlowReturn
end_clip (GstCufftTemporal *self)
{
  GstFlowReturn flow = GST_FLOW_OK;

  while (flow == GST_FLOW_OK && self->n_frames > 0)
    flow = push_oldest (self);
  forget_clip (self);
  return flow;
}

static GstClockTime
duration_of (const GstCufftTemporal *self, GstBuffer *buffer)
{
  if (GST_CLOCK_TIME_IS_VALID (self->frame_duration))
    return self->frame_duration;
  return GST_BUFFER_DURATION_IS_VALID (buffer) ? GST_BUFFER_DURATION (buffer)
                                               : ASSUMED_FRAME_DURATION;
}

static GstFlowReturn
take_frame (GstCufftTemporal *self, GstBuffer *input)
{
  g_autoptr (GstBuffer) buffer = input;
  g_autoptr (GError) error = NULL;
  g_autoptr (GcfSignal) spectrum = gst_cufft_stage_take_spectrum (&buffer, &error);

  if (!spectrum || !wait_for_kernel (self, &error))
    return fail (self, error);

  const GstFlowReturn flow =
      gcf_history_accepts (self->history, spectrum) ? GST_FLOW_OK : end_clip (self);
  if (flow != GST_FLOW_OK)
    return flow;
  self->in_clip = TRUE;
  if (!gcf_history_push (self->history, spectrum, &error))
    return fail (self, error);

  allow_for_frames_of (self, duration_of (self, buffer));
  g_queue_push_tail (&self->held, g_steal_pointer (&buffer));
  self->n_frames++;
  return GST_FLOW_OK;
}

static GstFlowReturn
gst_cufft_temporal_generate_output (GstBaseTransform *trans, GstBuffer **output)
{
  GstCufftTemporal *self = GST_CUFFT_TEMPORAL (trans);

  *output = NULL;
  if (!trans->queued_buf)
    return GST_FLOW_OK;

  /* The base class makes a gap event of this, which must not overtake any frame. */
  if (gst_cufft_buffer_is_empty_gap (trans->queued_buf)) {
    const GstFlowReturn drained = end_clip (self);

    PARENT_CLASS->generate_output (trans, output);
    return drained;
  }

  const GstFlowReturn flow = take_frame (self, g_steal_pointer (&trans->queued_buf));
  return flow == GST_FLOW_OK && self->n_frames > self->delay ? push_oldest (self) : flow;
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

static gboolean
gst_cufft_temporal_sink_event (GstBaseTransform *trans, GstEvent *event)
{
  GstCufftTemporal *self = GST_CUFFT_TEMPORAL (trans);

  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP) {
    const gboolean forwarded = PARENT_CLASS->sink_event (trans, event);

    forget_clip (self);
    return forwarded;
  }

  if (ends_clip (trans, event)) {
    /* An event has no way to tell the source, and a short clip may have had no other push. */
    const GstFlowReturn flow = end_clip (self);

    if (flow == GST_FLOW_NOT_NEGOTIATED)
      GST_ELEMENT_FLOW_ERROR (self, flow);
  } else if (GST_EVENT_IS_SERIALIZED (event) && GST_EVENT_TYPE (event) != GST_EVENT_CAPS &&
      self->n_frames > 0) {
    g_queue_push_tail (&self->held, event);
    return TRUE;
  }
  return PARENT_CLASS->sink_event (trans, event);
}

static void
gst_cufft_temporal_class_init (GstCufftTemporalClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  gst_cufft_control_install (G_OBJECT_CLASS (klass), GST_CUFFT_HAS_SLICES, NULL);
  gst_element_class_set_static_metadata (element_class, "Temporal spectrum filter",
      "Filter/Effect/Video",
      "Applies a kernel of time x height x width to the spectra from cufftforward",
      GST_CUFFT_AUTHOR);
  gst_cufft_add_pad_templates (element_class, gst_cufft_caps_new_signals (GST_CUFFT_MEDIA_SPECTRUM),
      gst_cufft_caps_new_signals (GST_CUFFT_MEDIA_SPECTRUM));

  GST_CUFFT_ELEMENT_CLASS (klass)->prepare = gst_cufft_temporal_prepare;
  transform_class->stop = gst_cufft_temporal_stop;
  transform_class->set_caps = gst_cufft_temporal_set_caps;
  transform_class->query = gst_cufft_temporal_query;
  transform_class->sink_event = gst_cufft_temporal_sink_event;
  transform_class->generate_output = gst_cufft_temporal_generate_output;
}

static void
gst_cufft_temporal_init (GstCufftTemporal *self)
{
}
