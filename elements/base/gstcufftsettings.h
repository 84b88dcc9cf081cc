/* The properties that several elements have, as one struct. Each element installs the sets that it
 * needs. One with properties of its own puts this first in a larger struct, and adds its own table
 * with gst_cufft_install_properties().
 *
 * To add a property, add a field here and a row to the table in gstcufftsettings.c, or for a kernel
 * to that in gstcufftkernelsettings.c. */
#pragma once

#include "elements/common/gstcufftenums.h"
#include "elements/kernel/gstcufftkernelsettings.h"
#include "lib/graph/signal.h"

#define GST_CUFFT_FORWARD_SETS \
  (GST_CUFFT_HAS_DEVICE | GST_CUFFT_HAS_TRANSFORM | GST_CUFFT_HAS_BORDER | \
      GST_CUFFT_HAS_LINEAR_LIGHT | GST_CUFFT_HAS_THRESHOLD | GST_CUFFT_HAS_BOOST)
#define GST_CUFFT_MODULATE_SETS (GST_CUFFT_HAS_KERNEL | GST_CUFFT_HAS_MODE)
#define GST_CUFFT_CROP_SETS \
  (GST_CUFFT_HAS_LEVELS | GST_CUFFT_HAS_MIX | GST_CUFFT_HAS_DITHER | GST_CUFFT_HAS_STATS)

/* Fields that an element has no property for keep their defaults. */
typedef struct {
  GstCufftValues values;

  GstCufftBackend backend;
  gint cuda_device_id;
  guint n_threads;

  GstCufftFusion fusion;
  GcfBorder border_mode;
  gdouble border_value;
  GstCufftPadding padding;
  GcfAxes axes;
  GstCufftAlphaMode alpha_mode;
  gboolean linear_light;
  gdouble threshold, highlight_boost;

  GstCufftKernelSettings kernel;

  gdouble gain, bias, mix;
  GstCufftDither dither;
} GstCufftSettings;

/* @kernel has the defaults of the kernel's properties, or is NULL for the usual ones. */
void gst_cufft_settings_install (GObjectClass *klass, GstCufftSets sets, const GcfRecipe *kernel);

/* The defaults of @klass, with room for those of its own table. */
GstCufftSettings *gst_cufft_settings_new (GObjectClass *klass);
void gst_cufft_settings_unref (GstCufftSettings *settings);

GcfUnpacking gst_cufft_settings_get_unpacking (
    const GstCufftSettings *settings, const GcfFormat *format);
GcfLevels gst_cufft_settings_get_levels (const GstCufftSettings *settings);

/* Whether frames of @format come out as they went in, under these settings and @kernel. */
gboolean gst_cufft_settings_change_nothing (
    const GstCufftSettings *settings, GcfKernel *kernel, const GcfFormat *format);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCufftSettings, gst_cufft_settings_unref)
