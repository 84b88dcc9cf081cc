/* Kernels that are defined by their frequency response, brought down to finite taps.
 * Each function returns new taps, anchored at their centre, or NULL as gcf_taps_new() does.
 *
 * A response H is sampled on a grid of at least four reaches R, transformed back, and cut off at R.
 * With t = |offset| / (R + 1), each axis has a window that is 1 below t = 1/2, and from there
 * (1 + cos (2 pi (t - 1/2))) / 2. A multiple of that window is added, to make the taps sum to H(0).
 *
 * With f the frequency and b the bandwidth, R is this, rounded up and at most 1024:
 *   lowpass, highpass  4 / f
 *   bandpass           4 / min (b, sqrt (f^2 + b^2 / 4) - b / 2)
 *   notch              4 / b
 *   n gains            4 n, or 0 if n is 1 */
#pragma once

#include "lib/kernel/recipe.h"

/* The size of a shape from GCF_SHAPE_LOWPASS on, and its taps. The values that it reads from
 * @recipe have been checked. Only the ramp reads @frame_width. */
GcfTaps gcf_response_measure_shape (const GcfRecipe *recipe, gint frame_width);
GcfTaps *gcf_response_from_shape (const GcfRecipe *recipe, gint frame_width, GError **error);

/* Reads each plane of @gains as a response over -0.5 to 0.5 cycles per pixel. */
GcfTaps gcf_response_measure_gains (const GcfTaps *gains);
GcfTaps *gcf_response_from_gains (const GcfTaps *gains, GError **error);

/* Replaces the @size of a kernel by that of its inverse. Fails if that is past the limits. */
gboolean gcf_response_measure_inverse (GcfTaps *size, gdouble regularization, GError **error);

/* The Wiener inverse of each plane of @blur. @regularization is above 0. */
GcfTaps *gcf_response_inverse (const GcfTaps *blur, gdouble regularization, GError **error);
