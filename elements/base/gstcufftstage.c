#include "elements/base/gstcufftstage.h"

#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftdebug.h"
#include "elements/common/gstcufftpads.h"
#include "elements/memory/gstcufftmemory.h"

#define LAYOUT_META "GstCufftLayoutMeta"

/* The last layout's description, which nearly every frame can reuse. */
typedef struct {
  GcfLayout layout;
  GcfGeometry geometry;
  GVariant *channels;
} GstCufftStagePrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (GstCufftStage, gst_cufft_stage, GST_TYPE_CUFFT_ELEMENT);

static GVariant *
describe_channel (const GcfChannel *channel, const GcfTransform *transform, gboolean padded)
{
  g_auto (GVariantDict) fields = G_VARIANT_DICT_INIT (NULL);

  g_variant_dict_insert (&fields, "component", "i", channel->component);
  g_variant_dict_insert (&fields, "field", "i", channel->field);
  g_variant_dict_insert (&fields, "width", "i", channel->width);
  g_variant_dict_insert (&fields, "height", "i", channel->height);
  g_variant_dict_insert (&fields, "padded-width", "i", transform->width);
  g_variant_dict_insert (&fields, "padded-height", "i", transform->height);
  g_variant_dict_insert (
      &fields, "columns", "i", padded ? transform->width : transform->spectrum_width);
  g_variant_dict_insert (
      &fields, "rows", "i", padded ? transform->height : transform->spectrum_height);
  g_variant_dict_insert (&fields, "offset", "t",
      (guint64) (padded ? transform->padded_offset : transform->spectrum_offset));
  return g_variant_dict_end (&fields);
}

static GVariant *
describe_channels (GstCufftStage *self, const GcfSignal *signal)
{
  GstCufftStagePrivate *last = gst_cufft_stage_get_instance_private (self);
  const GcfLayout *layout = gcf_signal_get_layout (signal);
  const GcfGeometry *geometry = gcf_signal_get_geometry (signal);
  GVariant *channels[GCF_MAX_CHANNELS];

  if (gcf_layout_equal (layout, &last->layout) && gcf_geometry_equal (geometry, &last->geometry))
    return last->channels;

  for (gint i = 0; i < layout->n_channels; i++)
    channels[i] = describe_channel (
        &layout->channels[i], &geometry->channels[i], gcf_signal_is_padded (signal));
  g_clear_pointer (&last->channels, g_variant_unref);
  last->channels = g_variant_ref_sink (g_variant_new_array (NULL, channels, layout->n_channels));
  last->layout = *layout;
  last->geometry = *geometry;
  return last->channels;
}

void
gst_cufft_stage_fill_buffer (GstCufftStage *self, GstBuffer *buffer, GcfSignal *signal)
{
  const GstCufftSiblings *siblings = GST_CUFFT_ELEMENT (self)->siblings;

  if (!siblings || !siblings->bypasses) {
    GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, LAYOUT_META);

    /* In GStreamer 1.20 a copied meta is writable only while the buffer that it came from is. */
    if (meta)
      gst_buffer_remove_meta (buffer, &meta->meta);
    meta = gst_buffer_add_custom_meta (buffer, LAYOUT_META);
    gst_structure_set (gst_custom_meta_get_structure (meta), "channels", G_TYPE_VARIANT,
        describe_channels (self, signal), NULL);
  }
  gst_buffer_append_memory (buffer, gst_cufft_memory_new (signal));
}

GcfSignal *
gst_cufft_stage_take_spectrum (GstBuffer **buffer, GError **error)
{
  GcfSignal *spectrum = gst_cufft_buffer_get_signal (*buffer, FALSE, error);

  if (spectrum) {
    *buffer = gst_buffer_make_writable (*buffer);
    gst_buffer_remove_all_memory (*buffer);
  }
  return spectrum;
}

static GstFlowReturn
gst_cufft_stage_generate_output (GstBaseTransform *trans, GstBuffer **output)
{
  GstCufftStage *self = GST_CUFFT_STAGE (trans);
  g_autoptr (GstBuffer) buffer = g_steal_pointer (&trans->queued_buf);
  g_autoptr (GError) error = NULL;

  *output = NULL;
  if (!buffer)
    return GST_FLOW_OK;

  /* A gap with no pixels stays a gap. */
  if (gst_cufft_push_if_gap (trans->srcpad, buffer))
    return GST_FLOW_OK;

  GstCufftControl *control = GST_CUFFT_ELEMENT (self)->control;
  gst_cufft_control_enter (control);
  GcfSignal *signal = GST_CUFFT_STAGE_GET_CLASS (self)->process (self, &buffer, &error);
  gst_cufft_control_leave (control);

  if (error)
    return gst_cufft_post_error (self, error);
  if (signal)
    gst_cufft_stage_fill_buffer (self, buffer, signal);
  *output = g_steal_pointer (&buffer);
  return GST_FLOW_OK;
}

/* Between signals only the media type changes, to that of the other pad. */
static GstCaps *
gst_cufft_stage_transform_caps (
    GstBaseTransform *trans, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  g_autoptr (GstCaps) other =
      gst_pad_get_pad_template_caps (direction == GST_PAD_SINK ? trans->srcpad : trans->sinkpad);
  const gchar *media = gst_structure_get_name (gst_caps_get_structure (other, 0));
  GstCaps *renamed = gst_caps_copy (caps);

  for (guint i = 0; i < gst_caps_get_size (renamed); i++)
    gst_structure_set_name (gst_caps_get_structure (renamed, i), media);
  return gst_cufft_caps_filter (renamed, filter);
}

static void
gst_cufft_stage_finalize (GObject *object)
{
  GstCufftStagePrivate *last = gst_cufft_stage_get_instance_private (GST_CUFFT_STAGE (object));

  g_clear_pointer (&last->channels, g_variant_unref);
  G_OBJECT_CLASS (gst_cufft_stage_parent_class)->finalize (object);
}

static void
gst_cufft_stage_class_init (GstCufftStageClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  /* Tagged so that it is never copied without the memory that it describes. */
  static const gchar *tags[] = { GST_META_TAG_MEMORY_STR, NULL };
  gst_meta_register_custom (LAYOUT_META, tags, NULL, NULL, NULL);

  G_OBJECT_CLASS (klass)->finalize = gst_cufft_stage_finalize;
  transform_class->generate_output = gst_cufft_stage_generate_output;
  transform_class->transform_caps = gst_cufft_stage_transform_caps;
  gst_type_mark_as_plugin_api (GST_TYPE_CUFFT_STAGE, 0);
}

static void
gst_cufft_stage_init (GstCufftStage *self)
{
  gst_base_transform_set_passthrough (GST_BASE_TRANSFORM (self), FALSE);
}
