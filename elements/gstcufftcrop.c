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
#include "elements/common/gstcufftelements.h"
#include "lib/jobs/filter.h"

#define DEFAULT_GAIN 1
#define MAX_LEVEL 1e9

enum {
  PROP_GAIN = 1,
  PROP_BIAS,
  PROP_MIX,
  PROP_STATS,
};

G_DECLARE_FINAL_TYPE (GstCufftCrop, gst_cufft_crop, GST, CUFFT_CROP, GstCufftOutput)

struct _GstCufftCrop {
  GstCufftOutput parent;

  /* Under the object lock. */
  gdouble gain, bias, mix;
  GcfEngine *engine;         /* of the last frame, while running */
  GstStructure *final_stats; /* of the last run, once stopped */
};

G_DEFINE_TYPE (GstCufftCrop, gst_cufft_crop, GST_TYPE_CUFFT_OUTPUT);
GST_ELEMENT_REGISTER_DEFINE_WITH_CODE (
    cufftcrop, "cufftcrop", GST_RANK_NONE, gst_cufft_crop_get_type (), gst_cufft_element_init ());

static GstStructure *
stats_new (GcfEngine *engine)
{
  GcfStats stats = { .backend = "", .device = "" };

  if (engine)
    gcf_engine_get_stats (engine, &stats);
  /* clang-format off */
  return gst_structure_new ("application/x-cufft-stats",
      "backend", G_TYPE_STRING, stats.backend,
      "device", G_TYPE_STRING, stats.device,
      "path", G_TYPE_STRING, stats.path,
      "padded-width", G_TYPE_INT, stats.padded_width,
      "padded-height", G_TYPE_INT, stats.padded_height,
      "frames", G_TYPE_UINT64, stats.frames,
      "uploads", G_TYPE_UINT64, stats.uploads,
      "downloads", G_TYPE_UINT64, stats.downloads,
      "device-time", G_TYPE_UINT64, stats.frame_ns,
      "memory", G_TYPE_UINT64, (guint64) stats.usage.bytes,
      "pinned-memory", G_TYPE_UINT64, (guint64) stats.usage.pinned_bytes,
      NULL);
  /* clang-format on */
}

/* Asking the engine may wait for a frame, so it is not done under the object lock. */
static GstStructure *
get_stats (GstCufftCrop *self)
{
  GST_OBJECT_LOCK (self);
  g_autoptr (GcfEngine) engine = self->engine ? gcf_engine_ref (self->engine) : NULL;
  GstStructure *final =
      !engine && self->final_stats ? gst_structure_copy (self->final_stats) : NULL;
  GST_OBJECT_UNLOCK (self);

  return final ? final : stats_new (engine);
}

static gdouble *
level_of (GstCufftCrop *self, guint id)
{
  return id == PROP_GAIN ? &self->gain : (id == PROP_BIAS ? &self->bias : &self->mix);
}

static void
gst_cufft_crop_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GST_OBJECT_LOCK (object);
  *level_of (GST_CUFFT_CROP (object), id) = g_value_get_double (value);
  GST_OBJECT_UNLOCK (object);
}

static void
gst_cufft_crop_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  if (id == PROP_STATS) {
    g_value_take_boxed (value, get_stats (GST_CUFFT_CROP (object)));
    return;
  }
  GST_OBJECT_LOCK (object);
  g_value_set_double (value, *level_of (GST_CUFFT_CROP (object), id));
  GST_OBJECT_UNLOCK (object);
}

static gboolean
gst_cufft_crop_stop (GstBaseTransform *trans)
{
  GstCufftCrop *self = GST_CUFFT_CROP (trans);
  GstStructure *stats = get_stats (self);

  GST_OBJECT_LOCK (self);
  G_GNUC_UNUSED g_autoptr (GcfEngine) engine = g_steal_pointer (&self->engine);
  gst_clear_structure (&self->final_stats);
  self->final_stats = stats;
  GST_OBJECT_UNLOCK (self);
  return GST_BASE_TRANSFORM_CLASS (gst_cufft_crop_parent_class)->stop (trans);
}

