/**
 * SECTION:element-cufftforward
 *
 * Uploads, unpacks, pads and transforms frames. It starts every chain, so the choices that hold for
 * the whole chain are made here. The padding is worked out from the kernels downstream.
 *
 * |[
 * gst-launch-1.0 videotestsrc ! cufftforward border-mode=reflect \
 *     ! cufftmodulate shape=disc radius=20 ! cufftinverse ! cufftcrop ! autovideosink
 * ]|
 */

#include "elements/base/gstcufftdevice.h"
#include "elements/base/gstcufftquery.h"
#include "elements/base/gstcufftstage.h"
#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftelements.h"

enum {
  PROP_FUSION = GST_CUFFT_DEVICE_N_PROPS,
  PROP_BORDER_MODE,
  PROP_BORDER_VALUE,
  PROP_PADDING,
  PROP_AXES,
  PROP_ALPHA_MODE,
  PROP_LINEAR_LIGHT,
  PROP_THRESHOLD,
};

/* Every default is zero. */
typedef struct {
  GstCufftFusion fusion;
  GcfBorder border_mode;
  gdouble border_value;
  GstCufftPadding padding;
  GcfAxes axes;
  GstCufftAlphaMode alpha_mode;
  gboolean linear_light;
  gdouble threshold;
} Settings;

G_DECLARE_FINAL_TYPE (GstCufftForward, gst_cufft_forward, GST, CUFFT_FORWARD, GstCufftStage)

struct _GstCufftForward {
  GstCufftStage parent;

  /* Under the object lock. */
  GstCufftDevice device;
  Settings settings;

  /* The streaming thread's. */
  GstCufftFrameInfo info;
  const gchar *last_warning;
};

G_DEFINE_TYPE (GstCufftForward, gst_cufft_forward, GST_TYPE_CUFFT_STAGE);
GST_ELEMENT_REGISTER_DEFINE_WITH_CODE (cufftforward, "cufftforward", GST_RANK_NONE,
    gst_cufft_forward_get_type (), gst_cufft_element_init ());

static void
gst_cufft_forward_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GstCufftForward *self = GST_CUFFT_FORWARD (object);
  Settings *settings = &self->settings;

  GST_OBJECT_LOCK (self);
  switch (id) {
    case PROP_FUSION:
      settings->fusion = g_value_get_enum (value);
      break;
    case PROP_BORDER_MODE:
      settings->border_mode = g_value_get_enum (value);
      break;
    case PROP_BORDER_VALUE:
      settings->border_value = g_value_get_double (value);
      break;
    case PROP_PADDING:
      settings->padding = g_value_get_enum (value);
      break;
    case PROP_AXES:
      settings->axes = g_value_get_enum (value);
      break;
    case PROP_ALPHA_MODE:
      settings->alpha_mode = g_value_get_enum (value);
      break;
    case PROP_LINEAR_LIGHT:
      settings->linear_light = g_value_get_boolean (value);
      break;
    case PROP_THRESHOLD:
      settings->threshold = g_value_get_double (value);
      break;
    default:
      if (!gst_cufft_device_set_property (&self->device, id, value))
        G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
  }
  GST_OBJECT_UNLOCK (self);
}

static void
gst_cufft_forward_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GstCufftForward *self = GST_CUFFT_FORWARD (object);
  const Settings *settings = &self->settings;

  GST_OBJECT_LOCK (self);
  switch (id) {
    case PROP_FUSION:
      g_value_set_enum (value, settings->fusion);
      break;
    case PROP_BORDER_MODE:
      g_value_set_enum (value, settings->border_mode);
      break;
    case PROP_BORDER_VALUE:
      g_value_set_double (value, settings->border_value);
      break;
    case PROP_PADDING:
      g_value_set_enum (value, settings->padding);
      break;
    case PROP_AXES:
      g_value_set_enum (value, settings->axes);
      break;
    case PROP_ALPHA_MODE:
      g_value_set_enum (value, settings->alpha_mode);
      break;
    case PROP_LINEAR_LIGHT:
      g_value_set_boolean (value, settings->linear_light);
      break;
    case PROP_THRESHOLD:
      g_value_set_double (value, settings->threshold);
      break;
    default:
      if (!gst_cufft_device_get_property (&self->device, id, value))
        G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
  }
  GST_OBJECT_UNLOCK (self);
}

