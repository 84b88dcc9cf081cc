/**
 * SECTION:element-cufftconvolve
 *
 * cufftforward ! cufftmodulate ! cufftinverse ! cufftcrop as one element, with all their
 * properties.
 *
 * |[
 * gst-launch-1.0 videotestsrc ! cufftconvolve shape=disc radius=20 ! queue ! autovideosink
 * ]|
 */

#include "elements/base/gstcufftelement.h"
#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftpads.h"

#define PROP_QOS GST_CUFFT_CONTROL_N_PROPS

G_DECLARE_FINAL_TYPE (GstCufftConvolve, gst_cufft_convolve, GST, CUFFT_CONVOLVE, GstBin)

struct _GstCufftConvolve {
  GstBin parent;
  GstCufftControl *control; /* shared with the stages */
  GstCufftSiblings siblings;
  GstPadChainFunction modulate_chain;
};

G_DEFINE_TYPE (GstCufftConvolve, gst_cufft_convolve, GST_TYPE_BIN);

static const struct {
  const gchar *name;
  GType (*get_type) (void);
} stage_kinds[GST_CUFFT_N_STAGES] = {
  [GST_CUFFT_STAGE_FORWARD] = { "forward", gst_cufft_forward_get_type },
  [GST_CUFFT_STAGE_MODULATE] = { "modulate", gst_cufft_modulate_get_type },
  [GST_CUFFT_STAGE_INVERSE] = { "inverse", gst_cufft_inverse_get_type },
  [GST_CUFFT_STAGE_CROP] = { "crop", gst_cufft_crop_get_type },
};

#define PARENT_CLASS G_OBJECT_CLASS (gst_cufft_convolve_parent_class)

/* The stage that has our property @spec too; NULL for those of any bin. The forward's is the one
 * QoS switch that matters. */
static GObject *
stage_with (GstCufftConvolve *self, const GParamSpec *spec)
{
  for (gint i = 0; i < GST_CUFFT_N_STAGES && spec->owner_type == gst_cufft_convolve_get_type ();
       i++) {
    GObject *stage = G_OBJECT (self->siblings.members[i]);

    if (stage && g_object_class_find_property (G_OBJECT_GET_CLASS (stage), spec->name))
      return stage;
  }
  return NULL;
}

static void
gst_cufft_convolve_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  if (id != PROP_QOS) {
    gst_cufft_control_set_property (object, id, value, spec);
    return;
  }
  gst_base_transform_set_qos_enabled (
      GST_BASE_TRANSFORM (stage_with (GST_CUFFT_CONVOLVE (object), spec)),
      g_value_get_boolean (value));
}

static void
gst_cufft_convolve_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  g_object_get_property (stage_with (GST_CUFFT_CONVOLVE (object), spec), spec->name, value);
}

/* Wherever a property is set, its stage announces that, and we repeat it. */
static void
gst_cufft_convolve_dispatch_properties_changed (GObject *object, guint n_specs, GParamSpec **specs)
{
  GstCufftConvolve *self = GST_CUFFT_CONVOLVE (object);

  gst_cufft_control_commit (self->control, specs, n_specs);
  for (guint i = 0; i < n_specs; i++) {
    GObject *stage = stage_with (self, specs[i]);

    if (stage)
      g_object_notify (stage, specs[i]->name);
    else
      PARENT_CLASS->dispatch_properties_changed (object, 1, &specs[i]);
  }
}

static void
repeat_notify (GObject *stage, GParamSpec *spec, gpointer self)
{
  GParamSpec *ours = g_object_class_find_property (G_OBJECT_GET_CLASS (self), spec->name);

  if (ours && stage_with (self, ours) == stage)
    PARENT_CLASS->dispatch_properties_changed (self, 1, &ours);
}

static GstFlowReturn
chain_after_forward (GstPad *pad, GstObject *modulate, GstBuffer *buffer)
{
  const GstCufftSiblings *siblings = GST_CUFFT_ELEMENT (modulate)->siblings;
  const GstCufftConvolve *self = GST_CUFFT_CONVOLVE (siblings->members[GST_CUFFT_N_STAGES]);

  if (siblings->bypasses)
    return gst_pad_chain (
        GST_BASE_TRANSFORM_SINK_PAD (siblings->members[GST_CUFFT_STAGE_CROP]), buffer);
  return self->modulate_chain (pad, modulate, buffer);
}

