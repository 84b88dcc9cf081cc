/* Packing as lib/pixel/colour.h defines it, a rectangle at a time. */
#pragma once

#include "lib/cpu/simd/patch.h"
#include "lib/device/backend.h"

/* Applies the levels to @filtered, which it spoils, and writes @rect of the target. @rect is inside
 * the channels and starts on an even row and column; so does it end, except at their edges. */
void gcf_pack (const GcfPixels *pixels, const Bundle *filtered, Rect rect) GCF_PER_ISA (gcf_pack);

/* GcfBackendFuncs' pack. */
gboolean gcf_pack_frame (GcfBackend *backend, const GcfPixels *pixels, const GcfImage *filtered,
    GError **error) GCF_PER_ISA (gcf_pack_frame);
