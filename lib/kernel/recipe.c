/* The steps from a recipe to taps, in their order: values, background, anchor, warp, normalize,
 * mode. All that decides the size is planned first, without the taps. */
#include "lib/kernel/recipe.h"

#include "lib/error.h"
#include "lib/kernel/normalize.h"
#include "lib/kernel/resample.h"
#include "lib/kernel/response.h"
#include "lib/kernel/settings.h"
#include "lib/kernel/shapes.h"

#include <string.h>

typedef struct {
  GcfResampling resampling; /* of given taps in space */
  GcfTaps drawing;          /* the size of a shape in space, and its anchor, perhaps outside it */
  GcfTaps size;             /* of the result */
} Plan;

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

/* Halves go up, as in size / 2, even where a sum's rounding has left them a hair short. */
static gdouble
nearest_tap (gdouble position)
{
  return floor (position + 0.5 + 1e-9);
}

static gdouble
choose_pivot (gint anchor, GcfAnchorMode mode, gdouble centre)
{
  if (anchor >= 0)
    return anchor;
  return mode == GCF_ANCHOR_MIDDLE ? centre : nearest_tap (centre);
}

static gboolean
plan_resampling (
    const GcfRecipe *recipe, const GcfTaps *given, GcfResampling *resampling, GError **error)
{
  GcfVector centre;

  *resampling = (GcfResampling){
    .given = given,
    .n_planes = given->n_planes,
    .background = gcf_background_find (given, recipe->background),
    .warp = gcf_warp (recipe, recipe->scale),
    .collapse = recipe->scale == 0,
  };
  if (!check_anchors (recipe, given->width, given->height, error) ||
      !gcf_centre_find (given, &resampling->background, recipe->anchor_mode, &centre, error))
    return FALSE;
  resampling->pivot.x = choose_pivot (recipe->anchor_x, recipe->anchor_mode, centre.x);
  resampling->pivot.y = choose_pivot (recipe->anchor_y, recipe->anchor_mode, centre.y);
  return TRUE;
}

/* Anchors count in the shape as it is before the warp, and move with it. */
static gboolean
plan_drawing (const GcfRecipe *recipe, GcfTaps *drawing, GError **error)
{
  GcfRecipe plain = *recipe;
  GcfTaps size;

  if (!gcf_shape_measure (recipe, drawing, error))
    return FALSE;
  if (recipe->anchor_x == -1 && recipe->anchor_y == -1)
    return TRUE;

  plain.scale = plain.aspect = 1;
  plain.rotation = 0;
  if (!gcf_shape_measure (&plain, &size, error) ||
      !check_anchors (recipe, size.width, size.height, error))
    return FALSE;

  const GcfWarp warp = gcf_warp (recipe, recipe->scale);
  const GcfVector offset =
      gcf_warp_apply (&warp, recipe->anchor_x < 0 ? 0 : recipe->anchor_x - size.anchor_x,
          recipe->anchor_y < 0 ? 0 : recipe->anchor_y - size.anchor_y);
  drawing->anchor_x += (gint) round (offset.x);
  drawing->anchor_y += (gint) round (offset.y);
  return TRUE;
}

/* The smallest size that holds both @taps and their anchor. */
static GcfTaps
size_with_anchor (const GcfTaps *taps)
{
  const gint anchor_x = MAX (taps->anchor_x, 0), anchor_y = MAX (taps->anchor_y, 0);

  return (GcfTaps){ anchor_x + MAX (taps->width - taps->anchor_x, 1),
    anchor_y + MAX (taps->height - taps->anchor_y, 1), taps->n_planes, anchor_x, anchor_y };
}

