/* From the planes that a file stores to the one or three that are used. */
#pragma once

#include "lib/files/load.h"

/* Takes the alpha plane off the slices of @loaded, using or keeping it as @as says, and makes three
 * equal planes one. Its colours may be @premultiplied already. Fails when memory runs out, or when
 * cancelled. */
gboolean gcf_planes_settle (
    GcfLoaded *loaded, GcfLoadAs as, gboolean premultiplied, GError **error);
