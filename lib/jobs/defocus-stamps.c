#include "lib/jobs/defocus-stamps.h"

/* Measured times, in those of one tap of a stamp. */
#define STAMP_START 260
#define PATCHED_PIXEL 120

gboolean
gcf_stamps_pay (const GcfTaps *taps, gdouble n_samples, gdouble area)
{
  const gdouble each = STAMP_START + (gdouble) taps->height * (taps->width + GCF_STAMP_MARGIN);

  return MAX (taps->width, taps->height) <= GCF_STAMP_MOST_SIDE &&
      n_samples * each < area * PATCHED_PIXEL;
}

GcfStamp *
gcf_stamp_new (GcfTaps *taps, gint plane, const GcfBank *bank, GError **error)
{
  g_autoptr (GcfTaps) own =
      gcf_taps_for_channel (taps, plane, bank->halvings_x, bank->halvings_y, error);

  if (!own)
    return NULL;

  const gint pitch = own->width + GCF_STAMP_MARGIN;
  const gsize size = (gsize) pitch * own->height;
  GcfStamp *stamp = g_malloc0 (sizeof *stamp + (GCF_STAMP_MARGIN + 2 * size) * sizeof (gfloat));
  gfloat *weights = (gfloat *) (stamp + 1) + GCF_STAMP_MARGIN, *totals = weights + size;

  *stamp =
      (GcfStamp){ own->width, own->height, own->anchor_x, own->anchor_y, pitch, weights, totals };
  for (gint x = 0; x < own->width; x++) {
    gdouble total = 0;

    for (gint y = 0; y < own->height; y++) {
      total += weights[y * pitch + x] = (gfloat) gcf_taps_row (own, 0, y)[x];
      totals[y * pitch + x] = (gfloat) total;
    }
  }
  return stamp;
}
