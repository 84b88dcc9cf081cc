#include "lib/cpu/simd/tiling.h"

#include "lib/cpu/simd/pack.h"
#include "lib/cpu/simd/unpack.h"

void
gcf_tiling_fetch (const Tiling *tiling, const Bundle *bundle, Rect rect)
{
  if (tiling->convolution->input)
    gcf_unpack_image (tiling->convolution->input, bundle, rect);
  else
    gcf_unpack (&tiling->convolution->pixels, bundle, rect);
}

static void
store_floats (const GcfRaster *raster, Rect rect, Patch from)
{
  for (gint y = 0; y < rect.height; y++) {
    gfloat *row = gcf_raster_row (raster, rect.y + y) + rect.x;

    gcf_prefetch (row, ROWS_AHEAD * sizeof *row * raster->pitch, rect.width * sizeof *row);
    for (gint x = 0; x < rect.width; x += LANES)
      vec_store_some (row + x, vec_load (patch_vector (from, x / LANES, y)), rect.width - x);
  }
}

void
gcf_tiling_deliver (const Tiling *tiling, const Bundle *filtered, Rect rect)
{
  if (!tiling->convolution->output) {
    gcf_pack (&tiling->convolution->pixels, filtered, rect);
    return;
  }
  for (gint i = 0; i < filtered->n_channels; i++)
    store_floats (&tiling->convolution->output->rasters[filtered->first_channel + i], rect,
        filtered->patches[i]);
}
