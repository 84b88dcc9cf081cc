/* Keeps an element's kernel in step with its settings while frames flow. Thread-safe.
 *
 * A change applies to the next frame, unless the source is live and the kernel slow to build: then
 * it is built on a thread, and frames get the old kernel meanwhile. A change that cannot be built
 * posts a warning and leaves the old kernel. A build that is cancelled is begun again later. */
#pragma once

#include "elements/kernel/gstcufftkernelsettings.h"
#include "lib/kernel/kernel.h"

#include <gio/gio.h>

typedef struct GstCufftKernelSlot GstCufftKernelSlot;

/* For an element that needs more than a kernel's taps. Fails as gcf_recipe_build() may. */
typedef GcfKernel *(*GstCufftKernelFunc) (
    const GcfRecipe *recipe, const GcfTaps *given, guint n_sizes, GError **error);

/* Borrows @element, on which it posts warnings and whose sink pad it asks about liveness, and
 * @cancellable, which stops its thread. @is_blur is for GST_CUFFT_UNDOES_KERNEL, and @make may be
 * NULL. Give it settings before asking for a kernel. */
GstCufftKernelSlot *gst_cufft_kernel_slot_new (
    GstElement *element, GCancellable *cancellable, gboolean is_blur, GstCufftKernelFunc make);
void gst_cufft_kernel_slot_free (GstCufftKernelSlot *slot);

/* Keeps a reference to @values, which must not change any more, and of which @settings are a part.
 * If @exact, the next frame waits for them whatever they cost. */
void gst_cufft_kernel_slot_change (GstCufftKernelSlot *slot, GstCufftValues *values,
    const GstCufftKernelSettings *settings, gboolean exact);

/* That of the frames to come, as they are shown. */
void gst_cufft_kernel_slot_set_pixel_aspect (GstCufftKernelSlot *slot, gdouble pixel_aspect);

/* New references to the kernel for the next frame, and in @values to the last change that has been
 * dealt with. NULL if no kernel has been good yet, or the wait for one is cancelled. */
GcfKernel *gst_cufft_kernel_slot_get (GstCufftKernelSlot *slot, gint frame_width, GcfAxes axes,
    GstCufftValues **values, GError **error);

/* The size and anchor of that kernel. A large one is not built for this, but measured, perhaps
 * generously. */
gboolean gst_cufft_kernel_slot_measure (
    GstCufftKernelSlot *slot, gint frame_width, GcfAxes axes, GcfTaps *size, GError **error);

/* Waits for any build, and forgets the kernel but not the settings. */
void gst_cufft_kernel_slot_reset (GstCufftKernelSlot *slot);
