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
#include "elements/common/gstcufftelements.h"
#include "elements/kernel/gstcufftkernelslot.h"

G_DECLARE_FINAL_TYPE (GstCufftModulate, gst_cufft_modulate, GST, CUFFT_MODULATE, GstCufftStage)

struct _GstCufftModulate {
  GstCufftStage parent;
  GstCufftKernelSlot *slot;

  /* Under the object lock. */
  GstCufftKernelSettings settings;
  gboolean changed;    /* the slot has not seen the settings yet */
  GThread *controller; /* the thread that is applying control bindings, if any */
  gboolean controlled; /* it has set something */
};

G_DEFINE_TYPE (GstCufftModulate, gst_cufft_modulate, GST_TYPE_CUFFT_STAGE);
GST_ELEMENT_REGISTER_DEFINE_WITH_CODE (cufftmodulate, "cufftmodulate", GST_RANK_NONE,
    gst_cufft_modulate_get_type (), gst_cufft_element_init ());

static void
gst_cufft_modulate_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GstCufftModulate *self = GST_CUFFT_MODULATE (object);

  GST_OBJECT_LOCK (self);
  gst_cufft_kernel_settings_set (&self->settings, id, value);
  self->changed = TRUE;
  self->controlled |= self->controller == g_thread_self ();
  GST_OBJECT_UNLOCK (self);
}

static void
gst_cufft_modulate_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GstCufftModulate *self = GST_CUFFT_MODULATE (object);

  GST_OBJECT_LOCK (self);
  gst_cufft_kernel_settings_get (&self->settings, id, value);
  GST_OBJECT_UNLOCK (self);
}

static void
commit_settings (GstCufftModulate *self)
{
  GST_OBJECT_LOCK (self);
  if (self->changed)
    gst_cufft_kernel_slot_change (self->slot, &self->settings, self->controlled);
  self->changed = self->controlled = FALSE;
  GST_OBJECT_UNLOCK (self);
}

/* Called once at the end of a g_object_set(), so no frame sees only some of its properties. */
static void
gst_cufft_modulate_dispatch_properties_changed (
    GObject *object, guint n_pspecs, GParamSpec **pspecs)
{
  commit_settings (GST_CUFFT_MODULATE (object));
  G_OBJECT_CLASS (gst_cufft_modulate_parent_class)
      ->dispatch_properties_changed (object, n_pspecs, pspecs);
}

static void
apply_control_bindings (GstCufftModulate *self, GstBuffer *buffer)
{
  GST_OBJECT_LOCK (self);
  self->controller = g_thread_self ();
  GST_OBJECT_UNLOCK (self);

  gst_cufft_sync_values (self, &GST_BASE_TRANSFORM (self)->segment, buffer);

  GST_OBJECT_LOCK (self);
  self->controller = NULL;
  const gboolean held_back = self->controlled;
  GST_OBJECT_UNLOCK (self);

  /* Another thread has notifications frozen, but these values are for this very frame. */
  if (held_back)
    commit_settings (self);
}

/* Builds the kernel before any frame is known, so that bad settings stop the pipeline at once. */
static gboolean
gst_cufft_modulate_start (GstBaseTransform *trans)
{
  GstCufftModulate *self = GST_CUFFT_MODULATE (trans);
  g_autoptr (GError) error = NULL;

  commit_settings (self);
  g_autoptr (GcfKernel) kernel = gst_cufft_kernel_slot_get (self->slot, 1, GCF_AXES_BOTH, &error);
  if (!kernel)
    gst_cufft_post_error (self, error);
  return kernel != NULL;
}

static gboolean
gst_cufft_modulate_stop (GstBaseTransform *trans)
{
  gst_cufft_kernel_slot_reset (GST_CUFFT_MODULATE (trans)->slot);
  return TRUE;
}

static gboolean
gst_cufft_modulate_query (GstBaseTransform *trans, GstPadDirection direction, GstQuery *query)
{
  const GstCufftReachQuery *reach = gst_cufft_reach_query_parse (query);

  if (!reach)
    return GST_BASE_TRANSFORM_CLASS (gst_cufft_modulate_parent_class)
        ->query (trans, direction, query);

  /* Any error is reported when the frame arrives. */
  g_autoptr (GcfKernel) kernel = gst_cufft_kernel_slot_get (
      GST_CUFFT_MODULATE (trans)->slot, reach->frame_width, reach->axes, NULL);
  gst_cufft_reach_query_pass (query, kernel ? gcf_kernel_get_taps (kernel) : NULL, trans->srcpad);
  return FALSE;
}

static GcfSignal *
gst_cufft_modulate_process (GstCufftStage *stage, GstBuffer **buffer, GError **error)
{
  GstCufftModulate *self = GST_CUFFT_MODULATE (stage);
  g_autoptr (GcfSignal) spectrum = gst_cufft_stage_take_spectrum (buffer, error);

  if (!spectrum)
    return NULL;
  apply_control_bindings (self, *buffer);

  g_autoptr (GcfKernel) kernel =
      gst_cufft_kernel_slot_get (self->slot, gcf_signal_get_layout (spectrum)->format.width,
          gcf_signal_get_geometry (spectrum)->axes, error);
  return kernel ? gcf_signal_modulate (g_steal_pointer (&spectrum), kernel, error) : NULL;
}

static void
gst_cufft_modulate_finalize (GObject *object)
{
  GstCufftModulate *self = GST_CUFFT_MODULATE (object);

  gst_cufft_kernel_slot_free (self->slot);
  gst_cufft_kernel_settings_clear (&self->settings);
  G_OBJECT_CLASS (gst_cufft_modulate_parent_class)->finalize (object);
}

static void
gst_cufft_modulate_class_init (GstCufftModulateClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  object_class->set_property = gst_cufft_modulate_set_property;
  object_class->get_property = gst_cufft_modulate_get_property;
  object_class->dispatch_properties_changed = gst_cufft_modulate_dispatch_properties_changed;
  object_class->finalize = gst_cufft_modulate_finalize;
  gst_cufft_kernel_settings_install_properties (object_class, FALSE);

  gst_element_class_set_static_metadata (element_class, "Spectrum filter", "Filter/Effect/Video",
      "Applies a kernel of any size to the spectra from cufftforward", GST_CUFFT_AUTHOR);
  gst_cufft_add_pad_templates (element_class, gst_cufft_caps_new_signals (GST_CUFFT_MEDIA_SPECTRUM),
      gst_cufft_caps_new_signals (GST_CUFFT_MEDIA_SPECTRUM));

  transform_class->start = gst_cufft_modulate_start;
  transform_class->stop = gst_cufft_modulate_stop;
  transform_class->query = gst_cufft_modulate_query;
  GST_CUFFT_STAGE_CLASS (klass)->process = gst_cufft_modulate_process;
}

static void
gst_cufft_modulate_init (GstCufftModulate *self)
{
  self->slot = gst_cufft_kernel_slot_new (GST_ELEMENT (self));
  gst_cufft_kernel_settings_init (&self->settings);
}
