/* Gaussian elimination with complete pivoting: each term is the row and the column through the
 * largest value that is left. */
#include "lib/kernel/factors.h"

#include <math.h>
#include <string.h>

#define MAX_SIDE 1024

/* As parts of the sum of |k|: what may be left for the terms to be of use, and what is as good as
 * nothing. */
#define USEFUL_RESIDUE 2e-3
#define NEGLIGIBLE_RESIDUE 1e-7

/* Most kernels have no such terms, which a grid of this many taps a side shows at little cost. */
#define SAMPLE_SIDE 19

/* Returns the sum of the magnitudes. */
static gdouble
find_pivot (const gdouble *values, gsize count, gsize *pivot)
{
  gdouble magnitude = 0, peak = 0;

  *pivot = 0;
  for (gsize i = 0; i < count; i++) {
    magnitude += fabs (values[i]);
    if (fabs (values[i]) > peak) {
      peak = fabs (values[i]);
      *pivot = i;
    }
  }
  return magnitude;
}

/* Leaves in @rest what the terms do not hold. */
static GcfFactors *
eliminate (gdouble *rest, gsize width, gsize height)
{
  g_autofree GcfFactors *factors =
      g_malloc0 (sizeof *factors + GCF_MAX_RANK * (width + height) * sizeof (gdouble));
  gsize pivot;
  gdouble residue = factors->magnitude = find_pivot (rest, width * height, &pivot);

  while (factors->rank < GCF_MAX_RANK && residue > NEGLIGIBLE_RESIDUE * factors->magnitude) {
    gdouble *row = (gdouble *) (factors + 1) + factors->rank * (width + height);
    gdouble *column = row + width;

    for (gsize x = 0; x < width; x++)
      row[x] = rest[pivot - pivot % width + x] / rest[pivot];
    for (gsize y = 0; y < height; y++) {
      column[y] = rest[y * width + pivot % width];
      for (gsize x = 0; x < width; x++)
        rest[y * width + x] -= column[y] * row[x];
    }
    residue = find_pivot (rest, width * height, &pivot);
    factors->rows[factors->rank] = row;
    factors->columns[factors->rank] = column;
    factors->residues[factors->rank++] = residue;
  }
  return factors->rank > 0 && residue <= USEFUL_RESIDUE * factors->magnitude
      ? g_steal_pointer (&factors)
      : NULL;
}

static gboolean
sample_has_terms (const GcfTaps *taps)
{
  const gint width = MIN (taps->width, SAMPLE_SIDE), height = MIN (taps->height, SAMPLE_SIDE);
  gdouble sample[SAMPLE_SIDE * SAMPLE_SIDE] = { 0 };

  for (gint y = 0; y < height; y++) {
    const gdouble *row = gcf_taps_row (taps, 0, (2 * y + 1) * taps->height / (2 * height));

    for (gint x = 0; x < width; x++)
      sample[y * width + x] = row[(2 * x + 1) * taps->width / (2 * width)];
  }

  g_autofree GcfFactors *factors = eliminate (sample, width, height);
  return factors != NULL;
}

GcfFactors *
gcf_factors_find (const GcfTaps *taps)
{
  if (MAX (taps->width, taps->height) > MAX_SIDE || !sample_has_terms (taps))
    return NULL;

  g_autofree gdouble *rest = g_memdup2 (taps->values, gcf_taps_plane_size (taps) * sizeof *rest);
  return eliminate (rest, taps->width, taps->height);
}
