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

#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftelements.h"

#include <gst/controller/gstproxycontrolbinding.h>

enum {
  FORWARD,
  MODULATE,
  INVERSE,
  CROP,
  N_STAGES
};

G_DECLARE_FINAL_TYPE (GstCufftConvolve, gst_cufft_convolve, GST, CUFFT_CONVOLVE, GstBin)

struct _GstCufftConvolve {
  GstBin parent;
  GstElement *stages[N_STAGES];
  guint modulate_freezes; /* under the object lock */
};

G_DEFINE_TYPE (GstCufftConvolve, gst_cufft_convolve, GST_TYPE_BIN);
GST_ELEMENT_REGISTER_DEFINE_WITH_CODE (cufftconvolve, "cufftconvolve", GST_RANK_NONE,
    gst_cufft_convolve_get_type (), gst_cufft_element_init ());

static const struct {
  const gchar *name;
  GType (*get_type) (void);
} stage_kinds[N_STAGES] = {
  [FORWARD] = { "forward", gst_cufft_forward_get_type },
  [MODULATE] = { "modulate", gst_cufft_modulate_get_type },
  [INVERSE] = { "inverse", gst_cufft_inverse_get_type },
  [CROP] = { "crop", gst_cufft_crop_get_type },
};

/* A property's id says which stage has it. */
static guint
stage_of (guint id)
{
  return id % N_STAGES;
}

/* Whether @stage's property is one of ours too: its own, and the one QoS switch that matters. */
static gboolean
is_exposed (guint stage, const GParamSpec *pspec)
{
  return pspec->owner_type == stage_kinds[stage].get_type () ||
      (stage == FORWARD && g_str_equal (pspec->name, "qos"));
}

/* The stage announces the change and we repeat that. The modulate is kept frozen until our own
 * notifications thaw, so that it sees all of one g_object_set() together. */
static void
gst_cufft_convolve_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GstCufftConvolve *self = GST_CUFFT_CONVOLVE (object);
  GObject *stage = G_OBJECT (self->stages[stage_of (id)]);

  if (stage_of (id) != MODULATE) {
    g_object_set_property (stage, pspec->name, value);
    return;
  }

  g_object_freeze_notify (stage);
  g_object_set_property (stage, pspec->name, value);
  GST_OBJECT_LOCK (self);
  self->modulate_freezes++;
  GST_OBJECT_UNLOCK (self);
  g_object_notify_by_pspec (object, pspec);
}

static void
gst_cufft_convolve_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  g_object_get_property (
      G_OBJECT (GST_CUFFT_CONVOLVE (object)->stages[stage_of (id)]), pspec->name, value);
}

/* The bin whose modulate this thread is thawing: it is about to announce those changes itself. */
static GPrivate thawing;

static void
gst_cufft_convolve_dispatch_properties_changed (
    GObject *object, guint n_pspecs, GParamSpec **pspecs)
{
  GstCufftConvolve *self = GST_CUFFT_CONVOLVE (object);
  gpointer outer = g_private_get (&thawing);

  GST_OBJECT_LOCK (self);
  guint freezes = self->modulate_freezes;
  self->modulate_freezes = 0;
  GST_OBJECT_UNLOCK (self);

  g_private_set (&thawing, self);
  for (; freezes > 0; freezes--)
    g_object_thaw_notify (G_OBJECT (self->stages[MODULATE]));
  g_private_set (&thawing, outer);
  G_OBJECT_CLASS (gst_cufft_convolve_parent_class)
      ->dispatch_properties_changed (object, n_pspecs, pspecs);
}

static void
repeat_notify (GObject *stage, GParamSpec *pspec, gpointer data)
{
  GstCufftConvolve *self = data;
  GParamSpec *ours = g_object_class_find_property (G_OBJECT_GET_CLASS (self), pspec->name);

  if (ours && ours->owner_type == gst_cufft_convolve_get_type () &&
      g_private_get (&thawing) != self)
    g_object_notify_by_pspec (G_OBJECT (self), ours);
}

