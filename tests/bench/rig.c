#include "tests/bench/rig.h"

#include <math.h>

#ifdef HAVE_CUDA_MEMORY
#include <cuda_runtime_api.h>
#include <gst/cuda/gstcudamemory.h>
#endif

#define CLIP_BYTES (160 << 20)
#define CLIP_MOST_FRAMES 80
#define CUDA_MEMORY "memory:CUDAMemory"
#define N_BATCHES 5
#define BATCH_MICROSECONDS 12000

Options options = { .backend = "cuda", .shrink = 1 };

struct Rig {
  const Clip *clip;
  GstElement *pipeline;
  GstPad *source;
  const Clip *maps; /* or NULL */
  GstPad *map_source;
  guint n_sent;
  gboolean queued; /* frames come out on another thread */
  guint n_kept;    /* frames that a look-ahead holds back */
  gboolean lends;
  gdouble startup;

  GMutex lock;
  GCond arrived;
  guint n_received;
  gboolean waiting; /* signalling is a system call, which is only made when needed */
  GQueue held;      /* the last outputs, so that the output rotates through memory too */
};

static void
check_component (
    const Kernel *kernel, const GstVideoFrame *input, const GstVideoFrame *output, gint component)
{
  const gint width = input->info.width, height = input->info.height,
             step = GST_VIDEO_FRAME_COMP_PSTRIDE (input, component);
  const gint bytes = GST_VIDEO_FRAME_COMP_DEPTH (input, component) > 8 ? 2 : 1;

  for (gint i = 0; i < N_CHECKS; i++) {
    gint x, y;

    pick_pixel (i, width, height, &x, &y);
    const gdouble expected = kernel_sum_at (kernel, GST_VIDEO_FRAME_COMP_DATA (input, component),
        width, height, GST_VIDEO_FRAME_COMP_STRIDE (input, component), step, bytes, x, y);
    const gdouble got = sample_at (GST_VIDEO_FRAME_COMP_DATA (output, component) +
            (gsize) y * GST_VIDEO_FRAME_COMP_STRIDE (output, component) + (gsize) x * step,
        bytes);
    if (fabs (got - expected) > 1 << input->info.finfo->shift[component])
      g_error ("K=%d: component %d at (%d, %d) is %g, not %g", kernel->width, component, x, y, got,
          expected);
  }
}

/* Subsampled chroma has a kernel of its own, and is left to the tests. */
static void
check_first_frame (Rig *rig, const Kernel *kernel)
{
  const GstVideoInfo *info = &rig->clip->info;
  GstVideoFrame input, output;

  if (!gst_video_frame_map (&input, info, g_ptr_array_index (rig->clip->frames, 0), GST_MAP_READ) ||
      !gst_video_frame_map (&output, info, g_queue_peek_head (&rig->held), GST_MAP_READ))
    g_error ("A frame cannot be mapped");
  for (guint i = 0; i < MIN (info->finfo->n_components, 3); i++) {
    if (info->finfo->w_sub[i] == 0)
      check_component (kernel, &input, &output, (gint) i);
  }
  gst_video_frame_unmap (&input);
  gst_video_frame_unmap (&output);
}

static GstPadProbeReturn
receive (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Rig *rig = data;
  GstBuffer *buffer = GST_PAD_PROBE_INFO_BUFFER (probe);
  const guint n_held = rig->clip->memory == MEMORY_CUDA ? rig->clip->frames->len : 1;
  GstMapInfo map;

  if (rig->lends) {
    if (buffer != g_ptr_array_index (rig->clip->frames, (rig->n_sent - 1) % rig->clip->frames->len))
      g_error ("A frame was not edited in place");
    gst_buffer_ref (buffer);
    return GST_PAD_PROBE_OK;
  }
  if (rig->clip->memory != MEMORY_CUDA) {
    if (!gst_buffer_map (buffer, &map, GST_MAP_READ))
      g_error ("A frame cannot be mapped");
    gst_buffer_unmap (buffer, &map);
  }

  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&rig->lock);
  g_queue_push_tail (&rig->held, gst_buffer_ref (buffer));
  if (rig->held.length > n_held)
    gst_buffer_unref (g_queue_pop_head (&rig->held));
  rig->n_received++;
  if (rig->waiting)
    g_cond_signal (&rig->arrived);
  return GST_PAD_PROBE_OK;
}