/* The application may hold on to a stage. */
static void
gst_cufft_convolve_dispose (GObject *object)
{
  GstCufftConvolve *self = GST_CUFFT_CONVOLVE (object);
  GstCufftSiblings *siblings = &self->siblings;
  GstObject *modulate = siblings->members[GST_CUFFT_STAGE_MODULATE];

  if (modulate)
    gst_pad_set_chain_function (GST_BASE_TRANSFORM_SINK_PAD (modulate), self->modulate_chain);
  for (gint i = 0; i < GST_CUFFT_N_STAGES && siblings->members[i]; i++) {
    GST_CUFFT_ELEMENT (siblings->members[i])->siblings = NULL;
    gst_clear_object (&siblings->members[i]);
  }
  PARENT_CLASS->dispose (object);
}

static void
add_ghost_pad (GstCufftConvolve *self, GstPad *target)
{
  const gchar *name = GST_PAD_NAME (target);
  GstPadTemplate *template = gst_element_get_pad_template (GST_ELEMENT (self), name);

  gst_element_add_pad (
      GST_ELEMENT (self), gst_ghost_pad_new_from_template (name, target, template));
}

static void
gst_cufft_convolve_class_init (GstCufftConvolveClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);

  gst_cufft_control_install (
      object_class, GST_CUFFT_FORWARD_SETS | GST_CUFFT_MODULATE_SETS | GST_CUFFT_CROP_SETS, NULL);
  object_class->set_property = gst_cufft_convolve_set_property;
  object_class->get_property = gst_cufft_convolve_get_property;
  object_class->dispatch_properties_changed = gst_cufft_convolve_dispatch_properties_changed;
  object_class->dispose = gst_cufft_convolve_dispose;
  g_object_class_install_property (object_class, PROP_QOS,
      g_param_spec_boolean ("qos", "QoS", "Handle Quality-of-Service events", FALSE,
          G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS));

  gst_element_class_set_static_metadata (element_class, "FFT convolution", "Filter/Effect/Video",
      "Filters video with a kernel of any size, on the GPU or the CPU", GST_CUFFT_AUTHOR);
  gst_cufft_add_pad_templates (
      element_class, gst_cufft_caps_new_frames (), gst_cufft_caps_new_frames ());
}

static void
gst_cufft_convolve_init (GstCufftConvolve *self)
{
  GstObject **members = self->siblings.members;

  self->control = gst_cufft_control_new (GST_ELEMENT (self));
  for (gint i = 0; i < GST_CUFFT_N_STAGES; i++) {
    GstElement *stage =
        g_object_new (stage_kinds[i].get_type (), "name", stage_kinds[i].name, NULL);

    gst_cufft_control_share (self->control, stage);
    GST_CUFFT_ELEMENT (stage)->control = self->control;
    GST_CUFFT_ELEMENT (stage)->siblings = &self->siblings;
    members[i] = gst_object_ref_sink (stage);
    gst_bin_add (GST_BIN (self), stage);
    if (i > 0)
      gst_element_link_pads_full (
          GST_ELEMENT (members[i - 1]), "src", stage, "sink", GST_PAD_LINK_CHECK_NOTHING);
    g_signal_connect_object (stage, "notify", G_CALLBACK (repeat_notify), self, 0);
  }
  members[GST_CUFFT_N_STAGES] = GST_OBJECT (self);
  gst_cufft_control_add_kernel (
      self->control, GST_ELEMENT (members[GST_CUFFT_STAGE_MODULATE]), NULL);

  GstPad *shortcut = GST_BASE_TRANSFORM_SINK_PAD (members[GST_CUFFT_STAGE_MODULATE]);
  self->modulate_chain = GST_PAD_CHAINFUNC (shortcut);
  gst_pad_set_chain_function (shortcut, chain_after_forward);
  add_ghost_pad (self, GST_BASE_TRANSFORM_SINK_PAD (members[GST_CUFFT_STAGE_FORWARD]));
  add_ghost_pad (self, GST_BASE_TRANSFORM_SRC_PAD (members[GST_CUFFT_STAGE_CROP]));
}
