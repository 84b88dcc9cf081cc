#include "lib/jobs/match-select.h"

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

static gboolean
overlaps_any (const GArray *matches, const GcfPeak *peak)
{
  for (guint i = 0; i < matches->len; i++) {
    const GcfRect *box = &g_array_index (matches, GcfMatch, i).box;

    if (abs (peak->x - box->x) < box->width && abs (peak->y - box->y) < box->height)
      return TRUE;
  }
  return FALSE;
}

GArray *
gcf_select_matches (GcfPeakList *list, gint width, gint height, guint limit)
{
  GArray *matches = g_array_new (FALSE, FALSE, sizeof (GcfMatch));

  qsort (list->peaks, list->count, sizeof (GcfPeak), compare_peaks);
  for (gint i = 0; i < list->count && matches->len < limit; i++) {
    const GcfPeak *peak = &list->peaks[i];
    const GcfMatch match = {
      .box = { peak->x, peak->y, width, height },
      .x = peak->x + (gdouble) peak->shift_x,
      .y = peak->y + (gdouble) peak->shift_y,
      .score = peak->value,
    };

    if (!overlaps_any (matches, peak))
      g_array_append_val (matches, match);
  }
  return matches;
}
