/**
 * SECTION:element-cufftdenoise
 *
 * Removes noise from video, with no latency. It measures the noise itself, for each frequency,
 * colour and brightness, and follows the motion so that earlier frames can help.
 *
 * |[
 * gst-launch-1.0 v4l2src ! cufftdenoise ! videoconvert ! autovideosink
 * ]|
 */

#include "elements/base/gstcufftfilter.h"
#include "elements/common/gstcufftdebug.h"
#include "elements/common/gstcufftpads.h"
#include "elements/memory/gstcufftframe.h"
#include "lib/jobs/denoise/denoise.h"

#define MAX_STRENGTH 10

G_DECLARE_FINAL_TYPE (GstCufftDenoise, gst_cufft_denoise, GST, CUFFT_DENOISE, GstCufftFilter)

typedef struct {
  GstCufftSettings shared;
  GcfDenoiseParams params;
} Settings;

struct _GstCufftDenoise {
  GstCufftFilter parent;

  GcfDenoiser *denoiser; /* the streaming thread's; NULL while there is no past */
};

G_DEFINE_TYPE (GstCufftDenoise, gst_cufft_denoise, GST_TYPE_CUFFT_FILTER);

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_cufft_denoise_parent_class)

static void
forget_past (gpointer self)
{
  g_clear_pointer (&GST_CUFFT_DENOISE (self)->denoiser, gcf_denoiser_free);
}

static const GcfDenoiseParams *
params_of (const GstCufftWork *work)
{
  return &((const Settings *) work->choice->settings)->params;
}

static gboolean
gst_cufft_denoise_stop (GstBaseTransform *trans)
{
  forget_past (trans);
  return PARENT_CLASS->stop (trans);
}

static gboolean
gst_cufft_denoise_sink_event (GstBaseTransform *trans, GstEvent *event)
{
  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_STREAM_START:
    case GST_EVENT_CAPS:
    case GST_EVENT_GAP:
    case GST_EVENT_FLUSH_STOP:
      forget_past (trans);
      break;
    default:
      break;
  }
  return PARENT_CLASS->sink_event (trans, event);
}

/* The flag alone is no gap: videorate sets it on the frames that it repeats. */
static GstFlowReturn
gst_cufft_denoise_submit_input_buffer (GstBaseTransform *trans, gboolean discont, GstBuffer *input)
{
  if (gst_cufft_buffer_is_empty_gap (input))
    forget_past (trans);
  return PARENT_CLASS->submit_input_buffer (trans, discont, input);
}

static gboolean
gst_cufft_denoise_take (GstCufftOutput *output, GstCufftWork *work, GError **error)
{
  if (!GST_CUFFT_OUTPUT_CLASS (PARENT_CLASS)->take (output, work, error))
    return FALSE;

  work->change = params_of (work)->strength > 0 ? GST_CUFFT_CHANGE_ALL : GST_CUFFT_CHANGE_NOTHING;
  if (work->change == GST_CUFFT_CHANGE_NOTHING)
    forget_past (output);
  return TRUE;
}

static gboolean
gst_cufft_denoise_draw (
    GstCufftOutput *output, const GstCufftWork *work, const GcfTarget *target, GError **error)
{
  GstCufftDenoise *self = GST_CUFFT_DENOISE (output);
  g_autoptr (GcfFrame) frame =
      gst_cufft_frame_import (work->engine, &work->picture, work->input, error);

  if (!self->denoiser)
    self->denoiser = gcf_denoiser_new ();
  return frame && gcf_denoiser_render (self->denoiser, frame, params_of (work), target, error);
}

#define FIELD(name) offsetof (Settings, params.name)

static void
gst_cufft_denoise_class_init (GstCufftDenoiseClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  const GstCufftProperty table[] = {
    { FIELD (strength), 0,
        g_param_spec_double ("strength", "Strength",
            "Factor on the noise that is taken to be there (0 = pass frames on)", 0, MAX_STRENGTH,
            1, GST_CUFFT_PARAM_CONTROLLABLE) },
    { FIELD (chroma_strength), 0,
        g_param_spec_double ("chroma-strength", "Chroma strength", "Further factor for colour", 0,
            MAX_STRENGTH, 1, GST_CUFFT_PARAM_CONTROLLABLE) },
    { FIELD (noise), 0,
        g_param_spec_double ("noise", "Noise",
            "Standard deviation of white noise, as a fraction of white (0 = measure the noise)", 0,
            1, 0, GST_CUFFT_PARAM_PLAYING) },
    { FIELD (temporal), 0,
        g_param_spec_boolean ("temporal", "Temporal", "Use earlier frames, along their motion",
            TRUE, GST_CUFFT_PARAM_PLAYING) },
  };

  gst_cufft_control_install (object_class, GST_CUFFT_FILTER_SETS, NULL);
  gst_cufft_install_properties (object_class, table, G_N_ELEMENTS (table), 0, 0);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Noise reduction",
      "Filter/Effect/Video", "Measures and removes noise, with the help of earlier frames",
      GST_CUFFT_AUTHOR);
  GST_CUFFT_ELEMENT_CLASS (klass)->stats_fields.gauge = "noise";
  GST_BASE_TRANSFORM_CLASS (klass)->stop = gst_cufft_denoise_stop;
  GST_BASE_TRANSFORM_CLASS (klass)->sink_event = gst_cufft_denoise_sink_event;
  GST_BASE_TRANSFORM_CLASS (klass)->submit_input_buffer = gst_cufft_denoise_submit_input_buffer;
  GST_CUFFT_OUTPUT_CLASS (klass)->take = gst_cufft_denoise_take;
  GST_CUFFT_OUTPUT_CLASS (klass)->draw = gst_cufft_denoise_draw;
}

static void
gst_cufft_denoise_init (GstCufftDenoise *self)
{
}