static GstBusSyncReply
stop_on_error (GstBus *bus, GstMessage *message, gpointer data)
{
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR) {
    GError *error;

    gst_message_parse_error (message, &error, NULL);
    g_error ("%s", error->message);
  }
  gst_message_unref (message);
  return GST_BUS_DROP;
}

static Rig *
build (const Clip *clip, const gchar *elements)
{
  g_autofree gchar *line = g_strdup_printf ("%s ! capsfilter caps=\"video/x-raw%s\" ! fakesink "
                                            "name=sink async=false enable-last-sample=false",
      elements, clip->memory == MEMORY_CUDA ? "(" CUDA_MEMORY ")" : "");
  g_autoptr (GError) error = NULL;
  Rig *rig = g_new0 (Rig, 1);

  rig->clip = clip;
  rig->queued = strstr (elements, "queue") || strstr (elements, "cufftdefocus");
  rig->pipeline = gst_parse_launch (line, &error);
  if (error)
    g_error ("%s", error->message);
  for (GList *child = GST_BIN_CHILDREN (rig->pipeline); child; child = child->next) {
    if (g_object_class_find_property (G_OBJECT_GET_CLASS (child->data), "look-ahead"))
      g_object_get (child->data, "look-ahead", &rig->n_kept, NULL);
  }
  g_mutex_init (&rig->lock);
  g_cond_init (&rig->arrived);
  return rig;
}

static void
open_stream (GstPad *source, GstCaps *caps)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_pad_push_event (source, gst_event_new_stream_start ("bench"));
  gst_pad_push_event (source, gst_event_new_caps (caps));
  gst_pad_push_event (source, gst_event_new_segment (&segment));
}

static void
play (Rig *rig)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (rig->pipeline);
  g_autoptr (GstPad) first = gst_bin_find_unlinked_pad (GST_BIN (rig->pipeline), GST_PAD_SINK);
  g_autoptr (GstPad) last = gst_element_get_static_pad (rig_get_element (rig, "sink"), "sink");

  gst_bus_set_sync_handler (bus, stop_on_error, NULL, NULL);
  gst_pad_add_probe (last, GST_PAD_PROBE_TYPE_BUFFER, receive, rig, NULL);
  rig->source = gst_object_ref_sink (gst_pad_new ("source", GST_PAD_SRC));
  gst_pad_set_active (rig->source, TRUE);
  gst_pad_link_full (rig->source, first, GST_PAD_LINK_CHECK_NOTHING);
  gst_element_set_state (rig->pipeline, GST_STATE_PLAYING);
  open_stream (rig->source, rig->clip->caps);
}

void
rig_add_maps (Rig *rig, const Clip *maps)
{
  g_autoptr (GstPad) pad = gst_element_request_pad_simple (rig_get_element (rig, "filter"), "map");

  rig->maps = maps;
  rig->map_source = gst_object_ref_sink (gst_pad_new ("maps", GST_PAD_SRC));
  gst_pad_set_active (rig->map_source, TRUE);
  gst_pad_link_full (rig->map_source, pad, GST_PAD_LINK_CHECK_NOTHING);
  open_stream (rig->map_source, maps->caps);
}

gboolean
rig_can_build (const gchar *elements)
{
  GstElement *pipeline = gst_parse_launch_full (elements, NULL, GST_PARSE_FLAG_FATAL_ERRORS, NULL);

  if (pipeline)
    gst_object_unref (pipeline);
  return pipeline != NULL;
}

Rig *
rig_new (const Clip *clip, const gchar *elements)
{
  Rig *rig = build (clip, elements);

  play (rig);
  return rig;
}

Rig *
rig_new_with_sample (
    const Clip *clip, const gchar *elements, const gchar *property, GstSample *sample)
{
  Rig *rig = build (clip, elements);

  g_object_set (rig_get_element (rig, "filter"), property, sample, NULL);
  play (rig);
  return rig;
}

