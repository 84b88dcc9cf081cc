/* Where an element's work runs: the engine that its settings ask for, and the memory that it offers
 * upstream. Embedded in each element that takes frames in, and guarded by its object lock, which
 * these functions take. */
#pragma once

#include "elements/base/gstcufftcontrol.h"
#include "elements/memory/gstcufftframe.h"
#include "elements/memory/gstcufftpinned.h"

typedef struct {
  GstElement *element; /* all else starts as zeros */
  gboolean told_of_fallback;

  /* Set while open. The streaming thread may use them without the lock. */
  GcfEngine *engine;
  GstCufftPinnedAllocator *pinned; /* NULL on the CPU */
} GstCufftDevice;

/* Posts the error if it fails. */
gboolean gst_cufft_device_open (GstCufftDevice *device, GstCufftControl *control);
void gst_cufft_device_close (GstCufftDevice *device);

/* For the streaming thread, while it is open. */
gboolean gst_cufft_device_is_cuda (const GstCufftDevice *device);

/* "cuda" or "cpu", static; NULL while either is possible. */
const gchar *gst_cufft_device_get_backend_name (GstCufftDevice *device, GstCufftControl *control);

/* Answers a neighbour's query for a CUDA context; FALSE if it is another or there is none. */
gboolean gst_cufft_device_answer_query (GstCufftDevice *device, GstQuery *query);

/* Answers an allocation query with the memory that the engine reads fastest. An element that may
 * pass its input on gives its outlet's @offered_stream, and others NULL: upstream then orders its
 * next write to a buffer after downstream's read, which the engine's stream knows nothing of.
 * The device must not close meanwhile: see gst_cufft_query_is_late(). */
gboolean gst_cufft_device_propose_allocation (
    GstCufftDevice *device, GstQuery *query, GstMiniObject *offered_stream);
