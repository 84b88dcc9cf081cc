#include "elements/memory/gstcufftoutlet.h"

#include "elements/memory/gstcufftcuda.h"
#include "elements/memory/gstcufftpinned.h"
#include "lib/error.h"

static G_DEFINE_QUARK (GstCufftBlackened, blackened);

static void
drop_cuda_pool (GstCufftOutlet *outlet)
{
  if (outlet->cuda_pool)
    gst_buffer_pool_set_active (outlet->cuda_pool, FALSE);
  gst_clear_object (&outlet->cuda_pool);
  g_clear_pointer (&outlet->cuda_pool_engine, gcf_engine_unref);
}

void
gst_cufft_outlet_clear (GstCufftOutlet *outlet)
{
  drop_cuda_pool (outlet);
  gst_clear_caps (&outlet->caps);
  gst_clear_mini_object (&outlet->offered_stream);
  g_clear_pointer (&outlet->pinned, gcf_block_unref);
  *outlet = (GstCufftOutlet){ 0 };
}

gboolean
gst_cufft_outlet_set_caps (
    GstCufftOutlet *outlet, GstCaps *caps, gboolean cuda_backend, GError **error)
{
  gst_cufft_outlet_clear (outlet);
  outlet->caps = gst_caps_ref (caps);
  outlet->cuda_backend = cuda_backend;
  return gst_cufft_frame_info_from_caps (&outlet->info, caps, error);
}

/* The CPU writes into downstream's pool or one like it. The GPU's memory is recycled by its engine,
 * which also works behind elements that defeat a pool. */
