/* Shapes that are drawn in space, tap by tap. */
#pragma once

#include "lib/kernel/recipe.h"

G_BEGIN_DECLS

/* Both functions take a @recipe of a shape up to GCF_SHAPE_LAPLACIAN_OF_GAUSSIAN whose values have
 * been checked. */

/* A size that holds the shape. Fails past GCF_MAX_KERNEL_SIDE. */
gboolean gcf_shape_measure (const GcfRecipe *recipe, gint *width, gint *height, GError **error);

/* The shape in the smallest array that is centred on it. Returns a new reference, or NULL past the
 * limit or when memory runs out. */
GcfTaps *gcf_shape_draw (const GcfRecipe *recipe, GError **error);

G_END_DECLS
