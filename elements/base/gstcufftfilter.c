#include "elements/base/gstcufftfilter.h"

#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftpads.h"

G_DEFINE_ABSTRACT_TYPE (GstCufftFilter, gst_cufft_filter, GST_TYPE_CUFFT_OUTPUT);

static GstCaps *
gst_cufft_filter_transform_caps (
    GstBaseTransform *trans, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  if (gst_base_transform_is_in_place (trans))
    return gst_cufft_caps_filter (gst_caps_ref (caps), filter);

  const gchar *backend = gst_cufft_device_get_backend_name (
      &GST_CUFFT_ELEMENT (trans)->device, GST_CUFFT_ELEMENT (trans)->control);
  return gst_cufft_caps_filter (gst_cufft_caps_in_any_memory (caps, direction, backend), filter);
}

/* Frames that are edited in place must suit downstream, so its pool and its word on strides hold.
 */
static gboolean
gst_cufft_filter_propose_allocation (
    GstBaseTransform *trans, GstQuery *decide_query, GstQuery *query)
{
  GstCufftDevice *device = &GST_CUFFT_ELEMENT (trans)->device;
  GstMiniObject *stream = gst_cufft_output_get_outlet (GST_CUFFT_OUTPUT (trans))->offered_stream;
  guint index;

  if (!gst_base_transform_is_in_place (trans))
    return gst_cufft_device_propose_allocation (device, query, stream);

  /* A crop is honoured but not invited, so that metas have one set of coordinates. */
  const gboolean answered = gst_pad_peer_query (trans->srcpad, query);
  while (gst_query_find_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, &index))
    gst_query_remove_nth_allocation_meta (query, index);
  if (answered && gst_query_get_n_allocation_pools (query) > 0)
    return TRUE;

  const guint n_metas = gst_query_get_n_allocation_metas (query);
  if (!gst_cufft_device_propose_allocation (device, query, stream))
    return FALSE;
  while ((index = gst_query_get_n_allocation_metas (query)) > n_metas)
    gst_query_remove_nth_allocation_meta (query, index - 1);
  return TRUE;
}

static gboolean
gst_cufft_filter_take (GstCufftOutput *self, GstCufftWork *work, GError **error)
{
  GstCufftElement *element = GST_CUFFT_ELEMENT (self);

  if (!gst_cufft_picture_find (&work->picture, &element->info, work->input, error))
    return FALSE;
  work->engine = element->device.engine;
  work->choice = gst_cufft_element_choose (
      element, work->input, work->picture.format.width, GCF_AXES_BOTH, error);
  return work->choice &&
      (!work->choice->settings->linear_light ||
          gst_cufft_frame_info_check_transfer (&element->info, error));
}

static void
gst_cufft_filter_class_init (GstCufftFilterClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  gst_cufft_add_pad_templates (
      GST_ELEMENT_CLASS (klass), gst_cufft_caps_new_frames (), gst_cufft_caps_new_frames ());
  transform_class->transform_caps = gst_cufft_filter_transform_caps;
  transform_class->propose_allocation = gst_cufft_filter_propose_allocation;
  GST_CUFFT_OUTPUT_CLASS (klass)->take = gst_cufft_filter_take;
  GST_CUFFT_OUTPUT_CLASS (klass)->keeps_metas = TRUE;
  gst_type_mark_as_plugin_api (GST_TYPE_CUFFT_FILTER, 0);
}

static void
gst_cufft_filter_init (GstCufftFilter *self)
{
}
