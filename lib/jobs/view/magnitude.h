/* A spectrum as a picture: log magnitude, with zero frequency in the centre. */
#pragma once

#include "lib/device/function.h"
#include "lib/device/transform.h"

/* White is a component as strong as a white frame's mean, and black is this much weaker. */
#define GCF_VIEW_DECIBELS 120.0f

/* The rasters are the picture, and then the spectra whose mean is shown: luma alone, or R, G and B.
 */
typedef struct {
  GcfTransform transform;
  gint n_spectra;
} GcfViewArguments;

/* The bins that @pixel of @n_pixels shows on an axis of @length: signed frequencies if the axis
 * is @transformed, and else positions. */
GCF_INLINE void
gcf_view_bins (
    gint pixel, gint n_pixels, gint length, gboolean transformed, gint *first, gint *last)
{
  const gfloat bins_per_pixel = (gfloat) length / (gfloat) n_pixels;
  const gint from_centre = pixel - n_pixels / 2;

  if (!transformed) {
    *first = *last = pixel * length / n_pixels;
    return;
  }
  *first = (gint) ceilf (((gfloat) from_centre - 0.5f) * bins_per_pixel);
  *last = MAX ((gint) ceilf (((gfloat) from_centre + 0.5f) * bins_per_pixel) - 1, *first);
}

GCF_INLINE gfloat
gcf_view_power (const GcfRaster *spectra, const GcfViewArguments *view, gint x, gint y)
{
  const GcfTransform *transform = &view->transform;
  gint column = gcf_border_index (GCF_BORDER_WRAP, x, transform->width);
  gint row = gcf_border_index (GCF_BORDER_WRAP, y, transform->height);
  gfloat real = 0, imaginary = 0;

  /* The half that is not stored mirrors the half that is. */
  if (row >= transform->spectrum_height) {
    row = transform->height - row;
  } else if (column >= transform->spectrum_width) {
    column = transform->width - column;
    if (transform->axes == GCF_AXES_BOTH && row > 0)
      row = transform->height - row;
  }
  for (gint i = 0; i < view->n_spectra; i++) {
    const gfloat *bin = gcf_raster_row (&spectra[i], row) + (gsize) 2 * column;
    real += bin[0];
    imaginary += bin[1];
  }
  return real * real + imaginary * imaginary;
}

/* A pixel shows the strongest of its bins, so that no peak is lost in scaling. */
GCF_INLINE void
gcf_view_at (const GcfRaster *rasters, const GcfViewArguments *view, gint x, gint y)
{
  const GcfTransform *transform = &view->transform;
  const gfloat white = gcf_transform_gain (transform) * (gfloat) view->n_spectra;
  gint first_x, last_x, first_y, last_y;
  gfloat power = 0;

  gcf_view_bins (
      x, rasters->width, transform->width, transform->axes != GCF_AXES_COLUMNS, &first_x, &last_x);
  gcf_view_bins (
      y, rasters->height, transform->height, transform->axes != GCF_AXES_ROWS, &first_y, &last_y);
  for (gint row = first_y; row <= last_y; row++) {
    for (gint column = first_x; column <= last_x; column++)
      power = fmaxf (power, gcf_view_power (rasters + 1, view, column, row));
  }

  gcf_raster_row (rasters, y)[x] = 1 + 10 * log10f (power / (white * white)) / GCF_VIEW_DECIBELS;
}

extern const GcfFunction gcf_view_function;
