#include "elements/base/gstcufftoutput.h"

#include "elements/base/gstcufftquery.h"
#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftdebug.h"
#include "elements/common/gstcufftpads.h"
#include "elements/memory/gstcufftmemory.h"
#include "lib/error.h"

/* All the streaming thread's. */
typedef struct {
  GstCufftOutlet outlet;
  GstCufftWork work;
} GstCufftOutputPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (GstCufftOutput, gst_cufft_output, GST_TYPE_CUFFT_ELEMENT);

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_cufft_output_parent_class)

static GstCufftOutputPrivate *
private_of (gpointer self)
{
  return gst_cufft_output_get_instance_private (self);
}

static GstCufftStats *
stats_of (gpointer self)
{
  return gst_cufft_control_get_stats (GST_CUFFT_ELEMENT (self)->control);
}

GstCufftOutlet *
gst_cufft_output_get_outlet (GstCufftOutput *self)
{
  return &private_of (self)->outlet;
}

static gboolean
gst_cufft_output_stop (GstBaseTransform *trans)
{
  gst_cufft_stats_stop (stats_of (trans));
  gst_cufft_outlet_clear (&private_of (trans)->outlet);
  return PARENT_CLASS->stop (trans);
}

static gboolean
gst_cufft_output_set_caps (GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  const GstCufftDevice *device = &GST_CUFFT_ELEMENT (trans)->device;
  const gboolean cuda_backend = device->engine ? gst_cufft_device_is_cuda (device)
                                               : gst_cufft_caps_have_cuda_backend (incaps);
  g_autoptr (GError) error = NULL;

  if (!PARENT_CLASS->set_caps (trans, incaps, outcaps))
    return FALSE;
  if (gst_cufft_outlet_set_caps (&private_of (trans)->outlet, outcaps, cuda_backend, &error))
    return TRUE;
  gst_cufft_post_error (trans, error);
  return FALSE;
}

static gboolean
gst_cufft_output_decide_allocation (GstBaseTransform *trans, GstQuery *query)
{
  GstCufftOutlet *outlet = &private_of (trans)->outlet;

  gst_cufft_outlet_decide_allocation (outlet, query);
  return outlet->cuda_backend || PARENT_CLASS->decide_allocation (trans, query);
}

/* A chain ends here: kernels further on belong to another, with padding of its own. */
static gboolean
gst_cufft_output_query (GstBaseTransform *trans, GstPadDirection direction, GstQuery *query)
{
  return !gst_cufft_reach_query_parse (query) && PARENT_CLASS->query (trans, direction, query);
}

/* Announces the stream's totals, which gst-launch-1.0 -v then prints. */
static gboolean
gst_cufft_output_sink_event (GstBaseTransform *trans, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS &&
      g_object_class_find_property (G_OBJECT_GET_CLASS (trans), "stats"))
    g_object_notify (G_OBJECT (trans), "stats");
  return PARENT_CLASS->sink_event (trans, event);
}

static gboolean
gst_cufft_output_transform_size (GstBaseTransform *trans, GstPadDirection direction, GstCaps *caps,
    gsize size, GstCaps *othercaps, gsize *othersize)
{
  *othersize = private_of (trans)->outlet.info.size;
  return direction == GST_PAD_SINK;
}

static gboolean
gst_cufft_output_transform_meta (
    GstBaseTransform *trans, GstBuffer *output, GstMeta *meta, GstBuffer *input)
{
  return GST_CUFFT_OUTPUT_GET_CLASS (trans)->keeps_metas ||
      PARENT_CLASS->transform_meta (trans, output, meta, input);
}

static gboolean
gst_cufft_output_take_signal (GstCufftOutput *self, GstCufftWork *work, GError **error)
{
  const gboolean padded = GST_CUFFT_OUTPUT_GET_CLASS (self)->takes_padded;
  const GcfFormat *promised = &work->picture.format;

  work->signal = gst_cufft_buffer_get_signal (work->input, padded, error);
  if (!work->signal ||
      !gst_cufft_picture_find (&work->picture, &private_of (self)->outlet.info, work->input, error))
    return FALSE;

  /* The target is sized by the caps, so a signal that differs from them would overrun it. */
  const GcfFormat *format = &gcf_signal_get_layout (work->signal)->format;
  if (format->width != promised->width || format->height != promised->height ||
      (padded &&
          (memcmp (format->row_bytes, promised->row_bytes, sizeof format->row_bytes) != 0 ||
              memcmp (format->rows, promised->rows, sizeof format->rows) != 0))) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_FRAME,
        "This buffer stands for a %dx%d frame that is not the %dx%d one of its caps. Change sizes "
        "and formats before cufftforward or after cufftcrop.",
        format->width, format->height, promised->width, promised->height);
    return FALSE;
  }
  work->engine = gcf_signal_get_engine (work->signal);
  work->choice = gst_cufft_element_choose (
      GST_CUFFT_ELEMENT (self), work->input, format->width, GCF_AXES_BOTH, error);
  return work->choice != NULL;
}

static gboolean
can_reuse_input (GstCufftOutlet *outlet, const GstCufftWork *work)
{
  return work->change != GST_CUFFT_CHANGE_ALL &&
      gst_cufft_outlet_can_pass (outlet, work->engine, &work->picture, work->input) &&
      (work->change == GST_CUFFT_CHANGE_NOTHING ||
          gst_cufft_buffer_can_be_edited (work->input, work->engine));
}

