/* Regularised least squares on a periodic grid, which its spectrum solves bin by bin.
 *
 * With K a kernel and D the differences to the next column and row, the solution x of
 *
 *   (K'K + smoothness D'D) x = K' target + smoothness pull
 *
 * is the image whose blur is nearest the target while its differences are nearest some g, where
 * the pull is D'g. Without a pull, g is the target's own differences. */
#pragma once

#include "lib/pixel/image.h"

typedef struct {
  gfloat smoothness;   /* above 0 */
  gfloat kernel_scale; /* brings the kernel's sum to 1 */
} GcfSolveWeights;

typedef struct {
  GcfSolveWeights weights;
  gint width, height; /* of the grid */
  gboolean has_pull, wants_blur;
} GcfSolveArguments;

/* The planes that a job solves in. The middle one holds the target first, and then x's blur. So the
 * inputs lie together, as do the outputs, and each pair can be transformed at once. */
enum {
  GCF_SOLVE_PULL,
  GCF_SOLVE_BLUR,
  GCF_SOLVE_X,
  GCF_SOLVE_N_PLANES
};

/* What a back end is handed. Rows have no padding, and the last three rasters are those planes. */
typedef struct {
  GcfSolveArguments arguments;
  gfloat *kernel; /* its spectrum, as transform_taps() makes it */
  GcfRaster target, pull, blur, x;
} GcfSolution;

typedef struct {
  gfloat re, im;
} GcfBinValue;

GCF_INLINE GcfBinValue
gcf_bin_multiply (GcfBinValue a, GcfBinValue b)
{
  const GcfBinValue product = { a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re };

  return product;
}

/* One axis's part of D'D, which is 4 sin² (π @bin / @length). A series, so that it vectorises. */
GCF_INLINE gfloat
gcf_solve_roughness (gint bin, gint length)
{
  const gfloat angle = (gfloat) MIN (bin, length - bin) * ((gfloat) G_PI / (gfloat) length);
  const gfloat square = angle * angle;
  const gfloat tail = 1.0f / 120 - square * (1.0f / 5040 - square * (1.0f / 362880));
  const gfloat sine = angle * (1 - square * (1.0f / 6 - square * tail));

  return 4 * sine * sine;
}

/* In one bin, x = of_target * target + of_pull * pull, and its blur is kernel * x. The first two
 * hold the inverse transform's scale. */
typedef struct {
  GcfBinValue of_target;
  gfloat of_pull;
  GcfBinValue kernel;
} GcfSolveFactors;

GCF_INLINE GcfSolveFactors
gcf_solve_factors (const GcfSolveArguments *solve, GcfBinValue kernel, gfloat roughness)
{
  const gfloat smoothness = solve->weights.smoothness, penalty = smoothness * roughness;
  const gfloat re = kernel.re * solve->weights.kernel_scale;
  const gfloat im = kernel.im * solve->weights.kernel_scale;
  const gfloat share = gcf_divide (
      1, (re * re + im * im + penalty) * ((gfloat) solve->width * (gfloat) solve->height));
  const GcfSolveFactors factors = { { (solve->has_pull ? re : re + penalty) * share, -im * share },
    smoothness * share, { re, im } };

  return factors;
}

/* The rasters are the spectra of the target, which becomes that of x; of the pull, which becomes
 * that of x's blur; and of the kernel. Positions count bins. */
GCF_INLINE void
gcf_solve_at (const GcfRaster *rasters, const GcfSolveArguments *solve, gint x, gint y)
{
  GcfBinValue *first = (GcfBinValue *) gcf_raster_row (rasters, y) + x;
  GcfBinValue *second = (GcfBinValue *) gcf_raster_row (rasters + 1, y) + x;
  const GcfBinValue *kernel = (const GcfBinValue *) gcf_raster_row (rasters + 2, y) + x;
  const GcfBinValue response = { kernel->re, kernel->im }, target = { first->re, first->im };
  const GcfSolveFactors factors = gcf_solve_factors (solve, response,
      gcf_solve_roughness (x, solve->width) + gcf_solve_roughness (y, solve->height));
  GcfBinValue solution = gcf_bin_multiply (factors.of_target, target);

  if (solve->has_pull) {
    solution.re += factors.of_pull * second->re;
    solution.im += factors.of_pull * second->im;
  }

  const GcfBinValue blur = gcf_bin_multiply (factors.kernel, solution);
  first->re = solution.re;
  first->im = solution.im;
  second->re = blur.re;
  second->im = blur.im;
}
