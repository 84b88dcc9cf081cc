/* The steps from a recipe to taps, in their order: values, anchor, normalize, mode. */
#include "lib/kernel/recipe.h"

#include "lib/bounds.h"
#include "lib/error.h"
#include "lib/kernel/normalize.h"
#include "lib/kernel/response.h"
#include "lib/kernel/settings.h"
#include "lib/kernel/shapes.h"

#include <math.h>
#include <string.h>

static gboolean
check_finite (const GcfTaps *taps, GError **error)
{
  const gsize plane_size = gcf_taps_plane_size (taps);

  for (gsize i = 0; i < plane_size * taps->n_planes; i++) {
    if (!isfinite (taps->values[i])) {
      g_set_error (error, GCF_ERROR, GCF_ERROR_SETTINGS,
          "The kernel's tap in row %d, column %d is not finite (%g). Replace it with a number.",
          (gint) (i % plane_size / taps->width) + 1, (gint) (i % taps->width) + 1, taps->values[i]);
      return FALSE;
    }
  }
  return TRUE;
}

/* No bin of the spectrum exceeds the sum of |k|, so the back ends can hold it if that fits. */
static gboolean
check_float_range (const GcfTaps *taps, GError **error)
{
  gdouble magnitude = 0;

  for (gsize i = 0; i < gcf_taps_plane_size (taps) * taps->n_planes; i++)
    magnitude += fabs (taps->values[i]);
  if (magnitude <= FLT_MAX)
    return TRUE;
  g_set_error_literal (error, GCF_ERROR, GCF_ERROR_SETTINGS,
      "The kernel's taps are too large for float32. Scale them down, or use normalize=energy.");
  return FALSE;
}

static gboolean
check_anchor (const gchar *name, gint anchor, gint size, GError **error)
{
  if (anchor >= -1 && anchor < size)
    return TRUE;
  g_set_error (error, GCF_ERROR, GCF_ERROR_SETTINGS,
      "%s=%d is outside the kernel. Use 0 to %d, or -1 for the centre.", name, anchor, size - 1);
  return FALSE;
}

static gboolean
check_anchors (const GcfRecipe *recipe, gint width, gint height, GError **error)
{
  return check_anchor ("anchor-x", recipe->anchor_x, width, error) &&
      check_anchor ("anchor-y", recipe->anchor_y, height, error);
}

static gint
resolve_anchor (gint anchor, gint size)
{
  return anchor < 0 ? size / 2 : anchor;
}

/* A copy of @given with the anchors of @recipe, dropping or repeating planes to have @n_planes. */
static GcfTaps *
copy_given (const GcfRecipe *recipe, const GcfTaps *given, gint n_planes, GError **error)
{
  GcfTaps *taps = gcf_taps_new (given->width, given->height, n_planes, error);

  if (!taps)
    return NULL;
  for (gint plane = 0; plane < n_planes; plane++) {
    memcpy (gcf_taps_row (taps, plane, 0), gcf_taps_row (given, plane % given->n_planes, 0),
        gcf_taps_plane_size (taps) * sizeof (gdouble));
  }
  taps->anchor_x = resolve_anchor (recipe->anchor_x, taps->width);
  taps->anchor_y = resolve_anchor (recipe->anchor_y, taps->height);
  return taps;
}

static GcfTaps *
start_from_given (const GcfRecipe *recipe, const GcfTaps *given, GError **error)
{
  if (!check_finite (given, error))
    return NULL;

  GcfTaps distinct = *given;
  if (!gcf_taps_have_colour (given))
    distinct.n_planes = 1;

  if (recipe->domain == GCF_DOMAIN_FREQUENCY)
    return gcf_response_from_gains (&distinct, error);
  return copy_given (recipe, given, distinct.n_planes, error);
}

static GcfTaps *
start_from_drawing (const GcfRecipe *recipe, GError **error)
{
  /* The drawing may come out smaller than its measure. */
  g_autoptr (GcfTaps) taps = gcf_shape_draw (recipe, error);
  if (!taps || !check_anchors (recipe, taps->width, taps->height, error))
    return NULL;
  taps->anchor_x = resolve_anchor (recipe->anchor_x, taps->width);
  taps->anchor_y = resolve_anchor (recipe->anchor_y, taps->height);
  return g_steal_pointer (&taps);
}

static GcfTaps *
start_from_shape (const GcfRecipe *recipe, gint frame_width, GError **error)
{
  if (gcf_settings_by_frequency (recipe, FALSE))
    return gcf_response_from_shape (recipe, frame_width, error);
  return start_from_drawing (recipe, error);
}

static void
flip_anchor (GcfTaps *taps)
{
  taps->anchor_x = taps->width - 1 - taps->anchor_x;
  taps->anchor_y = taps->height - 1 - taps->anchor_y;
}

/* Correlating with a kernel is convolving with it turned half a turn about its anchor. */
static void
flip (GcfTaps *taps)
{
  for (gint plane = 0; plane < taps->n_planes; plane++) {
    gdouble *front = gcf_taps_row (taps, plane, 0), *back = front + gcf_taps_plane_size (taps) - 1;

    for (; front < back; front++, back--) {
      const gdouble value = *front;
      *front = *back;
      *back = value;
    }
  }
  flip_anchor (taps);
}

