/**
 * SECTION:element-cufftmatch
 *
 * Finds a template in each frame's luma by zero-mean normalised cross-correlation, which is blind
 * to brightness and contrast. Each match becomes a #GstVideoRegionOfInterestMeta and an element
 * message.
 *
 * |[
 * gst-launch-1.0 -m filesrc location=in.mp4 ! decodebin ! videoconvert \
 *     ! cufftmatch template-location=logo.png display=true ! videoconvert ! autovideosink
 * ]|
 */

#include "elements/base/gstcufftdevice.h"
#include "elements/base/gstcufftmatchcaps.h"
#include "elements/base/gstcufftmatchreport.h"
#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftelements.h"
#include "elements/kernel/gstcufftkernelsettings.h"
#include "elements/memory/gstcufftcuda.h"
#include "lib/error.h"

#define DEFAULT_THRESHOLD 0.8
#define DEFAULT_MAX_MATCHES 10
#define MOST_MATCHES 1024

enum {
  PROP_TEMPLATE = GST_CUFFT_DEVICE_N_PROPS,
  PROP_TEMPLATE_LOCATION,
  PROP_THRESHOLD,
  PROP_MAX_MATCHES,
  PROP_OUTPUT,
  PROP_DISPLAY,
};

G_DECLARE_FINAL_TYPE (GstCufftMatch, gst_cufft_match, GST, CUFFT_MATCH, GstBaseTransform)

struct _GstCufftMatch {
  GstBaseTransform parent;

  /* Under the object lock. */
  GstCufftDevice device;
  GstCufftKernelSettings source; /* the template's sample and location */
  gdouble threshold;
  guint max_matches;
  GstCufftMatchOutput output;
  gboolean display;

  /* The streaming thread's. */
  GstCufftFrameInfo in, out;
  GcfTaps *picture;
  guint picture_serial; /* of the source that was last tried */
  GcfMatcher *matcher;  /* of the picture; NULL until a frame of these caps has come */
};

G_DEFINE_TYPE (GstCufftMatch, gst_cufft_match, GST_TYPE_BASE_TRANSFORM);
GST_ELEMENT_REGISTER_DEFINE_WITH_CODE (cufftmatch, "cufftmatch", GST_RANK_NONE,
    gst_cufft_match_get_type (), gst_cufft_element_init ());

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_cufft_match_parent_class)

static void
gst_cufft_match_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GstCufftMatch *self = GST_CUFFT_MATCH (object);

  GST_OBJECT_LOCK (self);
  switch (id) {
    case PROP_TEMPLATE:
      g_clear_pointer (&self->source.sample, gst_sample_unref);
      self->source.sample = g_value_dup_boxed (value);
      self->source.source_serial++;
      break;
    case PROP_TEMPLATE_LOCATION:
      g_free (self->source.location);
      self->source.location = g_value_dup_string (value);
      self->source.source_serial++;
      break;
    case PROP_THRESHOLD:
      self->threshold = g_value_get_double (value);
      break;
    case PROP_MAX_MATCHES:
      self->max_matches = g_value_get_uint (value);
      break;
    case PROP_OUTPUT:
      self->output = g_value_get_enum (value);
      break;
    case PROP_DISPLAY:
      self->display = g_value_get_boolean (value);
      break;
    default:
      if (!gst_cufft_device_set_property (&self->device, id, value))
        G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
  }
  GST_OBJECT_UNLOCK (self);
}

static void
gst_cufft_match_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GstCufftMatch *self = GST_CUFFT_MATCH (object);

  GST_OBJECT_LOCK (self);
  switch (id) {
    case PROP_TEMPLATE:
      g_value_set_boxed (value, self->source.sample);
      break;
    case PROP_TEMPLATE_LOCATION:
      g_value_set_string (value, self->source.location);
      break;
    case PROP_THRESHOLD:
      g_value_set_double (value, self->threshold);
      break;
    case PROP_MAX_MATCHES:
      g_value_set_uint (value, self->max_matches);
      break;
    case PROP_OUTPUT:
      g_value_set_enum (value, self->output);
      break;
    case PROP_DISPLAY:
      g_value_set_boolean (value, self->display);
      break;
    default:
      if (!gst_cufft_device_get_property (&self->device, id, value))
        G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
  }
  GST_OBJECT_UNLOCK (self);
}

static gboolean
gives_scores (GstCufftMatch *self)
{
  GST_OBJECT_LOCK (self);
  const gboolean scores = self->output == GST_CUFFT_MATCH_OUTPUT_SCORES;
  GST_OBJECT_UNLOCK (self);
  return scores;
}