void
gst_cufft_outlet_decide_allocation (GstCufftOutlet *outlet, GstQuery *query)
{
  g_autoptr (GstBufferPool) pool = NULL;
  guint size = 0, min = 0, max = 0;

  if (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_parse_nth_allocation_pool (query, 0, &pool, &size, &min, &max);
  while (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_remove_nth_allocation_pool (query, 0);
  gst_clear_mini_object (&outlet->offered_stream);
  outlet->offered_stream = gst_cufft_cuda_get_offered_stream (pool);
  outlet->takes_strides = gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  if (outlet->cuda_backend)
    return;

  size = MAX (size, (guint) outlet->info.size);
  if (!pool)
    pool = gst_cufft_frame_pool_new (&outlet->info, outlet->caps, NULL);
  if (outlet->takes_strides) {
    GstStructure *config = gst_buffer_pool_get_config (pool);

    gst_buffer_pool_config_set_params (config, outlet->caps, size, min, max);
    gst_buffer_pool_config_add_option (config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    gst_buffer_pool_set_config (pool, config);
  }
  gst_query_add_allocation_pool (query, pool, size, min, max);
}

/* A pool serves one box, so that each of its buffers is blackened only once. */
static GstBuffer *
acquire_cuda_buffer (GstCufftOutlet *outlet, GcfEngine *engine, const GstVideoRectangle *box)
{
  GstBuffer *buffer = NULL;

  if (outlet->cuda_pool_engine != engine ||
      memcmp (box, &outlet->cuda_pool_box, sizeof *box) != 0) {
    drop_cuda_pool (outlet);
    outlet->cuda_pool = gst_cufft_cuda_pool_new (engine, outlet->caps, outlet->info.size, NULL);
    if (!outlet->cuda_pool || !gst_buffer_pool_set_active (outlet->cuda_pool, TRUE))
      return NULL;
    outlet->cuda_pool_engine = gcf_engine_ref (engine);
    outlet->cuda_pool_box = *box;
  }
  gst_buffer_pool_acquire_buffer (outlet->cuda_pool, &buffer, NULL);
  return buffer;
}

static GstBuffer *
allocate_host_buffer (GstCufftOutlet *outlet, GcfEngine *engine)
{
  outlet->pinned = gcf_engine_alloc_pinned (engine, outlet->info.size);
  if (!outlet->pinned) {
    gpointer pageable = g_try_malloc (outlet->info.size);
    return pageable ? gst_buffer_new_wrapped (pageable, outlet->info.size) : NULL;
  }

  GstBuffer *buffer = gst_buffer_new ();
  gst_buffer_append_memory (buffer, gst_cufft_pinned_memory_new (outlet->pinned));
  return buffer;
}

GstBuffer *
gst_cufft_outlet_new_buffer (
    GstCufftOutlet *outlet, GcfEngine *engine, const GstVideoRectangle *box, GError **error)
{
  g_clear_pointer (&outlet->pinned, gcf_block_unref);

  GstBuffer *buffer = outlet->info.cuda_memory ? acquire_cuda_buffer (outlet, engine, box)
                                               : allocate_host_buffer (outlet, engine);
  if (!buffer) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_MEMORY,
        "Out of %s memory for an output frame. Hold fewer frames downstream.",
        outlet->info.cuda_memory ? "GPU" : "host");
  }
  return buffer;
}

static void
fill_with_black (const GcfFormat *format, const GcfPlanes *planes)
{
  for (gint plane = 0; plane < format->n_planes; plane++)
    memset (planes->data[plane], 0, format->row_bytes[plane]);

  for (gint i = 0; i < GCF_MAX_COMPONENTS && format->type != GCF_SAMPLE_F32; i++) {
    const GcfComponent *component = &format->components[i];
    const gint code = i == GCF_COMPONENT_EXTRA ? format->max_code : (gint) component->black;
    const guint16 native = code << format->shift;
    const guint16 word =
        format->type == GCF_SAMPLE_U16_SWAPPED ? GUINT16_SWAP_LE_BE (native) : native;
    guint8 *sample = planes->data[component->plane] + component->offset;

    for (gint x = 0; x < component->width; x++, sample += component->step) {
      if (format->type == GCF_SAMPLE_U8)
        *sample = code;
      else
        memcpy (sample, &word, sizeof word);
    }
  }

  for (gint plane = 0; plane < format->n_planes; plane++) {
    for (gint row = 1; row < format->rows[plane]; row++) {
      memcpy (planes->data[plane] + row * planes->stride[plane], planes->data[plane],
          format->row_bytes[plane]);
    }
  }
}

/* On the host, which for CUDA memory means a round trip. */
static gboolean
blacken (GstCufftOutlet *outlet, GstBuffer *buffer, GError **error)
{
  GstMiniObject *memory = GST_MINI_OBJECT_CAST (gst_buffer_peek_memory (buffer, 0));
  g_auto (GstCufftMapping) mapping = { 0 };
  GstCufftPicture whole;

  if (gst_mini_object_get_qdata (memory, blackened_quark ()))
    return TRUE;
  gst_cufft_picture_init (&whole, &outlet->info, NULL);
  if (!gst_cufft_mapping_open (&mapping, NULL, &whole, buffer, GST_MAP_WRITE, error))
    return FALSE;
  if (outlet->cuda_pool)
    gst_mini_object_set_qdata (memory, blackened_quark (), memory, NULL);
  fill_with_black (&whole.format, &mapping.planes);
  return TRUE;
}

/* Not by mapping, which would wait for the block's last download. The next one queues behind it. */
static void
target_pinned (GcfTarget *target, const GstCufftPicture *picture, GcfBlock *pinned)
{
  const GstCufftFrameInfo *info = picture->info;

  target->pinned = pinned;
  for (gint plane = 0; plane < info->format.n_planes; plane++) {
    target->planes.data[plane] = (guint8 *) pinned->data + info->video.offset[plane];
    target->planes.stride[plane] =
        info->is_float ? info->format.row_bytes[0] : info->video.stride[plane];
  }
  target->planes = gcf_planes_from (&target->planes, &picture->format, picture->x, picture->y);
}

gboolean
gst_cufft_outlet_open (GstCufftOutlet *outlet, GcfEngine *engine, GstBuffer *buffer,
    const GstVideoRectangle *box, GstCufftMapping *mapping, GcfTarget *target, GError **error)
{
  g_autoptr (GcfBlock) pinned = g_steal_pointer (&outlet->pinned); /* the buffer holds it too */
  GstCufftPicture picture;

  *target = (GcfTarget){ 0 };
  gst_cufft_picture_init (&picture, &outlet->info, box);
  gst_cufft_picture_mark (&picture, buffer);
  if (!gst_cufft_picture_fills_frame (&picture) && !blacken (outlet, buffer, error))
    return FALSE;
  if (pinned) {
    target_pinned (target, &picture, pinned);
    return TRUE;
  }

  if (outlet->cuda_pool)
    target->reader = gst_cufft_cuda_get_reader (buffer, outlet->offered_stream);
  if (!gst_cufft_mapping_open (mapping, engine, &picture, buffer, GST_MAP_WRITE, error))
    return FALSE;
  target->planes = mapping->planes;
  target->on_device = mapping->on_device;
  target->on_our_stream = target->on_device && gst_cufft_cuda_leave_sync_to_readers (buffer);
  return TRUE;
}

/* Upstream was never told how many buffers downstream holds, so a fixed number could run out. */
static gboolean
is_ample (GstCufftOutlet *outlet, GstBufferPool *pool)
{
  if (!pool || pool == outlet->ample_pool)
    return TRUE;

  g_autoptr (GstStructure) config = gst_buffer_pool_get_config (pool);
  guint max = 0;

  gst_buffer_pool_config_get_params (config, NULL, NULL, NULL, &max);
  outlet->ample_pool = max == 0 ? pool : NULL;
  return max == 0;
}

static gboolean
is_laid_out_for (const GstCufftOutlet *outlet, GstBuffer *buffer)
{
  const GstVideoInfo *video = &outlet->info.video;
  const GstVideoMeta *meta = outlet->info.is_float ? NULL : gst_buffer_get_video_meta (buffer);

  if (meta && outlet->takes_strides)
    return TRUE;
  for (gint plane = 0; meta && plane < outlet->info.format.n_planes; plane++) {
    if (meta->offset[plane] != video->offset[plane] || meta->stride[plane] != video->stride[plane])
      return FALSE;
  }
  return gst_buffer_get_size (buffer) == outlet->info.size;
}

gboolean
gst_cufft_outlet_can_pass (
    GstCufftOutlet *outlet, GcfEngine *engine, const GstCufftPicture *picture, GstBuffer *buffer)
{
  const GstCufftFrameInfo *in = picture->info, *out = &outlet->info;

  if (in->cuda_memory != out->cuda_memory || in->video.finfo != out->video.finfo ||
      in->size != out->size || picture->x != picture->box.x || picture->y != picture->box.y ||
      !is_ample (outlet, buffer->pool))
    return FALSE;
  return out->cuda_memory ? gst_cufft_cuda_map_flag (engine, buffer) != 0
                          : is_laid_out_for (outlet, buffer);
}