/* Takes @taps, which may be NULL, and gives them zeros out to an anchor that lies outside. */
static GcfTaps *
extend_to_anchor (GcfTaps *taps, GError **error)
{
  g_autoptr (GcfTaps) inner = taps;

  if (!inner)
    return NULL;

  const GcfTaps size = size_with_anchor (inner);
  if (size.width == inner->width && size.height == inner->height)
    return g_steal_pointer (&inner);

  g_autoptr (GcfTaps) outer = gcf_taps_new (size.width, size.height, size.n_planes, error);
  if (!outer)
    return NULL;
  outer->anchor_x = size.anchor_x;
  outer->anchor_y = size.anchor_y;
  for (gint i = 0; i < inner->n_planes * inner->height; i++) {
    gdouble *row = gcf_taps_row (
        outer, i / inner->height, i % inner->height + size.anchor_y - inner->anchor_y);

    if (!gcf_may_continue (error))
      return NULL;
    memcpy (row + size.anchor_x - inner->anchor_x, gcf_taps_row (inner, 0, i),
        inner->width * sizeof *row);
  }
  return g_steal_pointer (&outer);
}

static void
flip_anchor (GcfTaps *taps)
{
  taps->anchor_x = taps->width - 1 - taps->anchor_x;
  taps->anchor_y = taps->height - 1 - taps->anchor_y;
}

/* Correlating with a kernel is convolving with it turned half a turn about its anchor. */
static gboolean
flip (GcfTaps *taps, GError **error)
{
  for (gint plane = 0; plane < taps->n_planes; plane++) {
    gdouble *front = gcf_taps_row (taps, plane, 0), *back = front + gcf_taps_plane_size (taps) - 1;

    while (front < back) {
      if (!gcf_may_continue (error))
        return FALSE;
      for (gint x = 0; x < taps->width && front < back; x++, front++, back--) {
        const gdouble value = *front;
        *front = *back;
        *back = value;
      }
    }
  }
  flip_anchor (taps);
  return TRUE;
}

static gboolean
make_plan (
    const GcfRecipe *recipe, const GcfTaps *given, gint frame_width, Plan *plan, GError **error)
{
  GcfTaps *size = &plan->size;

  if (!gcf_settings_check (recipe, given != NULL, error))
    return FALSE;

  if (gcf_settings_by_frequency (recipe, given != NULL)) {
    *size = given ? gcf_response_measure_gains (given)
                  : gcf_response_measure_shape (recipe, frame_width);
  } else {
    if (given ? !plan_resampling (recipe, given, &plan->resampling, error) ||
                !gcf_resample_measure (&plan->resampling, size, error)
              : !plan_drawing (recipe, &plan->drawing, error))
      return FALSE;
    *size = size_with_anchor (given ? size : &plan->drawing);
    if (!gcf_taps_check_size (size->width, size->height, error))
      return FALSE;
  }

  if (recipe->mode == GCF_MODE_CORRELATE)
    flip_anchor (size);
  return recipe->mode != GCF_MODE_DECONVOLVE ||
      gcf_response_measure_inverse (size, recipe->regularization, error);
}

gboolean
gcf_recipe_measure (
    const GcfRecipe *recipe, const GcfTaps *given, gint frame_width, GcfTaps *size, GError **error)
{
  Plan plan = { 0 };

  if (!make_plan (recipe, given, frame_width, &plan, error))
    return FALSE;
  *size = plan.size;
  return TRUE;
}

static gboolean
is_all_zero (const GcfTaps *taps)
{
  for (gsize i = 0; i < gcf_taps_plane_size (taps) * taps->n_planes; i++) {
    if (taps->values[i] != 0)
      return FALSE;
  }
  return TRUE;
}

static GcfTaps *
start_from_given (const GcfRecipe *recipe, const GcfTaps *given, Plan *plan, GError **error)
{
  GcfTaps distinct = *given;

  if (!gcf_taps_have_colour (given))
    distinct.n_planes = 1;
  if (recipe->domain == GCF_DOMAIN_FREQUENCY)
    return gcf_response_from_gains (&distinct, error);

  plan->resampling.n_planes = distinct.n_planes;
  g_autoptr (GcfTaps) taps = gcf_resample (&plan->resampling, error);
  if (taps && recipe->background != 0 && is_all_zero (taps)) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_SETTINGS,
        "kernel-background=%g leaves nothing of the kernel. Set it to a level below the kernel's "
        "peak, in the units of its taps, or to 0.",
        recipe->background);
    return NULL;
  }
  return extend_to_anchor (g_steal_pointer (&taps), error);
}

