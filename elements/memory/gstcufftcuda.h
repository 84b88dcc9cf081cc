/* Everything that depends on GStreamer's CUDA library. In a build without it, engines use the
 * device's primary context and no buffer counts as being on the device. */
#pragma once

#include "lib/graph/engine.h"

#include <gst/gst.h>

/* A CUDA back end in the context of @element's pipeline. If there is none yet it announces one that
 * the whole process shares. @device_id may be -1 for any. Returns NULL if no device can be used. */
GcfBackend *gst_cufft_cuda_backend_new (GstElement *element, gint device_id, GError **error);

/* Answers a context query with @engine's context; FALSE if it is another or there is none. */
gboolean gst_cufft_cuda_answer_query (GstElement *element, GcfEngine *engine, GstQuery *query);

/* GST_MAP_CUDA if @engine can use @buffer's memory where it is, else 0. */
GstMapFlags gst_cufft_cuda_map_flag (GcfEngine *engine, GstBuffer *buffer);

/* For such a buffer, once mapped: the CUDA stream that may still be writing it, or NULL. */
gpointer gst_cufft_cuda_get_writer (GstBuffer *buffer);

/* An inactive pool of CUDA memory in @engine's context; NULL if it has none. The memory has
 * @offered_stream, or the engine's if that is NULL or of another context. */
GstBufferPool *gst_cufft_cuda_pool_new (
    GcfEngine *engine, GstCaps *caps, gsize size, GstMiniObject *offered_stream);

/* A reference to the stream that downstream works on, going by the pool that it @offered in an
 * allocation query. NULL if that is NULL or does not say. */
GstMiniObject *gst_cufft_cuda_get_offered_stream (GstBufferPool *offered);

/* For a buffer just taken from our own pool, before it is mapped: the CUDA stream that may still be
 * reading its last frame, or NULL. Without an @offered_stream this may mean a longer wait. */
gpointer gst_cufft_cuda_get_reader (GstBuffer *buffer, GstMiniObject *offered_stream);

/* For a buffer of such a pool that its engine is about to write: whether its readers will wait for
 * the engine's stream by themselves. If not, the write must be finished before it is pushed. */
gboolean gst_cufft_cuda_leave_sync_to_readers (GstBuffer *buffer);
