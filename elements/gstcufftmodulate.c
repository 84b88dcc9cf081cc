/**
 * SECTION:element-cufftmodulate
 *
 * Multiplies spectra by a kernel's spectrum, which convolves their frames with it. Several in a row
 * act as the composed kernel. Every property may change while playing.
 *
 * |[
 * gst-launch-1.0 videotestsrc ! cufftforward ! cufftmodulate kernel-taps="1 2 1; 2 4 2; 1 2 1" \
 *     ! cufftinverse ! cufftcrop ! autovideosink
 * ]|
 */

#include "elements/base/gstcufftquery.h"
#include "elements/base/gstcufftstage.h"
#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftpads.h"

G_DECLARE_FINAL_TYPE (GstCufftModulate, gst_cufft_modulate, GST, CUFFT_MODULATE, GstCufftStage)

struct _GstCufftModulate {
  GstCufftStage parent;
};

G_DEFINE_TYPE (GstCufftModulate, gst_cufft_modulate, GST_TYPE_CUFFT_STAGE);

static gboolean
gst_cufft_modulate_query (GstBaseTransform *trans, GstPadDirection direction, GstQuery *query)
{
  const GstCufftReachQuery *reach = gst_cufft_reach_query_parse (query);

  if (!reach)
    return GST_BASE_TRANSFORM_CLASS (gst_cufft_modulate_parent_class)
        ->query (trans, direction, query);

  /* Any error is reported when the frame arrives. */
  GcfTaps size;
  const gboolean known = gst_cufft_control_measure_kernel (
      GST_CUFFT_ELEMENT (trans)->control, reach->frame_width, reach->axes, &size);
  gst_cufft_reach_query_pass (query, known ? &size : NULL, trans->srcpad);
  return FALSE;
}

static GcfSignal *
gst_cufft_modulate_process (GstCufftStage *stage, GstBuffer **buffer, GError **error)
{
  g_autoptr (GcfSignal) spectrum = gst_cufft_stage_take_spectrum (buffer, error);

  if (!spectrum)
    return NULL;

  const GstCufftChoice *choice = gst_cufft_element_choose (GST_CUFFT_ELEMENT (stage), *buffer,
      gcf_signal_get_layout (spectrum)->format.width, gcf_signal_get_geometry (spectrum)->axes,
      error);
  return choice ? gcf_signal_modulate (g_steal_pointer (&spectrum), choice->kernel, error) : NULL;
}

static void
gst_cufft_modulate_class_init (GstCufftModulateClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);

  gst_cufft_control_install (G_OBJECT_CLASS (klass), GST_CUFFT_MODULATE_SETS, NULL);
  gst_element_class_set_static_metadata (element_class, "Spectrum filter", "Filter/Effect/Video",
      "Applies a kernel of any size to the spectra from cufftforward", GST_CUFFT_AUTHOR);
  gst_cufft_add_pad_templates (element_class, gst_cufft_caps_new_signals (GST_CUFFT_MEDIA_SPECTRUM),
      gst_cufft_caps_new_signals (GST_CUFFT_MEDIA_SPECTRUM));

  GST_BASE_TRANSFORM_CLASS (klass)->query = gst_cufft_modulate_query;
  GST_CUFFT_STAGE_CLASS (klass)->process = gst_cufft_modulate_process;
}

static void
gst_cufft_modulate_init (GstCufftModulate *self)
{
}
