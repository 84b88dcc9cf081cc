/* The errors of a sample's taps add up to 0. So the worst picture has its highest value under those
 * of one sign, and its lowest under the others, and the result is off by half the span of the
 * values times the errors' magnitude. The curve back from light then multiplies that by its slope.
 */
#include "lib/plan/coarse.h"

#include "lib/kernel/reach.h"

/* No kernel with fewer cells than this across is smooth enough, so none is tried. */
#define LEAST_CELLS 8

/* From the least to the most that any codes give a @colour's channel. */
static gdouble
find_span (const GcfLayout *layout, gint colour)
{
  const GcfFormat *format = &layout->format;
  const GcfComponent *codes = &format->components[layout->to_rgb ? 0 : colour];
  const gfloat by_chroma[] = { layout->red_by_cr, -layout->green_by_cb - layout->green_by_cr,
    layout->blue_by_cb };
  const gfloat swing = layout->to_rgb
      ? by_chroma[colour] * format->components[1].black / format->components[1].range
      : 0;
  gfloat ends[] = { -codes->black / codes->range - swing,
    ((gfloat) format->max_code - codes->black) / codes->range + swing };

  if (layout->linear)
    gcf_transfer_all_to_light (&format->transfer, ends, G_N_ELEMENTS (ends));
  return ends[1] - (layout->threshold > 0 ? 0 : ends[0]);
}

/* The most codes that any component moves if each channel moves by its span. */
static gdouble
find_code_span (const GcfLayout *layout)
{
  const GcfFormat *format = &layout->format;
  gdouble spans[3] = { 0 }, most = 0;

  for (gint i = 0; i < gcf_format_n_colours (format); i++)
    spans[i] = find_span (layout, i);
  if (layout->to_rgb) {
    const gdouble red = spans[0], blue = spans[2];

    spans[0] = format->kr * red + (1 - format->kr - format->kb) * spans[1] + format->kb * blue;
    spans[1] = (spans[0] + (1 - 2 * format->kb) * blue) * layout->cb_by_blue;
    spans[2] = (spans[0] + (1 - 2 * format->kr) * red) * layout->cr_by_red;
  }
  for (gint i = 0; i < gcf_format_n_colours (format); i++)
    most = MAX (most, spans[i] * format->components[i].range);
  return most;
}

/* It is steepest at black, or just past the knee. Without a straight foot there is no limit. */
static gdouble
find_steepest_slope (const GcfTransfer *transfer)
{
  if (transfer->curve != GCF_CURVE_POWER || transfer->knee == 0)
    return transfer->curve == GCF_CURVE_POWER && transfer->gamma == 1 ? 1 : INFINITY;
  return fmax (transfer->slope,
      (1 + transfer->offset) / transfer->gamma * pow (transfer->knee, 1 / transfer->gamma - 1));
}

/* For the magnitude of the errors. Plans do not know how strong a boost is. */
static gdouble
find_allowance (const GcfEnds *ends)
{
  const GcfLayout *layout = ends->layout;
  const gdouble slope = layout->linear ? find_steepest_slope (&layout->format.transfer) : 1;
  const gint by_alpha = layout->premultiply ? layout->format.max_code : 0;

  if (!ends->unpacks || !ends->packs || layout->format.type == GCF_SAMPLE_F32 || layout->boost > 0)
    return 0;
  return 2 * GCF_MAX_CODE_ERROR / (ends->gain * slope * find_code_span (layout) + by_alpha);
}

static gint
count_cells (GcfSpan reach, gint step)
{
  return MAX (reach.before, reach.after) / step + 1;
}

gboolean
gcf_coarse_find_routes (
    const GcfEnds *ends, const GcfGroup *groups, gint n_groups, gint step, GcfRoute *routes)
{
  GcfCoarseGrid grid = { step };

  for (gint i = 0; i < n_groups; i++) {
    const GcfRoute steps =
        gcf_coarse_get_route (&grid, &ends->layout->channels[groups[i].channels[0]]);
    const GcfTaps *taps = groups[i].taps[0];

    if (!groups[i].separable || MIN (steps.size_x, steps.size_y) < 2 ||
        taps->width < LEAST_CELLS * steps.size_x || taps->height < LEAST_CELLS * steps.size_y)
      return FALSE;
    grid.reach_x = MAX (grid.reach_x, count_cells (gcf_taps_reach_x (taps), steps.size_x));
    grid.reach_y = MAX (grid.reach_y, count_cells (gcf_taps_reach_y (taps), steps.size_y));
  }

  /* So that what is shrunk starts on a whole vector. */
  grid.reach_x = round_up (grid.reach_x, 2);

  const gdouble allowance = find_allowance (ends);
  for (gint i = 0; i < n_groups; i++) {
    const GcfGroup *group = &groups[i];

    routes[i] = gcf_coarse_get_route (&grid, &ends->layout->channels[group->channels[0]]);
    for (gint j = 0; j < group->n_channels; j++) {
      if ((j == 0 || group->taps[j] != group->taps[j - 1]) &&
          !(allowance > 0 &&
              gcf_coarse_fit_route (&routes[i], group->taps[j], group->factors[j], NULL) <=
                  allowance))
        return FALSE;
    }
  }
  return TRUE;
}
