/**
 * SECTION:element-cufftcrop
 *
 * Ends a chain: cuts the padding, applies the levels, packs and downloads. With fusion on, all of
 * the chain's work is done here. Frames are pushed at once and wait for the GPU when they are first
 * mapped, so a queue after this element lets the next frame start meanwhile.
 *
 * |[
 * gst-launch-1.0 videotestsrc ! cufftforward ! cufftmodulate shape=laplacian-of-gaussian \
 *     ! cufftinverse ! cufftcrop gain=2 bias=0.5 ! queue ! autovideosink
 * ]|
 */

#include "elements/base/gstcufftoutput.h"
#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftdebug.h"
#include "elements/common/gstcufftpads.h"
#include "lib/jobs/filter/filter.h"

G_DECLARE_FINAL_TYPE (GstCufftCrop, gst_cufft_crop, GST, CUFFT_CROP, GstCufftOutput)

struct _GstCufftCrop {
  GstCufftOutput parent;
  gboolean dither_is_unused; /* the streaming thread's */
};

G_DEFINE_TYPE (GstCufftCrop, gst_cufft_crop, GST_TYPE_CUFFT_OUTPUT);

/* System memory comes first, so that CUDA memory only goes where it is asked for. */
static GstCaps *
gst_cufft_crop_transform_caps (
    GstBaseTransform *trans, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  GstCaps *other = direction == GST_PAD_SINK
      ? gst_cufft_caps_signals_to_frames (caps, FALSE)
      : gst_cufft_caps_frames_to_signals (caps, GST_CUFFT_MEDIA_PADDED, NULL);

  return gst_cufft_caps_filter (other, filter);
}

static void
warn_of_unused_dither (GstCufftCrop *self, gboolean unused)
{
  if (unused && !self->dither_is_unused)
    GST_ELEMENT_WARNING (self, LIBRARY, SETTINGS,
        ("dither has no effect on float frames, which are not rounded."), (NULL));
  self->dither_is_unused = unused;
}

static gboolean
gst_cufft_crop_draw (
    GstCufftOutput *output, const GstCufftWork *work, const GcfTarget *target, GError **error)
{
  const GcfLevels levels = gst_cufft_settings_get_levels (work->choice->settings);

  warn_of_unused_dither (
      GST_CUFFT_CROP (output), levels.dither && work->picture.format.type == GCF_SAMPLE_F32);
  return gcf_filter_render (work->signal, &levels, target, error);
}

static void
gst_cufft_crop_class_init (GstCufftCropClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);

  gst_cufft_control_install (G_OBJECT_CLASS (klass), GST_CUFFT_CROP_SETS, NULL);
  gst_element_class_set_static_metadata (element_class, "Padding cropper", "Filter/Converter/Video",
      "Makes frames of what cufftinverse gives, in the format they came in", GST_CUFFT_AUTHOR);
  gst_cufft_add_pad_templates (element_class, gst_cufft_caps_new_signals (GST_CUFFT_MEDIA_PADDED),
      gst_cufft_caps_new_frames ());

  GST_BASE_TRANSFORM_CLASS (klass)->transform_caps = gst_cufft_crop_transform_caps;
  GST_CUFFT_OUTPUT_CLASS (klass)->keeps_metas = TRUE;
  GST_CUFFT_OUTPUT_CLASS (klass)->takes_padded = TRUE;
  GST_CUFFT_OUTPUT_CLASS (klass)->draw = gst_cufft_crop_draw;
}

static void
gst_cufft_crop_init (GstCufftCrop *self)
{
}
