#include "lib/cpu/box-shape.h"

#include <math.h>

/* As parts of a tap of the run: what rounding to float may have done to another, and nothing. */
#define LEVEL_TOLERANCE 1.2e-7
#define NEGLIGIBLE_TAP 1e-10

/* Returns the taps' value in the run, or 0 if they have another shape. */
static gdouble
find_side (const gdouble *taps, gint count, GcfBoxSide *side)
{
  gdouble peak = 0;
  gint low = 0, high = count - 1;

  for (gint i = 0; i < count; i++)
    peak = fmax (peak, fabs (taps[i]));
  while (fabs (taps[low]) < NEGLIGIBLE_TAP * peak)
    low++;
  while (fabs (taps[high]) < NEGLIGIBLE_TAP * peak)
    high--;

  gint first = (low + high) / 2, last = first;
  const gdouble level = taps[first];

  while (first > low && fabs (taps[first - 1] - level) <= LEVEL_TOLERANCE * fabs (level))
    first--;
  while (last < high && fabs (taps[last + 1] - level) <= LEVEL_TOLERANCE * fabs (level))
    last++;
  *side = (GcfBoxSide){ count - 1 - last, last - first + 1, MAX (first - low, high - last) };
  if (side->rim > GCF_BOX_MAX_RIM || fabs (level) < NEGLIGIBLE_TAP * peak)
    return 0;
  for (gint i = last + 1; i <= high; i++)
    side->before[i - last - 1] = (gfloat) (taps[i] / level);
  for (gint i = first - 1; i >= low; i--)
    side->after[first - 1 - i] = (gfloat) (taps[i] / level);
  return level;
}

gboolean
gcf_box_find (const GcfTaps *taps, const GcfFactors *factors, GcfBox *box)
{
  box->level = find_side (factors->rows[0], taps->width, &box->across) *
      find_side (factors->columns[0], taps->height, &box->down);
  return box->level != 0;
}

gdouble
gcf_box_side_sum (const GcfBoxSide *side)
{
  gdouble sum = side->length;

  for (gint i = 0; i < side->rim; i++)
    sum += side->before[i] + side->after[i];
  return sum;
}

gdouble
gcf_box_side_magnitude (const GcfBoxSide *side)
{
  gdouble sum = side->length;

  for (gint i = 0; i < side->rim; i++)
    sum += fabsf (side->before[i]) + fabsf (side->after[i]);
  return sum;
}
