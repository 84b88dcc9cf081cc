/* The properties that a kernel is built from, as one part of an element's settings.
 * cuffttemporal has some of them, and cufftmatch keeps its template in the sources. */
#pragma once

#include "elements/common/gstcufftproperties.h"
#include "lib/kernel/recipe.h"

G_BEGIN_DECLS

/* Of the three sources, the first that is set holds. */
typedef struct {
  GstSample *sample;
  gchar *location;
  gchar *taps;
  guint source_serial; /* grows whenever one of them is set, so that a file is read again */
  GcfRecipe recipe;
} GstCufftKernelSettings;

/* Those in @sets, for settings that have this struct at @offset. A 3-D kernel's stay as they are
 * while frames flow. */
void gst_cufft_kernel_settings_install (
    GObjectClass *klass, gsize offset, GstCufftSets sets, const GcfRecipe *defaults);

gboolean gst_cufft_kernel_settings_have_source (const GstCufftKernelSettings *settings);

/* The values of the source that holds, as a new reference; NULL if they cannot be read. */
GcfTaps *gst_cufft_kernel_settings_load (const GstCufftKernelSettings *settings, GError **error);

/* Whether building the kernel surely takes only a small part of a frame's time. */
gboolean gst_cufft_kernel_settings_are_quick (const GstCufftKernelSettings *settings);

/* The names of the properties that are set in vain, or NULL. Free with g_free(). */
gchar *gst_cufft_kernel_settings_list_unused (const GstCufftKernelSettings *settings);

G_END_DECLS
