/**
 * SECTION:element-cufftinverse
 *
 * Transforms a spectrum back, scaled so that a round trip is the identity. The result is still
 * padded: cufftcrop makes a frame of it.
 *
 * |[
 * gst-launch-1.0 videotestsrc ! cufftforward ! cufftinverse ! cufftcrop ! autovideosink
 * ]|
 */

#include "elements/base/gstcufftstage.h"
#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftpads.h"

G_DECLARE_FINAL_TYPE (GstCufftInverse, gst_cufft_inverse, GST, CUFFT_INVERSE, GstCufftStage)

struct _GstCufftInverse {
  GstCufftStage parent;
};

G_DEFINE_TYPE (GstCufftInverse, gst_cufft_inverse, GST_TYPE_CUFFT_STAGE);

static GcfSignal *
gst_cufft_inverse_process (GstCufftStage *stage, GstBuffer **buffer, GError **error)
{
  GcfSignal *spectrum = gst_cufft_stage_take_spectrum (buffer, error);

  return spectrum ? gcf_signal_inverse (spectrum, error) : NULL;
}

static void
gst_cufft_inverse_class_init (GstCufftInverseClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);

  gst_element_class_set_static_metadata (element_class, "Inverse FFT", "Filter/Converter/Video",
      "Transforms a spectrum back to a padded frame, for cufftcrop", GST_CUFFT_AUTHOR);
  gst_cufft_add_pad_templates (element_class, gst_cufft_caps_new_signals (GST_CUFFT_MEDIA_SPECTRUM),
      gst_cufft_caps_new_signals (GST_CUFFT_MEDIA_PADDED));
  GST_CUFFT_STAGE_CLASS (klass)->process = gst_cufft_inverse_process;
}

static void
gst_cufft_inverse_init (GstCufftInverse *self)
{
}
