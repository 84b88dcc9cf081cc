/* Frames across the bus. Frame n + 1 goes up while frame n is computed and frame n - 1 comes down.
 * The host waits only when it comes round to a slot that is still in use. */

#include "lib/cuda/private.h"

/* What the widest loads of the kernels need. */
#define ROW_ALIGNMENT 16

static gboolean
order_after (GcfCuda *cuda, cudaStream_t later, cudaStream_t earlier, GError **error)
{
  return gcf_cuda_check (
             cudaEventRecord (cuda->handover, earlier), "ordering its streams", error) &&
      gcf_cuda_check (
          cudaStreamWaitEvent (later, cuda->handover, 0), "ordering its streams", error);
}

static gboolean
set_fence (GcfBlock *block, cudaStream_t stream, GError **error)
{
  return gcf_cuda_check (cudaEventRecord (block->fence, stream), "ordering its streams", error);
}

static GcfBlock *
take_slot (GcfPool *pool, const GcfFormat *format, GcfPlanes *planes, GError **error)
{
  gsize offsets[GCF_MAX_PLANES], size = 0;

  *planes = (GcfPlanes){ 0 };
  for (gint i = 0; i < format->n_planes; i++) {
    planes->stride[i] =
        ((gsize) format->row_bytes[i] + ROW_ALIGNMENT - 1) / ROW_ALIGNMENT * ROW_ALIGNMENT;
    offsets[i] = size;
    size += planes->stride[i] * format->rows[i];
  }

  g_autoptr (GcfBlock) slot = gcf_pool_take (pool, size, error);
  if (!slot || !gcf_block_wait (slot, error))
    return NULL;
  for (gint i = 0; i < format->n_planes; i++)
    planes->data[i] = (guint8 *) slot->data + offsets[i];
  return g_steal_pointer (&slot);
}

/* Planes with no gaps in or between them go as one copy, which keeps the bus busiest. */
static gboolean
copy_planes (const GcfFormat *format, const GcfPlanes *to, const GcfPlanes *from,
    enum cudaMemcpyKind kind, cudaStream_t stream, GError **error)
{
  gboolean contiguous = TRUE;
  gsize size = 0;

  for (gint i = 0; i < format->n_planes; i++) {
    const gsize row_bytes = format->row_bytes[i];

    contiguous &= to->stride[i] == row_bytes && from->stride[i] == row_bytes &&
        to->data[i] == to->data[0] + size && from->data[i] == from->data[0] + size;
    size += row_bytes * format->rows[i];
  }

  /* It also fails if the planes only happen to adjoin and are of different allocations. */
  if (contiguous &&
      gcf_cuda_check (cudaMemcpyAsync (to->data[0], from->data[0], size, kind, stream),
          "copying a frame", NULL))
    return TRUE;

  for (gint i = 0; i < format->n_planes; i++) {
    if (!gcf_cuda_check (cudaMemcpy2DAsync (to->data[i], to->stride[i], from->data[i],
                             from->stride[i], format->row_bytes[i], format->rows[i], kind, stream),
            "copying a frame", error))
      return FALSE;
  }
  return TRUE;
}

static GcfBlock *
upload (GcfBackend *backend, const GcfFormat *format, const GcfPlanes *host, GDestroyNotify release,
    gpointer data, GcfPlanes *device, GError **error)
{
  GcfCuda *cuda = gcf_cuda (backend);
  g_autoptr (GcfBlock) slot = take_slot (cuda->incoming, format, device, error);
  const gboolean relayed = slot && gcf_cuda_send_pageable (cuda, format, host, slot, device);
  const gboolean ok = slot &&
      (relayed ||
          copy_planes (format, device, host, cudaMemcpyHostToDevice, cuda->upload, error)) &&
      order_after (cuda, cuda->compute, cuda->upload, error);

  if (relayed)
    release (data);
  else
    gcf_cuda_release_queue_add (cuda->releases, cuda->upload, release, data);
  return ok ? g_steal_pointer (&slot) : NULL;
}

static void
retire (GcfBackend *backend, GcfBlock *slot)
{
  GcfCuda *cuda = gcf_cuda (backend);

  if (gcf_cuda_context_push (cuda->context, NULL)) {
    if (!set_fence (slot, cuda->compute, NULL))
      gcf_cuda_note (cudaStreamSynchronize (cuda->compute), "reading a frame");
    gcf_cuda_context_pop (cuda->context);
  }
  gcf_block_unref (slot);
}

