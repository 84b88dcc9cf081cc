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

G_DECLARE_FINAL_TYPE (GstCufftTemporal, gst_cufft_temporal, GST, CUFFT_TEMPORAL, GstCufftStage)

struct _GstCufftTemporal {
  GstCufftStage parent;

  /* Under the object lock. */
  GcfTaps *slice; /* any one, for its reach; set while started */

  /* The streaming thread's, once it and the delay's length are prepared. */
  GcfHistory *history;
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
  element->delay.length = anchor_t;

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

static void
forget_clip (GstBaseTransform *trans)
{
  gcf_history_clear (GST_CUFFT_TEMPORAL (trans)->history);
}

static gboolean
gst_cufft_temporal_stop (GstBaseTransform *trans)
{
  GstCufftTemporal *self = GST_CUFFT_TEMPORAL (trans);

  PARENT_CLASS->stop (trans);
  g_clear_pointer (&self->history, gcf_history_free);
  GST_OBJECT_LOCK (self);
  g_clear_pointer (&self->slice, gcf_taps_unref);
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

static gboolean
gst_cufft_temporal_set_caps (GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  if (wait_for_kernel (GST_CUFFT_TEMPORAL (trans), NULL))
    gst_cufft_delay_set_caps (&GST_CUFFT_ELEMENT (trans)->delay, incaps);
  return TRUE;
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
  return PARENT_CLASS->query (trans, direction, query);
}

static GstFlowReturn
finish_frame (GstBaseTransform *trans, GstBuffer **buffer)
{
  GstCufftControl *control = GST_CUFFT_ELEMENT (trans)->control;
  g_autoptr (GError) error = NULL;

  gst_cufft_control_enter (control);
  GcfSignal *sum = gcf_history_pull (GST_CUFFT_TEMPORAL (trans)->history, &error);
  gst_cufft_control_leave (control);
  if (!sum)
    return gst_cufft_post_error (trans, error);
  gst_cufft_stage_fill_buffer (GST_CUFFT_STAGE (trans), *buffer, sum);
  return GST_FLOW_OK;
}

static GstFlowReturn
take_frame (GstBaseTransform *trans, GstBuffer *input)
{
  GstCufftTemporal *self = GST_CUFFT_TEMPORAL (trans);
  GstCufftDelay *delay = &GST_CUFFT_ELEMENT (trans)->delay;
  g_autoptr (GstBuffer) buffer = input;
  g_autoptr (GError) error = NULL;
  g_autoptr (GcfSignal) spectrum = gst_cufft_stage_take_spectrum (&buffer, &error);

  if (!spectrum || !wait_for_kernel (self, &error))
    return gst_cufft_delay_fail (delay, error);

  const GstFlowReturn flow = gcf_history_accepts (self->history, spectrum)
      ? GST_FLOW_OK
      : gst_cufft_delay_end_clip (delay);
  if (flow != GST_FLOW_OK)
    return flow;
  if (!gcf_history_push (self->history, spectrum, &error))
    return gst_cufft_delay_fail (delay, error);
  return gst_cufft_delay_hold (delay, g_steal_pointer (&buffer));
}

static GstFlowReturn
gst_cufft_temporal_generate_output (GstBaseTransform *trans, GstBuffer **output)
{
  return gst_cufft_delay_generate_output (
      &GST_CUFFT_ELEMENT (trans)->delay, PARENT_CLASS, take_frame, output);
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
  transform_class->generate_output = gst_cufft_temporal_generate_output;
}

static void
gst_cufft_temporal_init (GstCufftTemporal *self)
{
  GST_CUFFT_ELEMENT (self)->delay.finish = finish_frame;
  GST_CUFFT_ELEMENT (self)->delay.forget = forget_clip;
}
