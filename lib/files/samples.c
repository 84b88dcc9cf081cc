#include "lib/files/samples.h"

#include <math.h>
#include <string.h>

#include "lib/error.h"

gboolean
gcf_stored_type_is_known (GcfStoredType type)
{
  if (type.kind == GCF_STORED_FLOAT)
    return type.size == 2 || type.size == 4 || type.size == 8;
  return type.size >= 1 && type.size <= 8;
}

gdouble
gcf_stored_type_white (GcfStoredType type)
{
  return type.kind == GCF_STORED_FLOAT
      ? 1
      : exp2 (8 * type.size - (type.kind == GCF_STORED_SIGNED)) - 1;
}

static gdouble
half_value (guint bits)
{
  gint exponent = (gint) (bits >> 10) & 0x1f;
  guint fraction = bits & 0x3ff;
  gdouble magnitude;

  if (exponent == 0x1f)
    magnitude = fraction ? NAN : INFINITY;
  else if (exponent == 0)
    magnitude = ldexp (fraction, -24);
  else
    magnitude = ldexp (0x400 + fraction, exponent - 25);
  return bits & 0x8000 ? -magnitude : magnitude;
}

static gdouble
float_value (guint64 bits, guint size)
{
  union {
    guint32 bits;
    gfloat value;
  } narrow = { (guint32) bits };
  union {
    guint64 bits;
    gdouble value;
  } wide = { bits };

  if (size == 2)
    return half_value ((guint) bits);
  return size == 4 ? narrow.value : wide.value;
}

void
gcf_samples_convert (
    GcfStoredType type, const guint8 *samples, gsize stride, gsize count, gdouble *values)
{
  guint64 sign = (guint64) 1 << (8 * type.size - 1);

  /* An application may send new floats for every frame. */
  if (type.kind == GCF_STORED_FLOAT && type.size == sizeof (gfloat) &&
      type.big_endian == (G_BYTE_ORDER == G_BIG_ENDIAN)) {
    for (gsize i = 0; i < count; i++) {
      gfloat value;

      memcpy (&value, samples + i * stride, sizeof value);
      values[i] = value;
    }
    return;
  }

  for (gsize i = 0; i < count; i++) {
    const guint8 *sample = samples + i * stride;
    guint64 bits = 0;

    for (guint byte = 0; byte < type.size; byte++)
      bits = bits << 8 | sample[type.big_endian ? byte : type.size - 1 - byte];

    if (type.kind == GCF_STORED_FLOAT)
      values[i] = float_value (bits, type.size);
    else if (type.kind == GCF_STORED_SIGNED)
      values[i] = (gdouble) (gint64) ((bits ^ sign) - sign);
    else
      values[i] = (gdouble) bits;
  }
}

gboolean
gcf_samples_convert_pixels (
    GcfStoredType type, const guint8 *pixels, const GcfTaps *taps, GError **error)
{
  const gsize pixel_size = (gsize) taps->n_planes * type.size;

  for (gint y = 0; y < taps->height; y++, pixels += pixel_size * taps->width) {
    if (!gcf_may_continue (error))
      return FALSE;
    for (gint plane = 0; plane < taps->n_planes; plane++)
      gcf_samples_convert (type, pixels + (gsize) plane * type.size, pixel_size, taps->width,
          gcf_taps_row (taps, plane, y));
  }
  return TRUE;
}
