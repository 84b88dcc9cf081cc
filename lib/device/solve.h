/* Regularised least squares on a periodic grid, which its spectrum solves bin by bin.
 *
 * With K a kernel and D the differences to the next column and row, the solution x of
 *
 *   (K'K + smoothness D'D) x = K' target + smoothness pull
 *
 * is the image whose blur is nearest the target while its differences are nearest some g, where
 * the pull is D'g. Without a pull, g is the target's own differences. */
#pragma once

#include "lib/device/function.h"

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

/* With the inverse transform's scale in them. */
typedef struct {
  GcfBinValue x, blur;
} GcfSolvedBin;

/* @pull is 0 if there is none. */
GCF_INLINE GcfSolvedBin
gcf_solve_bin (const GcfSolveArguments *solve, GcfBinValue kernel, gfloat roughness,
    GcfBinValue target, GcfBinValue pull)
{
  const gfloat smoothness = solve->weights.smoothness, penalty = smoothness * roughness;
  const gfloat scale = solve->weights.kernel_scale;
  const GcfBinValue k = { kernel.re * scale, kernel.im * scale };
  const GcfBinValue of_target = { solve->has_pull ? k.re : k.re + penalty, -k.im };
  const GcfBinValue fit = gcf_bin_multiply (of_target, target);
  const gfloat share = gcf_divide (
      1, (k.re * k.re + k.im * k.im + penalty) * ((gfloat) solve->width * (gfloat) solve->height));
  const GcfBinValue x = { (fit.re + smoothness * pull.re) * share,
    (fit.im + smoothness * pull.im) * share };
  const GcfSolvedBin solved = { x, gcf_bin_multiply (k, x) };

  return solved;
}

/* The rasters are the spectra of the target, which becomes that of x; of the pull, which becomes
 * that of x's blur; and of the kernel. Positions count bins. */
GCF_INLINE void
gcf_solve_at (const GcfRaster *rasters, const GcfSolveArguments *solve, gint x, gint y)
{
  gfloat *first = gcf_raster_row (rasters, y) + (gsize) 2 * x;
  gfloat *second = gcf_raster_row (rasters + 1, y) + (gsize) 2 * x;
  const gfloat *third = gcf_raster_row (rasters + 2, y) + (gsize) 2 * x;
  const GcfBinValue target = { first[0], first[1] }, kernel = { third[0], third[1] };
  const GcfBinValue pull = { solve->has_pull ? second[0] : 0, solve->has_pull ? second[1] : 0 };
  const GcfSolvedBin bin = gcf_solve_bin (solve, kernel,
      gcf_solve_roughness (x, solve->width) + gcf_solve_roughness (y, solve->height), target, pull);

  first[0] = bin.x.re;
  first[1] = bin.x.im;
  second[0] = bin.blur.re;
  second[1] = bin.blur.im;
}

extern const GcfFunction gcf_solve_function;