/* An override would not be listed by gst-inspect, so each is a full copy. */
static GParamSpec *
clone_pspec (GParamSpec *pspec)
{
  const gchar *name = pspec->name, *nick = g_param_spec_get_nick (pspec),
              *blurb = g_param_spec_get_blurb (pspec);
  const GParamFlags flags = pspec->flags | G_PARAM_EXPLICIT_NOTIFY;

  if (G_IS_PARAM_SPEC_DOUBLE (pspec)) {
    const GParamSpecDouble *number = G_PARAM_SPEC_DOUBLE (pspec);
    return g_param_spec_double (
        name, nick, blurb, number->minimum, number->maximum, number->default_value, flags);
  }
  if (G_IS_PARAM_SPEC_INT (pspec)) {
    const GParamSpecInt *number = G_PARAM_SPEC_INT (pspec);
    return g_param_spec_int (
        name, nick, blurb, number->minimum, number->maximum, number->default_value, flags);
  }
  if (G_IS_PARAM_SPEC_UINT (pspec)) {
    const GParamSpecUInt *number = G_PARAM_SPEC_UINT (pspec);
    return g_param_spec_uint (
        name, nick, blurb, number->minimum, number->maximum, number->default_value, flags);
  }
  if (G_IS_PARAM_SPEC_BOOLEAN (pspec)) {
    /* The forward turns QoS on, against its base class's default. */
    const gboolean on = G_PARAM_SPEC_BOOLEAN (pspec)->default_value || g_str_equal (name, "qos");
    return g_param_spec_boolean (name, nick, blurb, on, flags);
  }
  if (G_IS_PARAM_SPEC_ENUM (pspec))
    return g_param_spec_enum (
        name, nick, blurb, pspec->value_type, G_PARAM_SPEC_ENUM (pspec)->default_value, flags);
  if (G_IS_PARAM_SPEC_STRING (pspec))
    return g_param_spec_string (
        name, nick, blurb, G_PARAM_SPEC_STRING (pspec)->default_value, flags);
  return g_param_spec_boxed (name, nick, blurb, pspec->value_type, flags);
}

static void
expose_properties (GObjectClass *klass, guint stage)
{
  g_autoptr (GTypeClass) stage_class = g_type_class_ref (stage_kinds[stage].get_type ());
  guint n_pspecs;
  g_autofree GParamSpec **pspecs =
      g_object_class_list_properties (G_OBJECT_CLASS (stage_class), &n_pspecs);

  for (guint i = 0; i < n_pspecs; i++) {
    if (is_exposed (stage, pspecs[i]))
      g_object_class_install_property (klass, (i + 1) * N_STAGES + stage, clone_pspec (pspecs[i]));
  }
}

/* Bindings are added to us but applied by the stages, which see the frames. */
static void
proxy_control_bindings (GstCufftConvolve *self, GstElement *stage)
{
  guint n_pspecs;
  g_autofree GParamSpec **pspecs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (stage), &n_pspecs);

  for (guint i = 0; i < n_pspecs; i++) {
    const gchar *name = pspecs[i]->name;

    if (pspecs[i]->flags & GST_PARAM_CONTROLLABLE)
      gst_object_add_control_binding (GST_OBJECT (stage),
          gst_proxy_control_binding_new (GST_OBJECT (stage), name, GST_OBJECT (self), name));
  }
}

static void
add_ghost_pad (GstCufftConvolve *self, guint stage, const gchar *name)
{
  g_autoptr (GstPad) target = gst_element_get_static_pad (self->stages[stage], name);
  GstPadTemplate *template = gst_element_get_pad_template (GST_ELEMENT (self), name);

  gst_element_add_pad (
      GST_ELEMENT (self), gst_ghost_pad_new_from_template (name, target, template));
}

static void
gst_cufft_convolve_class_init (GstCufftConvolveClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);

  object_class->set_property = gst_cufft_convolve_set_property;
  object_class->get_property = gst_cufft_convolve_get_property;
  object_class->dispatch_properties_changed = gst_cufft_convolve_dispatch_properties_changed;
  for (guint stage = 0; stage < N_STAGES; stage++)
    expose_properties (object_class, stage);

  gst_element_class_set_static_metadata (element_class, "FFT convolution", "Filter/Effect/Video",
      "Filters video with a kernel of any size, on the GPU or the CPU", GST_CUFFT_AUTHOR);
  gst_cufft_add_pad_templates (
      element_class, gst_cufft_caps_new_frames (), gst_cufft_caps_new_frames ());
}

static void
gst_cufft_convolve_init (GstCufftConvolve *self)
{
  for (guint i = 0; i < N_STAGES; i++) {
    GstElement *stage =
        g_object_new (stage_kinds[i].get_type (), "name", stage_kinds[i].name, NULL);

    self->stages[i] = stage;
    gst_bin_add (GST_BIN (self), stage);
    if (i > 0)
      gst_element_link_pads_full (
          self->stages[i - 1], "src", stage, "sink", GST_PAD_LINK_CHECK_NOTHING);
    proxy_control_bindings (self, stage);
    g_signal_connect_object (stage, "notify", G_CALLBACK (repeat_notify), self, 0);
  }
  add_ghost_pad (self, FORWARD, "sink");
  add_ghost_pad (self, CROP, "src");
}
