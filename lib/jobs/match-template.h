/* From the picture that the user is looking for to the kernel that correlates with it. */
#pragma once

#include "lib/kernel/kernel.h"
#include "lib/pixel/format.h"

G_BEGIN_DECLS

/* The luma of @picture, weighted as in frames of @format, with zero mean and unit energy. Filtering
 * with it gives each window's correlation at the window's top left corner.
 * Returns a new reference, or NULL if @picture is flat, not finite or larger than the frames. */
GcfKernel *gcf_template_new (const GcfTaps *picture, const GcfFormat *format, GError **error);

G_END_DECLS
