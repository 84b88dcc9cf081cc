/* Unpacking and packing one sample at a time, straight from lib/pixel/colour.h. */
#pragma once

#include "lib/pixel/image.h"
#include "lib/pixel/sample.h"

/* The value to be filtered at any position, inside the channel or not. */
gfloat plain_load (const GcfPixels *pixels, gint index, gint x, gint y);

/* One sample of the result, neither rounded nor clamped. Rows count in the frame. */
gfloat plain_code (
    const GcfPixels *pixels, const GcfImage *filtered, gint component, gint x, gint row);

/* Writes all of pixels->target. */
void plain_pack (const GcfPixels *pixels, const GcfImage *filtered);