static GstFlowReturn
gst_cufft_output_prepare_output_buffer (
    GstBaseTransform *trans, GstBuffer *input, GstBuffer **output)
{
  GstCufftOutputPrivate *priv = private_of (trans);
  GstCufftWork *work = &priv->work;
  g_autoptr (GError) error = NULL;

  work->input = input;
  if (!GST_CUFFT_OUTPUT_GET_CLASS (trans)->take (GST_CUFFT_OUTPUT (trans), work, &error))
    return gst_cufft_post_error (trans, error);
  gst_cufft_stats_note_frame (
      stats_of (trans), work->engine, work->change == GST_CUFFT_CHANGE_NOTHING);
  if (can_reuse_input (&priv->outlet, work)) {
    *output = input;
    return GST_FLOW_OK;
  }
  if (!priv->outlet.cuda_backend || gst_base_transform_is_in_place (trans))
    return PARENT_CLASS->prepare_output_buffer (trans, input, output);

  *output = gst_cufft_outlet_new_buffer (&priv->outlet, work->engine, &work->picture.box, &error);
  if (!*output)
    return gst_cufft_post_error (trans, error);
  GST_BASE_TRANSFORM_GET_CLASS (trans)->copy_metadata (trans, input, *output);
  return GST_FLOW_OK;
}

static GstFlowReturn
gst_cufft_output_transform_ip (GstBaseTransform *trans, GstBuffer *buffer)
{
  GstCufftWork *work = &private_of (trans)->work;
  g_autoptr (GError) error = NULL;

  work->input = work->output = buffer;
  if (GST_CUFFT_OUTPUT_GET_CLASS (trans)->edit (GST_CUFFT_OUTPUT (trans), work, &error))
    return GST_FLOW_OK;
  return gst_cufft_post_error (trans, error);
}

static GstFlowReturn
gst_cufft_output_transform (GstBaseTransform *trans, GstBuffer *input, GstBuffer *output)
{
  GstCufftOutputPrivate *priv = private_of (trans);
  GstCufftWork *work = &priv->work;
  g_auto (GstCufftMapping) mapping = { 0 };
  g_autoptr (GError) error = NULL;
  GcfTarget target;

  if (output == input)
    return work->change == GST_CUFFT_CHANGE_NOTHING ? GST_FLOW_OK
                                                    : gst_cufft_output_transform_ip (trans, output);
  work->output = output;
  if (gst_cufft_outlet_open (
          &priv->outlet, work->engine, output, &work->picture.box, &mapping, &target, &error) &&
      GST_CUFFT_OUTPUT_GET_CLASS (trans)->draw (GST_CUFFT_OUTPUT (trans), work, &target, &error))
    return GST_FLOW_OK;
  return gst_cufft_post_error (trans, error);
}

gboolean
gst_cufft_output_admit_unfiltered (
    GstCufftOutput *self, GcfEngine *engine, const GstCufftPicture *picture, GstBuffer *buffer)
{
  GstBaseTransform *trans = GST_BASE_TRANSFORM (self);
  gboolean admitted;

  GST_PAD_STREAM_LOCK (trans->sinkpad);
  admitted = !GST_PAD_IS_FLUSHING (trans->sinkpad) && gst_base_transform_reconfigure (trans) &&
      gst_cufft_outlet_can_pass (&private_of (self)->outlet, engine, picture, buffer);
  if (admitted)
    gst_cufft_stats_note_frame (stats_of (self), engine, TRUE);
  GST_PAD_STREAM_UNLOCK (trans->sinkpad);
  return admitted;
}

static gboolean
is_passing (GstBaseTransform *trans)
{
  const GstCufftSiblings *siblings = GST_CUFFT_ELEMENT (trans)->siblings;

  return siblings && siblings->passing;
}

/* A frame that was admitted suits the present caps, so any new ones wait for the next. */
static GstFlowReturn
gst_cufft_output_submit_input_buffer (GstBaseTransform *trans, gboolean discont, GstBuffer *input)
{
  if (!is_passing (trans))
    return PARENT_CLASS->submit_input_buffer (trans, discont, input);
  trans->queued_buf = input;
  return GST_FLOW_OK;
}

static GstFlowReturn
gst_cufft_output_generate_output (GstBaseTransform *trans, GstBuffer **output)
{
  GstCufftElement *element = GST_CUFFT_ELEMENT (trans);

  if (!trans->queued_buf || is_passing (trans) ||
      gst_cufft_buffer_is_empty_gap (trans->queued_buf)) {
    *output = g_steal_pointer (&trans->queued_buf);
    return GST_FLOW_OK;
  }

  gst_cufft_control_enter (element->control);
  const GstFlowReturn flow = PARENT_CLASS->generate_output (trans, output);
  g_clear_pointer (&private_of (trans)->work.signal, gcf_signal_unref);
  gst_cufft_control_leave (element->control);
  return flow;
}

static void
gst_cufft_output_class_init (GstCufftOutputClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  transform_class->stop = gst_cufft_output_stop;
  transform_class->set_caps = gst_cufft_output_set_caps;
  transform_class->query = gst_cufft_output_query;
  transform_class->sink_event = gst_cufft_output_sink_event;
  transform_class->decide_allocation = gst_cufft_output_decide_allocation;
  transform_class->transform_size = gst_cufft_output_transform_size;
  transform_class->transform_meta = gst_cufft_output_transform_meta;
  transform_class->submit_input_buffer = gst_cufft_output_submit_input_buffer;
  transform_class->generate_output = gst_cufft_output_generate_output;
  transform_class->prepare_output_buffer = gst_cufft_output_prepare_output_buffer;
  transform_class->transform = gst_cufft_output_transform;
  transform_class->transform_ip = gst_cufft_output_transform_ip;
  klass->take = gst_cufft_output_take_signal;
  gst_type_mark_as_plugin_api (GST_TYPE_CUFFT_OUTPUT, 0);
}

static void
gst_cufft_output_init (GstCufftOutput *self)
{
  gst_base_transform_set_gap_aware (GST_BASE_TRANSFORM (self), TRUE);
}
