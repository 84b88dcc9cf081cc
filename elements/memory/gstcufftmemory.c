#include "elements/memory/gstcufftmemory.h"

#include "lib/error.h"

/* A shared part of a memory has only the GstMemory filled in, and defers to its parent. */
typedef struct {
  GstMemory memory;
  GMutex lock;
  GcfSignal *signal;
  gpointer host;    /* the values, once mapped */
  gboolean written; /* host is newer than signal */
} SignalMemory;

G_DECLARE_FINAL_TYPE (GstCufftAllocator, gst_cufft_allocator, GST, CUFFT_ALLOCATOR, GstAllocator)

struct _GstCufftAllocator {
  GstAllocator parent;
};

G_DEFINE_TYPE (GstCufftAllocator, gst_cufft_allocator, GST_TYPE_ALLOCATOR);

static GstAllocator *
get_allocator (void)
{
  static GstAllocator *allocator;

  if (g_once_init_enter (&allocator)) {
    GstAllocator *made = gst_object_ref_sink (g_object_new (gst_cufft_allocator_get_type (), NULL));

    g_once_init_leave (&allocator, made);
  }
  return allocator;
}

static SignalMemory *
root_of (GstMemory *memory)
{
  return (SignalMemory *) (memory->parent ? memory->parent : memory);
}

static SignalMemory *
memory_new (GstMemoryFlags flags, GstMemory *parent, gsize maxsize, gsize offset, gsize size)
{
  SignalMemory *self = g_new0 (SignalMemory, 1);

  gst_memory_init (&self->memory, flags, get_allocator (), parent, maxsize, 0, offset, size);
  g_mutex_init (&self->lock);
  return self;
}

GstMemory *
gst_cufft_memory_new (GcfSignal *signal)
{
  const gsize size = gcf_signal_get_size (signal);
  SignalMemory *self = memory_new (0, NULL, size, 0, size);

  self->signal = signal;
  return &self->memory;
}

static GcfSignal *
get_signal (SignalMemory *self, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->written) {
    GcfSignal *edited = gcf_signal_new_edited (self->signal, self->host, error);

    if (!edited)
      return NULL;
    gcf_signal_unref (self->signal);
    self->signal = edited;
    self->written = FALSE;
  }
  return gcf_signal_ref (self->signal);
}

static gpointer
memory_map (GstMemory *memory, GstMapInfo *info, gsize maxsize)
{
  SignalMemory *self = root_of (memory);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (!self->host) {
    g_autofree gpointer host = g_try_malloc (maxsize);
    g_autoptr (GError) error = NULL;

    if (!host || !gcf_signal_read (self->signal, host, &error)) {
      GST_ERROR ("Cannot map %" G_GSIZE_FORMAT " bytes: %s", maxsize,
          host ? error->message : "out of memory");
      return NULL;
    }
    self->host = g_steal_pointer (&host);
  }
  return self->host;
}

static void
memory_unmap (GstMemory *memory, GstMapInfo *info)
{
  SignalMemory *self = root_of (memory);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->written |= (info->flags & GST_MAP_WRITE) != 0;
}

static GstMemory *
memory_share (GstMemory *memory, gssize offset, gssize size)
{
  SignalMemory *part = memory_new ((GstMemoryFlags) GST_MINI_OBJECT_FLAG_LOCK_READONLY,
      &root_of (memory)->memory, memory->maxsize, memory->offset + offset,
      size < 0 ? memory->size - offset : (gsize) size);

  return &part->memory;
}

/* Signals are immutable, so a copy needs only another reference. */
static GstMemory *
memory_copy (GstMemory *memory, gssize offset, gssize size)
{
  GcfSignal *signal = get_signal (root_of (memory), NULL);

  if (!signal)
    return NULL;

  GstMemory *copy = gst_cufft_memory_new (signal);
  gst_memory_resize (
      copy, (gssize) memory->offset + offset, size < 0 ? memory->size - offset : (gsize) size);
  return copy;
}

static void
gst_cufft_allocator_free (GstAllocator *allocator, GstMemory *memory)
{
  SignalMemory *self = (SignalMemory *) memory;

  g_clear_pointer (&self->signal, gcf_signal_unref);
  g_free (self->host);
  g_mutex_clear (&self->lock);
  g_free (self);
}

static void
gst_cufft_allocator_class_init (GstCufftAllocatorClass *klass)
{
  GST_ALLOCATOR_CLASS (klass)->free = gst_cufft_allocator_free;
}

static void
gst_cufft_allocator_init (GstCufftAllocator *self)
{
  GstAllocator *allocator = GST_ALLOCATOR_CAST (self);

  allocator->mem_type = "CufftSignalMemory";
  allocator->mem_map_full = memory_map;
  allocator->mem_unmap_full = memory_unmap;
  allocator->mem_share = memory_share;
  allocator->mem_copy = memory_copy;
  GST_OBJECT_FLAG_SET (self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC | GST_OBJECT_FLAG_MAY_BE_LEAKED);
}

GcfSignal *
gst_cufft_buffer_get_signal (GstBuffer *buffer, gboolean padded, GError **error)
{
  GstMemory *memory = gst_buffer_n_memory (buffer) == 1 ? gst_buffer_peek_memory (buffer, 0) : NULL;

  if (memory && memory->allocator == get_allocator () && memory->size == memory->maxsize) {
    g_autoptr (GcfSignal) signal = get_signal (root_of (memory), error);

    if (!signal || gcf_signal_is_padded (signal) == padded)
      return g_steal_pointer (&signal);
  }
  g_set_error (error, GCF_ERROR, GCF_ERROR_FRAME,
      "This buffer is not a %s as %s makes them. They cannot be stored, cut, merged or sent to "
      "another process: do that with frames, and edit spectra in place.",
      padded ? "padded frame" : "spectrum", padded ? "cufftinverse" : "cufftforward");
  return NULL;
}
