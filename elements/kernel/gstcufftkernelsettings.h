/* cufftmodulate's properties, as one value that a kernel can be built from on any thread.
 * cuffttemporal has some of them, and cufftmatch keeps its template in the sources. */
#pragma once

#include "lib/kernel/recipe.h"

#include <gst/gst.h>

G_BEGIN_DECLS

/* Owns what it points to. Of the three sources, the first that is set holds. */
typedef struct {
  GstSample *sample;
  gchar *location;
  gchar *taps;
  guint source_serial; /* grows whenever one of them is set, so that a file is read again */
  GcfRecipe recipe;
} GstCufftKernelSettings;

/* With @slices, those of a 3-D kernel, which stay as they are while frames flow. */
void gst_cufft_kernel_settings_install_properties (GObjectClass *klass, gboolean slices);

void gst_cufft_kernel_settings_init (GstCufftKernelSettings *settings);
void gst_cufft_kernel_settings_clear (GstCufftKernelSettings *settings);

/* Replaces the contents of @to, which must be initialised or all zeros. */
void gst_cufft_kernel_settings_copy (
    GstCufftKernelSettings *to, const GstCufftKernelSettings *from);

/* @id is one that gst_cufft_kernel_settings_install_properties() gave out. */
void gst_cufft_kernel_settings_set (
    GstCufftKernelSettings *settings, guint id, const GValue *value);
void gst_cufft_kernel_settings_get (
    const GstCufftKernelSettings *settings, guint id, GValue *value);

gboolean gst_cufft_kernel_settings_have_source (const GstCufftKernelSettings *settings);

/* The values of the source that holds, as a new reference; NULL if they cannot be read. */
GcfTaps *gst_cufft_kernel_settings_load (const GstCufftKernelSettings *settings, GError **error);

/* Whether building the kernel surely takes only a small part of a frame's time. */
gboolean gst_cufft_kernel_settings_are_quick (const GstCufftKernelSettings *settings);

/* The names of the properties that are set in vain, or NULL. Free with g_free(). */
gchar *gst_cufft_kernel_settings_list_unused (const GstCufftKernelSettings *settings);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCufftKernelSettings, gst_cufft_kernel_settings_clear)

G_END_DECLS
