/* Finished taps with an identity, which is what the engine filters with and keys its caches on. */
#pragma once

#include "lib/kernel/taps.h"

#include <glib-object.h>

G_BEGIN_DECLS

/* Immutable, so any thread may use it. The engine drops what it derived from a kernel soon after
 * the last reference to the kernel goes. */
#define GCF_TYPE_KERNEL (gcf_kernel_get_type ())
G_DECLARE_FINAL_TYPE (GcfKernel, gcf_kernel, GCF, KERNEL, GObject)

/* Takes a reference of its own to @taps, and reads them all once. Never fails. */
GcfKernel *gcf_kernel_new (GcfTaps *taps);

/* Both results belong to @kernel. Equal taps and anchors give equal digests. */
GcfTaps *gcf_kernel_get_taps (GcfKernel *kernel);
const gchar *gcf_kernel_get_digest (GcfKernel *kernel);

G_END_DECLS