static gboolean
gst_cufft_forward_start (GstBaseTransform *trans)
{
  GstCufftForward *self = GST_CUFFT_FORWARD (trans);

  self->last_warning = NULL;
  return gst_cufft_device_open (&self->device);
}

static gboolean
gst_cufft_forward_stop (GstBaseTransform *trans)
{
  gst_cufft_device_close (&GST_CUFFT_FORWARD (trans)->device);
  return TRUE;
}

static GstCaps *
gst_cufft_forward_transform_caps (
    GstBaseTransform *trans, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  const gchar *backend = gst_cufft_device_get_backend_name (&GST_CUFFT_FORWARD (trans)->device);

  if (direction == GST_PAD_SINK)
    return gst_cufft_caps_filter (
        gst_cufft_caps_frames_to_signals (caps, GST_CUFFT_MEDIA_SPECTRUM, backend), filter);

  g_autoptr (GstCaps) ours = gst_caps_copy (caps);
  if (backend)
    gst_caps_set_simple (ours, "backend", G_TYPE_STRING, backend, NULL);
  return gst_cufft_caps_filter (gst_cufft_caps_signals_to_frames (ours, TRUE), filter);
}

static gboolean
gst_cufft_forward_set_caps (GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  GstCufftForward *self = GST_CUFFT_FORWARD (trans);
  g_autoptr (GError) error = NULL;

  if (gst_cufft_frame_info_from_caps (&self->info, incaps, &error))
    return TRUE;
  gst_cufft_post_error (self, error);
  return FALSE;
}

static gboolean
gst_cufft_forward_query (GstBaseTransform *trans, GstPadDirection direction, GstQuery *query)
{
  return gst_cufft_device_answer_query (&GST_CUFFT_FORWARD (trans)->device, query) ||
      GST_BASE_TRANSFORM_CLASS (gst_cufft_forward_parent_class)->query (trans, direction, query);
}

static gboolean
gst_cufft_forward_propose_allocation (
    GstBaseTransform *trans, GstQuery *decide_query, GstQuery *query)
{
  return gst_cufft_device_propose_allocation (&GST_CUFFT_FORWARD (trans)->device, query);
}

static void
warn_of_unused_settings (GstCufftForward *self, const Settings *settings)
{
  const gchar *warning = NULL;

  if (settings->padding == GST_CUFFT_PADDING_NONE &&
      settings->border_mode != GCF_BORDER_REPLICATE && settings->border_mode != GCF_BORDER_WRAP)
    warning = "border-mode has no effect with padding=none, which always wraps.";
  else if (settings->border_value != 0 && settings->border_mode != GCF_BORDER_CONSTANT)
    warning = "border-value has no effect without border-mode=constant.";

  if (warning && warning != self->last_warning)
    GST_ELEMENT_WARNING (self, LIBRARY, SETTINGS, ("%s", warning), (NULL));
  self->last_warning = warning;
}

static GcfForwardParams
get_params (GstCufftForward *self)
{
  GST_OBJECT_LOCK (self);
  const Settings settings = self->settings;
  GST_OBJECT_UNLOCK (self);

  GstCufftReachQuery reach = { .frame_width = self->info.format.width, .axes = settings.axes };
  gst_cufft_reach_query_run (GST_BASE_TRANSFORM_SRC_PAD (self), &reach);
  warn_of_unused_settings (self, &settings);

  return (GcfForwardParams){
    .unpacking = {
      .border = settings.border_mode,
      .border_value = (gfloat) settings.border_value,
      .threshold = (gfloat) settings.threshold,
      .premultiply = settings.alpha_mode == GST_CUFFT_ALPHA_PREMULTIPLY,
      .linear_light = settings.linear_light,
    },
    .axes = settings.axes,
    .circular = settings.padding == GST_CUFFT_PADDING_NONE,
    .fuse = settings.fusion == GST_CUFFT_FUSION_AUTO,
    .reach = reach.furthest,
  };
}

static GcfSignal *
gst_cufft_forward_process (GstCufftStage *stage, GstBuffer **buffer, GError **error)
{
  GstCufftForward *self = GST_CUFFT_FORWARD (stage);
  g_autoptr (GstBuffer) input = *buffer;

  /* Deep, which leaves out the metas that would keep upstream's memory alive. */
  *buffer = gst_buffer_new ();
  gst_buffer_copy_into (*buffer, input, GST_BUFFER_COPY_METADATA | GST_BUFFER_COPY_DEEP, 0, -1);
  gst_cufft_sync_values (self, &GST_BASE_TRANSFORM (self)->segment, input);

  const GcfForwardParams params = get_params (self);
  if (params.unpacking.linear_light && !gst_cufft_frame_info_check_transfer (&self->info, error))
    return NULL;

  g_autoptr (GcfFrame) frame =
      gst_cufft_frame_import (self->device.engine, &self->info, input, error);
  return frame ? gcf_signal_forward (frame, &params, error) : NULL;
}

