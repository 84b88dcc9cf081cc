#include "lib/cpu/band-limit.h"

#include <math.h>
#include <string.h>

/* The squared response of @column at @frequency, in cycles a sample, by Goertzel's recurrence. */
static gdouble
power_at (const gdouble *column, gint n_taps, gdouble frequency)
{
  const gdouble twice_cosine = 2 * cos (2 * G_PI * frequency);
  gdouble last = 0, before = 0;

  for (gint i = 0; i < n_taps; i++) {
    const gdouble next = column[i] + twice_cosine * last - before;

    before = last;
    last = next;
  }
  return last * last + before * before - twice_cosine * last * before;
}

/* Dropping frequencies takes some taps off the column, and no result moves by more than the sum of
 * their magnitudes. By Parseval and Cauchy-Schwarz, that is at most the root of the dropped power,
 * in which each frequency of a folded transform counts for its negative too. */
static gint
count_for_taps (const GcfTaps *taps, const GcfFactors *factors, gint length, gdouble allowance)
{
  const gdouble *column = factors->columns[0];
  gdouble row_magnitude = 0, dropped = 0;

  for (gint x = 0; x < taps->width; x++)
    row_magnitude += fabs (factors->rows[0][x]);
  allowance -= sqrt (2.0 * length) * factors->residues[0];

  for (gint half = length / 2; half > 0; half--) {
    dropped += power_at (column, taps->height, (half - 1.25) / length) +
        power_at (column, taps->height, (half + 0.25) / length);
    if (!(row_magnitude * sqrt (2 * dropped) <= allowance))
      return 2 * half;
  }
  return 2;
}

gint
gcf_band_count_needed (const GcfEnds *ends, const GcfGroup *group, gint length)
{
  const GcfFormat *format = &ends->layout->format;
  const gdouble allowance = GCF_MAX_CODE_ERROR / (ends->gain * (gdouble) format->max_code);
  gint count = 0;

  if (!group->separable || !ends->unpacks || !ends->packs || format->type == GCF_SAMPLE_F32 ||
      !gcf_layout_is_plain (ends->layout))
    return length;
  for (gint i = 0; i < group->n_channels; i++) {
    if (i > 0 && group->taps[i] == group->taps[i - 1])
      continue;

    const gint own = count_for_taps (group->taps[i], group->factors[i], length, allowance);
    count = MAX (count, own);
  }
  return count;
}

void
gcf_band_find_positions (const GcfFftPlan *plan, gint count, gint *positions)
{
  /* Marks first. The list then overwrites only those that it has passed. */
  memset (positions, 0, plan->length * sizeof *positions);
  for (gint k = -count / 2; k < count / 2; k++)
    positions[plan->positions[(k + plan->length) % plan->length]] = TRUE;
  for (gint position = 0, n_found = 0; position < plan->length; position++) {
    if (positions[position])
      positions[n_found++] = position;
  }
}
