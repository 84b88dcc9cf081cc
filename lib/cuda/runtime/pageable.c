/* Frames from ordinary memory. The driver would copy them through a small buffer of its own on one
 * thread. Here several threads copy pieces into pinned memory, and what is ready goes on at once.
 */

#include "lib/cuda/private.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define PIECE_BYTES (128 << 10)

/* Less than this is not worth a transfer of its own, nor waking the threads for. */
#define LEAST_PIECES 8

/* A thread of a server copies about 5 GB/s, so this many fill the bus. */
#define MOST_THREADS 12

typedef struct {
  GcfCuda *cuda;
  const GcfFormat *format;
  const GcfPlanes *host, *device;
  guint8 *pinned; /* laid out as the device's planes are */
  gsize size;

  gint n_pieces;
  gint *copied; /* atomic, for each piece */

  GMutex sending;
  gint n_sent;
  gboolean failed;
} Upload;

/* Around the cache, from which the GPU reads at half the speed. @to is aligned to 16 bytes. */
static void
copy_for_device (guint8 *to, const guint8 *from, gsize size)
{
#ifdef __SSE2__
  for (; size >= 16; size -= 16, to += 16, from += 16)
    _mm_stream_si128 ((__m128i *) to, _mm_loadu_si128 ((const __m128i *) from));
#endif
  memcpy (to, from, size);
}

/* Whatever the frame has between those two bytes of the device's block. */
static void
copy_range (const Upload *upload, gssize begin, gssize end)
{
  for (gint plane = 0; plane < upload->format->n_planes; plane++) {
    const gssize top = upload->device->data[plane] - upload->device->data[0];
    const gssize stride = (gssize) upload->device->stride[plane];

    for (gssize row = MAX (begin - top, 0) / stride;
         row < upload->format->rows[plane] && top + row * stride < end; row++) {
      const gssize start = top + row * stride, first = MAX (begin - start, 0);
      const gssize size = MIN (end - start, upload->format->row_bytes[plane]) - first;

      if (size > 0)
        copy_for_device (upload->pinned + start + first,
            upload->host->data[plane] + row * upload->host->stride[plane] + first, size);
    }
  }
#ifdef __SSE2__
  _mm_sfence ();
#endif
}

/* The pieces that are next in turn, if at least @least are ready. One thread at a time. */
static void
send_ready (Upload *upload, gint least)
{
  GcfCuda *cuda = upload->cuda;
  gint end = upload->n_sent;

  while (end < upload->n_pieces && g_atomic_int_get (&upload->copied[end]))
    end++;
  if (end - upload->n_sent < least)
    return;

  const gsize offset = (gsize) upload->n_sent * PIECE_BYTES;
  const gboolean entered = gcf_cuda_context_push (cuda->context, NULL);
  upload->failed |= !entered ||
      !gcf_cuda_check (cudaMemcpyAsync (upload->device->data[0] + offset, upload->pinned + offset,
                           MIN ((gsize) end * PIECE_BYTES, upload->size) - offset,
                           cudaMemcpyHostToDevice, cuda->upload),
          "copying a frame", NULL);
  upload->n_sent = end;
  if (entered)
    gcf_cuda_context_pop (cuda->context);
}

static void
relay_piece (gconstpointer data, gint piece, gpointer scratch)
{
  Upload *upload = (Upload *) data;

  copy_range (upload, (gssize) piece * PIECE_BYTES, (gssize) (piece + 1) * PIECE_BYTES);
  g_atomic_int_set (&upload->copied[piece], TRUE);
  if (g_mutex_trylock (&upload->sending)) {
    send_ready (upload, LEAST_PIECES);
    g_mutex_unlock (&upload->sending);
  }
}

static gboolean
is_pageable (gconstpointer host)
{
  struct cudaPointerAttributes attributes;

  return gcf_cuda_check (
             cudaPointerGetAttributes (&attributes, host), "asking about a frame", NULL) &&
      attributes.type == cudaMemoryTypeUnregistered;
}

gboolean
gcf_cuda_send_pageable (GcfCuda *cuda, const GcfFormat *format, const GcfPlanes *host,
    const GcfBlock *slot, const GcfPlanes *device)
{
  const gint n_pieces = (gint) ((slot->size + PIECE_BYTES - 1) / PIECE_BYTES);

  if (n_pieces < LEAST_PIECES || !is_pageable (host->data[0]))
    return FALSE;
  if (!cuda->copiers) {
    const guint n_threads = MIN (g_get_num_processors (), MOST_THREADS);

    cuda->copiers = gcf_workers_new (MIN (n_threads, (guint) n_pieces / 4), NULL, NULL);
  }

  g_autoptr (GcfBlock) pinned =
      cuda->copiers ? gcf_pool_take (cuda->relays, slot->size, NULL) : NULL;
  if (!pinned || !gcf_block_wait (pinned, NULL))
    return FALSE;

  g_autofree gint *copied = g_new0 (gint, n_pieces);
  Upload upload = { cuda, format, host, device, pinned->data, slot->size, n_pieces, copied };

  g_mutex_init (&upload.sending);
  const gboolean ran = gcf_workers_run (cuda->copiers, relay_piece, &upload, n_pieces, 0, NULL);
  send_ready (&upload, 1);
  g_mutex_clear (&upload.sending);
  return gcf_cuda_check (cudaEventRecord (pinned->fence, cuda->upload), "copying a frame", NULL) &&
      ran && !upload.failed;
}
