/* Turns a picture the way that its file says it is shown. */
#pragma once

#include "lib/kernel/taps.h"

/* The values of the TIFF and Exif tag, from 1 to 8, say where the first row and column are shown.
 */
#define GCF_ORIENTATION_TOP_LEFT 1
#define GCF_ORIENTATION_BOTTOM_LEFT 4

/* Replaces each GcfTaps of @slices by the one that is shown. Any other @orientation is taken as top
 * left. Fails when memory runs out, or when cancelled. */
gboolean gcf_slices_orient (GPtrArray *slices, gint orientation, GError **error);

/* The orientation in @size bytes of Exif data that start at their TIFF header, or 0. Only in a
 * build with libexif. */
gint gcf_exif_find_orientation (const guint8 *tiff, gsize size);
