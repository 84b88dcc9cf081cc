/* The rules of lib/pixel/colour.h that have the same names, on a vector of pixels. */
#pragma once

#include "lib/cpu/simd/patch.h"

typedef struct {
  Vec colours[3];
  Vec alpha;
} Pixels;

/* What the rules ask of a layout, as values that no store can change. Functions are inlined with a
 * constant number of colours. */
typedef struct {
  gint n_colours;
  gboolean premultiply;
  gfloat threshold, boost, boosted_white;
} Light;

VEC_INLINE Light
light_of (const GcfLayout *layout, gint n_colours)
{
  return (Light){ n_colours, n_colours == 3 && layout->premultiply, layout->threshold,
    layout->boost, layout->boosted_white };
}

VEC_INLINE Pixels
pixels_load (Light light, const Bundle *bundle, gint vector, gint row)
{
  Pixels pixels = { .alpha = vec_splat (1) };

  UNROLLED
  for (gint i = 0; i < light.n_colours; i++)
    pixels.colours[i] = vec_load (patch_vector (bundle->patches[i], vector, row));
  if (light.premultiply)
    pixels.alpha = vec_load (patch_vector (bundle->patches[GCF_COMPONENT_EXTRA], vector, row));
  return pixels;
}

VEC_INLINE void
pixels_store_colours (Light light, const Bundle *bundle, gint vector, gint row, Pixels pixels)
{
  UNROLLED
  for (gint i = 0; i < light.n_colours; i++)
    vec_store (patch_vector (bundle->patches[i], vector, row), pixels.colours[i]);
}

VEC_INLINE Vec
pixels_brightest (Light light, Pixels pixels)
{
  return light.n_colours == 1
      ? pixels.colours[0]
      : vec_larger (vec_larger (pixels.colours[0], pixels.colours[1]), pixels.colours[2]);
}

VEC_INLINE Pixels
pixels_scale (Light light, Pixels pixels, Vec factor)
{
  UNROLLED
  for (gint i = 0; i < light.n_colours; i++)
    pixels.colours[i] *= factor;
  return pixels;
}

/* Grey needs no reciprocal. */
VEC_INLINE Pixels
pixels_divide (Light light, Pixels pixels, Vec divisor)
{
  if (light.n_colours > 1)
    return pixels_scale (light, pixels, 1 / divisor);
  pixels.colours[0] /= divisor;
  return pixels;
}

VEC_INLINE Pixels
pixels_boost (Light light, Pixels pixels)
{
  const Vec dimness = 1 - vec_clamp (pixels_brightest (light, pixels), 0, 1);

  return pixels_divide (light, pixels, 1 - light.boost + light.boost * dimness);
}

VEC_INLINE Pixels
pixels_unboost (Light light, Pixels pixels)
{
  Vec brightest = pixels_brightest (light, pixels);

  if (light.premultiply)
    brightest = vec_select (pixels.alpha > 0, brightest / pixels.alpha, vec_splat (0));
  return pixels_divide (
      light, pixels, 1 + light.boost * vec_clamp (brightest, 0, light.boosted_white));
}

/* Either of those alone, in place, for the loops that do more would spend longer on their tests. */
VEC_INLINE void
boost_only (Light light, gboolean undoes, Bundle bundle, Rect rect)
{
  light.premultiply = FALSE;
  for (gint i = 0; i < divide_up (rect.width, LANES); i++) {
    UNROLLED_BY_FOUR
    for (gint y = 0; y < rect.height; y++) {
      const Pixels pixels = pixels_load (light, &bundle, i, y);

      pixels_store_colours (light, &bundle, i, y,
          undoes ? pixels_unboost (light, pixels) : pixels_boost (light, pixels));
    }
  }
}

VEC_INLINE Pixels
pixels_weigh (Light light, Pixels pixels)
{
  if (light.boost > 0)
    pixels = pixels_boost (light, pixels);
  if (light.threshold > 0) {
    UNROLLED
    for (gint i = 0; i < light.n_colours; i++)
      pixels.colours[i] = vec_max (pixels.colours[i] - light.threshold, 0);
  }
  return light.premultiply ? pixels_scale (light, pixels, pixels.alpha) : pixels;
}

VEC_INLINE Pixels
pixels_keep_black (Light light, gfloat floor, Pixels filtered, Pixels source)
{
  const Pixels unfiltered = pixels_weigh (light, source);

  UNROLLED
  for (gint i = 0; i < light.n_colours; i++) {
    const Ints black = (unfiltered.colours[i] == 0) & (vec_abs (filtered.colours[i]) < floor);

    filtered.colours[i] = vec_select (black, vec_splat (0), filtered.colours[i]);
  }
  return filtered;
}

/* What gcf_pixel_blend() does before the mix. */
VEC_INLINE Pixels
pixels_apply_gain (Light light, gfloat gain, Pixels pixels)
{
  if (light.boost > 0)
    pixels = pixels_unboost (light, pixels);
  return pixels_scale (light, pixels, vec_splat (gain));
}

/* The second. */
VEC_INLINE Pixels
pixels_mix (Light light, gfloat mix, Pixels pixels, Pixels source)
{
  const Vec share = mix * source.alpha;

  UNROLLED
  for (gint i = 0; i < light.n_colours; i++)
    pixels.colours[i] += share * source.colours[i];
  pixels.alpha = (1 - mix) * pixels.alpha + share;
  return pixels;
}
