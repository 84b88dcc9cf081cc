#include "lib/kernel/kernel.h"

struct _GcfKernel {
  GObject parent;
  GcfTaps *taps;
  gchar *digest;
};

G_DEFINE_TYPE (GcfKernel, gcf_kernel, G_TYPE_OBJECT);

static void
gcf_kernel_finalize (GObject *object)
{
  GcfKernel *self = GCF_KERNEL (object);

  gcf_taps_unref (self->taps);
  g_free (self->digest);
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
  const gsize bytes = sizeof (gdouble) * taps->width * taps->height * taps->n_planes;
  g_autofree gchar *values =
      g_compute_checksum_for_data (G_CHECKSUM_MD5, (const guchar *) taps->values, bytes);

  self->taps = gcf_taps_ref (taps);
  self->digest = g_strdup_printf (
      "%dx%d@%d,%d:%s", taps->width, taps->height, taps->anchor_x, taps->anchor_y, values);
  return self;
}

GcfTaps *
gcf_kernel_get_taps (GcfKernel *kernel)
{
  return kernel->taps;
}

const gchar *
gcf_kernel_get_digest (GcfKernel *kernel)
{
  return kernel->digest;
}
