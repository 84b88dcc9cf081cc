/**
 * SECTION:element-cufftview
 *
 * Shows a spectrum as a grey picture of the frame's size: the log magnitude of luma, or of the mean
 * of R, G and B, with zero frequency in the centre and half a cycle per pixel at the edges. The
 * scale is fixed, from white for a white frame's mean to black 120 dB below it.
 *
 * |[
 * gst-launch-1.0 videotestsrc ! cufftforward ! cufftview ! videoconvert ! autovideosink
 * ]|
 */

#include "elements/base/gstcufftoutput.h"
#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftpads.h"
#include "lib/jobs/view/view.h"

#include <gst/video/video.h>

G_DECLARE_FINAL_TYPE (GstCufftView, gst_cufft_view, GST, CUFFT_VIEW, GstCufftOutput)

struct _GstCufftView {
  GstCufftOutput parent;
};

G_DEFINE_TYPE (GstCufftView, gst_cufft_view, GST_TYPE_CUFFT_OUTPUT);

static GstCaps *
gst_cufft_view_transform_caps (
    GstBaseTransform *trans, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  GstCaps *other = direction == GST_PAD_SINK
      ? gst_cufft_caps_with_size_of (caps, "video/x-raw, format = GRAY8")
      : gst_cufft_caps_with_size_of (caps, GST_CUFFT_MEDIA_SPECTRUM);

  return gst_cufft_caps_filter (other, filter);
}

static gboolean
gst_cufft_view_draw (
    GstCufftOutput *output, const GstCufftWork *work, const GcfTarget *target, GError **error)
{
  return gcf_view_render (work->signal, target, error);
}

static void
gst_cufft_view_class_init (GstCufftViewClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);

  gst_element_class_set_static_metadata (element_class, "Spectrum viewer", "Filter/Converter/Video",
      "Shows a spectrum's log magnitude, with zero frequency in the centre", GST_CUFFT_AUTHOR);
  gst_cufft_add_pad_templates (element_class, gst_cufft_caps_new_signals (GST_CUFFT_MEDIA_SPECTRUM),
      gst_caps_from_string (GST_VIDEO_CAPS_MAKE ("GRAY8")));
  GST_BASE_TRANSFORM_CLASS (klass)->transform_caps = gst_cufft_view_transform_caps;
  GST_CUFFT_OUTPUT_CLASS (klass)->draw = gst_cufft_view_draw;
}

static void
gst_cufft_view_init (GstCufftView *self)
{
}