Rig *
rig_new_chain (
    const Clip *clip, const Kernel *kernel, const gchar *forward_properties, gboolean queue)
{
  const gint64 start = g_get_monotonic_time ();
  g_autofree gchar *elements =
      g_strdup_printf ("cufftforward backend=cuda alpha-mode=copy %s ! cufftmodulate name=filter "
                       "normalize=none ! cufftinverse ! cufftcrop name=crop%s",
          forward_properties, queue ? " ! queue max-size-bytes=0 max-size-buffers=3" : "");
  g_autoptr (GstSample) sample = kernel_to_sample (kernel);
  Rig *rig = rig_new_with_sample (clip, elements, "kernel", sample);

  rig_run (rig, 1);
  rig->startup = (gdouble) (g_get_monotonic_time () - start);
  check_first_frame (rig, kernel);
  return rig;
}

void
rig_free (Rig *rig)
{
  gst_element_set_state (rig->pipeline, GST_STATE_NULL);
  g_queue_clear_full (&rig->held, (GDestroyNotify) gst_buffer_unref);
  gst_object_unref (rig->source);
  gst_clear_object (&rig->map_source);
  gst_object_unref (rig->pipeline);
  g_cond_clear (&rig->arrived);
  g_mutex_clear (&rig->lock);
  g_free (rig);
}

GstElement *
rig_get_element (Rig *rig, const gchar *name)
{
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (rig->pipeline), name);

  return element;
}

static void
finish_gpu (const Clip *clip)
{
#ifdef HAVE_CUDA_MEMORY
  GstMemory *memory = gst_buffer_peek_memory (g_ptr_array_index (clip->frames, 0), 0);

  if (!gst_cuda_context_push (GST_CUDA_MEMORY_CAST (memory)->context) ||
      cudaDeviceSynchronize () != cudaSuccess || !gst_cuda_context_pop (NULL))
    g_error ("The GPU failed");
#endif
}

void
rig_lend_frames (Rig *rig)
{
  rig->lends = TRUE;
}

static void
send_map (Rig *rig)
{
  const GPtrArray *maps = rig->maps->frames;

  if (gst_pad_push (rig->map_source, gst_buffer_ref (maps->pdata[rig->n_sent % maps->len])) !=
      GST_FLOW_OK)
    g_error ("A map was refused");
}

void
rig_run (Rig *rig, guint n_frames)
{
  const GPtrArray *frames = rig->clip->frames;

  for (guint i = 0; i < n_frames; i++) {
    GstBuffer *frame = g_ptr_array_index (frames, rig->n_sent++ % frames->len);

    if (gst_pad_push (rig->source, rig->lends ? frame : gst_buffer_ref (frame)) != GST_FLOW_OK)
      g_error ("A frame was refused");
    if (rig->maps)
      send_map (rig);
  }

  g_mutex_lock (&rig->lock);
  rig->waiting = TRUE;
  while (rig->queued && rig->n_received + rig->n_kept < rig->n_sent)
    g_cond_wait (&rig->arrived, &rig->lock);
  rig->waiting = FALSE;
  g_mutex_unlock (&rig->lock);
  if (rig->clip->memory == MEMORY_CUDA)
    finish_gpu (rig->clip);
}

void
rig_warm_up (Rig *rig)
{
  if (options.n_frames == 0)
    rig_run (rig, rig->n_kept + rig->clip->frames->len + 8);
}

static gdouble
time_batch (Rig *rig, guint n_frames)
{
  const gint64 start = g_get_monotonic_time ();

  rig_run (rig, n_frames);
  return (gdouble) (g_get_monotonic_time () - start) / n_frames;
}

static int
compare_times (const void *a, const void *b)
{
  return (*(const gdouble *) a > *(const gdouble *) b) -
      (*(const gdouble *) a < *(const gdouble *) b);
}

gdouble
sort_for_median (gdouble *times, gsize count)
{
  qsort (times, count, sizeof *times, compare_times);
  return times[count / 2];
}

gdouble
rig_time (Rig *rig)
{
  gdouble times[N_BATCHES];

  if (options.n_frames > 0)
    return time_batch (rig, options.n_frames);

  rig_warm_up (rig);

  const guint n_frames = MAX (rig->clip->memory == MEMORY_CUDA ? 8 : 48,
      (guint) (BATCH_MICROSECONDS / time_batch (rig, 4)));
  for (gint i = 0; i < N_BATCHES; i++)
    times[i] = time_batch (rig, n_frames);
  return sort_for_median (times, N_BATCHES);
}

