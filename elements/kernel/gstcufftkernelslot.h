/* Keeps an element's kernel in step with its settings while frames flow. Thread-safe.
 *
 * A change applies to the next frame, unless the source is live and the kernel slow to build: then
 * it is built on a thread, and frames get the old kernel meanwhile. A change that cannot be built
 * posts a warning and leaves the old kernel. */
#pragma once

#include "elements/kernel/gstcufftkernelsettings.h"
#include "lib/kernel/kernel.h"

G_BEGIN_DECLS

typedef struct GstCufftKernelSlot GstCufftKernelSlot;

/* Borrows @element, on which it posts warnings and whose sink pad it asks about liveness. */
GstCufftKernelSlot *gst_cufft_kernel_slot_new (GstElement *element);
void gst_cufft_kernel_slot_free (GstCufftKernelSlot *slot);

/* Takes a copy of @settings. If @exact, the next frame waits for them whatever they cost. */
void gst_cufft_kernel_slot_change (
    GstCufftKernelSlot *slot, const GstCufftKernelSettings *settings, gboolean exact);

/* A new reference to the kernel for the next frame; NULL only if none has been good yet. */
GcfKernel *gst_cufft_kernel_slot_get (
    GstCufftKernelSlot *slot, gint frame_width, GcfAxes axes, GError **error);

/* Waits for any build, and forgets the kernel but not the settings. */
void gst_cufft_kernel_slot_reset (GstCufftKernelSlot *slot);

G_END_DECLS
