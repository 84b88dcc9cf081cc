#include "lib/kernel/measured.h"

#include "lib/error.h"
#include "lib/kernel/doubles.h"

/* Taps within this many standard deviations of the background are noise. */
#define NOISE_SIGMAS 3

/* In standard deviations of a normal distribution: its median deviation, and its 5% quantile. */
#define MEDIAN_DEVIATION 0.6745
#define LOW_QUANTILE 1.645

/* Noise dips no lower than this, even in the largest kernel; a blur's peak and sum stand higher. */
#define DEEPEST_DIP_SIGMAS 8

/* Taps from the middle. A blur of an even size may be half a tap off, and is centred. */
#define MOST_OFF_CENTRE 0.75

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
  return fabs (share) > 0.05 &&
          slope < 0.1 * MIN (fabs (level), weights->peak / taps->n_planes - 1.1 * fabs (level))
      ? level
      : 0;
}

gboolean
gcf_is_noisy_blur (const GcfTaps *const *slices, guint n_slices)
{
  const GcfTaps *first = slices[0];
  const gint n_rows = first->height * first->n_planes;
  gdouble lowest = 0, highest = 0;
  GcfSums sums = { 0 };

  if (MAX (first->width, first->height) < LEAST_SIDE_WITH_PEDESTAL)
    return FALSE;
  for (guint s = 0; s < n_slices; s++) {
    for (gint y = 0; y < n_rows && gcf_may_continue (NULL); y++)
      gcf_doubles_add_up (&sums, gcf_taps_row (slices[s], 0, y), first->width, 1);
  }

  /* That look is quick, and is all that most kernels need. */
  if (sums.sum >= sums.magnitude || sums.sum <= 0)
    return FALSE;

  const gdouble bound = DEEPEST_DIP_SIGMAS * measure_ring (first, first->n_planes / 2, 0).noise;
  for (guint s = 0; s < n_slices; s++) {
    for (gint y = 0; y < n_rows && lowest > -bound && gcf_may_continue (NULL); y++) {
      const gdouble *row = gcf_taps_row (slices[s], 0, y);

      for (gint x = 0; x < first->width; x++) {
        lowest = MIN (lowest, row[x]);
        highest = MAX (highest, row[x]);
      }
    }
  }
  return lowest > -bound && highest > bound &&
      sums.sum > bound * sqrt ((gdouble) first->width * n_rows * n_slices);
}

/* Those that no setting has dealt with; 0 where there is none. */
typedef struct {
  gdouble pedestal, off_centre;
} Flaws;

static Flaws
find_flaws (const GcfRecipe *recipe, const GcfTaps *given)
{
  GcfBackground background = gcf_background_find (given, recipe->background);
  Flaws flaws = { 0 };
  Weights weights;

  if (recipe->domain != GCF_DOMAIN_SPACE || !weigh (given, &background, &weights, NULL))
    return flaws;
  if (!(recipe->chosen & GCF_SETTING_BACKGROUND) && recipe->background == 0)
    flaws.pedestal = find_pedestal (given, &weights);
  if (flaws.pedestal != 0) {
    background = gcf_background_find (given, -1);
    if (!weigh (given, &background, &weights, NULL))
      return flaws;
  }

  const gdouble dx = recipe->anchor_x < 0 ? weights.centroid.x - gcf_middle (given).x : 0;
  const gdouble dy = recipe->anchor_y < 0 ? weights.centroid.y - gcf_middle (given).y : 0;
  if (!(recipe->chosen & GCF_SETTING_ANCHOR_MODE) && MAX (fabs (dx), fabs (dy)) > MOST_OFF_CENTRE)
    flaws.off_centre = hypot (dx, dy);
  return flaws;
}

void
gcf_recipe_mend_blur (GcfRecipe *recipe, const GcfTaps *given)
{
  if (recipe->domain == GCF_DOMAIN_SPACE && !(recipe->chosen & GCF_SETTING_BACKGROUND) &&
      gcf_is_noisy_blur (&given, 1))
    recipe->background = -1;

  const Flaws flaws = find_flaws (recipe, given);
  if (flaws.pedestal != 0)
    recipe->background = -1;
  if (flaws.off_centre > 0)
    recipe->anchor_mode = GCF_ANCHOR_CENTROID;
}

void
gcf_recipe_check_blur (const GcfRecipe *recipe, const GcfTaps *given, GPtrArray *warnings)
{
  const Flaws flaws = find_flaws (recipe, given);

  if (flaws.pedestal != 0) {
    g_ptr_array_add (warnings,
        g_strdup_printf ("The kernel stands on a level of about %.3g, which is undone as if it "
                         "were blur. If that is the camera's dark level, set kernel-background=-1.",
            flaws.pedestal));
  }
  if (flaws.off_centre > 0) {
    g_ptr_array_add (warnings,
        g_strdup_printf (
            "The kernel's centroid is %.1f taps from its middle, so undoing it shifts the picture. "
            "Set anchor-mode=centroid or, if the shift is meant, anchor-mode=middle.",
            flaws.off_centre));
  }
}