gdouble
rig_get_startup (const Rig *rig)
{
  return rig->startup;
}

void
rig_get_last_frames (Rig *rig, GstBuffer **input, GstBuffer **output)
{
  *input = g_ptr_array_index (rig->clip->frames, (rig->n_sent - 1) % rig->clip->frames->len);
  *output = g_queue_peek_tail (&rig->held);
}

/* Sinks have `stats` too, but no path in them. */
static GstStructure *
get_stats (Rig *rig)
{
  for (GList *child = GST_BIN_CHILDREN (rig->pipeline); child; child = child->next) {
    g_autoptr (GstStructure) stats = NULL;

    if (g_object_class_find_property (G_OBJECT_GET_CLASS (child->data), "stats"))
      g_object_get (child->data, "stats", &stats, NULL);
    if (stats && gst_structure_has_field (stats, "path"))
      return g_steal_pointer (&stats);
  }
  return gst_structure_new ("stats", "path", G_TYPE_STRING, "-", NULL);
}

gchar *
rig_get_path (Rig *rig)
{
  g_autoptr (GstStructure) stats = get_stats (rig);

  return g_strdup (gst_structure_get_string (stats, "path"));
}

guint64
rig_get_stat (Rig *rig, const gchar *name)
{
  g_autoptr (GstStructure) stats = get_stats (rig);

  return g_value_get_uint64 (gst_structure_get_value (stats, name));
}

static void
paint (GstBuffer *buffer, const GstVideoInfo *info, guint seed)
{
  GstVideoFrame frame;
  guint64 noise = seed + 1;

  if (!gst_video_frame_map (&frame, info, buffer, GST_MAP_WRITE))
    g_error ("A frame cannot be mapped");
  for (guint plane = 0; plane < info->finfo->n_planes; plane++) {
    const guint64 used_bits = info->finfo->depth[0] == 10 ? 0xffc0ffc0ffc0ffc0 : G_MAXUINT64;

    for (gint y = 0; y < GST_VIDEO_FRAME_COMP_HEIGHT (&frame, plane); y++) {
      guint8 *row = (guint8 *) frame.data[plane] + (gsize) y * frame.info.stride[plane];

      for (gint x = 0; x + 8 <= info->stride[plane]; x += 8) {
        noise = noise * 6364136223846793005 + 1442695040888963407;
        GST_WRITE_UINT64_LE (row + x,
            (((noise ^ noise >> 32) & 0x7f7f7f7f7f7f7f7f) |
                ((x / 304 + y / 200) % 2 ? 0x8080808080808080 : 0)) &
                used_bits);
      }
    }
  }
  for (gint y = 0; options.opaque && GST_VIDEO_INFO_HAS_ALPHA (info) && y < info->height; y++) {
    guint8 *row = GST_VIDEO_FRAME_COMP_DATA (&frame, GST_VIDEO_COMP_A) +
        (gsize) y * GST_VIDEO_FRAME_COMP_STRIDE (&frame, GST_VIDEO_COMP_A);

    for (gsize x = 0; x < (gsize) info->width; x++)
      row[x * GST_VIDEO_FRAME_COMP_PSTRIDE (&frame, GST_VIDEO_COMP_A)] = G_MAXUINT8;
  }
  gst_video_frame_unmap (&frame);
}

static guint32
hash (guint32 x, guint32 y)
{
  const guint32 bits = x * 0x9E3779B1U + y * 0x85EBCA77U;

  return (bits ^ bits >> 15) * 0x2C1B3C6DU >> 24;
}

