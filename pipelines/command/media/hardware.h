/* Decoders on a GPU, and their frames. */
#pragma once

#include <libavutil/hwcontext.h>

#include "media/av.h"

/* Gives @decoder, before it is opened, a device if there is one for its stream. FFmpeg goes on in
 * software if the device refuses. */
void hardware_offer (AVCodecContext *decoder, gint gpu);

/* The format of @frame's samples, wherever they are. */
enum AVPixelFormat hardware_get_format (const AVFrame *frame);

/* Moves @frame to system memory, unless it is there. */
gboolean hardware_download (AVFrame *frame, GError **error);

#ifdef HAVE_GST_CUDA
/* A device that works in a GstCudaContext, so that the filter can read its memory; or NULL. */
AVBufferRef *cuda_device_new (gint gpu);

/* If @frame is on such a device, has @pipeline work in its context. */
void cuda_share_context (const AVFrame *frame, GstElement *pipeline);

/* If it is, and the peer of @pad takes @caps in CUDA memory, changes them so and returns TRUE. */
gboolean cuda_adapt_caps (const AVFrame *frame, GstCaps *caps, GstPad *pad);

/* Copies @frame within its GPU to a buffer from *@pool, which it makes anew for other @caps. */
GstBuffer *cuda_copy (const AVFrame *frame, GstCaps *caps, GstBufferPool **pool, GError **error);
#else
#define cuda_share_context(frame, pipeline)
#define cuda_adapt_caps(frame, caps, pad) FALSE
#define cuda_copy(frame, caps, pool, error) NULL
#endif
