#include "elements/base/gstcufftoutput.h"

#include "elements/base/gstcufftquery.h"
#include "elements/common/gstcufftcaps.h"
#include "elements/common/gstcufftelements.h"
#include "elements/memory/gstcufftcuda.h"
#include "elements/memory/gstcufftframe.h"
#include "elements/memory/gstcufftmemory.h"
#include "elements/memory/gstcufftpinned.h"
#include "lib/error.h"

/* All the streaming thread's. */
typedef struct {
  GstCufftFrameInfo info; /* of the output */
  gboolean cuda_backend, cuda_memory;

  /* Our own rather than downstream's, because its memory must be in the engine's context. */
  GstBufferPool *cuda_pool;
  GcfEngine *cuda_pool_engine;
  GstMiniObject *offered_stream; /* the CUDA stream that downstream reads on, if it says */

  GcfBlock *pinned; /* under the output buffer that is being made, if any */
} GstCufftOutputPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (GstCufftOutput, gst_cufft_output, GST_TYPE_BASE_TRANSFORM);

static GstCufftOutputPrivate *
private_of (GstBaseTransform *trans)
{
  return gst_cufft_output_get_instance_private (GST_CUFFT_OUTPUT (trans));
}

static void
drop_cuda_pool (GstCufftOutputPrivate *priv)
{
  if (priv->cuda_pool)
    gst_buffer_pool_set_active (priv->cuda_pool, FALSE);
  gst_clear_object (&priv->cuda_pool);
  g_clear_pointer (&priv->cuda_pool_engine, gcf_engine_unref);
}

static gboolean
gst_cufft_output_stop (GstBaseTransform *trans)
{
  drop_cuda_pool (private_of (trans));
  gst_clear_mini_object (&private_of (trans)->offered_stream);
  g_clear_pointer (&private_of (trans)->pinned, gcf_block_unref);
  return TRUE;
}

static gboolean
gst_cufft_output_set_caps (GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  GstCufftOutputPrivate *priv = private_of (trans);
  g_autoptr (GError) error = NULL;

  drop_cuda_pool (priv);
  priv->cuda_backend = gst_cufft_caps_have_cuda_backend (incaps);
  priv->cuda_memory = gst_cufft_caps_have_cuda_memory (outcaps);
  if (gst_cufft_frame_info_from_caps (&priv->info, outcaps, &error))
    return TRUE;
  gst_cufft_post_error (trans, error);
  return FALSE;
}

/* The CPU writes into downstream's pool or one like it. The GPU's memory is recycled by its engine,
 * which also works behind elements that defeat a pool. */
