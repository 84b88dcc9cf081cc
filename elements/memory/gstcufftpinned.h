/* Page-locked host memory, which the GPU copies at full speed while the pipeline goes on. */
#pragma once

#include "lib/graph/engine.h"

#include <gst/gst.h>

/* Memory over all of @block, with a reference of its own to it. Mapping it waits for the device. */
GstMemory *gst_cufft_pinned_memory_new (GcfBlock *block);

/* Gives an engine's pinned memory, and ordinary memory once that runs out. */
#define GST_TYPE_CUFFT_PINNED_ALLOCATOR (gst_cufft_pinned_allocator_get_type ())
G_DECLARE_FINAL_TYPE (
    GstCufftPinnedAllocator, gst_cufft_pinned_allocator, GST, CUFFT_PINNED_ALLOCATOR, GstAllocator)

/* Only borrows @engine, since upstream's pools may outlive it: detach before letting it go. */
GstCufftPinnedAllocator *gst_cufft_pinned_allocator_new (GcfEngine *engine);
void gst_cufft_pinned_allocator_detach (GstCufftPinnedAllocator *self);