static gboolean
displays (GstCufftMatch *self)
{
  GST_OBJECT_LOCK (self);
  const gboolean display = self->display;
  GST_OBJECT_UNLOCK (self);
  return display;
}

static GcfTaps *
load_picture (GstCufftMatch *self, GError **error)
{
  g_auto (GstCufftKernelSettings) source = { NULL };

  GST_OBJECT_LOCK (self);
  gst_cufft_kernel_settings_copy (&source, &self->source);
  GST_OBJECT_UNLOCK (self);

  self->picture_serial = source.source_serial;
  if (gst_cufft_kernel_settings_have_source (&source))
    return gst_cufft_kernel_settings_load (&source, error);
  g_set_error_literal (error, GCF_ERROR, GCF_ERROR_SETTINGS,
      "There is no template to look for. Set template-location or template.");
  return NULL;
}

static gboolean
gst_cufft_match_start (GstBaseTransform *trans)
{
  GstCufftMatch *self = GST_CUFFT_MATCH (trans);
  g_autoptr (GError) error = NULL;
  g_autoptr (GcfTaps) picture = load_picture (self, &error);

  if (!picture) {
    gst_cufft_post_error (self, error);
    return FALSE;
  }
  if (!gst_cufft_device_open (&self->device))
    return FALSE;
  if (gives_scores (self) && displays (self)) {
    GST_ELEMENT_WARNING (self, LIBRARY, SETTINGS,
        ("display has no effect with output=scores. Leave one of them out."), (NULL));
  }
  self->picture = g_steal_pointer (&picture);
  return TRUE;
}

static gboolean
gst_cufft_match_stop (GstBaseTransform *trans)
{
  GstCufftMatch *self = GST_CUFFT_MATCH (trans);

  g_clear_pointer (&self->matcher, gcf_matcher_free);
  g_clear_pointer (&self->picture, gcf_taps_unref);
  gst_cufft_device_close (&self->device);
  return TRUE;
}

static GstCaps *
gst_cufft_match_transform_caps (
    GstBaseTransform *trans, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  return gst_cufft_caps_filter (
      gst_cufft_match_caps_transform (caps, direction, gives_scores (GST_CUFFT_MATCH (trans))),
      filter);
}

static gboolean
gst_cufft_match_set_caps (GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  GstCufftMatch *self = GST_CUFFT_MATCH (trans);
  g_autoptr (GError) error = NULL;

  g_clear_pointer (&self->matcher, gcf_matcher_free);
  gst_base_transform_set_in_place (trans, !gives_scores (self));
  if (gst_cufft_frame_info_from_caps (&self->in, incaps, &error) &&
      gst_cufft_frame_info_from_caps (&self->out, outcaps, &error))
    return TRUE;
  gst_cufft_post_error (self, error);
  return FALSE;
}

static gboolean
gst_cufft_match_transform_size (GstBaseTransform *trans, GstPadDirection direction, GstCaps *caps,
    gsize size, GstCaps *othercaps, gsize *othersize)
{
  *othersize = GST_CUFFT_MATCH (trans)->out.size;
  return direction == GST_PAD_SINK;
}

static gboolean
gst_cufft_match_query (GstBaseTransform *trans, GstPadDirection direction, GstQuery *query)
{
  return gst_cufft_device_answer_query (&GST_CUFFT_MATCH (trans)->device, query) ||
      PARENT_CLASS->query (trans, direction, query);
}

/* Frames that pass through must suit downstream, so its pool and its word on strides hold. */
static gboolean
gst_cufft_match_propose_allocation (
    GstBaseTransform *trans, GstQuery *decide_query, GstQuery *query)
{
  GstCufftDevice *device = &GST_CUFFT_MATCH (trans)->device;
  guint index;

  if (!gst_base_transform_is_in_place (trans))
    return gst_cufft_device_propose_allocation (device, query);

  /* Upstream must still do its own cropping, since the whole frame is searched. */
  const gboolean answered = gst_pad_peer_query (trans->srcpad, query);
  while (gst_query_find_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, &index))
    gst_query_remove_nth_allocation_meta (query, index);
  if (answered && gst_query_get_n_allocation_pools (query) > 0)
    return TRUE;

  const guint n_metas = gst_query_get_n_allocation_metas (query);
  if (!gst_cufft_device_propose_allocation (device, query))
    return FALSE;
  while ((index = gst_query_get_n_allocation_metas (query)) > n_metas)
    gst_query_remove_nth_allocation_meta (query, index - 1);
  return TRUE;
}

