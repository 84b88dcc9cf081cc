/* Scaling a kernel as the normalize property asks. */
#pragma once

#include "lib/kernel/recipe.h"

/* Divides the finite taps of all @n_slices @slices, in place, by one common factor. Sums run over
 * the slices and are averaged over the planes, so a colour kernel keeps its balance.
 * The slices are all of one size. Fails if the sum or the energy that @how asks for is zero, if the
 * result is past float32's range, or when cancelled.
 *
 * To auto, negative taps are rounding if they sum to under a millionth of all the magnitudes. */
gboolean gcf_normalize (GcfTaps *const *slices, guint n_slices, GcfNormalize how, GError **error);