/* Blocks of three sizes, which a shaking camera sees through noise. */
static void
film (GstBuffer *buffer, const GstVideoInfo *info, guint seed)
{
  const guint32 left = hash (seed, 1) * info->width / 12800,
                top = hash (seed, 2) * info->width / 12800;
  GstVideoFrame frame;

  if (!gst_video_frame_map (&frame, info, buffer, GST_MAP_WRITE))
    g_error ("A frame cannot be mapped");
  for (guint c = 0; c < info->finfo->n_components; c++) {
    const gsize step = GST_VIDEO_FRAME_COMP_PSTRIDE (&frame, c);
    const guint width = GST_VIDEO_FRAME_COMP_WIDTH (&frame, c);

    for (gint j = 0; j < GST_VIDEO_FRAME_COMP_HEIGHT (&frame, c); j++) {
      guint8 *row = GST_VIDEO_FRAME_COMP_DATA (&frame, c) +
          (gsize) j * GST_VIDEO_FRAME_COMP_STRIDE (&frame, c);
      const guint32 y = (j << info->finfo->h_sub[c]) + top;

      for (guint i = 0; i < width; i++) {
        const guint32 x = (i << info->finfo->w_sub[c]) + left;

        row[i * step] = 32 + hash (x / 150, y / 150 + c) / 3 + hash (x / 37, y / 37) / 5 +
            hash (x / 9, y / 9) / 8 + hash (i, j + 9973 * (3 * seed + c)) / 10;
      }
    }
  }
  gst_video_frame_unmap (&frame);
}

static GstBufferPool *
ask_for_pool (Rig *rig)
{
  g_autoptr (GstQuery) query = gst_query_new_allocation (rig->clip->caps, TRUE);
  GstBufferPool *pool = NULL;

  if (gst_pad_peer_query (rig->source, query) && gst_query_get_n_allocation_pools (query) > 0)
    gst_query_parse_nth_allocation_pool (query, 0, &pool, NULL, NULL, NULL);
  if (!pool || !gst_buffer_pool_set_active (pool, TRUE))
    g_error ("cufftforward offers no pool");
  return pool;
}

static Clip *
make_clip (const gchar *format, gint width, gint height, Memory memory,
    void (*fill) (GstBuffer *, const GstVideoInfo *, guint))
{
  Clip *clip = g_new0 (Clip, 1);

  if (!g_str_equal (options.backend, "cuda"))
    memory = MEMORY_PAGEABLE;
  if (gst_video_format_from_string (format) == GST_VIDEO_FORMAT_UNKNOWN)
    g_error ("%s is no video format", format);
  gst_video_info_set_format (&clip->info, gst_video_format_from_string (format),
      width / options.shrink, height / options.shrink);
  clip->caps = gst_video_info_to_caps (&clip->info);
  if (memory == MEMORY_CUDA)
    gst_caps_set_features (clip->caps, 0, gst_caps_features_from_string (CUDA_MEMORY));
  clip->memory = memory;
  clip->frames = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);

  g_autoptr (Rig) rig = memory == MEMORY_PAGEABLE
      ? NULL
      : rig_new (clip, "cufftconvolve backend=cuda shape=box radius=1");
  g_autoptr (GstBufferPool) pool = rig ? ask_for_pool (rig) : NULL;
  const gsize n_frames =
      options.n_frames > 0 ? 2 : CLAMP (CLIP_BYTES / clip->info.size, 3, CLIP_MOST_FRAMES);

  for (guint i = 0; i < n_frames; i++) {
    GstBuffer *buffer = NULL;

    if (memory == MEMORY_PAGEABLE)
      buffer = gst_buffer_new_allocate (NULL, clip->info.size, NULL);
    else if (gst_buffer_pool_acquire_buffer (pool, &buffer, NULL) != GST_FLOW_OK)
      g_error ("The pool gives no buffer");
    fill (buffer, &clip->info, i);
    g_ptr_array_add (clip->frames, buffer);
  }

  /* CUDA memory that was written from the host is uploaded when it is first used. */
  if (rig) {
    rig_run (rig, clip->frames->len);
    gst_buffer_pool_set_active (pool, FALSE);
  }
  return clip;
}

Clip *
clip_new (const gchar *format, gint width, gint height, Memory memory)
{
  return make_clip (format, width, height, memory, paint);
}

Clip *
clip_new_filmed (const gchar *format, gint width, gint height, Memory memory)
{
  return make_clip (format, width, height, memory, film);
}

void
clip_free (Clip *clip)
{
  g_ptr_array_unref (clip->frames);
  gst_caps_unref (clip->caps);
  g_free (clip);
}
