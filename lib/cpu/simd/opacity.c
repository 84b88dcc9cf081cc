#include "lib/cpu/simd/opacity.h"

#include "lib/cpu/host.h"

#define BAND_HEIGHT 32

typedef struct {
  const GcfOpacityScan *scan;
  guint *opacity; /* atomic */
} Work;

/* The sizes are constants once this is inlined, so that the loop is vectorised. */
VEC_INLINE guint32
scan_row (const guint8 *row, gint width, gsize step, gsize size, guint32 mask)
{
  guint32 opacity = GCF_OPAQUE;

  for (gint x = 0; x < width; x++) {
    guint16 half;
    guint32 word = row[x * step];

    if (size == sizeof half) {
      memcpy (&half, row + x * step, size);
      word = half;
    } else if (size == sizeof word) {
      memcpy (&word, row + x * step, size);
    }
    opacity |= gcf_opacity_of (word & mask, mask, size == sizeof (gfloat));
  }
  return opacity;
}

static guint32
scan_any_row (const GcfOpacityScan *scan, const guint8 *row, gint width)
{
  if (scan->size == 4)
    return scan_row (row, width, 4, 4, scan->mask);
  if (scan->size == 2)
    return scan->step == 2 ? scan_row (row, width, 2, 2, scan->mask)
                           : scan_row (row, width, 8, 2, scan->mask);
  return scan->step == 1 ? scan_row (row, width, 1, 1, G_MAXUINT8)
                         : scan_row (row, width, 4, 1, G_MAXUINT8);
}

static void
scan_band (gconstpointer data, gint band, gpointer scratch)
{
  const Work *work = data;
  const GcfOpacityScan *scan = work->scan;
  const GcfRect whole = { 0, 0, scan->width, scan->height };
  const GcfRect *parts = scan->parts ? scan->parts : &whole;
  guint32 opacity = g_atomic_int_get (work->opacity);

  for (const GcfRect *part = parts; part < parts + (scan->parts ? scan->n_parts : 1); part++) {
    const gint end = MIN (part->y + part->height, (band + 1) * BAND_HEIGHT);

    for (gint y = MAX (part->y, band * BAND_HEIGHT); y < end && opacity != GCF_HOLED; y++) {
      opacity |= scan_any_row (
          scan, scan->data + y * scan->stride + (gsize) part->x * scan->step, part->width);
    }
  }
  g_atomic_int_or (work->opacity, opacity);
}

gboolean
gcf_find_opacity (GcfBackend *backend, const GcfOpacityScan *scan, GcfWriter writer,
    GcfOpacity *opacity, GError **error)
{
  guint found = GCF_OPAQUE;
  const gboolean ok = gcf_workers_run (gcf_host (backend)->workers, scan_band,
      &(Work){ scan, &found }, divide_up (scan->height, BAND_HEIGHT), 0, error);

  *opacity = found;
  return ok;
}
