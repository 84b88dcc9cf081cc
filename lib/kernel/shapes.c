#include "lib/kernel/shapes.h"

#include "lib/bounds.h"
#include "lib/error.h"
#include "lib/kernel/doubles.h"
#include "lib/kernel/outline.h"
#include "lib/kernel/warp.h"

#define GAUSSIAN_REACH_SIGMAS 4

typedef struct {
  GcfWarp unwarp; /* from the array back to where the bell is round */
  gdouble sigma;
} Bell;

/* (d / sigma)^2, also at the only offset that a sigma of 0 has. */
static gdouble
squared_sigmas (const Bell *bell, gint x, gint y)
{
  const GcfVector point = gcf_warp_apply (&bell->unwarp, x, y);

  return x == 0 && y == 0 ? 0
                          : (point.x * point.x + point.y * point.y) / (bell->sigma * bell->sigma);
}

static gdouble
bell_height (const Bell *bell, gint x, gint y)
{
  return exp (-squared_sigmas (bell, x, y) / 2);
}

/* Unless it lies askew, a bell's rows are all multiples of its middle one. */
static gboolean
is_upright (const Bell *bell)
{
  const GcfWarp *unwarp = &bell->unwarp;

  return fabs (unwarp->right.x * unwarp->down.x + unwarp->right.y * unwarp->down.y) <=
      DBL_EPSILON * gcf_warp_area (unwarp);
}

/* Draws a Gaussian whose taps add up to @sum. */
static gboolean
draw_gaussian (GcfTaps *taps, const Bell *bell, gdouble sum, GError **error)
{
  g_autofree gdouble *middle = g_new (gdouble, taps->width);
  GcfSums sums = { 0 };

  for (gint x = 0; x < taps->width; x++)
    middle[x] = bell_height (bell, x - taps->anchor_x, 0);

  for (gint y = 0; y < taps->height; y++) {
    gdouble *row = gcf_taps_row (taps, 0, y);

    if (!gcf_may_continue (error))
      return FALSE;
    if (is_upright (bell)) {
      gcf_doubles_scale (row, middle, taps->width, bell_height (bell, 0, y - taps->anchor_y));
    } else {
      for (gint x = 0; x < taps->width; x++)
        row[x] = bell_height (bell, x - taps->anchor_x, y - taps->anchor_y);
    }
    gcf_doubles_add_up (&sums, row, taps->width, 1);
  }

  for (gint y = 0; y < taps->height; y++) {
    if (!gcf_may_continue (error))
      return FALSE;
    gcf_doubles_scale (
        gcf_taps_row (taps, 0, y), gcf_taps_row (taps, 0, y), taps->width, sum / sums.sum);
  }
  return TRUE;
}

static gboolean
draw_laplacian_of_gaussian (GcfTaps *taps, const Bell *bell, GError **error)
{
  GcfSums sums = { 0 };

  if (!draw_gaussian (taps, bell, 1, error))
    return FALSE;
  for (gint y = 0; y < taps->height; y++) {
    gdouble *row = gcf_taps_row (taps, 0, y);

    if (!gcf_may_continue (error))
      return FALSE;
    for (gint x = 0; x < taps->width; x++)
      row[x] *= 2 - squared_sigmas (bell, x - taps->anchor_x, y - taps->anchor_y);
    gcf_doubles_add_up (&sums, row, taps->width, 1);
  }

  const gdouble mean = sums.sum / (gdouble) gcf_taps_plane_size (taps);
  for (gint y = 0; y < taps->height; y++) {
    gdouble *row = gcf_taps_row (taps, 0, y);

    if (!gcf_may_continue (error))
      return FALSE;
    for (gint x = 0; x < taps->width; x++)
      row[x] -= mean;
  }
  return TRUE;
}

static gboolean
has_outline (GcfShape shape)
{
  return shape == GCF_SHAPE_BOX || shape == GCF_SHAPE_DISC || shape == GCF_SHAPE_POLYGON ||
      shape == GCF_SHAPE_MOTION;
}

static GcfVector
bound_bell (const GcfRecipe *recipe)
{
  const GcfWarp warp = gcf_warp (recipe, 1);
  const GcfVector stretch = gcf_warp_reach (&warp);
  const gdouble reach = GAUSSIAN_REACH_SIGMAS * recipe->sigma * recipe->scale;

  return (GcfVector){ round (reach * stretch.x), round (reach * stretch.y) };
}

gboolean
gcf_shape_measure (const GcfRecipe *recipe, GcfTaps *size, GError **error)
{
  *size = gcf_taps_of_size (1, 1, 1);
  if (recipe->shape == GCF_SHAPE_IDENTITY || recipe->scale == 0)
    return TRUE;

  const GcfVector reach =
      has_outline (recipe->shape) ? gcf_outline_bound (recipe) : bound_bell (recipe);
  const gdouble columns = 2 * reach.x + 1, rows = 2 * reach.y + 1;
  if (!(columns <= GCF_MAX_KERNEL_SIDE && rows <= GCF_MAX_KERNEL_SIDE)) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_LIMIT,
        "The shape is %.15gx%.15g, past the limit of %d a side. Use a smaller radius or sigma%s.",
        columns, rows, GCF_MAX_KERNEL_SIDE,
        recipe->scale > 1 || recipe->aspect > 1 ? ", kernel-scale or kernel-aspect" : "");
    return FALSE;
  }
  *size = has_outline (recipe->shape) ? gcf_outline_measure (recipe, reach)
                                      : gcf_taps_of_size ((gint) columns, (gint) rows, 1);
  return TRUE;
}

static gboolean
draw (GcfTaps *taps, const GcfRecipe *recipe, GError **error)
{
  const GcfWarp warp = gcf_warp (recipe, 1);
  const Bell bell = { gcf_warp_invert (&warp), recipe->sigma * recipe->scale };
  gdouble *centre = gcf_taps_row (taps, 0, taps->anchor_y) + taps->anchor_x;

  switch (recipe->shape) {
    case GCF_SHAPE_IDENTITY:
      *centre = 1;
      return TRUE;
    case GCF_SHAPE_GAUSSIAN:
      return draw_gaussian (taps, &bell, 1, error);
    case GCF_SHAPE_SHARPEN:
      if (!draw_gaussian (taps, &bell, -recipe->amount, error))
        return FALSE;
      *centre += 1 + recipe->amount;
      return TRUE;
    case GCF_SHAPE_LAPLACIAN_OF_GAUSSIAN:
      return draw_laplacian_of_gaussian (taps, &bell, error);
    default:
      return gcf_outline_draw (recipe, taps, error);
  }
}

GcfTaps *
gcf_shape_draw (const GcfRecipe *recipe, const GcfTaps *size, GError **error)
{
  g_autoptr (GcfTaps) taps = gcf_taps_new (size->width, size->height, 1, error);

  return taps && draw (taps, recipe, error) ? g_steal_pointer (&taps) : NULL;
}
