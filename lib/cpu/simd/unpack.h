/* Unpacking as lib/pixel/sample.h defines it, a rectangle at a time. */
#pragma once

#include "lib/cpu/simd/patch.h"

/* Fills @bundle with the values to be filtered. @rect may reach anywhere. */
void gcf_unpack (const GcfPixels *pixels, const Bundle *bundle, Rect rect) GCF_PER_ISA (gcf_unpack);

/* The same with no threshold, for a @rect inside the channels. */
void gcf_unpack_unfiltered (const GcfPixels *pixels, const Bundle *bundle, Rect rect)
    GCF_PER_ISA (gcf_unpack_unfiltered);
