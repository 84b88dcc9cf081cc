/* The arithmetic of unpacking and packing one pixel. This is the definition: the device runs it as
 * it stands, and each back end's shortcuts must agree with it. */
#pragma once

#include "lib/pixel/layout.h"

/* A float32 transform leaves noise of up to about this much of the brightest light, also where no
 * light falls, and the steep curves would show it. */
#define GCF_DARK_FLOOR 1e-6f

/* The three colours of a pixel, or one of a layout that is not coupled, and its alpha. Functions
 * take @n_colours as an argument so that it can be a constant where they are inlined. */
typedef struct {
  gfloat colours[3];
  gfloat alpha;
} GcfPixel;

GCF_INLINE void
gcf_yuv_to_rgb (const GcfLayout *layout, gfloat colours[3])
{
  const gfloat luma = colours[0], cb = colours[1], cr = colours[2];

  colours[0] = luma + layout->red_by_cr * cr;
  colours[1] = luma + layout->green_by_cb * cb + layout->green_by_cr * cr;
  colours[2] = luma + layout->blue_by_cb * cb;
}

GCF_INLINE void
gcf_rgb_to_yuv (const GcfLayout *layout, gfloat colours[3])
{
  const gfloat red = colours[0], green = colours[1], blue = colours[2];

  colours[0] = green + layout->format.kr * (red - green) + layout->format.kb * (blue - green);
  colours[1] = (blue - colours[0]) * layout->cb_by_blue;
  colours[2] = (red - colours[0]) * layout->cr_by_red;
}

GCF_INLINE gfloat
gcf_pixel_brightest (const GcfPixel *pixel, gint n_colours)
{
  return n_colours == 1 ? pixel->colours[0]
                        : fmaxf (fmaxf (pixel->colours[0], pixel->colours[1]), pixel->colours[2]);
}

GCF_INLINE void
gcf_pixel_scale (GcfPixel *pixel, gint n_colours, gfloat factor)
{
  for (gint i = 0; i < n_colours; i++)
    pixel->colours[i] *= factor;
}

/* From the levels of a frame's components to the channels' units. */
GCF_INLINE GcfPixel
gcf_pixel_decode (const GcfLayout *layout, GcfPixel pixel, gint n_colours)
{
  if (n_colours == 3 && layout->to_rgb)
    gcf_yuv_to_rgb (layout, pixel.colours);
  if (layout->linear)
    gcf_transfer_all_to_light (&layout->format.transfer, pixel.colours, n_colours);
  return pixel;
}

GCF_INLINE void
gcf_pixel_boost (const GcfLayout *layout, GcfPixel *pixel, gint n_colours)
{
  const gfloat dimness = 1 - gcf_clamp (gcf_pixel_brightest (pixel, n_colours), 0, 1);

  /* 1 - boost * brightest, in a form that does not cancel near white. */
  gcf_pixel_scale (pixel, n_colours, gcf_divide (1, 1 - layout->boost + layout->boost * dimness));
}

/* From a decoded pixel to what is filtered. */
GCF_INLINE GcfPixel
gcf_pixel_weigh (const GcfLayout *layout, GcfPixel pixel, gint n_colours)
{
  if (layout->boost > 0)
    gcf_pixel_boost (layout, &pixel, n_colours);
  for (gint i = 0; layout->threshold > 0 && i < n_colours; i++)
    pixel.colours[i] = fmaxf (pixel.colours[i] - layout->threshold, 0);
  if (layout->premultiply)
    gcf_pixel_scale (&pixel, n_colours, pixel.alpha);
  return pixel;
}

/* Filtered light below this may be nothing but noise. It is 0 where noise cannot show. */
GCF_INLINE gfloat
gcf_dark_floor (const GcfLayout *layout, const GcfLevels *levels)
{
  const gboolean hidden =
      gcf_format_is_coarse (&layout->format) && !layout->premultiply && !levels->dither;

  if (!layout->linear || hidden)
    return 0;
  return GCF_DARK_FLOOR * fminf (layout->boosted_white, gcf_divide (4, fabsf (levels->gain)));
}

/* Takes the noise off black that no light has reached. @source is decoded. */
GCF_INLINE GcfPixel
gcf_pixel_keep_black (const GcfLayout *layout, const GcfLevels *levels, GcfPixel filtered,
    GcfPixel source, gint n_colours)
{
  const GcfPixel unfiltered = gcf_pixel_weigh (layout, source, n_colours);

  for (gint i = 0; i < n_colours; i++) {
    if (unfiltered.colours[i] == 0 && fabsf (filtered.colours[i]) < gcf_dark_floor (layout, levels))
      filtered.colours[i] = 0;
  }
  return filtered;
}

