/* Shapes that are drawn in space, at their final size and angle. */
#pragma once

#include "lib/kernel/recipe.h"

/* Both functions take a @recipe of a shape up to GCF_SHAPE_LAPLACIAN_OF_GAUSSIAN whose values have
 * been checked. */

/* The smallest array that is centred on the shape. Fails past GCF_MAX_KERNEL_SIDE. */
gboolean gcf_shape_measure (const GcfRecipe *recipe, GcfTaps *size, GError **error);

/* The shape in an array of that @size. Returns a new reference, or NULL when memory runs out or the
 * work is cancelled. */
GcfTaps *gcf_shape_draw (const GcfRecipe *recipe, const GcfTaps *size, GError **error);
