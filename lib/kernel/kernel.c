#include "lib/kernel/kernel.h"

#include "lib/kernel/doubles.h"

#include <math.h>

/* Under a code of 16 bits. */
#define NEGLIGIBLE 1e-5

struct _GcfKernel {
  GObject parent;
  GcfTaps *taps;

  gsize is_summed; /* for g_once_init_enter() */
  GcfSums sums[3];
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

static const GcfSums *
get_sums (GcfKernel *kernel, gint plane)
{
  const GcfTaps *taps = kernel->taps;

  if (g_once_init_enter (&kernel->is_summed)) {
    for (gint i = 0; i < taps->n_planes; i++)
      gcf_doubles_add_up (
          &kernel->sums[i], gcf_taps_row (taps, i, 0), gcf_taps_plane_size (taps), 1);
    g_once_init_leave (&kernel->is_summed, TRUE);
  }
  return &kernel->sums[MIN (plane, taps->n_planes - 1)];
}

gboolean
gcf_kernels_are_blur (GcfKernel *const *kernels, guint n_kernels)
{
  for (gint plane = 0; plane < 3; plane++) {
    gdouble sum = 0, magnitude = 0;

    for (guint i = 0; i < n_kernels; i++) {
      sum += get_sums (kernels[i], plane)->sum;
      magnitude += get_sums (kernels[i], plane)->magnitude;
    }
    if (fabs (sum - 1) > NEGLIGIBLE || fabs (magnitude - 1) > NEGLIGIBLE)
      return FALSE;
  }
  return TRUE;
}
