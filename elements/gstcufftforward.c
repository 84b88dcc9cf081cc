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

#include "elements/base/gstcufftoutput.h"
#include "elements/base/gstcufftquery.h"
#include "elements/base/gstcufftstage.h"
#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftdebug.h"
#include "elements/common/gstcufftpads.h"

G_DECLARE_FINAL_TYPE (GstCufftForward, gst_cufft_forward, GST, CUFFT_FORWARD, GstCufftStage)

struct _GstCufftForward {
  GstCufftStage parent;

  /* The streaming thread's. */
  GcfAxes axes;
  const gchar *last_warning;
};

G_DEFINE_TYPE (GstCufftForward, gst_cufft_forward, GST_TYPE_CUFFT_STAGE);

static gboolean
gst_cufft_forward_start (GstBaseTransform *trans)
{
  GstCufftForward *self = GST_CUFFT_FORWARD (trans);
  g_autoptr (GstCufftSettings) settings =
      gst_cufft_control_get_settings (GST_CUFFT_ELEMENT (self)->control);

  self->axes = settings->axes;
  self->last_warning = NULL;
  return GST_BASE_TRANSFORM_CLASS (gst_cufft_forward_parent_class)->start (trans);
}

static GstCaps *
gst_cufft_forward_transform_caps (
    GstBaseTransform *trans, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  const gchar *backend = gst_cufft_device_get_backend_name (
      &GST_CUFFT_ELEMENT (trans)->device, GST_CUFFT_ELEMENT (trans)->control);

  if (direction == GST_PAD_SINK)
    return gst_cufft_caps_filter (
        gst_cufft_caps_frames_to_signals (caps, GST_CUFFT_MEDIA_SPECTRUM, backend), filter);

  g_autoptr (GstCaps) ours = gst_caps_copy (caps);
  if (backend)
    gst_caps_set_simple (ours, "backend", G_TYPE_STRING, backend, NULL);
  return gst_cufft_caps_filter (gst_cufft_caps_signals_to_frames (ours, TRUE), filter);
}

static gboolean
gst_cufft_forward_propose_allocation (
    GstBaseTransform *trans, GstQuery *decide_query, GstQuery *query)
{
  const GstCufftSiblings *siblings = GST_CUFFT_ELEMENT (trans)->siblings;
  GstCufftDevice *device = &GST_CUFFT_ELEMENT (trans)->device;

  if (!siblings)
    return gst_cufft_device_propose_allocation (device, query, NULL);

  /* The crop stops before we do, but not while we hold its stream lock. */
  GstCufftOutput *crop = GST_CUFFT_OUTPUT (siblings->members[GST_CUFFT_STAGE_CROP]);
  GstPad *pad = GST_BASE_TRANSFORM_SINK_PAD (crop);

  GST_PAD_STREAM_LOCK (pad);
  const gboolean answered = !gst_cufft_query_is_late (query, pad) &&
      gst_cufft_device_propose_allocation (
          device, query, gst_cufft_output_get_outlet (crop)->offered_stream);
  GST_PAD_STREAM_UNLOCK (pad);
  return answered;
}

static void
warn_of_unused_settings (
    GstCufftForward *self, const GstCufftSettings *settings, const GcfFormat *format)
{
  const gchar *warning = NULL;

  if (settings->padding == GST_CUFFT_PADDING_NONE &&
      settings->border_mode != GCF_BORDER_REPLICATE && settings->border_mode != GCF_BORDER_WRAP)
    warning = "border-mode has no effect with padding=none, which always wraps.";
  else if (settings->border_value != 0 &&
      gst_cufft_settings_get_unpacking (settings, format).border != GCF_BORDER_CONSTANT)
    warning = "border-value has no effect without border-mode=constant.";
  else if (settings->alpha_mode == GST_CUFFT_ALPHA_GLOW && format->extra != GCF_EXTRA_ALPHA)
    warning = "alpha-mode=glow has no effect on frames without alpha. Use a format such as RGBA.";

  if (warning && warning != self->last_warning)
    GST_ELEMENT_WARNING (self, LIBRARY, SETTINGS, ("%s", warning), (NULL));
  self->last_warning = warning;
}

static GcfReach
find_reach (GstCufftForward *self, const GstCufftChoice *choice, gint frame_width)
{
  GstCufftReachQuery reach = { .frame_width = frame_width, .axes = choice->settings->axes };

  if (GST_CUFFT_ELEMENT (self)->siblings)
    gcf_reach_add (&reach.furthest, gcf_kernel_get_taps (choice->kernel));
  else
    gst_cufft_reach_query_run (GST_BASE_TRANSFORM_SRC_PAD (self), &reach);
  return reach.furthest;
}