static GcfTaps *
start_from_shape (const GcfRecipe *recipe, gint frame_width, const Plan *plan, GError **error)
{
  if (gcf_settings_by_frequency (recipe, FALSE))
    return gcf_response_from_shape (recipe, frame_width, error);

  GcfTaps *taps = gcf_shape_draw (recipe, &plan->drawing, error);
  if (taps) {
    taps->anchor_x = plan->drawing.anchor_x;
    taps->anchor_y = plan->drawing.anchor_y;
  }
  return extend_to_anchor (taps, error);
}

GcfTaps *
gcf_recipe_build (const GcfRecipe *recipe, const GcfTaps *given, gint frame_width, GError **error)
{
  Plan plan = { 0 };

  if (!make_plan (recipe, given, frame_width, &plan, error))
    return NULL;

  GcfNormalize normalize = recipe->normalize;
  if (normalize == GCF_NORMALIZE_AUTO && gcf_settings_by_frequency (recipe, given != NULL))
    normalize = GCF_NORMALIZE_NONE;
  else if (normalize == GCF_NORMALIZE_AUTO && given && gcf_is_noisy_blur (&given, 1))
    normalize = GCF_NORMALIZE_SUM;

  g_autoptr (GcfTaps) taps = given ? start_from_given (recipe, given, &plan, error)
                                   : start_from_shape (recipe, frame_width, &plan, error);
  if (!taps || !gcf_normalize (&taps, 1, normalize, error))
    return NULL;

  if (recipe->mode == GCF_MODE_DECONVOLVE) {
    g_autoptr (GcfTaps) inverse = gcf_response_inverse (taps, recipe->regularization, error);
    return inverse && gcf_normalize (&inverse, 1, GCF_NORMALIZE_NONE, error)
        ? g_steal_pointer (&inverse)
        : NULL;
  }
  return recipe->mode != GCF_MODE_CORRELATE || flip (taps, error) ? g_steal_pointer (&taps) : NULL;
}

static gint
count_planes_needed (const GPtrArray *slices)
{
  for (guint s = 0; s < slices->len; s++) {
    if (gcf_taps_have_colour (slices->pdata[s]))
      return 3;
  }
  return 1;
}

static GcfTaps *
build_slice (const GcfRecipe *recipe, const GcfTaps *given, gint n_planes, GError **error)
{
  GcfRecipe plain = GCF_RECIPE_DEFAULTS;
  GcfResampling resampling;

  plain.anchor_x = recipe->anchor_x;
  plain.anchor_y = recipe->anchor_y;
  if (!plan_resampling (&plain, given, &resampling, error))
    return NULL;
  resampling.n_planes = n_planes;

  g_autoptr (GcfTaps) taps = extend_to_anchor (gcf_resample (&resampling, error), error);
  return taps && (recipe->mode != GCF_MODE_CORRELATE || flip (taps, error))
      ? g_steal_pointer (&taps)
      : NULL;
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
  if (!check_anchor ("anchor-t", recipe->anchor_t, (gint) given->len, error))
    return NULL;

  const gint n_planes = count_planes_needed (given);
  const gboolean correlate = recipe->mode == GCF_MODE_CORRELATE;
  const gint last = (gint) given->len - 1;
  g_autoptr (GPtrArray) slices = g_ptr_array_new_full (given->len, (GDestroyNotify) gcf_taps_unref);
  for (gint s = 0; s <= last; s++) {
    GcfTaps *slice = build_slice (recipe, given->pdata[correlate ? last - s : s], n_planes, error);

    if (!slice)
      return NULL;
    g_ptr_array_add (slices, slice);
  }

  const gboolean sums = recipe->normalize == GCF_NORMALIZE_AUTO &&
      gcf_is_noisy_blur ((const GcfTaps **) given->pdata, given->len);
  if (!gcf_normalize ((GcfTaps **) slices->pdata, slices->len,
          sums ? GCF_NORMALIZE_SUM : recipe->normalize, error))
    return NULL;

  const gint anchor = recipe->anchor_t < 0 ? (last + 1) / 2 : recipe->anchor_t;
  *anchor_t = correlate ? last - anchor : anchor;
  return g_steal_pointer (&slices);
}
