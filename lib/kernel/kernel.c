#include "lib/kernel/kernel.h"

struct _GcfKernel {
  GObject parent;
  GcfTaps *taps;
};

G_DEFINE_TYPE (GcfKernel, gcf_kernel, G_TYPE_OBJECT);

static void
gcf_kernel_finalize (GObject *object)
{
  GcfKernel *self = GCF_KERNEL (object);

  gcf_taps_unref (self->taps);
  G_OBJECT_CLASS (gcf_kernel_parent_class)->finalize (object);
}

static void
gcf_kernel_class_init (GcfKernelClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gcf_kernel_finalize;
}

static void
gcf_kernel_init (GcfKernel *self)
{
}

GcfKernel *
gcf_kernel_new (GcfTaps *taps)
{
  GcfKernel *self = g_object_new (GCF_TYPE_KERNEL, NULL);

  self->taps = gcf_taps_ref (taps);
  return self;
}

GcfTaps *
gcf_kernel_get_taps (GcfKernel *kernel)
{
  return kernel->taps;
}