static void
install_properties (GObjectClass *klass)
{
  gst_cufft_device_install_properties (klass);
  g_object_class_install_property (klass, PROP_FUSION,
      g_param_spec_enum ("fusion", "Fusion",
          "Whether the stages may run as one; results are the same either way",
          gst_cufft_fusion_get_type (), GST_CUFFT_FUSION_AUTO, GST_CUFFT_PARAM_PLAYING));
  g_object_class_install_property (klass, PROP_BORDER_MODE,
      g_param_spec_enum ("border-mode", "Border mode", "How the frame is extended past its edges",
          gst_cufft_border_get_type (), GCF_BORDER_REPLICATE, GST_CUFFT_PARAM_PLAYING));
  g_object_class_install_property (klass, PROP_BORDER_VALUE,
      g_param_spec_double ("border-value", "Border value",
          "Grey level outside the frame for border-mode=constant (0 = black, 1 = white)", 0, 1, 0,
          GST_CUFFT_PARAM_CONTROLLABLE));
  g_object_class_install_property (klass, PROP_PADDING,
      g_param_spec_enum ("padding", "Padding",
          "Whether the frame is extended before it is transformed", gst_cufft_padding_get_type (),
          GST_CUFFT_PADDING_AUTO, GST_CUFFT_PARAM_PLAYING));
  g_object_class_install_property (klass, PROP_AXES,
      g_param_spec_enum ("axes", "Axes",
          "The axes to transform; kernels may not spread along another", gst_cufft_axes_get_type (),
          GCF_AXES_BOTH, GST_CUFFT_PARAM_READY));
  g_object_class_install_property (klass, PROP_ALPHA_MODE,
      g_param_spec_enum ("alpha-mode", "Alpha mode",
          "What becomes of the alpha of frames that have it", gst_cufft_alpha_mode_get_type (),
          GST_CUFFT_ALPHA_COPY, GST_CUFFT_PARAM_PLAYING));
  g_object_class_install_property (klass, PROP_LINEAR_LIGHT,
      g_param_spec_boolean ("linear-light", "Linear light",
          "Filter linear RGB, as a lens does, by the caps' matrix and transfer function", FALSE,
          GST_CUFFT_PARAM_PLAYING));
  g_object_class_install_property (klass, PROP_THRESHOLD,
      g_param_spec_double ("threshold", "Threshold",
          "Filter only the light above this level, for bloom (0 = black and off, 1 = white)", 0, 1,
          0, GST_CUFFT_PARAM_CONTROLLABLE));
}

static void
gst_cufft_forward_class_init (GstCufftForwardClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  object_class->set_property = gst_cufft_forward_set_property;
  object_class->get_property = gst_cufft_forward_get_property;
  install_properties (object_class);

  gst_element_class_set_static_metadata (element_class, "Forward FFT", "Filter/Converter/Video",
      "Pads frames and transforms them to spectra, on the GPU or the CPU", GST_CUFFT_AUTHOR);
  gst_cufft_add_pad_templates (element_class, gst_cufft_caps_new_frames (),
      gst_cufft_caps_new_signals (GST_CUFFT_MEDIA_SPECTRUM));

  transform_class->start = gst_cufft_forward_start;
  transform_class->stop = gst_cufft_forward_stop;
  transform_class->transform_caps = gst_cufft_forward_transform_caps;
  transform_class->set_caps = gst_cufft_forward_set_caps;
  transform_class->query = gst_cufft_forward_query;
  transform_class->propose_allocation = gst_cufft_forward_propose_allocation;
  GST_CUFFT_STAGE_CLASS (klass)->process = gst_cufft_forward_process;
}

static void
gst_cufft_forward_init (GstCufftForward *self)
{
  gst_cufft_device_init (&self->device, GST_ELEMENT (self));

  /* Late frames are dropped here, before any work is spent on them. */
  gst_base_transform_set_qos_enabled (GST_BASE_TRANSFORM (self), TRUE);
}
