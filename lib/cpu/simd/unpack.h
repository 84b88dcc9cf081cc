/* Unpacking as lib/pixel/colour.h defines it, a rectangle at a time. */
#pragma once

#include "lib/cpu/simd/patch.h"
#include "lib/device/backend.h"

/* Fills @bundle with the values to be filtered. @rect may reach anywhere. */
void gcf_unpack (const GcfPixels *pixels, const Bundle *bundle, Rect rect) GCF_PER_ISA (gcf_unpack);

/* Stops short of the boost, the threshold and alpha's weight. @rect is inside the channels. */
void gcf_unpack_decoded (const GcfPixels *pixels, const Bundle *bundle, Rect rect)
    GCF_PER_ISA (gcf_unpack_decoded);

/* Fills @bundle from rasters that are unpacked already. @rect may reach anywhere. */
void gcf_unpack_image (const GcfImage *image, const Bundle *bundle, Rect rect)
    GCF_PER_ISA (gcf_unpack_image);

/* GcfBackendFuncs' unpack. */
gboolean gcf_unpack_frame (GcfBackend *backend, const GcfPixels *pixels, const GcfImage *image,
    GError **error) GCF_PER_ISA (gcf_unpack_frame);
