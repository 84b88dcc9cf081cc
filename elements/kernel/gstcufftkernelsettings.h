/* The properties that a kernel is built from, as one part of an element's settings.
 * An element with no kernel may keep another picture in the sources. */
#pragma once

#include "elements/common/gstcufftproperties.h"
#include "lib/files/load.h"
#include "lib/kernel/recipe.h"

/* Of the three sources, the first that is set holds. */
typedef struct {
  GstSample *sample;
  gchar *location;
  gchar *taps;
  guint source_serial; /* grows whenever one of them is set, so that a file is read again */
  GcfRecipe recipe;
  guint n_sizes; /* for an element that builds it at several; else 0 */
} GstCufftKernelSettings;

/* Those in @sets, for settings that have this struct at @offset. A 3-D kernel's stay as they are
 * while frames flow. */
void gst_cufft_kernel_settings_install (
    GObjectClass *klass, gsize offset, GstCufftSets sets, const GcfRecipe *defaults);

gboolean gst_cufft_kernel_settings_have_source (const GstCufftKernelSettings *settings);

/* Its recipe, with what has been chosen of it in the @values that @settings lie in. */
GcfRecipe gst_cufft_kernel_settings_get_recipe (
    const GstCufftKernelSettings *settings, const GstCufftValues *values);

/* The values of the source that holds, or a single 1 if none does; NULL if they cannot be read. */
GcfLoaded *gst_cufft_kernel_settings_load (
    const GstCufftKernelSettings *settings, GcfLoadAs as, GError **error);

/* Whether building the kernel surely takes only a small part of a frame's time. */
gboolean gst_cufft_kernel_settings_are_quick (const GstCufftKernelSettings *settings);

/* As gcf_recipe_list_unused() for @recipe, with the sources that another overrides. */
gchar *gst_cufft_kernel_settings_list_unused (
    const GstCufftKernelSettings *settings, const GcfRecipe *recipe);