/* A change that is no good leaves the template that was there. */
static void
follow_template (GstCufftMatch *self)
{
  GST_OBJECT_LOCK (self);
  const gboolean changed = self->source.source_serial != self->picture_serial;
  GST_OBJECT_UNLOCK (self);
  if (!changed)
    return;

  g_autoptr (GError) error = NULL;
  g_autoptr (GcfTaps) picture = load_picture (self, &error);
  GcfMatcher *matcher =
      picture ? gcf_matcher_new (self->device.engine, &self->in.format, picture, &error) : NULL;

  if (!matcher) {
    GST_ELEMENT_WARNING (
        self, LIBRARY, SETTINGS, ("%s The previous template stays.", error->message), (NULL));
    return;
  }
  g_clear_pointer (&self->matcher, gcf_matcher_free);
  g_clear_pointer (&self->picture, gcf_taps_unref);
  self->matcher = matcher;
  self->picture = g_steal_pointer (&picture);
}

/* @map may be NULL. The input is mapped here, not imported, so that it is let go of on return:
 * the device would do that later, and until then the buffer could take no meta. */
static GArray *
find (GstCufftMatch *self, GstBuffer *input, const GcfTarget *map, GError **error)
{
  GcfEngine *engine = self->device.engine;

  gst_cufft_sync_values (self, &GST_BASE_TRANSFORM (self)->segment, input);
  follow_template (self);
  if (!self->matcher)
    self->matcher = gcf_matcher_new (engine, &self->in.format, self->picture, error);
  if (!self->matcher)
    return NULL;

  GST_OBJECT_LOCK (self);
  const GcfMatchParams params = { (gfloat) self->threshold, self->max_matches, map,
    &self->out.format };
  GST_OBJECT_UNLOCK (self);

  const GstMapFlags on_device = gst_cufft_cuda_map_flag (engine, input);
  g_autoptr (GstCufftMapping) mapping =
      gst_cufft_mapping_new (&self->in, input, GST_MAP_READ | on_device, error);
  if (!mapping)
    return NULL;

  const GcfSource source = {
    .planes = mapping->planes,
    .on_device = on_device != 0,
    .stream = on_device ? gst_cufft_cuda_get_writer (input) : NULL,
  };
  return gcf_matcher_find (self->matcher, &source, &params, error);
}

static gboolean
outline (GstCufftMatch *self, GstBuffer *buffer, const GArray *matches, GError **error)
{
  /* Mapping would copy shared memory too, but then it would be too late to ask where it is. */
  if (!gst_buffer_is_all_memory_writable (buffer)) {
    g_autoptr (GstBuffer) copy = gst_buffer_copy_deep (buffer);

    if (copy)
      gst_buffer_replace_all_memory (buffer, gst_buffer_get_all_memory (copy));
  }

  const GstMapFlags on_device = gst_cufft_cuda_map_flag (self->device.engine, buffer);
  g_autoptr (GstCufftMapping) mapping =
      gst_cufft_mapping_new (&self->in, buffer, GST_MAP_READWRITE | on_device, error);

  return mapping &&
      gcf_matcher_outline (self->matcher, matches,
          &(GcfTarget){ .planes = mapping->planes, .on_device = on_device != 0 }, error);
}

static GArray *
find_and_map (GstCufftMatch *self, GstBuffer *input, GstBuffer *output, GError **error)
{
  g_autoptr (GstCufftMapping) map =
      gst_cufft_mapping_new (&self->out, output, GST_MAP_WRITE, error);

  return map ? find (self, input, &(GcfTarget){ .planes = map->planes }, error) : NULL;
}

static GArray *
find_and_display (GstCufftMatch *self, GstBuffer *buffer, GError **error)
{
  g_autoptr (GArray) matches = find (self, buffer, NULL, error);

  if (matches && matches->len > 0 && displays (self) && !outline (self, buffer, matches, error))
    return NULL;
  return g_steal_pointer (&matches);
}

