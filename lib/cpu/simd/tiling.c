#include "lib/cpu/simd/tiling.h"

#include "lib/cpu/simd/pack.h"

static void
store_floats (const GcfFloats *floats, gint channel, Rect rect, Patch from)
{
  for (gint y = 0; y < rect.height; y++) {
    gfloat *row = floats->data[channel] + (gsize) (rect.y + y) * floats->pitch[channel] + rect.x;

    for (gint x = 0; x < rect.width; x += LANES)
      vec_store_some (row + x, vec_load (patch_vector (from, x / LANES, y)), rect.width - x);
  }
}

void
gcf_tiling_deliver (const Tiling *tiling, const Bundle *filtered, Rect rect)
{
  if (!tiling->job->floats) {
    gcf_pack (&tiling->job->pixels, filtered, rect);
    return;
  }
  for (gint i = 0; i < filtered->n_channels; i++)
    store_floats (tiling->job->floats, filtered->first_channel + i, rect, filtered->patches[i]);
}
