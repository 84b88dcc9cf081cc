#include "lib/jobs/match/private.h"

#include "lib/bounds.h"

#include <stdlib.h>

/* Ties go by position, because back ends list peaks in any order. */
static int
compare_peaks (const void *a, const void *b)
{
  const GcfPeak *first = a, *second = b;

  if (first->value != second->value)
    return first->value > second->value ? -1 : 1;
  return first->y != second->y ? first->y - second->y : first->x - second->x;
}

/* On a grid of the template's size no two matches start in one square, so those are their keys. */
static gpointer
square_of (gint column, gint row)
{
  return GINT_TO_POINTER (row * (GCF_MAX_FRAME_SIDE + 2) + column);
}

static gboolean
overlaps_any (GHashTable *taken, const GcfPeak *peak, gint width, gint height)
{
  for (gint i = 0; i < 9; i++) {
    const GcfPeak *other = g_hash_table_lookup (
        taken, square_of (peak->x / width + i % 3 - 1, peak->y / height + i / 3 - 1));

    if (other && abs (peak->x - other->x) < width && abs (peak->y - other->y) < height)
      return TRUE;
  }
  return FALSE;
}

GArray *
gcf_select_matches (GcfPeakList *list, gint width, gint height, guint limit)
{
  GArray *matches = g_array_new (FALSE, FALSE, sizeof (GcfMatch));
  g_autoptr (GHashTable) taken = g_hash_table_new (NULL, NULL);

  qsort (list->peaks, list->count, sizeof (GcfPeak), compare_peaks);
  for (gint i = 0; i < list->count && matches->len < limit; i++) {
    GcfPeak *peak = &list->peaks[i];
    const GcfMatch match = {
      .box = { peak->x, peak->y, width, height },
      .x = peak->x + (gdouble) peak->shift_x,
      .y = peak->y + (gdouble) peak->shift_y,
      .score = peak->value,
    };

    if (!overlaps_any (taken, peak, width, height)) {
      g_array_append_val (matches, match);
      g_hash_table_insert (taken, square_of (peak->x / width, peak->y / height), peak);
    }
  }
  return matches;
}
