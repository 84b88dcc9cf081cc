/* A kernel at each of the sizes that the layers of a defocus need. */
#pragma once

#include "lib/kernel/kernel.h"
#include "lib/kernel/recipe.h"

#define GCF_MAX_LAYERS 64

/* The kernel of gcf_recipe_build(), which carries its @n_layers sizes with it. Each plane of each
 * sums to 1. Also returns NULL for negative taps, and for a kernel that is defined by frequency. */
GcfKernel *gcf_defocus_kernel_new (
    const GcfRecipe *recipe, const GcfTaps *given, guint n_layers, GError **error);

gint gcf_defocus_kernel_count_layers (GcfKernel *kernel);

/* For a @layer on either side of the focus, which is 0 and has none. Belongs to @kernel. */
GcfKernel *gcf_defocus_kernel_for_layer (GcfKernel *kernel, gint layer);
