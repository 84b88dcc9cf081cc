/* Binary samples, as array and picture files store them. */
#pragma once

#include "lib/kernel/taps.h"

typedef enum {
  GCF_STORED_UNSIGNED,
  GCF_STORED_SIGNED,
  GCF_STORED_FLOAT,
} GcfStoredKind;

typedef struct {
  GcfStoredKind kind;
  guint size; /* bytes */
  gboolean big_endian;
} GcfStoredType;

/* Integers of 1 to 8 bytes, and IEEE floats of 2, 4 or 8. */
gboolean gcf_stored_type_is_known (GcfStoredType type);

/* The largest value of an integer @type, or 1 for floats. */
gdouble gcf_stored_type_white (GcfStoredType type);

/* Converts @count samples of a known @type that lie @stride bytes apart, at any alignment. */
void gcf_samples_convert (
    GcfStoredType type, const guint8 *samples, gsize stride, gsize count, gdouble *values);

/* Fills @taps from packed @pixels that have a sample for each plane. Fails only when cancelled. */
gboolean gcf_samples_convert_pixels (
    GcfStoredType type, const guint8 *pixels, const GcfTaps *taps, GError **error);
