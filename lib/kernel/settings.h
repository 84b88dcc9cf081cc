/* Which of a recipe's values take effect, and whether those make sense. */
#pragma once

#include "lib/kernel/recipe.h"

/* Whether the kernel is defined by frequency. Then it has no anchor to move, and normalize=auto
 * leaves it alone. */
gboolean gcf_settings_by_frequency (const GcfRecipe *recipe, gboolean taps_given);

/* Fails if a value that takes effect is outside its range. Anchors are checked with the taps. */
gboolean gcf_settings_check (const GcfRecipe *recipe, gboolean taps_given, GError **error);