static gboolean
gst_cufft_output_decide_allocation (GstBaseTransform *trans, GstQuery *query)
{
  GstCufftOutputPrivate *priv = private_of (trans);
  g_autoptr (GstBufferPool) pool = NULL;
  guint size = 0, min = 0, max = 0;
  GstCaps *caps;

  gst_query_parse_allocation (query, &caps, NULL);
  if (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_parse_nth_allocation_pool (query, 0, &pool, &size, &min, &max);
  while (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_remove_nth_allocation_pool (query, 0);
  gst_clear_mini_object (&priv->offered_stream);
  priv->offered_stream = gst_cufft_cuda_get_offered_stream (pool);
  if (priv->cuda_backend)
    return TRUE;

  if (!pool)
    pool = gst_cufft_frame_pool_new (&priv->info, caps, NULL);
  if (gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL)) {
    GstStructure *config = gst_buffer_pool_get_config (pool);

    gst_buffer_pool_config_set_params (config, caps, MAX (size, (guint) priv->info.size), min, max);
    gst_buffer_pool_config_add_option (config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    gst_buffer_pool_set_config (pool, config);
  }
  gst_query_add_allocation_pool (query, pool, MAX (size, (guint) priv->info.size), min, max);
  return GST_BASE_TRANSFORM_CLASS (gst_cufft_output_parent_class)->decide_allocation (trans, query);
}

/* The chain ends here: kernels further on belong to another, with padding of its own. */
static gboolean
gst_cufft_output_query (GstBaseTransform *trans, GstPadDirection direction, GstQuery *query)
{
  return !gst_cufft_reach_query_parse (query) &&
      GST_BASE_TRANSFORM_CLASS (gst_cufft_output_parent_class)->query (trans, direction, query);
}

/* Signals have memory of their own, so there is nothing to propose. */
static gboolean
gst_cufft_output_propose_allocation (
    GstBaseTransform *trans, GstQuery *decide_query, GstQuery *query)
{
  return TRUE;
}

static gboolean
gst_cufft_output_transform_size (GstBaseTransform *trans, GstPadDirection direction, GstCaps *caps,
    gsize size, GstCaps *othercaps, gsize *othersize)
{
  *othersize = private_of (trans)->info.size;
  return direction == GST_PAD_SINK;
}

static GstBuffer *
acquire_cuda_buffer (GstBaseTransform *trans, GcfEngine *engine)
{
  GstCufftOutputPrivate *priv = private_of (trans);
  GstBuffer *buffer = NULL;

  if (priv->cuda_pool_engine != engine) {
    g_autoptr (GstCaps) caps = gst_pad_get_current_caps (trans->srcpad);

    drop_cuda_pool (priv);
    priv->cuda_pool = caps ? gst_cufft_cuda_pool_new (engine, caps, priv->info.size) : NULL;
    if (!priv->cuda_pool || !gst_buffer_pool_set_active (priv->cuda_pool, TRUE))
      return NULL;
    priv->cuda_pool_engine = gcf_engine_ref (engine);
  }
  gst_buffer_pool_acquire_buffer (priv->cuda_pool, &buffer, NULL);
  return buffer;
}

static GstBuffer *
allocate_host_buffer (GstCufftOutputPrivate *priv, GcfEngine *engine)
{
  priv->pinned = gcf_engine_alloc_pinned (engine, priv->info.size);
  if (!priv->pinned) {
    gpointer pageable = g_try_malloc (priv->info.size);
    return pageable ? gst_buffer_new_wrapped (pageable, priv->info.size) : NULL;
  }

  GstBuffer *buffer = gst_buffer_new ();
  gst_buffer_append_memory (buffer, gst_cufft_pinned_memory_new (priv->pinned));
  return buffer;
}

static GcfSignal *
get_signal (GstBaseTransform *trans, GstBuffer *input, GError **error)
{
  const gboolean padded = GST_CUFFT_OUTPUT_GET_CLASS (trans)->takes_padded;
  const GcfFormat *promised = &private_of (trans)->info.format;
  g_autoptr (GcfSignal) signal = gst_cufft_buffer_get_signal (input, padded, error);

  if (!signal)
    return NULL;

  /* The target is sized by the caps, so a signal that differs from them would overrun it. */
  const GcfFormat *format = &gcf_signal_get_layout (signal)->format;
  if (format->width != promised->width || format->height != promised->height ||
      (padded &&
          (memcmp (format->row_bytes, promised->row_bytes, sizeof format->row_bytes) != 0 ||
              memcmp (format->rows, promised->rows, sizeof format->rows) != 0))) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_FRAME,
        "This buffer stands for a %dx%d frame that is not the %dx%d one of its caps. Change sizes "
        "and formats before cufftforward or after cufftcrop.",
        format->width, format->height, promised->width, promised->height);
    return NULL;
  }
  return g_steal_pointer (&signal);
}

