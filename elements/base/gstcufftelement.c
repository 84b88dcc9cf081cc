#include "elements/base/gstcufftelement.h"

#include "elements/common/gstcufftdebug.h"
#include "elements/common/gstcufftpads.h"

G_DEFINE_ABSTRACT_TYPE (GstCufftElement, gst_cufft_element, GST_TYPE_BASE_TRANSFORM);

static GstCufftElementClass *
class_of (gpointer self)
{
  return GST_CUFFT_ELEMENT_CLASS (G_OBJECT_GET_CLASS (self));
}

static gboolean
has (gpointer self, GstCufftSets set)
{
  return (gst_cufft_get_sets (self) & set) != 0;
}

static gboolean
leads (const GstCufftElement *self)
{
  return !self->siblings ||
      self->siblings->members[GST_CUFFT_STAGE_FORWARD] == GST_OBJECT_CAST (self);
}

const GstCufftChoice *
gst_cufft_element_choose (
    GstCufftElement *self, GstBuffer *buffer, gint frame_width, GcfAxes axes, GError **error)
{
  GstCufftSiblings *siblings = self->siblings;
  GstObject *alone = GST_OBJECT_CAST (self);

  /* A probe may have slipped in a buffer that the forward never saw. */
  if (!leads (self) && siblings->choice)
    return siblings->choice;

  gst_cufft_control_sync (self->control, siblings ? siblings->members : &alone,
      siblings ? G_N_ELEMENTS (siblings->members) : 1, &self->parent.segment, buffer);

  const GstCufftChoice *choice = gst_cufft_control_choose (self->control, frame_width, axes, error);
  if (siblings)
    siblings->choice = choice;
  return choice;
}

static gboolean
gst_cufft_element_stop (GstBaseTransform *trans)
{
  GstCufftElement *self = GST_CUFFT_ELEMENT (trans);

  gst_cufft_control_stop (self->control);
  gst_cufft_delay_stop (&self->delay);
  gst_cufft_device_close (&self->device);
  if (leads (self)) {
    gst_cufft_control_forget_choice (self->control);
    if (self->siblings)
      self->siblings->choice = NULL;
  }
  return TRUE;
}

/* Loads what it can before any frame is known, so that bad settings stop the pipeline at once. */
static gboolean
gst_cufft_element_start (GstBaseTransform *trans)
{
  GstCufftElement *self = GST_CUFFT_ELEMENT (trans);
  const GstCufftElementClass *klass = class_of (self);
  g_autoptr (GError) error = NULL;

  gst_cufft_control_start (self->control);
  if ((klass->prepare || has (self, GST_CUFFT_HAS_KERNEL)) &&
      !gst_cufft_control_prepare (self->control, (GstCufftTaskFunc) klass->prepare, self, &error))
    gst_cufft_post_error (self, error);
  else if (!has (self, GST_CUFFT_HAS_DEVICE) ||
      gst_cufft_device_open (&self->device, self->control))
    return TRUE;
  GST_BASE_TRANSFORM_GET_CLASS (trans)->stop (trans);
  return FALSE;
}

static gboolean
gst_cufft_element_set_caps (GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  g_autoptr (GError) error = NULL;

  if (!has (trans, GST_CUFFT_HAS_DEVICE) ||
      gst_cufft_frame_info_from_caps (&GST_CUFFT_ELEMENT (trans)->info, incaps, &error))
    return TRUE;
  gst_cufft_post_error (trans, error);
  return FALSE;
}

static GstStateChangeReturn
gst_cufft_element_change_state (GstElement *element, GstStateChange transition)
{
  /* Deactivating the pads waits for the frame in hand. */
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    gst_cufft_control_interrupt (GST_CUFFT_ELEMENT (element)->control);
  return GST_ELEMENT_CLASS (gst_cufft_element_parent_class)->change_state (element, transition);
}

static gboolean
gst_cufft_element_sink_event (GstBaseTransform *trans, GstEvent *event)
{
  gst_cufft_control_see_event (GST_CUFFT_ELEMENT (trans)->control, event);
  return GST_BASE_TRANSFORM_CLASS (gst_cufft_element_parent_class)->sink_event (trans, event);
}

static gboolean
gst_cufft_element_query (GstBaseTransform *trans, GstPadDirection direction, GstQuery *query)
{
  GstCufftElement *self = GST_CUFFT_ELEMENT (trans);

  if (gst_cufft_device_answer_query (&self->device, query))
    return TRUE;
  if (gst_cufft_query_is_late (query, trans->sinkpad) ||
      !GST_BASE_TRANSFORM_CLASS (gst_cufft_element_parent_class)->query (trans, direction, query))
    return FALSE;
  if (GST_QUERY_TYPE (query) == GST_QUERY_LATENCY && direction == GST_PAD_SRC)
    gst_cufft_delay_add_latency (&self->delay, query);
  return TRUE;
}

/* Signals have memory of their own, so there is nothing to propose unless frames come in. */
static gboolean
gst_cufft_element_propose_allocation (
    GstBaseTransform *trans, GstQuery *decide_query, GstQuery *query)
{
  return TRUE;
}

/* Caps cannot be passed on once a flush or a stop has reached the source pad. A plain event
 * function could only refuse them, which upstream would report as a failure to negotiate. */
static GstFlowReturn
take_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  GstBaseTransform *trans = GST_BASE_TRANSFORM (parent);
  const gboolean is_caps = GST_EVENT_TYPE (event) == GST_EVENT_CAPS;

  if (gst_cufft_delay_sink_event (&GST_CUFFT_ELEMENT (trans)->delay, event))
    return GST_FLOW_OK;
  if (GST_PAD_IS_FLUSHING (trans->srcpad))
    return GST_FLOW_FLUSHING;
  return is_caps ? GST_FLOW_NOT_NEGOTIATED : GST_FLOW_ERROR;
}

static void
gst_cufft_element_constructed (GObject *object)
{
  GstCufftElement *self = GST_CUFFT_ELEMENT (object);

  self->control = gst_cufft_control_new (GST_ELEMENT (self));
  gst_cufft_control_get_stats (self->control)->own = class_of (self)->stats_fields;
  if (has (self, GST_CUFFT_HAS_KERNEL))
    gst_cufft_control_add_kernel (self->control, GST_ELEMENT (self), NULL);
  G_OBJECT_CLASS (gst_cufft_element_parent_class)->constructed (object);
}

static void
gst_cufft_element_class_init (GstCufftElementClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = gst_cufft_element_constructed;
  GST_ELEMENT_CLASS (klass)->change_state = gst_cufft_element_change_state;
  transform_class->start = gst_cufft_element_start;
  transform_class->stop = gst_cufft_element_stop;
  transform_class->set_caps = gst_cufft_element_set_caps;
  transform_class->query = gst_cufft_element_query;
  transform_class->propose_allocation = gst_cufft_element_propose_allocation;
  transform_class->sink_event = gst_cufft_element_sink_event;
  gst_type_mark_as_plugin_api (GST_TYPE_CUFFT_ELEMENT, 0);
}

static void
gst_cufft_element_init (GstCufftElement *self)
{
  self->device.element = GST_ELEMENT (self);
  self->delay.element = GST_BASE_TRANSFORM (self);
  gst_pad_set_event_full_function (GST_BASE_TRANSFORM_SINK_PAD (self), take_event);
}
