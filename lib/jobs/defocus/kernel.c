#include "lib/jobs/defocus/kernel.h"

#include "lib/bounds.h"
#include "lib/error.h"
#include "lib/kernel/settings.h"

/* Resampling may leave a tap that should be 0 this part of the sum below it. */
#define ROUNDING 1e-9

static G_DEFINE_QUARK (GcfSmallerKernels, smaller);

static gboolean
normalize_plane (GcfTaps *taps, gint plane, GError **error)
{
  gdouble *values = gcf_taps_row (taps, plane, 0);
  gdouble sum = 0, least = 0;

  for (gsize i = 0; i < gcf_taps_plane_size (taps); i++) {
    sum += values[i];
    least = MIN (least, values[i]);
  }
  if (sum <= 0 || least < -ROUNDING * sum) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_SETTINGS,
        least < 0 ? "The kernel has negative taps, which cannot weigh the layers of a defocus. Use "
                    "a blur such as shape=disc, or cut a measured one off with kernel-background."
                  : "The kernel, or one of its colours, is all zeros. Give it some weight.");
    return FALSE;
  }
  for (gsize i = 0; i < gcf_taps_plane_size (taps); i++)
    values[i] /= sum;
  return gcf_may_continue (error);
}

static GcfKernel *
build_scaled (GcfRecipe recipe, const GcfTaps *given, gdouble scale, GError **error)
{
  recipe.scale *= scale;
  recipe.normalize = GCF_NORMALIZE_NONE;

  g_autoptr (GcfTaps) taps = gcf_recipe_build (&recipe, given, 1, error);
  for (gint plane = 0; taps && plane < taps->n_planes; plane++) {
    if (!normalize_plane (taps, plane, error))
      return NULL;
  }
  return taps ? gcf_kernel_new (taps) : NULL;
}

static gboolean
check (const GcfRecipe *recipe, const GcfTaps *given, guint n_layers, GError **error)
{
  GcfTaps size;

  if (gcf_settings_by_frequency (recipe, given != NULL)) {
    g_set_error_literal (error, GCF_ERROR, GCF_ERROR_SETTINGS,
        "A kernel that is defined by frequency cannot be scaled for the layers of a defocus. Use "
        "a blur such as shape=disc, or taps with domain=space.");
    return FALSE;
  }
  if (!gcf_recipe_measure (recipe, given, 1, &size, error))
    return FALSE;

  /* The areas go as squares, whose sum is about a third of their number. */
  if (gcf_taps_plane_size (&size) * size.n_planes * n_layers / 3 <= GCF_MAX_KERNEL_TAPS)
    return TRUE;
  g_set_error (error, GCF_ERROR, GCF_ERROR_LIMIT,
      "%u layers of a %dx%d kernel are past the limit of %" G_GUINT64_FORMAT
      " taps. Use fewer layers or a smaller kernel.",
      n_layers, size.width, size.height, GCF_MAX_KERNEL_TAPS);
  return FALSE;
}

GcfKernel *
gcf_defocus_kernel_new (
    const GcfRecipe *recipe, const GcfTaps *given, guint n_layers, GError **error)
{
  g_autoptr (GPtrArray) smaller = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GcfKernel) whole =
      check (recipe, given, n_layers, error) ? build_scaled (*recipe, given, 1, error) : NULL;

  if (!whole)
    return NULL;
  for (guint layer = 1; layer < n_layers; layer++) {
    GcfKernel *kernel = build_scaled (*recipe, given, (gdouble) layer / n_layers, error);

    if (!kernel)
      return NULL;
    g_ptr_array_add (smaller, kernel);
  }
  g_object_set_qdata_full (G_OBJECT (whole), smaller_quark (), g_steal_pointer (&smaller),
      (GDestroyNotify) g_ptr_array_unref);
  return g_steal_pointer (&whole);
}

gint
gcf_defocus_kernel_count_layers (GcfKernel *kernel)
{
  const GPtrArray *smaller = g_object_get_qdata (G_OBJECT (kernel), smaller_quark ());

  return (gint) smaller->len + 1;
}

GcfKernel *
gcf_defocus_kernel_for_layer (GcfKernel *kernel, gint layer)
{
  const GPtrArray *smaller = g_object_get_qdata (G_OBJECT (kernel), smaller_quark ());
  const guint index = ABS (layer) - 1;

  return index < smaller->len ? smaller->pdata[index] : kernel;
}
