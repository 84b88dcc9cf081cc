#include "lib/kernel/kernel.h"

#include "lib/kernel/doubles.h"

#include <math.h>

/* Under a code of 16 bits. */
#define NEGLIGIBLE 1e-5

/* As a part of the sum of |k|: what taps that were stored as float32 may be off. */
#define STORED_ROUNDING 2e-7

struct _GcfKernel {
  GObject parent;
  GcfTaps *taps;
  GcfKernel *picture; /* or NULL */
  gdouble weight;

  gsize is_summed; /* for g_once_init_enter() */
  GcfSums sums[3];
};

G_DEFINE_TYPE (GcfKernel, gcf_kernel, G_TYPE_OBJECT);

static void
gcf_kernel_finalize (GObject *object)
{
  GcfKernel *self = GCF_KERNEL (object);

  gcf_taps_unref (self->taps);
  g_clear_object (&self->picture);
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

static gsize
count_values (const GcfTaps *taps)
{
  return gcf_taps_plane_size (taps) * taps->n_planes;
}

static gdouble
sum_magnitudes (const GcfTaps *taps)
{
  GcfSums sums = { 0 };

  gcf_doubles_add_up (&sums, taps->values, count_values (taps), 1);
  return sums.magnitude;
}

/* Sets the weights of @kernels, and returns the picture that they are multiples of, or NULL. */
static GcfTaps *
find_picture (GcfKernel *const *kernels, guint n_kernels)
{
  const GcfTaps *heaviest = kernels[0]->taps;
  gdouble most = 0, magnitude = 0, residue = 0;

  for (guint i = 0; i < n_kernels; i++) {
    kernels[i]->weight = sum_magnitudes (kernels[i]->taps);
    magnitude += kernels[i]->weight;
    if (kernels[i]->weight > most) {
      most = kernels[i]->weight;
      heaviest = kernels[i]->taps;
    }
  }

  const gsize count = count_values (heaviest);
  g_autoptr (GcfTaps) picture =
      gcf_taps_new (heaviest->width, heaviest->height, heaviest->n_planes, NULL);
  for (guint i = 0; picture && i < n_kernels; i++) {
    const gdouble *values = kernels[i]->taps->values, size = kernels[i]->weight / most;
    const gdouble alike =
        gcf_doubles_subtract (picture->values, values, heaviest->values, count, size);
    const gdouble opposed =
        gcf_doubles_subtract (picture->values, values, heaviest->values, count, -size);

    residue += MIN (alike, opposed);
    kernels[i]->weight /= alike <= opposed ? magnitude : -magnitude;
  }
  if (!picture || !(residue < STORED_ROUNDING * magnitude))
    return NULL;
  picture->anchor_x = heaviest->anchor_x;
  picture->anchor_y = heaviest->anchor_y;
  gcf_doubles_scale (picture->values, heaviest->values, count, magnitude / most);
  return g_steal_pointer (&picture);
}

void
gcf_kernels_new_slices (const GPtrArray *slices, GcfKernel **kernels)
{
  for (guint i = 0; i < slices->len; i++)
    kernels[i] = gcf_kernel_new (slices->pdata[i]);

  g_autoptr (GcfTaps) taps = find_picture (kernels, slices->len);
  g_autoptr (GcfKernel) picture = taps ? gcf_kernel_new (taps) : NULL;
  for (guint i = 0; i < slices->len; i++)
    g_set_object (&kernels[i]->picture, picture);
}

GcfKernel *
gcf_kernel_get_picture (GcfKernel *kernel, gdouble *weight)
{
  *weight = kernel->weight;
  return kernel->picture;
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
