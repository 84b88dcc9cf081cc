/* Between one component's codes in a frame and a patch of signal levels. Neither function touches
 * a byte outside the frame's rows, and writing touches none outside the pixels of @rect. */
#pragma once

#include "lib/cpu/simd/patch.h"

/* @rect may reach anywhere; a constant border reads as a replicated one. If the layout is to_rgb,
 * @rect is in pixels, and each gets the nearest sample. */
void gcf_codes_read (const GcfPixels *pixels, gint component, gint field, Rect rect, Patch levels)
    GCF_PER_ISA (gcf_codes_read);

/* The same for the values of @raster. */
void gcf_codes_read_raster (const GcfRaster *raster, GcfBorder border, Rect rect, Patch values)
    GCF_PER_ISA (gcf_codes_read_raster);

/* Writes the level @gain * value + @bias for each of @values, dithered as @pixels ask. @rect is
 * inside the component. */
void gcf_codes_write (const GcfPixels *pixels, gint component, gint field, Rect rect, Patch values,
    gfloat gain, gfloat bias) GCF_PER_ISA (gcf_codes_write);

/* Copies @rect from source to target, with whatever else is interleaved with @component. */
void gcf_codes_copy (const GcfPixels *pixels, gint component, gint field, Rect rect)
    GCF_PER_ISA (gcf_codes_copy);
