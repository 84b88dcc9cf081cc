/* Kernels that are defined by their frequency response, brought down to finite taps.
 * Each function returns new taps, anchored at their centre, or NULL as gcf_taps_new() does. */
#pragma once

#include "lib/kernel/recipe.h"

G_BEGIN_DECLS

/* The shapes of those names. The values that each reads from @recipe have been checked. */
GcfTaps *gcf_response_lowpass (const GcfRecipe *recipe, GError **error);
GcfTaps *gcf_response_highpass (const GcfRecipe *recipe, GError **error);
GcfTaps *gcf_response_bandpass (const GcfRecipe *recipe, GError **error);
GcfTaps *gcf_response_notch (const GcfRecipe *recipe, GError **error);

/* Tomography's row filter for frames of @frame_width. */
GcfTaps *gcf_response_ramp (gint frame_width, GError **error);

/* Reads each plane of @gains as a response over -0.5 to 0.5 cycles per pixel. */
GcfTaps *gcf_response_from_gains (const GcfTaps *gains, GError **error);

/* Whether the inverse of a kernel of this size is within the limits; known before it is drawn. */
gboolean gcf_response_check_inverse (
    gint width, gint height, gdouble regularization, GError **error);

/* The Wiener inverse of each plane of @blur. @regularization is above 0. */
GcfTaps *gcf_response_inverse (const GcfTaps *blur, gdouble regularization, GError **error);

G_END_DECLS
