/* What the fused paths share: a group's channels are cut into tiles, and each tile goes from input
 * to output on its own. One thread takes all the channels of a tile, as they may share words. */
#pragma once

#include "lib/cpu/simd/patch.h"
#include "lib/device/route.h"
#include "lib/kernel/reach.h"

typedef struct {
  const GcfConvolution *convolution;
  const GcfGroup *group;
  gint step_x, step_y; /* a tile's output: a multiple of LANES, and even */
} Tiling;

/* Fills @bundle from the convolution's input. @rect may reach anywhere. */
void gcf_tiling_fetch (const Tiling *tiling, const Bundle *bundle, Rect rect)
    GCF_PER_ISA (gcf_tiling_fetch);

/* Puts @filtered, which it spoils, in its output. */
void gcf_tiling_deliver (const Tiling *tiling, const Bundle *filtered, Rect rect)
    GCF_PER_ISA (gcf_tiling_deliver);

VEC_INLINE gint
tiling_count (const Tiling *tiling)
{
  return divide_up (tiling->group->width, tiling->step_x) *
      divide_up (tiling->group->height, tiling->step_y);
}

/* What @tile makes of the group's channel number @member. A short field may get no rows. */
VEC_INLINE Rect
tiling_output (const Tiling *tiling, gint tile, gint member)
{
  const GcfChannel *channel =
      &tiling->convolution->pixels.layout.channels[tiling->group->channels[member]];
  const gint n_across = divide_up (tiling->group->width, tiling->step_x);
  const gint x = tile % n_across * tiling->step_x, y = tile / n_across * tiling->step_y;

  return (Rect){ x, y, MIN (tiling->step_x, channel->width - x),
    MIN (tiling->step_y, channel->height - y) };
}

/* What @output depends on. Correlating it with the flipped taps puts the result at its start. */
VEC_INLINE Rect
tiling_input (const Tiling *tiling, Rect output)
{
  const GcfTaps *taps = tiling->group->taps[0];

  return (Rect){
    .x = output.x - gcf_taps_reach_x (taps).before,
    .y = output.y - gcf_taps_reach_y (taps).before,
    .width = output.width + taps->width - 1,
    .height = output.height + taps->height - 1,
  };
}

VEC_INLINE gdouble
flipped_tap (const GcfTaps *taps, gint x, gint y)
{
  return gcf_taps_row (taps, 0, taps->height - 1 - y)[taps->width - 1 - x];
}
