/* Readies an image for the denoiser, and undoes that. */
#pragma once

#include "lib/device/function.h"

/* Past this, powers of powers would overflow a float. */
#define GCF_DENOISE_BRIGHTEST 1e6f

#define GCF_ROOT_3 1.73205081f

typedef struct {
  gint channel;
} GcfColourArguments;

extern const GcfFunction gcf_mirror_colours_function, gcf_limit_light_function;

/* From R, G and B to their sum and two differences, or back. It is a reflection of colour space, so
 * white noise keeps its size. */
GCF_INLINE void
gcf_mirror_colours_at (
    const GcfRaster *rasters, const GcfColourArguments *arguments, gint x, gint y)
{
  const gfloat root_third = 1 / GCF_ROOT_3;
  gfloat *first = gcf_raster_row (&rasters[arguments->channel], y) + x;
  gfloat *second = gcf_raster_row (&rasters[arguments->channel + 1], y) + x;
  gfloat *third = gcf_raster_row (&rasters[arguments->channel + 2], y) + x;
  const gfloat a = *first, b = *second, c = *third;

  *first = root_third * (a + b + c);
  *second = root_third * (a - (b + c) / 2) + (b - c) / 2;
  *third = root_third * (a - (b + c) / 2) - (b - c) / 2;
}

GCF_INLINE void
gcf_limit_light_at (const GcfRaster *rasters, const GcfColourArguments *arguments, gint x, gint y)
{
  gfloat *sample = gcf_raster_row (&rasters[arguments->channel], y) + x;

  *sample = gcf_clamp (*sample, -GCF_DENOISE_BRIGHTEST, GCF_DENOISE_BRIGHTEST);
}
