/**
 * SECTION:element-cufftdeconvolve
 *
 * Undoes a known blur, which is its kernel. Total variation suits photographs and video, and
 * Richardson-Lucy suits counts of photons. Both iterate, and both take the scene past the frame's
 * edges as unknown, so those do not ring as they do under one linear filter.
 *
 * |[
 * gst-launch-1.0 videotestsrc ! cufftconvolve shape=disc radius=6 ! \
 *     cufftdeconvolve shape=disc radius=6 ! videoconvert ! autovideosink
 * ]|
 */

#include "elements/base/gstcufftfilter.h"
#include "elements/common/gstcufftdebug.h"
#include "elements/memory/gstcufftframe.h"
#include "lib/jobs/deconvolve/deconvolve.h"

G_DECLARE_FINAL_TYPE (
    GstCufftDeconvolve, gst_cufft_deconvolve, GST, CUFFT_DECONVOLVE, GstCufftFilter)

static GST_CUFFT_DEFINE_ENUM (method, "GstCufftMethod",
    { GCF_METHOD_TOTAL_VARIATION, "For photographs and video", "total-variation" },
    { GCF_METHOD_RICHARDSON_LUCY, "For counts of photons", "richardson-lucy" },
    { GCF_METHOD_WIENER, "One linear filter, as mode=deconvolve", "wiener" })

typedef struct {
  GstCufftSettings shared;
  GcfRestoreParams params;
} Settings;

/* All the streaming thread's. */
struct _GstCufftDeconvolve {
  GstCufftFilter parent;

  /* What a restorer was last asked for. If that failed, the one before it has stayed. */
  GcfKernel *blur;
  GcfRestoreParams params;
  GcfRestorer *restorer;
};

G_DEFINE_TYPE (GstCufftDeconvolve, gst_cufft_deconvolve, GST_TYPE_CUFFT_FILTER);

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_cufft_deconvolve_parent_class)

static gboolean
gst_cufft_deconvolve_stop (GstBaseTransform *trans)
{
  GstCufftDeconvolve *self = GST_CUFFT_DECONVOLVE (trans);

  g_clear_object (&self->blur);
  g_clear_pointer (&self->restorer, gcf_restorer_free);
  return PARENT_CLASS->stop (trans);
}

/* Like a kernel that cannot be built, one that does not suit the method is only a warning once
 * frames flow. */
static gboolean
follow_settings (
    GstCufftDeconvolve *self, GcfKernel *blur, const GcfRestoreParams *params, GError **error)
{
  GError *failure = NULL;

  if (blur == self->blur && gcf_restore_params_are_alike (params, &self->params))
    return TRUE;

  GcfRestorer *restorer = gcf_restorer_new (blur, params, &failure);
  if (restorer) {
    g_clear_pointer (&self->restorer, gcf_restorer_free);
    self->restorer = restorer;
  } else if (!gst_cufft_keep_previous (self, failure,
                 self->restorer ? "The previous kernel and method stay." : NULL, error)) {
    return FALSE;
  }
  g_set_object (&self->blur, blur);
  self->params = *params;
  return TRUE;
}

static gboolean
gst_cufft_deconvolve_draw (
    GstCufftOutput *output, const GstCufftWork *work, const GcfTarget *target, GError **error)
{
  GstCufftDeconvolve *self = GST_CUFFT_DECONVOLVE (output);
  const Settings *settings = (const Settings *) work->choice->settings;
  const GcfLevels levels = gst_cufft_settings_get_levels (&settings->shared);

  if (!follow_settings (self, work->choice->kernel, &settings->params, error))
    return FALSE;

  g_autoptr (GcfFrame) frame =
      gst_cufft_frame_import (work->engine, &work->picture, work->input, error);
  return frame &&
      gcf_restorer_render (self->restorer, frame, settings->shared.linear_light, &settings->params,
          &levels, target, error);
}

#define FIELD(name) offsetof (Settings, params.name)

static void
gst_cufft_deconvolve_class_init (GstCufftDeconvolveClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  const GstCufftProperty table[] = {
    { FIELD (method), 0,
        g_param_spec_enum ("method", "Method", "How the blur is undone",
            gst_cufft_method_get_type (), GCF_METHOD_TOTAL_VARIATION, GST_CUFFT_PARAM_PLAYING) },
    { FIELD (iterations), 0,
        g_param_spec_uint ("iterations", "Iterations",
            "Number of iterations (0 = 5 for total-variation, 20 for richardson-lucy)", 0,
            GCF_MAX_ITERATIONS, 0, GST_CUFFT_PARAM_CONTROLLABLE) },
    { FIELD (regularization), 0,
        g_param_spec_double ("regularization", "Regularization",
            "Weight against noise; less is sharper and noisier (0 = 0.001 for total-variation, "
            "0.01 for wiener)",
            0, 1e6, 0, GST_CUFFT_PARAM_CONTROLLABLE) },
    { FIELD (dark_level), 0,
        g_param_spec_double ("dark-level", "Dark level",
            "The sensor's offset, as a fraction of white; taken off first and not added back", 0, 1,
            0, GST_CUFFT_PARAM_CONTROLLABLE) },
  };

  gst_cufft_control_install (object_class,
      GST_CUFFT_FILTER_SETS | GST_CUFFT_HAS_KERNEL | GST_CUFFT_UNDOES_KERNEL |
          GST_CUFFT_HAS_LINEAR_LIGHT | GST_CUFFT_HAS_LEVELS,
      NULL);
  gst_cufft_install_properties (object_class, table, G_N_ELEMENTS (table), 0, 0);
  gst_element_class_set_static_metadata (element_class, "Deconvolution", "Filter/Effect/Video",
      "Undoes a known blur, by total variation, Richardson-Lucy or a Wiener filter",
      GST_CUFFT_AUTHOR);
  GST_BASE_TRANSFORM_CLASS (klass)->stop = gst_cufft_deconvolve_stop;
  GST_CUFFT_OUTPUT_CLASS (klass)->draw = gst_cufft_deconvolve_draw;
}

static void
gst_cufft_deconvolve_init (GstCufftDeconvolve *self)
{
}
