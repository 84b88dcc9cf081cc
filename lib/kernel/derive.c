/* Taps from other taps: subsampled and composed. Declared in taps.h. */
#include "lib/error.h"
#include "lib/kernel/doubles.h"
#include "lib/kernel/synthesis.h"

#include <string.h>

/* Multiply-adds for each tap of a composed kernel that cost about as much as the FFT does. */
#define DIRECT_PRODUCTS_PER_TAP 64

static const gdouble *
row_or (const GcfTaps *taps, gint plane, gint y, const gdouble *zeros)
{
  return y >= 0 && y < taps->height ? gcf_taps_row (taps, plane, y) : zeros;
}

/* One plane, halved along each axis whose shift is 1 and copied along one whose shift is 0. */
static GcfTaps *
halve (const GcfTaps *taps, gint plane, gint shift_x, gint shift_y, GError **error)
{
  const gint anchor_x = (taps->anchor_x + shift_x) >> shift_x;
  const gint anchor_y = (taps->anchor_y + shift_y) >> shift_y;
  const gint start_x = (anchor_x << shift_x) - taps->anchor_x;
  const gint start_y = (anchor_y << shift_y) - taps->anchor_y;
  g_autoptr (GcfTaps) half =
      gcf_taps_new_wide (((start_x + taps->width - 1 + shift_x) >> shift_x) + 1,
          ((start_y + taps->height - 1 + shift_y) >> shift_y) + 1, 1, error);

  if (!half)
    return NULL;
  half->anchor_x = anchor_x;
  half->anchor_y = anchor_y;

  /* A new tap takes the old one at twice its offset, and half of each of that one's neighbours. The
   * line has two zeros on either side for those that lie outside. */
  g_autofree gdouble *zeros = g_new0 (gdouble, 2 * (gsize) taps->width + 4);
  gdouble *line = zeros + taps->width + 2;
  for (gint y = 0; y < half->height; y++) {
    const gint middle = (y << shift_y) - start_y;
    gdouble *row = gcf_taps_row (half, 0, y);

    if (!gcf_may_continue (error))
      return NULL;
    gcf_doubles_gather (line, shift_y ? row_or (taps, plane, middle - 1, zeros) : zeros,
        row_or (taps, plane, middle, zeros),
        shift_y ? row_or (taps, plane, middle + 1, zeros) : zeros, taps->width);
    if (!shift_x)
      memcpy (row, line, taps->width * sizeof *row);
    for (gint x = 0; shift_x && x < half->width; x++) {
      const gdouble *at = line + (2 * x - start_x);

      row[x] = at[0] + (at[-1] + at[1]) * 0.5;
    }
  }
  return g_steal_pointer (&half);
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

static gboolean
compose_directly (const GcfTaps *narrow, const GcfTaps *wide, GcfTaps *result, GError **error)
{
  for (gint j = 0; j < narrow->height; j++) {
    for (gint y = 0; y < wide->height; y++) {
      const gdouble *weights = gcf_taps_row (narrow, 0, j), *row = gcf_taps_row (wide, 0, y);
      gdouble *sums = gcf_taps_row (result, 0, j + y);

      if (!gcf_may_continue (error))
        return FALSE;
      for (gint i = 0; i < narrow->width; i++) {
        for (gint x = 0; x < wide->width; x++)
          sums[i + x] += weights[i] * row[x];
      }
    }
  }
  return TRUE;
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
    const gboolean done = first->width < second->width
        ? compose_directly (first, second, result, error)
        : compose_directly (second, first, result, error);
    return done ? g_steal_pointer (&result) : NULL;
  }

  const GcfSynthesis synthesis = {
    .width = gcf_fft_length (result->width),
    .height = gcf_fft_length (result->height),
    .response = product_response,
    .inputs = { first, second },
  };
  return gcf_synthesize (&synthesis, result, NULL, error) ? g_steal_pointer (&result) : NULL;
}