static GcfBlock *
take_outgoing (GcfBackend *backend, const GcfFormat *format, GcfPlanes *device, GError **error)
{
  return take_slot (gcf_cuda (backend)->outgoing, format, device, error);
}

static gboolean
download (GcfBackend *backend, const GcfFormat *format, GcfBlock *outgoing, const GcfPlanes *device,
    const GcfPlanes *host, GcfBlock *pinned, GError **error)
{
  GcfCuda *cuda = gcf_cuda (backend);

  gcf_cuda_timer_stop (&cuda->timer, cuda->compute);
  if (order_after (cuda, cuda->download, cuda->compute, error) &&
      copy_planes (format, host, device, cudaMemcpyDeviceToHost, cuda->download, error) &&
      set_fence (outgoing, cuda->download, error))
    return pinned ? set_fence (pinned, cuda->download, error) : gcf_block_wait (outgoing, error);

  /* The caller is about to free the target, which a copy may be writing. */
  gcf_cuda_note (cudaStreamSynchronize (cuda->download), "copying a frame");
  return FALSE;
}

static GcfBlock *
alloc_pinned (GcfBackend *backend, gsize size)
{
  return gcf_pool_take (gcf_cuda (backend)->pinned, size, NULL);
}

static gboolean
follow (GcfBackend *backend, gpointer stream, GError **error)
{
  GcfCuda *cuda = gcf_cuda (backend);

  /* Waiting even for an idle stream leaves a gap between our kernels, but asking whether it is idle
   * costs the host a microsecond more. Whichever of the two has time to spare pays. */
  return stream == cuda->compute ||
      (gcf_cuda_release_queue_is_full (cuda->releases) &&
          cudaStreamQuery (stream) == cudaSuccess) ||
      order_after (cuda, cuda->compute, stream, error);
}

static gboolean
lead (GcfBackend *backend, gpointer stream, GError **error)
{
  GcfCuda *cuda = gcf_cuda (backend);

  return stream == cuda->compute || order_after (cuda, stream, cuda->compute, error);
}

static gboolean
finish (GcfBackend *backend, GError **error)
{
  return gcf_cuda_check (
      cudaStreamSynchronize (gcf_cuda (backend)->compute), "filtering a frame", error);
}

static void
defer (GcfBackend *backend, GDestroyNotify release, gpointer data)
{
  gcf_cuda_release_queue_add (
      gcf_cuda (backend)->releases, gcf_cuda (backend)->compute, release, data);
}

GcfBlock *
gcf_cuda_upload (GcfCuda *cuda, gconstpointer host, gsize size, GError **error)
{
  g_autoptr (GcfBlock) block = gcf_pool_take (cuda->scratch, gcf_cuda_round_size (size), error);

  /* A copy from pageable memory has read it by the time it returns. */
  return block &&
          gcf_cuda_check (
              cudaMemcpyAsync (block->data, host, size, cudaMemcpyHostToDevice, cuda->compute),
              "copying", error)
      ? g_steal_pointer (&block)
      : NULL;
}

/* On the upload stream, so that the last frame is still being filtered while the host waits. */
gboolean
gcf_cuda_find_opacity (GcfBackend *backend, const GcfOpacityScan *scan, GcfWriter writer,
    GcfOpacity *opacity, GError **error)
{
  GcfCuda *cuda = gcf_cuda (backend);
  const gchar *doing = "looking at alpha";
  cudaStream_t before = writer.our_work ? cuda->compute : writer.stream;

  if (!cuda->opacity &&
      !gcf_cuda_check (
          cudaMallocHost ((gpointer *) &cuda->opacity, sizeof *cuda->opacity), doing, error))
    return FALSE;
  *cuda->opacity = (GcfCudaOpacity){ FALSE };
  if ((before && !order_after (cuda, cuda->upload, before, error)) ||
      !gcf_cuda_check (gcf_cuda_launch_opacity (scan, cuda->opacity, cuda->upload), doing, error) ||
      !gcf_cuda_check (cudaStreamSynchronize (cuda->upload), doing, error))
    return FALSE;
  *opacity = cuda->opacity->holed ? GCF_HOLED
                                  : (cuda->opacity->translucent ? GCF_TRANSLUCENT : GCF_OPAQUE);
  return TRUE;
}

const GcfBusFuncs gcf_cuda_bus = {
  .upload = upload,
  .retire = retire,
  .take_outgoing = take_outgoing,
  .download = download,
  .alloc_pinned = alloc_pinned,
  .follow = follow,
  .lead = lead,
  .finish = finish,
  .defer = defer,
};
