#include "lib/kernel/taps.h"

#include "lib/bounds.h"
#include "lib/error.h"
#include "lib/kernel/doubles.h"

gboolean
gcf_taps_check_size (guint64 width, guint64 height, GError **error)
{
  if (width > GCF_MAX_KERNEL_SIDE || height > GCF_MAX_KERNEL_SIDE) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_LIMIT,
        "The kernel is %" G_GUINT64_FORMAT "x%" G_GUINT64_FORMAT
        ", past the limit of %d a side. Use a smaller one.",
        width, height, GCF_MAX_KERNEL_SIDE);
    return FALSE;
  }
  return TRUE;
}

GcfTaps *
gcf_taps_new (guint64 width, guint64 height, gint n_planes, GError **error)
{
  if (!gcf_taps_check_size (width, height, error))
    return NULL;
  return gcf_taps_new_wide (width, height, n_planes, error);
}

GcfTaps *
gcf_taps_new_wide (guint64 width, guint64 height, gint n_planes, GError **error)
{
  if (width == 0 || height == 0) {
    g_set_error_literal (
        error, GCF_ERROR, GCF_ERROR_SETTINGS, "The kernel is empty. Give it at least one tap.");
    return NULL;
  }
  if (width > GCF_MAX_PADDED_SAMPLES / height) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_LIMIT,
        "The kernels come to %" G_GUINT64_FORMAT "x%" G_GUINT64_FORMAT
        ", past the limit of %" G_GUINT64_FORMAT " samples. Use smaller or fewer kernels.",
        width, height, GCF_MAX_PADDED_SAMPLES);
    return NULL;
  }

  gdouble *values = g_try_new0 (gdouble, width * height * n_planes);
  if (!values) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_MEMORY,
        "Out of memory for a kernel of %dx%d. Use a smaller one.", (gint) width, (gint) height);
    return NULL;
  }

  GcfTaps *taps = g_atomic_rc_box_new (GcfTaps);
  *taps = (GcfTaps){
    .width = (gint) width,
    .height = (gint) height,
    .n_planes = n_planes,
    .anchor_x = (gint) (width / 2),
    .anchor_y = (gint) (height / 2),
    .values = values,
  };
  return taps;
}

GcfTaps *
gcf_taps_ref (GcfTaps *taps)
{
  return g_atomic_rc_box_acquire (taps);
}

static void
taps_finalize (gpointer taps)
{
  g_free (((GcfTaps *) taps)->values);
}

void
gcf_taps_unref (GcfTaps *taps)
{
  g_atomic_rc_box_release_full (taps, taps_finalize);
}

gdouble
gcf_taps_sum (const GcfTaps *taps)
{
  GcfSums sums = { 0 };

  gcf_doubles_add_up (&sums, taps->values, gcf_taps_plane_size (taps), 1);
  return sums.sum;
}

gboolean
gcf_taps_have_colour (const GcfTaps *taps)
{
  const gsize plane_size = gcf_taps_plane_size (taps);

  for (gsize i = plane_size; i < plane_size * taps->n_planes; i++) {
    if (taps->values[i] != taps->values[i - plane_size] ||
        (i % (1 << 20) == 0 && !gcf_may_continue (NULL)))
      return TRUE;
  }
  return FALSE;
}