/* Announces the stream's totals, which gst-launch-1.0 -v then prints. */
static gboolean
gst_cufft_crop_sink_event (GstBaseTransform *trans, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS)
    g_object_notify (G_OBJECT (trans), "stats");
  return GST_BASE_TRANSFORM_CLASS (gst_cufft_crop_parent_class)->sink_event (trans, event);
}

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

/* The picture has not moved, so even metas about its size and orientation still hold. */
static gboolean
gst_cufft_crop_transform_meta (
    GstBaseTransform *trans, GstBuffer *output, GstMeta *meta, GstBuffer *input)
{
  return TRUE;
}

static gboolean
gst_cufft_crop_draw (
    GstCufftOutput *output, GcfSignal *padded, const GcfTarget *target, GError **error)
{
  GstCufftCrop *self = GST_CUFFT_CROP (output);

  GST_OBJECT_LOCK (self);
  const GcfLevels levels = { (gfloat) self->gain, (gfloat) self->bias, (gfloat) self->mix };
  G_GNUC_UNUSED g_autoptr (GcfEngine) previous = self->engine;
  self->engine = gcf_engine_ref (gcf_signal_get_engine (padded));
  GST_OBJECT_UNLOCK (self);

  return gcf_filter_render (padded, &levels, target, error);
}

static void
gst_cufft_crop_finalize (GObject *object)
{
  gst_clear_structure (&GST_CUFFT_CROP (object)->final_stats);
  G_OBJECT_CLASS (gst_cufft_crop_parent_class)->finalize (object);
}

static void
gst_cufft_crop_class_init (GstCufftCropClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  object_class->set_property = gst_cufft_crop_set_property;
  object_class->get_property = gst_cufft_crop_get_property;
  object_class->finalize = gst_cufft_crop_finalize;
  g_object_class_install_property (object_class, PROP_GAIN,
      g_param_spec_double ("gain", "Gain", "Factor on the filtered picture, measured from black",
          -MAX_LEVEL, MAX_LEVEL, DEFAULT_GAIN, GST_CUFFT_PARAM_CONTROLLABLE));
  g_object_class_install_property (object_class, PROP_BIAS,
      g_param_spec_double ("bias", "Bias",
          "Level added to the picture, as a fraction of black to white", -MAX_LEVEL, MAX_LEVEL, 0,
          GST_CUFFT_PARAM_CONTROLLABLE));
  g_object_class_install_property (object_class, PROP_MIX,
      g_param_spec_double ("mix", "Mix",
          "Fraction of the unfiltered frame that is added (1 - gain blends, 1 adds)", 0, 1, 0,
          GST_CUFFT_PARAM_CONTROLLABLE));
  g_object_class_install_property (object_class, PROP_STATS,
      g_param_spec_boxed ("stats", "Statistics",
          "The chain's backend, device and path; padded-width and padded-height in pixels; counts "
          "of frames, uploads and downloads; device-time in nanoseconds a frame; memory and "
          "pinned-memory in bytes",
          GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));

  gst_element_class_set_static_metadata (element_class, "Padding cropper", "Filter/Converter/Video",
      "Makes frames of what cufftinverse gives, in the format they came in", GST_CUFFT_AUTHOR);
  gst_cufft_add_pad_templates (element_class, gst_cufft_caps_new_signals (GST_CUFFT_MEDIA_PADDED),
      gst_cufft_caps_new_frames ());

  transform_class->stop = gst_cufft_crop_stop;
  transform_class->sink_event = gst_cufft_crop_sink_event;
  transform_class->transform_caps = gst_cufft_crop_transform_caps;
  transform_class->transform_meta = gst_cufft_crop_transform_meta;
  GST_CUFFT_OUTPUT_CLASS (klass)->takes_padded = TRUE;
  GST_CUFFT_OUTPUT_CLASS (klass)->draw = gst_cufft_crop_draw;
}

static void
gst_cufft_crop_init (GstCufftCrop *self)
{
  self->gain = DEFAULT_GAIN;
}