static GstFlowReturn
gst_cufft_output_prepare_output_buffer (
    GstBaseTransform *trans, GstBuffer *input, GstBuffer **output)
{
  GstCufftOutputPrivate *priv = private_of (trans);
  g_autoptr (GError) error = NULL;

  g_clear_pointer (&priv->pinned, gcf_block_unref);
  if (!priv->cuda_backend)
    return GST_BASE_TRANSFORM_CLASS (gst_cufft_output_parent_class)
        ->prepare_output_buffer (trans, input, output);

  g_autoptr (GcfSignal) signal = get_signal (trans, input, &error);
  if (!signal) {
    gst_cufft_post_error (trans, error);
    return GST_FLOW_ERROR;
  }

  GcfEngine *engine = gcf_signal_get_engine (signal);
  *output =
      priv->cuda_memory ? acquire_cuda_buffer (trans, engine) : allocate_host_buffer (priv, engine);
  if (!*output) {
    GST_ELEMENT_ERROR (trans, RESOURCE, NO_SPACE_LEFT,
        ("Out of %s memory for an output frame. Hold fewer frames downstream.",
            priv->cuda_memory ? "GPU" : "host"),
        (NULL));
    return GST_FLOW_ERROR;
  }
  GST_BASE_TRANSFORM_GET_CLASS (trans)->copy_metadata (trans, input, *output);
  return GST_FLOW_OK;
}

/* Not by mapping, which would wait for the block's last download. The next one queues behind it. */
static void
target_pinned (GcfTarget *target, const GstCufftFrameInfo *info, GcfBlock *pinned)
{
  target->pinned = pinned;
  for (gint plane = 0; plane < info->format.n_planes; plane++) {
    target->planes.data[plane] = (guint8 *) pinned->data + info->video.offset[plane];
    target->planes.stride[plane] =
        info->is_float ? info->format.row_bytes[0] : info->video.stride[plane];
  }
}

static gboolean
draw (GstBaseTransform *trans, GstBuffer *input, GstBuffer *output, GError **error)
{
  GstCufftOutputPrivate *priv = private_of (trans);
  g_autoptr (GcfBlock) pinned = g_steal_pointer (&priv->pinned);
  g_autoptr (GcfSignal) signal = get_signal (trans, input, error);
  g_autoptr (GstCufftMapping) mapping = NULL;
  GcfTarget target = { 0 };

  if (!signal)
    return FALSE;

  if (pinned) {
    target_pinned (&target, &priv->info, pinned);
  } else {
    const GstMapFlags on_device = gst_cufft_cuda_map_flag (gcf_signal_get_engine (signal), output);

    target.reader = on_device ? gst_cufft_cuda_get_reader (output, priv->offered_stream) : NULL;
    mapping = gst_cufft_mapping_new (&priv->info, output, GST_MAP_WRITE | on_device, error);
    if (!mapping)
      return FALSE;
    target.planes = mapping->planes;
    target.on_device = on_device != 0;
    target.on_our_stream = target.on_device && gst_cufft_cuda_leave_sync_to_readers (output);
  }
  return GST_CUFFT_OUTPUT_GET_CLASS (trans)->draw (
      GST_CUFFT_OUTPUT (trans), signal, &target, error);
}

static GstFlowReturn
gst_cufft_output_transform (GstBaseTransform *trans, GstBuffer *input, GstBuffer *output)
{
  g_autoptr (GError) error = NULL;

  gst_cufft_sync_values (trans, &trans->segment, input);
  if (draw (trans, input, output, &error))
    return GST_FLOW_OK;
  gst_cufft_post_error (trans, error);
  return GST_FLOW_ERROR;
}

static void
gst_cufft_output_class_init (GstCufftOutputClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  transform_class->stop = gst_cufft_output_stop;
  transform_class->set_caps = gst_cufft_output_set_caps;
  transform_class->query = gst_cufft_output_query;
  transform_class->decide_allocation = gst_cufft_output_decide_allocation;
  transform_class->propose_allocation = gst_cufft_output_propose_allocation;
  transform_class->transform_size = gst_cufft_output_transform_size;
  transform_class->prepare_output_buffer = gst_cufft_output_prepare_output_buffer;
  transform_class->transform = gst_cufft_output_transform;
  gst_type_mark_as_plugin_api (GST_TYPE_CUFFT_OUTPUT, 0);
}

static void
gst_cufft_output_init (GstCufftOutput *self)
{
  gst_base_transform_set_gap_aware (GST_BASE_TRANSFORM (self), TRUE);
}
