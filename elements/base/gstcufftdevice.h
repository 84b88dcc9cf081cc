/* Where an element's work runs: the properties that choose a back end, and the engine they open.
 * Embedded in each element that takes frames in. Its state is under that element's object lock. */
#pragma once

#include "elements/common/gstcufftenums.h"
#include "elements/memory/gstcufftframe.h"
#include "elements/memory/gstcufftpinned.h"

G_BEGIN_DECLS

/* An element's own properties are numbered from the last of these. */
enum {
  GST_CUFFT_DEVICE_PROP_BACKEND = 1,
  GST_CUFFT_DEVICE_PROP_ACTIVE_BACKEND,
  GST_CUFFT_DEVICE_PROP_CUDA_DEVICE_ID,
  GST_CUFFT_DEVICE_PROP_N_THREADS,
  GST_CUFFT_DEVICE_N_PROPS,
};

typedef struct {
  GstElement *element;
  GstCufftBackend backend, active_backend;
  gint cuda_device_id;
  guint n_threads;
  gboolean told_of_fallback;

  /* Set while open. The streaming thread may use them without the lock. */
  GcfEngine *engine;
  GstCufftPinnedAllocator *pinned; /* NULL on the CPU */
} GstCufftDevice;

void gst_cufft_device_install_properties (GObjectClass *klass);
void gst_cufft_device_init (GstCufftDevice *device, GstElement *element);

/* With the object lock held. They return FALSE if @id is not one of theirs. */
gboolean gst_cufft_device_set_property (GstCufftDevice *device, guint id, const GValue *value);
gboolean gst_cufft_device_get_property (GstCufftDevice *device, guint id, GValue *value);

/* The rest take the lock themselves. */

/* Posts the error if it fails. */
gboolean gst_cufft_device_open (GstCufftDevice *device);
void gst_cufft_device_close (GstCufftDevice *device);

/* "cuda" or "cpu", static; NULL while either is possible. */
const gchar *gst_cufft_device_get_backend_name (GstCufftDevice *device);

/* Answers a neighbour's query for a CUDA context; FALSE if it is another or there is none. */
gboolean gst_cufft_device_answer_query (GstCufftDevice *device, GstQuery *query);

/* Answers an allocation query with the memory that the engine reads fastest. */
gboolean gst_cufft_device_propose_allocation (GstCufftDevice *device, GstQuery *query);

G_END_DECLS
