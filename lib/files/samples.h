/* Binary samples, as array and picture files store them. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef enum {
  GCF_SAMPLE_UNSIGNED,
  GCF_SAMPLE_SIGNED,
  GCF_SAMPLE_FLOAT,
} GcfSampleKind;

typedef struct {
  GcfSampleKind kind;
  guint size; /* bytes */
  gboolean big_endian;
} GcfSampleType;

/* Integers of 1 to 8 bytes, and IEEE floats of 2, 4 or 8. */
gboolean gcf_sample_type_is_known (GcfSampleType type);

/* Converts @count samples of a known @type that lie @stride bytes apart, at any alignment. */
void gcf_samples_convert (
    GcfSampleType type, const guint8 *samples, gsize stride, gsize count, gdouble *values);

G_END_DECLS
