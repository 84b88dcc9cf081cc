/* The shapes that have an edge: box, disc, polygon and motion. A tap is the share of its pixel
 * that the shape covers. The values that they read from a recipe have been checked. */
#pragma once

#include "lib/kernel/direction.h"
#include "lib/kernel/recipe.h"

/* Reaches from the centre that hold the shape, however large. */
GcfVector gcf_outline_bound (const GcfRecipe *recipe);

/* The smallest centred size that holds the shape, given its @bound, which is within the limits. */
GcfTaps gcf_outline_measure (const GcfRecipe *recipe, GcfVector bound);

/* Draws the shape around the anchor of @taps, which are zeros. Fails only when cancelled. */
gboolean gcf_outline_draw (const GcfRecipe *recipe, GcfTaps *taps, GError **error);
