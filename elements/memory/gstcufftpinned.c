#include "elements/memory/gstcufftpinned.h"

/* What CUDA promises of host memory, and more than any element asks. */
#define PINNED_ALIGN 255

typedef struct {
  GstMemory memory;
  GcfBlock *block;
} PinnedMemory;

struct _GstCufftPinnedAllocator {
  GstAllocator parent;
  GcfEngine *engine; /* under the object lock; NULL once detached */
};

G_DEFINE_TYPE (GstCufftPinnedAllocator, gst_cufft_pinned_allocator, GST_TYPE_ALLOCATOR);

/* Memories name this detached allocator, so that they keep nothing alive but their block. */
static GstAllocator *
get_keeper (void)
{
  static GstCufftPinnedAllocator *keeper;

  if (g_once_init_enter (&keeper)) {
    GstCufftPinnedAllocator *made = gst_cufft_pinned_allocator_new (NULL);

    GST_OBJECT_FLAG_SET (made, GST_OBJECT_FLAG_MAY_BE_LEAKED | GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
    g_once_init_leave (&keeper, made);
  }
  return GST_ALLOCATOR_CAST (keeper);
}

static GstMemory *
wrap (GcfBlock *block, GstMemoryFlags flags, GstMemory *parent, gsize offset, gsize size)
{
  PinnedMemory *pinned = g_new (PinnedMemory, 1);

  gst_memory_init (
      &pinned->memory, flags, get_keeper (), parent, block->size, PINNED_ALIGN, offset, size);
  pinned->block = gcf_block_ref (block);
  return &pinned->memory;
}

GstMemory *
gst_cufft_pinned_memory_new (GcfBlock *block)
{
  return wrap (block, 0, NULL, 0, block->size);
}

static gpointer
pinned_map (GstMemory *memory, gsize maxsize, GstMapFlags flags)
{
  GcfBlock *block = ((PinnedMemory *) memory)->block;
  g_autoptr (GError) error = NULL;

  if (gcf_block_wait (block, &error))
    return block->data;
  GST_ERROR ("%s", error->message);
  return NULL;
}

static void
pinned_unmap (GstMemory *memory)
{
}

static GstMemory *
pinned_share (GstMemory *memory, gssize offset, gssize size)
{
  GstMemory *parent = memory->parent ? memory->parent : memory;

  return wrap (((PinnedMemory *) memory)->block,
      (GstMemoryFlags) GST_MINI_OBJECT_FLAG_LOCK_READONLY, parent, memory->offset + offset,
      size < 0 ? memory->size - offset : (gsize) size);
}

static GstMemory *
gst_cufft_pinned_allocator_alloc (GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
  GstCufftPinnedAllocator *self = GST_CUFFT_PINNED_ALLOCATOR (allocator);
  const gboolean is_simple = params->align <= PINNED_ALIGN &&
      !(params->flags & (GST_MEMORY_FLAG_ZERO_PREFIXED | GST_MEMORY_FLAG_ZERO_PADDED));
  g_autoptr (GcfBlock) block = NULL;

  GST_OBJECT_LOCK (self);
  if (self->engine && is_simple)
    block = gcf_engine_alloc_pinned (self->engine, params->prefix + size + params->padding);
  GST_OBJECT_UNLOCK (self);

  if (!block)
    return gst_allocator_alloc (NULL, size, params);
  return wrap (block, params->flags, NULL, params->prefix, size);
}

static void
gst_cufft_pinned_allocator_free (GstAllocator *allocator, GstMemory *memory)
{
  gcf_block_unref (((PinnedMemory *) memory)->block);
  g_free (memory);
}

static void
gst_cufft_pinned_allocator_class_init (GstCufftPinnedAllocatorClass *klass)
{
  GST_ALLOCATOR_CLASS (klass)->alloc = gst_cufft_pinned_allocator_alloc;
  GST_ALLOCATOR_CLASS (klass)->free = gst_cufft_pinned_allocator_free;
}

static void
gst_cufft_pinned_allocator_init (GstCufftPinnedAllocator *self)
{
  GstAllocator *allocator = GST_ALLOCATOR_CAST (self);

  allocator->mem_type = "CufftPinnedMemory";
  allocator->mem_map = pinned_map;
  allocator->mem_unmap = pinned_unmap;
  allocator->mem_share = pinned_share;
}

GstCufftPinnedAllocator *
gst_cufft_pinned_allocator_new (GcfEngine *engine)
{
  GstCufftPinnedAllocator *self = g_object_new (GST_TYPE_CUFFT_PINNED_ALLOCATOR, NULL);

  self->engine = engine;
  return gst_object_ref_sink (self);
}

void
gst_cufft_pinned_allocator_detach (GstCufftPinnedAllocator *self)
{
  GST_OBJECT_LOCK (self);
  self->engine = NULL;
  GST_OBJECT_UNLOCK (self);
}
