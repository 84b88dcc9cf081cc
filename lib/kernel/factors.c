/* Gaussian elimination: each term is the heaviest row that is left, and the column through that
 * row's largest value. */
#include "lib/kernel/factors.h"

#include "lib/kernel/doubles.h"

#include <math.h>

#define MAX_SIDE 4096

/* As parts of the sum of |k|: what may be left for the terms to be of use, and what is as good as
 * nothing. */
#define USEFUL_RESIDUE 2e-3
#define NEGLIGIBLE_RESIDUE 1e-7

/* Most kernels have no such terms, which a grid of this many taps a side shows at little cost. */
#define SAMPLE_SIDE 19

/* What the terms so far do not hold. Weights are sums of magnitudes. */
typedef struct {
  gdouble weight;
  gint heaviest_row;
} Rest;

/* Puts row @y of that rest in @line, and returns its weight. Working it out anew each time is
 * quicker than keeping a copy of the taps. */
static gdouble
subtract_terms (const GcfTaps *taps, const GcfFactors *factors, gint y, gdouble *line)
{
  const gdouble *values = gcf_taps_row (taps, 0, y);
  gdouble weight = 0;

  if (factors->rank == 0)
    return gcf_doubles_subtract (line, values, values, taps->width, 0);
  for (gint term = 0; term < factors->rank; term++)
    weight = gcf_doubles_subtract (
        line, term ? line : values, factors->rows[term], taps->width, factors->columns[term][y]);
  return weight;
}

static Rest
weigh_rest (const GcfTaps *taps, const GcfFactors *factors, gdouble *line)
{
  Rest rest = { 0 };
  gdouble heaviest = 0;

  for (gint y = 0; y < taps->height; y++) {
    const gdouble weight = subtract_terms (taps, factors, y, line);

    rest.weight += weight;
    if (weight > heaviest) {
      heaviest = weight;
      rest.heaviest_row = y;
    }
  }
  return rest;
}

static gsize
find_largest (const gdouble *values, gsize count)
{
  gsize largest = 0;

  for (gsize i = 1; i < count; i++) {
    if (fabs (values[i]) > fabs (values[largest]))
      largest = i;
  }
  return largest;
}

/* Adds row @through of the rest, and its column through @pivot, or for -1 through the row's largest
 * value. Returns what is left then. */
static Rest
add_term (const GcfTaps *taps, GcfFactors *factors, gint through, gint pivot)
{
  gdouble *row = (gdouble *) (factors + 1) + (gsize) factors->rank * (taps->width + taps->height);
  gdouble *column = row + taps->width, line[MAX_SIDE];

  subtract_terms (taps, factors, through, row);

  const gint largest = (gint) find_largest (row, taps->width);
  const gdouble peak = row[largest];

  if (pivot < 0)
    pivot = largest;
  for (gint x = 0; x < taps->width; x++)
    row[x] /= peak;
  for (gint y = 0; y < taps->height; y++) {
    column[y] = gcf_taps_row (taps, 0, y)[pivot];
    for (gint term = 0; term < factors->rank; term++)
      column[y] -= factors->rows[term][pivot] * factors->columns[term][y];
    column[y] /= row[pivot];
  }
  factors->rows[factors->rank] = row;
  factors->columns[factors->rank++] = column;

  const Rest rest = weigh_rest (taps, factors, line);
  factors->residues[factors->rank - 1] = rest.weight;
  return rest;
}

static GcfFactors *
new_factors (const GcfTaps *taps)
{
  return g_malloc0 (
      sizeof (GcfFactors) + sizeof (gdouble) * GCF_MAX_RANK * (taps->width + taps->height));
}

/* Zeros have a rank of 0. */
static GcfFactors *
eliminate (const GcfTaps *taps)
{
  g_autofree GcfFactors *factors = new_factors (taps);
  gdouble line[MAX_SIDE];
  Rest rest = weigh_rest (taps, factors, line);

  factors->magnitude = rest.weight;
  while (factors->rank < GCF_MAX_RANK && rest.weight > NEGLIGIBLE_RESIDUE * factors->magnitude)
    rest = add_term (taps, factors, rest.heaviest_row, -1);
  return rest.weight <= USEFUL_RESIDUE * factors->magnitude ? g_steal_pointer (&factors) : NULL;
}

/* The row and the column through any tap that shares neither with the anchor miss a spike there. */
static GcfFactors *
split_off_spike (const GcfTaps *taps, gdouble magnitude)
{
  const gint anchor_x = taps->anchor_x, anchor_y = taps->anchor_y;
  gint best_x = 0, best_y = 0;
  gdouble best = 0;

  for (gint y = 0; y < taps->height; y++) {
    for (gint x = 0; y != anchor_y && x < taps->width; x++) {
      if (x != anchor_x && fabs (gcf_taps_row (taps, 0, y)[x]) > best) {
        best = fabs (gcf_taps_row (taps, 0, y)[x]);
        best_x = x;
        best_y = y;
      }
    }
  }
  if (best == 0)
    return NULL;

  g_autofree GcfFactors *factors = new_factors (taps);
  const Rest rest = add_term (taps, factors, best_y, best_x);

  factors->magnitude = magnitude;
  factors->spike = gcf_taps_row (taps, 0, anchor_y)[anchor_x] -
      factors->columns[0][anchor_y] * factors->rows[0][anchor_x];

  /* A spike that is heavier than the taps would only cancel part of the term. */
  const gdouble weight = fabs (factors->spike);
  if (weight == 0 || weight > 2 * magnitude ||
      !(rest.weight - weight <= NEGLIGIBLE_RESIDUE * magnitude))
    return NULL;

  gdouble *row = factors->columns[0] + taps->height, *column = row + taps->width;
  row[anchor_x] = 1;
  column[anchor_y] = factors->spike;
  factors->rows[1] = row;
  factors->columns[1] = column;
  factors->residues[1] = MAX (rest.weight - weight, 0);
  factors->rank = 2;
  return g_steal_pointer (&factors);
}

static gboolean
sample_has_terms (const GcfTaps *taps)
{
  const gint width = MIN (taps->width, SAMPLE_SIDE), height = MIN (taps->height, SAMPLE_SIDE);
  gdouble values[SAMPLE_SIDE * SAMPLE_SIDE] = { 0 };

  for (gint y = 0; y < height; y++) {
    const gdouble *row = gcf_taps_row (taps, 0, (2 * y + 1) * taps->height / (2 * height));

    for (gint x = 0; x < width; x++)
      values[y * width + x] = row[(2 * x + 1) * taps->width / (2 * width)];
  }

  g_autofree GcfFactors *factors = eliminate (&(GcfTaps){ width, height, 1, .values = values });
  return factors != NULL;
}

GcfFactors *
gcf_factors_find (const GcfTaps *taps)
{
  if (MAX (taps->width, taps->height) > MAX_SIDE || !sample_has_terms (taps))
    return NULL;

  g_autofree GcfFactors *factors = eliminate (taps);
  if (!factors || factors->rank == 0)
    return NULL;

  GcfFactors *spiked = factors->rank == 2 ? split_off_spike (taps, factors->magnitude) : NULL;
  return spiked ? spiked : g_steal_pointer (&factors);
}