/* It applies the @gain too. */
GCF_INLINE void
gcf_pixel_unboost (const GcfLayout *layout, GcfPixel *pixel, gint n_colours, gfloat gain)
{
  gfloat brightest = gcf_pixel_brightest (pixel, n_colours);

  if (layout->premultiply)
    brightest = pixel->alpha > 0 ? gcf_divide (brightest, pixel->alpha) : 0;
  gcf_pixel_scale (pixel, n_colours,
      gcf_divide (gain, 1 + layout->boost * gcf_clamp (brightest, 0, layout->boosted_white)));
}

GCF_INLINE void
gcf_pixel_mix (GcfPixel *pixel, GcfPixel source, gint n_colours, gfloat mix, gboolean premultiply)
{
  const gfloat weight = premultiply ? mix * source.alpha : mix;

  for (gint i = 0; i < n_colours; i++)
    pixel->colours[i] += weight * source.colours[i];
  pixel->alpha = (1 - mix) * pixel->alpha + weight;
}

/* Undoes the boost, and applies the gain and the mix. The colours stay premultiplied. */
GCF_INLINE GcfPixel
gcf_pixel_blend (const GcfLayout *layout, const GcfLevels *levels, GcfPixel pixel, GcfPixel source,
    gint n_colours)
{
  if (layout->boost > 0)
    gcf_pixel_unboost (layout, &pixel, n_colours, levels->gain);
  else
    gcf_pixel_scale (&pixel, n_colours, levels->gain);
  if (levels->mix != 0)
    gcf_pixel_mix (&pixel, source, n_colours, levels->mix, layout->premultiply);
  return pixel;
}

/* Returns whether the pixel is visible. If not, it is black. */
GCF_INLINE gboolean
gcf_pixel_unpremultiply (const GcfLayout *layout, GcfPixel *pixel, gint n_colours)
{
  if (layout->glow)
    pixel->alpha = fmaxf (pixel->alpha, gcf_pixel_brightest (pixel, n_colours));
  pixel->alpha = gcf_clamp (pixel->alpha, 0, 1);

  const gboolean visible = pixel->alpha * (gfloat) layout->format.max_code > 0.5f;
  gcf_pixel_scale (pixel, n_colours, visible ? gcf_divide (1, pixel->alpha) : 0);
  return visible;
}

/* Divides a blended pixel by its alpha, and adds the bias. Its colours are the components from
 * @first on. */
GCF_INLINE GcfPixel
gcf_pixel_unweigh (
    const GcfLayout *layout, const GcfLevels *levels, GcfPixel pixel, gint first, gint n_colours)
{
  const gboolean visible =
      !layout->premultiply || gcf_pixel_unpremultiply (layout, &pixel, n_colours);

  for (gint i = 0; i < n_colours; i++)
    pixel.colours[i] += !visible || gcf_layout_is_chroma (layout, first + i) ? 0 : levels->bias;
  return pixel;
}

/* From a blended pixel to the levels of a frame's components. */
GCF_INLINE GcfPixel
gcf_pixel_encode (
    const GcfLayout *layout, const GcfLevels *levels, GcfPixel pixel, gint first, gint n_colours)
{
  pixel = gcf_pixel_unweigh (layout, levels, pixel, first, n_colours);
  if (layout->linear)
    gcf_transfer_all_to_signal (&layout->format.transfer, pixel.colours, n_colours);
  if (n_colours == 3 && layout->to_rgb)
    gcf_rgb_to_yuv (layout, pixel.colours);
  return pixel;
}

/* The 8x8 Bayer matrix. A row's entries are those of row 0, XOR that of the row's column 0. */
GCF_INLINE gint
gcf_dither_rank (gint x, gint y)
{
  const gint differ = x ^ y;

  return (differ & 1) << 5 | (y & 1) << 4 | (differ & 2) << 2 | (y & 2) << 1 | (differ & 4) >> 1 |
      (y & 4) >> 2;
}

/* In codes. */
#define GCF_DITHER_OF_RANK(rank) ((rank) * (1.0f / 64) + (0.5f / 64 - 0.5f))

/* What dithering adds to the code at (@x, @y) of a component. Rows count in the frame. */
GCF_INLINE gfloat
gcf_dither (gint x, gint y)
{
  return GCF_DITHER_OF_RANK ((gfloat) gcf_dither_rank (x, y));
}