/* Whether a pad between a bin's stages has a probe, which might map the buffer, or an event that
 * the next buffer has to carry through. GstPad has no function that tells of probes. */
static gboolean
needs_every_stage (const GstCufftSiblings *siblings)
{
  for (gint i = GST_CUFFT_STAGE_FORWARD; i < GST_CUFFT_STAGE_CROP; i++) {
    GstPad *src = GST_BASE_TRANSFORM_SRC_PAD (siblings->members[i]);
    GstPad *sink = GST_BASE_TRANSFORM_SINK_PAD (siblings->members[i + 1]);

    if (g_atomic_int_get (&src->num_probes) > 0 || g_atomic_int_get (&sink->num_probes) > 0 ||
        GST_PAD_HAS_PENDING_EVENTS (src))
      return TRUE;
  }
  return FALSE;
}

/* In a cufftconvolve: whether @input can skip all the stages' work. */
static gboolean
decide_for_siblings (GstCufftForward *self, GstCufftSiblings *siblings,
    const GstCufftPicture *picture, GstBuffer *input)
{
  siblings->bypasses = !needs_every_stage (siblings);
  siblings->passing = siblings->bypasses &&
      gst_cufft_settings_change_nothing (
          siblings->choice->settings, siblings->choice->kernel, &picture->format) &&
      gst_cufft_output_admit_unfiltered (GST_CUFFT_OUTPUT (siblings->members[GST_CUFFT_STAGE_CROP]),
          GST_CUFFT_ELEMENT (self)->device.engine, picture, input);
  return siblings->passing;
}

static GcfSignal *
gst_cufft_forward_process (GstCufftStage *stage, GstBuffer **buffer, GError **error)
{
  GstCufftForward *self = GST_CUFFT_FORWARD (stage);
  GstCufftElement *element = GST_CUFFT_ELEMENT (stage);
  GstCufftPicture picture;

  if (!gst_cufft_picture_find (&picture, &element->info, *buffer, error))
    return NULL;

  const GstCufftChoice *choice =
      gst_cufft_element_choose (element, *buffer, picture.format.width, self->axes, error);
  if (!choice)
    return NULL;

  const GstCufftSettings *settings = choice->settings;
  self->axes = settings->axes;
  warn_of_unused_settings (self, settings, &picture.format);
  if ((element->siblings && decide_for_siblings (self, element->siblings, &picture, *buffer)) ||
      (settings->linear_light && !gst_cufft_frame_info_check_transfer (&element->info, error)))
    return NULL;

  g_autoptr (GstBuffer) input = *buffer;
  *buffer = gst_buffer_new ();
  gst_cufft_buffer_copy_metadata (*buffer, input);
  gst_cufft_picture_mark (&picture, *buffer);

  const GcfForwardParams params = {
    .unpacking = gst_cufft_settings_get_unpacking (settings, &picture.format),
    .axes = settings->axes,
    .circular = settings->padding == GST_CUFFT_PADDING_NONE,
    .fuse = settings->fusion == GST_CUFFT_FUSION_AUTO,
    .reach = find_reach (self, choice, picture.format.width),
  };
  g_autoptr (GcfFrame) frame =
      gst_cufft_frame_import (element->device.engine, &picture, input, error);
  GcfSignal *signal = frame ? gcf_signal_forward (frame, &params, error) : NULL;

  if (!signal || !element->siblings || !element->siblings->bypasses)
    return signal;
  signal = gcf_signal_modulate (signal, choice->kernel, error);
  return signal ? gcf_signal_inverse (signal, error) : NULL;
}

static void
gst_cufft_forward_class_init (GstCufftForwardClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  gst_cufft_control_install (G_OBJECT_CLASS (klass), GST_CUFFT_FORWARD_SETS, NULL);
  gst_element_class_set_static_metadata (element_class, "Forward FFT", "Filter/Converter/Video",
      "Pads frames and transforms them to spectra, on the GPU or the CPU", GST_CUFFT_AUTHOR);
  gst_cufft_add_pad_templates (element_class, gst_cufft_caps_new_frames (),
      gst_cufft_caps_new_signals (GST_CUFFT_MEDIA_SPECTRUM));

  transform_class->start = gst_cufft_forward_start;
  transform_class->transform_caps = gst_cufft_forward_transform_caps;
  transform_class->propose_allocation = gst_cufft_forward_propose_allocation;
  GST_CUFFT_STAGE_CLASS (klass)->process = gst_cufft_forward_process;
}

static void
gst_cufft_forward_init (GstCufftForward *self)
{
}