static GstFlowReturn
gst_cufft_match_transform (GstBaseTransform *trans, GstBuffer *input, GstBuffer *output)
{
  GstCufftMatch *self = GST_CUFFT_MATCH (trans);
  g_autoptr (GError) error = NULL;

  if (gst_cufft_buffer_is_empty_gap (input)) {
    gst_buffer_set_size (output, 0);
    return GST_FLOW_OK;
  }

  g_autoptr (GArray) matches = input == output ? find_and_display (self, output, &error)
                                               : find_and_map (self, input, output, &error);
  if (!matches) {
    gst_cufft_post_error (self, error);
    return GST_FLOW_ERROR;
  }
  gst_cufft_report_matches (trans, output, matches);
  return GST_FLOW_OK;
}

static GstFlowReturn
gst_cufft_match_transform_ip (GstBaseTransform *trans, GstBuffer *buffer)
{
  return gst_cufft_match_transform (trans, buffer, buffer);
}

static void
gst_cufft_match_finalize (GObject *object)
{
  gst_cufft_kernel_settings_clear (&GST_CUFFT_MATCH (object)->source);
  G_OBJECT_CLASS (gst_cufft_match_parent_class)->finalize (object);
}

static void
install_properties (GObjectClass *klass)
{
  gst_cufft_device_install_properties (klass);
  g_object_class_install_property (klass, PROP_TEMPLATE,
      g_param_spec_boxed ("template", "Template",
          "The picture to find, as a sample of " GST_CUFFT_MEDIA_FLOAT
          " (width, height, and channels 1 or 3); overrides template-location",
          GST_TYPE_SAMPLE, GST_CUFFT_PARAM_PLAYING));
  g_object_class_install_property (klass, PROP_TEMPLATE_LOCATION,
      g_param_spec_string ("template-location", "Template file",
          "The picture to find, as a PNG, TIFF, OpenEXR, FITS, NPY, CSV or text file", NULL,
          GST_CUFFT_PARAM_PLAYING));
  g_object_class_install_property (klass, PROP_THRESHOLD,
      g_param_spec_double ("threshold", "Threshold",
          "The score that a match must exceed (0 = unrelated, 1 = the same but for brightness and "
          "contrast)",
          0, 1, DEFAULT_THRESHOLD, GST_CUFFT_PARAM_CONTROLLABLE));
  g_object_class_install_property (klass, PROP_MAX_MATCHES,
      g_param_spec_uint ("max-matches", "Most matches",
          "Number of matches to report in a frame at most, best first", 0, MOST_MATCHES,
          DEFAULT_MAX_MATCHES, GST_CUFFT_PARAM_CONTROLLABLE));
  g_object_class_install_property (klass, PROP_OUTPUT,
      g_param_spec_enum ("output", "Output", "What the frames that come out show",
          gst_cufft_match_output_get_type (), GST_CUFFT_MATCH_OUTPUT_PICTURE,
          GST_CUFFT_PARAM_READY));
  g_object_class_install_property (klass, PROP_DISPLAY,
      g_param_spec_boolean ("display", "Display", "Outline the matches in the picture", FALSE,
          GST_CUFFT_PARAM_PLAYING));
}

static void
gst_cufft_match_class_init (GstCufftMatchClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  object_class->set_property = gst_cufft_match_set_property;
  object_class->get_property = gst_cufft_match_get_property;
  object_class->finalize = gst_cufft_match_finalize;
  install_properties (object_class);

  gst_element_class_set_static_metadata (element_class, "Template matcher", "Filter/Analyzer/Video",
      "Finds a picture in frames by normalised cross-correlation, on the GPU or the CPU",
      GST_CUFFT_AUTHOR);
  gst_cufft_add_pad_templates (
      element_class, gst_cufft_match_caps_new_input (), gst_cufft_caps_new_frames ());

  transform_class->start = gst_cufft_match_start;
  transform_class->stop = gst_cufft_match_stop;
  transform_class->transform_caps = gst_cufft_match_transform_caps;
  transform_class->set_caps = gst_cufft_match_set_caps;
  transform_class->transform_size = gst_cufft_match_transform_size;
  transform_class->query = gst_cufft_match_query;
  transform_class->propose_allocation = gst_cufft_match_propose_allocation;
  transform_class->transform = gst_cufft_match_transform;
  transform_class->transform_ip = gst_cufft_match_transform_ip;
}

static void
gst_cufft_match_init (GstCufftMatch *self)
{
  gst_cufft_device_init (&self->device, GST_ELEMENT (self));
  gst_cufft_kernel_settings_init (&self->source);
  self->threshold = DEFAULT_THRESHOLD;
  self->max_matches = DEFAULT_MAX_MATCHES;
  gst_base_transform_set_gap_aware (GST_BASE_TRANSFORM (self), TRUE);
}