/* The size before the mode is applied. */
static gboolean
measure_start (
    const GcfRecipe *recipe, const GcfTaps *given, gint frame_width, GcfTaps *size, GError **error)
{
  if (gcf_settings_by_frequency (recipe, given != NULL)) {
    *size = given ? gcf_response_measure_gains (given)
                  : gcf_response_measure_shape (recipe, frame_width);
    return TRUE;
  }

  *size = given ? gcf_taps_of_size (given->width, given->height, given->n_planes)
                : gcf_taps_of_size (1, 1, 1);
  if ((!given && !gcf_shape_measure (recipe, &size->width, &size->height, error)) ||
      !check_anchors (recipe, size->width, size->height, error))
    return FALSE;
  size->anchor_x = resolve_anchor (recipe->anchor_x, size->width);
  size->anchor_y = resolve_anchor (recipe->anchor_y, size->height);
  return TRUE;
}

gboolean
gcf_recipe_measure (
    const GcfRecipe *recipe, const GcfTaps *given, gint frame_width, GcfTaps *size, GError **error)
{
  if (!gcf_settings_check (recipe, given != NULL, error) ||
      !measure_start (recipe, given, frame_width, size, error))
    return FALSE;

  if (recipe->mode == GCF_MODE_CORRELATE)
    flip_anchor (size);
  return recipe->mode != GCF_MODE_DECONVOLVE ||
      gcf_response_measure_inverse (size, recipe->regularization, error);
}

GcfTaps *
gcf_recipe_build (const GcfRecipe *recipe, const GcfTaps *given, gint frame_width, GError **error)
{
  GcfTaps size;

  if (!gcf_recipe_measure (recipe, given, frame_width, &size, error))
    return NULL;

  GcfNormalize normalize = recipe->normalize;
  if (normalize == GCF_NORMALIZE_AUTO && gcf_settings_by_frequency (recipe, given != NULL))
    normalize = GCF_NORMALIZE_NONE;

  g_autoptr (GcfTaps) taps = given ? start_from_given (recipe, given, error)
                                   : start_from_shape (recipe, frame_width, error);
  if (!taps || !gcf_normalize (&taps, 1, normalize, error) || !check_float_range (taps, error))
    return NULL;

  if (recipe->mode == GCF_MODE_DECONVOLVE) {
    g_autoptr (GcfTaps) inverse = gcf_response_inverse (taps, recipe->regularization, error);
    return inverse && check_float_range (inverse, error) ? g_steal_pointer (&inverse) : NULL;
  }
  if (recipe->mode == GCF_MODE_CORRELATE)
    flip (taps);
  return g_steal_pointer (&taps);
}

/* Checks the slices of a 3-D kernel, and returns the planes that they need, or 0. */
static gint
check_slices (const GcfRecipe *recipe, const GPtrArray *given, GError **error)
{
  if (given->len == 0) {
    g_set_error_literal (
        error, GCF_ERROR, GCF_ERROR_SETTINGS, "The kernel is empty. Give it at least one slice.");
    return 0;
  }

  const GcfTaps *first = given->pdata[0];
  gint n_planes = 1;
  for (guint s = 0; s < given->len; s++) {
    const GcfTaps *slice = given->pdata[s];

    if (slice->width != first->width || slice->height != first->height) {
      g_set_error (error, GCF_ERROR, GCF_ERROR_SETTINGS,
          "Slice %u of the kernel is %dx%d, but the first is %dx%d. Give them all one size.", s + 1,
          slice->width, slice->height, first->width, first->height);
      return 0;
    }
    if (!check_finite (slice, error))
      return 0;
    if (gcf_taps_have_colour (slice))
      n_planes = slice->n_planes;
  }

  if (given->len > GCF_MAX_KERNEL_SLICES ||
      (guint64) gcf_taps_plane_size (first) * n_planes * given->len > GCF_MAX_KERNEL_TAPS) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_LIMIT,
        "The kernel has %u slices of %dx%d, past the limit of %d slices or %" G_GUINT64_FORMAT
        " taps. Use a smaller one.",
        given->len, first->width, first->height, GCF_MAX_KERNEL_SLICES, GCF_MAX_KERNEL_TAPS);
    return 0;
  }
  if (!check_anchors (recipe, first->width, first->height, error) ||
      !check_anchor ("anchor-t", recipe->anchor_t, (gint) given->len, error))
    return 0;
  return n_planes;
}

GPtrArray *
gcf_recipe_build_slices (
    const GcfRecipe *recipe, const GPtrArray *given, gint *anchor_t, GError **error)
{
  if (recipe->mode == GCF_MODE_DECONVOLVE) {
    g_set_error_literal (error, GCF_ERROR, GCF_ERROR_SETTINGS,
        "A 3-D kernel cannot be deconvolved. Use mode=convolve or mode=correlate.");
    return NULL;
  }

  const gint n_planes = check_slices (recipe, given, error);
  if (n_planes == 0)
    return NULL;

  const gboolean correlate = recipe->mode == GCF_MODE_CORRELATE;
  const gint last = (gint) given->len - 1;
  g_autoptr (GPtrArray) slices = g_ptr_array_new_full (given->len, (GDestroyNotify) gcf_taps_unref);
  for (gint s = 0; s <= last; s++) {
    GcfTaps *slice = copy_given (recipe, given->pdata[correlate ? last - s : s], n_planes, error);

    if (!slice)
      return NULL;
    if (correlate)
      flip (slice);
    g_ptr_array_add (slices, slice);
  }

  if (!gcf_normalize ((GcfTaps **) slices->pdata, slices->len, recipe->normalize, error))
    return NULL;
  for (gint s = 0; s <= last; s++) {
    if (!check_float_range (slices->pdata[s], error))
      return NULL;
  }

  const gint anchor = resolve_anchor (recipe->anchor_t, last + 1);
  *anchor_t = correlate ? last - anchor : anchor;
  return g_steal_pointer (&slices);
}
