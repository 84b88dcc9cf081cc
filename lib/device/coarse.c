#include "lib/device/coarse.h"

#define REACH_BITS 16

static gint
reach_x_of (const GcfRoute *route)
{
  return route->variant & ((1 << REACH_BITS) - 1);
}

static gint
reach_y_of (const GcfRoute *route)
{
  return route->variant >> REACH_BITS;
}

GcfRoute
gcf_coarse_get_route (const GcfCoarseGrid *grid, const GcfChannel *channel)
{
  return (GcfRoute){ GCF_PATH_COARSE, grid->step >> channel->halvings_x,
    grid->step >> channel->halvings_y, grid->reach_x | grid->reach_y << REACH_BITS };
}

GcfCoarseGrid
gcf_coarse_get_grid (const GcfRoute *route, const GcfGroup *group)
{
  return (GcfCoarseGrid){ route->size_x, reach_x_of (route), reach_y_of (route),
    divide_up (group->width, route->size_x) + GCF_SPLINE_POINTS - 1,
    divide_up (group->height, route->size_y) + GCF_SPLINE_POINTS - 1 };
}

gdouble
gcf_coarse_fit_route (
    const GcfRoute *route, const GcfTaps *taps, const GcfFactors *factors, gfloat *fitted)
{
  return gcf_coarse_fit (taps, factors, (GcfCoarseAxis){ route->size_x, reach_x_of (route) },
      (GcfCoarseAxis){ route->size_y, reach_y_of (route) }, fitted);
}

gsize
gcf_coarse_count_tap_bytes (const GcfRoute *route)
{
  return sizeof (gfloat) *
      (gcf_coarse_count_taps (reach_x_of (route)) + gcf_coarse_count_taps (reach_y_of (route)));
}

const gfloat *
gcf_coarse_find_taps (const GcfConvolution *convolution, gint channel)
{
  for (const GcfGroup *group = convolution->groups;; group++) {
    for (gint i = 0; i < group->n_channels; i++) {
      if (group->channels[i] == channel)
        return group->prepared[i]->data;
    }
  }
}
