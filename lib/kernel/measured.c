#include "lib/kernel/measured.h"

#include "lib/error.h"

/* Taps within this many standard deviations of the background are noise. */
#define NOISE_SIGMAS 3

/* In standard deviations of a normal distribution: its median deviation, and its 5% quantile. */
#define MEDIAN_DEVIATION 0.6745
#define LOW_QUANTILE 1.645

/* A smaller kernel's rim is part of its shape. */
#define LEAST_SIDE_WITH_PEDESTAL 7

typedef struct {
  gdouble level, noise;
} Ring;

static gint
compare_values (gconstpointer a, gconstpointer b)
{
  return (*(const gdouble *) a > *(const gdouble *) b) -
      (*(const gdouble *) a < *(const gdouble *) b);
}

static gdouble
sort_for_median (GArray *values)
{
  g_array_sort (values, compare_values);
  return g_array_index (values, gdouble, (values->len - 1) / 2) / 2 +
      g_array_index (values, gdouble, values->len / 2) / 2;
}

/* The taps that lie @eighths of the size in from the edges; of a row or a column, the two ends.
 * Medians, because a streak or a hot pixel may reach them. */
static Ring
measure_ring (const GcfTaps *taps, gint plane, gint eighths)
{
  const gint left = (taps->width + 1) * eighths / 8, right = taps->width - 1 - left;
  const gint top = (taps->height + 1) * eighths / 8, bottom = taps->height - 1 - top;
  g_autoptr (GArray) values = g_array_new (FALSE, FALSE, sizeof (gdouble));

  for (gint y = top; y <= bottom; y++) {
    const gdouble *row = gcf_taps_row (taps, plane, y);

    if ((y == top || y == bottom) && (top < bottom || left == right)) {
      g_array_append_vals (values, row + left, right - left + 1);
    } else if (left < right) {
      g_array_append_val (values, row[left]);
      g_array_append_val (values, row[right]);
    }
  }

  /* Noise of under one count has no median deviation, but still shows in the lowest values. */
  const gdouble level = sort_for_median (values);
  const gdouble dip = level - g_array_index (values, gdouble, values->len / 20);
  for (guint i = 0; i < values->len; i++)
    g_array_index (values, gdouble, i) = fabs (g_array_index (values, gdouble, i) - level);
  return (Ring){ level, MAX (sort_for_median (values) / MEDIAN_DEVIATION, dip / LOW_QUANTILE) };
}

GcfBackground
gcf_background_find (const GcfTaps *taps, gdouble setting)
{
  GcfBackground background = { 0 };

  for (gint plane = 0; plane < taps->n_planes; plane++) {
    const Ring rim = setting < 0 ? measure_ring (taps, plane, 0) : (Ring){ setting };

    background.level[plane] = rim.level;
    background.threshold[plane] = setting == 0 ? -INFINITY : rim.level + NOISE_SIGMAS * rim.noise;
  }
  return background;
}

/* Magnitudes, so that a derivative has a centre too. */
static inline gdouble
weight_at (const GcfTaps *taps, const GcfBackground *background, gint x, gint y)
{
  gdouble weight = 0;

  for (gint plane = 0; plane < taps->n_planes; plane++)
    weight += fabs (gcf_background_remove (background, plane, gcf_taps_row (taps, plane, y)[x]));
  return weight;
}

typedef struct {
  gdouble total, peak;
  GcfVector centroid;
} Weights;

static gboolean
weigh (const GcfTaps *taps, const GcfBackground *background, Weights *weights, GError **error)
{
  gdouble total = 0, peak = 0;
  GcfVector moment = { 0 };

  for (gint y = 0; y < taps->height; y++) {
    if (!gcf_may_continue (error))
      return FALSE;
    for (gint x = 0; x < taps->width; x++) {
      const gdouble weight = weight_at (taps, background, x, y);

      total += weight;
      peak = MAX (peak, weight);
      moment.x += weight * x;
      moment.y += weight * y;
    }
  }
  *weights = (Weights){ total, peak, { moment.x / total, moment.y / total } };
  if (!isfinite (weights->centroid.x + weights->centroid.y))
    weights->centroid = gcf_middle (taps);
  return TRUE;
}

gboolean
gcf_centre_find (const GcfTaps *taps, const GcfBackground *background, GcfAnchorMode mode,
    GcfVector *centre, GError **error)
{
  gdouble nearest = INFINITY;
  Weights weights;

  *centre = gcf_middle (taps);
  if (mode == GCF_ANCHOR_MIDDLE)
    return TRUE;
  if (!weigh (taps, background, &weights, error))
    return FALSE;
  *centre = weights.centroid;

  /* A saturated bead has many largest taps, and the one nearest to its centroid stands for them.
   * Of several as near, the last wins, as size / 2 does among the middle taps of an even size. */
  for (gint y = 0; mode == GCF_ANCHOR_PEAK && y < taps->height; y++) {
    if (!gcf_may_continue (error))
      return FALSE;
    for (gint x = 0; x < taps->width; x++) {
      const gdouble dx = x - weights.centroid.x, dy = y - weights.centroid.y;

      if (weight_at (taps, background, x, y) == weights.peak && dx * dx + dy * dy <= nearest) {
        nearest = dx * dx + dy * dy;
        *centre = (GcfVector){ x, y };
      }
    }
  }
  return TRUE;
}

/* The level of a floor under @taps that matters, or 0. A blur's own tail would still be falling
 * towards the rim, and a box has nothing above it. */
static gdouble
find_pedestal (const GcfTaps *taps, const Weights *weights)
{
  const gint plane = taps->n_planes / 2;

  if (MAX (taps->width, taps->height) < LEAST_SIDE_WITH_PEDESTAL)
    return 0;

  const gdouble level = measure_ring (taps, plane, 0).level;
  const gdouble slope = fabs (measure_ring (taps, plane, 1).level - level);
  const gdouble share =
      level * (gdouble) gcf_taps_plane_size (taps) * taps->n_planes / weights->total;
  return share > 0.05 && slope < 0.1 * MIN (level, weights->peak / taps->n_planes - 1.1 * level)
      ? level
      : 0;
}

void
gcf_recipe_check_blur (const GcfRecipe *recipe, const GcfTaps *given, GPtrArray *warnings)
{
  if (!given || recipe->domain != GCF_DOMAIN_SPACE)
    return;

  GcfBackground background = gcf_background_find (given, recipe->background);
  Weights weights;
  if (!weigh (given, &background, &weights, NULL))
    return;

  const gdouble pedestal = recipe->background == 0 ? find_pedestal (given, &weights) : 0;
  if (pedestal > 0) {
    g_ptr_array_add (warnings,
        g_strdup_printf ("The kernel stands on a level of about %.3g, which is undone as if it "
                         "were blur. If that is the camera's dark level, set kernel-background=-1.",
            pedestal));
    background = gcf_background_find (given, -1);
    if (!weigh (given, &background, &weights, NULL))
      return;
  }

  const gdouble dx = recipe->anchor_x < 0 ? weights.centroid.x - gcf_middle (given).x : 0;
  const gdouble dy = recipe->anchor_y < 0 ? weights.centroid.y - gcf_middle (given).y : 0;
  if (recipe->anchor_mode == GCF_ANCHOR_MIDDLE && MAX (fabs (dx), fabs (dy)) > 0.75) {
    g_ptr_array_add (warnings,
        g_strdup_printf (
            "The kernel's centroid is %.1f taps from its middle, so undoing it shifts the picture. "
            "Set anchor-mode=centroid or, if the shift is meant, anchor-x and anchor-y.",
            hypot (dx, dy)));
  }
}
