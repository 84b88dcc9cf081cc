/* Taps from other taps: subsampled, composed and factored. Declared in taps.h. */
#include "lib/kernel/synthesis.h"

#include <math.h>

/* Multiply-adds for each tap of a composed kernel that cost about as much as the FFT does. */
#define DIRECT_PRODUCTS_PER_TAP 64

#define SEPARABLE_TOLERANCE 1e-7

/* One plane, halved along each axis whose shift is 1 and copied along one whose shift is 0. */
static GcfTaps *
halve (const GcfTaps *taps, gint plane, gint shift_x, gint shift_y, GError **error)
{
  const gint anchor_x = (taps->anchor_x + shift_x) >> shift_x;
  const gint anchor_y = (taps->anchor_y + shift_y) >> shift_y;
  const gint start_x = (anchor_x << shift_x) - taps->anchor_x;
  const gint start_y = (anchor_y << shift_y) - taps->anchor_y;
  GcfTaps *half = gcf_taps_new_wide (((start_x + taps->width - 1 + shift_x) >> shift_x) + 1,
      ((start_y + taps->height - 1 + shift_y) >> shift_y) + 1, 1, error);

  if (!half)
    return NULL;
  half->anchor_x = anchor_x;
  half->anchor_y = anchor_y;

  /* At an even offset the two neighbours are one and the same, and get both shares. */
  for (gint y = 0; y < taps->height; y++) {
    const gdouble *row = gcf_taps_row (taps, plane, y);
    gdouble *above = gcf_taps_row (half, 0, (start_y + y) >> shift_y);
    gdouble *below = gcf_taps_row (half, 0, (start_y + y + shift_y) >> shift_y);

    for (gint x = 0; x < taps->width; x++) {
      const gint left = (start_x + x) >> shift_x, right = (start_x + x + shift_x) >> shift_x;
      const gdouble share = row[x] / 4;

      above[left] += share;
      above[right] += share;
      below[left] += share;
      below[right] += share;
    }
  }
  return half;
}

GcfTaps *
gcf_taps_for_channel (GcfTaps *taps, gint plane, gint halvings_x, gint halvings_y, GError **error)
{
  GcfTaps *result = gcf_taps_ref (taps);

  for (gint done = 0; result && (result->n_planes > 1 || done < MAX (halvings_x, halvings_y));
       done++) {
    GcfTaps *half = halve (
        result, result->n_planes > 1 ? plane : 0, done < halvings_x, done < halvings_y, error);

    gcf_taps_unref (result);
    result = half;
  }
  return result;
}

static void
compose_directly (const GcfTaps *narrow, const GcfTaps *wide, GcfTaps *result)
{
  for (gint j = 0; j < narrow->height; j++) {
    for (gint y = 0; y < wide->height; y++) {
      const gdouble *weights = gcf_taps_row (narrow, 0, j), *row = gcf_taps_row (wide, 0, y);
      gdouble *sums = gcf_taps_row (result, 0, j + y);

      for (gint i = 0; i < narrow->width; i++) {
        for (gint x = 0; x < wide->width; x++)
          sums[i + x] += weights[i] * row[x];
      }
    }
  }
}

static GcfComplex
product_response (const GcfBin *bin, gconstpointer data)
{
  return gcf_complex_multiply (bin->inputs[0], bin->inputs[1]);
}

GcfTaps *
gcf_taps_compose (const GcfTaps *first, const GcfTaps *second, GError **error)
{
  g_autoptr (GcfTaps) result = gcf_taps_new_wide ((guint64) first->width + second->width - 1,
      (guint64) first->height + second->height - 1, 1, error);

  if (!result)
    return NULL;
  result->anchor_x = first->anchor_x + second->anchor_x;
  result->anchor_y = first->anchor_y + second->anchor_y;

  if ((guint64) gcf_taps_plane_size (first) * gcf_taps_plane_size (second) <=
      (guint64) DIRECT_PRODUCTS_PER_TAP * gcf_taps_plane_size (result)) {
    if (first->width < second->width)
      compose_directly (first, second, result);
    else
      compose_directly (second, first, result);
    return g_steal_pointer (&result);
  }

  const GcfSynthesis synthesis = {
    .width = gcf_fft_length (result->width),
    .height = gcf_fft_length (result->height),
    .response = product_response,
    .inputs = { first, second },
  };
  return gcf_synthesize (&synthesis, result, NULL, error) ? g_steal_pointer (&result) : NULL;
}

gboolean
gcf_taps_separate (const GcfTaps *taps, gdouble *column, gdouble *row)
{
  gdouble magnitude = 0, peak = 0, residue = 0;
  gsize pivot = 0;

  for (gsize i = 0; i < gcf_taps_plane_size (taps); i++) {
    magnitude += fabs (taps->values[i]);
    if (fabs (taps->values[i]) > fabs (peak)) {
      peak = taps->values[i];
      pivot = i;
    }
  }

  /* A product is fixed by any one row and column; those of the largest tap lose least. */
  const gdouble *pivot_row = gcf_taps_row (taps, 0, (gint) (pivot / taps->width));
  for (gint x = 0; x < taps->width; x++)
    row[x] = peak != 0 ? pivot_row[x] / peak : 0;

  for (gint y = 0; y < taps->height; y++) {
    const gdouble *values = gcf_taps_row (taps, 0, y);

    column[y] = values[pivot % taps->width];
    for (gint x = 0; x < taps->width; x++)
      residue += fabs (values[x] - column[y] * row[x]);
    if (residue > SEPARABLE_TOLERANCE * magnitude)
      return FALSE;
  }
  return TRUE;
}
